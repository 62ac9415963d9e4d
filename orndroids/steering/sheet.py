"""Keeping a tribe to one thin sheet that folds, as starlings and herring do.

The Orns are summed in coarse cells, and a plane, or patch, is fitted to each cell's neighbourhood.
An Orn is pulled into its patch, and each cell toward the resting shape of its whole tribe.
docs/reference/behaviours.md gives each formula.

A symmetric matrix is held as two vectors: its `diagonal` (xx, yy, zz), and the `rest` (xy, yz, zx).
"""

import math
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Length, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, record_of
from orndroids.jit.simd import Vec, lane, load, store, vec, yzx
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import (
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
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Behaviour, blank_forces
from orndroids.steering.cells import Cells, UsesCells, cells_of, step_to

_CURRENTS = 3  # At any one time.
_SLACK = f32(0.86)  # The sheet's span, over what it would be if it lay flat. The rest is folds.

# Each cell's sums are these vectors in a row: of 1, velocity, offset from the cell's centre, and
# the diagonal and the rest of that offset's outer product.
_SUMS = 5
_COUNT, _VELOCITY, _OFFSET, _SQUARES, _PRODUCTS = range(_SUMS)


def _strength(default: float, sentence: str, unit: str) -> float:
    return setting(default, sentence, unit=unit, ge=0, le=MAX_WEIGHT)


class Sheet(UsesCells, Behaviour):
    """Fly as one thin sheet, of even density and with a sharp rim, which slow currents fold.

    Examples
    --------
    >>> scene = Scene(numB=5000, steering=["separation", "cruise", Sheet(thickness=3)])
    """

    spacing: Length = setting(1.35, "Each Orn has a cube this wide.", unit="units")
    thickness: Length = setting(4.5, "How thick the sheet is.", unit="units")
    elongation: float = setting(1.7, "Its resting length, over its width.", ge=1, le=100)
    match: float = _strength(3.0, "How fast it matches its neighbours' velocity.", "1/s")
    flatten: float = _strength(5.0, "The pull into its neighbours' plane.", "1/s²")
    tension: float = _strength(0.65, "How hard it evens out their density.", "1/s²")
    gather: float = _strength(5.0, "The pull toward a level sheet of resting size.", "units/s²")
    billow: float = _strength(3.5, "The push of each current.", "units/s²")
    wavelength: float = setting(1.1, "The currents' size, in widths of the sheet.", ge=0.01, le=100)
    period: float = setting(8.0, "How long each current lasts.", unit="s", ge=0.01, le=1e6)

    def force(self, group: Group) -> Floats:
        patches, pulls = group.once(id(self), self._patches_and_pulls)
        forces = blank_forces(group)
        parallel_for(
            _keep_to_sheet,
            len(group),
            group.rows,
            group.bodies,
            cells_of(group, self.reach),
            patches,
            pulls,
            record_of(Sheet, self),
            group.world.record,
            forces,
        )
        return forces

    def _patches_and_pulls(self, everyone: Group) -> tuple["Patches", Floats]:
        """Each cell's patch, and the (C, 3) force that its Orns share."""
        cells, world = cells_of(everyone, self.reach), everyone.world.record
        sums, patches = fit_patches(everyone.bodies, cells, world)
        rule = record_of(Sheet, self)
        stream = everyone.stream("billow", tick=0)
        pulls = np.empty_like(cells.centre)
        for tribe in np.bincount(cells.tribe).nonzero()[0]:
            own = (cells.tribe == tribe).nonzero()[0]
            _shape_tribe(own, cells, sums, patches, rule, everyone.time, stream, world, pulls)
        return patches, pulls


class Patches(NamedTuple):
    """The neighbourhood of each of C cells, as (C, 3) arrays."""

    count: Floats  # type: ignore[assignment]  # weighted, and the same in each column
    velocity: Floats
    offset: Floats  # of its mean, from the cell's centre
    normal: Floats


@kernel
def _keep_to_sheet(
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
    """Each Orn's force: into its patch's plane, toward its velocity, and its cell's pull."""
    half = rule.thickness * f32(0.5)
    for place in range(start, stop):
        row = rows[place]
        cell = u32(cells.of[row])
        to_cell = shortest(load(cells.centre, cell) - load(bodies.position, row), world)
        normal = load(patches.normal, cell)
        depth = dot(to_cell + load(patches.offset, cell), normal)
        outside = depth - min(max(depth, -half), half)
        force = normal * (outside * rule.flatten)
        force += (load(patches.velocity, cell) - load(bodies.velocity, row)) * rule.match
        store(forces, place, force + load(pulls, cell))


# The shape of a whole tribe.


@kernel
def _shape_tribe(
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
    count, centre, radius, axes, shortfalls = _measure_tribe(own, cells, sums, rule, world)
    normal, wide, long = axes
    narrow, short = shortfalls
    resting_count = f32(4 * cells.size * cells.size) / _area_each(rule, world)  # Of a patch.
    for cell in own:
        out = _offset_of(cell, centre, cells, sums, world) / radius
        # A sheet that spreads must thin as it does, or it tears.
        pull = normal * (dot(out, normal) * -(1.2 + max(narrow + short, 0)))
        pull += wide * (dot(out, wide) * narrow) + long * (dot(out, long) * short)
        # Level it, and draw in the far and the sparse parts.
        pull -= across(out, normal) * vec(0, 0.5 * world.free_z, 0)
        density = patches.count[cell, 0] / resting_count
        pull -= out * (0.07 * dot(out, out) + 0.4 * max(1 - 4 * density, 0))
        to_denser = across(load(patches.offset, cell), load(patches.normal, cell))
        tension = to_denser * (max(1 - 2.6 * density, -3) * rule.tension)
        store(pulls, cell, limited(pull, f32(2)) * rule.gather + tension)

    gentle = math.sqrt(min(radius / (7 * rule.thickness), 1))  # Or a small sheet would tear.
    beats = time / rule.period * _CURRENTS  # A new current starts at each beat.
    for number in range(int(beats), int(beats) + _CURRENTS):
        age = (beats - number - 1) / _CURRENTS + 1
        waves, push, phase = _current(stream, number * 256 + cells.tribe[own[0]], age, rule)
        push = flattened(push, world) * gentle
        mean = ZERO
        for cell in own:
            offset = _offset_of(cell, centre, cells, sums, world)
            wave = math.sin(dot(offset, waves) / radius + phase)
            mean += wave * sums[cell * _SUMS + _COUNT, 0] / count
            _add(pulls, cell, push * wave)
        for cell in own:  # A current bends the tribe, and does not carry it off.
            _add(pulls, cell, push * -mean)


@inline
def _measure_tribe(own: Integers, cells: Cells, sums: Floats, rule: Record, world: Record) -> tuple:
    """A tribe's count, centre, resting radius, principal axes, and how narrow and short it is."""
    origin, count, total = load(cells.centre, own[0]), ZERO, vec(0, 0, 0)
    for cell in own:
        count += sums[cell * _SUMS + _COUNT, 0]
        total += _offset_of(cell, origin, cells, sums, world) * load(sums, cell * _SUMS + _COUNT)
    centre = origin + total / count
    radius = math.sqrt(count * _area_each(rule, world) / math.pi)
    diagonal = rest = vec(0, 0, 0)
    for cell in own:
        offset = _offset_of(cell, centre, cells, sums, world) * (2 / radius)
        weighted = offset * load(sums, cell * _SUMS + _COUNT) / count
        diagonal += weighted * offset
        rest += weighted * yzx(offset)
    normal, wide, long = _principal_axes(diagonal, rest, world)
    width = math.sqrt(abs(dot(wide, _times(diagonal, rest, wide))) + 0.05)
    length = math.sqrt(abs(dot(long, _times(diagonal, rest, long))) + 0.05)
    stretch = math.sqrt(rule.elongation)
    narrow = _SLACK / stretch / width - 1
    short = _SLACK * stretch / length - 1
    return count, centre, radius, (normal, wide, long), (narrow, short)


@inline
def _area_each(rule: Record, world: Record) -> float:
    """The area of sheet that an Orn takes up."""
    return rule.spacing * rule.spacing * (ONE if world.planar else rule.spacing / rule.thickness)


@inline
def _offset_of(cell: int, origin: Vec, cells: Cells, sums: Floats, world: Record) -> Vec:
    """From `origin` to the mean of a cell's Orns."""
    within = load(sums, cell * _SUMS + _OFFSET) / load(sums, cell * _SUMS + _COUNT)
    return shortest(load(cells.centre, cell) - origin, world) + within


@inline
def _principal_axes(diagonal: Vec, rest: Vec, world: Record) -> tuple[Vec, Vec, Vec]:
    """The directions of a covariance, shortest first."""
    normal = _plane_normal(diagonal, rest, world)
    one = unit(across(vec(1, 0.01, 0.02), normal))
    other = cross(normal, one)
    image = _times(diagonal, rest, one)
    excess = dot(one, image) - dot(other, _times(diagonal, rest, other))
    angle = math.atan2(2 * dot(other, image), excess) / 2
    long = one * math.cos(angle) + other * math.sin(angle)
    return normal, cross(normal, long), long


@inline
def _current(stream: np.uint64, number: int, age: float, rule: Record) -> tuple[Vec, Vec, float]:
    """A standing transverse wave, which swells and dies: its wave vector, push and phase."""
    draws = jitter(stream, number)
    turn, tilt = math.pi * lane(draws, 0), lane(draws, 1)
    along = vec(math.cos(turn), 0, math.sin(turn))
    push = vec(0, math.cos(tilt), 0) + cross(along, vec(0, math.sin(tilt), 0))
    wave_number = math.pi * (1 + 0.4 * lane(draws, 2)) / rule.wavelength
    phase = math.pi * lane(jitter(~stream, number), 0)
    return along * wave_number, push * (rule.billow * math.sin(math.pi * age)), f32(phase)


# Fitting a patch round each cell.


def fit_patches(bodies: Bodies, cells: Cells, world: Record) -> tuple[Floats, Patches]:
    """The sums over each cell's own Orns, and the patch that fits its neighbourhood."""
    count = len(cells.centre)
    sums = np.zeros((count * _SUMS, 3), np.float32)
    _sum_cells(bodies, cells, world, sums)
    patches = Patches(*np.empty((4, count, 3), np.float32))
    parallel_for(_gather_patches, count, cells, sums, world, patches, grain=1024)
    return sums, patches


@kernel
def _sum_cells(bodies: Bodies, cells: Cells, world: Record, sums: Floats) -> None:
    """Add each Orn to its cell's sums."""
    for row in range(len(cells.of)):
        cell = u32(cells.of[row])
        offset = shortest(load(bodies.position, row) - load(cells.centre, cell), world)
        _add(sums, cell * _SUMS + _COUNT, vec(1, 1, 1))
        _add(sums, cell * _SUMS + _VELOCITY, load(bodies.velocity, row))
        _add(sums, cell * _SUMS + _OFFSET, offset)
        _add(sums, cell * _SUMS + _SQUARES, offset * offset)
        _add(sums, cell * _SUMS + _PRODUCTS, offset * yzx(offset))


@kernel
def _gather_patches(
    start: int, stop: int, cells: Cells, sums: Floats, world: Record, patches: Patches
) -> None:
    """Gather each cell's neighbourhood. A step away along any axis halves a cell's weight."""
    size = f32(cells.size)
    for cell in range(start, stop):
        count = velocity = offset = squares = products = vec(0, 0, 0)
        for place in range(27):
            at = cells.around[cell, place] * _SUMS
            if at < 0:
                continue
            step = step_to(place)
            weight = ONE / f32(1 << int(dot(step, step)))
            # The other cell's sums are about its own centre, so move them to this one's.
            shift = step * size
            many, own = load(sums, at + _COUNT), load(sums, at + _OFFSET)
            moved = own + shift * many
            moved_squares = load(sums, at + _SQUARES) + shift * (own + moved)
            moved_products = load(sums, at + _PRODUCTS) + shift * yzx(moved) + own * yzx(shift)
            count += many * weight
            velocity += load(sums, at + _VELOCITY) * weight
            offset += moved * weight
            squares += moved_squares * weight
            products += moved_products * weight
        mean = offset / count
        diagonal = (squares / count - mean * mean) / (size * size)
        rest = (products / count - mean * yzx(mean)) / (size * size)
        store(patches.count, cell, count)
        store(patches.velocity, cell, velocity / count)
        store(patches.offset, cell, mean)
        store(patches.normal, cell, _plane_normal(diagonal, rest, world))


@inline
def _plane_normal(diagonal: Vec, rest: Vec, world: Record) -> Vec:
    """The direction of least variance, by inverse iteration. A round cloud's is upright."""
    if world.planar:
        return 1 - vec(world.free_x, world.free_y, world.free_z)
    diagonal += vec(0.06, 0.01, 0.06)
    adjugate_diagonal = yzx(diagonal) * yzx(yzx(diagonal)) - yzx(rest * rest)
    adjugate_rest = yzx(rest) * yzx(yzx(rest)) - rest * yzx(yzx(diagonal))
    axis = vec(0.1, 1, 0.07)
    for _ in range(5):
        axis = unit(_times(adjugate_diagonal, adjugate_rest, axis) * 1e3)
    return axis


@inline
def _times(diagonal: Vec, rest: Vec, vector: Vec) -> Vec:
    """A symmetric matrix times a vector."""
    return diagonal * vector + rest * yzx(vector) + yzx(yzx(rest * vector))


@inline
def _add(array: Floats, row: int, value: Vec) -> None:
    store(array, row, load(array, row) + value)
