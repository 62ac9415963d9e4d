"""Tracks as the regression needs them: positions at even steps, and their differences."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from orndroids.core.frame import Frame, Integers, Stage
from orndroids.lab.members import Doubles

_JUMP = 8  # A step that is this many times the usual one is a tracker's slip, or a wrapping edge.


@dataclass(frozen=True, eq=False)
class Samples:
    """A row for each animal at each step, in order of step. What is unknown is NaN."""

    interval: float  # seconds from step to step
    step: Integers
    id: Integers
    tribe: Integers
    position: Doubles  # (S, 3)
    previous: Integers  # the animal's row a step earlier, or -1
    before: Doubles  # (S, 3) its velocity over the last step
    after: Doubles  # (S, 3) and over the next

    def __len__(self) -> int:
        return len(self.id)

    @cached_property
    def acceleration(self) -> Doubles:
        return (self.after - self.before) / self.interval

    @cached_property
    def own_acceleration(self) -> Doubles:
        """(S, 3) less the mean of its tribe, unless it is alone."""
        shared = self.group_means(self.acceleration) * (self.members > 1)[:, None]
        return self.acceleration - shared[self.group]

    @cached_property
    def members(self) -> Integers:
        """(groups,) how many have a known acceleration."""
        return np.bincount(self.group, ~np.isnan(self.acceleration[:, 0]))

    @cached_property
    def speed(self) -> Doubles:
        """(S,) over both steps."""
        return np.linalg.norm(self.after + self.before, axis=1) / 2

    @cached_property
    def top_speed(self) -> float:
        known = self.speed[~np.isnan(self.speed)]
        return float(np.quantile(known, 0.995)) if len(known) else 0.0

    @cached_property
    def frames(self) -> list[slice]:
        """The rows of each step."""
        starts = np.unique(self.step, return_index=True)[1]
        return [slice(*ends) for ends in pairwise([*starts, len(self)])]

    @cached_property
    def group(self) -> Integers:
        """(S,) a number for each tribe at each step."""
        return np.unique(self.step * (self.tribe.max() + 1) + self.tribe, return_inverse=True)[1]

    def group_means(self, values: Doubles) -> Doubles:
        """(groups, 3) means of those (S, 3) values that are known."""
        known = ~np.isnan(values[:, 0])
        sums = [np.bincount(self.group, axis) for axis in np.nan_to_num(values).T]
        return np.transpose(sums) / np.bincount(self.group, known).clip(1)[:, None]

    def velocity(self, lead: float) -> Doubles:
        """(S, 3) `before` moved by a share toward `after`, and with stand-ins where unknown."""
        mixed = self.before + lead * np.nan_to_num(self.after - self.before)
        return np.nan_to_num(np.where(np.isnan(mixed), self.after, mixed))

    def history(self, lags: int) -> Integers:
        """(lags + 1, n) rows with a known acceleration, and under each the same animal's last."""
        known = np.append(~np.isnan(self.acceleration[:, 0]), False)
        rows = np.arange(len(self))[None]
        for _ in range(lags):
            rows = np.vstack([rows, self.previous[rows[-1]]])
        return rows[:, known[rows].all(axis=0)]


def sample(frames: Iterable[Frame], stage: Stage, interval: float, block: int) -> Samples:
    """Average frames that are `interval` apart in blocks of `block`, which lessens their noise."""
    frames = list(frames)
    time = np.concatenate([np.full(len(frame.id), frame.time) for frame in frames])
    ids, tribe, position = (
        np.concatenate([getattr(frame, name) for frame in frames])
        for name in ("id", "tribe", "position")
    )
    order = np.lexsort((time, ids))
    time, ids, tribe, position = (column[order] for column in (time, ids, tribe, position))
    tick = _ticks(time, interval)

    # A track is an unbroken run of one animal's samples, unwrapped.
    moves = stage.wrapped(np.diff(position.astype(float), axis=0, prepend=position[:1]))
    follows = (np.diff(ids, prepend=-1) == 0) & (np.diff(tick, prepend=tick[:1]) == 1)
    lengths = np.linalg.norm(moves, axis=1)
    if follows.any():
        follows &= lengths <= _JUMP * np.quantile(lengths[follows], 0.75)
    track, position = np.cumsum(~follows), position[0] + np.cumsum(moves, axis=0)

    first = np.flatnonzero(~follows | (tick % block == 0))
    whole = np.diff(first, append=len(tick)) == block
    position, time = (np.add.reduceat(a, first)[whole] / block for a in (position, time))
    ids, tribe, track, step = (a[first[whole]] for a in (ids, tribe, track, tick // block))

    follows = np.diff(track, prepend=0) == 0
    before = np.full_like(position, np.nan)
    rows = np.flatnonzero(follows)
    before[rows] = (position[rows] - position[rows - 1]) / (time[rows] - time[rows - 1])[:, None]
    order = np.argsort(step, kind="stable")
    previous = np.where(follows, np.roll(np.argsort(order), 1), -1)
    columns = step, ids, tribe, stage.wrapped(position), previous, before, np.roll(before, -1, 0)
    return Samples(interval * block, *(column[order] for column in columns))


def _ticks(time: Doubles, interval: float) -> NDArray[np.int64]:
    """Each time's frame number. Counting gap by gap lets a clock drift."""
    times, which = np.unique(time, return_inverse=True)
    return np.cumsum(np.rint(np.diff(times, prepend=times[0]) / interval).astype(int))[which]
