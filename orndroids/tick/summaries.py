"""What the flock's rules read of other Orns: sums over neighbours, and each tribe as a whole."""

import numpy as np

from orndroids.core import rng
from orndroids.core.columns import Column
from orndroids.core.frame import Floats
from orndroids.kernels.threads import GRAIN, parallel_for
from orndroids.kernels.tribes import CENTRE, sum_angles, sum_tribes, summarise
from orndroids.tick.context import Tick

_LAST_REACH = Column("last_reach")  # Of the k nearest. It saves time, and changes no result.
_UNUSED = np.zeros(0, np.float32)
_MOST_PARTS = 32  # Rows are summed in parts that the count fixes, and never the threads.


def neighbour_sums(tick: Tick) -> Floats:
    """(4, N, 3) sums over the neighbours as they were at the start, by the rules in force."""
    search, counts = tick.trait_table.neighbour_sums, tick.orns.counts(len(tick.constants.homes))
    sums, tick.state.nearest_guess = search.run(
        tick.start.bodies,
        tick.trait_table.rows_for(tick.orns),
        counts,
        tick.stream("same spot"),
        tick.orns.writable(_LAST_REACH) if search.by_rank else _UNUSED,
        tick.state.nearest_guess,
    )
    return sums


def tribe_summary(tick: Tick) -> Floats:
    """(6, tribes, 3) vectors for each tribe as it was at the start. See `kernels.tribes`."""
    table, count = tick.trait_table, len(tick.constants.homes)
    summary = np.zeros((6, count, 3), np.float32)
    if not table.needs_summary:
        return summary
    bodies, world = tick.start.bodies, tick.world
    parts = min(len(bodies.id) // (2 * GRAIN) + 1, _MOST_PARTS)
    sums = np.zeros((parts, count, 7))
    if world.period:  # Start from the circular mean, which a wrapping face does not tear apart.
        parallel_for(sum_angles, parts, bodies, world.period, sums, grain=1)
        angles, sums = sums.sum(axis=0), np.zeros_like(sums)
        summary[CENTRE] = np.arctan2(angles[:, :3], angles[:, 3:6]) * world.period / (2 * np.pi)
    parallel_for(sum_tribes, parts, bodies, world.record, summary[CENTRE], sums, grain=1)
    stream = rng.key(tick.constants.seed, "roving", tick.state.scatters)
    scene = table.records, table.avoids, table.joins, world.record, tick.time, stream
    summarise(*scene, sums.sum(axis=0) if parts > 1 else sums[0], summary)
    return summary
