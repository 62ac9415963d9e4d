"""Trajectory files: GSD, CSV and extended XYZ out, and those and real animals' tracks in."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from orndroids.base.errors import InputError, OrndroidsError, command_line
from orndroids.formats.recordings.gsd import read_gsd
from orndroids.formats.recordings.xyz import read_xyz
from orndroids.formats.streams import OTHER_FORMATS, check_readable, ending
from orndroids.formats.tracks.reading import read_npy, read_table
from orndroids.formats.trajectory import ReadOptions, Trajectory

_READERS = {".gsd": read_gsd, ".xyz": read_xyz, ".extxyz": read_xyz, ".npy": read_npy}
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".dat")


def is_trajectory(path: str | Path) -> bool:
    """Whether the name's ending is a trajectory's, rather than a scene's."""
    return ending(Path(path)) in (*_READERS, *_TABLES, *OTHER_FORMATS)


def open_trajectory(
    path: str | Path,
    columns: str | Mapping[str, str | int] | None = None,
    up: str = "y",
    rate: float | None = None,
) -> Trajectory:
    """Open a recording or tracks, as a sequence of Frames.

    `columns` says which of a table's columns is which ("id=bird,x=east", or a dict), `up` is the
    data's axis that points up, and `rate` is the frames per second of a file that only numbers its
    frames.
    """
    if isinstance(columns, Mapping):
        columns = ",".join(f"{role}={name or ''}" for role, name in columns.items())
    path, options = Path(path), ReadOptions(columns, up.lower(), rate)
    if ending(path) == ".toml":
        record = command_line("orndroids", "run", path, "-o", "a.gsd")
        raise InputError(f"{path}: this is a scene. Record it first: {record}")
    check_readable(path)
    if columns and ending(path) in _READERS:
        logging.getLogger("orndroids").warning("--columns applies only to tables.")
    # The error is raised outside the handler, so that what was read is freed first.
    with suppress(MemoryError), np.errstate(all="ignore"):  # What is not finite is refused by name.
        return Trajectory(path, _READERS.get(ending(path), read_table)(path, options))
    raise OrndroidsError(
        f"{path}: there is not enough memory to read it. Close other programs, or split the file."
    )
