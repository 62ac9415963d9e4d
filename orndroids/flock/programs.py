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
    exponential,
    floor,
    load_doubles,
    magnitude,
    nearest_whole,
    sine,
    singles,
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
    multiply_add,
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
    "logical_and logical_or minimum maximum where abs sqrt floor rint sin exp "
    "power mod log tan tanh arctan2 sign",
)
SUM, MEAN, MIN, MAX, FORCE = range(5)  # The ways to combine an Orn's pairs.

DISTANCE, DX, DY, DZ, FIRST_FREE = range(5)  # The registers that the search fills.
FARTHEST = 1e9  # A larger radius reaches no more.

_BLOCK = 48  # Candidates at a time. So few that the registers stay in the fastest cache.
_SIZE = (_BLOCK + 1) * LANES  # Of a register. At a power of two, they would share cache sets.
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
    needs_distance: bool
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
    if count:  # An empty grid has no first cluster.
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
    if operation == Operation.floor:
        return floor(a)
    if operation == Operation.rint:
        return nearest_whole(a)
    if operation == Operation.sin:
        return sine(a)
    if operation == Operation.exp:
        return exponential(a)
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
    if operation == Operation.log:
        return np.log(a)
    if operation == Operation.tan:
        return np.tan(a)
    if operation == Operation.tanh:
        return np.tanh(a)
    if operation == Operation.arctan2:
        return np.arctan2(a, b)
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


class _Search(NamedTuple):
    """A cluster, and how far each of its lanes reaches."""

    grid: Grid
    cluster: PointGroup
    period: float
    reach: Lanes  # squared


@inline
def _pairs_with(search: _Search, candidate: float) -> tuple[Lanes, tuple, int]:
    """The lanes whose neighbour a candidate is, its `offsets_to`, and its row."""
    grid, cluster, period, reach = search
    offsets = offsets_to(grid, u32(candidate), cluster, period)
    row = grid.points[LABEL, u32(candidate)]
    return (offsets[3] <= reach) & (cluster.label != row), offsets, u32(row)


@inline
def _load(
    program: Program, registers: np.ndarray, search: _Search, block: Floats, inputs: np.ndarray
) -> int:
    """Fill the registers that come from the candidates. Returns the first instruction's."""
    if program.needs_distance or program.needs_offsets:
        for at in range(len(block)):
            x, y, z, squared = _pairs_with(search, block[at])[1]
            _write(registers, DISTANCE, at, doubles(root(squared)))
            if program.needs_offsets:
                _write(registers, DX, at, doubles(x))
                _write(registers, DY, at, doubles(y))
                _write(registers, DZ, at, doubles(z))
    register = FIRST_FREE + len(program.constants) + program.own_inputs
    for column in range(1 + program.own_inputs, len(inputs)):
        for at in range(len(block)):
            row = _pairs_with(search, block[at])[2]
            _write(registers, register, at, doubles(inputs[column, row]))
        register += 1
    return register


@inline
def _evaluate(
    program: Program, registers: np.ndarray, search: _Search, block: Floats, inputs: np.ndarray
) -> None:
    register = _load(program, registers, search, block, inputs)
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
                waiting = bits(_pairs_with(search, block[at])[0])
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
    program: Program,
    registers: np.ndarray,
    search: _Search,
    block: Floats,
    combine: int,
    totals: tuple,
) -> tuple:
    """Take a block into the sum and the count, or else into the least value."""
    total, count, unused = totals
    result, counted = _layout(program, program.result), splat(0)
    if combine <= MEAN:
        for at in range(len(block)):
            near = _pairs_with(search, block[at])[0]
            total += choose(near, _read(registers, result, at), doubles(0))
            counted += where(near, splat(1), 0)
    else:
        sign = doubles(1 if combine == MIN else -1)  # The greatest is the least of the negatives.
        for at in range(len(block)):
            near, value = _pairs_with(search, block[at])[0], _read(registers, result, at) * sign
            total = _minimum(total, choose(near, value, doubles(np.inf)))
    return total, count + doubles(counted), unused


@inline
def _weight(near: Lanes, value: Lanes) -> Lanes:
    """0 for a pair that does not count, or has no finite value, as when two share a spot."""
    return where(near & (abs(value) < np.inf), lesser(greater(value, -1e20), 1e20), 0)


@inline
def _add_forces(
    program: Program,
    registers: np.ndarray,
    search: _Search,
    block: Floats,
    velocity: Floats,
    own_velocity: tuple,
    totals: tuple,
) -> tuple:
    """Take a block into the x, y and z of the force."""
    x = y = z = splat(0)
    toward, matching = _layout(program, program.result), _layout(program, program.matching)
    for at in range(len(block)):
        near, (dx, dy, dz, squared), row = _pairs_with(search, block[at])
        pull = _weight(near, singles(_read(registers, toward, at)) / root(squared))
        x, y, z = multiply_add(pull, dx, x), multiply_add(pull, dy, y), multiply_add(pull, dz, z)
        if program.matching >= 0:
            share = _weight(near, singles(_read(registers, matching, at)))
            x = multiply_add(share, velocity[row, 0] - own_velocity[0], x)
            y = multiply_add(share, velocity[row, 1] - own_velocity[1], y)
            z = multiply_add(share, velocity[row, 2] - own_velocity[2], z)
    return totals[0] + doubles(x), totals[1] + doubles(y), totals[2] + doubles(z)


@inline
def _finished(combine: int, totals: tuple) -> tuple:
    """A mean from its sum and count, a maximum, or a force that is scaled down to `_STRONGEST`."""
    x, y, z = totals
    if combine == MEAN:
        return x / greater(y, doubles(1)), y, z
    if combine == MAX:
        return doubles(0) - x, y, z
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
    registers = registers[(64 - registers.ctypes.data % 64) // 8 :]  # Packs on cache lines.
    first_own = FIRST_FREE + len(program.constants)
    for number in range(len(program.constants)):
        _write(registers, FIRST_FREE + number, 0, doubles(program.constants[number]))
    of_nobody = np.inf if MIN <= combine <= MAX else 0.0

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
            search = _Search(grid, cluster, period, reach)
            for begins in range(0, candidates, _BLOCK):
                block = found[begins : min(begins + _BLOCK, candidates)]
                _evaluate(program, registers, search, block, inputs)
                if combine == FORCE:
                    own_velocity = gather_triples(velocity, rows)
                    totals = _add_forces(
                        program, registers, search, block, velocity, own_velocity, totals
                    )
                else:
                    totals = _add_values(program, registers, search, block, combine, totals)
        totals = _finished(combine, totals)
        for part in range(results.shape[1]):
            store_doubles(registers, 0, totals[part])
            for one in range(LANES):
                results[rows[one], part] = registers[one]
