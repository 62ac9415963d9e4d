"""Building meshes, the plain solids, and drawing many copies of one mesh in one call.

A vertex is nine floats: a position, a normal, and a finish, which is (shade, beak, reach).

- Shade runs from 0 for black, through 1 for the tribe's colour, to 2 for white.
- Beak is 1 where the beak's colour is used instead.
- Reach is how far the vertex lies along a part that moves: up to 1 on a beak's shaft or a leg, and
  down to -1 on an insect's wing.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import moderngl
import numpy as np
from numpy.typing import ArrayLike, NDArray

from orndroids.base.colours import srgb
from orndroids.render.gl.resources import GLResources

FEET = 0.185  # how far under its centre a standing Orn's feet are

VERTEX_FORMAT = ("3f 3f 3f", "in_vertex", "in_normal", "in_finish")

_ROW_FORMAT = ("3f 3f 4f 4f/i", "in_centre", "in_half_size", "in_colour", "in_rotation")


@dataclass(frozen=True)
class Mesh:
    """Rows of vertices, and triangles that run anticlockwise from outside."""

    vertices: NDArray[np.float32]
    triangles: NDArray[np.uint32]

    def __add__(self, other: "Mesh") -> "Mesh":
        return Mesh(
            np.vstack([self.vertices, other.vertices]),
            np.vstack([self.triangles, other.triangles + np.uint32(len(self.vertices))]),
        )

    def moved(self, to: ArrayLike, towards: ArrayLike = (0, 0, 1)) -> "Mesh":
        """A copy with its origin at `to`, and its z axis along `towards`, which is not vertical."""
        ahead = np.divide(towards, np.linalg.norm(towards))
        side = np.cross((0, 1, 0), ahead) / np.hypot(ahead[0], ahead[2])
        turn = np.array([side, np.cross(ahead, side), ahead])
        points, normals, finish = np.hsplit(self.vertices, 3)
        vertices = np.hstack([points @ turn + to, normals @ turn, finish])
        return Mesh(vertices.astype("f4"), self.triangles)

    def mirrored(self) -> "Mesh":
        """This part together with its mirror image in x."""
        signs = np.array([-1, 1, 1, -1, 1, 1, 1, 1, 1], "f4")
        return self + Mesh(self.vertices * signs, self.triangles[:, ::-1])


def surface(points: ArrayLike, triangles: ArrayLike, finish: ArrayLike = (1, 0, 0)) -> Mesh:
    """A smooth surface: each normal is the mean of those of the triangles around it."""
    points, triangles = np.asarray(points, float), np.asarray(triangles, np.uint32)
    a, b, c = points[triangles.T]
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    finish = np.broadcast_to(finish, points.shape)
    return Mesh(np.hstack([points, normals, finish]).astype("f4"), triangles)


def lathe(
    profile: list[tuple[float, float]],
    sides: int,
    squash: tuple[float, float] = (1, 1),
    finish: ArrayLike = (1, 0, 0),
) -> Mesh:
    """A profile of (z, radius), from tail to nose, turned about the z axis.

    `squash` scales x and y. A radius of 0 makes one vertex, and any other a ring of `sides`.
    """
    angles = np.arange(sides) * 2 * np.pi / sides
    points: list[tuple[float, float, float]] = []
    rings = []
    for z, radius in profile:
        around = angles if radius else angles[:1]
        rings.append(len(points) + np.arange(sides) % len(around))
        wide, high = radius * squash[0], radius * squash[1]
        points += [(-wide * np.sin(angle), high * np.cos(angle), z) for angle in around]
    triangles = []
    for back, front in pairwise(rings):
        for i in range(sides):
            triangles.append((back[i - 1], back[i], front[i]))
            triangles.append((back[i - 1], front[i], front[i - 1]))
    with_area = [corners for corners in triangles if len(set(corners)) == 3]
    return surface(points, with_area, finish)


def shaded_lathe(
    rings: list[tuple[float, float, float]], sides: int, squash: tuple[float, float] = (1, 1)
) -> Mesh:
    """A lathe whose rings are (z, radius, shade)."""
    finish: list[tuple[float, float, float]] = []
    for _, radius, shade in rings:
        finish += [(shade, 0, 0)] * (sides if radius else 1)
    return lathe([ring[:2] for ring in rings], sides, squash, finish)


def sheet(outline: list[tuple[float, float, float]], shades: list[float], reach: float = 0) -> Mesh:
    """A two-sided fan of triangles from the outline's first corner, with a shade at each corner."""
    fan = np.array([(0, i, i + 1) for i in range(1, len(outline) - 1)])
    finish = [(shade, 0, reach) for shade in shades]
    return surface(outline, fan, finish) + surface(outline, fan[:, ::-1], finish)


def blade(front: ArrayLike, back: ArrayLike, tip: ArrayLike, thickness: float) -> Mesh:
    """A swept wing with a rounded leading edge, from the two ends of its root to its tip."""
    front, back, tip = (np.asarray(point, float) for point in (front, back, tip))
    tube = lathe([(0, 1), (0.25, 1), (0.5, 1), (0.72, 1), (0.9, 1), (1, 0)], 8)
    across, up, out = np.hsplit(tube.vertices[:, :3].astype(float), 3)
    ahead = (1 + across) / 2  # from 0 on the trailing edge to 1 on the leading one
    bowed = ahead * (1 - out) + 0.25 * out * (1 - out)
    normal = np.cross(tip - back, front - back)
    normal *= thickness / np.linalg.norm(normal)
    points = back + out * (tip - back) + bowed * (front - back)
    points += up * (1 - out) * (0.4 + ahead) * normal
    shade = 0.6 + 0.4 * ahead**0.7 - 0.1 * out
    return surface(points, tube.triangles, shade * (1, 0, 0))


# Solids, for obstacles, places and the sky.


def sphere(sides: int, rings: int | None = None) -> Mesh:
    """A sphere of radius 1."""
    angles = np.linspace(0, np.pi, (rings or sides // 2) + 1)
    return lathe([(-np.cos(angle), round(np.sin(angle), 6)) for angle in angles], sides)


def cylinder() -> Mesh:
    """An upright cylinder of radius 1, from y = -1 to 1."""
    outline = [(-1.0, 0.0), (-1.0, 1.0), (1.0, 1.0), (1.0, 0.0)]
    bottom, side, top = (lathe(list(edge), 40) for edge in pairwise(outline))
    return upright(bottom + side + top)


def dome(sides: int, rings: int) -> Mesh:
    """The upper half of a sphere of radius 1, finest at the horizon where colours change most."""
    angles = np.linspace(0, 1, rings) ** 2.3 * np.pi / 2
    return upright(lathe([(np.sin(angle), round(np.cos(angle), 6)) for angle in angles], sides))


def upright(mesh: Mesh) -> Mesh:
    """A lathe turned so that its z axis becomes y."""
    return Mesh(mesh.vertices[:, [1, 2, 0, 4, 5, 3, 6, 7, 8]].copy(), mesh.triangles)


def grid(squares: int) -> Mesh:
    """A square from -1 to 1 in x and y, cut into so many along each side."""
    steps = np.linspace(-1, 1, squares + 1)
    points = [(x, y, 0) for y in steps for x in steps]
    indices = np.arange(len(points)).reshape(squares + 1, -1)
    lower_lefts = indices[:-1, :-1].reshape(-1, 1, 1)
    halves = [(0, 1, squares + 2), (0, squares + 2, squares + 1)]
    return surface(points, (lower_lefts + halves).reshape(-1, 3))


def box() -> Mesh:
    """A cube from -1 to 1."""
    square = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)])
    faces = []
    for axis in range(3):
        for side in 1, -1:
            corners = np.roll(square * (side, 1, side), axis, axis=1)
            faces.append(surface(corners, [(0, 1, 2), (0, 2, 3)]))
    return sum(faces[1:], start=faces[0])


# Many copies of one mesh.


def batch_row(
    centre: Iterable[float],
    half_size: Iterable[float],
    colour: str,
    glow: float = 0.0,
    rotation: Iterable[float] = (0, 0, 0, 1),
) -> list[float]:
    """One copy, as shaders/scenery/batch.glsl reads it."""
    return [*centre, *half_size, *srgb(colour), glow, *rotation]


class Batch(GLResources):
    """A mesh, a `batch_row` for each copy of it, and the programs that can draw them."""

    def __init__(self, owner: GLResources, mesh: Mesh, *programs: moderngl.Program) -> None:
        ctx = owner.ctx
        super().__init__(ctx)
        self._count = 0
        self._rows = self.own(ctx.buffer(reserve=56, dynamic=True))
        content = [
            (self.own(ctx.buffer(mesh.vertices)), *VERTEX_FORMAT),
            (self._rows, *_ROW_FORMAT),
        ]
        triangles = self.own(ctx.buffer(mesh.triangles))
        self._arrays = {
            program.glo: self.own(ctx.vertex_array(program, content, triangles, skip_errors=True))
            for program in programs
        }
        owner.own(self)

    def fill(self, rows: ArrayLike) -> None:
        """Replace the copies."""
        rows = np.asarray(rows, np.float32)
        self._count = len(rows)
        if self._count:
            self._rows.orphan(rows.nbytes)
            self._rows.write(rows)

    def draw(self, program: moderngl.Program) -> None:
        """Draw every copy."""
        if self._count:
            self._arrays[program.glo].render(instances=self._count)
