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
from orndroids.world.obstacles import Obstacles, cast_rays, convex_distances, slide_balls

FLAT_AXIS: dict[str, int | None] = {"none": None, "xz": 1, "xy": 2}
NO_OBSTACLES = Obstacles(np.zeros(0, OBSTACLE))
FLOORS = "ground", "heightmap"

# What kernels know of a world.
_RECORD = np.dtype(
    [
        ("radius", "f4"),
        ("period", "f4"),  # The width of a world that wraps, or else 0.
        ("dt", "f4"),
        ("root_dt", "f4"),
        ("growth", "f4"),
        ("free_x", "f4"),  # 1 along an axis on which Orns can move, or else 0.
        ("free_y", "f4"),
        ("free_z", "f4"),
        ("soft", "i4"),
        ("planar", "i4"),
    ]
)

# For freeing Orns from obstacles.
_WAYS_OUT = np.vstack([np.eye(3), -np.eye(3)]).astype(np.float32)
_GAP = 0.1  # units beyond the surface
_ROUNDS = 200


class WorldSettings(Settings):
    """The world, centred on the origin, with y up."""

    edges: Edges = setting("soft", "A ball that turns Orns back, a cube that wraps, or no edge.")
    plane: Plane = setting("none", "Keep everyone in one plane: level (xz) or upright (xy).")
    size: float | None = setting(
        None,
        "The world's width. Omitted: it grows with numB.",
        unit="units",
        ge=MIN_LENGTH,
        le=MAX_LENGTH,
    )
    neighbours: float | None = setting(
        None, "Instead of size: Orns within 1 unit of each, when evenly spread.", ge=1e-6, le=1e4
    )
    start: Literal["clump", "uniform", "aligned", "sheet"] = setting(
        "clump",
        "Start in one mixed clump, all over the world, or flying one way in a clump or a disc.",
    )
    start_spacing: float = setting(
        1.9, "The gap between Orns at the start.", unit="units", ge=MIN_LENGTH, le=1e3
    )

    def width(self, count: int, tribes: int) -> float:
        """The world's size for `count` Orns: enough for their bulk, and for gaps between tribes."""
        flat = self.plane != "none"
        root = math.sqrt if flat else math.cbrt
        if self.size is not None:
            return self.size
        if self.neighbours is None:
            return 2 * (1 + 1.55 * root(count) + 4.2 * root(tribes))
        unit_balls = max(count - 1, 1) / self.neighbours
        if self.edges == "wrap":
            return root(unit_balls * math.pi if flat else unit_balls * math.pi / 0.75)
        return 2 * root(unit_balls)


class World:
    """The world of one flock: its size, edges, obstacles and places. Points are (n, 3) float32.

    Attributes
    ----------
    radius
        Half its size, in units.
    period
        Its size if it wraps, or else 0.
    soft
        Whether it is a ball that turns Orns back.
    dimensions, flat_axis, free
        2 or 3; the axis across a flat world, or None; and (3,) 0 on that axis and 1 on the others.
    shapes, places
        The volumes of its obstacles, and of its places by name.
    record, obstacles
        The same, as kernels read it. `convex` is the obstacles without the meshes.

    Examples
    --------
    >>> group.world.dimensions, group.world.soft
    (3, True)
    """

    def __init__(
        self,
        settings: WorldSettings,
        stage: Stage,
        dt: float,
        floors: tuple[Volume, ...] | None = None,
        growth: float = 1,
    ) -> None:
        """`floors` are for a `footprint`: the ground and height maps that its walkers stand on."""
        self.settings, self._stage, self._dt = settings, stage, dt
        self.radius = stage.size / 2
        self.period = stage.size if settings.edges == "wrap" else 0.0
        self.soft = settings.edges == "soft"
        self.flat_axis = FLAT_AXIS[settings.plane]
        planar = self.flat_axis is not None
        self.dimensions = 2 if planar else 3
        self.free = np.array([axis != self.flat_axis for axis in range(3)], np.float32)
        fields = self.radius, self.period, dt, math.sqrt(dt), growth, *self.free, self.soft, planar
        self.record = np.array([fields], _RECORD)[0]

        self.places = {place.name: place for place in stage.places}
        self._places = {name: self._records([place]) for name, place in self.places.items()}

        self.shapes = list(stage.obstacles)
        if settings.plane == "xz":  # A level world has no use for ground.
            self.shapes = [each for each in self.shapes if each.shape != "ground"]
        self.convex = Obstacles(self._records([each for each in self.shapes if not each.file]))
        self.obstacles = self.convex
        self._solids = None  # Whole meshes: a cross-section cannot tell a fence from a block.
        files = [each for each in self.shapes if each.file]
        if files:
            from orndroids.world.colliders import build_meshes

            meshes = build_meshes(files, self.flat_axis, floors)
            self.obstacles = Obstacles(self.convex.convex, meshes)
            if floors is None:
                self._solids = build_meshes([each for each in files if not each.hollow], None, None)
        # Whether an Orn could get into a mesh without crossing a face: by wrapping, or by a hole.
        has_solid_mesh = any(each.shape == "mesh" and not each.hollow for each in files)
        self.may_leak = has_solid_mesh or bool(files and self.period)
        self._perches: dict[Volume, Floats] = {}

    @cached_property
    def geometry_key(self) -> tuple[object, ...]:
        """The same for worlds of one size with the same obstacles, while their meshes live."""
        convex, meshes = self.obstacles
        key = self.record.tobytes(), convex.tobytes()
        if meshes is None:
            return key
        return *key, meshes.records.tobytes(), id(meshes.corners)

    def _records(self, volumes: list[Volume]) -> Records:
        """Convex volumes as kernels read them. In a plane, a volume is its outline there."""
        records = np.zeros(len(volumes), OBSTACLE)
        for row, each in enumerate(volumes):
            centre = self.free * each.centre
            half_size = np.where(self.free, each.half_size, 1e9)
            turned = any(each.rotation[:3])
            records[row] = SHAPES.index(each.shape), centre, half_size, turned, each.rotation
        return records

    # Offsets, and random points. A `stream` and (n,) `ids` fix the draws, as in base/rng.py.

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
            in_disc = rng.directions(~stream, ids, 1) * np.abs(local[:, :1]) ** 0.5
            local[:, [0, 2]] = in_disc[:, [0, 2]]
        points = rotate(volume.rotation, local * volume.half_size * self.free) + volume.centre
        return np.ascontiguousarray(self.shortest(points * self.free), np.float32)

    def over(self, volume: Volume, stream: np.uint64, ids: Integers) -> Floats:
        """Points level with a volume's top, above the part of it that is fit to stand on."""
        if volume.file:
            spots = self._perches_on(volume)
            picked = (rng.uniform(stream, ids)[0] * len(spots)).astype(int)
            return spots[picked % len(spots)]
        is_solid_ball = volume.shape == "sphere" and not volume.name  # Only places have names.
        share = 0.45 if is_solid_ball else 0.9
        middle = replace(volume, half_size=share * np.array(volume.half_size))
        points = self.within(middle, stream, ids)
        points[:, 1] = _top_of(volume) * self.free[1]
        return points

    def _perches_on(self, mesh: Volume) -> Floats:
        """Points level with a mesh's top, over its level spots that are open to the sky."""
        if mesh not in self._perches:
            from orndroids.world.colliders import level_spots

            spots = self.shortest(level_spots(mesh) * self.free)
            above = spots.copy()
            above[:, 1] = _top_of(mesh) * self.free[1]
            is_open = self.altitude(above) > above[:, 1] - spots[:, 1] - SKIN
            if self.soft:
                is_open &= np.linalg.norm(spots, axis=1) < 0.9 * self.radius
            self._perches[mesh] = above[is_open] if is_open.any() else above
        return self._perches[mesh]

    # Obstacles and places.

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
            convex_distances(points, volumes, self.record, least)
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

    def slide(self, origins: Floats, ends: Floats, radius: Floats) -> Floats:
        """Where balls of (n,) `radius` get to on their way to `ends`, sliding along obstacles."""
        reached = ends.astype(np.float32)
        slide_balls(origins, reached, radius, self.obstacles, self.record)
        return reached

    def with_only(self, obstacles: list[Volume]) -> "World":
        """The same world with only these obstacles, and no places."""
        stage = replace(self._stage, obstacles=tuple(obstacles), places=())
        return World(self.settings, stage, self._dt)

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

        floors = tuple(each for each in self.shapes if each.shape in FLOORS)

        def is_wall(each: Volume) -> bool:
            floor = floor_under(floors, np.array([each.centre]))[0]
            stands = each.centre[1] - each.half_size[1] < floor + 1 or np.isinf(floor)
            is_upright = each.rotation[0] == 0 and each.rotation[2] == 0
            return each.shape == "mesh" or (stands and is_upright)

        others = [each for each in self.shapes if each.shape not in FLOORS]
        walls = tuple(filter(is_wall, others)) if self.flat_axis is None else ()
        flat = self.settings.model_copy(update={"plane": "xz"})
        return World(flat, replace(self._stage, obstacles=walls, places=()), self._dt, floors)

    @cached_property
    def ceiling(self) -> float:
        """A height that is clear of every obstacle."""
        return max(map(_top_of, self.shapes), default=0.0)


def _top_of(volume: Volume) -> float:
    """A height that is just clear of a volume."""
    rise = np.abs(rotate(volume.rotation, np.diag(volume.half_size))[:, 1]).sum()
    return volume.centre[1] + float(rise) + SKIN


# Keeping Orns out of obstacles where no face bars their way.


def free_from_solids(world: World, position: Floats, radius: Floats) -> None:
    """Move each buried ball, in place, along an axis to the nearest open air in the world."""
    margin = np.maximum(radius, SKIN)
    rows = np.flatnonzero(world.clearance(position) < np.maximum(0.95 * radius, SKIN / 2))
    if not len(rows):
        return
    ways = _WAYS_OUT[(_WAYS_OUT * world.free).any(axis=1)]

    def next_stride(points: Floats, way: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """To just beyond the next surface, which may only lead into another obstacle."""
        ahead = world.cast(points, way)
        # A ray is no guide inside a convex obstacle, beside a surface, or to where a ball fits.
        is_blind = (ahead == 0) | np.isinf(ahead) | (radius[rows] > 0)
        return np.where(is_blind, reach / 4 + radius[rows] / 2, ahead) + _GAP

    exits = np.column_stack([next_stride(position[rows], way, np.zeros(1)) for way in ways])
    for _ in range(_ROUNDS):
        nearest = exits.argmin(axis=1)
        reach = exits[np.arange(len(rows)), nearest]
        tried = world.shortest(position[rows] + ways[nearest] * reach[:, None]).astype(np.float32)
        beyond = world.soft & (np.linalg.norm(tried, axis=1) >= world.radius)
        is_free = ~beyond & (world.clearance(tried) > margin[rows])
        position[rows[is_free]] = tried[is_free]
        further = next_stride(tried, ways[nearest], reach)
        exits[np.arange(len(rows)), nearest] += np.where(beyond, np.inf, further)
        goes_on = ~is_free & np.isfinite(exits).any(axis=1)
        rows, exits = rows[goes_on], exits[goes_on]
        if not len(rows):
            break


def turn_back_from_meshes(world: World, before: Floats, after: Kinematics) -> None:
    """Undo each step that got into a mesh and crossed no face: by a hole, or by wrapping round."""
    rows = np.flatnonzero(world.is_in_mesh(after.position))
    rows = rows[~world.is_in_mesh(before[rows])]
    after.position[rows] = before[rows]
    after.velocity[rows] *= -1
    after.heading[rows] *= -1
