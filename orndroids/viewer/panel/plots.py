"""The flock's numbers in the panel: measures over time, states and globals."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from slimgui import imgui, implot

from orndroids.render import tribe_colours
from orndroids.render.rows import counts
from orndroids.viewer.panel.widgets import bar, format_number, legible, value_row
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import (
    LONGEST_REGROUPING,
    REGROUPED_POLARIZATION,
    REGROUPED_PURITY,
    WINDOW,
)
from orndroids.viewer.window import style

MOST_STATES = 10  # Of more, only those with Orns in them are listed.

PLOT_HEIGHT = 46
MOST_LINES = 12

_SHARES = (
    ("Polarization", "polarization", "1 when each tribe flies one way."),
    ("Purity", "purity", "The share whose nearest neighbour is of their own tribe."),
)


def measure_rows(state: PlayerState) -> None:
    """Three plots, and the time that the last regrouping took."""
    readings = state.measures.until(state.frame.time)
    ago = np.array([reading.time - readings[-1].time for reading in readings])
    for title, name, sentence in _SHARES:
        values = np.array([getattr(reading, name) for reading in readings], float)
        value_row(title, "–" if math.isnan(values[-1]) else f"{values[-1]:.2f}", sentence)
        _plot(name, ago, [(values, style.ACCENT)], 1.0)

    colours = tribe_colours(state.frame.stage)[:MOST_LINES]
    sizes = np.zeros((len(colours), len(readings)))
    for column, reading in zip(sizes.T, readings, strict=True):
        column[: len(reading.populations)] = reading.populations[: len(colours)]
    value_row("Populations", f"{len(state.frame.id):,}", "A line for each tribe.")
    _plot("populations", ago, list(zip(sizes, colours, strict=True)), max(1.15 * sizes.max(), 1))
    _regrouping_row(state)


def has_state_rows(state: PlayerState) -> bool:
    """Whether the scene has several states, or any globals."""
    return len(state.frame.state_names) > 1 or bool(state.frame.globals)


def state_rows(state: PlayerState) -> None:
    """A row for each state, with a bar for its share, and one for each global."""
    names = state.frame.state_names
    imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, 2)
    if len(names) > 1:
        for name, count in zip(names, counts(state.frame.state, len(names)).tolist(), strict=True):
            if count or len(names) <= MOST_STATES:
                bar(count / max(len(state.frame.id), 1), style.ACCENT)
                value_row(name, f"{count:,}")
    if state.frame.globals:
        imgui.separator_text("Globals")
    for name, value in state.frame.globals.items():
        value_row(name.replace("_", " "), format_number(value), f"In a scene file: globals.{name}")
    imgui.pop_style_var()
    imgui.spacing()


def _plot(
    name: str, ago: NDArray, lines: list[tuple[NDArray, Sequence[float]]], top: float
) -> None:
    flags = implot.PlotFlags.CANVAS_ONLY | implot.PlotFlags.NO_INPUTS
    if implot.begin_plot(f"##{name}", (-1, PLOT_HEIGHT), flags):
        bare = implot.AxisFlags.NO_DECORATIONS
        implot.setup_axes(None, None, bare, bare)
        implot.setup_axes_limits(-WINDOW, 0, -0.04 * top, 1.06 * top, implot.Cond.ALWAYS)
        for index, (values, colour) in enumerate(lines):
            implot.plot_line(f"##{index}", ago, values, implot.PlotSpec(legible(colour), 1.6))
        implot.end_plot()


def _regrouping_row(state: PlayerState) -> None:
    since = state.measures.scattered_at
    if since is None or since > state.frame.time:
        return
    seconds = state.measures.regrouping_seconds()
    if seconds is not None:
        shown = f"{seconds:.1f} s"
    elif state.frame.time - since < LONGEST_REGROUPING:
        shown = f"not yet, {state.frame.time - since:.0f} s"
    else:
        shown = f"over {LONGEST_REGROUPING:.0f} s"
    sentence = (
        f"From the last scatter until polarization reached {REGROUPED_POLARIZATION} "
        f"and purity {REGROUPED_PURITY}."
    )
    value_row("Regrouped in", shown, sentence)
