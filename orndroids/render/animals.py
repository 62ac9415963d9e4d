"""The fish, the walker and the insect. shaders/body.vert moves their tails, legs and wings."""

import numpy as np

from orndroids.render.surfaces import FEET, Mesh, lathe, shaded, sheet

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
