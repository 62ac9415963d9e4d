"""Two scenes, recordings or tracks side by side, in a table and a figure."""

import base64
import html
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from orndroids.base import __version__
from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.frame import import_pandas
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.compare.figure import comparison_figure
from orndroids.lab.compare.sides import Side, name_of, notes, opened, sides_of
from orndroids.lab.console import rounded, table_text
from orndroids.lab.plots import check_plot, save_page
from orndroids.lab.series import Selection
from orndroids.lab.tables.columns import from_rows
from orndroids.lab.tables.samples import DISTRIBUTED, bin_edges, density
from orndroids.scene.inputs import recording_inputs, scene_inputs
from orndroids.simulation import Simulation

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found. It prints as a table, and a notebook shows its figure too."""

    a: Side
    b: Side

    @cached_property
    def notes(self) -> list[str]:
        """Reasons for care, such as that the units may differ."""
        return list(dict.fromkeys(notes(self.a, self.b)))

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """For each measure, both means and B − A, each with its 95% margin."""
        rows = []
        for (name, a), b in zip(self.a.means.items(), self.b.means.values(), strict=True):
            change = None if a.mean is None or b.mean is None else b.mean - a.mean
            margin = (
                None if a.margin is None or b.margin is None else math.hypot(a.margin, b.margin)
            )
            row = {"measure": name, "a": a.mean, "a_margin": a.margin, "b": b.mean}
            row |= {"b_margin": b.margin, "difference": change, "margin": margin}
            rounding = 1e-6 * abs(a.mean or 0)
            rows.append(
                row | {"differs": margin is not None and abs(change or 0) > margin + rounding}
            )
        return rows

    @cached_property
    def overlap(self) -> dict[str, float | None]:
        """The area that the two distributions of each quantity share: 1 if they are the same."""
        shared: dict[str, float | None] = dict.fromkeys(DISTRIBUTED)
        for name in DISTRIBUTED:
            sets = self.a.samples[name], self.b.samples[name]
            if all(map(len, sets)):
                edges = bin_edges(*sets)
                lower = np.minimum(*(density(values, edges) for values in sets))
                shared[name] = min(1.0, float(lower @ np.diff(edges)))
        return shared

    @cached_property
    def figure(self) -> Any:
        """The matplotlib Figure, to restyle or to save."""
        return comparison_figure(self.a, self.b)

    def to_dataframe(self) -> "DataFrame":
        """The table, with a row for each measure."""
        return import_pandas().DataFrame(from_rows(self.rows)).set_index("measure")

    def to_dict(self) -> dict[str, Any]:
        """All of it, as `--json` prints it."""
        sides = {"version": __version__, "a": self.a.facts(), "b": self.b.facts()}
        keys = "difference", "margin", "differs"
        changes = {row["measure"]: {key: row[key] for key in keys} for row in self.rows}
        return sides | {"measures": changes, "overlap": self.overlap, "notes": self.notes}

    def __repr__(self) -> str:
        lines = []
        for letter, side in zip("AB", (self.a, self.b), strict=True):
            called = letter if side.name == letter else f"{letter}, {side.name!r}"
            about = "({kind}): {frames:,} frames over {duration:.4g} s".format(**side.facts())
            lines.append(f"{called} {about}.")
        cells = []
        for row in self.rows:
            name, a, a_margin, b, b_margin, change, margin, differs = row.values()
            figures = a, rounded(a_margin, 2), b, rounded(b_margin, 2), change, rounded(margin, 2)
            cells.append([name, *figures, "*" * differs])
        table = table_text(["", "A", "±", "B", "±", "B − A", "±", ""], cells)
        shared = (
            f"{name} {share:.0%}" for name, share in self.overlap.items() if share is not None
        )
        lines += [table.rstrip("\n"), "± is a 95% margin, and * is a difference beyond it."]
        lines.append(f"Overlap of the distributions: {', '.join(shared) or 'unknown'}.")
        return "\n".join([*lines, *self.notes])

    def _repr_html_(self) -> str:
        text = f"<pre>{html.escape(repr(self))}</pre>"
        try:
            save_page(self.figure, picture := io.BytesIO())
        except OrndroidsError as error:
            return f"{text}<p>{html.escape(str(error))}</p>"
        source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        return f'<img src="{source}" alt="Two flocks compared" style="max-width:100%">{text}'


def compare(
    a: Any,
    b: Any,
    *,
    plot: str | Path | None = None,
    names: Sequence[str] | None = None,
    settle: float = 30,
    seconds: float | None = None,
    interval: float | None = None,
    skip: float = 0,
    min_count: int = 0,
) -> Comparison:
    """Compare two flocks, each a scene, a simulation, tracks, a list of frames, or a path.

    A scene flies for `settle` seconds, and is then measured for `seconds`, or else 20. Of the
    others, the first `skip` seconds and frames with fewer than `min_count` individuals are left
    out. Both are measured every `interval` seconds, or else about every 0.1.
    """
    for flag, value in {"settle": settle, "skip": skip}.items():
        if not 0 <= value < math.inf:
            raise InputError(f"--{flag}: must be 0 or more seconds, not {value}.")
    for flag, given in {"seconds": seconds, "interval": interval}.items():
        if given is not None and not 0 < given < math.inf:
            raise InputError(f"--{flag}: must be above 0 seconds, not {given}.")
    names = [*map(str, names or (name_of(a, "A"), name_of(b, "B")))]
    if len(names) != 2:
        raise InputError(f"names: give one for each of the two sides, not {len(names)}.")
    if names[0] == names[1]:
        names = [f"A: {names[0]}", f"B: {names[1]}"]
    sources = [opened(source, skip, min_count) for source in (a, b)]
    if plot:
        check_plot(Path(plot), *_inputs(sources[0]), *_inputs(sources[1]))
    found = Comparison(*sides_of(sources, names, settle, seconds, interval))
    if plot:
        save_page(found.figure, Path(plot), dpi=140)
    return found


def _inputs(source: Simulation | Selection) -> list[Path]:
    if isinstance(source, Simulation):
        return scene_inputs(source.scene)
    return recording_inputs(source.frames) if isinstance(source.frames, Trajectory) else []
