"""OSC as an input of a Player. It listens and never sends."""

import logging
import socket
import struct
import sys
import time
from collections import deque
from contextlib import suppress
from textwrap import shorten
from typing import Any

from orndroids.core.errors import InputError, suggest
from orndroids.core.listening import listen_on, parse_address
from orndroids.core.settings import MAX_LENGTH
from orndroids.playback.commands import Commands
from orndroids.playback.osc_edits import OscEdits
from orndroids.playback.osc_messages import read_message, split_bundles
from orndroids.playback.player import PlayerState
from orndroids.playback.source import FAILURES, message_of

PORT = 9000
PREFIX = "/orndroids/"
ACTIONS = "set", "scatter", "send", "lure", "threat"
MOST_READ = 2048  # Messages in one poll: more than the socket holds, unless they are bundled.
MOST_MESSAGES = 256  # Obeyed in one poll. Of more, the newest are.
MOST_EVENTS = 16  # Waiting for the brains, which take one a tick.
LONGEST_NAME = 100
_LOG_BURST, _LOG_INTERVAL = 10, 60.0  # So many lines at once, and then one in so many seconds.
_SO_MEMINFO = (
    55  # Linux's counters for a socket, the ninth of which is of datagrams that overflowed.
)

log = logging.getLogger("orndroids")


class OscInput:
    """Turns the messages that have come since the last `poll` into commands."""

    def __init__(self, address: str) -> None:
        self._socket = listen_on(parse_address(address, PORT, "--osc"), "OSC", "--osc")
        self.address: tuple[str, int] = self._socket.getsockname()
        self._edits = OscEdits(self._drop)
        self._dropped = self._overflowed = self._events = self._tick = 0
        self._log_due, self._logged = 0.0, ""

    @property
    def dropped(self) -> int:
        """How many messages were junk, were refused or were too many."""
        return self._dropped + self._overflowed

    @property
    def status(self) -> str:
        """A few words for the title bar."""
        return f"OSC on port {self.address[1]}" + f", {self.dropped} dropped" * bool(self.dropped)

    def poll(self, state: PlayerState, commands: Commands) -> None:
        """Obey what waits. Of several values for a key, or places for the lure, only the last."""
        ticks, self._tick = state.frame.tick - self._tick, state.frame.tick
        self._events = max(self._events - abs(ticks), 0)
        orders: dict[object, tuple[Any, ...]] = {}
        for message in self._receive():
            try:
                if order := self._order(*read_message(message)):
                    if order[0] not in commands:
                        raise InputError("a recording has already flown.")
                    orders[len(orders) if order[0] == "send_event" else order[0]] = order
            except InputError as error:
                self._drop(str(error))
        self._edits.apply(state, commands)
        for name, *arguments in orders.values():
            try:
                commands[name](*arguments)
            except FAILURES as error:
                self._drop(message_of(error))

    def close(self) -> None:
        """Stop listening."""
        self._socket.close()

    def _receive(self) -> deque[bytes]:
        """Junk is sorted out first, so that a flood of it displaces nothing."""
        ours: deque[bytes] = deque()
        read = 0
        with suppress(OSError):  # There are no more.
            while read < MOST_READ:
                for message in [*split_bundles(self._socket.recv(65535))] or [b""]:
                    read += 1
                    if message.startswith(PREFIX.encode()):
                        ours.append(message)
                    else:
                        self._drop(f"its address does not start with {PREFIX}.")
        while len(ours) > MOST_MESSAGES:
            ours.popleft()
            self._drop("too many came at once.")
        if read and sys.platform == "linux":
            with suppress(OSError, struct.error):
                counters = self._socket.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, 36)
                self._overflowed = struct.unpack("9I", counters)[8]
        return ours

    def _order(self, address: str, arguments: list[Any]) -> tuple[Any, ...] | None:
        """A command and its arguments. A key or an event may be the rest of the address."""
        action, *rest = address.removeprefix(PREFIX).rstrip("/").split("/")
        if action not in ACTIONS:
            raise InputError(f"{address} is unknown. {suggest(action[:LONGEST_NAME], ACTIONS)}")
        match action, [".".join(rest)] * bool(rest) + arguments:
            case "set", [str(key), _, *_] as given if len(key) <= LONGEST_NAME:
                self._edits.add(key, given[1:])
            case ("scatter", [0]) | ("send", [str(), 0]):  # A button was let go.
                pass
            case "scatter", _:
                return ("scatter",)
            case "send", [str(event), *_] if len(event) <= LONGEST_NAME:
                if self._events >= MOST_EVENTS:
                    raise InputError("events come faster than ticks.")
                self._events += 1
                return "send_event", event
            case "lure" | "threat", [] | [0]:
                return "lure", None, False, "osc"
            case "lure" | "threat", [1]:  # A pad was touched, and its place follows.
                pass
            case "lure" | "threat", ([[x, y, z]] | [x, y, z]) if all(
                map(_is_coordinate, (x, y, z))
            ):
                return "lure", (x, y, z), action == "threat", "osc"
            case _:
                wanted = {"set": "KEY VALUE", "send": "EVENT"}.get(action, "X Y Z, or nothing")
                raise InputError(f"{PREFIX}{action} takes {wanted}.")
        return None

    def _drop(self, why: str) -> None:
        self._dropped += 1
        now = time.monotonic()
        if now >= self._log_due - (_LOG_BURST - 1) * _LOG_INTERVAL and why != self._logged:
            self._log_due, self._logged = max(self._log_due, now) + _LOG_INTERVAL, why
            log.warning("Dropped an OSC message: %s", shorten(why, 300, placeholder=" …"))


def _is_coordinate(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) <= MAX_LENGTH  # NaN fails this too.
