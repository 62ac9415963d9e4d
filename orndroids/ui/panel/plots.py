"""The last half minute of the flock's measures."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from slimgui import implot

from orndroids.playback import measure_log
from orndroids.playback.player import PlayerState
from orndroids.render import tribe_colours
from orndroids.ui import style
from orndroids.ui.panel.widgets import figure, legible

HEIGHT = 46
MOST_LINES = 12

_SHARES = (
    ("Polarization", "polarization", "1 when each tribe flies one way."),
    ("Purity", "purity", "The share whose nearest neighbour is of their own tribe."),
)


def measures(state: PlayerState) -> None:
    """Three plots, and the time that the last regrouping took."""
    readings = state.measures.until(state.frame.time)
    ago = np.array([reading.time - readings[-1].time for reading in readings])
    for title, name, sentence in _SHARES:
        values = np.array([getattr(reading, name) for reading in readings], float)
        figure(title, "–" if math.isnan(values[-1]) else f"{values[-1]:.2f}", sentence)
        _plot(name, ago, [(values, style.ACCENT)], 1.0)

    colours = tribe_colours(state.frame.stage)[:MOST_LINES]
    sizes = np.zeros((len(colours), len(readings)))
    for column, reading in zip(sizes.T, readings, strict=True):
        column[: len(reading.populations)] = reading.populations[: len(colours)]
    figure("Populations", f"{len(state.frame.id):,}", "A line for each tribe.")
    _plot("populations", ago, list(zip(sizes, colours, strict=True)), max(1.15 * sizes.max(), 1))
    _regrouping(state)


def _plot(
    name: str, ago: NDArray, lines: list[tuple[NDArray, Sequence[float]]], top: float
) -> None:
    flags = implot.PlotFlags.CANVAS_ONLY | implot.PlotFlags.NO_INPUTS
    if implot.begin_plot(f"##{name}", (-1, HEIGHT), flags):
        bare = implot.AxisFlags.NO_DECORATIONS
        implot.setup_axes(None, None, bare, bare)
        implot.setup_axes_limits(
            -measure_log.WINDOW, 0, -0.04 * top, 1.06 * top, implot.Cond.ALWAYS
        )
        for number, (values, colour) in enumerate(lines):
            implot.plot_line(f"##{number}", ago, values, implot.PlotSpec(legible(colour), 1.6))
        implot.end_plot()


def _regrouping(state: PlayerState) -> None:
    since = state.measures.scattered_at
    if since is None or since > state.frame.time:
        return
    seconds = state.measures.regrouping_seconds()
    if seconds is not None:
        shown = f"{seconds:.1f} s"
    elif state.frame.time - since < measure_log.LONGEST_REGROUPING:
        shown = f"not yet, {state.frame.time - since:.0f} s"
    else:
        shown = f"over {measure_log.LONGEST_REGROUPING:.0f} s"
    sentence = (
        f"From the last scatter until polarization reached {measure_log.REGROUPED_POLARIZATION} "
        f"and purity {measure_log.REGROUPED_PURITY}."
    )
    figure("Regrouped in", shown, sentence)
