"""The orbiting camera, which frames any flock until its user moves it."""

import math
from typing import NamedTuple

import numpy as np

from orndroids.core.frame import Frame, Stage
from orndroids.render.extent import Extent
from orndroids.render.themes import THEMES
from orndroids.render.view import Array, Pose

_FOV = 40.0


class _Framing(NamedTuple):
    elevation: float | None  # degrees, or None for the theme's
    half_height: float  # of the picture at the target, in radii
    lead: float = 0.0  # how far short of the centre to aim, since the near half looms larger


# By plane, and whether the edges wrap. A soft edge turns Orns back before they reach it, while a
# wrapping cube is full to its corners.
_FRAMINGS = {
    ("none", False): _Framing(None, 0.93),
    ("none", True): _Framing(20, 1.62),
    ("xz", False): _Framing(44, 0.74, 0.24),
    ("xz", True): _Framing(62, 1.17, 0.13),
    ("xy", False): _Framing(0, 0.95),
    ("xy", True): _Framing(0, 1.08),
}


class Camera:
    """Call `follow` each frame and draw from `pose`. The user's moves add to the framing."""

    def __init__(self) -> None:
        self._extent = Extent()
        self._start = (0.0, 0.0, 1.0, 0.0)  # azimuth, elevation, and distance and lead in radii
        self.reset()

    def reset(self) -> None:
        """Undo the user's orbit, pan and zoom."""
        self._turn = np.zeros(2)
        self._shift = np.zeros(3)  # in radii, so that it keeps its look when the world grows
        self._zoom = 1.0

    def follow(self, frame: Frame, seconds: float) -> None:
        """Frame the flock, `seconds` after the last call. The first call frames it at once."""
        self._extent.follow(frame, seconds)
        self._start = _starting_place(frame.stage)

    def orbit(self, dx: float, dy: float) -> None:
        """Turn the world by a drag to the right and down, in heights of the picture."""
        self._turn += (-200 * dx, 200 * dy)
        self._turn[1] = np.clip(self._start[1] + self._turn[1], -89, 89) - self._start[1]

    def pan(self, dx: float, dy: float) -> None:
        """Slide the world by a drag to the right and down, in heights of the picture."""
        right, up, _ = self._axes()
        height = 2 * math.tan(math.radians(_FOV / 2)) * self._start[2] / self._zoom
        self._shift += (up * dy - right * dx) * height

    def zoom(self, notches: float) -> None:
        """Move closer by notches of the wheel, or away if they are negative."""
        self._zoom = float(np.clip(self._zoom * 1.12 ** np.clip(notches, -99, 99), 0.1, 100))

    @property
    def pose(self) -> Pose:
        """Where the camera is now."""
        _, up, back = self._axes()
        azimuth = math.radians(self._start[0])
        lead = self._start[3] * np.array([math.sin(azimuth), 0, math.cos(azimuth)])
        target = self._extent.centre + (lead + self._shift) * self._extent.radius
        distance = self._start[2] * self._extent.radius / self._zoom
        return Pose(target + back * distance, target, up, _FOV)

    def _axes(self) -> tuple[Array, Array, Array]:
        azimuth, elevation = np.radians(self._turn + self._start[:2])
        right = np.array([math.cos(azimuth), 0, -math.sin(azimuth)])
        level = np.array([math.sin(azimuth), 0, math.cos(azimuth)])
        back = level * math.cos(elevation) + (0, math.sin(elevation), 0)
        return right, np.cross(back, right), back


def _starting_place(stage: Stage) -> tuple[float, float, float, float]:
    look, framing = stage.look, _FRAMINGS[stage.plane, stage.edges == "wrap"]
    choices = look.elevation, framing.elevation, THEMES[look.theme].elevation
    elevation = next(choice for choice in choices if choice is not None)
    distance = framing.half_height / math.tan(math.radians(_FOV / 2))
    return look.azimuth, elevation, distance / look.zoom, framing.lead / look.zoom
