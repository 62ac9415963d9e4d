"""Reading OSC datagrams, and their arguments as the values of settings."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from pythonosc.osc_message import OscMessage, ParseError

from orndroids.core.errors import InputError
from orndroids.scene import parse_assignment

LONGEST_MESSAGE = 4096  # bytes
_BUNDLE, _BUNDLE_HEAD, _DEEPEST = b"#bundle\0", 16, 8
_HEAD = re.compile(rb"/[^\0]*\0{1,4}(?:,([ihfdsSrTFIN\[\]]{0,64})\0|\Z)")
_KNOWN_TAGS = bytes.maketrans(b"SI", b"sT")  # A symbol is a string, and an impulse is true.


def split_bundles(datagram: bytes, depth: int = 0) -> Iterator[bytes]:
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
        yield from split_bundles(datagram[at + 4 : end], depth + 1)
        at = end


def read_message(message: bytes) -> tuple[str, list[Any]]:
    """An address and its arguments. Raises InputError."""
    # The types are checked here, since python-osc logs each one that it does not know.
    if len(message) > LONGEST_MESSAGE or not (head := _HEAD.match(message)):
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
    return parsed.address, _plain(parsed.params, kinds)


def _plain(value: Any, kinds: Iterator[str]) -> Any:
    if isinstance(value, list):
        return [_plain(part, kinds) for part in value]
    match next(kinds, ""):
        case "f":  # 0.1, and not 0.10000000149
            return float(str(np.float32(value)))
        case "r":
            return f"#{value >> 8:06x}"
    return value


def setting_value(arguments: list[Any]) -> Any:
    """Several arguments are a list, and text is TOML if it can be, as with --set."""
    values = [parse_assignment(f"key={a}")[1] if isinstance(a, str) else a for a in arguments]
    return values[0] if len(values) == 1 else values


def second_reading(arguments: list[Any], fault: str) -> Any:
    """What a sender meant, whose value was of the wrong type for its key. None if nothing."""
    match arguments:
        case [bool(on)] if "must be a number" in fault:
            return int(on)
        case [float(number)] if re.search("whole number|true or false", fault):
            return round(number) if np.isfinite(number) else None
        case [str(text)] if "string" in fault:
            return text
    return None
