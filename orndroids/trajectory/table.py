"""Finding the separator, the header and the cells of a table, however it was saved."""

import csv
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.core.errors import InputError
from orndroids.core.files import read_text
from orndroids.trajectory.columns import choose_columns, likeness

log = logging.getLogger("orndroids")

MAX_TEXT_BYTES = 500_000_000
MAX_TITLE_ROWS = 100
_SEPARATORS = (",", ";", "\t", "|", " ")
_TEXT = np.dtypes.StringDType()


@dataclass(frozen=True)
class Table:
    """The cells of the columns that have a role."""

    path: Path
    separator: str
    names: dict[str, str]  # by role, as the header spells them
    cells: dict[str, NDArray]  # by role
    lines: NDArray[np.int64]  # where each row is in the file
    cut_short: bool

    def only(self, rows: NDArray[np.bool_]) -> "Table":
        """With only those rows."""
        cells = {role: column[rows] for role, column in self.cells.items()}
        return replace(self, cells=cells, lines=self.lines[rows])

    def fault(self, role: str, row: int, why: str) -> InputError:
        """An error that points at one cell."""
        cell = self.cells[role][row][:40]
        where = f"{self.path}, line {self.lines[row]}"
        return InputError(f'{where}: {self.names[role]} is "{cell}", {why}')


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something, with its line number."""
    lines: Iterator[str] = (line[0] for line in re.finditer(r".*\n|.+", text))
    if separator == " ":
        lines = (line.replace("\t", " ").strip().removeprefix("# ").lstrip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        if any(row) and "".join(row).strip():
            yield reader.line_num, row


def _find_header(text: str, choices: dict[str, str]) -> tuple[str, int, list[str]]:
    """The separator, and the line and cells of the first row that names most roles."""
    candidates = []
    for separator in _SEPARATORS:
        try:
            for line, row in islice(_rows(text[:300_000], separator), MAX_TITLE_ROWS):
                named = likeness(row[:500], choices) if len(row) > 2 else 0
                # Prose splits at spaces, and decimal commas at commas, so both come last.
                width = len(row) > 2, separator != " ", separator != ","
                candidates.append(
                    ((named if named > 1 else 0, *width, -line), separator, line, row)
                )
        except csv.Error:
            continue
    return max(candidates)[1:] if candidates else (",", 0, [])


def read_table(path: Path, choices: dict[str, str]) -> Table:
    """Read the columns that are recognised, or that `choices` names."""
    text = read_text(path, MAX_TEXT_BYTES)
    if text.count("\0", 0, 1000) > 2 or not text.strip():
        raise InputError(f"{path}: this is no table of text. Save it as CSV, with a header row.")
    separator, header_line, header = _find_header(text, choices)
    where = f"{path}, line {header_line}"
    if sum(bool(re.fullmatch(r"\s*[-+]?[\d.,]+\s*", cell)) for cell in header) > len(header) / 2:
        header, header_line = [f"column {at + 1}" for at in range(len(header))], header_line - 1
    columns = choose_columns(where, header, choices)
    names = {role: header[at].strip() for role, at in columns.items()}
    width, last_line = len(header), text.count("\n") + 1
    lines: list[int] = []
    cut_short = False

    def data() -> Iterator[list[str]]:
        nonlocal cut_short
        for line, row in _rows(text, separator):
            if line <= header_line or row == header or _is_remark(row):
                continue
            if line == last_line and len(row) <= max(columns.values()):
                cut_short = True
            elif "".join(row[width:]).strip():
                raise InputError(
                    f"{path}, line {line}: {len(row)} cells under a header of {width}. Put quotes "
                    f"round any cell that holds the separator, {separator!r}."
                )
            elif lines or re.search(r"\d", "".join(row)):
                lines.append(line)
                yield row + [""] * (width - len(row))
            elif columns.get("time", width) < len(row):  # A further row of the header: its units.
                names["time"] += f" {row[columns['time']].strip()}".rstrip()

    rows = data()
    batches: dict[str, list[NDArray]] = {role: [] for role in columns}
    try:
        while batch := list(islice(rows, 20_000)):
            for role, at in columns.items():
                batches[role].append(np.strings.strip(np.array([row[at] for row in batch], _TEXT)))
    except csv.Error as error:
        line = lines[-1] + 1 if lines else header_line + 1
        raise InputError(f"{path}, line {line}: {error}. Look for an unclosed quote.") from error
    if not lines:
        raise InputError(f"{where}: no rows follow the header. Export the tracks again.")
    if cut_short:
        log.warning("%s: the last row is cut short, and is left out.", path)
    cells = {role: np.concatenate(batches.pop(role)) for role in columns}
    return Table(path, separator, names, cells, np.array(lines), cut_short)


def _is_remark(row: list[str]) -> bool:
    return row[0].startswith("# ") or (len(row) == 1 and not row[0][:1].isdigit())
