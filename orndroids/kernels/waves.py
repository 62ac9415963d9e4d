"""Waves that pass through a flock, as each Orn copies a neighbour.

Each Orn keeps a row of numbers about the last wave to reach it: when that wave started, when it
arrived, and then its message. Only a newer wave is copied, so none can come round again.
"""

import math

import numpy as np

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Bodies, Record, TraitRows
from orndroids.kernels.cells import Cells
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import length, shortest, traits_of, u32
from orndroids.kernels.simd import Vec, load, store, vec

STARTED, ARRIVED, MESSAGE = range(3)
NEVER = -1e9  # seconds


@inline
def _arrival(waves: np.ndarray, source: int, offset: Vec, speed: float, world: Record) -> float:
    return waves[source, ARRIVED] + length(shortest(offset, world)) / speed


@kernel
def find_sources(
    cells: Cells,
    bodies: Bodies,
    waves: np.ndarray,
    speed: float,
    world: Record,
    first: Integers,
    sources: Integers,
) -> None:
    """For each cell, the row of the neighbour from whom the newest wave would come soonest.

    `first` starts as -1 for each cell, and gets the Orn in it that had its newest wave first.
    """
    for row in range(len(waves)):
        cell = u32(cells.of[row])
        held = first[cell]
        lead = waves[row, STARTED] - waves[held, STARTED]
        if held < 0 or lead > 0 or (lead == 0 and waves[row, ARRIVED] < waves[held, ARRIVED]):
            first[cell] = row
    for cell in range(len(first)):
        newest, soonest, centre = -math.inf, math.inf, load(cells.centre, cell)
        for other in cells.around[cell]:
            if other < 0 or waves[first[other], STARTED] < newest:
                continue
            row = first[other]
            due = _arrival(waves, row, load(bodies.position, row) - centre, speed, world)
            if waves[row, STARTED] > newest or due < soonest:
                newest, soonest, sources[cell] = waves[row, STARTED], due, row


@kernel
def copy_waves(
    cells: Cells,
    bodies: Bodies,
    before: np.ndarray,
    speed: float,
    world: Record,
    sources: Integers,
    rows: Integers,
    time: float,
    after: np.ndarray,
    newest: np.ndarray,
) -> None:
    """Each Orn copies its cell's source, once the wave has had time to cross the gap.

    For each of their tribes, `newest` is raised to the start of its last wave.
    """
    for row in rows:
        source, own = sources[u32(cells.of[row])], u32(bodies.tribe[row])
        if before[source, STARTED] > newest[own]:
            newest[own] = before[source, STARTED]
        if before[source, STARTED] > before[row, STARTED]:
            gap = load(bodies.position, source) - load(bodies.position, row)
            due = _arrival(before, source, gap, speed, world)
            if due <= time:
                for field in range(before.shape[1]):
                    after[row, field] = before[source, field]
                # A wave that has waited at a split goes on from now, with no leap to catch up.
                after[row, ARRIVED] = max(due, time - world.dt)


@kernel
def follow_bearings(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    traits: TraitRows,
    waves: np.ndarray,
    floor: float,
    forces: Floats,
) -> None:
    """Cruising speed along the bearing in each Orn's message, less its velocity.

    Below the height `floor`, it also wishes to climb.
    """
    for place in range(start, stop):
        row = rows[place]
        bearing = vec(waves[row, MESSAGE], waves[row, MESSAGE + 1], waves[row, MESSAGE + 2])
        pull = bearing * traits_of(traits, row).cruise.speed - load(bodies.velocity, row)
        pull += vec(0, min(max(floor - bodies.position[row, 1], 0), 12) * 0.8, 0)
        store(forces, place, pull if waves[row, STARTED] > NEVER else vec(0, 0, 0))
