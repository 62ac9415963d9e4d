"""The figure of a fit's curves."""

import math
from pathlib import Path
from textwrap import fill

from orndroids.lab.fit.learning import Learner
from orndroids.lab.plots import TWO_COLOURS, figure
from orndroids.steering.curves import PARTS, Curves


def plot_curves(path: Path, learner: Learner | None, title: str) -> None:
    """A panel for each curve as it was learned, before any gain, with its 95% margins."""
    names = (
        list(dict.fromkeys(learner.names[learner.curves.weights.any(axis=0)])) if learner else []
    )
    columns = 4 if len(names) > 6 else 3
    rows = math.ceil(len(names) / columns) or 1
    with figure(path, rows, columns, (3 * columns, 2.7 * rows + 0.8)) as grid:
        page, lines = grid[0].figure, {}
        for axes, name in zip(grid, names, strict=False):
            assert learner
            at, own = learner.points[name], learner.names == name
            weights, margins = learner.curves.weights[:, own], learner.curves.margins[:, own]
            for part, colour, values, margin in zip(
                PARTS, TWO_COLOURS, weights, margins, strict=True
            ):
                if len(at) == 1:  # It is the same at any distance.
                    axes.errorbar([part], values, margin, color=colour, marker="o", capsize=5)
                    axes.set_xmargin(0.5)
                elif values.any():
                    (lines[part],) = axes.plot(at, values, color=colour, marker=".")
                    axes.fill_between(at, values - margin, values + margin, fc=colour, alpha=0.2)
            # A curve's sentence is "By WHAT IT IS READ BY: what it does."
            sentence = str(Curves.model_fields[name].description)
            read_by, meaning = sentence.removeprefix("By ").split(".")[0].split(": ")
            axes.set_title(f"{name}\n{fill(meaning, 32)}", fontsize=10)
            axes.set_xlabel(read_by if len(at) > 1 else "")
            axes.axhline(0, color="#888888", linewidth=0.8)
        for axes in grid[len(names) :]:
            axes.remove()
        key = "With 95% margins, in the tracks' units" if names else "Too little data for curves"
        page.legend(lines.values(), lines, title=key, loc="outside lower center", ncols=2)
        page.suptitle(title, wrap=True)
