"""What every kind of brain shares: named states, changes between them, and a graph."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, ClassVar, NamedTuple
from zlib import crc32

import numpy as np

from orndroids.base.columns import NO_STATE, STATE
from orndroids.base.errors import suggest
from orndroids.base.frame import Integers
from orndroids.base.registry import AnyOf, Registered
from orndroids.base.settings import KeyPath, KeyProblem, setting
from orndroids.brains.state import State, as_mask
from orndroids.orns.group import Group

MAX_STATES = 256
_MAX_NESTING = 8


class StateChange(NamedTuple):
    """Some Orns' change of state."""

    group: Group
    number: int  # Of the new state.
    reason: int | np.ndarray  # A code for all, or (n,) codes, which `Brain.reason_text` reads.


def reason_code(text: str) -> int:
    """The number that stands for a reason in the table of Orns."""
    return crc32(text.encode(errors="replace"))


@dataclass
class StateIndex:
    """The numbers, in the state column, of a brain's states and of those of its inner brains."""

    name: str
    brain: "Brain"
    numbers: dict[str, int]
    inner: dict[str, "StateIndex"] = field(default_factory=dict)
    span: range = range(0)  # Of all those numbers.

    def contains(self, numbers: np.ndarray) -> np.ndarray:
        """(n,) whether each number is that of a state of this brain, or of an inner one."""
        return (numbers >= self.span.start) & (numbers < self.span.stop)

    def admitted(self, name: str, group: Group, places: Integers) -> Integers:
        """Those of some places in a group whose Orns may enter a state."""
        state = self.brain.states[name]
        asking = group.take(places).owned_by(f"{self.name}/{name}")
        accepted = state.accepts(asking)
        if accepted is True:
            return places
        mask = as_mask(accepted, asking, f"{type(state).__name__}.accepts")
        # One who has no state yet has nowhere else to be.
        return places[mask | (asking.get(STATE) == NO_STATE)]

    def send(self, group: Group, name: str, reason: str) -> Iterator[StateChange]:
        """Move into a state those who are elsewhere, if it lets them in."""
        (places,) = (group.get(STATE) != self.numbers[name]).nonzero()
        if len(places):
            entering = group.take(self.admitted(name, group, places))
            yield StateChange(entering, self.numbers[name], reason_code(reason))


@dataclass(frozen=True)
class BrainGraph:
    """A brain as a picture. The first node is where Orns start."""

    nodes: dict[str, str]  # A label for each name.
    edges: list[tuple[str, str, str]]  # From, to and label.

    def reachable(self, *starts: str) -> set[str]:
        """The nodes that edges lead to from these, and these themselves."""
        found, frontier = set(starts), set(starts)
        while frontier:
            frontier = {to for at, to, _ in self.edges if at in frontier} - found
            found |= frontier
        return found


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
        for text in self.reasons():
            if reason_code(text) == code:
                return text
        return ""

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


def check_brains(library: Mapping[str, Brain], uses: Mapping[KeyPath, Brain | str | None]) -> None:
    """Refuse a name that is not in the library, a brain inside itself, or one too large."""

    def count_states(brain: Brain, path: KeyPath, outer: tuple[str, ...]) -> int:
        states = len(brain.states)
        for name, key in brain.inner_brains().items():
            if name not in library:
                known = [*brain.states, *getattr(brain, "questions", ()), *library]
                message = f'there is no question, state or brain "{name}".'
                raise KeyProblem((*path, *key), f"{message} {suggest(name, known)}")
            if name in outer or len(outer) >= _MAX_NESTING:
                message = f"brains nest at most {_MAX_NESTING} deep, and never inside themselves."
                raise KeyProblem((*path, *key), message)
            states += count_states(library[name], ("brains", name), (*outer, name))
            if states > MAX_STATES:
                raise KeyProblem(path, f"a brain has at most {MAX_STATES} states in all.")
        return states

    for path, use in uses.items():
        if isinstance(use, Brain):
            count_states(use, path, ())
        elif use is not None and use not in library:
            raise KeyProblem(path, f'there is no brain "{use}". {suggest(use, library)}')


# Writing graphs as text.


def as_mermaid(graphs: Mapping[str, BrainGraph]) -> str:
    """A Mermaid flowchart, with a box round each titled graph."""

    def quoted(text: str) -> str:
        escaped = re.sub(r"[^\w .,?:+*/=-]", lambda found: f"#{ord(found[0])};", text)
        return f'"{escaped}"' if escaped else '" "'

    lines = ["flowchart TD"]
    for place, (title, graph) in enumerate(graphs.items()):
        node = _node_ids(graph, place)
        lines.append(f"  subgraph brain{place}[{quoted(title)}]")
        lines += [f"    {node[name]}({quoted(label)})" for name, label in graph.nodes.items()]
        lines += [f"    {node[a]} -->|{quoted(why)}| {node[b]}" for a, b, why in graph.edges]
        lines.append("  end")
    return "\n".join(lines)


def as_dot(graphs: Mapping[str, BrainGraph]) -> str:
    """The same in Graphviz's DOT."""

    def label(text: str) -> str:
        printable = "".join(letter if letter.isprintable() else " " for letter in text)
        escaped = printable.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        return f'label="{escaped}"'

    lines = ["digraph brains {", "  node [shape=box, style=rounded];"]
    for place, (title, graph) in enumerate(graphs.items()):
        node = _node_ids(graph, place)
        lines += [f"  subgraph cluster{place} {{", f"    {label(title)};"]
        lines += [f"    {node[name]} [{label(text)}];" for name, text in graph.nodes.items()]
        lines += [f"    {node[a]} -> {node[b]} [{label(why)}];" for a, b, why in graph.edges]
        lines.append("  }")
    return "\n".join([*lines, "}"])


def _node_ids(graph: BrainGraph, place: int) -> dict[str, str]:
    """Plain names for the nodes, since users' own could be any text."""
    return {name: f"n{place}_{number}" for number, name in enumerate(graph.nodes)}
