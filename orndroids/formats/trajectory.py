"""A trajectory as a sequence of Frames, whatever file it came from."""

import json
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from orndroids.base.columns import (
    FRAME_COLUMNS,
    ORIENTATION,
    POSITION,
    TRAVELLED,
    WING_FOLD,
    Column,
)
from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Floats, Frame, Stage, frames_as_dataframe
from orndroids.formats.metadata import Metadata, Rows, as_lattice, parse_metadata

if TYPE_CHECKING:
    from pandas import DataFrame


# From a file's coordinates to ours: which axis is up, and longitude and latitude to metres.


EARTH_RADIUS = 6_371_008.8  # metres, the mean

# For each axis that may point up, the rotation of row vectors that turns it to +y. None is a
# mirror, so a mill keeps its sense.
UPRIGHT = {
    "y": np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1]], np.float32),
    "-y": np.array([[1, 0, 0], [0, -1, 0], [0, 0, -1]], np.float32),
    "z": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32),
    "-z": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], np.float32),
    "x": np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]], np.float32),
    "-x": np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]], np.float32),
}


def into_plane(own: str, wanted: str) -> NDArray[np.float32]:
    """The rotation of row vectors that lays an upright plane level, or stands a level one up."""
    return UPRIGHT[{("xy", "xz"): "z", ("xz", "xy"): "-z"}.get((own, wanted), "y")]


def _on_sphere(degrees: NDArray) -> NDArray[np.float64]:
    """(N, 2) longitudes and latitudes as (N, 3) points on a sphere of radius 1."""
    lon, lat = np.radians(degrees, dtype=float).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def project(degrees: NDArray) -> float:
    """Turn (N, 2) longitudes and latitudes into metres east and north of their centre, in place.

    This is the azimuthal equidistant projection of a sphere. The result is the most by which it
    stretches a length, as a fraction.
    """
    blocks = np.array_split(degrees, 1 + len(degrees) // 50_000)  # Views, to save memory.
    x, y, z = np.sum([_on_sphere(block).sum(axis=0) for block in blocks], axis=0)
    lon, lat = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    east = np.array([-np.sin(lon), np.cos(lon), 0])
    up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    most = 1.0
    for block in blocks:
        points = _on_sphere(block)
        flat = points @ np.column_stack([east, np.cross(up, east)])
        stretch = 1 / np.sinc(np.arctan2(np.hypot(*flat.T), points @ up) / np.pi)
        block[:] = EARTH_RADIUS * flat * stretch[:, None]
        most = max(most, float(stretch.max()))
    return most - 1


# A frame's `extra` arrays on their way to and from files.


# Among a reader's rows, these start the names of a frame's `extra` and `scents`.
EXTRA, SCENTS = "extra/", "scents/"
_ESCAPE = "extra."


def named(rows: Rows, prefix: str) -> Rows:
    """The arrays whose names start with a prefix, without it."""
    return {n.removeprefix(prefix): each for n, each in rows.items() if n.startswith(prefix)}


def scalar_extra(frame: Frame) -> Rows:
    """The `extra` that have one number or truth value for each Orn."""
    return {n: each for n, each in frame.extra.items() if each.ndim == 1 and is_numeric(each)}


def is_numeric(values: NDArray) -> bool:
    """Whether an array holds real numbers or truth values."""
    return values.dtype.kind in "biuf"


def number_format(values: NDArray) -> str:
    """The % format that writes every digit of an array's values."""
    return "%.9g" if values.dtype == np.float32 else "%.17g"


def from_text_file(values: NDArray[np.float64]) -> NDArray:
    """Numbers as float32, like the simulation's own, unless they are whole and would not fit."""
    single = values.astype(np.float32)
    return values if (values % 1 == 0).all() and (single != values).any() else single


def escaped(name: str, is_taken: Callable[[str], bool]) -> str:
    """The heading of an array's column: its name, unless the format would take that for another."""
    return _ESCAPE + name if is_taken(name) or name.startswith(_ESCAPE) else name


def unescaped(heading: str) -> str:
    """The name that `escaped` was given."""
    return heading.removeprefix(_ESCAPE)


MAX_MAGNITUDE = 1e15  # Squares of anything larger overflow float32.


@dataclass(frozen=True)
class ReadOptions:
    """What the user says of a file: the flags --columns, --up and --rate."""

    columns: str | None
    up: str
    rate: float | None  # frames per second

    def __post_init__(self) -> None:
        if self.rate is not None and not 1e-6 <= self.rate <= 1e6:
            raise InputError(
                f"--rate: must be from 0.000001 to 1,000,000 a second, not {self.rate}."
            )
        if self.up not in UPRIGHT:
            raise InputError(f'--up: "{self.up}" is no axis. {suggest(self.up, UPRIGHT)}')


@dataclass(frozen=True)
class FrameReader:
    """What each format provides for its F frames.

    `rows(index)` gives `position`, and any other of a Frame's columns. An unknown velocity is NaN,
    and an unknown heading is zero. It may add `food` (M, 3), the periodic box's `lattice` (K, 3),
    `facing` (N, 3), the way to draw those whose heading is unknown, `captions`, a `stage` of
    its own, and arrays whose names start with EXTRA or SCENTS.
    """

    times: NDArray[np.float64]  # (F,) seconds
    ticks: NDArray[np.integer]  # (F,)
    rows: Callable[[int], Rows]
    metadata: Metadata
    names: dict[int, str] = field(default_factory=dict)  # what the file calls each id


class Trajectory(Sequence[Frame]):
    """A sequence of Frames, read as they are asked for."""

    def __init__(self, path: Path, reader: FrameReader) -> None:
        if not len(reader.times):
            raise InputError(f"{path}: it holds no whole frame. Record it again.")
        if not (np.abs(reader.times) < MAX_MAGNITUDE).all() or (np.diff(reader.times) <= 0).any():
            raise InputError(f"{path}: its frames' times do not rise. Record it again.")
        self.path = path
        self.times = reader.times  # (F,) seconds
        self.metadata = reader.metadata
        self.names = reader.names
        self.stage: Stage = reader.metadata.stage
        self._reader = reader
        # With no cycle, the file closes when we are dropped, and Windows lets it be replaced.
        self._recent: Callable[[int], Any]
        self._recent = lru_cache(maxsize=4)(partial(Trajectory.__getitem__, weakref.proxy(self)))

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Frame]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<{self.path.name}: {len(self):,} frames over {np.ptp(self.times):g} s>"

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | Sequence[Frame]:
        if isinstance(index, slice):
            return self._part(index)
        index = range(len(self))[index]
        try:
            with np.errstate(all="ignore"):
                return self._frame(index, self._reader.rows(index))
        except InputError:
            raise
        except (ValueError, LookupError) as error:
            raise InputError(
                f"{self.path}: frame {index} is damaged ({error}). Record it again."
            ) from error

    def _part(self, which: slice) -> Sequence[Frame]:
        """A shorter trajectory, or a list if it would be empty or run backwards."""
        chosen, whole = range(len(self))[which], self._reader
        if not chosen or chosen.step < 0:
            return [self[index] for index in chosen]
        part = replace(whole, times=whole.times[which], ticks=whole.ticks[which])
        return Trajectory(self.path, replace(part, rows=lambda at: whole.rows(chosen[at])))

    def to_dataframe(self) -> "DataFrame":
        """A row for each individual in each frame, with the columns of our CSV."""
        return frames_as_dataframe(self, json.dumps(self.metadata.as_json(with_scene=False)))

    def at(self, seconds: float) -> Frame:
        """The flock at any time: interpolated between frames, and held before and after them."""
        index = max(0, int(np.searchsorted(self.times, seconds, side="right")) - 1)
        before = self._recent(index)
        if index + 1 == len(self) or seconds <= before.time:
            return before
        after = self._recent(index + 1)
        fraction = float((seconds - before.time) / (after.time - before.time))
        # Most often nobody comes or goes, and rows need no matching.
        here: Any = slice(None)
        there: Any = slice(None)
        if not np.array_equal(before.id, after.id):
            _, here, there = np.intersect1d(before.id, after.id, return_indices=True)
        vectors: dict[str, Any] = {}
        for column in (column for column in FRAME_COLUMNS if column.shape):
            values = getattr(before, column.name).copy()
            start, end = values[here], getattr(after, column.name)[there]
            if column is ORIENTATION:  # q and −q are one turn, so take the nearer.
                end = end * np.copysign(1, np.einsum("ij,ij->i", start, end))[:, None]
            wrap: Callable = before.stage.wrapped if column is POSITION else np.asarray
            values[here] += fraction * wrap(end - start)
            vectors[column.name] = wrap(values)
        for name in ("heading", "orientation"):
            vectors[name] = _unit(vectors[name], getattr(before, name))
        # Other `extra` are held, as states are: a variable may have no values in between.
        vectors["extra"] = before.extra.copy()
        for column in WING_FOLD, TRAVELLED:
            if all(column.name in frame.extra for frame in (before, after)):
                values = vectors["extra"][column.name] = before.extra[column.name].astype(
                    column.dtype
                )
                values[here] += fraction * (after.extra[column.name][there] - values[here])
        vectors["scents"] = before.scents | {
            name: levels + fraction * (after.scents[name] - levels)
            for name, levels in before.scents.items()
            if np.shape(after.scents.get(name, 0)) == levels.shape
        }
        tick = round(before.tick + fraction * (after.tick - before.tick))
        time = float(seconds)
        return replace(before, **vectors, tick=tick, time=time, stage=before.stage.at(time))

    def _frame(self, index: int, rows: Rows) -> Frame:
        count, stage = len(rows["position"]), self.stage
        if "stage" in rows:
            own = {"stage": rows["stage"].item(), "states": self.metadata.states}
            stage = replace(parse_metadata(self.path, own).stage, timeline=stage.timeline)
        if "lattice" in rows and (lattice := as_lattice(rows["lattice"])) != stage.lattice:
            stage = replace(stage, lattice=lattice)
        velocity = rows.get("velocity", np.full((count, 3), np.nan)).reshape(count, 3)
        unknown = np.isnan(velocity).any(axis=1)
        given = {"id": np.arange(count)} | rows
        given["velocity"] = np.where(unknown[:, None], 0, velocity)
        order = np.argsort(given["id"], kind="stable")
        limits = {"tribe": len(stage.tribes), "state": len(self.metadata.states)}
        columns: dict[str, Any] = {
            column.name: _checked(column, given, limits.get(column.name, 2**62))[order]
            for column in FRAME_COLUMNS
            if column.name in given or column is not ORIENTATION
        }
        ids = columns["id"]
        heading = _unit(columns["heading"], _unit(columns["velocity"], np.zeros(3)))
        facing = _spread_headings(ids, stage)
        if "facing" in rows:
            facing = _unit(rows["facing"][order], facing)
        columns["heading"] = _unit(heading, facing)
        return Frame(
            **columns,
            state_names=self.metadata.states,
            tick=int(self._reader.ticks[index]),
            time=float(self.times[index]),
            stage=stage.at(float(self.times[index])),
            food=_checked(POSITION, {"position": rows.get("food", np.zeros((0, 3)))}),
            unknown_velocity=ids[unknown[order]],
            unknown_heading=ids[~heading.any(axis=1)],
            extra={name: values[order] for name, values in named(rows, EXTRA).items()},
            scents=named(rows, SCENTS),
            captions=tuple(rows.get("captions", ())),
        )


def _checked(column: Column, rows: Rows, limit: int = 0) -> NDArray:
    """One column in its declared type, or zeros. Whole numbers must be below `limit`."""
    shape = (len(rows["position"]), *column.shape)
    values = rows.get(column.name, np.zeros(shape)).reshape(shape)
    whole = np.issubdtype(column.dtype, np.integer)
    if not ((values >= 0) & (values < limit) if whole else np.abs(values) < MAX_MAGNITUDE).all():
        raise ValueError(f"{column.name} is out of range")
    return values.astype(column.dtype)


def _unit(vectors: NDArray, otherwise: NDArray) -> Floats:
    """(N, 3 or 4) vectors at length one, or `otherwise` where they have no direction."""
    length = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
    length[np.abs(length - 1) < 1e-6] = 1  # So a stored heading comes back bit for bit.
    return np.where(length > 0, vectors / np.where(length > 0, length, 1), otherwise).astype("f4")


def _spread_headings(ids: NDArray, stage: Stage) -> NDArray:
    """(N, 3) directions to draw those never seen to move, spread so that they suggest no order."""
    angle = ids * np.pi * (3 - np.sqrt(5))
    axes = [np.cos(angle), np.sin(angle)]
    axes.insert(2 if stage.plane == "xy" else 1, np.zeros(len(ids)))
    return np.stack(axes, axis=1)
