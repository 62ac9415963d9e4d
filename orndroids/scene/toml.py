"""TOML text: parsing it with helpful errors, finding a key's line, and setting one key in place."""

import json
import re
import tomllib
from bisect import bisect_left
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

from orndroids.base.errors import SceneError
from orndroids.base.settings import KeyPath, normalise_key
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
_STRING = r""""(?:\\.|[^"\\])*"|'[^']*'"""
_KEY = re.compile(rf"(\[*)((?:{_STRING}|[\w \t.-])+)(?:\]+|=[ \t]*)")  # `key = ` or `[header]`
_SCALAR = re.compile(
    rf'''(?s)"""(?:\\.|[^\\])*?"{{3,5}}|\'{{3}}.*?\'{{3,5}}|{_STRING}|[^]}},#\n]*[^]}},#\s]'''
)
_GAP = re.compile(r"(?:[\s,]|#.*)*")
_REST_OF_LINE = re.compile(r".*\n?")


def _lower_booleans(text: str) -> str:
    """The text with `True` and `FALSE` in TOML's lower case."""
    return _BOOLEAN.sub(lambda found: found[1] + found[2].lower(), text)


def parse_toml(text: str, source: str) -> dict[str, Any]:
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
        fix = _fix_for(line[:500], problem)
        shown = line.strip()[:80].replace("\t", " ")
        raise SceneError(f"{source}, line {number}: cannot read `{shown}`. {fix}") from None


def _fix_for(line: str, problem: str) -> str:
    """How to mend a line, given tomllib's complaint about it."""
    if problem.startswith(("Cannot", "Duplicate")):
        return "This key or table is given twice. Keep one."
    for pattern, fix in _FIXES:
        if re.search(pattern, line):
            return fix
    if mistyped := _MISTYPED_NUMBER.search(line.partition("#")[0]):
        return f'"{mistyped[1]}" is not a number. Write digits, with no letters or units.'
    return f"{problem}. A line is key = value, a [table] or a # comment."


def is_show(tables: dict[str, Any]) -> bool:
    """Whether a file's tables are a show's, and not a scene's."""
    return any(normalise_key(key) in ("scenes", "scene") for key in tables)


def line_of(text: str, path: KeyPath) -> int | None:
    """The number of the line that sets a key, or else the nearest table that encloses it."""
    text = _lower_booleans(text)
    lines, whole = text.split("\n"), as_written(tomllib.loads(text), path)
    if not whole:
        return None

    @cache
    def reached(count: int) -> tuple[bool, int]:
        """Parse the first `count` lines, or as many more as make valid TOML.

        Returns whether they hold the key, and how many lines that was.
        """
        for end in range(count, min(count + 50, len(lines)) + 1):
            for closing in ("", "\n]"):  # A list may run over several lines.
                with suppress(tomllib.TOMLDecodeError):
                    start = tomllib.loads("\n".join(lines[:end]) + closing)
                    return as_written(start, whole) == whole, end
        return False, count

    first = bisect_left(range(len(lines)), True, key=lambda count: reached(count)[0])
    return reached(first)[1]


# Editing in place. tomlkit only formats here, since its own editing writes invalid TOML among
# dotted keys and inline tables.


class _Entry(NamedTuple):
    """A header, a key with its value, or an item of a list. Positions are offsets in the text."""

    path: KeyPath
    parent: KeyPath  # The header's table, inline table or list that it is written in.
    start: int
    value_start: int | None  # None for a header.
    end: int
    inline: bool  # Whether it is inside { } or [ ].


def set_key(text: str, path: KeyPath, value: Any) -> str:
    """`text` with the key at `path` set to `value`, or removed for None."""
    entries = _scan(text)
    inside = [entry for entry in entries if entry.path[: len(path)] == path]
    for entry in inside:
        if value is not None and entry.path == path and entry.value_start is not None:
            return text[: entry.value_start] + as_toml(value, entry.inline) + text[entry.end :]
    # A table that has a header keeps it, and so keeps its place in a list.
    has_header = any(entry.path == path and entry.value_start is None for entry in inside)
    refill = has_header and isinstance(value, dict)
    for entry in sorted(inside, key=lambda entry: -entry.start):
        goes_with_its_parent = entry.inline and len(entry.parent) >= len(path)
        is_kept_header = refill and entry.path == path
        if not (goes_with_its_parent or is_kept_header):
            text = _without(text, entry)
    if refill:
        for key, item in value.items():
            text = set_key(text, (*path, key), item)
        return text
    return text if value is None else _with_new_key(text, path, value)


def append_table(text: str, key: str, table: dict[str, Any]) -> str:
    """`text` with one more table in a list at its top level, written as the others are."""
    entries = _scan(text)
    if listed := next((entry for entry in entries if entry.path == (key,)), None):
        items = [entry for entry in entries if entry.parent == (key,)]
        at = items[-1].end if items else listed.end - 1
        gap = "\n  " if "\n" in text[listed.start : listed.end] else " "
        if items and (line := re.compile(r"[ \t]*,[ \t]*(#.*)?(?=\n)").match(text, at)):
            return f"{text[: line.end()]}{gap}{as_toml(table, True)},{text[line.end() :]}"
        comma = "," if items else ""
        return f"{text[:at]}{comma}{gap}{as_toml(table, True)}{text[at:]}"
    lines = "".join(f"{name} = {as_toml(value, False)}\n" for name, value in table.items())
    return f"{_with_last_newline(text)}\n[[{key}]]\n{lines}"


def _with_last_newline(text: str) -> str:
    return text + "\n" if text and not text.endswith("\n") else text


def _without(text: str, entry: _Entry) -> str:
    before, after = text[: entry.start], text[entry.end :]
    if not entry.inline:
        return before.rstrip(" \t") + after.partition("\n")[2]
    if after.lstrip().startswith(","):
        return before + after.lstrip()[1:].lstrip(" ")
    return before.rstrip().removesuffix(",") + after


def _with_new_key(text: str, path: KeyPath, value: Any) -> str:
    import tomlkit

    entries = _scan(text)
    tables = [entry for entry in entries if entry.path == path[: len(entry.path)]]
    table = max(tables, key=lambda entry: len(entry.path), default=None)
    parent = table.path if table else ()
    key = tomlkit.key([str(step) for step in path[len(parent) :]]).as_string()
    siblings = [e for e in entries if e.parent == parent and e.value_start is not None]
    if table and table.value_start is not None:
        at = siblings[-1].end if siblings else table.value_start + 1
        comma = "," if siblings else ""
        return f"{text[:at]}{comma} {key} = {as_toml(value, True)}{text[at:]}"
    text = _with_last_newline(text)
    if value and (path == ("tribes",) or path[:-1] == ("brains",)):  # Clearest under headers.
        for step in reversed(path):
            value = {step: value}
        return f"{text}\n{tomlkit.dumps(value)}"
    last = siblings[-1] if siblings else table
    if last:
        at = _end_of(_REST_OF_LINE, text, last.end)
    else:  # After the file's opening comment, unless that introduces the first table.
        at = _end_of(re.compile(r"(?:(?:#.*\n)*(?:\n|\Z))?"), text, 0)
    return f"{text[:at]}{key} = {as_toml(value, False)}\n{text[at:]}"


def as_toml(value: Any, inline: bool) -> str:
    """A value on one line, except that a list of tables outside any brackets has one a line."""
    import tomlkit

    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(k).as_string()} = {as_toml(v, True)}" for k, v in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if not isinstance(value, list):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")  # Also TOML.
    items = [as_toml(item, True) for item in value]
    if inline or len(value) < 2 or not isinstance(value[0], dict):
        return f"[{', '.join(items)}]"
    return "[\n" + "".join(f"  {item},\n" for item in items) + "]"


def _scan(text: str) -> list[_Entry]:
    """Every entry of the text. Those that share a parent are in the order they are written."""
    entries: list[_Entry] = []
    last_index: dict[KeyPath, int] = {}  # Of each [[array of tables]].

    def read_value(path: KeyPath, parent: KeyPath, start: int, at: int, inline: bool) -> int:
        """Note the value at an offset, and all within it. Returns where the next entry starts."""
        if text[at] in "[{":
            end, index = _end_of(_GAP, text, at + 1), 0
            while text[end] not in "]}":
                if text[at] == "{":
                    _, key, after = _read_key(text, end)
                else:
                    key, after = (index,), end
                end = read_value(path + key, path, end, after, inline=True)
                index += 1
            end += 1
        else:
            end = _end_of(_SCALAR, text, at)
        entries.append(_Entry(path, parent, start, at, end, inline))
        return _end_of(_GAP, text, end)

    table: KeyPath = ()
    at = _end_of(_GAP, text, 0)
    while at < len(text):
        brackets, key, after = _read_key(text, at)
        if not brackets:
            at = read_value(table + key, table, at, after, False)
            continue
        table = ()
        for step in key:
            table += (last_index[table], step) if table in last_index else (step,)
        if brackets == "[[":
            last_index[table] = last_index.get(table, -1) + 1
            table += (last_index[table],)
        entries.append(_Entry(table, (), at, None, after, False))
        at = _end_of(_GAP, text, after)
    return entries


def _read_key(text: str, at: int) -> tuple[str, KeyPath, int]:
    """A header's opening brackets if it is one, the key's parts, and the offset after it."""
    found = _KEY.match(text, at)
    assert found, "the text was checked to be TOML"
    return found[1], _parts(found[2]), found.end()


@lru_cache(1024)
def _parts(key: str) -> KeyPath:
    nested, parts = tomllib.loads(f"{key} = 0"), []
    while nested:
        ((part, nested),) = nested.items()
        parts.append(part)
    return tuple(parts)


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    assert found, "the text was checked to be TOML"
    return found.end()
