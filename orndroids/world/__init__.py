"""The space that Orns fly in: its edges and size, its obstacles and its lights."""

import math
from functools import cached_property
from itertools import product
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from orndroids.core import rng
from orndroids.core.frame import Edges, Floats, Integers, ObstacleShape, Plane
from orndroids.core.orns import Orns
from orndroids.core.settings import (
    MAX_LENGTH,
    MIN_LENGTH,
    KeyProblem,
    Length,
    Point,
    Settings,
    setting,
)
from orndroids.kernels import goals, solids
from orndroids.kernels.threads import share

FLAT_AXIS: dict[str, int | None] = {"none": None, "xz": 1, "xy": 2}

Routes = tuple[np.ndarray, Floats, Floats]
_FINE_ROUTES = 16  # With more obstacles than this, routes in 3D turn at fewer corners.
_LATEST_ROUTES: dict[bytes, Routes] = {}  # Every slider and rewind makes a new World.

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


class Obstacle(Settings):
    """A solid that Orns steer round, cannot enter and cannot see through."""

    shape: Literal["sphere", "box", "cylinder", "ground"] = setting(
        "sphere", "Cylinders stand upright. The ground is all that lies below its centre."
    )
    centre: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    radius: Length = setting(2.0, "Of a sphere or cylinder.", unit="units")
    height: Length = setting(8.0, "Of a cylinder.", unit="units")
    size: tuple[Length, Length, Length] = setting((4.0, 4.0, 4.0), "Of a box.", unit="units")

    @model_validator(mode="after")
    def _check_keys_suit_shape(self) -> Self:
        used = {"sphere": ["radius"], "box": ["size"], "cylinder": ["radius", "height"]}
        for key in {"radius", "height", "size"}.difference(used.get(self.shape, ())):
            if getattr(self, key) != Obstacle.model_fields[key].default:
                takes = " and ".join(["centre", *used.get(self.shape, ())])
                raise KeyProblem((key,), f"a {self.shape} has only {takes}. Is `shape` right?")
        return self

    @property
    def solid(self) -> ObstacleShape:
        x, y, z = {
            "box": self.size,
            "cylinder": (2 * self.radius, self.height, 2 * self.radius),
        }.get(self.shape, (2 * self.radius,) * 3)
        return ObstacleShape(self.shape, self.centre, (x / 2, y / 2, z / 2))


class Light(Settings):
    """A lamp for the `light` sensor. Obstacles shade it."""

    position: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    brightness: float = setting(1.0, "The reading at the lamp itself.", ge=0, le=1e6)
    carry: Length = setting(6.0, "The distance at which the reading halves.", unit="units")


class World:
    """The world's settings worked out for one flock, in the forms that kernels read."""

    def __init__(
        self, settings: WorldSettings, size: float, obstacles: tuple[Obstacle, ...], dt: float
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
        self._obstacles = [
            each.solid for each in obstacles if (each.shape, settings.plane) != ("ground", "xz")
        ]
        self.solids = np.zeros(len(self._obstacles), solids.SOLID)
        for row, solid in enumerate(self._obstacles):
            half_size = np.where(self.free, solid.half_size, 1e9)
            self.solids[row] = solids.SHAPES.index(solid.shape), self.free * solid.centre, half_size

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
        if len(self.solids):
            solids.depths(points, self.solids, self.record, least)
        return least

    def keep_out(self, orns: Orns, before: Floats) -> None:
        """Stop at an obstacle each Orn whose step from `before` would have entered it."""
        columns = orns.position, orns.velocity, orns.heading
        share(solids.collide, len(orns), before, *columns, self.solids, self.record)

    @cached_property
    def routes(self) -> Routes:
        """The solids, corners to turn at around them, and the shortest way between each two."""
        key = self.solids.tobytes() + self.record.tobytes()
        routes = _LATEST_ROUTES.get(key) or self._find_routes()
        _LATEST_ROUTES.clear()
        _LATEST_ROUTES[key] = routes
        return routes

    def _find_routes(self) -> Routes:
        corners = np.zeros((0, 3), np.float32)
        fine = len(self._obstacles) <= _FINE_ROUTES or self.dimensions == 2
        if around := [_corners(each, fine) for each in self._obstacles if each.shape != "ground"]:
            corners = np.unique(np.concatenate(around) * self.free, axis=0).astype(np.float32)
            inside = np.linalg.norm(corners, axis=1) < (self.radius if self.soft else np.inf)
            corners = corners[inside & (self.clearance(corners) > goals.CLEARANCE / 2)]
        between = np.zeros((len(corners), len(corners)), np.float32)
        if len(corners):
            from scipy.sparse.csgraph import shortest_path

            goals.link_corners(corners, self.solids, self.record, between)
            between[:] = shortest_path(between)
        return self.solids, corners, between


def _corners(solid: ObstacleShape, fine: bool) -> np.ndarray:
    ways = np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)])
    round_axes = {"sphere": [0, 1, 2], "cylinder": [0, 2]}.get(solid.shape, [])
    if not fine:
        ways = ways[(ways[:, 0] != 0) & (ways[:, 2] != 0)]  # The upright edges of a box around it.
    elif round_axes:
        # An octagon's corners, far enough out that its sides clear the circle.
        lengths = np.linalg.norm(ways[:, round_axes], axis=1, keepdims=True)
        ways[:, round_axes] /= np.maximum(lengths, 1) * math.cos(math.pi / 8)
    return solid.centre + ways * (np.array(solid.half_size) + goals.CLEARANCE)
