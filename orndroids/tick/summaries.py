"""What the flock's rules read of other Orns: sums over neighbours, and each tribe as a whole."""

import numpy as np

from orndroids.core import rng
from orndroids.core.columns import Column
from orndroids.core.frame import Floats
from orndroids.kernels.tribes import summarise
from orndroids.tick.context import Tick

_LAST_REACH = Column("last_reach")  # Of the k nearest. It saves time, and changes no result.
_UNUSED = np.zeros(0, np.float32)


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
    if table.needs_summary:
        stream = rng.key(tick.constants.seed, "roving", tick.state.scatters)
        scene = table.records, table.avoids, table.joins, tick.world.record
        summarise(tick.start.bodies, *scene, tick.time, stream, np.zeros((count, 7)), summary)
    return summary
