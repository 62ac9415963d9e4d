"""Visiting waypoints in turn, alone or as a flock."""

import logging
from functools import lru_cache
from zlib import crc32

import numpy as np

from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Length, Point, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.records import Bodies, Targets
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.goals import (
    SHORTFALL,
    Approach,
    approach,
    offsets_to,
    out_of_meshes,
    still_targets,
)
from orndroids.world.space import World

_VISITS = Column("visits", np.int32)  # One for each list of waypoints.
_SKIPS = Column("waypoints_skipped", np.int32)  # Since the last one that it reached.
_WARNED = Column("waypoint_warned_of", bool)  # One for each waypoint that has been skipped.
_STEPS = 256  # In a unit. Whole numbers add up to the same in any order of rows.


class Patrol(Behaviour):
    """Visit waypoints in turn, round the obstacles, and start again.

    Examples
    --------
    >>> scene = Scene(steering=["separation", Patrol(waypoints=[(-8, 0, 0), (8, 0, 0)])])
    """

    weight: float = setting(2.0, "How fast it comes round.", unit="1/s", ge=0, le=MAX_WEIGHT)
    pace: float = setting(1.0, "The wished speed, as a share of max_speed.", ge=0, le=1)
    waypoints: tuple[Point, ...] = setting(..., "The places.", min_length=1, max_length=1000)
    reach: Length = setting(1.5, "How near counts as a visit.", unit="units")
    stagger: bool = setting(False, "Start different Orns at different waypoints.")
    together: bool | None = setting(
        None, "Go on as one tribe. Omitted: if the Orns have cohesion, and do not stagger."
    )

    @property
    def visits(self) -> Column:
        """The column that counts each Orn's visits. Patrols of the same waypoints share it.

        Examples
        --------
        >>> int(group.get(Patrol(waypoints=[(0, 0, 0)]).visits).max())
        0
        """
        _, column = _patrol_route(self.waypoints)
        return column

    def force(self, group: Group) -> Floats:
        group = group.owned_by(f"patrol{group.owner}")  # So that no `go_to` shares its routes.
        points, column = _patrol_route(self.waypoints)
        together, visits = self._goes_together(group), group.get(column)
        if together.any():  # A latecomer takes up its tribe's waypoint.
            most = np.zeros(len(group.tribe_names), visits.dtype)
            np.maximum.at(most, group.tribe[together], visits[together])
            visits = np.where(together, most.take(group.tribe), visits)
        first = group.id if self.stagger else 0

        targets = still_targets(group, points, (first + visits) % len(points))
        reached = self._has_reached(group, targets, together)
        visits = visits + reached
        waypoint = (first + visits) % len(points)
        how = Approach(self.pace, gain=self.weight)
        forces = approach(group, still_targets(group, points, waypoint), how, routed=True)
        if group.world.shapes:
            visits = visits + self._skips(group, waypoint, reached, together)
        group.set(column, visits)
        return forces

    def _goes_together(self, group: Group) -> np.ndarray:
        if self.together is not None or self.stagger:
            return np.full(len(group), bool(self.together))
        return group.trait("cohesion", "enabled") * group.trait("cohesion", "weight") > 0

    def _has_reached(self, group: Group, targets: Targets, together: np.ndarray) -> np.ndarray:
        """(n,) whether each is at its point, or the middle of its flock is."""

        def measure(some: Group, bodies: Bodies, world: World) -> Floats:
            offsets = offsets_to(some, out_of_meshes(some, targets, world))
            return offsets * world.free  # A walker cannot choose its height.

        offsets = group.by_terrain(measure)
        distance = np.linalg.norm(offsets, axis=1)
        reach = self.reach + group.trait("motion", "radius")
        reached = distance < reach
        if together.any():
            flock = group.where(together)
            middle = np.linalg.norm(
                [_tribe_mean(flock, each) for each in offsets[together].T], axis=0
            )
            spread = np.sqrt(np.maximum(_tribe_mean(flock, distance[together] ** 2) - middle**2, 0))
            # Some must be near as well, since a flock can surround a point from afar.
            near = reach[together] + spread / 2
            reached[together] = (middle < near) & (
                _tribe_mean(flock, distance[together] < near) > 0
            )
        return reached

    def _skips(
        self, group: Group, waypoint: Integers, reached: np.ndarray, together: np.ndarray
    ) -> np.ndarray:
        """(n,) whether each passes over its waypoint, since no way leads there."""
        shortfall = group.get(SHORTFALL.of(group.owner))
        skips = shortfall > self.reach + group.trait("motion", "radius")
        if together.any() and skips.any():
            skips[together] = _tribe_mean(group.where(together), skips[together]) > 0.5
        # One that can reach none of them stops trying, and waits as near as it can get.
        column = _SKIPS.of(group.owner)
        in_a_row = np.where(reached, 0, group.get(column))
        skips &= in_a_row < len(self.waypoints)
        group.set(column, in_a_row + skips)
        for number in np.unique(waypoint[skips]).tolist():
            self._warn_once(group, self.waypoints[number])
        return skips

    def _warn_once(self, group: Group, waypoint: Point) -> None:
        place = ", ".join(f"{part:g}" for part in waypoint)
        warned = group.writable(_WARNED.of(f"{crc32(place.encode()):x}"))
        if not warned.any():
            logging.getLogger("orndroids").warning(
                "Warning: a patrol skips its waypoint [%s], which cannot be reached. "
                "Move it, or open a way to it.",
                place,
            )
        warned[:] = True


@lru_cache(maxsize=256)
def _patrol_route(waypoints: tuple[Point, ...]) -> tuple[Floats, Column]:
    """The waypoints as an array, and the column that counts visits to them."""
    checksum = crc32(np.array(waypoints, "<f8").tobytes())
    return np.array(waypoints, np.float32), _VISITS.of(f"{checksum:x}")


def _tribe_mean(group: Group, values: np.ndarray) -> np.ndarray:
    """(n,) the mean of some values over each Orn's tribe-mates in the group."""
    tribe = group.tribe
    totals = np.bincount(tribe, np.rint(values * float(_STEPS)))
    return totals.take(tribe) / (_STEPS * np.bincount(tribe).take(tribe))
