"""Random numbers as a function of (seed, purpose, tick, id).

No generator has a state, so threads, row order and added behaviours change nobody's draws.
"""

from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.base.frame import Floats, Integers

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@lru_cache(maxsize=64)
def key(seed: int, purpose: str, tick: int) -> np.uint64:
    """The key of a stream of random draws. A stream has one draw for each id."""
    digest = blake2b(f"{seed}/{tick}/{purpose}".encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest, "little"))


def scramble(stream: np.uint64, ids: Any) -> Any:
    """64 random bits per unsigned id, by SplitMix64. The kernels compile this same function."""
    bits = stream + ids * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


def uniform(stream: np.uint64, ids: Integers, width: int = 1) -> NDArray[np.float64]:
    """(width, n) draws in [0, 1)."""
    counters = ids.astype(np.uint64) * np.uint64(width) + np.arange(width, dtype=np.uint64)[:, None]
    return (scramble(stream, counters) >> np.uint64(11)) * 2.0**-53


def directions(stream: np.uint64, ids: Integers, flat_axis: int | None = None) -> Floats:
    """(n, 3) unit vectors with no preferred direction, and none along any `flat_axis`."""
    turn, rise = uniform(stream, ids, 2)
    along = 2 * rise - 1 if flat_axis is None else np.zeros_like(rise)
    across = np.sqrt(1 - along**2)
    parts = [across * np.cos(2 * np.pi * turn), across * np.sin(2 * np.pi * turn)]
    parts.insert(flat_axis or 0, along)
    return np.stack(parts, axis=1).astype(np.float32)
