"""How an individual speeds up and turns, by where a neighbour is (Katz and others, 2011)."""

import logging

import numpy as np

from orndroids.lab.measures import Doubles
from orndroids.lab.series import Selection, student_margin
from orndroids.lab.tables.columns import Columns, from_rows, stacked
from orndroids.lab.tables.pairs import Maps

RESPONSES = ("speeding", "turning", "climbing")  # in units/s²: faster, rightward and upward
_SIDE = 21  # cells along a map
_NEIGHBOURS = 16
_BLOCKS = 10  # of time, whose differences give the margins
_FEWEST_SAMPLES = 10  # in a cell that has a value
_COLUMNS = ("view", "ahead", "right", "above", "samples", *RESPONSES)


def forces(chosen: Selection) -> Columns:
    """A row for each cell of a map: the mean acceleration of those that have a neighbour there."""
    if chosen.smooth:
        logging.getLogger("orndroids").warning(
            "Forces are measured without smoothing, which would mix each move with the next."
        )
    samples = chosen.samples()
    rows = np.flatnonzero(np.isfinite(samples.acceleration + samples.axes[:, 0]).all(axis=1))
    if not len(rows) or not samples.spacing:
        return from_rows([], _COLUMNS)
    offsets = samples.in_own_frame(samples.nearest(_NEIGHBOURS)[1][rows], rows)
    # Beyond the usual distance of the last neighbour, only those at an edge would be counted.
    distance = np.nan_to_num(np.linalg.norm(offsets, axis=2), nan=np.inf, posinf=np.inf)
    offsets[distance > np.median(distance[:, -1])] = np.nan
    acceleration = samples.in_own_frame(samples.acceleration[rows], rows)
    # Along the old heading, a mere turn would count as slowing.
    speeds = np.linalg.norm([samples.before[rows], samples.after[rows]], axis=2)
    acceleration[:, 0] = (speeds[1] - speeds[0]) / samples.interval
    block = samples.time_blocks(rows, _BLOCKS)
    maps = Maps(chosen.stage, samples.spacing, _SIDE)
    parts = []
    for view in maps.views:
        inside, cell = maps.cells(view, offsets.reshape(-1, 3))
        owner = inside // _NEIGHBOURS
        code = block[owner] * _SIDE**2 + cell
        counts, *sums = (
            np.bincount(code, weights, _BLOCKS * _SIDE**2).reshape(_BLOCKS, -1)
            for weights in (None, *acceleration[owner].T)
        )
        part = maps.places(view) | {"samples": counts.sum(axis=0)}
        for name, total in zip(RESPONSES[: 2 if maps.flat else 3], sums, strict=False):
            part[name], part[f"{name}_margin"] = _means(total, counts)
        parts.append(part)
    return stacked(parts)


def _means(sums: np.ndarray, counts: np.ndarray) -> tuple[Doubles, Doubles]:
    """Each cell's mean and margin, from its (blocks, cells) sums and counts."""
    total = counts.sum(axis=0)
    total = np.where(total >= _FEWEST_SAMPLES, total, np.nan)
    mean = sums.sum(axis=0) / total
    freedom = np.count_nonzero(counts, axis=0) - 1.0
    freedom[freedom < 2] = np.nan
    squares = ((sums - mean * counts) ** 2).sum(axis=0)
    error = np.sqrt(squares * (freedom + 1) / freedom) / total
    return mean, np.array(list(map(student_margin, error, freedom)))
