"""A sweep's table, which is also the record that it resumes from."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from orndroids.base import __version__
from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import digest, read_text
from orndroids.base.outputs import indirect_inputs, replacing
from orndroids.base.paths import located, stored_in, without_folders
from orndroids.formats.tracks.own_csv import as_text, from_text
from orndroids.lab.sweep.spec import Outcome, Run, SweepSpec, columns_of
from orndroids.lab.tables.columns import cell

FORMAT = 2
_MAX_TABLE_BYTES = 500_000_000
_READ = "read"  # The column is there only if a plugin opened a file in flight.
_AFRESH = "Name another file, or start afresh with --force."
_FOREIGN = (
    "it holds something other than this sweep (another scene, key, measure or length), or a file "
    f"or code that the sweep uses has changed. {_AFRESH}"
)

Row = dict[str, str]


class Results:
    """The table's file. Rows are appended as runs end, and put in the sweep's order at the close.

    Its rows at other values or seeds of the same sweep are kept. The names of `private_folders` are
    taken out of error messages, since the table may be shared.
    """

    def __init__(
        self, path: Path, spec: SweepSpec, runs: list[Run], private_folders: Iterable[Path]
    ) -> None:
        self.path, self._spec = path, spec
        self._folders = _folders_pattern(private_folders)
        self._planned = {run.fingerprint: run for run in runs}
        self._rows: dict[str, Row] = {}
        try:
            earlier = self._earlier_rows() if path.is_file() else []
            others = self._other_runs(earlier, runs[0])
            self._runs = _in_grid_order([*others, *runs]) if others else runs
            self._columns = columns_of(self._runs)
            self._header = list(self._row_of(runs[0], Outcome({})))
            self._keep(earlier)
        except InputError:
            raise
        except (csv.Error, KeyError, ValueError, AttributeError, RecursionError):
            raise InputError(f"{path}: {_FOREIGN}") from None
        self.rewrite()

    def _row_of(self, run: Run, outcome: Outcome) -> Row:
        row = {}
        for key, value in run.point.items():
            is_negative_number = re.fullmatch(r"-[\d.e+-]+", value)
            row[key] = value if is_negative_number else as_text(value)
        row["seed"] = str(run.seed)
        for name in self._columns:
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

    def outcomes(self) -> list[tuple[Run, Outcome]]:
        """Each run with its outcome as the file has it, once none is pending."""
        return [(run, self._outcome_in(self._rows[run.fingerprint], run)) for run in self._runs]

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

    def _earlier_rows(self) -> list[Row]:
        """The file's rows. A file that is no sweep's table is refused."""
        header, lines = _read_csv(self.path)
        rows = [dict(zip(header, line, strict=False)) for line in lines]
        for row in rows:
            found = row.get("format", "")
            if re.fullmatch("[0-9]{1,9}", found) and int(found) > FORMAT:
                raise InputError(
                    f"{self.path}: sweep format {found}, from Orndroids {row.get('version')}, is "
                    f"newer than format {FORMAT}, which this version reads. Update Orndroids."
                )
        is_our_header = not header or {"seed", "run", "version", "format"} <= set(header)
        if not is_our_header or any(len(line) != len(set(header)) for line in lines):
            raise InputError(f"{self.path}: {_FOREIGN}")
        return rows

    def _other_runs(self, rows: list[Row], like: Run) -> list[Run]:
        """The runs of the rows that are not planned. Each must be what this sweep would fly."""
        by_point = defaultdict(list)
        for row in {row["run"]: row for row in rows if row["run"] not in self._planned}.values():
            by_point[tuple(from_text(row[key]) for key in like.point)].append(row)
        others = []
        for cells, held in by_point.items():
            runs = self._spec.runs_in_table(cells, [int(row["seed"]) for row in held])
            for row, run in zip(held, runs, strict=True):
                if row["run"] == run.fingerprint:
                    others.append(replace(run, measured=like.measured))
                    indirect_inputs.update(run.inputs)
                elif row["version"] == __version__:
                    raise InputError(f"{self.path}: {_FOREIGN}")
                else:
                    raise InputError(
                        f"{self.path}: its runs are from Orndroids {row['version'][:20]!r}, and "
                        f"today's may differ. {_AFRESH}"
                    )
        return others

    def _keep(self, rows: list[Row]) -> None:
        """Take over the file's rows, but for the failed ones that are to be flown again."""
        runs = {run.fingerprint: run for run in self._runs}
        for row in rows:
            if {name for name, text in row.items() if text} - {*self._header, _READ}:
                raise InputError(f"{self.path}: {_FOREIGN}")
            if not row["error"] or row["run"] not in self._planned:
                run = runs[row["run"]]
                self._rows[run.fingerprint] = self._row_of(run, self._outcome_in(row, run))

    def _outcome_in(self, row: Row, run: Run) -> Outcome:
        texts = {name: row[as_text(name)] for name in columns_of([run])}
        values = {name: float(text) if text else None for name, text in texts.items()}
        checksums = json.loads(row.get(_READ) or "{}")
        with stored_in(self.path.parent):
            read = {Path(located(name)): checksum for name, checksum in checksums.items()}
        for path, checksum in read.items():
            if digest(path) != checksum:
                raise InputError(f"{self.path}: its runs read {path}, which has changed. {_AFRESH}")
        return Outcome(values, from_text(row["error"]), read)


def in_order(values: Iterable[str]) -> list[str]:
    """A key's distinct values: rising if they are numbers, or else as they come."""
    distinct = list(dict.fromkeys(values))
    try:
        return sorted(distinct, key=float)
    except ValueError:
        return distinct


def _in_grid_order(runs: list[Run]) -> list[Run]:
    """The runs of several grids, as one sweep over all their values would list them."""
    places = {
        key: {value: at for at, value in enumerate(in_order(run.point[key] for run in runs))}
        for key in runs[0].point
    }
    return sorted(runs, key=lambda run: [*(places[k][v] for k, v in run.point.items()), run.seed])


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
