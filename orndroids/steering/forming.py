"""Taking up one of the scene's formations.

All who form one formation share a plan, whatever their tribes and states. It gives each a slot, and
an aim that slides to that slot along a straight line. All the aims leave and arrive together, and
every Orn trails its aim in the same way, so the paths do not cross (see matching.py).
"""

from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from orndroids.base.columns import SLOT_COLOUR, Column
from orndroids.base.errors import notify_once
from orndroids.base.frame import Floats, Integers, Plane
from orndroids.base.settings import setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.records import Bodies
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.flock import IN_FORMATION
from orndroids.steering.goals import Approach, Orbit, Routing, approach, still_targets
from orndroids.steering.landing import floor_height
from orndroids.steering.matching import match
from orndroids.world.convex import SKIN
from orndroids.world.formations import FormationName, Layout
from orndroids.world.space import World

_WAITING, _SPARE = -2, -1  # In place of a slot: until the next plan, and when there are too few.

# Each formation has its own of these.
_ASKED = Column("form_asked", np.int64, initial=-2, resets="scatter")  # The last tick that it did.
_PLAN = Column("form_plan", np.float64, (5,), resets="scatter")  # A _Plan.
_SLOT = Column("form_slot", np.int32, initial=_WAITING, resets="scatter")
_START = Column("form_start", shape=(3,), resets="scatter")  # Of its aim, from its slot.
_LAST_PLACE = Column("form_place", shape=(3,), resets="scatter")  # Its slot's, in the last tick.

_MOST_VACANT = 0.05  # With a greater share of its Orns gone, a formation closes up.
_PLANNING_SECONDS = 0.5  # The least between two plans, and as much again for each 1,000 Orns.
_AT_REST = 2e-3  # units. Closing a smaller gap would only stir the heading.


class _Plan(NamedTuple):
    orns: float  # How many it was made for.
    checksum: float  # Of the layout.
    departure: float  # In seconds, as is the duration.
    duration: float
    pull: float  # The desired speed for each unit from the aim, in 1/s.

    def remaining(self, time: float) -> float:
        """The share of the way that the aims have still to go."""
        return max(1 - (time - self.departure) / self.duration, 0.0)


class _Outlook(NamedTuple):
    """What one formation asks of all N Orns in this tick."""

    plan: _Plan
    layout: Layout
    places: Floats  # (m, 3) of its slots
    slot: Integers  # (N,)
    start: Floats  # (N, 3)
    is_new: bool


class Form(Behaviour):
    """Fly to a slot of one of the scene's `formations`, and rest there. Spare Orns circle it.

    Examples
    --------
    >>> scene = Scene(formations={"word": {"text": "ORN"}}, steering=[Form(formation="word")])
    """

    replaces_reflexes: ClassVar[tuple[str, ...]] = ("obstacles",)

    weight: float = setting(8.0, "How quickly it responds.", unit="1/s", ge=0, le=MAX_WEIGHT)
    priority: int = setting(
        1, "Above the flock's rules, which skip an Orn with a slot.", ge=-100, le=100
    )
    formation: FormationName = setting(..., "A name in `formations`.")
    pace: float = setting(
        0.9, "The speed of the one with the furthest to go, as a share of max_speed.", gt=0, le=1
    )

    def applies_to(self, group: Group) -> bool:
        return self.weight > 0

    def force(self, group: Group) -> Floats:
        name = self.formation
        outlook = group.once(("form", name), self._outlook)
        group.set(_ASKED.of(name), group.tick)
        slot = outlook.slot[group.rows] if outlook else np.full(len(group), _WAITING)
        group.set(_SLOT.of(name), slot)
        group.where(slot != _SPARE).set(IN_FORMATION, True)

        forces = np.zeros((len(group), 3), np.float32)
        if outlook is None:
            return forces
        group.set(_PLAN.of(name), np.array(outlook.plan))
        if (slot >= 0).any():
            forces[slot >= 0] = self._to_slots(group.where(slot >= 0), outlook)
        if (slot == _SPARE).any():
            forces[slot == _SPARE] = _circling(group.where(slot == _SPARE), outlook.places)
        return forces / max(self.weight * group.dt, 1)  # A long tick must not overshoot.

    def _to_slots(self, group: Group, outlook: _Outlook) -> Floats:
        name, world = self.formation, group.world
        slot, start = outlook.slot[group.rows], outlook.start[group.rows]
        place = outlook.places.take(slot, axis=0, mode="clip")
        if world.shapes and world.flat_axis != 1:  # A slot that is in the ground means on it.
            standing = floor_height(world, place) + group.trait("motion", "radius") + 2 * SKIN
            place[:, 1] = np.maximum(place[:, 1], standing)
        moved = 0 * place if outlook.is_new else place - group.get(_LAST_PLACE.of(name))
        group.set(_START.of(name), start)
        group.set(_LAST_PLACE.of(name), place)
        if group.formations[name].colours and outlook.layout.colours is not None:
            group.set(SLOT_COLOUR, outlook.layout.colours.take(slot, mode="clip"))

        aim = place + start * outlook.plan.remaining(group.time)
        free = _free_axes(group)
        gap = world.shortest(aim - moved - group.position) * free
        distance = np.linalg.norm(gap, axis=1, keepdims=True)
        desired = moved / group.dt + gap * (distance > _AT_REST) * outlook.plan.pull
        max_speed = group.trait("motion", "max_speed")[:, None]
        desired *= max_speed / np.maximum(np.linalg.norm(desired, axis=1, keepdims=True), max_speed)
        # The tiny push keeps a resting Orn's velocity out of the slow denormal numbers.
        forces = (desired - group.velocity + 1e-15) * free

        if world.shapes:
            blocked = group.by_terrain(partial(_is_barred, _LAST_PLACE.of(name)))[:, 0] > 0
            if blocked.any():
                detouring = group.where(blocked)
                slots = still_targets(detouring, place[blocked], np.arange(len(detouring)))
                how = Approach(self.pace, slowing=1, gain=self.weight)
                forces[blocked] = approach(detouring, slots, how, Routing.ALWAYS)
        return forces

    def _outlook(self, everyone: Group) -> _Outlook | None:
        """The plan for those who asked in the last tick. It is made anew if it no longer suits."""
        name = self.formation
        members = everyone.where(everyone.get(_ASKED.of(name)) == everyone.tick - 1)
        if not len(members):
            return None
        slot = np.full(len(everyone), _WAITING, np.int32)
        slot[members.rows] = members.get(_SLOT.of(name))
        start = everyone.get(_START.of(name))
        formation, plane = everyone.formations[name], _plane_of(members)

        planned = members.where(slot[members.rows] != _WAITING)
        if len(planned):
            plan = _Plan(*planned.take(np.arange(1)).get(_PLAN.of(name))[0].tolist())
            layout = formation.layout(int(plan.orns), plane)
            kept = _Outlook(plan, layout, formation.slots(layout, plane), slot, start, False)
            if layout.checksum == plan.checksum and _still_suits(kept, members):
                return kept

        members = members.take(np.argsort(members.id))
        layout = formation.layout(len(members), plane)
        places = formation.slots(layout, plane)
        _warn_if_outside(name, everyone.world, places)
        plan, slot[members.rows], start[members.rows] = self._plan(members, layout, places)
        return _Outlook(plan, layout, places, slot, start, True)

    def _plan(
        self, members: Group, layout: Layout, places: Floats
    ) -> tuple[_Plan, Integers, Floats]:
        """A new plan, each member's slot, and the start of its aim."""
        middle, free = places.mean(axis=0), _free_axes(members)
        position = (middle + members.world.shortest(members.position - middle)) * free
        slot = match(position, places)
        start = (position - places[slot]) * free * (slot >= 0)[:, None]

        speed = self.pace * members.trait("motion", "max_speed")
        seconds = float(np.max(np.linalg.norm(start, axis=1) / speed))
        # This pull never overshoots, and starts and stops within half of anyone's max_force.
        agility = float(np.min(members.trait("motion", "max_force") / speed))
        pull = min(self.weight / 4, agility / 2, 0.25 / members.dt)
        # If they are on their way already, the aims start ahead, so that nobody brakes.
        closing = -np.sum(members.velocity * start) / max(np.sum(start * start), 1e-9)
        ahead = float(np.clip(closing / pull, 0, 1))
        duration = max(seconds * (1 - ahead), members.dt)
        plan = _Plan(len(members), layout.checksum, members.time, duration, pull)
        return plan, slot, start * (1 - ahead)


def _still_suits(outlook: _Outlook, members: Group) -> bool:
    """Whether nobody waits for a slot, few have left, and most are on course."""
    plan, slot = outlook.plan, outlook.slot[members.rows]
    if members.time - plan.departure < _PLANNING_SECONDS * (1 + plan.orns / 1000):
        return True
    holders = members.where(slot >= 0)
    vacant = min(plan.orns, len(outlook.places)) - len(holders)
    most_vacant = 0 if (slot == _SPARE).any() else _MOST_VACANT * plan.orns
    if (slot == _WAITING).any() or vacant > most_vacant:
        return False
    aim = outlook.places.take(slot[slot >= 0], axis=0, mode="clip")
    aim += outlook.start[holders.rows] * plan.remaining(members.time)
    gap = members.world.shortest(aim - holders.position) * _free_axes(holders)
    trailing = holders.trait("motion", "max_speed") / plan.pull
    return bool(np.mean(np.linalg.norm(gap, axis=1) > 1.5 * trailing) < 0.5)


def _free_axes(group: Group) -> Floats:
    """(n, 3) 1 along the axes on which each can steer, and 0 on any other."""
    return group.by_terrain(lambda some, bodies, world: np.tile(world.free, (len(some), 1)))


def _plane_of(members: Group) -> Plane:
    """The world's plane, or the level one if all of them walk."""
    plane = members.world.settings.plane
    return "xz" if plane == "none" and not _free_axes(members)[:, 1].any() else plane


def _is_barred(places: Column, group: Group, bodies: Bodies, world: World) -> Floats:
    """(n, 3) 1 where an obstacle lies between an Orn and its slot, or else 0."""
    position = bodies.position[group.rows]
    offset = world.shortest(group.get(places) - position) * world.free
    is_barred = world.cast(position, offset) < np.linalg.norm(offset, axis=1) - 0.1
    return np.repeat(is_barred[:, None].astype(np.float32), 3, axis=1)


def _circling(spare: Group, places: Floats) -> np.ndarray:
    """Forces that keep spare Orns round a formation, and leave them free to flock there."""
    middle = places.mean(axis=0)
    reach = float(np.linalg.norm(places - middle, axis=1).max())
    orbit = Orbit(target=tuple(middle.tolist()), radius=1.1 * reach + 4, thickness=2)
    return orbit.force(spare) / 4


def _warn_if_outside(name: str, world: World, places: Floats) -> None:
    is_beyond = world.soft and np.linalg.norm(places, axis=1).max() > world.radius
    if is_beyond or 0 < world.period < np.ptp(places, axis=0).max():
        notify_once(
            f'The formation "{name}" does not fit in the world. Make it smaller, or leave out '
            "world.size."
        )
