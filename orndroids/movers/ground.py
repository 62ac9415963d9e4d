"""Standing and walking on the ground and on top of obstacles."""

from typing import ClassVar

import numpy as np

from orndroids.core.columns import WING_FOLD
from orndroids.core.frame import Floats
from orndroids.core.settings import setting
from orndroids.movers.flight import Force
from orndroids.sensors.readings import gap_below, is_near_ground
from orndroids.tick.group import Group

_FOLDING_SECONDS = 0.06
_STEEPEST = 1.0  # The tangent of the steepest slope that a walker keeps to.


def fold_wings(group: Group) -> None:
    """Fold them a little further. They spread again by themselves once this stops."""
    kept = max(0.5 ** (group.dt / WING_FOLD.half_life), 1e-6)  # A very long tick would give 0.
    group.set(
        WING_FOLD, np.minimum(group.get(WING_FOLD) / kept + group.dt / _FOLDING_SECONDS / 4, 1)
    )


class Walk(Force):
    """Keep to the surface below, with wings folded, and fall from its edge."""

    walks: ClassVar[bool] = True
    limits_force: ClassVar[bool] = False

    gravity: float = setting(
        20.0, "How fast it gains speed in a fall.", unit="units/s²", ge=0, le=1e4
    )

    def velocity(self, group: Group, force: Floats) -> Floats:
        level = np.array([1, 0, 1], np.float32)
        velocity = super().velocity(group, force * level) * level
        ahead, run = group.position + velocity * group.dt, np.hypot(*velocity.T[::2])
        # A level step up a slope may end under a mesh's surface, from where no ray finds it.
        rise = run * (_STEEPEST * group.dt * bool(group.world.obstacles.meshes))
        ahead[:, 1] += rise
        gap = gap_below(group, ahead) - rise
        falling = np.minimum(group.velocity[:, 1], 0) - self.gravity * group.dt
        descent = np.minimum(falling, -_STEEPEST * run)
        descent = np.where(is_near_ground(group, gap), descent, falling)
        climb = np.clip(-gap / group.dt, descent, _STEEPEST * np.maximum(run, 1))
        # With nothing below, it keeps its height; and rounding must not tip one who stands still.
        velocity[:, 1] = np.where(np.isfinite(gap) & (np.abs(gap) > 2e-3), climb, 0)
        fold_wings(group.where(is_near_ground(group, gap)))
        return velocity
