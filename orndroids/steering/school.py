"""Schooling with a preferred direction, by Couzin, Krause, Franks and Levin's rule (2005)."""

import numpy as np

from orndroids.core.frame import Floats
from orndroids.core.settings import Length, Point, setting
from orndroids.steering.behaviour import Attention, Behaviour
from orndroids.tick.group import Group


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
