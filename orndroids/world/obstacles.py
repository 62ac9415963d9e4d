"""Obstacles of every shape: their settings, what they hide, and sliding along them."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from orndroids.base.errors import InputError
from orndroids.base.frame import Floats, Plane, Volume
from orndroids.base.orientation import rotate
from orndroids.base.paths import File
from orndroids.base.settings import MAX_LENGTH, MIN_LENGTH, KeyProblem, Length, setting
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Kinematics, Record, Records
from orndroids.jit.simd import Vec, load, store
from orndroids.jit.vectors import (
    JUST_UNDER,
    dot,
    flattened,
    length,
    limited,
    shortest,
    unit,
)
from orndroids.world.convex import SKIN, first_hit, surface
from orndroids.world.meshes import Meshes, mesh_contact, mesh_hit
from orndroids.world.places import Shaped

_MAX_TRIANGLES = 2_000_000  # of all a scene's obstacles together
_TERRAIN_WIDTH = 60.0  # units, of a height map that is given no size
_TERRAIN_RISE = 1 / 6  # its height, as a share of its width


class Obstacle(Shaped):
    """A shape that Orns steer round, cannot enter, cannot see through and can land on."""

    shape: Literal["sphere", "box", "cylinder", "ground", "mesh", "heightmap"] = setting(
        "sphere", "Cylinders stand upright. The ground is all that lies below its centre."
    )
    size: tuple[Length, Length, Length] | Length | None = setting(  # type: ignore[assignment]
        None,
        "Along x, y and z, or one number for the longest side. Omitted: 4 for a box, the file's "
        "own for a mesh, and 60 for a height map.",
        unit="units",
    )
    file: File | None = setting(
        None, "A mesh's glTF, GLB, OBJ or STL file, or a height map's greyscale picture."
    )
    scale: float = setting(1.0, "Multiplies the size of a mesh or height map.", ge=1e-9, le=1e9)
    texture: File | None = setting(None, "A picture to lay over a height map.")
    hollow: bool = setting(False, "Let Orns be inside a mesh, such as a room, a cave or a tunnel.")

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if self.shape not in ("mesh", "heightmap"):
            return self
        if not self.file:
            example = "arch.obj" if self.shape == "mesh" else "hills.png"
            raise KeyProblem(("shape",), f'a {self.shape} needs a file. Add file = "{example}".')
        if self.shape == "heightmap" and (self.rotation[0] or self.rotation[2]):
            raise KeyProblem(("rotation",), "a heightmap turns only about y. Give one number.")
        try:
            volume = self.volume("none")
        except InputError as error:
            key = "texture" if str(error).startswith(f"{self.texture}:") else "file"
            raise KeyProblem((key,), str(error)) from None
        side = 2 * max(volume.half_size)
        if not MIN_LENGTH <= side <= MAX_LENGTH:
            raise KeyProblem(("file",), f"it would be {side:.3g} units long. Set its size.")
        return self

    def volume(self, plane: Plane, name: str = "") -> Volume:
        """Its geometry. For a file, that is the box which the file's contents fill."""
        if not self.file:
            return super().volume(plane, name)
        from orndroids.formats.meshes.height_map import load_heights
        from orndroids.formats.meshes.obstacle import bounds, obstacle_asset

        volume = replace(
            super().volume("none"), file=self.file, texture=self.texture, hollow=self.hollow
        )
        middle, half = bounds(obstacle_asset(volume))
        size = self.size
        if self.shape == "heightmap":
            rows, columns = np.subtract(load_heights(self.file).shape, 1)
            middle = np.zeros(3)
            half = np.array([columns, _TERRAIN_RISE * max(rows, columns), rows])
            size = size or _TERRAIN_WIDTH
        scale = self.scale
        if isinstance(size, tuple):
            scale *= size / (2 * half)
        elif size is not None:
            scale *= size / (2 * half.max())
        centre = self.centre + rotate(volume.rotation, middle * scale).astype(float)
        return replace(
            volume, centre=tuple(centre.tolist()), half_size=tuple((half * scale).tolist())
        )


def check_triangles(obstacles: tuple[Obstacle, ...]) -> None:
    """Refuse more triangles than can be drawn and searched."""
    volumes = [each.volume("none") for each in obstacles if each.file]
    if not volumes:
        return
    from orndroids.formats.meshes.obstacle import obstacle_asset

    count = sum(len(obstacle_asset(each).faces) for each in volumes)
    if count > _MAX_TRIANGLES:
        raise KeyProblem(
            ("obstacles",),
            f"together they have {count:,} triangles, and the limit is {_MAX_TRIANGLES:,}. "
            "Simplify the meshes, or scale the height maps' pictures down.",
        )


def obstacle_volumes(
    obstacles: tuple[Obstacle, ...], plane: Plane, wraps: bool
) -> tuple[Volume, ...]:
    """Their geometry. A height map with no ground gets one at its foot, to keep Orns above."""
    volumes = [obstacle.volume(plane) for obstacle in obstacles]
    feet = [each.centre[1] - each.half_size[1] for each in volumes if each.shape == "heightmap"]
    if feet and not wraps and all(each.shape != "ground" for each in volumes):
        volumes.append(Volume("ground", (0, min(feet), 0), (1, 1, 1)))
    return tuple(volumes)


# Obstacles in kernels.


class Obstacles(NamedTuple):
    """A world's obstacles. Kernels are compiled apart for worlds with meshes and without."""

    convex: Records
    meshes: Meshes | None = None


@inline
def is_empty(obstacles: Obstacles) -> bool:
    return len(obstacles.convex) == 0 and obstacles.meshes is None


@inline
def is_clear(obstacles: Obstacles, origin: Vec, offset: Vec, padding: float, world: Record) -> bool:
    """Whether a straight line keeps `padding` from every obstacle."""
    direction, reach = unit(offset), length(offset)
    convex, meshes = obstacles
    for index in range(len(convex)):
        _, which = first_hit(convex[index : index + 1], origin, direction, reach, padding, world)
        if which >= 0:
            return False
    # A bare ray costs much less than a padded one, and settles most.
    for attempt in range(2 if padding > 0 else 1):
        travelled, _ = mesh_hit(meshes, origin, direction, reach, attempt * padding, world)
        if travelled < reach:
            return False
    return True


@inline
def collide(
    row: int, before: Floats, after: Kinematics, obstacles: Obstacles, world: Record
) -> None:
    """Bounce an Orn whose step would enter an obstacle, and lift it out of a convex one."""
    position, velocity, heading, _, _ = after
    origin, moving = load(before, row), load(velocity, row)
    step, speed = shortest(load(position, row) - origin, world), length(moving)
    touched = buried = blocked = False
    for _ in range(6):  # A push out of one obstacle may lead into another.
        blocked = False
        for obstacle in obstacles.convex:
            distance, normal = surface(obstacle, origin, world)
            buried |= distance < 0
            shortfall = SKIN - distance - dot(step, normal)
            if shortfall > SKIN / 4:
                touched = blocked = True
                step += normal * shortfall
                moving -= normal * (2 * min(dot(moving, normal), 0))
        shortfall, normal = mesh_contact(obstacles.meshes, origin, step, SKIN, world)
        if shortfall > SKIN / 4:
            touched = blocked = True
            step += normal * shortfall
            moving -= normal * (2 * min(dot(moving, normal), 0))
        if not blocked:
            break
        if world.soft:
            step = limited(origin + step, world.radius * JUST_UNDER**2) - origin
    if touched:
        wedged = blocked and not buried
        store(position, row, origin if wedged else shortest(origin + step, world))
        store(velocity, row, limited(moving, speed * JUST_UNDER))
        if speed > 1e-6:
            store(heading, row, unit(moving))


@inline
def allowed_step(
    obstacles: Obstacles | None, origin: Vec, step: Vec, radius: float, world: Record
) -> tuple[Vec, bool]:
    """A ball's step, slid along what it meets, and whether it is wedged and so takes none."""
    for _ in range(12):  # A push out of one obstacle may lead into another.
        deepest = 0.0
        if obstacles is not None:
            for obstacle in obstacles.convex:
                distance, normal = surface(obstacle, origin, world)
                shortfall = radius - distance - dot(step, normal)
                if shortfall > 0:
                    step, deepest = step + normal * shortfall, max(deepest, shortfall)
            shortfall, normal = mesh_contact(obstacles.meshes, origin, step, radius, world)
            step, deepest = step + normal * shortfall, max(deepest, shortfall)
        beyond = length(origin + step) - world.radius * JUST_UNDER if world.soft else 0.0
        if beyond > 0:
            step, deepest = step - unit(origin + step) * beyond, max(deepest, beyond)
        if deepest <= 0.002 * radius:
            return flattened(step, world), False
    return step * 0, True


@kernel
def slide_balls(
    origins: Floats, ends: Floats, radius: Floats, obstacles: Obstacles, world: Record
) -> None:
    """Replace each ball's end with where it gets to on its way there."""
    for row in range(len(origins)):
        origin = load(origins, row)
        wished = shortest(load(ends, row) - origin, world)
        step, _ = allowed_step(obstacles, origin, wished, radius[row], world)
        store(ends, row, shortest(origin + step, world))


@kernel
def lift_out(
    start: int, stop: int, placed: Kinematics, obstacles: Obstacles, world: Record
) -> None:
    """Move anyone who was put inside a convex obstacle to its surface."""
    for row in range(start, stop):
        collide(row, placed.position, placed, obstacles, world)


@kernel
def convex_distances(points: Floats, convex: Records, world: Record, least: Floats) -> None:
    """Each point's distance from the nearest convex obstacle."""
    for row in range(len(points)):
        least[row] = math.inf
        for obstacle in convex:
            least[row] = min(least[row], surface(obstacle, load(points, row), world)[0])


@kernel
def cast_rays(
    start: int,
    stop: int,
    origins: Floats,
    directions: Floats,
    padding: float,
    obstacles: Obstacles,
    world: Record,
    distances: Floats,
) -> None:
    """How far each ray goes before it comes within `padding` of an obstacle."""
    for row in range(start, stop):
        origin, way = load(origins, row), unit(load(directions, row))
        distance = first_hit(obstacles.convex, origin, way, 1e7, padding, world)[0]
        distance = mesh_hit(obstacles.meshes, origin, way, distance, padding, world)[0]
        distances[row] = distance if distance < 1e7 else math.inf
