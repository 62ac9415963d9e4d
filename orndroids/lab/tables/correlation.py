"""C(r): how alike two members' departures from the mean velocity are, by their distance."""

import numpy as np

from orndroids.lab.selection import Selection
from orndroids.lab.tables.columns import Columns, from_rows
from orndroids.lab.uncertainty import estimate_mean

SHELLS = 40
COLUMNS = ("distance", "correlation", "margin", "pairs")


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
            rows.append(dict(zip(COLUMNS, found, strict=True)))
    return from_rows(rows, COLUMNS)
