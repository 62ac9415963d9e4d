"""A figure for each table, and the panels that `compare` shares."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from orndroids.base.errors import InputError
from orndroids.lab.measures import AXES, Doubles
from orndroids.lab.plots import check_plot, error_bars, figure, short_label
from orndroids.lab.tables.columns import Columns, row_count
from orndroids.lab.tables.leaders import mean_leads
from orndroids.lab.tables.samples import BINS, DISTRIBUTED, QUANTITIES

LABELS = {
    "speed": "speed",
    "spacing": "distance to the nearest",
    "turning_rate": "turning rate (°/s)",
    "ahead": "distance ahead of the centre",
    "lead": "turns before its neighbours by (s)",
}
# Each map of forces: its view, its column and its colour bar's label.
_FORCE_MAPS = (
    ("top", "speeding", "slowing ← → speeding up"),
    ("top", "turning", "turning left ← → right"),
    ("side", "speeding", "slowing ← → speeding up"),
    ("side", "climbing", "diving ← → climbing"),
)
_MOST_NAMED = 40  # More individuals than this are drawn as a histogram.
_MOST_TRIBES = 10


def draw_density(axes: Any, edges: Doubles, density: Doubles, **style: Any) -> None:
    """A histogram's even bins as a tinted outline."""
    edges, density = edges[: BINS + 1], density[:BINS]
    line = axes.stairs(density, edges, linewidth=1.8, **style)
    axes.stairs(density, edges, fill=True, alpha=0.2, color=line.get_edgecolor())
    axes.set_xlim(0, edges[-1])


def draw_correlation(axes: Any, table: Columns, **style: Any) -> None:
    """C(r), in a band of its margin."""
    r, mean, margin = table["distance"], table["correlation"], table["margin"]
    (line,) = axes.plot(r, mean, linewidth=1.8, **style)
    low, high = np.clip([mean - margin, mean + margin], min([-1, *mean]), max([1, *mean]))
    axes.fill_between(r, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.axhline(0, color="#888888", linewidth=0.8, zorder=1)
    axes.set_ylabel("velocity correlation C(r)")


def draw_map(axes: Any, table: Columns, values: Doubles, view: str = "top", **style: Any) -> Any:
    """Values round an individual that faces up the page, or in a side view to the right."""
    values = values[table["view"] == view]
    side = math.isqrt(len(values))
    cells = values.reshape(side, side)
    reach = table["ahead"].max() * side / (side - 1)
    top = view == "top"
    style = {"cmap": "magma", "vmin": 0, "extent": (-reach, reach, -reach, reach)} | style
    image = axes.imshow(cells if top else cells.T, origin="lower", **style)
    dart = np.array([(0, 1.2), (0.6, -1), (0, -0.5), (-0.6, -1), (0, 1.2)])
    outlined = {"color": "white", "markeredgecolor": "#222222", "markersize": 15}
    axes.plot(0, 0, marker=dart if top else dart[:, ::-1], **outlined)
    axes.set(xlabel="to the right" if top else "ahead", ylabel="ahead" if top else "above")
    axes.grid(False)
    return image


def _plot_shape(grid: Sequence[Any], table: Columns) -> None:
    for letter in "xyz":
        grid[0].plot(table["time"], table[f"heading_{letter}"], label=letter)
    for name in AXES:
        grid[1].plot(table["time"], table[name], label=name)
    for axes in grid[:2]:
        axes.legend(ncols=3, loc="lower left", bbox_to_anchor=(0, 1))
    grid[2].plot(table["time"], table["axis_angle"])
    grid[0].set(ylabel="group's heading", ylim=(-1.05, 1.05))
    grid[1].set(ylabel="standard deviation along each axis", ylim=(0, None))
    grid[2].set(ylabel="major axis from the heading (°)", ylim=(-2, 92))
    for axes in grid:
        axes.set_xlabel("time (s)")


def _plot_distributions(grid: Sequence[Any], table: Columns) -> None:
    for axes, name in zip(grid, DISTRIBUTED, strict=True):
        rows = table["quantity"] == name
        if rows.any():
            draw_density(axes, np.append(0, table["high"][rows]), table["density"][rows])
        axes.set(xlabel=LABELS[name], ylabel="probability density")


def _plot_correlation(grid: Sequence[Any], table: Columns) -> None:
    draw_correlation(grid[0], table)
    grid[0].set(xlabel="distance r", xlim=(0, None))


def _plot_neighbours(grid: Sequence[Any], table: Columns) -> None:
    for axes, view in zip(grid, ("top", "side"), strict=False):
        image = draw_map(axes, table, table["density"], view, vmax=table["density"].max())
    unit = "volume" if len(grid) > 1 else "area"
    axes.figure.colorbar(image, ax=axes, label=f"neighbours per unit of {unit}")


def _plot_forces(grid: Sequence[Any], table: Columns) -> None:
    for axes, (view, name, label) in zip(grid, _FORCE_MAPS, strict=False):
        values = _departures(table, view, name)
        known = np.abs(values[np.isfinite(values)])
        most = np.quantile(known, 0.99) if known.any() else 1
        image = draw_map(axes, table, values, view, cmap="RdBu_r", vmin=-most, vmax=most)
        axes.set(facecolor="#bbbbbb", xlabel=f"neighbour {axes.get_xlabel()}")
        axes.set_ylabel(f"neighbour {axes.get_ylabel()}")
        label = f"{label}\n(units/s², less the map's mean)"
        axes.figure.colorbar(image, ax=axes, location="top", label=label, shrink=0.85)


def _departures(table: Columns, view: str, name: str) -> Doubles:
    """One map's forces, blurred by a cell, less their mean: a mill turns everyone alike."""
    from scipy.ndimage import gaussian_filter

    rows = table["view"] == view
    values, departures = table[name][rows], np.full(len(rows), np.nan)
    known = np.isfinite(values)
    if known.any():
        weights = np.where(known, table["samples"][rows], 0.0)
        sums = np.nan_to_num(values) * weights
        cells = np.reshape([sums, weights], (2, math.isqrt(len(values)), -1))
        near_sums, near_weights = gaussian_filter(cells, (0, 0.8, 0.8)).reshape(2, -1)
        blurred = near_sums / np.where(known, near_weights, np.nan)
        departures[rows] = blurred - sums.sum() / weights.sum()
    return departures


def _draw_ranking(axes: Any, names: Sequence[Any], values: Doubles, bars: Doubles | None) -> None:
    """A dot for each individual, highest first, or a histogram if there are many."""
    order = np.argsort(values)[: np.count_nonzero(np.isfinite(values))]
    if len(order) > _MOST_NAMED:
        axes.hist(values[order], BINS)
        axes.set_ylabel("individuals")
        return
    errors = None if bars is None else bars[:, order]
    axes.errorbar(values[order], range(len(order)), xerr=errors, fmt="o", markersize=4)
    labels = [short_label(str(names[at]), 16) for at in order]
    axes.set_yticks(range(len(order)), labels, fontsize=7)


def _plot_leaders(grid: Sequence[Any], table: Columns) -> None:
    leads = mean_leads(table)
    names: dict[int, str] = {}
    for role in ("leader", "follower"):
        names |= dict(zip(table[role].tolist(), table[f"{role}_name"], strict=True))
    _draw_ranking(grid[0], [names[who] for who in leads], np.array(list(leads.values())), None)
    grid[0].set_xlabel(LABELS["lead"])
    clear = table["delay"] > table["margin"]
    grid[1].hist(
        [table["delay"][clear], table["delay"][~clear]],
        20,
        range=(0, table["delay"].max() or 1),
        stacked=True,
        label=["beyond its margin", "within it"],
        color=["C0", "#cccccc"],
    )
    grid[1].set(xlabel="follower's delay (s)", ylabel="pairs")
    grid[1].legend()


def _plot_individuals(grid: Sequence[Any], table: Columns) -> None:
    for axes, name in zip(grid, LABELS, strict=True):
        bars = None
        if name in QUANTITIES:
            bars = error_bars(table[name], table[f"{name}_margin"], QUANTITIES[name])
        _draw_ranking(axes, table["name"].tolist(), table[name], bars)
        axes.set_xlabel(LABELS[name])


# For each table, what draws it and how many panels that needs.
_FIGURES: dict[str, tuple[Callable[[Sequence[Any], Columns], None], int]] = {
    "shape": (_plot_shape, 3),
    "distributions": (_plot_distributions, 3),
    "correlation": (_plot_correlation, 1),
    "neighbours": (_plot_neighbours, 1),
    "forces": (_plot_forces, 2),
    "leaders": (_plot_leaders, 2),
    "individuals": (_plot_individuals, 5),
}


def check_table_plot(name: str, path: Path, *inputs: Path | None) -> None:
    """Refuse, before any work starts, a table's figure that could not be made."""
    if name != "frames" and name not in _FIGURES:
        known = ", ".join(("frames", *_FIGURES))
        raise InputError(f'--plot: the table "{name}" has no figure. These have: {known}.')
    check_plot(path, *inputs)


def plot_table(path: Path, name: str, table: Columns, title: str, *, by_tribe: bool) -> None:
    """A row of panels, or one for each of the first ten tribes."""
    draw, across = _FIGURES[name]
    if "view" in table:  # A 3D flock's maps have two.
        across *= len(set(table["view"])) or 1
    parts = {}  # Each row's table, by its title.
    if by_tribe:
        for tribe in list(dict.fromkeys(table["tribe"].tolist()))[:_MOST_TRIBES]:
            rows = table["tribe"] == tribe
            parts[tribe] = {key: column[rows] for key, column in table.items()}
    if not parts:
        parts[""] = table
    down = len(parts)
    with figure(path, down, across, (2.4 + 3.2 * across, 0.4 + 4.2 * down)) as grid:
        for at, (tribe, part) in enumerate(parts.items()):
            row = grid[at * across : (at + 1) * across]
            row[0].set_title(short_label(tribe, 40), loc="right" if name == "shape" else "left")
            if row_count(part):
                draw(row, part)
            else:
                row[0].text(0.5, 0.5, "no value", color="grey", ha="center")
        grid[0].figure.suptitle(title)
