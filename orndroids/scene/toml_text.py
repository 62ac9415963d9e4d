"""Parsing TOML with errors that say how to fix it, and finding the line of a key."""

import re
import tomllib
from bisect import bisect_left
from contextlib import suppress
from functools import cache
from typing import Any

from orndroids.core.errors import SceneError
from orndroids.core.settings import KeyPath, normalise_key
from orndroids.scene.keys import as_written

_BOOLEAN = re.compile(r"(?im)^([ \t]*[\w.-]+[ \t]*=[ \t]*)(true|false)(?=[ \t]*(#|$))")
# It starts like a number, and goes on with something that no number has.
_MISTYPED_NUMBER = re.compile(
    r"[=\[,]\s*((?>[-+]?\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?) ?[^\s,\]}\"'=]+)"
)
_FIXES = (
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
    return _BOOLEAN.sub(lambda found: found[1] + found[2].lower(), text)


def parse(text: str, source: str) -> dict[str, Any]:
    """The text's tables. `source` names the file in a SceneError."""
    try:
        return tomllib.loads(_lower_booleans(text))
    except RecursionError:
        raise SceneError(f"{source}: its lists or tables nest too deeply.") from None
    except ValueError as error:
        lines = text.rstrip("\n").split("\n")
        problem, _, place = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", place)
        number = min(int(found[1]), len(lines)) if found else len(lines)
        line = lines[number - 1]
        fix = next((fix for pattern, fix in _FIXES if re.search(pattern, line[:500])), None)
        if not fix and (number_like := _MISTYPED_NUMBER.search(line[:500].partition("#")[0])):
            fix = f'"{number_like[1]}" is not a number. Write digits, with no letters or units.'
        if problem.startswith(("Cannot", "Duplicate")):
            fix = "This key or table is given twice. Keep one."
        fix = fix or f"{problem}. A line is key = value, a [table] or a # comment."
        shown = line.strip()[:80].replace("\t", " ")
        raise SceneError(f"{source}, line {number}: cannot read `{shown}`. {fix}") from None


def is_show(tables: dict[str, Any]) -> bool:
    """Whether a file's tables are a show's, and not a scene's."""
    return any(normalise_key(key) in ("scenes", "scene") for key in tables)


def line_of(text: str, path: KeyPath) -> int | None:
    """The number of the line that sets a key, or else the nearest table that encloses it."""
    text = _lower_booleans(text)
    lines, whole = text.split("\n"), as_written(tomllib.loads(text), path)

    @cache
    def reached(count: int) -> tuple[bool, int]:
        """Whether the key is in the shortest valid prefix of at least `count` lines; its length."""
        for end in range(count, min(count + 50, len(lines)) + 1):
            for closing in ("", "\n]"):  # A list may run over several lines.
                with suppress(tomllib.TOMLDecodeError):
                    start = tomllib.loads("\n".join(lines[:end]) + closing)
                    return as_written(start, whole) == whole, end
        return False, count

    first = bisect_left(range(len(lines)), True, key=lambda count: reached(count)[0])
    return reached(first)[1] if whole else None
