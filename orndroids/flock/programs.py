"""Running a scene's own formula for every pair of neighbours, inside the search for them.

A formula arrives as a `Program`, which is data, so one kernel serves every scene. The kernel takes
a cluster of Orns and a block of its candidates, and does one instruction at a time for all those
pairs. It lists no pairs: those that are out of reach are masked when the values are combined.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Floats, Integers
from orndroids.flock.grid import (
    LABEL,
    Grid,
    PointGroup,
    SearchScratch,
    find_candidates,
    first_cluster,
    next_cluster,
    offsets_to,
    scratch_for,
)
from orndroids.jit.compiling import inline, kernel, subroutine
from orndroids.jit.doubles import (
    Doubles,
    choose,
    doubles,
    load_doubles,
    magnitude,
    square_root,
    store_doubles,
)
from orndroids.jit.simd import (
    LANES,
    Lanes,
    bits,
    gather_triples,
    greater,
    lane,
    lane_numbers,
    lesser,
    lowest_bit,
    root,
    splat,
    where,
    with_lane,
)
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import u32

# Each has the name of the NumPy function that it matches. From `power` on, they go lane by lane.
Operation = IntEnum(
    "Operation",
    "add subtract multiply divide less less_equal greater greater_equal equal not_equal "
    "logical_and logical_or minimum maximum where abs sqrt "
    "power mod exp log sin cos tan tanh arctan2 floor ceil rint sign",
)
SUM, MEAN, MIN, MAX, FORCE = range(5)  # The ways to combine an Orn's pairs.

# The registers that the search fills. NEAR is 1 for a pair that counts.
NEAR, DISTANCE, DX, DY, DZ, FIRST_FREE = range(6)
FARTHEST = 1e9  # A larger radius reaches no more.

_BLOCK = 32  # Candidates at a time. So few that the registers stay in the fastest cache.
_SIZE = _BLOCK * LANES  # Of a register.
_STRONGEST = 1e11  # Of a force, which a behaviour must keep finite.


class Program(NamedTuple):
    """Instructions on numbered registers, each of which holds a number for every pair.

    After those that the search fills come the constants, a register for each of the Orn's own
    inputs, one for each of the neighbour's, and one for the result of each instruction.
    """

    constants: np.ndarray
    own_inputs: int
    instructions: Integers  # (steps, 4) an Operation, and the registers of its three operands
    result: int  # A register. For a FORCE, it holds the pull toward the neighbour,
    matching: int  # and this one, unless it is -1, the share of the difference in velocity.
    needs_offsets: bool


def run_program(
    program: Program, combine: int, grid: Grid, inputs: np.ndarray, velocity: Floats
) -> np.ndarray:
    """(N,) each row's combined values, or (N, 3) for a FORCE. The grid's labels are rows.

    `inputs` is (1 + own + neighbour's, N). The first is the radius, and below 0 finds nobody.
    """
    count = inputs.shape[1]
    results = np.empty((count, 3 if combine == FORCE else 1))
    shared = program[:], combine, grid[:], inputs, velocity, results
    registers = FIRST_FREE + len(program.constants) + len(inputs) + len(program.instructions)
    parallel_for(_run_chunk, count, grid, registers, shared, grain=1024, chunks=4)
    return results if combine == FORCE else results[:, 0]


def _run_chunk(start: int, stop: int, grid: Grid, registers: int, shared: tuple) -> None:
    found, runs = scratch_for(grid)
    _run_clusters(start, stop, found, runs, np.zeros(registers * _SIZE), *shared)


# The kernel. The Orns of a cluster have a lane each, and a register has a pack for each candidate.


@inline
def _truth(mask: Lanes) -> Doubles:
    return choose(mask, doubles(1), doubles(0))


@inline
def _on_packs(operation: int, a: Doubles, b: Doubles, c: Doubles) -> Doubles:
    zero, one = doubles(0), doubles(1)
    if operation == Operation.add:
        return a + b
    if operation == Operation.subtract:
        return a - b
    if operation == Operation.multiply:
        return a * b
    if operation == Operation.divide:
        return a / b
    if operation == Operation.less:
        return _truth(a < b)
    if operation == Operation.less_equal:
        return _truth(a <= b)
    if operation == Operation.greater:
        return _truth(a > b)
    if operation == Operation.greater_equal:
        return _truth(a >= b)
    if operation == Operation.equal:
        return _truth(a == b)
    if operation == Operation.not_equal:
        return one - _truth(a == b)
    if operation == Operation.logical_and:
        return one - _truth((a == zero) | (b == zero))
    if operation == Operation.logical_or:
        return one - _truth((a == zero) & (b == zero))
    if operation == Operation.minimum:
        return _minimum(a, b)
    if operation == Operation.maximum:
        return _maximum(a, b)
    if operation == Operation.where:
        return choose(a == zero, c, b)
    if operation == Operation.abs:
        return magnitude(a)
    return square_root(a)


@inline
def _minimum(a: Doubles, b: Doubles) -> Doubles:
    """NaN if either is, as in NumPy."""
    return choose(a == a, lesser(a, b), a)


@inline
def _maximum(a: Doubles, b: Doubles) -> Doubles:
    return choose(a == a, greater(a, b), a)


@subroutine
def _on_numbers(operation: int, a: float, b: float) -> float:
    if operation == Operation.power:
        return a**b
    if operation == Operation.mod:
        return a % b
    if operation == Operation.exp:
        return np.exp(a)
    if operation == Operation.log:
        return np.log(a)
    if operation == Operation.sin:
        return np.sin(a)
    if operation == Operation.cos:
        return np.cos(a)
    if operation == Operation.tan:
        return np.tan(a)
    if operation == Operation.tanh:
        return np.tanh(a)
    if operation == Operation.arctan2:
        return np.arctan2(a, b)
    if operation == Operation.floor:
        return np.floor(a)
    if operation == Operation.ceil:
        return np.ceil(a)
    if operation == Operation.rint:
        return np.rint(a)
    return np.sign(a)


@inline
def _layout(program: Program, register: int) -> tuple[int, int]:
    """Where a register begins, and its stride. That is 0 if one pack serves every candidate."""
    same_for_all = FIRST_FREE <= register < FIRST_FREE + len(program.constants) + program.own_inputs
    return register * _SIZE, 0 if same_for_all else LANES


@inline
def _read(registers: np.ndarray, layout: tuple[int, int], candidate: int) -> Doubles:
    return load_doubles(registers, layout[0] + layout[1] * candidate)


@inline
def _write(registers: np.ndarray, register: int, candidate: int, pack: Doubles) -> None:
    store_doubles(registers, register * _SIZE + LANES * candidate, pack)


@inline
def _is_near(registers: np.ndarray, candidate: int) -> Lanes:
    return _read(registers, (NEAR * _SIZE, LANES), candidate) > doubles(0)


@inline
def _measure(
    program: Program,
    registers: np.ndarray,
    grid: Grid,
    cluster: PointGroup,
    block: Floats,
    period: float,
    reach: Lanes,
) -> None:
    """Fill the search's own registers."""
    for at in range(len(block)):
        place = u32(block[at])
        x, y, z, squared = offsets_to(grid, place, cluster, period)
        near = (squared <= reach) & (cluster.label != grid.points[LABEL, place])
        _write(registers, NEAR, at, _truth(near))
        if program.needs_offsets:
            _write(registers, DISTANCE, at, doubles(root(squared)))
            _write(registers, DX, at, doubles(x))
            _write(registers, DY, at, doubles(y))
            _write(registers, DZ, at, doubles(z))


@inline
def _evaluate(
    program: Program, registers: np.ndarray, grid: Grid, block: Floats, inputs: np.ndarray
) -> None:
    """Load the candidates' inputs, and do the instructions."""
    register = FIRST_FREE + len(program.constants) + program.own_inputs
    for column in range(1 + program.own_inputs, len(inputs)):
        for at in range(len(block)):
            row = u32(grid.points[LABEL, u32(block[at])])
            _write(registers, register, at, doubles(inputs[column, row]))
        register += 1
    for step in program.instructions:
        operation = step[0]
        a, b, c = _layout(program, step[1]), _layout(program, step[2]), _layout(program, step[3])
        if operation < Operation.power:
            for at in range(len(block)):
                left, right = _read(registers, a, at), _read(registers, b, at)
                value = _on_packs(operation, left, right, _read(registers, c, at))
                _write(registers, register, at, value)
        else:
            for at in range(len(block)):
                waiting = bits(_is_near(registers, at))
                while waiting:
                    one = lowest_bit(waiting)
                    waiting &= waiting - 1
                    left = registers[a[0] + a[1] * at + one]
                    right = registers[b[0] + b[1] * at + one]
                    number = _on_numbers(operation, left, right)
                    registers[register * _SIZE + LANES * at + one] = number
        register += 1


@inline
def _add_values(
    program: Program, registers: np.ndarray, size: int, combine: int, totals: tuple
) -> tuple:
    """Take a block into the combined values, and the counts."""
    total, count, unused = totals
    result = _layout(program, program.result)
    for at in range(size):
        near, value = _is_near(registers, at), _read(registers, result, at)
        if combine == MIN:
            total = choose(near, _minimum(total, value), total)
        elif combine == MAX:
            total = choose(near, _maximum(total, value), total)
        else:
            total += choose(near, value, doubles(0))
            count += _truth(near)
    return total, count, unused


@inline
def _weight(registers: np.ndarray, candidate: int, value: Doubles) -> Doubles:
    """0 for a pair that does not count, or has no finite value, as when two share a spot."""
    counts = _is_near(registers, candidate) & (magnitude(value) < doubles(1e100))
    return choose(counts, value, doubles(0))


@inline
def _add_forces(
    program: Program,
    registers: np.ndarray,
    grid: Grid,
    block: Floats,
    velocity: Floats,
    own_velocity: tuple,
    totals: tuple,
) -> tuple:
    """Take a block into the x, y and z of the force."""
    x, y, z = totals
    toward, matching = _layout(program, program.result), _layout(program, program.matching)
    for at in range(len(block)):
        distance = _read(registers, (DISTANCE * _SIZE, LANES), at)
        pull = _weight(registers, at, _read(registers, toward, at) / distance)
        x += pull * _read(registers, (DX * _SIZE, LANES), at)
        y += pull * _read(registers, (DY * _SIZE, LANES), at)
        z += pull * _read(registers, (DZ * _SIZE, LANES), at)
    for at in range(len(block) if program.matching >= 0 else 0):
        row = u32(grid.points[LABEL, u32(block[at])])
        share = _weight(registers, at, _read(registers, matching, at))
        x += share * doubles(velocity[row, 0] - own_velocity[0])
        y += share * doubles(velocity[row, 1] - own_velocity[1])
        z += share * doubles(velocity[row, 2] - own_velocity[2])
    return x, y, z


@inline
def _finished(combine: int, totals: tuple) -> tuple:
    """A mean from its sum and count, or a force that is scaled down to `_STRONGEST`."""
    x, y, z = totals
    if combine == MEAN:
        return x / greater(y, doubles(1)), y, z
    if combine == FORCE:
        largest = greater(greater(magnitude(x), magnitude(y)), magnitude(z))
        scale = lesser(doubles(_STRONGEST) / largest, doubles(1))
        return x * scale, y * scale, z * scale
    return totals


@kernel
def _run_clusters(
    start: int,
    stop: int,
    found: Floats,
    runs: Integers,
    registers: np.ndarray,
    program_fields: tuple,
    combine: int,
    grid_arrays: tuple,
    inputs: np.ndarray,
    velocity: Floats,
    results: np.ndarray,
) -> None:
    """Fill `results` for the clusters that begin at the places from `start` to `stop`."""
    program, grid = Program(*program_fields), Grid(*grid_arrays)
    scratch, rows = SearchScratch(found, runs), lane_numbers()
    first_own = FIRST_FREE + len(program.constants)
    for number in range(len(program.constants)):
        _write(registers, FIRST_FREE + number, 0, doubles(program.constants[number]))
    of_nobody = np.inf if combine == MIN else -np.inf if combine == MAX else 0.0

    tube, first = first_cluster(grid, start)
    while first < stop:
        cluster, tube, first = next_cluster(grid, tube, first)
        radius = splat(0)
        for one in range(LANES):
            rows[one] = lane(cluster.label, one)
            radius = with_lane(radius, one, min(inputs[0, rows[one]], FARTHEST))
            for own in range(program.own_inputs):
                registers[(first_own + own) * _SIZE + one] = inputs[1 + own, rows[one]]
        totals = doubles(of_nobody), doubles(0), doubles(0)
        if bits(radius >= 0):
            reach = where(radius >= 0, radius * radius, -1)
            searched = greater(reach, 1e-12)
            candidates, period = find_candidates(grid, cluster, searched, searched, scratch)
            for begins in range(0, candidates, _BLOCK):
                block = found[begins : min(begins + _BLOCK, candidates)]
                _measure(program, registers, grid, cluster, block, period, reach)
                _evaluate(program, registers, grid, block, inputs)
                if combine == FORCE:
                    moving = gather_triples(velocity, rows)
                    totals = _add_forces(program, registers, grid, block, velocity, moving, totals)
                else:
                    totals = _add_values(program, registers, len(block), combine, totals)
        totals = _finished(combine, totals)
        for part in range(results.shape[1]):
            _write(registers, NEAR, 0, totals[part])
            for one in range(LANES):
                results[rows[one], part] = registers[NEAR * _SIZE + one]
