"""Goal-oriented action planning."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from orndroids.base.columns import STATE, Column
from orndroids.base.errors import suggest
from orndroids.base.settings import KeyPath, KeyProblem, Settings, Span, setting
from orndroids.brains.brain import Brain, BrainGraph, StateChange, StateIndex
from orndroids.brains.state import has_lasted
from orndroids.orns.group import Group
from orndroids.senses.expressions import Condition, holds

# Cheapest plans over situations, each a set of facts held as the bits of a number.
#
# One search runs backward from a goal, and serves every situation at once. So a tick costs the same
# however many different situations the Orns are in.


class Facts(NamedTuple):
    """A value for some facts: which ones, and which of those are true."""

    which: int
    true: int

    def met(self, situation: Any) -> Any:
        return situation & self.which == self.true

    def applied(self, situation: Any) -> Any:
        return situation & ~self.which | self.true


class Operator(NamedTuple):
    needs: Facts
    gives: Facts
    cost: float


@lru_cache(maxsize=256)
def first_steps(goal: Facts, operators: tuple[Operator, ...], facts: int) -> np.ndarray:
    """For each of the 2^facts situations, the place in `operators` that starts its cheapest plan.

    Of equals, it is the earliest. It is -1 where the goal is met or out of reach.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    situations = np.arange(1 << facts, dtype=np.int32)
    after = np.tile(situations[:, None], len(operators))
    for place, (needs, gives, _) in enumerate(operators):
        after[:, place] = np.where(needs.met(situations), gives.applied(situations), situations)
    useful, prices = (
        after != situations[:, None],
        np.array([each.cost for each in operators], float),
    )
    starts = np.concatenate([[0], useful.sum(axis=1).cumsum()]).astype(np.int32)
    edges = np.broadcast_to(prices, after.shape)[useful], after[useful], starts
    backward = csr_array(edges, shape=(len(situations),) * 2).T.tocsr()
    to_go = dijkstra(backward, indices=situations[goal.met(situations)], min_only=True)

    first = np.full(len(situations), -1, np.int8)
    if operators:
        is_best = useful & (prices + to_go[after] <= to_go[:, None] + 1e-6)
        planned = (to_go > 0) & np.isfinite(to_go)
        first[planned] = is_best.argmax(axis=1)[planned]
    return first


def cheapest_plan(
    start: int, goal: Facts, operators: tuple[Operator, ...], facts: int
) -> list[int]:
    """The places in `operators` of the cheapest way to the goal. Empty if met or out of reach."""
    first, plan = first_steps(goal, operators, facts), []
    while (place := int(first[start])) >= 0:
        plan.append(place)
        start = operators[place].gives.applied(start)
    return plan


MAX_FACTS = 16
MAX_STEPS = 64
FACTS = Column("facts", np.int32)  # A bit for each fact. One for each planner.


class Step(Settings):
    """What a planner knows of the state of the same name."""

    needs: dict[str, bool] = setting({}, "Its preconditions.")
    gives: dict[str, bool] = setting(..., "Its effects.", min_length=1)
    cost: float = setting(1.0, "Plans keep the sum of these least.", ge=1e-3, le=1e6)
    until: Condition | None = setting(None, "It is done, and its effects remembered, on this.")
    takes: Span = setting((0.0, 0.0), "And not before this time in the state.", unit="s")


class Planner(Brain):
    """Takes the first step of the cheapest plan for the first goal that is unmet and possible."""

    facts: dict[str, Condition] = setting({}, "Facts that are sensed. Any others are remembered.")
    steps: dict[str, Step] = setting(..., "By the name of a state.", max_length=MAX_STEPS)
    goals: tuple[dict[str, bool], ...] = setting(
        ..., "Most urgent first. A goal's remembered facts are forgotten once it is met."
    )
    otherwise: str | None = setting(None, "The state when there is nothing to plan for.")

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        self._refuse_transitions()
        self._require_state(self.otherwise, "otherwise")
        if len(self._bits) > MAX_FACTS:
            message = f"a planner has at most {MAX_FACTS} facts, not {len(self._bits)}."
            raise KeyProblem(("steps",), message)
        asked: list[tuple[KeyPath, dict[str, bool]]] = []
        for name, step in self.steps.items():
            self._require_state(name, "steps", name)
            asked.append((("steps", name, "needs"), step.needs))
        asked += [(("goals", place), goal) for place, goal in enumerate(self.goals)]
        for path, facts in asked:
            for fact in facts.keys() - self._bits.keys():
                message = f"nothing senses or gives this fact. {suggest(fact, self._bits)}"
                raise KeyProblem((*path, fact), message)
        return self

    @cached_property
    def _bits(self) -> dict[str, int]:
        given = (fact for step in self.steps.values() for fact in step.gives)
        return {fact: 1 << at for at, fact in enumerate(dict.fromkeys([*self.facts, *given]))}

    def _facts(self, values: dict[str, bool]) -> Facts:
        bits = self._bits
        return Facts(sum(bits[f] for f in values), sum(bits[f] for f in values if values[f]))

    @cached_property
    def _operators(self) -> tuple[Operator, ...]:
        steps = self.steps.values()
        return tuple(Operator(self._facts(s.needs), self._facts(s.gives), s.cost) for s in steps)

    @cached_property
    def _goals(self) -> list[Facts]:
        return [self._facts(goal) for goal in self.goals]

    @property
    def search_size(self) -> int:
        """How many steps, over all situations and goals, planning may have to weigh."""
        return len(self.goals) * len(self.steps) << len(self._bits)

    def choose(self, group: Group, index: StateIndex) -> Iterator[StateChange]:
        situations, finished = self._situations(group, index)
        chosen = np.full(len(group), -1)
        for goal in self._goals:
            if (idle := chosen < 0).any():
                chosen[idle] = first_steps(goal, self._operators, len(self._bits))[situations[idle]]
        names = [str(self.otherwise), *self.steps]
        for place in np.flatnonzero(np.bincount(chosen + 1)):
            alike = chosen + 1 == place
            yield from index.send(
                group.where(alike), names[place], situations[alike], finished[alike]
            )

    def reason_text(self, code: int) -> str:
        """A planner's code is the situation, from which the plan follows."""
        if code >> len(self._bits):
            return ""
        for goal, facts in zip(self.goals, self._goals, strict=True):
            if plan := cheapest_plan(code, facts, self._operators, len(self._bits)):
                names = list(self.steps)
                return f"{' > '.join(names[place] for place in plan)}, for {_spelt(goal)}"
        return "no plan"

    def _situations(self, group: Group, index: StateIndex) -> tuple[np.ndarray, np.ndarray]:
        """Each Orn's facts, and whether it has just finished a step that achieved something."""
        column = FACTS.of(index.name)
        situations, numbers = group.get(column) & (1 << len(self._bits)) - 1, group.get(STATE)
        finished = np.zeros(len(group), bool)
        sensed = (1 << len(self.facts)) - 1
        for (name, step), operator in zip(self.steps.items(), self._operators, strict=True):
            if operator.gives.which > sensed and (doing := numbers == index.numbers[name]).any():
                busy = group.where(doing)
                doing[doing] = has_lasted(step.takes, busy) & holds(step.until or "true", busy)
                after = operator.gives.applied(situations[doing])
                finished[doing] = (after ^ situations[doing]) > sensed
                situations[doing] = after
        situations &= ~sensed
        for fact, condition in self.facts.items():
            situations[holds(condition, group, f"{index.name}/{fact}")] |= self._bits[fact]
        for goal in self._goals:
            situations[goal.met(situations)] &= ~goal.which | sensed
        group.set(column, situations)
        return situations, finished

    def graph(self, library: Mapping[str, Brain]) -> BrainGraph:
        goals = {f"(goal {place})": goal for place, goal in enumerate(self.goals, 1)}
        wants = {name: step.needs for name, step in self.steps.items()} | goals
        nodes = {name: name for name in (str(self.otherwise), *self.states)}
        nodes |= {name: f"goal: {_spelt(goal)}" for name, goal in goals.items()}
        edges = [
            (name, other, _spelt(shared))
            for name, step in self.steps.items()
            for other, needs in wants.items()
            if other != name and (shared := dict(sorted(step.gives.items() & needs.items())))
        ]
        return BrainGraph(nodes, edges)

    def unreachable(self) -> list[str]:
        return [name for name in self.states if name not in (*self.steps, self.otherwise)]


def _spelt(facts: dict[str, bool]) -> str:
    return " and ".join(fact if true else f"not {fact}" for fact, true in facts.items())
