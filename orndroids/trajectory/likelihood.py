"""Leaving out the points that DeepLabCut only guessed at."""

import logging
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from orndroids.core.errors import InputError
from orndroids.trajectory.numbers import read_numbers
from orndroids.trajectory.points import Point
from orndroids.trajectory.table import TextTable

CUTOFF = "0.6"  # DeepLabCut's own default


def likelihood_columns(table: TextTable) -> list[int]:
    """Those under DeepLabCut's header, which has rows for the scorer and the body parts."""
    named = [at for at, name in enumerate(table.names) if name.lower().startswith("likelihood")]
    return named if len(table.above) >= 2 else []


def unlikely(table: TextTable, points: list[Point], chosen: str | None) -> NDArray[np.bool_]:
    """(rows, points) whether each is under the likelihood `chosen` with --columns likelihood=."""
    cutoff = np.nan
    with suppress(ValueError):
        cutoff = float(CUTOFF if chosen is None else chosen or 0)
    if not 0 <= cutoff <= 1:
        raise InputError(f'--columns: likelihood must be a number from 0 to 1, not "{chosen}".')
    numbers = read_numbers(table, likelihood_columns(table), None)
    if chosen and not numbers:
        raise InputError(f"{table.where}: it has no likelihoods. Leave out likelihood=.")
    certain = np.ones(len(table.lines))
    following = (max(point.columns.values()) + 1 for point in points)
    under = np.column_stack([numbers.get(at, certain) for at in following]) < cutoff
    if under.any():
        logging.getLogger("orndroids").warning(
            "%s: points with a likelihood under %g are left out: %d of %d. "
            "--columns likelihood=0 keeps them.",
            *(table.path, cutoff, np.count_nonzero(under), under.size),
        )
    return under
