"""Differencing and resampling tracks.

`rows` holds S samples, sorted by `id` and then by `time`, which is in seconds.
"""

import numpy as np
from numpy.typing import NDArray

from orndroids.trajectory.metadata import Rows

GAP_INTERVALS = 2.5  # An individual unseen for longer than this has gone, and may come back.


def usual_interval(rows: Rows) -> float:
    """The mean seconds between an individual's samples, without gaps. Jitter cancels in it."""
    steps = np.diff(rows["time"])[np.diff(rows["id"]) == 0]
    if not len(steps):
        return 1.0
    middle = np.sort(steps)[(len(steps) - 1) // 2]
    return float(steps[(steps > 0.4 * middle) & (steps < 1.6 * middle)].mean())


def _continues(rows: Rows, longest: float) -> NDArray[np.bool_]:
    """Whether each row but the last is followed, soon enough, by the same individual."""
    return (np.diff(rows["id"]) == 0) & (np.diff(rows["time"]) <= longest)


def velocities(rows: Rows, interval: float) -> NDArray[np.float64]:
    """(S, 3) central differences, one-sided at ends and gaps, and NaN for one seen only once."""
    joined = _continues(rows, GAP_INTERVALS * interval)
    alone = ~(np.append(joined, False) | np.append(False, joined))
    # A sample with gaps on both sides has only the far ones to go by.
    joined |= _continues(rows, np.inf) & (alone[1:] | alone[:-1])
    here = np.arange(len(rows["id"]))
    before, after = here - np.append(False, joined), here + np.append(joined, False)
    span = rows["time"][after] - rows["time"][before]
    travel = rows["position"][after] - rows["position"][before]
    return travel / np.where(span > 0, span, np.nan)[:, None]


def held(ids: NDArray, vectors: NDArray) -> NDArray[np.float64]:
    """(S, 3) vectors, with each zero or NaN replaced by that individual's last other one, or 0."""
    vectors = np.nan_to_num(vectors)
    last = np.maximum.accumulate(np.where(vectors.any(axis=1), np.arange(len(ids)), 0))
    return np.where((ids[last] == ids)[:, None], vectors[last], 0)


def shares_one_clock(rows: Rows, interval: float) -> bool:
    """False if others were sampled between two successive samples of some individual."""
    instant = np.unique(rows["time"], return_inverse=True)[1]
    return not (np.diff(instant)[_continues(rows, 1.5 * interval)] > 1).any()


def resampled(rows: Rows, interval: float) -> Rows:
    """Each track interpolated at the ticks of one even clock, which is set to fit the samples."""
    start = rows["time"].min()
    steps = (rows["time"] - start) / interval
    phase = np.angle(np.exp(2j * np.pi * steps).sum()) / (2 * np.pi)
    steps -= phase
    joined = _continues(rows, GAP_INTERVALS * interval)
    leads, follows = np.append(joined, False), np.append(False, joined)

    # A sample serves the ticks up to the next sample. A track's ends reach half a tick further.
    first = np.ceil(np.where(follows, steps, steps - 0.5))
    stop = np.ceil(np.where(leads, np.roll(steps, -1), steps + 0.5))
    served = (stop - first).astype(np.intp)
    row = np.repeat(np.arange(len(steps)), served)
    tick = first[row] + np.arange(len(row)) - np.repeat(np.cumsum(served) - served, served)

    following = row + leads[row]
    span = steps[following] - steps[row]
    fraction = ((tick - steps[row]) / np.where(span > 0, span, 1)).clip(0, 1)[:, None]
    even = {name: column[row] for name, column in rows.items() if name != "tick"}
    for name in ("position", "velocity"):
        even[name] += fraction * (rows[name][following] - even[name])
    return even | {"time": start + (tick + phase) * interval}
