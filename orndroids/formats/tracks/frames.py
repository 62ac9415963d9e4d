"""From tracks to frames: velocities, headings, and one clock for all.

Only the samples are held. The rest of a frame is worked out when it is asked for.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.formats.metadata import Metadata, Rows, fitted_metadata, sample_indices
from orndroids.formats.tracks.samples import FEWEST_SAMPLES, blocks, in_blocks, is_seen, some_of
from orndroids.formats.trajectory import UPRIGHT, FrameReader

log = logging.getLogger("orndroids")


_GAP_INTERVALS = 2.5  # An individual unseen for longer than this has gone, and may come back.
_SLOWEST_CLOCK = 50  # intervals. Samples that are farther apart are never joined up.

Indices = NDArray[np.integer]


@dataclass
class Tracks:
    """S samples, with each individual's together and in order of time."""

    id: Indices  # (S,)
    time: NDArray[np.float64]  # (S,) seconds
    position: NDArray[np.floating]  # (S, 2 or 3)
    row: Indices  # (S,) into the `columns`
    columns: Rows  # any `tick`, and other columns of a Frame

    @cached_property
    def followed(self) -> NDArray[np.bool_]:
        """(S,) whether each sample's individual is seen again."""
        return np.append(self.id[1:] == self.id[:-1], False)

    @cached_property
    def interval(self) -> float:
        """The mean seconds between an individual's samples, without gaps. Jitter cancels in it."""
        some = some_of(self.followed)
        if not len(some):
            return 1.0
        middle = np.sort(self.time[some + 1] - self.time[some])[(len(some) - 1) // 2]
        steps = np.diff(self.time)
        usual = self.followed[:-1] & (steps > 0.4 * middle) & (steps < 1.6 * middle)
        return float(steps.mean(where=usual))

    @cached_property
    def continues(self) -> NDArray[np.bool_]:
        """(S,) whether it is seen again with no gap. The last is False, so index -1 is too."""
        steps = np.diff(self.time)
        is_short = steps <= _GAP_INTERVALS * self.interval
        for own, interval in self.slower_clocks:
            is_short[own] = steps[own] <= _GAP_INTERVALS * interval
        return self.followed & np.append(is_short, False)

    @cached_property
    def slower_clocks(self) -> list[tuple[slice, float]]:
        """The steps and the interval of each individual that is sampled evenly, but less often."""
        ends = np.flatnonzero(~self.followed)
        starts = np.append(0, ends[:-1] + 1)
        enough, found = ends - starts >= FEWEST_SAMPLES, []
        for start, end in zip(starts[enough], ends[enough], strict=True):
            if self.time[end] - self.time[start] > 1.5 * self.interval * (end - start):
                steps = np.diff(self.time[start : end + 1])
                # One that is only often lost has some short steps too.
                short, usual, long = np.quantile(steps, [0.02, 0.5, 0.75])
                if 1.5 < usual / self.interval < _SLOWEST_CLOCK and long < 1.5 * short:
                    found.append((slice(start, end), float(usual)))
        return found

    def next_sample(self, at: Indices) -> Indices:
        """The sample that continues each of these, or the same one at a gap or an end."""
        return np.where(self.continues[at], at + 1, at)

    def without(self, at: Indices) -> "Tracks":
        """The tracks without these samples."""
        kept = np.ones(len(self.id), bool)
        kept[at] = False
        ids, time, position = self.id[kept], self.time[kept], self.position[kept]
        return Tracks(ids, time, position, self.row[kept], self.columns)

    def velocity(self, at: Indices) -> NDArray:
        """The file's velocities for these samples, or else central differences.

        Those are one-sided at ends and gaps, and NaN for an individual that is seen only once.
        """
        given = self.columns["velocity"][self.row[at]] if "velocity" in self.columns else None
        if given is not None and not np.isnan(given).any():
            return given
        before, after = at - self._bridged[at - 1], at + self._bridged[at]
        span = self.time[after] - self.time[before]
        travel = self.position[after] - self.position[before]
        derived = travel / np.where(span > 0, span, np.nan)[:, None]
        if given is None:
            return derived
        return np.where(np.isnan(given).any(axis=1, keepdims=True), derived, given)

    @cached_property
    def _bridged(self) -> NDArray[np.bool_]:
        """Like `continues`, but also across the gaps on both sides of a lone sample."""
        alone = ~(self.continues | np.roll(self.continues, 1))
        return self.continues | (self.followed & (alone | np.roll(alone, -1)))

    @cached_property
    def _last_before_change(self) -> Indices:
        """The samples after which there is a change between moving and resting, and both ends."""
        moves = in_blocks(lambda at: np.nan_to_num(self.velocity(at)).any(axis=1), len(self.id))
        return np.concatenate([[-1], np.flatnonzero(moves[1:] != moves[:-1]), [len(moves) - 1]])

    def moves_around(self, at: Indices) -> list[NDArray]:
        """For samples at rest, the velocity with which each last moved, and will next. Or zero."""
        changes = self._last_before_change
        which = np.searchsorted(changes, at)
        found = []
        for other in changes[which - 1], changes[which] + 1:
            other = other.clip(0, len(self.id) - 1)
            own = self.id[other] == self.id[at]
            found.append(np.where(own[:, None], np.nan_to_num(self.velocity(other)), 0))
        return found


def gather(rows: Rows, point_ids: NDArray | None = None) -> Tracks:
    """Take the tracks out of sorted rows. With `point_ids`, each point is an individual."""
    if point_ids is None:  # Each row is a sample already.
        ids, time, position = rows.pop("id"), rows.pop("time"), rows.pop("position")[:, 0]
        return Tracks(ids, time, position, np.arange(len(ids), dtype=np.int32), rows)
    seen = is_seen(rows)
    counts = np.count_nonzero(seen, axis=0)
    row = np.concatenate([np.flatnonzero(column).astype(np.int32) for column in seen.T])
    points = rows.pop("position")
    # Whole pixels are short in a file, and float32 holds them exactly in half the memory.
    exact = all(map(_are_small_and_whole, points.swapaxes(0, 1)))
    position = np.empty((len(row), points.shape[2]), np.float32 if exact else np.float64)
    for point, end in enumerate(np.cumsum(counts)):
        for axis in range(points.shape[2]):
            position[end - counts[point] : end, axis] = points[:, point, axis][seen[:, point]]
    del points, rows["id"]
    return Tracks(np.repeat(point_ids, counts), rows.pop("time")[row], position, row, rows)


def tracks_reader(
    path: Path,
    tracks: Tracks,
    up: str,
    metadata: Metadata | None = None,
    tribes: Sequence[str] = ("tracks",),
    states: Sequence[str] = ("moving",),
) -> FrameReader:
    """Sort samples into frames. With no `metadata`, they are centred and given a fitted stage."""
    times = np.unique(tracks.time)
    resampled = bool(tracks.slower_clocks) or not _shares_one_clock(tracks, times)
    sample, time = None, tracks.time
    if resampled:
        sample, time = _even_clock(tracks)
        message = "%s: its clocks differ, so it is resampled at %.4g Hz."
        log.info(message, path, 1 / tracks.interval)
        times = np.unique(time)
    order: Indices = np.argsort(time)
    starts = np.append(np.searchsorted(time, times, sorter=order), len(order))
    if sample is not None:
        order = sample[order]
    numbered = tracks.columns.pop("tick", None)
    if numbered is None or resampled:
        ticks = np.arange(len(times))
    else:
        ticks = numbered[tracks.row[order[starts[:-1]]]].astype(np.int64)
    del numbered
    upright = UPRIGHT[up][: tracks.position.shape[1]]  # This also gives flat tracks a third axis.

    def frame(index: int) -> Rows:
        at = np.sort(order[starts[index] : starts[index + 1]])
        rows = _frame(tracks, at, times[index] if resampled else None)
        return {name: each @ upright if each.ndim == 2 else each for name, each in rows.items()}

    if metadata is None:
        # In float32, map coordinates would lose their detail.
        tracks.position -= (tracks.position.min(axis=0) + tracks.position.max(axis=0)) / 2
        # The frames that reach farthest show which axes are flat.
        extremes = [tracks.time[axis.argmax()] for axis in tracks.position.T]
        farthest = np.searchsorted(times, extremes)
        indices = {*sample_indices(len(times)), *farthest.clip(0, len(times) - 1)}
        metadata = fitted_metadata(path, list(map(frame, sorted(indices))), tribes, states)
    return FrameReader(times, ticks, frame, metadata)


def _frame(tracks: Tracks, at: Indices, time: float | None) -> Rows:
    """The frame of these samples. Given a `time`, each is carried along its track to it."""
    position, velocity = tracks.position[at], tracks.velocity(at)
    if time is not None:
        following = tracks.next_sample(at)
        span = tracks.time[following] - tracks.time[at]
        fraction = ((time - tracks.time[at]) / np.where(span > 0, span, 1)).clip(0, 1)[:, None]
        position = position + fraction * (tracks.position[following] - position)
        velocity = velocity + fraction * (tracks.velocity(following) - velocity)
    rows = {name: column[tracks.row[at]] for name, column in tracks.columns.items()}
    rows |= {"id": tracks.id[at].astype(np.int64), "position": position, "velocity": velocity}
    rows["heading"] = heading = np.nan_to_num(rows.get("heading", velocity))
    # At rest an animal keeps its heading. Until it moves, it is drawn facing the way it will go.
    resting = ~heading.any(axis=1)
    if "heading" not in tracks.columns and resting.any():
        rows["facing"] = heading.copy()
        heading[resting], rows["facing"][resting] = tracks.moves_around(at[resting])
    return rows


def _shares_one_clock(tracks: Tracks, times: NDArray) -> bool:
    """False if others were sampled between two successive samples of some individual."""

    def skips_an_instant(at: Indices) -> NDArray[np.bool_]:
        start, end = tracks.time[at], tracks.time[at + 1]
        successive = tracks.followed[at] & (end - start <= 1.5 * tracks.interval)
        return successive & (np.searchsorted(times, end) - np.searchsorted(times, start) > 1)

    return not any(skips_an_instant(at).any() for at in blocks(len(tracks.id) - 1))


def _even_clock(tracks: Tracks) -> tuple[Indices, NDArray[np.float64]]:
    """Each individual at each tick of a clock that fits the samples: its sample, and the time."""
    start, interval, count = tracks.time.min(), tracks.interval, len(tracks.id)
    # The ticks fall at the circular mean of the samples' places within an interval.
    phases = (2j * np.pi * (tracks.time[at] - start) / interval for at in blocks(count))
    start += interval * np.angle(sum(np.exp(each).sum() for each in phases)) / (2 * np.pi)

    # A sample serves the ticks up to the next sample. A track's ends reach half a tick further.
    def first_tick(at: Indices) -> NDArray[np.float64]:
        reach = np.where(tracks.continues[at - 1], 0, 0.5)
        return np.ceil((tracks.time[at] - start) / interval - reach)

    def ticks_served(at: Indices) -> Indices:
        reach = np.where(tracks.continues[at], 0, 0.5)
        stop = np.ceil((tracks.time[tracks.next_sample(at)] - start) / interval + reach)
        return (stop - first_tick(at)).astype(np.int8)

    sample = np.repeat(np.arange(count, dtype=np.int32), in_blocks(ticks_served, count))

    def times(at: Indices) -> NDArray[np.float64]:
        served_before = at - np.searchsorted(sample, sample[at])
        return start + (first_tick(sample[at]) + served_before) * interval

    return sample, in_blocks(times, len(sample))


def _are_small_and_whole(values: NDArray) -> bool:
    return not ((np.abs(values) > 1e6).any() or (values % 1 > 0).any())
