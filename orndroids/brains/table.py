"""Table-driven agents: a lookup from what was perceived to a state."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from orndroids.base.columns import Column
from orndroids.base.settings import KeyProblem, setting
from orndroids.brains.brain import Brain, BrainGraph, StateChange, StateIndex
from orndroids.orns.group import Group
from orndroids.senses.expressions import Condition, holds

_MAX_BITS = 16
PERCEPTS = Column("percepts", np.int32)  # The latest answers as bits. One for each table.
_ANSWERS: dict[str, Any] = {"no": 0, "yes": 1, "any": slice(None)}
_ROOT = "(percepts)"


class Table(Brain):
    """Looks its state up by the last few ticks' percepts.

    Examples
    --------
    >>> states = {"calm": State(steering=["flock"]), "alarmed": State(steering=["evade"])}
    >>> rows = {"yes any": "alarmed", "any yes": "alarmed"}  # Seen in either of two ticks.
    >>> brain = Table(
    ...     percepts=["sees_threat"], memory=2, rows=rows, otherwise="calm", states=states
    ... )
    >>> Simulation(Scene(brain=brain)).orn(0).state
    'calm'
    """

    percepts: tuple[Condition, ...] = setting(..., "The yes-or-no questions.", min_length=1)
    memory: int = setting(1, "How many ticks of percepts a row covers, oldest first.", ge=1, le=999)
    rows: dict[str, str] = setting(
        {}, 'A state for each pattern, such as "yes any no". The first match wins.'
    )
    otherwise: str | None = setting(None, "The state when no row matches.")

    @property
    def _bits(self) -> int:
        return len(self.percepts) * self.memory

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        self._refuse_transitions()
        if self._bits > _MAX_BITS:
            raise KeyProblem(
                ("memory" if self.memory > 1 else "percepts",),
                f"{len(self.percepts)} percepts over {self.memory} ticks need a table of "
                f"2^{self._bits} entries, and the limit is 2^{_MAX_BITS}. "
                "Use fewer, or a tree or a machine.",
            )
        for pattern, name in self.rows.items():
            words = pattern.lower().split()
            if len(words) != self._bits or not set(words) <= _ANSWERS.keys():
                message = f"a row is {self._bits} words, each yes, no or any."
                raise KeyProblem(("rows", pattern), message)
            self._require_state(name, "rows", pattern)
        if self.otherwise is not None or -1 in self._lookup():
            self._require_state(self.otherwise, "otherwise")
        return self

    @cached_property
    def _choices(self) -> list[tuple[str, str]]:
        """Each row's pattern and state, and then `otherwise`."""
        choices = list(self.rows.items())
        if self.otherwise:
            choices.append(("otherwise", self.otherwise))
        return choices

    def _lookup(self) -> np.ndarray:
        """For every history of percepts, read as a binary number, its place in `_choices`."""
        otherwise = len(self.rows) if self.otherwise else -1
        return _first_matches(tuple(self.rows), self._bits, otherwise)

    def choose(self, group: Group, index: StateIndex) -> Iterator[StateChange]:
        column = PERCEPTS.of(index.name)
        history = group.get(column)
        for place, percept in enumerate(self.percepts):
            answers = holds(percept, group, f"{index.name}/{place}")
            history = ((history << 1) | answers) & ((1 << self._bits) - 1)
        group.set(column, history)
        chosen = self._lookup()[history]
        for place in np.flatnonzero(np.bincount(chosen)).tolist():
            pattern, name = self._choices[place]
            yield from index.send(group.where(chosen == place), name, pattern)

    def reasons(self) -> Iterator[str]:
        return (pattern for pattern, _ in self._choices)

    def graph(self, library: Mapping[str, Brain]) -> BrainGraph:
        nodes = {_ROOT: " ".join(f"{percept}?" for percept in self.percepts)}
        edges = [(_ROOT, name, pattern) for pattern, name in self._choices]
        return BrainGraph(nodes | {name: name for name in self.states}, edges)

    def unreachable(self) -> list[str]:
        used = {self._choices[place][1] for place in np.unique(self._lookup())}
        return [name for name in self.states if name not in used]


@lru_cache(maxsize=256)
def _first_matches(patterns: tuple[str, ...], bits: int, otherwise: int) -> np.ndarray:
    """For each number of so many bits, the place of the first pattern that matches it."""
    matches = np.full((2,) * bits, otherwise, np.int32)  # An axis for each bit.
    for place in reversed(range(len(patterns))):
        words = patterns[place].lower().split()
        matches[tuple(_ANSWERS[word] for word in words)] = place
    return matches.ravel()
