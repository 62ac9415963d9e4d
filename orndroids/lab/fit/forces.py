"""The force that the engine's rules would put on each animal, at a weight of 1."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from orndroids.core.columns import FRAME_COLUMNS, HEADING, ID, POSITION, TRIBE, VELOCITY
from orndroids.core.orns import Orns
from orndroids.kernels.flocking import RULES
from orndroids.lab.fit.samples import Samples
from orndroids.lab.members import Doubles
from orndroids.scene import Scene
from orndroids.simulation.model import Model
from orndroids.steering import Flock
from orndroids.tick.context import Tick
from orndroids.tick.group import Group
from orndroids.tick.state import GlobalState


def unit(vectors: Doubles) -> Doubles:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-30)


class Forces:
    """Samples as the engine's tables. `lead` is as for `Samples.velocity`."""

    def __init__(self, samples: Samples, lead: float = 0.0) -> None:
        self.velocity = samples.velocity(lead)
        self.heading = unit(self.velocity)
        given: dict = {POSITION: samples.position, VELOCITY: self.velocity, HEADING: self.heading}
        given |= {TRIBE: samples.tribe, ID: np.arange(len(samples))}
        arrays = {column: column.blank(len(samples)) for column in FRAME_COLUMNS}
        for column, values in given.items():
            arrays[column][:] = values
        self._frames = [Orns({c: a[rows] for c, a in arrays.items()}) for rows in samples.frames]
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
        constants = Model(alone).constants
        state, flock = GlobalState(), Flock(rules=(rule,))
        forces = []
        for orns in tables:
            tick = Tick(constants, orns, state).begin()
            forces.append(flock.force(Group(tick, orns.rows_of())))
            state = tick.state  # It remembers how far away the nearest lie.
        return np.concatenate(forces, dtype=float) * constants.world.free
