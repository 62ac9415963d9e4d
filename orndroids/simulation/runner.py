"""Running a brain for some tribes: changing their states, and asking each state's behaviours."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from orndroids.base.columns import NO_STATE, STATE, Column
from orndroids.base.frame import Floats
from orndroids.brains.brain import Brain, StateChange, StateIndex
from orndroids.brains.machine import Machine
from orndroids.brains.state import TIMER_DRAW, State
from orndroids.flock.rules import RuleName
from orndroids.orns.data import Data
from orndroids.orns.group import Group
from orndroids.senses.sensors import ENTERED
from orndroids.simulation.moving import checked_vectors
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.environment import AvoidObstacles
from orndroids.steering.flock import Flock
from orndroids.steering.goals import Arrive
from orndroids.steering.patrol import Patrol
from orndroids.world.space import World

REASON = Column("reason", np.uint32)  # Why it entered its state, as a code that its brain reads.


class Owned(NamedTuple):
    """A behaviour, and the `owner` of the groups that it is handed."""

    behaviour: Behaviour
    owner: str = ""


@dataclass(frozen=True)
class RunnerSettings:
    """All that decides how a tribe thinks and steers. Tribes with equal ones share a runner."""

    brain: Brain
    steering: tuple[Behaviour, ...]  # Added to the states that have reflexes.
    user: tuple[Behaviour, ...]  # The answers to the lure, the threat and the visitor.


@dataclass(frozen=True)
class BoundState:
    """One state of one runner, which is what the state column numbers."""

    path: tuple[str, ...]  # The inner brains that lead to it, then its own name.
    state: State
    stack: "BehaviourStack"


class BrainRunner:
    """Runs one brain for some `tribes`. Its states are numbered from `first`."""

    def __init__(
        self,
        world: World,
        dt: float,
        tribes: tuple[int, ...],
        settings: RunnerSettings,
        library: Mapping[str, Brain],
        first: int,
    ) -> None:
        self.tribes, self.brain, self.library = tribes, settings.brain, library
        self._world, self._first = world, first
        self._uses = Counter[type]()
        self._steering = self._with_owners(settings.steering)
        self._user = self._with_owners(settings.user)
        self.states: dict[int, BoundState] = {}
        self.index = self._bind((), settings.brain)
        self.paths = [bound.path for bound in self.states.values()]

        states = [bound.state for bound in self.states.values()]
        dwell = np.array([round(state.min_dwell / dt) for state in states])
        self._dwell_ticks = dwell if dwell.any() else None
        # A machine with one state and no way out, such as a plain flock's, has nothing to decide.
        alone = len(states) == 1 and isinstance(settings.brain, Machine)
        self.decides = not (alone and type(states[0]) is State and not states[0].transitions)

    # Compiling.

    def _bind(self, path: tuple[str, ...], brain: Brain) -> StateIndex:
        """Number a brain's states, and then those of its inner brains."""
        first = self._first + len(self.states)
        index = StateIndex(".".join(path), brain, {})
        for number, (name, state) in enumerate(brain.states.items(), first):
            index.numbers[name] = number
            self.states[number] = BoundState((*path, name), state, self._stack(state))
        for name in brain.inner_brains():
            index.inner[name] = self._bind((*path, name), self.library[name])
        index.span = range(first, self._first + len(self.states))
        return index

    def _with_owners(self, behaviours: tuple[Behaviour, ...]) -> list[Owned]:
        """Number the second and later uses of each kind, so that they share no state."""
        owned = []
        for behaviour in behaviours:
            kind = _oldest_kind(type(behaviour))
            self._uses[kind] += 1
            owned.append(Owned(behaviour, str(self._uses[kind]) if self._uses[kind] > 1 else ""))
        return owned

    def _stack(self, state: State) -> "BehaviourStack":
        chosen = self._with_owners(state.steering)
        if state.reflexes:
            chosen += self._steering
            chosen += self._reflexes([behaviour for behaviour, _ in chosen])
        return BehaviourStack(_with_rules_joined(_with_lone_patrols(chosen)), self._user)

    def _reflexes(self, behaviours: list[Behaviour]) -> list[Owned]:
        """The avoidance of obstacles and of the boundary, unless the behaviours see to them."""
        covered: set[str] = set()
        for behaviour in behaviours:
            covered.update(behaviour.replaces_reflexes)
            if isinstance(behaviour, Flock) and "boundary" in behaviour.rules:
                covered.add("boundary")
        reflexes = []
        if self._world.shapes and "obstacles" not in covered:
            reflexes.append(Owned(AvoidObstacles()))
        if self._world.soft and "boundary" not in covered:
            reflexes.append(Owned(Flock(rules=("boundary",))))
        return reflexes

    # Running.

    def groups(self, data: Data) -> list[tuple[BoundState, Group]]:
        """Each state that has Orns in it, with them."""
        states = self.states
        if len(states) == 1:
            rows = data.orns.rows_of(self.tribes)
            return [(states[self._first], Group(data, rows))] if len(rows) else []
        occupied = data.rows_by_state().items()
        return [(states[each], Group(data, rows)) for each, rows in occupied if each in states]

    def first_states(self, data: Data) -> list[StateChange]:
        """The states for those who have none yet."""
        group = Group(data, data.orns.rows_of(self.tribes))
        return self._choose(group.where(group.get(STATE) == NO_STATE))

    def choose(self, data: Data) -> list[StateChange]:
        """This tick's changes, for those who have been in their state long enough."""
        group = Group(data, data.orns.rows_of(self.tribes))
        if self._dwell_ticks is not None:
            dwell = self._dwell_ticks.take(group.get(STATE) - self._first)
            group = group.where(group.tick - group.get(ENTERED) >= dwell)
        return self._choose(group)

    def _choose(self, group: Group) -> list[StateChange]:
        if not len(group):
            return []
        return [change for change in self.brain.choose(group, self.index) if len(change.group)]

    def change_state(self, data: Data, change: StateChange) -> None:
        """Have some Orns leave their states and enter another."""
        group = change.group
        old = group.get(STATE)
        for number in np.bincount(old[old != NO_STATE]).nonzero()[0].tolist():
            self.states[number].state.exit(group.where(old == number))
        group.set(STATE, change.number)
        if data.model.traits.row_of_state is not None:
            data.traits_changed()
        if self.decides:
            group.set(REASON, change.reason)
            group.set(ENTERED, group.tick)
            group.set(TIMER_DRAW, np.minimum(group.random("luck"), 1 - 1e-7))
        self.states[change.number].state.enter(group)

    def explain(self, orn: Group) -> tuple[frozenset[str], str]:
        """The nodes of the graph that lead to one Orn's state, and the reason it is there."""
        path = self.states[int(orn.get(STATE)[0])].path
        indexes = [self.index]
        for name in path[:-1]:
            indexes.append(indexes[-1].inner[name])
        reason = ""
        if self.decides:
            code = int(orn.get(REASON)[0])
            for index in indexes:
                reason = reason or index.brain.reason_text(code)
        lit = {".".join(path)}
        for depth, (name, index) in enumerate(zip(path, indexes, strict=True)):
            lit |= {".".join((*path[:depth], node)) for node in index.brain.path_to(name, reason)}
        return frozenset(lit), reason


def _oldest_kind(kind: type) -> type:
    """Its ancestor just below Behaviour. A subclass has that one's columns, so it counts as it."""
    for ancestor in reversed(kind.__mro__):
        if issubclass(ancestor, Behaviour) and ancestor is not Behaviour:
            return ancestor
    return kind


def _with_lone_patrols(chosen: list[Owned]) -> list[Owned]:
    """Where no rule holds a tribe together, a patrol that does not say is for each Orn alone."""
    if any(isinstance(each, Flock) and "cohesion" in each.rules for each, _ in chosen):
        return chosen
    settled = []
    for behaviour, owner in chosen:
        if isinstance(behaviour, Patrol) and behaviour.together is None:
            behaviour = behaviour.model_copy(update={"together": False})
        settled.append(Owned(behaviour, owner))
    return settled


def _with_rules_joined(chosen: list[Owned]) -> list[Owned]:
    """Join rules that are listed one by one into one Flock, so that they share a pass."""
    plain, others = [], []
    rules: list[RuleName] = []
    for owned in chosen:
        behaviour = owned.behaviour
        if type(behaviour) is Flock and behaviour.weight == 1 and behaviour.priority == 0:
            plain.append(owned)
            rules += behaviour.rules
        else:
            others.append(owned)
    if len(plain) < 2 or len(set(rules)) < len(rules):
        return chosen
    return [*others, Owned(Flock(rules=tuple(rules)))]


class BehaviourStack:
    """A state's behaviours, in tiers of equal priority. Those for the `user` are mostly dormant."""

    def __init__(self, own: Sequence[Owned], user: Sequence[Owned]) -> None:
        self.behaviours = _by_priority([*own, *user])
        self._priorities = list(dict.fromkeys(each.priority for each, _ in self.behaviours))
        self._own_order = _in_order_of_asking(own)
        self._whole_order = _in_order_of_asking([*own, *user])

    def wishes(self, data: Data, group: Group, applied: dict[str, Floats]) -> list[Floats]:
        """The (n, 3) force that each tier asks for, highest first.

        If the watched Orn is in the group, `applied` gets each force as the budget will leave it.
        """
        sensed = data.start.state
        user_acts = sensed.cursor_mode != "idle" or sensed.visitor is not None
        watch = None
        if data.watched_row >= 0 and data.watched_row in group.rows:
            watch = _ForceWatch(data, group)
        totals: dict[int, Floats] = {}  # By priority.
        for behaviour, owner in self._whole_order if user_acts else self._own_order:
            own = group if owner == group.owner else group.owned_by(owner)
            if not behaviour.applies_to(own):
                continue
            force: Any = checked_vectors(behaviour.force(own), group, "behaviour", behaviour)
            if watch:
                watch.add(behaviour, force)
            if behaviour.weight != 1:
                force = force * behaviour.weight
            priority = behaviour.priority
            totals[priority] = totals[priority] + force if priority in totals else force
        if watch:
            watch.report(applied)
        return [totals[priority] for priority in self._priorities if priority in totals]


def _by_priority(behaviours: Sequence[Owned]) -> list[Owned]:
    return sorted(behaviours, key=lambda owned: -owned.behaviour.priority)


def _in_order_of_asking(behaviours: Sequence[Owned]) -> list[Owned]:
    """Goals come first and avoiding obstacles last, since reflexes give way to goals."""

    def turn(owned: Owned) -> int:
        if isinstance(owned.behaviour, Arrive | Patrol):
            return 0
        return 2 if isinstance(owned.behaviour, AvoidObstacles) else 1

    return sorted(_by_priority(behaviours), key=turn)


class _ForceWatch:
    """Notes the forces on the watched Orn, and cuts each down as its budget will cut it."""

    def __init__(self, data: Data, group: Group) -> None:
        places = np.flatnonzero(group.rows == data.watched_row)
        self._data, self._place = data, places[0]
        self._budget = group.take(places).trait("motion", "max_force")[0]
        self._tiers: dict[int, list[tuple[str, Any]]] = {}  # Labelled forces, by priority.
        data.force_parts = {}

    def add(self, behaviour: Behaviour, forces: Floats) -> None:
        named = self._data.force_parts or {behaviour.kind.replace("_", " "): forces[self._place]}
        parts = self._tiers.setdefault(behaviour.priority, [])
        parts += [(label, part * behaviour.weight) for label, part in named.items()]
        self._data.force_parts = {}

    def report(self, applied: dict[str, Floats]) -> None:
        free, budget = self._data.model.world.free, self._budget
        for _, parts in sorted(self._tiers.items(), reverse=True):
            wanted = float(np.linalg.norm(sum(part for _, part in parts) * free))
            granted = min(budget / wanted, 1) if wanted else 1
            budget = max(budget - wanted, 0)
            for label, part in parts:
                applied[label] = applied.get(label, 0) + part * free * granted
