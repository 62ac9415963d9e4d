"""A brain at work for some tribes: changing their states, and steering by them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from orndroids.brains.brain import Brain, Move, Wiring
from orndroids.brains.machine import Machine
from orndroids.brains.state import State
from orndroids.brains.tree import Tree
from orndroids.core.orns import NO_STATE
from orndroids.sensors.surroundings import Surroundings
from orndroids.steering.behaviour import Behaviour, Stack
from orndroids.steering.goals import AvoidObstacles
from orndroids.steering.group import Group
from orndroids.steering.rules import Flock


@dataclass(frozen=True)
class Slot:
    """One state of one mind, which is what the state column counts."""

    path: tuple[str, ...]  # The inner brains that lead to it, then its own name.
    state: State
    stack: Stack


class Mind:
    """The brain and own steering that some `tribes` share. Its slots start at `first_slot`."""

    def __init__(
        self,
        around: Surroundings,
        tribes: tuple[int, ...],
        brain: Brain,
        steering: tuple[Behaviour, ...],
        library: Mapping[str, Brain],
        first_slot: int,
    ) -> None:
        self.around, self.tribes, self.library = around, tribes, library
        self.slots: dict[int, Slot] = {}
        self._first_slot, self._steering = first_slot, steering
        self.wiring = self._wire((), brain)
        self._dwell = np.array([round(s.state.min_dwell / around.dt) for s in self.slots.values()])
        only = next(iter(self.slots.values())).state
        # A plain flock has nothing to decide, and pays nothing for having a brain.
        alone = len(self.slots) == 1 and isinstance(brain, Machine)
        self._is_fixed = alone and type(only) is State and not only.transitions
        edges = brain.graph(library).edges
        self._reasons = {crc32(why.encode(errors="replace")): why for _, _, why in edges}

    def _wire(self, path: tuple[str, ...], brain: Brain) -> Wiring:
        first = self._first_slot + len(self.slots)
        wiring = Wiring(".".join(path), brain, {})
        for slot, (name, state) in enumerate(brain.states.items(), first):
            wiring.slots[name] = slot
            self.slots[slot] = Slot((*path, name), state, Stack(self._behaviours(state)))
        for name in brain.inner_brains():
            wiring.inner[name] = self._wire((*path, name), self.library[name])
        wiring.span = range(first, self._first_slot + len(self.slots))
        return wiring

    def _behaviours(self, state: State) -> list[Behaviour]:
        chosen, world = list(state.steering), self.around.world
        if state.reflexes:
            chosen += self._steering
            if len(world.solids) and not any(isinstance(b, AvoidObstacles) for b in chosen):
                chosen.append(AvoidObstacles())
            if world.soft and not any(
                isinstance(b, Flock) and "boundary" in b.rules for b in chosen
            ):
                chosen.append(Flock(rules=("boundary",)))
        # Rules that are listed one by one still share one pass.
        plain = [b for b in chosen if type(b) is Flock and (b.weight, b.priority) == (1, 0)]
        rules = [rule for b in plain for rule in b.rules]
        if len(plain) > 1 and len(set(rules)) == len(rules):
            chosen = [*(b for b in chosen if b not in plain), Flock(rules=tuple(rules))]
        return chosen

    def groups(self) -> Iterable[tuple[Slot, Group]]:
        """Each state that has Orns in it, with them."""
        rows, state = self.around.orns.rows_of(self.tribes), self.around.orns.state
        for number, slot in self.slots.items():
            members = rows if len(self.slots) == 1 else np.flatnonzero(state == number)
            if len(members):
                yield slot, Group(self.around, members)

    def wake(self) -> None:
        """Put those who have no state yet into their first."""
        everyone = Group(self.around, self.around.orns.rows_of(self.tribes))
        self._change(everyone.where(self.wiring.slot_of(everyone) == NO_STATE))

    def decide(self) -> None:
        """Change the states of those who are free to change."""
        if self._is_fixed:
            return
        group = Group(self.around, self.around.orns.rows_of(self.tribes))
        if self._dwell.any():
            ticks = self.around.now.tick - group.orns.column("entered", np.int64).take(group.rows)
            dwell = self._dwell.take(self.wiring.slot_of(group) - self._first_slot)
            group = group.where(ticks >= dwell)
        self._change(group)

    def _change(self, group: Group) -> None:
        if len(group):
            # Everyone chooses before anyone acts, so the order of states changes nothing.
            for move in list(self.wiring.brain.choose(group, self.wiring)):
                if len(move.group):
                    self._make(move)

    def _make(self, move: Move) -> None:
        group, orns = move.group, self.around.orns
        old = self.wiring.slot_of(group)
        for slot in set(np.unique(old).tolist()) - {NO_STATE}:
            self.slots[slot].state.exit(group.where(old == slot))
        orns.state[group.rows] = move.slot
        if not self._is_fixed:
            code = crc32(move.reason.encode(errors="replace"))
            self._reasons[code] = move.reason
            orns.column("reason", np.uint32)[group.rows] = code
            orns.column("entered", np.int64)[group.rows] = self.around.now.tick
            orns.column("luck")[group.rows] = np.minimum(group.random("luck"), 1 - 1e-7)
        self.slots[move.slot].state.enter(group)

    def explain(self, row: int) -> tuple[frozenset[str], str]:
        """The nodes of the graph that lead to an Orn's state, and the reason it is there."""
        columns = self.around.orns.columns
        reason = self._reasons.get(int(columns["reason"][row]), "") if "reason" in columns else ""
        path = self.slots[int(columns["state"][row])].path
        lit, wiring = {".".join(path)}, self.wiring
        for depth, name in enumerate(path):
            if isinstance(wiring.brain, Tree):
                lit |= {".".join((*path[:depth], q)) for q in wiring.brain.path_to(name, reason)}
            wiring = wiring.inner.get(name, wiring)
        return frozenset(lit), reason
