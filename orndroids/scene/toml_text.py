"""TOML as text: parsing it with helpful complaints, and finding the line of a key."""

import re
import tomllib
from bisect import bisect_left
from contextlib import suppress
from functools import cache
from typing import Any

from orndroids.core.errors import SceneError
from orndroids.core.settings import KeyPath
from orndroids.scene.keys import as_written

_TRUTH = re.compile(r"(?im)^([ \t]*[\w.-]+[ \t]*=[ \t]*)(true|false)(?=[ \t]*(#|$))")
_MENDS = (
    (r"[“”‘’]", 'Use straight quotes: ".'),
    (r"[\xa0\u2000-\u200b\u202f\u3000]", "Retype its spaces: one is not a plain space."),
    (r"[−–]\d", "Use a plain minus sign: -."),
    (r"^\s*[\w.-]+\s*:", 'Write "=" in place of ":".'),
    (r"=\s*-?[\d.]+[,' ]\d", "Write numbers with no separators and a decimal point: 1000 or 1.5."),
    (r"=\s*-?(\.\d|\d+\.(\D|$)|0\d)", "Write numbers as 0.5, 5.0 or 5."),
    (r"^\s*(//|;)|\s(//|;)", 'Comments start with "#".'),
    (r'"[^"]*\\', "Put text with a backslash in single quotes."),
    (r"=\s*(?!true|false|nan|inf)[A-Za-z]", 'Put text in quotes, as in key = "text".'),
)


def _lower_booleans(text: str) -> str:
    """The text with `True` and `FALSE` in TOML's lower case."""
    return _TRUTH.sub(lambda found: found[1] + found[2].lower(), text)


def parse(text: str, source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(_lower_booleans(text))
    except RecursionError:
        raise SceneError(f"{source}: its lists or tables nest too deeply.") from None
    except ValueError as error:
        lines = text.rstrip("\n").split("\n")
        fault, _, place = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", place)
        number = min(int(found[1]), len(lines)) if found else len(lines)
        line = lines[number - 1]
        mend = next((mend for sign, mend in _MENDS if re.search(sign, line[:500])), None)
        if fault.startswith(("Cannot", "Duplicate")):
            mend = "This key or table is given twice. Keep one."
        mend = mend or f"{fault}. A line is key = value, a [table] or a # comment."
        shown = line.strip()[:80].replace("\t", " ")
        raise SceneError(f"{source}, line {number}: cannot read `{shown}`. {mend}") from None


def line_of(text: str, path: KeyPath) -> int | None:
    """The first line by which the file holds as much of `path` as it ever does."""
    text = _lower_booleans(text)
    lines, whole = text.split("\n"), as_written(tomllib.loads(text), path)

    @cache
    def reached(count: int) -> tuple[bool, int]:
        """Whether the first readable start of the file with `count` lines or more holds it."""
        for end in range(count, min(count + 50, len(lines)) + 1):
            for closing in ("", "\n]"):  # A list may run over several lines.
                with suppress(tomllib.TOMLDecodeError):
                    start = tomllib.loads("\n".join(lines[:end]) + closing)
                    return as_written(start, whole) == whole, end
        return False, count

    first = bisect_left(range(len(lines)), True, key=lambda count: reached(count)[0])
    return reached(first)[1] if whole else None
