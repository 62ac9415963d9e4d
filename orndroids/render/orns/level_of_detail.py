"""Which Orns a view draws as bodies, and at which level of detail."""

import math
from typing import Any, NamedTuple

import numpy as np

from orndroids.base.frame import Floats, Integers
from orndroids.render.camera.framing import body_length
from orndroids.render.camera.view import Array, View
from orndroids.render.orns.instances import Instances
from orndroids.render.rows import Rows, id_order, lengths_of, same

# The Orns from far to near, which is how points blend, and how the near ones are found.


_RANKS = 65535  # Sixteen-bit keys sort in linear time.
_MANY = 8192  # Fewer Orns than this are sorted for every frame.
# How far the Orns and the eye may go before the next sort: in lengths, or if it is more, as a share
# of the way to the nearest Orn. Two that overlap swap only once the eye is a right angle off.
_DRIFT, _SLACK = (2.5, 0.06), (3, 0.25)
_CHUNK = 16384  # rows, which stay in the processor's cache


class DepthOrder:
    """Call `face` for each view. A `live` one keeps a large flock's order for many ticks.

    Neighbours fly together, so they seldom change places in that time.
    """

    def __init__(self, instances: Instances, live: bool) -> None:
        self._instances, self._live = instances, live
        self.rows = np.zeros(0, np.intp)
        self._ids: Integers = np.zeros(0, np.int64)
        self._sorted = self._position = np.zeros((0, 3), np.float32)  # at the sort, and now
        self._places = self._sorted.T
        self._eye, self._slack = np.zeros(3), -1.0
        self._drift = self._most_drift = self._margin = 0.0

    def face(self, eye: Array) -> None:
        """Order the Orns for an eye, unless they and it are near enough to where they were."""
        frame, position = self._instances.frame, self._instances.columns["position"]
        assert frame
        length = body_length(frame.stage)
        moved = math.dist(eye, self._eye)
        due = moved > self._slack or not same(frame.id, self._ids)
        if position is not self._position:
            self._position, self._places = position, position[:0].T
            due = due or not self._live or len(position) < _MANY
            self._drift = 0.0 if due else _largest_change(self._sorted, position)
            due = due or not self._drift <= self._most_drift
        self._ids = frame.id
        if due:
            # Snapped, so that eyes which differ only by rounding give the very same picture.
            self._sort(np.floor(eye / length + 0.382) * length, length)
        error = math.dist(eye, self._eye) + math.sqrt(3) * self._drift
        self._margin = error + 2 * self._furthest / _RANKS

    def _sort(self, eye: Array, length: float) -> None:
        distance = lengths_of(self._position, eye.astype("f4"))
        self._furthest = max(float(distance.max()), length)
        scales = length, float(distance.min())
        self._most_drift, self._slack = np.multiply((_DRIFT, _SLACK), scales).max(axis=1).tolist()
        distance *= np.float32(-_RANKS / self._furthest)
        distance += _RANKS
        by_id = id_order(self._ids)  # which settles ties, so that the rows' order never shows
        ranks = distance.clip(0, out=distance).astype(np.uint16).take(by_id)
        order = np.argsort(ranks, kind="stable")
        self.rows, self._ranks = by_id.take(order), ranks.take(order)
        self._eye, self._sorted, self._drift = eye, self._position, 0.0
        self._places = self._position[:0].T

    def split(self, distance: float) -> tuple[int, int]:
        """Two places in the order: all before the first are beyond `distance` from the eye, and
        all from the second on are within it."""
        bounds = 1 - np.array([distance + self._margin, distance - self._margin]) / self._furthest
        beyond, within = (bounds.clip(0, 1) * _RANKS).astype(np.uint16)
        first = self._ranks.searchsorted(beyond) if bounds[0] < 1 else len(self._ranks)
        return int(first), int(self._ranks.searchsorted(within, "right"))

    def places(self, first: int) -> Floats:
        """(3, K) the positions of the Orns from a place in the order on. Views share the work."""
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


Span = tuple[float, float]  # of distances from the eye, in an Orn's own lengths


class Picked(NamedTuple):
    """The instances of one draw, and the uniforms from which an exported page picks its own."""

    rows: Rows
    uniforms: dict[str, Any]


class Selection:
    """The Orns that are within `furthest` of their lengths, and within `reach` of the view.

    Its cost goes by how many are that near, and not by the size of the flock.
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
        nearest, furthest = max(span[0] for span in spans), min(span[1] for span in spans)
        lengths = self._lengths
        rows = self._rows[(self._shapes == shape) & (lengths >= nearest) & (lengths < furthest)]
        if not len(rows) and not (self._replayed and nearest < furthest):
            return None
        uniforms = {"u_shape": shape, "u_range": (nearest, furthest)}
        return Picked(rows[::-1] if opaque else rows, uniforms)


def in_view(places: np.ndarray, view: View, reach: float) -> np.ndarray:
    """(K,) whether each of (3, K) places is no further than `reach` outside the view."""
    seen = np.ones(places.shape[1], bool)
    for side in view.sides.astype("f4"):
        seen &= side[:3] @ places > -side[3] - reach
    return seen
