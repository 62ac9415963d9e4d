"""Sounds in the air, and hearing the loudest.

A sound is a row of x, y, z, loudness, carry and half-life. At a distance d its level is
loudness / (1 + (d / carry)²), and obstacles do not muffle it.
"""

from typing import NamedTuple

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.frame import Floats, Integers
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Record, Targets
from orndroids.jit.simd import Vec, greater, lesser, load, store, vec
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import ZERO, dot, shortest
from orndroids.world.light import strongest
from orndroids.world.space import World

_MAX_SOUNDS = 10_000_000
INAUDIBLE = 0.01  # A sound that has faded to this is gone.
FEW_SOUNDS = 1024  # Up to this many, trying each is faster than a search.
SILENCE = np.zeros((0, 6))
_LOUDNESS, _CARRY, _HALF_LIFE = 3, 4, 5
_Z_BITS = 10  # Of each coordinate, in a sound's place along the Z-order curve.
# Each such coordinate, with two zeros put between each bit and the next.
_Z_SPREAD = np.array([int(f"{number:b}", 8) for number in range(2**_Z_BITS)])


def make_sounds(places: Floats, loudness: float, carry: float, half_life: float) -> np.ndarray:
    """Sounds at (n, 3) places."""
    sounds = np.empty((len(places), 6))
    sounds[:, :3] = places
    sounds[:, 3:] = loudness, carry, half_life
    return sounds


def fade_sounds(sounds: np.ndarray, seconds: float, world: World) -> np.ndarray:
    """Those that can still be heard a little later."""
    sounds = sounds.copy()
    sounds[:, _LOUDNESS] *= 0.5 ** (seconds / sounds[:, _HALF_LIFE])
    sounds = sounds.compress(sounds[:, _LOUDNESS] > INAUDIBLE, axis=0)
    if len(sounds) > FEW_SOUNDS:
        sounds = sounds.take(_z_order(sounds[:, :3]), axis=0)
        sounds = sounds.compress(~_is_drowned(sounds, world), axis=0)
    if len(sounds) > _MAX_SOUNDS:
        raise InputError(
            f"more than {_MAX_SOUNDS:,} sounds are in the air. Call less often, or give the calls "
            "a shorter half_life."
        )
    return sounds


def loudest(position: Floats, world: World, sounds: np.ndarray) -> Targets:
    """The loudest sound at each of some (n, 3) places, and its level there."""
    if len(sounds) <= FEW_SOUNDS:
        return strongest(position, world, sounds, shaded=False)
    points = sounds[:, :3].astype(np.float32)
    count = len(position)
    heard = Targets(points, 0 * points, np.empty(count, np.int32), np.empty(count, np.float32))
    tree = _build_tree(sounds.astype(np.float32))
    parallel_for(_hear_loudest, count, position, tree, world.record, heard, grain=1024)
    return heard


def _is_drowned(sounds: np.ndarray, world: World) -> np.ndarray:
    """(S,) whether another sound is at least as loud everywhere, and will stay so.

    Leaving those out changes no reading, and keeps the sounds to a few for each caller.
    """
    found = loudest(sounds[:, :3].astype(np.float32), world, sounds).index
    other = sounds.take(found, axis=0)
    gap = np.linalg.norm(world.shortest(other[:, :3] - sounds[:, :3]), axis=1) / sounds[:, _CARRY]
    # The most that a listener can gain by being nearer to one of two sounds, `gap` carries apart.
    advantage = 1 + gap**2 / 2 + gap * np.sqrt(1 + gap**2 / 4)
    return (
        (found != np.arange(len(sounds)))
        & (other[:, _LOUDNESS] >= advantage * sounds[:, _LOUDNESS])
        & (other[:, _CARRY] >= sounds[:, _CARRY])
        & (other[:, _HALF_LIFE] >= sounds[:, _HALF_LIFE])
    )


def _z_order(points: np.ndarray) -> Integers:
    """An order in which points that are close in the list are close in space."""
    low = points.min(axis=0)
    cells = (points - low) * ((2**_Z_BITS - 1) / max((points - low).max(), 1e-9))
    x, y, z = _Z_SPREAD.take(cells.astype(int)).T
    return np.argsort((x << 2) | (y << 1) | z, kind="stable")


# Finding the loudest of many sounds exactly, by branch and bound in a tree of boxes.


class _SoundTree(NamedTuple):
    """Node 1 is the root, and node k has the children 2k and 2k + 1. The last half are sounds."""

    centre: Floats  # (nodes, 3) of the box round a node's sounds
    half_size: Floats  # (nodes, 3)
    most: Floats  # (nodes, 2) their greatest loudness and carry squared; 0 where there are none


def _build_tree(sounds: Floats) -> _SoundTree:
    """Boxes round each pair of sounds in the list, round each pair of those boxes, and so on."""
    leaves = 1 << (len(sounds) - 1).bit_length()  # A power of two.
    centre, half_size = np.zeros((2, 2 * leaves, 3), np.float32)
    tree = _SoundTree(centre, half_size, np.zeros((2 * leaves, 2), np.float32))
    _fill_tree(sounds, tree)
    return tree


@kernel
def _fill_tree(sounds: Floats, tree: _SoundTree) -> None:
    """Fill a tree of zeros from rows of x, y, z, loudness and carry."""
    centre, half_size, most = tree
    leaves = len(most) // 2
    for number in range(len(sounds)):
        sound, node = sounds[number], leaves + number
        store(centre, node, vec(sound[0], sound[1], sound[2]))
        most[node, 0], most[node, 1] = sound[3], sound[4] * sound[4]
    for node in range(leaves - 1, 0, -1):
        left = 2 * node
        right = left + 1 if most[left + 1, 0] else left
        first, second = load(centre, left), load(centre, right)
        low = lesser(first - load(half_size, left), second - load(half_size, right))
        high = greater(first + load(half_size, left), second + load(half_size, right))
        store(centre, node, (low + high) * 0.5)
        store(half_size, node, (high - low) * 0.5)
        for column in range(2):
            most[node, column] = max(most[left, column], most[right, column])


@inline
def _most_heard(tree: _SoundTree, node: int, here: Vec, world: Record) -> float:
    """No sound of a node is louder here. For a single sound, it is the level."""
    loudness, carry = tree.most[node, 0], tree.most[node, 1]
    if not loudness:
        return ZERO
    offset = abs(shortest(load(tree.centre, node) - here, world))
    gap = greater(offset - load(tree.half_size, node), vec(0, 0, 0))
    return loudness * carry / (carry + dot(gap, gap))


@kernel
def _hear_loudest(
    start: int, stop: int, position: Floats, tree: _SoundTree, world: Record, heard: Targets
) -> None:
    """For each position, the number of the loudest sound and its level."""
    leaves = len(tree.most) // 2
    for row in range(start, stop):
        here, level, loudest = load(position, row), ZERO, -1
        # `waiting` has a bit for each step down: whether the other child is still to be tried.
        node, waiting, most = 1, 0, _most_heard(tree, 1, here, world)
        while True:
            if most > level and node < leaves:
                left = _most_heard(tree, 2 * node, here, world)
                right = _most_heard(tree, 2 * node + 1, here, world)
                node = 2 * node + 1 if right > left else 2 * node
                waiting = 2 * waiting + 1
                most = max(left, right)
                continue
            if most > level:
                level, loudest = most, node - leaves
            if not waiting:
                break
            while not waiting & 1:  # Go up to the nearest untried sibling.
                node, waiting = node >> 1, waiting >> 1
            node, waiting = node ^ 1, waiting - 1
            most = _most_heard(tree, node, here, world)
        heard.index[row], heard.reading[row] = loudest, level
