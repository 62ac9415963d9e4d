"""The shapes of Orns and of the things around them.

An Orn is 1 long, with its nose towards +z and its back towards +y. A vertex is a position, a
normal and a finish, which is (shade of the tribe's colour, beak, how far along the beak's shaft).
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orndroids.core.look import Shape

VERTEX_FORMAT = ("3f 3f 3f", "in_vertex", "in_normal", "in_finish")
FEET = 0.185  # how far under its centre a standing bird's feet are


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


def _mesh(points: ArrayLike, triangles: ArrayLike, finish: ArrayLike = (1, 0, 0)) -> Mesh:
    """A smooth surface: each normal is the mean of those of the triangles around it."""
    points, triangles = np.asarray(points, float), np.asarray(triangles, np.uint32)
    a, b, c = points[triangles.T]
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    finish = np.broadcast_to(finish, points.shape)
    return Mesh(np.hstack([points, normals, finish]).astype("f4"), triangles)


def _lathe(
    profile: list[tuple[float, float]],
    sides: int,
    squash: tuple[float, float] = (1, 1),
    finish: ArrayLike = (1, 0, 0),
) -> Mesh:
    """A profile of (z, radius), from tail to nose, turned about the z axis."""
    angles = np.arange(sides) * 2 * np.pi / sides
    points: list[tuple[float, float, float]] = []
    rings = []
    for z, radius in profile:
        around = angles if radius else angles[:1]
        rings.append(len(points) + np.arange(sides) % len(around))
        wide, high = radius * squash[0], radius * squash[1]
        points += [(-wide * np.sin(angle), high * np.cos(angle), z) for angle in around]
    triangles = [
        corners
        for back, front in pairwise(rings)
        for i in range(sides)
        for corners in ((back[i - 1], back[i], front[i]), (back[i - 1], front[i], front[i - 1]))
        if len(set(corners)) == 3
    ]
    return _mesh(points, triangles, finish)


def _sheet(outline: list[tuple[float, float, float]], shades: list[float]) -> Mesh:
    """A fan of triangles that can be seen from both sides."""
    fan = np.array([(0, i, i + 1) for i in range(1, len(outline) - 1)])
    finish = [(shade, 0, 0) for shade in shades]
    return _mesh(outline, fan, finish) + _mesh(outline, fan[:, ::-1], finish)


def _pair(outline: list[tuple[float, float, float]], shades: list[float]) -> Mesh:
    return _sheet(outline, shades) + _sheet([(-x, y, z) for x, y, z in outline], shades)


def _arrow() -> Mesh:
    body = _lathe([(-0.52, 0), (0.03, 0.16), (0.3, 0)], 6, (1.1, 0.95))
    wings = _pair([(0.06, 0, 0.18), (0.42, 0.09, -0.48), (0.02, 0, -0.31)], [1, 0.85, 0.6])
    fin = _sheet([(0, 0.12, -0.04), (0, 0.25, -0.54), (0, 0.02, -0.4)], [1, 0.9, 0.6])
    shaft = _lathe([(0.2, 0.038), (0.28, 0.038)], 3, finish=[(1, 1, 0)] * 3 + [(1, 1, 1)] * 3)
    head = _lathe([(0.28, 0), (0.25, 0.095), (0.48, 0)], 4, finish=(1, 1, 1))
    return body + wings + fin + shaft + head


def _bird() -> Mesh:
    body = _lathe([(-0.34, 0), (0.02, 0.105), (0.3, 0.065), (0.4, 0)], 5)
    wings = _pair(
        [(0.34, 0, 0.24), (0.8, 0, -0.14), (0.36, 0, -0.06), (0.04, 0, -0.1), (0.04, 0, 0.18)],
        [1, 0.55, 0.75, 0.8, 1],
    )
    tail = _sheet([(0, 0, -0.14), (0.13, 0, -0.54), (-0.13, 0, -0.54)], [1, 0.6, 0.6])
    beak = _lathe([(0.35, 0.04), (0.46, 0)], 3, finish=[(1, 1, 0)] * 3 + [(1, 1, 0.4)])
    return body + wings + tail + beak


def standing_bird() -> tuple[Mesh, Mesh]:
    """A bird with legs, flying and standing, vertex for vertex."""
    body = _lathe([(-0.3, 0), (0.02, 0.135), (0.25, 0.07), (0.33, 0)], 5)
    wings = _pair(
        [
            (0.15, -0.03, 0.1),
            (0.03, 0.03, -0.42),
            (0.11, 0.06, -0.13),
            (0, 0.13, -0.1),
            (0.07, 0.13, 0.1),
        ],
        [1, 0.55, 0.75, 0.8, 1],
    )
    tail = _sheet([(0, 0, -0.14), (0.06, 0.02, -0.52), (-0.06, 0.02, -0.52)], [1, 0.6, 0.6])
    beak = _lathe([(0.3, 0.03), (0.39, 0)], 3)
    standing = body + wings + tail + beak
    y, z = standing.vertices[:, 1], standing.vertices[:, 2]
    y += np.interp(z, (-0.52, 0.02, 0.25, 0.39), (-0.1, 0.04, 0.23, 0.22))  # head up, tail down
    leg = np.array([(0.05, -0.04, 0.04), (0.03, -0.04, -0.04), (0.05, -FEET, 0.02)])
    tucked, legs = (_pair((leg * size).tolist(), [0.4] * 3) for size in (0.1, 1))
    return _bird() + tucked, standing + legs


def _fish() -> Mesh:
    body = _lathe([(-0.38, 0), (-0.08, 0.14), (0.22, 0.16), (0.44, 0)], 6, (0.55, 1))
    tail = _sheet(
        [(0, 0, -0.28), (0, 0.2, -0.58), (0, 0, -0.47), (0, -0.2, -0.58)], [1, 0.7, 0.8, 0.7]
    )
    fin = _sheet([(0, 0.14, 0.2), (0, 0.27, -0.1), (0, 0.1, -0.14)], [0.9, 0.6, 0.7])
    beak = _lathe([(0.37, 0.055), (0.48, 0)], 4, (0.6, 1), [(1, 1, 0)] * 4 + [(1, 1, 0.3)])
    return body + tail + fin + beak


def orn_mesh(shape: Shape) -> Mesh:
    """An Orn's body and beak."""
    return {"arrow": _arrow, "bird": _bird, "fish": _fish}[shape]()


def sphere(sides: int) -> Mesh:
    """A sphere of radius 1."""
    angles = np.linspace(0, np.pi, sides // 2 + 1)
    return _lathe([(-np.cos(angle), round(np.sin(angle), 6)) for angle in angles], sides)


def cylinder() -> Mesh:
    """An upright cylinder of radius 1, from y = -1 to 1."""
    outline = [(-1.0, 0.0), (-1.0, 1.0), (1.0, 1.0), (1.0, 0.0)]
    bottom, side, top = (_lathe(list(edge), 40) for edge in pairwise(outline))
    return _upright(bottom + side + top)


def dome(sides: int) -> Mesh:
    """The upper half of a sphere of radius 1, finest at the horizon where colours change most."""
    angles = np.linspace(0, 1, 10) ** 2.3 * np.pi / 2
    return _upright(_lathe([(np.sin(angle), round(np.cos(angle), 6)) for angle in angles], sides))


def _upright(mesh: Mesh) -> Mesh:
    return Mesh(mesh.vertices[:, [1, 2, 0, 4, 5, 3, 6, 7, 8]].copy(), mesh.triangles)


def grid(squares: int) -> Mesh:
    """A square from -1 to 1 in x and y, cut into so many along each side."""
    steps = np.linspace(-1, 1, squares + 1)
    points = [(x, y, 0) for y in steps for x in steps]
    corners = np.arange(len(points)).reshape(squares + 1, -1)[:-1, :-1].reshape(-1, 1, 1)
    halves = [(0, 1, squares + 2), (0, squares + 2, squares + 1)]
    return _mesh(points, (corners + halves).reshape(-1, 3))


def box() -> Mesh:
    """A cube from -1 to 1."""
    square = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)])
    first, *others = (
        _mesh(np.roll(square * (side, 1, side), axis, axis=1), [(0, 1, 2), (0, 2, 3)])
        for axis in range(3)
        for side in (1, -1)
    )
    return sum(others, first)
