"""Contacts: keeping solid Orns out of one another, and their radius away from obstacles.

After everyone has moved, overlaps are relaxed in passes. In each pass every body moves at once, by
a share of its overlaps and of its last move. What that adds to a step is added to the velocity,
so a crowd that presses together comes to rest.

A pair's gap is the distance between their centres, as a share of the sum of their radii.
"""

import math
from typing import NamedTuple

import numpy as np

from orndroids.base import rng
from orndroids.base.columns import ACCELERATION, POSITION, VELOCITY
from orndroids.base.errors import InputError, notify_once
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import MIN_LENGTH
from orndroids.flock import grid as grids
from orndroids.flock.grid import Grid, SearchScratch
from orndroids.flock.scatter import SOLID_SPACING
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Record, Records, TraitRows
from orndroids.jit.simd import (
    LANES,
    Lanes,
    Vec,
    bits,
    gather,
    gather_triples,
    greater,
    greatest,
    lane,
    lane_numbers,
    least,
    lesser,
    load,
    prefetch,
    root,
    rounded,
    scatter_triples,
    splat,
    store,
    vec,
    where,
    with_lane,
)
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import (
    JUST_UNDER,
    ONE,
    TINY,
    ZERO,
    dot,
    f32,
    i64,
    length,
    limited,
    random_direction,
    shortest,
    traits_of,
    u32,
)
from orndroids.orns.data import Data
from orndroids.orns.group import COASTING, Group, everyone
from orndroids.simulation.moving import SMOOTHING_SECONDS
from orndroids.world.obstacles import Obstacles, allowed_step
from orndroids.world.space import free_from_solids

_REACH = 1.12  # The gap within which pairs are listed.
_FIXED_GAP = 0.97  # Two that both hold their places put up with this one.
_GOOD_GAP = 0.93  # Relaxing goes on until every gap is as wide.
_LEAST_GAP = 0.905  # No step may leave a narrower one.
_SHARE = 0.5  # Of an overlap, which the pair closes in one pass. Much more would jitter.
_MOMENTUM = 0.0, 0.2, 0.5  # In the first pass, the second and the rest. More, sooner, would ring.
_BRISK_MOMENTUM = *_MOMENTUM, 0.7  # Saves passes in a moving crowd, but would unsettle a pile.
_BRISK_STEP = 0.03  # Radii in a tick.
_FRICTION = 0.1  # The share of what contacts take from a velocity that also acts along them.
_GRIP = 3.0  # Radii/s², which any contact takes too, so that even a gentle crowd settles.
_MOST_GRIP = 0.04  # Of max_force, so that a weak Orn is not stuck.
_CREEP = 0.004  # Radii in a tick. Undoing so small a step keeps every gap above 0.9.
_BRACING = 5.0  # How many times its own weight a body gains from touching a wall.
_PASSES = 2, 48  # The fewest and the most in a step, if any bodies touch.
_LONG_RELAXATION = 200  # Passes, for bodies that were put too close together.
_LONGEST_STEP = 0.75  # Radii.
_MOST_SUBSTEPS = 24
_PRECISION = 2.0**18  # Pushes are whole parts of a radius, so their sum is the same in any order.


class NoRoom(InputError):
    """Solid bodies do not fit where they were put."""

    def __init__(self, radius: Floats) -> None:
        super().__init__(
            f"motion.radius: there is no room for {len(radius):,} solid Orns with a radius of up "
            f"to {radius.max():.3g}. Use fewer Orns, a smaller radius, or a larger world.size or "
            "spawn place."
        )


def solid_orns(data: Data) -> Group:
    """The group of those that have a radius."""
    group = everyone(data)
    if data.traits.table["motion"]["radius"].all():
        return group
    return group.where(group.trait("motion", "radius") > 0)


def keep_apart(data: Data, before: Floats) -> None:
    """Take the solid Orns' steps from (N, 3) `before` again, now with their contacts."""
    group = solid_orns(data)
    if not len(group):
        return
    contacts = Contacts(data, group)
    worlds, ends = data.model.worlds, contacts.position
    wished = data.scratch.array("wished steps", ends.shape)
    radii, brisk = _rewind(group.rows, before, contacts.radius, worlds, ends, wished)
    if brisk > len(group) / 2:
        contacts.momentum = _BRISK_MOMENTUM

    # Steps are cut into parts, or two could pass through each other.
    substeps = min(max(math.ceil(radii / _LONGEST_STEP), 1), _MOST_SUBSTEPS)
    if substeps > 1:
        wished /= substeps
    steps = wished
    for _ in range(substeps):
        steps = contacts.advance(steps)

    columns = group.writable(POSITION), group.writable(VELOCITY), group.writable(ACCELERATION)
    results = group.rows, before, ends, wished, steps, substeps, contacts.is_fixed
    parallel_for(_finish, len(group), *results, *group.traits, worlds, *columns)


class _Solids(NamedTuple):
    """The n solid bodies, as kernels read them."""

    position: Floats  # (n, 3)
    radius: Floats
    mobility: Floats  # Two bodies share an overlap in this proportion.
    wanted_gap: Floats
    rise: Floats  # 0 for one that is pushed only along the level, or else 1.
    id: Integers
    push: Floats  # (n, 3) from its overlaps.
    move: Floats  # (n, 3) the last, or one that it is given to make.
    gap: Floats  # Its narrowest.
    largest: float  # radius
    are_alike: bool  # Whether all have one radius and mobility, and every wanted_gap and rise is 1.


class Contacts:
    """The positions of a group of solid Orns, as they are moved apart. It changes no data.

    Perched Orns give way only to one another, and so do any that an (n,) mask says are `fixed`.
    """

    def __init__(self, data: Data, group: Group, fixed: np.ndarray | bool = False) -> None:
        model, count = data.model, len(group)
        self._world, self._worlds = model.world, model.worlds
        self._stream, self._scratch = group.stream("contacts"), data.scratch
        self.position = group.position
        self.radius = np.maximum(group.trait("motion", "radius"), MIN_LENGTH)  # Or sums overflow.

        is_perched = group.get(COASTING)
        if is_perched.any():
            is_perched &= ~group.velocity.any(axis=1)
        self.is_fixed = is_perched | fixed
        is_level = is_perched.copy()  # Or a crowd of walkers would heap up.
        for mover in model.walking_movers:
            is_level |= group.trait("motion", "mover") == mover
        mobility = 1 / (self.radius**2 + TINY)
        walls = model.world.footprint if model.walking_movers else model.world
        if walls.shapes:
            # Those beside a wall push harder, which breaks the arches that would clog a door.
            radii_off = walls.clearance(self.position * walls.free) / (self.radius + TINY)
            mobility /= 1 + _BRACING * np.clip(3 - 2 * radii_off, 0, 1)
        wanted_gap = np.ones(count, np.float32)
        if self.is_fixed.any():
            mobility[self.is_fixed] *= TINY
            wanted_gap[self.is_fixed] = _FIXED_GAP
        rise = (~is_level).astype(np.float32)
        push, move, self._origin, self._travel, self._travel_at_listing = self._scratch.array(
            "contact vectors", (5, count, 3)
        )
        self.gap, largest = np.zeros(count, np.float32), self.radius.max()
        are_alike = not (walls.shapes or (self.is_fixed | is_level).any() or np.ptp(self.radius))
        given = self.position, self.radius, mobility, wanted_gap, rise, group.id
        self._solids = _Solids(*given, push, move, self.gap, largest, are_alike)
        self._travel[:] = 0
        self.momentum: tuple[float, ...] = _MOMENTUM
        self._room = 16  # In the lists, for each body.

    def advance(self, steps: Floats) -> Floats:
        """Take (n, 3) steps as far as the contacts allow. Returns the steps as they were taken."""
        self._origin[:] = self.position
        self._solids.move[:] = steps
        self._travel[:] = 0
        self._move(are_given=True)
        if self._relax(*_PASSES) >= _LEAST_GAP or self._hold_back():
            return self._travel
        # They were too close before the step: a radius has grown, or an action has moved them.
        taken = self._travel.copy()
        self._solids.wanted_gap[self.gap == 0] = 1  # Even the perched must be nudged.
        if not self.part():
            notify_once(str(NoRoom(self.radius)))
        return taken

    def part(self, rounds: int = 50) -> bool:
        """Move apart bodies that were put anywhere. Returns whether they all found room."""
        self._thin_out()
        last_overlap = math.inf
        for _ in range(rounds):
            if self._relax(0, _LONG_RELAXATION) >= _LEAST_GAP:
                return True
            overlap = np.maximum(1 - self.gap, 0).sum(dtype=float)
            if overlap > 0.995 * last_overlap:
                break
            last_overlap = overlap
        return False

    @property
    def is_too_close(self) -> np.ndarray:
        """(n,) whether each body is nearer to another than it may be."""
        return self.gap < _LEAST_GAP

    def _relax(self, fewest: int, most: int) -> float:
        """Make some passes, and return the narrowest gap that is left."""
        self._list_pairs()
        gap = self._measure()
        for passes in range(most):
            if gap >= 1 or (gap >= _GOOD_GAP and passes >= fewest):
                break
            if self._move(self.momentum[min(passes, len(self.momentum) - 1)]) > _REACH - _GOOD_GAP:
                self._list_pairs()
            last_gap, gap = gap, self._measure()
            has_just_got_there = _GOOD_GAP - 0.015 < last_gap < _GOOD_GAP < gap
            if fewest and passes >= fewest and has_just_got_there:
                # Keep only as much of the last pass as was needed. A pile would shake if it got
                # a whole pass more in some ticks than in others.
                self._solids.move[:] *= (_GOOD_GAP - gap) / (gap - last_gap)
                self._move(are_given=True)
                return _GOOD_GAP
        return gap

    def _hold_back(self) -> bool:
        """Undo the steps of all who are too close, until none is. False if that does not help."""
        is_held = np.zeros(len(self.radius), bool)
        while (too_close := self.is_too_close & ~is_held).any():
            is_held |= too_close
            self.position[too_close], self._travel[too_close] = self._origin[too_close], 0
            if self._relax(0, 0) >= _LEAST_GAP:
                return True
        return False

    def _thin_out(self) -> None:
        """Spread out each heap of bodies, whose pairs would be too many to list."""
        world, solids, power = self._world, self._solids, self._world.dimensions
        if world.soft or world.period:
            width = 2 * world.radius + 2 * world.soft * float(self.radius.mean())
            if ((2 * _LEAST_GAP * self.radius.astype(float)) ** power).sum() > 1.5 * width**power:
                raise NoRoom(self.radius)
        pitch = SOLID_SPACING * float(np.median(self.radius))
        cells = np.floor(self.position / (3 * pitch)).astype(np.int64) @ [1, 1 << 21, 1 << 42]
        _, cell = np.unique(cells, return_inverse=True)
        bulk = np.minimum(SOLID_SPACING * self.radius / pitch, 1) ** power  # Small ones count less.
        crowd = np.bincount(cell, np.rint(256 * bulk))[cell] / 256
        in_heap = (crowd > 4 * 3**power) & ~self.is_fixed
        reach = 0.6 * pitch * crowd ** (1 / power) * in_heap
        reach *= rng.uniform(~self._stream, solids.id)[0] ** (1 / power)
        solids.move[:] = rng.directions(self._stream, solids.id, world.flat_axis) * reach[:, None]
        self._move(are_given=True)

    def _list_pairs(self) -> None:
        needed = self._fill_lists()
        if needed > 256:
            self._thin_out()
            needed = self._fill_lists()
        if needed > self._room:
            self._room = 2 * needed
            self._fill_lists()
        self._travel_at_listing[:] = self._travel
        self._solids.move[:] = 0
        self.gap[:] = _REACH

    def _fill_lists(self) -> int:
        """Returns the room that the lists need, which may be more than they have."""
        count, largest = len(self.radius), float(self._solids.largest)
        labels = np.arange(count, dtype=np.int32)
        # Tubes that are wider than the search hold rounder clusters, which share more neighbours.
        width = 1.9 * _REACH * (float(self.radius.mean()) + largest)
        scratch = self._scratch.contacts_grid
        self._grid = grid = grids.sort_into_tubes(
            self.position, labels, width, self._world.period, scratch=scratch
        )
        self._lists = lists = self._scratch.array("contact lists", (count * self._room,), np.uint32)

        def list_chunk(start: int, stop: int) -> int:
            return _list_near(
                start, stop, grids.scratch_for(grid), grid, self.radius, largest, lists
            )

        return max(parallel_for(list_chunk, count))

    def _measure(self) -> float:
        """Work out each body's gap and push. Returns the narrowest gap."""
        arguments = self._grid[:], self._lists, self._solids[:], self._worlds
        return min(parallel_for(_find_pushes, len(self.radius), *arguments))

    def _move(self, momentum: float = 0.0, are_given: bool = False) -> float:
        """Make the moves. Returns the most radii that any body is from where it was listed."""
        world, count = self._world, len(self.radius)
        is_wedged = np.zeros(count, bool)
        obstacles = world.obstacles if world.shapes else None
        arrays = self._solids[:], self._travel_at_listing, self._travel, is_wedged
        how = are_given, momentum, obstacles, self._worlds, self._stream
        drift = max(parallel_for(_make_moves, count, *arrays, *how))
        if are_given and is_wedged.any():
            wedged = self.position[is_wedged]
            free_from_solids(world, wedged, self.radius[is_wedged])
            self.position[is_wedged] = wedged
        return drift


# The kernels. Those that search go through the bodies a cluster at a time, as in flock/grid.py.
# A cluster's list begins at the room of its first place: a count, and then the bodies near it.


@kernel
def _rewind(
    rows: Integers, before: Floats, radius: Floats, worlds: Records, position: Floats, steps: Floats
) -> tuple[float, int]:
    """Undo and note each body's step. Returns the longest, in radii, and how many are brisk."""
    longest, brisk = ZERO, 0
    for body in range(len(rows)):
        origin = load(before, rows[body])
        step = shortest(load(position, body) - origin, worlds[0])
        store(position, body, origin)
        store(steps, body, step)
        squared = dot(step, step) / (radius[body] * radius[body] + TINY)
        longest = max(longest, squared)
        brisk += squared > _BRISK_STEP**2
    return math.sqrt(longest), brisk


@inline
def _members(grid: Grid, first: int, last: int, members: Integers) -> None:
    """Fill in the body of each lane. Spare lanes repeat the first, as a cluster's do."""
    for one in range(LANES):
        members[one] = grid.order[first + one if first + one < last else first]


@kernel
def _list_near(
    start: int,
    stop: int,
    scratch: SearchScratch,
    grid: Grid,
    radius: Floats,
    largest: float,
    lists: Integers,
) -> int:
    """List the bodies within `_REACH` of each cluster. Returns the room that a body needs."""
    tube, first = grids.first_cluster(grid, start)
    members, room, needed = lane_numbers(), len(lists) // len(radius), 0
    while first < stop:
        cluster, tube, last = grids.next_cluster(grid, tube, first)
        _members(grid, first, last, members)
        own = gather(radius, members)
        furthest = (own + largest) * _REACH
        squared = furthest * furthest
        candidates, period = grids.find_candidates(grid, cluster, squared, squared, scratch)
        count, spare = 0, (last - first) * room - 1
        for place in scratch.found[:candidates]:
            other = grid.order[u32(place)]
            reach = (own + radius[other]) * _REACH
            apart = grids.offsets_to(grid, u32(place), cluster, period)[3]
            if count < spare:
                lists[first * room + 1 + count] = other
            count += bits((apart < reach * reach) & (cluster.place != place)) != 0
        lists[first * room] = count
        if count > spare:
            needed = max(needed, count // (last - first) + 1)
        first = last
    return needed


@kernel
def _find_pushes(
    start: int, stop: int, grid_arrays: tuple, lists: Integers, solid_arrays: tuple, worlds: Records
) -> float:
    """Each body's narrowest gap, and the push of its overlaps. Returns the narrowest of all."""
    grid, solids = Grid(*grid_arrays), _Solids(*solid_arrays)
    tube, first = grids.first_cluster(grid, start)
    members, room, narrowest = lane_numbers(), len(lists) // len(solids.radius), splat(_REACH)
    while first < stop:
        while grid.starts[tube + 1] <= first:
            tube += 1
        last = min(first + LANES, i64(grid.starts[tube + 1]))
        prefetch(lists, (last + LANES) * room)
        listed = lists[first * room + 1 : first * room + 1 + lists[first * room]]
        if len(listed):
            _members(grid, first, last, members)
            push, gaps = _sum_overlaps(members, listed, solids, worlds[0])
            scatter_triples(solids.push, members, push)
            for one in range(LANES):
                solids.gap[members[one]] = lane(gaps, one)
            narrowest = lesser(gaps, narrowest)
        first = last
    return least(narrowest)


@inline
def _sum_overlaps(
    members: Integers, others: Integers, solids: _Solids, world: Record
) -> tuple[tuple, Lanes]:
    """Each lane's push, as a pack for each axis, and its narrowest gap."""
    own_x, own_y, own_z = gather_triples(solids.position, members)
    numbers = splat(0)
    for one in range(LANES):
        numbers = with_lane(numbers, one, members[one])
    radius, mobility, wanted, rise = splat(solids.largest), splat(1), splat(1), splat(1)
    if not solids.are_alike:
        radius, mobility = gather(solids.radius, members), gather(solids.mobility, members)
        wanted, rise = gather(solids.wanted_gap, members), gather(solids.rise, members)
    part, all_rise = greater(radius, TINY) * (1 / _PRECISION), least(rise) > 0
    scale, reach = mobility * _SHARE / part, (radius + solids.largest) * _REACH
    outermost = greater(greater(abs(own_x), abs(own_y)), abs(own_z))
    period = world.period if 2 * greatest(outermost + reach) > world.period else ZERO
    sum_x = sum_y = sum_z = splat(0)
    narrowest, nearest = splat(_REACH), reach
    for other in others:
        x = own_x - solids.position[other, 0]
        y = own_y - solids.position[other, 1]
        z = own_z - solids.position[other, 2]
        if period:  # Only for those near a face of the cube.
            x -= rounded(x * (ONE / period)) * period
            y -= rounded(y * (ONE / period)) * period
            z -= rounded(z * (ONE / period)) * period
        level = x * x + z * z
        distance = along = where(numbers == other, reach, root(level + y * y))
        if solids.are_alike:  # This is the usual case, and it needs only one division.
            nearest = lesser(distance, nearest)
            push = greater(radius * 2 - distance, 0) * (scale / 2) / (distance + TINY)
        else:
            width = radius + solids.radius[other]
            narrowest = lesser(distance / width, narrowest)
            if not all_rise:
                y, along = y * rise, where(rise > 0, distance, root(level))
            overlap = greater(width * wanted - distance, 0)
            push = overlap * scale / ((along + TINY) * (mobility + solids.mobility[other]))
        sum_x += rounded(x * push)
        sum_y += rounded(y * push)
        sum_z += rounded(z * push)
    if solids.are_alike:
        narrowest = nearest / (radius * 2)
    return (sum_x * part, sum_y * part, sum_z * part), narrowest


@inline
def _next_move(
    solids: _Solids, body: int, momentum: float, stream: np.uint64, world: Record
) -> Vec:
    """A body's push, and some of its last move. That dies with the push, or it would bounce."""
    push, radius, gap = load(solids.push, body), solids.radius[body], solids.gap[body]
    move = push + limited(load(solids.move, body) * momentum, 2 * length(push))
    # Two at one point, or one walker right over another, have no direction to be pushed in.
    is_free = solids.wanted_gap[body] == ONE
    if is_free and (gap == 0 or (gap < _LEAST_GAP and dot(push, push) == 0)):
        nudge = random_direction(stream, solids.id[body], world) * vec(1, solids.rise[body], 1)
        move += nudge * (0.01 * radius)
    return limited(move, radius)


@kernel
def _make_moves(
    start: int,
    stop: int,
    solid_arrays: tuple,
    travel_at_listing: Floats,
    travel: Floats,
    is_wedged: np.ndarray,
    are_given: bool,
    momentum: float,
    obstacles: Obstacles | None,
    worlds: Records,
    stream: np.uint64,
) -> float:
    """Move each body as far as obstacles allow: by its overlaps, unless the moves `are_given`.

    Returns the furthest that any is from where it was listed, in radii.
    """
    solids, world = _Solids(*solid_arrays), worlds[0]
    furthest = ZERO
    for body in range(start, stop):
        if not are_given and solids.gap[body] >= ONE:
            store(solids.move, body, vec(0, 0, 0))
            continue
        here, radius = load(solids.position, body), solids.radius[body]
        move = (
            load(solids.move, body)
            if are_given
            else _next_move(solids, body, momentum, stream, world)
        )
        move, is_wedged[body] = allowed_step(obstacles, here, move, radius, world)
        here = shortest(here + move, world)
        store(solids.position, body, here)
        store(solids.move, body, move)
        store(travel, body, load(travel, body) + move)
        drift = load(travel, body) - load(travel_at_listing, body)
        furthest = max(furthest, dot(drift, drift) / (radius * radius + TINY))
    return math.sqrt(furthest)


@kernel
def _finish(
    start: int,
    stop: int,
    rows: Integers,
    before: Floats,
    ends: Floats,
    wished: Floats,
    taken: Floats,
    substeps: int,
    is_fixed: np.ndarray,
    table: Records,
    index: Integers,
    worlds: Records,
    position: Floats,
    velocity: Floats,
    acceleration: Floats,
) -> None:
    """Give the Orns their bodies' positions, and what contacts did to the last substep."""
    traits, dt = TraitRows(table, index), worlds[0].dt
    felt = f32((1 - math.exp(-dt / SMOOTHING_SECONDS)) / dt)
    for body in range(start, stop):
        row, end = rows[body], load(ends, body)
        change = (load(taken, body) - load(wished, body)) * f32(substeps / dt)
        if dot(change, change) and not is_fixed[body]:
            old, motion = load(velocity, row), traits_of(traits, row).motion
            new = limited(old + change, motion.max_speed * JUST_UNDER)
            grip = min(_GRIP * motion.radius, _MOST_GRIP * motion.max_force)
            new -= limited(new, _FRICTION * length(change) + grip * dt)
            store(velocity, row, new)
            store(acceleration, row, load(acceleration, row) + (new - old) * felt)
            # Friction that stops a body holds it, or a crowd would creep for ever.
            crept = length(end - load(before, row))
            if dot(new, new) == 0 and crept < _CREEP * motion.radius:
                end = load(before, row)
        store(position, row, end)
