"""Finding the loudest of many sounds exactly, by branch and bound in a tree of boxes."""

from typing import NamedTuple

from orndroids.core.frame import Floats
from orndroids.kernels.arguments import Record, Targets
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import ZERO, dot, shortest
from orndroids.kernels.simd import Vec, greater, lesser, load, store, vec


class SoundTree(NamedTuple):
    """Node 1 is the root, and node k has the children 2k and 2k + 1. The last half are sounds."""

    centre: Floats  # (nodes, 3) of the box round a node's sounds
    half_size: Floats  # (nodes, 3)
    most: Floats  # (nodes, 2) their greatest loudness and carry squared; 0 where there are none


@kernel
def build_tree(sounds: Floats, tree: SoundTree) -> None:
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
def _most_heard(tree: SoundTree, node: int, here: Vec, world: Record) -> float:
    """No sound of a node is louder here. For a single sound, it is the level."""
    loudness, carry = tree.most[node, 0], tree.most[node, 1]
    if not loudness:
        return ZERO
    offset = abs(shortest(load(tree.centre, node) - here, world))
    gap = greater(offset - load(tree.half_size, node), vec(0, 0, 0))
    return loudness * carry / (carry + dot(gap, gap))


@kernel
def hear_loudest(
    start: int, stop: int, position: Floats, tree: SoundTree, world: Record, heard: Targets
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
                node, waiting, most = 2 * node + (right > left), 2 * waiting + 1, max(left, right)
                continue
            if most > level:
                level, loudest = most, node - leaves
            if not waiting:
                break
            while not waiting & 1:
                node, waiting = node >> 1, waiting >> 1
            node, waiting = node ^ 1, waiting - 1
            most = _most_heard(tree, node, here, world)
        heard.index[row], heard.reading[row] = loudest, level
