"""Steering by curves, which `fit` learns from real animals and which can be written by hand.

Each curve turns one quantity, such as a neighbour's distance, into the strength of one vector,
such as the way to that neighbour. `cues` defines them all, for the behaviour and for the fit.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from statistics import NormalDist
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.orientation import unit
from orndroids.base.settings import KeyProblem, Point, Settings, setting
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Attention, Behaviour

LAGS = 3  # earlier decisions that an Orn remembers
PARTS = "speeding", "turning"
OF_NEIGHBOURS = "toward", "toward_ahead", "match", "match_ahead", "match_radial", "crowding"
OF_TRIBE = "to_tribe", "match_tribe"
SOCIAL_CURVES = OF_NEIGHBOURS + OF_TRIBE
DECISIONS = Column("curve_decisions", shape=(3 * LAGS,), resets="scatter")  # The latest is first.
_STRONGEST = 1e9  # Keeps a force finite, even if `memory` makes it grow without end.

Values = tuple[Annotated[float, Field(ge=-_STRONGEST, le=_STRONGEST)], ...]


class Curve(Settings):
    """Straight lines between points, and level beyond the first and the last."""

    at: Values = setting((0.0,), "The points, in rising order.", min_length=1, max_length=256)
    speeding: Values = setting((), "At each point, the strength along the Orn's heading.")
    turning: Values = setting((), "At each point, the strength across its heading.")

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        if any(later <= earlier for earlier, later in pairwise(self.at)):
            raise KeyProblem(("at",), "each point must be above the one before. Sort them.")
        for name in PARTS:
            if (count := len(getattr(self, name))) not in (0, len(self.at)):
                message = (
                    f"this has {count} values, and `at` has {len(self.at)}. Give one for each."
                )
                raise KeyProblem((name,), message)
        return self

    def read(self, part: str, at: np.ndarray) -> np.ndarray:
        """The values of the "speeding" or "turning" `part`. One that was omitted is 0."""
        values = getattr(self, part)
        return np.interp(at, self.at, values) if values else np.zeros(len(at))


_CHANCES = (0.0005, 0.005, 0.02, *np.linspace(0.05, 0.95, 19).tolist(), 0.98, 0.995, 0.9995)
BELL = Curve(
    at=_CHANCES,
    speeding=tuple(NormalDist().inv_cdf(chance) for chance in _CHANCES),
    turning=tuple(NormalDist().inv_cdf((1 + chance) / 2) for chance in _CHANCES),
)


class Outline:
    """The convex wall round some corners, in the axes that are `free`."""

    def __init__(self, corners: Any, free: Floats) -> None:
        from scipy.spatial import ConvexHull  # Few scenes have an outline, and SciPy loads slowly.

        hull = ConvexHull(np.asarray(corners)[:, free > 0])
        self.normals = np.zeros((len(hull.equations), 3))
        self.normals[:, free > 0] = -hull.equations[:, :-1]
        self.offsets = -hull.equations[:, -1]

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n,) gaps to the nearest side, negative outside, and its (n, 3) inward normals."""
        gaps = self.offsets + sum(points[:, [axis]] * self.normals[:, axis] for axis in range(3))
        side = gaps.argmin(axis=1)
        return gaps[np.arange(len(side)), side], self.normals[side]

    def way_in(self, points: np.ndarray) -> np.ndarray:
        """(n, 3) the moves that bring some points within the wall."""
        moves, rows = np.zeros(points.shape), np.arange(len(points))
        for _ in range(3):  # At a corner, a point is beyond several sides.
            gap, inward = self.nearest(points[rows] + moves[rows])
            moves[rows] -= inward * np.minimum(gap, 0)[:, None]
            rows = rows[gap < 0]
        return moves


class Situation(NamedTuple):
    """What n animals sense, as (n, 3) vectors unless it says otherwise."""

    position: np.ndarray
    velocity: np.ndarray
    heading: np.ndarray
    earlier: np.ndarray  # (n, LAGS, 3) accelerations, the latest first
    to_centre: np.ndarray
    outline: Outline | None = None
    tribe: tuple[np.ndarray, np.ndarray] | None = None  # the way to its middle, and its velocity
    pairs: tuple[Integers, np.ndarray, np.ndarray] | None = None  # owner, offset, other's velocity


def cues(now: Situation) -> Iterator[tuple[str, Integers, np.ndarray, np.ndarray]]:
    """For each curve: its name, (m,) whose cues they are, where it is read, and (m, 3) vectors."""
    each = np.arange(len(now.position))
    yield "pace", each, _length(now.velocity), now.heading
    ago = np.tile(np.arange(1, LAGS + 1), len(each))
    yield "memory", each.repeat(LAGS), ago, now.earlier.reshape(-1, 3)
    yield "to_centre", each, _length(now.to_centre), unit(now.to_centre)
    if now.outline:
        gap, inward = now.outline.nearest(now.position)
        leaving = _dot(now.velocity, inward)
        yield "wall", each, gap, inward
        yield "wall_nearing", each, gap, inward * np.maximum(-leaving, 0)
        yield "wall_leaving", each, gap, inward * np.maximum(leaving, 0)
    if now.tribe:
        offset, velocity = now.tribe
        yield "to_tribe", each, _length(offset), unit(offset)
        yield "match_tribe", each, _length(offset), velocity - now.velocity
    if now.pairs:
        owner, offset, velocity = now.pairs
        distance, toward, heading = _length(offset), unit(offset), now.heading[owner]
        ahead, difference = _dot(toward, heading), velocity - now.velocity[owner]
        yield "toward", owner, distance, toward
        yield "toward_ahead", owner, distance, toward * ahead
        yield "match", owner, distance, difference
        yield "match_ahead", owner, distance, difference * ahead
        yield "match_radial", owner, distance, 2 * toward * _dot(difference, toward) - difference
        yield "crowding", owner, distance, heading


def _curve(sentence: str, unit: str = "units/s²") -> Any:
    return setting(None, sentence, unit=unit)


class Curves(Behaviour):
    """Speed up and turn as some curves say. `fit` writes them, and so can you.

    A curve is a table such as `{ at = [0, 2], speeding = [-1, 0], turning = [-4, 0] }`. It is read
    between the points `at`, and multiplies a vector: `speeding` the part along the Orn's heading,
    and `turning` the part across it. The results add up, over all curves and all neighbours.

    Examples
    --------
    Hold a speed of 4, and turn away from neighbours that are nearer than 2:

    >>> pace = {"at": [0, 8], "speeding": [4, -4]}
    >>> Curves(pace=pace, toward={"at": [0, 2], "turning": [-9, 0]}).force(group).shape
    (25, 3)
    """

    interval: float = setting(
        0.1, "The time for which a decision holds, to the nearest tick.", unit="s", gt=0, le=1e6
    )
    nearest: int = setting(6, "How many neighbours count, of any tribe.", ge=1, le=64)
    social: float = setting(1.0, "Multiplies the curves of neighbours and tribe.", ge=0, le=100)
    pace: Curve | None = _curve("By its speed: a push ahead.")
    memory: Curve | None = _curve("By decisions ago, from 1 to 3: the share that it repeats.", "")
    noise: Curve | None = _curve("By its speed: the size of a random push at each decision.")
    noise_shape: Curve | None = _curve(
        "By a chance from 0 to 1: a multiple of `noise`. A turn goes to any side. Omitted: normal.",
        "",
    )
    toward: Curve | None = _curve("By a neighbour's distance: a pull to it. Below 0 it is a push.")
    toward_ahead: Curve | None = _curve(
        "By a neighbour's distance: more pull if it is ahead, and as much less if it is behind."
    )
    match: Curve | None = _curve("By a neighbour's distance: taking up its velocity.", "1/s")
    match_ahead: Curve | None = _curve(
        "By a neighbour's distance: more matching if it is ahead, and less if it is behind.", "1/s"
    )
    match_radial: Curve | None = _curve(
        "By a neighbour's distance: more matching along the line to it, and less across.", "1/s"
    )
    crowding: Curve | None = _curve("By a neighbour's distance: a push ahead, wherever that is.")
    to_tribe: Curve | None = _curve("By the distance to its tribe's middle: a pull to it.")
    match_tribe: Curve | None = _curve(
        "By the distance to its tribe's middle: taking up the tribe's velocity.", "1/s"
    )
    centre: Point = setting((0.0, 0.0, 0.0), "A fixed point, for `to_centre`.", unit="units")
    to_centre: Curve | None = _curve("By the distance to `centre`: a pull to it.")
    outline: tuple[Point, ...] = setting(
        (), "The corners of a convex wall, which stops the Orns.", unit="units", max_length=256
    )
    wall: Curve | None = _curve("By the distance to the wall: a push away from it.")
    wall_nearing: Curve | None = _curve(
        "By the distance to the wall: a push away, times the speed toward it.", "1/s"
    )
    wall_leaving: Curve | None = _curve(
        "By the distance to the wall: a push away, times the speed away from it.", "1/s"
    )

    @field_validator("outline")
    @classmethod
    def _check_outline(cls, corners: tuple[Point, ...]) -> tuple[Point, ...]:
        if corners and _axes_spanned(corners) is None:
            raise ValueError("these corners must enclose a volume, or an area in xz or in xy.")
        return corners

    @cached_property
    def _outline(self) -> Outline | None:
        """Corners in one plane make a wall that goes on for ever across that plane."""
        spanned = _axes_spanned(self.outline) if self.outline else None
        return None if spanned is None else Outline(self.outline, spanned)

    def force(self, group: Group) -> Floats:
        column = DECISIONS.of(group.owner)
        decisions = group.get(column).reshape(-1, LAGS, 3)
        if group.tick % max(round(self.interval / group.dt), 1) == 0:
            decided = self._decide(group, decisions).clip(-_STRONGEST, _STRONGEST)
            decisions = np.concatenate([decided[:, None], decisions[:, :-1]], 1, dtype=np.float32)
            group.set(column, decisions.reshape(len(group), -1))
        force = decisions[:, 0]
        if self._outline:
            reached = group.position + (group.velocity + force * group.dt) * group.dt
            force = force + self._outline.way_in(reached) / group.dt**2
        return force.clip(-_STRONGEST, _STRONGEST).astype(np.float32)

    def _decide(self, group: Group, earlier: Floats) -> np.ndarray:
        """(n, 3) the sum of all the curves, and the noise."""
        now = self._situation(group, earlier)
        sums = {part: np.zeros((len(group), 3)) for part in PARTS}
        for name, owner, at, vectors in cues(now):
            curve, gain = getattr(self, name), self.social if name in SOCIAL_CURVES else 1
            for part in PARTS:
                if curve and getattr(curve, part):
                    strength = gain * curve.read(part, at)
                    for axis in np.flatnonzero(group.world.free):
                        pushes = strength * vectors[:, axis]
                        sums[part][:, axis] += np.bincount(owner, pushes, len(group))
        speeding, turning = _dot(sums["speeding"], now.heading)[:, 0], sums["turning"]
        if self.noise:
            speed, shape = _length(now.velocity), self.noise_shape or BELL
            along, across = (
                self.noise.read(part, speed) * shape.read(part, group.random(part + group.owner))
                for part in PARTS
            )
            side = unit(_across(group.random_directions("side" + group.owner), now.heading))
            speeding += along
            turning += across[:, None] * side
        return (speeding[:, None] * now.heading + _across(turning, now.heading)) * group.world.free

    def _situation(self, group: Group, earlier: Floats) -> Situation:
        position, tribe, pairs = group.position, None, None
        if self._has_any(OF_TRIBE):
            middle, velocity = group.once("tribes' means", _tribe_means)[:, group.tribe]
            tribe = group.world.shortest(middle - position), velocity
        if self._has_any(OF_NEIGHBOURS):
            near = group.neighbours(nearest=self.nearest, tribes="all")
            pairs = near.owner, near.offset, near.velocity
        to_centre = group.world.shortest(self.centre - position) * group.world.free
        own = position, group.velocity, group.heading, earlier
        return Situation(*own, to_centre, self._outline, tribe, pairs)

    def _has_any(self, names: tuple[str, ...]) -> bool:
        return self.social > 0 and any(getattr(self, name) for name in names)

    def add_attention(self, orn: Group, attention: Attention) -> None:
        if self._has_any(OF_NEIGHBOURS):
            near = orn.neighbours(nearest=self.nearest, tribes="all")
            attention.neighbours.update(near.id.tolist())


def _axes_spanned(corners: tuple[Point, ...]) -> Floats | None:
    """(3,) 1 for each axis that they spread along, or None if they enclose nothing."""
    offsets = np.subtract(corners, corners[0])
    spread = np.asarray(offsets.any(axis=0))
    rank = np.linalg.matrix_rank(offsets, tol=1e-6 * np.abs(offsets).max())
    return spread.astype(np.float32) if spread[0] and rank == spread.sum() > 1 else None


def _tribe_means(everyone: Group) -> np.ndarray:
    """(2, tribes, 3) each tribe's middle and mean velocity."""
    everyone = everyone.take(np.argsort(everyone.id))  # The order of rows must change no sum.
    tribe, period, tribes = everyone.tribe, everyone.world.period, len(everyone.tribe_names)

    def mean(values: np.ndarray) -> np.ndarray:
        sums = np.transpose([np.bincount(tribe, axis, tribes) for axis in values.T])
        return sums / np.bincount(tribe, minlength=tribes).clip(1)[:, None]

    middle = mean(everyone.position)
    if period:  # A wrapping face does not tear a circular mean apart.
        angles = everyone.position.astype(float) * (2 * np.pi / period)
        middle = np.arctan2(mean(np.sin(angles)), mean(np.cos(angles))) * (period / 2 / np.pi)
    return np.array([middle, mean(everyone.velocity)])


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(m, 1) the dot product of each pair of rows."""
    return a[:, :1] * b[:, :1] + a[:, 1:2] * b[:, 1:2] + a[:, 2:] * b[:, 2:]


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(_dot(vectors, vectors)[:, 0])


def _across(vectors: np.ndarray, heading: np.ndarray) -> np.ndarray:
    return vectors - heading * _dot(vectors, heading)
