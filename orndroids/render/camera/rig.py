"""The camera of every display: choosing among its modes, and gliding from one to another."""

from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.frame import Frame
from orndroids.base.look import CameraMode
from orndroids.base.orientation import unit
from orndroids.base.timeline import Keyframe, Pose, looped, pose_at
from orndroids.render.camera.controllers import (
    ZOOM_PER_NOTCH,
    ChaseController,
    Controller,
    FreeController,
    HandController,
    OrbitController,
)
from orndroids.render.camera.cuts import timeline_cuts
from orndroids.render.camera.framing import Extent, lowest_eye
from orndroids.render.camera.view import SHORTEST, Array, Camera, drawn_at, nearest_images
from orndroids.render.rows import id_order, row_of, sample_of, take

_SAMPLE = 4096  # Orns enough to place the middle of any number.

MODES: tuple[CameraMode, ...] = get_args(CameraMode)

_GLIDE, _TOUR_GLIDE = 1.2, 4.0  # seconds
_TOUR: tuple[tuple[CameraMode, float], ...] = (("orbit", 14.0), ("follow", 14.0), ("chase", 10.0))
_TOUR_TURN = 0.025  # Heights of the picture a second: a full circle in 72 seconds.
_TRIBE_ZOOM = ZOOM_PER_NOTCH**-4
_SETTLED = 1000.0  # Seconds after which no camera remembers where it was.
_NO_SUBJECT = "orbit", "timeline"  # The cameras that follow no one Orn.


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
        self._extent = Extent()  # for the ground's level
        self.subject: int | None = None  # The id of the Orn that is followed.
        self._watched: int | None = None
        self._change_subject = False
        self._tour_seconds = 0.0
        self._glide_progress, self._glide_seconds = 1.0, _GLIDE

    @property
    def controller(self) -> Controller:
        """The one that drags and the wheel move. Asking for it takes the camera off its path."""
        if self._shot == "timeline":
            if self._hand is None:
                self._hand = HandController(self.camera)
            self._glide_progress = 1.0
            return self._hand
        if self._shot == "orbit":
            return self.free
        return self._tribe if self._shot == "follow" else self._chase

    @property
    def rides_orn(self) -> bool:
        """Whether the camera moves with one Orn, so that the Orn could never get away from it."""
        return self._shot in ("chase", "eyes")

    def choose(self, mode: CameraMode) -> None:
        """Glide to a camera. Choosing one again moves on to the next tribe, or resets the orbit."""
        if mode == self.mode == "orbit":
            self.free.reset()
        if mode == self.mode and mode in _NO_SUBJECT:
            self._start_glide()
        self._change_subject = mode == self.mode and mode not in _NO_SUBJECT
        self.mode = mode
        self._tour_seconds = 0.0
        self._hand = None

    def restart(self) -> None:
        """Glide to where a newly opened scene starts the camera."""
        self.mode, self._awaits_keyframes = "orbit", True
        self.choose("orbit")

    def cut(self, frame: Frame, mode: CameraMode | None) -> None:
        """Jump to where a scene starts the camera, and then to `mode` if one is given."""
        self.subject = None
        self.restart()
        self.update(frame, _SETTLED)
        if mode:
            self.mode, self._awaits_keyframes = mode, False
            self.update(frame, 0)
            self._glide_progress = 1.0
            self.update(frame, 0)

    def update(
        self, frame: Frame, seconds: float, lag: float = 0.0, watched: int | None = None
    ) -> int | None:
        """Move on by `seconds`, following the `watched` Orn if there is one.

        On moving from that Orn to the next tribe, it returns the id to watch in its place.
        """
        frame = as_shown(frame, lag)
        self._follow_keyframes(bool(frame.stage.timeline.keyframes))
        self.free.follow(replace(frame, time=frame.time - lag) if lag else frame, seconds)
        shot = self._tour(seconds) if self.mode == "tour" else self.mode

        last_subject = self.subject
        if watched is not None and watched != self._watched:
            self.subject = watched
        self._watched = watched
        moving_on = self._change_subject and watched is not None
        row = None
        if shot not in _NO_SUBJECT:
            if len(frame.id):
                row = self._find_subject(frame, shot)
            else:
                shot = "orbit"
        if shot != self._shot or (row is not None and self.subject != last_subject):
            self._shot = shot
            self._tribe, self._chase = OrbitController(), ChaseController()
            self._extent = Extent()
            self._start_glide()

        goal = self._goal(frame, row, lag, seconds)
        if shot != "orbit":  # That one minds the ground itself.
            goal = self._above_ground(goal, frame, seconds)
        self._glide_progress = min(1.0, self._glide_progress + seconds / self._glide_seconds)
        if self._glide_progress < 1:
            goal = _interpolated(self._glide_from, goal, self._glide_progress)
        self.camera = goal
        return self.subject if moving_on and row is not None else None

    def _follow_keyframes(self, has_keyframes: bool) -> None:
        """Switch to the timeline's camera when keyframes appear, and back when they go."""
        if self.mode == "timeline" and not has_keyframes:
            self.mode, self._hand = "orbit", None
        elif self.mode == "orbit" and has_keyframes and self._awaits_keyframes:
            self.mode = "timeline"
        self._awaits_keyframes = not has_keyframes

    def _goal(self, frame: Frame, row: int | None, lag: float, seconds: float) -> Camera:
        """The present shot's camera, before any glide. `row` is the subject's."""
        if self._hand:
            return self._hand.camera
        if self._shot == "timeline":
            return _keyframed_camera(frame, lag, self.free.camera)
        if row is None:
            return self.free.camera
        if self._shot == "follow":
            self._tribe.follow(_tribe_of(frame, row), seconds)
            return self._tribe.camera
        return self._chase.follow(frame, row, lag, seconds, inside=self._shot == "eyes")

    def _above_ground(self, camera: Camera, frame: Frame, seconds: float) -> Camera:
        self._extent.follow(frame, seconds)
        x, y, z = camera.eye
        lowest = lowest_eye(frame.stage, self._extent, camera.eye, self._shot == "timeline")
        return camera if y >= lowest else replace(camera, eye=np.array([x, lowest, z]))

    def _start_glide(self) -> None:
        if hasattr(self, "camera"):  # The first picture has nowhere to glide from.
            self._glide_from, self._glide_progress = self.camera, 0.0
            self._glide_seconds = _TOUR_GLIDE if self.mode == "tour" else _GLIDE

    def _tour(self, seconds: float) -> CameraMode:
        """Advance the tour, and return the shot that it has reached."""
        self.free.orbit(_TOUR_TURN * seconds, 0)
        self._tribe.orbit(_TOUR_TURN * seconds, 0)
        self._tour_seconds += seconds
        left = self._tour_seconds
        for shot, lasts in _TOUR:
            left -= lasts
            if left < 0:
                return shot
        self._tour_seconds, self._change_subject = 0.0, True
        return _TOUR[0][0]

    def _find_subject(self, frame: Frame, shot: CameraMode) -> int:
        """Choose the Orn to follow, and return its row."""
        order = id_order(frame.id)
        row = row_of(frame, self.subject)
        if row is None:
            row = int(order[0])
        if self._change_subject:
            # The first Orn of the next tribe that has any; with one tribe, just the next Orn.
            later = np.roll(order, -1 - int(np.argmax(order == row)))
            tribes_on = frame.tribe[later].astype(int) - frame.tribe[row] - 1
            row = int(later[(tribes_on % len(frame.stage.tribes)).argmin()])
            self._change_subject = False
        starting = shot != self._shot or frame.id[row] != self.subject
        if shot == "eyes" and starting and self._watched is None:
            row = _hindmost(frame, row)  # One at the front would see only sky.
        self.subject = int(frame.id[row])
        return row


def as_shown(frame: Frame, lag: float) -> Frame:
    """The frame with the look of the moment that is shown, which may lie between two ticks."""
    # A tick's cut shows at once, with its camera and its Orns, so the look must not lag behind it.
    if not lag or timeline_cuts(frame.stage.timeline, frame.time - lag, frame.time):
        return frame
    stage = frame.stage.at(frame.time - lag)
    return frame if stage is frame.stage else replace(frame, stage=stage)


def _keyframed_camera(frame: Frame, lag: float, orbit: Camera) -> Camera:
    """Where the timeline puts the camera. A keyframe with no position takes the `orbit`'s."""
    timeline = frame.stage.timeline

    @cache
    def middle(name: str) -> Array:
        return _middle(frame, name, lag)

    def pose(key: Keyframe) -> Pose:
        if key.position is None:
            return np.array([orbit.eye, orbit.target, (orbit.fov, 0, 0)])
        target = middle(key.look_at) if isinstance(key.look_at, str) else np.array(key.look_at)
        eye = key.position + target if key.follow else key.position
        return np.array([eye, target, (key.fov, 0, 0)])

    time = looped(frame.time, timeline.loop)
    eye, target, (fov, _, _) = pose_at(timeline.keyframes, timeline.loop, time, lag, pose)
    return Camera(eye, target, fov=float(fov))


def _middle(frame: Frame, name: str, lag: float) -> Array:
    """The centre of the named tribe, or else of the whole flock. The origin, if it is empty."""
    names = [tribe.name for tribe in frame.stage.tribes]
    rows = sample_of(frame, _SAMPLE, names.index(name) if name in names else None)
    if not len(rows):
        return np.zeros(3)
    points = drawn_at(frame, rows, lag)
    return frame.stage.wrapped(nearest_images(frame, points, points[0]).mean(axis=0))


def _tribe_of(frame: Frame, row: int) -> Frame:
    """An Orn's tribe alone in an open world, for an OrbitController to frame."""
    tribe = take(frame, sample_of(frame, 512, int(frame.tribe[row])))
    position = nearest_images(frame, tribe.position, frame.position[row])
    changes = {"zoom": _TRIBE_ZOOM, "pan": (0, 0, 0), "ground": False}
    look = frame.stage.look.model_copy(update=changes)
    return replace(tribe, position=position, stage=replace(frame.stage, edges="open", look=look))


def _hindmost(frame: Frame, row: int) -> int:
    """The row of the last Orn in this one's tribe."""
    rows = np.flatnonzero(frame.tribe == frame.tribe[row])
    progress = frame.position[rows] @ frame.heading[rows].mean(axis=0)
    return int(rows[progress.argmin()])


def _interpolated(start: Camera, end: Camera, share: float) -> Camera:
    eased = share**3 * (10 - 15 * share + 6 * share**2)

    def mix(first: ArrayLike, last: ArrayLike) -> Array:
        return np.asarray(first) + np.subtract(last, first) * eased

    up = unit(mix(_upright(start), _upright(end)), end.up, SHORTEST)
    fov = float(mix(start.fov, end.fov))
    subject = end.subject._replace(emphasis=eased) if end.subject else None
    if start.subject and not end.subject:
        subject = start.subject._replace(emphasis=start.subject.emphasis * (1 - eased))
    return Camera(mix(start.eye, end.eye), mix(start.target, end.target), up, fov, subject=subject)


def _upright(camera: Camera) -> ArrayLike:
    """An up for the same picture: the world's, if that will do, so that a glide does not roll."""
    ahead = unit(camera.target - camera.eye)
    right = np.cross(ahead, camera.up)
    is_level = abs(right[1]) < SHORTEST and camera.up[1] > 0
    return (0.0, 1.0, 0.0) if is_level and abs(ahead[1]) < 0.99 else camera.up
