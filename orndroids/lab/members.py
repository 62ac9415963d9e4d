"""A flock or a tribe at one instant, and the geometry that measures share."""

from functools import cached_property
from itertools import chain, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.core.frame import Frame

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
