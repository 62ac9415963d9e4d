"""Reading tracks for a fit.

A `Survey` has their count, plane, scales and group measures. It gives `Samples`, which are their
positions at even steps, with the velocities and accelerations that the regression needs.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.base.frame import Frame, Integers, Plane, Stage
from orndroids.formats.trajectory import Trajectory, into_plane
from orndroids.lab.measures import Doubles, Measures
from orndroids.scene import Scene
from orndroids.world.space import FLAT_AXIS

MATCHED = "polarization", "milling", "speed", "nearest_neighbour_distance", "radius"
_HELD_OUT = 0.25  # The share of the samples, at the end, that the fit never sees.
_PROBES = 48  # frames that are measured
_LONGEST_STEP = 64  # frames
_SHORTEST_STRETCH = 16  # steps
_JUMP = 8  # A step that is this many times the usual one is a tracker's slip, or a wrapping edge.

MeasureSeries = dict[str, list[float]]  # Each of MATCHED, at those instants when it has a value.
Means = dict[str, float]


class Survey:
    """Tracks, laid in the plane that the scene will have, and split into `seen` and `unseen`.

    `start` may say what the tracks cannot: that the world wraps, or stands upright.
    """

    def __init__(self, tracks: Trajectory, start: Scene | None) -> None:
        if len(tracks) < 3:
            raise InputError(
                f"{tracks.path}: a fit needs 3 frames or more, and it has {len(tracks)}."
            )
        self.tracks = tracks
        self.interval = float(np.median(np.diff(tracks.times)))
        everything = range(len(tracks))
        probes = [tracks[index] for index in evenly_spaced(everything, _PROBES)]
        counts = np.array([len(frame.id) for frame in probes])
        points = np.concatenate([frame.position for frame in probes]).astype(float)
        if not len(points) or not np.ptp(points, axis=0).any():
            raise InputError(f"{tracks.path}: nothing moves in it, so there is nothing to fit.")
        self._choose_stage(points, start)

        share = np.mean(np.cumsum(counts) <= (1 - _HELD_OUT) * counts.sum())
        split = max(round(share * len(tracks)), 3)
        self.seen, self.unseen = everything[:split], everything[split:]
        frames = [self.frame(index) for index in evenly_spaced(self.seen, _PROBES)]
        settled = frames[len(frames) // 4 :]  # A flock may need to settle first.
        self.series = measure_frames(settled)
        self.means = means(self.series)
        by_tribe = [np.bincount(frame.tribe, minlength=len(frame.stage.tribes)) for frame in frames]
        self.counts = np.median(by_tribe, axis=0).round().astype(int).clip(1)
        if not self.means.get("speed"):
            raise InputError(f"{tracks.path}: nothing moves in it, so there is nothing to fit.")
        self.speed = self.means["speed"]
        width = np.ptp(points, axis=0).max()
        self.spacing = self.means.get("nearest_neighbour_distance") or width / 10
        self.block = self._choose_block()

    def _choose_stage(self, points: np.ndarray, start: Scene | None) -> None:
        """Set `plane` and `stage`, and `free`, which is 1 along each axis in which Orns move."""
        stage, widths = self.tracks.stage, points.std(axis=0)
        thin = widths <= 0.02 * widths.max()  # Noise may have been added along a flat axis too.
        self._own_plane: Plane = "none"
        if thin[2]:
            self._own_plane = "xy"
        elif thin[1]:
            self._own_plane = "xz"
        self.plane: Plane = "none" if self._own_plane == "none" else "xz"
        if self._own_plane == "xy" and not self.tracks.metadata.is_tracks:
            self.plane = "xy"
        if start and self.plane != "none" and start.world.plane != "none":
            self.plane = start.world.plane
        self.free = np.array([axis != FLAT_AXIS[self.plane] for axis in range(3)], np.float32)
        if start and start.world.edges == "wrap" and stage.edges != "wrap":
            stage = replace(stage, edges="wrap", size=start.stage.size)
        self.stage = replace(stage, plane=self.plane, lattice=())

    def frame(self, index: int) -> Frame:
        """One of the tracks' frames, turned into the scene's plane."""
        frame = self.tracks[index]
        turn = into_plane(self._own_plane, self.plane) * self.free
        turned = {name: getattr(frame, name) @ turn for name in ("position", "velocity", "heading")}
        return replace(frame, **turned, stage=self.stage)

    def samples(self, span: range, most_rows: int, most_steps: int) -> "Samples":
        """Samples of a span of frames or, if it is too long, of a few stretches across it."""
        steps = max(min(most_rows // self.counts.sum(), most_steps), _SHORTEST_STRETCH)
        if len(span) > steps * self.block:
            stretches = int(np.clip(steps // (3 * _SHORTEST_STRETCH), 1, 4))
            length = steps // stretches * self.block
            starts = np.linspace(0, len(span) - length, 2 * stretches + 1)[1::2].astype(int)
            indices = [index for first in starts for index in span[first : first + length]]
        else:
            indices = list(span)
        return _make_samples(map(self.frame, indices), self.stage, self.interval, self.block)

    def _choose_block(self) -> int:
        """How many frames make a step: enough that the motion outweighs the positions' noise."""
        most = int(np.clip(len(self.seen) // _SHORTEST_STRETCH, 1, _LONGEST_STEP))
        middle = len(self.seen) // 2
        frame = cache(self.frame)
        for block in sorted({round(1.2**power) for power in range(24)}):
            if block >= most:
                break
            half = block * int(np.clip(5000 // self.counts.sum(), 3, 40))
            span = self.seen[max(middle - half, 0) : middle + half]
            tried = _make_samples(map(frame, span), self.stage, self.interval, block)
            travel = self.speed * tried.interval / self.spacing  # spacings in a step
            rows = tried.history(1)
            if not rows.size or travel > 0.7:
                return block
            now, last = tried.own_acceleration[rows]
            turn = np.median(np.linalg.norm(now, axis=1)) * tried.interval / self.speed
            # Second differences of pure noise have a correlation of -2/3 from step to step.
            above_noise = (now * last).sum() > -0.25 * (now * now).sum()
            if above_noise and (travel > 0.2 or turn > 0.1):
                return block
        return most


def evenly_spaced(span: range, count: int) -> list[int]:
    """Up to `count` evenly spaced members of a span."""
    places = np.linspace(0, len(span) - 1, min(count, len(span)))
    return [span[round(place)] for place in places]


def measure_frames(frames: Iterable[Frame]) -> MeasureSeries:
    """The measures that a fit matches, each as a mean over the tribes."""
    measured: MeasureSeries = {name: [] for name in MATCHED}
    for frame in frames:
        tribes = [Measures(frame, tribe) for tribe in np.unique(frame.tribe)]
        for name, series in measured.items():
            values = [_measure(tribe, name) for tribe in tribes]
            known = [value for value in values if value is not None]
            if known:
                series.append(float(np.mean(known)))
    return measured


def _measure(tribe: Measures, name: str) -> float | None:
    if tribe.count < 2 and name != "speed":
        return None
    if name == "radius":
        return float(np.median(np.linalg.norm(tribe.offsets, axis=1)))
    return getattr(tribe, name)


def means(measured: MeasureSeries) -> Means:
    return {name: float(np.mean(series)) for name, series in measured.items() if series}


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
        """(S, 3) the acceleration less the mean of its tribe, unless it is alone."""
        in_company = self.members > 1
        shared = np.where(in_company[:, None], self.group_means(self.acceleration), 0)
        return self.acceleration - shared[self.group]

    @cached_property
    def members(self) -> Integers:
        """(groups,) how many have a known acceleration."""
        return np.bincount(self.group, ~np.isnan(self.acceleration[:, 0]))

    @cached_property
    def speed(self) -> Doubles:
        """(S,) the speed over both steps."""
        return np.linalg.norm(self.after + self.before, axis=1) / 2

    @cached_property
    def top_speed(self) -> float:
        known = self.speed[~np.isnan(self.speed)]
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


def _make_samples(frames: Iterable[Frame], stage: Stage, interval: float, block: int) -> Samples:
    """Average frames that are `interval` apart in blocks of `block`, which lessens their noise."""
    frames = list(frames)
    time = np.concatenate([np.full(len(frame.id), frame.time) for frame in frames])
    ids = np.concatenate([frame.id for frame in frames])
    tribe = np.concatenate([frame.tribe for frame in frames])
    position = np.concatenate([frame.position for frame in frames])
    order = np.lexsort((time, ids))
    time, ids, tribe, position = time[order], ids[order], tribe[order], position[order]
    tick = _ticks(time, interval)

    # A track is an unbroken run of one animal's samples, unwrapped.
    moves = stage.wrapped(np.diff(position.astype(float), axis=0, prepend=position[:1]))
    follows = (np.diff(ids, prepend=-1) == 0) & (np.diff(tick, prepend=tick[:1]) == 1)
    lengths = np.linalg.norm(moves, axis=1)
    if follows.any():
        follows &= lengths <= _JUMP * np.quantile(lengths[follows], 0.75)
    track = np.cumsum(~follows)
    position = position[0] + np.cumsum(moves, axis=0)

    # A step is the mean of one whole block of a track.
    starts = np.flatnonzero(~follows | (tick % block == 0))
    whole = np.diff(starts, append=len(tick)) == block
    position = np.add.reduceat(position, starts)[whole] / block
    time = np.add.reduceat(time, starts)[whole] / block
    kept = starts[whole]
    ids, tribe, track, step = ids[kept], tribe[kept], track[kept], tick[kept] // block

    follows = np.diff(track, prepend=0) == 0
    before = np.full_like(position, np.nan)
    rows = np.flatnonzero(follows)
    before[rows] = (position[rows] - position[rows - 1]) / (time[rows] - time[rows - 1])[:, None]
    after = np.roll(before, -1, axis=0)

    order = np.argsort(step, kind="stable")
    new_row = np.argsort(order)
    previous = np.where(follows, np.roll(new_row, 1), -1)
    return Samples(
        interval=interval * block,
        step=step[order],
        id=ids[order],
        tribe=tribe[order],
        position=stage.wrapped(position)[order],
        previous=previous[order],
        before=before[order],
        after=after[order],
    )


def _ticks(time: Doubles, interval: float) -> NDArray[np.int64]:
    """Each time's frame number. Counting gap by gap lets a clock drift."""
    times, which = np.unique(time, return_inverse=True)
    gaps = np.rint(np.diff(times, prepend=times[0]) / interval).astype(int)
    return np.cumsum(gaps)[which]
