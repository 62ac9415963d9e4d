"""Opening a recording or real animals' tracks, with the reader that the file's ending calls for."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from orndroids.base.errors import InputError, OrndroidsError, command_line
from orndroids.formats.streams import OTHER_FORMATS, check_readable, ending

if TYPE_CHECKING:
    from orndroids.formats.trajectory import FrameReader, ReadOptions, Trajectory

_NOT_TABLES = (".gsd", ".xyz", ".extxyz", ".npy")
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".dat")


def is_trajectory(path: str | Path) -> bool:
    """Whether the name's ending is a trajectory's, rather than a scene's."""
    return ending(Path(path)) in (*_NOT_TABLES, *_TABLES, *OTHER_FORMATS)


def load_trajectory(
    path: str | Path,
    columns: str | Mapping[str, str | int] | None = None,
    up: str = "y",
    rate: float | None = None,
) -> "Trajectory":
    """Open a recording, or real animals' tracks, as a sequence of frames.

    Parameters
    ----------
    path
        A .gsd, .xyz or .npy file, or a table such as a .csv. Any of them may end in .gz.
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
    """
    from orndroids.formats.trajectory import ReadOptions, Trajectory

    if isinstance(columns, Mapping):
        columns = ",".join(f"{role}={name or ''}" for role, name in columns.items())
    path, options = Path(path), ReadOptions(columns, up.lower(), rate)
    if ending(path) == ".toml":
        record = command_line("orndroids", "run", path, "-o", "a.gsd")
        raise InputError(f"{path}: this is a scene. Record it first: {record}")
    check_readable(path)
    if columns and ending(path) in _NOT_TABLES:
        logging.getLogger("orndroids").warning("--columns applies only to tables.")
    read = _reader_of(path)
    # The error is raised outside the handler, so that what was read is freed first. NumPy need not
    # warn, since the readers refuse values that are not finite.
    with suppress(MemoryError), np.errstate(all="ignore"):
        return Trajectory(path, read(path, options))
    raise OrndroidsError(
        f"{path}: there is not enough memory to read it. Close other programs, or split the file."
    )


def _reader_of(path: Path) -> "Callable[[Path, ReadOptions], FrameReader]":
    """The readers are imported here, so that opening a scene does not pay for them."""
    from orndroids.formats.recordings.gsd import read_gsd
    from orndroids.formats.recordings.xyz import read_xyz
    from orndroids.formats.tracks.reading import read_npy, read_table

    readers = {".gsd": read_gsd, ".xyz": read_xyz, ".extxyz": read_xyz, ".npy": read_npy}
    return readers.get(ending(path), read_table)
