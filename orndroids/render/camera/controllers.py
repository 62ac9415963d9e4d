"""The pose that drags and the wheel change, and the ways of framing that make a Camera of it.

`PoseController` holds the only orbit, pan and zoom. Each subclass says what the pose is relative
to: the whole flock, one Orn, a camera that was taken over, or in ground.py a spectator.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from orndroids.base.frame import Frame, Stage
from orndroids.base.orientation import level_up, unit
from orndroids.render.camera.framing import Extent, field_of_view, fit, starting_elevation
from orndroids.render.camera.view import SHORTEST, Array, Camera, drawn_at

ZOOM_PER_NOTCH = 1.12
_MOST_NOTCHES = 99  # in one event; far more would overflow
_CHASE_LENGTHS = 8.0  # body lengths behind the Orn, at a zoom of 1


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


@dataclass(frozen=True)
class CameraPose:
    """Where a camera is, relative to what it frames. The fields are those of a scene's [look]."""

    azimuth: float = 0.0  # degrees about y, from +z toward +x
    elevation: float = 0.0  # degrees above the level
    zoom: float = 1.0  # 2 shows things twice as large
    pan: tuple[float, ...] = (0.0, 0.0, 0.0)  # the target's offset, in the framing's own unit

    def axes(self) -> tuple[Array, Array, Array]:
        """Unit vectors: right, up, and from the target toward the camera."""
        azimuth, elevation = math.radians(self.azimuth), math.radians(self.elevation)
        right = np.array([math.cos(azimuth), 0, -math.sin(azimuth)])
        level = np.array([math.sin(azimuth), 0, math.cos(azimuth)])
        up = (0, math.cos(elevation), 0) - level * math.sin(elevation)
        back = level * math.cos(elevation) + (0, math.sin(elevation), 0)
        return right, up, back

    def changes_from(self, other: "CameraPose") -> dict[str, Any]:
        """The fields that differ from another pose's, with their values here."""
        return {name: value for name, value in vars(self).items() if value != getattr(other, name)}


class Handling(NamedTuple):
    """How fast and how far the mouse may move a pose."""

    turn_rate: float  # degrees for a drag of the picture's height
    steepest: float  # degrees of elevation, up or down
    least_zoom: float
    most_zoom: float


class PoseController(Controller, ABC):
    """Applies drags and the wheel to a `pose`."""

    pose: CameraPose

    def orbit(self, dx: float, dy: float) -> None:
        rate = self._handling().turn_rate
        azimuth = math.remainder(self.pose.azimuth - rate * dx, 360)
        self.pose = replace(self.pose, azimuth=azimuth, elevation=self._raised_by(rate * dy))

    def pan(self, dx: float, dy: float) -> None:
        right, up = self._pan_axes()
        self.pose = replace(self.pose, pan=tuple(up * dy - right * dx + self.pose.pan))

    def zoom(self, notches: float) -> None:
        handling = self._handling()
        zoom = self.pose.zoom * ZOOM_PER_NOTCH ** clamp(notches, -_MOST_NOTCHES, _MOST_NOTCHES)
        self.pose = replace(self.pose, zoom=clamp(zoom, handling.least_zoom, handling.most_zoom))

    def _raised_by(self, degrees: float) -> float:
        """The elevation after a drag, within its limits."""
        steepest = self._handling().steepest
        return clamp(self.pose.elevation + degrees, -steepest, steepest)

    @abstractmethod
    def _handling(self) -> Handling: ...

    @abstractmethod
    def _pan_axes(self) -> tuple[Array, Array]:
        """Right and up, each as long as the picture is high at the target, in the pan's unit."""


class OrbitController(PoseController, FreeController):
    """Frames the whole flock, starting from the scene's [look]. It pans in radii of the flock.

    Given the picture's `size`, it fills that with a level world.
    """

    def __init__(self, size: tuple[int, int] | None = None) -> None:
        self.size = size
        self.stand_back = 1.0  # multiplies the distance, to match a larger flock shown beside it
        self._extent = Extent()
        self._stage = Stage((), 1.0)
        self.pose = self._start = self._starting_pose(self._stage)

    def follow(self, frame: Frame, seconds: float) -> None:
        self._extent.follow(frame, seconds)
        # The user's moves are kept, but for the fields that the scene has just changed. Both
        # starts are found at the present aspect, so that resizing the window changes none.
        start = self._starting_pose(frame.stage)
        moves = self.pose.changes_from(self._start)
        for name in start.changes_from(self._starting_pose(self._stage)):
            moves.pop(name, None)
        self.pose = replace(start, **moves)
        self._stage, self._start = frame.stage, start

    def reset(self) -> None:
        self.pose = self._start

    def settings(self) -> dict[str, Any]:
        moves = self.pose.changes_from(self._start)
        return {f"look.{name}": np.round(value, 3).tolist() for name, value in moves.items()}

    @property
    def camera(self) -> Camera:
        pose, radius, fov = self.pose, self._extent.radius, field_of_view(self._stage)
        _, up, back = pose.axes()
        half_height, drop = fit(self._stage, pose.elevation, self._aspect)
        target = self._extent.centre + (pose.pan - up * drop / max(pose.zoom, 1)) * radius
        distance = radius * half_height / math.tan(math.radians(fov / 2)) / pose.zoom
        return Camera(target + back * distance * self.stand_back, target, up, fov)

    @property
    def _aspect(self) -> float | None:
        if self.size is None or 0 in self.size:
            return None
        return self.size[0] / self.size[1]

    def _starting_pose(self, stage: Stage) -> CameraPose:
        look = stage.look
        return CameraPose(
            look.azimuth, starting_elevation(stage, self._aspect), look.zoom, look.pan
        )

    def _handling(self) -> Handling:
        least_zoom = max(self._start.zoom / 10, 0.01)
        return Handling(turn_rate=200, steepest=89, least_zoom=least_zoom, most_zoom=100)

    def _pan_axes(self) -> tuple[Array, Array]:
        right, up, _ = self.pose.axes()
        half_height, _ = fit(self._stage, self.pose.elevation, self._aspect)
        height = 2 * half_height * self.stand_back / self.pose.zoom
        return right * height, up * height


class ChaseController(PoseController):
    """Flies with one Orn, behind it or in its head. The pose is in the Orn's own axes."""

    def __init__(self) -> None:
        self.pose = CameraPose(elevation=math.degrees(0.45))
        self._ahead: Array | None = None
        self._up = np.array([0.0, 1.0, 0.0])

    def follow(self, frame: Frame, row: int, lag: float, seconds: float, inside: bool) -> Camera:
        """The camera for the Orn in `row`. It follows the heading late, which steadies it."""
        heading = frame.heading[row].astype(float)
        gain = -math.expm1(-seconds / (0.15 if inside else 0.6))
        last = heading if self._ahead is None else self._ahead
        self._ahead = ahead = unit(last + (heading - last) * gain, heading, SHORTEST)
        # Up is carried along and only eased upright, so a vertical climb cannot flip the view.
        sky = level_up(frame.stage.plane).astype(float)
        any_side = unit(np.roll(ahead, 1) - ahead, sky, SHORTEST)
        right = unit(np.cross(ahead, self._up + sky * gain), any_side, SHORTEST)
        self._up = up = np.cross(right, ahead)

        place = drawn_at(frame, row, lag)
        length = frame.stage.tribes[frame.tribe[row]].length * frame.stage.look.scale
        if inside:
            eye = place + (ahead + 0.25 * up) * length
            return Camera(eye, eye + ahead * 6 * length, up, fov=75.0)
        _, _, back = self.pose.axes()
        lengths = _CHASE_LENGTHS / self.pose.zoom
        eye = place + back @ np.array([right, up, -ahead]) * lengths * length
        return Camera(eye, place + up * 0.6 * length, up, fov=50.0)

    def _handling(self) -> Handling:
        return Handling(
            turn_rate=math.degrees(3.5),
            steepest=math.degrees(1.4),
            least_zoom=_CHASE_LENGTHS / 60,
            most_zoom=_CHASE_LENGTHS / 3,
        )

    def _pan_axes(self) -> tuple[Array, Array]:
        return np.zeros(3), np.zeros(3)  # The Orn stays in the middle.


class HandController(PoseController):
    """Takes over any camera where it stands, and frames its target. It pans in world units."""

    def __init__(self, camera: Camera) -> None:
        self._taken = replace(camera, up=(0.0, 1.0, 0.0))
        self._distance = math.dist(camera.eye, camera.target)
        x, y, z = camera.eye - camera.target
        azimuth, elevation = math.atan2(x, z), math.atan2(y, math.hypot(x, z))
        self.pose = CameraPose(math.degrees(azimuth), math.degrees(elevation))

    @property
    def camera(self) -> Camera:
        _, _, back = self.pose.axes()
        target = self._taken.target + self.pose.pan
        eye = target + back * self._distance / self.pose.zoom
        return replace(self._taken, eye=eye, target=target)

    def _handling(self) -> Handling:
        nearest, furthest = 1e-3, 1e6
        distance = max(self._distance, nearest)
        return Handling(
            turn_rate=math.degrees(3.5),
            steepest=math.degrees(1.55),
            least_zoom=distance / furthest,
            most_zoom=distance / nearest,
        )

    def _pan_axes(self) -> tuple[Array, Array]:
        right, up, _ = self.pose.axes()
        height = self.camera.height_at_target
        return right * height, up * height


def clamp(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)
