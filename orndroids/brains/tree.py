"""Decision trees, whose leaves are states or whole brains."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np
from pydantic import model_validator

from orndroids.base.columns import STATE
from orndroids.base.errors import suggest
from orndroids.base.settings import KeyPath, KeyProblem, Settings, setting
from orndroids.brains.brain import (
    MAX_STATES,
    Brain,
    BrainGraph,
    StateChange,
    StateIndex,
    reason_code,
)
from orndroids.brains.machine import START
from orndroids.orns.group import Group
from orndroids.senses.expressions import Condition, holds

MAX_DEPTH = 32


class Question(Settings):
    """A fork. Each answer names another question, a state, or another brain."""

    ask: Condition = setting(..., "The condition.")
    yes: str = setting(..., "Where those go for whom it holds.")
    no: str = setting(..., "Where the others go.")
    until: Condition | None = setting(None, "Once yes, stay yes until this holds.")

    @property
    def why_not(self) -> str:
        return self.until or f"not ({self.ask})"


class Tree(Brain):
    """Asks its questions from the top on every tick."""

    start: str | None = setting(None, "The first question.")
    questions: dict[str, Question] = setting({}, "By name.", max_length=MAX_STATES)

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        self._refuse_transitions()
        if self.start not in self.questions:
            fault = f'there is no question "{self.start}".' if self.start else "this is missing."
            raise KeyProblem(("start",), f"{fault} {suggest(self.start or '', self.questions)}")
        for name in self.questions.keys() & self.states.keys():
            raise KeyProblem(("questions", name), "a state has this name too. Rename one.")
        asked: set[str] = set()
        level = [self.start]
        for _ in range(MAX_DEPTH):
            for name in level:
                if name in asked:
                    message = "two answers lead to this question. In a tree, only one may."
                    raise KeyProblem(("questions", name), message)
                asked.add(name)
            level = [to for name in level for to in self._answers(name) if to in self.questions]
        if level:
            raise KeyProblem(("questions", level[0]), f"a tree is at most {MAX_DEPTH} deep.")
        return self

    def _answers(self, name: str) -> tuple[str, str]:
        return self.questions[name].yes, self.questions[name].no

    def _leaves(self, name: str) -> list[str]:
        if name not in self.questions:
            return [name]
        return [leaf for answer in self._answers(name) for leaf in self._leaves(answer)]

    def inner_brains(self) -> dict[str, KeyPath]:
        return {
            to: ("questions", name, answer)
            for name in self.questions
            for answer, to in zip(("yes", "no"), self._answers(name), strict=True)
            if to not in self.questions and to not in self.states
        }

    def unreachable(self) -> list[str]:
        return [name for name in self.states if name not in self._leaves(str(self.start))]

    def choose(self, group: Group, index: StateIndex) -> Iterator[StateChange]:
        return self._descend(str(self.start), group, index, "")

    def _descend(
        self, name: str, group: Group, index: StateIndex, reason: str
    ) -> Iterator[StateChange]:
        if not len(group):
            return
        if name in self.states:
            yield from index.send(group, name, reason)
        elif name in index.inner:
            inner = index.inner[name]
            for change in inner.brain.choose(group, inner):
                starts = np.array_equal(change.reason, reason_code(START))
                yield change._replace(reason=reason_code(reason)) if starts else change
        else:
            question, owner = self.questions[name], f"{index.name}/{name}"
            yes = holds(question.ask, group, owner)
            if question.until:
                only_yes = self._numbers(question.yes, index) - self._numbers(question.no, index)
                committed = (group.get(STATE)[:, None] == list(only_yes)).any(axis=1)
                yes = yes | (committed & ~holds(question.until, group, f"{owner}/until"))
            yield from self._descend(question.yes, group.where(yes), index, question.ask)
            yield from self._descend(question.no, group.where(~yes), index, question.why_not)

    def _numbers(self, name: str, index: StateIndex) -> set[int]:
        return {
            number
            for leaf in self._leaves(name)
            for number in (index.inner[leaf].span if leaf in index.inner else [index.numbers[leaf]])
        }

    def reasons(self) -> Iterator[str]:
        return (why for each in self.questions.values() for why in (each.ask, each.why_not))

    def graph(self, library: Mapping[str, Brain]) -> BrainGraph:
        nodes = {str(self.start): ""} | {name: f"{q.ask}?" for name, q in self.questions.items()}
        nodes |= {name: name for name in self.states}
        edges, entrances = [], {}
        for name in self.inner_brains():
            inner = library[name].graph(library)
            entrances[name] = f"{name}.{next(iter(inner.nodes))}"
            nodes |= {f"{name}.{node}": label for node, label in inner.nodes.items()}
            edges += [(f"{name}.{at}", f"{name}.{to}", why) for at, to, why in inner.edges]
        forks = [
            (name, entrances.get(to, to), answer)
            for name in self.questions
            for answer, to in zip(("yes", "no"), self._answers(name), strict=True)
        ]
        return BrainGraph(nodes, forks + edges)

    def path_to(self, name: str, reason: str) -> list[str]:
        """The questions that lead to a leaf. Of several ways there, the one that gave `reason`."""
        parents = {to: asked for asked in self.questions for to in self._answers(asked)}
        lasts = [asked for asked in self.questions if name in self._answers(asked)]
        path = [max(lasts, key=lambda asked: self.questions[asked].ask in reason)]
        while path[-1] != self.start and parents.get(path[-1], path[-1]) not in path:
            path.append(parents[path[-1]])
        return path
