"""Finite state machines, and `roam`, the one that is built in."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from pydantic import model_validator

from orndroids.base.columns import STATE
from orndroids.base.errors import InputError, suggest
from orndroids.base.settings import setting
from orndroids.brains.actions import Action, GoStraight, Stop, TurnRandomly
from orndroids.brains.brain import Brain, BrainGraph, StateChange, StateIndex, reason_code
from orndroids.brains.state import State, Transition, as_mask
from orndroids.orns.group import Group

START = "start"  # The reason for being in the first state.
_ANY = "(any state)"  # The node that `from_any` leads from.


class _Exit(NamedTuple):
    """A transition out of one state."""

    transition: Transition
    owner: str  # Gives its condition draws of `chance` that are its own.
    timer: int
    label: str


class Machine(Brain):
    """One state at a time, and at most one transition a tick.

    Examples
    --------
    >>> flying = State(steering=["flock"], transitions=[{"to": "resting", "after": (4, 8)}])
    >>> resting = State(on_update=["stop"], transitions=[{"to": "flying", "on": "clap"}])
    >>> brain = Machine(start="flying", states={"flying": flying, "resting": resting})
    >>> Simulation(Scene(brain=brain)).orn(0).state
    'flying'
    """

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
        members = {name: (numbers == each).nonzero()[0] for name, each in index.numbers.items()}
        if sum(map(len, members.values())) < len(group):
            yield from index.send(group.where(~index.contains(numbers)), str(self.start), START)
        for name, places in members.items():
            if len(places):
                yield from self._leave(name, group.take(places), index)

    def _leave(self, name: str, members: Group, index: StateIndex) -> Iterator[StateChange]:
        """Each member of a state takes the first way out that fires and lets it in."""
        gone = np.zeros(len(members), bool)
        for to, fires, reason in self._ways_out(name, members):
            if not np.count_nonzero(fires):
                continue
            (places,) = (fires & ~gone).nonzero()
            if len(places):
                places = index.admitted(to, members, places)
                gone[places] = True
                yield StateChange(members.take(places), index.numbers[to], reason_code(reason))

    def _ways_out(self, name: str, members: Group) -> Iterator[tuple[str, np.ndarray, str]]:
        """For each way out of a state: where it leads, who would take it, and the reason."""
        for transition, owner, timer, label in self._exits[name]:
            yield transition.to, transition.fires(members, owner, timer), label
        state = self.states[name]
        if not _has_own_next(state):
            return
        source = _next_reason(state)
        members = members.owned_by("next")
        for way_out in state.next(members) or ():
            members.owner += "+"  # So that each way out has its own `chance`.
            is_pair = isinstance(way_out, tuple) and len(way_out) == 2
            if not (is_pair and isinstance(way_out[0], str)):
                raise InputError(f"{source} must `yield` pairs of a state's name and a mask.")
            to, mask = way_out
            if to not in self.states:
                raise InputError(f'{source} names no state "{to}". {suggest(to, self.states)}')
            yield to, as_mask(mask, members, source), source

    @cached_property
    def _exits(self) -> dict[str, list[_Exit]]:
        """Each state's transitions, in the order that they are tried."""
        exits = {}
        for name, state in self.states.items():
            from_any = [way for way in self.from_any if way.to != name]
            exits[name] = _number_exits([*from_any, *state.transitions])
        return exits

    def reasons(self) -> Iterator[str]:
        yield START
        for name, state in self.states.items():
            yield from (way.label for way in self._exits[name])
            yield _next_reason(state)

    def graph(self, library: Mapping[str, Brain]) -> BrainGraph:
        ways = {name: state.transitions for name, state in self.states.items()}
        if self.from_any:
            ways[_ANY] = self.from_any
        nodes = {name: name for name in (str(self.start), *ways)}
        edges = [(name, way.to, way.label) for name in ways for way in ways[name]]
        return BrainGraph(nodes, edges)

    def unreachable(self) -> list[str]:
        if any(_has_own_next(state) for state in self.states.values()):
            return []  # Python may lead anywhere.
        found = self.graph({}).reachable(str(self.start), _ANY)
        return [name for name in self.states if name not in found]


def _has_own_next(state: State) -> bool:
    return type(state).next is not State.next


def _next_reason(state: State) -> str:
    return f"{type(state).__name__}.next"


def _number_exits(transitions: list[Transition]) -> list[_Exit]:
    """Number each only among those like it, so that adding another changes none of its draws."""
    exits = []
    conditions: Counter[tuple] = Counter()
    timers: Counter[tuple] = Counter()
    for way in transitions:
        is_drawn = way.after is not None and way.after[0] < way.after[1]
        condition, timer = (way.to, way.when), (way.when, way.on, is_drawn)
        exits.append(_Exit(way, f"{way.to}/{conditions[condition]}", timers[timer], way.label))
        conditions[condition] += 1
        timers[timer] += 1
    return exits


def _roaming_state(action: Action, to: str, after: tuple[float, float] | None) -> dict[str, object]:
    return {"on_enter": [action], "reflexes": False, "transitions": [{"to": to, "after": after}]}


_ROAM_SECONDS = (150 / 60, 250 / 60)
ROAM = Machine.model_validate(
    {
        "start": "idle",
        "states": {
            "idle": _roaming_state(Stop(), "moving", _ROAM_SECONDS),
            "moving": _roaming_state(GoStraight(), "rotating", _ROAM_SECONDS),
            "rotating": _roaming_state(TurnRandomly(), "idle", None),
        },
    }
)
