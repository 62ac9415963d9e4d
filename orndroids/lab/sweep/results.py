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
from orndroids.lab.series import cell
from orndroids.lab.sweep.spec import Outcome, Run

FORMAT = 2
MAX_TABLE_BYTES = 500_000_000
_READ = "read"  # The column is there only if a plugin opened a file in flight.
_AFRESH = "Name another file, or start afresh with --force."
Row = dict[str, str]


class Results:
    """Rows are appended as runs end, and put in the sweep's order at the close.

    `folders` are those whose names an error's message might hold.
    """

    def __init__(self, path: Path, runs: list[Run], folders: Iterable[Path]) -> None:
        self.path, self._runs = path, runs
        # The folders of a path that starts at the root or in one of these, or that is in quotes.
        starts = sorted((str(folder) for folder in folders if folder.name), key=len, reverse=True)
        start = "|".join([*map(re.escape, starts), "[A-Za-z]:", ""])
        self._folders = re.compile(rf"(?<![\w.])({start})(?=[/\\])[^:']*[/\\]|(?<= ')[^':]*[/\\]")
        self._header = list(self._row_of(runs[0], Outcome({})))
        self._rows = self._earlier_rows() if path.is_file() else {}
        self.rewrite()

    def _row_of(self, run: Run, outcome: Outcome) -> Row:
        point = {
            key: value if re.fullmatch(r"-[\d.e+-]+", value) else as_text(value)
            for key, value in run.point.items()
        }
        folder = self.path.parent
        read = {without_folders(path, folder): checksum for path, checksum in outcome.read.items()}
        return {
            **point,
            "seed": str(run.seed),
            **{as_text(name): cell(outcome.values.get(name)) for name in run.columns},
            "error": as_text(" ".join(self._folders.sub("", outcome.error).split())),
            "steps": str(run.steps),
            "average": str(run.average),
            "command": run.command,
            "run": run.fingerprint,
            "version": __version__,
            "format": str(FORMAT),
            **({_READ: json.dumps(read)} if read else {}),
        }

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
        if len(row) > len(self._header):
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
        self._header = max([self._header, *map(list, self.rows())], key=len)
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
        is_ours = header in ([], self._header, [*self._header, _READ])
        if not is_ours or any(len(line) != len(header) for line in lines):
            raise foreign
        if others := [row for row in rows if row["run"] not in planned]:
            if (release := others[0]["version"]) != __version__:
                raise InputError(
                    f"{self.path}: its runs are from Orndroids {release[:20]!r}, and today's "
                    f"may differ. {_AFRESH}"
                )
            raise foreign
        try:
            outcomes = {row["run"]: self._outcome_in(row) for row in rows if not row["error"]}
        except (ValueError, AttributeError, RecursionError):
            raise foreign from None
        for path, then in (each for outcome in outcomes.values() for each in outcome.read.items()):
            if digest(path) != then:
                raise InputError(f"{self.path}: its runs read {path}, which has changed. {_AFRESH}")
        return {name: self._row_of(planned[name], outcome) for name, outcome in outcomes.items()}

    def _outcome_in(self, row: Row) -> Outcome:
        texts = {name: row[as_text(name)] for name in self._runs[0].columns}
        values = {name: float(text) if text else None for name, text in texts.items()}
        read = json.loads(row.get(_READ) or "{}")
        with stored_in(self.path.parent):
            return Outcome(values, read={Path(located(name)): then for name, then in read.items()})
