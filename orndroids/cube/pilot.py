"""The one who stands in the room: where their head is, and where they have flown the room to."""

import math
from dataclasses import replace

import numpy as np

from orndroids.core.frame import Frame, Vector
from orndroids.core.room import Room
from orndroids.cube.head import Head
from orndroids.cube.moment import Moment
from orndroids.cube.rotation import yaw_pitch_roll
from orndroids.cube.vantage import home_vantage
from orndroids.cube.walls.layout import Array, Layout
from orndroids.render.extent import Extent


class Pilot:
    """Call `look` with each frame. In an open world, the room travels with the flock."""

    def __init__(self, layout: Layout, frame: Frame, room: Room) -> None:
        self.layout, self.room = layout, room
        self.swap_eyes = False
        self._frame = frame
        self._stride = np.zeros(3)
        self._extent = Extent()
        self._extent.follow(frame, 0)
        self.go_home()

    def go_home(self) -> None:
        """Undo all flying and walking."""
        self.head = Head(np.array(self.layout.head))
        self.vantage = home_vantage(self.layout, self._frame.stage, self._extent.centre, self.room)

    def fly(self, metres: Array | Vector = (0, 0, 0), turn: float = 0, growth: float = 1) -> None:
        """Move right, up and back as the head faces; turn right in degrees; enlarge the world."""
        x, _, z = self.head.rotation[:, 0]
        facing = yaw_pitch_roll(math.degrees(math.atan2(z, x)))
        self.vantage = self.vantage.flown(self.head.position, facing @ metres, turn, growth)

    def walk(self, metres: Array) -> None:
        """Move the head along the room's axes. It may pass through a wall, but not get lost."""
        low, high = self.layout.bounds + np.array([[-1], [1]]) * self.layout.reach
        self.head = replace(self.head, position=np.clip(self.head.position + metres, low, high))

    def look(self, frame: Frame, blend: float = 1.0) -> Moment:
        """What the walls are to show of this frame."""
        before = self._extent.centre
        self._extent.follow(frame, abs(frame.time - self._frame.time))
        if frame is not self._frame:
            self._frame, self._stride = frame, self._extent.centre - before
            self.vantage = replace(self.vantage, origin=self.vantage.origin + self._stride)
        # The room is blended between ticks as the Orns are, or they would seem to shudder.
        vantage = replace(self.vantage, origin=self.vantage.origin - (1 - blend) * self._stride)
        return Moment(frame, blend, vantage, self.head, self.swap_eyes)
