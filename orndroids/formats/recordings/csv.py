"""Writing our own CSV, which spreadsheets open as it is."""

import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from orndroids.base.frame import Frame
from orndroids.formats.metadata import Metadata
from orndroids.formats.tracks.own_csv import (
    VECTORS,
    as_text,
    names_a_role,
)
from orndroids.formats.trajectory import (
    escaped,
    number_format,
    scalar_extra,
)

_AXES = [prefix + axis for prefix in VECTORS.values() for axis in "xyz"]
_HEADER = f"tick,time,id,tribe,state,{','.join(_AXES)},orndroids"
_PLAIN = r"[\w.]+"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def headings(extra: Sequence[str]) -> str:
    """The header's cells for these of a frame's `extra`, each after a comma."""
    cells = (as_text(escaped(name, names_a_role)) for name in extra)
    return "".join(f",{cell if re.fullmatch(_PLAIN, cell) else _quoted(cell)}" for cell in cells)


def csv_text(frame: Frame, metadata: Metadata | None, extra: Sequence[str] = ()) -> str:
    """One frame's rows, with columns for the `extra` named.

    Its first row holds its count as JSON, with any `metadata`.
    """
    tribes = np.array([_quoted(as_text(tribe.name)) for tribe in frame.stage.tribes], object)
    states = np.array([_quoted(as_text(name)) for name in frame.state_names], object)
    names = [frame.id.astype(object), tribes[frame.tribe], states[frame.state]]
    stored = (metadata.as_json(with_scene=False) if metadata else {}) | {"count": len(frame.id)}
    last = np.full(len(frame.id), "", object)
    last[:1] = _quoted(json.dumps(stored, separators=(",", ":")))
    scalars = scalar_extra(frame)
    further = [scalars[name] for name in extra if name in scalars]
    table = np.column_stack([*names, *(getattr(frame, name) for name in VECTORS), last, *further])
    row = f"{frame.tick},{frame.time!r},%d,%s,%s" + ",%.9g" * len(_AXES) + ",%s"
    row += "".join(f",{number_format(scalars[n])}" if n in scalars else "," for n in extra) + "\n"
    header = f"{_HEADER}{headings(extra)}\n" if metadata else ""
    return header + row * len(table) % tuple(table.ravel().tolist())


def add_columns(path: Path, names: list[str]) -> None:
    """Give the rows written so far empty cells under new headings. A kill loses nothing."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        wider, cells, quoted = Path(folder, path.name), headings(names).encode(), False
        with path.open("rb") as old, wider.open("wb") as new:
            for line in old:
                quoted ^= line.count(b'"') % 2 == 1  # A name may hold a line break.
                new.write(line if quoted else line[:-1] + cells + b"\n")
                cells = cells if quoted else b"," * len(names)
        shutil.copymode(path, wider)
        wider.replace(path)
