"""Sounds in the air, as rows of x, y, z, loudness, carry and half-life, and hearing the loudest."""

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.frame import Floats, Integers
from orndroids.kernels import hearing
from orndroids.kernels.arguments import Targets
from orndroids.kernels.threads import parallel_for
from orndroids.world.sight import strongest
from orndroids.world.space import World

MAX_SOUNDS = 10_000_000
INAUDIBLE = 0.01  # A sound that has faded to this is gone.
FEW_SOUNDS = 256  # Up to this many, trying each is faster than a search.
SILENCE = np.zeros((0, 6))
_LOUDNESS, _CARRY, _HALF_LIFE = 3, 4, 5
_BITS = 10  # Of each coordinate, in a sound's place along the Z-order curve.


def made(places: Floats, loudness: float, carry: float, half_life: float) -> np.ndarray:
    """Sounds at (n, 3) places."""
    return np.hstack([places, np.tile([loudness, carry, half_life], (len(places), 1))])


def faded(sounds: np.ndarray, seconds: float, world: World) -> np.ndarray:
    """Those that can still be heard a little later."""
    sounds = sounds.copy()
    sounds[:, _LOUDNESS] *= 0.5 ** (seconds / sounds[:, _HALF_LIFE])
    sounds = sounds[sounds[:, _LOUDNESS] > INAUDIBLE]
    if len(sounds) > FEW_SOUNDS:
        sounds = sounds[_z_order(sounds[:, :3])]
        sounds = sounds[~_is_drowned(sounds, world)]
    if len(sounds) > MAX_SOUNDS:
        raise InputError(
            f"more than {MAX_SOUNDS:,} sounds are in the air. Call less often, or give the calls a "
            "shorter half_life."
        )
    return sounds


def loudest(position: Floats, world: World, sounds: np.ndarray) -> Targets:
    """The loudest sound at each of some (n, 3) places, and its level there."""
    if len(sounds) <= FEW_SOUNDS:
        return strongest(position, world, sounds, shaded=False)
    points = sounds[:, :3].astype(np.float32)
    count = len(position)
    heard = Targets(points, 0 * points, np.empty(count, np.int32), np.empty(count, np.float32))
    tree = _tree(sounds.astype(np.float32))
    parallel_for(hearing.hear_loudest, count, position, tree, world.record, heard, grain=1024)
    return heard


def _is_drowned(sounds: np.ndarray, world: World) -> np.ndarray:
    """(S,) whether another sound is at least as loud everywhere, and will stay so.

    Leaving those out changes no reading, and keeps the sounds to a few for each caller.
    """
    found = loudest(sounds[:, :3].astype(np.float32), world, sounds).index
    other = sounds[found]
    gap = np.linalg.norm(world.shortest(other[:, :3] - sounds[:, :3]), axis=1) / sounds[:, _CARRY]
    # The most that a listener can gain by being nearer to one of two sounds, `gap` carries apart.
    advantage = 1 + gap**2 / 2 + gap * np.sqrt(1 + gap**2 / 4)
    return (
        (found != np.arange(len(sounds)))
        & (other[:, _LOUDNESS] >= advantage * sounds[:, _LOUDNESS])
        & (other[:, _CARRY:] >= sounds[:, _CARRY:]).all(axis=1)
    )


def _z_order(points: np.ndarray) -> Integers:
    """An order in which points that are close in the list are close in space."""
    low = points.min(axis=0)
    cells = (points - low) * ((2**_BITS - 1) / max((points - low).max(), 1e-9))
    spread = sum((np.arange(2**_BITS) >> bit & 1) << 3 * bit for bit in range(_BITS))
    return np.argsort(np.take(spread, cells.astype(int)) @ (4, 2, 1), kind="stable")


def _tree(sounds: Floats) -> hearing.SoundTree:
    """Boxes round each pair of sounds in the list, round each pair of those boxes, and so on."""
    leaves = 1 << (len(sounds) - 1).bit_length()
    centre, half_size = np.zeros((2, 2 * leaves, 3), np.float32)
    tree = hearing.SoundTree(centre, half_size, np.zeros((2 * leaves, 2), np.float32))
    hearing.build_tree(sounds, tree)
    return tree
