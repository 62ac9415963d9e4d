"""The shapes of Orns and of the things around them.

An Orn is 1 long, with its nose towards +z and its back towards +y.
"""

from itertools import pairwise

import numpy as np

from orndroids.core.look import Shape
from orndroids.render.animals import fish, insect, walker
from orndroids.render.surfaces import FEET, Mesh, blade, lathe, shaded, sheet, surface

VERTEX_FORMAT = ("3f 3f 3f", "in_vertex", "in_normal", "in_finish")


def _arrow() -> Mesh:
    body = lathe([(-0.52, 0), (0.03, 0.16), (0.3, 0)], 6, (1.1, 0.95))
    wing = sheet([(0.06, 0, 0.18), (0.42, 0.09, -0.48), (0.02, 0, -0.31)], [1, 0.85, 0.6])
    fin = sheet([(0, 0.12, -0.04), (0, 0.25, -0.54), (0, 0.02, -0.4)], [1, 0.9, 0.6])
    shaft = lathe([(0.2, 0.038), (0.28, 0.038)], 3, finish=[(1, 1, 0)] * 3 + [(1, 1, 1)] * 3)
    head = lathe([(0.28, 0), (0.25, 0.095), (0.48, 0)], 4, finish=(1, 1, 1))
    return body + wing.mirrored() + fin + shaft + head


def _near_arrow() -> Mesh:
    """The same outline, rounded."""
    body = shaded(
        [
            *((-0.52, 0, 0.7), (-0.36, 0.04, 0.8), (-0.2, 0.09, 0.95), (-0.08, 0.127, 1)),
            *((0.02, 0.142, 1), (0.1, 0.134, 1), (0.17, 0.107, 1), (0.23, 0.068, 1), (0.28, 0, 1)),
        ],
        sides=12,
        squash=(1.05, 0.95),
    )
    wing = blade((0.05, 0, 0.18), (0.02, 0, -0.27), (0.42, 0.09, -0.48), 0.04)
    fin = blade((0, 0.08, 0.02), (0, 0, -0.36), (0, 0.25, -0.54), 0.02)
    eye = shaded([(0, 0.03, 0), (0.015, 0.021, 0), (0.022, 0, 0)], 8)
    shaft = lathe([(0.2, 0.052), (0.29, 0.024)], 10, finish=[(1, 1, 0)] * 10 + [(1, 1, 1)] * 10)
    barbs = [(0.28, 0), (0.25, 0.058), (0.262, 0.066), (0.37, 0.04), (0.45, 0.013), (0.48, 0)]
    side = wing + eye.moved((0.083, 0.066, 0.155), (0.7, 0.55, 0.45))
    return body + side.mirrored() + fin + shaft + lathe(barbs, 12, finish=(1, 1, 1))


def _bird(near: bool = False) -> Mesh:
    body = lathe([(-0.34, 0), (0.02, 0.105), (0.3, 0.065), (0.4, 0)], 12 if near else 5)
    wing = sheet(
        [(0.34, 0, 0.24), (0.8, 0, -0.14), (0.36, 0, -0.06), (0.04, 0, -0.1), (0.04, 0, 0.18)],
        [1, 0.55, 0.75, 0.8, 1],
    )
    tail = sheet([(0, 0, -0.14), (0.13, 0, -0.54), (-0.13, 0, -0.54)], [1, 0.6, 0.6])
    beak = lathe([(0.35, 0.04), (0.46, 0)], 3, finish=[(1, 1, 0)] * 3 + [(1, 1, 0.4)])
    return body + wing.mirrored() + tail + beak


def standing_bird(near: bool = False) -> tuple[Mesh, Mesh]:
    """A bird with legs, flying and standing, vertex for vertex."""
    body = lathe([(-0.3, 0), (0.02, 0.135), (0.25, 0.07), (0.33, 0)], 12 if near else 5)
    wing = sheet(
        [
            (0.15, -0.03, 0.1),
            (0.03, 0.03, -0.42),
            (0.11, 0.06, -0.13),
            (0, 0.13, -0.1),
            (0.07, 0.13, 0.1),
        ],
        [1, 0.55, 0.75, 0.8, 1],
    )
    tail = sheet([(0, 0, -0.14), (0.06, 0.02, -0.52), (-0.06, 0.02, -0.52)], [1, 0.6, 0.6])
    beak = lathe([(0.3, 0.03), (0.39, 0)], 3)
    standing = body + wing.mirrored() + tail + beak
    y, z = standing.vertices[:, 1], standing.vertices[:, 2]
    y += np.interp(z, (-0.52, 0.02, 0.25, 0.39), (-0.1, 0.04, 0.23, 0.22))  # head up, tail down
    leg = np.array([(0.05, -0.04, 0.04), (0.03, -0.04, -0.04), (0.05, -FEET, 0.02)])
    tucked, legs = (sheet((leg * size).tolist(), [0.4] * 3).mirrored() for size in (0.1, 1))
    return _bird(near) + tucked, standing + legs


def orn_mesh(shape: Shape, near: bool = False) -> Mesh:
    """An Orn's body and beak. An arrow or a bird that is `near` has more triangles."""
    if shape == "arrow":
        return _near_arrow() if near else _arrow()
    if shape == "bird":
        return _bird(near)
    return {"fish": fish, "walker": walker, "insect": insect}[shape]()


def sphere(sides: int, rings: int | None = None) -> Mesh:
    """A sphere of radius 1."""
    angles = np.linspace(0, np.pi, (rings or sides // 2) + 1)
    return lathe([(-np.cos(angle), round(np.sin(angle), 6)) for angle in angles], sides)


def cylinder() -> Mesh:
    """An upright cylinder of radius 1, from y = -1 to 1."""
    outline = [(-1.0, 0.0), (-1.0, 1.0), (1.0, 1.0), (1.0, 0.0)]
    bottom, side, top = (lathe(list(edge), 40) for edge in pairwise(outline))
    return _upright(bottom + side + top)


def dome(sides: int, upper_sides: int = 32) -> Mesh:
    """The upper half of a sphere of radius 1, finest at the horizon where colours change most."""
    angles = np.linspace(0, 1, 10) ** 2.3 * np.pi / 2
    mesh = _upright(lathe([(np.sin(angle), round(np.cos(angle), 6)) for angle in angles], sides))
    # Software shades a triangle's edges twice, so above the hills, corners are merged.
    high = mesh.vertices[mesh.triangles, 1] > 0.15
    corners = mesh.triangles - high * (mesh.triangles % (sides // upper_sides))
    whole = (corners != np.roll(corners, 1, axis=1)).all(axis=1)
    return Mesh(mesh.vertices, corners[whole].astype(np.uint32))


def _upright(mesh: Mesh) -> Mesh:
    return Mesh(mesh.vertices[:, [1, 2, 0, 4, 5, 3, 6, 7, 8]].copy(), mesh.triangles)


def grid(squares: int) -> Mesh:
    """A square from -1 to 1 in x and y, cut into so many along each side."""
    steps = np.linspace(-1, 1, squares + 1)
    points = [(x, y, 0) for y in steps for x in steps]
    corners = np.arange(len(points)).reshape(squares + 1, -1)[:-1, :-1].reshape(-1, 1, 1)
    halves = [(0, 1, squares + 2), (0, squares + 2, squares + 1)]
    return surface(points, (corners + halves).reshape(-1, 3))


def box() -> Mesh:
    """A cube from -1 to 1."""
    square = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)])
    first, *others = (
        surface(np.roll(square * (side, 1, side), axis, axis=1), [(0, 1, 2), (0, 2, 3)])
        for axis in range(3)
        for side in (1, -1)
    )
    return sum(others, first)
