"""Stepping aside from other Orns before meeting them."""

import numpy as np

from orndroids.base.frame import Floats
from orndroids.base.settings import MIN_LENGTH, setting
from orndroids.flock import grid as grids
from orndroids.flock.grid import VX, VY, VZ, Grid, SearchScratch
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.compiling import kernel
from orndroids.jit.records import Records
from orndroids.jit.simd import (
    LANES,
    bits,
    dots,
    gather,
    greater,
    lane,
    lane_numbers,
    root,
    rounded,
    splat,
    store,
    vec,
    where,
)
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import TINY, cross, flattened, u32
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Behaviour

_LEAST_REACH = 10.0  # Radii. It looks further when it goes further than this in `look_ahead`.
_MARGIN = 1.1  # The distance at which it aims to pass, as a share of the sum of the radii.
_SOONEST = 0.1  # Of `look_ahead`. It is added to each time, so that the force has a limit.
_PRECISION = 2.0**12  # Pushes are whole parts of a radius, so their sum is the same in any order.


class AvoidCollisions(Behaviour):
    """Brake and step aside for whoever it is about to run into, the harder the sooner.

    An Orn with no `motion.radius` counts as a ball as wide as it is long.

    Examples
    --------
    >>> scene = Scene(motion={"radius": 0.4}, steering=["flock", AvoidCollisions(look_ahead=2)])
    """

    weight: float = setting(2.0, "Multiplies its force.", ge=0, le=MAX_WEIGHT)
    look_ahead: float = setting(
        1.0, "Collisions further off than this are ignored.", unit="s", ge=0.01, le=60
    )
    keep_right: float = setting(
        0.5, "How much of the braking also goes to the right. Negative keeps left.", ge=-10, le=10
    )

    def force(self, group: Group) -> Floats:
        key = "collisions", self.look_ahead, self.keep_right
        return group.once(key, self._forces_on_all).take(group.rows, axis=0)

    def _forces_on_all(self, group: Group) -> Floats:
        bodies, radius = group.bodies, group.trait("motion", "radius")
        radius = np.where(radius >= MIN_LENGTH, radius, group.trait("body", "length") / 2)
        travel = np.sqrt(np.einsum("ij,ij->i", bodies.velocity, bodies.velocity)) * self.look_ahead
        reach = np.maximum(_LEAST_REACH * radius, travel + radius + radius.max())
        width, period = float(reach.mean()), group.world.period
        grid = grids.sort_into_tubes(bodies.position, bodies.tribe, width, period, bodies.velocity)
        forces = np.empty_like(bodies.position)
        arguments = grid, radius, reach, self.look_ahead, self.keep_right, group.worlds, forces

        def avoid_chunk(start: int, stop: int) -> None:
            _avoid_collisions(start, stop, grids.scratch_for(grid), *arguments)

        parallel_for(avoid_chunk, len(group), grain=1024)
        return forces


@kernel
def _avoid_collisions(
    start: int,
    stop: int,
    scratch: SearchScratch,
    grid: Grid,
    radius: Floats,
    reach: Floats,
    look_ahead: float,
    keep_right: float,
    worlds: Records,
    forces: Floats,
) -> None:
    """For each coming collision, push along its normal: the closing speed over the time left."""
    tube, first = grids.first_cluster(grid, start)
    world, rows, points = worlds[0], lane_numbers(), grid.points
    # In 3D the axis leans a little, so that two who meet on the vertical have a right too.
    up = vec(0.1 * (1 - world.planar), world.free_z, 1 - world.free_z)
    while first < stop:
        cluster, tube, last = grids.next_cluster(grid, tube, first)
        for one in range(LANES):
            rows[one] = grid.order[u32(lane(cluster.place, one))]
        own, within = gather(radius, rows), gather(reach, rows) * gather(reach, rows)
        own_x = grids.cluster_values(points[VX], cluster)
        own_y = grids.cluster_values(points[VY], cluster)
        own_z = grids.cluster_values(points[VZ], cluster)
        sum_x = sum_y = sum_z = splat(0)
        candidates, period = grids.find_candidates(grid, cluster, within, within, scratch)
        for candidate in scratch.found[:candidates]:
            other = u32(candidate)
            x, y, z, squared = grids.offsets_to(grid, other, cluster, period)
            closing = (
                own_x - points[VX, other],
                own_y - points[VY, other],
                own_z - points[VZ, other],
            )
            width = (own + radius[grid.order[other]]) * _MARGIN
            # They touch at the first root of a t² - 2 b t + c.
            a, b, c = dots(closing, closing), dots(closing, (x, y, z)), squared - width * width
            discriminant = b * b - a * c
            meets = (b > 0) & (discriminant > 0) & (squared <= within)
            if not bits(meets):
                continue
            time = greater(c / (b + root(discriminant)), 0)
            x, y, z = x - closing[0] * time, y - closing[1] * time, z - closing[2] * time
            urgency = greater(1 - time / look_ahead, 0) / (time + _SOONEST * look_ahead)
            push = urgency * root(a / (x * x + y * y + z * z + TINY)) * _PRECISION / own
            sum_x -= where(meets, rounded(x * push), 0)
            sum_y -= where(meets, rounded(y * push), 0)
            sum_z -= where(meets, rounded(z * push), 0)
        for one in range(last - first):
            away = vec(lane(sum_x, one), lane(sum_y, one), lane(sum_z, one))
            away *= lane(own, one) / _PRECISION
            store(forces, rows[one], flattened(away + cross(up, away) * keep_right, world))
        first = last
