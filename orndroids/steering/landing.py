"""Landing on the ground or on top of obstacles."""

import math
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator

from orndroids.base import rng
from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.orientation import unit
from orndroids.base.settings import Length, normalise_key, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.compiling import kernel
from orndroids.jit.simd import load
from orndroids.jit.vectors import dot
from orndroids.orns.group import Group
from orndroids.senses.sensors import ENTERED, gap_below, is_near_ground
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.goals import Approach, approach, still_targets
from orndroids.steering.matching import match
from orndroids.world.places import PlaceReference
from orndroids.world.space import FLOORS, World

HORIZONTAL = np.array([1, 0, 1], np.float32)  # Multiply by it to drop the height.
_SPOT = Column("landing_spot", shape=(3,))
_SPOT_CHOSEN = Column("spot_chosen", np.int64, initial=-1, resets="scatter")  # A tick.
_WAITING = Column("waiting_to_land", bool)  # No spot was free, so it keeps above a taken one.
_SURFACES = "anything", "ground", "obstacles"
_GLIDE = 0.6  # The tangent of the final approach.
_DROP = 3.0  # And of its very end.
_LOOK_AHEAD = 0.4  # Seconds for which it may keep its heading, whatever its aim.
_REVIEW = 0.5  # Seconds between looks at whether a spot is still free, or a nearer one is.
# Body lengths between spots, at each attempt. In the end, those that are not solid squeeze in.
_ROOMS = (1.0, 1.0, 1.0, *[0.7] * 6, 0.0)
_LEAST_TRIES = 16  # Spots that a group tries at each attempt.
_PATIENCE = 10.0  # Seconds, after which one whose way is still blocked chooses another spot.


def _read_surface(name: str) -> str:
    return normalise_key(name) if normalise_key(name) in _SURFACES else PlaceReference(name)


class Land(Behaviour):
    """Choose a free spot, and glide down to it. The sensor `grounded` says when it is there.

    Examples
    --------
    >>> ground = {"shape": "ground", "centre": (0, -5, 0)}
    >>> scene = Scene(obstacles=[ground], steering=[Land(on="ground")])
    """

    replaces_reflexes: ClassVar[tuple[str, ...]] = ("obstacles", "boundary")

    weight: float = setting(4.0, "How quickly it responds.", unit="1/s", ge=0, le=MAX_WEIGHT)
    on: Annotated[str, AfterValidator(_read_surface)] = setting(
        "anything", '"ground", the tops of "obstacles", "anything", or the name of a place.'
    )
    pace: float = setting(0.8, "The share of max_speed that it aims for.", gt=0, le=1)
    slowing: Length = setting(3.0, "The distance at which it starts to slow.", unit="units")

    def force(self, group: Group) -> Floats:
        if group.world.flat_axis == 1 and self.on in _SURFACES:
            return -group.velocity  # A level world is all ground.
        self._deal_spots(group)

        # Aim above the spot, and lower as it comes closer. The last of the way is steep, so that
        # it clears its neighbours and touches down on the spot itself.
        aim, length = group.get(_SPOT), group.trait("body", "length")
        distance = np.linalg.norm(group.world.shortest(aim - group.position) * HORIZONTAL, axis=1)
        drop = np.minimum(_DROP * distance, 0.4 * length + group.trait("motion", "radius"))
        aim[:, 1] += np.minimum(_GLIDE * distance, self.slowing) + drop
        aim[:, 1] += group.get(_WAITING) * (self.slowing + 2 * length)
        blocked = _is_blocked(group, aim)
        if group.world.flat_axis != 1:
            blocked |= _would_graze(group, aim, distance)
        if blocked.any():
            detouring = group.where(blocked)
            aim[blocked] = self._detour(detouring, aim[blocked], distance[blocked])
            waited = (group.tick - detouring.get(_SPOT_CHOSEN)) * group.dt
            detouring.where(waited > _PATIENCE).set(_SPOT_CHOSEN, _SPOT_CHOSEN.initial)
        how = Approach(self.pace, slowing=self.slowing, gain=self.weight)
        return approach(group, still_targets(group, aim, np.arange(len(group))), how)

    def _deal_spots(self, group: Group) -> None:
        """Find spots for those that need them, and have those still far off share theirs anew."""
        needs_spot = group.get(_SPOT_CHOSEN) < group.get(ENTERED)
        interval = max(round(_REVIEW / group.dt), 1)
        is_review = group.tick % interval == 0
        if not (is_review or needs_spot.any()):
            return
        order = np.argsort(group.id)
        group, needs_spot = group.take(order), needs_spot[order]
        if is_review:
            needs_spot |= group.get(_WAITING)
            holders = group.where(~needs_spot)
            needs_spot[~needs_spot] = ~_is_free(holders, holders.get(_SPOT), 0, [])
        if needs_spot.any():
            self._choose_spots(group.where(needs_spot))

        is_far = np.linalg.norm(group.get(_SPOT) - group.position, axis=1) > 2 * self.slowing
        sharing = group.where((is_far if is_review else needs_spot) & ~group.get(_WAITING))
        if len(sharing) > 1 and group.tick - sharing.get(_SPOT_CHOSEN).max() < interval:
            spots = sharing.get(_SPOT)
            middle = spots.mean(axis=0)
            position = middle + group.world.shortest(sharing.position - middle)
            sharing.set(_SPOT, _on_surface(sharing, spots[match(position, spots)]))

    def _choose_spots(self, group: Group) -> None:
        """Give each a spot with room round it. A solid one that finds none waits above one."""
        group.set(_SPOT_CHOSEN, group.tick)
        group.set(_WAITING, True)
        for attempt, room in enumerate(_ROOMS):
            tries = math.ceil(_LEAST_TRIES / len(group))
            trying = group.take(np.tile(np.arange(len(group)), tries))
            draws = trying.id * _LEAST_TRIES + np.arange(len(trying)) // len(group)
            spots = self._random_spots(trying, f"landing {attempt}", draws)
            is_free = _is_free(trying, spots, room, _reserved(group)).reshape(tries, -1)
            if self.on == "ground" and room:
                is_free &= _is_on_floor(trying, spots).reshape(tries, -1)
            group.set(_SPOT, spots[is_free.argmax(axis=0) * len(group) + np.arange(len(group))])
            group.set(_WAITING, ~is_free.any(axis=0))
            group = group.where(group.get(_WAITING))
            if not len(group):
                break

    def _detour(self, group: Group, aim: Floats, distance: np.ndarray) -> Floats:
        """(n, 3) points over what is in the way; or else straight up, or out from under a roof."""
        world, position = group.world, group.position
        aim[:, 1] = world.ceiling + self.slowing + distance
        outward = world.shortest(position - aim) * HORIZONTAL + group.heading * HORIZONTAL
        outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-9
        is_roofed = np.isfinite(world.cast(position, (0, 1, 0)))[:, None]
        escape = position + self.slowing * np.where(is_roofed, outward, (0, 1, 0))
        return np.where(_is_blocked(group, aim)[:, None], escape, aim)

    def _random_spots(self, group: Group, purpose: str, draws: Integers) -> Floats:
        """(n, 3) where each might stand. A `purpose` and the (n,) numbers of `draws` fix them."""
        world = group.world
        if self.on in _SURFACES:
            spots = self._points_ahead(group, purpose, draws)
            if self.on != "ground":
                self._move_over_obstacles(group, spots, purpose, draws)
        else:
            spots = world.over(world.places[self.on], group.stream(purpose), draws)
        buried = world.clearance(spots) < 0
        if buried.any():
            spots[buried, 1] = world.ceiling
        return _on_surface(group, spots)

    def _move_over_obstacles(
        self, group: Group, spots: Floats, purpose: str, draws: Integers
    ) -> None:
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
        (pick,) = rng.uniform(group.stream(f"{purpose} top"), draws)
        picked = np.searchsorted(cumulative, pick * cumulative[-1] / share)
        for number, top in enumerate(tops):
            perching = picked == number
            spots[perching] = world.over(top, group.stream(purpose), draws[perching])

    def _points_ahead(self, group: Group, purpose: str, draws: Integers) -> Floats:
        """Points a little ahead of each, over ground that is inside the world."""
        world, points = group.world, group.position
        height = np.nan_to_num(gap_below(group, points), posinf=0)[:, None]
        aside = rng.directions(group.stream(purpose), draws, world.flat_axis)
        aside *= np.maximum(height / 2, self.slowing)
        points += (group.heading * self.slowing + aside) * HORIZONTAL
        if world.soft:  # The floor cuts the world's ball in a smaller circle.
            floor = min(abs(points[:, 1:2] - height).max(), world.radius)
            reach = 0.8 * math.sqrt(world.radius**2 - floor**2)
            from_axis = np.linalg.norm(points * HORIZONTAL, axis=1)
            (inward,) = rng.uniform(group.stream(f"{purpose} inward"), draws)
            scale = reach * (0.6 + 0.4 * inward) / np.maximum(from_axis, 1e-6)
            points[:, [0, 2]] *= np.where(from_axis > reach, scale, 1)[:, None]
        return world.shortest(points)


def _is_blocked(group: Group, points: Floats) -> np.ndarray:
    """(n,) whether an obstacle lies between each Orn and its point."""
    offsets = group.world.shortest(points - group.position)
    return group.world.cast(group.position, offsets) < np.linalg.norm(offsets, axis=1)


def _would_graze(group: Group, aim: Floats, distance: np.ndarray) -> np.ndarray:
    """(n,) whether each would pass so low over a roof on its way that it would be grounded."""
    world, length = group.world, group.trait("body", "length")
    feet = group.position
    feet[:, 1] -= 0.6 * length + group.trait("motion", "radius")
    above_spot = group.get(_SPOT)[:, 1] + 0.3 * length
    grazes = np.zeros(len(group), bool)
    for way in world.shortest(aim - group.position), group.velocity * _LOOK_AHEAD:
        reach = np.linalg.norm(way, axis=1)
        hit = np.minimum(world.cast(feet, way), reach)
        is_elsewhere = (hit < distance - 2 * length) | (
            feet[:, 1] + hit * unit(way)[:, 1] > above_spot
        )
        grazes |= (hit < reach) & is_elsewhere
    return grazes


def _on_surface(group: Group, points: Floats) -> Floats:
    """The points, moved in place to where each Orn would stand. With nothing below, it hovers."""
    gap = gap_below(group, points)
    points[:, 1] -= np.where(np.isfinite(gap), gap, 0)
    return points


def floor_height(world: World, points: Floats) -> np.ndarray:
    """(n,) the y of the ground or of a height map at each point, or else minus infinity."""
    from orndroids.world.colliders import floor_under

    return floor_under(tuple(each for each in world.shapes if each.shape in FLOORS), points)


def _is_on_floor(group: Group, spots: Floats) -> np.ndarray:
    """(n,) whether each spot is on the ground or a height map, if the world has either."""
    floor = floor_height(group.world, spots)
    surface = spots[:, 1] - group.world.altitude(spots)
    return np.isinf(floor) | (surface < floor + group.trait("body", "length"))


# Keeping spots apart.


def _standing(everyone: Group) -> Integers:
    """The rows of those that are at rest on a surface."""
    is_still = np.linalg.norm(everyone.velocity, axis=1) < 1e-3
    still = everyone.where(is_still & (everyone.get(_SPOT_CHOSEN) < everyone.get(ENTERED)))
    return still.rows[is_near_ground(still, gap_below(still, still.position))]


def _reserved(group: Group) -> Integers:
    """The rows of those that are on their way to a spot, in any tribe or state."""
    chosen, entered = group.writable(_SPOT_CHOSEN), group.writable(ENTERED)
    has_just_landed = (entered == group.tick) & (chosen >= 0)  # It is not yet seen to stand.
    return np.flatnonzero(((chosen >= entered) | has_just_landed) & ~group.writable(_WAITING))


def _is_free(group: Group, spots: Floats, room: float, reserved: ArrayLike) -> np.ndarray:
    """(n,) whether each Orn fits on its spot, with `room` body lengths between it and the next.

    In its way are walls, those who stand, the spots of the `reserved` rows, and earlier spots.
    """
    everyone = group.once("everyone", lambda everyone: everyone)
    standing, reserved = group.once("standing", _standing), np.asarray(reserved, int)
    taken = [everyone.bodies.position[standing], group.writable(_SPOT)[reserved]]
    points = np.vstack([*taken, spots]).astype(np.float32)
    owners = everyone.take(np.concatenate([standing, reserved, group.rows]))
    radius = owners.trait("motion", "radius")
    reach = np.maximum(room / 2 * owners.trait("body", "length"), 1.05 * radius).astype(np.float32)

    first = len(points) - len(spots)
    is_free = np.ones(len(points), bool)
    if radius[first:].any():
        # It is measured from a little higher up, so that a slope is no wall.
        raised = spots + np.outer(radius[first:], (0, 0.5, 0)).astype(np.float32) * group.world.free
        is_free[first:] = group.world.clearance(raised) >= radius[first:]
    order = np.argsort(points[:, 0])
    margin = reach + reach.max(initial=0)
    windows = np.searchsorted(points[order, 0], [points[:, 0] - margin, points[:, 0] + margin])
    _keep_apart(first, points, reach, order, windows, is_free)
    return is_free[first:]


@kernel
def _keep_apart(
    first: int,
    points: Floats,
    reach: Floats,
    order: Integers,
    windows: Integers,
    is_free: np.ndarray,
) -> None:
    """From `first` on, rule out each point that overlaps an earlier one which is not ruled out.

    The (2, n) `windows` are the stretches of `order` in which to look.
    """
    for row in range(first, len(points)):
        for place in range(windows[0, row], windows[1, row]):
            other = order[place]
            if other < row and is_free[other]:
                apart = load(points, row) - load(points, other)
                if dot(apart, apart) < (reach[row] + reach[other]) ** 2:
                    is_free[row] = False
                    break
