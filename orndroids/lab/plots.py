"""What all plots share (style, fonts and saving), and the plot of measures against time.

They need matplotlib, from the extra `plot`.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from orndroids.base.errors import InputError, import_extra
from orndroids.base.measures import USUAL
from orndroids.base.outputs import check_output, replacing
from orndroids.base.text import printable, truncate
from orndroids.lab.measures import MEASURES
from orndroids.lab.series import FRACTIONS, Limits, Series

if TYPE_CHECKING:
    from orndroids.base.shaping import Line


_MOST_OWN = 40  # of a scene's measures, globals and states, in one figure
TWO_COLOURS = "#0072b2", "#d55e00"  # which colour-blind readers can tell apart
_MAKER = "Orndroids plot"  # Marks a PNG as ours.
_IMAGE_EM = 96  # Pixels to the em, of text that is shown as an image. It is enough for print.
_ANCHORS = {"left": (0, 0.5), "center": (0.5, 0.5), "right": (1, 0.5)}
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
            return image.info.get("Software") == _MAKER
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


@contextmanager
def styled_page(size: tuple[float, float], **style: Any) -> Iterator[Any]:
    """Yield an empty Figure, with our style in force."""
    matplotlib = import_extra("matplotlib", "plot", "A plot")
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE | style), np.errstate(all="ignore"):
        yield Figure(size, layout="constrained")


def short_label(name: str, most: int) -> str:
    """A user's name, cut at the width of so many letters."""
    return printable(truncate(name, most))


def use_system_fonts(page: Any) -> None:
    """Give each text of a finished Figure the system's fonts for what matplotlib's own lacks."""
    from matplotlib import font_manager
    from matplotlib.text import Text

    for text in page.findobj(Text):
        words = "\n".join(map(printable, text.get_text().split("\n")))
        text.set_text(words)
        if words.isascii() or not text.get_visible():
            continue
        usual = font_manager.findfont(text.get_fontproperties())
        if all(font_manager.get_font(usual).get_char_index(ord(c)) for c in printable(words)):
            continue
        from orndroids.base.shaping import shape

        line = shape(printable(words), Path(usual))
        line.warn_of_boxes()
        faces = [face for face in line.faces if not face.is_coloured]
        for path in {str(face.path) for face in faces}:
            if all(known.fname != path for known in font_manager.fontManager.ttflist):
                font_manager.fontManager.addfont(path)  # Its list is as old as its cache.
        # These go first, or a word would be broken between the usual font's letters and theirs.
        text.set_fontfamily([*(face.family for face in faces), *text.get_fontfamily()])
        if any(face.is_coloured or face.is_variable for face in line.faces):
            _show_as_image(page, text, line)


def _show_as_image(page: Any, text: Any, line: "Line") -> None:
    """Hide a text, and show a picture of it in its place.

    matplotlib can neither draw coloured emoji nor choose the weight of a variable font.
    """
    from matplotlib.colors import to_rgb
    from matplotlib.image import BboxImage
    from matplotlib.transforms import Bbox

    ink = tuple(round(255 * channel) for channel in to_rgb(text.get_color()))
    picture, _ = line.picture(_IMAGE_EM, ink)
    picture = picture.crop(picture.getbbox()).rotate(text.get_rotation(), expand=True)

    def place(renderer: Any) -> Any:
        extent = text.get_window_extent(renderer)
        scale = renderer.points_to_pixels(text.get_fontsize()) / _IMAGE_EM
        box = Bbox.from_bounds(0, 0, scale * picture.width, scale * picture.height)
        return box.anchored(_ANCHORS[text.get_horizontalalignment()], extent)

    text.set_alpha(0)
    image = BboxImage(place, resample=True, data=np.asarray(picture), zorder=10, in_layout=False)
    page.add_artist(image)


def save_page(page: Any, file: Path | BinaryIO, dpi: int = 110) -> None:
    """Write a Figure, as a PNG unless a name says otherwise."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Glyph")  # `use_system_fonts` has seen to those.
        if not isinstance(file, Path):
            page.savefig(file, dpi=dpi, format="png")
            return
        with replacing(file) as draft:
            tag = {"Software": _MAKER} if file.suffix.lower() == ".png" else None
            page.savefig(draft, dpi=dpi, metadata=tag)


@contextmanager
def figure(path: Path, rows: int, columns: int, size: tuple[float, float]) -> Iterator[list[Any]]:
    """Yield a grid of axes as a flat list, and save it afterwards."""
    with styled_page(size) as page:
        yield list(page.subplots(rows, columns, squeeze=False).flat)
        use_system_fonts(page)
        save_page(page, path)


def error_bars(means: ArrayLike, margins: ArrayLike | list[Any], limits: Limits) -> np.ndarray:
    """(2, n) the lengths of bars below and above some means, which stop at a measure's limits."""
    means = np.asarray(means)
    return np.minimum(margins, [means - limits[0], limits[1] - means]).clip(0)


def label_measure(axes: Any, name: str) -> None:
    """Name the y axis, and have it show zero."""
    axes.set_ylabel(short_label(name.replace("_", " "), 30))
    if not any(np.isfinite(np.array(line.get_ydata(), float)).any() for line in axes.lines):
        axes.text(0.5, 0.5, "no value", color="grey", ha="center", transform=axes.transAxes)
        axes.set_yticks([])
    low, high = axes.get_ylim()
    if name in FRACTIONS:
        axes.set_ylim(-0.02, 1.02)
    elif axes.dataLim.y0 < 0 and name not in MEASURES:
        axes.set_ylim(low, max(0, 1.05 * high))
    else:
        axes.set_ylim(0, max(0, 1.05 * high))


def plot_series(path: Path, series: Series) -> None:
    """Each measure against time, with the scene's own first.

    The whole flock is in black, and up to ten tribes are in colour.
    """
    styles = series.stage.tribes
    if not 1 < len(styles) <= 10:
        styles = ()
    built_in = [name for name in USUAL if name != "extent"]
    own = [name for name in series.whole[0] if name not in (*built_in, "extent")][:_MOST_OWN]
    names = own + built_in
    rows = math.ceil(len(names) / 2)

    def draw(axes: Any, by_frame: list[float | None], **style: Any) -> None:
        """A line with gaps where there is no value, and a dot for a value between two gaps."""
        values = np.array(by_frame, float)
        gap = np.isnan(np.pad(values, 1, constant_values=np.nan))
        axes.plot(series.times, values, marker=".", markevery=list(gap[:-2] & gap[2:]), **style)

    with figure(path, rows, 2, (10, 2.25 * rows)) as grid:
        if len(names) % 2:
            grid.pop().remove()
        for axes, name in zip(grid, names, strict=True):
            for at, style in enumerate(styles if name in built_in else ()):
                values = [tribes[at][name] for tribes in series.tribes]
                draw(axes, values, color=style.colour, linewidth=1)
            draw(axes, [whole[name] for whole in series.whole], color="#222222")
            label_measure(axes, name)
            axes.sharex(grid[0])
        for axes in grid[-2:]:
            axes.set_xlabel("time (s)")
        page, lines = grid[0].figure, list(grid[-1].lines)
        page.suptitle(series.name)
        if styles:
            labels = [short_label(style.name, 24) for style in styles]
            page.legend(lines, [*labels, "all"], loc="outside lower center", ncols=6)
