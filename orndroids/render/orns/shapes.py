"""The mesh for each `look.shape`, but for the arrow, which is in arrow.py.

Each is 1 long, or a person 1 tall, with its nose toward +z and its back toward +y.
shaders/orns/body.vert moves their wings, tails and legs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from orndroids.base.look import Shape
from orndroids.render.gl.meshes import FEET, Mesh, lathe, shaded_lathe, sheet, sphere, upright
from orndroids.render.orns.arrow import arrow, near_arrow

Point = tuple[float, float, float]
Rings = list[tuple[float, float, float]]  # z, radius and shade


def orn_mesh(shape: Shape, near: bool = False) -> Mesh:
    """An Orn's body and beak. Most have more triangles when they are `near`."""
    match shape:
        case "arrow":
            return near_arrow() if near else arrow()
        case "bird" | "hawk":
            return _bird(_PLUMAGES[shape], near)
        case "walker" | "dog":
            return _walker(_BUILDS[shape])
        case "person":
            return _person(sides=12 if near else 6)
        case "dot":
            ball = sphere(20 if near else 12)
            ball.vertices[:, :3] /= 2
            return ball
    return _fish() if shape == "fish" else _insect()


# Birds.


class _Plumage(NamedTuple):
    """The outlines of a wing and of the tail, as (x, z, shade). Each fans out from its first."""

    wing: list[Point]
    tail: list[Point]


_PLUMAGES = {
    "bird": _Plumage(
        wing=[(0.34, 0.24, 1), (0.8, -0.14, 0.55), (0.36, -0.06, 0.75), (0.04, -0.1, 0.8),
              (0.04, 0.18, 1)],
        tail=[(0, -0.14, 1), (0.13, -0.54, 0.6), (-0.13, -0.54, 0.6)],
    ),
    # Broad wings that end in dark fingers, and a fanned tail.
    "hawk": _Plumage(
        wing=[(0.62, 0.1, 1.1), (0.5, 0.29, 0.8), (0.95, 0.27, 0.1), (0.8, 0.17, 0.45),
              (1.02, 0.15, 0.1), (0.82, 0.09, 0.45), (0.99, 0.02, 0.1), (0.79, 0.03, 0.45),
              (0.89, -0.09, 0.1), (0.6, -0.11, 0.4), (0.3, -0.17, 0.4), (0.04, -0.12, 0.7),
              (0.04, 0.19, 1), (0.5, 0.29, 0.8)],
        tail=[(0, -0.1, 1.3), (0.23, -0.5, 0.5), (0.13, -0.58, 0.5), (0, -0.6, 0.5),
              (-0.13, -0.58, 0.5), (-0.23, -0.5, 0.5)],
    ),
}  # fmt: skip
# A folded wing, at the five corners of the plain bird's.
_FOLDED_WING = np.array(
    [(0.15, -0.03, 0.1), (0.03, 0.03, -0.42), (0.11, 0.06, -0.13), (0, 0.13, -0.1),
     (0.07, 0.13, 0.1)]
)  # fmt: skip


def _bird(plumage: _Plumage, near: bool) -> Mesh:
    body = lathe([(-0.34, 0), (0.02, 0.105), (0.3, 0.065), (0.4, 0)], 12 if near else 5)
    wing, tail = (
        sheet([(x, 0, z) for x, z, _ in outline], [shade for _, _, shade in outline])
        for outline in plumage
    )
    beak = lathe([(0.35, 0.04), (0.46, 0)], 3, finish=[(1, 1, 0)] * 3 + [(1, 1, 0.4)])
    return body + wing.mirrored() + tail + beak


def standing_bird(shape: Shape, near: bool = False) -> tuple[Mesh, Mesh]:
    """A bird with legs, in flight and standing. Their vertices match, for the shader to blend."""
    plumage = _PLUMAGES[shape]
    body = lathe([(-0.3, 0), (0.02, 0.135), (0.25, 0.07), (0.33, 0)], 12 if near else 5)
    corners = len(_FOLDED_WING)
    along = np.linspace(0, corners - 1, len(plumage.wing))
    folded = [np.interp(along, range(corners), axis) for axis in _FOLDED_WING.T]
    wing = sheet(np.transpose(folded).tolist(), [shade for _, _, shade in plumage.wing])
    closed = [(0.45 * x, 0.02 * (z < -0.2), max(z, -0.52)) for x, z, _ in plumage.tail]
    tail = sheet(closed, [shade for _, _, shade in plumage.tail])
    beak = lathe([(0.3, 0.03), (0.39, 0)], 3)
    standing = body + wing.mirrored() + tail + beak
    y, z = standing.vertices[:, 1], standing.vertices[:, 2]
    y += np.interp(z, (-0.52, 0.02, 0.25, 0.39), (-0.1, 0.04, 0.23, 0.22))  # head up, tail down
    leg = np.array([(0.05, -0.04, 0.04), (0.03, -0.04, -0.04), (0.05, -FEET, 0.02)])
    tucked = sheet((leg * 0.1).tolist(), [0.4] * 3).mirrored()
    legs = sheet(leg.tolist(), [0.4] * 3).mirrored()
    return _bird(plumage, near) + tucked, standing + legs


# Fish.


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


# Bodies with legs.


class _Build(NamedTuple):
    """The proportions and markings of an animal with four legs."""

    trunk: Rings
    neck: Rings
    head: Rings
    tail: Rings
    ear: list[Point]
    width: float  # as a share of the trunk's depth
    chin: float  # the height of the head's middle
    legs: Point  # the shades of the thigh, the knee and the foot


_BUILDS = {
    # Stout, with a dark face. It passes for a sheep or a deer by its colour.
    "walker": _Build(
        trunk=[(-0.41, 0, 0.9), (-0.35, 0.12, 1), (-0.18, 0.18, 1), (0.1, 0.175, 1),
               (0.23, 0.11, 1), (0.28, 0, 1)],
        neck=[(0, 0.115, 1), (0.22, 0.07, 0.9)],
        head=[(-0.1, 0, 1), (-0.05, 0.082, 0.9), (0.04, 0.08, 0.2), (0.16, 0.044, 0.1),
              (0.19, 0, 0)],
        tail=[(0, 0.035, 1), (0.1, 0.045, 1), (0.2, 0, 1.3)],
        ear=[(0.05, 0.45, 0.33), (0.18, 0.48, 0.26), (0.06, 0.42, 0.24)],
        width=1,
        chin=0.41,
        legs=(0.8, 0.25, 0.05),
    ),
    # Lean, with a long muzzle, pricked ears and a brush. It passes for a wolf or a fox.
    "dog": _Build(
        trunk=[(-0.33, 0, 0.8), (-0.29, 0.075, 0.9), (-0.21, 0.09, 0.9), (-0.1, 0.072, 0.8),
               (0.07, 0.118, 0.9), (0.17, 0.112, 1), (0.26, 0, 1.9)],
        neck=[(0, 0.09, 1), (0.05, 0.092, 1), (0.07, 0.092, 1.8), (0.13, 0.075, 1.8),
              (0.15, 0.068, 1), (0.22, 0.055, 1)],
        head=[(-0.08, 0, 1), (-0.045, 0.066, 1), (0.03, 0.07, 1), (0.075, 0.04, 1),
              (0.085, 0.037, 1.7), (0.18, 0.024, 1.7), (0.185, 0.023, 0), (0.21, 0, 0)],
        tail=[(0, 0.02, 0.9), (0.1, 0.042, 0.9), (0.22, 0.05, 1), (0.25, 0.044, 1.8),
              (0.35, 0, 1.9)],
        ear=[(0.01, 0.38, 0.32), (0.062, 0.47, 0.29), (0.072, 0.35, 0.27)],
        width=0.72,
        chin=0.33,
        legs=(0.9, 1, 1.8),
    ),
}  # fmt: skip


def _walker(build: _Build) -> Mesh:
    trunk = shaded_lathe(build.trunk, sides=8, squash=(build.width, 1)).moved((0, 0.2, 0))
    neck = shaded_lathe(build.neck, 6).moved((0, 0.22, 0.14), (0, build.chin - 0.21, 0.18))
    head = shaded_lathe(build.head, 6).moved((0, build.chin, 0.32), (0, 0.45 - 2 * build.chin, 1))
    rump, _, _ = build.trunk[0]
    tail = shaded_lathe(build.tail, 4).moved(
        (0, 0.14 + 0.12 * build.width, rump + 0.05), (0, -0.3, -1)
    )
    ear = sheet(build.ear, [0.5, 0.15, 0.4])
    x, thigh = 0.09 * build.width**2, 0.075 * build.width
    radii = thigh, 0.035 * build.width, 0.028
    fore = _leg([(x, 0.17, 0.14), (x, -0.02, 0.15), (x, -FEET, 0.145)], radii, build.legs)
    hind = _leg([(x, 0.19, -0.23), (x, -0.02, -0.29), (x, -FEET, -0.27)], radii, build.legs)
    return trunk + neck + head + tail + (ear + fore + hind).mirrored()


def _person(sides: int) -> Mesh:
    """A shirt in the Orn's colour, and dark trousers and hair. Skin is marked as beak."""
    # The rings of each part are (y, radius, shade, skin, reach), from the bottom up.
    trunk = [
        (-0.05, 0, 0.1, 0, 0), (-0.01, 0.098, 0.1, 0, 0), (0, 0.104, 0.85, 0, 0),
        (0.12, 0.094, 0.95, 0, 0), (0.26, 0.118, 1, 0, 0), (0.315, 0.112, 1, 0, 0),
        (0.35, 0, 1, 0, 0),
    ]  # fmt: skip
    head = [
        (0.32, 0.026, 1, 1, 0), (0.36, 0.028, 1, 1, 0), (0.385, 0.052, 1, 1, 0),
        (0.43, 0.06, 1, 1, 0), (0.48, 0, 1, 1, 0),
    ]  # fmt: skip
    hair = [
        (0.375, 0, 0.03, 0, 0), (0.4, 0.048, 0.03, 0, 0), (0.45, 0.063, 0.03, 0, 0),
        (0.485, 0.047, 0.04, 0, 0), (0.5, 0, 0.05, 0, 0),
    ]  # fmt: skip
    leg = [
        (-0.48, 0.026, 0.08, 0, 1), (-0.25, 0.038, 0.12, 0, 0.52), (0, 0.052, 0.12, 0, 0),
    ]  # fmt: skip
    arm = [
        (-0.07, 0, 1, 1, 0.62), (-0.04, 0.023, 1, 1, 0.57), (0.01, 0.019, 1, 1, 0.48),
        (0.012, 0.024, 0.85, 0, 0.48), (0.14, 0.03, 0.9, 0, 0.22), (0.29, 0.036, 1, 0, 0),
        (0.318, 0, 1, 0, 0),
    ]  # fmt: skip

    def part(rings: Sequence[Sequence[float]], x: float, z: float, depth: float = 1) -> Mesh:
        finish = [ring[2:] for ring in rings for _ in range(sides if ring[1] else 1)]
        mesh = lathe([(ring[0], ring[1]) for ring in rings], sides, (depth, 1), finish)
        return upright(mesh).moved((x, 0, z))

    shoe = lathe([(-0.04, 0), (-0.03, 0.027), (0.06, 0.025), (0.09, 0)], 4, finish=(0.02, 0, 1))
    limbs = part(leg, 0.048, 0) + shoe.moved((0.048, -0.473, 0)) + part(arm, 0.128, 0)
    return part(trunk, 0, 0, 0.62) + part(head, 0, 0.016) + part(hair, 0, 0) + limbs.mirrored()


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


def _leg(joints: list[Point], radii: Point, shades: Point = (0.8, 0.25, 0.05)) -> Mesh:
    """A tube from hip to knee to foot."""
    finish = np.column_stack([shades, (0, 0, 0), (0, 0.55, 1)]).repeat(4, axis=0)
    tube = lathe(list(zip((0, 0.2, 0.4), radii, strict=True)), 4, finish=finish)
    tube.vertices[:, 2] = 0
    leg = tube.moved((0, 0, 0), np.subtract(joints[2], joints[0]))
    leg.vertices[:, :3] += np.repeat(joints, 4, axis=0)
    return leg
