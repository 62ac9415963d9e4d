"""Each animal's motion at even steps, for the fit, the table of forces and the test of interaction.

Velocities are backward differences, so a row's `before` holds nothing of the change that follows.
A track is cut wherever it has a gap or a jump.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Frame, Integers, Stage
from orndroids.base.orientation import unit
from orndroids.lab.measures import Doubles, nearest_tree, own_axes

USUAL_STEP = 0.1  # seconds
_JUMP = 8  # A move that is this many times the usual one is a tracker's slip, or a wrapping edge.


@dataclass(frozen=True, eq=False)
class Samples:
    """A row for each animal at each step, in order of step. What is unknown is NaN."""

    stage: Stage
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
        """(S, 3) the next change of velocity, per second."""
        return (self.after - self.before) / self.interval

    @cached_property
    def axes(self) -> Doubles:
        """(S, 3, 3) unit vectors ahead of each animal, to its right and above it."""
        return own_axes(unit(self.before, otherwise=np.nan), self.stage.plane)

    def in_own_frame(self, vectors: Doubles, rows: Integers | slice = slice(None)) -> Doubles:
        """(rows, …, 3) vectors as their parts ahead, to the right and above."""
        return np.einsum("sij,s...j->s...i", self.axes[rows], vectors)

    @cached_property
    def own_acceleration(self) -> Doubles:
        """(S, 3) the acceleration less the mean of its tribe, unless it is alone."""
        in_company = self.members > 1
        shared = np.where(in_company[:, None], self.group_means(self.acceleration), 0)
        return self.acceleration - shared[self.group]

    @cached_property
    def members(self) -> Integers:
        """(groups,) how many have a known acceleration."""
        return np.bincount(self.group, ~np.isnan(self.acceleration[:, 0]))

    @cached_property
    def top_speed(self) -> float:
        speed = np.linalg.norm(self.after + self.before, axis=1) / 2
        known = speed[~np.isnan(speed)]
        return float(np.quantile(known, 0.995)) if len(known) else 0.0

    @cached_property
    def frames(self) -> list[slice]:
        """The rows of each step."""
        starts = np.unique(self.step, return_index=True)[1]
        return [slice(start, stop) for start, stop in pairwise([*starts, len(self)])]

    @cached_property
    def group(self) -> Integers:
        """(S,) a number for each tribe at each step."""
        codes = self.step * (self.tribe.max() + 1) + self.tribe
        return np.unique(codes, return_inverse=True)[1]

    @cached_property
    def place_in_group(self) -> Doubles:
        """(S, 3) the offset from the first of its `group`, the short way round."""
        first = self.position[np.unique(self.group, return_index=True)[1]]
        return self.stage.wrapped(self.position - first[self.group])

    def group_means(self, values: Doubles) -> Doubles:
        """(groups, 3) means of those (S, 3) values that are known."""
        known = ~np.isnan(values[:, 0])
        sums = [np.bincount(self.group, axis) for axis in np.nan_to_num(values).T]
        return np.transpose(sums) / np.bincount(self.group, known).clip(1)[:, None]

    def velocity(self, lead: float) -> Doubles:
        """(S, 3) `before` interpolated toward `after` by `lead`. Unknown, it is `after` or 0."""
        mixed = self.before + lead * np.nan_to_num(self.after - self.before)
        return np.nan_to_num(np.where(np.isnan(mixed), self.after, mixed))

    def history(self, lags: int) -> Integers:
        """(lags + 1, n) rows, with the same animal's earlier rows below. All have accelerations."""
        known = np.append(~np.isnan(self.acceleration[:, 0]), False)  # The last is for row -1.
        rows = np.arange(len(self))[None]
        for _ in range(lags):
            rows = np.vstack([rows, self.previous[rows[-1]]])
        return rows[:, known[rows].all(axis=0)]

    def headed_history(self, lags: int) -> Integers:
        """The `history` of those rows that have a heading, and so axes of their own."""
        history = self.history(lags)
        return history[:, np.isfinite(self.axes[history[0]]).all(axis=(1, 2))]

    def nearest(self, count: int) -> tuple[Integers, Doubles]:
        """(S, count) rows of the nearest others, of any tribe, and (S, count, 3) offsets to them.

        The nearest is first. Where a step has too few animals, a row is -1 and its offset NaN.
        """
        others = np.full((len(self), count), -1)
        for rows in self.frames:
            present = rows.stop - rows.start
            found = min(count, present - 1)
            if found:
                tree = nearest_tree(self.position[rows], self.stage)
                _, index = tree.query(tree.data[:present], k=range(2, found + 2))
                others[rows, :found] = rows.start + index % present
        offsets = self.stage.wrapped(self.position[others] - self.position[:, None])
        offsets[others < 0] = np.nan
        return others, offsets

    @cached_property
    def spacing(self) -> float:
        """The median distance to the nearest other, or 0 if nobody has company."""
        distance = np.linalg.norm(self.nearest(1)[1], axis=2)
        distance = distance[np.isfinite(distance)]
        return float(np.median(distance)) if len(distance) else 0.0

    def time_blocks(self, rows: Integers, count: int) -> Integers:
        """For each of some rows, which of `count` equally full spans of time it is in."""
        step = self.step[rows]
        return np.searchsorted(np.sort(step), step) * count // max(len(step), 1)


def usual_block(interval: float) -> int:
    """How many frames, `interval` seconds apart, make a step of about USUAL_STEP."""
    return max(1, round(USUAL_STEP / interval)) if interval else 1


def in_stretches(span: range, steps: int, block: int, stretches: int) -> Sequence[int]:
    """A span of frames or, if it has more than `steps` blocks, so many stretches across it."""
    if len(span) <= steps * block:
        return span
    length = steps // stretches * block
    starts = np.linspace(0, len(span) - length, 2 * stretches + 1)[1::2].astype(int)
    return [index for first in starts for index in span[first : first + length]]


def make_samples(
    frames: Iterable[Frame], stage: Stage, interval: float, block: int, only: int | None = None
) -> Samples:
    """Average frames that are `interval` apart in blocks of `block`, which lessens their noise.

    `only` is a tribe to take alone.
    """
    frames = list(frames)
    order, ids, time, tick, position, follows = unbroken_tracks(frames, stage, interval)
    tribe = np.concatenate([frame.tribe for frame in frames])[order]
    track = np.cumsum(~follows)

    # A step is the mean of one whole block of a track.
    starts = np.flatnonzero(~follows | (tick % block == 0))
    whole = np.diff(starts, append=len(tick)) == block
    if only is not None:
        whole &= tribe[starts] == only
    position = np.add.reduceat(position, starts)[whole] / block
    time = np.add.reduceat(time, starts)[whole] / block
    kept = starts[whole]
    ids, tribe, track, step = ids[kept], tribe[kept], track[kept], tick[kept] // block

    follows = np.append(False, (np.diff(track) == 0) & (np.diff(step) == 1))[: len(step)]
    before = np.full_like(position, np.nan)
    rows = np.flatnonzero(follows)
    before[rows] = (position[rows] - position[rows - 1]) / (time[rows] - time[rows - 1])[:, None]
    after = np.roll(before, -1, axis=0)

    order = np.argsort(step, kind="stable")
    new_row = np.argsort(order)
    previous = np.where(follows, np.roll(new_row, 1), -1)
    return Samples(
        stage=stage,
        interval=interval * block,
        step=step[order],
        id=ids[order],
        tribe=tribe[order],
        position=stage.wrapped(position)[order],
        previous=previous[order],
        before=before[order],
        after=after[order],
    )


class Tracks(NamedTuple):
    """The rows of some frames, in order of id and then of time."""

    order: Integers  # where each lies among the frames' rows, laid end to end
    id: Integers
    time: Doubles
    tick: Integers  # its frame's number on an even clock
    position: Doubles  # (S, 3) without wrapping
    follows: np.ndarray  # whether it continues the row before, with no gap and no jump


def unbroken_tracks(frames: Sequence[Frame], stage: Stage, interval: float) -> Tracks:
    """Join frames that are `interval` apart into tracks."""
    time = np.concatenate([np.full(len(frame.id), frame.time) for frame in frames])
    ids = np.concatenate([frame.id for frame in frames])
    order = np.lexsort((time, ids))
    time, ids = time[order], ids[order]
    position = np.concatenate([frame.position for frame in frames])[order]
    tick = _ticks(time, interval)
    moves = stage.wrapped(np.diff(position.astype(float), axis=0, prepend=position[:1]))
    follows = (np.diff(ids, prepend=-1) == 0) & (np.diff(tick, prepend=tick[:1]) == 1)
    lengths = np.linalg.norm(moves, axis=1)
    moving = lengths[follows & (lengths > 0)]
    if len(moving):
        follows &= lengths <= _JUMP * np.quantile(moving, 0.75)
    return Tracks(order, ids, time, tick, position[:1] + np.cumsum(moves, axis=0), follows)


def _ticks(time: Doubles, interval: float) -> Integers:
    """Each time's frame number. Counting gap by gap lets a clock drift."""
    times, which = np.unique(time, return_inverse=True)
    gaps = np.rint(np.diff(times, prepend=times[:1]) / interval).astype(int)
    return np.cumsum(gaps)[which]
