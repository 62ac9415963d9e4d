"""Trackers that send UDP datagrams: opentrack and ART DTrack. We listen and never send."""

import math
import re
import struct
from collections.abc import Callable, Iterator

import numpy as np

from orndroids.render.camera.view import Array
from orndroids.rooms.listening import listen_on
from orndroids.rooms.person import Head, yaw_pitch_roll
from orndroids.rooms.trackers.report import (
    Inputs,
    JunkPacket,
    Report,
    TrackerSource,
    require_within,
)
from orndroids.rooms.walls.layout import MAX_METRES

MAX_PER_POLL = 1024  # more than a socket holds, yet a flood cannot stop the drawing

_BLOCK = r"\[([^][]*)\]\s*"
_DTRACK_LINE = re.compile(r"(fr|ts|ts2|6dcal|3d|6d\w*|gl\w*|st\w*)\s+\d")
_MOST_BUTTONS = 256


class Listener(TrackerSource):
    """A socket at an address of this computer, whose datagrams `parse` reads."""

    def __init__(self, address: tuple[str, int], parse: Callable[[bytes], Report]) -> None:
        self._parse = parse
        self._socket = listen_on(address, "the tracker")
        self.address: tuple[str, int] = self._socket.getsockname()

    def read(self) -> Iterator[Report]:
        for _ in range(MAX_PER_POLL):
            try:
                yield self._parse(self._socket.recv(65535))
            except BlockingIOError:
                return
            except JunkPacket:
                self.junk += 1

    @property
    def waiting(self) -> str:
        return f"waiting on port {self.address[1]}"

    def close(self) -> None:
        self._socket.close()


def read_opentrack(packet: bytes, axes: Array) -> Report:
    """x, y and z in centimetres, then yaw, pitch and roll in degrees, from a centred pose."""
    if len(packet) != 48:
        raise JunkPacket
    values = struct.unpack("<6d", packet)
    require_within(values, 100 * MAX_METRES)
    x, y, z, yaw, pitch, roll = values
    return Report(Head(axes @ (x, y, z) / 100, yaw_pitch_roll(yaw, pitch, roll)))


def read_dtrack(packet: bytes, axes: Array, body: int, flystick: int | None = 0) -> Report:
    """One body from the `6d` line and one Flystick from the `6df2` line, in millimetres."""
    lines = [line.strip() for line in packet.rstrip(b"\0").decode("latin-1").splitlines()]
    if not any(map(_DTRACK_LINE.match, lines)):
        raise JunkPacket
    head = wand = None
    inputs = Inputs()
    for about, place, matrix in _items(lines, "6d", 3):
        identity, quality = _numbers(about, 2)
        if identity == body and quality >= 0:
            head = _pose(_numbers(place, 6)[:3], matrix, axes)
    for about, place, matrix, pressed in _items(lines, "6df2", 4):
        identity, quality, buttons, channels = _numbers(about, 4)
        if identity == flystick:  # Its buttons come by radio, even while it is out of sight.
            wand = _pose(_numbers(place, 3), matrix, axes) if quality >= 0 else None
            inputs = _inputs(pressed, int(buttons), int(channels))
    return Report(head, wand, inputs)


def _items(lines: list[str], kind: str, blocks: int) -> Iterator[tuple[str, ...]]:
    """The bracketed blocks of each item in one kind of line, which says how many it has."""
    for line in lines:
        words = line.partition("[")[0].split()
        if words and words[0] == kind:
            items = re.findall(_BLOCK * blocks, line)
            if words[-1] != str(len(items)):
                raise JunkPacket
            yield from items


def _pose(millimetres: Array, matrix: str, axes: Array) -> Head:
    rotation = _numbers(matrix, 9).reshape(3, 3).T  # sent column by column
    if not np.allclose(rotation.T @ rotation, np.eye(3), atol=0.02) or np.linalg.det(rotation) < 0:
        raise JunkPacket
    return Head(axes @ millimetres / 1000, axes @ rotation @ axes.T)


def _inputs(block: str, buttons: int, channels: int) -> Inputs:
    """Words of 32 buttons, the first in the lowest bit, and then the axes."""
    if not (0 <= buttons <= _MOST_BUTTONS and channels >= 0):
        raise JunkPacket
    words = math.ceil(buttons / 32)
    values = _numbers(block, words + channels, limit=2**32).tolist()
    down = []
    for button in range(buttons):
        word, bit = divmod(button, 32)
        if int(values[word]) & (1 << bit):
            down.append(button)
    return Inputs(frozenset(down), tuple(values[words:]))


def _numbers(block: str, count: int, limit: float = 1000 * MAX_METRES) -> Array:
    try:
        values = np.array(block.split(), float).reshape(count)
    except ValueError:
        raise JunkPacket from None
    require_within(values.tolist(), limit)
    return values
