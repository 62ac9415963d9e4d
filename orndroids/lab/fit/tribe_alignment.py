"""Telling alignment with the whole tribe from a pull toward a goal. Both push all of it alike."""

import numpy as np
from scipy.optimize import least_squares
from scipy.sparse import csr_array, hstack

from orndroids.core.frame import Integers
from orndroids.lab.fit.forces import unit
from orndroids.lab.fit.samples import Samples
from orndroids.lab.fit.shared import TRANSVERSE
from orndroids.lab.members import Doubles

_FEWEST_PUSHES, _STEADY = 20, 0.3  # A steady pull's strength varies by less than this share.
_SLOW = 110  # Steps over which a current is near enough to a parabola in time.


def part_along(
    samples: Samples, push: Doubles, velocity: Doubles, used: np.ndarray, most: float, thrust: float
) -> float:
    """How much of the tribes' (groups, 3) pushes is a multiple of their velocities, up to `most`.

    The rest is taken to turn a tribe, and on the whole neither to speed nor to slow it. But a pull
    toward a goal does speed it, and is known by its steady strength: if a multiple leaves such a
    pull, and it is not slight beside `thrust`, that multiple is the better answer.
    """
    weight = np.bincount(samples.group, used)
    squares = max(weight @ (velocity**2).sum(axis=1), 1e-300)
    plain = float(np.clip(weight @ (push * velocity).sum(axis=1) / squares, 0, most))
    # Early on, tribes may still be pushing each other apart.
    rows = np.flatnonzero(weight > 0.3 * weight.max())
    rows = rows[len(rows) // 4 :]
    if len(rows) < _FEWEST_PUSHES:
        return plain
    push, velocity = push[rows], velocity[rows]
    pull = np.median(np.linalg.norm(push - plain * velocity, axis=1))
    if pull <= 0.2 * thrust:
        return plain
    reach = 0.75 * pull / np.sqrt(squares / weight.sum())
    if (flat := ~velocity.any(axis=0)).any():  # A wave across the plane pushes all of it alike.
        first = np.unique(samples.group, return_index=True)[1][rows]
        curves = _parabolas(samples.step[first], samples.tribe[first])
        left = (push - (plain - reach / 2) * velocity) / pull
        way = TRANSVERSE[flat.argmax()]
        push = push - pull * _current(left, velocity * (reach / pull), curves, way)
    multiples = np.linspace(plain - reach, plain + reach, 201).clip(0, most)
    lengths = np.linalg.norm(push - multiples[:, None, None] * velocity, axis=2)
    usual = np.median(lengths, axis=1)
    spreads = np.abs(lengths - usual[:, None]).mean(axis=1)
    best = spreads.argmin()
    return float(multiples[best]) if spreads[best] < _STEADY * usual[best] else plain


def _parabolas(step: Integers, tribe: Integers) -> csr_array:
    """(n, terms) 1, t and t² for each tribe in each stretch of time."""
    stretches = max(round(np.ptp(step) / _SLOW), 1)
    stretch, time = np.divmod((step - step.min()) * stretches / (np.ptp(step) + 1), 1)
    piece = np.unique(tribe * stretches + stretch, return_inverse=True)[1]
    values = np.polynomial.legendre.legvander(2 * time - 1, 2).ravel()
    columns = (3 * piece[:, None] + np.arange(3)).ravel()
    return csr_array((values, columns, np.arange(0, len(values) + 1, 3)))


def _current(push: Doubles, velocity: Doubles, curves: csr_array, way: np.ndarray) -> Doubles:
    """(n, 3) the sum of `curves` along `way` that best leaves a pull of steady strength, near 1."""

    def current(x: Doubles) -> Doubles:
        return np.outer(curves @ x[2:], way)

    def pull(x: Doubles) -> Doubles:
        return push - x[0] * velocity - current(x)

    def misfit(x: Doubles) -> Doubles:
        return np.linalg.norm(pull(x), axis=1) - 1 - x[1]

    def slopes(x: Doubles) -> csr_array:
        toward = unit(pull(x))
        shared = np.column_stack([(toward * velocity).sum(axis=1), np.ones(len(push))])
        return -hstack([csr_array(shared), curves * (toward @ way)[:, None]], format="csr")

    start = np.zeros(2 + curves.shape[1])
    return current(least_squares(misfit, start, slopes, loss="soft_l1", f_scale=0.1).x)
