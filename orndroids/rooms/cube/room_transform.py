"""Where the room stands in the flock's world, and how big that world is in the room."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from orndroids.base.frame import Stage
from orndroids.base.look import Room
from orndroids.base.orientation import unit
from orndroids.render.camera.framing import body_length
from orndroids.render.camera.view import Array
from orndroids.rooms.person import yaw_pitch_roll
from orndroids.rooms.walls.layout import Layout, Wall

# A room that surrounds the viewer stands among the flock, and a lone screen stands back from it:
# the share of all directions that the walls fill, and the distance to the centre in radii.
# A rear wall needs room behind the viewer, who still has the origin sphere at arm's length ahead.
_COVERAGE = (0.01, 0.03, 0.06, 0.08, 0.35, 0.6, 0.75, 1.0)
_STAND_BACK = (4.0, 2.6, 1.9, 1.0, 0.6, 0.4, 0.4, 0.22)
# Eyes converge on the flock and focus on the wall. They agree best with it just beyond the wall.
_BEYOND_WALLS = 1.6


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

    def flown(
        self, pivot: Array, metres: Array, turn: float = 0, growth: float = 1
    ) -> "RoomTransform":
        """Moved along the room's axes, then turned and rescaled about a point of the room."""
        scale = float(np.clip(self.scale * growth, 1e-9, 1e9))
        turned = RoomTransform(np.zeros(3), self.yaw + turn, scale)
        return replace(turned, origin=self.to_world(pivot + metres) - turned.to_world(pivot))


def home_transform(layout: Layout, stage: Stage, centre: Array, room: Room) -> RoomTransform:
    """The start: the flock fills the walls, at a distance that is easy to see in stereo."""
    head = np.array(layout.head)
    angles = np.array([_solid_angle(wall, head) for wall in layout.walls]) + 1e-9
    domes = np.array([bool(wall.dome) for wall in layout.walls])
    angles[domes] /= domes.sum()  # Several projectors share one dome.
    back = float(np.interp(angles.sum() / (4 * np.pi), _COVERAGE, _STAND_BACK))
    radius = stage.size / 2

    scale = _BEYOND_WALLS * layout.reach / (radius * np.hypot(back, 0.5))
    if room.orn_length is not None:
        scale = room.orn_length / body_length(stage)

    # A flat world is seen from before it, or from as far above as the walls let one look down.
    distance = max(back, 0.7) if stage.plane == "xy" else back
    offset = -distance * _gaze(layout, angles)
    if stage.plane == "xz":
        offset[1] = min(0.25 + 0.3 * back, back * np.tan(0.7 * _lowest_look(layout)))
    turn = _turn(room.yaw)
    start = centre + radius * turn @ offset if room.start is None else np.array(room.start)
    return RoomTransform(start - turn @ head / scale, room.yaw, float(scale))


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


def _lowest_look(layout: Layout) -> float:
    """How far below the level the walls reach, in radians."""
    sights = [(*wall.points, wall.middle) for wall in layout.walls]
    x, y, z = (np.vstack(sights) - layout.head).T
    return float(np.arctan2(-y, np.hypot(x, z)).max())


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
