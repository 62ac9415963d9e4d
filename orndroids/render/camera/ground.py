"""The camera of `look.from_ground`: a spectator who stays put, and pans and zooms."""

import math

import numpy as np

from orndroids.base.frame import Frame, Stage
from orndroids.render.camera.controllers import OrbitController
from orndroids.render.camera.framing import Extent, ground_level
from orndroids.render.camera.view import Array, Camera
from orndroids.render.rows import sample_of

_EYE_HEIGHT = 2.6  # metres: a person on a low bank
_ASPECT = 1.6  # The flock fits a picture of this shape, or a wider one.
_HEADROOM, _FOREGROUND = 0.11, 0.13  # shares of the picture over the flock, and under the ground
_CLIMB = 0.6  # seconds of flight by which the flock may rise while the camera trails it
_SIDE_ROOM = 1.22
_FOV = math.radians(4), math.radians(64)
_LEASH = 3  # A flock that strays this many standing distances is followed on foot.
# The seconds by which bearing, tilt, log of the field of view, elevation and distance trail.
_LAG = np.array([0.9, 1.6, 1.6, 0.9, 1.6])


def standing_distance(stage: Stage) -> float:
    """How far from the origin the spectator is: well outside a flock that keeps to its roost."""
    return min(120 + 0.6 * stage.size, 2 * stage.size)


class GroundController(OrbitController):
    """Stands on the ground if the look says so, and otherwise orbits.

    A drag walks round the flock or rises above it, a pan turns the head, and the wheel is the lens.
    """

    def __init__(self, size: tuple[int, int] | None = None) -> None:
        super().__init__(size)
        self._stage: Stage | None = None  # None while it orbits
        self._flock, self._walked, self._floor = np.zeros((1, 3)), np.zeros(3), 0.0
        self._eye, self._speed = np.zeros(3), 0.0
        self._goal = self._behind = self._rate = np.zeros(len(_LAG))

    def follow(self, frame: Frame, seconds: float) -> None:
        super().follow(frame, seconds)
        last, stage = self._stage, frame.stage
        if not stage.look.from_ground:
            self._stage = None
            return
        jump = last is None or (last.size, last.edges) != (stage.size, stage.edges)
        self._stage, self._floor = stage, ground_level(stage, self._extent)
        self._stand()
        if len(frame.id):
            rows = sample_of(frame, 512)
            self._flock = frame.position[rows].astype(float)
            self._speed = float(np.linalg.norm(frame.velocity[rows], axis=1).mean())
        self._walked = _within_reach(self._walked, self._extent, _LEASH * standing_distance(stage))
        before, self._goal = self._goal, self._framing_from(self._eye)
        moved = self._goal - before
        moved[0] = math.remainder(moved[0], math.tau)
        if jump:
            self._behind = self._rate = np.zeros(len(_LAG))
        else:
            self._behind, self._rate = _spring(self._behind, self._rate, moved, seconds)

    def pan(self, dx: float, dy: float) -> None:
        if self._stage is None:
            super().pan(dx, dy)
            return
        camera = self.camera
        height = 2 * math.tan(math.radians(camera.fov) / 2) * math.dist(camera.eye, camera.target)
        right = np.cross(camera.target - camera.eye, (0, 1, 0))
        right /= np.linalg.norm(right)
        step = (np.array([0, dy, 0]) - right * dx) * height / self._extent.radius
        self._place = self._place | {"pan": tuple(step + self._place["pan"])}

    def orbit(self, dx: float, dy: float) -> None:
        if self._stage is None:
            super().orbit(dx, dy)
            return
        # Slower than in the air, since a long lens magnifies the sweep of the landscape.
        rise = min(max(self._rise() + 60 * dy, 0), 89)
        super().orbit(0.3 * dx, 0)
        self._place = self._place | {"elevation": rise or min(self._start["elevation"], 0)}

    @property
    def camera(self) -> Camera:
        if self._stage is None:
            return super().camera
        self._stand()
        bearing, tilt, log_fov, elevation, distance = self._goal + self._behind
        zoom = self._place["zoom"]
        # The lens closes on the flock, which keeps its place in the picture.
        tilt = min(max(elevation + (tilt - elevation) / max(zoom, 0.5), -1.5), 1.5)
        fov = min(2 * math.atan(math.tan(math.exp(log_fov) / 2) / zoom), math.radians(110))
        level = math.cos(tilt)
        ahead = np.array([level * math.sin(bearing), math.sin(tilt), level * math.cos(bearing)])
        target = self._eye + ahead * distance + self._extent.radius * np.array(self._place["pan"])
        # Eyes set wide for the flock's depth could not fuse the foreground.
        apart = min((self._eye[1] - self._floor) / 8, distance / 30)
        return Camera(self._eye, target, fov=math.degrees(fov), eye_separation=apart)

    def _rise(self) -> float:
        """Degrees above the ground, seen from under the origin. A theme's angle does not count."""
        assert self._stage
        unset = self._stage.look.elevation is None
        if unset and self._place["elevation"] == self._start["elevation"]:
            return 0.0
        return float(max(self._place["elevation"], 0))

    def _stand(self) -> None:
        """Put the eye in its place. The aim goes with it, so that a drag has no lag."""
        assert self._stage
        azimuth, rise = math.radians(self._place["azimuth"]), math.radians(self._rise())
        level = math.cos(rise)
        out = np.array([level * math.sin(azimuth), math.sin(rise), level * math.cos(azimuth)])
        height = self._floor + min(_EYE_HEIGHT, self._stage.size / 25)
        eye = self._walked + out * standing_distance(self._stage) + (0, height, 0)
        if not np.array_equal(eye, self._eye):
            self._eye, self._goal = eye, self._framing_from(eye)

    def _framing_from(self, eye: Array) -> Array:
        """The values that `_LAG` lists, for a picture of the flock and the ground under it."""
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
        fov = min(max((tall**6 + wide**6) ** (1 / 6), _FOV[0]), _FOV[1])  # a smooth maximum
        # When the lens cannot hold both, the flock matters more than the ground.
        tilt = max(ground + (0.5 - _FOREGROUND) * fov, top - (0.5 - _HEADROOM / 2) * fov)
        return np.array([facing + (left + right) / 2, tilt, math.log(fov), elevation, distance])


def _within_reach(place: Array, extent: Extent, reach: float) -> Array:
    """The nearest place on the level from which the flock is no further than `reach`."""
    away = (extent.centre - place) * (1, 0, 1)
    return place + away * (1 - reach / max(float(np.linalg.norm(away)), reach))


def _spring(behind: Array, rate: Array, moved: Array, seconds: float) -> tuple[Array, Array]:
    """The offset from its goal and the rate of a critically damped spring, so many seconds on.

    It is exact for a goal that `moved` steadily, and so does not depend on the frame rate.
    """
    if seconds < 1e-6:
        return behind - moved, rate
    stiffness, speed = 2 / _LAG, moved / seconds
    offset, closing = behind + speed * _LAG, rate - speed  # from steady trailing
    push, decay = (closing + stiffness * offset) * seconds, np.exp(-stiffness * seconds)
    return (offset + push) * decay - speed * _LAG, (closing - stiffness * push) * decay + speed
