"""What can be read straight off some tracks: their count, plane, scales and group measures."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.frame import Frame, Plane
from orndroids.lab.fit.samples import Samples, sample
from orndroids.lab.measures import Measures
from orndroids.scene import Scene
from orndroids.trajectory import Trajectory
from orndroids.trajectory.coordinates import into_plane
from orndroids.world.space import FLAT_AXIS

MATCHED = "polarization", "milling", "speed", "nearest_neighbour_distance", "radius"
HELD_OUT = 0.25  # The share of the samples, at the end, that the fit never sees.
_PROBES = 48  # frames that are measured
_LONGEST_STEP = 64  # frames
_SHORTEST_STRETCH = 16  # steps

Summary = dict[str, list[float]]  # Each of MATCHED, at those instants when it has a value.
Means = dict[str, float]


def summarise(frames: Iterable[Frame]) -> Summary:
    """The measures that a fit matches, each as a mean over the tribes."""
    summary: Summary = {name: [] for name in MATCHED}
    for frame in frames:
        tribes = [Measures(frame, tribe) for tribe in np.unique(frame.tribe)]
        for name, series in summary.items():
            known = [value for tribe in tribes if (value := _measure(tribe, name)) is not None]
            series += [float(np.mean(known))] if known else []
    return summary


def _measure(tribe: Measures, name: str) -> float | None:
    if tribe.count < 2 and name != "speed":
        return None
    if name == "radius":
        return float(np.median(np.linalg.norm(tribe.offsets, axis=1)))
    return getattr(tribe, name)


def means(summary: Summary) -> Means:
    return {name: float(np.mean(series)) for name, series in summary.items() if series}


class Survey:
    """Tracks, laid in the plane that the scene will have, and split into `seen` and `unseen`.

    `start` may say what the tracks cannot: that the world wraps, or stands upright.
    """

    def __init__(self, tracks: Trajectory, start: Scene | None) -> None:
        if len(tracks) < 3:
            raise InputError(
                f"{tracks.path}: a fit needs 3 frames or more, and it has {len(tracks)}."
            )
        self.tracks, self.interval = tracks, float(np.median(np.diff(tracks.times)))
        everything = range(len(tracks))
        probes = [tracks[index] for index in spread(everything, _PROBES)]
        counts = np.array([len(frame.id) for frame in probes])
        points = np.concatenate([frame.position for frame in probes]).astype(float)
        if not len(points) or not np.ptp(points, axis=0).any():
            raise InputError(f"{tracks.path}: nothing moves in it, so there is nothing to fit.")
        self._place(points, start)

        share = np.mean(np.cumsum(counts) <= (1 - HELD_OUT) * counts.sum())
        split = max(round(share * len(tracks)), 3)
        self.seen, self.unseen = everything[:split], everything[split:]
        frames = [self.frame(index) for index in spread(self.seen, _PROBES)]
        self.summary = summarise(frames[len(frames) // 4 :])  # A flock may need to settle first.
        self.counts = np.median(
            [np.bincount(f.tribe, minlength=len(f.stage.tribes)) for f in frames], 0
        )
        self.counts = self.counts.round().astype(int).clip(1)
        found = means(self.summary)
        if not found.get("speed"):
            raise InputError(f"{tracks.path}: nothing moves in it, so there is nothing to fit.")
        self.speed = found["speed"]
        self.spacing = found.get("nearest_neighbour_distance") or np.ptp(points, axis=0).max() / 10
        self.block = self._choose_block()

    def _place(self, points: np.ndarray, start: Scene | None) -> None:
        stage, widths = self.tracks.stage, points.std(axis=0)
        thin = widths <= 0.02 * widths.max()  # Noise may have been added along a flat axis too.
        self._own_plane: Plane = "xy" if thin[2] else "xz" if thin[1] else "none"
        self.plane: Plane = "none" if self._own_plane == "none" else "xz"
        if self._own_plane == "xy" and not self.tracks.metadata.is_tracks:
            self.plane = "xy"
        if start and self.plane != "none" != start.world.plane:
            self.plane = start.world.plane
        self.free = np.array([axis != FLAT_AXIS[self.plane] for axis in range(3)], np.float32)
        if start and start.world.edges == "wrap" and stage.edges != "wrap":
            stage = replace(stage, edges="wrap", size=start.stage.size)
        self.stage = replace(stage, plane=self.plane, lattice=())

    def frame(self, index: int) -> Frame:
        frame, turn = self.tracks[index], into_plane(self._own_plane, self.plane) * self.free
        turned = {name: getattr(frame, name) @ turn for name in ("position", "velocity", "heading")}
        return replace(frame, **turned, stage=self.stage)

    def samples(self, span: range, most_rows: int, most_steps: int) -> Samples:
        """Of all the frames in a span or, if they are too many, of a few stretches across it."""
        steps = max(min(most_rows // self.counts.sum(), most_steps), _SHORTEST_STRETCH)
        if len(span) > steps * self.block:
            stretches = int(np.clip(steps // (3 * _SHORTEST_STRETCH), 1, 4))
            length = steps // stretches * self.block
            starts = np.linspace(0, len(span) - length, 2 * stretches + 1)[1::2].astype(int)
            indices = [index for first in starts for index in span[first : first + length]]
        else:
            indices = list(span)
        return sample(map(self.frame, indices), self.stage, self.interval, self.block)

    def _choose_block(self) -> int:
        """How many frames make a step: enough that the motion outweighs the positions' noise."""
        most = int(np.clip(len(self.seen) // _SHORTEST_STRETCH, 1, _LONGEST_STEP))
        middle, frame = len(self.seen) // 2, cache(self.frame)
        for block in sorted({round(1.2**power) for power in range(24)} & {*range(1, most)}):
            half = block * int(np.clip(5000 // self.counts.sum(), 3, 40))
            span = self.seen[max(middle - half, 0) : middle + half]
            tried = sample(map(frame, span), self.stage, self.interval, block)
            travel = self.speed * tried.interval / self.spacing
            if not (rows := tried.history(1)).size or travel > 0.7:
                return block
            now, last = tried.own_acceleration[rows]
            turn = np.median(np.linalg.norm(now, axis=1)) * tried.interval / self.speed
            # Second differences of pure noise have a correlation of -2/3 from step to step.
            if (now * last).sum() > -0.25 * (now * now).sum() and (travel > 0.2 or turn > 0.1):
                return block
        return most


def spread(span: range, count: int) -> list[int]:
    """Up to `count` evenly spaced members of a span."""
    places = np.linspace(0, len(span) - 1, min(count, len(span)))
    return [span[round(place)] for place in places]
