"""A page's data: lists without repeats, and the flock's columns as small differences."""

import json
import math
import struct
import zlib
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.base.frame import Floats

_ESCAPE = -128  # In place of a difference that one byte cannot hold.
_STRIDES = 0, 1, 2, 4, 16, 24, 36  # bytes of a texel, a quad's indices or a vertex. 0 is no filter.
_TRIAL_BYTES = 144 * 256


class UniqueList:
    """A list that holds each entry only once."""

    def __init__(self) -> None:
        self._indices: dict[str | bytes, int] = {}
        self.entries: list[Any] = []

    def add(self, entry: Any) -> int:
        """The index of some bytes, or of anything that JSON can hold."""
        key = entry if isinstance(entry, bytes) else json.dumps(entry)
        if key not in self._indices:
            self.entries.append(entry)
            self._indices[key] = len(self.entries) - 1
        return self._indices[key]


def compressed(document: dict[str, Any], blobs: UniqueList, assets: UniqueList) -> bytes:
    """One zlib stream: the JSON's length, the JSON, blobs and assets, each from a multiple of 4."""
    strides = [_best_stride(asset) for asset in assets.entries]
    sizes = {
        "blobs": [len(blob) for blob in blobs.entries],
        "assets": [*zip(map(len, assets.entries), strides, strict=True)],
    }
    text = json.dumps(document | sizes, separators=(",", ":"), allow_nan=False).encode()
    parts = [struct.pack("<I", len(text)), text, *blobs.entries]
    filtered = map(_filtered, assets.entries, strides)
    stream = zlib.compressobj()
    chunks = [stream.compress(part + bytes(-len(part) % 4)) for part in chain(parts, filtered)]
    return b"".join(chunks) + stream.flush()


def _filtered(data: bytes, stride: int) -> bytes:
    """As in PNG, each byte less the one a stride before. Like bytes are then grouped."""
    if not stride:
        return data
    rows = np.frombuffer(data, np.uint8).reshape(-1, stride)
    return np.diff(rows, axis=0, prepend=np.uint8(0)).T.tobytes()


def _best_stride(data: bytes) -> int:
    strides = [each for each in _STRIDES if not each or len(data) % each == 0]
    trial = data[:_TRIAL_BYTES]
    return min(strides, key=lambda stride: len(zlib.compress(_filtered(trial, stride), 1)))


def pack(numbers: NDArray[np.int32], blobs: UniqueList) -> list[int]:
    """Two blobs: a byte for each number, and those that need four."""
    large = (numbers <= _ESCAPE) | (numbers > 127)
    small = np.where(large, _ESCAPE, numbers).astype("i1")
    return [blobs.add(small.tobytes()), blobs.add(numbers[large].astype("<i4").tobytes())]


class ColumnPacker:
    """Stores a column as its differences from a guess: that each Orn's last change repeats."""

    _whole: NDArray[np.int32]
    _changes: NDArray[np.int32]

    def __init__(self, blobs: UniqueList) -> None:
        self._blobs = blobs
        self._values: Floats | None = None

    def pack(self, values: Floats, before: NDArray[np.intp], precision: float) -> list[Any] | None:
        """The step that (N, width) values count in, and their blobs. None if nothing has changed.

        With a `precision` of 0 the step is 0, and the whole numbers are the floats' own bits.
        """
        if self._values is not None and np.array_equal(values, self._values):
            self._changes[:] = 0
            return None
        step, whole = 0.0, np.ascontiguousarray(values).view(np.int32)
        if precision:
            finest = max(precision, float(np.abs(values).max(initial=0)) / 2**29)
            step = 2.0 ** math.floor(math.log2(finest))
            whole = np.rint(values / step).astype(np.int32)
        changes, guesses = np.zeros_like(whole), np.zeros_like(whole)
        flew = before >= 0
        if flew.any():
            last = self._whole[before[flew]]
            changes[flew] = whole[flew] - last
            guesses[flew] = last + self._changes[before[flew]]
        self._values, self._whole, self._changes = values, whole, changes
        return [step, *pack((whole - guesses).ravel(), self._blobs)]
