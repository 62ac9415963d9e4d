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

# Parsing TOML with errors that say how to fix it, and finding the line of a key.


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


# Setting one key in valid TOML text, and leaving every other character as it is.
#
# tomlkit only formats here: its own editing writes invalid TOML among dotted and inline tables.


_STRING = r""""(?:\\.|[^"\\])*"|'[^']*'"""
_KEY = re.compile(rf"(\[*)((?:{_STRING}|[\w \t.-])+)(?:\]+|=[ \t]*)")  # `key = ` or `[header]`
_SCALAR = re.compile(
    rf'''(?s)"""(?:\\.|[^\\])*?"{{3,5}}|\'{{3}}.*?\'{{3,5}}|{_STRING}|[^]}},#\n]*[^]}},#\s]'''
)
_GAP = re.compile(r"(?:[\s,]|#.*)*")
_REST_OF_LINE = re.compile(r".*\n?")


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
            return text[: entry.value_start] + _formatted(value, entry.inline) + text[entry.end :]
    header = any(e.path == path and e.value_start is None for e in inside)
    refill = header and isinstance(value, dict)  # The header stays, and so its place in a list.
    for entry in sorted(inside, key=lambda entry: -entry.start):
        if not (
            (entry.inline and len(entry.parent) >= len(path)) or (refill and entry.path == path)
        ):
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
            return f"{text[: line.end()]}{gap}{_formatted(table, True)},{text[line.end() :]}"
        return f"{text[:at]}{',' * bool(items)}{gap}{_formatted(table, True)}{text[at:]}"
    lines = "".join(f"{name} = {_formatted(value, False)}\n" for name, value in table.items())
    text += "\n" * (text[-1:] not in "\n")
    return f"{text}\n[[{key}]]\n{lines}"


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
        return f"{text[:at]}{',' * bool(siblings)} {key} = {_formatted(value, True)}{text[at:]}"
    text += "\n" * (text[-1:] not in "\n")
    if value and (path == ("tribes",) or path[:-1] == ("brains",)):  # Clearest under headers.
        for step in reversed(path):
            value = {step: value}
        return f"{text}\n{tomlkit.dumps(value)}"
    if last := siblings[-1] if siblings else table:
        at = _end_of(_REST_OF_LINE, text, last.end)
    else:  # After the file's opening comment, unless that introduces the first table.
        at = _end_of(re.compile(r"(?:(?:#.*\n)*(?:\n|\Z))?"), text, 0)
    return f"{text[:at]}{key} = {_formatted(value, False)}\n{text[at:]}"


def _formatted(value: Any, inline: bool) -> str:
    """A value on one line, except that a list of tables outside any brackets has one a line."""
    import tomlkit

    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(k).as_string()} = {_formatted(v, True)}" for k, v in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if not isinstance(value, list):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")  # Also TOML.
    items = [_formatted(item, True) for item in value]
    if inline or len(value) < 2 or not isinstance(value[0], dict):
        return f"[{', '.join(items)}]"
    return "[\n" + "".join(f"  {item},\n" for item in items) + "]"


def _scan(text: str) -> list[_Entry]:
    """Every entry of the text. Those that share a parent are in the order they are written."""
    entries: list[_Entry] = []
    last_index: dict[KeyPath, int] = {}  # Of each [[array of tables]].

    def read_value(path: KeyPath, parent: KeyPath, start: int, at: int, inline: bool) -> int:
        if text[at] in "[{":
            end, index = _end_of(_GAP, text, at + 1), 0
            while text[end] not in "]}":
                _, key, after = _read_key(text, end) if text[at] == "{" else ("", (index,), end)
                end, index = read_value(path + key, path, end, after, True), index + 1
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
