"""The forces of `steering.Sheet`. docs/steering.md gives each formula."""

import math

import numpy as np

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Bodies, Record
from orndroids.kernels.cells import Cells
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import (
    ONE,
    ZERO,
    across,
    cross,
    dot,
    f32,
    flattened,
    jitter,
    limited,
    shortest,
    u32,
    unit,
)
from orndroids.kernels.moments import COUNT, OFFSET, SUMS, Patches, add, plane_normal, times
from orndroids.kernels.simd import Vec, lane, load, store, vec, yzx

_CURRENTS = 3  # At any one time.
_SLACK = f32(0.86)  # The sheet's span, over what it would be if it lay flat. The rest is folds.


@inline
def _area_each(rule: Record, world: Record) -> float:
    """The area of sheet that an Orn takes up."""
    return rule.spacing * rule.spacing * (ONE if world.planar else rule.spacing / rule.thickness)


@inline
def _offset_of(cell: int, origin: Vec, cells: Cells, sums: Floats, world: Record) -> Vec:
    """From `origin` to the mean of a cell's Orns."""
    within = load(sums, cell * SUMS + OFFSET) / load(sums, cell * SUMS + COUNT)
    return shortest(load(cells.centre, cell) - origin, world) + within


@inline
def _principal_axes(diagonal: Vec, rest: Vec, world: Record) -> tuple[Vec, Vec, Vec]:
    """The directions of a covariance, shortest first."""
    normal = plane_normal(diagonal, rest, world)
    one = unit(across(vec(1, 0.01, 0.02), normal))
    other = cross(normal, one)
    image = times(diagonal, rest, one)
    excess = dot(one, image) - dot(other, times(diagonal, rest, other))
    angle = math.atan2(2 * dot(other, image), excess) / 2
    long = one * math.cos(angle) + other * math.sin(angle)
    return normal, cross(normal, long), long


@inline
def _shape(own: Integers, cells: Cells, sums: Floats, rule: Record, world: Record) -> tuple:
    """A tribe's count, centre, resting radius, principal axes, and how far each is too short."""
    origin, count, total = load(cells.centre, own[0]), ZERO, vec(0, 0, 0)
    for cell in own:
        count += sums[cell * SUMS + COUNT, 0]
        total += _offset_of(cell, origin, cells, sums, world) * load(sums, cell * SUMS + COUNT)
    centre, radius = origin + total / count, math.sqrt(count * _area_each(rule, world) / math.pi)
    diagonal = rest = vec(0, 0, 0)
    for cell in own:
        offset = _offset_of(cell, centre, cells, sums, world) * (2 / radius)
        weighted = offset * load(sums, cell * SUMS + COUNT) / count
        diagonal, rest = diagonal + weighted * offset, rest + weighted * yzx(offset)
    normal, wide, long = _principal_axes(diagonal, rest, world)
    stretch = math.sqrt(rule.elongation)
    narrow = _SLACK / stretch / math.sqrt(abs(dot(wide, times(diagonal, rest, wide))) + 0.05) - 1
    short = _SLACK * stretch / math.sqrt(abs(dot(long, times(diagonal, rest, long))) + 0.05) - 1
    return count, centre, radius, (normal, wide, long), (narrow, short)


@inline
def _current(stream: np.uint64, number: int, age: float, rule: Record) -> tuple[Vec, Vec, float]:
    """A standing transverse wave, which swells and dies: its wave vector, push and phase."""
    draws = jitter(stream, number)
    turn, tilt = math.pi * lane(draws, 0), lane(draws, 1)
    along = vec(math.cos(turn), 0, math.sin(turn))
    push = vec(0, math.cos(tilt), 0) + cross(along, vec(0, math.sin(tilt), 0))
    waves = math.pi * (1 + 0.4 * lane(draws, 2)) / rule.wavelength
    phase = math.pi * lane(jitter(~stream, number), 0)
    return along * waves, push * (rule.billow * math.sin(math.pi * age)), f32(phase)


@kernel
def shape_tribe(
    own: Integers,
    cells: Cells,
    sums: Floats,
    patches: Patches,
    rule: Record,
    time: float,
    stream: np.uint64,
    world: Record,
    pulls: Floats,
) -> None:
    """The part of the force that all the Orns in a cell share, for one tribe's `own` cells."""
    count, centre, radius, (normal, wide, long), (narrow, short) = _shape(
        own, cells, sums, rule, world
    )
    full = f32(4 * cells.size * cells.size) / _area_each(rule, world)  # A patch's resting count.
    for cell in own:
        out = _offset_of(cell, centre, cells, sums, world) / radius
        # A sheet that spreads must thin as it does, or it tears.
        pull = normal * (dot(out, normal) * -(1.2 + max(narrow + short, 0)))
        pull += wide * (dot(out, wide) * narrow) + long * (dot(out, long) * short)
        pull -= across(out, normal) * vec(0, 0.5 * world.free_z, 0)
        density = patches.count[cell, 0] / full
        pull -= out * (0.07 * dot(out, out) + 0.4 * max(1 - 4 * density, 0))
        uphill = across(load(patches.offset, cell), load(patches.normal, cell))
        tension = uphill * (max(1 - 2.6 * density, -3) * rule.tension)
        store(pulls, cell, limited(pull, f32(2)) * rule.gather + tension)

    gentle = math.sqrt(min(radius / (7 * rule.thickness), 1))  # Or a small sheet would tear.
    beats = time / rule.period * _CURRENTS
    for number in range(int(beats), int(beats) + _CURRENTS):
        age = (beats - number - 1) / _CURRENTS + 1
        waves, push, phase = _current(stream, number * 256 + cells.tribe[own[0]], age, rule)
        push, mean = flattened(push, world) * gentle, ZERO
        for cell in own:
            wave = math.sin(
                dot(_offset_of(cell, centre, cells, sums, world), waves) / radius + phase
            )
            mean += wave * sums[cell * SUMS + COUNT, 0] / count
            add(pulls, cell, push * wave)
        for cell in own:  # A current bends the tribe, and does not carry it off.
            add(pulls, cell, push * -mean)


@kernel
def keep_to_sheet(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    cells: Cells,
    patches: Patches,
    pulls: Floats,
    rule: Record,
    world: Record,
    forces: Floats,
) -> None:
    """Each Orn's share of its cell's pull, into its patch's plane, and toward its velocity."""
    half = rule.thickness * f32(0.5)
    for place in range(start, stop):
        row = rows[place]
        cell = u32(cells.of[row])
        to_cell = shortest(load(cells.centre, cell) - load(bodies.position, row), world)
        normal = load(patches.normal, cell)
        depth = dot(to_cell + load(patches.offset, cell), normal)
        force = normal * ((depth - min(max(depth, -half), half)) * rule.flatten)
        force += (load(patches.velocity, cell) - load(bodies.velocity, row)) * rule.match
        store(forces, place, force + load(pulls, cell))
