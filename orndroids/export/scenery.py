"""What stands round the flight, and the camera, as 3D tools take them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from orndroids.core.frame import Frame
from orndroids.export.surfaces import Surface, linear
from orndroids.render import Camera, meshes
from orndroids.render.extent import Extent
from orndroids.render.props import _scenery
from orndroids.render.surfaces import Mesh
from orndroids.render.themes import THEMES, srgb

ASPECT = 16 / 9
_GROUND_WIDTH = 4  # in widths of the world


class Prop(NamedTuple):
    """A piece of scenery."""

    name: str
    surface: Surface
    centre: list[float]
    rotation: list[float]
    scale: list[float]


def scenery(frame: Frame) -> list[Prop]:
    """The obstacles, the ground if it is one, the origin, lights, and the world's edge."""
    stage, props = frame.stage, []
    solids = {"box": meshes.box(), "cylinder": meshes.cylinder(), "bead": meshes.sphere(6)}
    for shape, listed in _scenery(stage).items():
        mesh, rows = solids.get(shape) or meshes.sphere(32), np.array(listed, float).tolist()
        painted = {tuple(row[6:9]): _plain(mesh, row[6:9]) for row in rows}
        props += [
            Prop(shape, painted[tuple(row[6:9])], row[:3], row[10:], row[3:6]) for row in rows
        ]
    extent = Extent()
    extent.follow(frame, 0)
    for ground in (each for each in stage.obstacles if each.shape == "ground"):
        surface = _plain(meshes.grid(1), srgb(ground.colour or THEMES[stage.look.theme].ground))
        centre = [float(extent.centre[0]), float(ground.centre[1]), float(extent.centre[2])]
        level, scale = [-(0.5**0.5), 0, 0, 0.5**0.5], [_GROUND_WIDTH * stage.size / 2] * 3
        props.append(Prop("ground", surface, centre, level, scale))
    return props


def _plain(mesh: Mesh, colour: NDArray | list[float]) -> Surface:
    points, normals, _ = np.split(mesh.vertices[None], 3, axis=2)
    return Surface(points, normals, mesh.triangles, tuple(linear(colour)))


class Lens(NamedTuple):
    """A camera that looks along its own -z, with +y up, at a picture of `ASPECT`."""

    eye: NDArray[np.float64]
    rotation: NDArray[np.float64]  # a quaternion x, y, z, w
    fov: float  # from bottom to top, in radians
    near: float
    far: float


def lens(camera: Camera) -> Lens:
    """The view that `orndroids render` takes through a camera."""
    view = camera.view((0, 0, round(720 * ASPECT), 720))
    (a, _), (b, _) = view.projection[2:, 2:]
    rotation = Rotation.from_matrix(view.view[:3, :3]).as_quat()
    fov = 2 * math.atan(1 / view.projection[1, 1])
    return Lens(view.eye, rotation, fov, float(b / (a - 1)), float(b / (a + 1)))
