"""What stands round the flight, and the camera, as 3D tools take them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from orndroids.base.frame import Stage
from orndroids.export.bodies import Surface, linear, model_surface
from orndroids.export.plan import PICTURE
from orndroids.formats.meshes.asset import Asset
from orndroids.formats.meshes.obstacle import fit, obstacle_asset_or_notice
from orndroids.render import Camera
from orndroids.render.orns.shapes import box, cylinder, grid, sphere
from orndroids.render.scenery.props import scenery_rows
from orndroids.render.themes import THEMES, srgb

ASPECT = PICTURE[0] / PICTURE[1]
_GROUND_WIDTH = 4  # in widths of the world
_SOLIDS: dict[str, Callable[[], Any]] = {
    "sphere": partial(sphere, 32),
    "bead": partial(sphere, 6),
    "box": box,
    "cylinder": cylinder,
    "ground": partial(grid, 1),
}


# Each piece's centre, rotation and scale, by its name.
Places = dict[str, tuple[Sequence[float], Sequence[float], Sequence[float]]]
ABSENT = (0, 0, 0), (0, 0, 0, 1), (0, 0, 0)


class Scenery:
    """The obstacles, the ground if it is one, the origin, lights, and the world's edge.

    A timeline may move a piece, but it keeps the surface that it had at first.
    """

    def __init__(self) -> None:
        self.surfaces: dict[str, Surface] = {}
        self._stage: Stage | None = None
        self._places: Places = {}

    def places(self, stage: Stage) -> Places:
        """Where each piece is on a stage."""
        if stage != self._stage:
            self._stage, self._places = stage, {}
            for name, make, *place in _pieces(stage):
                if name not in self.surfaces:
                    self.surfaces[name] = make()
                self._places[name] = tuple(np.asarray(each, float).tolist() for each in place)
        return self._places


def _pieces(stage: Stage) -> Iterator[tuple[str, Callable[[], Surface], Any, Any, Any]]:
    theme = THEMES[stage.look.theme]
    for shape, rows in scenery_rows(stage).items():
        for index, row in enumerate(rows):
            yield f"{shape}_{index}", partial(_plain, shape, *row[6:9]), row[:3], row[10:], row[3:6]
    for index, volume in enumerate(stage.obstacles):
        if volume.shape == "ground":
            make = partial(_plain, "ground", *srgb(volume.colour or theme.ground))
            level, size = (-(0.5**0.5), 0, 0, 0.5**0.5), (_GROUND_WIDTH * stage.size / 2,) * 3
            yield f"ground_{index}", make, (0, volume.centre[1], 0), level, size
        elif volume.file and (asset := obstacle_asset_or_notice(volume)):
            middle, scale = fit(volume, asset)
            colour = volume.colour or (None if asset.coloured else theme.obstacle)
            make = partial(_from_file, asset, middle, colour)
            yield (
                f"obstacle_{index}_{Path(volume.file).stem}",
                make,
                volume.centre,
                volume.rotation,
                scale,
            )


@lru_cache(maxsize=64)
def _plain(shape: str, *colour: float) -> Surface:
    mesh = _SOLIDS[shape]()
    points, normals, _ = np.split(mesh.vertices[None], 3, axis=2)
    return Surface(points, normals, mesh.triangles, tuple(linear(colour)))


def _from_file(asset: Asset, middle: NDArray, colour: str | None) -> Surface:
    surface = model_surface(asset, (asset.vertices - middle)[None], asset.normals[None])
    if colour:
        surface = replace(surface, colour=tuple(linear(srgb(colour))), shades=None)
    return replace(surface, two_sided=True)


class Lens(NamedTuple):
    """A camera that looks along its own -z, with +y up, at a picture of `ASPECT`."""

    eye: NDArray[np.float64]
    rotation: NDArray[np.float64]  # a quaternion x, y, z, w
    fov: float  # from bottom to top, in radians
    near: float
    far: float


def lens(camera: Camera) -> Lens:
    """The view that `orndroids render` takes through a camera."""
    view = camera.view((0, 0, *PICTURE))
    (a, _), (b, _) = view.projection[2:, 2:]
    rotation = Rotation.from_matrix(view.view[:3, :3]).as_quat()
    fov = 2 * math.atan(1 / view.projection[1, 1])
    return Lens(view.eye, rotation, fov, float(b / (a - 1)), float(b / (a + 1)))
