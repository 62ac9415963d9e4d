"""Rooms with a wand and no windows, and what their walls would show, by projecting positions."""

from types import SimpleNamespace

import numpy as np

from orndroids.base.look import Room
from orndroids.render import Camera
from orndroids.rooms.cube.display import CubeDisplay
from orndroids.rooms.cube.homing import StillCameras
from orndroids.rooms.cube.projection import wall_views
from orndroids.rooms.cube.visitor import Visitor
from orndroids.rooms.headset.display import SNAP_TURN, SnappingNavigator
from orndroids.rooms.walls import load_layout
from orndroids.rooms.walls.layout import Output, Wall, checked_layout

_FLOOR_PLAN = [(-1.5, 1.5), (-1.5, -1.5), (1.5, -1.5), (1.5, 1.5)]
THREE_WALLS = checked_layout(
    [
        Wall(name, (x, 0, z), (next_x, 0, next_z), (x, 2.5, z))
        for name, (x, z), (next_x, next_z) in zip(
            ("left", "front", "right"), _FLOOR_PLAN, _FLOOR_PLAN[1:], strict=False
        )
    ],
    [Output()],
    (0, 1.65, 0),
)


def in_views(views, places):
    """Whether each place is in any of these views, whose viewports are one pixel across."""
    x, y, depth = np.transpose([view.project(places) for view in views], (2, 0, 1))
    return ((depth > 0) & (abs(x - 0.5) < 0.5) & (abs(y - 0.5) < 0.5)).any(axis=0)


class Walls:
    """The real display, with a screen that keeps its packet and a tracker that holds `hand`."""

    def __init__(self, name, commands=None):
        self.layout = THREE_WALLS if name == "three walls" else load_layout(name)
        self.hand, self.button_names = None, {}
        screen = SimpleNamespace(split=False, draw=lambda packet: setattr(self, "packet", packet))
        self._display = CubeDisplay(self.layout, [screen], tracker=self)
        self._display.commands_in_use = commands or {}
        self.navigator, self.cameras = self._display.navigator, self._display.cameras

    def poll(self):
        return self.navigator.head

    def frame(self, state, seconds):
        self._display.follow(state, seconds)
        self._display.draw(state, 0)

    @property
    def eye(self):
        return self.packet.transform.to_world(self.packet.head.position)

    def shows(self, places):
        placed = [(wall, (0, 0, 1, 1)) for wall in self.layout.walls]
        return in_views(wall_views(self.layout, placed, self.packet), places)

    def ahead(self, places):
        """Whether each place is shown, and within a lens of 100° that looks straight ahead."""
        target = self.packet.transform.to_world(self.packet.head.position - (0, 0, 1))
        lens = Camera(self.eye, target, fov=100).view((0, 0, 1, 1))
        return self.shows(places) & in_views([lens], places)


class Headset(Walls):
    """The parts of the headset's display that move it. The wearer can look all round."""

    def __init__(self, commands=None):
        self.layout, self.hand = load_layout("cube"), None
        self.navigator = SnappingNavigator(self.layout, Room())
        self.cameras = StillCameras(self.navigator)

        def send(name, *arguments):
            if name in (commands or {}):
                commands[name](*arguments)

        self._visitor = Visitor(send, self.navigator.fly, self.navigator.reach, SNAP_TURN)

    def frame(self, state, seconds):
        self.navigator.room = state.room
        self.cameras.update(state.frame, seconds)
        self.packet = self.navigator.packet(state.frame, self.cameras.camera)
        hands = {"right hand": self.hand} if self.hand else {}
        self._visitor.update(state, self.packet.transform, self.packet.head, hands, seconds)


def room_of(name, commands=None):
    return Headset(commands) if name == "headset" else Walls(name, commands)
