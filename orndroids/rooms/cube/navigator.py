"""The camera controller of a room: where the head is, and where the room has been flown to."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from orndroids.base.frame import Frame
from orndroids.base.look import Room
from orndroids.render import Camera
from orndroids.render.camera.controllers import FreeController
from orndroids.render.camera.framing import (
    Extent,
    body_length,
    chase_step,
    ground_level,
    ground_under,
)
from orndroids.render.camera.view import Array
from orndroids.rooms.cube.packet import FramePacket
from orndroids.rooms.cube.room_transform import RoomTransform, home_transform, is_ahead
from orndroids.rooms.cube.sight import densest, group_centre, on_walls, sampled_places
from orndroids.rooms.cube.visitor import TURN_SPEED
from orndroids.rooms.person import Head, yaw_pitch_roll
from orndroids.rooms.walls.layout import Layout
from orndroids.viewer.player.source import command

AXES = ("right", "up", "back", "turn", "grow", "head right", "head up", "head back")
_TARGET = 1.6  # How far ahead the camera's target is, in distances to the walls.
_HEADROOM = 0.1  # metres from the ground to the resting head, at least
_LEAST_AHEAD = 0.15  # of the flock, at the start
_HELD = 0.25  # Flight slows down when it is about to leave less of the flock than this in sight.
_LEAST_RADIUS = 0.75  # Metres to which the world shrinks. The head would push Orns out of less.
_MOST_GROWTH = 32  # from home's scale
# In radii of the world: how far beyond home an Orn is in sight, how far ahead flight is checked,
# and the size of a group.
_RANGE, _LOOK_AHEAD, _GROUP = 2.5, 0.25, 0.25


class Navigator(FreeController):
    """Its camera is the resting head. Flight is held where the walls still show the flock."""

    transform: RoomTransform  # where the room is in the world
    is_carried = True  # Whether the room travels with the flock, in an open world.
    least_back = 0.0  # Radii of the world from its centre to home, whatever the walls.

    def __init__(self, layout: Layout, room: Room) -> None:
        self.layout, self.room = layout, room
        self._rest = np.array(layout.head)
        self.head = Head(self._rest)
        self.reach = _TARGET * layout.reach  # Metres to the camera's target, and to a wand's tip.
        self.is_home = True
        self._is_flown = False  # by the user, and so worth saving
        self.idle = 0.0  # Seconds since the controls were used, which `Homing` counts.
        self._extent = Extent()  # for the ground's level
        self._centre = np.zeros(3)  # of the world, or of the flock in an open one
        self._world: tuple[object, ...] = ()

    def follow(self, frame: Frame, seconds: float) -> None:
        stage = self._stage = frame.stage
        self._extent.follow(frame, seconds)
        self._radius = stage.size / 2
        # With no Orns, the room keeps to where they were.
        self._places = sampled_places(frame) if len(frame.id) else self._centre[None]
        roams = stage.edges == "open" and not stage.outline
        world = self.room, stage.edges, stage.plane, stage.size
        if world != self._world:
            # A world that only changes size leaves a room that has been flown where it is.
            stay = world[:3] == self._world[:3] and self._is_flown
            self._world = world
            self._first_centre = self._centre = self._extent.centre
            self._choose_home()
            if not stay:
                self._start()
        elif roams and seconds > 0:
            way = group_centre(self._places, self._centre, self._radius) - self._centre
            step = chase_step(way, self._radius, seconds)
            self._centre = self._centre + step
            if self.is_carried:
                carried = self.transform.shifted(step)
                self.transform = self.home if self.is_home else self._above_ground(carried)

    # Home, and the way back to the flock.

    @property
    def home(self) -> RoomTransform:
        """Where the room starts, if the flock is where its world leads one to expect."""
        home = self._home.shifted(self._centre - self._first_centre)
        return self._above_ground(home) if self.room.start is None else home

    def stand_at_home(self) -> None:
        self.transform, self.is_home, self._is_flown = self.home, True, False

    def sees_flock(self, transform: RoomTransform | None = None) -> bool:
        """Whether the walls show an Orn that is not far off, from here or from another place."""
        return self._share_in_sight(transform or self.transform) > 0

    def find_group(self) -> None:
        """Choose the Orns for `facing_group`: the largest group that the room can best reach."""
        near = np.linalg.norm(self._places - self._centre, axis=1) < 2 * self._radius
        above = self._places[:, 1] > ground_level(self._stage, self._extent)
        rank = 2 * above + near
        self._group = densest(self._places[rank == rank.max()], _GROUP * self._radius)

    def facing_group(self) -> RoomTransform:
        """The room, neither turned nor scaled, with that group on its walls. Ask in each frame."""
        self._group = group_centre(self._places, self._group, _GROUP * self._radius)
        return self.transform.facing(self.layout, self._stage, self._group)

    def glide(self, goal: RoomTransform, share: float) -> None:
        """Go a share of the way to another place, turn and scale."""
        self.transform = self._above_ground(self.transform.toward(goal, share, self._rest))
        self.is_home = False

    def _choose_home(self) -> None:
        centre, least_back = self._first_centre, self.least_back
        self._home = home_transform(self.layout, self._stage, centre, self.room, least_back)

    def _start(self) -> None:
        """Stand at home, or before the flock if little of it lies ahead from there."""
        self.stand_at_home()
        offsets = self.transform.offsets(self._places, self._rest)
        seen = on_walls(self.layout, self._rest, offsets) & is_ahead(self.layout, offsets)
        if self.room.start is None and seen.mean() < _LEAST_AHEAD:
            self.find_group()
            self.glide(self.facing_group(), 1)

    def _share_in_sight(self, transform: RoomTransform) -> float:
        """How much of the flock is on the walls. Far Orns count for less, and then for nothing."""
        offsets = transform.offsets(self._places, self.head.position)
        away = np.linalg.norm(offsets, axis=1) / transform.scale
        from_home = math.dist(self._home.to_world(self._rest), self._first_centre)
        nearness = np.clip(_RANGE - (away - from_home) / self._radius, 0, 1)
        return float(np.mean(nearness * on_walls(self.layout, self.head.position, offsets)))

    def _above_ground(self, transform: RoomTransform) -> RoomTransform:
        rise = self._rise_needed(transform, self._rest)
        return transform.shifted(np.array([0, rise, 0])) if rise else transform

    def _rise_needed(self, transform: RoomTransform, head: Array) -> float:
        """How far the room must go up, in the world, for a head in it to clear the ground."""
        eye = transform.to_world(head)
        rise = ground_under(self._stage, self._extent, eye) + _HEADROOM / transform.scale - eye[1]
        return max(rise, 0.0)

    # The camera, and flight.

    @property
    def camera(self) -> Camera:
        ahead = self._rest - (0, 0, self.reach)
        return Camera(self.transform.to_world(self._rest), self.transform.to_world(ahead))

    def packet(self, frame: Frame, camera: Camera, lag: float = 0.0) -> FramePacket:
        """What the walls show with the resting head at any camera. They turn, but never tilt."""
        x, _, z = np.cross(camera.target - camera.eye, camera.up)
        turned = RoomTransform(np.zeros(3), math.degrees(math.atan2(z, x)), self.transform.scale)
        transform = replace(turned, origin=camera.eye - turned.to_world(self._rest))
        if self._world:  # The ground gives way to a head that crouches, or walks into a hill.
            rise = self._rise_needed(transform, self.head.position)
            rise -= self._rise_needed(transform, self._rest)
            transform = transform.shifted(np.array([0, max(rise, 0), 0]))
        return FramePacket(frame, lag, transform, self.head)

    def reset(self) -> None:
        self.head = Head(self._rest)
        if self._world:  # A show's next scene may have the same world, and another look.
            self._choose_home()
            self._start()

    def settings(self) -> dict[str, Any]:
        if not self._is_flown:
            return {}
        start = (self.transform.to_world(self._rest) - self._centre + self._first_centre).round(9)
        orn_length = float(f"{self.transform.scale * body_length(self._stage):.4g}")
        return {
            "room.start": [float(f"{x:.5g}") for x in start],
            "room.yaw": round(math.remainder(self.transform.yaw, 360), 2),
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
        here, head = self.transform, self.head.position
        if length := np.linalg.norm(metres):
            beyond = 1 + _LOOK_AHEAD * self._radius * here.scale / length
            ahead = self._share_in_sight(self._above_ground(here.flown(head, metres * beyond)))
            # A room that has already lost the flock is free to look for it.
            if ahead < _HELD and self._share_in_sight(here) >= max(ahead, 1e-9):
                metres = metres * ahead / _HELD
        if growth != 1:
            least = min(_LEAST_RADIUS / self._radius, self._home.scale)
            scale = min(max(here.scale * growth, least), _MOST_GROWTH * self._home.scale)
            growth = scale / here.scale
        self.transform = self._above_ground(here.flown(head, metres, turn, growth))
        self.is_home, self._is_flown, self.idle = False, True, 0.0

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
