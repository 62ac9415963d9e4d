"""The orbiting camera, which frames any flock until its user moves it."""

import math

import numpy as np

from orndroids.frame import Frame, Stage
from orndroids.render.extent import Extent
from orndroids.render.themes import THEMES
from orndroids.render.view import Array, Pose

_FOV = 40.0

# For each kind of world: the elevation in degrees (None: the theme's), and the half-height of the
# picture at the target, in radii.
# A soft edge turns Orns back early; a wrapping cube is full to its corners.
_FRAMING: dict[tuple[str, bool], tuple[float | None, float]] = {
    ("none", False): (None, 0.80),
    ("none", True): (20.0, 1.62),
    ("xz", False): (52.0, 0.80),
    ("xz", True): (62.0, 1.22),
    ("xy", False): (0.0, 0.95),
    ("xy", True): (0.0, 1.08),
}


class Camera:
    """Call `follow` each frame and draw from `pose`. The user's moves add to the framing."""

    def __init__(self) -> None:
        self._extent = Extent()
        self._start = (0.0, 12.0, 1.0)  # azimuth, elevation and distance in radii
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
        target = self._extent.centre + self._shift * self._extent.radius
        distance = self._start[2] * self._extent.radius / self._zoom
        return Pose(target + back * distance, target, up, _FOV)

    def _axes(self) -> tuple[Array, Array, Array]:
        azimuth, elevation = np.radians(self._turn + self._start[:2])
        right = np.array([math.cos(azimuth), 0, -math.sin(azimuth)])
        level = np.array([math.sin(azimuth), 0, math.cos(azimuth)])
        back = level * math.cos(elevation) + (0, math.sin(elevation), 0)
        return right, np.cross(back, right), back


def _starting_place(stage: Stage) -> tuple[float, float, float]:
    look = stage.look
    elevation, half_height = _FRAMING[stage.plane, stage.edges == "wrap"]
    distance = half_height / math.tan(math.radians(_FOV / 2)) / look.zoom
    choices = look.elevation, elevation, THEMES[look.theme].elevation
    return look.azimuth, next(choice for choice in choices if choice is not None), distance
