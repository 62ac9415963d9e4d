"""A model file as one mesh with one texture, joined from the parts that it has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from orndroids.base import orientation
from orndroids.base.errors import InputError
from orndroids.base.frame import Floats
from orndroids.formats.meshes.atlas import Texture, pack

Faces = NDArray[np.uint32]
# Each part's vertices, and its normals if the file gives them.
Pose = list[tuple[np.ndarray, np.ndarray | None]]

CLEAR = 0.1  # A material with less opacity is left out, and one with more is drawn solid.
_CREASE = np.cos(np.radians(35))  # A face further than this from a vertex's normal is sharp.


@dataclass(frozen=True)
class Animation:
    """One of a file's clips. `pose(seconds)` gives the asset's (V, 3) vertices and normals."""

    seconds: float
    pose: Callable[[float], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Asset:
    """A mesh at rest, in its file's own axes and units. The arrays are shared and read-only.

    A point's colour is that of its vertices times that of the texture, both in sRGB.
    """

    vertices: Floats  # (V, 3); one place may have several, along seams and creases
    faces: Faces  # (F, 3), anticlockwise from outside
    normals: Floats  # (V, 3), unit vectors
    colours: Floats  # (V, 3), from 0 to 1; white where the file has none
    uv: Floats  # (V, 2), from the texture's top left corner; it repeats
    texture: NDArray[np.uint8] | None  # (H, W, 4), top row first; alpha under 128 is a hole
    coloured: bool  # whether the file has any colour or texture
    two_sided: NDArray[np.bool_]  # (F,) whether each face's back is meant to show
    clips: Mapping[str, Animation] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)


@dataclass
class Part:
    """Triangles of one material, as a reader finds them."""

    vertices: np.ndarray
    faces: np.ndarray
    normals: np.ndarray | None = None
    colours: np.ndarray | None = None  # (3,) or (V, 3)
    uv: np.ndarray | None = None
    texture: Texture | None = None  # only with `uv`
    two_sided: bool = True
    opaque: np.ndarray | bool = True  # or (V,). A face with no opaque corner is left out.


def join(parts: list[Part], clips: Mapping[str, tuple[float, Callable[[float], Pose]]]) -> Asset:
    """One asset of all the parts. Each clip is its seconds, and a function that poses the parts."""
    for part in parts:
        if not np.isfinite(part.vertices.astype("f4")).all():
            raise InputError("some of its vertices are infinite or not numbers. Export it again.")
        if len(part.faces) and not 0 <= part.faces.min() <= part.faces.max() < len(part.vertices):
            raise InputError("its faces use vertices that it does not have. Export it again.")
    if not any(face_normals(part.vertices, part.faces).any() for part in parts):
        raise InputError("it is empty: it has no triangles. Export a mesh, not points or lines.")
    for part in parts:
        _drop_clear_faces(part)
    shown = [number for number, part in enumerate(parts) if _shows(part)]
    if not shown:
        raise InputError("all of it is transparent. Make its materials opaque.")
    parts = [parts[number] for number in shown]

    layouts = [_layout(part) for part in parts]
    colours, uvs, all_faces, start = [], [], [], 0
    for part, (rows, faces) in zip(parts, layouts, strict=True):
        all_faces.append(faces + start)
        start += len(rows)
        colour = np.ones(3) if part.colours is None else part.colours
        colours.append(np.broadcast_to(colour, part.vertices.shape)[rows])
        uvs.append(_uv(part)[rows])
    texture, uvs = pack([part.texture for part in parts], uvs, [faces for _, faces in layouts])

    def joined(pose: Pose) -> tuple[Floats, Floats]:
        vertices, normals = [], []
        for (points, given), (rows, faces) in zip(pose, layouts, strict=True):
            vertices.append(points[rows])
            normals.append(vertex_normals(points[rows], faces) if given is None else given[rows])
        return np.vstack(vertices).astype("f4"), unit_normals(np.vstack(normals))

    def posed(pose: Callable[[float], Pose], seconds: float) -> tuple[Floats, Floats]:
        every_part = pose(seconds)
        return joined([every_part[number] for number in shown])

    vertices, normals = joined([(part.vertices, part.normals) for part in parts])
    return Asset(
        vertices=vertices,
        faces=np.vstack(all_faces).astype("u4"),
        normals=normals,
        colours=np.nan_to_num(np.vstack(colours)).clip(0, 1).astype("f4"),
        uv=np.vstack(uvs).astype("f4"),
        texture=texture,
        coloured=texture is not None or any(part.colours is not None for part in parts),
        two_sided=np.repeat([part.two_sided for part in parts], list(map(len, all_faces))),
        clips={
            name: Animation(length, partial(posed, pose)) for name, (length, pose) in clips.items()
        },
    )


def vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> Floats:
    """(V, 3) the mean normal of the faces around each vertex, weighted by area."""
    around = np.repeat(face_normals(vertices, faces), 3, axis=0)
    sums = [np.bincount(faces.ravel(), axis, len(vertices)) for axis in around.T]
    return unit_normals(np.stack(sums, axis=1))


def face_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(F, 3) normals, each as long as twice its face's area."""
    a, b, c = vertices.astype(float)[faces.T]
    return np.cross(b - a, c - a)


def unit_normals(normals: np.ndarray) -> Floats:
    """(N, 3) normals at length 1, as float32. One with no direction points up."""
    return orientation.unit(normals, otherwise=(0, 1, 0)).astype("f4")


def _layout(part: Part) -> tuple[np.ndarray, np.ndarray]:
    """The rows of a part that are used, and its faces in terms of those.

    Where normals must be made, a corner at a crease gets a vertex of its own, to stay sharp.
    """
    corners = part.faces.astype(np.int64)
    keys = corners.ravel()
    if part.normals is None:
        smooth = vertex_normals(part.vertices, corners)[corners]
        flat = unit_normals(face_normals(part.vertices, corners))
        sharp = (np.einsum("fcx,fx->fc", smooth, flat) < _CREASE).ravel()
        on_crease = np.bincount(keys, sharp, len(part.vertices))[keys] > 0
        keys = np.where(on_crease, len(part.vertices) + np.arange(len(keys)), keys)
    _, first, faces = np.unique(keys, return_index=True, return_inverse=True)
    return corners.ravel()[first], faces.reshape(-1, 3)


def _drop_clear_faces(part: Part) -> None:
    """What cannot be seen must not count in a body's size, or stand in an Orn's way."""
    opaque = np.broadcast_to(part.opaque, len(part.vertices))
    part.faces = part.faces[opaque[part.faces].any(axis=1)]


def _shows(part: Part) -> bool:
    """Whether a part has faces, and they are not all holes in its texture."""
    if not len(part.faces):
        return False
    return part.texture is None or part.texture.shows(_uv(part)[part.faces.ravel()])


def _uv(part: Part) -> np.ndarray:
    if part.uv is None:
        return np.zeros((len(part.vertices), 2))
    return np.nan_to_num(part.uv.astype(float), posinf=0, neginf=0).clip(-1e6, 1e6)
