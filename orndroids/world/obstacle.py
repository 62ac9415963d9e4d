"""An obstacle's settings: a plain shape, a mesh or a height map."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from orndroids.core.errors import InputError
from orndroids.core.frame import Plane, Volume
from orndroids.core.orientation import rotate
from orndroids.core.paths import File
from orndroids.core.settings import MAX_LENGTH, MIN_LENGTH, KeyProblem, Length, setting
from orndroids.world.props import Shaped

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
        from orndroids.models.height_map import load_heights
        from orndroids.models.obstacle import bounds, obstacle_asset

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
        from orndroids.models.obstacle import obstacle_asset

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
