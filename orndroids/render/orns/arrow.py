"""The mesh of the beaked arrow, which is an Orn's usual shape.

It is 1 long, with its nose toward +z, its back toward +y and its wings out along x. gl/meshes.py
has the builders, and says what a vertex holds. shaders/orns/body.vert lengthens the beak with the
Orn's speed.
"""

from orndroids.render.gl.meshes import Mesh, blade, lathe, shaded_lathe, sheet

# A finish is (shade, beak, reach). Vertices with a reach of 1 slide forward as the Orn speeds up.
_FIXED_BEAK = 1, 1, 0
_SLIDING_BEAK = 1, 1, 1


def arrow() -> Mesh:
    """A spindle with two swept wings, an upright fin and a beak, in few triangles."""
    # A lathe's points are (z, radius), from tail to nose.
    body = lathe([(-0.52, 0), (0.03, 0.16), (0.3, 0)], sides=6, squash=(1.1, 0.95))
    # A sheet's corners are (x, y, z): here the front of the root, the tip, and the root's back.
    wing = sheet([(0.06, 0, 0.18), (0.42, 0.09, -0.48), (0.02, 0, -0.31)], shades=[1, 0.85, 0.6])
    fin = sheet([(0, 0.12, -0.04), (0, 0.25, -0.54), (0, 0.02, -0.4)], shades=[1, 0.9, 0.6])
    shaft = _beak_shaft(root=(0.2, 0.038), end=(0.28, 0.038), sides=3)
    head = lathe([(0.28, 0), (0.25, 0.095), (0.48, 0)], sides=4, finish=_SLIDING_BEAK)
    return body + wing.mirrored() + fin + shaft + head


def near_arrow() -> Mesh:
    """The same outline for an Orn close to the eye: rounded, and with eyes."""
    rings = [  # z, radius and shade
        (-0.52, 0, 0.7),
        (-0.36, 0.04, 0.8),
        (-0.2, 0.09, 0.95),
        (-0.08, 0.127, 1),
        (0.02, 0.142, 1),
        (0.1, 0.134, 1),
        (0.17, 0.107, 1),
        (0.23, 0.068, 1),
        (0.28, 0, 1),
    ]
    body = shaded_lathe(rings, sides=12, squash=(1.05, 0.95))
    wing = blade(
        front=(0.05, 0, 0.18), back=(0.02, 0, -0.27), tip=(0.42, 0.09, -0.48), thickness=0.04
    )
    fin = blade(front=(0, 0.08, 0.02), back=(0, 0, -0.36), tip=(0, 0.25, -0.54), thickness=0.02)
    eye = shaded_lathe([(0, 0.03, 0), (0.015, 0.021, 0), (0.022, 0, 0)], sides=8)
    eye = eye.moved(to=(0.083, 0.066, 0.155), towards=(0.7, 0.55, 0.45))
    shaft = _beak_shaft(root=(0.2, 0.052), end=(0.29, 0.024), sides=10)
    barbed = [(0.28, 0), (0.25, 0.058), (0.262, 0.066), (0.37, 0.04), (0.45, 0.013), (0.48, 0)]
    head = lathe(barbed, sides=12, finish=_SLIDING_BEAK)
    return body + (wing + eye).mirrored() + fin + shaft + head


def _beak_shaft(root: tuple[float, float], end: tuple[float, float], sides: int) -> Mesh:
    """A tube between two rings of (z, radius). Its root stays put, and its end slides."""
    return lathe([root, end], sides, finish=[_FIXED_BEAK] * sides + [_SLIDING_BEAK] * sides)
