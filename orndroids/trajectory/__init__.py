"""Flocks in files: GSD, CSV and extended XYZ out, and those and real animals' tracks in."""

import logging
from pathlib import Path

from orndroids.core.errors import InputError
from orndroids.trajectory.gsd_file import read_gsd
from orndroids.trajectory.playback import Trajectory
from orndroids.trajectory.tracks import read_tracks
from orndroids.trajectory.writing import check_format, write_trajectory
from orndroids.trajectory.xyz_file import read_xyz

__all__ = ["Trajectory", "check_format", "is_trajectory", "open_trajectory", "write_trajectory"]

_READERS = {".gsd": read_gsd, ".xyz": read_xyz, ".extxyz": read_xyz}
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".dat")


def is_trajectory(path: str | Path) -> bool:
    """Whether the name's ending is a trajectory's, rather than a scene's."""
    return Path(path).suffix.lower() in (*_READERS, *_TABLES)


def open_trajectory(
    path: str | Path, columns: str | None = None, up: str = "y", rate: float | None = None
) -> Trajectory:
    """Open a recording, or a table of tracks.

    For tracks, `columns` settles which column is which ("id=bird,x=east"), `up` is the axis that
    points up, and `rate` is the frames per second of a table that only numbers its frames.
    """
    path = Path(path)
    if rate is not None and not 1e-6 <= rate <= 1e6:
        raise InputError(f"--rate: must be from 0.000001 to 1,000,000 a second, not {rate}.")
    if path.suffix.lower() == ".toml":
        raise InputError(f"{path}: this is a scene. Record it first: orndroids run {path} -o a.gsd")
    if (reader := _READERS.get(path.suffix.lower())) is None:
        return Trajectory(path, read_tracks(path, columns, up, rate))
    if columns or rate or up.lower() != "y":
        logging.getLogger("orndroids").warning("--columns, --up and --rate apply only to tables.")
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from error
    return Trajectory(path, reader(path))
