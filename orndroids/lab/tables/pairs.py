"""Tables of pairs: the correlation of velocities by distance, and where neighbours sit."""

import numpy as np

from orndroids.lab.measures import Doubles, Members
from orndroids.lab.series import Selection, estimate_mean
from orndroids.lab.tables.columns import Columns, from_rows, stacked

# C(r): how alike two members' departures from the mean velocity are, by their distance.


SHELLS = 40
CORRELATION_COLUMNS = ("distance", "correlation", "margin", "pairs")


def correlation(chosen: Selection) -> Columns:
    """A row for each shell of distance: the mean of δv·δv over its pairs in all frames.

    Each frame's products are divided by its mean |δv|², so C is 1 for a member with itself.
    """
    # About the group's usual width.
    reach = 2 * chosen.typical(lambda m: np.quantile(np.linalg.norm(m.offsets, axis=1), 0.9), 3)
    sums = []
    for _, members in chosen.members():
        if reach and members.velocity_products:
            distance, products, departure = members.velocity_products
            shell = np.minimum(distance * (SHELLS / reach), SHELLS).astype(np.intp)
            weights = None, distance, products / np.mean((departure**2).sum(axis=1))
            sums.append([np.bincount(shell, each, SHELLS + 1)[:SHELLS] for each in weights])
    rows = []
    for pairs, distances, products in np.reshape(sums, (-1, 3, SHELLS)).T:
        if total := pairs.sum():
            mean = products.sum() / total
            # Frames have unequal numbers of pairs, so this is the error of a ratio.
            margin = estimate_mean((products - mean * pairs) / pairs.mean()).margin
            margin = margin if np.count_nonzero(pairs) > 3 else None
            found = distances.sum() / total, mean, margin, int(total)
            rows.append(dict(zip(CORRELATION_COLUMNS, found, strict=True)))
    return from_rows(rows, CORRELATION_COLUMNS)


CELLS = 31  # along a side: odd, so that the individual is in the middle of one
REACH = 3.0  # from the middle to a side, in median spacings
SLICE = 1.0  # how thick a slice of a 3D flock is, likewise
FOCAL_SAMPLE = 300  # individuals in a frame, at most
NEIGHBOUR_COLUMNS = ("view", "ahead", "right", "above", "density")


def neighbours(chosen: Selection) -> Columns:
    """A row for each cell of a map from the `top`, and in 3D of one from the `side`.

    `density` is in neighbours for each unit of area, or in 3D of volume.
    """
    if not (spacing := chosen.typical(lambda members: np.median(members.nearest[0]), 2)):
        return from_rows([], NEIGHBOUR_COLUMNS)
    flat = chosen.stage.plane != "none"
    views = {"top": (1, 2)} | ({} if flat else {"side": (2, 1)})  # the axes across and through
    edges = np.linspace(-REACH, REACH, CELLS + 1) * spacing
    counts, onlookers = np.zeros((len(views), CELLS, CELLS)), 0
    for turn, (_, members) in enumerate(chosen.members()):
        focal = members.even_sample(FOCAL_SAMPLE, turn)
        focal = focal[members.has_heading[focal]]
        if members.count > 1 and len(focal):
            seen = _seen_by(members, focal, np.linalg.norm([REACH, REACH, SLICE / 2]) * spacing)
            onlookers += len(focal)
            for total, (across, through) in zip(counts, views.values(), strict=True):
                near = seen[np.abs(seen[:, through]) <= SLICE / 2 * spacing]
                total += np.histogram2d(near[:, 0], near[:, across], (edges, edges))[0]
    if not onlookers:
        return from_rows([], NEIGHBOUR_COLUMNS)
    cell = (edges[1] - edges[0]) ** 2 * (1 if flat else SLICE * spacing)
    middles = (np.arange(CELLS) - CELLS // 2) * (edges[1] - edges[0])
    parts = []
    for (view, (across, _)), total in zip(views.items(), counts, strict=True):
        place = np.zeros((3, CELLS**2))
        place[0], place[across] = np.repeat(middles, CELLS), np.tile(middles, CELLS)
        found = np.full(CELLS**2, view), *place, total.ravel() / onlookers / cell
        parts.append(dict(zip(NEIGHBOUR_COLUMNS, found, strict=True)))
    return stacked(parts)


def _seen_by(members: Members, focal: np.ndarray, radius: float) -> Doubles:
    """(pairs, 3) how far ahead of one of those rows, to its right and above it, each other is."""
    ahead = members.heading[focal]
    right = np.cross(ahead, (0, 0, 1) if members.frame.stage.plane == "xy" else (0, 1, 0))
    right[np.linalg.norm(right, axis=1) < 1e-9] = 1, 0, 0  # Straight up, any side will do.
    right /= np.linalg.norm(right, axis=1, keepdims=True)
    axes = np.stack([ahead, right, np.cross(right, ahead)], axis=1)
    owner, offset = members.within(focal, radius)
    return np.einsum("pij,pj->pi", axes[owner], offset)
