"""Forces that a whole tribe shares and that no rule explains: a wind, a goal, a slow current.

The regression must not mistake them for the rules, so it allows each tribe its own at each step.
"""

import numpy as np
from scipy.sparse import csr_array

from orndroids.core.frame import Floats, Stage
from orndroids.lab.fit.forces import unit
from orndroids.lab.fit.samples import Samples
from orndroids.lab.members import Doubles

_FEWEST_FOR_CURRENTS = 20  # animals in a tribe
_NEAR_TOP_SPEED = 0.9
# Row i is the way that a wave along axis i pushes, as in the roving rule.
TRANSVERSE = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])


class SharedForces:
    """A push, and a transverse wave along each axis, of any strength and phase.

    The waves are as long as roving's, for a tribe whose members each have `spacing` of room.
    """

    def __init__(self, samples: Samples, stage: Stage, free: Floats, spacing: float) -> None:
        self.samples, group, count = samples, samples.group, len(samples)
        self.heading = unit(np.nan_to_num(samples.before))
        self.known = ~np.isnan(samples.acceleration[:, 0])
        # At the top speed, a force along the heading has no effect.
        top = _NEAR_TOP_SPEED * samples.top_speed
        self.flat_out = np.linalg.norm(np.nan_to_num(samples.before), axis=1) > top

        sizes = np.bincount(group)
        room = np.sqrt(sizes / np.pi) if free.sum() == 2 else np.cbrt(0.75 * sizes / np.pi)
        anchor = samples.position[np.unique(group, return_index=True)[1]]
        offset = stage.wrapped(samples.position - anchor[group])
        phase = offset * (np.pi / 2 / spacing / room)[group, None]
        waves = np.array([np.sin(phase), np.cos(phase)]) * free
        waves *= (samples.members >= _FEWEST_FOR_CURRENTS)[group, None]
        pushes = np.eye(3) * (samples.members > 1)[group, None, None]
        shapes = np.concatenate([pushes, *(waves[..., None] * TRANSVERSE)], axis=1) * free
        shapes = self._felt(shapes.transpose(1, 0, 2)).transpose(1, 2, 0)  # (S, 3, 9)

        places = np.broadcast_to((group * 9)[:, None, None] + np.arange(9), shapes.shape)
        rows = np.arange(0, shapes.size + 1, 9)
        self._basis = csr_array((shapes.ravel(), places.ravel(), rows), (3 * count, 9 * len(sizes)))
        self._basis.eliminate_zeros()
        by_group = csr_array((np.ones(count), (group, np.arange(count))))
        products = (shapes.transpose(0, 2, 1) @ shapes).reshape(count, -1)
        self._inverse = np.linalg.pinv((by_group @ products).reshape(-1, 9, 9), 1e-8, True)

    def _felt(self, forces: Doubles) -> Doubles:
        forces, rows = np.where(self.known[:, None], forces, 0), self.flat_out
        along = (forces[..., rows, :] * self.heading[rows]).sum(axis=-1, keepdims=True)
        forces[..., rows, :] -= along * self.heading[rows]
        return forces

    def _strengths(self, felt: Doubles) -> Doubles:
        return (self._inverse @ (self._basis.T @ felt.ravel()).reshape(-1, 9, 1))[..., 0]

    def removed(self, forces: Doubles) -> Doubles:
        """(S, 3) the part of some forces that nothing shared could account for."""
        felt = self._felt(forces)
        return felt - (self._basis @ self._strengths(felt).ravel()).reshape(-1, 3)

    def pushes(self, forces: Doubles) -> Doubles:
        """(groups, 3) the push that best accounts for some forces, along with the waves."""
        return self._strengths(self._felt(forces))[:, :3]
