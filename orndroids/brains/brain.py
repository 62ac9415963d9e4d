"""What every kind of brain shares: named states, numbered slots for them, and a graph."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from orndroids.brains.graph import BrainGraph
from orndroids.brains.state import State, as_mask
from orndroids.core.errors import suggest
from orndroids.core.orns import NO_STATE
from orndroids.core.registry import AnyOf, Registered
from orndroids.core.settings import KeyPath, KeyProblem, setting
from orndroids.steering.group import Group

MAX_STATES = 256


class Move(NamedTuple):
    """Some Orns' change of state."""

    group: Group
    slot: int
    reason: str


@dataclass
class Wiring:
    """A brain whose states, and those of the brains within it, have slots in the state column."""

    name: str
    brain: "Brain"
    slots: dict[str, int]
    inner: dict[str, "Wiring"] = field(default_factory=dict)
    span: range = range(0)  # Of all those slots.

    def slot_of(self, group: Group) -> np.ndarray:
        return group.orns.state.take(group.rows)

    def admitted(self, name: str, group: Group) -> np.ndarray:
        """Who may enter a state. One who has no state yet has nowhere else to be."""
        state = self.brain.states[name]
        accepted = as_mask(state.accepts(group), group, f"{type(state).__name__}.accepts")
        return accepted | (self.slot_of(group) == NO_STATE)

    def send(self, group: Group, name: str, reason: str, again: Any = False) -> Iterator[Move]:
        """Move into a state those who are elsewhere or are to enter it `again`, if it lets them."""
        if len(group := group.where((self.slot_of(group) != self.slots[name]) | again)):
            yield Move(group.where(self.admitted(name, group)), self.slots[name], reason)


class Brain(Registered):
    """Chooses each Orn's state."""

    usual_kind: ClassVar[str] = "machine"

    states: dict[str, Annotated[State, AnyOf(State)]] = setting(
        {}, "Its states, by name.", max_length=MAX_STATES
    )

    def choose(self, group: Group, wiring: Wiring) -> Iterator[Move]:
        """This tick's changes of state, at most one for each Orn."""
        raise NotImplementedError

    def graph(self, library: Mapping[str, "Brain"]) -> BrainGraph:
        """Its nodes and edges. Each state's node has the state's name."""
        raise NotImplementedError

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
