"""Camera controllers: each turns the flock's movement and the user's drags into a Camera."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from orndroids.core.frame import Frame
from orndroids.core.look import Look
from orndroids.core.orientation import level_up
from orndroids.render.extent import Extent
from orndroids.render.picking import drawn_at
from orndroids.render.themes import THEMES
from orndroids.render.view import Array, Camera, unit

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


class Controller(Protocol):
    """What the mouse moves. Drags are to the right and down, in heights of the picture."""

    def orbit(self, dx: float, dy: float) -> None:
        """Turn by a drag."""

    def pan(self, dx: float, dy: float) -> None:
        """Slide by a drag."""

    def zoom(self, notches: float) -> None:
        """Move closer by notches of the wheel, or away if they are negative."""


class FreeController(Controller, Protocol):
    """A controller that starts where the scene says, and whose place can be saved there."""

    @property
    def camera(self) -> Camera:
        """Where the camera is now."""

    def follow(self, frame: Frame, seconds: float) -> None:
        """Keep up with the flock, `seconds` after the last call. The first call jumps."""

    def reset(self) -> None:
        """Undo the user's moves."""

    def settings(self) -> dict[str, Any]:
        """The user's moves, as the scene's keys that would start the camera here."""


class OrbitController(FreeController):
    """Frames the whole flock, from the look's azimuth, elevation, zoom and pan."""

    def __init__(self) -> None:
        self._extent = Extent()
        self._framing = _FRAMINGS["none", False]
        self._start = self._place = _place_in(Look(), self._framing)

    def follow(self, frame: Frame, seconds: float) -> None:
        self._extent.follow(frame, seconds)
        self._framing = _FRAMINGS[frame.stage.plane, frame.stage.edges == "wrap"]
        start = _place_in(frame.stage.look, self._framing)
        self._place = self._place | {k: v for k, v in start.items() if v != self._start[k]}
        self._start = start

    def reset(self) -> None:
        self._place = self._start

    def settings(self) -> dict[str, Any]:
        moved = {key: value for key, value in self._place.items() if value != self._start[key]}
        return {f"look.{key}": np.round(value, 3).tolist() for key, value in moved.items()}

    def orbit(self, dx: float, dy: float) -> None:
        self._place = self._place | {
            "azimuth": math.remainder(self._place["azimuth"] - 200 * dx, 360),
            "elevation": min(max(self._place["elevation"] + 200 * dy, -89), 89),
        }

    def pan(self, dx: float, dy: float) -> None:
        right, _, up, _ = self._axes()
        step = (up * dy - right * dx) * 2 * self._framing.half_height / self._place["zoom"]
        self._place = self._place | {"pan": tuple(step + self._place["pan"])}

    def zoom(self, notches: float) -> None:
        zoom = self._place["zoom"] * 1.12 ** min(max(notches, -99), 99)
        self._place = self._place | {"zoom": min(max(zoom, self._start["zoom"] / 10, 0.01), 100)}

    @property
    def camera(self) -> Camera:
        _, level, up, back = self._axes()
        radius, zoom = self._extent.radius, self._place["zoom"]
        aim = level * self._framing.lead / zoom + self._place["pan"]
        target = self._extent.centre + aim * radius
        distance = radius * self._framing.half_height / math.tan(math.radians(_FOV / 2)) / zoom
        return Camera(target + back * distance, target, up, _FOV)

    def _axes(self) -> tuple[Array, Array, Array, Array]:
        """Unit vectors: right, level toward the camera, up, and toward the camera."""
        azimuth, elevation = (math.radians(self._place[key]) for key in ("azimuth", "elevation"))
        right = np.array([math.cos(azimuth), 0, -math.sin(azimuth)])
        level = np.array([math.sin(azimuth), 0, math.cos(azimuth)])
        back = level * math.cos(elevation) + (0, math.sin(elevation), 0)
        return right, level, np.cross(back, right), back


def _place_in(look: Look, framing: _Framing) -> dict[str, Any]:
    choices = look.elevation, framing.elevation, THEMES[look.theme].elevation
    elevation = next(choice for choice in choices if choice is not None)
    return {"azimuth": look.azimuth, "elevation": elevation, "zoom": look.zoom, "pan": look.pan}


class ChaseController(Controller):
    """Flies with one Orn, behind it or in its head. It cannot be panned."""

    def __init__(self) -> None:
        self._ahead: Array | None = None
        self._up = np.array([0.0, 1.0, 0.0])
        self._turn = np.array([0.0, 0.45])  # Radians round from behind the Orn, and above it.
        self._lengths = 8.0

    def orbit(self, dx: float, dy: float) -> None:
        self._turn = np.clip(self._turn + np.array([-dx, dy]) * 3.5, (-np.inf, -1.4), (np.inf, 1.4))

    def pan(self, dx: float, dy: float) -> None:
        pass

    def zoom(self, notches: float) -> None:
        self._lengths = float(np.clip(self._lengths / 1.12 ** np.clip(notches, -99, 99), 3, 60))

    def follow(self, frame: Frame, row: int, lag: float, seconds: float, inside: bool) -> Camera:
        """The camera for the Orn in `row`. It follows the heading late, which steadies it."""
        heading = frame.heading[row].astype(float)
        gain = -math.expm1(-seconds / (0.15 if inside else 0.6))
        last = heading if self._ahead is None else self._ahead
        self._ahead = ahead = unit(last + (heading - last) * gain, heading)
        # Up is carried along and only eased upright, so a vertical climb cannot flip the view.
        sky = level_up(frame.stage.plane).astype(float)
        right = unit(np.cross(ahead, self._up + sky * gain), unit(np.roll(ahead, 1) - ahead, sky))
        self._up = up = np.cross(right, ahead)

        place = drawn_at(frame, row, lag)
        length = frame.stage.tribes[frame.tribe[row]].length * frame.stage.look.scale
        if inside:
            eye = place + (ahead + 0.25 * up) * length
            return Camera(eye, eye + ahead * 6 * length, up, 75.0)
        round_, above = self._turn
        level = right * math.sin(round_) - ahead * math.cos(round_)
        back = level * math.cos(above) + up * math.sin(above)
        return Camera(place + back * self._lengths * length, place + up * 0.6 * length, up, 50.0)
