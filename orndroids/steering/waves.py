"""Turns and rolls that one Orn starts, and that travel through its tribe by copying.

Each Orn keeps a row of numbers about the last wave to reach it: when that wave started, when it
arrived, and then its message. Only a newer wave is copied, so none can come round again.
"""

import math
from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from orndroids.base import rng
from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.orientation import level_up
from orndroids.base.settings import Length, Point, Seconds, Span, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, TraitRows
from orndroids.jit.simd import Vec, load, store, vec
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import length, shortest, traits_of, u32
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Behaviour, blank_forces
from orndroids.steering.cells import Cells, UsesCells, cells_of
from orndroids.steering.wanders import TurnAngles

STARTED, ARRIVED, MESSAGE = range(3)
_NEVER = -1e9  # seconds

# The last wave to reach each Orn. A turn's message is a bearing, and a roll's is its side.
TURN = Column("turn_wave", np.float64, (5,), (_NEVER, _NEVER, 0, 0, 0), resets="scatter")
_ROLL = Column("roll_wave", np.float64, (3,), (_NEVER, _NEVER, 0), resets="scatter")

_QUORUM = 0.6  # The share of a tribe that must have copied one turn before the next starts.


def _speed_setting(default: float) -> float:
    return setting(default, "How fast it is passed on.", unit="units/s", ge=1e-4, le=1e6)


class _Wave(UsesCells, Behaviour):
    column: ClassVar[Column]
    speed: float

    def _waves_before(self, group: Group) -> np.ndarray:
        """Everyone's last wave, at the start of the tick."""
        return group.once(self.column, lambda everyone: everyone.get(self.column))

    def _spread(self, group: Group) -> dict[int, float]:
        """Copy waves from neighbours. Returns when each of the group's tribes started its last."""
        cells, bodies, world = cells_of(group, self.reach), group.bodies, group.world.record
        before = self._waves_before(group)
        first, sources = np.full((2, len(cells.centre)), -1, np.int32)
        _find_sources(cells, bodies, before, self.speed, world, first, sources)
        after = group.writable(self.column)
        newest = np.full(len(group.tribe_names), -np.inf)
        _copy_waves(
            cells, bodies, before, self.speed, world, sources, group.rows, group.time, after, newest
        )
        return {tribe: time for tribe, time in enumerate(newest.tolist()) if time >= _NEVER}

    def _start(self, group: Group, place: int, message: Iterable[float]) -> None:
        """Start a wave from the Orn at a place in the group."""
        group.writable(self.column)[group.rows[place]] = [group.time, group.time, *message]


class TurnWave(_Wave):
    """Now and then an Orn at the border picks a new bearing, and the rest copy it in turn.

    Examples
    --------
    >>> scene = Scene(numB=5000, steering=["separation", Sheet(), TurnWave(angle=(30, 90))])
    """

    column: ClassVar[Column] = TURN

    weight: float = setting(1.2, "How quickly it responds.", unit="1/s", ge=0, le=MAX_WEIGHT)
    speed: float = _speed_setting(31.0)
    interval: Span = setting(
        (2.0, 4.5), "Least and most time between turns; longer in a big tribe.", unit="s"
    )
    angle: TurnAngles = setting((30.0, 65.0), "Least and most turn, to either side.", unit="°")
    climb: float = setting(15.0, "The steepest climb or dive.", unit="°", ge=0, le=80)
    centre: Point = setting((0.0, 0.0, 0.0), "The roost, which turns favour.", unit="units")
    radius: Length | None = setting(
        None, "The roost's radius and depth. Omitted: a tenth of the world.", unit="units"
    )

    def force(self, group: Group) -> Floats:
        for tribe, started in self._spread(group).items():
            waited = group.time - started
            if waited < self.interval[0]:
                continue
            draws = rng.uniform(group.stream("turn wave"), np.array([tribe]), 5)[:, 0]
            if draws[0] * (self.interval[1] - waited) < group.dt:  # Uniform over the interval.
                self._start_turn(group.where(group.tribe == tribe), started, draws[1:])
        if group.time % 1 < group.dt:  # Once a second.
            self._forget_old_turns(group)
        floor = self.centre[1] - self._radius(group) if group.world.dimensions == 3 else -math.inf
        forces = blank_forces(group)
        parallel_for(
            _follow_bearings,
            len(group),
            group.rows,
            group.bodies,
            group.traits,
            group.writable(TURN),
            floor,
            forces,
        )
        return forces

    def _forget_old_turns(self, group: Group) -> None:
        """Without this, a straggler that no wave reaches would hold its last bearing for ever."""
        waves = group.writable(TURN)
        longest_wait = 2 * self.interval[1] + 4 * group.world.radius / self.speed
        is_old = waves[group.rows, ARRIVED] < group.time - longest_wait
        waves[group.rows[is_old], :MESSAGE] = _NEVER

    def _radius(self, group: Group) -> float:
        return self.radius or group.world.radius / 5

    def _start_turn(self, tribe: Group, started: float, draws: np.ndarray) -> None:
        """Start a tribe's next turn, unless the one that `started` last is still spreading."""
        size_draw, side_draw, climb_draw, starter_draw = draws
        last = tribe.get(TURN)
        copied = last[:, STARTED] == started
        followed = copied.mean() >= _QUORUM and started > _NEVER
        stalled_before = tribe.time - self.reach / self.speed - 1  # As at a split in the tribe.
        if not followed and last[copied, ARRIVED].max() > stalled_before:
            return
        world, position = tribe.world, tribe.position
        offsets = world.shortest(position - position[0])
        home = world.shortest(np.array(self.centre) - position[0] - offsets.mean(axis=0))
        bearing = last[copied.argmax(), MESSAGE:] if followed else tribe.heading.mean(axis=0)

        up = level_up(world.settings.plane).astype(float)
        left = np.cross(up, bearing + np.array([1e-9, 0, 0]))
        left /= np.linalg.norm(left)
        ahead = np.cross(left, up)
        home = home / self._radius(tribe) + 0.25 * up  # There is more space above than below.
        # The further from the roost it is heading, the likelier it is to turn that way.
        toward = math.atan2(home @ left, home @ ahead)
        urge = min(math.hypot(home @ left, home @ ahead), 1) * min(2 * abs(toward), 1)
        turn = math.copysign(math.radians(np.interp(size_draw, (0, 1), self.angle)), toward)
        if 2 * side_draw - 1 >= urge:
            turn = -turn
        slope = 0.0
        if world.dimensions == 3:
            rise = np.clip(2.4 * climb_draw - 1.2 + 2 * home @ up - 2 * bearing @ up, -1, 1)
            slope = math.tan(math.radians(self.climb) * rise)
        bearing = ahead * math.cos(turn) + left * math.sin(turn) + up * slope

        # Not quite the outermost starts it, since that may be a straggler whom nobody sees.
        around = math.tau * starter_draw
        outward = ahead * math.cos(around) + left * math.sin(around)
        rank = len(tribe) // 100
        starter = np.argpartition(offsets @ outward, rank)[rank]
        self._start(tribe, int(starter), bearing / np.linalg.norm(bearing))


@kernel
def _follow_bearings(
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

    Below the height `floor`, it also climbs.
    """
    for place in range(start, stop):
        row = rows[place]
        bearing = vec(waves[row, MESSAGE], waves[row, MESSAGE + 1], waves[row, MESSAGE + 2])
        pull = bearing * traits_of(traits, row).cruise.speed - load(bodies.velocity, row)
        pull += vec(0, min(max(floor - bodies.position[row, 1], 0), 12) * 0.8, 0)
        store(forces, place, pull if waves[row, STARTED] > _NEVER else vec(0, 0, 0))


class RollWave(_Wave):
    """The Orn nearest a threat rolls and sidesteps, and the rest copy it: a dark wave of wings.

    Examples
    --------
    >>> prey = Tribe(relations={"falcon": "flee"}, steering=["flock", RollWave(within=8)])
    >>> scene = Scene(numB=2000, tribes=[prey, Tribe(name="falcon", count=1)])
    """

    column: ClassVar[Column] = _ROLL

    weight: float = setting(6.0, "The sidestep.", unit="units/s²", ge=0, le=MAX_WEIGHT)
    speed: float = _speed_setting(15.0)
    within: Length = setting(10.0, "How near a threat in sight must come.", unit="units")
    interval: Seconds = setting(1.2, "The least time between waves.", unit="s")
    angle: float = setting(80.0, "How far it rolls.", unit="°", ge=0, le=180)
    duration: float = setting(
        0.55, "How long a roll takes, over and back.", unit="s", ge=0.01, le=1e3
    )
    lifetime: float = setting(7.0, "How long a wave takes to die away.", unit="s", ge=0.01, le=1e6)

    def applies_to(self, group: Group) -> bool:
        alive = self._waves_before(group)[:, STARTED].max() > group.time - self.lifetime
        return alive or group.sense("threat_distance").min() < self.within

    def force(self, group: Group) -> Floats:
        threat = group.sense("threat_distance")
        alarmed = threat.min() < self.within
        for tribe, started in self._spread(group).items():
            if alarmed and group.time - started >= self.interval:
                first = int(np.where(group.tribe == tribe, threat, np.inf).argmin())
                if threat[first] < self.within and group.tribe[first] == tribe:
                    side = group.take(np.array([first])).random("roll wave")[0] - 0.5
                    self._start(group, first, [math.copysign(1, side)])

        waves = group.writable(_ROLL)
        forces = np.zeros((len(group), 3), np.float32)
        places = np.flatnonzero(waves[:, ARRIVED].take(group.rows) > group.time - self.duration)
        if len(places):
            rolling = group.take(places)
            started, arrived, side = waves.take(rolling.rows, axis=0).T
            strength = np.maximum(1 - ((group.time - started) / self.lifetime) ** 2, 0)
            share = strength * np.sin((group.time - arrived) * (math.pi / self.duration)) ** 2
            rolling.roll = (1 - share) * rolling.roll + share * side * self.angle
            # The cross product with up, as a matrix, which is quicker than np.cross.
            x, y, z = level_up(group.world.settings.plane)
            right = rolling.heading @ np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
            forces[places] = right * (share * side)[:, None]
        return forces


# Passing waves on.


@kernel
def _find_sources(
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
def _copy_waves(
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


@inline
def _arrival(waves: np.ndarray, source: int, offset: Vec, speed: float, world: Record) -> float:
    """The time at which the wave in one row will have crossed an offset."""
    return waves[source, ARRIVED] + length(shortest(offset, world)) / speed
