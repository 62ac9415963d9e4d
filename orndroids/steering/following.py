"""Behaviours that follow others: a leader, loosely or in a formation, or the rest of a school."""

import math
from typing import Literal

import numpy as np

from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.orientation import from_heading, rotate, unit
from orndroids.base.settings import Length, Point, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Attention, Behaviour
from orndroids.steering.goals import Target

_FORMATION_AXIS = Column("formation_axis", shape=(3,), resets="scatter")  # Its forward.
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

    weight: float = setting(4.0, "How fast it comes round.", unit="1/s", ge=0, le=MAX_WEIGHT)
    leader: Target = setting(..., "A tribe, whose nearest member leads, or any other target.")
    formation: Literal["loose", "v", "line", "abreast"] = setting(
        "loose", "Slots are dealt in order of id."
    )
    spacing: Length = setting(2.0, "Between slots, or behind the leader.", unit="units")
    angle: float = setting(80.0, "Between the arms of a V.", unit="°", gt=0, le=180)

    def applies_to(self, group: Group) -> bool:
        return len(group.locate(self.leader).points) > 0

    def force(self, group: Group) -> Floats:
        leaders = group.locate(self.leader)
        leader = leaders.index.take(group.rows)
        leader_velocity = leaders.velocity.take(leader, axis=0)
        to_leader = group.offset_to(self.leader)

        slots = self._slots(group, leader)
        old_axis, new_axis = self._swing(group, slots, to_leader, leader_velocity)
        plane = group.world.settings.plane
        old_slots = rotate(from_heading(old_axis, plane), slots)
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
        return (desired - group.velocity) * has_leader[:, None]

    def _swing(
        self, group: Group, slots: np.ndarray, to_leader: Floats, leader_velocity: Floats
    ) -> tuple[np.ndarray, np.ndarray]:
        """Turn the formation toward its leader's course. Returns its axis before and after."""
        column = _FORMATION_AXIS.of(group.owner)
        first_axis = unit(leader_velocity, unit(to_leader, group.heading, _SHORTEST), _SHORTEST)
        before = unit(group.get(column), first_axis, _SHORTEST)
        # Slots further back swing later, so that they trail along the leader's path.
        speed = np.maximum(np.linalg.norm(leader_velocity, axis=1, keepdims=True), self.spacing)
        share = np.minimum(group.dt / (_SWING - slots[..., :1] / (2 * speed)), 1)
        course = unit(leader_velocity, before, _SHORTEST)
        after = unit(before + (course - before) * share, before, _SHORTEST)
        group.set(column, after)
        return before, after

    def _loose_radius(self, group: Group) -> float:
        return 0.35 * self.spacing * len(group) ** (1 / group.world.dimensions)

    def _slots(self, group: Group, leader: Integers) -> np.ndarray:
        """(n, 3) offsets from the leader, or one for all, in its axes: forward, up and right."""
        if self.formation == "loose":
            return np.array([-self.spacing - self._loose_radius(group), 0, 0])
        order = np.lexsort((group.id, leader))
        rank = np.empty(len(group), int)  # Among those who follow the same leader.
        rank[order] = np.arange(len(group)) - np.searchsorted(leader[order], leader[order])
        if self.formation == "line":
            return np.outer(rank + 1, [-self.spacing, 0, 0])
        half_angle = math.radians(self.angle if self.formation == "v" else 180) / 2
        along_arm = (rank // 2 + 1) * self.spacing
        side = np.where(rank % 2 == 0, 1, -1)
        forward = -along_arm * math.cos(half_angle)
        right = along_arm * side * math.sin(half_angle)
        return np.stack([forward, np.zeros(len(group)), right], axis=1)


class School(Behaviour):
    """Turn from tribe-mates that are too close, or else toward and along with those in range.

    Examples
    --------
    >>> scene = Scene(steering=["cruise", School(weight=8, preferred=(0.5, 0, 0))])
    """

    repulsion: Length = setting(1.0, "Anyone this close is all that counts.", unit="units")
    radius: Length = setting(6.0, "How far it senses the others.", unit="units")
    preferred: Point = setting(
        (0.0, 0.0, 0.0), "The way that it wants to go. At length 1 that counts as much as they do."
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
