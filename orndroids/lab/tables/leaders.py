"""Who turns first, by the delayed correlation of headings."""

import logging
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.lab.measures import Doubles, Members
from orndroids.lab.series import Selection, student_margin
from orndroids.lab.tables.columns import Columns, from_rows, rows_of, stacked

_SMALL_GROUP = 20  # In one no larger, everyone is paired with everyone.
_NEAREST = 6  # In a larger one, each is paired with this many.
_INSTANTS = 300  # at which pairs are looked for, at most
_FEWEST_INSTANTS = 12  # that a pair must share
_MOST_PAIRS = 10_000  # Those that are together longest are kept.
_MOST_SIGHTINGS = 5_000_000  # of a pair at an instant
_WEAKEST = 0.5  # A lower peak is not following.
_PARTS = 4  # of a pair's time together, whose delays give the margin
_COLUMNS = (
    "leader",
    "follower",
    "delay",
    "margin",
    "correlation",
    "frames",
    "leader_name",
    "follower_name",
)


def leaders(chosen: Selection) -> Columns:
    """A row for each pair of neighbours in which one repeats the other's heading after a delay.

    `delay` is the τ at which the mean of u_leader(t)·u_follower(t + τ) peaks.
    """
    if chosen.interval <= 0:
        return from_rows([], _COLUMNS)
    longest = chosen.max_delay or max(2, 10 * chosen.interval)
    span = np.ptp(chosen.times[chosen.indices])
    reach = max(1, round(min(longest, span / 4) / chosen.interval))  # the longest lag, in frames
    lags = np.arange(-reach, reach + 1)
    headings, sightings = _gather(chosen)
    rows = []
    for (first, second), steps in _by_pair(sightings):
        one = headings.at(first, steps[:, None] + lags)
        other = headings.at(second, steps[:, None] + lags)
        # Each is held still in turn, so that neither's place in the pair favours a sign.
        forwards = np.einsum("tk,tlk->tl", one[:, reach], other)
        backwards = np.einsum("tk,tlk->tl", other[:, reach], one[:, ::-1])
        products = np.stack([forwards, backwards], axis=1)
        place, height = _peak(products)
        if 0 < place < 2 * reach and height >= _WEAKEST:
            leader, follower = (first, second) if place >= reach else (second, first)
            row = {
                "leader": leader,
                "follower": follower,
                "delay": abs(place - reach) * chosen.interval,
                "margin": _peak_margin(products, place) * chosen.interval,
                "correlation": height,
                "frames": len(steps),
                "leader_name": chosen.name_of(leader),
                "follower_name": chosen.name_of(follower),
            }
            rows.append(row)
    return from_rows(rows, _COLUMNS)


def mean_leads(pairs: Columns) -> dict[int, float]:
    """By id, the mean seconds by which it turns before those that it is paired with.

    A delay that is within its margin counts as none.
    """
    delays: dict[int, list[float]] = defaultdict(list)
    for row in rows_of(pairs):
        delay = row["delay"] if row["delay"] > row["margin"] else 0
        delays[row["leader"]].append(delay)
        delays[row["follower"]].append(-delay)
    return {who: float(np.mean(found)) for who, found in delays.items()}


class _Headings:
    """Known headings, by id and by step of an even clock."""

    def __init__(self, rows: Columns) -> None:
        order = np.lexsort((rows["step"], rows["id"]))
        self._id = rows["id"][order]
        self._step = rows["step"][order]
        self._heading = rows["heading"][order]

    def at(self, who: int, steps: NDArray) -> Doubles:
        """(…, 3) headings, with NaN where it was not seen."""
        start, stop = np.searchsorted(self._id, [who, who + 1])
        row = start + np.searchsorted(self._step[start : stop - 1], steps)
        seen = self._step[row] == steps
        return np.where(seen[..., None], self._heading[row], np.nan)


def _gather(chosen: Selection) -> tuple[_Headings, NDArray]:
    """Everyone's headings, and (sightings, 3) two ids and a step at which they were a pair."""
    parts = []
    sightings = [np.zeros((0, 3), np.int64)]
    step, last_time = 0, None
    due = 0.0  # the next frame in which to look for pairs
    for at, (_, members) in enumerate(chosen.members()):
        # Counted from frame to frame, since rounded times would drift from a multiple.
        if last_time is not None:
            step += max(1, round((members.frame.time - last_time) / chosen.interval))
        last_time = members.frame.time
        known = members.has_heading
        rows = {"id": members.id[known].astype(np.int64), "heading": members.heading[known]}
        parts.append(rows | {"step": np.full(len(rows["id"]), step)})
        if at >= due and members.count > 1:
            pairs = _pairs(members)
            sightings.append(np.column_stack([pairs, np.full(len(pairs), step)]))
            due = at + len(chosen.indices) * max(1 / _INSTANTS, len(pairs) / _MOST_SIGHTINGS)
    return _Headings(stacked(parts)), np.concatenate(sightings)


def _pairs(members: Members) -> NDArray:
    """(pairs, 2) ids of neighbours whose headings are known, the lower first."""
    count = members.count
    _, other = members.search(count - 1 if count <= _SMALL_GROUP else _NEAREST)
    own = np.arange(count)[:, None]
    codes = np.minimum(own, other) * count + np.maximum(own, other)  # One number for each pair.
    low, high = np.divmod(np.unique(codes), count)
    usable = (low != high) & members.has_heading[low] & members.has_heading[high]
    return np.column_stack([members.id[low[usable]], members.id[high[usable]]])


def _by_pair(sightings: NDArray) -> list[tuple[Any, NDArray]]:
    """The two ids, and the steps, of each pair that was together for long enough."""
    sightings = sightings[np.lexsort(sightings.T[::-1])]
    starts = np.flatnonzero(np.diff(sightings[:, :2], axis=0, prepend=-1).any(axis=1))
    counts = np.diff(starts, append=len(sightings))
    usable = np.count_nonzero(counts >= _FEWEST_INSTANTS)
    if usable > _MOST_PAIRS:
        message = "Of %d pairs, only the %d that are together longest are measured."
        logging.getLogger("orndroids").warning(message, usable, _MOST_PAIRS)
    kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_PAIRS])
    return [
        (sightings[start, :2].tolist(), sightings[start : start + count, 2])
        for start, count in zip(starts[kept], counts[kept], strict=True)
        if count >= _FEWEST_INSTANTS
    ]


def _peak(products: Doubles) -> tuple[float, float]:
    """Where along the last axis the mean of the known products is highest, and that mean.

    A peak at an end of what is known may lie beyond it, and is put at the very end.
    """
    counts = np.isfinite(products).sum(axis=(0, 1))
    curve = np.nansum(products, axis=(0, 1)) / np.maximum(counts, 1)
    known = np.flatnonzero(counts >= counts.max() / 2)
    top = known[curve[known].argmax()]
    is_inside = top - 1 in known and top + 1 in known
    if not is_inside or np.ptp(curve[known]) < 1e-6:
        end = 0 if 2 * top < len(curve) else len(curve) - 1
        return end, curve[top]
    before, peak, after = curve[top - 1 : top + 2]  # A parabola finds it between frames.
    bend = 2 * (2 * peak - before - after)
    return top + (after - before) / (bend or 1), min(1, peak)


def _peak_margin(products: Doubles, place: float) -> float:
    """The 95% margin of a peak's place, from where it lies in each part of the time."""
    parts = [_peak(part)[0] for part in np.array_split(products, _PARTS)]
    margin = student_margin(np.std(parts, ddof=1) / np.sqrt(_PARTS), _PARTS - 1)
    return float(margin + abs(place - np.mean(parts)))  # Noise can put it far from all of them.
