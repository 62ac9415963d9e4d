"""Plots of measures, with matplotlib from the extra `plot`."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from orndroids.core.errors import InputError, import_extra
from orndroids.core.files import check_output, replacing
from orndroids.lab.series import Series

MAKER = "Orndroids plot"
_FRACTIONS = ("polarization", "milling", "purity")
_STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "text.parse_math": False,  # A tribe named $x$ stays text.
}


def check_plot(path: Path, *inputs: Path | str | None) -> None:
    """Refuse, before any work starts, a plot that could not be made."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: end a plot's name in .png, .svg or .pdf.")
    check_output(path, *inputs)
    import_extra("matplotlib", "plot", "A plot")


def is_our_plot(path: Path) -> bool:
    """Whether a picture is one of these plots, and so may be replaced unasked."""
    try:
        with Image.open(path) as image:
            return image.info.get("Software") == MAKER
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


@contextmanager
def figure(path: Path, rows: int, columns: int, size: tuple[float, float]) -> Iterator[list[Any]]:
    """Yield a grid of axes as a flat list, and save it afterwards."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), np.errstate(all="ignore"):  # type: ignore[arg-type]
        page = Figure(size, layout="constrained")
        yield list(page.subplots(rows, columns, squeeze=False).flat)
        with replacing(path) as draft, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # The plot shows a box in its place.
            tag = {"Software": MAKER} if path.suffix.lower() == ".png" else None
            page.savefig(draft, dpi=110, metadata=tag)


def _label(axes: Any, name: str) -> None:
    axes.set_ylabel(name.replace("_", " "))
    if not any(np.isfinite(np.array(line.get_ydata(), float)).any() for line in axes.lines):
        axes.text(0.5, 0.5, "no value", color="grey", ha="center", transform=axes.transAxes)
        axes.set_yticks([])
    axes.set_ylim((-0.02, 1.02) if name in _FRACTIONS else (0, 1.05 * axes.get_ylim()[1]))


def plot_series(path: Path, series: Series) -> None:
    """Each measure against time: the whole flock in black, and up to ten tribes in colour."""
    times, styles = series.times, series.stage.tribes
    names = [name for name in series.whole[0] if name != "extent"]

    def draw(axes: Any, series: list[float | None], **style: Any) -> None:
        """A line with gaps where there is no value, and a dot for a value between two gaps."""
        values = np.array(series, float)
        gap = np.isnan(np.pad(values, 1, constant_values=np.nan))
        axes.plot(times, values, marker=".", markevery=list(gap[:-2] & gap[2:]), **style)

    with figure(path, 4, 2, (10, 9)) as grid:
        for axes, name in zip(grid, names, strict=True):
            for at, style in enumerate(styles if 1 < len(styles) <= 10 else ()):
                values = [tribes[at][name] for tribes in series.tribes]
                draw(axes, values, color=style.colour, linewidth=1)
            draw(axes, [whole[name] for whole in series.whole], color="#222222")
            _label(axes, name)
            axes.sharex(grid[0])
        for axes in grid[-2:]:
            axes.set_xlabel("time (s)")
        page, lines = grid[0].figure, list(grid[0].lines)
        page.suptitle(series.name)
        if len(lines) > 1:
            labels = [*(style.name[:24] for style in styles), "all"]
            page.legend(lines, labels, loc="outside lower center", ncols=6)


def plot_sweep(
    path: Path, title: str, keys: Sequence[str], names: Sequence[str], rows: list[dict[str, str]]
) -> None:
    """Over one key, means with the seeds' standard deviation. Over two, a phase diagram."""
    ticks = [list(dict.fromkeys(row[key] for row in rows)) for key in keys]
    across = min(len(names), 2)
    down = -(-len(names) // across)
    with figure(path, down, across, (1 + 4.8 * across, 4.2 * down)) as grid:
        for axes, name in zip(grid, names, strict=False):
            found = defaultdict(list)
            for row in rows:
                if row[name]:
                    found[tuple(row[key] for key in keys)].append(float(row[name]))
            (_error_bars if len(keys) == 1 else _phase_diagram)(axes, name, found, *ticks)
            axes.set_xlabel(keys[0])
            if len(keys) == 2:
                axes.set_ylabel(keys[1])
        for axes in grid[len(names) :]:
            axes.remove()
        grid[0].figure.suptitle(title)


def _error_bars(axes: Any, name: str, found: dict, *ticks: list[str]) -> None:
    seeds = [found.get((value,), [np.nan]) for value in ticks[0]]
    places: Sequence[float | str]
    try:
        places = [float(value) for value in ticks[0]]
    except ValueError:
        places = ticks[0]
    errors = [np.std(values, ddof=1) if len(values) > 1 else np.nan for values in seeds]
    axes.errorbar(places, list(map(np.mean, seeds)), errors, marker="o", markersize=4, capsize=3)
    _label(axes, name)


def _phase_diagram(axes: Any, name: str, found: dict, *ticks: list[str]) -> None:
    means = [[np.mean(found.get((x, y), np.nan)) for x in ticks[0]] for y in ticks[1]]
    limits = {"vmin": 0, "vmax": 1} if name in _FRACTIONS else {}
    image = axes.imshow(means, origin="lower", aspect="auto", cmap="viridis", **limits)
    axes.figure.colorbar(image, ax=axes, label=name.replace("_", " "))
    axes.grid(False)
    for axis, values in zip((axes.xaxis, axes.yaxis), ticks, strict=True):
        shown = range(0, len(values), -(-len(values) // 8))
        axis.set_ticks(shown, [_short(values[at]) for at in shown])


def _short(value: str) -> str:
    try:
        return f"{float(value):.5g}"
    except ValueError:
        return value
