"""Lines and labels drawn over things in the world."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from slimgui import imgui

from orndroids.base.frame import Frame
from orndroids.base.text import shorten
from orndroids.render import View, tribe_colours
from orndroids.render.camera.view import Array, drawn_at, nearest_images
from orndroids.render.rows import counts, sample_of
from orndroids.viewer.panel import words
from orndroids.viewer.panel.widgets import legible, packed_colour
from orndroids.viewer.window import CursorMove, style
from orndroids.viewer.window.cards import Box

LABEL_PADDING, LABEL_GAP = (6, 1), 2  # points
LABEL_REACH = 160.0  # The most points by which a label is moved.

# The moves that are tried for a label, (N, 2), shortest first.
_SHIFTS = np.reshape(np.meshgrid(np.arange(-8, 9) * 20.0, np.arange(-13, 14) * 11.0), (2, -1)).T
_SHIFTS = _SHIFTS[np.argsort(np.hypot(*_SHIFTS.T), kind="stable")]

FARTHEST = 2e4  # Points off the window beyond which a line is not worth drawing.
STRAGGLER = 2.2  # An Orn this many median distances from its tribe's middle is not outlined.
OUTLINED_ORNS, OUTLINED_TRIBES = 3000, 50

# Directions all round, (48, 2), for tracing an outline.
_AROUND = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_OUTWARD = np.column_stack([np.cos(_AROUND), np.sin(_AROUND)])


class Marks:
    """The marks over one view, behind the panel. Whatever is behind the eye is left out.

    Labels keep off the boxes that are `taken`, and add their own.
    """

    def __init__(self, view: View, taken: list[Box]) -> None:
        self.view = view
        self.canvas = imgui.get_background_draw_list()
        self._taken = taken
        self._scale = imgui.get_io().display_framebuffer_scale[0]
        self._height = imgui.get_io().display_size[1]
        self.points_per_radian = view.pixels_per_radian / self._scale
        left, bottom, width, height = np.divide(view.viewport, self._scale)
        self.size = np.array([width, height])
        self._corner = np.array([left, self._height - bottom - height])  # the top left
        self._labels: list[tuple[Array, str, Sequence[float], float]] = []

    def __enter__(self) -> Self:
        self.canvas.push_clip_rect(tuple(self._corner), tuple(self._corner + self.size))
        return self

    def __exit__(self, *_: object) -> None:
        within = *self._corner, *(self._corner + self.size)
        for wanted, text, colour, reach in self._labels:
            _place_label(wanted, text, colour, within, self._taken, reach)
        self.canvas.pop_clip_rect()

    def keep_clear(self, middle: Array, radius: float) -> None:
        """Put no label over a place in the window."""
        self._taken.append((*(middle - radius), *(middle + radius)))

    def project(self, points: ArrayLike) -> Array:
        """Places in the window, and depths, of (..., 3) points in the world."""
        return self.view.project(points) / (self._scale, -self._scale, 1) + (0, self._height, 0)

    def place(self, points: ArrayLike) -> Array:
        """Places in the window, NaN for those that cannot be seen."""
        seen = self.project(points)
        hidden = (seen[..., 2:] <= 0) | (np.abs(seen[..., :2]) > FARTHEST)
        return np.where(hidden.any(axis=-1, keepdims=True), np.nan, seen[..., :2])

    def path(self, points: ArrayLike, colour: int) -> None:
        """A line through points in the world, edged so that it shows on a pale sky too."""
        places = self.place(points)
        edge = packed_colour(style.CARD, 0.35)
        for piece in np.split(places, np.flatnonzero(np.isnan(places[:, 0]))):
            line = piece[~np.isnan(piece[:, 0])]
            if len(line) > 1:
                self.canvas.add_polyline(line, edge, imgui.DrawFlags.NONE, 2.9)
                self.canvas.add_polyline(line, colour, imgui.DrawFlags.NONE, 1.3)

    def arrow(self, start: Array, end: Array, text: str, colour: Sequence[float]) -> None:
        """A labelled arrow between points in the world, edged so that it shows on anything."""
        tail, tip = self.place([start, end])
        length = float(np.linalg.norm(tip - tail))
        if length > 2:
            along, head = (tip - tail) / length, min(11.0, length)
            neck = tuple(tip - along * 0.8 * head)
            self.canvas.add_line(tuple(tail), neck, packed_colour(style.CARD, 0.7), 4.6)
            self.canvas.add_line(tuple(tail), neck, packed_colour(colour), 2.4)
            arrowhead(self.canvas, tail, tip, packed_colour(colour), head)
            reach = np.array(words.size(shorten(text))) / 2 + (12, 6)
            self.label(tip + along * reach, text, colour)

    def label(
        self, middle: Array, text: str, colour: Sequence[float], reach: float = LABEL_REACH
    ) -> None:
        """Words within `reach` points of a place in or near the view, drawn over all the lines."""
        if (np.abs(middle - self._corner - self.size / 2) < 0.56 * self.size).all():
            self._labels.append((middle, shorten(text), colour, reach))


def outline_tribes(marks: Marks, frame: Frame, lag: float) -> None:
    """A rounded line about each tribe, labelled with its name and size."""
    rows = sample_of(frame, OUTLINED_ORNS)
    tribes, sizes = frame.tribe[rows], counts(frame.tribe, len(frame.stage.tribes))
    colours = tribe_colours(frame.stage)
    for index in np.unique(tribes)[:OUTLINED_TRIBES]:
        points = drawn_at(frame, rows[tribes == index], lag)
        # Of a tribe that is split by a wrapping edge, outline the part with its first member.
        whole = (nearest_images(frame, points, points[0]) == points).all(axis=1)
        distances = np.linalg.norm(points - np.median(points[whole], axis=0), axis=1)
        places = marks.place(points[whole & (distances <= STRAGGLER * np.median(distances[whole]))])
        places = places[~np.isnan(places[:, 0])]
        if not len(places):
            continue
        # The farthest member in each direction, padded, traces a rounded convex hull.
        edge = places[(places @ _OUTWARD.T).argmax(axis=0)] + 14 * _OUTWARD
        marks.canvas.add_convex_poly_filled(edge, packed_colour(colours[index], 0.05))
        marks.canvas.add_polyline(
            edge, packed_colour(colours[index], 0.85), imgui.DrawFlags.CLOSED, 1.5
        )
        top = np.array([places[:, 0].mean(), edge[:, 1].min() - 13])
        marks.label(top, f"{frame.stage.tribes[index].name}: {sizes[index]:,}", colours[index], 24)


def draw_lure(cursor: CursorMove, threat: bool) -> None:
    """A ring at the cursor, while it is a lure or a threat."""
    canvas, place = imgui.get_background_draw_list(), (cursor.x, cursor.y)
    colour = (1.0, 0.36, 0.33) if threat else (0.45, 0.95, 0.6)
    canvas.add_circle_filled(place, 18, packed_colour(colour, 0.18))
    canvas.add_circle(place, 18, packed_colour(colour), 0, 2.0)
    _draw_label(np.array([cursor.x, cursor.y - 34]).round(), "threat" if threat else "lure", colour)


def arrowhead(canvas: imgui.DrawList, tail: Array, tip: Array, colour: int, size: float) -> None:
    """A triangle that ends at `tip`."""
    along = (tip - tail) * size / max(float(np.linalg.norm(tip - tail)), 1e-6)
    across = np.array([-along[1], along[0]]) * 0.45
    corners = tip, tip - along + across, tip - along - across
    canvas.add_triangle_filled(tuple(corners[0]), tuple(corners[1]), tuple(corners[2]), colour)


# Placing labels clear of one another and of the cards.


def free_place(
    wanted: Array, half: Array, within: Box, taken: list[Box], reach: float
) -> Array | None:
    """The nearest middle, no further than `reach`, for a box that overlaps none that are taken."""
    inside = np.minimum(np.maximum(wanted, within[:2] + half), within[2:] - half)
    middles = np.round(inside + _SHIFTS[np.hypot(*_SHIFTS.T) <= reach])
    low, high = middles - half, middles + half
    boxes = np.reshape(taken, (-1, 1, 4))
    overlaps = ((low < boxes[..., 2:] + LABEL_GAP) & (high > boxes[..., :2] - LABEL_GAP)).all(
        axis=2
    )
    fits = ((low >= np.subtract(within[:2], 1)) & (high <= np.add(within[2:], 1))).all(axis=1)
    free = np.flatnonzero(fits & ~overlaps.any(axis=0))
    return middles[free[0]] if len(free) else None


def _place_label(
    wanted: Array, text: str, colour: Sequence[float], within: Box, taken: list[Box], reach: float
) -> None:
    """Write a label at or near a place, and add its box to `taken`. With no room, leave it out."""
    half = np.array(words.size(text)) / 2 + LABEL_PADDING
    if (middle := free_place(wanted, half, within, taken, reach)) is None:
        return
    taken.append((*(middle - half), *(middle + half)))
    _draw_label(middle, text, colour)


def _draw_label(middle: Array, text: str, colour: Sequence[float]) -> None:
    """Write a label with its middle at a place in the window."""
    canvas, half = imgui.get_background_draw_list(), np.array(words.size(text)) / 2
    box = tuple(middle - half - LABEL_PADDING), tuple(middle + half + LABEL_PADDING)
    canvas.add_rect_filled(*box, packed_colour(style.CARD, 0.85), 6)
    words.draw(canvas, tuple(middle - half), packed_colour(legible(colour)), text)
