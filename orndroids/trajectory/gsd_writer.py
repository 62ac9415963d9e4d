"""Writing GSD in HOOMD's schema: the native format, which keeps everything that a Frame holds."""

import json
from pathlib import Path

import gsd.fl
import numpy as np
from numpy.typing import NDArray

from orndroids.core.frame import Frame
from orndroids.trajectory.gsd_extra import extra_chunks
from orndroids.trajectory.gsd_file import CHUNKS, METADATA, file_axes, turned
from orndroids.trajectory.metadata import Metadata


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
