"""A table's columns of labels: individuals, trials, tribes and states."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orndroids.core.errors import InputError, suggest
from orndroids.trajectory.csv_file import from_text
from orndroids.trajectory.header import named_columns, trial_columns
from orndroids.trajectory.metadata import MAX_NAMES, Rows
from orndroids.trajectory.samples import NOBODY, keep
from orndroids.trajectory.table import MISSING, TextTable, factorise


def tidy(label: str) -> str:
    """A label without what cannot be seen: padding, and how its accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", label).strip("\0").split())


def folded(label: str) -> str:
    """Also without its case, the width of its letters, or a full stop after it."""
    return tidy(unicodedata.normalize("NFKC", label)).casefold().rstrip(".")


def label_ids(labels: Sequence[str]) -> NDArray[np.signedinteger]:
    """An id for each label: its own number if all are numbers, or else its rank. Or NOBODY."""
    names, rank = factorise(labels)
    # A row is commented out if it starts with # and an id that other rows have.
    bare = {name for name in names if not name.startswith("#")}
    known = [n.lower() not in MISSING and (n in bare or n.lstrip("# ") not in bare) for n in names]
    try:
        numbers = np.array([float(n.replace(",", ".")) for n in np.array(names, object)[known]])
    except ValueError:
        numbers = np.array([np.nan])
    ids = np.where(known, np.cumsum(known) - 1, NOBODY)
    whole = ((numbers >= 0) & (numbers < 1e15) & (numbers % 1 == 0)).all()
    if whole and not any(re.fullmatch(r"[1-9]\d{0,2}[.,]000|.*_.*", name) for name in names):
        ids[known] = numbers
    return ids[rank].astype(np.min_scalar_type(-1 - ids.max(initial=0)))  # Small, to save memory.


def point_ids(names: list[str]) -> NDArray[np.signedinteger]:
    """An id for each of a wide table's individuals, from their names."""
    ids = label_ids(names)
    usable = ids.min() > NOBODY and len(set(ids)) == len(names)  # A bird may be called Nan.
    return ids if usable else factorise(names)[1]


def find_trials(table: TextTable, choices: dict[str, str]) -> tuple[list[int], str | None]:
    """The columns that tell trials apart, and the trial of `--columns trial=[COLUMN:]VALUE`."""
    choice = choices.get("trial")
    columns = [] if choice == "" else trial_columns(table.names)
    for role in ("id", "tribe", "state"):
        if choices.get(role) and not choice:  # The user has given that column another meaning.
            taken = named_columns(table.where, table.names, choices[role])
            columns = [at for at in columns if at not in taken]
    column, colon, value = (choice or "").partition(":")
    if colon and (not columns or folded(column) in map(folded, table.names)):
        return named_columns(table.where, table.names, column)[:1], value
    if choice and not columns:
        raise InputError(
            f"{table.where}: no column is named like a trial. Name it too, as in "
            f"--columns trial=COLUMN:{choice}"
        )
    return columns, choice


def choose_trial(table: TextTable, rows: Rows, columns: list[int], choice: str | None) -> list[str]:
    """Keep the rows of the chosen trial. Trials that overlap in time need a choice.

    With `all`, each row is given its `trial`, and the result is their names.
    """
    labels = {at: table.distinct(at) for at in columns}
    columns = [at for at in columns if len({*map(folded, labels[at][0])}) > 1] or columns[:1]
    names, trial = [""], np.zeros(len(rows["row"]), np.int32)
    for at in columns:
        cells, which = labels.pop(at)
        pairs = trial.astype(np.int64) * len(cells) + which[rows["row"]]
        used = np.unique(pairs)
        joined = [f"{names[p // len(cells)]}/{tidy(cells[p % len(cells)])}" for p in used]
        names, rank = factorise(joined)
        trial = rank[np.searchsorted(used, pairs)]
    names = [name.removeprefix("/") for name in names]
    heading = "/".join(table.names[at] for at in columns)
    if choice == "all":
        rows["trial"] = trial
        return names
    if choice:
        wanted = [folded(name) == folded(choice) for name in names]
        if not any(wanted):
            raise InputError(
                f'{table.path}: no row has "{choice}" as its {heading}. '
                f"{suggest(choice, names[:40])}"
            )
        keep(rows, np.array(wanted)[trial])
    elif len(named := [name for name in names if name.lower() not in MISSING]) > 1:
        first, last = np.full(len(names), np.inf), np.full(len(names), -np.inf)
        np.minimum.at(first, trial, rows["time"])
        np.maximum.at(last, trial, rows["time"])
        order = [at for at in np.argsort(first) if names[at].lower() not in MISSING]
        if (first[order][1:] < last[order][:-1]).any() or not np.diff(first[order]).all():
            raise InputError(
                f"{table.path}: {heading} shows {len(named)} trials whose times overlap "
                f"({', '.join(named[:8])}). Choose one, as in --columns trial={named[0]}, or give "
                "trial=all to read them as one group. If they are no trials, give trial="
            )
    return []


def read_names(
    table: TextTable, column: int, rows: NDArray, role: str, known: Sequence[str] | None
) -> tuple[NDArray[np.int16], Sequence[str]]:
    """The tribe or state in each of `rows` as an index, and the names: any `known` ones."""
    cells, which = table.distinct(column)
    which = which[rows]
    counts = np.bincount(which, minlength=len(cells))
    found = list(map(from_text, cells))
    if known is None:  # Spellings that differ only in case are one name: the commonest.
        spellings = {folded(found[at]): tidy(found[at]) for at in np.argsort(counts) if counts[at]}
        known = sorted(spellings.values())
    if len(known) > MAX_NAMES:
        raise InputError(
            f"{table.path}: {table.names[column]} has over {MAX_NAMES} values, too many for a "
            f"{role}. Leave it out with --columns {role}="
        )
    index = {spell(name): at for spell in (folded, str) for at, name in enumerate(known)}
    listed = [index.get(name, index.get(folded(name), -1)) for name in found]
    indices = np.array(listed, np.int16)[which]
    if indices.min() < 0:
        why = "which the orndroids column does not list. Fix it, or delete that column."
        raise table.fault(column, rows[indices.argmin()], why)
    return indices, [name or "unnamed" for name in known]
