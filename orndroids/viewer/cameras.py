"""The five cameras, and gliding from one to another."""

import math
from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from orndroids.core.frame import Frame
from orndroids.render import Camera, Pose
from orndroids.render.view import Array
from orndroids.viewer.player import Player
from orndroids.viewer.selection import beside, drawn_at, row_of, sample_rows, take

Mode = Literal["orbit", "tribe", "chase", "eyes", "tour"]
MODES: tuple[Mode, ...] = get_args(Mode)

GLIDE, TOUR_GLIDE = 1.2, 4.0  # seconds
TOUR: tuple[tuple[Mode, float], ...] = (("orbit", 14.0), ("tribe", 14.0), ("chase", 10.0))
TOUR_TURN = 0.025  # Heights of the picture a second: a full circle in 72 seconds.


class Rider:
    """A camera that flies with one Orn, behind it or in its head."""

    def __init__(self) -> None:
        self._ahead: Array | None = None
        self._up = np.array([0.0, 1.0, 0.0])
        self._turn = np.array([0.0, 0.45])  # Radians round from behind the Orn, and above it.
        self._lengths = 8.0

    def orbit(self, dx: float, dy: float) -> None:
        """Swing round the Orn."""
        self._turn = np.clip(self._turn + np.array([-dx, dy]) * 3.5, (-np.inf, -1.4), (np.inf, 1.4))

    def pan(self, dx: float, dy: float) -> None:
        """Nothing: the Orn stays in the middle."""

    def zoom(self, notches: float) -> None:
        """Close in, or fall back."""
        self._lengths = float(np.clip(self._lengths / 1.12 ** np.clip(notches, -99, 99), 3, 60))

    def pose(self, player: Player, row: int, seconds: float, inside: bool) -> Pose:
        """Follow the Orn's heading a little late, which steadies the picture."""
        frame = player.frame
        heading = frame.heading[row].astype(float)
        gain = -math.expm1(-seconds / (0.15 if inside else 0.6))
        last = heading if self._ahead is None else self._ahead
        self._ahead = ahead = _unit(last + (heading - last) * gain, heading)
        # Up is carried along and only eased upright, so a vertical climb cannot flip the view.
        sky = np.array([0.0, 0.0, 1.0] if frame.stage.plane == "xy" else [0.0, 1.0, 0.0])
        right = _unit(np.cross(ahead, self._up + sky * gain), _unit(np.roll(ahead, 1) - ahead, sky))
        self._up = up = np.cross(right, ahead)

        place = drawn_at(frame, row, player.lag)
        length = frame.stage.tribes[frame.tribe[row]].length * frame.stage.look.scale
        if inside:
            eye = place + (ahead + 0.25 * up) * length
            return Pose(eye, eye + ahead * 6 * length, up, 75.0)
        round_, above = self._turn
        level = right * math.sin(round_) - ahead * math.cos(round_)
        back = level * math.cos(above) + up * math.sin(above)
        return Pose(place + back * self._lengths * length, place + up * 0.6 * length, up, 50.0)


class Cameras:
    """Call `update` each frame, and draw from `pose`. The subject is the picked Orn, if any."""

    def __init__(self) -> None:
        self.mode: Mode = "orbit"
        self._shot: Mode = "orbit"  # What the tour is showing, or else the mode.
        self._whole, self._tribe, self._rider = Camera(), _tribe_camera(), Rider()
        self._subject: int | None = None
        self._change_subject = False
        self._tour_seconds = 0.0
        self.pose = self._glide_from = self._whole.pose
        self._glided, self._glide_seconds = 1.0, GLIDE

    @property
    def steered(self) -> Camera | Rider:
        """The camera that drags and the wheel move."""
        if self._shot == "orbit":
            return self._whole
        return self._tribe if self._shot == "tribe" else self._rider

    def choose(self, mode: Mode) -> None:
        """Glide to a camera. Choosing one again moves on to the next tribe, or resets the orbit."""
        if mode == self.mode == "orbit":
            self._whole.reset()
            self._start_glide()
        self._change_subject = mode == self.mode
        self.mode, self._tour_seconds = mode, 0.0

    def update(self, player: Player, seconds: float) -> None:
        """Move on by real seconds."""
        frame = player.frame
        self._whole.follow(frame, seconds)
        shot = self._tour(seconds) if self.mode == "tour" else self.mode
        subject = self._subject
        row = None if shot == "orbit" else self._find_subject(player, shot)
        shot = "orbit" if row is None else shot
        if shot != self._shot or subject != self._subject:
            self._shot, self._tribe, self._rider = shot, _tribe_camera(), Rider()
            self._start_glide()
        if row is None:
            goal = self._whole.pose
        elif shot == "tribe":
            self._tribe.follow(_tribe_of(frame, row), seconds)
            goal = self._tribe.pose
        else:
            goal = self._rider.pose(player, row, seconds, inside=shot == "eyes")
        self._glided = min(1.0, self._glided + seconds / self._glide_seconds)
        self.pose = goal if self._glided == 1 else _between(self._glide_from, goal, self._glided)

    def _start_glide(self) -> None:
        self._glide_from, self._glided = self.pose, 0.0
        self._glide_seconds = TOUR_GLIDE if self.mode == "tour" else GLIDE

    def _tour(self, seconds: float) -> Mode:
        self._whole.orbit(TOUR_TURN * seconds, 0)
        self._tribe.orbit(TOUR_TURN * seconds, 0)
        self._tour_seconds += seconds
        left = self._tour_seconds
        for shot, lasts in TOUR:
            if (left := left - lasts) < 0:
                return shot
        self._tour_seconds, self._change_subject = 0.0, True
        return TOUR[0][0]

    def _find_subject(self, player: Player, shot: Mode) -> int | None:
        frame = player.frame
        if not len(frame.id):
            return None
        row = row_of(frame, player.picked)
        if row is None:
            row = row_of(frame, self._subject) or 0
        if self._change_subject:
            # The first Orn of the next tribe that has any; with one tribe, just the next Orn.
            turn = (frame.tribe.astype(int) - frame.tribe[row] - 1) % len(frame.stage.tribes)
            row = (row + 1 + int(np.roll(turn, -row - 1).argmin())) % len(turn)
            self._change_subject = False
            if player.picked is not None:
                player.picked = int(frame.id[row])
        starting = shot != self._shot or frame.id[row] != self._subject
        if shot == "eyes" and starting and player.picked is None:
            row = _hindmost(frame, row)  # One at the front would see only sky.
        self._subject = int(frame.id[row])
        return row


def _tribe_camera() -> Camera:
    camera = Camera()
    camera.zoom(-4)
    return camera


def _tribe_of(frame: Frame, row: int) -> Frame:
    """An Orn's tribe alone in an open world, which is what a Camera follows."""
    rows = np.flatnonzero(frame.tribe == frame.tribe[row])
    tribe = take(frame, rows[sample_rows(len(rows), 512)])
    position = beside(frame, tribe.position.astype(float), frame.position[row].astype(float))
    return replace(tribe, position=position.astype("f4"), stage=replace(frame.stage, edges="open"))


def _hindmost(frame: Frame, row: int) -> int:
    """The row of the last Orn in this one's tribe."""
    rows = np.flatnonzero(frame.tribe == frame.tribe[row])
    return int(rows[(frame.position[rows] @ frame.heading[rows].mean(axis=0)).argmin()])


def _between(start: Pose, end: Pose, share: float) -> Pose:
    eased = share**3 * (10 - 15 * share + 6 * share**2)

    def mix(name: str) -> Array:
        first, last = np.asarray(getattr(start, name)), np.asarray(getattr(end, name))
        return first + (last - first) * eased

    return Pose(mix("eye"), mix("target"), _unit(mix("up"), np.asarray(end.up)), float(mix("fov")))


def _unit(vector: Array, otherwise: Array) -> Array:
    length = np.linalg.norm(vector)
    return vector / length if length > 1e-6 else otherwise
