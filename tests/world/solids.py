"""Meshes and height maps made by hand, each with an exact test of what is inside it."""

import numpy as np
from PIL import Image

INNER, OUTER, SPRING, DEPTH, STONES = 5.0, 7.5, 6.0, 2.0, 12

_ANGLES = np.linspace(0, np.pi, STONES + 1)
_ARC = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_CUBE = np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1
_SIDES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)


def _rim(radius):
    return np.vstack([(radius, 0), radius * _ARC + (0, SPRING), (-radius, 0)])


def arch(feet=True):
    """(F, 4, 3) quads of an arch that stands on y = 0 and opens along z."""
    inner, outer = _rim(INNER), _rim(OUTER)
    rings = np.stack(
        [
            np.insert(rim, 2, z, axis=1)
            for rim, z in ((inner, DEPTH), (outer, DEPTH), (outer, -DEPTH), (inner, -DEPTH))
        ],
        axis=1,
    )
    turned = np.roll(rings, -1, axis=1)
    quads = np.stack([rings[:-1], turned[:-1], turned[1:], rings[1:]], axis=2).reshape(-1, 4, 3)
    return np.concatenate([quads, [rings[0, ::-1], rings[-1]]]) if feet else quads


def in_arch(points):
    def under(rim):
        return (abs(points[:, 0]) < rim[0, 0]) & (
            points[:, 1] < np.interp(points[:, 0], *rim[-2:0:-1].T)
        )

    slab = (abs(points[:, 2]) < DEPTH) & (points[:, 1] > 0)
    return slab & under(_rim(OUTER)) & ~under(_rim(INNER))


def box(centre, half):
    return (centre + _CUBE * np.array(half))[_SIDES]


def write_obj(path, quads):
    """Every face with vertices of its own, as a soup of polygons is saved."""
    lines = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in np.reshape(quads, (-1, 3))]
    lines += [f"f {n + 1} {n + 2} {n + 3} {n + 4}" for n in range(0, len(lines), 4)]
    path.write_text("\n".join(lines))
    return str(path)


def hills(x, z):
    """From 0 to 1, over x and z from -1 to 1."""
    return 0.5 + 0.3 * np.sin(4 * x + 1) * np.cos(3 * z) + 0.15 * z


def write_hills(path, side=65, dtype=np.uint16):
    z, x = np.meshgrid(*[np.linspace(-1, 1, side)] * 2, indexing="ij")
    Image.fromarray(np.rint(hills(x, z) * np.iinfo(dtype).max).astype(dtype)).save(path)
    return str(path)
