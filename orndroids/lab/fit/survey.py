"""Reading tracks for a fit: their count, plane, scales and group measures, and their samples."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.frame import Frame, Plane
from orndroids.formats.trajectory import Trajectory, into_plane
from orndroids.lab.measures import Measures
from orndroids.lab.motion import Samples, in_stretches, make_samples
from orndroids.scene import Scene
from orndroids.world.space import FLAT_AXIS

SPACING = "nearest_neighbour_distance"
MATCHED = "polarization", "milling", "speed", SPACING, "radius"
_HELD_OUT = 0.25  # The share of the samples, at the end, that the fit never sees.
_PROBES = 48  # frames that are measured
_LONGEST_STEP = 64  # frames
_SHORTEST_STRETCH = 16  # steps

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
        self.means = mean_measures(settled)
        by_tribe = [np.bincount(frame.tribe, minlength=len(frame.stage.tribes)) for frame in frames]
        self.counts = np.median(by_tribe, axis=0).round().astype(int).clip(1)
        if not self.means.get("speed"):
            raise InputError(f"{tracks.path}: nothing moves in it, so there is nothing to fit.")
        self.speed = self.means["speed"]
        width = np.ptp(points, axis=0).max()
        self.spacing = self.means.get(SPACING) or width / 10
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

    def samples(self, span: range, most_rows: float, most_steps: float) -> Samples:
        """Samples of a span of frames or, if it is too long, of a few stretches across it."""
        steps = int(max(min(most_rows // self.counts.sum(), most_steps), _SHORTEST_STRETCH))
        stretches = int(np.clip(steps // (3 * _SHORTEST_STRETCH), 1, 4))
        indices = in_stretches(span, steps, self.block, stretches)
        return make_samples(map(self.frame, indices), self.stage, self.interval, self.block)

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
            tried = make_samples(map(frame, span), self.stage, self.interval, block)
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


def mean_measures(frames: Iterable[Frame]) -> Means:
    """The means, over frames and tribes, of those measures that a fit matches and can find."""
    tribes = [Measures(frame, tribe) for frame in frames for tribe in np.unique(frame.tribe)]
    means = {}
    for name in MATCHED:
        if known := [value for tribe in tribes if (value := _measure(tribe, name)) is not None]:
            means[name] = float(np.mean(known))
    return means


def _measure(tribe: Measures, name: str) -> float | None:
    if tribe.count < 2 and name != "speed":
        return None
    if name == "radius":
        return float(np.median(np.linalg.norm(tribe.offsets, axis=1)))
    return getattr(tribe, name)


def significant(value: Any, digits: int = 3) -> Any:
    """A float rounded to so many significant figures. Anything else is left as it is."""
    return float(f"{value:.{digits}g}") if isinstance(value, float | np.floating) else value
