"""From a file's coordinates to ours: which axis is up, and longitude and latitude to metres."""

import numpy as np
from numpy.typing import NDArray

EARTH_RADIUS = 6_371_008.8  # metres, the mean

# For each axis that may point up, the rotation of row vectors that turns it to +y. None is a
# mirror, so a mill keeps its sense.
UPRIGHT = {
    "y": np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1]], np.float32),
    "-y": np.array([[1, 0, 0], [0, -1, 0], [0, 0, -1]], np.float32),
    "z": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32),
    "-z": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], np.float32),
    "x": np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]], np.float32),
    "-x": np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]], np.float32),
}


def into_plane(own: str, wanted: str) -> NDArray[np.float32]:
    """The rotation of row vectors that lays an upright plane level, or stands a level one up."""
    return UPRIGHT[{("xy", "xz"): "z", ("xz", "xy"): "-z"}.get((own, wanted), "y")]


def _on_sphere(degrees: NDArray) -> NDArray[np.float64]:
    """(N, 2) longitudes and latitudes as (N, 3) points on a sphere of radius 1."""
    lon, lat = np.radians(degrees, dtype=float).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def project(degrees: NDArray) -> float:
    """Turn (N, 2) longitudes and latitudes into metres east and north of their centre, in place.

    This is the azimuthal equidistant projection of a sphere. The result is the most by which it
    stretches a length, as a fraction.
    """
    blocks = np.array_split(degrees, 1 + len(degrees) // 50_000)  # Views, to save memory.
    x, y, z = np.sum([_on_sphere(block).sum(axis=0) for block in blocks], axis=0)
    lon, lat = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    east = np.array([-np.sin(lon), np.cos(lon), 0])
    up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    most = 1.0
    for block in blocks:
        points = _on_sphere(block)
        flat = points @ np.column_stack([east, np.cross(up, east)])
        stretch = 1 / np.sinc(np.arctan2(np.hypot(*flat.T), points @ up) / np.pi)
        block[:] = EARTH_RADIUS * flat * stretch[:, None]
        most = max(most, float(stretch.max()))
    return most - 1
