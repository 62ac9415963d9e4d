"""Landing on the ground or on top of obstacles."""

import math
from typing import Annotated, ClassVar

import numpy as np
from pydantic import AfterValidator

from orndroids.base.columns import Column
from orndroids.base.frame import Floats
from orndroids.base.settings import Length, normalise_key, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.orns.group import Group
from orndroids.senses.sensors import ENTERED, gap_below
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.goals import Approach, approach, still_targets
from orndroids.world.places import PlaceReference
from orndroids.world.space import FLOORS

HORIZONTAL = np.array([1, 0, 1], np.float32)  # Multiply by it to drop the height.
_SPOT = Column("landing_spot", shape=(3,))
_SPOT_CHOSEN = Column("spot_chosen", np.int64, initial=-1, resets="scatter")  # A tick.
_SURFACES = "anything", "ground", "obstacles"
_GLIDE = 0.6  # The tangent of the final approach.
_PATIENCE = 10.0  # Seconds, after which one whose way is still blocked chooses another spot.


def _read_surface(name: str) -> str:
    return normalise_key(name) if normalise_key(name) in _SURFACES else PlaceReference(name)


class Land(Behaviour):
    """Choose a spot, and glide down to it. The sensor `grounded` says when it is there.

    Examples
    --------
    >>> ground = {"shape": "ground", "centre": (0, -5, 0)}
    >>> scene = Scene(obstacles=[ground], steering=[Land(on="ground")])
    """

    replaces_reflexes: ClassVar[tuple[str, ...]] = ("obstacles", "boundary")

    weight: float = setting(4.0, "How fast it comes round.", unit="1/s", ge=0, le=MAX_WEIGHT)
    on: Annotated[str, AfterValidator(_read_surface)] = setting(
        "anything", '"ground", the tops of "obstacles", "anything", or the name of a place.'
    )
    pace: float = setting(0.8, "The wished speed, as a share of max_speed.", gt=0, le=1)
    slowing: Length = setting(3.0, "The distance at which it starts to slow.", unit="units")

    def force(self, group: Group) -> Floats:
        if group.world.flat_axis == 1 and self.on in _SURFACES:
            return -group.velocity  # A level world is all ground.
        spot, chosen_at = _SPOT.of(group.owner), _SPOT_CHOSEN.of(group.owner)
        choosing = group.where(group.get(chosen_at) < group.get(ENTERED))
        if len(choosing):
            choosing.set(spot, self._choose_spots(choosing))
            choosing.set(chosen_at, group.tick)

        # Aim above the spot, and lower as it comes closer.
        aim = group.get(spot)
        distance = np.linalg.norm(group.world.shortest(aim - group.position) * HORIZONTAL, axis=1)
        aim[:, 1] += np.minimum(_GLIDE * distance, self.slowing)
        blocked = _is_blocked(group, aim)
        if blocked.any():
            detouring = group.where(blocked)
            aim[blocked] = self._detour(detouring, aim[blocked], distance[blocked])
            waited = (group.tick - detouring.get(chosen_at)) * group.dt
            detouring.where(waited > _PATIENCE).set(chosen_at, _SPOT_CHOSEN.initial)
        how = Approach(self.pace, slowing=self.slowing, gain=self.weight)
        return approach(group, still_targets(group, aim, np.arange(len(group))), how)

    def _detour(self, group: Group, aim: Floats, distance: np.ndarray) -> Floats:
        """(n, 3) points over what is in the way; or else straight up, or out from under a roof."""
        world, position = group.world, group.position
        aim[:, 1] = world.ceiling + self.slowing + distance
        outward = world.shortest(position - aim) * HORIZONTAL + group.heading * HORIZONTAL
        outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-9
        is_roofed = np.isfinite(world.cast(position, (0, 1, 0)))[:, None]
        escape = position + self.slowing * np.where(is_roofed, outward, (0, 1, 0))
        return np.where(_is_blocked(group, aim)[:, None], escape, aim)

    def _choose_spots(self, group: Group) -> Floats:
        """(n, 3) where each will stand. With nothing below, it hovers there."""
        world = group.world
        if self.on in _SURFACES:
            spots = self._points_ahead(group)
            if self.on != "ground":
                self._move_over_obstacles(group, spots)
        else:
            spots = world.over(world.places[self.on], group.stream("landing"), group.id)
        buried = world.clearance(spots) < 0
        if buried.any():
            spots[buried, 1] = world.ceiling
        gap = gap_below(group, spots)
        spots[:, 1] -= np.where(np.isfinite(gap), gap, 0)
        return spots

    def _move_over_obstacles(self, group: Group, spots: Floats) -> None:
        """Move the spots over obstacles, in place: all of them, or half if the ground will do."""
        world = group.world
        tops = [shape for shape in world.shapes if shape.shape not in FLOORS]
        if not tops:
            return
        has_floor = len(tops) < len(world.shapes)
        share = 0.5 if self.on == "anything" and has_floor else 1
        # Long, thin tops are favoured over their area, as birds favour ledges and wires.
        diagonals = []
        for top in tops:
            _, middle, longest = sorted(top.half_size)
            diagonals.append(math.hypot(middle, longest))
        cumulative = np.cumsum(diagonals)
        picked = np.searchsorted(cumulative, group.random("perch") * cumulative[-1] / share)
        for number, top in enumerate(tops):
            perching = picked == number
            spots[perching] = world.over(top, group.stream("landing"), group.id[perching])

    def _points_ahead(self, group: Group) -> Floats:
        """Points a little ahead of each, over ground that is inside the world."""
        world, points = group.world, group.position
        height = np.nan_to_num(gap_below(group, points), posinf=0)[:, None]
        aside = group.random_directions("landing") * height / 2
        points += (group.heading * self.slowing + aside) * HORIZONTAL
        if world.soft:  # The floor cuts the world's ball in a smaller circle.
            floor = min(abs(points[:, 1:2] - height).max(), world.radius)
            reach = 0.8 * math.sqrt(world.radius**2 - floor**2)
            from_axis = np.linalg.norm(points * HORIZONTAL, axis=1)
            scale = reach * (0.6 + 0.4 * group.random("inward")) / np.maximum(from_axis, 1e-6)
            points[:, [0, 2]] *= np.where(from_axis > reach, scale, 1)[:, None]
        return world.shortest(points)


def _is_blocked(group: Group, points: Floats) -> np.ndarray:
    """(n,) whether an obstacle lies between each Orn and its point."""
    offsets = group.world.shortest(points - group.position)
    return group.world.cast(group.position, offsets) < np.linalg.norm(offsets, axis=1)
