"""The columns of our CSV that hold a frame's `extra`."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from orndroids.trajectory.csv_file import from_text, headings, names_a_role
from orndroids.trajectory.extra import EXTRA, from_text_file, unescaped
from orndroids.trajectory.metadata import Rows
from orndroids.trajectory.table import MISSING, TextTable


def extra_columns(table: TextTable) -> list[int]:
    """In a table of ours, the columns that have a name and no role."""
    if "orndroids" not in table.names:
        return []
    return [at for at, name in enumerate(table.names) if name and not names_a_role(name)]


def read_extra(table: TextTable, columns: list[int]) -> Rows:
    """Those of the columns that hold numbers, NaN where empty. People add columns of notes."""
    rows = {}
    for at in columns:
        cells = (cell.strip().lower().replace(",", ".") for cell in table.cells[at])
        numbers = (np.nan if cell in MISSING else float(cell) for cell in cells)
        with suppress(ValueError):
            name = unescaped(from_text(table.names[at]))
            rows[EXTRA + name] = from_text_file(np.fromiter(numbers, float))
    return rows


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
