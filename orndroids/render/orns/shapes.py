"""The meshes of the Orns' bodies, the beaked arrow first, and of the things around them."""

from itertools import pairwise

import numpy as np

from orndroids.base.look import Shape
from orndroids.render.gl.meshes import FEET, Mesh, blade, lathe, shaded, sheet, surface

# The fish, the walker and the insect. shaders/orns/body.vert moves their tails, legs and wings.


Point = tuple[float, float, float]


def fish() -> Mesh:
    """Dark above and pale below, with a forked tail."""
    body = shaded(
        [
            *((-0.4, 0, 0.7), (-0.35, 0.028, 0.8), (-0.26, 0.054, 1), (-0.14, 0.095, 1)),
            *((-0.01, 0.125, 1), (0.12, 0.133, 1), (0.235, 0.12, 1), (0.255, 0.118, 0.55)),
            *((0.27, 0.115, 1.1), (0.37, 0.083, 1), (0.44, 0.046, 0.9), (0.485, 0, 0.4)),
        ],
        sides=12,
        squash=(0.5, 1),
    )
    _, _, z, _, up, _, shade, beak, _ = body.vertices.T
    shade *= np.interp(up, (-0.9, -0.35, 0, 0.3, 0.7, 1), (1.75, 1.2, 1, 1, 0.3, 0.12))
    beak[z > 0.4] = 1
    z += np.where(abs(z - 0.25) < 0.03, 0.07 * up**2 - 0.03, 0)  # The gill cover is curved.
    eye = shaded([(0, 0.031, 0.3), (0.008, 0.025, 1.9), (0.011, 0.018, 0), (0.014, 0, 0)], 8)
    lobe = [(-0.44, 0), (-0.5, 0.075), (-0.58, 0.17), (-0.47, 0.115), (-0.34, 0.024)]
    tail = [(-0.33, 0), *lobe], [(-0.33, 0), *((z, -y) for z, y in lobe)]
    dorsal = [(0.06, 0.11), (0.16, 0.125), (0.08, 0.215), (0.02, 0.175), (-0.07, 0.11)]
    anal = [(-0.15, -0.07), (-0.1, -0.1), (-0.18, -0.145), (-0.21, -0.1), (-0.28, -0.045)]
    fins = (
        sheet([(0, y, z) for z, y in fin], [0.8, 0.75, 0.3, 0.55, 0.3, 0.5][: len(fin)])
        for fin in (*tail, dorsal, anal)
    )
    pectoral = sheet(
        [(0.055, -0.035, 0.24), (0.12, -0.05, 0.08), (0.09, -0.09, 0.13)], [1, 0.4, 0.7]
    )
    pelvic = sheet([(0.02, -0.12, 0.1), (0.045, -0.18, 0), (0.02, -0.12, 0.02)], [1.3, 0.7, 1])
    side = eye.moved((0.04, 0.018, 0.365), (1, 0.1, 0.2)) + pectoral + pelvic
    return sum(fins, body + side.mirrored())


def walker() -> Mesh:
    """Four legs, and a dark face. It passes for a sheep, a dog or a deer by its colour."""
    trunk = shaded(
        [(-0.41, 0, 0.9), (-0.35, 0.12, 1), (-0.18, 0.18, 1), (0.1, 0.175, 1), (0.23, 0.11, 1),
         (0.28, 0, 1)],
        sides=8,
    )  # fmt: skip
    neck = shaded([(0, 0.115, 1), (0.22, 0.07, 0.9)], 6).moved((0, 0.22, 0.14), (0, 1, 0.9))
    head = shaded(
        [(-0.1, 0, 1), (-0.05, 0.082, 0.9), (0.04, 0.08, 0.2), (0.16, 0.044, 0.1), (0.19, 0, 0)], 6
    )
    ear = sheet([(0.05, 0.45, 0.33), (0.18, 0.48, 0.26), (0.06, 0.42, 0.24)], [0.5, 0.15, 0.4])
    tail = shaded([(0, 0.035, 1), (0.1, 0.045, 1), (0.2, 0, 1.3)], 4)
    fore = _leg([(0.09, 0.17, 0.14), (0.1, -0.02, 0.15), (0.1, -FEET, 0.14)], (0.07, 0.035, 0.028))
    hind = _leg(
        [(0.09, 0.17, -0.24), (0.1, -0.02, -0.29), (0.1, -FEET, -0.27)], (0.08, 0.035, 0.028)
    )
    return (
        trunk.moved((0, 0.2, 0))
        + neck
        + head.moved((0, 0.41, 0.32), (0, -0.35, 1))
        + tail.moved((0, 0.28, -0.36), (0, -0.3, -1))
        + (ear + fore + hind).mirrored()
    )


def insect() -> Mesh:
    """Three parts and six legs. It has wings in the air, and so is a bee or an ant."""
    body = shaded(
        [
            *((-0.52, 0, 0.05), (-0.44, 0.095, 0.1), (-0.41, 0.115, 1), (-0.33, 0.15, 1)),
            *((-0.31, 0.152, 0.08), (-0.26, 0.155, 0.08), (-0.24, 0.152, 1), (-0.13, 0.115, 1)),
            *((-0.05, 0.03, 0.1), (0.04, 0.09, 0.6), (0.14, 0.095, 0.8), (0.22, 0.035, 0.1)),
            *((0.28, 0.095, 0.35), (0.36, 0.085, 0.15), (0.43, 0, 0.05)),
        ],
        sides=6,
    )
    front, middle, back = (
        _leg([(0.04, -0.02, hip), (0.19, 0.05, knee), (out, -FEET, foot)], (0.025, 0.02, 0.012))
        for hip, knee, out, foot in (
            (0.15, 0.22, 0.26, 0.35),
            (0.08, 0.06, 0.36, 0.03),
            (-0.03, -0.1, 0.31, -0.32),
        )
    )
    feeler = sheet([(0.02, 0.06, 0.38), (0.17, 0.12, 0.56), (0.06, 0.06, 0.35)], [0.1] * 3)
    wing = sheet(
        [(0.03, 0.09, 0.13), (0.3, 0.09, 0.12), (0.5, 0.09, 0), (0.46, 0.09, -0.12),
         (0.22, 0.09, -0.1)],
        [1.5, 1.9, 2, 1.9, 1.8],
        reach=-1,
    )  # fmt: skip
    return body + (front + middle + back + feeler + wing).mirrored()


def _leg(joints: list[Point], radii: Point) -> Mesh:
    """A tube from hip to knee to foot, which darkens on the way."""
    finish = np.repeat([(0.8, 0, 0), (0.25, 0, 0.55), (0.05, 0, 1)], 4, axis=0)
    tube = lathe(list(zip((0, 0.2, 0.4), radii, strict=True)), 4, finish=finish)
    tube.vertices[:, 2] = 0
    leg = tube.moved((0, 0, 0), np.subtract(joints[2], joints[0]))
    leg.vertices[:, :3] += np.repeat(joints, 4, axis=0)
    return leg


# The shapes of Orns and of the things around them.
#
# An Orn is 1 long, with its nose towards +z and its back towards +y.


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
