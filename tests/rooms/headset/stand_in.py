"""A session whose runtime is the test."""

import numpy as np

from orndroids.rooms.headset.link import Eye, HeadsetError, Tracking
from orndroids.rooms.person import Head

PUT_ON = "idle", "ready", "synchronized", "visible", "focused"
TAKEN_OFF = "visible", "synchronized", "stopping", "idle"
SQUARE = tuple(np.radians([-45, 45, -45, 45]))
# What a session must be for each call, and what it is afterwards.
PHASES = {
    "begin": ("stopped", "between frames"),
    "wait": ("between frames", "in a frame"),
    "track": ("in a frame", "in a frame"),
    "show": ("in a frame", "between frames"),
    "end": ("between frames", "stopped"),
}


def wearer(position=(0, 1.6764, 0), rotation=None, **hands):
    head = Head(np.array(position, float), np.eye(3) if rotation is None else rotation)
    eyes = tuple(Eye(head.eye(side, 0.064), head.rotation, SQUARE) for side in (-1, 1))
    return Tracking(head, eyes, hands)


class StandIn:
    """It shows 90 frames a second, notes each call, and fails in the one that is `failing`.

    It takes calls only in the order that OpenXR allows.
    """

    def __init__(self, *states):
        self.due, self.calls, self.failing = list(states), [], None
        self.time, self.wearer, self.pictures = 1000.0, wearer(), []
        self._state, self._phase = None, "stopped"

    def _called(self, name):
        needed, following = PHASES[name]
        assert self._phase == needed, f"{name} was called while the session was {self._phase}"
        self._phase = following
        self.calls.append(name)
        if name == self.failing:
            raise HeadsetError("XR_ERROR_INSTANCE_LOST")

    def states(self):
        while self.due:
            self._state = self.due.pop(0)
            yield self._state

    def begin(self):
        assert self._state == "ready"
        self._called("begin")

    def end(self):
        assert self._state == "stopping"
        self._called("end")

    def wait(self):
        self._called("wait")
        self.time += 1 / 90
        return self.time

    def track(self):
        self._called("track")
        return self.wearer

    def show(self, eyes, paint):
        self._called("show")
        self.pictures = [np.asarray(paint(eye, (120, 120)).read(), int) for eye in eyes[::-1]][::-1]

    def close(self):
        self.calls.append("close")
        self._phase = "closed"
