"""The mesh for each `look.shape`: the bird, fish, walker and insect. The arrow is in arrow.py.

Each is 1 long, with its nose toward +z and its back toward +y. shaders/orns/body.vert moves their
wings, tails and legs.
"""

import numpy as np

from orndroids.base.look import Shape
from orndroids.render.gl.meshes import FEET, Mesh, lathe, shaded_lathe, sheet
from orndroids.render.orns.arrow import arrow, near_arrow

Point = tuple[float, float, float]


def orn_mesh(shape: Shape, near: bool = False) -> Mesh:
    """An Orn's body and beak. An arrow or a bird that is `near` has more triangles."""
    if shape == "arrow":
        return near_arrow() if near else arrow()
    if shape == "bird":
        return _bird(near)
    return {"fish": _fish, "walker": _walker, "insect": _insect}[shape]()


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
    """A bird with legs, in flight and standing. Their vertices match, for the shader to blend."""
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
    tucked = sheet((leg * 0.1).tolist(), [0.4] * 3).mirrored()
    legs = sheet(leg.tolist(), [0.4] * 3).mirrored()
    return _bird(near) + tucked, standing + legs


def _fish() -> Mesh:
    """Dark above and pale below, with a forked tail."""
    rings = [
        (-0.4, 0, 0.7), (-0.35, 0.028, 0.8), (-0.26, 0.054, 1), (-0.14, 0.095, 1),
        (-0.01, 0.125, 1), (0.12, 0.133, 1), (0.235, 0.12, 1), (0.255, 0.118, 0.55),
        (0.27, 0.115, 1.1), (0.37, 0.083, 1), (0.44, 0.046, 0.9), (0.485, 0, 0.4),
    ]  # fmt: skip
    body = shaded_lathe(rings, sides=12, squash=(0.5, 1))
    _, _, z, _, up, _, shade, beak, _ = body.vertices.T  # views, which are changed in place
    shade *= np.interp(up, (-0.9, -0.35, 0, 0.3, 0.7, 1), (1.75, 1.2, 1, 1, 0.3, 0.12))
    beak[z > 0.4] = 1
    z += np.where(abs(z - 0.25) < 0.03, 0.07 * up**2 - 0.03, 0)  # The gill cover is curved.
    eye = shaded_lathe([(0, 0.031, 0.3), (0.008, 0.025, 1.9), (0.011, 0.018, 0), (0.014, 0, 0)], 8)
    # The upright fins' corners are (z, y).
    upper_tail = [
        (-0.33, 0),
        (-0.44, 0),
        (-0.5, 0.075),
        (-0.58, 0.17),
        (-0.47, 0.115),
        (-0.34, 0.024),
    ]
    lower_tail = [(z, -y) for z, y in upper_tail]
    dorsal = [(0.06, 0.11), (0.16, 0.125), (0.08, 0.215), (0.02, 0.175), (-0.07, 0.11)]
    anal = [(-0.15, -0.07), (-0.1, -0.1), (-0.18, -0.145), (-0.21, -0.1), (-0.28, -0.045)]
    fins = (
        sheet([(0, y, z) for z, y in fin], [0.8, 0.75, 0.3, 0.55, 0.3, 0.5][: len(fin)])
        for fin in (upper_tail, lower_tail, dorsal, anal)
    )
    pectoral = sheet(
        [(0.055, -0.035, 0.24), (0.12, -0.05, 0.08), (0.09, -0.09, 0.13)], [1, 0.4, 0.7]
    )
    pelvic = sheet([(0.02, -0.12, 0.1), (0.045, -0.18, 0), (0.02, -0.12, 0.02)], [1.3, 0.7, 1])
    side = eye.moved((0.04, 0.018, 0.365), (1, 0.1, 0.2)) + pectoral + pelvic
    return sum(fins, start=body + side.mirrored())


def _walker() -> Mesh:
    """Four legs, and a dark face. It passes for a sheep, a dog or a deer by its colour."""
    trunk = shaded_lathe(
        [(-0.41, 0, 0.9), (-0.35, 0.12, 1), (-0.18, 0.18, 1), (0.1, 0.175, 1), (0.23, 0.11, 1),
         (0.28, 0, 1)],
        sides=8,
    )  # fmt: skip
    neck = shaded_lathe([(0, 0.115, 1), (0.22, 0.07, 0.9)], 6).moved((0, 0.22, 0.14), (0, 1, 0.9))
    head = shaded_lathe(
        [(-0.1, 0, 1), (-0.05, 0.082, 0.9), (0.04, 0.08, 0.2), (0.16, 0.044, 0.1), (0.19, 0, 0)], 6
    )
    ear = sheet([(0.05, 0.45, 0.33), (0.18, 0.48, 0.26), (0.06, 0.42, 0.24)], [0.5, 0.15, 0.4])
    tail = shaded_lathe([(0, 0.035, 1), (0.1, 0.045, 1), (0.2, 0, 1.3)], 4)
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


def _insect() -> Mesh:
    """Three parts and six legs. With wings in the air it is a bee, and without them an ant."""
    rings = [
        (-0.52, 0, 0.05), (-0.44, 0.095, 0.1), (-0.41, 0.115, 1), (-0.33, 0.15, 1),
        (-0.31, 0.152, 0.08), (-0.26, 0.155, 0.08), (-0.24, 0.152, 1), (-0.13, 0.115, 1),
        (-0.05, 0.03, 0.1), (0.04, 0.09, 0.6), (0.14, 0.095, 0.8), (0.22, 0.035, 0.1),
        (0.28, 0.095, 0.35), (0.36, 0.085, 0.15), (0.43, 0, 0.05),
    ]  # fmt: skip
    body = shaded_lathe(rings, sides=6)
    radii = 0.025, 0.02, 0.012
    front = _leg([(0.04, -0.02, 0.15), (0.19, 0.05, 0.22), (0.26, -FEET, 0.35)], radii)
    middle = _leg([(0.04, -0.02, 0.08), (0.19, 0.05, 0.06), (0.36, -FEET, 0.03)], radii)
    back = _leg([(0.04, -0.02, -0.03), (0.19, 0.05, -0.1), (0.31, -FEET, -0.32)], radii)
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
