"""A sweep's table, which is also the record that it resumes from."""

import csv
import io
import re
from pathlib import Path

from orndroids.core.errors import InputError, OrndroidsError
from orndroids.core.files import read_text, replacing
from orndroids.core.version import __version__
from orndroids.lab.measures import Values
from orndroids.lab.series import cell
from orndroids.lab.sweep.columns import USUAL
from orndroids.lab.sweep.spec import Run
from orndroids.trajectory.csv_file import as_text

FORMAT = 2  # A table of the usual measures, over one or two keys, is still written as format 1.
MAX_TABLE_BYTES = 500_000_000
Row = dict[str, str]


def row_of(run: Run, outcome: Values | str) -> Row:
    """A run's row, from its measures or its error message."""
    values, error = ({}, outcome) if isinstance(outcome, str) else (outcome, "")
    return {
        **{
            key: v if re.fullmatch(r"-[\d.e+-]+", v) else as_text(v) for key, v in run.point.items()
        },
        "seed": str(run.seed),
        **{as_text(name): cell(values.get(name)) for name in run.columns},
        "error": as_text(" ".join(error.split())),
        "steps": str(run.steps),
        "average": str(run.average),
        "command": run.command,
        "run": run.fingerprint,
        "version": __version__,
        "format": str(1 if run.columns == USUAL and len(run.point) <= 2 else FORMAT),
    }


class Results:
    """Rows are appended as runs end, and put in the sweep's order at the close."""

    def __init__(self, path: Path, runs: list[Run], *, overwrite: bool) -> None:
        self.path = path
        self._runs = runs
        self._header = list(row_of(runs[0], ""))
        self._rows = {} if overwrite or not path.is_file() else self._earlier_rows()
        self.rewrite()

    def pending(self) -> list[Run]:
        """The runs that have no row yet."""
        return [run for run in self._runs if run.fingerprint not in self._rows]

    def rows(self) -> list[Row]:
        """The rows so far, in the sweep's order."""
        return [self._rows[r.fingerprint] for r in self._runs if r.fingerprint in self._rows]

    def add(self, row: Row) -> None:
        """Append a row to the file at once, so that an interruption loses nothing."""
        self._rows[row["run"]] = row
        if not self.path.is_file():  # A pipe gets the table once, at the close.
            return
        try:
            with self.path.open("a", encoding="utf-8", newline="") as file:
                csv.DictWriter(file, self._header).writerow(row)
        except OSError as error:
            raise OrndroidsError(
                f"{self.path}: cannot be written: {error.strerror}. Fix that, and the same "
                "command resumes."
            ) from error

    def rewrite(self) -> None:
        """Replace the file with the rows so far, in order."""
        with replacing(self.path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            table = csv.DictWriter(file, self._header)
            table.writeheader()
            table.writerows(self.rows())

    def _earlier_rows(self) -> dict[str, Row]:
        """The file's successful rows. A file that holds anything but this sweep is refused."""
        foreign = InputError(
            f"{self.path}: it holds something other than this sweep (another scene, key, measure "
            "or length). Name another file, or start afresh with --force."
        )
        text = read_text(self.path, MAX_TABLE_BYTES)
        try:
            header, *lines = [line for line in csv.reader(io.StringIO(text)) if line] or [[]]
        except csv.Error:
            raise foreign from None
        if lines and not text.endswith("\n") and not (lines[-1][len(header) - 1 :] or [""])[0]:
            lines.pop()  # Cut off by a kill or a full disk.
        rows = [dict(zip(header, line, strict=False)) for line in lines]
        for row in rows:
            if re.fullmatch("[0-9]{1,9}", found := row.get("format", "")) and int(found) > FORMAT:
                raise InputError(
                    f"{self.path}: sweep format {found}, from Orndroids {row.get('version')}, is "
                    f"newer than format {FORMAT}, which this version reads. Update Orndroids."
                )
        planned = {run.fingerprint: run for run in self._runs}
        if header not in ([], self._header) or any(len(line) != len(header) for line in lines):
            raise foreign
        if others := [row for row in rows if row["run"] not in planned]:
            if (release := others[0]["version"]) != __version__:
                raise InputError(
                    f"{self.path}: its runs are from Orndroids {release[:20]!r}, and today's "
                    "may differ. Name another file, or start afresh with --force."
                )
            raise foreign
        try:
            return {
                row["run"]: row_of(planned[row["run"]], _values(row, self._runs[0].columns))
                for row in rows
                if not row["error"]
            }
        except ValueError:
            raise foreign from None


def _values(row: Row, columns: tuple[str, ...]) -> Values:
    return {name: float(text) if (text := row[as_text(name)]) else None for name in columns}
