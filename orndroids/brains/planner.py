"""Goal-oriented action planning.

A situation is a set of facts, held as the bits of a number. One search runs backward from a goal,
and serves every situation at once. So a tick costs the same however many the Orns are in.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from orndroids.base.columns import STATE, Column
from orndroids.base.errors import suggest
from orndroids.base.frame import Integers
from orndroids.base.settings import KeyPath, KeyProblem, Settings, Span, setting
from orndroids.brains.brain import Brain, BrainGraph, StateChange, StateIndex
from orndroids.brains.state import has_lasted
from orndroids.orns.group import Group
from orndroids.senses.expressions import Condition, holds

_MAX_FACTS = 16
_MAX_STEPS = 64
FACTS = Column("facts", np.int32)  # A bit for each fact. One for each planner.


class Facts(NamedTuple):
    """A value for some facts: which ones, and which of those are true."""

    which: int
    true: int

    def met(self, situation: Any) -> Any:
        """Whether they hold in a situation, or in each of an array of them."""
        return (situation & self.which) == self.true

    def applied(self, situation: Any) -> Any:
        """The situation once they have been made to hold."""
        return (situation & ~self.which) | self.true


class Operator(NamedTuple):
    """A `Step`, in bits."""

    needs: Facts
    gives: Facts
    cost: float


class Step(Settings):
    """What a planner knows of the state of the same name."""

    needs: dict[str, bool] = setting({}, "Its preconditions.")
    gives: dict[str, bool] = setting(..., "Its effects.", min_length=1)
    cost: float = setting(1.0, "The plan with the least total cost is chosen.", ge=1e-3, le=1e6)
    until: Condition | None = setting(
        None, "The condition on which it is done, and its effects are remembered."
    )
    takes: Span = setting((0.0, 0.0), "The least time in the state before it is done.", unit="s")


class Planner(Brain):
    """Takes the first step of the cheapest plan for the first goal that is unmet and possible.

    Examples
    --------
    >>> brain = Planner(
    ...     facts={"found": "sees_food"},
    ...     steps={
    ...         "search": {"gives": {"found": True}},
    ...         "eat": {"needs": {"found": True}, "gives": {"fed": True}, "until": "ate"},
    ...     },
    ...     goals=[{"fed": True}],
    ...     otherwise="search",
    ...     states={
    ...         "search": State(steering=["cruise", "wander"]),
    ...         "eat": State(steering=[Seek(target="food")], on_update=["eat"]),
    ...     },
    ... )
    >>> Simulation(Scene(brain=brain)).orn(0).state  # There is no food to see.
    'search'
    """

    facts: dict[str, Condition] = setting({}, "Facts that are sensed. Any others are remembered.")
    steps: dict[str, Step] = setting(
        ..., "What each state needs and gives, by the state's name.", max_length=_MAX_STEPS
    )
    goals: tuple[dict[str, bool], ...] = setting(
        ..., "Most urgent first. A goal's remembered facts are forgotten once it is met."
    )
    otherwise: str | None = setting(None, "The state when there is nothing to plan for.")

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        self._refuse_transitions()
        self._require_state(self.otherwise, "otherwise")
        if len(self._bits) > _MAX_FACTS:
            message = f"a planner has at most {_MAX_FACTS} facts, not {len(self._bits)}."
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
        """Each fact's bit. The sensed facts have the lowest."""
        facts = list(self.facts)
        for step in self.steps.values():
            facts += step.gives
        return {fact: 1 << place for place, fact in enumerate(dict.fromkeys(facts))}

    def _facts(self, values: dict[str, bool]) -> Facts:
        which = sum(self._bits[fact] for fact in values)
        true = sum(self._bits[fact] for fact in values if values[fact])
        return Facts(which, true)

    @cached_property
    def _operators(self) -> tuple[Operator, ...]:
        return tuple(
            Operator(self._facts(step.needs), self._facts(step.gives), step.cost)
            for step in self.steps.values()
        )

    @cached_property
    def _goals(self) -> list[Facts]:
        return [self._facts(goal) for goal in self.goals]

    @property
    def search_size(self) -> int:
        """How many steps, over all situations and goals, planning may have to weigh."""
        return len(self.goals) * len(self.steps) * 2 ** len(self._bits)

    def choose(self, group: Group, index: StateIndex) -> Iterator[StateChange]:
        column, numbers = FACTS.of(index.name), group.get(STATE)
        situations = group.get(column) & (2 ** len(self._bits) - 1)
        finished = self._finish_steps(group, index, numbers, situations)
        self._sense_facts(group, index, situations)
        group.set(column, situations)

        names = [str(self.otherwise), *self.steps]
        chosen = self._next_steps(situations) + 1  # Each Orn's place in `names`.
        wanted = np.array([index.numbers[name] for name in names]).take(chosen)
        # One that has finished a step, and needs it again, enters its state anew.
        (moving,) = ((wanted != numbers) | finished).nonzero()
        for choice in sorted(set(chosen[moving].tolist())):
            name = names[choice]
            places = index.admitted(name, group, moving[chosen[moving] == choice])
            yield StateChange(group.take(places), index.numbers[name], situations[places])

    def _finish_steps(
        self, group: Group, index: StateIndex, numbers: Integers, situations: Integers
    ) -> np.ndarray:
        """Put finished steps' effects in `situations`. Returns (n,) whose memory that changed."""
        changed = np.zeros(len(group), bool)
        remembered = ~self._sensed_bits
        for (name, step), operator in zip(self.steps.items(), self._operators, strict=True):
            if not operator.gives.which & remembered:
                continue
            (places,) = (numbers == index.numbers[name]).nonzero()
            if not len(places):
                continue
            busy = group.take(places)
            done = has_lasted(step.takes, busy)
            if step.until:
                done &= holds(step.until, busy)
            places = places[done]
            if len(places):
                before = situations[places]
                after = operator.gives.applied(before)
                changed[places] = (after & remembered) != (before & remembered)
                situations[places] = after
        return changed

    def _sense_facts(self, group: Group, index: StateIndex, situations: Integers) -> None:
        """Bring the sensed facts in `situations` up to date, and forget each goal that is met."""
        situations &= ~self._sensed_bits
        for fact, condition in self.facts.items():
            situations[holds(condition, group, f"{index.name}/{fact}")] |= self._bits[fact]
        for goal in self._goals:
            remembered = goal.which & ~self._sensed_bits
            situations[goal.met(situations)] &= ~remembered

    @property
    def _sensed_bits(self) -> int:
        return 2 ** len(self.facts) - 1

    def _next_steps(self, situations: Integers) -> Integers:
        """(n,) the place in `steps` that starts the plan for the first goal with one, or -1."""
        chosen = np.full(len(situations), -1)
        for goal in self._goals:
            (idle,) = (chosen < 0).nonzero()
            if not len(idle):
                break
            chosen[idle] = first_steps(goal, self._operators, len(self._bits))[situations[idle]]
        return chosen

    def reason_text(self, code: int) -> str:
        """A planner's code is the situation, from which the plan follows."""
        if code >= 2 ** len(self._bits):
            return ""
        names = list(self.steps)
        for goal, facts in zip(self.goals, self._goals, strict=True):
            if plan := cheapest_plan(code, facts, self._operators, len(self._bits)):
                steps = " > ".join(names[place] for place in plan)
                return f"{steps}, for {_in_words(goal)}"
        return "no plan"

    def graph(self, library: Mapping[str, Brain]) -> BrainGraph:
        goals = {f"(goal {place})": goal for place, goal in enumerate(self.goals, 1)}
        wants = {name: step.needs for name, step in self.steps.items()} | goals
        nodes = {name: name for name in (str(self.otherwise), *self.states)}
        nodes |= {name: f"goal: {_in_words(goal)}" for name, goal in goals.items()}
        edges = []
        for name, step in self.steps.items():
            for other, needs in wants.items():
                shared = step.gives.items() & needs.items()
                if shared and other != name:
                    edges.append((name, other, _in_words(dict(sorted(shared)))))
        return BrainGraph(nodes, edges)

    def unreachable(self) -> list[str]:
        return [name for name in self.states if name not in (*self.steps, self.otherwise)]


def _in_words(facts: dict[str, bool]) -> str:
    return " and ".join(fact if true else f"not {fact}" for fact, true in facts.items())


# The search.


@lru_cache(maxsize=256)
def first_steps(goal: Facts, operators: tuple[Operator, ...], facts: int) -> np.ndarray:
    """For each of the 2^facts situations, the place in `operators` that starts its cheapest plan.

    Of equals, it is the earliest. It is -1 where the goal is met or out of reach.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    # A graph with a node for each situation, and an edge for each operator that changes it.
    situations = np.arange(2**facts, dtype=np.int32)
    after = np.tile(situations[:, None], len(operators))
    for place, (needs, gives, _) in enumerate(operators):
        after[:, place] = np.where(needs.met(situations), gives.applied(situations), situations)
    is_edge = after != situations[:, None]
    costs = np.array([operator.cost for operator in operators], float)
    edge_costs = np.broadcast_to(costs, after.shape)[is_edge]
    starts = np.concatenate([[0], is_edge.sum(axis=1).cumsum()]).astype(np.int32)
    forward = csr_array((edge_costs, after[is_edge], starts), shape=(2**facts, 2**facts))
    goals = situations[goal.met(situations)]
    cost_to_go = dijkstra(forward.T.tocsr(), indices=goals, min_only=True)

    first = np.full(len(situations), -1, np.int8)
    if operators:
        is_best = is_edge & (costs + cost_to_go[after] <= cost_to_go[:, None] + 1e-6)
        has_plan = (cost_to_go > 0) & np.isfinite(cost_to_go)
        first[has_plan] = is_best.argmax(axis=1)[has_plan]
    return first


def cheapest_plan(
    situation: int, goal: Facts, operators: tuple[Operator, ...], facts: int
) -> list[int]:
    """The places in `operators` of the cheapest way to the goal. Empty if met or out of reach."""
    first = first_steps(goal, operators, facts)
    plan: list[int] = []
    while first[situation] >= 0:
        plan.append(int(first[situation]))
        situation = operators[plan[-1]].gives.applied(situation)
    return plan
