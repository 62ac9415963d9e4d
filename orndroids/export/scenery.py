"""The scenery and the camera, as 3D tools take them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from orndroids.base.colours import srgb, to_linear
from orndroids.base.frame import Stage
from orndroids.export.bodies import Surface, file_surface
from orndroids.export.plan import PICTURE
from orndroids.formats.meshes.asset import Asset
from orndroids.formats.meshes.obstacle import fit, obstacle_asset_or_notice
from orndroids.render import Camera
from orndroids.render.gl.meshes import Mesh, box, cylinder, grid, sphere
from orndroids.render.scenery.props import scenery_rows
from orndroids.render.themes import THEMES

ASPECT = PICTURE[0] / PICTURE[1]
_GROUND_WIDTH = 4  # in widths of the world
_LAID_FLAT = -(0.5**0.5), 0, 0, 0.5**0.5  # the quaternion that turns +z up
_SOLIDS: dict[str, Callable[[], Mesh]] = {
    "sphere": partial(sphere, 32),
    "bead": partial(sphere, 6),
    "box": box,
    "cylinder": cylinder,
    "ground": partial(grid, 1),
}

# Each piece's centre, rotation and scale, by its name.
Placements = dict[str, tuple[Sequence[float], Sequence[float], Sequence[float]]]
ABSENT = (0, 0, 0), (0, 0, 0, 1), (0, 0, 0)


class Scenery:
    """The obstacles, the ground if it is one, the origin, lights, and the world's edge.

    A timeline may move a piece, but it keeps the surface that it had at first.
    """

    def __init__(self) -> None:
        self.surfaces: dict[str, Surface] = {}
        self._stage: Stage | None = None
        self._placements: Placements = {}

    def placements(self, stage: Stage) -> Placements:
        """Where each piece is on a stage."""
        if stage != self._stage:
            self._stage, self._placements = stage, {}
            for piece in _pieces(stage):
                if piece.name not in self.surfaces:
                    self.surfaces[piece.name] = piece.make_surface()
                self._placements[piece.name] = (
                    np.asarray(piece.centre, float).tolist(),
                    np.asarray(piece.rotation, float).tolist(),
                    np.asarray(piece.scale, float).tolist(),
                )
        return self._placements


class _Piece(NamedTuple):
    name: str
    make_surface: Callable[[], Surface]
    centre: ArrayLike
    rotation: ArrayLike
    scale: ArrayLike


def _pieces(stage: Stage) -> Iterator[_Piece]:
    theme = THEMES[stage.look.theme]
    for shape, rows in scenery_rows(stage).items():
        for index, row in enumerate(rows):
            centre, half_size, rgb, rotation = row[:3], row[3:6], row[6:9], row[10:]
            make = partial(_plain, shape, tuple(rgb))
            yield _Piece(f"{shape}_{index}", make, centre, rotation, half_size)
    for index, volume in enumerate(stage.obstacles):
        if volume.shape == "ground":
            make = partial(_plain, "ground", tuple(srgb(volume.colour or theme.ground)))
            size = np.full(3, _GROUND_WIDTH * stage.size / 2)
            yield _Piece(f"ground_{index}", make, (0, volume.centre[1], 0), _LAID_FLAT, size)
        elif volume.file and (asset := obstacle_asset_or_notice(volume)):
            middle, scale = fit(volume, asset)
            colour = volume.colour
            if not colour and not asset.coloured:
                colour = theme.obstacle
            name = f"obstacle_{index}_{Path(volume.file).stem}"
            make = partial(_from_file, asset, middle, colour)
            yield _Piece(name, make, volume.centre, volume.rotation, scale)


@lru_cache(maxsize=64)
def _plain(shape: str, colour: tuple[float, ...]) -> Surface:
    mesh = _SOLIDS[shape]()
    points, normals, _ = np.split(mesh.vertices[None], 3, axis=2)
    return Surface(points, normals, mesh.triangles, tuple(to_linear(colour)))


def _from_file(asset: Asset, middle: NDArray, colour: str | None) -> Surface:
    surface = file_surface(asset, (asset.vertices - middle)[None], asset.normals[None])
    if colour:
        surface = replace(surface, colour=tuple(to_linear(srgb(colour))), shades=None)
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
    depth_scale, depth_offset = view.projection[2:, 2]
    near, far = depth_offset / (depth_scale - 1), depth_offset / (depth_scale + 1)
    rotation = Rotation.from_matrix(view.view[:3, :3]).as_quat()
    fov = 2 * math.atan(1 / view.projection[1, 1])
    return Lens(view.eye, rotation, fov, float(near), float(far))
