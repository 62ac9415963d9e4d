"""A brain as a graph, in layers from its start, with the present state or path lit."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
from slimgui import imgui

from orndroids.core.text import shorten
from orndroids.ui import style
from orndroids.ui.panel import words
from orndroids.ui.panel.marks import arrowhead
from orndroids.ui.panel.widgets import ink

if TYPE_CHECKING:
    from orndroids.simulation.inspection import BrainGraph

NODE_HEIGHT, ROW, GAP = 22.0, 46.0, 8.0
MOST_NODES = 60


def layers(graph: "BrainGraph") -> list[list[str]]:
    """Nodes by their distance from the first. Those it cannot reach start again below."""
    unplaced = list(graph.nodes)[:MOST_NODES]
    found: list[list[str]] = []
    layer: list[str] = []
    while unplaced:
        onward = dict.fromkeys(end for node in layer for at, end, _ in graph.edges if at == node)
        layer = [node for node in onward if node in unplaced] or unplaced[:1]
        unplaced = [node for node in unplaced if node not in layer]
        found.append(layer)
    return found


def draw(graph: "BrainGraph", lit: Collection[str], fired: str) -> None:
    """Fill the width of the current window. A node's tooltip lists the ways out of it."""
    width = imgui.get_content_region_avail()[0]
    names = {node: shorten(text, 30) for node, text in graph.nodes.items()}
    widths = {node: words.size(text)[0] + 16 for node, text in names.items()}
    rows = [row for layer in layers(graph) for row in _wrapped(layer, widths, width)]
    left, top = imgui.get_cursor_screen_pos()
    middles = {}
    for number, row in enumerate(rows):
        gap = (width - sum(widths[node] for node in row)) / len(row)
        x = left + gap / 2
        for node in row:
            middles[node] = np.array([x + widths[node] / 2, top + NODE_HEIGHT / 2 + number * ROW])
            x += widths[node] + gap
    imgui.dummy((width, len(rows) * ROW - ROW + NODE_HEIGHT + 10))

    canvas = imgui.get_window_draw_list()
    for start, end, condition in graph.edges:
        if start != end and start in middles and end in middles:
            taken = end in lit and (start in lit or (bool(fired) and condition == fired))
            _edge(
                middles[start], middles[end], ink(style.ACCENT) if taken else ink(style.FAINT, 0.6)
            )
    for node, middle in middles.items():
        half = np.array([widths[node], NODE_HEIGHT]) / 2
        corners = tuple(middle - half), tuple(middle + half)
        fill, text = (style.ACCENT, style.CARD) if node in lit else ((0.17, 0.2, 0.28), style.INK)
        canvas.add_rect_filled(*corners, ink(fill), 7)
        words.draw(canvas, tuple(middle - half + (8, 2)), ink(text), names[node])
        if imgui.is_window_hovered() and imgui.is_mouse_hovering_rect(*corners):
            ways = [f"to {names[to]}: {why}" for at, to, why in graph.edges if at == node]
            if imgui.begin_tooltip():
                lines = (shorten(line, 90) for line in (graph.nodes[node], *ways))
                words.paragraph("\n".join(lines), imgui.get_io().display_size[0])
                imgui.end_tooltip()


def _wrapped(layer: list[str], widths: dict[str, float], room: float) -> list[list[str]]:
    rows: list[list[str]] = [[]]
    for node in layer:
        if rows[-1] and sum(widths[other] + GAP for other in (*rows[-1], node)) > room:
            rows.append([])
        rows[-1].append(node)
    return rows


def _edge(start: np.ndarray, end: np.ndarray, colour: int) -> None:
    """Edges down the page keep left and edges up it keep right, so a pair never overlaps."""
    down = 1.0 if end[1] >= start[1] else -1.0
    leaving = np.array([0.0, down])
    arriving = leaving if end[1] != start[1] else -leaving
    aside = np.array([-6 * (down if end[1] != start[1] else np.sign(start[0] - end[0])), 0])
    first = start + leaving * NODE_HEIGHT / 2 + aside
    last = end - arriving * NODE_HEIGHT / 2 + aside
    rows_skipped = max(abs(end[1] - start[1]) / ROW - 1, 0)
    bow = aside * 9 * min(rows_skipped, 2)
    pull = first + leaving * 14 + bow, last - arriving * 18 + bow
    canvas = imgui.get_window_draw_list()
    canvas.add_bezier_cubic(tuple(first), tuple(pull[0]), tuple(pull[1]), tuple(last), colour, 1.4)
    arrowhead(canvas, pull[1], last, colour, 7)
