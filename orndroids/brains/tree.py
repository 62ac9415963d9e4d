"""Decision trees, whose leaves are states or whole brains."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np
from pydantic import model_validator

from orndroids.brains.brain import MAX_STATES, Brain, Move, Wiring
from orndroids.brains.conditions import Condition, holds
from orndroids.brains.graph import BrainGraph
from orndroids.core.errors import suggest
from orndroids.core.settings import KeyPath, KeyProblem, Settings, setting
from orndroids.steering.group import Group

MAX_DEPTH = 32


class Question(Settings):
    """A fork. Each answer names another question, a state, or another brain."""

    ask: Condition = setting(..., "The condition.")
    yes: str = setting(..., "Where those go for whom it holds.")
    no: str = setting(..., "Where the others go.")
    until: Condition | None = setting(None, "Once yes, stay yes until this holds.")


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

    def choose(self, group: Group, wiring: Wiring) -> Iterator[Move]:
        return self._descend(str(self.start), group, wiring, "")

    def _descend(self, name: str, group: Group, wiring: Wiring, reason: str) -> Iterator[Move]:
        if not len(group):
            return
        if name in self.states:
            yield from wiring.send(group, name, reason)
        elif name in wiring.inner:
            inner = wiring.inner[name]
            for move in inner.brain.choose(group, inner):
                yield move._replace(reason=reason) if move.reason == "start" else move
        else:
            question = self.questions[name]
            yes = holds(question.ask, group)
            if question.until:
                only_yes = self._slots(question.yes, wiring) - self._slots(question.no, wiring)
                committed = np.isin(wiring.slot_of(group), list(only_yes))
                yes = yes | (committed & ~holds(question.until, group))
            yield from self._descend(question.yes, group.where(yes), wiring, question.ask)
            no = question.until or f"not ({question.ask})"
            yield from self._descend(question.no, group.where(~yes), wiring, no)

    def _slots(self, name: str, wiring: Wiring) -> set[int]:
        return {
            slot
            for leaf in self._leaves(name)
            for slot in (wiring.inner[leaf].span if leaf in wiring.inner else [wiring.slots[leaf]])
        }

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

    def path_to(self, leaf: str, reason: str) -> list[str]:
        """The questions that lead to a leaf. Of several ways there, the one that gave `reason`."""
        parents = {to: name for name in self.questions for to in self._answers(name)}
        lasts = [name for name in self.questions if leaf in self._answers(name)]
        path = [max(lasts, key=lambda name: self.questions[name].ask in reason)]
        while path[-1] != self.start and parents.get(path[-1], path[-1]) not in path:
            path.append(parents[path[-1]])
        return path
