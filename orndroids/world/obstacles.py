"""Obstacles of every shape: their settings, what they hide, and steering and sliding round them."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from orndroids.base.errors import InputError
from orndroids.base.frame import Floats, Integers, Plane, Volume
from orndroids.base.orientation import rotate
from orndroids.base.paths import File
from orndroids.base.settings import MAX_LENGTH, MIN_LENGTH, KeyProblem, Length, setting
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Kinematics, Record, Records
from orndroids.jit.simd import Vec, load, store, vec
from orndroids.jit.vectors import (
    JUST_UNDER,
    across,
    dot,
    length,
    limited,
    shortest,
    to_the_right,
    unit,
)
from orndroids.world.convex import BOX, SKIN, first_hit, from_centre, surface
from orndroids.world.meshes import mesh_contact, mesh_hit
from orndroids.world.places import Shaped
from orndroids.world.triangles import Meshes

# An obstacle's settings: a plain shape, a mesh or a height map.


MAX_TRIANGLES = 2_000_000  # of all a scene's obstacles together
_TERRAIN_WIDTH, _TERRAIN_RISE = 60.0, 1 / 6  # units; and its height, as a share of that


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
        if self.shape == "heightmap" and any(self.rotation[::2]):
            raise KeyProblem(("rotation",), "a heightmap turns only about y. Give one number.")
        try:
            volume = self.volume("none")
        except InputError as error:
            key = "texture" if str(error).startswith(f"{self.texture}:") else "file"
            raise KeyProblem((key,), str(error)) from None
        if not MIN_LENGTH <= (side := 2 * max(volume.half_size)) <= MAX_LENGTH:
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
            middle, half = (
                np.zeros(3),
                np.array([columns, _TERRAIN_RISE * max(rows, columns), rows]),
            )
            size = size or _TERRAIN_WIDTH
        longest = 2 * half.max()
        scale = self.scale * (
            size / (2 * half) if isinstance(size, tuple) else (size or longest) / longest
        )
        centre = self.centre + rotate(volume.rotation, middle * scale).astype(float)
        return replace(
            volume, centre=tuple(centre.tolist()), half_size=tuple((half * scale).tolist())
        )


def check_triangles(obstacles: tuple[Obstacle, ...]) -> None:
    """Refuse more triangles than can be drawn and searched."""
    if volumes := [each.volume("none") for each in obstacles if each.file]:
        from orndroids.formats.meshes.obstacle import obstacle_asset

        if (count := sum(len(obstacle_asset(each).faces) for each in volumes)) > MAX_TRIANGLES:
            raise KeyProblem(
                ("obstacles",),
                f"together they have {count:,} triangles, and the limit is {MAX_TRIANGLES:,}. "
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


class Obstacles(NamedTuple):
    """A world's obstacles. Kernels are compiled apart for worlds with meshes and without."""

    convex: Records
    meshes: Meshes | None = None


@inline
def is_empty(obstacles: Obstacles) -> bool:
    return len(obstacles.convex) == 0 and obstacles.meshes is None


@inline
def is_clear(obstacles: Obstacles, origin: Vec, offset: Vec, padding: float, world: Record) -> bool:
    direction, reach = unit(offset), length(offset)
    convex, meshes = obstacles
    for index in range(len(convex)):
        if first_hit(convex[index : index + 1], origin, direction, reach, padding, world)[1] >= 0:
            return False
    # A bare ray costs much less than a padded one, and settles most.
    for attempt in range(1 + (padding > 0)):
        if mesh_hit(meshes, origin, direction, reach, attempt * padding, world)[0] < reach:
            return False
    return True


@kernel
def avoid(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    obstacles: Obstacles,
    rule: Record,
    world: Record,
    forces: Floats,
) -> None:
    """Steer along and away from the first surface ahead, harder the nearer it is."""
    convex, meshes = obstacles
    for place in range(start, stop):
        row = rows[place]
        here, facing = load(bodies.position, row), load(bodies.heading, row)
        reach = length(load(bodies.velocity, row)) * rule.look_ahead + rule.clearance
        travelled, which = first_hit(convex, here, facing, reach, rule.clearance, world)
        travelled, normal = mesh_hit(meshes, here, facing, travelled, rule.clearance, world)
        force, along = vec(0, 0, 0), across(facing, normal)
        if which >= 0 and not dot(normal, normal):
            obstacle, hit = convex[which], here + facing * travelled
            normal = surface(obstacle, hit, world)[1]
            along = across(facing, normal)
            # Favour a box's nearer edge, or a goal behind would hold it here.
            if obstacle.shape == BOX:
                along += unit(across(from_centre(obstacle, hit, world), normal))
        if dot(normal, normal):
            along = unit(along) if length(along) > 1e-3 else to_the_right(facing, world)
            force = (along + normal * -dot(facing, normal)) * (1 - travelled / reach) ** 2
        store(forces, place, force)


@inline
def collide(
    start: int, stop: int, before: Floats, after: Kinematics, obstacles: Obstacles, world: Record
) -> None:
    """Cut short each step that would enter an obstacle, and lift anyone out of a convex one."""
    position, velocity, heading, _, _ = after
    for row in range(start, stop):
        origin, moving = load(before, row), load(velocity, row)
        step, speed = shortest(load(position, row) - origin, world), length(moving)
        touched = buried = blocked = False
        for _ in range(6):
            blocked = False
            for obstacle in obstacles.convex:
                distance, normal = surface(obstacle, origin, world)
                buried |= distance < 0
                shortfall = SKIN - distance - dot(step, normal)
                if shortfall > SKIN / 4:
                    touched = blocked = True
                    step += normal * shortfall
                    moving -= normal * (2 * min(dot(moving, normal), 0))
            shortfall, normal = mesh_contact(obstacles.meshes, origin, step, world)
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


@kernel
def lift_out(
    start: int, stop: int, placed: Kinematics, obstacles: Obstacles, world: Record
) -> None:
    """Move anyone who was put inside a convex obstacle to its surface."""
    collide(start, stop, placed.position, placed, obstacles, world)


@kernel
def depths(points: Floats, convex: Records, world: Record, least: Floats) -> None:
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
