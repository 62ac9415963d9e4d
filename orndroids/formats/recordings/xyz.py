"""Extended XYZ, as ASE and OVITO read and write it."""

import json
import logging
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode

import numpy as np

from orndroids.base.columns import HEADING, ID, POSITION, STATE, TRIBE, VELOCITY
from orndroids.base.errors import InputError
from orndroids.base.files import decode
from orndroids.base.frame import Frame, scene_numbers
from orndroids.formats.metadata import Metadata, Rows, parse_metadata
from orndroids.formats.recordings.particles import check_unused, particles_reader
from orndroids.formats.streams import opener
from orndroids.formats.tracks.header import frame_rate
from orndroids.formats.trajectory import (
    EXTRA,
    NUMBERS,
    FrameReader,
    ReadOptions,
    escaped,
    formatted_rows,
    from_text_file,
    number_format,
    scalar_extra,
    unescaped,
)

log = logging.getLogger("orndroids")


_PROPERTIES = "species:S:1:pos:R:3:velo:R:3:id:I:1:tribe:I:1:heading:R:3:state:I:1"
_ROW = "X %.9g %.9g %.9g %.9g %.9g %.9g %d %d %.9g %.9g %.9g %d"
_WRITTEN = {
    "pos": POSITION,
    "velo": VELOCITY,
    "id": ID,
    "tribe": TRIBE,
    "heading": HEADING,
    "state": STATE,
}
_READ = _WRITTEN | {"vel": VELOCITY, "velocities": VELOCITY, "velocity": VELOCITY}
# Names to which we or ASE give a meaning.
_TAKEN = {*_READ, "species", "symbols", "z", "numbers", "positions", "momenta", "masses", "tags"}
_TAKEN |= {"charge", "charges", "forces", "stresses", "energies", "magmoms", "move_mask"}


def xyz_text(frame: Frame, metadata: Metadata | None) -> str:
    """One frame's lines. The first frame is given the `metadata`."""
    size, wraps = frame.stage.size, frame.stage.edges == "wrap"
    extra = scalar_extra(frame)
    headings = (escaped(name, lambda name: name.lower() in _TAKEN) for name in extra)
    properties = _PROPERTIES + "".join(f":{quote(heading, safe='')}:R:1" for heading in headings)
    comment = f"Properties={properties} Time={frame.time!r} Tick={frame.tick}"
    if wraps:
        comment += f' Lattice="{size} 0 0 0 {size} 0 0 0 {size}"'
        comment += f' Origin="{-size / 2} {-size / 2} {-size / 2}"'
    comment += ' pbc="T T T"' if wraps else ' pbc="F F F"'
    if numbers := scene_numbers(frame):
        comment += f' Measures="{urlencode(numbers)}"'
    if metadata:
        # Percent-encoded, so that no name can end the value in anybody's parser.
        stored = json.dumps(metadata.as_json(with_scene=False), separators=(",", ":"))
        comment += f' Orndroids="{quote(stored, safe=":")}"'
    columns = [getattr(frame, column.name) for column in _WRITTEN.values()]
    row_format = _ROW + "".join(f" {number_format(values)}" for values in extra.values())
    rows = formatted_rows(row_format, [*columns, *extra.values()])
    return f"{len(frame.id)}\n{comment}\n{rows}"


def read_xyz(path: Path, options: ReadOptions) -> FrameReader:
    """Index the frames, and parse each when it is asked for."""
    with path.open("rb") as head:
        plain = re.match(rb"[ \t]*\d+[ \t]*\r?\n", head.read(256))
    # Only what is compressed, or an editor has saved again as UTF-16, is held in memory.
    opened = opener(path, None if plain else lambda data: decode(data).encode())
    with opened() as file:
        frames = list(_index(path, file))
    ours = bool(frames) and "orndroids" in frames[0].keys

    def rows(index: int) -> Rows:
        entry = frames[index]
        with opened() as file:
            file.seek(entry.offset)
            found = _parse(list(islice(file, entry.rows)), entry.keys.get("properties"), ours)
        if not ours:
            return _in_box(found, entry.keys)
        for name, value in parse_qsl(entry.keys.get("measures", "")):
            if name.startswith(NUMBERS):
                found[name] = np.array([float(value)])
        return found

    try:
        ticks = np.array([int(entry.keys.get("tick", at)) for at, entry in enumerate(frames)], int)
        is_timed = all("time" in entry.keys for entry in frames)
        if is_timed and (ours or not options.rate):
            times = np.array([float(entry.keys["time"].rstrip(",;")) for entry in frames])
        else:
            comment = frames[0].comment if frames else ""
            times = np.arange(len(frames)) / frame_rate(options.rate, comment)
        if not ours:
            return particles_reader(path, options.up, times, ticks, rows)
        check_unused(options)
        metadata = parse_metadata(path, json.loads(unquote(frames[0].keys["orndroids"])))
        return FrameReader(times, ticks, rows, metadata)
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: damaged extended XYZ ({error}). Record it again.") from error


class _Entry(NamedTuple):
    """Where a frame's rows are, and what its comment line says."""

    offset: int
    rows: int
    comment: str
    keys: dict[str, str]


def _index(path: Path, file: BinaryIO) -> Iterator[_Entry]:
    """An entry for each whole frame."""
    number, ours = 0, False
    for line in file:
        number += 1
        if not line.strip():
            continue
        if not re.fullmatch(rb"\s*\d{1,9}\s*", line):
            raise InputError(
                f"{path}, line {number}: a frame of extended XYZ starts with its number of rows, "
                f"not {line[:30].decode(errors='replace').strip()!r}. Fix that line."
            )
        last = file.readline()
        pairs = re.findall(r'(?<!\w)(\w+) ?= ?(?:"([^"]*)"|(\S+))', last.decode(errors="replace"))
        keys = {key.lower(): quoted or bare for key, quoted, bare in pairs}
        comment = last[:200].decode(errors="replace")
        ours = ours or "orndroids" in keys
        offset, count, found = file.tell(), int(line), 0
        for row in islice(file, count):
            last, found = row, found + 1
        # Our plain rows end in a state, so with every cell there, only a newline can be missing.
        # One that ends in an `extra` could have lost digits.
        plain = keys.get("properties") == _PROPERTIES and len(last.split()) == len(_ROW.split())
        cut = ours and not last.endswith(b"\n") and not plain
        if found < count or not last or cut:
            log.warning("%s: the last frame is cut short, and is left out.", path)
            return
        number += 1 + count
        yield _Entry(offset, count, comment, keys)


def _parse(lines: list[bytes], properties: str | None, ours: bool) -> Rows:
    """A frame's columns. With no `properties` it is plain XYZ, whose further cells are unnamed."""
    cells = [line.split() for line in lines]
    if not properties:
        properties, cells = "species:S:1:pos:R:3", [row[:4] for row in cells]
    fields = properties.split(":")
    names, kinds, widths = fields[::3], fields[1::3], [int(width) for width in fields[2::3]]
    if min(widths, default=0) < 1 or any(len(row) != sum(widths) for row in cells):
        raise ValueError("its rows do not match its Properties")
    table = np.array(cells, dtype=object).reshape(len(cells), sum(widths))

    found, rows = {}, {}
    for name, kind, width, end in zip(names, kinds, widths, np.cumsum(widths), strict=True):
        if kind.upper() not in ("R", "I"):
            continue
        values = found[name.lower()] = table[:, end - width : end].astype(np.float64)
        if ours and width == 1 and name.lower() not in _TAKEN:
            rows[EXTRA + unescaped(unquote(name))] = from_text_file(values[:, 0])
    if "momenta" in found and "masses" in found:
        found.setdefault("velo", found["momenta"] / found["masses"])
    for name, column in _READ.items():
        if name in found:
            rows[column.name] = found[name].reshape(len(lines), *column.shape)
    return rows


def _in_box(rows: Rows, keys: dict[str, str]) -> Rows:
    """With the `lattice` of a periodic box, if the frame has one, and positions from its centre."""
    if "lattice" not in keys:
        return rows
    cell = np.array(keys["lattice"].split(), float).reshape(3, 3)
    flags = np.array([word[0] in "Tt1" for word in keys.get("pbc", "T T T").split()], bool)
    periodic = flags & cell.any(axis=1)
    centre = np.array(keys.get("origin", "0 0 0").split(), float) + cell[periodic].sum(axis=0) / 2
    return rows | {"position": rows["position"] - centre, "lattice": cell[periodic]}
