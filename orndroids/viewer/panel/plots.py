"""The flock's numbers in the panel: built-in measures, the scene's own, states and globals."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from slimgui import imgui, implot

from orndroids.base.frame import Frame, TribeStyle
from orndroids.lab.measures import count_each
from orndroids.render import tribe_colours
from orndroids.viewer.panel.widgets import bar, format_number, legible, swatch, value_row
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.readings import (
    LONGEST_REGROUPING,
    REGROUPED_POLARIZATION,
    REGROUPED_PURITY,
    WINDOW,
    Reading,
)
from orndroids.viewer.window import style

MOST_STATES = 10  # Of more, only those with Orns in them are listed.

PLOT_HEIGHT, SHARED_PLOT_HEIGHT = 46, 130
MOST_LINES = 12

Line = tuple[NDArray, Sequence[float]]  # A value for each reading, and a colour.

_SHARES = (
    ("Polarization", "polarization", "1 when each tribe flies one way."),
    ("Purity", "purity", "The share whose nearest neighbour is of their own tribe."),
)


def measure_rows(state: PlayerState) -> None:
    """Three plots, and the time that the last regrouping took."""
    readings = state.measures.until(state.frame.time)
    for title, name, sentence in _SHARES:
        values = np.array([getattr(reading, name) for reading in readings], float)
        value_row(title, "–" if math.isnan(values[-1]) else f"{values[-1]:.2f}", sentence)
        _plot(name, readings, [(values, style.ACCENT)], top=1.0)

    value_row("Populations", f"{len(state.frame.id):,}", "A line for each tribe.")
    sizes = [reading.populations for reading in readings]
    _plot("populations", readings, _count_lines(sizes, tribe_colours(state.frame.stage)))
    _regrouping_row(state)


def own_measure_rows(state: PlayerState) -> None:
    """A plot for each of the scene's measures. Those named after states or tribes share one."""
    frame, readings = state.frame, _since_scatter(state)
    tribes = [tribe.name for tribe in frame.stage.tribes]
    colours = dict(zip(tribes, tribe_colours(frame.stage), strict=True)) | _state_colours(frame)
    sentences = state.scene.measures if state.scene else {}

    def line(name: str) -> Line:
        """Write a measure's row, and give its line."""
        if name in colours:
            swatch(colours[name])
        value_row(
            name.replace("_", " "), format_number(frame.measures[name]), sentences.get(name, "")
        )
        values = [reading.sample.measures.get(name, np.nan) for reading in readings]
        return np.array(values), colours.get(name, style.ACCENT)

    if shared := [line(name) for name in frame.measures if name in colours]:
        _plot("shared measures", readings, shared, height=SHARED_PLOT_HEIGHT, from_left=True)
    for name in frame.measures:
        if name not in colours:
            _plot(f"measures.{name}", readings, [line(name)], from_left=True)


def has_state_rows(state: PlayerState, plotted: Collection[str]) -> bool:
    """Whether the scene has states to list, or any globals."""
    return _lists_states(state.frame, plotted) or bool(state.frame.globals)


def state_rows(state: PlayerState, plotted: Collection[str]) -> None:
    """A row for each state, with a bar for its share, and one for each global; and their plots."""
    frame, readings = state.frame, state.measures.until(state.frame.time)
    imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, 2)
    colours = _state_colours(frame)
    if _lists_states(frame, plotted):
        for name, count in count_each(frame.state_names, frame.state).items():
            if count or len(colours) <= MOST_STATES:
                bar(count / max(len(frame.id), 1), colours[name])
                value_row(name, f"{count:,}")
        sizes = [reading.states for reading in readings]
        _plot("states", readings, _count_lines(sizes, list(colours.values())))
    if frame.globals:
        imgui.separator_text("Globals")
    for name, value in frame.globals.items():
        value_row(name.replace("_", " "), format_number(value), f"In a scene file: globals.{name}")
        values = np.array([reading.sample.globals.get(name, np.nan) for reading in readings])
        if (values != value).any():  # One that stays put is a setting.
            _plot(f"globals.{name}", readings, [(values, style.ACCENT)])
    imgui.pop_style_var()
    imgui.spacing()


def _lists_states(frame: Frame, plotted: Collection[str]) -> bool:
    """Whether there are several states, and the `plotted` measures do not already show them all."""
    return len(frame.state_names) > 1 and not all(name in plotted for name in frame.state_names)


def _since_scatter(state: PlayerState) -> Sequence[Reading]:
    """The readings since the start or the last scatter while those are kept, and then the last."""
    log, now = state.measures, state.frame.time
    readings = [reading for reading in log.since_scatter if reading.time <= now]
    return readings if readings and now - readings[0].time < LONGEST_REGROUPING else log.until(now)


def _state_colours(frame: Frame) -> dict[str, Sequence[float]]:
    """By name, each state's own colour, or else the theme's, which are dealt as to tribes."""
    own = {name: colour for tribe in frame.stage.tribes for name, colour in tribe.states if colour}
    styles = tuple(TribeStyle(name, own.get(name)) for name in frame.state_names)
    colours = tribe_colours(replace(frame.stage, tribes=styles))
    return dict(zip(frame.state_names, colours, strict=True))


def _count_lines(counts: list[NDArray], colours: Sequence[Sequence[float]]) -> list[Line]:
    """A line for each colour, from each reading's counts. There may have been fewer kinds then."""
    colours = colours[:MOST_LINES]
    sizes = np.zeros((len(colours), len(counts)))
    for column, counted in zip(sizes.T, counts, strict=True):
        column[: len(counted)] = counted[: len(colours)]
    return list(zip(sizes, colours, strict=True))


def _plot(
    name: str,
    readings: Sequence[Reading],
    lines: list[Line],
    top: float | None = None,
    height: float = PLOT_HEIGHT,
    from_left: bool = False,
) -> None:
    """Lines that scroll in from the right, or that grow `from_left`. Zero is always in view."""
    times = np.array([reading.time for reading in readings])
    span = times[-1] - WINDOW, times[-1]
    if from_left:
        span = times[0], max(times[0] + WINDOW, times[-1])
    known = np.concatenate([[0], *(values[np.isfinite(values)] for values, _ in lines)])
    bottom, top = known.min(), top or known.max()
    margin = 0.05 * (top - bottom or 1)
    flags = implot.PlotFlags.CANVAS_ONLY | implot.PlotFlags.NO_INPUTS
    if implot.begin_plot(f"##{name}", (-1, height), flags):
        bare = implot.AxisFlags.NO_DECORATIONS
        implot.setup_axes(None, None, bare, bare)
        ceiling = top + margin if top > bottom else 1
        implot.setup_axes_limits(*span, bottom - margin, ceiling, implot.Cond.ALWAYS)
        for index, (values, colour) in enumerate(lines):
            implot.plot_line(f"##{index}", times, values, implot.PlotSpec(legible(colour), 1.6))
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
