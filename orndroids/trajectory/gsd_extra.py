"""A frame's `extra`, scents, captions and changed scenery as chunks of GSD."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from math import prod
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from orndroids.core.frame import Floats, Frame, Plane, Stage
from orndroids.core.timeline import Timeline
from orndroids.trajectory.extra import EXTRA, SCENTS, is_numeric
from orndroids.trajectory.metadata import Rows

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
