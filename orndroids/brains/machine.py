"""Finite state machines."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import model_validator

from orndroids.base.columns import STATE
from orndroids.base.errors import InputError, suggest
from orndroids.base.settings import setting
from orndroids.brains.actions import GoStraight, Stop, TurnRandomly
from orndroids.brains.brain import Brain, BrainGraph, StateChange, StateIndex, reason_code
from orndroids.brains.state import State, Transition, as_mask
from orndroids.orns.group import Group

START = "start"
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

    def choose(self, group: Group, index: StateIndex) -> Iterator[StateChange]:
        numbers = group.get(STATE)
        newcomers = (numbers < index.span.start) | (numbers >= index.span.stop)
        if np.count_nonzero(newcomers):
            yield from index.send(group.where(newcomers), str(self.start), START)
        for name, number in index.numbers.items():
            if not len(members := group.where(numbers == number)):
                continue
            staying = np.ones(len(members), bool)
            for to, fires, reason in self._ways_out(name, members):
                if len(places := (staying & fires).nonzero()[0]):
                    places = places[index.admitted(to, members.take(places))]
                    staying[places] = False
                    yield StateChange(members.take(places), index.numbers[to], reason_code(reason))

    @cached_property
    def _exits(self) -> dict[str, list[tuple[Transition, str, int, str]]]:
        """Each state's transitions in order, with an owner, a timer's number and a label."""
        exits: dict[str, list[tuple[Transition, str, int, str]]] = {}
        for name, state in self.states.items():
            ways = [*(way for way in self.from_any if way.to != name), *state.transitions]
            exits[name], seen = [], Counter[object]()
            for way in ways:  # Each is numbered only among its like, so that others change nothing.
                is_drawn = bool(way.after and way.after[0] < way.after[1])
                exit_key, timer_key = (way.to, way.when), (way.when, way.on, is_drawn)
                exits[name].append((way, f"{way.to}/{seen[exit_key]}", seen[timer_key], way.label))
                seen.update([exit_key, timer_key])
        return exits

    def reasons(self) -> Iterator[str]:
        yield START
        for name, state in self.states.items():
            yield from (label for *_, label in self._exits[name])
            yield f"{type(state).__name__}.next"

    def _ways_out(self, name: str, group: Group) -> Iterator[tuple[str, np.ndarray, str]]:
        state = self.states[name]
        for way, owner, timer, label in self._exits[name]:
            yield way.to, way.fires(group, owner, timer), label
        source = f"{type(state).__name__}.next"
        group = group.owned_by("next")
        for way_out in state.next(group) or ():
            group.owner += "+"  # So that each way out has its own `chance`.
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
