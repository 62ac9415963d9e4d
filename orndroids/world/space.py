"""The space that Orns fly in: its edges, its size and its obstacles."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base import rng
from orndroids.base.frame import Edges, Floats, Integers, Plane, Stage, Volume
from orndroids.base.orientation import rotate
from orndroids.base.settings import MAX_LENGTH, MIN_LENGTH, Settings, setting
from orndroids.jit.records import Kinematics, Records
from orndroids.jit.threads import parallel_for
from orndroids.world.convex import OBSTACLE, SHAPES, SKIN
from orndroids.world.meshes import OFF_PLANE, mesh_distances, negate_inside
from orndroids.world.obstacles import Obstacles, cast_rays, depths

FLAT_AXIS: dict[str, int | None] = {"none": None, "xz": 1, "xy": 2}
NO_OBSTACLES = Obstacles(np.zeros(0, OBSTACLE))
FLOORS = "ground", "heightmap"

_RECORD = np.dtype(
    [
        *((name, "f4") for name in ("radius", "period", "dt", "root_dt", "growth")),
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
    start: Literal["clump", "uniform", "aligned", "sheet"] = setting(
        "clump",
        "Start in one mixed clump, all over the world, or flying one way in a clump or a disc.",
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
    """The world's settings for one flock. `record` and `obstacles` are what kernels read.

    `floors` are for a `footprint`: the ground and the height maps that its walkers stand on.
    """

    def __init__(
        self,
        settings: WorldSettings,
        stage: Stage,
        dt: float,
        floors: tuple[Volume, ...] | None = None,
        growth: float = 1,
    ) -> None:
        size, self.places = stage.size, {place.name: place for place in stage.places}
        self.settings, self.radius, self._made_from = settings, size / 2, (stage, dt)
        self.flat_axis = FLAT_AXIS[settings.plane]
        self.dimensions = 3 if self.flat_axis is None else 2
        self.free = np.array([axis != self.flat_axis for axis in range(3)], np.float32)
        self.period = size if settings.edges == "wrap" else 0.0
        self.soft = settings.edges == "soft"
        fields = self.radius, self.period, dt, math.sqrt(dt), growth, *self.free, self.soft
        self.record = np.array([(*fields, self.dimensions == 2)], _RECORD)[0]

        # A level world has no use for ground.
        self.shapes = [o for o in stage.obstacles if (o.shape, settings.plane) != ("ground", "xz")]
        self.obstacles = self.convex = Obstacles(
            self._records([o for o in self.shapes if not o.file])
        )
        self._solids = None  # Whole meshes: a cross-section cannot tell a fence from a block.
        if files := [each for each in self.shapes if each.file]:
            from orndroids.world.colliders import build_meshes

            meshes = build_meshes(files, self.flat_axis, floors)
            self.obstacles = self.convex._replace(meshes=meshes)
            if floors is None:
                self._solids = build_meshes([o for o in files if not o.hollow], None, None)
        # Whether an Orn could get into one of them without crossing a face.
        self.may_leak = any(self.period or (o.shape == "mesh" and not o.hollow) for o in files)
        self._perches: dict[Volume, Floats] = {}
        self._places = {name: self._records([place]) for name, place in self.places.items()}

    def _records(self, volumes: list[Volume]) -> Records:
        """In a plane, a volume is its outline there."""
        records = np.zeros(len(volumes), OBSTACLE)
        for row, each in enumerate(volumes):
            geometry = self.free * each.centre, np.where(self.free, each.half_size, 1e9)
            turned = any(each.rotation[:3])
            records[row] = SHAPES.index(each.shape), *geometry, turned, each.rotation
        return records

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

    def within(self, volume: Volume, stream: np.uint64, ids: Integers) -> Floats:
        """Points spread evenly through a volume."""
        if volume.shape == "sphere":
            local = self.in_ball(stream, ids, 1)
        else:
            local = (2 * rng.uniform(stream, ids, 3).T - 1).astype(np.float32)
        if volume.shape == "cylinder" and self.flat_axis != 2:
            local[:, ::2] = (rng.directions(~stream, ids, 1) * np.abs(local[:, :1]) ** 0.5)[:, ::2]
        points = rotate(volume.rotation, local * volume.half_size * self.free) + volume.centre
        return np.ascontiguousarray(self.shortest(points * self.free), np.float32)

    def over(self, volume: Volume, stream: np.uint64, ids: Integers) -> Floats:
        """Points level with a volume's top, above the part of it that is fit to stand on."""
        if volume.file:
            spots = self._perches_on(volume)
            return spots[(rng.uniform(stream, ids)[0] * len(spots)).astype(int) % len(spots)]
        inset = 0.45 if volume.shape == "sphere" and not volume.name else 0.9
        points = self.within(
            replace(volume, half_size=inset * np.array(volume.half_size)), stream, ids
        )
        points[:, 1] = top_of(volume) * self.free[1]
        return points

    def _perches_on(self, mesh: Volume) -> Floats:
        """Points level with a mesh's top, over its level spots that are open to the sky."""
        if mesh not in self._perches:
            from orndroids.world.colliders import level_spots

            spots = self.shortest(level_spots(mesh) * self.free)
            above = spots.copy()
            above[:, 1] = top_of(mesh) * self.free[1]
            is_open = self.altitude(above) > above[:, 1] - spots[:, 1] - SKIN
            is_open &= np.linalg.norm(spots, axis=1) < (0.9 * self.radius if self.soft else np.inf)
            self._perches[mesh] = above[is_open] if is_open.any() else above
        return self._perches[mesh]

    def clearance(self, points: Floats) -> Floats:
        """Each point's distance from the nearest obstacle, negative inside one.

        More than 2 units from a mesh, it may be too small.
        """
        least = self._distances(points, self.obstacles.convex)
        if meshes := self.obstacles.meshes:
            parallel_for(mesh_distances, len(points), points, meshes, least)
        return self._negated_in_meshes(points, least)

    def is_in_mesh(self, points: Floats) -> np.ndarray:
        """(n,) whether each point is inside a mesh or a height map."""
        return self._negated_in_meshes(points, np.ones(len(points), np.float32)) < 0

    def _negated_in_meshes(self, points: Floats, values: Floats) -> Floats:
        if self._solids:
            lifted = points + OFF_PLANE * (1 - self.free)
            parallel_for(negate_inside, len(points), lifted, self._solids, values, grain=1024)
        return values

    def _distances(self, points: Floats, volumes: Records) -> Floats:
        least = np.full(len(points), np.inf, np.float32)
        if len(volumes):
            depths(points, volumes, self.record, least)
        return least

    def is_inside(self, place: str, points: Floats) -> np.ndarray:
        """(n,) whether each point is in a place."""
        return self._distances(points, self._places[place]) <= 0

    def cast(self, origins: Floats, directions: ArrayLike, padding: float = 0.0) -> Floats:
        """(n,) how far each ray goes before it is `padding` from an obstacle, or else infinity."""
        distances = np.full(len(origins), np.inf, np.float32)
        if self.shapes:
            rays = np.empty((2, len(origins), 3), np.float32)
            rays[0], rays[1] = origins, directions
            parallel_for(
                cast_rays, len(origins), *rays, padding, self.obstacles, self.record, distances
            )
        return distances

    def altitude(self, points: Floats) -> Floats:
        """(n,) each point's height above the surface below it. A level world is all surface."""
        return 0 * points[:, 1] if self.flat_axis == 1 else self.cast(points, (0, -1, 0))

    @cached_property
    def footprint(self) -> "World":
        """The world as walkers find their way in it: flat, with what stands upright on the ground.

        A tilted obstacle is a ramp, and in an upright plane there is no way round anything.
        A height map is walked over, and a mesh is a wall where it is steep at a walker's level.
        """
        if self.flat_axis == 1:
            return self
        from orndroids.world.colliders import floor_under

        stage, dt = self._made_from
        floors = tuple(each for each in self.shapes if each.shape in FLOORS)

        def is_wall(each: Volume) -> bool:
            floor = floor_under(floors, np.array([each.centre]))[0]
            stands = each.centre[1] - each.half_size[1] < floor + 1 or np.isinf(floor)
            return each.shape == "mesh" or (stands and not any(each.rotation[0:3:2]))

        others = [each for each in self.shapes if each.shape not in FLOORS]
        walls = tuple(filter(is_wall, others)) if self.flat_axis is None else ()
        flat = self.settings.model_copy(update={"plane": "xz"})
        return World(flat, replace(stage, obstacles=walls, places=()), dt, floors)

    @cached_property
    def ceiling(self) -> float:
        """A height that is clear of every obstacle."""
        return max(map(top_of, self.shapes), default=0.0)


def top_of(volume: Volume) -> float:
    """A height that is just clear of a volume."""
    rise = np.abs(rotate(volume.rotation, np.diag(volume.half_size))[:, 1]).sum()
    return volume.centre[1] + float(rise) + SKIN


# Keeping Orns out of meshes where no face bars their way.


_WAYS = np.vstack([np.eye(3), -np.eye(3)]).astype(np.float32)
_GAP = 0.1  # units beyond the surface
_ROUNDS = 64


def free_from_meshes(world: World, position: Floats) -> None:
    """Move each buried point, in place, along an axis to the nearest open air in the world."""
    rows = np.flatnonzero(world.clearance(position) < SKIN / 2)
    ways = _WAYS[(_WAYS * world.free).any(axis=1)]
    # Along each way, how far it is to the next surface, which may only lead into another obstacle.
    exits = np.column_stack([world.cast(position[rows], way) for way in ways]) + _GAP
    for _ in range(_ROUNDS):
        exits[np.isinf(exits).all(axis=1)] = _GAP  # It only grazes an edge.
        nearest = exits.argmin(axis=1)
        reach = exits[np.arange(len(rows)), nearest]
        tried = world.shortest(position[rows] + ways[nearest] * reach[:, None])
        beyond = world.soft & (np.linalg.norm(tried, axis=1) >= world.radius)
        is_free = ~beyond & (world.clearance(tried) > SKIN)
        position[rows[is_free]] = tried[is_free]
        further = np.where(beyond, np.inf, world.cast(tried, ways[nearest]))
        # A ray gets nowhere from inside a convex obstacle.
        exits[np.arange(len(rows)), nearest] += np.where(further > 0, further, reach) + _GAP
        if not len(rows := rows[~is_free]):
            break
        exits = exits[~is_free]


def turn_back_from_meshes(world: World, before: Floats, after: Kinematics) -> None:
    """Undo each step that got into a mesh and crossed no face: by a hole, or by wrapping round."""
    rows = np.flatnonzero(world.is_in_mesh(after.position))
    rows = rows[~world.is_in_mesh(before[rows])]
    after.position[rows] = before[rows]
    after.velocity[rows] *= -1
    after.heading[rows] *= -1
