"""Regressing accelerations on forces, when what is left over is noisy and persistent.

Plain least squares is biased here twice over. A position's noise is in both its second difference
and the forces. And a lasting whim of an animal's own is both left over and the cause of its place
in the flock. So the residual is modelled too, as an autoregression, and what is minimised is the
error in predicting each step from the past alone: the prediction-error method.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from orndroids.base.columns import FRAME_COLUMNS, HEADING, ID, POSITION, TRIBE, VELOCITY
from orndroids.base.frame import Floats
from orndroids.base.orientation import unit
from orndroids.flock.rules import RULES
from orndroids.lab.measures import Doubles
from orndroids.lab.motion import Samples
from orndroids.orns.data import Data, GlobalState, Scratch
from orndroids.orns.group import everyone
from orndroids.orns.table import Orns
from orndroids.scene import Scene
from orndroids.simulation.model import compile_scene
from orndroids.steering import Flock

FEWEST_ROWS = 100
# Row i is the way that a wave along axis i pushes, as in the roving rule.
TRANSVERSE = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])

_FEWEST_FOR_CURRENTS = 20  # animals in a tribe
_NEAR_TOP_SPEED = 0.9
_SHARED_SHAPES = 9  # For each axis: a push, and a wave's sine and cosine.
_LAGS = 8
_ROUNDS = 25  # of fitting the weights and the autoregression in turn


class Forces:
    """The force that each of the engine's rules would put on each sample, at a weight of 1.

    `lead` is as for `Samples.velocity`.
    """

    def __init__(self, samples: Samples, lead: float = 0.0) -> None:
        self.velocity = samples.velocity(lead)
        self.heading = unit(self.velocity)
        given: dict = {POSITION: samples.position, VELOCITY: self.velocity, HEADING: self.heading}
        given |= {TRIBE: samples.tribe, ID: np.arange(len(samples))}
        arrays = {column: column.blank(len(samples)) for column in FRAME_COLUMNS}
        for column, values in given.items():
            arrays[column][:] = values
        self._frames = []
        for rows in samples.frames:
            self._frames.append(Orns({column: array[rows] for column, array in arrays.items()}))
        self._all, self._position = Orns(arrays), arrays[POSITION]

    def of(self, rule: Any, scene: Scene, centre: ArrayLike = 0) -> Doubles:
        """(S, 3) one rule's force, if the world's middle is at `centre` among the samples."""
        tables = self._frames
        if rule == "boundary":  # It takes no neighbours, so every step can be done at once.
            tables = [self._all.fork()]
            tables[0][POSITION] = (self._position - centre).astype(np.float32)
        # Other rules' radii would only slow the search.
        others = {f"{name}.enabled": False for name in RULES if name != rule}
        alone = scene.changed(others | {f"{rule}.weight": 1, "growth": scene.growth})
        model, flock = compile_scene(alone), Flock(rules=(rule,))
        state, scratch, forces = GlobalState(), Scratch(), []
        for orns in tables:
            data = Data(model, orns, state, scratch).copy()
            forces.append(flock.force(everyone(data)))
            state = data.state  # It remembers how far away the nearest lie.
        return np.concatenate(forces, dtype=float) * model.world.free


class SharedForces:
    """Forces that a whole tribe shares and that no rule explains: a wind, a goal, a slow current.

    The regression must not mistake them for the rules, so each tribe has its own at each step: a
    push, and a transverse wave along each axis, of any strength and phase. The waves are as long
    as roving's, for a tribe whose members each have `spacing` of room.
    """

    def __init__(self, samples: Samples, free: Floats, spacing: float) -> None:
        self.samples = samples
        group, count = samples.group, len(samples)
        self.heading = unit(np.nan_to_num(samples.before))
        self.known = ~np.isnan(samples.acceleration[:, 0])
        # At the top speed, a force along the heading has no effect.
        top = _NEAR_TOP_SPEED * samples.top_speed
        self.flat_out = np.linalg.norm(np.nan_to_num(samples.before), axis=1) > top

        sizes = np.bincount(group)
        room = np.sqrt(sizes / np.pi) if free.sum() == 2 else np.cbrt(0.75 * sizes / np.pi)
        phase = samples.place_in_group * (np.pi / 2 / spacing / room)[group, None]
        waves = np.array([np.sin(phase), np.cos(phase)]) * free
        waves[:, (samples.members < _FEWEST_FOR_CURRENTS)[group]] = 0
        pushes = np.where((samples.members > 1)[group, None, None], np.eye(3), 0)
        sines, cosines = waves[..., None] * TRANSVERSE
        shapes = np.concatenate([pushes, sines, cosines], axis=1) * free
        shapes = self._felt(shapes.transpose(1, 0, 2)).transpose(1, 2, 0)  # (S, 3, shapes)

        # A sparse matrix takes each group's strengths of those shapes to its samples' forces.
        width = _SHARED_SHAPES
        columns = np.broadcast_to((group * width)[:, None, None] + np.arange(width), shapes.shape)
        row_starts = np.arange(0, shapes.size + 1, width)
        size = 3 * count, width * len(sizes)
        self._basis = csr_array((shapes.ravel(), columns.ravel(), row_starts), size)
        self._basis.eliminate_zeros()
        by_group = csr_array((np.ones(count), (group, np.arange(count))))
        products = (shapes.transpose(0, 2, 1) @ shapes).reshape(count, -1)
        normal = (by_group @ products).reshape(-1, width, width)
        self._inverse = np.linalg.pinv(normal, 1e-8, hermitian=True)

    def _felt(self, forces: Doubles) -> Doubles:
        """The part of (…, S, 3) forces that could show in the samples' accelerations."""
        forces, rows = np.where(self.known[:, None], forces, 0), self.flat_out
        along = (forces[..., rows, :] * self.heading[rows]).sum(axis=-1, keepdims=True)
        forces[..., rows, :] -= along * self.heading[rows]
        return forces

    def _strengths(self, felt: Doubles) -> Doubles:
        """(groups, shapes) the strengths that best account for some forces."""
        projected = (self._basis.T @ felt.ravel()).reshape(-1, _SHARED_SHAPES, 1)
        return (self._inverse @ projected)[..., 0]

    def removed(self, forces: Doubles) -> Doubles:
        """(S, 3) the part of some forces that nothing shared could account for."""
        felt = self._felt(forces)
        return felt - (self._basis @ self._strengths(felt).ravel()).reshape(-1, 3)

    def pushes(self, forces: Doubles) -> Doubles:
        """(groups, 3) the push that best accounts for some forces, along with the waves."""
        return self._strengths(self._felt(forces))[:, :3]


class Solution(NamedTuple):
    weights: dict[str, float]
    loss: float  # minus the log-likelihood
    filters: list[Doubles]  # For each channel, what turns residuals into prediction errors.


class Regression:
    """The regression of the samples' accelerations on named forces.

    It has two channels, along and across the heading, whose residuals behave differently. Each
    holds a (lags + 1, n) block for each force, and one named "" for the acceleration.
    """

    def __init__(self, shared: SharedForces, trust: Doubles | None = None) -> None:
        """`trust` is an (S,) weight for each sample."""
        self.shared, samples = shared, shared.samples
        self._rows = _longest_history(samples)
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
        self._axes[0, ~along] = 0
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


def _longest_history(samples: Samples) -> np.ndarray:
    """(lags + 1, n) rows of samples and of their pasts, with as many lags as leave enough."""
    enough = max(samples.history(0).size // 4, FEWEST_ROWS)
    for lags in range(_LAGS, 0, -1):
        history = samples.history(lags)
        if history.shape[1] >= enough:
            return history
    return samples.history(0)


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
