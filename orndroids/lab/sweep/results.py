"""A sweep's table, which is also the record that it resumes from."""

import csv
import io
import json
import re
from collections.abc import Iterable
from pathlib import Path

from orndroids.base import __version__
from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import digest, read_text
from orndroids.base.outputs import replacing
from orndroids.base.paths import located, stored_in, without_folders
from orndroids.formats.tracks.own_csv import as_text
from orndroids.lab.sweep.spec import Outcome, Run
from orndroids.lab.tables.columns import cell

FORMAT = 2
_MAX_TABLE_BYTES = 500_000_000
_READ = "read"  # The column is there only if a plugin opened a file in flight.
_AFRESH = "Name another file, or start afresh with --force."

Row = dict[str, str]


class Results:
    """The table's file. Rows are appended as runs end, and put in the sweep's order at the close.

    The names of `private_folders` are taken out of error messages, since the table may be shared.
    """

    def __init__(self, path: Path, runs: list[Run], private_folders: Iterable[Path]) -> None:
        self.path, self._runs = path, runs
        self._folders = _folders_pattern(private_folders)
        self._header = list(self._row_of(runs[0], Outcome({})))
        self._rows = self._earlier_rows() if path.is_file() else {}
        self.rewrite()

    def _row_of(self, run: Run, outcome: Outcome) -> Row:
        row = {}
        for key, value in run.point.items():
            is_negative_number = re.fullmatch(r"-[\d.e+-]+", value)
            row[key] = value if is_negative_number else as_text(value)
        row["seed"] = str(run.seed)
        for name in run.columns:
            row[as_text(name)] = cell(outcome.values.get(name))
        row |= {
            "error": as_text(" ".join(self._folders.sub("", outcome.error).split())),
            "steps": str(run.steps),
            "average": str(run.average),
            "command": run.command,
            "run": run.fingerprint,
            "version": __version__,
            "format": str(FORMAT),
        }
        if outcome.read:
            folder = self.path.parent
            read = {without_folders(path, folder): hashed for path, hashed in outcome.read.items()}
            row[_READ] = json.dumps(read)
        return row

    def pending(self) -> list[Run]:
        """The runs that have no row yet."""
        return [run for run in self._runs if run.fingerprint not in self._rows]

    def rows(self) -> list[Row]:
        """The rows so far, in the sweep's order."""
        return [self._rows[r.fingerprint] for r in self._runs if r.fingerprint in self._rows]

    def add(self, run: Run, outcome: Outcome) -> None:
        """Append a row to the file at once, so that an interruption loses nothing."""
        row = self._rows[run.fingerprint] = self._row_of(run, outcome)
        if not self.path.is_file():  # A pipe gets the table once, at the close.
            return
        if len(row) > len(self._header):  # It is the first with the column `read`.
            self.rewrite()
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
        for row in self.rows():
            if len(row) > len(self._header):
                self._header = list(row)
        with replacing(self.path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            table = csv.DictWriter(file, self._header)
            table.writeheader()
            table.writerows(self.rows())

    def _earlier_rows(self) -> dict[str, Row]:
        """The file's successful rows. A file that holds anything but this sweep is refused."""
        foreign = InputError(
            f"{self.path}: it holds something other than this sweep (another scene, key, measure "
            f"or length), or a file that the sweep reads has changed. {_AFRESH}"
        )
        try:
            header, lines = _read_csv(self.path)
        except csv.Error:
            raise foreign from None
        rows = [dict(zip(header, line, strict=False)) for line in lines]
        self._check_format(rows)
        is_our_header = header in ([], self._header, [*self._header, _READ])
        if not is_our_header or any(len(line) != len(header) for line in lines):
            raise foreign

        planned = {run.fingerprint: run for run in self._runs}
        for row in rows:
            if row["run"] in planned:
                continue
            if row["version"] != __version__:
                raise InputError(
                    f"{self.path}: its runs are from Orndroids {row['version'][:20]!r}, and "
                    f"today's may differ. {_AFRESH}"
                )
            raise foreign

        try:
            outcomes = {row["run"]: self._outcome_in(row) for row in rows if not row["error"]}
        except (ValueError, AttributeError, RecursionError):
            raise foreign from None
        for outcome in outcomes.values():
            self._check_files_read(outcome)
        return {name: self._row_of(planned[name], outcome) for name, outcome in outcomes.items()}

    def _check_format(self, rows: list[Row]) -> None:
        for row in rows:
            found = row.get("format", "")
            if re.fullmatch("[0-9]{1,9}", found) and int(found) > FORMAT:
                raise InputError(
                    f"{self.path}: sweep format {found}, from Orndroids {row.get('version')}, is "
                    f"newer than format {FORMAT}, which this version reads. Update Orndroids."
                )

    def _check_files_read(self, outcome: Outcome) -> None:
        for path, checksum in outcome.read.items():
            if digest(path) != checksum:
                raise InputError(f"{self.path}: its runs read {path}, which has changed. {_AFRESH}")

    def _outcome_in(self, row: Row) -> Outcome:
        texts = {name: row[as_text(name)] for name in self._runs[0].columns}
        values = {name: float(text) if text else None for name, text in texts.items()}
        checksums = json.loads(row.get(_READ) or "{}")
        with stored_in(self.path.parent):
            read = {Path(located(name)): checksum for name, checksum in checksums.items()}
        return Outcome(values, read=read)


def _read_csv(path: Path) -> tuple[list[str], list[list[str]]]:
    """The header and the other lines, without a last one that a kill or a full disk cut off."""
    text = read_text(path, _MAX_TABLE_BYTES)
    lines = [line for line in csv.reader(io.StringIO(text)) if line]
    if not lines:
        return [], []
    header = lines.pop(0)
    if lines and not text.endswith("\n"):
        last = lines[-1]
        if len(last) < len(header) or not last[len(header) - 1]:
            lines.pop()
    return header, lines


def _folders_pattern(known: Iterable[Path]) -> re.Pattern[str]:
    """Matches the folders of the paths in a message, and leaves their files' names."""
    names = sorted((str(folder) for folder in known if folder.name), key=len, reverse=True)
    start = "|".join([*map(re.escape, names), "[A-Za-z]:", ""])  # A known one, a drive or the root.
    from_a_start = rf"(?<![\w.])({start})(?=[/\\])[^:']*[/\\]"
    in_quotes = r"(?<= ')[^':]*[/\\]"
    return re.compile(f"{from_a_start}|{in_quotes}")
