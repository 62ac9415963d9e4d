"""Words over the picture, placed clear of one another and of the cards."""

from collections.abc import Sequence

import numpy as np
from slimgui import imgui

from orndroids.render.view import Array
from orndroids.ui import style
from orndroids.ui.overlay import Box
from orndroids.ui.panel import words
from orndroids.ui.panel.widgets import ink, legible

PADDING, GAP = (6, 1), 2  # points
FAR = 160.0  # The most points by which a label is moved.

_SHIFTS = np.reshape(np.meshgrid(np.arange(-8, 9) * 20.0, np.arange(-13, 14) * 11.0), (2, -1)).T
_SHIFTS = _SHIFTS[np.argsort(np.hypot(*_SHIFTS.T), kind="stable")]


def free_place(
    wanted: Array, half: Array, within: Box, taken: list[Box], reach: float
) -> Array | None:
    """The nearest middle, no further than `reach`, for a box that overlaps none that are taken."""
    inside = np.minimum(np.maximum(wanted, within[:2] + half), within[2:] - half)
    middles = np.round(inside + _SHIFTS[np.hypot(*_SHIFTS.T) <= reach])
    low, high, boxes = middles - half, middles + half, np.reshape(taken, (-1, 1, 4))
    overlaps = ((low < boxes[..., 2:] + GAP) & (high > boxes[..., :2] - GAP)).all(axis=2)
    fits = ((low >= np.subtract(within[:2], 1)) & (high <= np.add(within[2:], 1))).all(axis=1)
    free = np.flatnonzero(fits & ~overlaps.any(axis=0))
    return middles[free[0]] if len(free) else None


def write_clear(
    wanted: Array, text: str, colour: Sequence[float], within: Box, taken: list[Box], reach: float
) -> None:
    """Write a label at or near a place, and add its box to `taken`. With no room, leave it out."""
    half = np.array(words.size(text)) / 2 + PADDING
    if (middle := free_place(wanted, half, within, taken, reach)) is None:
        return
    taken.append((*(middle - half), *(middle + half)))
    write(middle, text, colour)


def write(middle: Array, text: str, colour: Sequence[float]) -> None:
    """Write a label with its middle at a place in the window."""
    canvas, half = imgui.get_background_draw_list(), np.array(words.size(text)) / 2
    box = tuple(middle - half - PADDING), tuple(middle + half + PADDING)
    canvas.add_rect_filled(*box, ink(style.CARD, 0.85), 6)
    words.draw(canvas, tuple(middle - half), ink(legible(colour)), text)
