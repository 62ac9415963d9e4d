"""What every kind of brain shares: named states, numbers for them, and a graph."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, NamedTuple
from zlib import crc32

import numpy as np

from orndroids.brains.graph import BrainGraph
from orndroids.brains.state import State, as_mask
from orndroids.core.columns import NO_STATE, STATE
from orndroids.core.errors import suggest
from orndroids.core.registry import AnyOf, Registered
from orndroids.core.settings import KeyPath, KeyProblem, setting
from orndroids.tick.group import Group

MAX_STATES = 256


def reason_code(text: str) -> int:
    """The number that stands for a reason in the table of Orns."""
    return crc32(text.encode(errors="replace"))


class StateChange(NamedTuple):
    """Some Orns' change of state."""

    group: Group
    number: int  # Of the new state.
    reason: Any  # A code for all, or (n,) codes, which `Brain.reason_text` reads.


@dataclass
class StateIndex:
    """The numbers, in the state column, of a brain's states and of those of its inner brains."""

    name: str
    brain: "Brain"
    numbers: dict[str, int]
    inner: dict[str, "StateIndex"] = field(default_factory=dict)
    span: range = range(0)  # Of all those numbers.

    def admitted(self, name: str, group: Group) -> np.ndarray:
        """Who may enter a state. One who has no state yet has nowhere else to be."""
        state = self.brain.states[name]
        accepted = state.accepts(group.owned_by(f"{self.name}/{name}"))
        mask = as_mask(accepted, group, f"{type(state).__name__}.accepts")
        return mask | (group.get(STATE) == NO_STATE)

    def send(
        self, group: Group, name: str, reason: Any, again: Any = False
    ) -> Iterator[StateChange]:
        """Move into a state those who are elsewhere or are to enter it `again`, if it lets them."""
        if len(places := ((group.get(STATE) != self.numbers[name]) | again).nonzero()[0]):
            places = places[self.admitted(name, group.take(places))]
            codes = reason_code(reason) if isinstance(reason, str) else reason[places]
            yield StateChange(group.take(places), self.numbers[name], codes)


class Brain(Registered):
    """Chooses each Orn's state."""

    usual_kind: ClassVar[str] = "machine"

    states: dict[str, Annotated[State, AnyOf(State)]] = setting(
        {}, "Its states, by name.", max_length=MAX_STATES
    )

    def choose(self, group: Group, index: StateIndex) -> Iterator[StateChange]:
        """This tick's changes of state, at most one for each Orn."""
        raise NotImplementedError

    def graph(self, library: Mapping[str, "Brain"]) -> BrainGraph:
        """Its nodes and edges. Each state's node has the state's name."""
        raise NotImplementedError

    def reasons(self) -> Iterator[str]:
        """Every reason that `choose` may give as text."""
        return iter(())

    def reason_text(self, code: int) -> str:
        """The reason that a code stands for, or "" if it is not one of this brain's."""
        return next((text for text in self.reasons() if reason_code(text) == code), "")

    def path_to(self, name: str, reason: str) -> list[str]:
        """The other nodes of its graph that led to a state or an inner brain."""
        return []

    def inner_brains(self) -> dict[str, KeyPath]:
        """The other brains that it hands Orns to, and the key that names each."""
        return {}

    def unreachable(self) -> list[str]:
        """The states that no Orn can ever enter."""
        return []

    def _require_state(self, name: str | None, *path: str | int) -> None:
        if name not in self.states:
            fault = f'there is no state "{name}".' if name else "this is missing. Name a state."
            raise KeyProblem(path, f"{fault} {suggest(name or '', self.states)}")

    def _refuse_transitions(self) -> None:
        for name, state in self.states.items():
            if state.transitions:
                message = f"only a machine follows transitions; a {self.kind} chooses by itself."
                raise KeyProblem(("states", name, "transitions"), message)
