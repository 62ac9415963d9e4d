"""GSD in HOOMD's schema: the native format, which keeps everything that a Frame holds."""

import json
import logging
import struct
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gsd.fl
import gsd.pygsd
import numpy as np
from numpy.typing import NDArray

from orndroids.core.errors import InputError
from orndroids.core.frame import Frame
from orndroids.trajectory.about import About, fitted_about, read_about, spread
from orndroids.trajectory.playback import Rows, Source

log = logging.getLogger("orndroids")

_ABOUT = "log/orndroids/"
_CHUNKS = {
    "position": ("particles/position", np.float32),
    "velocity": ("particles/velocity", np.float32),
    "tribe": ("particles/typeid", np.uint32),
    "id": ("log/particles/id", np.int64),
    "state": ("log/particles/state", np.int32),
    "acceleration": ("log/particles/acceleration", np.float32),
    "food": ("orndroids/food", np.float32),
}
_DAMAGE = (OSError, RuntimeError, ValueError, LookupError, TypeError, OverflowError, struct.error)


class GsdWriter:
    """Writes chunks itself, since gsd.hoomd cannot name a type outside ASCII."""

    def __init__(self, path: Path, about: About) -> None:
        self._path, self._about, self._chunks = path, about, 0
        self._file = gsd.fl.open(str(path), "w", f"orndroids {about.version}", "hoomd", [1, 4])

    def write(self, frame: Frame) -> None:
        chunks = {name: np.asarray(getattr(frame, key), t) for key, (name, t) in _CHUNKS.items()}
        side = frame.stage.size
        if frame.stage.edges == "wrap":  # The schema's box leaves out its upper faces.
            half = np.float32(side) / 2
            chunks["particles/position"] = chunks["particles/position"].clip(
                -half, np.nextafter(half, np.float32(0))
            )
        else:
            side = max(side, 2.002 * float(np.abs(frame.position).max(initial=0)))
        chunks |= {
            "configuration/step": np.array([frame.tick], np.uint64),
            "configuration/box": np.array([side, side, side, 0, 0, 0], np.float32),
            "particles/N": np.array([len(frame.id)], np.uint32),
            "particles/orientation": _orientation(frame.heading),
        }
        if not self._chunks:
            names = np.array([tribe.name.encode() + b"\0" for tribe in frame.stage.tribes])
            chunks["particles/types"] = names.view(np.int8).reshape(len(names), -1)
            for key, value in self._about.written(with_scene=True).items():
                chunks[_ABOUT + key] = np.frombuffer(json.dumps(value).encode(), np.uint8)
        chunks["log/time"] = np.array([frame.time])  # Last, so that it vouches for the rest.
        before, self._chunks = self._chunks, self._chunks + len(chunks)
        if index_doubles := (before - 1).bit_length() < (self._chunks - 1).bit_length():
            self._prove_room(64 * self._chunks + sum(data.nbytes for data in chunks.values()))
        for name, data in chunks.items():
            self._file.write_chunk(name, np.array(data, order="C"))
        self._file.end_frame()
        if index_doubles:
            self.flush()

    def _prove_room(self, size: int) -> None:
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


def _orientation(heading: NDArray) -> NDArray[np.float32]:
    """Quaternions, w first, that turn +x to each heading by a yaw and then a pitch."""
    x, y, z = heading.astype(np.float64).T
    yaw, pitch = np.arctan2(-z, x) / 2, np.arctan2(y, np.hypot(x, z)) / 2
    cy, sy, cp, sp = np.cos(yaw), np.sin(yaw), np.cos(pitch), np.sin(pitch)
    return np.stack([cy * cp, sy * sp, sy * cp, cy * sp], axis=1).astype(np.float32)


def _heading(orientation: NDArray) -> NDArray:
    w, x, y, z = np.asarray(orientation, np.float64).reshape(-1, 4).T
    return np.stack([1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)], axis=1)


class _Bounded:
    """A file that refuses a read past its end, before a damaged index can ask for terabytes."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")
        self._size = path.stat().st_size
        self.seek = self._file.seek
        weakref.finalize(self, self._file.close)

    def read(self, count: int) -> bytes:
        if self._file.tell() + count > self._size:
            raise EOFError
        return self._file.read(count)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except (EOFError, RecursionError, *_DAMAGE) as error:
        what = "cut short" if isinstance(error, EOFError) else "damaged, or not GSD at all"
        raise InputError(f"{path}: this GSD file is {what}. Copy or record it again.") from error


def read_gsd(path: Path) -> Source:
    """Read ours or HOOMD's, with gsd's pure Python reader, which no damage can crash."""
    with _blaming(path):
        file = gsd.pygsd.GSDFile(_Bounded(path))

    def chunk(index: int, name: str) -> Any:
        """By the schema, a chunk that a frame leaves out is the first frame's."""
        found = next((at for at in (index, 0) if file.chunk_exists(at, name)), None)
        return None if found is None else file.read_chunk(found, name)

    def rows(index: int) -> Rows:
        with _blaming(path):
            found = {key: chunk(index, name) for key, (name, _) in _CHUNKS.items()}
            if ours:  # Other programs' bodies need not point along x.
                found["heading"] = _heading(chunk(index, "particles/orientation"))
            return {key: np.asarray(data, float) for key, data in found.items() if data is not None}

    with _blaming(path):
        names = list(file.find_matching_chunk_names(_ABOUT)) if file.nframes else []
        ours = bool(names)
        written = {name.removeprefix(_ABOUT): json.loads(bytes(chunk(0, name))) for name in names}
        about = read_about(path, written) if ours else None
        ticks, times = [], []
        for index in range(file.nframes):
            try:
                if ours and not file.chunk_exists(index, "log/time"):
                    raise EOFError
                step, time = chunk(index, "configuration/step"), chunk(index, "log/time")
            except EOFError:
                log.warning("%s: it is cut short, after %d whole frames.", path, index)
                break
            ticks.append(index if step is None else int(step[0]))
            times.append(float(time[0]) if ours else index / 30)
        if about is None:
            types = chunk(0, "particles/types") if file.nframes else None
            tribes = ["A"] if types is None else [bytes(t).rstrip(b"\0").decode() for t in types]
            some = map(rows, spread(len(times)))
            samples = ((at["position"], at.get("velocity", 0 * at["position"])) for at in some)
            about = fitted_about(path, samples, tribes)
        return Source(np.array(times), np.array(ticks, np.int64), rows, about)
