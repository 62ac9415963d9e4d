"""Opening a recording or real animals' tracks: a file, a group's files, or a table in memory."""

import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from orndroids.base.errors import InputError, OrndroidsError, command_line
from orndroids.base.outputs import indirect_inputs, is_of_kind
from orndroids.formats.streams import (
    HDF5,
    MAX_BYTES,
    OTHER_FORMATS,
    WORKBOOK,
    check_readable,
    ending,
)

if TYPE_CHECKING:
    from pandas import DataFrame

    from orndroids.formats.trajectory import FrameReader, ReadOptions, Trajectory

TrackSource: TypeAlias = "str | Path | DataFrame | np.ndarray | Iterable[str | Path | DataFrame]"

_RECORDINGS = (".gsd", ".xyz", ".extxyz")
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".npy")
_NO_TRACKS = re.compile(r"\.|~\$|read_?me|licen[cs]e", re.IGNORECASE)  # how such names begin
_WILDCARD = re.compile(r"[*?\[]")


class SeveralFiles(str):
    """One name for a group's files, which reads as the pattern that a shell may have expanded."""

    paths: list[Path]

    def __new__(cls, paths: Iterable[str | Path]) -> "SeveralFiles":
        paths = [Path(path) for path in paths]
        start = os.path.commonprefix(paths)  # noqa: RUF071  It may end within a name.
        name = super().__new__(cls, f"{start.removesuffix(paths[0].suffix)}*{paths[0].suffix}")
        name.paths = paths
        return name


def is_trajectory(path: str | Path) -> bool:
    """Whether a name is a trajectory's, or a folder or a pattern of tracks, and so no scene's."""
    if isinstance(path, SeveralFiles) or ending(Path(path)) in (
        *_RECORDINGS,
        *_TABLES,
        *OTHER_FORMATS,
    ):
        return True
    return not os.path.isfile(path) and bool(_group_files(Path(path)))  # noqa: PTH113  It never raises.


def load_trajectory(
    path: TrackSource,
    columns: str | Mapping[str, str | int] | None = None,
    up: str = "y",
    rate: float | None = None,
) -> "Trajectory":
    """Open a recording, or real animals' tracks, as a sequence of frames.

    Parameters
    ----------
    path
        A recording, a table such as a .csv, a workbook, a .npy, or SLEAP's or idtracker.ai's HDF5.
        For a group with one file for each animal, a folder, a pattern or a list of paths. Also a
        DataFrame, a list of them, or an array of (frames, individuals, 2 or 3) with NaN for absent.
    columns
        Which of a table's columns is which, by name or number: "id=bird,x=east", or
        ``{"id": "bird", "x": "east"}``. Those that are left out are guessed from the header.
    up
        The axis of the data that points up: "x", "y", "z", "-x", "-y" or "-z".
    rate
        Frames per second, for a file that only numbers its frames. It replaces the file's times.

    Returns
    -------
    Trajectory
        A sequence of Frames, with y up and lengths in the file's own unit. Its `times` are (F,)
        seconds, and `at(seconds)` interpolates between frames.

    Examples
    --------
    >>> _ = orndroids.record(sim, "flight.gsd", seconds=1, fps=10)
    >>> tracks = orndroids.load_trajectory("flight.gsd")
    >>> len(tracks), tracks[0].position.shape
    (11, (25, 3))
    >>> orndroids.load_trajectory(np.array([[[0, 0]], [[3, 4]]]), rate=10)[0].velocity.tolist()
    [[30.0, 40.0, 0.0]]
    """
    from orndroids.formats.trajectory import ReadOptions, Trajectory

    if isinstance(columns, Mapping):
        columns = ",".join(f"{role}={'' if at is None else at}" for role, at in columns.items())
    options = ReadOptions(columns, up.lower(), rate)
    name, sources = _sources(path)
    # The error is raised outside the handler, so that what was read is freed first. NumPy need not
    # warn, since the readers refuse values that are not finite.
    with suppress(MemoryError), np.errstate(all="ignore"):
        return Trajectory(name, _read(name, sources, options))
    raise OrndroidsError(
        f"{name}: there is not enough memory to read it. Close other programs, or split the file."
    )


def _sources(given: Any) -> tuple[Path, list[Any]]:
    """What to call the tracks, and the files or the tables in memory that hold them."""
    if isinstance(given, str | os.PathLike):
        names = given.paths if isinstance(given, SeveralFiles) else [Path(given)]
        files = [file for name in names for file in _files_named(name)]
        if len(names) > 1 or files != names:  # No command's arguments name these.
            indirect_inputs.update(file.absolute() for file in files)
        if len(files) > 1 and sum(file.stat().st_size for file in files) > MAX_BYTES:
            raise InputError(f"{given}: together larger than the limit of {MAX_BYTES / 1e6:g} MB.")
        return files[0] if len(files) == 1 else Path(given), list(dict.fromkeys(files))
    if hasattr(given, "columns"):
        return Path("DataFrame"), [given]
    if hasattr(given, "shape"):
        return Path("array"), [given]
    is_list = isinstance(given, Iterable) and not isinstance(given, Mapping)
    items = list(given) if is_list else []
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        return _sources(SeveralFiles(items) if len(items) > 1 else items[0])
    if items and all(hasattr(item, "columns") for item in items):
        return Path("DataFrames"), items
    if items and all(isinstance(item, list | np.ndarray) for item in items):
        with suppress(ValueError):  # The frames differ in length.
            return Path("array"), [np.array(items, float)]
    raise InputError(
        f"This {type(given).__name__} holds no tracks. Give a path, a DataFrame, a list of either, "
        "or a NumPy array of shape (frames, individuals, 2 or 3)."
    )


def _files_named(name: Path) -> list[Path]:
    """The file of this name, or the files of a folder or a pattern."""
    if ending(name) == ".toml":
        record = command_line("orndroids", "run", name, "-o", "a.gsd")
        raise InputError(f"{name}: this is a scene. Record it first: {record}")
    # Measures that were saved beside the tracks are not tracks.
    if files := [file for file in _group_files(name) if not is_of_kind(file, "table of measures")]:
        return files
    if os.path.isdir(name) or (_WILDCARD.search(str(name)) and not os.path.exists(name)):  # noqa: PTH110, PTH112
        raise InputError(f"{name}: no files of tracks, such as .csv, are there. Check the path.")
    check_readable(name, (HDF5, WORKBOOK))
    return [name]


def _group_files(name: Path) -> list[Path]:
    """The files of tracks in a folder, or that fit a pattern."""
    found = []
    with suppress(OSError, ValueError, StopIteration):
        folder = next(each for each in (name, *name.parents) if each.exists())
        pattern = "*" if folder == name else str(name.relative_to(folder))
        for file in folder.glob(pattern) if _WILDCARD.search(pattern) else ():
            is_read = ending(file) in (*_RECORDINGS, *_TABLES)
            is_read |= OTHER_FORMATS.get(ending(file)) in (HDF5, WORKBOOK)
            if is_read and file.is_file() and not _NO_TRACKS.match(file.name):
                found.append(file)
    return found


def _read(name: Path, sources: Sequence[Any], options: "ReadOptions") -> "FrameReader":
    """The readers are imported here, so that opening a scene does not pay for them."""
    from orndroids.formats.recordings.gsd import read_gsd
    from orndroids.formats.recordings.xyz import read_xyz
    from orndroids.formats.tracks.group import open_table
    from orndroids.formats.tracks.reading import read_table

    recordings = [
        each for each in sources if isinstance(each, Path) and ending(each) in _RECORDINGS
    ]
    if not recordings:
        return read_table(open_table(name, sources, options.columns), options)
    if len(sources) > 1:
        raise InputError(f"{name}: {recordings[0]} is a whole recording. Give one at a time.")
    if options.columns:
        logging.getLogger("orndroids").warning("--columns applies only to tables.")
    return (read_gsd if ending(name) == ".gsd" else read_xyz)(name, options)
