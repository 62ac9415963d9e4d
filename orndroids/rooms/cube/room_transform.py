"""Where the room stands in the flock's world, and how big that world is in the room."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orndroids.base.frame import Stage
from orndroids.base.look import Room
from orndroids.base.orientation import unit
from orndroids.render.camera.framing import body_length
from orndroids.render.camera.view import Array
from orndroids.rooms.person import yaw_pitch_roll
from orndroids.rooms.walls.layout import Layout, Wall

# A room that surrounds the viewer stands among the flock, and a lone screen stands back from it:
# the share of all directions that the walls fill, and the distance to the centre in radii.
# A rear wall needs some of the flock to be behind the viewer.
_COVERAGE = (0.01, 0.03, 0.06, 0.08, 0.35, 0.6, 0.75, 1.0)
_STAND_BACK = (4.0, 2.6, 1.9, 1.0, 0.6, 0.4, 0.4, 0.2)
# Eyes converge on the flock and focus on the wall. They agree best with it just beyond the wall.
_BEYOND_WALLS = 1.6
_FLAT_BACK, _GROUP_BACK = 0.7, 0.6  # The least radii to stand back from a flat world, and a group.
_BESIDE_SPHERE = np.array([0.18, 0.14, 0])  # radii
# A flock in the sky is so many radii above the head, and at most at this angle.
_SKY_HEIGHT, _SKY_ANGLE = 0.2, math.radians(25)
_AHEAD = math.cos(math.radians(45))


@dataclass(frozen=True, eq=False)
class RoomTransform:
    """The room's origin in the world, its turn to the right in degrees, and metres per unit.

    The room never tilts, since a horizon that disagrees with the floor makes people ill.
    """

    origin: Array
    yaw: float
    scale: float

    def to_room(self) -> Array:
        """The row-vector 4×4 matrix from the world to the room."""
        matrix = np.eye(4)
        matrix[:3, :3] = self.scale * _turn(self.yaw)
        matrix[3, :3] = -self.origin @ matrix[:3, :3]
        return matrix

    def to_world(self, point: Array) -> Array:
        """Where a point of the room lies in the world."""
        return self.origin + _turn(self.yaw) @ point / self.scale

    def offsets(self, places: Array, point: Array) -> Array:
        """(N, 3) metres along the room's axes, from a point of it to places of the world."""
        return (places - self.to_world(point)) @ _turn(self.yaw) * self.scale

    def shifted(self, step: Array) -> "RoomTransform":
        """Moved by a step of the world."""
        return replace(self, origin=self.origin + step)

    def toward(self, other: "RoomTransform", share: float, pivot: Array) -> "RoomTransform":
        """A share of the way to another. One point of the room goes there in a straight line."""
        turn = share * math.remainder(other.yaw - self.yaw, 360)
        turned = self.flown(pivot, np.zeros(3), turn, (other.scale / self.scale) ** share)
        return turned.shifted(share * (other.to_world(pivot) - self.to_world(pivot)))

    def facing(self, layout: Layout, stage: Stage, place: Array) -> "RoomTransform":
        """Moved, so that a place of the world is in the middle of the picture."""
        offset, _ = _stance(layout, stage, _GROUP_BACK)
        start = place + stage.size / 2 * _turn(self.yaw) @ offset
        return self.shifted(start - self.to_world(np.array(layout.head)))

    def flown(
        self, pivot: Array, metres: Array, turn: float = 0, growth: float = 1
    ) -> "RoomTransform":
        """Moved along the room's axes, then turned and rescaled about a point of the room."""
        scale = float(np.clip(self.scale * growth, 1e-9, 1e9))
        turned = RoomTransform(np.zeros(3), self.yaw + turn, scale)
        return replace(turned, origin=self.to_world(pivot + metres) - turned.to_world(pivot))


def home_transform(
    layout: Layout, stage: Stage, centre: Array, room: Room, least_back: float
) -> RoomTransform:
    """The start: the flock fills the walls, at a distance that is easy to see in stereo."""
    offset, back = _stance(layout, stage, least_back)
    if stage.look.origin and stage.plane == "none" and back < 1:
        offset = offset + _BESIDE_SPHERE  # Straight ahead, it would hide the lure.
    radius = stage.size / 2
    scale = _BEYOND_WALLS * layout.reach / (radius * np.hypot(back, 0.5))
    if room.orn_length is not None:
        scale = room.orn_length / body_length(stage)
    turn = _turn(room.yaw)
    start = centre + radius * turn @ offset if room.start is None else np.array(room.start)
    return RoomTransform(start - turn @ layout.head / scale, room.yaw, float(scale))


def is_ahead(layout: Layout, offsets: Array) -> NDArray[np.bool_]:
    """(N,) whether each offset in the room lies where a visitor looks first."""
    return offsets @ _outlook(layout).gaze > _AHEAD * np.linalg.norm(offsets, axis=1)


def _stance(layout: Layout, stage: Stage, least_back: float) -> tuple[Array, float]:
    """The head's offset from what it looks at, and how far back that is, in radii of the world."""
    back, gaze, lowest, highest = _outlook(layout)
    back, look = max(back, least_back), stage.look
    # Birds that the scene shows from below belong against the sky.
    is_overhead = look.from_ground or (not look.ground and (look.elevation or 0) < 0)
    if is_overhead:
        rise = max(math.tan(min(0.8 * highest, _SKY_ANGLE)), gaze[1])
        if rise > 0.1:  # Walls that end at the horizon cannot show one.
            back = max(0.7 * back, _SKY_HEIGHT / rise)
        return -back * np.array([gaze[0], rise, gaze[2]]), back
    if stage.plane == "xz":  # It is seen from as far above as the walls let one look down.
        back = max(back, _FLAT_BACK)
        height = min(0.15 + 0.3 * back, back * math.tan(0.7 * lowest))
        return np.array([-back * gaze[0], height, -back * gaze[2]]), back
    return -gaze * (max(back, _FLAT_BACK) if stage.plane == "xy" else back), back


class _Outlook(NamedTuple):
    """What a room's walls let the resting head see."""

    back: float  # how far to stand from the centre, in radii of the world
    gaze: Array  # the way that most of the picture lies
    lowest: float  # how far the walls reach below the level, in radians
    highest: float  # and above it


@lru_cache(maxsize=8)
def _outlook(layout: Layout) -> _Outlook:
    head = np.array(layout.head)
    angles = np.array([_solid_angle(wall, head) for wall in layout.walls]) + 1e-9
    domes = np.array([bool(wall.dome) for wall in layout.walls])
    angles[domes] /= domes.sum()  # Several projectors share one dome.
    back = float(np.interp(angles.sum() / (4 * np.pi), _COVERAGE, _STAND_BACK))
    x, y, z = (np.vstack([(*wall.points, wall.middle) for wall in layout.walls]) - head).T
    rises = np.arctan2(y, np.hypot(x, z))
    return _Outlook(back, _gaze(layout, angles), float(-rises.min()), float(rises.max()))


@lru_cache(maxsize=8)
def _turn(yaw: float) -> Array:
    """The rotation for a yaw. It is cached, since each frame asks for the same one many times."""
    return yaw_pitch_roll(yaw)


def _gaze(layout: Layout, angles: Array) -> Array:
    """The way that most of the picture lies, or ahead and a little down if it lies all round."""
    toward = np.array([wall.middle - layout.head for wall in layout.walls])
    toward /= np.linalg.norm(toward, axis=1, keepdims=True) + 1e-9
    mean = np.average(toward, axis=0, weights=angles)
    return unit(mean if np.linalg.norm(mean) > 0.5 else np.array([0, -0.2, -1]))


def _solid_angle(wall: Wall, eye: Array) -> float:
    """The steradians that a wall fills for an eye, which is none from behind."""
    if wall.dome:
        return float(2 * np.pi * (1 - np.cos(np.radians(wall.dome.aperture / 2))))
    depth = wall.distance(eye)
    if depth <= 0:
        return 0.0
    x, y = wall.axes[:2] @ (wall.corners - eye).T
    # Each corner spans a rectangle with the point nearest the eye. The wall is their signed sum.
    rectangles = np.arctan(x * y / (depth * np.sqrt(x * x + y * y + depth**2)))
    return float(rectangles @ (1, -1, 1, -1))
