"""A brain as a picture: nodes and edges, written as Mermaid or DOT."""

import re
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class BrainGraph:
    """The first node is where Orns start."""

    nodes: dict[str, str]  # A label for each name.
    edges: list[tuple[str, str, str]]  # From, to and label.

    def reachable(self, *starts: str) -> set[str]:
        found, frontier = set(starts), set(starts)
        while frontier := {to for at, to, _ in self.edges if at in frontier} - found:
            found |= frontier
        return found


def _numbered(graph: BrainGraph, place: int) -> dict[str, str]:
    """Plain names for the nodes, since users' own could be any text."""
    return {name: f"n{place}_{number}" for number, name in enumerate(graph.nodes)}


def as_mermaid(graphs: Mapping[str, BrainGraph]) -> str:
    def quoted(text: str) -> str:
        return '"' + (re.sub(r"[^\w .,?:+*/=-]", lambda c: f"#{ord(c[0])};", text) or " ") + '"'

    lines = ["flowchart TD"]
    for place, (title, graph) in enumerate(graphs.items()):
        node = _numbered(graph, place)
        lines.append(f"  subgraph brain{place}[{quoted(title)}]")
        lines += [f"    {node[name]}({quoted(label)})" for name, label in graph.nodes.items()]
        lines += [f"    {node[a]} -->|{quoted(why)}| {node[b]}" for a, b, why in graph.edges]
        lines.append("  end")
    return "\n".join(lines)


def as_dot(graphs: Mapping[str, BrainGraph]) -> str:
    def label(text: str) -> str:
        printable = "".join(c if c.isprintable() else " " for c in text)
        return 'label="' + re.sub(r'["\\]', r"\\\g<0>", printable).replace("&", "&amp;") + '"'

    lines = ["digraph brains {", "  node [shape=box, style=rounded];"]
    for place, (title, graph) in enumerate(graphs.items()):
        node = _numbered(graph, place)
        lines += [f"  subgraph cluster{place} {{", f"    {label(title)};"]
        lines += [f"    {node[name]} [{label(text)}];" for name, text in graph.nodes.items()]
        lines += [f"    {node[a]} -> {node[b]} [{label(why)}];" for a, b, why in graph.edges]
        lines.append("  }")
    return "\n".join([*lines, "}"])
