"""A sweep's figure."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from orndroids.base.text import printable
from orndroids.formats.tracks.own_csv import from_text
from orndroids.lab.plots import FRACTIONS, figure, label_measure, short_label
from orndroids.lab.sweep.results import Row

MOST_PANELS = 24  # of one measure


def plot_sweep(
    path: Path, title: str, keys: Sequence[str], names: Sequence[str], rows: list[Row]
) -> None:
    """Over one key, means with the seeds' standard deviation. Over two, a phase diagram.

    With more keys, there is a diagram for each combination of the others' values.
    """
    keys, others = keys[:2], keys[2:]
    parts = defaultdict(list)
    for row in rows:
        parts[", ".join(f"{key} = {_short(row[key])}" for key in others)].append(row)
    if len(parts) > MOST_PANELS:
        title += f" (the first {MOST_PANELS} of {len(parts)} diagrams)"
    panels = [(label, name) for label in [*parts][:MOST_PANELS] for name in names]
    across = min(len(panels), 4 if len(panels) > 6 else 2)
    down = -(-len(panels) // across)
    with figure(path, down, across, (1 + 4.8 * across, 4.2 * down)) as grid:
        for axes, (label, name) in zip(grid, panels, strict=False):
            if len(keys) == 1:
                _error_bars(axes, name, rows, keys[0])
            else:
                _phase_diagram(axes, name, parts[label], keys, rows)
            axes.set(xlabel=keys[0], title=label)
        for axes in grid[len(panels) :]:
            axes.remove()
        grid[0].figure.suptitle(title)


def _by_point(rows: list[Row], keys: Sequence[str], name: str) -> dict[tuple, list[float]]:
    """Each point's values, of the seeds that have one."""
    found = defaultdict(list)
    for row in rows:
        if row[name]:
            found[tuple(row[key] for key in keys)].append(float(row[name]))
    return found


def _ticks(rows: list[Row], key: str) -> list[str]:
    return list(dict.fromkeys(row[key] for row in rows))


def _error_bars(axes: Any, name: str, rows: list[Row], key: str) -> None:
    """The whole flock, and up to ten tribes if the table has their columns."""
    ticks = _ticks(rows, key)
    places: Sequence[float | str]
    try:
        places = [float(value) for value in ticks]
    except ValueError:
        places = ticks
    tribes = [column for column in rows[0] if column.endswith(f".{name}") and column != key]
    lines = []
    for column in (name, *(tribes := tribes if 1 < len(tribes) <= 10 else [])):
        found = _by_point(rows, [key], column)
        seeds = [found.get((value,), [np.nan]) for value in ticks]
        errors = [np.std(values, ddof=1) if len(values) > 1 else np.nan for values in seeds]
        style = {"color": "#222222", "zorder": 3} if tribes and column == name else {}
        style |= {"marker": "o", "markersize": 4, "capsize": 3}
        lines.append(axes.errorbar(places, list(map(np.mean, seeds)), errors, **style))
    if tribes:
        labels = [short_label(from_text(each).rpartition(".")[0], 24) for each in tribes]
        axes.legend(lines, ["all", *labels])
    if places is ticks:  # Or the labels would be made only as they are drawn, in the usual font.
        axes.set_xticks(range(len(ticks)), [*map(printable, ticks)])
    label_measure(axes, name)


def _phase_diagram(
    axes: Any, name: str, rows: list[Row], keys: Sequence[str], all_rows: list[Row]
) -> None:
    ticks, found = [_ticks(rows, key) for key in keys], _by_point(rows, keys, name)
    means = [[np.mean(found.get((x, y), np.nan)) for x in ticks[0]] for y in ticks[1]]
    limits = {"vmin": 0.0, "vmax": 1.0} if name in FRACTIONS else {}
    if not limits and len(all_rows) > len(rows):  # Diagrams side by side share their colours.
        values = [float(row[name]) for row in all_rows if row[name]] or [0]
        limits = {"vmin": min(values), "vmax": max(values)}
    image = axes.imshow(means, origin="lower", aspect="auto", cmap="viridis", **limits)
    axes.figure.colorbar(image, ax=axes, label=name.replace("_", " "))
    axes.set_ylabel(keys[1])
    axes.grid(False)
    for axis, labels in zip((axes.xaxis, axes.yaxis), ticks, strict=True):
        shown = range(0, len(labels), -(-len(labels) // 8))
        axis.set_ticks(shown, [_short(labels[at]) for at in shown])


def _short(value: str) -> str:
    try:
        return f"{float(value):.5g}"
    except ValueError:
        return printable(value)
