"""The neighbour pass, which hands every rule its sum over neighbours without listing any pairs.

In its kernel, an argument that is None is compiled away with the code that it guards. So a scene
pays for `local` cohesion and alignment, for `best` (the k nearest) and for `extras` (a field of
view, an inner radius, unit sums, joined tribes) only if it uses them. A point's label is its tribe.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import MIN_LENGTH
from orndroids.flock.grid import (
    LABEL,
    VX,
    VY,
    VZ,
    Grid,
    GridScratch,
    PointGroup,
    SearchScratch,
    cluster_values,
    find_candidates,
    first_cluster,
    next_cluster,
    offsets_to,
    scratch_for,
    sort_into_tubes,
)
from orndroids.flock.rules import (
    ALIGNMENT_SUM,
    COHESION_SUM,
    DODGE_SUM,
    MAX_NEAREST,
    NEAREST,
    RADIUS,
    SEPARATION_SUM,
    WHOLE_TRIBE,
    separation_push,
)
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Records
from orndroids.jit.simd import (
    LANES,
    Lanes,
    bits,
    gather,
    gather_triples,
    greater,
    greatest,
    lane,
    lane_numbers,
    lesser,
    load,
    lowest_bit,
    multiply_add,
    prefetch,
    root,
    scatter_triples,
    splat,
    store,
    where,
)
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import f32, i64, random_direction, u32

if TYPE_CHECKING:
    from orndroids.orns.data import Data

# What the pass reads of each rule. REACH and INNER are squared distances, and RANK is 0 for a
# radius. OWN is separation's radius, alignment's `include_self`, or whether dodge must part Orns.
REACH, RANK, INNER, COSINE, UNIT, OWN = range(6)
_SAME_SPOT = f32(1e-12)  # A squared distance too small to give a direction.
_MARGIN = 1.1  # How far beyond last time's k-th nearest to look first.
_SAMPLE = 256  # Orns that stand for all in choosing the width of the grid's tubes.
_LAST_REACH = Column("last_reach")  # Of the k nearest. It saves time, and changes no result.
_NO_STREAM = False, np.uint64(0)
_UNUSED = np.zeros(0, np.float32)


def neighbour_sums(data: "Data") -> Floats:
    """(4, N, 3) sums over the neighbours as they were at the start, by the rules in force."""
    model, scratch = data.model, data.scratch.sums
    plan, index = model.traits.neighbour_pass, model.traits.rows_for(data.orns)
    bodies, guess, count = data.start.bodies, data.state.nearest_guess, len(index)
    if scratch.sums.shape[1] != count:
        scratch.sums = np.empty((4, count, 3), np.float32)
    grid = plan.grid(bodies, index, guess, model.world.period, scratch.grid)

    counts, last_reach = plan.counts, _UNUSED
    if plan.by_rank:
        counts = plan.counts_with_mates(data.orns.counts(len(model.homes)))
        last_reach = data.orns.writable(_LAST_REACH)
    needs = plan.rules, index, plan.listed, counts
    shared = grid[:], bodies[:], needs, model.worlds, guess, last_reach, scratch.sums
    parallel_for(_sum_chunk, count, data, plan, grid, shared, grain=1024, chunks=5)
    if plan.by_rank:
        data.state.nearest_guess = max(1.2 * _usual(_sample(last_reach)), MIN_LENGTH)
    return scratch.sums


def _sum_chunk(
    start: int, stop: int, data: "Data", plan: "NeighbourPass", grid: Grid, shared: tuple
) -> None:
    """Run the kernel with scratch that no other thread has. The first chunk's is kept."""
    found, runs = data.scratch.sums.grid.for_search(grid) if start == 0 else scratch_for(grid)
    best = np.empty(MAX_NEAREST * LANES, np.float32) if plan.by_rank else None
    local, extras = plan.local, plan.extras
    # Random draws are seldom needed, so their key is made only if the kernel stops for it.
    rest = _sum_neighbours(start, stop, found, runs, best, local, extras, _NO_STREAM, *shared)
    if rest < stop:
        stream = True, data.stream("same spot")
        _sum_neighbours(rest, stop, found, runs, best, local, extras, stream, *shared)


def rows_in_order_of_place(data: "Data") -> Integers:
    """(N,) the rows in the order in which the pass goes through them."""
    traits, guess, period = data.model.traits, data.state.nearest_guess, data.model.world.period
    return traits.neighbour_pass.grid(data.bodies, traits.rows_for(data.orns), guess, period).order


class SumsScratch:
    """The pass's arrays, which are kept from tick to tick."""

    def __init__(self) -> None:
        self.sums = np.empty((4, 0, 3), np.float32)
        self.grid = GridScratch()


class NeighbourPass:
    """What the pass must do for a table of traits. `avoids` and `joins` are (tribes, tribes)."""

    def __init__(self, table: Records, avoids: np.ndarray, joins: np.ndarray) -> None:
        tribes = len(avoids)
        lists = np.array([~avoids.T & ~np.eye(tribes, dtype=bool), joins.T])
        self.listed = np.argsort(~lists, axis=2, kind="stable").astype(np.float32)
        self.counts = np.vstack([lists.sum(axis=2), np.zeros(tribes)]).astype(np.float32)
        self._mates = joins + np.eye(tribes, dtype=int) if joins.any() else None

        self.rules = rules = _read_rules(table)
        self._radii = np.sqrt(rules[:, REACH].max(axis=0)).clip(MIN_LENGTH)
        self._widest = float(self._radii.max())
        self._all_alike = bool(self._radii.min() == self._widest)

        used = (rules[:, REACH] > 0) | (rules[:, RANK] > 0)
        special = (rules[:, COSINE] > -2) | (rules[:, UNIT] + rules[:, INNER] > 0)
        self.by_rank = bool(rules[:, RANK].any())
        self.local = True if used[[COHESION_SUM, ALIGNMENT_SUM]].any() else None
        self.extras = True if joins.any() or (special & used)[:DODGE_SUM].any() else None

    def grid(
        self,
        bodies: Bodies,
        index: Integers,
        guess: float,
        period: float,
        scratch: GridScratch | None = None,
    ) -> Grid:
        """Tubes that suit nearly everyone, so that a few far-sighted Orns slow nobody down.

        `index` is each Orn's row of the table, and `guess` how far off the k nearest lie.
        """
        width = self._widest if self._all_alike else _usual(self._radii.take(_sample(index)))
        if self.by_rank:
            width = max(width, guess)
        velocity = bodies.velocity if self.local else None
        return sort_into_tubes(bodies.position, bodies.tribe, width, period, velocity, scratch)

    def counts_with_mates(self, members: Integers) -> Floats:
        """`counts`, with how many tribe-mates an Orn has, given how many each tribe has."""
        counts = self.counts.copy()
        counts[2] = (members if self._mates is None else self._mates @ members) - 1
        return counts


def _read_rules(table: Records) -> Floats:
    """(4, 6, rows) what the pass reads of each rule. One that needs no neighbours reaches -1."""
    rules = np.zeros((4, 6, len(table)), np.float32)
    for place, name in (
        (COHESION_SUM, "cohesion"),
        (ALIGNMENT_SUM, "alignment"),
        (SEPARATION_SUM, "separation"),
    ):
        rule, into = table[name], rules[place]
        kind = np.where(rule["enabled"], rule["neighbourhood"], -1)
        narrowed = (kind == RADIUS) & (rule["field_of_view"] < 360)
        if place == SEPARATION_SUM:
            kind[kind == WHOLE_TRIBE] = RADIUS  # Beyond that, nobody pushes.
        else:
            into[INNER] = rule["inner_radius"] ** 2
        into[REACH] = np.where(kind == RADIUS, rule["radius"] ** 2, -1)
        into[RANK] = np.where(kind == NEAREST, rule["nearest"], 0)
        into[COSINE] = np.where(narrowed, np.cos(np.radians(rule["field_of_view"]) / 2), -2)
        into[UNIT] = rule["normalise"]
    rules[DODGE_SUM, REACH] = np.where(table["dodge"]["enabled"], table["dodge"]["radius"] ** 2, 0)
    rules[ALIGNMENT_SUM, OWN] = table["alignment"]["include_self"]
    rules[SEPARATION_SUM, OWN] = table["separation"]["radius"]
    rules[DODGE_SUM, OWN] = table["separation"]["enabled"] == 0
    return rules


def _sample(column: np.ndarray) -> np.ndarray:
    return column[:: len(column) // _SAMPLE + 1]


def _usual(lengths: np.ndarray) -> float:
    """The 90th percentile."""
    return float(np.sort(lengths)[len(lengths) * 9 // 10])


# The kernel. It works on a cluster of Orns at once, with a lane of each pack for each.


class _Needs(NamedTuple):
    """What the rules need of the pass."""

    rules: Floats  # (4, 6, rows of the traits)
    index: Integers  # type: ignore[assignment]  # (N,) each Orn's row of the traits
    # (2, tribes, tribes) for each tribe, first those that do not dodge it; and those that join it.
    listed: Floats
    # (3, tribes) the lengths of those two lists, and how many tribe-mates each of its Orns has.
    counts: Floats


@inline
def _among(cluster: PointGroup, needs: _Needs, which: int, tribe: float, among: Lanes) -> Lanes:
    """Add to a mask the lanes whose tribes are on one of a tribe's lists."""
    for listed in needs.listed[which, u32(tribe), : u32(needs.counts[which, u32(tribe)])]:
        among |= cluster.label == listed
    return among


@inline
def _are_mates(grid: Grid, place: float, cluster: PointGroup, needs: _Needs, extras: bool) -> Lanes:
    label = grid.points[LABEL, u32(place)]
    mates = cluster.label == label
    if extras is not None:
        mates = _among(cluster, needs, 1, label, mates)
    return mates & (cluster.place != place)


@inline
def _rank(
    grid: Grid, cluster: PointGroup, near: tuple, needs: _Needs, best: Floats, extras: bool
) -> None:
    """Fill `best`, a pack for each rank, with the least squared distances to tribe-mates."""
    found, period = near
    for at in range(0, len(best), LANES):
        store(best, at, splat(np.inf))
    for place in found:
        squared = offsets_to(grid, u32(place), cluster, period)[3]
        carried = where(_are_mates(grid, place, cluster, needs, extras), squared, np.inf)
        for at in range(0, len(best), LANES):
            held = load(best, at)
            store(best, at, lesser(carried, held))
            carried = greater(carried, held)


@inline
def _at_rank(best: Floats, rank: Lanes, otherwise: Lanes) -> Lanes:
    """Each lane's squared distance to its k-th nearest, or `otherwise` where its rank is 0."""
    for at in range(i64(greatest(rank))):
        otherwise = where(rank == at + 1, load(best, at * LANES), otherwise)
    return otherwise


@inline
def _view(rule: Floats, entries: Integers, heading: tuple) -> tuple:
    """Each lane's heading, the limits of what it sees, and whether it sums unit vectors."""
    inner, least_cosine = gather(rule[INNER], entries), gather(rule[COSINE], entries)
    return heading, inner, least_cosine, gather(rule[UNIT], entries) > 0


@inline
def _in_view(offsets: tuple, distance: Lanes, view: tuple) -> Lanes:
    x, y, z, squared = offsets
    heading, inner, least_cosine, _ = view
    ahead = x * heading[0] + y * heading[1] + z * heading[2]
    return (ahead >= distance * least_cosine) & (squared >= inner)


@inline
def _inverse_length(x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    return 1 / (root(x * x + y * y + z * z) + 1e-12)


@inline
def _added(sums: tuple, weight: Lanes, x: Lanes, y: Lanes, z: Lanes) -> tuple:
    return (
        multiply_add(weight, x, sums[0]),
        multiply_add(weight, y, sums[1]),
        multiply_add(weight, z, sums[2]),
    )


@inline
def _sum_cluster(
    grid: Grid,
    cluster: PointGroup,
    near: tuple,
    reach: tuple,
    needs: _Needs,
    lanes: tuple,
    bodies: Bodies,
    sums: Floats,
    local: bool,
    extras: bool,
) -> int:
    """Store the cluster's sums. Returns the bits of those that share their spot with anyone."""
    found, period = near
    rows, entries = lanes
    rules, points = needs.rules, grid.points
    if extras is not None:
        heading = gather_triples(bodies.heading, rows)
        pulled = _view(rules[COHESION_SUM], entries, heading)
        led = _view(rules[ALIGNMENT_SUM], entries, heading)
        pushed = _view(rules[SEPARATION_SUM], entries, heading)
    radius, none, one = gather(rules[SEPARATION_SUM, OWN], entries), splat(0), splat(1)
    offset = flow = apart = dodge = none, none, none
    pulling = leading = on_spot = none
    for candidate in found:
        place = u32(candidate)
        offsets = offsets_to(grid, place, cluster, period)
        x, y, z, squared = offsets
        mates, distance = _are_mates(grid, candidate, cluster, needs, extras), root(squared)
        closeness = where(squared >= _SAME_SPOT, 1 / distance, 0)
        on_spot = where(squared >= _SAME_SPOT, on_spot, on_spot + 1)

        # Separation.
        counted = mates & (squared <= reach[SEPARATION_SUM])
        push = separation_push(radius, closeness)
        if extras is not None:
            counted &= _in_view(offsets, distance, pushed)
            push = where(pushed[3], closeness, push)
        apart = _added(apart, where(counted, greater(push, 0), 0), x, y, z)

        # Dodge.
        strangers = (cluster.label != points[LABEL, place]) & (squared < reach[DODGE_SUM])
        if bits(strangers):
            heedless = _among(cluster, needs, 0, points[LABEL, place], none > 0)
            dodge = _added(dodge, where(heedless, none, where(strangers, closeness, 0)), x, y, z)

        if local is not None:
            # Cohesion.
            counted, scale = mates & (squared <= reach[COHESION_SUM]), one
            if extras is not None:
                counted &= _in_view(offsets, distance, pulled)
                scale = where(pulled[3], closeness, 1)
            offset = _added(offset, where(counted, scale, 0), x, y, z)
            pulling += where(counted, one, 0)

            # Alignment.
            x, y, z = splat(points[VX, place]), splat(points[VY, place]), splat(points[VZ, place])
            counted = mates & (squared <= reach[ALIGNMENT_SUM])
            if extras is not None:
                counted &= _in_view(offsets, distance, led)
                scale = where(led[3], _inverse_length(x, y, z), 1)
            flow = _added(flow, where(counted, scale, 0), x, y, z)
            leading += where(counted, one, 0)

    scatter_triples(sums[SEPARATION_SUM], rows, (-apart[0], -apart[1], -apart[2]))
    scatter_triples(sums[DODGE_SUM], rows, (-dodge[0], -dodge[1], -dodge[2]))
    if local is not None:
        share = 1 / greater(pulling, 1)
        scatter_triples(
            sums[COHESION_SUM], rows, (offset[0] * share, offset[1] * share, offset[2] * share)
        )
        # An Orn that is alone follows itself, and so is not steered.
        x, y, z = (
            cluster_values(points[VX], cluster),
            cluster_values(points[VY], cluster),
            cluster_values(points[VZ], cluster),
        )
        selves = gather(rules[ALIGNMENT_SUM, OWN], entries)
        weight = where(leading > 0, selves, 1)
        if extras is not None:
            weight = where(led[3], selves * _inverse_length(x, y, z), weight)
        flow, share = _added(flow, weight, x, y, z), 1 / greater(leading + selves, 1)
        scatter_triples(
            sums[ALIGNMENT_SUM], rows, (flow[0] * share, flow[1] * share, flow[2] * share)
        )
    return bits(on_spot > 1)


@kernel
def _sum_neighbours(
    start: int,
    stop: int,
    found: Floats,
    runs: Integers,
    best: Floats,
    local: bool,
    extras: bool,
    optional_stream: tuple[bool, np.uint64],
    grid_arrays: tuple,
    body_arrays: tuple,
    needs_arrays: tuple,
    worlds: Records,
    guess: float,
    last_reach: Floats,
    sums: Floats,
) -> int:
    """Fill the (4, N, 3) sums for the clusters that begin at the places from `start` to `stop`.

    `last_reach` keeps how far each Orn's k-th nearest lay, for which `guess` stands in at first.
    Returns `stop`, or else the place of the first cluster that needs a stream and has none.
    """
    has_stream, stream = optional_stream
    grid, bodies, needs = Grid(*grid_arrays), Bodies(*body_arrays), _Needs(*needs_arrays)
    scratch, world, rules = SearchScratch(found, runs), worlds[0], needs.rules
    rows, entries, tribes = lane_numbers(), lane_numbers(), lane_numbers()
    tube, first = first_cluster(grid, start)
    while first < stop:
        cluster, tube, last = next_cluster(grid, tube, first)
        for one in range(LANES):
            rows[one] = grid.order[u32(first + one if first + one < last else first)]
            entries[one] = needs.index[rows[one]]
            prefetch(needs.index, grid.order[u32(min(last + one, len(grid.order) - 1))])
            for which in range(SEPARATION_SUM if local is None else 0, DODGE_SUM + 1):
                prefetch(sums[which], rows[one])

        # The squared distances within which to look for tribe-mates (`alike`) and for others.
        offset = gather(rules[COHESION_SUM, REACH], entries)
        flow = gather(rules[ALIGNMENT_SUM, REACH], entries)
        apart = gather(rules[SEPARATION_SUM, REACH], entries)
        wary = gather(rules[DODGE_SUM, REACH], entries)
        alike, unlike = greater(greater(offset, flow), greater(apart, _SAME_SPOT)), wary
        if best is not None:
            for one in range(LANES):
                tribes[one] = bodies.tribe[rows[one]]
            mates = gather(needs.counts[2], tribes)
            ranks = (
                lesser(gather(rules[COHESION_SUM, RANK], entries), mates),
                lesser(gather(rules[ALIGNMENT_SUM, RANK], entries), mates),
                lesser(gather(rules[SEPARATION_SUM, RANK], entries), mates),
            )
            deepest, hint = greater(greater(ranks[0], ranks[1]), ranks[2]), gather(last_reach, rows)
            hint = where(hint > 0, hint * _MARGIN, guess)
            alike = where(deepest > 0, greater(alike, hint * hint), alike)

        # For the k nearest, widen the search until every lane has found enough.
        while True:
            unlike = greater(wary, _SAME_SPOT) if extras is None else greater(wary, alike)
            count, period = find_candidates(grid, cluster, alike, unlike, scratch)
            near = found[:count], period
            if best is None:
                break
            _rank(grid, cluster, near, needs, best[: i64(greatest(deepest)) * LANES], extras)
            needed = _at_rank(best, deepest, splat(0))
            if not bits(needed > alike):
                offset, flow = _at_rank(best, ranks[0], offset), _at_rank(best, ranks[1], flow)
                apart = _at_rank(best, ranks[2], apart)
                for one in range(LANES):
                    last_reach[rows[one]] = lane(root(needed), one)
                break
            alike = where(needed > alike, lesser(needed, alike * 3), alike)

        reach = offset, flow, apart, wary
        lanes = rows, entries
        shared = _sum_cluster(grid, cluster, near, reach, needs, lanes, bodies, sums, local, extras)

        # Orns on one spot have no direction in which to part, so each gets a random one.
        shared &= (1 << (last - first)) - 1
        if shared and not has_stream:
            return first
        while shared:
            one = lowest_bit(shared)
            shared &= shared - 1
            parting = sums[DODGE_SUM if rules[DODGE_SUM, OWN, entries[one]] else SEPARATION_SUM]
            escape = random_direction(stream, bodies.id[rows[one]], world)
            store(parting, rows[one], load(parting, rows[one]) + escape)
        first = last
    return stop
