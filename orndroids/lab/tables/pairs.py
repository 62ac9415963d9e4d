"""Tables of pairs: the correlation of velocities by distance, and where neighbours sit."""

import numpy as np

from orndroids.base.frame import Integers, Stage
from orndroids.lab.measures import Doubles, Members, own_axes
from orndroids.lab.series import Selection, estimate_mean
from orndroids.lab.tables.columns import Columns, from_rows, stacked

_SHELLS = 40
_CORRELATION_COLUMNS = ("distance", "correlation", "margin", "pairs")

_SIDE = 31  # cells along a map of neighbours
_REACH = 3.0  # from the middle to a side, in median spacings
_SLICE = 1.0  # how thick a slice of a 3D flock is, likewise
_FOCAL_SAMPLE = 300  # individuals in a frame whose neighbours are counted, at most
_NEIGHBOUR_COLUMNS = ("view", "ahead", "right", "above", "density")
_AHEAD, _RIGHT, _ABOVE = range(3)


def correlation(chosen: Selection) -> Columns:
    """C(r): a row for each shell of distance, with the mean of δv·δv over its pairs in all frames.

    δv is a member's departure from the mean velocity. Each frame's products are divided by its
    mean |δv|², so C is 1 for a member with itself.
    """
    reach = 2 * chosen.typical(_radius, fewest=3)
    sums = []  # For each frame and shell: the pairs, and the sums of their distances and products.
    for _, members in chosen.members():
        if reach and members.velocity_products:
            distance, products, departure = members.velocity_products
            shell = np.minimum(distance * (_SHELLS / reach), _SHELLS).astype(np.intp)
            weights = None, distance, products / np.mean((departure**2).sum(axis=1))
            sums.append([np.bincount(shell, each, _SHELLS + 1)[:_SHELLS] for each in weights])
    rows = []
    for pairs, distances, products in np.reshape(sums, (-1, 3, _SHELLS)).T:
        total = pairs.sum()
        if not total:
            continue
        mean = products.sum() / total
        margin = None
        if np.count_nonzero(pairs) > 3:
            # Frames have unequal numbers of pairs, so this is the error of a ratio.
            margin = estimate_mean((products - mean * pairs) / pairs.mean()).margin
        row = (distances.sum() / total, mean, margin, int(total))
        rows.append(dict(zip(_CORRELATION_COLUMNS, row, strict=True)))
    return from_rows(rows, _CORRELATION_COLUMNS)


def _radius(members: Members) -> float:
    """The distance from the centre that holds nine tenths of a group."""
    return float(np.quantile(np.linalg.norm(members.offsets, axis=1), 0.9))


class Maps:
    """Square maps round an individual: from the `top`, and in 3D from the `side` too.

    `side` is the number of cells along each. It is odd, so the individual is in the middle one.
    """

    def __init__(self, stage: Stage, spacing: float, side: int) -> None:
        self.flat = stage.plane != "none"
        self.views = {"top": (_RIGHT, _ABOVE)}  # The axis across each map, and the axis through it.
        if not self.flat:
            self.views["side"] = (_ABOVE, _RIGHT)
        self.side = side
        self.width = 2 * _REACH * spacing / side  # of a cell
        self.depth = _SLICE * spacing

    def cells(self, view: str, offsets: Doubles) -> tuple[Integers, Integers]:
        """Which of some (n, 3) offsets lie on a map, and the cell of each of those."""
        across, through = self.views[view]
        place = np.floor(offsets[:, [_AHEAD, across]] / self.width + self.side / 2)
        on_map = ((place >= 0) & (place < self.side)).all(axis=1)
        inside = np.flatnonzero(on_map & (np.abs(offsets[:, through]) <= self.depth / 2))
        return inside, place[inside].astype(np.intp) @ (self.side, 1)

    def places(self, view: str) -> Columns:
        """A row for each cell, which says where its middle is."""
        middles = (np.arange(self.side) - self.side // 2) * self.width
        place = np.zeros((3, self.side**2))
        place[_AHEAD] = np.repeat(middles, self.side)
        place[self.views[view][0]] = np.tile(middles, self.side)
        ahead, right, above = place
        return {"view": np.full(len(ahead), view), "ahead": ahead, "right": right, "above": above}


def median_spacing(chosen: Selection) -> float:
    """The usual distance to the nearest other, or 0."""
    return chosen.typical(lambda members: np.median(members.nearest[0]), fewest=2)


def neighbours(chosen: Selection, spacing: float | None = None) -> Columns:
    """Where neighbours sit: a row for each cell of a map, which `spacing` may size.

    `density` is in neighbours for each unit of area, or in 3D of volume.
    """
    spacing = spacing or median_spacing(chosen)
    if not spacing:
        return from_rows([], _NEIGHBOUR_COLUMNS)
    maps = Maps(chosen.stage, spacing, _SIDE)
    to_corner = float(np.linalg.norm([_REACH, _REACH, _SLICE / 2]) * spacing)
    counts = {view: np.zeros(_SIDE**2) for view in maps.views}
    focal_count = 0
    for turn, (_, members) in enumerate(chosen.members()):
        focal = members.even_sample(_FOCAL_SAMPLE, turn)
        focal = focal[members.has_heading[focal]]
        if members.count < 2 or not len(focal):
            continue
        focal_count += len(focal)
        owner, offsets = members.within(focal, to_corner)
        axes = own_axes(members.heading[focal], chosen.stage.plane)
        offsets = np.einsum("pij,pj->pi", axes[owner], offsets)
        for view in maps.views:
            counts[view] += np.bincount(maps.cells(view, offsets)[1], minlength=_SIDE**2)
    if not focal_count:
        return from_rows([], _NEIGHBOUR_COLUMNS)
    room = focal_count * maps.width**2 * (1 if maps.flat else maps.depth)
    return stacked([maps.places(view) | {"density": counts[view] / room} for view in maps.views])
