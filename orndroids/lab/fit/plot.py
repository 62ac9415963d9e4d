"""The figure of a fit's curves."""

import math
from pathlib import Path

from orndroids.lab.fit.learning import PARTS, Learner
from orndroids.lab.plots import figure

_COLOURS = "#0072b2", "#d55e00"
_NEIGHBOUR, _WALL = "distance to the neighbour", "distance to the wall"
# Each curve's meaning, and what it is read by.
_LABELS = {
    "pace": ("a push ahead", "own speed"),
    "memory": ("the share that is repeated", "decisions ago"),
    "to_centre": ("a pull to a fixed point", "distance to that point"),
    "wall": ("a push from the wall", _WALL),
    "wall_nearing": ("per unit of speed toward it", _WALL),
    "wall_leaving": ("per unit of speed from it", _WALL),
    "toward": ("a pull to a neighbour", _NEIGHBOUR),
    "toward_ahead": ("more of that, if it is ahead", _NEIGHBOUR),
    "match": ("taking up its velocity", _NEIGHBOUR),
    "match_ahead": ("more of that, if it is ahead", _NEIGHBOUR),
    "crowding": ("a push ahead for each neighbour", _NEIGHBOUR),
    "to_tribe": ("a pull to the group's middle", "distance to that middle"),
    "match_tribe": ("taking up the group's velocity", ""),
}


def plot_curves(path: Path, learner: Learner | None, gains: dict[str, float], title: str) -> None:
    """A panel for each curve as it was learned, before any gain, with its 95% margins."""
    names = (
        list(dict.fromkeys(learner.names[learner.curves.weights.any(axis=0)])) if learner else []
    )
    columns = 5 if len(names) > 8 else 4 if len(names) > 6 else 3
    rows = math.ceil(len(names) / columns) or 1
    with figure(path, rows, columns, (3 * columns, 2.7 * rows + 0.8)) as grid:
        page, lines = grid[0].figure, {}
        for axes, name in zip(grid, names, strict=False):
            assert learner
            at, own = learner.points[name], learner.names == name
            weights, margins = learner.curves.weights[:, own], learner.curves.margins[:, own]
            for part, colour, values, margin in zip(PARTS, _COLOURS, weights, margins, strict=True):
                if len(at) == 1:  # It is the same at any distance.
                    axes.errorbar([part], values, margin, color=colour, marker="o", capsize=5)
                    axes.set_xmargin(0.5)
                elif values.any():
                    (lines[part],) = axes.plot(at, values, color=colour, marker=".")
                    axes.fill_between(at, values - margin, values + margin, fc=colour, alpha=0.2)
            meaning, read_by = _LABELS[name]
            gain = f" (× {gains[name]:.2g} in the scene)" if name in gains else ""
            axes.set_title(f"{name}{gain}\n{meaning}", fontsize=10)
            axes.set_xlabel(read_by if len(at) > 1 else "")
            axes.axhline(0, color="#888888", linewidth=0.8)
        for axes in grid[len(names) :]:
            axes.remove()
        key = "With 95% margins, in the tracks' units" if names else "Too little data for curves"
        page.legend(lines.values(), lines, title=key, loc="outside lower center", ncols=2)
        page.suptitle(title, wrap=True)
