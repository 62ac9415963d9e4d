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


def local_metres(degrees: NDArray) -> tuple[NDArray[np.float64], float]:
    """(N, 2) longitudes and latitudes as (N, 2) metres east and north of their centre.

    This is the azimuthal equidistant projection of a sphere. The second value is the most by which
    it stretches a length, as a fraction.
    """
    lon, lat = np.radians(degrees).T
    points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    x, y, z = points.mean(axis=0)
    lon, lat = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    east = np.array([-np.sin(lon), np.cos(lon), 0])
    up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    flat = points @ np.column_stack([east, np.cross(up, east)])
    stretch = 1 / np.sinc(np.arctan2(np.hypot(*flat.T), points @ up) / np.pi)
    return EARTH_RADIUS * flat * stretch[:, None], float(stretch.max() - 1)
