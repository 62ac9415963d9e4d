"""Camera controllers: each turns the flock's movement and the user's drags into a Camera."""

import math
from typing import Any, Protocol

import numpy as np

from orndroids.base.frame import Frame, Stage
from orndroids.base.orientation import level_up
from orndroids.render.camera.framing import Extent, field_of_view, fit, starting_elevation
from orndroids.render.camera.view import Array, Camera, drawn_at, unit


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
    """Frames the whole flock, from the look's azimuth, elevation, zoom, pan and field of view.

    Given the picture's `size`, it fills that with a level world.
    """

    def __init__(self, size: tuple[int, int] | None = None) -> None:
        self.size = size
        self.stand_back = 1.0  # times as far as the flock needs, to match a larger one beside it
        self._extent = Extent()
        self._framed = Stage((), 1.0)
        self._start = self._place = self._place_in(self._framed)

    def follow(self, frame: Frame, seconds: float) -> None:
        self._extent.follow(frame, seconds)
        # Comparing at one aspect lets a drag outlast a change of the window's shape.
        before, start = self._place_in(self._framed), self._place_in(frame.stage)
        moved = {k: v for k, v in self._place.items() if v != self._start[k]}
        self._place = start | {k: v for k, v in moved.items() if before[k] == start[k]}
        self._framed, self._start = frame.stage, start

    @property
    def _aspect(self) -> float | None:
        return self.size[0] / self.size[1] if self.size and all(self.size) else None

    def _place_in(self, stage: Stage) -> dict[str, Any]:
        look, elevation = stage.look, starting_elevation(stage, self._aspect)
        return {"azimuth": look.azimuth, "elevation": elevation, "zoom": look.zoom, "pan": look.pan}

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
        right, up, _ = self._axes()
        half_height, _ = fit(self._framed, self._place["elevation"], self._aspect)
        step = (up * dy - right * dx) * 2 * half_height * self.stand_back / self._place["zoom"]
        self._place = self._place | {"pan": tuple(step + self._place["pan"])}

    def zoom(self, notches: float) -> None:
        zoom = self._place["zoom"] * 1.12 ** min(max(notches, -99), 99)
        self._place = self._place | {"zoom": min(max(zoom, self._start["zoom"] / 10, 0.01), 100)}

    @property
    def camera(self) -> Camera:
        _, up, back = self._axes()
        half_height, drop = fit(self._framed, self._place["elevation"], self._aspect)
        radius, zoom, fov = self._extent.radius, self._place["zoom"], field_of_view(self._framed)
        target = self._extent.centre + (self._place["pan"] - up * drop / max(zoom, 1)) * radius
        distance = radius * half_height / math.tan(math.radians(fov / 2)) / zoom
        return Camera(target + back * distance * self.stand_back, target, up, fov)

    def _axes(self) -> tuple[Array, Array, Array]:
        """Unit vectors: right, up, and toward the camera."""
        azimuth, elevation = (math.radians(self._place[key]) for key in ("azimuth", "elevation"))
        right = np.array([math.cos(azimuth), 0, -math.sin(azimuth)])
        level = np.array([math.sin(azimuth), 0, math.cos(azimuth)])
        back = level * math.cos(elevation) + (0, math.sin(elevation), 0)
        return right, (0, math.cos(elevation), 0) - level * math.sin(elevation), back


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
