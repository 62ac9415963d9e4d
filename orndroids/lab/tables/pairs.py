"""Tables of pairs: the correlation of velocities by distance, and where neighbours sit."""

import numpy as np

from orndroids.lab.measures import Doubles, Members, own_axes
from orndroids.lab.series import Selection, estimate_mean
from orndroids.lab.tables.columns import Columns, from_rows, stacked

_SHELLS = 40
_CORRELATION_COLUMNS = ("distance", "correlation", "margin", "pairs")

MAP_SIDE = 31  # cells along a map of neighbours: odd, so that the individual is in the middle one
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


def neighbours(chosen: Selection) -> Columns:
    """Where neighbours sit: a row for each cell of a map from the `top`, and in 3D the `side`.

    `density` is in neighbours for each unit of area, or in 3D of volume.
    """
    spacing = chosen.typical(lambda members: np.median(members.nearest[0]), fewest=2)
    if not spacing:
        return from_rows([], _NEIGHBOUR_COLUMNS)
    flat = chosen.stage.plane != "none"
    views = {"top": (_RIGHT, _ABOVE)}  # The axis across each map, and the axis through it.
    if not flat:
        views["side"] = (_ABOVE, _RIGHT)
    edges = np.linspace(-_REACH, _REACH, MAP_SIDE + 1) * spacing
    to_corner = float(np.linalg.norm([_REACH, _REACH, _SLICE / 2]) * spacing)

    counts = {view: np.zeros((MAP_SIDE, MAP_SIDE)) for view in views}
    focal_count = 0
    for turn, (_, members) in enumerate(chosen.members()):
        focal = members.even_sample(_FOCAL_SAMPLE, turn)
        focal = focal[members.has_heading[focal]]
        if members.count < 2 or not len(focal):
            continue
        focal_count += len(focal)
        offsets = _local_offsets(members, focal, to_corner)
        for view, (across, through) in views.items():
            near = offsets[np.abs(offsets[:, through]) <= _SLICE / 2 * spacing]
            counts[view] += np.histogram2d(near[:, _AHEAD], near[:, across], (edges, edges))[0]
    if not focal_count:
        return from_rows([], _NEIGHBOUR_COLUMNS)

    width = edges[1] - edges[0]
    cell_size = width**2 if flat else width**2 * (_SLICE * spacing)
    middles = (np.arange(MAP_SIDE) - MAP_SIDE // 2) * width
    parts = []
    for view, (across, _) in views.items():
        place = np.zeros((3, MAP_SIDE**2))
        place[_AHEAD] = np.repeat(middles, MAP_SIDE)
        place[across] = np.tile(middles, MAP_SIDE)
        part = {
            "view": np.full(MAP_SIDE**2, view),
            "ahead": place[_AHEAD],
            "right": place[_RIGHT],
            "above": place[_ABOVE],
            "density": counts[view].ravel() / focal_count / cell_size,
        }
        parts.append(part)
    return stacked(parts)


def _local_offsets(members: Members, focal: np.ndarray, radius: float) -> Doubles:
    """(pairs, 3) how far each neighbour is ahead of a focal member, to its right and above it."""
    axes = own_axes(members.heading[focal], members.frame.stage.plane)
    owner, offset = members.within(focal, radius)
    return np.einsum("pij,pj->pi", axes[owner], offset)
