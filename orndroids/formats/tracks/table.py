"""A table, and how text becomes one: its separator, its header, its cells and its numbers."""

import csv
import logging
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.base.files import decode
from orndroids.formats.streams import MAX_BYTES, read_bytes
from orndroids.formats.tracks.header import count_roles
from orndroids.formats.tracks.points import find_points
from orndroids.formats.trajectory import MAX_MAGNITUDE

log = logging.getLogger("orndroids")


_MAX_TITLE_ROWS = 100
MISSING = {"", "-", "–", "—", "?", ".", "na", "n/a", "#n/a", "nan", "null", "none"}
_SEPARATORS = (";", "\t", "|", ",", " ")  # The first wins a tie: decimals may hold commas.
_NUMBER = re.compile(r"\s*[-+−]?(?:[\d.,]*\d\.?(?:e[-+]?\d+)?|nan|inf)\s*", re.IGNORECASE)
_BATCH_CELLS = 20_000  # Few, so that the garbage collector seldom sees their rows.
_BETWEEN_CELLS = "\x1f"
_SUMMARY = re.compile(r"(?:grand |sub-?)?totals?:?|sum|mean|average", re.IGNORECASE)
# These may be an animal's name, so they mark a summary only where they are written once.
_STATISTIC = re.compile(
    r"(?:avg|median|min|max|m(?:in|ax)imum|sd|std|st?d?\.? ?dev|count|summe|gesamt)\.?:?",
    re.IGNORECASE,
)

Record = tuple[int, list[str]]  # a row's first line, and its cells

_TIDY = str.maketrans({"−": "-", "\u00a0": None, "\u202f": None, " ": None, "'": None, "’": None})
_SWAP_MARKS = str.maketrans(",.", ".,")
_GROUPED = {  # By decimal mark, a number whose thousands are marked.
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


class Cells:
    """A column's cells, as text."""

    def __iter__(self) -> Iterator[str]:
        raise NotImplementedError

    def __getitem__(self, row: int | np.integer) -> str:
        raise NotImplementedError

    def containing(self, text: str) -> Iterator[tuple[int, str]]:
        """Each row whose cell holds the text, and that cell."""
        raise NotImplementedError


class TextColumn(Cells):
    """A column's cells, joined in batches so that they take little more memory than on disk.

    A table's columns share one buffer, since many small ones are not given back to the system.
    """

    def __init__(self, buffer: bytearray, batch_rows: int) -> None:
        self._buffer, self._batch_rows = buffer, batch_rows
        self._starts, self._ends = array("q"), array("q")  # of each batch in the buffer
        self._recent: tuple[int, list[str]] = (-1, [])

    def append(self, batch: Iterable[str]) -> None:
        """Add a batch of cells. Only the last may be short."""
        self._starts.append(len(self._buffer))
        self._buffer += _BETWEEN_CELLS.join(batch).encode()
        self._ends.append(len(self._buffer))

    def _batch(self, at: int) -> list[str]:
        return self._buffer[self._starts[at] : self._ends[at]].decode().split(_BETWEEN_CELLS)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(self._batch, range(len(self._starts))))

    def __getitem__(self, row: int | np.integer) -> str:
        batch, within = divmod(int(row), self._batch_rows)
        if self._recent[0] != batch:
            self._recent = batch, self._batch(batch)
        return self._recent[1][within]

    def containing(self, text: str) -> Iterator[tuple[int, str]]:
        for at, (start, end) in enumerate(zip(self._starts, self._ends, strict=True)):
            if self._buffer.find(text.encode(), start, end) >= 0:
                cells = enumerate(self._batch(at), at * self._batch_rows)
                yield from ((row, cell) for row, cell in cells if text in cell)


class Table:
    """A header, which is known at once, and the cells of the columns that `read` is asked for."""

    separator = ","

    def __init__(self, path: Path, names: list[str], above: Sequence[list[str]] = ()) -> None:
        self.path, self.where, self.names = path, str(path), names
        self.above = above  # the rows above the header
        self.comments = "\n".join(self.separator.join(row) for row in above)
        self.cells: dict[int, Cells] = {}  # by column
        self.lines = np.zeros(0, np.int32)  # (rows,) where each row is in the file
        self.implied: dict[str, str] = {}  # terms of --columns that its format settles
        self.cut_short = False
        self._empty_lines: list[int] = []  # of rows that have cells, all empty

    def read(self, columns: Iterable[int]) -> None:
        """Read these columns of every row of data."""
        raise NotImplementedError

    def ranks(self) -> NDArray[np.float64]:
        """(rows,) each row's place in order, with empty rows counted."""
        empty_above = np.searchsorted(self._empty_lines, self.lines)
        return np.arange(len(self.lines), dtype=float) + empty_above

    def distinct(self, column: int) -> tuple[list[str], NDArray[np.int32]]:
        """A column's distinct cells, and (rows,) indices into them."""
        return factorise(self.cells[column])

    def is_empty(self, column: int) -> bool:
        """Whether a column has no value in any row."""
        return all(cell.strip().lower() in MISSING for cell in self.cells[column])

    def fault(self, column: int, row: int | np.integer, why: str) -> InputError:
        """An error that points at one cell."""
        cell = self.cells[column][row].strip()[:40]
        return InputError(
            f'{self.path}, {self.place(row)}: {self.names[column]} is "{cell}", {why}'
        )

    def place(self, row: int | np.integer) -> str:
        """Where a user finds a row."""
        return f"line {self.lines[row]}"

    def numbers(self, column: int, mark: str) -> NDArray[np.float64]:
        """(rows,) a column's cells as floats, with this decimal mark."""

        def parsed() -> Iterator[float]:
            for row, cell in enumerate(self.cells[column]):
                try:
                    yield float(cell.translate(_SWAP_MARKS) if mark == "," else cell)
                except ValueError:
                    try:
                        yield _number(cell, mark)
                    except ValueError as error:
                        raise self.fault(column, row, str(error)) from None

        return np.fromiter(parsed(), float, len(self.lines))


class TextTable(Table):
    """A file's table, or else that of some `text`."""

    def __init__(self, path: Path, choices: dict[str, str], text: str = "") -> None:
        self._text = (text or decode(read_bytes(path))).replace(_BETWEEN_CELLS, " ")
        if self._text.count("\0", 0, 1000) > 2 or not self._text.strip():
            raise InputError(
                f"{path}: this is no table of text. Save it as CSV, with a header row."
            )
        csv.field_size_limit(MAX_BYTES)  # Our metadata is one cell, of any length.
        guesses = (_guess_header(self._text[:2_000_000], each, choices) for each in _SEPARATORS)
        best = max(guesses, key=lambda guess: guess.score)
        self.separator, self._line, self._header = best.separator, best.line, best.header
        if self._has_row_names():
            self._header.insert(0, "")
        self._join_pivoted_header()
        names = [cell.strip() for cell in self._header]  # `read` adds a row of units.
        super().__init__(path, names, [row for _, row in best.above])
        self.where = f"{path}, line {max(self._line, 1)}"

    def read(self, columns: Iterable[int]) -> None:
        batch_rows = max(50, _BATCH_CELLS // len(self.names))
        buffer = bytearray()
        wanted = {at: TextColumn(buffer, batch_rows) for at in columns}
        self.cells.update(wanted)
        records = self._data(max(self.cells))
        lines = []
        while batch := list(islice(records, batch_rows)):
            lines.append(np.array([line for line, _ in batch], np.int32))
            for at, cells in wanted.items():
                cells.append([row[at] for _, row in batch])
        if not lines:
            raise InputError(f"{self.where}: no rows follow the header. Export the table again.")
        self.lines, self._text = np.concatenate(lines), ""

    def _join_pivoted_header(self) -> None:
        """pandas saves a pivot under three rows: axes, individuals, and the first column's name."""
        rows = [row for _, row in islice(_records(self._text, self.separator), 3)]
        if len(rows) < 3 or len(set(map(len, rows))) > 1 or any(rows[2][1:]):
            return
        # In a workbook, a name that repeats is written once.
        upper: Iterable[str] = accumulate(rows[0][1:], lambda last, cell: cell or last)
        names = [rows[2][0], *map(" ".join, zip(upper, rows[1][1:], strict=True))]
        if count_roles(names[:1], {}) and len(find_points(names)) > 1:
            self._line, self._header = 3, names

    def _has_row_names(self) -> bool:
        """Whether each row starts with a quoted name that has no heading, as R's write.table's do.

        R quotes no numbers. Without that sign, the extra cell might as well be the last.
        """
        lines = self._text[:100_000].split("\n")[self._line : self._line + 20]
        rows = [row for _, row in _records("\n".join(lines), self.separator)]
        if {len(row) for row in rows} != {len(self._header) + 1}:
            return False
        are_distinct = len({row[0] for row in rows}) == len(rows)
        last_is_used = any(row[-1].strip() for row in rows)
        all_quoted = 2 * len(rows[0])
        only_names_quoted = all(
            line[0] == '"' and line.count('"') < all_quoted for line in lines if line
        )
        return are_distinct and last_is_used and only_names_quoted

    def _data(self, last_column: int) -> Iterator[Record]:
        """The rows below the header, at its width, without comments, units and totals."""
        width, last_line = len(self.names), self._text.count("\n") + 1
        started, totals = False, []
        occurs_once = cache(lambda word: self._text.count(word) == 1)
        for line, row in _records(self._text, self.separator, self.path):
            if line <= self._line or row == self._header:
                continue
            first = row[0] or next(filter(None, row), "")  # the first cell that holds anything
            first = first.strip()
            if not first and not "".join(row).strip():
                self._empty_lines.append(line)
                continue
            if line > last_line - 10:  # In a footer, the label may follow a column of numbers.
                labels = (cell for cell in row[1:3] if _SUMMARY.fullmatch(cell))
                first = next(filter(occurs_once, labels), first)
            if not first[:1].isdigit():
                is_comment = first.startswith("#") and not _is_data(row[1:], width - 1)
                if is_comment or len(row) == 1:
                    continue
                if _SUMMARY.fullmatch(first) or (
                    _STATISTIC.fullmatch(first) and occurs_once(first)
                ):
                    totals.append(line)
                    continue
                if not started and _is_units(row):
                    units = zip(self._header, _padded(row, width), strict=False)
                    self.names = [f"{name.strip()} {unit.strip()}".strip() for name, unit in units]
                    continue
            if line == last_line and len(row) <= last_column:
                log.warning("%s: the last row is cut short, and is left out.", self.path)
                self.cut_short = True
                continue
            # With spaces between cells, nothing shows which cell a short row lacks.
            if "".join(row[width:]).strip() or (self.separator == " " and len(row) <= last_column):
                raise InputError(
                    f"{self.path}, line {line}: {len(row)} cells under a header of {width}. Write "
                    f"NA in an empty cell, and put quotes round any that holds {self.separator!r}. "
                    "From R, write it with row.names = FALSE."
                )
            started = True
            yield line, row if len(row) >= width else _padded(row, width)
        if totals:
            message = "%s: rows of totals or means are left out: %d, the first on line %d."
            log.warning(message, self.path, len(totals), totals[0])


def factorise(labels: Sequence[str] | Cells) -> tuple[list[str], NDArray[np.int32]]:
    """The distinct labels, sorted, and each label's index among them."""
    index = {label: at for at, label in enumerate(sorted(set(labels)))}
    return list(index), np.fromiter(map(index.__getitem__, labels), np.int32)


# Rows, and which of them is the header


class _Guess(NamedTuple):
    """Where the header is, if cells are parted by this separator."""

    # Whether rows of data fit under it, how many roles it names, and a row's share of numbers.
    score: tuple[bool, int, float]
    separator: str
    above: list[Record]
    line: int
    header: list[str]


def _guess_header(text: str, separator: str, choices: dict[str, str]) -> _Guess:
    """The first row that names most roles. With none, columns are named by number."""
    records = list(islice(_records(text, separator), _MAX_TITLE_ROWS + 6)) or [(0, [""])]
    data = [at for at, (_, row) in enumerate(records) if _is_data(row) and row[0][:1] != "#"]
    best, best_score = 0, (False, 0, 0.0)
    for at, (_, row) in enumerate(records[: _MAX_TITLE_ROWS + 1]):
        if len(row) < 2 or at in data:
            continue
        if separator == " ":
            row[:] = _with_units_joined(row)
        roles = count_roles(row[:500], choices)
        if find_points(row[:500]):
            roles += 2
        fits = any(at < below and len(records[below][1]) >= len(row) - 1 for below in data)
        if (fits, roles, 0.0) > best_score:
            best, best_score = at, (fits, roles, 0.0)
    if not data or best_score >= (True, 2, 0.0):
        return _Guess(best_score, separator, records[:best], *records[best])

    # No row is clearly a header, so take the one above the data, if it is as wide.
    first = data[0]
    line, row = records[first]
    score = True, 1, sum(bool(_NUMBER.fullmatch(cell)) for cell in row) / len(row)
    if first > 0 and len(records[first - 1][1]) == len(row):
        return _Guess(score, separator, records[: first - 1], *records[first - 1])
    names = [f"column {number + 1}" for number in range(len(row))]
    return _Guess(score, separator, records[:first], line - 1, names)


def _with_units_joined(row: list[str]) -> list[str]:
    """The names in a header that was split at spaces, such as `# id frame x [cm] y [in cm]`."""
    cells = re.findall(r"[^\0]+?(?:\0?[(\[].{0,20}?[)\]])?(?=\0|$)", "\0".join(row))
    return [cell.replace("\0", " ") for cell in cells if cell.strip("#%")]


def _records(text: str, separator: str, path: Path | None = None) -> Iterator[Record]:
    """Each row that is not blank. Given a `path`, a quote that swallows rows is refused."""
    lines: Iterator[str] = (line[0] for line in re.finditer(r".*\n|.+", text))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    for row in reader:
        if path and reader.line_num > line:
            inner = (part for cell in row for part in cell.split("\n")[1:])
            if any(_is_data(part.split(separator), len(row) // 2) for part in inner):
                raise InputError(
                    f"{path}, line {line}: a quote opens here, and takes in the rows below it. "
                    "Close it or remove it."
                )
        if len(row) > 1 or "".join(row).strip():
            yield line, row
        line = reader.line_num + 1


def _is_data(row: list[str], width: int = 2) -> bool:
    """Whether a row has `width` cells, of which two are numbers."""
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in row[:50])
    return len(row) >= width and numbers >= 2


def _is_units(row: list[str]) -> bool:
    """Whether a row below the header has words and no numbers."""
    has_words = any(cell.strip().lower() not in MISSING for cell in row)
    return has_words and not any(map(_NUMBER.fullmatch, row))


def _padded(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))


# Numbers as people write them. What could mean two things is refused.


def decimal_mark(table: Table, columns: list[int]) -> str:
    """The columns' decimal mark. It is a comma if some number, or the separator, says so."""
    ambiguous = None
    for at in columns:
        for row, written in table.cells[at].containing(","):
            cell = written.strip().translate(_TIDY)
            if not _GROUPED["."].fullmatch(cell):
                if re.fullmatch(r"[-+]?[\d.]*,\d*([eE][-+]?\d+)?", cell):
                    return ","
            elif "." in cell or cell.count(",") > 1:
                return "."
            if ambiguous is None:
                ambiguous = at, row
    if ambiguous is None:
        return "."
    points = (cell.strip() for at in columns for _, cell in table.cells[at].containing("."))
    if any(not _GROUPED[","].fullmatch(cell) for cell in points):
        return "."
    if table.separator == ";":
        return ","
    why = "whose comma may mark decimals or thousands. Save it with points and no grouping."
    raise table.fault(*ambiguous, why)


def read_numbers(
    table: Table, column: int, mark: str, limit: float = MAX_MAGNITUDE / 10
) -> NDArray[np.float64]:
    """A column as (rows,) floats with this decimal mark, and NaN where a value is missing."""
    numbers = table.numbers(column, mark)
    numbers[np.isinf(numbers)] = np.nan  # Some trackers write inf for "not seen".
    huge = (numbers >= limit) | (numbers <= -limit)
    if huge.any():
        raise table.fault(column, huge.argmax(), "which is too large. Use a larger unit.")
    return numbers


def _number(cell: str, mark: str) -> float:
    """A cell that `float` refuses: one that is missing, or has grouped digits."""
    cell = cell.strip().translate(_TIDY)
    if cell.lower() in MISSING:
        return np.nan
    other = "," if mark == "." else "."
    if other in cell and _GROUPED[mark].fullmatch(cell):
        cell = cell.replace(other, "")
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        raise ValueError("which is not a number. Fix it or leave it empty.") from None
    if other in cell:
        raise ValueError(f'but other numbers mark decimals with "{mark}". Use one mark.')
    return number
