"""Unfolding a room into one flat picture, in which walls that meet in the room still meet."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orndroids.base.frame import Viewport
from orndroids.render import Target
from orndroids.render.camera.view import Array
from orndroids.rooms.cube.packet import FramePacket
from orndroids.rooms.cube.painter import WallPainter
from orndroids.rooms.cube.projection import pixel_box
from orndroids.rooms.walls.layout import Layout, Wall, rounded_vector

PAGE = (0.043, 0.051, 0.075)  # the colour around the walls

# A wall's sides, as pairs of its corners that run rightward or upward: bottom, right, top, left.
_SIDES = np.array([(0, 1), (1, 2), (3, 2), (0, 3)])
_SIDE_COSTS = np.array([0.3, 0.0, 0.2, 0.1])  # A row of walls reads better than a column.
_TOUCHING = 0.02  # of a wall's size
_TOO_FAR = 0.6


class Unfolded:
    """A room's unfolded walls, as large as fits in the middle of a picture."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._flat = unfold(layout)
        boxes = np.array([flat.box for flat in self._flat])
        self._boxes = boxes - np.tile(boxes[:, :2].min(axis=0), 2)
        self.size = self._boxes[:, 2:].max(axis=0)  # metres

    def placed(self, size: tuple[int, int]) -> list[tuple[Wall, Viewport]]:
        """Each wall, turned as it lies, and its part of a picture of this size."""
        # The first wall gets a whole number of pixels, so that walls of one size come out alike.
        width = self._flat[0].wall.size[0]
        per_metre = (size / self.size).min()
        if whole_pixels := np.floor(per_metre * width + 1e-6):
            per_metre = whole_pixels / width
        corner = np.tile((size - per_metre * self.size + 1e-6) // 2, 2)
        return [
            (flat.wall, pixel_box(corner + per_metre * box))
            for flat, box in zip(self._flat, self._boxes, strict=True)
        ]

    def draw(
        self, painter: WallPainter, target: Target, packet: FramePacket, side: int = 0
    ) -> None:
        """Fill `target` with the frame that the painter's renderer holds, as one eye sees it."""
        background = (0, 0, 0, 0) if target.transparent else (*PAGE, 1)
        target.framebuffer.clear(*background)
        painter.draw(self.placed(target.size), target, packet, side)


@dataclass(frozen=True)
class FlatWall:
    """A wall on the page, with its corners renamed so that its picture lies the right way up."""

    wall: Wall
    left: float
    bottom: float

    @cached_property
    def box(self) -> Array:
        """Left, bottom, right and top, in metres."""
        width, height = self.wall.size
        return np.array([self.left, self.bottom, self.left + width, self.bottom + height])


def unfold(layout: Layout) -> list[FlatWall]:
    """Each wall laid flat, in the layout's order, spreading out from the wall that is ahead."""
    # Like Prim's spanning tree: hinge the cheapest wall to those that are laid, until none is left.
    turns = [[_turned(wall, quarters) for quarters in range(4)] for wall in layout.walls]
    corners = np.array([[turn.corners for turn in wall] for wall in turns])
    domes = [index for index, wall in enumerate(layout.walls) if wall.dome]
    laid: dict[int, FlatWall] = {}
    depths = np.zeros(len(turns))
    # What it costs to hinge each turn of each wall to each side of each wall that is laid.
    costs = np.full((len(turns), 4, len(turns), 4), np.inf, np.float32)
    best = np.full(len(turns), np.inf)

    def lay(index: int, flat: FlatWall, depth: float) -> None:
        laid[index], depths[index] = flat, depth
        tie_breaks = (depth + _SIDE_COSTS[:, None, None]) / 1e3
        costs[index] = _hinge_costs(flat.wall, corners) + tie_breaks
        costs[index][:, list(laid)] = costs[:, :, index] = np.inf
        costs[domes] = costs[:, :, domes] = np.inf
        best[index] = 0

    while len(laid) < len(turns):
        # `best` is a lower bound on each laid wall's cheapest hinge, made exact when it is picked.
        parent = int(best.argmin())
        if np.isinf(best[parent]):  # No hinge is left, so start a new group at the right.
            index = max(set(range(len(turns))) - set(laid), key=lambda i: _frontness(layout, i))
            upright = max(turns[index], key=lambda turn: turn.axes[1] @ (0, 1, -0.1))
            right = max((flat.box[2] + upright.size[0] / 20 for flat in laid.values()), default=0)
            lay(index, FlatWall(upright, right, 0.0), 0)
        elif (cheapest := costs[parent].min()) > best[parent]:
            best[parent] = cheapest
        else:
            side, index, turn = map(int, np.argwhere(costs[parent] == cheapest)[0])
            costs[parent, side, index, turn] = np.inf
            flat = _hinged(laid[parent], side, turns[index][turn])
            if not _overlaps(flat, list(laid.values())):
                lay(index, flat, depths[parent] + 1)
    return [laid[index] for index in range(len(turns))]


def _turned(wall: Wall, quarters: int) -> Wall:
    """The same wall, with its picture turned by some quarter turns."""
    if wall.dome:
        return wall
    a, b, _, c = map(rounded_vector, np.roll(wall.corners, quarters, axis=0))
    return Wall(wall.name, a, b, c, eye=wall.eye)


def _frontness(layout: Layout, index: int) -> float:
    """A score that is highest for the wall ahead of the viewer. Ties go to the first."""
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


def _hinged(parent: FlatWall, side: int, wall: Wall) -> FlatWall:
    """The wall beside one side of a laid one, as far along and as far off as it is in the room."""
    along = side % 2  # the page's axis that the hinge follows
    between = wall.corners[_SIDES[(side + 2) % 4, 0]] - parent.wall.corners[_SIDES[side, 0]]
    slide = between @ parent.wall.axes[along]
    gap = float(np.linalg.norm(between - slide * parent.wall.axes[along]))
    across = 1 - along
    place = parent.box[:2].copy()
    place[along] += slide
    if side in (1, 2):  # the right or the top
        place[across] += parent.wall.size[across] + gap
    else:
        place[across] -= wall.size[across] + gap
    return FlatWall(wall, *place.tolist())


def _overlaps(flat: FlatWall, others: list[FlatWall]) -> bool:
    boxes = np.array([other.box for other in others])
    shared = np.minimum(boxes[:, 2:], flat.box[2:]) - np.maximum(boxes[:, :2], flat.box[:2])
    return bool((shared > _TOUCHING * min(flat.wall.size)).all(axis=1).any())
