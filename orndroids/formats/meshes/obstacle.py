"""The triangles of an obstacle that comes from a file."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from orndroids.base.colours import srgb
from orndroids.base.errors import InputError, notify_once
from orndroids.base.frame import Volume
from orndroids.base.orientation import rotate, unrotate
from orndroids.formats.meshes.asset import Asset, unit_normals
from orndroids.formats.meshes.height_map import load_heights, load_terrain
from orndroids.formats.meshes.loading import load_model


def obstacle_mesh(volume: Volume) -> Asset | None:
    """A mesh or height map in the world's coordinates, in the colours that it is drawn in.

    One that is not `coloured` takes the theme's. None, with a notice, if its file has gone.
    """
    if (asset := obstacle_asset_or_notice(volume)) is None:
        return None
    middle, scale = fit(volume, asset)
    colours = asset.colours
    if volume.colour:
        colours = np.broadcast_to(srgb(volume.colour).astype("f4"), colours.shape)
    turned = rotate(volume.rotation, (asset.vertices - middle) * scale)
    return replace(
        asset,
        vertices=turned + np.array(volume.centre, "f4"),
        normals=unit_normals(rotate(volume.rotation, asset.normals / scale)),
        colours=colours,
        coloured=asset.coloured or bool(volume.colour),
        clips={},
    )


def obstacle_asset(volume: Volume) -> Asset:
    """The contents of a volume's file, in its own coordinates."""
    assert volume.file
    if volume.shape == "heightmap":
        return load_terrain(volume.file, volume.texture)
    return load_model(volume.file)


def obstacle_asset_or_notice(volume: Volume) -> Asset | None:
    """The same for drawing, which can do without it: None, with a notice, if it cannot be read."""
    try:
        return obstacle_asset(volume)
    except InputError as error:
        notify_once(f"An obstacle is left out. {error}")
        return None


@lru_cache(maxsize=16)
def bounds(asset: Asset) -> tuple[np.ndarray, np.ndarray]:
    """The middle and the half size of the box round an asset. A flat one's is merely thin."""
    low, high = asset.vertices.min(axis=0).astype(float), asset.vertices.max(axis=0).astype(float)
    return (low + high) / 2, np.maximum(high - low, 1e-6 * (high - low).max()) / 2


def fit(volume: Volume, asset: Asset) -> tuple[np.ndarray, np.ndarray]:
    """The point of an asset that goes to a volume's centre, and its scale along each axis."""
    if volume.shape == "heightmap":  # It runs from -1 to 1, whatever its heights.
        return np.zeros(3), np.array(volume.half_size, float)
    middle, half = bounds(asset)
    return middle, volume.half_size / half


def terrain_height(volume: Volume, points: np.ndarray) -> np.ndarray:
    """(n,) a height map's y below or above each point, or minus infinity beyond its edge."""
    assert volume.file
    heights = load_heights(volume.file)
    x, _, z = (unrotate(volume.rotation, points - volume.centre) / volume.half_size).T
    rows = np.rint((z.clip(-1, 1) + 1) / 2 * (heights.shape[0] - 1)).astype(int)
    columns = np.rint((x.clip(-1, 1) + 1) / 2 * (heights.shape[1] - 1)).astype(int)
    level = volume.centre[1] + volume.half_size[1] * heights[rows, columns]
    return np.where(np.maximum(abs(x), abs(z)) <= 1, level, -np.inf)
