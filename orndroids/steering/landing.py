"""Landing on the ground or on top of obstacles."""

import math
from typing import Annotated, ClassVar

import numpy as np
from pydantic import AfterValidator

from orndroids.base.columns import Column
from orndroids.base.frame import Floats
from orndroids.base.settings import Length, normalise_key, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.records import Targets
from orndroids.orns.group import Group
from orndroids.senses.sensors import ENTERED, gap_below
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.goals import Approach, approach
from orndroids.world.places import PlaceReference
from orndroids.world.space import FLOORS

LANDING_SPOT = Column("landing_spot", shape=(3,))
SPOT_CHOSEN = Column("spot_chosen", np.int64, initial=-1, resets="scatter")  # A tick.
_SURFACES = "anything", "ground", "obstacles"
_LEVEL = np.array([1, 0, 1], np.float32)
_GLIDE = 0.6  # The tangent of the final approach.
_PATIENCE = 10.0  # Seconds, after which one whose way is still blocked chooses another spot.


def _surface(name: str) -> str:
    return normalise_key(name) if normalise_key(name) in _SURFACES else PlaceReference(name)


def _is_blocked(group: Group, points: Floats) -> np.ndarray:
    offsets = group.world.shortest(points - group.position)
    return group.world.cast(group.position, offsets) < np.linalg.norm(offsets, axis=1)


class Land(Behaviour):
    """Choose a spot, and glide down to it. The sensor `grounded` says when it is there."""

    replaces_reflexes: ClassVar[tuple[str, ...]] = ("obstacles", "boundary")

    weight: float = setting(4.0, "How fast it comes round.", unit="1/s", ge=0, le=MAX_WEIGHT)
    on: Annotated[str, AfterValidator(_surface)] = setting(
        "anything", '"ground", the tops of "obstacles", "anything", or the name of a place.'
    )
    pace: float = setting(0.8, "The wished speed, as a share of max_speed.", gt=0, le=1)
    slowing: Length = setting(3.0, "The distance at which it starts to slow.", unit="units")

    def force(self, group: Group) -> Floats:
        if group.world.flat_axis == 1 and self.on in _SURFACES:
            return -group.velocity  # A level world is all ground.
        spots, chosen = LANDING_SPOT.of(group.owner), SPOT_CHOSEN.of(group.owner)
        if len(new := group.where(group.get(chosen) < group.get(ENTERED))):
            new.set(spots, self._choose(new))
            new.set(chosen, group.tick)
        aim = group.get(spots)
        away = np.linalg.norm(group.world.shortest(aim - group.position) * _LEVEL, axis=1)
        aim[:, 1] += np.minimum(_GLIDE * away, self.slowing)
        if (blocked := _is_blocked(group, aim)).any():
            detouring = group.where(blocked)
            aim[blocked] = self._detour(detouring, aim[blocked], away[blocked])
            waited = (group.tick - detouring.get(chosen)) * group.dt
            detouring.where(waited > _PATIENCE).set(chosen, SPOT_CHOSEN.initial)
        index = np.zeros(len(group.bodies.id), np.int32)
        index[group.rows] = np.arange(len(group))
        how = Approach(self.pace, slowing=self.slowing, gain=self.weight)
        return approach(group, Targets(aim, 0 * aim, index, away[:0]), how)

    def _detour(self, group: Group, aim: Floats, away: np.ndarray) -> Floats:
        """Over what is in the way; or first straight up; or before that, out from under it."""
        world, position = group.world, group.position
        aim[:, 1] = world.ceiling + self.slowing + away
        outward = world.shortest(position - aim) * _LEVEL + group.heading * _LEVEL
        outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-9
        is_roofed = np.isfinite(world.cast(position, (0, 1, 0)))[:, None]
        escape = position + self.slowing * np.where(is_roofed, outward, (0, 1, 0))
        return np.where(_is_blocked(group, aim)[:, None], escape, aim)

    def _choose(self, group: Group) -> Floats:
        """(n, 3) where each will stand. With nothing below, it hovers there."""
        world, stream = group.world, group.stream("landing")
        if self.on not in _SURFACES:
            above = world.over(world.places[self.on], stream, group.id)
        else:
            above = self._ahead(group)
            tops = [shape for shape in world.shapes if shape.shape not in FLOORS]
            share = 0.5 if self.on == "anything" and len(tops) < len(world.shapes) else 1
            if tops and self.on != "ground":
                # Long, thin tops are favoured over their area, as birds favour ledges and wires.
                room = np.cumsum([math.hypot(*sorted(top.half_size)[1:]) for top in tops])
                picked = np.searchsorted(room, group.random("perch") * room[-1] / share)
                for number, top in enumerate(tops):
                    above[picked == number] = world.over(top, stream, group.id[picked == number])
        if (buried := world.clearance(above) < 0).any():
            above[buried, 1] = world.ceiling
        gap = gap_below(group, above)
        above[:, 1] -= np.where(np.isfinite(gap), gap, 0)
        return above

    def _ahead(self, group: Group) -> Floats:
        """Points a little ahead of each, over ground that is inside the world."""
        world, points = group.world, group.position
        height = np.nan_to_num(gap_below(group, points), posinf=0)[:, None]
        aside = group.random_directions("landing") * height / 2
        points += (group.heading * self.slowing + aside) * _LEVEL
        if world.soft:
            floor = min(abs(points[:, 1:2] - height).max(), world.radius)
            reach = 0.8 * math.sqrt(world.radius**2 - floor**2)
            out = np.linalg.norm(points * _LEVEL, axis=1)
            scale = reach * (0.6 + 0.4 * group.random("inward")) / np.maximum(out, 1e-6)
            points[:, ::2] *= np.where(out > reach, scale, 1)[:, None]
        return world.shortest(points)
