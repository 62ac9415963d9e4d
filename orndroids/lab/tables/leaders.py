"""Who turns first, by the delayed correlation of headings."""

import logging
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.lab.measures import Doubles, Members
from orndroids.lab.series import Selection, student_margin
from orndroids.lab.tables.columns import Columns, from_rows, rows_of, stacked

SMALL_GROUP = 20  # In one no larger, everyone is paired with everyone.
NEAREST = 6  # In a larger one, each is paired with this many.
INSTANTS = 300  # at which pairs are looked for, at most
FEWEST_INSTANTS = 12  # that a pair must share
MOST_PAIRS = 10_000  # Those that are together longest are kept.
MOST_SIGHTINGS = 5_000_000  # of a pair at an instant
WEAKEST = 0.5  # A lower peak is not following.
PARTS = 4  # of a pair's time together, whose delays give the margin
COLUMNS = (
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
        return from_rows([], COLUMNS)
    longest = chosen.max_delay or max(2, 10 * chosen.interval)
    span = np.ptp(chosen.times[chosen.indices])
    reach = max(1, round(min(longest, span / 4) / chosen.interval))
    lags = np.arange(-reach, reach + 1)
    headings, sightings = _gather(chosen)
    rows = []
    for (first, second), steps in _by_pair(sightings):
        # Each is held still in turn, so that neither's place in the pair favours a sign.
        one, other = (headings.at(who, steps[:, None] + lags) for who in (first, second))
        forwards = np.einsum("tk,tlk->tl", one[:, reach], other)
        backwards = np.einsum("tk,tlk->tl", other[:, reach], one[:, ::-1])
        products = np.stack([forwards, backwards], axis=1)
        place, height = _peak(products)
        if 0 < place < 2 * reach and height >= WEAKEST:
            parts = [_peak(part)[0] for part in np.array_split(products, PARTS)]
            margin = student_margin(np.std(parts, ddof=1) / np.sqrt(PARTS), PARTS - 1)
            margin += abs(place - np.mean(parts))  # Noise puts the whole's peak far from theirs.
            pair = (first, second) if place >= reach else (second, first)
            times = np.array([abs(place - reach), margin]) * chosen.interval
            found = *pair, *times, height, len(steps), *map(chosen.name_of, pair)
            rows.append(dict(zip(COLUMNS, found, strict=True)))
    return from_rows(rows, COLUMNS)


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
        self._id, self._step, self._heading = (rows[n][order] for n in ("id", "step", "heading"))

    def at(self, who: int, steps: NDArray) -> Doubles:
        """(…, 3) headings, with NaN where it was not seen."""
        start, stop = np.searchsorted(self._id, [who, who + 1])
        row = start + np.searchsorted(self._step[start : stop - 1], steps)
        return np.where(
            (self._step[row] == steps)[..., None], self._heading[row], np.float64("nan")
        )


def _gather(chosen: Selection) -> tuple[_Headings, NDArray]:
    """Everyone's headings, and (sightings, 3) two ids and a step at which they were a pair."""
    parts, sightings, due = [], [np.zeros((0, 3), np.int64)], 0.0
    step, then = 0, None
    for at, (_, members) in enumerate(chosen.members()):
        # Counted from frame to frame, since rounded times would drift from a multiple.
        step += 0 if then is None else max(1, round((members.frame.time - then) / chosen.interval))
        then, known = members.frame.time, members.has_heading
        rows = {"id": members.id[known].astype(np.int64), "heading": members.heading[known]}
        parts.append(rows | {"step": np.full(len(rows["id"]), step)})
        if at >= due and members.count > 1:
            pairs = _pairs(members)
            sightings.append(np.column_stack([pairs, np.full(len(pairs), step)]))
            due = at + len(chosen.indices) * max(1 / INSTANTS, len(pairs) / MOST_SIGHTINGS)
    return _Headings(stacked(parts)), np.concatenate(sightings)


def _pairs(members: Members) -> NDArray:
    """(pairs, 2) ids of neighbours whose headings are known, the lower first."""
    count = members.count
    _, other = members.search(count - 1 if count <= SMALL_GROUP else NEAREST)
    own = np.arange(count)[:, None]
    low, high = np.divmod(np.unique(np.minimum(own, other) * count + np.maximum(own, other)), count)
    usable = (low != high) & members.has_heading[low] & members.has_heading[high]
    return np.column_stack([members.id[low[usable]], members.id[high[usable]]])


def _by_pair(sightings: NDArray) -> list[tuple[Any, NDArray]]:
    """The two ids, and the steps, of each pair that was together for long enough."""
    sightings = sightings[np.lexsort(sightings.T[::-1])]
    starts = np.flatnonzero(np.diff(sightings[:, :2], axis=0, prepend=-1).any(axis=1))
    counts = np.diff(starts, append=len(sightings))
    if (usable := np.count_nonzero(counts >= FEWEST_INSTANTS)) > MOST_PAIRS:
        message = "Of %d pairs, only the %d that are together longest are measured."
        logging.getLogger("orndroids").warning(message, usable, MOST_PAIRS)
    kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_PAIRS])
    return [
        (sightings[start, :2].tolist(), sightings[start : start + count, 2])
        for start, count in zip(starts[kept], counts[kept], strict=True)
        if count >= FEWEST_INSTANTS
    ]


def _peak(products: Doubles) -> tuple[float, float]:
    """Where along the last axis the mean of the known products is highest, and that mean.

    A peak at an end of what is known may lie beyond it, and is put at the very end.
    """
    counts = np.isfinite(products).sum(axis=(0, 1))
    curve = np.nansum(products, axis=(0, 1)) / np.maximum(counts, 1)
    known = np.flatnonzero(counts >= counts.max() / 2)
    top = known[curve[known].argmax()]
    if not {top - 1, top + 1} <= {*known} or np.ptp(curve[known]) < 1e-6:
        return (0 if 2 * top < len(curve) else len(curve) - 1), curve[top]
    before, peak, after = curve[top - 1 : top + 2]  # A parabola finds it between frames.
    return top + (after - before) / (2 * (2 * peak - before - after) or 1), min(1, peak)
