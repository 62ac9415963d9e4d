"""Visiting waypoints in turn, alone or as a flock."""

import logging
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Length, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.records import Bodies, Targets
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.goals import (
    SHORTFALL,
    Approach,
    Parts,
    Routing,
    approach,
    locate_target,
    offsets_to,
    out_of_meshes,
    still_targets,
)
from orndroids.world.space import World

_VISITS = Column("visits", np.int32)  # One for each list of waypoints.
_SKIPS = Column("waypoints_skipped", np.int32)  # Since the last one that it reached.
_WARNED = Column("waypoint_warned_of", bool)  # One for each waypoint that has been skipped.
_STEPS = 256  # In a unit. Whole numbers add up to the same in any order of rows.


class _Route(NamedTuple):
    points: Floats  # (w, 3), with zeros for a waypoint that has an expression.
    computed: list[int]  # The numbers of those waypoints.
    visits: Column


class Patrol(Behaviour):
    """Visit waypoints in turn, round the obstacles, and start again.

    Examples
    --------
    >>> scene = Scene(steering=["separation", Patrol(waypoints=[(-8, 0, 0), (8, 0, 0)])])
    """

    weight: float = setting(2.0, "How quickly it responds.", unit="1/s", ge=0, le=MAX_WEIGHT)
    pace: float = setting(1.0, "The share of max_speed that it aims for.", ge=0, le=1)
    waypoints: tuple[Parts, ...] = setting(
        ..., "Points, whose parts may be expressions.", min_length=1, max_length=1000
    )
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
        return _route_of(self.waypoints).visits

    def force(self, group: Group) -> Floats:
        group = group.owned_by(f"patrol{group.owner}")  # So that no `go_to` shares its routes.
        route, count = _route_of(self.waypoints), len(self.waypoints)
        together, visits = self._goes_together(group), group.get(route.visits)
        if together.any():  # A latecomer takes up its tribe's waypoint.
            most = np.zeros(len(group.tribe_names), visits.dtype)
            np.maximum.at(most, group.tribe[together], visits[together])
            visits = np.where(together, most.take(group.tribe), visits)
        first = group.id if self.stagger else 0

        targets = self._targets(group, route, (first + visits) % count)
        reached = self._has_reached(group, targets, together)
        visits = visits + reached
        waypoint = (first + visits) % count
        if reached.any():
            targets = self._targets(group, route, waypoint)
        how = Approach(self.pace, gain=self.weight)
        forces = approach(group, targets, how, Routing.ALWAYS)
        if group.world.shapes:
            visits = visits + self._skips(group, waypoint, reached, together)
        group.set(route.visits, visits)
        return forces

    def _targets(self, group: Group, route: _Route, waypoint: Integers) -> Targets:
        """Where each Orn's (n,) waypoint is."""
        if not route.computed:
            return still_targets(group, route.points, waypoint)
        points, chosen = route.points[waypoint], np.arange(len(group))
        for number in np.intersect1d(route.computed, waypoint).tolist():
            is_bound_there = waypoint == number
            bound = group.where(is_bound_there)
            located = locate_target(bound, self.waypoints[number])
            index = located.index[bound.rows]
            points[is_bound_there] = located.points[index]
            chosen[is_bound_there] = np.where(index < 0, -1, chosen[is_bound_there])
        return still_targets(group, points, chosen)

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

    def _warn_once(self, group: Group, waypoint: Parts) -> None:
        place = ", ".join(part if isinstance(part, str) else f"{part:g}" for part in waypoint)
        warned = group.writable(_WARNED.of(f"{crc32(place.encode()):x}"))
        if not warned.any():
            logging.getLogger("orndroids").warning(
                "Warning: a patrol skips its waypoint [%s], which cannot be reached. "
                "Move it, or open a way to it.",
                place,
            )
        warned[:] = True


@lru_cache(maxsize=256)
def _route_of(waypoints: tuple[Parts, ...]) -> _Route:
    points, computed, text = np.zeros((len(waypoints), 3), "<f8"), [], ""
    for number, waypoint in enumerate(waypoints):
        if any(isinstance(part, str) for part in waypoint):
            computed.append(number)
            text += ",".join(map(str, waypoint))
        else:
            points[number] = waypoint
    checksum = crc32(points.tobytes() + text.encode())
    return _Route(points.astype(np.float32), computed, _VISITS.of(f"{checksum:x}"))


def _tribe_mean(group: Group, values: np.ndarray) -> np.ndarray:
    """(n,) the mean of some values over each Orn's tribe-mates in the group."""
    tribe = group.tribe
    totals = np.bincount(tribe, np.rint(values * float(_STEPS)))
    return totals.take(tribe) / (_STEPS * np.bincount(tribe).take(tribe))
