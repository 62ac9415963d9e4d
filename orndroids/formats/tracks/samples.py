"""A table's rows as arrays, and the steps between them.

The `rows` have `id` (R,), `time` (R,) in seconds, and `position` (R, P, 2 or 3) for P points, which
is NaN where a point was not seen. `part` (R,) tells a body's parts apart, if each has its own row.
There may be millions, so arrays are changed in place, and long sums are done in blocks.
"""

import logging
import re
from collections.abc import Callable, Iterator
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.formats.metadata import Rows
from orndroids.formats.tracks.header import Point
from orndroids.formats.tracks.table import TextTable

log = logging.getLogger("orndroids")

NOBODY = -1  # the id of a row that has none
LOST_MARKS = (0, -1, -999, -9999)  # What trackers write as x and y when they lose an animal.
JUMP = 10  # A step at this many times the usual speed was not the animal's own.
ENOUGH_SAMPLES = 50  # to tell what is usual
SAME_INSTANT = 1e-9  # seconds
_BLOCK = 50_000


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
    """The indices of the chosen, or of a fair sample of them if there are many."""
    if (count := np.count_nonzero(chosen)) <= most:
        return np.flatnonzero(chosen)
    drawn = np.random.default_rng(0).integers(len(chosen), size=most * len(chosen) // count)
    return np.unique(drawn[chosen[drawn]])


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
    """(R,) whether any point has one."""
    return np.asarray(is_seen(rows).any(axis=1))


def track_order(rows: Rows, *ties: NDArray) -> NDArray[np.intp]:
    """The order of the rows by id, part and time, and then by any `ties`."""
    return np.lexsort([*ties, *(rows[name] for name in ("time", "part", "id") if name in rows)])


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


def step_speeds(position: NDArray, time: NDArray, order: NDArray) -> NDArray:
    """The speeds from each row to the next, in this order."""
    return in_blocks(
        lambda at: speeds_between(position, time, order[at], order[at + 1]), len(order) - 1
    )


def erase_lost(path: Path, rows: Rows) -> None:
    """In sorted rows, erase the positions at a mark such as 0, 0, if tracks jump to it."""
    position = rows["position"]
    for mark in LOST_MARKS:
        marked = (position[:, :, 0] == mark) & (position[:, :, 1] == mark)
        if not marked.any():
            continue
        jumps, usual = [], []
        for point, seen in enumerate(is_seen(rows).T):
            order = np.flatnonzero(seen)
            speeds = step_speeds(position[:, point], rows["time"], order)
            moves, at_mark = same_track(rows, order) & (speeds > 0), marked[order, point]
            jumps.append(speeds[moves & (at_mark[1:] != at_mark[:-1])])
            usual.append(speeds[moves & ~at_mark[1:] & ~at_mark[:-1]])
        if median(np.concatenate(jumps)) > JUMP * median(np.concatenate(usual)):
            message = "%s: tracks jump to %d, %d, so it is taken to mean lost. Left out: %d."
            log.warning(message, path, mark, mark, np.count_nonzero(marked))
            position[marked] = np.nan


def median(values: NDArray) -> float:
    """The median of the values that are not NaN, or NaN if there are none."""
    values = values[~np.isnan(values)]
    return float(np.median(values, overwrite_input=True)) if len(values) else np.nan


# From the points of sorted rows to one position for each individual.


def parts_side_by_side(table: TextTable, rows: Rows, parts: list[str]) -> list[Point]:
    """Turn a row for each body part into a row for each body, with a point for each part."""
    keep(rows, np.lexsort((rows["time"], rows["id"])))
    first = np.append(True, (np.diff(rows["id"]) != 0) | (np.diff(rows["time"]) != 0))
    if first.all():
        del rows["part"]
        return [Point("", "", {})]
    part, single = rows.pop("part"), rows.pop("position")[:, 0]
    used = np.unique(part)
    if len(used) * first.sum() > 20 * len(part):
        raise InputError(
            f"{table.path}: most of its {len(used)} body parts are missing at any one time. If "
            "that column names no body parts, give --columns keypoint="
        )
    keep(rows, first)
    rows["position"] = np.full((len(rows["id"]), len(used), single.shape[1]), np.nan)
    rows["position"][np.cumsum(first) - 1, np.searchsorted(used, part)] = single
    return [Point("", parts[at], {}) for at in used]


def _by_individual(points: list[Point]) -> dict[str, list[int]]:
    owned: dict[str, list[int]] = {}
    for at, point in enumerate(points):
        owned.setdefault(point.individual, []).append(at)
    return owned


def _some_positions(rows: Rows) -> NDArray[np.float64]:
    """(rows, P, 2 or 3) enough positions to judge by."""
    return rows["position"][some_of(is_placed(rows), 2000)]


def _range(position: NDArray) -> float:
    """How widely (N, 2 or 3) positions range, without strays. NaN if there are none."""
    seen = position[~np.isnan(position[:, 0])]
    if not len(seen):
        return np.nan
    return float(np.linalg.norm(np.diff(np.quantile(seen, [0.1, 0.9], axis=0), axis=0)))


def _separation(first: NDArray, second: NDArray) -> tuple[float, float]:
    """Two points' median distance, and its interquartile range as a share of that."""
    distance = np.linalg.norm(first - second, axis=1)
    distance = distance[~np.isnan(distance)]
    if len(distance) < ENOUGH_SAMPLES:
        return np.nan, np.nan
    low, middle, high = np.quantile(distance, [0.25, 0.5, 0.75])
    return middle, (high - low) / middle


def _are_numbered(points: list[Point]) -> bool:
    """Whether the individuals' names differ only in their numbers, as `fish 1` and `fish 2` do."""
    return len({re.sub(r"\d+", "", point.individual) for point in points}) == 1


def drop_landmarks(table: TextTable, rows: Rows, points: list[Point]) -> list[Point]:
    """Leave out the points that mark the arena, and give the others.

    Among individuals with names, one is a landmark if it never moves at all. Among a body's parts,
    those are that stay put while the rest travel together.
    """
    position = rows["position"]
    fixed = np.zeros(len(points), bool)
    if len(position) >= 10 and not _are_numbered(points):
        fixed = (np.fmax.reduce(position) == np.fmin.reduce(position)).all(axis=1)
    some = _some_positions(rows)
    owned = _by_individual(points)
    for parts in (parts for parts in owned.values() if len(parts) > 1):
        ranges = {at: size for at in parts if (size := _range(some[:, at])) >= 0}
        order = sorted(ranges, key=ranges.__getitem__)
        sizes = np.array([ranges[at] for at in order])
        gaps = 1 + np.flatnonzero(sizes[1:] > JUMP * sizes[:-1])
        if not len(gaps):
            continue
        still, moving = order[: gaps[-1]], order[gaps[-1] :]
        # A part travels if it ranges further than the body is long. One that only wags does not.
        neighbour = moving[1] if len(moving) > 1 else still[-1]
        apart, _ = _separation(some[:, moving[0]], some[:, neighbour])
        if len(moving) > 1:
            fixed[still] |= ranges[moving[0]] > apart
        elif ranges[moving[0]] > apart / 2:
            name = points[moving[0]].part
            raise InputError(
                f"{table.where}: of its body parts, only {name} travels. If the others mark the "
                f"arena, give --columns part={name}. For the mean of all, give part=all"
            )
    if fixed.all() or not fixed.any():
        return points
    logging.getLogger("orndroids").warning(
        "%s: points that stay put are left out as landmarks: %s. --columns part=%s keeps them.",
        table.path,
        ", ".join(point.part or point.individual for point in compress(points, fixed)),
        "all" if len(owned) == 1 else "",
    )
    rows["position"] = position[:, ~fixed]
    keep(rows, is_placed(rows))
    return list(compress(points, ~fixed))


def check_grouping(table: TextTable, rows: Rows, points: list[Point]) -> None:
    """Refuse points whose names say one thing, and whose movements another."""
    some, owned = _some_positions(rows), _by_individual(points)
    names = ", ".join((point.part or point.individual) for point in points[:6])
    if len(owned) == 1 and _wander_apart(some):
        doubt = "are named like parts of one body, but move apart like several animals"
    elif len(owned) == len(points) > 1 and not _are_numbered(points) and _turn_as_one(some):
        doubt = "keep their distances as they turn, like parts of one body"
    else:
        return
    raise InputError(
        f"{table.where}: its points ({names}) {doubt}. Give --columns part=all for one body, "
        "part=NAME for one point, or part= for several animals."
    )


def _wander_apart(position: NDArray) -> bool:
    """Whether most points are about as far from the commonest as either of the two travels."""
    first, *others = sorted(position.swapaxes(0, 1), key=lambda point: np.isnan(point).sum())
    free = 0
    for other in others:
        apart, variation = _separation(first, other)
        ranges = _range(first), _range(other)
        free += variation > 0.5 and max(ranges) < 5 * apart and apart < 2 * min(ranges)
    return free > len(others) / 2


def _turn_as_one(position: NDArray) -> bool:
    """Whether most points keep their distance from the first, while the way to them turns."""
    first, *others = position.swapaxes(0, 1)
    rigid = 0
    for other in others:
        apart, variation = _separation(first, other)
        rigid += variation < 0.2 and _range(other - first) > apart / 2
    return rigid > len(others) / 2


def centre_bodies(rows: Rows, points: list[Point]) -> list[str]:
    """Replace each individual's points by their centre, and give the individuals' names."""
    owned = _by_individual(points)
    if len(owned) < len(points):
        rows["position"] = np.stack([_centre(rows, parts) for parts in owned.values()], axis=1)
    return list(owned)


def _centre(rows: Rows, parts: list[int]) -> NDArray[np.float64]:
    """(R, 2 or 3) the mean of a body's parts.

    The mean of those that are seen would jump whenever one went missing. So parts are added one by
    one, and a missing part is put where it lay, from the others, before and after.
    """
    position = rows["position"]
    counts = {at: np.count_nonzero(~np.isnan(position[:, at, 0])) for at in parts}
    first, *others = sorted(parts, key=lambda at: -counts[at])
    centre, added = position[:, first].copy(), np.ones(len(position), np.float32)
    for at in others:
        offset = position[:, at] - centre
        _interpolate_gaps(offset, rows["id"], rows["time"])
        known = ~np.isnan(offset[:, 0])
        offset[~known] = 0
        lacking = np.isnan(centre[:, 0])
        centre[lacking] = position[lacking, at] - offset[lacking]
        if counts[at] >= counts[first] / 10:  # One that is seldom seen may be a false detection.
            added += known
            offset /= added[:, None]
            centre += offset
    return centre


def _interpolate_gaps(values: NDArray, ids: NDArray, time: NDArray) -> None:
    """Fill (R, 2 or 3) values that are NaN from the same individual's before and after."""
    missing = np.isnan(values[:, 0])
    known, gaps = np.flatnonzero(~missing), np.flatnonzero(missing)
    if not len(known):
        return
    following = np.searchsorted(known, gaps)
    before, after = known[np.maximum(following - 1, 0)], known[following.clip(max=len(known) - 1)]
    before = np.where(ids[before] == ids[gaps], before, after)
    after = np.where(ids[after] == ids[gaps], after, before)
    span = time[after] - time[before]
    fraction = np.where(span > 0, (time[gaps] - time[before]) / span, 0)
    fraction[ids[before] != ids[gaps]] = np.nan
    values[gaps] = values[before] + fraction[:, None] * (values[after] - values[before])
