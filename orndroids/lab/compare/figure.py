"""The figure of a comparison: each side as it looks above, and the two overlaid below."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from orndroids.base.text import characters, printable, truncate, width
from orndroids.lab.compare.sides import Side
from orndroids.lab.measures import Doubles, Members
from orndroids.lab.plots import TWO_COLOURS, styled_page, use_system_fonts
from orndroids.lab.tables.columns import row_count
from orndroids.lab.tables.pairs import correlation, median_spacing, neighbours
from orndroids.lab.tables.plots import LABELS, draw_correlation, draw_density, draw_map
from orndroids.lab.tables.samples import DISTRIBUTED, bin_edges, density

_MOST_ARROWS = 3000
# For a flat world, the matrix that takes its points to the page.
_VIEWS = {"xy": np.array([[1, 0], [0, 1], [0, 0]]), "xz": np.array([[1, 0], [0, 0], [0, -1]])}


def comparison_figure(a: Side, b: Side) -> Any:
    """A matplotlib Figure in the shape of a slide."""
    sides = (a, b)
    with styled_page((14, 7.875), **{"font.size": 12, "axes.titlesize": 12}) as page:
        page.get_layout_engine().set(w_pad=0.12, h_pad=0.07, rect=(0, 0, 1, 0.98))
        top, bottom = page.subfigures(2, 1, height_ratios=(1.2, 1), hspace=0.03)
        halves = top.subfigures(1, 2, wspace=0.03)
        panels = [half.subplots(1, 2) for half in halves]
        _draw_arrows([left for left, _ in panels], sides)
        _draw_neighbours([right for _, right in panels], sides)
        for half, side, colour in zip(halves, sides, TWO_COLOURS, strict=True):
            half.suptitle(_shortened(side.name), color=colour, size=20, weight="bold")

        order, *spreads, curve = bottom.subplots(1, 5)
        _draw_order(order, sides)
        for axes, name in zip(spreads, DISTRIBUTED, strict=True):
            _draw_distribution(axes, name, sides)
        for side, colour in zip(sides, TWO_COLOURS, strict=True):
            draw_correlation(curve, correlation(side.chosen), color=colour)
        curve.set(xlabel="distance r", ylabel="", xlim=(0, None), title="velocity correlation C(r)")
        spreads[0].set_xlabel("distance per second")
        spreads[2].set_xlabel("degrees per second")
        foot = "Both sides are drawn at one scale. Brighter is denser. Bands are 95% margins."
        page.supxlabel(foot, size=11, color="#666666")
        use_system_fonts(page)
    return page


def _shortened(name: str) -> str:
    """A long name without its middle."""
    name = printable(name)
    if width(name) <= 36:
        return name
    end = characters(name)[-18:]
    while width("".join(end)) > 18:
        del end[0]
    return f"{truncate(name, 17)}…{''.join(end)}"


def _late_frame(side: Side) -> Members:
    """A frame from three quarters of the way through, with at least the median count."""
    counts = side.frames["count"]
    usual = np.flatnonzero(counts >= np.median(counts))
    row = usual[len(usual) * 3 // 4]
    return Members(side.chosen.frame(int(side.frames["frame"][row])))


def _projected(members: Members) -> tuple[Doubles, Doubles]:
    """(n, 2) positions and headings, projected on the plane in which both vary most."""
    if not members.count:
        return np.zeros((0, 2)), np.zeros((0, 2))
    shown = members.even_sample(_MOST_ARROWS)
    place, heading = members.offsets[shown], members.heading[shown]
    view = _VIEWS.get(members.frame.stage.plane)
    if view is None:
        spread = sum(each.T @ each / (np.sum(each**2) or 1) for each in (place, heading))
        _, axes = np.linalg.eigh(spread)  # From the least variance to the most.
        view = axes[:, [2, 1]]
    place = place @ view
    return place - (place.min(axis=0) + place.max(axis=0)) / 2, heading @ view


def _draw_arrows(grid: Sequence[Any], sides: Sequence[Side]) -> None:
    """An arrow for each individual, with both sides at one scale."""
    frames = [_late_frame(side) for side in sides]
    views = [_projected(members) for members in frames]
    reach = 1.08 * max(np.abs(place).max(initial=0) for place, _ in views) or 1
    for axes, members, (place, heading), colour in zip(
        grid, frames, views, TWO_COLOURS, strict=True
    ):
        axes.set(aspect="equal", xlim=(-reach, reach), ylim=(-reach, reach))
        axes.set_title(f"{members.count:,} individuals, at {members.frame.time:.4g} s")
        axes.grid(False)
        size = float(np.clip(0.85 / np.sqrt(len(place) or 1), 0.018, 0.06))  # of the panel
        arrows = {"scale_units": "width", "scale": 1 / size, "width": size / 7, "pivot": "middle"}
        heads = {"headwidth": 4, "headlength": 6, "headaxislength": 5}
        axes.quiver(*place.T, *heading.T, color=colour, **arrows, **heads)


def _draw_neighbours(grid: Sequence[Any], sides: Sequence[Side]) -> None:
    """Maps of one size. They share their colours, unless one is of areas and one of volumes."""
    spacings = np.array([median_spacing(side.chosen) for side in sides])
    spacing = np.sqrt(spacings.prod()) or spacings.max()
    tables = [neighbours(side.chosen, spacing) for side in sides]
    densest = max(table["density"].max(initial=0) for table in tables)
    if len({side.chosen.stage.plane == "none" for side in sides}) > 1:
        densest = 0
    for axes, table in zip(grid, tables, strict=True):
        axes.set_title("where neighbours are")
        if row_count(table):
            draw_map(axes, table, table["density"], vmax=densest or None, interpolation="bicubic")
        else:
            axes.set_axis_off()


def _draw_order(axes: Any, sides: Sequence[Side]) -> None:
    """A dot for each frame, and a ring at the mean."""
    for side, colour in zip(sides, TWO_COLOURS, strict=True):
        x, y = side.frames["polarization"], side.frames["milling"]
        faint = float(np.clip(40 / len(x), 0.1, 0.6))
        axes.scatter(x, y, 14, colour, alpha=faint, linewidths=0, rasterized=len(x) > 2000)
        middle = [np.array(side.means[name].mean, float) for name in ("polarization", "milling")]
        axes.plot(*middle, "o", markersize=10, color=colour, markeredgecolor="white", zorder=3)
    axes.set(xlabel="polarization", ylabel="milling", title="order in each frame")
    axes.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))


def _draw_distribution(axes: Any, name: str, sides: Sequence[Side]) -> None:
    sets = [side.samples[name] for side in sides]
    edges = bin_edges(*sets)
    heights = [density(values, edges) for values in sets]
    for height, colour in zip(heights, TWO_COLOURS, strict=True):
        draw_density(axes, edges, height, color=colour)
    low, high = sorted(height.max() for height in heights)
    if 0 < 4 * low < high:  # A fixed speed is one spike, which would flatten the other side.
        axes.set_ylim(0, 2.5 * low)
    axes.set(xlabel=LABELS[name], yticks=[], title=name.replace("_", " "))
    axes.spines["left"].set_visible(False)
