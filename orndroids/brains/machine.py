"""Finite state machines."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np
from pydantic import model_validator

from orndroids.brains.brain import Brain, Move, Wiring
from orndroids.brains.graph import BrainGraph
from orndroids.brains.state import State, Transition, as_mask
from orndroids.core.errors import InputError, suggest
from orndroids.core.settings import setting
from orndroids.steering.actions import GoStraight, Stop, TurnRandomly
from orndroids.steering.group import Group

_ANY = "(any state)"


class Machine(Brain):
    """One state at a time, and at most one transition a tick."""

    start: str | None = setting(None, "The first state.")
    from_any: tuple[Transition, ...] = setting((), "Ways out of every other state, tried first.")

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        self._require_state(self.start, "start")
        for place, way in enumerate(self.from_any):
            self._require_state(way.to, "from_any", place, "to")
        for name, state in self.states.items():
            for place, way in enumerate(state.transitions):
                self._require_state(way.to, "states", name, "transitions", place, "to")
        return self

    def choose(self, group: Group, wiring: Wiring) -> Iterator[Move]:
        slots = wiring.slot_of(group)
        newcomers = (slots < wiring.span.start) | (slots >= wiring.span.stop)
        yield from wiring.send(group.where(newcomers), str(self.start), "start")
        for name, slot in wiring.slots.items():
            if not len(members := group.where(slots == slot)):
                continue
            staying = np.ones(len(members), bool)
            for to, fires, reason in self._ways_out(name, members):
                if len(places := np.flatnonzero(staying & fires)):
                    places = places[wiring.admitted(to, Group(group.around, members.rows[places]))]
                    staying[places] = False
                    yield Move(Group(group.around, members.rows[places]), wiring.slots[to], reason)

    def _ways_out(self, name: str, group: Group) -> Iterator[tuple[str, np.ndarray, str]]:
        state = self.states[name]
        for way in (*(way for way in self.from_any if way.to != name), *state.transitions):
            yield way.to, way.fires(group), way.label
        source = f"{type(state).__name__}.next"
        for way_out in state.next(group) or ():
            if not (isinstance(way_out, tuple) and len(way_out) == 2):
                raise InputError(f"{source} must `yield` pairs of a state's name and a mask.")
            to, mask = way_out
            if to not in self.states:
                raise InputError(f'{source} names no state "{to}". {suggest(to, self.states)}')
            yield to, as_mask(mask, group, source), source

    def graph(self, library: Mapping[str, Brain]) -> BrainGraph:
        names = [str(self.start), *self.states, *[_ANY][: len(self.from_any)]]
        ways = {name: state.transitions for name, state in self.states.items()}
        ways[_ANY] = self.from_any
        edges = [(name, way.to, way.label) for name in ways for way in ways[name]]
        return BrainGraph({name: name for name in names}, edges)

    def unreachable(self) -> list[str]:
        if any(type(state).next is not State.next for state in self.states.values()):
            return []  # Python may lead anywhere.
        found = self.graph({}).reachable(str(self.start), _ANY)
        return [name for name in self.states if name not in found]


def _roaming(action: object, to: str, after: tuple[float, float] | None) -> dict[str, object]:
    return {"on_enter": [action], "reflexes": False, "transitions": [{"to": to, "after": after}]}


_A_WHILE = (150 / 60, 250 / 60)
ROAM = Machine.model_validate(
    {
        "start": "idle",
        "states": {
            "idle": _roaming(Stop(), "moving", _A_WHILE),
            "moving": _roaming(GoStraight(), "rotating", _A_WHILE),
            "rotating": _roaming(TurnRandomly(), "idle", None),
        },
    }
)
