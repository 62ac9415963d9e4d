"""A table's rows as arrays, and the steps between them.

The `rows` have `id` (R,), `time` (R,) in seconds, and `position` (R, P, 2 or 3) for P points, which
is NaN where a point was not seen. `part` (R,) tells a body's parts apart, if each has its own row.
There may be millions, so arrays are changed in place, and long sums are done in blocks.
"""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.formats.metadata import Rows

log = logging.getLogger("orndroids")


NOBODY = -1  # the id of a row that has none
_LOST_MARKS = (0, -1, -999, -9999)  # What trackers write as x and y when they lose an animal.
JUMP = 10  # A step at this many times the usual speed was not the animal's own.
ENOUGH_SAMPLES = 50  # to tell what is usual
FEWEST_SAMPLES = 10  # to say that something never happens
SAME_INSTANT = 1e-9  # seconds
_BLOCK = 50_000


def keep(rows: Rows, which: NDArray) -> None:
    """Keep only the rows of a mask, or put them in the order of indices."""
    if which.dtype == bool and which.all():
        return
    for name in rows:
        rows[name] = rows[name][which]


def is_seen(rows: Rows) -> NDArray[np.bool_]:
    """(R, P) whether each point has a position."""
    return ~np.isnan(rows["position"][:, :, 0])


def is_placed(rows: Rows) -> NDArray[np.bool_]:
    """(R,) whether any point has a position."""
    return np.asarray(is_seen(rows).any(axis=1))


def track_order(rows: Rows, by_place: bool = False) -> NDArray[np.intp]:
    """The order of the rows by id, part and time, and then, if asked, by position."""
    keys = [rows[name] for name in ("time", "part", "id") if name in rows]
    if by_place:
        keys = [*rows["position"][:, 0].T, *keys]
    return np.lexsort(keys)


def same_track(rows: Rows, order: NDArray | slice = slice(None)) -> NDArray[np.bool_]:
    """(R - 1,) whether each row, in this order, has the id and part of the next."""
    labels = (rows[name][order] for name in ("part", "id") if name in rows)
    return np.all([each[1:] == each[:-1] for each in labels], axis=0)


def speeds_between(position: NDArray, time: NDArray, start: NDArray, end: NDArray) -> NDArray:
    """The speeds between rows of (R, 2 or 3) positions.

    Two places at once give infinity, and one place twice at once gives NaN.
    """
    distance = np.linalg.norm(position[end] - position[start], axis=1)
    return (distance / (time[end] - time[start])).astype(np.float32)


def erase_lost(path: Path, rows: Rows) -> None:
    """In sorted rows, erase the positions at a mark such as 0, 0, if tracks jump to it."""
    position = rows["position"]
    for mark in _LOST_MARKS:
        marked = (position[:, :, 0] == mark) & (position[:, :, 1] == mark)
        if not marked.any():
            continue
        jumps, usual = [], []
        for point, seen in enumerate(is_seen(rows).T):
            order = np.flatnonzero(seen)
            speeds = _step_speeds(position[:, point], rows["time"], order)
            moves, at_mark = same_track(rows, order) & (speeds > 0), marked[order, point]
            jumps.append(speeds[moves & (at_mark[1:] != at_mark[:-1])])
            usual.append(speeds[moves & ~at_mark[1:] & ~at_mark[:-1]])
        if median(np.concatenate(jumps)) > JUMP * median(np.concatenate(usual)):
            message = "%s: tracks jump to %d, %d, so it is taken to mean lost. Left out: %d."
            log.warning(message, path, mark, mark, np.count_nonzero(marked))
            position[marked] = np.nan


def _step_speeds(position: NDArray, time: NDArray, order: NDArray) -> NDArray:
    """The speeds from each row to the next, in this order."""

    def block(at: NDArray[np.intp]) -> NDArray:
        return speeds_between(position, time, order[at], order[at + 1])

    return in_blocks(block, len(order) - 1)


# Arithmetic on long arrays


def blocks(count: int) -> Iterator[NDArray[np.intp]]:
    """The indices below `count`, a block at a time."""
    return (np.arange(at, min(at + _BLOCK, count)) for at in range(0, count, _BLOCK))


def in_blocks(function: Callable[[NDArray[np.intp]], NDArray], count: int) -> NDArray:
    """`function(np.arange(count))`, with the temporary arrays of only a block at a time."""
    result = np.empty(max(count, 0), function(np.arange(0)).dtype)
    for at in blocks(count):
        result[at] = function(at)
    return result


def some_of(chosen: NDArray[np.bool_], most: int = 20_000) -> NDArray[np.intp]:
    """The indices where a mask is true, or a random sample of about `most` of them."""
    count = np.count_nonzero(chosen)
    if count <= most:
        return np.flatnonzero(chosen)
    drawn = np.random.default_rng(0).integers(len(chosen), size=most * len(chosen) // count)
    return np.unique(drawn[chosen[drawn]])


def median(values: NDArray) -> float:
    """The median of the values that are not NaN, or NaN if there are none."""
    values = values[~np.isnan(values)]
    return float(np.median(values, overwrite_input=True)) if len(values) else np.nan


def cosine(first: NDArray, second: NDArray) -> float:
    """How alike two arrays of vectors are, from -1 to 1, whatever their scales."""
    sizes = np.linalg.norm(first) * np.linalg.norm(second)
    return float(np.vdot(first, second) / sizes) if sizes else 0.0
