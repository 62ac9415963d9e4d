"""The inspector: one Orn's forces, neighbours, senses and brain."""

import itertools
import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
from slimgui import imgui

from orndroids.base.frame import Frame
from orndroids.base.orientation import unit
from orndroids.base.text import shorten
from orndroids.render import tribe_colours
from orndroids.render.camera.view import Array, drawn_at, nearest_images
from orndroids.render.rows import rows_of
from orndroids.viewer.panel import words
from orndroids.viewer.panel.marks import Marks, arrowhead
from orndroids.viewer.panel.widgets import (
    align_right,
    bar,
    format_number,
    packed_colour,
    section,
    swatch,
    value_row,
)
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import Send
from orndroids.viewer.window import style

if TYPE_CHECKING:
    from orndroids.brains.brain import BrainGraph
    from orndroids.simulation import Inspection

NODE_HEIGHT, ROW_HEIGHT, NODE_GAP = 22.0, 46.0, 8.0
NODE_FILL = (0.17, 0.2, 0.28)
MOST_NODES = 60

MOST_NEIGHBOURS = 60  # that are drawn
LONGEST_ARROW = 170.0  # points
WEAKEST = 0.03  # A force below this share of the strongest gets no arrow.
RING = (0.8, 0.87, 1.0)
PALETTE = (
    (0.35, 0.8, 1.0),
    (1.0, 0.45, 0.42),
    (0.45, 0.92, 0.55),
    (1.0, 0.65, 0.25),
    (0.8, 0.6, 1.0),
    (1.0, 0.92, 0.45),
    (1.0, 0.58, 0.82),
    (0.4, 0.95, 0.88),
    (0.92, 0.92, 0.95),
    (0.72, 0.85, 0.25),
    (0.52, 0.58, 1.0),
    (0.82, 0.68, 0.55),
)


class Inspector:
    """Shows one Orn, in a card and in the world. A recorded Orn has no `Inspection`."""

    def __init__(self, send: Send, heading: imgui.Font) -> None:
        self._send, self._heading = send, heading
        self._strongest = 0.0
        self._unfolded = {"Brain", "Senses", "Forces"}

    def rescale(self, inspection: "Inspection | None", seconds: float) -> None:
        """Arrows share a scale that shrinks at once and grows back slowly, so they stay steady."""
        forces = inspection.forces.values() if inspection else ()
        strongest = max((_length(force) for force in forces), default=0.0)
        self._strongest = max(strongest, self._strongest * math.exp(-seconds / 2), 1e-9)

    def fill(self, state: PlayerState, row: int) -> None:
        """Fill the card."""
        frame, inspection = state.frame, state.inspection
        tribe = int(frame.tribe[row])
        imgui.align_text_to_frame_padding()
        imgui.push_font(self._heading, 21)
        imgui.text(f"Orn {frame.id[row]}")
        imgui.pop_font()
        align_right(52)
        if imgui.button("Close", (52, 0)):
            self._send("watch", None)
        imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, 2)
        swatch(tribe_colours(frame.stage)[tribe])
        words.write(shorten(frame.stage.tribes[tribe].name, 26))
        value_row("State", shorten(frame.state_names[frame.state[row]], 22))
        if inspection:
            self._details(inspection)
        else:
            value_row("Speed", f"{_length(frame.velocity[row]):.3g} /s")
            value_row("Position", ", ".join(f"{axis:.3g}" for axis in frame.position[row]))
        imgui.pop_style_var()

    def _details(self, inspection: "Inspection") -> None:
        imgui.spacing()
        if section("Brain", self._unfolded, self._heading):
            _draw_brain(inspection.graph, inspection.lit, inspection.fired)
            if inspection.fired:
                imgui.text_disabled("Last fired")
                words.paragraph(shorten(inspection.fired, 160))
        # The senses come first, since the number of forces changes from tick to tick.
        if section("Senses", self._unfolded, self._heading):
            for name, value in inspection.senses.items():
                value_row(name.replace("_", " "), format_reading(name, value))
            value_row("neighbours", f"{len(inspection.neighbours):,}")
            value_row("field of view", f"{inspection.field_of_view:.0f}°")
            for name, radius in inspection.radii.items():
                value_row(f"{name} radius", format_number(radius))
        if section("Forces", self._unfolded, self._heading):
            if not inspection.forces:
                imgui.text_disabled("None.")
            for (name, force), colour in zip(inspection.forces.items(), itertools.cycle(PALETTE)):
                bar(_length(force) / self._strongest, colour, indent=15)
                swatch(colour)
                value_row(name, f"{_length(force):.2f}")

    def mark(self, marks: Marks, state: PlayerState, row: int) -> None:
        """Draw over the Orn."""
        frame, inspection = state.frame, state.inspection
        place = drawn_at(frame, row, state.lag)
        x, y, depth = marks.project(place)
        if depth <= 0 or np.isnan(marks.place(place)).any():
            return
        per_unit = marks.points_per_radian / depth
        length = frame.stage.tribes[frame.tribe[row]].length * frame.stage.look.scale
        if inspection:
            _mark_neighbours(marks, state, place, inspection)
            for (name, force), colour in zip(inspection.forces.items(), itertools.cycle(PALETTE)):
                if (share := _length(force) / self._strongest) > WEAKEST:
                    # By the square root, or one hard dodge would leave nothing else to see.
                    reach = min(LONGEST_ARROW, marks.size.min() / 3) * math.sqrt(share) / per_unit
                    marks.arrow(place, place + force / _length(force) * reach, name, colour)
            _mark_radii(marks, frame, row, place, inspection)
        radius = max(0.6 * length * per_unit, 7)
        marks.canvas.add_circle((x, y), radius, packed_colour(style.CARD, 0.6), 0, 4.0)
        marks.canvas.add_circle((x, y), radius, packed_colour(style.INK), 0, 2.0)
        marks.keep_clear(np.array([x, y]), min(radius, 20))


def format_reading(sensor: str, value: float) -> str:
    """A sensor's reading in words: yes or no, "none" for the distance to nothing, or a number."""
    is_flag = sensor.startswith(("sees_", "in_", "is_")) and value in (0, 1)
    if is_flag or isinstance(value, bool):
        return "yes" if value else "no"
    if value == math.inf and sensor.endswith("distance"):
        return "none"
    return format_number(value)


def _mark_neighbours(
    marks: Marks, state: PlayerState, place: Array, inspection: "Inspection"
) -> None:
    rows = rows_of(state.frame, inspection.neighbours[:MOST_NEIGHBOURS])
    others = nearest_images(state.frame, drawn_at(state.frame, rows, state.lag), place)
    start = tuple(marks.place(place))
    for x, y in marks.place(others):
        if not np.isnan(x):
            marks.canvas.add_line(start, (x, y), packed_colour(style.INK, 0.5), 1.0)
            marks.canvas.add_circle_filled((x, y), 2.5, packed_colour(style.INK))
    if inspection.wander_target is not None:
        target = inspection.wander_target + place - inspection.position
        marks.path([place, target], packed_colour(style.ACCENT, 0.5))
        spot = marks.place(target)
        if not np.isnan(spot).any():
            marks.canvas.add_ngon(tuple(spot), 6, packed_colour(style.ACCENT), 4, 2.0)
            marks.label(spot - (0, 20), "wander target", style.ACCENT)


def _mark_radii(
    marks: Marks, frame: Frame, row: int, place: Array, inspection: "Inspection"
) -> None:
    """Each radius as a ring, and the field of view as a fan within the widest."""
    if not inspection.radii:
        return
    ahead = frame.heading[row].astype(float)
    sight = marks.view.eye - place
    normal = np.array({"xz": (0, 1, 0), "xy": (0, 0, 1)}.get(frame.stage.plane, sight), float)
    aside = np.cross(ahead, normal)

    def arc(middle: Array, radius: float, degrees: float) -> Array:
        turn = np.radians(np.linspace(-degrees / 2, degrees / 2, 65))[:, None]
        return place + radius * (np.cos(turn) * unit(middle) + np.sin(turn) * unit(aside))

    # In space, a ring is its ball's outline, and the fan is the slice of a cone that faces us.
    if inspection.field_of_view < 360:
        widest = max(inspection.radii.values())
        fan = np.vstack([place, arc(ahead, widest, inspection.field_of_view)])
        marks.path([fan[1], place, fan[-1]], packed_colour(RING, 0.7))
        seen = marks.place(fan)
        if not np.isnan(seen).any():
            marks.canvas.add_concave_poly_filled(seen, packed_colour(RING, 0.12))
    for name, radius in inspection.radii.items():
        ring = arc(np.cross(normal, aside), radius, 360)
        marks.path(ring, packed_colour(RING, 0.6))
        seen = marks.place(ring)
        if not np.isnan(seen).any() and np.ptp(seen, axis=0).max() > 150:
            marks.label(seen[seen[:, 1].argmax()], f"{name} radius", RING)


def _length(vector: np.ndarray) -> float:
    return float(np.linalg.norm(vector))


# The brain's graph.


def _draw_brain(graph: "BrainGraph", lit: Collection[str], fired: str) -> None:
    """A brain as a graph across the card, with the present state or path lit."""
    width = imgui.get_content_region_avail()[0]
    names = {node: shorten(text, 30) for node, text in graph.nodes.items()}
    widths = {node: words.size(text)[0] + 16 for node, text in names.items()}
    rows = []
    for layer in _brain_layers(graph):
        rows += _wrap_layer(layer, widths, width)
    left, top = imgui.get_cursor_screen_pos()
    middles = {}
    for index, row in enumerate(rows):
        gap = (width - sum(widths[node] for node in row)) / len(row)
        x = left + gap / 2
        for node in row:
            middles[node] = np.array(
                [x + widths[node] / 2, top + NODE_HEIGHT / 2 + index * ROW_HEIGHT]
            )
            x += widths[node] + gap
    imgui.dummy((width, len(rows) * ROW_HEIGHT - ROW_HEIGHT + NODE_HEIGHT + 10))

    canvas = imgui.get_window_draw_list()
    for start, end, condition in graph.edges:
        if start != end and start in middles and end in middles:
            taken = end in lit and (start in lit or (bool(fired) and condition == fired))
            colour = packed_colour(style.ACCENT) if taken else packed_colour(style.FAINT, 0.6)
            _draw_edge(middles[start], middles[end], colour)
    for node, middle in middles.items():
        half = np.array([widths[node], NODE_HEIGHT]) / 2
        corners = tuple(middle - half), tuple(middle + half)
        fill = style.ACCENT if node in lit else NODE_FILL
        text = style.CARD if node in lit else style.INK
        canvas.add_rect_filled(*corners, packed_colour(fill), 7)
        words.draw(canvas, tuple(middle - half + (8, 2)), packed_colour(text), names[node])
        if imgui.is_window_hovered() and imgui.is_mouse_hovering_rect(*corners):
            exits = [f"to {names[end]}: {why}" for start, end, why in graph.edges if start == node]
            if imgui.begin_tooltip():
                lines = (shorten(line, 90) for line in (graph.nodes[node], *exits))
                words.paragraph("\n".join(lines), imgui.get_io().display_size[0])
                imgui.end_tooltip()


def _brain_layers(graph: "BrainGraph") -> list[list[str]]:
    """Nodes by their distance from the first. Those it cannot reach start again below."""
    unplaced = list(graph.nodes)[:MOST_NODES]
    layers: list[list[str]] = []
    layer: list[str] = []
    while unplaced:
        successors: list[str] = []
        for node in layer:
            successors += [end for start, end, _ in graph.edges if start == node]
        layer = [node for node in dict.fromkeys(successors) if node in unplaced]
        if not layer:
            layer = unplaced[:1]
        unplaced = [node for node in unplaced if node not in layer]
        layers.append(layer)
    return layers


def _wrap_layer(layer: list[str], widths: dict[str, float], width: float) -> list[list[str]]:
    rows: list[list[str]] = [[]]
    for node in layer:
        if rows[-1] and sum(widths[other] + NODE_GAP for other in (*rows[-1], node)) > width:
            rows.append([])
        rows[-1].append(node)
    return rows


def _draw_edge(start: np.ndarray, end: np.ndarray, colour: int) -> None:
    """Edges that go down keep left and those that go up keep right, so a pair never overlaps."""
    if end[1] == start[1]:  # Within a row, it loops below the nodes.
        leaving, arriving = np.array([0.0, 1.0]), np.array([0.0, -1.0])
        side = np.sign(start[0] - end[0])
    else:
        side = 1.0 if end[1] > start[1] else -1.0
        leaving = arriving = np.array([0.0, side])
    aside = np.array([-6 * side, 0])
    first = start + leaving * NODE_HEIGHT / 2 + aside
    last = end - arriving * NODE_HEIGHT / 2 + aside
    rows_skipped = max(abs(end[1] - start[1]) / ROW_HEIGHT - 1, 0)
    bow = aside * 9 * min(rows_skipped, 2)
    first_control = first + leaving * 14 + bow
    last_control = last - arriving * 18 + bow
    canvas = imgui.get_window_draw_list()
    canvas.add_bezier_cubic(
        tuple(first), tuple(first_control), tuple(last_control), tuple(last), colour, 1.4
    )
    arrowhead(canvas, last_control, last, colour, 7)
