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
from orndroids.base.frame import Floats, Frame, Plane, Stage
from orndroids.base.orientation import rotate
from orndroids.base.paths import stored_in
from orndroids.base.timeline import Timeline
from orndroids.formats.metadata import Metadata, Rows, parse_metadata
from orndroids.formats.recordings.particles import check_unused, particles_reader
from orndroids.formats.streams import opener
from orndroids.formats.tracks.header import frame_rate
from orndroids.formats.trajectory import (
    EXTRA,
    SCENTS,
    UPRIGHT,
    FrameReader,
    ReadOptions,
    is_numeric,
)

# A frame's `extra`, scents, captions and changed scenery as chunks of GSD.


CONTENTS = "orndroids/contents"
_EXTRA_CHUNK, _SCENT_CHUNK = "log/particles/extra/", "orndroids/scents/"
_STEPS = 8  # of a stored level to each doubling, so 255 of them span a factor of 4,000 million
_Side = Annotated[int, Field(ge=1, le=256)]


class _Contents(BaseModel):
    """What a frame has beyond its columns. A frame with none of it has no such chunk."""

    model_config = ConfigDict(defer_build=True)

    extra: dict[str, tuple[bool, tuple[int, ...]]] = {}  # whether truth values, and a row's shape
    scents: dict[str, Annotated[int, Field(ge=-2000, le=1023)]] = {}  # the step of byte 255
    grid: tuple[_Side, _Side, _Side] = (1, 1, 1)
    captions: tuple[str, ...] = ()
    stage: Stage | None = None  # where a timeline has changed the scenery; it has no timeline


def extra_chunks(frame: Frame, first: Stage) -> Rows:
    """The chunks to write, by name. `first` is the stage that the file's metadata holds."""
    contents, chunks = _Contents(captions=frame.captions), {}
    if frame.stage != first.at(frame.time):
        contents.stage = replace(frame.stage, timeline=Timeline())
    for name, values in frame.extra.items():
        if is_numeric(values):
            contents.extra[name] = values.dtype == bool, values.shape[1:]
            kind = {"?": np.uint8, "e": np.float32}.get(values.dtype.char, values.dtype)
            stored = values.astype(kind).reshape(len(values), prod(values.shape[1:]))
            chunks[_EXTRA_CHUNK + name] = stored
    for name, levels in frame.scents.items():
        contents.grid = levels.shape
        contents.scents[name], chunks[_SCENT_CHUNK + name] = _packed(levels)
    if not (chunks or frame.captions or contents.stage):
        return {}
    stored = np.frombuffer(contents.model_dump_json(exclude_defaults=True).encode(), np.uint8)
    return chunks | {CONTENTS: stored}


def extra_rows(read: Callable[[str], NDArray], count: int, plane: Plane) -> Rows:
    """What `extra_chunks` stored for `count` Orns, given a function that reads a chunk."""
    contents = _Contents.model_validate_json(bytes(read(CONTENTS)))
    rows = {"captions": np.array(contents.captions, object)}
    if contents.stage:
        rows["stage"], plane = np.array(contents.stage, object), contents.stage.plane
    for name, (truth, shape) in contents.extra.items():
        values = (read(_EXTRA_CHUNK + name) if count else np.zeros(0)).reshape(count, *shape)
        rows[EXTRA + name] = values.astype(bool) if truth else values.copy()
    if contents.scents and plane != "none" and contents.grid[1 if plane == "xz" else 2] != 1:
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


# Reading GSD in HOOMD's schema: ours, and other programs'.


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


class GsdWriter:
    """Writes chunks itself, since gsd.hoomd cannot name a type outside ASCII."""

    def __init__(self, path: Path, metadata: Metadata) -> None:
        self._path, self._metadata, self._chunks = path, metadata, 0
        self._file = gsd.fl.open(str(path), "w", f"orndroids {metadata.version}", "hoomd", [1, 4])
        self._axes = file_axes(metadata)
        self._last: Frame | None = None
        self._image = np.zeros((0, 3), np.int32)  # each Orn's laps of a wrapping world

    def follow(self, frame: Frame) -> NDArray[np.int32]:
        """(N, 3) laps so far. No Orn may have crossed half the world since the last call."""
        image = np.zeros((len(frame.id), 3), np.int32)
        if last := self._last:
            _, here, there = np.intersect1d(frame.id, last.id, True, return_indices=True)
            laps = np.round((last.position[there] - frame.position[here]) / frame.stage.size)
            image[here] = self._image[there] + laps
        self._last, self._image = frame, image
        return image

    def write(self, frame: Frame) -> None:
        stage, flat = frame.stage, frame.stage.plane != "none"
        chunks = {chunk: turned(getattr(frame, name), self._axes) for name, chunk in CHUNKS.items()}
        chunks["particles/typeid"] = frame.tribe.astype(np.uint32)
        chunks["particles/orientation"] = np.roll(chunks["particles/orientation"], 1, axis=1)
        side = stage.size
        if stage.edges == "wrap":  # The schema's box leaves out its upper faces.
            half = np.float32(side) / 2
            chunks["particles/position"] = chunks["particles/position"].clip(
                -half, np.nextafter(half, np.float32(0))
            )
            chunks["particles/image"] = turned(self.follow(frame), self._axes)
        else:
            side = max(side, 2.002 * float(np.abs(frame.position).max(initial=0)))
        chunks |= {
            "configuration/step": np.array([frame.tick], np.uint64),
            "configuration/box": np.array([side, side, 0 if flat else side, 0, 0, 0], np.float32),
            "particles/N": np.array([len(frame.id)], np.uint32),
        }
        if not self._chunks:
            names = np.array([tribe.name.encode() + b"\0" for tribe in stage.tribes])
            chunks["particles/types"] = names.view(np.int8).reshape(len(names), -1)
            chunks["configuration/dimensions"] = np.array([2 if flat else 3], np.uint8)
            for key, value in self._metadata.as_json(with_scene=True).items():
                chunks[METADATA + key] = np.frombuffer(json.dumps(value).encode(), np.uint8)
        chunks |= extra_chunks(frame, self._metadata.stage)
        chunks["log/time"] = np.array([frame.time])  # Last, so a frame that has it is whole.
        before, self._chunks = self._chunks, self._chunks + len(chunks)
        if index_doubles := (before - 1).bit_length() < (self._chunks - 1).bit_length():
            self._check_room(64 * self._chunks + sum(data.nbytes for data in chunks.values()))
        for name, data in chunks.items():
            self._file.write_chunk(name, np.array(data, order="C"))
        self._file.end_frame()
        if index_doubles:
            self.flush()

    def _check_room(self, size: int) -> None:
        """Fail here, harmlessly: when gsd finds no room to grow its index, it overwrites it."""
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
