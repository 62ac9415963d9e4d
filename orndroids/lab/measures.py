"""The measures of one frame, shared by the panel, `run`, `measure`, `sweep` and `fit`.

`Measures` has the formulas, and `Members` the geometry that they share. The viewer imports this
module, so SciPy is imported only inside the functions that need it.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.base.frame import Frame, Plane, Stage
from orndroids.base.measures import AXES, MEASURES, SHAPE, TAKEN
from orndroids.base.orientation import level_up, unit

Doubles = NDArray[np.float64]
Values = dict[str, float | None]  # Measures by name. None is no value.

# For `groups`, each member is linked to so many of its nearest, within so many median spacings.
LINK_NEIGHBOURS = 8
LINK_SPACINGS = 4.0
_PAIR_SAMPLE = 1000  # Measures over all pairs look at no more Orns than this.


class Members:
    """One tribe in a frame, or the whole flock, in double precision.

    `rows` picks them from the frame's arrays. In a wrapping world, distances go the short way.
    """

    def __init__(self, frame: Frame, tribe: int | None = None) -> None:
        self.frame = frame
        self.rows = slice(None) if tribe is None else np.flatnonzero(frame.tribe == tribe)
        self.count = len(frame.id[self.rows])
        self._periods = frame.stage.periods
        self._tilted = np.count_nonzero(self._periods) > len(self._periods)
        self._sides = np.abs(self._periods).sum(axis=0)  # 0 along an axis that does not wrap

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
        length = np.linalg.norm(total)
        return total / length if length > 1e-6 * self.count else None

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
        """(count, 3) positions from the centre. A group split by wrapping is first rejoined."""
        position = self.position
        if len(self._periods):  # The centre is a circular mean along each period.
            phase = np.exp(2j * np.pi * position @ np.linalg.pinv(self._periods)).sum(axis=0)
            centre = np.angle(phase) / (2 * np.pi) @ self._periods
            position = self.frame.stage.wrapped(position - centre)
        return position - position.mean(axis=0)

    def even_sample(self, most: int, turn: int = 0) -> NDArray[np.intp]:
        """Up to `most` rows, with each tribe in proportion. Each `turn` gives different ones."""
        stride = max(1, math.ceil(self.count / most))
        # Tribes are dealt in rotation, so a plain stride could take only one of them.
        by_tribe = np.argsort(self.frame.tribe[self.rows], kind="stable")
        return np.sort(by_tribe[turn % stride :: stride])

    @cached_property
    def sample(self) -> NDArray[np.intp]:
        """The rows that measures over all pairs look at."""
        return self.even_sample(_PAIR_SAMPLE)

    @cached_property
    def pair_distances(self) -> Doubles:
        """The distance of each pair in `sample`, in the order of `np.triu_indices`."""
        from scipy.spatial.distance import pdist

        position = self.position[self.sample]
        if not len(self._periods):
            return pdist(position)
        if self._tilted:
            first, second = np.triu_indices(len(position), 1)
            offsets = self.frame.stage.wrapped(position[first] - position[second])
            return np.linalg.norm(offsets, axis=1)
        squares = 0
        for coordinate, side in zip(position.T, self._sides, strict=True):
            gap = pdist(coordinate[:, None])
            if side:
                gap -= side * np.round(gap / side)
            squares += gap**2
        return np.sqrt(squares)

    @cached_property
    def _tree(self) -> Any:
        return nearest_tree(self.position, self.frame.stage)

    def search(self, count: int) -> tuple[Doubles, NDArray[np.intp]]:
        """The distances to, and rows of, each member's `count` nearest others."""
        distance, other = self._tree.query(self._tree.data[: self.count], k=range(2, count + 2))
        return distance, other % self.count

    def within(self, rows: NDArray[np.intp], radius: float) -> tuple[NDArray[np.intp], Doubles]:
        """For each neighbour within a radius of those rows: its index in `rows`, and its offset."""
        found = self._tree.query_ball_point(self._tree.data[rows], radius, return_sorted=False)
        owner = np.repeat(np.arange(len(rows)), [len(each) for each in found])
        other = np.fromiter(chain.from_iterable(found), np.intp, len(owner)) % self.count
        is_other = other != rows[owner]
        owner, other = owner[is_other], other[is_other]
        return owner, self.frame.stage.wrapped(self.position[other] - self.position[rows[owner]])

    @cached_property
    def nearest(self) -> tuple[Doubles, NDArray[np.intp]]:
        """The distance to, and the row of, each member's nearest other."""
        distance, other = self.search(1)
        return distance[:, 0], other[:, 0]


def nearest_tree(position: Doubles, stage: Stage) -> Any:
    """A k-d tree whose first points are these, and in which distances go the short way round."""
    from scipy.spatial import KDTree

    # A tree is quadratic in Orns that share a spot, so jitter them below float32's precision.
    jitter = 1e-12 * max(np.abs(position).max(), 1e-30)
    position = position + np.random.default_rng(0).random(position.shape) * jitter
    periods = stage.periods
    if np.count_nonzero(periods) > len(periods):
        # The tree cannot wrap a tilted box, so it gets the neighbouring copies too.
        shifts = np.array(list(product((0, -1, 1), repeat=len(periods)))) @ periods
        copies = stage.wrapped(position) + shifts[:, None]
        return KDTree(copies.reshape(-1, 3), balanced_tree=False)
    sides = np.abs(periods).sum(axis=0)
    for axis in np.flatnonzero(sides):
        position[:, axis] = position[:, axis] % sides[axis] % sides[axis]  # -1e-20 % 1 is 1.
    return KDTree(position, boxsize=sides if sides.any() else None, balanced_tree=False)


def own_axes(heading: Doubles, plane: Plane) -> Doubles:
    """(N, 3, 3) unit vectors ahead, to the right and above, for those with these headings."""
    right = unit(np.cross(heading, level_up(plane)), otherwise=(1, 0, 0), shortest=1e-9)
    return np.stack([heading, right, np.cross(right, heading)], axis=1)


class Measures(Members):
    """The measures of a frame's whole flock, or of one tribe, each computed when first read.

    Lengths are in the frame's units. A measure is None where it has no value, such as the spacing
    of one Orn. Members whose velocity or heading is unknown are left out of what needs it.
    """

    def __init__(
        self, frame: Frame, tribe: int | None = None, whole: "Measures | None" = None
    ) -> None:
        super().__init__(frame, tribe)
        self._tribe = tribe
        self._whole = whole

    def tribe(self, index: int) -> "Measures":
        """One tribe of this flock, which shares its search for neighbours."""
        return Measures(self.frame, index, self)

    def values(self, names: Sequence[str] = MEASURES) -> Values:
        """The count and the measures, by name."""
        return {name: getattr(self, name) for name in ("count", *names)}

    def own_values(self, *, with_tribes: bool = False) -> Values:
        """The scene's measures and globals, and how many are in each state if there are several.

        A tribe has only those counts. `with_tribes` adds each tribe's size, and even one state's.
        """
        frame = self.frame
        tables: dict[str, Mapping[str, float]] = {}
        if self._tribe is None:
            tables |= {"measures": frame.measures, "globals": frame.globals}
        if with_tribes or len(frame.state_names) > 1:
            tables["states"] = count_each(frame.state_names, frame.state[self.rows])
        if with_tribes:
            tribes = [tribe.name for tribe in frame.stage.tribes]
            tables["tribes"] = count_each(tribes, frame.tribe[self.rows])
        return own_columns(tables)

    @cached_property
    def polarization(self) -> float | None:
        """|Σu| / N over unit headings u: 1 when all fly one way."""
        return _mean_length(self.frame.heading[self.rows][self.has_heading])

    @cached_property
    def milling(self) -> float | None:
        """|Σ r × u| / N, with r the unit offset from the centre: 1 when all circle one axis."""
        if not self.count or not np.ptp(self.position, axis=0).any():
            return None
        circling = np.cross(unit(self.offsets), self.frame.heading[self.rows])
        return _mean_length(circling[self.has_heading])

    @cached_property
    def speed(self) -> float | None:
        """The mean speed, per second."""
        speeds = np.linalg.norm(self.velocity[self.has_velocity], axis=1)
        return float(speeds.mean()) if len(speeds) else None

    @cached_property
    def nearest_neighbour_distance(self) -> float | None:
        """The mean distance to the nearest other member."""
        if self.count < 2:
            return None
        distance, _ = self.nearest
        return float(distance.mean())

    @cached_property
    def purity(self) -> float | None:
        """The fraction whose nearest neighbour in the whole flock is of their own tribe."""
        tribes = self.frame.tribe
        if not self.count or len(tribes) < 2:
            return None
        whole = self if self._tribe is None else self._whole
        if whole is None:
            whole = Measures(self.frame)
        _, nearest = whole.nearest
        return float(np.mean(tribes[nearest[self.rows]] == tribes[self.rows]))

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
        links = coo_array((np.ones(len(row)), (row, other[row, rank])), (self.count, self.count))
        _, labels = connected_components(links, directed=False)
        return int(np.count_nonzero(np.bincount(labels) > 1))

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
        filled = pairs > 0
        radius = np.bincount(shell, distance)[filled] / pairs[filled]
        correlation = np.bincount(shell, products)[filled] / pairs[filled]
        first = int(np.argmax(correlation <= 0))
        if first == 0:  # C(r) never falls to zero, or does not start above it.
            return None
        return float(np.interp(0, correlation[[first, first - 1]], radius[[first, first - 1]]))


def _mean_length(vectors: NDArray[np.floating]) -> float | None:
    """The length of the mean of some unit vectors."""
    if not len(vectors):
        return None
    return min(1.0, float(np.linalg.norm(vectors.mean(axis=0, dtype=np.float64))))


def count_each(names: Sequence[str], labels: NDArray[np.integer]) -> dict[str, int]:
    """By name, how many Orns are in each state or tribe, including the empty ones."""
    return dict(zip(names, np.bincount(labels, minlength=len(names)).tolist(), strict=True))


def own_columns(tables: Mapping[str, Mapping[str, float]]) -> Values:
    """The numbers of a scene's "measures", "globals", "states" and "tribes", each under one name.

    A measure replaces any other of its name. Else a name in use gets its table's: "states.milling".
    """
    declared = tables.get("measures", {})
    columns: Values = {}
    for table, numbers in tables.items():
        for name, value in numbers.items():
            if table == "measures" or name not in declared:
                column = f"{table}.{name}" if name in TAKEN or name in columns else name
                columns[column] = value if math.isfinite(value) else None
    return columns


def measure_frame(frame: Frame) -> tuple[Values, list[Values]]:
    """Every measure of the whole flock, and of each tribe in the stage's order."""
    whole = Measures(frame)
    tribes = [whole.tribe(index) for index in range(len(frame.stage.tribes))]
    alike = [whole] if len(tribes) == 1 else tribes  # A lone tribe's work is the whole flock's.
    by_tribe = [
        same.values() | tribe.own_values() for same, tribe in zip(alike, tribes, strict=True)
    ]
    return whole.values() | whole.own_values(), by_tribe


def mean_values(series: list[Values]) -> Values:
    """Each measure's mean over the instants at which it has a value."""
    means: Values = {}
    for name in series[0]:
        values = [instant[name] for instant in series]
        known = [value for value in values if value is not None]
        means[name] = float(np.mean(known)) if known else None
    return means


def shape(members: Members) -> Values:
    """A group's heading and the principal axes of its shape: the values that SHAPE names.

    `major`, `middle` and `minor` are the standard deviations of position along the principal axes,
    whose unit vectors point forwards. `axis_angle` is the degrees from the heading to the major
    axis: 0 in single file, and 90 in line abreast.
    """
    values: Values = dict.fromkeys(SHAPE)
    heading = members.mean_heading
    directions = {} if heading is None else {"heading": heading}
    if members.count > 1:
        variances, axes = np.linalg.eigh(members.offsets.T @ members.offsets / members.count)
        largest = variances[-1]
        variances[variances < 1e-13 * largest] = 0
        for name, variance, axis in zip(AXES, variances[::-1], axes.T[::-1], strict=True):
            values[name] = float(np.sqrt(variance))
            # Where two are equally long, as in a ring, any pair of directions would do.
            if np.count_nonzero(np.abs(variances - variance) <= 1e-6 * largest) == 1:
                directions[name] = _forwards(axis, heading)
    if heading is not None and "major" in directions:
        cosine = min(1.0, float(heading @ directions["major"]))
        values["axis_angle"] = math.degrees(math.acos(cosine))
    for name, vector in directions.items():
        for letter, part in zip("xyz", vector, strict=True):
            values[f"{name}_{letter}"] = float(part) + 0.0  # This turns -0.0 into 0.0.
    return values


def _forwards(axis: Doubles, heading: Doubles | None) -> Doubles:
    """An axis or its reverse: along the heading, or else with its largest part positive."""
    along = 0 if heading is None else round(float(axis @ heading), 9)
    if along == 0:
        along = axis[np.abs(axis).argmax()]
    return axis * np.sign(along)
