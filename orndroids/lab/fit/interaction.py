"""Whether tracks show that the animals respond to each other.

Animals that share a goal or a current move alike without ever seeing each other, so neither
alignment nor a better forecast shows interaction. Moving away from a very near neighbour does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Frame, Integers
from orndroids.base.orientation import unit
from orndroids.lab.measures import Doubles
from orndroids.lab.motion import Samples
from orndroids.lab.series import Selection

_REACH = 1.5  # of repulsion, in median spacings
_NEIGHBOURS = 8
_LAGS = 3
_BLOCKS = 10  # of time, each of which is left out in turn
_THRESHOLD = 4.0  # standard errors
_FEWEST_STEPS = 30
_FEWEST_CLOSE = 300  # samples with a neighbour within reach


class Interaction(NamedTuple):
    """The result of the test. `t` is the repulsion in standard errors, if there was enough data."""

    shown: bool
    reason: str
    t: float | None = None

    @property
    def verdict(self) -> str:
        return "shown" if self.shown else "not shown"


def find_interaction(tracks: Sequence[Frame]) -> Interaction:
    """Test whether animals accelerate away from near tribemates, beyond all that they share."""
    samples = Selection(tracks).samples()
    history = samples.headed_history(_LAGS)
    rows = history[0]
    others, offsets = (found[rows] for found in samples.nearest(_NEIGHBOURS))
    offsets[samples.tribe[others] != samples.tribe[rows, None]] = np.nan
    distance = np.linalg.norm(offsets, axis=2, keepdims=True) / (samples.spacing or np.nan)
    repulsion = -np.nansum(unit(offsets) * (_REACH - distance).clip(0), axis=1)
    close = rows[repulsion.any(axis=1)]
    steps = len(np.unique(samples.step[close]))
    if len(close) < _FEWEST_CLOSE or steps < _FEWEST_STEPS:
        reason = (
            f"There is too little data: {len(close):,} samples with a near neighbour, at {steps:,} "
            f"instants. The test needs {_FEWEST_CLOSE}, at {_FEWEST_STEPS} instants."
        )
        return Interaction(False, reason)
    # A flow that gathers or spreads animals acts in proportion to their offsets, unlike repulsion.
    flow = np.nansum(offsets * (2 * _REACH - distance).clip(0), axis=1)
    terms = [samples.acceleration[rows], repulsion, flow, *_controls(samples, history)]
    local = samples.in_own_frame(np.stack(terms, axis=1), rows)
    # A few violent or crowded moments, such as a start from a scatter, must not decide it.
    step = samples.step[rows]
    past = samples.acceleration[history[1:].T].reshape(len(rows), -1)
    local /= (_excess(past, step) * _excess(repulsion, step))[:, None, None]
    t = _t_value(local, samples.time_blocks(rows, _BLOCKS))
    figures = f"(t = {t:.1f}, where {_THRESHOLD:g} is needed)"
    if t > _THRESHOLD:
        return Interaction(True, f"The animals move away from near neighbours {figures}.", t)
    reason = (
        f"The animals do not clearly move away from near neighbours {figures}. They may still "
        "interact: the test looks for nothing else, since a shared goal or current imitates "
        "alignment and attraction, and it often misses weak repulsion."
    )
    return Interaction(False, reason, t)


def _excess(vectors: Doubles, step: Integers) -> Doubles:
    """(n,) how many times the usual size the vectors of each row's step are, and at least 1."""
    which = np.unique(step, return_inverse=True)[1]
    squares = (np.bincount(which, (vectors**2).sum(axis=1)) / np.bincount(which))[which]
    if not squares.any():
        return np.ones(len(step))
    return np.sqrt(squares / np.median(squares[squares > 0])).clip(1)


def _controls(samples: Samples, history: Integers) -> list[Doubles]:
    """(n, 3) terms for what an animal would do without neighbours: its own, and its tribe's."""
    rows = history[0]
    heading = samples.axes[rows, 0]
    speed = np.linalg.norm(samples.before[rows], axis=1, keepdims=True)
    terms = [heading, heading * speed, heading * speed**2, *samples.acceleration[history[1:]]]
    place = samples.place_in_group
    to_centre = _others_mean(samples, place)[rows] - place[rows]
    terms += [to_centre, unit(to_centre)]
    terms.append(_others_mean(samples, samples.before)[rows])
    terms.append(_others_mean(samples, samples.acceleration)[rows])
    return terms


def _others_mean(samples: Samples, values: Doubles) -> Doubles:
    """(S, 3) the mean of the known values of the rest of each animal's tribe."""
    count = np.bincount(samples.group, ~np.isnan(values[:, 0]))[samples.group, None]
    total = samples.group_means(values)[samples.group] * count
    return (total - values) / (count - 1).clip(1)


def _t_value(terms: Doubles, blocks: Integers) -> float:
    """The weight of term 1 in explaining term 0, over its jackknife error. Terms are (n, T, 3)."""
    estimates = np.zeros((2, _BLOCKS))  # The numerator and denominator, without each block.
    for channel in terms[..., :1], terms[..., 1:]:  # along the heading, and across it
        scale = np.sqrt((channel**2).sum(axis=(0, 2), keepdims=True))
        channel = channel / np.where(scale > 0, scale, 1)
        parts = [channel[blocks == block] for block in range(_BLOCKS)]
        products = np.array([np.tensordot(part, part, ([0, 2], [0, 2])) for part in parts])
        kept = products.sum(axis=0) - products
        inverse = np.linalg.pinv(kept[:, 2:, 2:], 1e-10, hermitian=True)
        left = kept[:, :2, :2] - kept[:, :2, 2:] @ inverse @ kept[:, 2:, :2]
        left *= np.outer(scale[0, :2], scale[0, :2])
        estimates += left[:, 1].T / max(left[:, 0, 0].mean(), 1e-300)
    weights = estimates[0] / estimates[1].clip(1e-300)
    error = weights.std() * np.sqrt(_BLOCKS - 1)
    return float(weights.mean() / error) if error else 0.0
