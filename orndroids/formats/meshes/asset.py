"""A model as one mesh with one texture, joined from the parts that a file has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.base.frame import Floats
from orndroids.formats.meshes.atlas import Texture, pack

Faces = NDArray[np.uint32]
# Each part's vertices, and its normals if the file gives them.
Pose = list[tuple[np.ndarray, np.ndarray | None]]

CLEAR = 0.1  # A material with less opacity is left out, and one with more is drawn solid.
_CREASE = np.cos(np.radians(35))


@dataclass(frozen=True)
class Clip:
    """An animation. `pose(seconds)` gives the asset's (V, 3) vertices and normals."""

    seconds: float
    pose: Callable[[float], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Asset:
    """A model at rest, in its file's own axes and units. The arrays are shared and read-only.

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
    clips: Mapping[str, Clip] = field(default_factory=dict)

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


def vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> Floats:
    """(V, 3) the mean normal of the faces around each vertex, weighted by area."""
    around = np.repeat(face_normals(vertices, faces), 3, axis=0)
    sums = [np.bincount(faces.ravel(), axis, len(vertices)) for axis in around.T]
    return unit(np.stack(sums, axis=1))


def face_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(F, 3) normals, each as long as twice its face's area."""
    a, b, c = vertices.astype(float)[faces.T]
    return np.cross(b - a, c - a)


def unit(vectors: np.ndarray) -> Floats:
    """(N, 3) unit vectors. One with no direction points up."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    usable = np.isfinite(lengths) & (lengths > 0)
    return np.where(usable, vectors / np.where(usable, lengths, 1), (0, 1, 0)).astype("f4")


def join(parts: list[Part], clips: Mapping[str, tuple[float, Callable[[float], Pose]]]) -> Asset:
    """One asset of all the parts. Each clip is its length, and what poses the parts."""
    for part in parts:
        if not np.isfinite(part.vertices.astype("f4")).all():
            raise InputError("some of its vertices are infinite or not numbers. Export it again.")
        if len(part.faces) and not 0 <= part.faces.min() <= part.faces.max() < len(part.vertices):
            raise InputError("its faces use vertices that it does not have. Export it again.")
    if not any(face_normals(part.vertices, part.faces).any() for part in parts):
        raise InputError("it is empty: it has no triangles. Export a mesh, not points or lines.")
    shown = [number for number, part in enumerate(parts) if _keep_visible(part)]
    if not shown:
        raise InputError("all of it is transparent. Make its materials opaque.")
    parts = [parts[number] for number in shown]

    layouts = [_layout(part) for part in parts]
    starts = np.cumsum([0] + [len(rows) for rows, _ in layouts])
    colours, uvs = [], []
    for part, (rows, _) in zip(parts, layouts, strict=True):
        colour = np.ones(3) if part.colours is None else part.colours
        colours.append(np.broadcast_to(colour, part.vertices.shape)[rows])
        uvs.append(_uv(part)[rows])
    texture, uvs = pack([part.texture for part in parts], uvs, [faces for _, faces in layouts])

    def joined(pose: Pose) -> tuple[Floats, Floats]:
        vertices, normals = [], []
        for (points, given), (rows, faces) in zip(pose, layouts, strict=True):
            vertices.append(points[rows])
            normals.append(vertex_normals(points[rows], faces) if given is None else given[rows])
        return np.vstack(vertices).astype("f4"), unit(np.vstack(normals))

    def posed(pose: Callable[[float], Pose], seconds: float) -> tuple[Floats, Floats]:
        every_part = pose(seconds)
        return joined([every_part[number] for number in shown])

    vertices, normals = joined([(part.vertices, part.normals) for part in parts])
    faces = [faces + start for (_, faces), start in zip(layouts, starts, strict=False)]
    return Asset(
        vertices=vertices,
        faces=np.vstack(faces).astype("u4"),
        normals=normals,
        colours=np.nan_to_num(np.vstack(colours)).clip(0, 1).astype("f4"),
        uv=np.vstack(uvs).astype("f4"),
        texture=texture,
        coloured=texture is not None or any(part.colours is not None for part in parts),
        two_sided=np.repeat([part.two_sided for part in parts], [len(each) for each in faces]),
        clips={name: Clip(length, partial(posed, pose)) for name, (length, pose) in clips.items()},
    )


def _uv(part: Part) -> np.ndarray:
    if part.uv is None:
        return np.zeros((len(part.vertices), 2))
    return np.nan_to_num(part.uv.astype(float), posinf=0, neginf=0).clip(-1e6, 1e6)


def _keep_visible(part: Part) -> bool:
    """Take a part's transparent faces out, and say whether anything shows.

    What cannot be seen must not count in a body's size, or stand in an Orn's way.
    """
    opaque = np.broadcast_to(part.opaque, len(part.vertices))
    part.faces = part.faces[opaque[part.faces].any(axis=1)]
    if not len(part.faces):
        return False
    return part.texture is None or part.texture.shows(_uv(part)[part.faces.ravel()])


def _layout(part: Part) -> tuple[np.ndarray, np.ndarray]:
    """The rows of a part that are used, and its faces in terms of those.

    Where normals must be made, a corner at a crease gets a vertex of its own, to stay sharp.
    """
    corners = part.faces.astype(np.int64)
    keys = corners.ravel()
    if part.normals is None:
        smooth = vertex_normals(part.vertices, corners)[corners]
        flat = unit(face_normals(part.vertices, corners))
        sharp = (np.einsum("fcx,fx->fc", smooth, flat) < _CREASE).ravel()
        on_crease = np.bincount(keys, sharp, len(part.vertices))[keys] > 0
        keys = np.where(on_crease, len(part.vertices) + np.arange(len(keys)), keys)
    _, first, faces = np.unique(keys, return_index=True, return_inverse=True)
    return corners.ravel()[first], faces.reshape(-1, 3)
