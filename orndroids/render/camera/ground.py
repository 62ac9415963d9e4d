"""The camera of `look.from_ground`: a spectator who stays put, and pans and zooms."""

import math
from dataclasses import replace

import numpy as np

from orndroids.base.frame import Frame, Stage
from orndroids.base.orientation import unit
from orndroids.render.camera.controllers import Handling, OrbitController, clamp
from orndroids.render.camera.framing import Extent, ground_level
from orndroids.render.camera.view import Array, Camera
from orndroids.render.rows import sample_of

_EYE_HEIGHT = 2.6  # metres: a person on a low bank
_ASPECT = 1.6  # The flock fits a picture of this shape, or a wider one.
_HEADROOM, _FOREGROUND = 0.11, 0.13  # shares of the picture over the flock, and under the ground
_CLIMB = 0.6  # seconds of flight by which the flock may rise while the camera trails it
_SIDE_ROOM = 1.22  # the picture's width, in widths of the flock
_FOV_RANGE = math.radians(4), math.radians(64)
_TURN_RATE = 60  # Slower than an orbit, since a long lens magnifies the sweep of the landscape.
_LEASH = 3  # A flock that strays this many standing distances is followed on foot.
# An aim is a bearing, a tilt, the log of a field of view, and the flock's elevation and distance.
# Each trails the ideal aim by so many seconds.
_LAG = np.array([0.9, 1.6, 1.6, 0.9, 1.6])


def standing_distance(stage: Stage) -> float:
    """How far from the origin the spectator is: well outside a flock that keeps to its roost."""
    return min(120 + 0.6 * stage.size, 2 * stage.size)


class GroundController(OrbitController):
    """Stands on the ground if the look says so, and otherwise orbits.

    On the ground, the pose's azimuth walks round the flock and its elevation rises above it. Its
    pan turns the head, and its zoom is the lens.
    """

    def __init__(self, size: tuple[int, int] | None = None) -> None:
        super().__init__(size)
        self._flock = np.zeros((1, 3))  # the positions of a sample of it
        self._speed = 0.0  # their mean
        self._floor = 0.0
        self._pivot = np.zeros(3)  # what the spectator walks round, which follows a straying flock
        self._eye = np.zeros(3)
        self._ideal_aim = np.zeros(len(_LAG))
        self._aim_error = self._aim_rate = np.zeros(len(_LAG))

    def follow(self, frame: Frame, seconds: float) -> None:
        last, stage = self._stage, frame.stage
        super().follow(frame, seconds)
        if not self._on_ground:
            return
        self._floor = ground_level(stage, self._extent)
        self._place_eye()
        if len(frame.id):
            rows = sample_of(frame, 512)
            self._flock = frame.position[rows].astype(float)
            self._speed = float(np.linalg.norm(frame.velocity[rows], axis=1).mean())
        self._pivot = _within_reach(self._pivot, self._extent, _LEASH * standing_distance(stage))

        before, self._ideal_aim = self._ideal_aim, self._aim_from(self._eye)
        if last.look.from_ground and (last.size, last.edges) == (stage.size, stage.edges):
            moved = self._ideal_aim - before
            moved[0] = math.remainder(moved[0], math.tau)
            self._aim_error, self._aim_rate = _spring(
                self._aim_error, self._aim_rate, moved, seconds
            )
        else:
            self._aim_error = self._aim_rate = np.zeros(len(_LAG))

    @property
    def camera(self) -> Camera:
        if not self._on_ground:
            return super().camera
        self._place_eye()
        bearing, tilt, log_fov, elevation, distance = self._ideal_aim + self._aim_error
        zoom = self.pose.zoom
        # The lens closes on the flock, which keeps its place in the picture.
        tilt = clamp(elevation + (tilt - elevation) / max(zoom, 0.5), -1.5, 1.5)
        fov = min(2 * math.atan(math.tan(math.exp(log_fov) / 2) / zoom), math.radians(110))
        level = math.cos(tilt)
        ahead = np.array([level * math.sin(bearing), math.sin(tilt), level * math.cos(bearing)])
        target = self._eye + ahead * distance + self._extent.radius * np.array(self.pose.pan)
        # Eyes set wide for the flock's depth could not fuse the foreground.
        apart = min((self._eye[1] - self._floor) / 8, distance / 30)
        return Camera(self._eye, target, fov=math.degrees(fov), eye_separation=apart)

    @property
    def _on_ground(self) -> bool:
        return self._stage.look.from_ground

    def _handling(self) -> Handling:
        handling = super()._handling()
        return handling._replace(turn_rate=_TURN_RATE) if self._on_ground else handling

    def _raised_by(self, degrees: float) -> float:
        if not self._on_ground:
            return super()._raised_by(degrees)
        rise = min(self._rise() + degrees, self._handling().steepest)
        # A start below the level is on the ground too, and returning to it leaves nothing to save.
        return rise if rise > 0 else min(self._start.elevation, 0)

    def _pan_axes(self) -> tuple[Array, Array]:
        if not self._on_ground:
            return super()._pan_axes()
        camera, up = self.camera, np.array([0.0, 1.0, 0.0])
        right = unit(np.cross(camera.target - camera.eye, up))
        height = camera.height_at_target / self._extent.radius
        return right * height, up * height

    def _rise(self) -> float:
        """The eye's degrees above the ground. A theme's default elevation does not count."""
        if self._stage.look.elevation is None and self.pose.elevation == self._start.elevation:
            return 0.0
        return max(self.pose.elevation, 0.0)

    def _place_eye(self) -> None:
        """Put the eye where the pose says. The aim goes with it, so that a drag has no lag."""
        _, _, outward = replace(self.pose, elevation=self._rise()).axes()
        height = self._floor + min(_EYE_HEIGHT, self._stage.size / 25)
        eye = self._pivot + outward * standing_distance(self._stage) + (0, height, 0)
        if not np.array_equal(eye, self._eye):
            self._eye, self._ideal_aim = eye, self._aim_from(eye)

    def _aim_from(self, eye: Array) -> Array:
        """The aim, as `_LAG` describes it, that shows the flock and the ground under it."""
        x, y, z = (self._flock - eye).T
        facing = math.atan2(x.mean(), z.mean())
        level = np.hypot(x, z)
        across = (np.arctan2(x, z) - facing + math.pi) % math.tau - math.pi
        angles = np.quantile([across, np.arctan2(y, level)], (0.015, 0.985), axis=1)
        (left, bottom), (right, top) = angles
        ground = min(math.atan2(self._floor - eye[1], level.min()), bottom)
        distance = max(float(np.hypot(level, y).mean()), 1e-9)
        elevation = (bottom + top) / 2
        top += math.atan2(_CLIMB * self._speed, distance)
        tall = (top - ground) / (1 - _HEADROOM - _FOREGROUND)
        wide = (right - left) * _SIDE_ROOM / _ASPECT
        fov = clamp((tall**6 + wide**6) ** (1 / 6), *_FOV_RANGE)  # a smooth maximum
        # When the lens cannot hold both, the flock matters more than the ground.
        tilt = max(ground + (0.5 - _FOREGROUND) * fov, top - (0.5 - _HEADROOM / 2) * fov)
        return np.array([facing + (left + right) / 2, tilt, math.log(fov), elevation, distance])


def _within_reach(place: Array, extent: Extent, reach: float) -> Array:
    """The nearest place on the level from which the flock is no further than `reach`."""
    away = (extent.centre - place) * (1, 0, 1)
    return place + away * (1 - reach / max(float(np.linalg.norm(away)), reach))


def _spring(error: Array, rate: Array, moved: Array, seconds: float) -> tuple[Array, Array]:
    """The offset from its goal and the rate of a critically damped spring, so many seconds on.

    It is exact for a goal that `moved` steadily, and so does not depend on the frame rate.
    """
    if seconds < 1e-6:
        return error - moved, rate
    stiffness, speed = 2 / _LAG, moved / seconds
    offset, closing = error + speed * _LAG, rate - speed  # from steady trailing
    push, decay = (closing + stiffness * offset) * seconds, np.exp(-stiffness * seconds)
    return (offset + push) * decay - speed * _LAG, (closing - stiffness * push) * decay + speed
