"""Two scenes, recordings or tracks side by side, in a table and a figure."""

import base64
import html
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from orndroids.base import __version__
from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.frame import Frame, import_pandas
from orndroids.formats.opening import TrackSource
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.compare.figure import comparison_figure
from orndroids.lab.compare.sides import Side, name_of, notes, opened, sides_of
from orndroids.lab.console import table_text
from orndroids.lab.plots import check_plot, save_page
from orndroids.lab.series import Estimate, Selection, limits_of, note_missing_values
from orndroids.lab.tables.columns import from_rows
from orndroids.lab.tables.samples import DISTRIBUTED, bin_edges, density
from orndroids.scene import Scene
from orndroids.scene.inputs import recording_inputs, scene_inputs
from orndroids.simulation import Simulation

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


def compare(
    a: "Scene | Simulation | Frame | Iterable[Frame] | TrackSource",
    b: "Scene | Simulation | Frame | Iterable[Frame] | TrackSource",
    *,
    plot: str | Path | None = None,
    names: Sequence[str] | None = None,
    settle: float = 30,
    seconds: float | None = None,
    interval: float | None = None,
    skip: float = 0,
    min_count: int = 0,
    smooth: float = 0,
) -> "Comparison":
    """Measure two flocks in the same way, and say where they differ.

    Parameters
    ----------
    a, b
        Each is a Scene, a Simulation, a preset's name, a list of frames, what `load_trajectory`
        gives, or anything that it takes. A Simulation is flown on from where it is.
    plot
        Draw the figure in this .png, .svg or .pdf file.
    names
        What to call the two. Omitted: their files' names, or "A" and "B".
    settle
        The seconds that a scene flies before it is measured.
    seconds
        For how long a scene is measured. Omitted: 20.
    interval
        The seconds between measured frames. Omitted: about 0.1.
    skip
        Leave out this many seconds at the start of tracks or frames.
    min_count
        Leave out those of their frames that have fewer individuals than this.
    smooth
        Smooth the tracks of both sides over this many seconds first.

    Returns
    -------
    Comparison
        The table, the figure, and any reasons for care.

    Examples
    --------
    >>> more = load_scene("classic", numB=40)
    >>> found = compare("classic", more, settle=0, seconds=0.2)
    >>> found.to_dict()["measures"]["count"]["difference"]
    15.0
    """
    for flag, value in {"settle": settle, "skip": skip, "smooth": smooth}.items():
        if not 0 <= value < math.inf:
            raise InputError(f"--{flag}: must be 0 or more seconds, not {value}.")
    for flag, given in {"seconds": seconds, "interval": interval}.items():
        if given is not None and not 0 < given < math.inf:
            raise InputError(f"--{flag}: must be above 0 seconds, not {given}.")
    if not names:
        names = [name_of(a, "A"), name_of(b, "B")]
    names = [str(name) for name in names]
    if len(names) != 2:
        raise InputError(f"names: give one for each of the two sides, not {len(names)}.")
    if names[0] == names[1]:
        names = [f"A: {names[0]}", f"B: {names[1]}"]
    sources = [opened(source, skip, min_count) for source in (a, b)]
    if plot:
        check_plot(Path(plot), *_inputs(sources[0]), *_inputs(sources[1]))
    found = Comparison(*sides_of(sources, names, settle, seconds, interval, smooth))
    for side in found.a, found.b:
        note_missing_values(side.frames, f"{side.name}: ")
    if plot:
        save_page(found.figure, Path(plot), dpi=140)
    return found


def _inputs(source: Simulation | Selection) -> list[Path]:
    """The files that a side is read from, which a plot must not replace."""
    if isinstance(source, Simulation):
        return scene_inputs(source.scene)
    return recording_inputs(source.frames) if isinstance(source.frames, Trajectory) else []


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found. It prints as a table, and a notebook shows its figure too.

    Attributes
    ----------
    a, b
        The two sides, each with its `name`, and by measure, its `means`.

    Examples
    --------
    >>> found = compare([frame], [frame], names=["before", "after"])
    >>> found.a.name, found.b.means["count"].mean
    ('before', 25.0)
    """

    a: Side
    b: Side

    @cached_property
    def notes(self) -> list[str]:
        """Reasons for care, as sentences, such as that the two sides' units may differ.

        Examples
        --------
        >>> compare([frame], [frame]).notes[0]
        "Tracks keep their file's unit of length, so the two sides' units may differ."
        """
        return list(dict.fromkeys(notes(self.a, self.b)))

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """The table, as a dict for each measure.

        `a` and `b` are the means, and `a_margin` and `b_margin` their 95% margins. `difference`
        is B − A, `margin` is its margin, and `differs` says that it lies beyond that. Each side's
        `means` have the intervals, which stop at the ends of a measure's range.

        Examples
        --------
        >>> row = compare([frame], [frame]).rows[0]
        >>> row["measure"], row["a"], row["difference"], row["differs"]
        ('count', 25.0, 0.0, False)
        """
        return [_row(name, a, self.b.means[name]) for name, a in self.a.means.items()]

    @property
    def differing(self) -> list[str]:
        """The measures whose difference lies beyond its margin, which the table marks with *.

        Examples
        --------
        >>> compare([frame], [frame]).differing
        []
        """
        return [row["measure"] for row in self.rows if row["differs"]]

    @cached_property
    def overlap(self) -> dict[str, float | None]:
        """How much of the two distributions of "speed", "spacing" and "turning_rate" is shared.

        Each is from 0 to 1, or None if a side has no samples of it.

        Examples
        --------
        >>> round(compare([frame], [frame]).overlap["spacing"], 3)
        1.0
        """
        shared: dict[str, float | None] = dict.fromkeys(DISTRIBUTED)
        for name in DISTRIBUTED:
            a, b = self.a.samples[name], self.b.samples[name]
            if len(a) and len(b):
                edges = bin_edges(a, b)
                lower = np.minimum(density(a, edges), density(b, edges))
                shared[name] = min(1.0, float(lower @ np.diff(edges)))
        return shared

    @cached_property
    def figure(self) -> "Figure":
        """The matplotlib Figure, 14 inches wide in the shape of a slide, to restyle or to save.

        Examples
        --------
        >>> compare("classic", "flat").figure.savefig("both.pdf")  # doctest: +SKIP
        """
        return comparison_figure(self.a, self.b)

    def to_dataframe(self) -> "DataFrame":
        """The table as a DataFrame.

        Returns
        -------
        pandas.DataFrame
            The columns of `rows`, indexed by measure.

        Examples
        --------
        >>> list(compare([frame], [frame]).to_dataframe())
        ['a', 'a_margin', 'b', 'b_margin', 'difference', 'margin', 'differs']
        """
        return import_pandas().DataFrame(from_rows(self.rows)).set_index("measure")

    def to_dict(self) -> dict[str, Any]:
        """The whole comparison in plain values, as `orndroids compare --json` prints it.

        Returns
        -------
        dict
            Each side's means under "a" and "b", and their differences under "measures".

        Examples
        --------
        >>> list(compare([frame], [frame]).to_dict())
        ['version', 'a', 'b', 'measures', 'overlap', 'notes']
        """
        measures = {}
        for row in self.rows:
            measures[row["measure"]] = {
                key: row[key] for key in ("difference", "margin", "differs")
            }
        return {
            "version": __version__,
            "a": self.a.facts(),
            "b": self.b.facts(),
            "measures": measures,
            "overlap": self.overlap,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        lines = []
        for letter, side in {"A": self.a, "B": self.b}.items():
            called = letter if side.name == letter else f"{letter}, {side.name!r}"
            about = "({kind}): {frames:,} frames over {duration:.4g} s".format(**side.facts())
            lines.append(f"{called} {about}.")
        cells = []
        for name, a in self.a.means.items():
            b = self.b.means[name]
            row: list[Any] = [name]
            for estimate in a, b, _difference(name, a, b):
                row += [estimate.mean, estimate.low, estimate.high]
            cells.append([*row, "*" if name in self.differing else ""])
        headings = ["", "A", "from", "to", "B", "from", "to", "B − A", "from", "to", ""]
        lines.append(table_text(headings, cells).rstrip("\n"))
        lines.append("Each mean has its 95% interval, and * marks a difference beyond chance.")
        known = {name: share for name, share in self.overlap.items() if share is not None}
        shares = ", ".join(f"{name} {share:.0%}" for name, share in known.items())
        lines.append(f"Overlap of the distributions: {shares or 'unknown'}.")
        return "\n".join(lines + self.notes)

    def _repr_html_(self) -> str:
        text = f"<pre>{html.escape(repr(self))}</pre>"
        picture = io.BytesIO()
        try:
            save_page(self.figure, picture)
        except OrndroidsError as error:
            return f"{text}<p>{html.escape(str(error))}</p>"
        source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        return f'<img src="{source}" alt="Two flocks compared" style="max-width:100%">{text}'


def _difference(name: str, a: Estimate, b: Estimate) -> Estimate:
    if a.mean is None or b.mean is None:
        return Estimate()
    if a.margin is None or b.margin is None:
        return Estimate(b.mean - a.mean)
    least, most = limits_of(name)
    difference = Estimate(b.mean - a.mean, margin=math.hypot(a.margin, b.margin))
    return difference.within((least - most, most - least))


def _row(name: str, a: Estimate, b: Estimate) -> dict[str, Any]:
    found = _difference(name, a, b)
    differs = False
    if a.mean is not None and found.mean is not None and found.margin is not None:
        rounding = 1e-6 * abs(a.mean)
        differs = abs(found.mean) > found.margin + rounding
    return {
        "measure": name,
        "a": a.mean,
        "a_margin": a.margin,
        "b": b.mean,
        "b_margin": b.margin,
        "difference": found.mean,
        "margin": found.margin,
        "differs": differs,
    }
