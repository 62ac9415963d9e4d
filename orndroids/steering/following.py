"""Following: a leader, loosely or in a formation, or a school's informed members."""

import math
from typing import Literal

import numpy as np

from orndroids.base.columns import Column
from orndroids.base.frame import Floats
from orndroids.base.orientation import from_heading, rotate
from orndroids.base.settings import Length, Point, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Attention, Behaviour
from orndroids.steering.goals import Target

FORMATION_AXIS = Column("formation_axis", shape=(3,), resets="scatter")  # Its forward.
_CLOSING = 1.2  # The share of the way to its slot that an Orn wishes to close in a second.
_SWING = 0.3  # Seconds in which the front row swings most of the way to its leader's heading.


class Follow(Behaviour):
    """Keep behind a leader: anywhere near, or in one's own slot of a formation."""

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
        index, to_leader = leaders.index.take(group.rows), group.offset_to(self.leader)
        drift = leaders.velocity.take(index, axis=0)
        local = self._slots(group, index)

        # A slot's own velocity includes the formation's swing, or the arms would trail in a turn.
        column, plane = FORMATION_AXIS.of(group.owner), group.world.settings.plane
        before = _unit(group.get(column), _unit(drift, _unit(to_leader, group.heading)))
        # Slots further back swing later, so that they trail along the leader's path.
        pace = np.maximum(np.linalg.norm(drift, axis=1, keepdims=True), self.spacing)
        share = np.minimum(group.dt / (_SWING - local[..., :1] / (2 * pace)), 1)
        after = _unit(before + (_unit(drift, before) - before) * share, before)
        group.set(column, after)
        old, new = (rotate(from_heading(axis, plane), local) for axis in (before, after))
        gap = to_leader + old
        if self.formation == "loose":  # Anywhere in a ball with room for them all will do.
            room = self._room(group)
            gap *= 1 - room / np.maximum(np.linalg.norm(gap, axis=1, keepdims=True), room)
        wished = drift + (new - old) / group.dt + gap * _CLOSING
        top = group.trait("motion", "max_speed")[:, None]
        wished *= top / np.maximum(np.linalg.norm(wished, axis=1, keepdims=True), top)
        return (wished - group.velocity) * (index >= 0)[:, None]

    def _room(self, group: Group) -> float:
        return 0.35 * self.spacing * len(group) ** (1 / group.world.dimensions)

    def _slots(self, group: Group, leader: np.ndarray) -> np.ndarray:
        """(n, 3) offsets from the leader, in its axes: forward, up and right."""
        if self.formation == "loose":
            return np.array([-self.spacing - self._room(group), 0, 0])
        order = np.lexsort((group.id, leader))
        rank = np.empty(len(group), int)
        rank[order] = np.arange(len(group)) - np.searchsorted(leader[order], leader[order])
        if self.formation == "line":
            return np.outer(rank + 1, [-self.spacing, 0, 0])
        half = math.radians(self.angle if self.formation == "v" else 180) / 2
        along, side = (rank // 2 + 1) * self.spacing, 1 - 2 * (rank % 2)
        return np.stack([-along * math.cos(half), 0 * along, along * side * math.sin(half)], axis=1)


def _unit(vectors: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(length > 1e-4, vectors / np.maximum(length, 1e-4), otherwise)


class School(Behaviour):
    """Turn from tribe-mates that are too close, or else toward and along with those in range."""

    repulsion: Length = setting(1.0, "Anyone this close is all that counts.", unit="units")
    radius: Length = setting(6.0, "How far it senses the others.", unit="units")
    preferred: Point = setting(
        (0.0, 0.0, 0.0), "The way that it wants to go. At length 1 that counts as much as they do."
    )

    def force(self, group: Group) -> Floats:
        near = group.neighbours(max(self.radius, self.repulsion), tribes="mates")
        toward = near.offset / np.maximum(near.distance, np.float32(1e-9))[:, None]
        social = near.sum(toward + near.heading) + group.heading
        close = np.flatnonzero(near.distance < self.repulsion)
        social[near.owner[close]] = 0
        np.subtract.at(social, near.owner[close], toward[close])
        social /= np.maximum(np.linalg.norm(social, axis=1, keepdims=True), 1e-9)
        return social + np.array(self.preferred, np.float32)

    def add_attention(self, orn: Group, attention: Attention) -> None:
        attention.radii |= {"repulsion": self.repulsion, "school": self.radius}
        attention.neighbours.update(orn.neighbours(self.radius, tribes="mates").id.tolist())
