"""Remote control by OSC, as an input of a Player. It listens and never sends."""

import logging
import os
import re
import socket
import struct
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from textwrap import shorten
from time import monotonic
from typing import Any

import numpy as np
from pythonosc.osc_message import OscMessage, ParseError

from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Frame, Vector
from orndroids.base.paths import only_files
from orndroids.base.settings import MAX_LENGTH
from orndroids.render.camera.framing import Extent
from orndroids.rooms.listening import listen_on, parse_address
from orndroids.scene import parse_assignment
from orndroids.scene.reading import texts_in
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import FAILURES, Commands, message_of

LONGEST_MESSAGE = 4096  # bytes
_BUNDLE = b"#bundle\0"
_BUNDLE_HEAD = 16  # bytes, with the time tag
_DEEPEST = 8  # bundles within bundles
# A message's address, and then its type tags if they are ones that we read.
_HEAD = re.compile(rb"/[^\0]*\0{1,4}(?:,([ihfdsSrTFIN\[\]]{0,64})\0|\Z)")
_KNOWN_TAGS = bytes.maketrans(b"SI", b"sT")  # A symbol is a string, and an impulse is true.

MOST_KEYS = 64  # waiting to be set
BUDGET = 0.05  # Seconds in one poll for trying keys one by one.
REST = 2.0  # After an edit, the next waits this many times as long as it took, so that ticks go on.

PORT = 9000
PREFIX = "/orndroids/"
BUTTONS = {"scatter": "scatter", "next": "next_scene", "pause": "toggle_pause", "home": "home"}
_POINT = "X Y Z, or a pad's two values from 0 to 1, or nothing"
# What each action takes.
ACTIONS = dict.fromkeys(BUTTONS, "nothing, or a button's value") | {
    "set": "KEY VALUE",
    "send": "EVENT",
    "scene": "a whole NUMBER, from 1",
    "lure": _POINT,
    "threat": _POINT,
}
MOST_READ = 2048  # Messages in one poll: more than the socket holds, unless they are bundled.
MOST_MESSAGES = 256  # Obeyed in one poll. Of more, the newest are.
MOST_EVENTS = 16  # Waiting for the brains, which take one a tick.
LONGEST_NAME = 100
_LOG_BURST, _LOG_INTERVAL = 10, 60.0  # So many lines at once, and then one in so many seconds.
_LET_GO = "lure", None, False, "osc"
_SO_MEMINFO = 55  # Linux's counters for a socket. The ninth counts datagrams that overflowed.

log = logging.getLogger("orndroids")


class OscInput:
    """Turns the messages that have come since the last `poll` into commands."""

    def __init__(self, address: str) -> None:
        self._socket = listen_on(parse_address(address, PORT, "--osc"), "OSC", "--osc")
        self.address: tuple[str, int] = self._socket.getsockname()
        self._edits = _PendingEdits(self._drop)
        self._dropped = self._overflowed = self._events = self._tick = 0
        self._log_due, self._logged = 0.0, ""
        self._lured_in: int | None = None  # A show's count of cuts, while we hold the lure.

    @property
    def dropped(self) -> int:
        """How many messages were junk, were refused or were too many."""
        return self._dropped + self._overflowed

    @property
    def status(self) -> str:
        """A few words for the title bar."""
        status = f"OSC on port {self.address[1]}"
        return f"{status}, {self.dropped} dropped" if self.dropped else status

    def poll(self, state: PlayerState, commands: Commands) -> None:
        """Obey what waits. Of several values for a key, or places for the lure, only the last."""
        ticks, self._tick = state.frame.tick - self._tick, state.frame.tick
        self._events = max(self._events - abs(ticks), 0)
        calls: dict[object, tuple[Any, ...]] = {}
        if self._lured_in not in (None, state.cuts):  # Many pads never let go.
            calls["lure"] = _LET_GO
        for message in self._receive():
            try:
                address, arguments = _read_message(message)
                if call := self._call_for(address, arguments, state.frame):
                    name = call[0]
                    if name not in commands:
                        of_show = name in ("next_scene", "go_to_scene")
                        why = "no show is playing." if of_show else "a recording has already flown."
                        raise InputError(why)
                    # Every event and pause counts. Any other command replaces the last of its name.
                    calls[len(calls) if name in ("send_event", "toggle_pause") else name] = call
            except InputError as error:
                self._drop(str(error))
        if "lure" in calls:
            self._lured_in = None if calls["lure"] is _LET_GO else state.cuts
        self._edits.apply(state, commands)
        for name, *arguments in calls.values():
            try:
                commands[name](*arguments)
            except FAILURES as error:
                self._drop(message_of(error))

    def close(self) -> None:
        """Stop listening."""
        self._socket.close()

    def _receive(self) -> deque[bytes]:
        """The waiting messages for us. Junk is dropped first, so that a flood displaces none."""
        ours: deque[bytes] = deque()
        read = 0
        with suppress(OSError):  # There are no more.
            while read < MOST_READ:
                messages = list(_split_bundles(self._socket.recv(65535)))
                for message in messages or [b""]:  # An empty bundle counts as junk.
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

    def _call_for(self, address: str, arguments: list[Any], frame: Frame) -> tuple[Any, ...] | None:
        """A command and its arguments. A key, event or number may be the rest of the address."""
        action, *rest = address.removeprefix(PREFIX).rstrip("/").split("/")
        if action not in ACTIONS:
            raise InputError(f"{address} is unknown. {suggest(action[:LONGEST_NAME], ACTIONS)}")
        if action == "scene" and len(rest) == 1 and re.fullmatch("[0-9]{1,9}", rest[0]):
            arguments = [int(rest[0]), *arguments]
        elif rest and not (action in ("lure", "threat") and rest == ["z"]):  # a pad's touch
            arguments = [".".join(rest), *arguments]
        match action, arguments:
            case "set", [str(key), *values] if values and len(key) <= LONGEST_NAME:
                self._edits.add(key, values)
            case _, [*_, 0] if action in (*BUTTONS, "send", "scene"):  # A button was let go.
                pass
            case ("scatter", _) | ("next" | "pause" | "home", [] | [int() | float()]):
                return (BUTTONS[action],)
            case "scene", [int() | float() as number, *_] if number % 1 == 0:
                return "go_to_scene", int(number)
            case "send", [str(event), *_] if len(event) <= LONGEST_NAME:
                if self._events >= MOST_EVENTS:
                    raise InputError("events come faster than ticks.")
                self._events += 1
                return "send_event", event
            case "lure" | "threat", [] | [0]:
                return _LET_GO
            case "lure" | "threat", [1]:  # A pad was touched, and its place follows.
                pass
            case "lure" | "threat", ([[x, y, z]] | [x, y, z]) if _is_point(x, y, z):
                return "lure", (x, y, z), action == "threat", "osc"
            case "lure" | "threat", ([[x, y]] | [x, y]) if _is_on_pad(x, y):
                return "lure", _pad_point(frame, x, y), action == "threat", "osc"
            case _:
                raise InputError(f"{PREFIX}{action} takes {ACTIONS[action]}.")
        return None

    def _drop(self, why: str) -> None:
        """Count a dropped message, and log why, within a limit on the rate."""
        self._dropped += 1
        now = monotonic()
        if now >= self._log_due - (_LOG_BURST - 1) * _LOG_INTERVAL and why != self._logged:
            self._log_due, self._logged = max(self._log_due, now) + _LOG_INTERVAL, why
            log.warning("Dropped an OSC message: %s", shorten(why, 300, placeholder=" …"))


def _is_point(*values: object) -> bool:
    # NaN fails the comparison too.
    return all(isinstance(value, int | float) and abs(value) <= MAX_LENGTH for value in values)


def _is_on_pad(*values: object) -> bool:
    return all(isinstance(value, int | float) and 0 <= value <= 1 for value in values)


def _pad_point(frame: Frame, right: float, up: float) -> Vector:
    """A pad is a map of a level world, and stands upright across the middle of any other."""
    extent = Extent()
    extent.follow(frame, 0)
    right, up = 2 * right - 1, 2 * up - 1
    offset = (right, 0, -up) if frame.stage.plane == "xz" else (right, up, 0)
    x, y, z = extent.centre + extent.radius * np.array(offset)
    return x, y, z


# Changing settings.


class _PendingEdits:
    """The last value that was sent for each key. `drop` is told why any is refused or undone."""

    def __init__(self, drop: Callable[[str], None]) -> None:
        self._drop, self._due = drop, 0.0
        self._waiting: dict[str, list[Any]] = {}
        self._type_errors: dict[str, str] = {}  # by key, to convert its next value at once

    def add(self, key: str, arguments: list[Any]) -> None:
        """Ask for a key to be set."""
        if self._waiting.pop(key, None) is None and len(self._waiting) >= MOST_KEYS:
            raise InputError("too many keys came at once.")
        self._waiting[key] = arguments

    def apply(self, state: PlayerState, commands: Commands) -> None:
        """Set all the keys together, as some values need. If that fails, try them one by one."""
        started = monotonic()
        if not self._waiting or started < self._due:
            return

        def edit(changes: dict[str, Any]) -> None:
            with only_files(_allowed_files(state, changes)):
                commands["try_edit"](changes, self._drop)

        if len(self._waiting) > 1:
            with suppress(*FAILURES):
                edit({key: self._value(key, sent) for key, sent in self._waiting.items()})
                self._waiting.clear()
        for key in list(self._waiting):
            try:
                self._set_one(key, self._waiting.pop(key), edit)
            except FAILURES as error:
                why = message_of(error)
                self._drop(why if why.startswith(key) else f"{key}: {why}")
            if monotonic() > started + BUDGET:
                break
        self._due = monotonic() + REST * (monotonic() - started)

    def _value(self, key: str, sent: list[Any]) -> Any:
        converted = _converted(sent, self._type_errors.get(key, ""))
        return _setting_value(sent) if converted is None else converted

    def _set_one(self, key: str, sent: list[Any], edit: Callable[[dict[str, Any]], None]) -> None:
        try:
            edit({key: _setting_value(sent)})
        except InputError as error:
            if (converted := _converted(sent, str(error))) is None:
                raise
            edit({key: converted})
            self._type_errors[key] = str(error)
            if len(self._type_errors) > MOST_KEYS:
                oldest = next(iter(self._type_errors))
                del self._type_errors[oldest]


def _allowed_files(state: PlayerState, changes: dict[str, Any]) -> Callable[[str], bool]:
    """A test that passes the files which the scene names already, unless `changes` names them."""

    @cache
    def own() -> set[str]:
        texts = texts_in((state.scene or state.frame.stage.look).model_dump())
        return {*texts, *map(os.path.abspath, texts)} - texts_in(changes)

    return lambda name: name in own()


def _setting_value(arguments: list[Any]) -> Any:
    """Several arguments are a list, and text is TOML if it can be, as with --set."""
    values = []
    for argument in arguments:
        if isinstance(argument, str):
            _, argument = parse_assignment(f"key={argument}")
        values.append(argument)
    return values[0] if len(values) == 1 else values


def _converted(arguments: list[Any], error_text: str) -> Any:
    """The argument as the type that an error message asks for, or None if there is no such way."""
    match arguments:
        case [bool(on)] if "must be a number" in error_text:
            return int(on)
        case [float(number)] if re.search("whole number|true or false", error_text):
            return round(number) if np.isfinite(number) else None
        case [str(text)] if "string" in error_text:
            return text
    return None


# Reading datagrams.


def _split_bundles(datagram: bytes, depth: int = 0) -> Iterator[bytes]:
    """Each message in order, whatever its time tag says, and whatever is left over.

    python-osc's own reader never returns from a bundle with a negative size in it.
    """
    if not datagram.startswith(_BUNDLE) or depth == _DEEPEST:
        yield datagram
        return
    at = _BUNDLE_HEAD
    while at < len(datagram):
        end = at + 4 + int.from_bytes(datagram[at : at + 4])
        if not at + 4 < end <= len(datagram):
            yield b""
            return
        yield from _split_bundles(datagram[at + 4 : end], depth + 1)
        at = end


def _read_message(message: bytes) -> tuple[str, list[Any]]:
    """An address and its arguments. Raises InputError."""
    # The types are checked here, since python-osc logs each one that it does not know.
    head = _HEAD.match(message) if len(message) <= LONGEST_MESSAGE else None
    if not head:
        raise InputError(
            f"it is not a message of numbers and text, within {LONGEST_MESSAGE} bytes."
        )
    tags = (head[1] or b"").translate(_KNOWN_TAGS)
    if tags:
        message = message[: head.start(1)] + tags + message[head.end(1) :]
    try:
        parsed = OscMessage(message)
    except (ParseError, UnicodeDecodeError):
        raise InputError("it is a damaged message.") from None
    kinds = iter(tags.decode().replace("[", "").replace("]", ""))
    return parsed.address, _typed(parsed.params, kinds)


def _typed(value: Any, kinds: Iterator[str]) -> Any:
    """An argument, or an array of them, with floats and colours as a scene file writes them."""
    if isinstance(value, list):
        return [_typed(part, kinds) for part in value]
    match next(kinds, ""):
        case "f":  # 0.1, and not 0.10000000149
            return float(str(np.float32(value)))
        case "r":
            return f"#{value >> 8:06x}"
    return value
