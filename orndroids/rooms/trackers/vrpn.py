"""A client for VRPN's trackers, buttons and analogs, over TCP alone.

A server can ask a client to connect elsewhere, or to write a log file. We do neither.
"""

import logging
import math
import socket
import struct
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from orndroids.render.camera.view import Array
from orndroids.rooms.person import Head, from_quaternion
from orndroids.rooms.trackers.report import (
    LOST_AFTER,
    Inputs,
    JunkPacket,
    Report,
    TrackerSource,
    require_within,
)
from orndroids.rooms.walls.layout import MAX_METRES

RETRY = 1.0  # seconds between tries
SILENCE = 10.0  # A server whose power is cut never says so. After this long, we connect afresh.
_TIMEOUT = 3.0
_MOST_BYTES = 2**17  # In one frame, so that a flood cannot stop the drawing.

COOKIE = b"vrpn: ver. 07.38  0".ljust(24, b"\0")
_SAME_MAJOR = len(b"vrpn: ver. 07")
_HEADER = struct.Struct(">I8xii4x")  # the length, the time, the sender, the type, the sequence
_LONGEST = 2**16  # VRPN's own buffers hold 64,000 bytes.
_MOST_NAMES, _LONGEST_NAME, _MOST_BUTTONS = 2000, 100, 256  # as in VRPN
_SENDER, _TYPE = -1, -2

log = logging.getLogger("orndroids")


class Devices(NamedTuple):
    """The names of the server's devices that we follow, with the sensor for each pose."""

    head: tuple[str, int]
    wand: tuple[str, int] | None
    buttons: str
    stick: str


class VrpnClient(TrackerSource):
    """Follows some devices of one server."""

    def __init__(self, host: str, port: int, devices: Devices, axes: Array) -> None:
        self._connection = Connection(host, port, COOKIE)
        self._devices = devices
        self._axes = axes
        self._missing: list[str] = []
        self._reset()

    def _reset(self) -> None:
        self._messages, self._inputs = MessageStream(), Inputs()
        self._poses: dict[tuple[str | None, int], tuple[float, ...]] = {}
        self._sends_poses = self._names_checked = False

    def read(self) -> Iterator[Report]:
        if (data := self._connection.receive()) is None:
            self._reset()
            yield Report(inputs=self._inputs)
            return
        try:
            for sender, kind, body in self._messages.feed(data):
                before = self._inputs
                try:
                    self._handle_message(sender, kind, body)
                except (JunkPacket, struct.error):
                    self.junk += 1
                if self._inputs.buttons != before.buttons:  # A press within one frame counts.
                    yield Report(inputs=self._inputs)
                self._check_names()
        except JunkPacket as error:
            self.junk += 1
            self._connection.drop(str(error))
        # Inputs are sent only as they change. But if poses have stopped too, the server has hung.
        hung = self._sends_poses and time.monotonic() - self._connection.heard > LOST_AFTER
        head, wand = self._pose(self._devices.head), self._pose(self._devices.wand)
        yield Report(head, wand, Inputs() if hung else self._inputs)
        self._poses.clear()
        if not self._connection.is_open:
            self._reset()

    def _handle_message(self, sender: str | None, kind: str | None, body: bytes) -> None:
        devices, inputs = self._devices, self._inputs
        if sender is None or kind is None:
            raise JunkPacket
        if kind == "vrpn_Tracker Pos_Quat":
            sensor, *pose = struct.unpack(">i4x7d", body)
            if (sender, sensor) in (devices.head, devices.wand):
                require_within(pose, MAX_METRES)
                require_within([math.hypot(*pose[3:]) - 1], 0.1)
                self._poses[sender, sensor] = tuple(pose)
                self._sends_poses = True
        elif kind == "vrpn_Button Change" and sender == devices.buttons:
            button, down = struct.unpack(">ii", body)
            require_within([button], _MOST_BUTTONS)
            buttons = inputs.buttons | {button} if down else inputs.buttons - {button}
            self._inputs = inputs._replace(buttons=buttons)
        elif kind == "vrpn_Button States" and sender == devices.buttons:
            states = enumerate(_counted("i", body))
            self._inputs = inputs._replace(buttons=frozenset(at for at, down in states if down))
        elif kind == "vrpn_Analog Channel" and sender == devices.stick:
            values = _counted("d", body)
            require_within(values, 1e300)
            self._inputs = inputs._replace(axes=values)

    def _pose(self, sensor: tuple[str, int] | None) -> Head | None:
        if sensor is None or (pose := self._poses.get(sensor)) is None:
            return None
        rotation = from_quaternion(pose[3:])
        return Head(self._axes @ pose[:3], self._axes @ rotation @ self._axes.T)

    def _check_names(self) -> None:
        """Warn of devices that the server lacks. It names them all before it reports on any."""
        if self._names_checked:
            return
        self._names_checked = True
        devices = self._devices
        wanted = [devices.head[0]]
        if devices.wand:
            wanted += [devices.wand[0], devices.buttons, devices.stick]
        offered = self._messages.names[_SENDER].values()
        missing = [name for name in dict.fromkeys(wanted) if name not in offered]
        if missing and missing != self._missing:
            listed = [name for name in offered if not name.lower().startswith("vrpn")][:20]
            log.warning(
                "The VRPN server at %s has no device %s. It has %s.",
                self._connection.name,
                ", ".join(map(repr, missing)),
                ", ".join(map(repr, listed)) or "none",
            )
        self._missing = missing

    @property
    def waiting(self) -> str:
        if not self._connection.is_open:
            return f"connecting to {self._connection.name}"
        device, sensor = self._devices.head
        return f"waiting for {device} sensor {sensor}"

    def close(self) -> None:
        self._connection.close()


def _counted(code: str, body: bytes) -> tuple[float, ...]:
    """The numbers that follow their count, all of one struct code."""
    numbers = max(len(body) // struct.calcsize(code), 1)
    count, *values = struct.unpack(f">{numbers}{code}", body)
    if not 0 <= count <= len(values):
        raise JunkPacket
    return tuple(values[: int(count)])


class MessageStream:
    """Splits one connection's bytes into messages, wherever the reads happened to end."""

    def __init__(self) -> None:
        self.names: dict[int, dict[int, str]] = {_SENDER: {}, _TYPE: {}}
        self._waiting, self._greeted = bytearray(), False

    def feed(self, data: bytes) -> Iterator[tuple[str | None, str | None, bytes]]:
        """Each whole message's sender, type and body, with None for a name that was never given.

        JunkPacket means that the start of the next message cannot be known.
        """
        waiting = self._waiting
        waiting += data
        if not self._greeted:
            if not COOKIE.startswith(waiting[:_SAME_MAJOR]):
                raise JunkPacket("it does not speak VRPN 7")
            if len(waiting) < len(COOKIE):
                return
            self._greeted = True
            del waiting[: len(COOKIE)]
        while len(waiting) >= _HEADER.size:
            length, sender, kind = _HEADER.unpack_from(waiting)
            if not _HEADER.size <= length <= _LONGEST:
                raise JunkPacket("it sent a message of an impossible length")
            padded = 8 * math.ceil(length / 8)
            if len(waiting) < padded:
                return
            body = bytes(waiting[_HEADER.size : length])
            del waiting[:padded]
            if kind in self.names and 0 <= sender < _MOST_NAMES:
                name = body[4 : 4 + _LONGEST_NAME].partition(b"\0")[0]
                self.names[kind][sender] = name.decode(errors="replace")
            elif kind >= 0 or kind in self.names:  # The rest are the server's requests.
                yield self.names[_SENDER].get(sender), self.names[_TYPE].get(kind), body


class Connection:
    """A TCP connection that never waits, and reconnects when it breaks.

    It connects from the first `receive` on, and sends `greeting` each time. Looking up a name and
    connecting can take seconds, so a thread does them.
    """

    def __init__(self, host: str, port: int, greeting: bytes) -> None:
        self.name = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        self.heard = 0.0  # When bytes last came, by time.monotonic.
        self._address, self._greeting = (host, port), greeting
        self._socket: socket.socket | None = None
        self._thread: threading.Thread | None = None
        self._closed, self._lock = threading.Event(), threading.Lock()
        self._problem = ""

    @property
    def is_open(self) -> bool:
        return self._socket is not None

    def receive(self) -> bytes | None:
        """The bytes that wait. None while there is no connection, and at least once between two."""
        if (link := self._socket) is None:
            is_connecting = self._thread is not None and self._thread.is_alive()
            if not is_connecting and self._socket is None:  # It may have connected just now.
                pause = RETRY if self._thread else 0.0
                self._thread = threading.Thread(target=self._connect, args=(pause,), daemon=True)
                self._thread.start()
            return None
        try:
            if data := link.recv(_MOST_BYTES):
                self.heard = time.monotonic()
                return data
            self.drop("it closed the connection")
        except BlockingIOError:
            if time.monotonic() - self.heard < SILENCE:
                return b""
            self.drop(f"it has sent nothing for {SILENCE:g} s")
        except OSError as error:
            self.drop(error.strerror or str(error))
        return None

    def drop(self, why: str) -> None:
        """End this connection. The next `receive` starts on another."""
        self._warn(why)
        self._hang_up()

    def close(self) -> None:
        """End it for good."""
        self._closed.set()
        self._hang_up()

    def _hang_up(self) -> None:
        with self._lock:
            if self._socket:
                self._socket.close()
            self._socket = None

    def _connect(self, pause: float) -> None:
        if self._closed.wait(pause):
            return
        link = None
        try:
            link = socket.create_connection(self._address, _TIMEOUT)
            link.sendall(self._greeting)
            link.setblocking(False)
            with self._lock:
                if not self._closed.is_set():
                    self.heard = time.monotonic()
                    self._socket, link = link, None
        except OSError as error:
            self._warn(error.strerror or str(error))
        finally:
            if link:
                link.close()

    def _warn(self, why: str) -> None:
        """The same trouble, try after try, is logged once."""
        if why != self._problem and not self._closed.is_set():
            log.warning("No tracking from %s: %s. Trying again.", self.name, why)
        self._problem = why
