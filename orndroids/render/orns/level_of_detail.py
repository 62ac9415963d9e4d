"""The Orns' order of depth, and which of them a view draws as bodies at each level of detail."""

import math
from typing import Any, NamedTuple

import numpy as np

from orndroids.base.frame import Floats, Integers
from orndroids.render.camera.framing import body_length
from orndroids.render.camera.view import Array, View
from orndroids.render.orns.instances import Instances
from orndroids.render.rows import Rows, id_order, lengths_of, same

_RANKS = 65535  # Sixteen-bit keys sort in linear time.
_MANY = 8192  # Fewer Orns than this are sorted for every frame.
# How far the Orns and the eye may go before the next sort: in lengths, or if it is more, as a share
# of the way to the nearest Orn. Two that overlap swap only once the eye is a right angle off.
_DRIFT_LENGTHS, _DRIFT_SHARE = 2.5, 0.06
_SLACK_LENGTHS, _SLACK_SHARE = 3, 0.25
_CHUNK = 16384  # rows, which stay in the processor's cache

Span = tuple[float, float]  # of distances from the eye, in an Orn's own lengths


class DepthOrder:
    """The Orns' `rows` from far to near, which is how points blend and near ones are found.

    Call `face` for each view. A `live` one keeps a large flock's order for many ticks: neighbours
    fly together, so they seldom change places in that time.
    """

    def __init__(self, instances: Instances, live: bool) -> None:
        self._instances, self._live = instances, live
        self.rows = np.zeros(0, np.intp)
        self._ids: Integers = np.zeros(0, np.int64)
        self._position = self._position_at_sort = np.zeros((0, 3), np.float32)
        self._places = self._position.T  # what `places` has gathered so far
        self._eye = np.zeros(3)  # at the sort
        self._slack = -1.0  # how far the eye may go from there
        self._drift = self._most_drift = 0.0  # how far along an axis an Orn has gone, and may go
        self._margin = 0.0  # the largest error in a sorted distance

    def face(self, eye: Array) -> None:
        """Order the Orns for an eye, unless they and it are near enough to where they were."""
        frame, position = self._instances.frame, self._instances.columns["position"]
        assert frame
        length = body_length(frame.stage)
        moved = math.dist(eye, self._eye)
        due = moved > self._slack or not same(frame.id, self._ids)
        if position is not self._position:
            self._position, self._places = position, position[:0].T
            if not self._live or len(position) < _MANY:
                due = True
            if not due:
                self._drift = _largest_change(self._position_at_sort, position)
                due = not self._drift <= self._most_drift
        self._ids = frame.id
        if due:
            # Snapped, so that eyes which differ only by rounding give the very same picture.
            self.sort(np.floor(eye / length + 0.382) * length, length)
        error = math.dist(eye, self._eye) + math.sqrt(3) * self._drift
        self._margin = error + 2 * self._furthest / _RANKS

    def sort(self, eye: Array, length: float) -> None:
        """Order the Orns by their distance from an eye. `length` is a typical body's."""
        distance = lengths_of(self._position, eye.astype("f4"))
        self._furthest = max(float(distance.max()), length)
        nearest = float(distance.min())
        self._most_drift = max(_DRIFT_LENGTHS * length, _DRIFT_SHARE * nearest)
        self._slack = max(_SLACK_LENGTHS * length, _SLACK_SHARE * nearest)
        distance *= np.float32(-_RANKS / self._furthest)
        distance += _RANKS
        by_id = id_order(self._ids)  # which settles ties, so that the rows' order never shows
        ranks = distance.clip(0, out=distance).astype(np.uint16).take(by_id)
        order = np.argsort(ranks, kind="stable")
        self.rows, self._ranks = by_id.take(order), ranks.take(order)
        self._eye, self._position_at_sort, self._drift = eye, self._position, 0.0
        self._places = self._position[:0].T

    def split(self, distance: float) -> tuple[int, int]:
        """Two indices into `rows`, either side of the Orns that may be `distance` from the eye.

        All before the first are surely further, and all from the second on are surely nearer.
        """
        bounds = 1 - np.array([distance + self._margin, distance - self._margin]) / self._furthest
        beyond, within = (bounds.clip(0, 1) * _RANKS).astype(np.uint16)
        first = self._ranks.searchsorted(beyond) if bounds[0] < 1 else len(self._ranks)
        return int(first), int(self._ranks.searchsorted(within, "right"))

    def places(self, first: int) -> Floats:
        """(3, K) the positions of `rows[first:]`. They are kept, for other views to share."""
        wanted = len(self.rows) - first
        if wanted > self._places.shape[1]:
            self._places = self._position.take(self.rows[first:], axis=0).T.copy()
        return self._places[:, self._places.shape[1] - wanted :]


def _largest_change(before: Floats, after: Floats) -> float:
    largest = 0.0
    for start in range(0, len(after), _CHUNK):
        change = after[start : start + _CHUNK] - before[start : start + _CHUNK]
        largest = max(largest, float(change.max()), -float(change.min()))
    return largest


class Picked(NamedTuple):
    """The instances of one draw, and the uniforms from which an exported page picks its own."""

    rows: Rows
    uniforms: dict[str, Any]


class NearOrns:
    """The Orns within `furthest` of their own lengths from the eye, and `reach` of the view.

    Its cost grows with how many are that near, and not with the size of the flock.
    """

    def __init__(
        self, instances: Instances, order: DepthOrder, view: View, furthest: float, reach: float
    ) -> None:
        first, _ = order.split(furthest * instances.longest)
        rows, places = order.rows[first:], order.places(first)
        if reach < np.inf:
            seen = np.flatnonzero(in_view(places, view, reach))
            rows, places = rows.take(seen), places.take(seen, axis=1)
        build = instances.columns["build"].take(rows, axis=0)
        self._rows, self._shapes, self._replayed = rows, build[:, 2], view.replayed
        self._lengths = lengths_of(places.T, view.eye.astype("f4")) / build[:, 0]

    def pick(self, shape: int, spans: tuple[Span, ...], opaque: bool) -> Picked | None:
        """Those of a shape within all the spans, if there is anything to draw.

        What is opaque goes from near to far, to hide the most; what blends, from far to near.
        """
        if not (len(self._rows) or self._replayed):
            return None
        nearest = max(start for start, _ in spans)
        furthest = min(end for _, end in spans)
        lengths = self._lengths
        rows = self._rows[(self._shapes == shape) & (lengths >= nearest) & (lengths < furthest)]
        page_may_pick_some = self._replayed and nearest < furthest
        if not len(rows) and not page_may_pick_some:
            return None
        uniforms = {"u_shape": shape, "u_range": (nearest, furthest)}
        return Picked(rows[::-1] if opaque else rows, uniforms)


def in_view(places: np.ndarray, view: View, reach: float) -> np.ndarray:
    """(K,) whether each of (3, K) places is no further than `reach` outside the view."""
    seen = np.ones(places.shape[1], bool)
    for side in view.sides.astype("f4"):
        seen &= side[:3] @ places > -side[3] - reach
    return seen
