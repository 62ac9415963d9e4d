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
from orndroids.base.frame import NUMBER_TABLES, Floats, Frame, Stage, frames_as_dataframe
from orndroids.formats.metadata import Metadata, Rows, as_lattice, parse_metadata

if TYPE_CHECKING:
    from pandas import DataFrame


MAX_MAGNITUDE = 1e15  # Squares of anything larger overflow float32.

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

# Among a reader's rows, these start the names of a frame's `extra` and `scents`.
EXTRA, SCENTS = "extra/", "scents/"
NUMBERS = tuple(f"{table}." for table in NUMBER_TABLES)  # These start those of `scene_numbers`.
_ESCAPE = "extra."  # starts the heading of an `extra` whose own name the format uses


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
    its own, and arrays whose names start with EXTRA, SCENTS or NUMBERS. Of the last, only the
    first value is read.
    """

    times: NDArray[np.float64]  # (F,) seconds
    ticks: NDArray[np.integer]  # (F,)
    rows: Callable[[int], Rows]
    metadata: Metadata
    names: dict[int, str] = field(default_factory=dict)  # what the file calls each id


class Trajectory(Sequence[Frame]):
    """A recording, or real animals' tracks, as a sequence of frames.

    `load_trajectory` makes one. Frames are read as they are asked for. An index gives a `Frame`,
    and a slice gives a shorter trajectory (or a list, if it is empty or runs backwards).

    Attributes
    ----------
    path : pathlib.Path
        The file that it reads.
    times : numpy.ndarray
        (F,) the time of each frame in seconds, in rising order.
    names : dict of int to str
        By id, what a tracker's table calls each individual. Empty if the file has no names.
    stage : Stage
        The world, tribes and look that were recorded, or else ones that are fitted to the tracks.
    metadata : Metadata
        The file's `format` and `states`, and a recording's `version`, `seed` and `scene`.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("rook.csv").write_text("bird,time,x,y\\nAda,0,0,0\\nAda,1,2,0\\nAda,2,4,0\\n")
    >>> tracks = orndroids.load_trajectory("rook.csv")
    >>> len(tracks), tracks.times.tolist(), tracks.names
    (3, [0.0, 1.0, 2.0], {0: 'Ada'})
    >>> tracks[-1].velocity.tolist()
    [[2.0, 0.0, 0.0]]
    >>> tracks[1:]
    <rook.csv: 2 frames over 1 s>
    """

    def __init__(self, path: Path, reader: FrameReader) -> None:
        if not len(reader.times):
            raise InputError(f"{path}: it holds no whole frame. Record it again.")
        if not (np.abs(reader.times) < MAX_MAGNITUDE).all() or (np.diff(reader.times) <= 0).any():
            raise InputError(f"{path}: its frames' times do not rise. Record it again.")
        self.path = path
        self.times = reader.times
        self.metadata = reader.metadata
        self.names = reader.names
        self.stage: Stage = reader.metadata.stage
        self._reader = reader
        # A weak reference, so that the file closes as soon as this is dropped. Windows cannot
        # replace an open file.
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
        """All the frames as one table. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each individual in each frame, with the columns of a recording's CSV: `tick`,
            `time` in seconds, `id`, `tribe`, `state`, the position `x`, `y`, `z`, the velocity
            `vx`, `vy`, `vz` per second, the heading `hx`, `hy`, `hz`, `orndroids`, and any extra
            numbers. An unknown velocity or heading is NaN.

        Examples
        --------
        >>> from pathlib import Path
        >>> _ = Path("rook.csv").write_text("time,x,y\\n0,0,0\\n1,2,0\\n2,4,0\\n")
        >>> orndroids.load_trajectory("rook.csv").to_dataframe().vx.tolist()
        [2.0, 2.0, 2.0]
        """
        return frames_as_dataframe(self, json.dumps(self.metadata.as_json(with_scene=False)))

    def at(self, seconds: float) -> Frame:
        """The flock at any time, interpolated between the two frames around it.

        Parameters
        ----------
        seconds : float
            A time on the clock of `times`. One outside them gives the first or the last frame.

        Returns
        -------
        Frame
            The individuals of the earlier frame, with its states. Their positions, velocities and
            headings are interpolated.

        Examples
        --------
        Tracks are centred on the origin, so this one runs from x = -2 to 2.

        >>> from pathlib import Path
        >>> _ = Path("rook.csv").write_text("time,x,y\\n0,0,0\\n1,2,0\\n2,4,0\\n")
        >>> orndroids.load_trajectory("rook.csv").at(1.25).position.tolist()
        [[0.5, 0.0, 0.0]]
        """
        index = max(0, int(np.searchsorted(self.times, seconds, side="right")) - 1)
        before = self._recent(index)
        if index + 1 == len(self) or seconds <= before.time:
            return before
        return _interpolated(before, self._recent(index + 1), float(seconds))

    def _frame(self, index: int, rows: Rows) -> Frame:
        """A reader's rows, checked, sorted by id, and with the missing columns filled in."""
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
        columns: dict[str, Any] = {}
        for column in FRAME_COLUMNS:
            if column is ORIENTATION and column.name not in given:
                continue  # The frame works it out from the heading.
            columns[column.name] = _checked(column, given, limits.get(column.name, 2**62))[order]
        ids = columns["id"]
        heading = _directions(columns["heading"], _directions(columns["velocity"], np.zeros(3)))
        facing = _spread_headings(ids, stage)
        if "facing" in rows:
            facing = _directions(rows["facing"][order], facing)
        columns["heading"] = _directions(heading, facing)
        for table, prefix in zip(NUMBER_TABLES, NUMBERS, strict=True):
            numbers = _with_prefix(rows, prefix).items()
            columns[table] = {name: float(values[0]) for name, values in numbers}
        return Frame(
            **columns,
            state_names=self.metadata.states,
            tick=int(self._reader.ticks[index]),
            time=float(self.times[index]),
            stage=stage.at(float(self.times[index])),
            food=_checked(POSITION, {"position": rows.get("food", np.zeros((0, 3)))}),
            unknown_velocity=ids[unknown[order]],
            unknown_heading=ids[~heading.any(axis=1)],
            extra={name: values[order] for name, values in _with_prefix(rows, EXTRA).items()},
            scents=_with_prefix(rows, SCENTS),
            captions=tuple(rows.get("captions", ())),
        )


def into_plane(own: str, wanted: str) -> NDArray[np.float32]:
    """The rotation of row vectors that lays an upright plane level, or stands a level one up."""
    if (own, wanted) == ("xy", "xz"):
        return UPRIGHT["z"]
    if (own, wanted) == ("xz", "xy"):
        return UPRIGHT["-z"]
    return UPRIGHT["y"]


def _interpolated(before: Frame, after: Frame, time: float) -> Frame:
    """The frame at a time between two. Whoever is not in the second stays as in the first."""
    fraction = float((time - before.time) / (after.time - before.time))
    # Most often nobody comes or goes, and rows need no matching.
    here: slice | NDArray = slice(None)
    there: slice | NDArray = slice(None)
    if not np.array_equal(before.id, after.id):
        _, here, there = np.intersect1d(before.id, after.id, return_indices=True)

    vectors: dict[str, Any] = {}
    for column in FRAME_COLUMNS:
        if not column.shape:
            continue
        values = getattr(before, column.name).copy()
        start, end = values[here], getattr(after, column.name)[there]
        if column is ORIENTATION:  # q and −q are one rotation, so take the nearer.
            end = end * np.copysign(1, np.einsum("ij,ij->i", start, end))[:, None]
        if column is POSITION:
            values[here] += fraction * before.stage.wrapped(end - start)
            values = before.stage.wrapped(values)
        else:
            values[here] += fraction * (end - start)
        vectors[column.name] = values
    for name in ("heading", "orientation"):
        vectors[name] = _directions(vectors[name], getattr(before, name))

    # Other `extra` are held, as states are: a variable may have no values in between.
    extra = before.extra.copy()
    for column in WING_FOLD, TRAVELLED:
        if column.name in before.extra and column.name in after.extra:
            values = before.extra[column.name].astype(column.dtype)
            values[here] += fraction * (after.extra[column.name][there] - values[here])
            extra[column.name] = values

    scents = dict(before.scents)
    for name, levels in before.scents.items():
        if name in after.scents and after.scents[name].shape == levels.shape:
            scents[name] = levels + fraction * (after.scents[name] - levels)

    tick = round(before.tick + fraction * (after.tick - before.tick))
    stage = before.stage.at(time)
    return replace(before, **vectors, extra=extra, scents=scents, tick=tick, time=time, stage=stage)


def _checked(column: Column, rows: Rows, limit: int = 0) -> NDArray:
    """One column in its declared type, or zeros. Whole numbers must be below `limit`."""
    shape = (len(rows["position"]), *column.shape)
    values = rows.get(column.name, np.zeros(shape)).reshape(shape)
    if np.issubdtype(column.dtype, np.integer):
        in_range = (values >= 0) & (values < limit)
    else:
        in_range = np.abs(values) < MAX_MAGNITUDE
    if not in_range.all():
        raise ValueError(f"{column.name} is out of range")
    return values.astype(column.dtype)


def _with_prefix(rows: Rows, prefix: str) -> Rows:
    """The arrays whose names start with a prefix, named without it."""
    return {name.removeprefix(prefix): rows[name] for name in rows if name.startswith(prefix)}


def _directions(vectors: NDArray, otherwise: NDArray) -> Floats:
    """(N, 3 or 4) vectors at length one, or `otherwise` where they have no direction."""
    length = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
    length[np.abs(length - 1) < 1e-6] = 1  # So a stored heading comes back bit for bit.
    return np.where(length > 0, vectors / np.where(length > 0, length, 1), otherwise).astype("f4")


def _spread_headings(ids: NDArray, stage: Stage) -> NDArray:
    """(N, 3) directions to draw those never seen to move, spread so that they suggest no order."""
    angle = ids * np.pi * (3 - np.sqrt(5))  # the golden angle
    headings = np.zeros((len(ids), 3))
    headings[:, 0] = np.cos(angle)
    headings[:, 1 if stage.plane == "xy" else 2] = np.sin(angle)
    return headings


# A frame's `extra` arrays as the columns of a file


def scalar_extra(frame: Frame) -> Rows:
    """The `extra` that have one number or truth value for each Orn."""
    extra = frame.extra.items()
    return {name: values for name, values in extra if values.ndim == 1 and is_numeric(values)}


def is_numeric(values: NDArray) -> bool:
    """Whether an array holds real numbers or truth values."""
    return values.dtype.kind in "biuf"


def number_format(values: NDArray) -> str:
    """The % format that writes every digit of an array's values."""
    return "%.9g" if values.dtype == np.float32 else "%.17g"


def formatted_rows(row_format: str, columns: Sequence[NDArray]) -> str:
    """A line for each row of some (N,) or (N, K) arrays, by one % format. One call is fastest."""
    table = np.column_stack(columns)
    return (f"{row_format}\n" * len(table)) % tuple(table.ravel().tolist())


def from_text_file(values: NDArray[np.float64]) -> NDArray:
    """Numbers as float32, like the simulation's own, unless they are whole and would not fit."""
    single = values.astype(np.float32)
    if (values % 1 == 0).all() and (single != values).any():
        return values
    return single


def escaped(name: str, is_taken: Callable[[str], bool]) -> str:
    """The heading of an array's column: its name, unless the format would take that for another."""
    return _ESCAPE + name if is_taken(name) or name.startswith(_ESCAPE) else name


def unescaped(heading: str) -> str:
    """The name that `escaped` was given."""
    return heading.removeprefix(_ESCAPE)
