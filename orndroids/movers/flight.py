"""The two ways to fly."""

from typing import ClassVar

import numpy as np

from orndroids.core.frame import Floats
from orndroids.kernels import moving
from orndroids.kernels.threads import parallel_for
from orndroids.movers.mover import Mover
from orndroids.tick.group import Group


class Force(Mover):
    """Accelerate along the force, by semi-implicit Euler."""

    limits_force: ClassVar[bool] = True

    def velocity(self, group: Group, force: Floats) -> Floats:
        result, state = np.empty_like(force), (group.rows, group.bodies.velocity, group.traits)
        parallel_for(moving.accelerate, len(group), *state, force, group.world.record, result)
        return result


class Constant(Mover):
    """Fly at `max_speed`, and turn toward the force, with noise, no faster than `turn_rate`."""

    start_speed: ClassVar[tuple[float, float]] = (1.0, 1.0)
    limits_force: ClassVar[bool] = True  # Only its direction counts.

    def velocity(self, group: Group, force: Floats) -> Floats:
        result, state = np.empty_like(force), (group.rows, group.bodies, group.traits, force)
        parallel_for(
            moving.turn, len(group), *state, group.world.record, group.stream("noise"), result
        )
        return result
