"""Which Orns a view draws as bodies, and at which level of detail."""

from typing import Any, NamedTuple

import numpy as np

from orndroids.render.depth_order import DepthOrder
from orndroids.render.individuals import lengths_of
from orndroids.render.instances import Instances
from orndroids.render.rows import Rows
from orndroids.render.view import View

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
