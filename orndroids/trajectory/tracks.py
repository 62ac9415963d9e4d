"""From samples of tracks, in any order, to frames.

The `rows` of S samples have `id` (S,), `time` (S,) in seconds and `position` (S, 3). They may
have `tick`, other columns of a Frame, and `part` (S,), which tells the points of a body apart.
"""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.trajectory import sampling
from orndroids.trajectory.coordinates import UPRIGHT
from orndroids.trajectory.metadata import Metadata, Rows, fitted_metadata, sample_indices
from orndroids.trajectory.sequence import FrameReader

log = logging.getLogger("orndroids")

LOST_MARKS = (0, -1, -999, -9999)  # What trackers write as x and y when they lose an animal.
LOST_JUMP = 10  # A mark is no real place if it takes this many times the usual speed to reach.


def take(rows: Rows, which: NDArray | slice) -> Rows:
    """Only those rows."""
    return {name: column[which] for name, column in rows.items()}


def by_track(rows: Rows) -> tuple[Rows, NDArray[np.bool_]]:
    """The rows sorted by id, part and time, and (S - 1,) whether the next is of the same track."""
    keys = [name for name in ("time", "part", "id") if name in rows]
    rows = take(rows, np.lexsort([rows[name] for name in keys]))
    return rows, np.all([np.diff(rows[name]) == 0 for name in keys[1:]], axis=0)


def step_speeds(rows: Rows) -> NDArray[np.float64]:
    """(S - 1,) speeds from each row to the next: infinite for two places at once."""
    return np.linalg.norm(np.diff(rows["position"], axis=0), axis=1) / np.diff(rows["time"])


def without_lost(path: Path, rows: Rows) -> Rows:
    """Without the samples at a mark such as 0, 0, if tracks jump to it and from it."""
    for mark in LOST_MARKS:
        if (rows["position"][:, :2] == mark).all(axis=1).any():
            rows, joined = by_track(rows)
            marked, speeds = (rows["position"][:, :2] == mark).all(axis=1), step_speeds(rows)
            jumps = speeds[joined & (marked[1:] != marked[:-1])]
            usual = speeds[joined & ~marked[1:] & ~marked[:-1] & (speeds > 0)]
            if len(jumps) and len(usual) and np.median(jumps) > LOST_JUMP * np.median(usual):
                message = "%s: tracks jump to %d, %d, so it is taken to mean lost. Left out: %d."
                log.warning(message, path, mark, mark, np.count_nonzero(marked))
                rows = take(rows, ~marked)
    return rows


def _merged(rows: Rows) -> Rows:
    """Sorted by id and time, with one row for each: the mean of a body's parts."""
    rows = take(rows, np.lexsort((rows["time"], rows["id"])))
    first = np.flatnonzero(np.append(True, np.diff(rows["id"]) | (np.diff(rows["time"]) > 1e-9)))
    counts = np.diff(first, append=len(rows["id"]))[:, None]
    return take(rows, first) | {"position": np.add.reduceat(rows["position"], first) / counts}


def _completed(path: Path, rows: Rows) -> Rows:
    """With every velocity and heading that the samples give, and on one clock."""
    interval = sampling.usual_interval(rows)
    given = rows.get("velocity", np.full_like(rows["position"], np.nan))
    if (missing := np.isnan(given).any(axis=1, keepdims=True)).any():
        rows["velocity"] = np.where(missing, sampling.velocities(rows, interval), given)
    if not sampling.shares_one_clock(rows, interval):
        log.info("%s: its clocks differ, so it is resampled at %.4g Hz.", path, 1 / interval)
        rows = sampling.resampled(rows, interval)
    if "heading" in rows:
        return rows | {"heading": np.nan_to_num(rows["heading"])}
    # At rest an animal keeps its heading. Until it moves, it is drawn facing the way it will go.
    ids, velocity = rows["id"], rows["velocity"]
    facing = sampling.held(ids[::-1], velocity[::-1])[::-1]
    return rows | {"heading": sampling.held(ids, velocity), "facing": facing}


def tracks_reader(
    path: Path,
    rows: Rows,
    up: str,
    metadata: Metadata | None = None,
    tribes: Sequence[str] = ("tracks",),
    states: Sequence[str] = ("moving",),
) -> FrameReader:
    """Sort samples into frames. With no `metadata`, they are centred and given a fitted stage."""
    rows = _completed(path, _merged(rows))
    if metadata is None:
        middle = (rows["position"].min(axis=0) + rows["position"].max(axis=0)) / 2
        rows["position"] -= middle  # In float32, map coordinates would lose their detail.
        rows = {name: c @ UPRIGHT[up] if c.ndim == 2 else c for name, c in rows.items()}
    rows = take(rows, np.argsort(rows["time"], kind="stable"))
    times, starts = np.unique(rows.pop("time"), return_index=True)
    ticks = rows.pop("tick")[starts] if "tick" in rows else np.arange(len(times))
    ends = np.append(starts[1:], len(rows["id"]))

    def frame(index: int) -> Rows:
        return take(rows, slice(starts[index], ends[index]))

    if metadata is None:
        farthest = np.abs(rows["position"]).argmax(axis=0)  # These frames show which axes are flat.
        indices = [*sample_indices(len(times)), *(np.searchsorted(starts, farthest, "right") - 1)]
        metadata = fitted_metadata(path, list(map(frame, sorted({*indices}))), tribes, states)
    return FrameReader(times, ticks.astype(np.int64), frame, metadata)
