"""Head trackers that send UDP datagrams: opentrack and ART DTrack. We listen and never send."""

import re
import struct
import time
from typing import Literal

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.frame import Vector
from orndroids.core.listening import listen_on, parse_address
from orndroids.displays.cube.head import Head
from orndroids.displays.cube.rotation import yaw_pitch_roll
from orndroids.displays.cube.walls.layout import MAX_METRES, Array, number

Protocol = Literal["opentrack", "dtrack"]

PORTS = {"opentrack": 4242, "dtrack": 5000}
AXES = {"opentrack": "-x,y,z", "dtrack": "x,z,-y"}
LOST_AFTER = 0.5  # seconds without a pose
MAX_PER_POLL = 1024  # more than a socket holds, yet a flood cannot stop the drawing

_DTRACK_BODY = re.compile(r"\[([^][]*)\]\s*\[([^][]*)\]\s*\[([^][]*)\]")
_DTRACK_LINE = re.compile(r"(fr|ts|ts2|6dcal|3d|6d\w*|gl\w*|st\w*)\s+\d")


class JunkPacket(ValueError):
    """A datagram that is not of the protocol."""


def read_opentrack(packet: bytes, axes: Array) -> Head:
    """x, y and z in centimetres, then yaw, pitch and roll in degrees, from a centred pose."""
    if len(packet) != 48:
        raise JunkPacket
    values = _sane(np.array(struct.unpack("<6d", packet)), 100 * MAX_METRES)
    return Head(axes @ values[:3] / 100, yaw_pitch_roll(*values[3:]))


def read_dtrack(packet: bytes, axes: Array, body: int) -> Head | None:
    """One body's pose from the `6d` line, in millimetres. None if that body is not in sight."""
    lines = [line.strip() for line in packet.rstrip(b"\0").decode("latin-1").splitlines()]
    if not any(map(_DTRACK_LINE.match, lines)):
        raise JunkPacket
    for line in lines:
        if line.split()[:1] != ["6d"]:
            continue
        bodies = _DTRACK_BODY.findall(line)
        if line.partition("[")[0].split() != ["6d", str(len(bodies))]:
            raise JunkPacket
        for blocks in bodies:
            (identity, quality), place, matrix = map(_numbers, blocks, (2, 6, 9))
            if identity == body and quality >= 0:
                rotation = matrix.reshape(3, 3).T  # sent column by column
                if not np.allclose(rotation.T @ rotation, np.eye(3), atol=0.02):
                    raise JunkPacket
                return Head(axes @ place[:3] / 1000, axes @ rotation @ axes.T)
    return None


def _numbers(block: str, count: int) -> Array:
    try:
        return _sane(np.array(block.split(), float).reshape(count), 1000 * MAX_METRES)
    except ValueError:
        raise JunkPacket from None


def _sane(values: Array, limit: float) -> Array:
    if not all(abs(value) <= limit for value in values.tolist()):  # NaN fails this too
        raise JunkPacket
    return values


def parse_axes(text: str) -> Array:
    """The matrix for "x,z,-y": the tracker's axes that lie along the room's x, y and z."""
    plain = re.sub(r"[\s,]", "", text.lower())
    parts = re.findall(r"([-+]?)([xyz])", plain)
    if sorted(axis for _, axis in parts) != list("xyz") or "".join(map("".join, parts)) != plain:
        raise InputError(f'--tracker-axes is "{text}". Name x, y and z once each, like x,z,-y.')
    return np.array([np.eye(3)["xyz".index(axis)] * float(f"{sign}1") for sign, axis in parts])


class Tracker:
    """A listening socket and the newest pose that it has heard."""

    def __init__(
        self,
        protocol: Protocol,
        rest: Vector,
        listen: str = "",
        axes: str | None = None,
        offset: str | None = None,
        body: int = 0,
    ) -> None:
        self.protocol, self.body = protocol, body
        self.junk = 0
        self.head = Head(np.array(rest))
        self._heard: float | None = None
        self._axes = parse_axes(axes or AXES[protocol])
        # opentrack measures from where the head rests, and DTrack from the room's origin.
        self._offset = np.array(rest if protocol == "opentrack" else (0.0, 0.0, 0.0))
        if offset is not None:
            self._offset = _parse_offset(offset)
        self._socket = listen_on(parse_address(listen, PORTS[protocol]), "the tracker")
        self.address: tuple[str, int] = self._socket.getsockname()

    def poll(self) -> Head:
        """Read all that waits, and return the newest pose: the last one, if tracking is lost."""
        for _ in range(MAX_PER_POLL):
            try:
                packet = self._socket.recv(65535)
            except BlockingIOError:
                break
            try:
                if self.protocol == "opentrack":
                    head: Head | None = read_opentrack(packet, self._axes)
                else:
                    head = read_dtrack(packet, self._axes, self.body)
            except JunkPacket:
                self.junk += 1
                continue
            if head is not None:
                self.head = Head(head.position + self._offset, head.rotation)
                self._heard = time.monotonic()
        return self.head

    @property
    def status(self) -> str:
        """A few words for the title bar."""
        if self._heard is None:
            state = f"waiting on port {self.address[1]}"
        else:
            state = "lost" if time.monotonic() - self._heard > LOST_AFTER else "tracking"
        return f"{self.protocol} {state}" + (f", {self.junk} junk dropped" if self.junk else "")

    def close(self) -> None:
        """Stop listening."""
        self._socket.close()


def _parse_offset(text: str) -> Array:
    offset = np.array([number(part, "--tracker-offset") for part in text.replace(",", " ").split()])
    if len(offset) != 3 or np.abs(offset).max() > MAX_METRES:
        raise InputError(f'--tracker-offset is "{text}". Give x, y and z in metres, like 0,1.2,0.')
    return offset
