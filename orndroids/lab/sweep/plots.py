"""A sweep's figure."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from orndroids.base.text import printable
from orndroids.formats.tracks.own_csv import from_text
from orndroids.lab.plots import error_bars, figure, label_measure, short_label
from orndroids.lab.series import FRACTIONS, limits_of
from orndroids.lab.sweep.results import Row, in_order

_MOST_DIAGRAMS = 24  # of one measure


def plot_sweep(
    path: Path, title: str, keys: Sequence[str], names: Sequence[str], rows: list[Row]
) -> None:
    """Over one key, means with the seeds' standard deviation. Over two, a phase diagram.

    With more keys, there is a diagram for each combination of the others' values.
    """
    keys, others = keys[:2], keys[2:]
    diagrams = defaultdict(list)  # The rows of each, by its title.
    for row in rows:
        label = ", ".join(f"{key} = {_tick_label(row[key])}" for key in others)
        diagrams[label].append(row)
    if len(diagrams) > _MOST_DIAGRAMS:
        title += f" (the first {_MOST_DIAGRAMS} of {len(diagrams)} diagrams)"
    panels = [(label, name) for label in list(diagrams)[:_MOST_DIAGRAMS] for name in names]
    across = min(len(panels), 4 if len(panels) > 6 else 2)
    down = math.ceil(len(panels) / across)
    with figure(path, down, across, (1 + 4.8 * across, 4.2 * down)) as grid:
        for axes, (label, name) in zip(grid, panels, strict=False):
            if len(keys) == 1:
                _error_bars(axes, name, rows, keys[0])
            else:
                _phase_diagram(axes, name, diagrams[label], keys, rows)
            axes.set(xlabel=keys[0], title=label)
        for axes in grid[len(panels) :]:
            axes.remove()
        grid[0].figure.suptitle(title)


def _by_point(rows: list[Row], keys: Sequence[str], name: str) -> dict[tuple, list[float]]:
    """For each point, a column's value in each seed that has one."""
    found = defaultdict(list)
    for row in rows:
        if row[name]:
            found[tuple(row[key] for key in keys)].append(float(row[name]))
    return found


def _error_bars(axes: Any, name: str, rows: list[Row], key: str) -> None:
    """The whole flock, and up to ten tribes if the table has their columns."""
    ticks = in_order(row[key] for row in rows)
    places: Sequence[float | str]
    try:
        places = [float(value) for value in ticks]
    except ValueError:
        places = ticks
    tribes = [column for column in rows[0] if column.endswith(f".{name}") and column != key]
    if not 1 < len(tribes) <= 10:
        tribes = []
    lines = []
    for column in [name, *tribes]:
        found = _by_point(rows, [key], column)
        seeds = [found.get((value,), [np.nan]) for value in ticks]
        means = [np.mean(values) for values in seeds]
        errors = [np.std(values, ddof=1) if len(values) > 1 else np.nan for values in seeds]
        bars = error_bars(means, np.array(errors), limits_of(name))
        style = {"marker": "o", "markersize": 4, "capsize": 3}
        if tribes and column == name:
            style |= {"color": "#222222", "zorder": 3}
        lines.append(axes.errorbar(places, means, bars, **style))
    if tribes:
        labels = [short_label(from_text(each).rpartition(".")[0], 24) for each in tribes]
        axes.legend(lines, ["all", *labels])
    if places is ticks:  # Or the labels would be made only as they are drawn, in the usual font.
        axes.set_xticks(range(len(ticks)), [printable(tick) for tick in ticks])
    label_measure(axes, name)


def _phase_diagram(
    axes: Any, name: str, rows: list[Row], keys: Sequence[str], all_rows: list[Row]
) -> None:
    ticks = [in_order(row[key] for row in rows) for key in keys]
    found = _by_point(rows, keys, name)
    means = []
    for y in ticks[1]:
        means.append([np.mean(found.get((x, y), np.nan)) for x in ticks[0]])
    limits = {"vmin": 0.0, "vmax": 1.0} if name in FRACTIONS else {}
    if not limits and len(all_rows) > len(rows):  # Diagrams side by side share their colours.
        values = [float(row[name]) for row in all_rows if row[name]]
        limits = {"vmin": min(values, default=0), "vmax": max(values, default=0)}
    image = axes.imshow(means, origin="lower", aspect="auto", cmap="viridis", **limits)
    axes.figure.colorbar(image, ax=axes, label=name.replace("_", " "))
    axes.set_ylabel(keys[1])
    axes.grid(False)
    for axis, labels in zip((axes.xaxis, axes.yaxis), ticks, strict=True):
        shown = range(0, len(labels), math.ceil(len(labels) / 8))
        axis.set_ticks(shown, [_tick_label(labels[at]) for at in shown])


def _tick_label(value: str) -> str:
    try:
        return f"{float(value):.5g}"
    except ValueError:
        return printable(value)
