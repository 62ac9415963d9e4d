"""From the points of a table's sorted rows to one position for each individual.

Names say which points belong together. The way that the points move must bear that out.
"""

import logging
import re
from itertools import combinations, compress, islice

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.formats.metadata import Rows
from orndroids.formats.tracks.header import last_word
from orndroids.formats.tracks.points import Point, as_several_bodies
from orndroids.formats.tracks.samples import (
    ENOUGH_SAMPLES,
    FEWEST_SAMPLES,
    JUMP,
    cosine,
    is_placed,
    keep,
    median,
    some_of,
)
from orndroids.formats.tracks.table import Table

log = logging.getLogger("orndroids")


_MOST_PAIRS = 200  # of points that are compared
_SINGLE_PARTS = {"head", "nose", "snout", "beak", "body", "thorax"}  # An animal has one of each.
_VIEW = re.compile(r"top|bot|bottom|side|face|front|(?:cam|camera|view)\w?")


def parts_side_by_side(table: Table, rows: Rows, parts: list[str]) -> list[Point]:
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


def centre_bodies(rows: Rows, points: list[Point]) -> list[str]:
    """Replace each individual's points by their centre, and return the individuals' names."""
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
    before = known[np.maximum(following - 1, 0)]
    after = known[np.minimum(following, len(known) - 1)]
    before = np.where(ids[before] == ids[gaps], before, after)
    after = np.where(ids[after] == ids[gaps], after, before)
    span = time[after] - time[before]
    fraction = np.where(span > 0, (time[gaps] - time[before]) / span, 0)
    fraction[ids[before] != ids[gaps]] = np.nan
    values[gaps] = values[before] + fraction[:, None] * (values[after] - values[before])


# Landmarks


def drop_landmarks(table: Table, rows: Rows, points: list[Point]) -> list[Point]:
    """Leave out the points that mark the arena, and return the others.

    Among individuals with names, one is a landmark if it never moves at all. Among a body's parts,
    one is a landmark if it stays put while the rest travel together.
    """
    position = rows["position"]
    fixed = np.zeros(len(points), bool)
    if len(position) >= FEWEST_SAMPLES and not _are_numbered(points):
        fixed = (np.fmax.reduce(position) == np.fmin.reduce(position)).all(axis=1)
    some, owned = _some_positions(rows), _by_individual(points)
    for parts in owned.values():
        if len(parts) > 1:
            fixed[_parts_left_behind(table, some, points, parts)] = True
    if fixed.all() or not fixed.any():
        return points
    log.warning(
        "%s: points that stay put are left out as landmarks: %s. --columns part=%s keeps them.",
        table.path,
        ", ".join(point.part or point.individual for point in compress(points, fixed)),
        "all" if len(owned) == 1 else "",
    )
    rows["position"] = position[:, ~fixed]
    keep(rows, is_placed(rows))
    return list(compress(points, ~fixed))


def _parts_left_behind(
    table: Table, position: NDArray, points: list[Point], parts: list[int]
) -> list[int]:
    """Those of one body's parts that stay put while the others travel."""
    ranges = {at: _range(position[:, at]) for at in parts}
    order = sorted((at for at in parts if not np.isnan(ranges[at])), key=ranges.__getitem__)
    sizes = np.array([ranges[at] for at in order])
    gaps = 1 + np.flatnonzero(sizes[1:] > JUMP * sizes[:-1])
    if not len(gaps):
        return []
    still, moving = order[: gaps[-1]], order[gaps[-1] :]
    # A part travels if it ranges further than the body is long. One that only wags does not.
    neighbour = moving[1] if len(moving) > 1 else still[-1]
    apart, _ = _separation(position[:, moving[0]], position[:, neighbour])
    if len(moving) > 1:
        return still if ranges[moving[0]] > apart else []
    if ranges[moving[0]] > apart / 2:
        name = points[moving[0]].part
        raise InputError(
            f"{table.where}: of its body parts, only {name} travels. If the others mark the "
            f"arena, give --columns part={name}. For the mean of all, give part=all"
        )
    return []


# Whether the points are grouped rightly


def check_grouping(table: Table, rows: Rows, points: list[Point]) -> None:
    """Refuse points whose names say one thing, and whose movements another."""
    if doubt := _doubt(rows, points):
        names = ", ".join((point.part or point.individual) for point in points[:6])
        raise InputError(
            f"{table.where}: its points ({names}) {doubt}. Give --columns part=all for one body, "
            "part=NAME for one point, or part= for several animals."
        )
    endings = {last_word(point.part) for point in points}
    if len(endings) > 1 and all(map(_VIEW.fullmatch, endings)):
        log.warning(
            "%s: its points seem to be from several cameras' views (%s), and are averaged. "
            "--columns part=NAME takes one point.",
            table.path,
            ", ".join(sorted(endings)),
        )


def _doubt(rows: Rows, points: list[Point]) -> str | None:
    """What the points do that their names deny, if anything."""
    position, owned = _some_positions(rows), _by_individual(points)
    if len(owned) == 1:
        if _wander_apart(position) or _are_several_bodies(position, points):
            return "are named like parts of one body, but move apart like several animals"
        return None
    if len(owned) == len(points) and _are_corners(position):
        return "move like the corners of a box round one animal"
    if _are_numbered(points):
        return None
    if len(owned) == len(points) and _turn_as_one(position):
        return "keep their distances as they turn, like parts of one body"
    if _has_twins(rows, points):
        return "follow one path, like two versions of one animal's track"
    return None


def _wander_apart(position: NDArray) -> bool:
    """Whether most points are about as far from the best seen one as the two travel."""
    first, *others = sorted(position.swapaxes(0, 1), key=lambda point: np.isnan(point).sum())
    free = 0
    for other in others:
        apart, variation = _separation(first, other)
        ranges = _range(first), _range(other)
        if variation > 0.5 and max(ranges) / 5 < apart < 2 * min(ranges):
            free += 1
    return free > len(others) / 2


def _are_several_bodies(position: NDArray, points: list[Point]) -> bool:
    """Whether parts come in sets, as `Nose_1` and `Nose_2` do, that move apart and together.

    Within one body, such as between its legs, distances vary by less than a set's size.
    """
    bodies: dict[str, dict[str, NDArray]] = {}
    for at, point in enumerate(as_several_bodies(points)):
        bodies.setdefault(point.individual, {})[point.part] = position[:, at]
    if len(bodies) < 2:
        return False
    first, second = sorted(bodies.values(), key=len, reverse=True)[:2]
    shared = [part for part in first if part in second]
    if 2 * len(shared) <= len(first):
        return False
    anchor = first[shared[0]]
    if len(shared) > 1:
        size = np.fmax.reduce([median(_distances(anchor, first[part])) for part in shared])
    elif shared[0] in _SINGLE_PARTS:
        size = _range(anchor) / 10
    else:
        return False
    changes = [_range(_distances(first[part], second[part])[:, None]) for part in shared]
    return len(position) >= FEWEST_SAMPLES and bool(np.fmin.reduce(changes) > size)


def _are_corners(position: NDArray) -> bool:
    """Whether two or four points travel together as the corners of a box do."""
    complete = position[~np.isnan(position[:, :, 0]).any(axis=1)]
    if len(complete) < FEWEST_SAMPLES or position.shape[1] not in (2, 4):
        return False
    first, *others = complete.swapaxes(0, 1)
    if len(others) == 1:
        # Opposite corners never change sides, and the box travels further than its shape changes.
        diagonal = others[0] - first
        keeps_sides = bool((diagonal * diagonal[0] > 0).all())
        change, travel = _range(diagonal), _range(first + diagonal / 2)
        _, variation = _separation(first, others[0])
        return keeps_sides and change < (travel if variation < 0.3 else travel / 2)
    # A box may be turned, but its diagonals always cross at its centre.
    centre = complete.mean(axis=1)
    size = median(_distances(first, centre))
    return any(median(_distances((first + other) / 2, centre)) < size / 100 for other in others)


def _turn_as_one(position: NDArray) -> bool:
    """Whether most points keep their distance from the first, while the way to them turns."""
    first, *others = position.swapaxes(0, 1)
    rigid = 0
    for other in others:
        apart, variation = _separation(first, other)
        if variation < 0.2 and _range(other - first) > apart / 2:
            rigid += 1
    return rigid > len(others) / 2


def _has_twins(rows: Rows, points: list[Point]) -> bool:
    """Whether two individuals differ only by noise or by a lag, as a track and its filter do.

    Two animals that travel together keep their places beside each other from row to row.
    """
    position = rows["position"]
    at = some_of(is_placed(rows)[:-1], 2000)
    now, then = position[at], position[at + 1]
    for one, other in islice(combinations(range(len(points)), 2), _MOST_PAIRS):
        if points[one].individual == points[other].individual:
            continue
        offset, next_offset = now[:, other] - now[:, one], then[:, other] - then[:, one]
        seen = ~np.isnan(offset + next_offset)[:, 0]
        apart = median(np.linalg.norm(offset, axis=1))
        if np.count_nonzero(seen) < FEWEST_SAMPLES or not apart < _range(now[:, one]) / 10:
            continue
        step = then[:, one] - now[:, one]
        is_noise = apart <= 2 * median(_distances(offset, next_offset))
        if is_noise or abs(cosine(offset[seen], step[seen])) > 0.8:
            return True
    return False


def _are_numbered(points: list[Point]) -> bool:
    """Whether the individuals' names differ only in their numbers, as `fish 1` and `fish 2` do."""
    return len({re.sub(r"\d+", "", point.individual) for point in points}) == 1


# Measures of points


def _by_individual(points: list[Point]) -> dict[str, list[int]]:
    """The indices of each individual's points."""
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


def _distances(first: NDArray, second: NDArray) -> NDArray:
    return np.linalg.norm(first - second, axis=1)


def _separation(first: NDArray, second: NDArray) -> tuple[float, float]:
    """Two points' median distance, and its interquartile range as a share of that."""
    distance = _distances(first, second)
    distance = distance[~np.isnan(distance)]
    if len(distance) < ENOUGH_SAMPLES:
        return np.nan, np.nan
    low, middle, high = np.quantile(distance, [0.25, 0.5, 0.75])
    return middle, (high - low) / middle
