"""The camera that a timeline's keyframes give, and taking it over by hand."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from orndroids.core.camera_path import Keyframe, Pose, pose_at
from orndroids.core.frame import Frame
from orndroids.core.timeline import looped
from orndroids.render.controllers import Controller
from orndroids.render.picking import drawn_at, nearest_images
from orndroids.render.rows import sample_of
from orndroids.render.view import Array, Camera, unit

_SAMPLE = 4096  # Orns enough to place the middle of any number.


def as_shown(frame: Frame, lag: float) -> Frame:
    """The frame with the look of the moment that is shown, which may lie between two ticks."""
    stage = frame.stage.at(frame.time - lag) if lag else frame.stage
    return frame if stage is frame.stage else replace(frame, stage=stage)


def directed_camera(frame: Frame, lag: float, ordinary: Camera) -> Camera:
    """Where the stage's keyframes put the camera, `lag` seconds before the frame."""
    timeline, middle = frame.stage.timeline, cache(lambda name: _middle(frame, name, lag))

    def pose(key: Keyframe) -> Pose:
        if key.position is None:
            return np.array([ordinary.eye, ordinary.target, (ordinary.fov, 0, 0)])
        target = middle(key.look_at) if isinstance(key.look_at, str) else np.array(key.look_at)
        return np.array([key.position + target * key.follow, target, (key.fov, 0, 0)])

    time = looped(frame.time, timeline.loop)
    eye, target, (fov, _, _) = pose_at(timeline.keyframes, timeline.loop, time, lag, pose)
    return Camera(eye, target, fov=float(fov))


def _middle(frame: Frame, name: str, lag: float) -> Array:
    """Of a tribe, or else of the whole flock. The origin, if there is nobody."""
    names = [tribe.name for tribe in frame.stage.tribes]
    rows = sample_of(frame, _SAMPLE, names.index(name) if name in names else None)
    if not len(rows):
        return np.zeros(3)
    points = drawn_at(frame, rows, lag)
    return frame.stage.wrapped(nearest_images(frame, points, points[0]).mean(axis=0))


class HandController(Controller):
    """Turns about, slides and nears the target of any camera."""

    def __init__(self, camera: Camera) -> None:
        self.camera = replace(camera, up=(0.0, 1.0, 0.0))

    def orbit(self, dx: float, dy: float) -> None:
        x, y, z = back = self.camera.eye - self.camera.target
        azimuth = math.atan2(x, z) - 3.5 * dx
        elevation = min(max(math.atan2(y, math.hypot(x, z)) + 3.5 * dy, -1.55), 1.55)
        level = math.cos(elevation)
        way = np.array([level * math.sin(azimuth), math.sin(elevation), level * math.cos(azimuth)])
        self.camera = replace(self.camera, eye=self.camera.target + way * np.linalg.norm(back))

    def pan(self, dx: float, dy: float) -> None:
        eye, target = self.camera.eye, self.camera.target
        right = unit(np.cross(target - eye, (0, 1, 0)), np.array([1.0, 0.0, 0.0]))
        step = np.cross(right, target - eye) * dy - right * np.linalg.norm(target - eye) * dx
        step *= 2 * math.tan(math.radians(self.camera.fov) / 2)
        self.camera = replace(self.camera, eye=eye + step, target=target + step)

    def zoom(self, notches: float) -> None:
        back = (self.camera.eye - self.camera.target) / 1.12 ** min(max(notches, -99), 99)
        if 1e-3 < np.linalg.norm(back) < 1e6:
            self.camera = replace(self.camera, eye=self.camera.target + back)
