"""The measures of one instant, shared by the panel, `run`, `measure` and `sweep`."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.base.frame import Frame

Values = dict[str, float | None]


# A flock or a tribe at one instant, and the geometry that measures share.


Doubles = NDArray[np.float64]

PAIR_SAMPLE = 1000  # Measures over all pairs look at no more Orns than this.


class Members:
    """The `rows` of a frame that are of one tribe, or all. Distances go the short way round."""

    def __init__(self, frame: Frame, tribe: int | None = None):
        self.frame = frame
        self.rows = slice(None) if tribe is None else np.flatnonzero(frame.tribe == tribe)
        self._periods = frame.stage.periods
        self._tilted = np.count_nonzero(self._periods) > len(self._periods)
        self._sides = np.abs(self._periods).sum(axis=0)  # 0 along an axis that does not wrap
        self.count = len(frame.id[self.rows])

    @cached_property
    def id(self) -> NDArray[np.integer]:
        return self.frame.id[self.rows]

    @cached_property
    def heading(self) -> Doubles:
        return self.frame.heading[self.rows].astype(np.float64)

    @cached_property
    def has_heading(self) -> NDArray[np.bool_]:
        return ~np.isin(self.id, self.frame.unknown_heading)

    @cached_property
    def mean_heading(self) -> Doubles | None:
        """The unit vector along the sum of the known headings, unless they cancel."""
        total = self.heading[self.has_heading].sum(axis=0)
        return total / length if (length := np.linalg.norm(total)) > 1e-6 * self.count else None

    @cached_property
    def has_velocity(self) -> NDArray[np.bool_]:
        return ~np.isin(self.id, self.frame.unknown_velocity)

    @cached_property
    def position(self) -> Doubles:
        return self.frame.position[self.rows].astype(np.float64)

    @cached_property
    def velocity(self) -> Doubles:
        return self.frame.velocity[self.rows].astype(np.float64)

    @cached_property
    def offsets(self) -> Doubles:
        """From the centre. A group that lies across wrapped faces is first put back together."""
        position = self.position
        if len(self._periods):
            phase = np.exp(2j * np.pi * position @ np.linalg.pinv(self._periods)).sum(axis=0)
            centre = np.angle(phase) / (2 * np.pi) @ self._periods
            position = self.frame.stage.wrapped(position - centre)
        return position - position.mean(axis=0)

    def even_sample(self, most: int, turn: int = 0) -> NDArray[np.intp]:
        """The rows of at most so many, with each tribe's share. Each `turn` gives other ones."""
        stride = -(-self.count // most) or 1
        # Tribes are dealt in rotation, so a plain stride could take only one of them.
        by_tribe = np.argsort(self.frame.tribe[self.rows], kind="stable")
        return np.sort(by_tribe[turn % stride :: stride])

    @cached_property
    def sample(self) -> NDArray[np.intp]:
        return self.even_sample(PAIR_SAMPLE)

    @cached_property
    def pair_distances(self) -> Doubles:
        from scipy.spatial.distance import pdist

        position = self.position[self.sample]
        if not len(self._periods):
            return pdist(position)
        if self._tilted:
            first, second = np.triu_indices(len(position), 1)
            offsets = self.frame.stage.wrapped(position[first] - position[second])
            return np.linalg.norm(offsets, axis=1)
        gaps = (pdist(axis[:, None]) for axis in position.T)
        sides = zip(gaps, self._sides, strict=True)
        return np.sqrt(sum((gap - L * np.round(gap / L) if L else gap) ** 2 for gap, L in sides))

    @cached_property
    def _tree(self) -> Any:
        """A k-d tree whose first `count` points are the members."""
        from scipy.spatial import KDTree

        position = self.position
        # A tree is quadratic in Orns that share a spot, so jitter them below float32's precision.
        jitter = 1e-12 * max(np.abs(position).max(), 1e-30)
        position = position + np.random.default_rng(0).random(position.shape) * jitter
        if self._tilted:
            # The tree cannot wrap a tilted box, so it gets the neighbouring copies too.
            shifts = np.array(list(product((0, -1, 1), repeat=len(self._periods)))) @ self._periods
            copies = self.frame.stage.wrapped(position) + shifts[:, None]
            return KDTree(copies.reshape(-1, 3), balanced_tree=False)
        sides = self._sides
        for axis in np.flatnonzero(sides):
            position[:, axis] = position[:, axis] % sides[axis] % sides[axis]  # -1e-20 % 1 is 1.
        return KDTree(position, boxsize=sides if sides.any() else None, balanced_tree=False)

    def search(self, count: int) -> tuple[Doubles, NDArray[np.intp]]:
        """The distances to, and rows of, each member's `count` nearest others."""
        distance, other = self._tree.query(self._tree.data[: self.count], k=range(2, count + 2))
        return distance, other % self.count

    def within(self, rows: NDArray[np.intp], radius: float) -> tuple[NDArray[np.intp], Doubles]:
        """For each other member within a radius of one of those rows: which, and its offset."""
        found = self._tree.query_ball_point(self._tree.data[rows], radius, return_sorted=False)
        owner = np.repeat(np.arange(len(rows)), [len(each) for each in found])
        other = np.fromiter(chain.from_iterable(found), np.intp, len(owner)) % self.count
        owner, other = owner[other != rows[owner]], other[other != rows[owner]]
        return owner, self.frame.stage.wrapped(self.position[other] - self.position[rows[owner]])

    @cached_property
    def nearest(self) -> tuple[Doubles, NDArray[np.intp]]:
        distance, other = self.search(1)
        return distance[:, 0], other[:, 0]


# A group's heading, and the principal axes of its shape.


AXES = ("major", "middle", "minor")
SHAPE_SIZES = (*AXES, "axis_angle")  # Those that have a mean. A direction's sign is arbitrary.
SHAPE = (*SHAPE_SIZES, *(f"{name}_{axis}" for name in ("heading", *AXES) for axis in "xyz"))


def shape(members: Members) -> Values:
    """The values that SHAPE names.

    `major`, `middle` and `minor` are the standard deviations of position along the principal axes,
    whose unit vectors point forwards. `axis_angle` is the degrees from the heading to the major
    axis: 0 in single file, and 90 in line abreast.
    """
    values: Values = dict.fromkeys(SHAPE)
    heading = members.mean_heading
    directions = {} if heading is None else {"heading": heading}
    if members.count > 1:
        variances, axes = np.linalg.eigh(members.offsets.T @ members.offsets / members.count)
        variances[variances < 1e-13 * variances[-1]] = 0
        for name, variance, axis in zip(AXES, variances[::-1], axes.T[::-1], strict=True):
            values[name] = float(np.sqrt(variance))
            # Where two are equally long, as in a ring, any pair of directions would do.
            if np.count_nonzero(np.abs(variances - variance) <= 1e-6 * variances[-1]) == 1:
                forwards = 0 if heading is None else round(axis @ heading, 9)
                directions[name] = axis * np.sign(forwards or axis[np.abs(axis).argmax()])
    if heading is not None and "major" in directions:
        values["axis_angle"] = math.degrees(
            math.acos(min(1.0, float(heading @ directions["major"])))
        )
    for name, vector in directions.items():
        values |= {f"{name}_{x}": float(part) + 0.0 for x, part in zip("xyz", vector, strict=True)}
    return values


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
