"""Goal-oriented action planning."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import model_validator

from orndroids.brains.brain import Brain, Move, Wiring
from orndroids.brains.conditions import Condition, holds
from orndroids.brains.graph import BrainGraph
from orndroids.brains.search import Facts, Operator, cheapest_plan
from orndroids.brains.state import has_lasted
from orndroids.core.errors import suggest
from orndroids.core.settings import KeyPath, KeyProblem, Settings, Span, setting
from orndroids.steering.group import Group

MAX_FACTS = 16
MAX_STEPS = 64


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

    def plan(self, situation: int) -> tuple[list[str], dict[str, bool]]:
        """The steps to take from a situation, and the goal that they serve."""
        for goal in self.goals:
            if plan := cheapest_plan(situation, self._facts(goal), self._operators):
                names = list(self.steps)
                return [names[place] for place in plan], goal
        return [], {}

    def choose(self, group: Group, wiring: Wiring) -> Iterator[Move]:
        situations, finished = self._situations(group, wiring)
        for situation in np.flatnonzero(np.bincount(situations)).tolist():
            steps, goal = self.plan(situation)
            name = steps[0] if steps else str(self.otherwise)
            reason = f"{' > '.join(steps)}, for {_spelt(goal)}" if steps else "no plan"
            alike = situations == situation
            yield from wiring.send(group.where(alike), name, reason, again=finished[alike])

    def _situations(self, group: Group, wiring: Wiring) -> tuple[np.ndarray, np.ndarray]:
        """Each Orn's facts, and whether it has just finished a step that achieved something."""
        column = group.orns.column(f"facts {wiring.name}", np.int32)
        situations, slots = column[group.rows], wiring.slot_of(group)
        finished = np.zeros(len(group), bool)
        sensed = (1 << len(self.facts)) - 1
        for (name, step), operator in zip(self.steps.items(), self._operators, strict=True):
            if operator.gives.which > sensed and (doing := slots == wiring.slots[name]).any():
                busy = group.where(doing)
                doing[doing] = has_lasted(step.takes, busy) & holds(step.until or "true", busy)
                after = operator.gives.applied(situations[doing])
                finished[doing] = (after ^ situations[doing]) > sensed
                situations[doing] = after
        situations &= ~sensed
        for fact, condition in self.facts.items():
            situations[holds(condition, group)] |= self._bits[fact]
        for goal in map(self._facts, self.goals):
            situations[situations & goal.which == goal.true] &= ~goal.which | sensed
        column[group.rows] = situations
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
