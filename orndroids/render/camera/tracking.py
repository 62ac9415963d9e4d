"""Keeping a free flock large in the picture, with a camera that moves little and slowly."""

import math
from itertools import product

import numpy as np

from orndroids.base.frame import Frame, Stage
from orndroids.render.camera.framing import Extent, body_length
from orndroids.render.camera.view import Array
from orndroids.render.rows import lengths_of, sample_of

_SAMPLE = 2048
_KEPT = 0.96  # the share of the flock that is always in the picture
_CLOSE = 0.6  # half the picture, in radii. Rather than show more, it lets a few fly out of view.
_LOOK_AHEAD, _LEAD = 0.3, 1.0  # seconds of flight: for which there is room, and by which it aims
_SMOOTHING = 0.25  # seconds
_DRIFT = 0.035  # the share of the picture by which it pans or closes in each second
_PAN_SECONDS, _ZOOM_SECONDS = 3.0, 5.0  # in which it also makes up most of any larger gap
# Half the picture's shorter side is at least so many radii of the extent, and body lengths.
_LEAST_RADII, _LEAST_LENGTHS = 0.25, 4.0
_CORNERS = np.array(list(product((-1, 1), repeat=3)))


class Tracker:
    """Where to aim, from the extent's centre, and how far back to stand, both in its radii.

    It eases by the flight's own clock, so it rests while the flight is paused.
    """

    def __init__(self) -> None:
        # The aim and the distance drift toward their goals, and are then smoothed.
        self._drifting_aim = self.aim = np.zeros(3)
        self._drifting_distance = self._smooth_distance = 0.0
        self._time: float | None = None
        self.distance = 0.0  # 0 until it has seen an Orn

    def follow(self, frame: Frame, extent: Extent, axes: Array, lens: Array) -> None:
        """Frame the flock. It jumps at the first call, and on a return to the start.

        `axes` are the camera's right, up and back. `lens` holds the tangents of half the picture's
        width and height.
        """
        if not len(frame.id):
            return
        seconds = math.inf
        if self._time is not None and not frame.time <= 0 < self._time:
            seconds = abs(frame.time - self._time)
        self._time = frame.time
        stage, rows = frame.stage, sample_of(frame, _SAMPLE)
        roams = stage.edges == "open"
        now = (frame.position.take(rows, axis=0) - extent.centre) / extent.radius
        velocity = frame.velocity.take(rows, axis=0) / extent.radius
        top_speed = max((tribe.max_speed for tribe in stage.tribes), default=0) / extent.radius
        may_crop = not roams and lengths_of(velocity).mean() > top_speed / 4
        if roams:  # The extent already travels with the flock.
            velocity = velocity - velocity.mean(axis=0)
        scenery = np.zeros((0, 3)) if roams else _scenery(stage)

        lead = _LOOK_AHEAD if math.isinf(seconds) else _LEAD  # A jump has no lag to make up.
        middle = _middle((now + velocity * lead) @ axes.T, scenery @ axes.T, lens) @ axes
        short = float(lens.min())
        self._pan(middle, 2 * self.distance * short or 1.0, seconds)

        def distances(points: Array) -> Array:
            """How far back from the aim the eye must be, for each point to be in the picture."""
            right, up, back = axes @ (points - self.aim).T
            return np.maximum(abs(right) / lens[0], abs(up) / lens[1]) + back

        present, body = distances(now), body_length(stage) / extent.radius
        needed = np.maximum(present, distances(now + velocity * _LOOK_AHEAD))
        tight = _quantile(needed, _KEPT) + 0.2 * body / short
        wanted = min(1.04 * needed.max(), 1.25 * tight) + 0.8 * body / short  # all but strays
        if may_crop:
            wanted = min(wanted, max(tight, _CLOSE / short))
        nearest = max(_LEAST_RADII, _LEAST_LENGTHS * body) / short
        wanted = float(max(wanted, distances(scenery).max(initial=nearest)))
        self._zoom(wanted, 1.001 * _quantile(present, _KEPT), seconds)

    def _pan(self, wanted: Array, picture_height: float, seconds: float) -> None:
        gap = wanted - self._drifting_aim
        share = _drifted(float(np.linalg.norm(gap)) / picture_height, seconds, _PAN_SECONDS)
        self._drifting_aim = self._drifting_aim + gap * share
        self.aim = self.aim + (self._drifting_aim - self.aim) * _smoothed(seconds)

    def _zoom(self, wanted: float, least: float, seconds: float) -> None:
        """Back away promptly, and close in slowly."""
        spare = max(self._drifting_distance - wanted, 0)
        share = _drifted(spare / wanted, seconds, _ZOOM_SECONDS)
        self._drifting_distance = wanted + spare * (1 - share)
        gap = self._drifting_distance - self._smooth_distance
        self._smooth_distance += gap * _smoothed(seconds)
        # A scatter, a drag or a new shape of window cannot wait for the smoothing.
        self.distance = max(self._smooth_distance, least)
        if seconds:
            self._smooth_distance = self.distance


def _scenery(stage: Stage) -> Array:
    """(K, 3) the corners of the obstacles and places, in radii, but none beyond the world."""
    volumes = [each for each in (*stage.obstacles, *stage.places) if each.shape != "ground"]
    if not volumes:
        return np.zeros((0, 3))
    centres, half_sizes = np.transpose([(v.centre, v.half_size) for v in volumes], (1, 0, 2))
    corners = (centres + half_sizes * _CORNERS[:, None]).reshape(-1, 3) / (stage.size / 2)
    return corners / np.maximum(np.linalg.norm(corners, axis=1, keepdims=True) / 0.85, 1)


def _middle(flock: Array, scenery: Array, lens: Array) -> Array:
    """The aim from which both fit the picture most closely. All are in the camera's axes."""

    def reach(side: tuple[float, float, float]) -> float:
        return float((scenery @ side).max(initial=_quantile(flock @ side, _KEPT)))

    wide, high = lens
    right = reach((1, 0, wide)) - reach((-1, 0, wide))
    up = reach((0, 1, high)) - reach((0, -1, high))
    return np.array([right / 2, up / 2, flock[:, 2].mean()])


def _quantile(values: Array, share: float) -> float:
    """The least value that at least this share do not exceed. It is quicker than NumPy's."""
    index = math.ceil(share * len(values)) - 1
    return float(np.partition(values, index)[index])


def _drifted(gap: float, seconds: float, catch_up: float) -> float:
    """The share of a gap, which is in shares of the picture, that is closed in so long."""
    return min(seconds * (_DRIFT / max(gap, 1e-9) + 1 / catch_up), 1.0)


def _smoothed(seconds: float) -> float:
    return -math.expm1(-seconds / _SMOOTHING)
