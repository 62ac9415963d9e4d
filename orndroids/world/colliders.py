"""Preparing mesh obstacles for the kernels: a hierarchy of boxes and a distance grid for each."""

from functools import lru_cache
from weakref import WeakValueDictionary

import numpy as np

from orndroids.base.frame import Floats, Volume
from orndroids.base.orientation import rotate
from orndroids.formats.meshes.asset import face_normals
from orndroids.formats.meshes.obstacle import fit, obstacle_asset, obstacle_mesh, terrain_height
from orndroids.jit.threads import parallel_for
from orndroids.world.meshes import OFF_PLANE, measure_cells
from orndroids.world.triangles import MESH, Meshes

_PER_LEAF = 4  # triangles, at most
_CELLS = 64**3  # in one mesh's grid, at most
_FINEST = 0.25  # units; narrower cells would save no time
_KNEE = 0.25  # units above the floor, where a walker meets a wall

Floors = tuple[Volume, ...]  # the ground and height maps


def build_meshes(volumes: list[Volume], axis: int | None, floors: Floors | None) -> Meshes | None:
    """What kernels need of the volumes' files, if anything.

    In a plane across `axis`, that is their cross-sections. With `floors`, it is the walls that
    a walker on those would meet.
    """
    parts, kept = [], []
    for volume in volumes:
        asset = obstacle_asset(volume)
        key = (asset, volume.half_size) if axis is None else (asset, volume, axis, floors)
        if (part := _built.get(key)) is None:
            middle, scale = fit(volume, asset)
            points = ((asset.vertices - middle) * scale).astype(np.float32)
            if axis is None:
                triangles = points[asset.faces]
            elif not len(triangles := _section(volume, points, asset.faces, axis, floors)):
                continue
            part = _built[key] = _Collider(triangles)
        parts.append(part)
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
        records["centre"][:, axis], records["rotation"] = 0, (0, 0, 0, 1)
    return meshes._replace(records=records)


class _Collider:
    """One mesh's arrays, from (F, 3, 3) corners."""

    def __init__(self, triangles: Floats) -> None:
        triangles, boxes = _hierarchy(triangles.astype(np.float32))
        extent, leaves = boxes[1, 1] - boxes[1, 0], len(boxes) // 2
        width = _FINEST
        while (cells := extent // width + 1).prod(dtype=float) > _CELLS:
            width *= 1.1
        record = np.zeros(1, MESH)
        record["width"], record["cells"] = width, cells
        record["leaves"], record["per_leaf"] = leaves, len(triangles) // leaves
        grid = np.empty(cells.astype(int), np.float32)
        self.arrays = Meshes(record, triangles.reshape(-1, 3), boxes.reshape(-1, 3), grid.ravel())
        parallel_for(measure_cells, grid.size, self.arrays)

        from scipy.ndimage import distance_transform_edt

        # Any point of the surface is within half a diagonal of some cell's centre.
        np.maximum(grid, (distance_transform_edt(grid > 0.87 * width) - 0.87) * width, out=grid)


def _hierarchy(triangles: Floats) -> tuple[Floats, Floats]:
    """The triangles leaf by leaf, and (nodes, 2, 3) boxes. Each node is halved along its length."""
    leaves = 1 << (-(-len(triangles) // _PER_LEAF) - 1).bit_length()
    # Some are repeated to fill the leaves, as mere points, which no ray can count twice.
    spare = np.linspace(0, len(triangles) - 1, -len(triangles) % leaves).astype(int)
    triangles = np.concatenate([triangles, triangles[spare][:, [0, 0, 0]]])
    middles, order = triangles.mean(axis=1).T, np.arange(len(triangles))[None]
    while len(order) < leaves:
        within = middles.take(order, axis=1)
        keys = within[np.ptp(within, axis=2).argmax(axis=0), np.arange(len(order))]
        order = np.take_along_axis(order, keys.argpartition(order.shape[1] // 2), axis=1)
        order = order.reshape(2 * len(order), -1)
    triangles = triangles[order.ravel()]
    corners, margin = triangles.reshape(leaves, -1, 3), 1e-4 + 1e-5 * abs(triangles).max()
    levels = [np.stack([corners.min(axis=1) - margin, corners.max(axis=1) + margin], axis=1)]
    while len(levels[0]) > 1:
        left, right = levels[0][::2], levels[0][1::2]
        levels.insert(
            0, np.where([[True], [False]], np.minimum(left, right), np.maximum(left, right))
        )
    return triangles, np.concatenate([levels[0], *levels])


@lru_cache(maxsize=4)  # Every slider and rewind makes a new World.
def _joined(parts: tuple[_Collider, ...]) -> Meshes:
    distinct = list(dict.fromkeys(parts))
    fields = list(zip(*(part.arrays for part in distinct), strict=True))
    records, *arrays = map(np.concatenate, fields)
    for start, pieces in zip(("first_corner", "first_box", "first_cell"), fields[1:], strict=True):
        records[start] = np.cumsum([0, *map(len, pieces[:-1])])
    return Meshes(records[[distinct.index(part) for part in parts]], *arrays)


# A collider lives for as long as `_joined` keeps it, so an old one's memory is soon freed.
_built: WeakValueDictionary[tuple[object, ...], _Collider] = WeakValueDictionary()


def _section(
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
        faces = faces[2 * normals[:, 1] ** 2 < (normals**2).sum(axis=1)]
    above = level[faces] > 0
    ends = []
    for crossing in above & ~np.roll(above, -1, axis=1), ~above & np.roll(above, -1, axis=1):
        a, b = faces[crossing], np.roll(faces, -1, axis=1)[crossing]
        a, b = np.where(level[a] > 0, (a, b), (b, a))  # the same sum in both of an edge's faces
        share = level[a, None] / (level[a, None] - level[b, None])
        ends.append((points[a] + (points[b] - points[a]) * share) * (np.arange(3) != axis))
    across = np.eye(3)[axis]
    return np.stack([ends[0] - across, ends[0] + across, ends[1]], axis=1)


def floor_under(floors: Floors, points: np.ndarray) -> np.ndarray:
    """(n,) the height of the highest floor at each point's x and z, or minus infinity."""
    heights = [terrain_height(f, points) if f.file else f.centre[1] for f in floors]
    return np.max(np.broadcast_arrays(np.full(len(points), -np.inf), *heights), axis=0)


# The spots on top of a mesh that are fit to stand on.


_SPOTS = 4096
_LEVEL = 0.8  # the cosine of the steepest slope


def level_spots(volume: Volume) -> Floats:
    """(n, 3) points spread over a mesh's level faces, or failing those, over its least steep."""
    mesh, draws = obstacle_mesh(volume), np.random.default_rng(0)
    if mesh is None:
        return np.array([volume.centre], np.float32)
    normals = face_normals(mesh.vertices, mesh.faces)
    seen_from_above = abs(normals[:, 1])
    level = seen_from_above > _LEVEL * np.linalg.norm(normals, axis=1)
    areas = np.cumsum(seen_from_above * (level if level.any() else 1))
    faces = mesh.faces[np.searchsorted(areas, draws.random(_SPOTS) * areas[-1])]
    weights = draws.dirichlet(np.ones(3), _SPOTS)
    return np.einsum("nc,ncx->nx", weights, mesh.vertices[faces]).astype(np.float32)
