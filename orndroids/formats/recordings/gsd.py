"""GSD in HOOMD's schema: the native format, which keeps everything that a Frame holds."""

import json
import logging
import struct
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import gsd.fl
import gsd.pygsd
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from orndroids.base.columns import FRAME_COLUMNS
from orndroids.base.errors import InputError
from orndroids.base.frame import Floats, Frame, Plane, Stage, scene_numbers
from orndroids.base.orientation import rotate
from orndroids.base.paths import stored_in
from orndroids.base.prompts import without_prompts
from orndroids.base.timeline import Timeline
from orndroids.formats.metadata import Metadata, Rows, parse_metadata
from orndroids.formats.recordings.particles import check_unused, particles_reader
from orndroids.formats.streams import opener
from orndroids.formats.tracks.header import frame_rate
from orndroids.formats.trajectory import (
    EXTRA,
    NUMBERS,
    SCENTS,
    UPRIGHT,
    FrameReader,
    ReadOptions,
    is_numeric,
)

log = logging.getLogger("orndroids")


_CONTENTS = "orndroids/contents"
_EXTRA_CHUNK, _SCENT_CHUNK = "log/particles/extra/", "orndroids/scents/"
_STEPS = 8  # of a stored level to each doubling, so 255 of them span a factor of 4,000 million
_STORED_AS = {"bool": np.uint8, "float16": np.float32}  # GSD has no such types.
_Side = Annotated[int, Field(ge=1, le=256)]

_METADATA = "log/orndroids/"
# Each of a Frame's arrays, and its chunk. What HOOMD's schema has no place for goes in the log.
_CHUNKS = {column.name: f"log/particles/{column.name}" for column in FRAME_COLUMNS}
_CHUNKS |= {name: f"particles/{name}" for name in ("position", "velocity", "orientation")}
_CHUNKS |= {"tribe": "particles/typeid", "food": "orndroids/food"}
_DAMAGE = (OSError, RuntimeError, ValueError, LookupError, TypeError, OverflowError, struct.error)


class GsdWriter:
    """Writes each frame's chunks itself, since gsd.hoomd cannot name a type outside ASCII."""

    def __init__(self, path: Path, metadata: Metadata) -> None:
        self._path, self._metadata, self._chunk_count = path, metadata, 0
        self._file = gsd.fl.open(str(path), "w", f"orndroids {metadata.version}", "hoomd", [1, 4])
        self._axes = _file_axes(metadata)
        self._last: Frame | None = None
        self._image = np.zeros((0, 3), np.int32)  # each Orn's laps of a wrapping world

    def follow(self, frame: Frame) -> NDArray[np.int32]:
        """(N, 3) laps so far. No Orn may have crossed half the world since the last call."""
        image = np.zeros((len(frame.id), 3), np.int32)
        if last := self._last:
            _, here, there = np.intersect1d(
                frame.id, last.id, assume_unique=True, return_indices=True
            )
            laps = np.round((last.position[there] - frame.position[here]) / frame.stage.size)
            image[here] = self._image[there] + laps
        self._last, self._image = frame, image
        return image

    def write(self, frame: Frame) -> None:
        chunks = self._frame_chunks(frame)
        before = self._chunk_count
        self._chunk_count += len(chunks)
        # gsd doubles its index whenever the count of chunks passes a power of two.
        index_doubles = (before - 1).bit_length() < (self._chunk_count - 1).bit_length()
        if index_doubles:
            self._check_disk_space(
                64 * self._chunk_count + sum(data.nbytes for data in chunks.values())
            )
        for name, data in chunks.items():
            self._file.write_chunk(name, np.array(data, order="C"))
        self._file.end_frame()
        if index_doubles:
            self.flush()

    def _frame_chunks(self, frame: Frame) -> Rows:
        stage, flat = frame.stage, frame.stage.plane != "none"
        chunks = {
            chunk: _turned(getattr(frame, name), self._axes) for name, chunk in _CHUNKS.items()
        }
        chunks["particles/typeid"] = frame.tribe.astype(np.uint32)
        chunks["particles/orientation"] = np.roll(chunks["particles/orientation"], 1, axis=1)
        side = stage.size
        if stage.edges == "wrap":  # The schema's box leaves out its upper faces.
            half = np.float32(side) / 2
            highest = np.nextafter(half, np.float32(0))
            chunks["particles/position"] = chunks["particles/position"].clip(-half, highest)
            chunks["particles/image"] = _turned(self.follow(frame), self._axes)
        else:
            side = max(side, 2.002 * float(np.abs(frame.position).max(initial=0)))
        chunks |= {
            "configuration/step": np.array([frame.tick], np.uint64),
            "configuration/box": np.array([side, side, 0 if flat else side, 0, 0, 0], np.float32),
            "particles/N": np.array([len(frame.id)], np.uint32),
        }
        if not self._chunk_count:
            names = np.array([tribe.name.encode() + b"\0" for tribe in stage.tribes])
            chunks["particles/types"] = names.view(np.int8).reshape(len(names), -1)
            chunks["configuration/dimensions"] = np.array([2 if flat else 3], np.uint8)
            for key, value in self._metadata.as_json(with_scene=True).items():
                chunks[_METADATA + key] = np.frombuffer(json.dumps(value).encode(), np.uint8)
        chunks |= _extra_chunks(frame, self._metadata.stage)
        chunks["log/time"] = np.array([frame.time])  # Last, so a frame that has it is whole.
        return chunks

    def _check_disk_space(self, size: int) -> None:
        """Fail before gsd does: when it cannot grow its index, it overwrites the old one."""
        self.flush()
        with self._path.open("ab", buffering=0) as raw:
            end = raw.tell()
            try:
                while (missing := end + size - raw.tell()) > 0:
                    raw.write(bytes(min(missing, 8192)))
            finally:
                raw.truncate(end)

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()


def _file_axes(metadata: Metadata) -> NDArray[np.float32]:
    """The (3, 3) rotation from our axes to the file's. HOOMD's 2D box lies in x and y."""
    is_level_plane = metadata.stage.plane == "xz" and metadata.format > 1
    return UPRIGHT["z" if is_level_plane else "y"].T


def _turned(values: NDArray, rotation: NDArray) -> NDArray:
    """(N, 3) vectors, or (N, 4) quaternions xyzw, in rotated axes. Other arrays are unchanged."""
    if values.ndim == 1 or rotation.trace() == 3:  # Only the identity has that trace.
        return values
    return np.hstack([values[:, :3] @ rotation, values[:, 3:]]).astype(values.dtype)


# Reading our files, and other programs'


def read_gsd(path: Path, options: ReadOptions) -> FrameReader:
    """Index the frames, with gsd's pure Python reader, which no damage can crash."""

    with _reporting_damage(path):
        file = gsd.pygsd.GSDFile(_BoundedFile(opener(path)()))
        metadata = _read_metadata(path, file)
        ticks, times = _ticks_and_times(path, file, ours=metadata is not None)
        if metadata:
            check_unused(options)
            read = partial(_own_rows, file, metadata, path.absolute().parent)
            return FrameReader(times, ticks, _reporting_damage(path)(read), metadata)
        types = _chunk(file, len(ticks) - 1, "particles/types") if len(ticks) else None
        tribes = ["A"] if types is None else [bytes(name).rstrip(b"\0").decode() for name in types]
        read_foreign = _reporting_damage(path)(partial(_foreign_rows, file))
        seconds = times / frame_rate(options.rate)
        return particles_reader(path, options.up, seconds, ticks, read_foreign, tribes)


def _read_metadata(path: Path, file: Any) -> Metadata | None:
    """The metadata in the first frame, if the file is ours."""
    stored = {}
    if file.nframes:
        for name in file.find_matching_chunk_names(_METADATA):
            stored[name.removeprefix(_METADATA)] = json.loads(bytes(_chunk(file, 0, name)))
    return parse_metadata(path, stored) if stored else None


def _ticks_and_times(path: Path, file: Any, ours: bool) -> tuple[NDArray, NDArray]:
    """Those of each whole frame. Another program's times are the frames' numbers."""
    ticks, times = [], []
    for index in range(file.nframes):
        try:
            if ours and not file.chunk_exists(index, "log/time"):
                raise EOFError
            step, time = _chunk(file, index, "configuration/step"), _chunk(file, index, "log/time")
        except EOFError:
            log.warning("%s: it is cut short, after %d whole frames.", path, index)
            break
        ticks.append(index if step is None else int(step[0]))
        times.append(float(time[0]) if ours else index)
    return np.array(ticks, np.int64), np.array(times)


def _own_rows(file: Any, metadata: Metadata, folder: Path, index: int) -> Rows:
    """A frame of ours. The files that its scenery names are relative to `folder`."""
    found = {name: _chunk(file, index, chunk) for name, chunk in _CHUNKS.items()}
    rows = {name: data.astype(float) for name, data in found.items() if data is not None}
    rows["orientation"] = np.roll(rows["orientation"].reshape(-1, 4), -1, axis=1)  # from wxyz
    if metadata.format == 1:  # Its orientation is only the heading, with no banking.
        rows["heading"] = rotate(rows.pop("orientation"), (1, 0, 0))
    rows = {name: _turned(data, _file_axes(metadata).T) for name, data in rows.items()}
    if file.chunk_exists(index, _CONTENTS):
        read = partial(file.read_chunk, index)
        with stored_in(folder):
            rows |= _extra_rows(read, len(rows["position"]), metadata.stage.plane)
    return rows


def _foreign_rows(file: Any, index: int) -> Rows:
    """Another program's frame. Its orientations are not used: its bodies may point any way."""
    stated = _chunk(file, index, "particles/N")
    count = 0 if stated is None else int(stated[0])
    names = ["position", "tribe", "id"]
    # Unless it is told otherwise, HOOMD writes the first frame's velocities and no others.
    if file.chunk_exists(index, _CHUNKS["velocity"]) or not file.application.startswith("HOOMD"):
        names.append("velocity")
    rows = {}
    for name in names:
        data = _chunk(file, index, _CHUNKS[name])
        # The first frame's chunks hold only for frames with as many particles.
        if data is not None and len(data) == count:
            rows[name] = data.astype(float)
    if "position" not in rows:  # All are at the origin, which is the schema's default.
        if count >= 10**6:
            raise ValueError("so many particles with no positions mean a damaged count")
        rows["position"] = np.zeros((count, 3))
    rows["position"] = rows["position"].reshape(count, 3)
    if (box := _chunk(file, index, "configuration/box")) is not None:
        x, y, z, xy, xz, yz = box.astype(float)
        dimensions = _chunk(file, index, "configuration/dimensions")
        flat = z == 0 or (dimensions is not None and dimensions[0] == 2)
        lattice = np.array([[x, 0, 0], [xy * y, y, 0], [xz * z, yz * z, z]])
        rows["lattice"] = lattice[:2] if flat else lattice
    return rows


def _chunk(file: Any, index: int, name: str) -> Any:
    """A chunk or None. By the schema, one that a frame leaves out is the first frame's."""
    for frame in index, 0:
        if file.chunk_exists(frame, name):
            return file.read_chunk(frame, name)
    return None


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


# A frame's `extra`, scents, numbers, captions and changed scenery, which the schema lacks


class _Contents(BaseModel):
    """What a frame has beyond its columns. A frame with none of it has no such chunk."""

    model_config = ConfigDict(defer_build=True)

    extra: dict[str, tuple[bool, tuple[int, ...]]] = {}  # whether truth values, and a row's shape
    scents: dict[str, Annotated[int, Field(ge=-2000, le=1023)]] = {}  # the step of byte 255
    grid: tuple[_Side, _Side, _Side] = (1, 1, 1)
    numbers: tuple[str, ...] = ()  # Their values are in the log, where gsd's read_log finds them.
    captions: tuple[str, ...] = ()
    stage: Stage | None = None  # where a timeline has changed the scenery; it has no timeline


def _extra_chunks(frame: Frame, first: Stage) -> Rows:
    """The chunks to write, by name. `first` is the stage that the file's metadata holds."""
    numbers = scene_numbers(frame)
    contents = _Contents(numbers=tuple(numbers), captions=without_prompts(frame.captions))
    chunks: Rows = {f"log/{name}": np.array([value], float) for name, value in numbers.items()}
    if frame.stage != first.at(frame.time):
        contents.stage = replace(frame.stage, timeline=Timeline())
    for name, values in frame.extra.items():
        if is_numeric(values):
            contents.extra[name] = values.dtype == bool, values.shape[1:]
            kind = _STORED_AS.get(values.dtype.name, values.dtype)
            stored = values.astype(kind).reshape(len(values), prod(values.shape[1:]))
            chunks[_EXTRA_CHUNK + name] = stored
    for name, levels in frame.scents.items():
        contents.grid = levels.shape
        contents.scents[name], chunks[_SCENT_CHUNK + name] = _packed(levels)
    if not (chunks or contents.captions or contents.stage):
        return {}
    stored = np.frombuffer(contents.model_dump_json(exclude_defaults=True).encode(), np.uint8)
    return chunks | {_CONTENTS: stored}


def _extra_rows(read: Callable[[str], NDArray], count: int, plane: Plane) -> Rows:
    """What `_extra_chunks` stored for `count` Orns, given a function that reads a chunk."""
    contents = _Contents.model_validate_json(bytes(read(_CONTENTS)))
    rows = {"captions": np.array(contents.captions, object)}
    rows |= {name: read(f"log/{name}") for name in contents.numbers if name.startswith(NUMBERS)}
    if contents.stage:
        rows["stage"], plane = np.array(contents.stage, object), contents.stage.plane
    for name, (truth, shape) in contents.extra.items():
        stored = read(_EXTRA_CHUNK + name) if count else np.zeros(0)
        values = stored.reshape(count, *shape)
        rows[EXTRA + name] = values.astype(bool) if truth else values.copy()
    depth = contents.grid[1 if plane == "xz" else 2]
    if contents.scents and plane != "none" and depth != 1:
        raise ValueError("a flat world's scents are not flat")
    for name, top in contents.scents.items():
        rows[SCENTS + name] = _unpacked(top, read(_SCENT_CHUNK + name), contents.grid)
    return rows


def _packed(levels: Floats) -> tuple[int, NDArray[np.uint8]]:
    """A byte for each level's logarithm, compressed. Exact levels would dwarf the flock."""
    steps = np.rint(_STEPS * np.log2(np.fmax(levels, 1e-37).clip(max=1e37)))
    top = int(steps.max())
    codes = np.where(levels > 0, steps - (top - 255), 0).clip(0).astype(np.uint8)
    return top, np.frombuffer(zlib.compress(codes.tobytes(), 1), np.uint8)


def _unpacked(top: int, data: NDArray, grid: tuple[int, int, int]) -> Floats:
    try:
        codes = np.frombuffer(zlib.decompressobj().decompress(bytes(data), prod(grid)), np.uint8)
    except zlib.error as error:
        raise ValueError("a scent cannot be decompressed") from error
    levels = np.append(0, 2 ** ((top + np.arange(-254, 1)) / _STEPS)).astype(np.float32)
    return levels[codes].reshape(grid)
