"""Reading GSD in HOOMD's schema: ours, and other programs'."""

import json
import logging
import struct
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import gsd.pygsd
import numpy as np
from numpy.typing import NDArray

from orndroids.core.columns import FRAME_COLUMNS
from orndroids.core.errors import InputError
from orndroids.core.orientation import rotate
from orndroids.core.paths import stored_in
from orndroids.trajectory.coordinates import UPRIGHT
from orndroids.trajectory.formats import opener
from orndroids.trajectory.gsd_extra import CONTENTS, extra_rows
from orndroids.trajectory.metadata import Metadata, Rows, parse_metadata
from orndroids.trajectory.particles import check_unused, particles_reader
from orndroids.trajectory.sequence import FrameReader, ReadOptions
from orndroids.trajectory.units import frame_rate

log = logging.getLogger("orndroids")

METADATA = "log/orndroids/"
# Each of a Frame's arrays, and its chunk. What HOOMD's schema has no place for goes in the log.
CHUNKS = {column.name: f"log/particles/{column.name}" for column in FRAME_COLUMNS}
CHUNKS |= {name: f"particles/{name}" for name in ("position", "velocity", "orientation")}
CHUNKS |= {"tribe": "particles/typeid", "food": "orndroids/food"}
_DAMAGE = (OSError, RuntimeError, ValueError, LookupError, TypeError, OverflowError, struct.error)


def file_axes(metadata: Metadata) -> NDArray[np.float32]:
    """The (3, 3) rotation from our axes to the file's. HOOMD's 2D box lies in x and y."""
    return UPRIGHT["z" if metadata.stage.plane == "xz" and metadata.format > 1 else "y"].T


def turned(values: NDArray, rotation: NDArray) -> NDArray:
    """(N, 3) vectors, or (N, 4) quaternions xyzw, in rotated axes. Other arrays are unchanged."""
    if values.ndim == 1 or rotation.trace() == 3:
        return values
    return np.hstack([values[:, :3] @ rotation, values[:, 3:]]).astype(values.dtype)


class _BoundedFile:
    """A file that refuses a read past its end, before a damaged index can ask for terabytes."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._size, self.seek = file, file.seek(0, 2), file.seek
        weakref.finalize(self, file.close)

    def read(self, count: int) -> bytes:
        if self._file.tell() + count > self._size:
            raise EOFError
        return self._file.read(count)


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (EOFError, RecursionError, *_DAMAGE) as error:
        what = "cut short" if isinstance(error, EOFError) else "damaged, or not GSD at all"
        raise InputError(f"{path}: this GSD file is {what}. Copy or record it again.") from error


def read_gsd(path: Path, options: ReadOptions) -> FrameReader:
    """Index the frames, with gsd's pure Python reader, which no damage can crash."""

    @_reporting_damage(path)
    def own_rows(index: int) -> Rows:
        assert metadata
        found = {name: _chunk(file, index, chunk) for name, chunk in CHUNKS.items()}
        rows = {name: data.astype(float) for name, data in found.items() if data is not None}
        rows["orientation"] = np.roll(rows["orientation"].reshape(-1, 4), -1, axis=1)
        if metadata.format == 1:  # Its orientation is only the heading, with no banking.
            rows["heading"] = rotate(rows.pop("orientation"), (1, 0, 0))
        rows = {name: turned(data, file_axes(metadata).T) for name, data in rows.items()}
        if file.chunk_exists(index, CONTENTS):
            read = partial(file.read_chunk, index)
            with stored_in(folder):
                rows |= extra_rows(read, len(rows["position"]), metadata.stage.plane)
        return rows

    folder = path.absolute().parent
    with _reporting_damage(path):
        file = gsd.pygsd.GSDFile(_BoundedFile(opener(path)()))
        names = list(file.find_matching_chunk_names(METADATA)) if file.nframes else []
        stored = {n.removeprefix(METADATA): json.loads(bytes(_chunk(file, 0, n))) for n in names}
        metadata = parse_metadata(path, stored) if stored else None
        steps, times = [], []
        for index in range(file.nframes):
            try:
                if metadata and not file.chunk_exists(index, "log/time"):
                    raise EOFError
                step, time = (_chunk(file, index, n) for n in ("configuration/step", "log/time"))
            except EOFError:
                log.warning("%s: it is cut short, after %d whole frames.", path, index)
                break
            steps.append(index if step is None else int(step[0]))
            times.append(float(time[0]) if metadata else index)
        ticks = np.array(steps, np.int64)
        if metadata:
            check_unused(options)
            return FrameReader(np.array(times), ticks, own_rows, metadata)
        types = _chunk(file, len(ticks) - 1, "particles/types") if len(ticks) else None
        tribes = ["A"] if types is None else [bytes(t).rstrip(b"\0").decode() for t in types]
        read = _reporting_damage(path)(lambda index: _foreign_rows(file, index))
        seconds = np.array(times) / frame_rate(options.rate)
        return particles_reader(path, options.up, seconds, ticks, read, tribes)


def _chunk(file: Any, index: int, name: str) -> Any:
    """A chunk or None. By the schema, one that a frame leaves out is the first frame's."""
    found = next((at for at in (index, 0) if file.chunk_exists(at, name)), None)
    return None if found is None else file.read_chunk(found, name)


def _foreign_rows(file: Any, index: int) -> Rows:
    """Another program's frame. Its orientations are not used: its bodies may point any way."""
    count = 0 if (stated := _chunk(file, index, "particles/N")) is None else int(stated[0])
    names = ["position", "tribe", "id"]
    # Unless it is told otherwise, HOOMD writes the first frame's velocities and no others.
    if file.chunk_exists(index, CHUNKS["velocity"]) or not file.application.startswith("HOOMD"):
        names.append("velocity")
    found = {name: _chunk(file, index, CHUNKS[name]) for name in names}
    # The first frame's chunks hold only for frames with as many particles.
    rows = {n: d.astype(float) for n, d in found.items() if d is not None and len(d) == count}
    if "position" not in rows:  # All are at the origin, which is the schema's default.
        rows["position"] = np.zeros((count if count < 10**6 else -1, 3))
    rows["position"] = rows["position"].reshape(count, 3)
    if (box := _chunk(file, index, "configuration/box")) is not None:
        x, y, z, xy, xz, yz = box.astype(float)
        dimensions = _chunk(file, index, "configuration/dimensions")
        flat = z == 0 or (dimensions is not None and dimensions[0] == 2)
        rows["lattice"] = np.array([[x, 0, 0], [xy * y, y, 0], [xz * z, yz * z, z]])[: 3 - flat]
    return rows
