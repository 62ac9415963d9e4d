"""Trackers that send UDP datagrams: opentrack and ART DTrack. We listen and never send."""

import re
import socket
import struct
from collections.abc import Callable, Iterator

import numpy as np

from orndroids.base.errors import OrndroidsError
from orndroids.render.camera.view import Array
from orndroids.rooms.person import Head
from orndroids.rooms.rotation import yaw_pitch_roll
from orndroids.rooms.trackers.report import Inputs, JunkPacket, Report, Source, require_within
from orndroids.rooms.walls.layout import MAX_METRES

MAX_PER_POLL = 1024  # more than a socket holds, yet a flood cannot stop the drawing

_BLOCK = r"\[([^][]*)\]\s*"
_DTRACK_LINE = re.compile(r"(fr|ts|ts2|6dcal|3d|6d\w*|gl\w*|st\w*)\s+\d")
_MOST_BUTTONS = 256


def read_opentrack(packet: bytes, axes: Array) -> Report:
    """x, y and z in centimetres, then yaw, pitch and roll in degrees, from a centred pose."""
    if len(packet) != 48:
        raise JunkPacket
    require_within(values := struct.unpack("<6d", packet), 100 * MAX_METRES)
    return Report(Head(axes @ values[:3] / 100, yaw_pitch_roll(*values[3:])))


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
        if (words := line.partition("[")[0].split())[:1] == [kind]:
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
    words = -(-buttons // 32)
    values = _numbers(block, words + channels, limit=2**32).tolist()
    down = (at for at in range(buttons) if int(values[at // 32]) >> at % 32 & 1)
    return Inputs(frozenset(down), tuple(values[words:]))


def _numbers(block: str, count: int, limit: float = 1000 * MAX_METRES) -> Array:
    try:
        values = np.array(block.split(), float).reshape(count)
    except ValueError:
        raise JunkPacket from None
    require_within(values.tolist(), limit)
    return values


class Listener(Source):
    """A socket at an address of this computer, whose datagrams `parse` reads."""

    def __init__(self, address: tuple[str, int], parse: Callable[[bytes], Report]) -> None:
        self._parse, self._socket = parse, socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind(address)
        except OSError as error:
            self._socket.close()
            raise OrndroidsError(
                f"cannot listen for the tracker on {address[0]}:{address[1]}: {error.strerror}. "
                "Close the program that has the port, or choose another with --listen."
            ) from error
        self._socket.setblocking(False)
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
