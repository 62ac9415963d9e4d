"""Lines and labels drawn over things in the world."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from slimgui import imgui

from orndroids.core.frame import Frame
from orndroids.render import tribe_colours
from orndroids.render.view import Array
from orndroids.viewer import style
from orndroids.viewer.panel.widgets import ink, legible, plain
from orndroids.viewer.picture import Picture
from orndroids.viewer.selection import beside, drawn_at, sample_rows

FARTHEST = 2e4  # Points off the window beyond which a line is not worth drawing.
STRAGGLER = 2.2  # An Orn this many median distances from its tribe's middle is not outlined.
OUTLINED_ORNS, OUTLINED_TRIBES = 3000, 50

_AROUND = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_OUTWARD = np.column_stack([np.cos(_AROUND), np.sin(_AROUND)])


def arrowhead(canvas: imgui.DrawList, tail: Array, tip: Array, colour: int, size: float) -> None:
    """A triangle that ends at `tip`."""
    along = (tip - tail) * size / max(float(np.linalg.norm(tip - tail)), 1e-6)
    across = np.array([-along[1], along[0]]) * 0.45
    corners = tip, tip - along + across, tip - along - across
    canvas.add_triangle_filled(tuple(corners[0]), tuple(corners[1]), tuple(corners[2]), colour)


class Marks:
    """One frame's marks, behind the panel. Whatever is behind the eye is left out."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.canvas = imgui.get_background_draw_list()
        self._labels: list[tuple[Array, str, Sequence[float]]] = []

    def place(self, points: ArrayLike) -> Array:
        """Places in the window, NaN for those that cannot be seen."""
        seen = self.picture.project(points)
        hidden = (seen[..., 2:] <= 0) | (np.abs(seen[..., :2]) > FARTHEST)
        return np.where(hidden.any(axis=-1, keepdims=True), np.nan, seen[..., :2])

    def path(self, points: ArrayLike, colour: int, thickness: float = 1.3) -> None:
        """A line through points in the world."""
        places = self.place(points)
        for run in np.split(places, np.flatnonzero(np.isnan(places[:, 0]))):
            if len(run := run[~np.isnan(run[:, 0])]) > 1:
                self.canvas.add_polyline(run, colour, imgui.DrawFlags.NONE, thickness)

    def arrow(self, start: Array, end: Array, text: str, colour: Sequence[float]) -> None:
        """A labelled arrow between points in the world, edged so that it shows on anything."""
        tail, tip = self.place([start, end])
        length = float(np.linalg.norm(tip - tail))
        if length > 2:
            along, head = (tip - tail) / length, min(11.0, length)
            neck = tuple(tip - along * 0.8 * head)
            self.canvas.add_line(tuple(tail), neck, ink(style.CARD, 0.7), 4.6)
            self.canvas.add_line(tuple(tail), neck, ink(colour), 2.4)
            arrowhead(self.canvas, tail, tip, ink(colour), head)
            reach = np.array(imgui.calc_text_size(plain(text))) / 2 + (12, 6)
            self.label(tip + along * reach, text, colour)

    def label(self, middle: Array, text: str, colour: Sequence[float]) -> None:
        """Words at a place in the window, which `write_labels` draws over all the lines."""
        if (middle > -40).all() and (middle - 40 < imgui.get_io().display_size).all():
            self._labels.append((middle, plain(text), colour))

    def write_labels(self) -> None:
        """Draw the labels, each moved up or down until it is clear of the earlier ones."""
        taken: list[tuple[Array, Array]] = []
        for wanted, text, colour in self._labels:
            half = np.array(imgui.calc_text_size(text)) / 2 + (6, 1)
            inside = np.minimum(np.maximum(wanted, half), imgui.get_io().display_size - half)
            for shift in (0, 7, -7, 14, -14, 22, -22, 32, -32, 44, -44, 66, -66):
                middle = np.round(inside + np.array([0, shift]))
                if not any((np.abs(middle - at) < half + room).all() for at, room in taken):
                    break
            taken.append((middle, half))
            corner = middle - half
            self.canvas.add_rect_filled(
                tuple(corner), tuple(middle + half), ink(style.CARD, 0.85), 6
            )
            self.canvas.add_text(tuple(corner + np.array([6, 1])), ink(legible(colour)), text)


def outline_tribes(marks: Marks, frame: Frame, lag: float, sizes: Sequence[int]) -> None:
    """A rounded line about each tribe, labelled with its name and size."""
    rows = sample_rows(len(frame.id), OUTLINED_ORNS)
    tribes = frame.tribe[rows]
    colours = tribe_colours(frame.stage)
    for index in np.unique(tribes)[:OUTLINED_TRIBES]:
        points = drawn_at(frame, rows[tribes == index], lag)
        # A tribe that lies across a wrapped face is outlined about the part that holds its first.
        whole = (beside(frame, points, points[0]) == points).all(axis=1)
        astray = np.linalg.norm(points - np.median(points[whole], axis=0), axis=1)
        places = marks.place(points[whole & (astray <= STRAGGLER * np.median(astray[whole]))])
        if not len(places := places[~np.isnan(places[:, 0])]):
            continue
        # The farthest member in each direction, padded, traces a rounded convex hull.
        edge = places[(places @ _OUTWARD.T).argmax(axis=0)] + 14 * _OUTWARD
        marks.canvas.add_convex_poly_filled(edge, ink(colours[index], 0.05))
        marks.canvas.add_polyline(edge, ink(colours[index], 0.85), imgui.DrawFlags.CLOSED, 1.5)
        top = np.array([places[:, 0].mean(), edge[:, 1].min() - 13])
        marks.label(top, f"{frame.stage.tribes[index].name}: {sizes[index]:,}", colours[index])


def hand(marks: Marks, cursor: Array, kind: str) -> None:
    """A ring at the cursor, while it is a lure or a threat."""
    colour = (1.0, 0.36, 0.33) if kind == "threat" else (0.45, 0.95, 0.6)
    marks.canvas.add_circle_filled(tuple(cursor), 18, ink(colour, 0.18))
    marks.canvas.add_circle(tuple(cursor), 18, ink(colour), 0, 2.0)
    marks.label(cursor - (0, 34), kind, colour)
