"""Bringing back a room that has lost the flock, or that visitors have left somewhere."""

import math
from collections.abc import Mapping

from orndroids.base.frame import Frame
from orndroids.base.look import CameraMode
from orndroids.base.timeline import smoothstep
from orndroids.render import CameraRig
from orndroids.render.camera.view import Array
from orndroids.rooms.cube.navigator import Navigator
from orndroids.rooms.person import Hand

LOST, RESCUE = 0.5, 2.5  # Seconds with no Orn in sight, and then for the way back to them.
IDLE, DRIFT = 30.0, 10.0  # Seconds with nobody at the controls, and then for the way home.
BLINK = 0.3  # Seconds in which a headset fades out, and as many in which it fades in.
_WAVED = math.cos(math.radians(5))  # A wand that turns by more than this is in someone's hand.


class Homing:
    """Glides a room of walls to the flock, or home. Call `update` in each frame, unless paused."""

    def __init__(self, navigator: Navigator) -> None:
        self._navigator = navigator
        self._lost = 0.0  # Seconds since the flock was lost, until the room is back with it.
        self._aims: dict[str, Array] = {}  # where each hand pointed when it was last used

    def update(self, seconds: float, hands: Mapping[str, Hand]) -> None:
        navigator = self._navigator
        for name, hand in hands.items():
            if hand.held or hand.direction @ self._aims.get(name, -hand.direction) < _WAVED:
                self._aims[name], navigator.idle = hand.direction, 0.0

        is_returning = self._lost > LOST and not navigator.is_home
        if is_returning or not navigator.sees_flock():
            if self._lost <= LOST:
                navigator.find_group()
            if share := _share_of_way(self._lost - LOST, seconds, RESCUE):
                navigator.glide(navigator.facing_group(), share)
            self._lost = self._lost + seconds if share < 1 else 0.0
            return

        self._lost = 0.0
        share = _share_of_way(navigator.idle - IDLE, seconds, DRIFT)
        navigator.idle += seconds
        if share and not navigator.is_home:
            if not navigator.sees_flock(navigator.home):
                navigator.idle = 0.0
            elif share < 1:
                navigator.glide(navigator.home, share)
            else:
                navigator.stand_at_home()


class StillCameras(CameraRig):
    """The one camera of a headset, which only the wearer moves.

    To go home, or to a flock that has left, it fades to black and jumps. Draw at its `brightness`.
    """

    def __init__(self, navigator: Navigator) -> None:
        super().__init__(navigator, "orbit")
        self._navigator = navigator
        self.brightness = 1.0
        self._is_fading_out = False
        self._lost = 0.0  # seconds

    def choose(self, mode: CameraMode) -> None:
        """Go home if it is the orbit. The other cameras would move by themselves."""
        self._is_fading_out |= mode == "orbit"

    def cut(self, frame: Frame, mode: CameraMode | None) -> None:
        self._navigator.follow(frame, math.inf)
        self._navigator.reset()
        self.update(frame, 0)

    def update(
        self, frame: Frame, seconds: float, lag: float = 0.0, watched: int | None = None
    ) -> None:
        navigator = self._navigator
        navigator.follow(frame, seconds)
        self._lost = 0.0 if navigator.sees_flock() else self._lost + seconds
        self._is_fading_out |= self._lost > LOST
        if not self._is_fading_out:
            self.brightness = min(self.brightness + seconds / BLINK, 1.0)
        elif self.brightness > seconds / BLINK:
            self.brightness -= seconds / BLINK
        else:
            navigator.reset()
            if not navigator.sees_flock():  # The scene's own start may be far from it.
                navigator.find_group()
                navigator.glide(navigator.facing_group(), 1)
            self.brightness, self._is_fading_out, self._lost = 0.0, False, 0.0
        self.camera = navigator.camera


def _share_of_way(elapsed: float, seconds: float, duration: float) -> float:
    """How much of the way that is left to go in the next seconds, to start and stop gently."""
    before, after = smoothstep(elapsed / duration), smoothstep((elapsed + seconds) / duration)
    return 1.0 if after == 1 else (after - before) / (1 - before)
