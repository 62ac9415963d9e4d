"""Sounds in the air, as rows of x, y, z, loudness, carry and half-life."""

import numpy as np

from orndroids.core.frame import Floats

MAX_SOUNDS = 64
SILENCE = np.zeros((0, 6))
_INAUDIBLE = 0.01


def made(places: Floats, loudness: float, carry: float, half_life: float) -> np.ndarray:
    """Sounds at (n, 3) places. Of several within half a carry of each other, one is kept."""
    _, firsts = np.unique(np.floor(places / (carry / 2)), axis=0, return_index=True)
    places = places[np.sort(firsts)]
    return np.hstack([places, np.tile([loudness, carry, half_life], (len(places), 1))])


def faded(sounds: np.ndarray, seconds: float) -> np.ndarray:
    """The loudest sounds that can still be heard a little later."""
    sounds = sounds.copy()
    sounds[:, 3] *= 0.5 ** (seconds / sounds[:, 5])
    sounds = sounds[np.argsort(-sounds[:, 3], kind="stable")[:MAX_SOUNDS]]
    return sounds[sounds[:, 3] > _INAUDIBLE]
