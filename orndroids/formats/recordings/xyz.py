"""Extended XYZ, as ASE and OVITO read and write it."""

import json
import logging
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote

import numpy as np

from orndroids.base.columns import HEADING, ID, POSITION, STATE, TRIBE, VELOCITY
from orndroids.base.errors import InputError
from orndroids.base.files import decode
from orndroids.base.frame import Frame
from orndroids.formats.metadata import Metadata, Rows, parse_metadata
from orndroids.formats.recordings.particles import check_unused, particles_reader
from orndroids.formats.streams import opener
from orndroids.formats.tracks.header import frame_rate
from orndroids.formats.trajectory import (
    EXTRA,
    FrameReader,
    ReadOptions,
    escaped,
    from_text_file,
    number_format,
    scalar_extra,
    unescaped,
)

log = logging.getLogger("orndroids")

_WRITTEN = {"pos": POSITION, "velo": VELOCITY} | {c.name: c for c in (ID, TRIBE, HEADING, STATE)}
_READ = _WRITTEN | {"vel": VELOCITY, "velocities": VELOCITY, "velocity": VELOCITY}
_PROPERTIES = "species:S:1" + "".join(
    f":{name}:R:3" if column.shape else f":{name}:I:1" for name, column in _WRITTEN.items()
)
_ROW = "X" + "".join(" %.9g" * 3 if column.shape else " %d" for column in _WRITTEN.values())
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
    if metadata:
        # Percent-encoded, so that no name can end the value in anybody's parser.
        stored = json.dumps(metadata.as_json(with_scene=False), separators=(",", ":"))
        comment += f' Orndroids="{quote(stored, safe=":")}"'
    columns = [getattr(frame, column.name) for column in _WRITTEN.values()]
    table = np.column_stack([*columns, *extra.values()])
    row = _ROW + "".join(f" {number_format(values)}" for values in extra.values()) + "\n"
    return f"{len(table)}\n{comment}\n" + row * len(table) % tuple(table.ravel().tolist())


def read_xyz(path: Path, options: ReadOptions) -> FrameReader:
    """Index the frames, and parse each when it is asked for."""
    with path.open("rb") as head:
        plain = re.match(rb"[ \t]*\d+[ \t]*\r?\n", head.read(256))
    # Only what is compressed, or an editor has saved again as UTF-16, is held in memory.
    opened = opener(path, None if plain else lambda data: decode(data).encode())
    with opened() as file:
        frames = list(_index(path, file))
    first = frames[0][2] if frames else {"": ""}

    def rows(index: int) -> Rows:
        offset, count, keys = frames[index]
        with opened() as file:
            file.seek(offset)
            found = _parse(list(islice(file, count)), keys.get("properties"), "orndroids" in first)
        return found if "orndroids" in first else _in_box(found, keys)

    try:
        ticks = np.array([int(keys.get("tick", at)) for at, (*_, keys) in enumerate(frames)], int)
        if all("time" in keys for *_, keys in frames) and (
            "orndroids" in first or not options.rate
        ):
            times = np.array([float(keys["time"].rstrip(",;")) for *_, keys in frames])
        else:
            times = np.arange(len(frames)) / frame_rate(options.rate, first[""])
        if "orndroids" not in first:
            return particles_reader(path, options.up, times, ticks, rows)
        check_unused(options)
        metadata = parse_metadata(path, json.loads(unquote(first["orndroids"])))
        return FrameReader(times, ticks, rows, metadata)
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: damaged extended XYZ ({error}). Record it again.") from error


def _index(path: Path, file: BinaryIO) -> Iterator[tuple[int, int, dict[str, str]]]:
    """Each whole frame's offset, count and keys. The key "" is the start of its comment."""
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
        keys[""] = last[:200].decode(errors="replace")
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
        yield offset, count, keys


def _parse(lines: list[bytes], properties: str | None, ours: bool) -> Rows:
    """A frame's columns. With no `properties` it is plain XYZ, whose further cells are unnamed."""
    fields = (properties or "species:S:1:pos:R:3").lower().split(":")
    widths = [int(width) for width in fields[2::3]]
    cells = [line.split()[: None if properties else 4] for line in lines]
    if min(widths, default=0) < 1 or any(len(row) != sum(widths) for row in cells):
        raise ValueError("its rows do not match its Properties")
    table = np.array(cells, dtype=object).reshape(len(cells), sum(widths))
    found = {
        name: table[:, end - width : end].astype(np.float64)
        for name, kind, width, end in zip(
            fields[::3], fields[1::3], widths, np.cumsum(widths), strict=True
        )
        if kind in ("r", "i")
    }
    if {"momenta", "masses"} <= found.keys():
        found.setdefault("velo", found["momenta"] / found["masses"])
    rows = {c.name: found[n].reshape(len(lines), *c.shape) for n, c in _READ.items() if n in found}
    return rows | (_extra(table, properties) if ours and properties else {})


def _extra(table: np.ndarray, properties: str) -> Rows:
    """The further columns of a frame of ours that hold one number each."""
    fields = properties.split(":")
    ends = np.cumsum([int(width) for width in fields[2::3]])
    return {
        EXTRA + unescaped(unquote(name)): from_text_file(table[:, end - 1].astype(np.float64))
        for name, kind, width, end in zip(*(fields[at::3] for at in range(3)), ends, strict=True)
        if name.lower() not in _TAKEN and kind + width in ("R1", "I1")
    }


def _in_box(rows: Rows, keys: dict[str, str]) -> Rows:
    """With the `lattice` of a periodic box, if the frame has one, and positions from its centre."""
    if "lattice" not in keys:
        return rows
    cell = np.array(keys["lattice"].split(), float).reshape(3, 3)
    flags = np.array([word[0] in "Tt1" for word in keys.get("pbc", "T T T").split()], bool)
    periodic = flags & cell.any(axis=1)
    centre = np.array(keys.get("origin", "0 0 0").split(), float) + cell[periodic].sum(axis=0) / 2
    return rows | {"position": rows["position"] - centre, "lattice": cell[periodic]}
