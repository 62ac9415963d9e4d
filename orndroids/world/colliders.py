"""Preparing mesh obstacles: a hierarchy of boxes and a distance grid for each, and its perches."""

import math
from functools import lru_cache
from weakref import WeakValueDictionary

import numpy as np

from orndroids.base.frame import Floats, Volume
from orndroids.base.orientation import rotate
from orndroids.formats.meshes.asset import face_normals
from orndroids.formats.meshes.obstacle import fit, obstacle_asset, obstacle_mesh, terrain_height
from orndroids.jit.threads import parallel_for
from orndroids.world.meshes import MESH, OFF_PLANE, Meshes, measure_cells

_PER_LEAF = 4  # triangles, at most
_CELLS = 64**3  # in one mesh's grid, at most
_FINEST = 0.25  # units; narrower cells would save no time
_KNEE = 0.25  # units above the floor, where a walker meets a wall
_SPOTS = 4096  # on one mesh, that Orns may land on
_STEEPEST = 0.8  # the cosine of the steepest slope that they land on

Floors = tuple[Volume, ...]  # the ground and height maps

# A collider lives for as long as `_joined` keeps it, so an old one's memory is soon freed.
_built: WeakValueDictionary[tuple[object, ...], "_Collider"] = WeakValueDictionary()


def build_meshes(volumes: list[Volume], axis: int | None, floors: Floors | None) -> Meshes | None:
    """What kernels need of the volumes' files, if anything.

    In a plane across `axis`, that is their cross-sections. With `floors`, it is the walls that
    a walker on those would meet.
    """
    parts, kept = [], []
    for volume in volumes:
        collider = _collider_for(volume, axis, floors)
        if collider is not None:
            parts.append(collider)
            kept.append(volume)
    if not parts:
        return None
    meshes = _joined(tuple(parts))
    records = meshes.records.copy()
    records["centre"] = [volume.centre for volume in kept]
    if axis is None:
        records["rotation"] = [volume.rotation for volume in kept]
        records["turned"] = records["rotation"][:, :3].any(axis=1)
    else:
        records["centre"][:, axis] = 0
        records["rotation"] = (0, 0, 0, 1)  # A cross-section is cut from the turned mesh.
    return meshes._replace(records=records)


def _collider_for(volume: Volume, axis: int | None, floors: Floors | None) -> "_Collider | None":
    """A volume's collider, or None if the plane does not cut it."""
    asset = obstacle_asset(volume)
    key = (asset, volume.half_size) if axis is None else (asset, volume, axis, floors)
    collider = _built.get(key)
    if collider is None:
        middle, scale = fit(volume, asset)
        points = ((asset.vertices - middle) * scale).astype(np.float32)
        if axis is None:
            triangles = points[asset.faces]
        else:
            triangles = _cross_section(volume, points, asset.faces, axis, floors)
            if not len(triangles):
                return None
        collider = _built[key] = _Collider(triangles)
    return collider


class _Collider:
    """One mesh's arrays, from (F, 3, 3) corners."""

    def __init__(self, triangles: Floats) -> None:
        triangles, boxes = _hierarchy(triangles.astype(np.float32))
        low, high = boxes[1]
        leaves = len(boxes) // 2
        width = _FINEST
        while ((high - low) // width + 1).prod(dtype=float) > _CELLS:
            width *= 1.1
        cells = (high - low) // width + 1
        record = np.zeros(1, MESH)
        record["width"], record["cells"] = width, cells
        record["leaves"], record["per_leaf"] = leaves, len(triangles) // leaves
        grid = np.empty(cells.astype(int), np.float32)
        self.arrays = Meshes(record, triangles.reshape(-1, 3), boxes.reshape(-1, 3), grid.ravel())
        parallel_for(measure_cells, grid.size, self.arrays)

        from scipy.ndimage import distance_transform_edt

        # Any point of the surface is within half a diagonal of some cell's centre.
        cells_away = distance_transform_edt(grid > 0.87 * width)
        np.maximum(grid, (cells_away - 0.87) * width, out=grid)


def _hierarchy(triangles: Floats) -> tuple[Floats, Floats]:
    """The triangles leaf by leaf, and (nodes, 2, 3) boxes. Each node is halved along its length."""
    leaves = 1 << (math.ceil(len(triangles) / _PER_LEAF) - 1).bit_length()  # A power of two.
    # Some are repeated to fill the leaves, as mere points, which no ray can count twice.
    spare = np.linspace(0, len(triangles) - 1, -len(triangles) % leaves).astype(int)
    triangles = np.concatenate([triangles, triangles[spare][:, [0, 0, 0]]])
    middles = triangles.mean(axis=1).T
    order = np.arange(len(triangles))[None]  # A row of triangles for each node of one level.
    while len(order) < leaves:
        within = middles.take(order, axis=1)
        longest_axis = np.ptp(within, axis=2).argmax(axis=0)
        along = within[longest_axis, np.arange(len(order))]
        order = np.take_along_axis(order, along.argpartition(order.shape[1] // 2), axis=1)
        order = order.reshape(2 * len(order), -1)
    triangles = triangles[order.ravel()]

    corners = triangles.reshape(leaves, -1, 3)
    margin = 1e-4 + 1e-5 * abs(triangles).max()
    low, high = corners.min(axis=1) - margin, corners.max(axis=1) + margin
    levels = [np.stack([low, high], axis=1)]
    while len(low) > 1:
        low, high = np.minimum(low[::2], low[1::2]), np.maximum(high[::2], high[1::2])
        levels.insert(0, np.stack([low, high], axis=1))
    root = levels[0]  # Also fills node 0, which is not used.
    return triangles, np.concatenate([root, *levels])


@lru_cache(maxsize=4)  # Every slider and rewind makes a new World.
def _joined(parts: tuple[_Collider, ...]) -> Meshes:
    """The colliders' arrays end to end. One that is used several times is stored once."""
    distinct = list(dict.fromkeys(parts))
    records, corners, boxes, grids = zip(*(part.arrays for part in distinct), strict=True)
    table = np.concatenate(records)
    for first, pieces in (("first_corner", corners), ("first_box", boxes), ("first_cell", grids)):
        sizes = [len(piece) for piece in pieces]
        table[first] = np.cumsum(sizes) - sizes
    table = table[[distinct.index(part) for part in parts]]
    return Meshes(table, np.concatenate(corners), np.concatenate(boxes), np.concatenate(grids))


def _cross_section(
    volume: Volume, points: Floats, faces: np.ndarray, axis: int, floors: Floors | None
) -> Floats:
    """Each line along which a face is cut, as a triangle that stands across the plane."""
    points = rotate(volume.rotation, points)
    placed = points + volume.centre
    level = placed[:, axis] - OFF_PLANE
    if floors is not None:
        floor = floor_under(floors, placed)
        level -= np.where(np.isfinite(floor), floor, placed[:, 1].min()) + _KNEE
        normals = face_normals(points, faces)
        is_wall = 2 * normals[:, 1] ** 2 < (normals**2).sum(axis=1)  # Steeper than 45°.
        faces = faces[is_wall]
    above = level[faces] > 0
    next_above = np.roll(above, -1, axis=1)
    ends = []
    for crossing in (above & ~next_above, ~above & next_above):  # The edge down, and the edge up.
        a, b = faces[crossing], np.roll(faces, -1, axis=1)[crossing]
        a, b = np.where(level[a] > 0, (a, b), (b, a))  # the same sum in both of an edge's faces
        share = level[a, None] / (level[a, None] - level[b, None])
        end = points[a] + (points[b] - points[a]) * share
        end[:, axis] = 0
        ends.append(end)
    across = np.eye(3)[axis]
    return np.stack([ends[0] - across, ends[0] + across, ends[1]], axis=1)


def floor_under(floors: Floors, points: np.ndarray) -> np.ndarray:
    """(n,) the height of the highest floor at each point's x and z, or minus infinity."""
    highest = np.full(len(points), -np.inf)
    for floor in floors:
        height = terrain_height(floor, points) if floor.file else floor.centre[1]
        highest = np.maximum(highest, height)
    return highest


def level_spots(volume: Volume) -> Floats:
    """(n, 3) points spread over a mesh's level faces, or failing those, over its least steep."""
    mesh, draws = obstacle_mesh(volume), np.random.default_rng(0)
    if mesh is None:
        return np.array([volume.centre], np.float32)
    normals = face_normals(mesh.vertices, mesh.faces)
    seen_from_above = abs(normals[:, 1])
    level = seen_from_above > _STEEPEST * np.linalg.norm(normals, axis=1)
    areas = np.cumsum(np.where(level, seen_from_above, 0) if level.any() else seen_from_above)
    faces = mesh.faces[np.searchsorted(areas, draws.random(_SPOTS) * areas[-1])]
    weights = draws.dirichlet(np.ones(3), _SPOTS)
    return np.einsum("nc,ncx->nx", weights, mesh.vertices[faces]).astype(np.float32)
