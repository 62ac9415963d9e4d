"""Wall files: ours, Syzygy's, ParaView's and SGCT's. The format is recognised from the content."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from orndroids.base.errors import InputError, suggest
from orndroids.base.files import PRESETS, read_text
from orndroids.base.paths import relative_to
from orndroids.base.settings import normalise_key
from orndroids.rooms.walls.layout import Layout
from orndroids.rooms.walls.native import read_native
from orndroids.rooms.walls.projector import warn_not_applied
from orndroids.rooms.walls.sgct import read_sgct
from orndroids.rooms.walls.xml_files import parse_markup, read_paraview, read_syzygy

MAX_BYTES = 2_000_000
_UNKNOWN = (
    "Unknown format. Those that are read are Orndroids' TOML or JSON, with [[walls]], "
    "Syzygy's <szg_config>, ParaView's .pvx and SGCT's JSON."
)
_OUR_KEY = re.compile(r"""(?im)^[\[ \t"']*(walls|domes|lower.?left)["' \t]*[]=:]""")
# What no scene has: XML, JSON, or our own tables, which may be the only keys that are right.
_WALL_FILE = re.compile(
    r"""\A\s*(```\w*\s*)?[<{/]|^[ \t]*(\[\[ *(walls|domes) *]]|domes *=)|^[^#\n]*lower.?left *=""",
    re.IGNORECASE | re.MULTILINE,
)

# A string is matched first, and kept, so that nothing inside one is taken for a comment or a comma.
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_JSON_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")


def _built_in_rooms() -> dict[str, Path]:
    return {path.stem: path for path in sorted((PRESETS / "walls").glob("*.toml"))}


def is_room(name: str) -> bool:
    """Whether this is a built-in room or a wall file, right or wrong, and so no scene."""
    if name.lower() in _built_in_rooms() and not Path(name).is_file():
        return True
    try:
        return bool(_WALL_FILE.search(read_text(Path(name), MAX_BYTES)))
    except (InputError, OSError):
        return False


def load_layout(source: str | Path) -> Layout:
    """A built-in room by its name, or a wall file by its path."""
    built_in = _built_in_rooms()
    path = Path(source)
    if isinstance(source, str):
        path = built_in.get(source.lower(), path)
    if not path.suffix and not path.exists():
        raise InputError(f"{source}: no such room or file. {suggest(path.name, built_in)}")
    text = read_text(path, MAX_BYTES)
    try:
        with relative_to(path.parent):
            return parse_layout(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_layout(text: str) -> Layout:
    """The room that a wall file's text describes, in any of the four formats."""
    # As pasted from a web page or a chat.
    text = re.sub(r"(?m)^```\w*$", "", text.replace("\xa0", " "))
    start = text.lstrip()[:1]
    try:
        if start == "<":
            return _from_xml(text)
        if start in ("{", "/"):
            return _from_json(text)
        return _from_toml(text)
    except RecursionError:
        raise InputError("its brackets are nested too deeply for a wall file.") from None


def _from_xml(text: str) -> Layout:
    root = parse_markup(text)
    tags = {element.tag for element in root.iter()}
    if tags & {"szg_config", "szg_screen", "pvx", "machine"}:
        _warn_of_corrections(root)
    if tags & {"szg_config", "szg_screen"}:
        return read_syzygy(root)
    if tags & {"pvx", "machine"}:
        return read_paraview(root)
    if "cluster" in tags:
        raise InputError("this is SGCT's older XML. Convert it to JSON with SGCT's converter.")
    raise InputError(_UNKNOWN)


def _warn_of_corrections(root: Element) -> None:
    """Neither format has meshes or masks of its own, but sites add them."""
    names = (name for element in root.iter() for name in (element.tag, *element.attrib))
    for name in dict.fromkeys(names):
        if re.search("warp|mesh|mask|blend|mpcdi|overlay", name) and name != "colormask":
            why = "meshes and masks are read from Orndroids' and SGCT's wall files only."
            warn_not_applied(f'The wall file\'s "{name[:40]}"', why)


def _from_json(text: str) -> Layout:
    for pattern in (_JSON_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(_keep_strings, text)
    try:
        document = json.loads(text, object_pairs_hook=_unique_keys, parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {error.lineno}: {error.msg}. {_syntax_advice(text, 'JSON')}"
        ) from None
    keys = set(map(normalise_key, document)) if isinstance(document, dict) else set()
    if not keys & {"walls", "domes", "nodes", "masteraddress"}:
        raise InputError(_UNKNOWN)
    return read_native(document) if keys & {"walls", "domes"} else read_sgct(document)


def _keep_strings(found: re.Match[str]) -> str:
    """A matched string as it is. Anything else leaves only its line breaks, for line numbers."""
    string = found[1]
    return string if string else "\n" * found[0].count("\n")


def _from_toml(text: str) -> Layout:
    if text.strip() and not _OUR_KEY.search(text):
        raise InputError(_UNKNOWN)
    if re.search(r"(?m)^[^#\n]*?(?:\.[^.,=#\n]++){30}", text):  # tomllib would take minutes.
        raise InputError("a key has more than 30 parts, which no wall file needs.")
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        message = re.sub(r"(?s)^(.*) \(at (line \d+), column \d+\)$", r"\2: \1", str(error))
        raise InputError(
            f"{message}. {_syntax_advice(text, 'TOML, of lines like key = [1.5, 0, 2]')}"
        ) from None
    return read_native(document)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen = set()
    for key, _ in pairs:
        if normalise_key(key) in seen and normalise_key(key) not in ("comment", "//"):
            raise InputError(f'"{key[:40]}" is given twice in one object. Keep one.')
        seen.add(normalise_key(key))
    return dict(pairs)


def _syntax_advice(text: str, language: str) -> str:
    return 'Use straight quotes (").' if re.search("[“”]", text) else f"Write it as {language}."
