"""The cameras of every display, and gliding from one to another."""

import math
from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np

from orndroids.base.frame import Frame
from orndroids.base.look import CameraMode
from orndroids.base.timeline import Keyframe, Pose, looped, pose_at
from orndroids.render.camera.controllers import (
    ChaseController,
    Controller,
    FreeController,
    OrbitController,
)
from orndroids.render.camera.view import Array, Camera, drawn_at, nearest_images, unit
from orndroids.render.rows import id_order, row_of, sample_of, take

# The camera that a timeline's keyframes give, and taking it over by hand.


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


MODES: tuple[CameraMode, ...] = get_args(CameraMode)

GLIDE, TOUR_GLIDE = 1.2, 4.0  # seconds
TOUR: tuple[tuple[CameraMode, float], ...] = (("orbit", 14.0), ("follow", 14.0), ("chase", 10.0))
TOUR_TURN = 0.025  # Heights of the picture a second: a full circle in 72 seconds.
TRIBE_ZOOM = 1.12**-4
_SETTLED = 1000.0  # Seconds after which no camera remembers where it was.
_PLACED = "orbit", "timeline"  # The cameras that follow no one Orn.


class CameraRig:
    """Call `update` each frame, and draw from `camera`. `free` is the "orbit" mode's controller.

    With no `mode`, it is the timeline's camera if there are keyframes, and otherwise the orbit.
    """

    camera: Camera

    def __init__(self, free: FreeController | None = None, mode: CameraMode | None = None) -> None:
        self.free = free or OrbitController()
        self.mode: CameraMode = mode or "orbit"
        self._awaits_keyframes = mode is None
        self._hand: HandController | None = None  # The timeline's camera, once it is dragged.
        self._shot: CameraMode = "orbit"  # What the tour is showing, or else the mode.
        self._tribe, self._chase = OrbitController(), ChaseController()
        self._subject: int | None = None  # The id of the Orn that is followed.
        self._watched: int | None = None
        self._change_subject = False
        self._tour_seconds = 0.0
        self._glided, self._glide_seconds = 1.0, GLIDE

    @property
    def controller(self) -> Controller:
        """The one that drags and the wheel move. Asking for it takes the camera off its path."""
        if self._shot == "timeline":
            self._hand, self._glided = self._hand or HandController(self.camera), 1.0
            return self._hand
        if self._shot == "orbit":
            return self.free
        return self._tribe if self._shot == "follow" else self._chase

    @property
    def rides_orn(self) -> bool:
        """Whether the camera is carried by one Orn, which so could never get clear of it."""
        return self._shot in ("chase", "eyes")

    def choose(self, mode: CameraMode) -> None:
        """Glide to a camera. Choosing one again moves on to the next tribe, or resets the orbit."""
        if mode == self.mode == "orbit":
            self.free.reset()
        if mode == self.mode and mode in _PLACED:
            self._start_glide()
        self._change_subject = mode == self.mode and mode not in _PLACED
        self.mode, self._tour_seconds, self._hand = mode, 0.0, None

    def restart(self) -> None:
        """Go to where a newly opened scene starts the camera."""
        self.mode, self._awaits_keyframes = "orbit", True
        self.choose("orbit")

    def cut(self, frame: Frame, mode: CameraMode | None) -> None:
        """Be at once where a scene starts the camera, and go on with `mode` if there is one."""
        self._subject = None
        self.restart()
        self.update(frame, _SETTLED)
        if mode:
            self.mode, self._awaits_keyframes = mode, False
            self.update(frame, 0)
            self._glided = 1.0
            self.update(frame, 0)

    def update(
        self, frame: Frame, seconds: float, lag: float = 0.0, watched: int | None = None
    ) -> int | None:
        """Move on by `seconds`, following the `watched` Orn if there is one.

        On moving from that Orn to the next tribe, it returns the id to watch in its place.
        """
        frame, has_keyframes = as_shown(frame, lag), bool(frame.stage.timeline.keyframes)
        if self.mode == "timeline" and not has_keyframes:
            self.mode, self._hand = "orbit", None
        elif self.mode == "orbit" and has_keyframes and self._awaits_keyframes:
            self.mode = "timeline"
        self._awaits_keyframes = not has_keyframes
        self.free.follow(frame, seconds)
        shot = self._tour(seconds) if self.mode == "tour" else self.mode
        before = self._subject
        if watched != self._watched and watched is not None:
            self._subject = watched
        self._watched = watched
        moving_on = self._change_subject and watched is not None
        row = self._find_subject(frame, shot) if shot not in _PLACED and len(frame.id) else None
        shot = "orbit" if row is None and shot != "timeline" else shot
        if shot != self._shot or (row is not None and before != self._subject):
            self._shot, self._tribe, self._chase = shot, OrbitController(), ChaseController()
            self._start_glide()
        if self._hand:
            goal = self._hand.camera
        elif shot == "timeline":
            goal = directed_camera(frame, lag, self.free.camera)
        elif row is None:
            goal = self.free.camera
        elif shot == "follow":
            self._tribe.follow(_tribe_of(frame, row), seconds)
            goal = self._tribe.camera
        else:
            goal = self._chase.follow(frame, row, lag, seconds, inside=shot == "eyes")
        self._glided = min(1.0, self._glided + seconds / self._glide_seconds)
        self.camera = goal if self._glided == 1 else _between(self._glide_from, goal, self._glided)
        return self._subject if moving_on and row is not None else None

    def _start_glide(self) -> None:
        if hasattr(self, "camera"):  # The first picture has nowhere to glide from.
            self._glide_from, self._glided = self.camera, 0.0
            self._glide_seconds = TOUR_GLIDE if self.mode == "tour" else GLIDE

    def _tour(self, seconds: float) -> CameraMode:
        self.free.orbit(TOUR_TURN * seconds, 0)
        self._tribe.orbit(TOUR_TURN * seconds, 0)
        self._tour_seconds += seconds
        left = self._tour_seconds
        for shot, lasts in TOUR:
            if (left := left - lasts) < 0:
                return shot
        self._tour_seconds, self._change_subject = 0.0, True
        return TOUR[0][0]

    def _find_subject(self, frame: Frame, shot: CameraMode) -> int:
        order = id_order(frame.id)
        if (row := row_of(frame, self._subject)) is None:
            row = int(order[0])
        if self._change_subject:
            # The first Orn of the next tribe that has any; with one tribe, just the next Orn.
            order = np.roll(order, -1 - int(np.argmax(order == row)))
            turn = (frame.tribe[order].astype(int) - frame.tribe[row] - 1) % len(frame.stage.tribes)
            row = int(order[turn.argmin()])
            self._change_subject = False
        starting = shot != self._shot or frame.id[row] != self._subject
        if shot == "eyes" and starting and self._watched is None:
            row = _hindmost(frame, row)  # One at the front would see only sky.
        self._subject = int(frame.id[row])
        return row


def _tribe_of(frame: Frame, row: int) -> Frame:
    """An Orn's tribe alone in an open world, for an OrbitController to frame."""
    tribe = take(frame, sample_of(frame, 512, int(frame.tribe[row])))
    position = nearest_images(frame, tribe.position, frame.position[row])
    look = frame.stage.look.model_copy(update={"zoom": TRIBE_ZOOM, "pan": (0, 0, 0)})
    return replace(tribe, position=position, stage=replace(frame.stage, edges="open", look=look))


def _hindmost(frame: Frame, row: int) -> int:
    """The row of the last Orn in this one's tribe."""
    rows = np.flatnonzero(frame.tribe == frame.tribe[row])
    return int(rows[(frame.position[rows] @ frame.heading[rows].mean(axis=0)).argmin()])


def _between(start: Camera, end: Camera, share: float) -> Camera:
    eased = share**3 * (10 - 15 * share + 6 * share**2)

    def mix(name: str) -> Array:
        first, last = np.asarray(getattr(start, name)), np.asarray(getattr(end, name))
        return first + (last - first) * eased

    return Camera(mix("eye"), mix("target"), unit(mix("up"), np.asarray(end.up)), float(mix("fov")))
