"""Lines and labels drawn over things in the world."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from slimgui import imgui

from orndroids.core.frame import Frame
from orndroids.render import View, tribe_colours
from orndroids.render.picking import drawn_at, nearest_images, sample_rows
from orndroids.render.view import Array
from orndroids.ui import style
from orndroids.ui.panel.widgets import ink, legible, plain
from orndroids.ui.window import CursorMove, Window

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
    """The marks over one view, behind the panel. Whatever is behind the eye is left out."""

    def __init__(self, view: View, window: Window) -> None:
        self.view, self._scale, self._height = view, window.scale, window.points[1]
        self.points_per_radian = view.pixels_per_radian / window.scale
        (left, bottom), self.size = np.reshape(view.viewport, (2, 2)) / window.scale
        self._corner = np.array([left, self._height - bottom - self.size[1]])  # the top left
        self.canvas = imgui.get_background_draw_list()
        self._labels: list[tuple[Array, str, Sequence[float]]] = []

    def __enter__(self) -> Self:
        self.canvas.push_clip_rect(tuple(self._corner), tuple(self._corner + self.size))
        return self

    def __exit__(self, *_: object) -> None:
        """Draw the labels, each moved up or down until it is clear of the earlier ones."""
        taken: list[tuple[Array, Array]] = []
        for wanted, text, colour in self._labels:
            half = np.array(imgui.calc_text_size(text)) / 2 + (6, 1)
            inside = np.minimum(
                np.maximum(wanted, self._corner + half), self._corner + self.size - half
            )
            for shift in (0, 7, -7, 14, -14, 22, -22, 32, -32, 44, -44, 66, -66):
                middle = np.round(inside + np.array([0, shift]))
                if not any((np.abs(middle - at) < half + room).all() for at, room in taken):
                    break
            taken.append((middle, half))
            _write(middle, text, colour)
        self.canvas.pop_clip_rect()

    def project(self, points: ArrayLike) -> Array:
        """Places in the window, and depths, of (..., 3) points in the world."""
        return self.view.project(points) / (self._scale, -self._scale, 1) + (0, self._height, 0)

    def place(self, points: ArrayLike) -> Array:
        """Places in the window, NaN for those that cannot be seen."""
        seen = self.project(points)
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
        """Words at a place in or near the view, which are drawn last, over all the lines."""
        if (np.abs(middle - self._corner - self.size / 2) < 0.56 * self.size).all():
            self._labels.append((middle, plain(text), colour))


def _write(middle: Array, text: str, colour: Sequence[float]) -> None:
    canvas, half = imgui.get_background_draw_list(), np.array(imgui.calc_text_size(text)) / 2
    box = tuple(middle - half - (6, 1)), tuple(middle + half + (6, 1))
    canvas.add_rect_filled(*box, ink(style.CARD, 0.85), 6)
    canvas.add_text(tuple(middle - half), ink(legible(colour)), text)


def outline_tribes(marks: Marks, frame: Frame, lag: float) -> None:
    """A rounded line about each tribe, labelled with its name and size."""
    rows = sample_rows(len(frame.id), OUTLINED_ORNS)
    tribes, sizes = frame.tribe[rows], np.bincount(frame.tribe)
    colours = tribe_colours(frame.stage)
    for index in np.unique(tribes)[:OUTLINED_TRIBES]:
        points = drawn_at(frame, rows[tribes == index], lag)
        # A tribe that lies across a wrapped face is outlined about the part that holds its first.
        whole = (nearest_images(frame, points, points[0]) == points).all(axis=1)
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


def lure(cursor: CursorMove, threat: bool) -> None:
    """A ring at the cursor, while it is a lure or a threat."""
    canvas, place = imgui.get_background_draw_list(), (cursor.x, cursor.y)
    colour = (1.0, 0.36, 0.33) if threat else (0.45, 0.95, 0.6)
    canvas.add_circle_filled(place, 18, ink(colour, 0.18))
    canvas.add_circle(place, 18, ink(colour), 0, 2.0)
    _write(np.array([cursor.x, cursor.y - 34]).round(), "threat" if threat else "lure", colour)
