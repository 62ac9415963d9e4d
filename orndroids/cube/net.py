"""Any room laid flat, like a box cut open: walls that meet in the room meet on the page."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orndroids.cube.walls.layout import Array, Layout, Wall, vector

# A wall's sides, as pairs of its corners that run rightward or upward: bottom, right, top, left.
_SIDES = np.array([(0, 1), (1, 2), (3, 2), (0, 3)])
_PREFERENCE = np.array([0.3, 0.0, 0.2, 0.1])  # A row of walls reads better than a column.
_TOUCHING = 0.02  # of a wall's size
_TOO_FAR = 0.6


@dataclass(frozen=True)
class Leaf:
    """A wall on the page, with its corners renamed so that its picture lies the right way up."""

    wall: Wall
    left: float
    bottom: float

    @cached_property
    def box(self) -> Array:
        """Left, bottom, right and top, in metres."""
        return np.array([self.left, self.bottom] * 2) + np.array([0, 0, *self.wall.size])


def unfold(layout: Layout) -> list[Leaf]:
    """A leaf for each wall, in the layout's order, spreading out from the wall that is ahead."""
    turns = [[_turned(wall, quarters) for quarters in range(4)] for wall in layout.walls]
    corners = np.array([[turn.corners for turn in wall] for wall in turns])
    leaves: dict[int, Leaf] = {}
    depths = np.zeros(len(turns))
    # What it costs to hinge each turn of each wall to each side of each leaf that is laid.
    costs = np.full((len(turns), 4, len(turns), 4), np.inf, np.float32)
    best = np.full(len(turns), np.inf)

    def lay(index: int, leaf: Leaf, depth: float) -> None:
        leaves[index], depths[index] = leaf, depth
        costs[index] = _hinge_costs(leaf.wall, corners) + (depth + _PREFERENCE[:, None, None]) / 1e3
        costs[index][:, list(leaves)] = costs[:, :, index] = np.inf
        best[index] = 0

    while len(leaves) < len(turns):
        # `best` is a lower bound on each leaf's cheapest hinge, made exact when it is picked.
        parent = int(best.argmin())
        if np.isinf(best[parent]):
            index = max(set(range(len(turns))) - set(leaves), key=lambda i: _aheadness(layout, i))
            upright = max(turns[index], key=lambda turn: turn.axes[1] @ (0, 1, -0.1))
            right = max((leaf.box[2] + upright.size[0] / 20 for leaf in leaves.values()), default=0)
            lay(index, Leaf(upright, right, 0.0), 0)
        elif (cheapest := costs[parent].min()) > best[parent]:
            best[parent] = cheapest
        else:
            side, index, turn = map(int, np.argwhere(costs[parent] == cheapest)[0])
            costs[parent, side, index, turn] = np.inf
            leaf = _hinged(leaves[parent], side, turns[index][turn])
            if not _overlaps(leaf, list(leaves.values())):
                lay(index, leaf, depths[parent] + 1)
    return [leaves[index] for index in range(len(turns))]


def _turned(wall: Wall, quarters: int) -> Wall:
    a, b, _, c = map(vector, np.roll(wall.corners, quarters, axis=0))
    return Wall(wall.name, a, b, c, eye=wall.eye)


def _aheadness(layout: Layout, index: int) -> float:
    wall = layout.walls[index]
    toward = wall.corners.mean(axis=0) - layout.head
    return float(wall.axes[2, 2] - 0.1 * toward[2] / (np.linalg.norm(toward) + 1e-9) - index / 1e9)


def _hinge_costs(parent: Wall, corners: Array) -> Array:
    """For each side of the parent, the gap to the facing side of each turn of each wall."""
    costs = []
    for side in range(4):
        start, end = parent.corners[_SIDES[side]]
        length = np.linalg.norm(end - start)
        ends = corners[:, :, _SIDES[(side + 2) % 4]] - start
        along = ends @ (end - start) / length
        aside = np.linalg.norm(ends - along[..., None] * (end - start) / length, axis=-1)
        shared = np.minimum(along[..., 1], length) - np.maximum(along[..., 0], 0)
        gap = aside.max(axis=-1) / max(parent.size)
        fits = (shared > 0.1 * length) & (gap < _TOO_FAR)
        costs.append(np.where(fits, np.floor(gap / _TOUCHING), np.inf))
    return np.array(costs)


def _hinged(parent: Leaf, side: int, wall: Wall) -> Leaf:
    """The wall beside one side of a leaf, as far along and as far off as it is in the room."""
    along = side % 2  # the page's axis that the hinge follows
    between = wall.corners[_SIDES[(side + 2) % 4, 0]] - parent.wall.corners[_SIDES[side, 0]]
    slide = between @ parent.wall.axes[along]
    gap = float(np.linalg.norm(between - slide * parent.wall.axes[along]))
    place, off = parent.box[:2].copy(), 1 - along
    place[along] += slide
    place[off] += parent.wall.size[off] + gap if side in (1, 2) else -wall.size[off] - gap
    return Leaf(wall, *place.tolist())


def _overlaps(leaf: Leaf, others: list[Leaf]) -> bool:
    boxes = np.array([other.box for other in others])
    shared = np.minimum(boxes[:, 2:], leaf.box[2:]) - np.maximum(boxes[:, :2], leaf.box[:2])
    return bool((shared > _TOUCHING * min(leaf.wall.size)).all(axis=1).any())
