"""Keeping a tribe to one thin sheet that folds, as starlings and herring do."""

import math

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
from orndroids.steering.behaviour import blank_forces
from orndroids.steering.cells import (
    COUNT,
    OFFSET,
    SUMS,
    Cells,
    Patches,
    _Coarse,
    add,
    fit_patches,
    plane_normal,
    sum_moments,
    times,
)

# The forces of `steering.Sheet`. docs/steering.md gives each formula.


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


def _strength(default: float, sentence: str, unit: str) -> float:
    return setting(default, sentence, unit=unit, ge=0, le=MAX_WEIGHT)


class Sheet(_Coarse):
    """Fly as one thin sheet, of even density and with a sharp rim, which slow currents fold."""

    spacing: Length = setting(1.35, "Each Orn has a cube this wide.", unit="units")
    thickness: Length = setting(4.5, "Of the sheet.", unit="units")
    elongation: float = setting(1.7, "Its resting length, over its width.", ge=1, le=100)
    match: float = _strength(3.0, "How fast it matches its neighbours' velocity.", "1/s")
    flatten: float = _strength(5.0, "The pull into its neighbours' plane.", "1/s²")
    tension: float = _strength(0.65, "How hard it evens out their density.", "1/s²")
    gather: float = _strength(5.0, "The pull toward a level sheet of resting size.", "units/s²")
    billow: float = _strength(3.5, "The push of each current.", "units/s²")
    wavelength: float = setting(1.1, "Of the currents, in widths of the sheet.", ge=0.01, le=100)
    period: float = setting(8.0, "How long each current lasts.", unit="s", ge=0.01, le=1e6)

    def force(self, group: Group) -> Floats:
        forces, rule = blank_forces(group), record_of(Sheet, self)
        shared = self.cells(group), *group.once(id(self), self._fit), rule, group.world.record
        parallel_for(keep_to_sheet, len(group), group.rows, group.bodies, *shared, forces)
        return forces

    def _fit(self, everyone: Group) -> tuple[Patches, Floats]:
        """Each cell's neighbourhood, and the (C, 3) force that its Orns share."""
        cells, world, rule = self.cells(everyone), everyone.world.record, record_of(Sheet, self)
        count = len(cells.centre)
        sums, (*columns, pulls) = np.zeros((count * SUMS, 3), "f4"), np.empty((5, count, 3), "f4")
        patches, currents = Patches(*columns), (everyone.time, everyone.stream("billow", tick=0))
        sum_moments(everyone.bodies, cells, world, sums)
        parallel_for(fit_patches, count, cells, sums, world, patches, grain=1024)
        for tribe in np.bincount(cells.tribe).nonzero()[0]:
            own = (cells.tribe == tribe).nonzero()[0]
            shape_tribe(own, cells, sums, patches, rule, *currents, world, pulls)
        return patches, pulls
