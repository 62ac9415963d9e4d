"""A table's columns of labels: individuals, tribes and states."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orndroids.core.errors import InputError
from orndroids.trajectory.csv_file import from_text
from orndroids.trajectory.metadata import MAX_NAMES, Rows
from orndroids.trajectory.table import MISSING, TextTable, factorise
from orndroids.trajectory.tracks import by_track, step_speeds, take

NOBODY = -1


def _tidy(label: str) -> str:
    """A label without what cannot be seen: padding, and how its accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", label).strip("\0").split())


def _folded(label: str) -> str:
    """Also without its case, the width of its letters, or a full stop after it."""
    return _tidy(unicodedata.normalize("NFKC", label)).casefold().rstrip(".")


def _ids(labels: Sequence[str]) -> NDArray[np.int64]:
    """An id for each label: its own number if all are numbers, or else its rank."""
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
    return ids[rank]


def point_ids(names: list[str]) -> NDArray[np.int64]:
    """An id for each of a wide table's points, from the names of their individuals."""
    ids = _ids(names)
    return ids if ids.min() > NOBODY else factorise(names)[1]  # A bird may be called Nan.


def read_ids(table: TextTable, columns: list[int], rows: Rows) -> tuple[int, NDArray[np.int64]]:
    """The column that follows individuals, and its (rows,) ids, or NOBODY.

    Some trackers number each frame's detections in a column named `id`. So of several columns, this
    is the first whose tracks are about as smooth as any, with nobody in two places at once. Names
    that differ only in case are one individual, under the same test.
    """
    choices: list[tuple[int, NDArray[np.int64]]] = []
    for column in columns:
        labels, which = table.distinct(column)
        if "-1" in labels and _jumps_about(labels.index("-1"), rows | {"id": which}):
            labels[labels.index("-1")] = ""  # Trackers give it to detections that are in no track.
        for spelling in (_folded, _tidy):
            ids = _ids([*map(spelling, labels)])[which]
            if not any(np.array_equal(ids, other) for _, other in choices):
                choices.append((column, ids))
    if len(choices) == 1:
        return choices[0]
    placed = ~np.isnan(rows["position"]).any(axis=1) & ~np.isnan(rows["time"])
    usual = []
    for _, ids in choices:
        tracks, joined = by_track(take(rows | {"id": ids}, placed & (ids != NOBODY)))
        speeds = step_speeds(tracks)[joined]
        speeds = np.sort(speeds[~np.isnan(speeds)])
        usual.append(speeds[: 1 + len(speeds) * 9 // 10].mean() if len(speeds) else np.inf)
        usual[-1] += np.inf if np.isinf(speeds).any() else 0
    return next(each for each, speed in zip(choices, usual, strict=True) if speed <= 2 * min(usual))


def _jumps_about(number: int, rows: Rows) -> bool:
    """Whether one id usually moves at over ten times the usual speed of the others."""
    placed = ~np.isnan(rows["position"]).any(axis=1) & ~np.isnan(rows["time"])
    tracks, joined = by_track(take(rows, placed))
    speeds, own = step_speeds(tracks), tracks["id"][1:] == number
    joined &= ~np.isnan(speeds)
    its, others = speeds[joined & own], speeds[joined & ~own]
    return bool(len(its) and len(others) and np.median(its) > 10 * np.median(others) > 0)


def read_names(
    table: TextTable, column: int, rows: NDArray, role: str, known: Sequence[str] | None
) -> tuple[NDArray[np.intp], Sequence[str]]:
    """The tribe or state in each of `rows` as an index, and the names: any `known` ones."""
    cells, which = table.distinct(column)
    used, which = np.unique(which[rows], return_inverse=True)
    found = [from_text(cell) for cell in map(cells.__getitem__, used)]
    if known is None:  # Spellings that differ only in case are one name: the commonest.
        spellings = {_folded(found[at]): _tidy(found[at]) for at in np.argsort(np.bincount(which))}
        known = sorted(spellings.values())
    if len(known) > MAX_NAMES:
        raise InputError(
            f"{table.path}: {table.names[column]} has over {MAX_NAMES} values, too many for a "
            f"{role}. Leave it out with --columns {role}="
        )
    index = {spell(name): at for spell in (_folded, str) for at, name in enumerate(known)}
    indices = np.array([index.get(name, index.get(_folded(name), -1)) for name in found])[which]
    if indices.min() < 0:
        why = "which the orndroids column does not list. Fix it, or delete that column."
        raise table.fault(column, rows[indices.argmin()], why)
    return indices, [name or "unnamed" for name in known]
