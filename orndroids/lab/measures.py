"""The measures of one instant, shared by the panel, `run`, `measure` and `sweep`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from orndroids.core.frame import Frame
from orndroids.lab.members import Doubles, Members

Values = dict[str, float | None]

MEASURES = (
    "polarization",
    "milling",
    "speed",
    "nearest_neighbour_distance",
    "groups",
    "purity",
    "correlation_length",
    "extent",
)
LINK_NEIGHBOURS = 8
LINK_SPACINGS = 4.0


class Measures(Members):
    """The measures of a frame's whole flock, or of one tribe, each computed when first read.

    Lengths are in the frame's units. A measure is None where it has no value, such as the spacing
    of one Orn. Members whose velocity or heading is unknown are left out of what needs it.
    """

    def __init__(self, frame: Frame, tribe: int | None = None, whole: "Measures | None" = None):
        super().__init__(frame, tribe)
        self._tribe = tribe
        self._whole = whole

    def tribe(self, index: int) -> "Measures":
        """One tribe of this flock, which shares its search for neighbours."""
        return Measures(self.frame, index, self)

    def values(self, names: Sequence[str] = MEASURES) -> Values:
        """The count and the measures, by name."""
        return {name: getattr(self, name) for name in ("count", *names)}

    @cached_property
    def polarization(self) -> float | None:
        """|Σu| / N over unit headings u: 1 when all fly one way."""
        return _mean_length(self.frame.heading[self.rows][self.has_heading])

    @cached_property
    def milling(self) -> float | None:
        """|Σ r × u| / N, with r the unit offset from the centre: 1 when all circle one axis."""
        if not self.count or not np.ptp(self.position, axis=0).any():
            return None
        radius = np.linalg.norm(self.offsets, axis=1, keepdims=True)
        outward = self.offsets / np.where(radius > 0, radius, 1)
        return _mean_length(np.cross(outward, self.frame.heading[self.rows])[self.has_heading])

    @cached_property
    def speed(self) -> float | None:
        """The mean speed, per second."""
        speeds = np.linalg.norm(self.velocity[self.has_velocity], axis=1)
        return float(speeds.mean()) if len(speeds) else None

    @cached_property
    def nearest_neighbour_distance(self) -> float | None:
        """The mean distance to the nearest other member."""
        return float(self.nearest[0].mean()) if self.count > 1 else None

    @cached_property
    def purity(self) -> float | None:
        """The fraction whose nearest neighbour in the whole flock is of their own tribe."""
        tribes = self.frame.tribe
        if not self.count or len(tribes) < 2:
            return None
        whole = self if self._tribe is None else self._whole or Measures(self.frame)
        return float(np.mean(tribes[whole.nearest[1][self.rows]] == tribes[self.rows]))

    @cached_property
    def groups(self) -> int:
        """How many clusters of two or more there are. Stragglers are not groups.

        Each member is linked to those of its 8 nearest that lie within 4 median spacings.
        """
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        if self.count < 2:
            return 0
        distance, other = self.search(min(LINK_NEIGHBOURS, self.count - 1))
        row, rank = np.nonzero(distance <= LINK_SPACINGS * np.median(distance[:, 0]))
        links = coo_array((np.ones(len(row)), (row, other[row, rank])), (self.count,) * 2)
        _, cluster = connected_components(links, directed=False)
        return int(np.count_nonzero(np.bincount(cluster) > 1))

    @cached_property
    def extent(self) -> float | None:
        """The greatest distance between two members."""
        return float(self.pair_distances.max()) if self.count > 1 else None

    @cached_property
    def velocity_products(self) -> tuple[Doubles, Doubles, Doubles] | None:
        """Pairs' distances, their δv·δv, and the members' departures δv from the mean velocity."""
        known = self.has_velocity[self.sample]
        if np.count_nonzero(known) < 3:
            return None
        distance = self.pair_distances
        if not known.all():
            distance = distance[np.outer(known, known)[np.triu_indices(len(known), 1)]]
        if not distance.any():
            return None
        mean = self.velocity[self.has_velocity].mean(axis=0)
        departure = self.velocity[self.sample][known] - mean
        if np.abs(departure).max() <= 1e-6 * np.abs(self.velocity).max():  # Only rounding.
            return None
        products = (departure @ departure.T)[np.triu_indices(len(departure), 1)]
        return distance, products, departure

    @cached_property
    def correlation_length(self) -> float | None:
        """The distance at which departures from the mean velocity stop being alike.

        It is the first zero of C(r), the mean of δv·δv over the pairs that are r apart.
        """
        if self.velocity_products is None:
            return None
        distance, products, departure = self.velocity_products
        shells = min(40, len(departure))
        shell = (distance * (shells / distance.max())).astype(np.intp).clip(max=shells - 1)
        # The first shell is widened until one odd pair cannot decide it.
        shell = shell.clip(min=np.searchsorted(np.bincount(shell).cumsum(), len(departure) / 2))
        pairs = np.bincount(shell)
        radius, correlation = (
            np.bincount(shell, summed)[pairs > 0] / pairs[pairs > 0]
            for summed in (distance, products)
        )
        # C(r) crosses zero only if it starts above it and later falls to it.
        if (first := int(np.argmax(correlation <= 0))) == 0:
            return None
        return float(np.interp(0, correlation[[first, first - 1]], radius[[first, first - 1]]))


def _mean_length(vectors: NDArray[np.floating]) -> float | None:
    if not len(vectors):
        return None
    return min(1.0, float(np.linalg.norm(vectors.mean(axis=0, dtype=np.float64))))


def measure(frame: Frame) -> tuple[Values, list[Values]]:
    """Every measure of the whole flock, and of each tribe in the stage's order."""
    whole = Measures(frame)
    if len(frame.stage.tribes) == 1:
        return whole.values(), [whole.values()]
    return whole.values(), [whole.tribe(i).values() for i in range(len(frame.stage.tribes))]


def mean_values(series: list[Values]) -> Values:
    """Each measure's mean over the instants at which it has a value."""
    known = {name: [v for at in series if (v := at[name]) is not None] for name in series[0]}
    return {name: float(np.mean(values)) if values else None for name, values in known.items()}
