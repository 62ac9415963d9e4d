"""The last half minute of the flock's measures."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from slimgui import implot

from orndroids.render import tribe_colours
from orndroids.viewer import gauges, style
from orndroids.viewer.panel.widgets import figure, legible
from orndroids.viewer.player import Player

HEIGHT = 46
MOST_LINES = 12

_SHARES = (
    ("Polarization", "polarization", "1 when each tribe flies one way."),
    ("Tribe separation", "separation", "The share whose nearest neighbour is of their own tribe."),
)


def measures(player: Player) -> None:
    """Three plots, and the time that the last regrouping took."""
    readings = player.gauges.until(player.frame.time)
    ago = np.array([reading.time - readings[-1].time for reading in readings])
    for title, name, sentence in _SHARES:
        values = np.array([getattr(reading, name) for reading in readings], float)
        figure(title, "–" if math.isnan(values[-1]) else f"{values[-1]:.2f}", sentence)
        _plot(name, ago, [(values, style.ACCENT)], 1.0)

    colours = tribe_colours(player.frame.stage)[:MOST_LINES]
    sizes = np.zeros((len(colours), len(readings)))
    for column, reading in zip(sizes.T, readings, strict=True):
        column[: len(reading.populations)] = reading.populations[: len(colours)]
    figure("Populations", f"{len(player.frame.id):,}", "A line for each tribe.")
    _plot("populations", ago, list(zip(sizes, colours, strict=True)), max(1.15 * sizes.max(), 1))
    _regrouping(player)


def _plot(
    name: str, ago: NDArray, lines: list[tuple[NDArray, Sequence[float]]], top: float
) -> None:
    flags = implot.PlotFlags.CANVAS_ONLY | implot.PlotFlags.NO_INPUTS
    if implot.begin_plot(f"##{name}", (-1, HEIGHT), flags):
        bare = implot.AxisFlags.NO_DECORATIONS
        implot.setup_axes(None, None, bare, bare)
        implot.setup_axes_limits(-gauges.WINDOW, 0, -0.04 * top, 1.06 * top, implot.Cond.ALWAYS)
        for number, (values, colour) in enumerate(lines):
            implot.plot_line(f"##{number}", ago, values, implot.PlotSpec(legible(colour), 1.6))
        implot.end_plot()


def _regrouping(player: Player) -> None:
    since = player.gauges.scattered_at
    if since is None or since > player.frame.time:
        return
    seconds = player.gauges.regrouping_seconds()
    if seconds is not None:
        shown = f"{seconds:.1f} s"
    elif player.frame.time - since < gauges.LONGEST_REGROUPING:
        shown = f"not yet, {player.frame.time - since:.0f} s"
    else:
        shown = f"over {gauges.LONGEST_REGROUPING:.0f} s"
    sentence = (
        f"From the last scatter until polarization reached {gauges.REGROUPED_POLARIZATION} "
        f"and tribe separation {gauges.REGROUPED_SEPARATION}."
    )
    figure("Regrouped in", shown, sentence)
