"""Regressing accelerations on forces, when what is left over is noisy and persistent.

Plain least squares is biased here twice over. A position's noise is in both its second difference
and the forces. And a lasting whim of an animal's own is both left over and the cause of its place
in the flock. So the residual is modelled too, as an autoregression, and what is minimised is the
error in predicting each step from the past alone: the prediction-error method.
"""

from typing import NamedTuple

import numpy as np

from orndroids.lab.fit.shared import SharedForces
from orndroids.lab.members import Doubles

_LAGS = 8
_ROUNDS = 25  # of fitting the weights and the autoregression in turn
FEWEST_ROWS = 100


class Solution(NamedTuple):
    weights: dict[str, float]
    loss: float  # minus the log-likelihood
    filters: list[Doubles]  # For each channel, what turns residuals into prediction errors.


class Regression:
    """Has two channels, along and across the heading, whose residuals behave differently.

    Each holds a (lags + 1, n) block of the acceleration, and another for each force by name.
    """

    def __init__(self, shared: SharedForces, trust: Doubles | None = None) -> None:
        """`trust` is an (S,) weight for each sample."""
        self.shared, samples = shared, shared.samples
        enough = max(samples.history(0).size // 4, FEWEST_ROWS)
        histories = map(samples.history, range(_LAGS, -1, -1))
        self._rows = next((h for h in histories if h.shape[1] >= enough), samples.history(0))
        self.rows = self._rows[0]
        heading = shared.heading[self.rows]
        # The columns of a reflection that takes the first axis to the heading.
        free = np.flatnonzero(np.nan_to_num(samples.before).any(axis=0))
        mirror = heading.copy()
        mirror[:, free[0]] += np.copysign(1, heading[:, free[0]])
        mirror /= np.linalg.norm(mirror, axis=1, keepdims=True)
        axes = np.eye(3)[free, None] - 2 * mirror.T[free, :, None] * mirror
        scale = np.ones(len(self.rows)) if trust is None else np.sqrt(trust[self.rows])
        along = ~shared.flat_out[self._rows].any(axis=0)
        self._axes = (axes * scale[:, None]).astype(np.float32)
        self._axes[0] *= along[:, None]
        self._counts = np.array([scale[along] @ scale[along], scale @ scale * (len(free) - 1)])
        self._blocks: dict[str, list[Doubles]] = {}
        self._products: dict[tuple[str, str], Doubles] = {}
        self.set("", samples.acceleration)

    def set(self, name: str, forces: Doubles) -> None:
        """Add or replace (S, 3) forces."""
        lagged = self.shared.removed(forces).astype(np.float32).take(self._rows, axis=0)
        x, y, z = (lagged[:, None, :, i] * self._axes[..., i] for i in range(3))
        parts = x + y + z
        self._blocks[name] = [parts[:, 0], parts[:, 1:].reshape(len(parts), -1)]
        for other, blocks in self._blocks.items():
            pairs = zip(self._blocks[name], blocks, strict=True)
            product = np.array([ours @ theirs.T for ours, theirs in pairs], float)
            self._products[name, other] = product
            self._products[other, name] = product.transpose(0, 2, 1)

    def solve(self, names: list[str], instruments: list[str] | None = None) -> Solution:
        """The best weights, none negative, for some of the forces.

        Forces that depend on the step being predicted need `instruments`: the same from the past.
        """
        table = self._table(["", *names], ["", *names])
        cross = table
        if instruments:  # Only the newest of an instrument's lags need differ.
            cross = table.copy()
            cross[:, :, :, 0] = self._table(["", *instruments], ["", *names])[:, :, :, 0]
        lags, live = table.shape[-1], np.flatnonzero(self._counts > 0)
        filters, variance = [np.eye(lags)[0]] * 2, np.ones(2)
        for _ in range(_ROUNDS):
            terms = [cross[:, :, c] @ filters[c] @ filters[c] / variance[c] for c in live]
            normal = np.sum(terms, axis=0)
            weights = _least_squares(normal[1:, 1:], normal[1:, 0])
            signed = np.append(1, -weights)
            covariances = np.tensordot(np.outer(signed, signed), table, 2)
            for c in live:
                past = covariances[c, 1:, 1:] + np.eye(lags - 1) * 1e-6 * table[0, 0, c, 0, 0]
                filters[c] = np.append(1, -np.linalg.lstsq(past, covariances[c, 1:, 0])[0])
                error = filters[c] @ covariances[c] @ filters[c]
                variance[c] = max(error, 1e-6 * table[0, 0, c, 0, 0], 1e-60) / self._counts[c]
        loss = float(self._counts @ np.log(variance)) / 2
        return Solution(dict(zip(names, weights.tolist(), strict=True)), loss, filters)

    def typical_error(self, solution: Solution) -> float:
        """The prediction error along one axis: the channels' geometric mean."""
        return float(np.exp(solution.loss / self._counts.sum()))

    def _table(self, rows: list[str], columns: list[str]) -> Doubles:
        """(rows, columns, channel, lag, lag) sums of products."""
        return np.array([[self._products[row, column] for column in columns] for row in rows])

    def trust(self, solution: Solution) -> Doubles:
        """(S,) weights that discount slips of the tracker, bounces and other wild samples."""
        squares = np.zeros(len(self.rows))
        for c, whiten in enumerate(solution.filters):
            errors = whiten @ self._blocks[""][c]
            for name, weight in solution.weights.items():
                errors -= weight * (whiten @ self._blocks[name][c])
            own = (errors.reshape(-1, len(self.rows)) ** 2).sum(axis=0)
            squares += own / (np.median(own[own > 0]) if own.any() else 1)
        trust = np.ones(len(self.shared.samples))
        trust[self.rows] = 1 / (1 + (squares / 20) ** 2)
        return trust


def _least_squares(matrix: Doubles, wanted: Doubles) -> Doubles:
    """Solve normal equations, which need not be symmetric, with no negative weights."""
    scale = np.sqrt(np.abs(np.diag(matrix))).clip(1e-100)
    matrix = matrix / np.outer(scale, scale) + 1e-6 * np.eye(len(scale))
    weights, used = np.zeros(len(scale)), np.arange(len(scale))
    while len(used):
        weights[used] = np.linalg.solve(matrix[np.ix_(used, used)], (wanted / scale)[used])
        if weights.min() >= 0:
            break
        used = used[used != weights.argmin()]
        weights[:] = 0
    return weights / scale
