"""The camera controller of a room: where the head is, and where the room has been flown to."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from orndroids.base.frame import Frame
from orndroids.base.look import Room
from orndroids.render import Camera
from orndroids.render.camera.controllers import FreeController
from orndroids.render.camera.framing import Extent, body_length
from orndroids.render.camera.view import Array
from orndroids.rooms.cube.packet import FramePacket
from orndroids.rooms.cube.room_transform import RoomTransform, home_transform
from orndroids.rooms.cube.visitor import TURN_SPEED
from orndroids.rooms.person import Head, yaw_pitch_roll
from orndroids.rooms.walls.layout import Layout
from orndroids.viewer.player.source import command

AXES = ("right", "up", "back", "turn", "grow", "head right", "head up", "head back")
_TARGET = 1.6  # How far ahead the camera's target is, in distances to the walls.


class Navigator(FreeController):
    """Its camera is the resting head. In an open world, the room travels with the flock."""

    _home: RoomTransform
    _flown: RoomTransform  # The same object as `_home` until the user moves.

    def __init__(self, layout: Layout, room: Room) -> None:
        self.layout, self.room = layout, room
        self._rest = np.array(layout.head)
        self.head = Head(self._rest)
        self.reach = _TARGET * layout.reach  # Metres to the camera's target, and to a wand's tip.
        self._extent = Extent()
        self._drift = np.zeros(3)  # How far the flock has carried the room.
        self._world: tuple[object, ...] = ()

    def follow(self, frame: Frame, seconds: float) -> None:
        before, stage = self._extent.centre, frame.stage
        self._extent.follow(frame, seconds)
        self._body_length = body_length(stage)
        world = self.room, stage.edges, stage.plane, stage.size
        if world == self._world:
            self._drift = self._drift + self._extent.centre - before
            return
        # A world that only changes size leaves a room that has been flown where it is.
        stay = world[:3] == self._world[:3] and self._flown is not self._home
        self._world = world
        self._home = home_transform(self.layout, stage, self._extent.centre, self.room)
        self._flown = self.transform if stay else self._home
        self._drift = np.zeros(3)

    @property
    def transform(self) -> RoomTransform:
        """Where the room is in the world."""
        return replace(self._flown, origin=self._flown.origin + self._drift)

    @property
    def camera(self) -> Camera:
        ahead = self._rest - (0, 0, self.reach)
        return Camera(self.transform.to_world(self._rest), self.transform.to_world(ahead))

    def packet(self, frame: Frame, camera: Camera, lag: float = 0.0) -> FramePacket:
        """What the walls show with the resting head at any camera. They turn, but never tilt."""
        x, _, z = np.cross(camera.target - camera.eye, camera.up)
        turned = RoomTransform(np.zeros(3), math.degrees(math.atan2(z, x)), self._flown.scale)
        transform = replace(turned, origin=camera.eye - turned.to_world(self._rest))
        return FramePacket(frame, lag, transform, self.head)

    def reset(self) -> None:
        self.head, self._flown = Head(self._rest), self._home

    def settings(self) -> dict[str, Any]:
        if self._flown is self._home:
            return {}
        start = self._flown.to_world(self._rest).round(9)
        orn_length = float(f"{self._flown.scale * self._body_length:.4g}")
        return {
            "room.start": [float(f"{x:.5g}") for x in start],
            "room.yaw": round(math.remainder(self._flown.yaw, 360), 2),
            "room.orn_length": min(max(orn_length, 1e-4), 100),
        }

    def move(
        self, metres: Array | tuple[float, ...] = (0, 0, 0), turn: float = 0, growth: float = 1
    ) -> None:
        """Move right, up and back as the head faces; turn right in degrees; enlarge the world."""
        x, _, z = self.head.rotation[:, 0]
        facing = yaw_pitch_roll(math.degrees(math.atan2(z, x)))
        self.fly(facing @ metres, turn, growth)

    def fly(self, metres: Array, turn: float = 0, growth: float = 1) -> None:
        """Move along the room's own axes, turn right in degrees, and enlarge the world."""
        self._flown = self._flown.flown(self.head.position, metres, turn, growth)

    def move_head(self, metres: Array) -> None:
        """Move the head along the room's axes. It may pass through a wall, but not get lost."""
        low, high = self.layout.bounds + np.array([[-1], [1]]) * self.layout.reach
        self.head = replace(self.head, position=np.clip(self.head.position + metres, low, high))

    def orbit(self, dx: float, dy: float) -> None:
        self.move(turn=-180 * dx)

    def pan(self, dx: float, dy: float) -> None:
        self.move(np.array([-dx, dy, 0]) * 3 * self.room.fly_speed)

    def zoom(self, notches: float) -> None:
        self.move((0, 0, -notches * self.room.fly_speed / 8))

    @command
    def navigate(self, axis: str, way: float, seconds: float) -> None:
        """Push one of `AXES` one way, -1 or 1, for so many seconds."""
        push = way * seconds * np.eye(len(AXES))[AXES.index(axis)]
        flight, turn, growth, head_move = push[:3], push[3], push[4], push[5:]
        if flight.any() or turn or growth:
            self.move(flight * self.room.fly_speed, turn * TURN_SPEED, 2**growth)
        self.move_head(head_move * self.layout.reach / 2)
