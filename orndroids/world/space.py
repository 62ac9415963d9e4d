"""The space that Orns fly in: its edges, its size and its obstacles."""

import math
from typing import Literal

import numpy as np

from orndroids.core import rng
from orndroids.core.frame import Edges, Floats, Integers, ObstacleShape, Plane
from orndroids.core.settings import MAX_LENGTH, MIN_LENGTH, Settings, setting
from orndroids.kernels.obstacles import OBSTACLE, SHAPES, depths

FLAT_AXIS: dict[str, int | None] = {"none": None, "xz": 1, "xy": 2}

_RECORD = np.dtype(
    [
        *((name, "f4") for name in ("radius", "period", "dt", "root_dt")),
        *((name, "f4") for name in ("free_x", "free_y", "free_z")),
        *((name, "i4") for name in ("soft", "planar")),
    ]
)


class WorldSettings(Settings):
    """The world, centred on the origin, with y up."""

    edges: Edges = setting("soft", "A ball that turns Orns back, a cube that wraps, or no edge.")
    plane: Plane = setting("none", "Keep everyone in one plane: level (xz) or upright (xy).")
    size: float | None = setting(
        None, "Width. Omitted: it grows with numB.", unit="units", ge=MIN_LENGTH, le=MAX_LENGTH
    )
    neighbours: float | None = setting(
        None, "Instead of size: Orns within 1 unit of each, when evenly spread.", ge=1e-6, le=1e4
    )
    start: Literal["clump", "uniform", "aligned"] = setting(
        "clump", "Start in one mixed clump, all over the world, or in a clump that flies one way."
    )
    start_spacing: float = setting(
        1.9, "Distance between Orns in that clump.", unit="units", ge=MIN_LENGTH, le=1e3
    )

    def width(self, count: int, tribes: int) -> float:
        """The world's size for `count` Orns: room for their bulk, and for gaps between tribes."""
        flat = self.plane != "none"
        if self.size is not None:
            return self.size
        if self.neighbours is None:
            root = math.sqrt if flat else math.cbrt
            return 2 * (1 + 1.55 * root(count) + 4.2 * root(tribes))
        unit_balls = max(count - 1, 1) / self.neighbours
        if self.edges == "wrap":
            return (
                math.sqrt(unit_balls * math.pi) if flat else math.cbrt(unit_balls * math.pi / 0.75)
            )
        return 2 * (math.sqrt(unit_balls) if flat else math.cbrt(unit_balls))


class World:
    """The world's settings for one flock. `record` and `obstacles` are what kernels read."""

    def __init__(
        self, settings: WorldSettings, size: float, obstacles: tuple[ObstacleShape, ...], dt: float
    ) -> None:
        self.settings, self.radius = settings, size / 2
        self.flat_axis = FLAT_AXIS[settings.plane]
        self.dimensions = 3 if self.flat_axis is None else 2
        self.free = np.array([axis != self.flat_axis for axis in range(3)], np.float32)
        self.period = size if settings.edges == "wrap" else 0.0
        self.soft = settings.edges == "soft"
        fields = self.radius, self.period, dt, math.sqrt(dt), *self.free, self.soft
        self.record = np.array([(*fields, self.dimensions == 2)], _RECORD)[0]

        # In a plane, an obstacle is its outline there, and a level world has no use for ground.
        self.shapes = [
            each for each in obstacles if (each.shape, settings.plane) != ("ground", "xz")
        ]
        self.obstacles = np.zeros(len(self.shapes), OBSTACLE)
        for row, shape in enumerate(self.shapes):
            half_size = np.where(self.free, shape.half_size, 1e9)
            self.obstacles[row] = SHAPES.index(shape.shape), self.free * shape.centre, half_size

    def shortest(self, offsets: np.ndarray) -> np.ndarray:
        """Offsets by the shortest way. For positions, that is their place inside the cube."""
        return offsets - self.period * np.rint(offsets / self.period) if self.period else offsets

    def in_ball(self, stream: np.uint64, ids: Integers, radius: float) -> Floats:
        """Points spread evenly through a ball, or a disc, about the origin."""
        reach = radius * rng.uniform(~stream, ids)[0] ** (1 / self.dimensions)
        return rng.directions(stream, ids, self.flat_axis) * reach[:, None].astype(np.float32)

    def anywhere(self, stream: np.uint64, ids: Integers) -> Floats:
        """Points spread evenly through the world, short of a soft edge."""
        if not self.period:
            return self.in_ball(stream, ids, 0.85 * self.radius)
        points = (rng.uniform(stream, ids, 3).T - 0.5) * self.period * self.free
        return np.ascontiguousarray(points, np.float32)

    def clearance(self, points: Floats) -> Floats:
        """Each point's distance from the nearest obstacle, negative inside one."""
        least = np.full(len(points), np.inf, np.float32)
        if len(self.obstacles):
            depths(points, self.obstacles, self.record, least)
        return least
