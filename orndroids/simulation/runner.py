"""A brain at work for some tribes: its states bound to their behaviours, and changes of state."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from orndroids.base.columns import NO_STATE, STATE, Column
from orndroids.base.errors import InputError
from orndroids.base.frame import Floats
from orndroids.brains.brain import Brain, StateChange, StateIndex
from orndroids.brains.machine import Machine
from orndroids.brains.state import TIMER_DRAW, State
from orndroids.jit.threads import parallel_for
from orndroids.orns.data import Tick
from orndroids.orns.group import Group
from orndroids.senses.sensors import ENTERED
from orndroids.simulation import moving
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.environment import AvoidObstacles
from orndroids.steering.flock import Flock
from orndroids.world.space import World

# Combining a state's behaviours, by weight and priority, within the force budget.


_FLOAT = np.dtype(np.float32)
Owned = tuple[Behaviour, str]  # A behaviour, and the `owner` of the groups that it is handed.


def checked_vectors(result: Any, group: Group, role: str, source: object) -> Floats:
    """A behaviour's or a mover's result, in the form that kernels trust."""
    vectors = np.asarray(result)
    if vectors.shape != (len(group.rows), 3) or vectors.dtype.kind not in "biuf":
        got = "None" if result is None else f"shape {vectors.shape}"
        fault = f"{got}; it must be numbers of shape ({len(group)}, 3)."
    else:
        if vectors.dtype is not _FLOAT or not vectors.flags.carray:
            with np.errstate(over="ignore"):
                vectors = np.array(vectors, np.float32, order="C")
        if all(parallel_for(moving.is_bounded, len(vectors), vectors, grain=1 << 17)):
            return vectors
        fault = f"NaN or infinity at {group.time:.2f} s. Look for a division by a zero length."
    raise InputError(f"The {role} {type(source).__name__} returned {fault}")


class BehaviourStack:
    """Behaviours that act together, in tiers of equal priority."""

    def __init__(self, behaviours: Iterable[Owned]) -> None:
        self.behaviours = sorted(behaviours, key=lambda each: -each[0].priority)
        self._tiers = [list(tier) for _, tier in groupby(self.behaviours, lambda b: b[0].priority)]

    def wishes(self, tick: Tick, group: Group, applied: dict[str, Floats]) -> list[Floats]:
        """The (n, 3) force that each tier asks for, highest first.

        If the watched Orn is in the group, `applied` gets each force as the budget will leave it.
        """
        watched: Any = (
            np.flatnonzero(group.rows == tick.watched_row) if tick.watched_row >= 0 else ()
        )
        budget = group.take(watched).trait("motion", "max_force")[0] if len(watched) else 0
        wishes: list[Any] = []
        for tier in self._tiers:
            total: Any = None
            parts: list[tuple[str, Any]] = []
            for behaviour, owner in tier:
                if not behaviour.applies_to(own := group.owned_by(owner)):
                    continue
                tick.force_parts = {}
                force = checked_vectors(behaviour.force(own), group, "behaviour", behaviour)
                for place in watched:
                    named = tick.force_parts or {behaviour.kind.replace("_", " "): force[place]}
                    parts += [(label, part * behaviour.weight) for label, part in named.items()]
                weighted: Any = force if behaviour.weight == 1 else force * behaviour.weight
                total = weighted if total is None else total + weighted
            if total is not None:
                wishes.append(total)
            if parts:
                wanted = float(np.linalg.norm(sum(part for _, part in parts) * tick.world.free))
                granted = min(budget / wanted, 1) if wanted else 1
                budget = max(budget - wanted, 0)
                for label, part in parts:
                    applied[label] = applied.get(label, 0) + part * tick.world.free * granted
        return wishes


def spend(group: Group, wishes: list[Floats], forces: Floats) -> None:
    """Add each wish to the group's rows of the (N, 3) `forces`, until `max_force` is used up."""
    rows = group.rows
    limits = group.traits, group.world.record, np.zeros(len(rows), np.float32)
    for wish in wishes:
        parallel_for(moving.spend, len(rows), rows, wish, *limits, forces)


REASON = Column("reason", np.uint32)  # Why it entered its state, as a code that its brain reads.


@dataclass(frozen=True)
class BoundState:
    """One state of one runner, which is what the state column numbers."""

    path: tuple[str, ...]  # The inner brains that lead to it, then its own name.
    state: State
    stack: BehaviourStack


@dataclass(frozen=True)
class RunnerSettings:
    """All that decides how a tribe thinks and steers. Tribes with equal ones share a runner."""

    brain: Brain
    steering: tuple[Behaviour, ...]  # Added to the states that have reflexes.
    always: tuple[Behaviour, ...]  # Added to every state.


class BrainRunner:
    """Runs one brain for some `tribes`. Its states are numbered from `first`."""

    def __init__(
        self,
        world: World,
        dt: float,
        tribes: tuple[int, ...],
        setup: RunnerSettings,
        library: Mapping[str, Brain],
        first: int,
    ) -> None:
        self.tribes, self.brain, self.library = tribes, setup.brain, library
        self.states: dict[int, BoundState] = {}
        self._world, self._first, self._uses = world, first, Counter[type]()
        self._steering, self._always = self._owned(setup.steering), self._owned(setup.always)
        self.index = self._bind((), setup.brain)
        states = [bound.state for bound in self.states.values()]
        self._dwell = np.array([round(state.min_dwell / dt) for state in states])
        # A plain flock has nothing to decide, and pays nothing for having a brain.
        alone = len(states) == 1 and isinstance(setup.brain, Machine)
        self._is_fixed = alone and type(states[0]) is State and not states[0].transitions

    def _bind(self, path: tuple[str, ...], brain: Brain) -> StateIndex:
        first = self._first + len(self.states)
        index = StateIndex(".".join(path), brain, {})
        for number, (name, state) in enumerate(brain.states.items(), first):
            index.numbers[name] = number
            self.states[number] = BoundState((*path, name), state, self._stack(state))
        for name in brain.inner_brains():
            index.inner[name] = self._bind((*path, name), self.library[name])
        index.span = range(first, self._first + len(self.states))
        return index

    def _owned(self, behaviours: tuple[Behaviour, ...]) -> list[Owned]:
        """Number the second and later uses of each kind, so that they share no state."""
        owned = []
        for behaviour in behaviours:
            # A subclass has its parent's columns, so it counts as a use of the parent.
            kind = [c for c in type(behaviour).__mro__ if issubclass(c, Behaviour)][-2:][0]
            self._uses[kind] += 1
            owned.append((behaviour, str(self._uses[kind]) if self._uses[kind] > 1 else ""))
        return owned

    def _stack(self, state: State) -> BehaviourStack:
        chosen = self._owned(state.steering) + (self._steering if state.reflexes else [])
        if state.reflexes:
            replaced = {reflex for b, _ in chosen for reflex in b.replaces_reflexes}
            if self._world.shapes and "obstacles" not in replaced:
                chosen.append((AvoidObstacles(), ""))
            bounded = any(isinstance(b, Flock) and "boundary" in b.rules for b, _ in chosen)
            if self._world.soft and not bounded and "boundary" not in replaced:
                chosen.append((Flock(rules=("boundary",)), ""))
        # Rules that are listed one by one still share one pass.
        plain = [b for b, _ in chosen if type(b) is Flock and (b.weight, b.priority) == (1, 0)]
        rules = [rule for b in plain for rule in b.rules]
        if len(plain) > 1 and len(set(rules)) == len(rules):
            chosen = [*(b for b in chosen if b[0] not in plain), (Flock(rules=tuple(rules)), "")]
        return BehaviourStack(chosen + self._always)

    def groups(self, tick: Tick) -> Iterator[tuple[BoundState, Group]]:
        """Each state that has Orns in it, with them."""
        rows, state = tick.orns.rows_of(self.tribes), tick.orns.state
        for number, bound in self.states.items():
            members = rows if len(self.states) == 1 else (state == number).nonzero()[0]
            if len(members):
                yield bound, Group(tick, members)

    def first_states(self, tick: Tick) -> list[StateChange]:
        """The states for those who have none yet."""
        everyone = Group(tick, tick.orns.rows_of(self.tribes))
        return self._choose(everyone.where(everyone.get(STATE) == NO_STATE))

    def choose(self, tick: Tick) -> list[StateChange]:
        """This tick's changes, for those who have been in their state long enough."""
        if self._is_fixed:
            return []
        group = Group(tick, tick.orns.rows_of(self.tribes))
        if self._dwell.any():
            dwell = self._dwell.take(group.get(STATE) - self._first)
            group = group.where(group.tick - group.get(ENTERED) >= dwell)
        return self._choose(group)

    def _choose(self, group: Group) -> list[StateChange]:
        changes = self.brain.choose(group, self.index) if len(group) else ()
        return [change for change in changes if len(change.group)]

    def make(self, tick: Tick, change: StateChange) -> None:
        """Have some Orns leave their states and enter another."""
        group, old = change.group, change.group.get(STATE)
        for number in sorted(set(np.unique(old).tolist()) - {NO_STATE}):
            self.states[number].state.exit(group.where(old == number))
        group.set(STATE, change.number)
        if tick.trait_table.row_of_state is not None:
            tick.traits_changed()
        if not self._is_fixed:
            group.set(REASON, change.reason)
            group.set(ENTERED, group.tick)
            group.set(TIMER_DRAW, np.minimum(group.random("luck"), 1 - 1e-7))
        self.states[change.number].state.enter(group)

    def explain(self, orn: Group) -> tuple[frozenset[str], str]:
        """The nodes of the graph that lead to one Orn's state, and the reason it is there."""
        path, indexes = self.states[int(orn.get(STATE)[0])].path, [self.index]
        for name in path[:-1]:
            indexes.append(indexes[-1].inner[name])
        texts = (index.brain.reason_text(int(orn.get(REASON)[0])) for index in indexes)
        reason = "" if self._is_fixed else next(filter(None, texts), "")
        lit = {".".join(path)}
        for depth, (name, index) in enumerate(zip(path, indexes, strict=True)):
            lit |= {".".join((*path[:depth], node)) for node in index.brain.path_to(name, reason)}
        return frozenset(lit), reason
