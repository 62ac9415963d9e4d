"""Other programs' GSD and XYZ, which are read a frame at a time and may lack velocities."""

import logging
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.base.frame import Stage
from orndroids.formats.metadata import MAX_NAMES, Rows, as_lattice, fitted_metadata, sample_indices
from orndroids.formats.trajectory import UPRIGHT, FrameReader, ReadOptions


def check_unused(options: ReadOptions) -> None:
    """Warn of flags that were given for one of our own recordings."""
    if options.rate or options.up != "y":
        logging.getLogger("orndroids").warning("--up and --rate do not apply to a recording.")


def particles_reader(
    path: Path,
    up: str,
    times: NDArray[np.float64],
    ticks: NDArray[np.integer],
    read: Callable[[int], Rows],
    types: Sequence[str] = (),
) -> FrameReader:
    """Frames from `read`, which gives positions about the centre of any `lattice`."""
    read, indices = lru_cache(maxsize=3)(read), sample_indices(len(times))
    # Velocities that are all zero stand for none.
    stated = any("velocity" in frame and frame["velocity"].any() for frame in map(read, indices))

    def rows(index: int) -> Rows:
        found = {name: column for name, column in read(index).items() if name != "state"}
        box = Stage((), 1.0, lattice=as_lattice(found.get("lattice", np.zeros((0, 3)))))
        if not stated or "velocity" not in found:
            near = [at for at in (index - 1, index + 1) if 0 <= at < len(times)]
            others = [(read(at), times[at] - times[index]) for at in near]
            found["velocity"] = _central_differences(found, others, box)
        found["position"] = box.wrapped(found["position"])
        for name, column in found.items():
            if column.shape[1:] == (3,):
                found[name] = column @ UPRIGHT[up]
        return found

    frames = list(map(rows, indices))
    highest = [int(frame["tribe"].max(initial=0)) for frame in frames if "tribe" in frame]
    count = min(max(highest, default=0), MAX_NAMES) + 1
    tribes = [*types, *map(str, range(len(types), count))]  # Types with no name are numbered.
    return FrameReader(times, ticks, rows, fitted_metadata(path, frames, tribes, ["moving"]))


def _central_differences(frame: Rows, others: list[tuple[Rows, float]], box: Stage) -> NDArray:
    """(N, 3) velocities from frames that are some seconds away. NaN for a particle in none."""
    position = frame["position"]
    travel, span = np.zeros(position.shape), np.zeros((len(position), 1))
    for other, seconds in others:
        here, there = _matches(frame, other)
        travel[here] += np.sign(seconds) * box.wrapped(other["position"][there] - position[here])
        span[here] += abs(seconds)
    return travel / np.where(span > 0, span, np.nan)


def _matches(frame: Rows, other: Rows) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows of the same particles in two frames: by id, or else by row."""
    if "id" in frame and "id" in other:
        _, here, there = np.intersect1d(frame["id"], other["id"], return_indices=True)
        return here, there
    rows = np.arange(min(len(frame["position"]), len(other["position"])))
    if len(rows) and len(frame["position"]) != len(other["position"]):
        from scipy.spatial import KDTree

        # Rows may have shifted, so trust only one whose particle is still the nearest, both ways.
        for first, second in ((frame, other), (other, frame)):
            _, nearest = KDTree(first["position"]).query(second["position"][rows])
            rows = rows[nearest == rows]
    return rows, rows
