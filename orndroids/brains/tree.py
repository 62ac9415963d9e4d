"""Decision trees, whose leaves are states or whole brains."""

from collections.abc import Iterator, Mapping
from functools import cached_property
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

_MAX_DEPTH = 32


class Question(Settings):
    """A fork. Each answer names another question, a state, or another brain."""

    ask: Condition = setting(..., "The condition.")
    yes: str = setting(..., "Where an Orn goes if the condition is true.")
    no: str = setting(..., "Where it goes if not.")
    until: Condition | None = setting(None, "Once yes, stay yes until this holds.")

    @property
    def why_not(self) -> str:
        """The reason that the inspector gives for the answer no."""
        return self.until or f"not ({self.ask})"


class Tree(Brain):
    """Asks its questions from the top on every tick.

    Examples
    --------
    >>> danger = {"ask": "threat_distance < 5", "yes": "fleeing", "no": "flocking"}
    >>> states = {"fleeing": State(steering=["evade"]), "flocking": State(steering=["flock"])}
    >>> brain = Tree(start="danger", questions={"danger": danger}, states=states)
    >>> Simulation(Scene(brain=brain)).orn(0).state
    'flocking'
    """

    start: str | None = setting(None, "The first question.")
    questions: dict[str, Question] = setting({}, "Its questions, by name.", max_length=MAX_STATES)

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
        for _ in range(_MAX_DEPTH):
            for name in level:
                if name in asked:
                    message = "two answers lead to this question. In a tree, only one may."
                    raise KeyProblem(("questions", name), message)
                asked.add(name)
            level = [to for name in level for to in self._answers(name) if to in self.questions]
        if level:
            raise KeyProblem(("questions", level[0]), f"a tree is at most {_MAX_DEPTH} deep.")
        return self

    def _answers(self, name: str) -> tuple[str, str]:
        return self.questions[name].yes, self.questions[name].no

    def _leaves(self, name: str) -> list[str]:
        """The states and inner brains that a name leads to."""
        if name not in self.questions:
            return [name]
        return [leaf for answer in self._answers(name) for leaf in self._leaves(answer)]

    def inner_brains(self) -> dict[str, KeyPath]:
        inner: dict[str, KeyPath] = {}
        for name, question in self.questions.items():
            for answer, to in (("yes", question.yes), ("no", question.no)):
                if to not in self.questions and to not in self.states:
                    inner[to] = ("questions", name, answer)
        return inner

    def unreachable(self) -> list[str]:
        return [name for name in self.states if name not in self._leaves(str(self.start))]

    def choose(self, group: Group, index: StateIndex) -> Iterator[StateChange]:
        return self._descend(str(self.start), group, index, "")

    def _descend(
        self, name: str, group: Group, index: StateIndex, reason: str
    ) -> Iterator[StateChange]:
        """The changes for Orns that have reached a state, an inner brain or a question."""
        if name in self.states:
            yield from index.send(group, name, reason)
        elif name in index.inner:
            inner = index.inner[name]
            for change in inner.brain.choose(group, inner):
                # Those who start an inner brain do so because of this tree's answer.
                is_start = np.array_equal(change.reason, reason_code(START))
                yield change._replace(reason=reason_code(reason)) if is_start else change
        else:
            question = self.questions[name]
            yes = self._ask(name, group, index)
            agreeing = np.count_nonzero(yes)
            if agreeing > 0:
                yield from self._descend(question.yes, group.where(yes), index, question.ask)
            if agreeing < len(yes):
                yield from self._descend(question.no, group.where(~yes), index, question.why_not)

    def _ask(self, name: str, group: Group, index: StateIndex) -> np.ndarray:
        """(n,) who answers yes to a question."""
        question, owner = self.questions[name], f"{index.name}/{name}"
        yes = holds(question.ask, group, owner)
        if not question.until:
            return yes
        numbers = group.get(STATE)
        said_yes = np.zeros(len(yes), bool)
        for leaf in self._leaves_only_by_yes[name]:
            if leaf in index.inner:
                said_yes |= index.inner[leaf].contains(numbers)
            else:
                said_yes |= numbers == index.numbers[leaf]
        if np.count_nonzero(said_yes):
            yes |= said_yes & ~holds(question.until, group, f"{owner}/until")
        return yes

    @cached_property
    def _leaves_only_by_yes(self) -> dict[str, set[str]]:
        """For each question that is asked, the leaves which show that an Orn last answered yes."""
        leaves, waiting = {}, [str(self.start)]
        while waiting:
            name = waiting.pop()
            yes, no = self._answers(name)
            leaves[name] = set(self._leaves(yes)) - set(self._leaves(no))
            waiting += [to for to in (yes, no) if to in self.questions]
        return leaves

    def reasons(self) -> Iterator[str]:
        for question in self.questions.values():
            yield question.ask
            yield question.why_not

    def graph(self, library: Mapping[str, Brain]) -> BrainGraph:
        nodes = {str(self.start): ""}  # So that it comes first.
        nodes |= {name: f"{question.ask}?" for name, question in self.questions.items()}
        nodes |= {name: name for name in self.states}
        edges, entrances = [], {}
        for name in self.inner_brains():
            inner = library[name].graph(library)
            entrances[name] = f"{name}.{next(iter(inner.nodes))}"
            nodes |= {f"{name}.{node}": label for node, label in inner.nodes.items()}
            edges += [(f"{name}.{at}", f"{name}.{to}", why) for at, to, why in inner.edges]
        forks = []
        for name, question in self.questions.items():
            forks.append((name, entrances.get(question.yes, question.yes), "yes"))
            forks.append((name, entrances.get(question.no, question.no), "no"))
        return BrainGraph(nodes, forks + edges)

    def path_to(self, name: str, reason: str) -> list[str]:
        """The questions that lead to a leaf. Of several ways there, the one that gave `reason`."""
        parents = {to: asked for asked in self.questions for to in self._answers(asked)}
        above_leaf = [asked for asked in self.questions if name in self._answers(asked)]
        giving_reason = [asked for asked in above_leaf if self.questions[asked].ask in reason]
        path = [giving_reason[0] if giving_reason else above_leaf[0]]
        while path[-1] != self.start:
            parent = parents.get(path[-1])
            if parent is None or parent in path:  # Questions that are never asked may be a loop.
                break
            path.append(parent)
        return path
