"""Behaviours that follow others: a leader, loosely or in a formation, or the rest of a school."""

import math
from typing import Literal

import numpy as np

from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.orientation import from_heading, rotate, unit, unrotate
from orndroids.base.settings import Length, Point, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.orns.group import Group
from orndroids.senses.sensors import ENTERED
from orndroids.steering.behaviour import Attention, Behaviour
from orndroids.steering.environment import head_for
from orndroids.steering.goals import Target, locate_target, offsets_to
from orndroids.steering.matching import match

_FORMATION_AXIS = Column("formation_axis", shape=(3,), resets="scatter")  # Its forward.
# Counted from the leader: 1, 2, 3 along a line or the right arm, and -1, -2, -3 along the left.
_SLOT_NUMBER = Column("follow_slot", np.int32, resets="scatter")
_CLOSING = 1.2  # The share of the way to its slot that an Orn tries to close in a second.
_SWING = 0.3  # Seconds in which the front row swings most of the way to its leader's heading.
_SHORTEST = 1e-4  # A shorter vector has no direction.


class Follow(Behaviour):
    """Keep behind a leader: anywhere near, or in one's own slot of a formation.

    Examples
    --------
    >>> geese = Tribe(name="geese", steering=[Follow(leader="lead", formation="v")])
    >>> scene = Scene(numB=13, tribes=[Tribe(name="lead", count=1), geese])
    """

    weight: float = setting(4.0, "How quickly it responds.", unit="1/s", ge=0, le=MAX_WEIGHT)
    leader: Target = setting(..., "A tribe, whose nearest member leads, or any other target.")
    formation: Literal["loose", "v", "line", "abreast"] = setting(
        "loose", "The pattern that the followers keep. Gaps close up."
    )
    spacing: Length = setting(2.0, "Between slots, or behind the leader.", unit="units")
    angle: float = setting(80.0, "Between the arms of a V.", unit="°", gt=0, le=180)

    def applies_to(self, group: Group) -> bool:
        return not isinstance(self.leader, str) or len(group.locate(self.leader).points) > 0

    def force(self, group: Group) -> Floats:
        leaders = locate_target(group, self.leader)
        leader = leaders.index.take(group.rows)
        leader_velocity = leaders.velocity.take(leader, axis=0)
        to_leader = offsets_to(group, leaders)

        plane, column = group.world.settings.plane, _FORMATION_AXIS.of(group.owner)
        first_axis = unit(leader_velocity, unit(to_leader, group.heading, _SHORTEST), _SHORTEST)
        old_axis = unit(group.get(column), first_axis, _SHORTEST)
        old_turn = from_heading(old_axis, plane)
        slots = self._slots(group, leader, seen=unrotate(old_turn, -to_leader))
        new_axis = self._swung(old_axis, slots, leader_velocity, group.dt)
        group.set(column, new_axis)
        old_slots = rotate(old_turn, slots)
        new_slots = rotate(from_heading(new_axis, plane), slots)
        gap = to_leader + old_slots
        if self.formation == "loose":  # Anywhere in a ball that holds them all will do.
            radius = self._loose_radius(group)
            gap *= 1 - radius / np.maximum(np.linalg.norm(gap, axis=1, keepdims=True), radius)

        # A slot's own velocity includes the formation's swing, or the arms would trail in a turn.
        desired = leader_velocity + (new_slots - old_slots) / group.dt + gap * _CLOSING
        max_speed = group.trait("motion", "max_speed")[:, None]
        desired *= max_speed / np.maximum(np.linalg.norm(desired, axis=1, keepdims=True), max_speed)
        has_leader = leader >= 0
        head_for(group, gap * has_leader[:, None])
        return (desired - group.velocity) * has_leader[:, None]

    def _swung(
        self, before: Floats, slots: np.ndarray, leader_velocity: Floats, dt: float
    ) -> np.ndarray:
        """The formation's axis, turned for a tick toward its leader's course."""
        # Slots further back swing later, so that they trail along the leader's path.
        speed = np.maximum(np.linalg.norm(leader_velocity, axis=1, keepdims=True), self.spacing)
        share = np.minimum(dt / (_SWING - slots[..., :1] / (2 * speed)), 1)
        course = unit(leader_velocity, before, _SHORTEST)
        return unit(before + (course - before) * share, before, _SHORTEST)

    def _loose_radius(self, group: Group) -> float:
        return 0.35 * self.spacing * len(group) ** (1 / group.world.dimensions)

    def _slots(self, group: Group, leader: Integers, seen: Floats) -> np.ndarray:
        """(n, 3) offsets from the leader, or one for all, in its axes: forward, up and right.

        `seen` are the Orns' own offsets, in the same axes.
        """
        if self.formation == "loose":
            return np.array([-self.spacing - self._loose_radius(group), 0, 0])
        return self._offsets(self._deal(group, leader, seen))

    def _offsets(self, numbers: Integers) -> np.ndarray:
        along_arm = np.abs(numbers) * self.spacing
        half_angle = math.radians({"line": 0, "v": self.angle, "abreast": 180}[self.formation]) / 2
        right = np.sign(numbers) * along_arm * math.sin(half_angle)
        return np.stack([-along_arm * math.cos(half_angle), np.zeros(len(numbers)), right], axis=1)

    def _deal(self, group: Group, leader: Integers, seen: Floats) -> Integers:
        """(n,) slots' numbers. Each arm closes up, and newcomers are matched to those behind."""
        column = _SLOT_NUMBER.of(group.owner)
        held = np.where(group.get(ENTERED) == group.tick, 0, group.get(column))
        side = np.sign(held) if self.formation != "line" else np.abs(np.sign(held))
        _, band = np.unique(leader, return_inverse=True)  # Those who follow one leader.
        arm = 3 * band + side
        order = np.lexsort((group.id, np.abs(held), arm))
        rank = np.empty(len(group), int)
        rank[order] = np.arange(len(group)) - np.searchsorted(arm[order], arm[order]) + 1

        count = np.bincount(band)
        on_left, newcomers = np.bincount(band, side < 0), np.bincount(band, side == 0)
        left = 0 * count
        if self.formation != "line":  # Arms may differ by two before anyone has to cross over.
            slack = np.where(newcomers, 0, 1)
            left = on_left.clip((count - slack) // 2, (count + slack + 1) // 2).astype(int)
        room = np.where(side < 0, left[band], (count - left)[band])
        numbers = np.where(rank <= room, side * rank, 0)

        for each in np.unique(band[numbers == 0]):
            wanted = np.arange(int(count[each]) + 1) - left[each]
            free = np.setdiff1d(wanted, numbers[band == each])
            (places,) = np.nonzero((band == each) & (numbers == 0))
            places = places[np.argsort(group.id[places])]
            numbers[places] = free[match(seen[places], self._offsets(free))]
        group.set(column, numbers)
        return numbers


class School(Behaviour):
    """Turn from tribe-mates that are too close, or else toward and along with those in range.

    Examples
    --------
    >>> scene = Scene(steering=["cruise", School(weight=8, preferred=(0.5, 0, 0))])
    """

    repulsion: Length = setting(1.0, "Anyone this close is all that counts.", unit="units")
    radius: Length = setting(6.0, "How far it senses the others.", unit="units")
    preferred: Point = setting(
        (0.0, 0.0, 0.0), "The way that it wants to go. At length 1 it counts as much as the others."
    )

    def force(self, group: Group) -> Floats:
        near = group.neighbours(max(self.radius, self.repulsion), tribes="mates")
        toward = near.offset / np.maximum(near.distance, np.float32(1e-9))[:, None]
        social = near.sum(toward + near.heading) + group.heading
        too_close = np.flatnonzero(near.distance < self.repulsion)
        social[near.owner[too_close]] = 0
        np.subtract.at(social, near.owner[too_close], toward[too_close])
        return unit(social) + np.array(self.preferred, np.float32)

    def add_attention(self, orn: Group, attention: Attention) -> None:
        attention.radii |= {"repulsion": self.repulsion, "school": self.radius}
        attention.neighbours.update(orn.neighbours(self.radius, tribes="mates").id.tolist())
