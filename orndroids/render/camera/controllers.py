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
from orndroids.render.camera.framing import (
    Extent,
    field_of_view,
    fit,
    lens_of,
    lowest_eye,
    starting_elevation,
    tracks_flock,
)
from orndroids.render.camera.tracking import Tracker
from orndroids.render.camera.view import SHORTEST, Array, Camera, Subject, are_people, drawn_at
from orndroids.render.rows import drawn_scales

ZOOM_PER_NOTCH = 1.12
_MOST_NOTCHES = 99  # in one event; far more would overflow
_CHASE_LENGTHS = 3.0  # body lengths behind the Orn, at a zoom of 1
_CHASE_CLIMB = 0.17  # the sine of the steepest that a chase tilts, which keeps the horizon in view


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

    Given the picture's `size`, it fills that. Where it tracks the flock, the pose's zoom and pan
    are added to the tracker's.
    """

    def __init__(self, size: tuple[int, int] | None = None) -> None:
        self.size = size
        self.stand_back = 1.0  # multiplies the distance, to match a larger flock shown beside it
        self._extent, self._tracker = Extent(), Tracker()
        self._tracked = CameraPose()  # the tracker's zoom and pan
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
        if frame.stage.edges != self._stage.edges:
            self._tracker = Tracker()
        self._stage, self._start = frame.stage, start
        self._track(frame)

    def reset(self) -> None:
        self.pose, self._tracker = self._start, Tracker()

    def settings(self) -> dict[str, Any]:
        moves = self.pose.changes_from(self._start)
        if tracks_flock(self._stage) and moves.keys() & {"zoom", "pan"}:
            # A scene with either holds its shot, and so needs all that the tracker has added.
            held = self._whole_pose()
            moves |= {"zoom": held.zoom, "pan": held.pan, "elevation": held.elevation}
        return {f"look.{name}": np.round(value, 3).tolist() for name, value in moves.items()}

    @property
    def camera(self) -> Camera:
        pose = self._whole_pose()
        target, distance = self._aim(pose)
        _, up, back = replace(pose, elevation=max(pose.elevation, self._lowest(pose))).axes()
        return Camera(target + back * distance, target, up, field_of_view(self._stage))

    def _track(self, frame: Frame) -> None:
        stage, self._tracked = frame.stage, CameraPose()
        if not tracks_flock(stage):
            self._tracker = Tracker()
            return
        lens, (right, up, back) = lens_of(stage, self._aspect), self.pose.axes()
        self._tracker.follow(frame, self._extent, np.array([right, up, back]), lens)
        if self._tracker.distance:
            half_height, drop = fit(stage, self.pose.elevation, self._aspect)
            zoom = half_height / (self._tracker.distance * float(lens.min()))
            pan = self._tracker.aim + up * drop / max(zoom, 1)
            self._tracked = CameraPose(zoom=zoom, pan=tuple(pan))

    def _whole_pose(self) -> CameraPose:
        """The pose with the tracker's part in it."""
        pose, tracked = self.pose, self._tracked
        pan = tuple(np.add(pose.pan, tracked.pan))
        return replace(pose, zoom=clamp(pose.zoom * tracked.zoom, 0.01, 100), pan=pan)

    def _aim(self, pose: CameraPose) -> tuple[Array, float]:
        """A pose's target, and the eye's distance from it."""
        radius, fov = self._extent.radius, field_of_view(self._stage)
        _, up, _ = pose.axes()
        half_height, drop = fit(self._stage, pose.elevation, self._aspect)
        target = self._extent.centre + (pose.pan - up * drop / max(pose.zoom, 1)) * radius
        distance = radius * half_height / math.tan(math.radians(fov / 2)) / pose.zoom
        return target, distance * self.stand_back

    def _lowest(self, pose: CameraPose) -> float:
        """The least elevation at which the eye is above the ground."""
        target, distance = self._aim(pose)
        _, _, back = pose.axes()
        chosen = (self._stage.look.elevation or 0) < 0
        floor = lowest_eye(self._stage, self._extent, target + back * distance, chosen)
        return math.degrees(math.asin(clamp((floor - target[1]) / distance, -1, 1)))

    def _raised_by(self, degrees: float) -> float:
        lowest = self._lowest(self._whole_pose())
        below = max(lowest - self.pose.elevation, 0) if degrees else 0
        raised = super()._raised_by(degrees + below)
        return max(raised, min(lowest, self._handling().steepest)) if degrees else raised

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
        height = 2 * half_height * self.stand_back / self._whole_pose().zoom
        return right * height, up * height


class ChaseController(PoseController):
    """Flies with one Orn, behind it or in its head. The pose turns with the Orn."""

    def __init__(self) -> None:
        self.pose = CameraPose(elevation=23.0)
        self._ahead: Array | None = None
        self._up = np.array([0.0, 1.0, 0.0])
        self._right = np.array([1.0, 0.0, 0.0])

    def follow(self, frame: Frame, row: int, lag: float, seconds: float, inside: bool) -> Camera:
        """The camera for the Orn in `row`. It follows the heading late, which steadies it."""
        heading = frame.heading[row].astype(float)
        gain = -math.expm1(-seconds / (0.15 if inside else 0.6))
        is_first = self._ahead is None
        last = heading if self._ahead is None else self._ahead
        self._ahead = ahead = unit(last + (heading - last) * gain, heading, SHORTEST)
        stage, tribe = frame.stage, frame.tribe[row]
        sky = level_up(stage.plane).astype(float)
        length = stage.tribes[tribe].length * drawn_scales(stage)[tribe]
        place = drawn_at(frame, row, lag)
        person = are_people(frame)[row]
        if inside:
            # Up is carried along and only eased upright, so a vertical climb cannot flip the view.
            any_side = unit(np.roll(ahead, 1) - ahead, sky, SHORTEST)
            right = unit(np.cross(ahead, self._up + sky * gain), any_side, SHORTEST)
            self._up = up = np.cross(right, ahead)
            eye = place + (0.3 * ahead + 0.8 * up if person else ahead + 0.25 * up) * length
            return Camera(eye, eye + ahead * 6 * length, up, fov=75.0)

        if stage.plane == "xy":  # An upright plane is watched from in front.
            ahead, sky = np.array([0.0, 0.0, -1.0]), np.array([0.0, 1.0, 0.0])
        # In a steep climb the bearing means little, so the last one counts for more.
        held = 0 if is_first else self._right * abs(ahead @ sky) ** 4 * 0.5
        self._right = right = unit(np.cross(ahead, sky) + held, self._right, SHORTEST)
        climb = _CHASE_CLIMB * float(ahead @ sky)
        forward = np.cross(sky, right) * math.sqrt(1 - climb**2) + sky * climb
        _, _, back = self.pose.axes()
        offset = back @ np.array([right, np.cross(right, forward), -forward])
        middle = place + sky * 0.4 * length if person else place
        eye = middle + offset * length * _CHASE_LENGTHS / self.pose.zoom
        subject = Subject(int(frame.id[row]), middle)
        return Camera(eye, middle + sky * 0.45 * length, sky, fov=56.0, subject=subject)

    def _handling(self) -> Handling:
        return Handling(
            turn_rate=math.degrees(3.5),
            steepest=math.degrees(1.4),
            least_zoom=_CHASE_LENGTHS / 60,
            most_zoom=_CHASE_LENGTHS / 2,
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
