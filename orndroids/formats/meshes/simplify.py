"""Levels of detail: cheaper versions of a body, for when it is small on the screen."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from orndroids.base.frame import Floats
from orndroids.formats.meshes.asset import face_normals, vertex_normals
from orndroids.formats.meshes.body import Body, Loop

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_CELLS = 128, 48, 20, 8  # along a body's length, for each level
_BLUR = 4  # the details that one edge blurs
_WORTHWHILE = 0.6  # A level must cost less than this share of the one before.


@lru_cache(maxsize=16)
def levels_of_detail(body: Body) -> list[tuple[float, Body]]:
    """The body and then ever simpler ones, each with how many details fit along its length."""
    levels = [(np.inf, body)]
    # Without their texture, feathers and fins are solid cards, which only distance hides.
    for cells in _CELLS[-2:] if body.has_holes else _CELLS:
        simpler = _clustered(body, cells)
        last_detail, last_body = levels[-1]
        if len(simpler.faces) and _cost(simpler) < _WORTHWHILE * _cost(last_body):
            # Colours and creases blur along whole edges, which may be far longer than a cell.
            corners = simpler.resting.vertices[0, simpler.faces]
            edge = np.median(np.linalg.norm(corners[:, 0] - corners[:, 1], axis=1))
            levels.append((min(cells, _BLUR / edge, last_detail), simpler))
    return levels


@lru_cache(maxsize=16)
def mean_colour(body: Body) -> Floats:
    """(3,) in sRGB, the colour of the whole from afar, where its back shows most."""
    colours, areas = _face_colours(body)
    seen = areas * (1.1 + body.resting.normals[0, body.faces, 1].mean(axis=1))
    return seen @ colours / seen.sum()


@lru_cache(maxsize=16)
def mean_thickness(body: Body) -> Floats:
    """(2,) the width and height of a box as long as the body, that shows as much area."""
    side, top, _ = np.abs(face_normals(body.resting.vertices[0], body.faces)).sum(axis=0) / 4
    return np.minimum((top, side), 4 * body.half_size[:2] * body.half_size[2])


def _cost(body: Body) -> int:
    return 2 * len(body.colours) + len(body.faces)


@lru_cache(maxsize=1)
def _face_colours(body: Body) -> tuple[np.ndarray, np.ndarray]:
    """(F, 3) each face's colour, and (F,) the area of it that is not a hole."""
    spots = (1 + 3 * np.eye(3)) / 6  # three points inside a triangle, as weights of its corners
    colours = spots @ body.colours[body.faces]
    areas = np.linalg.norm(face_normals(body.resting.vertices[0], body.faces), axis=1)
    if body.texture is not None:
        across, down = np.moveaxis(spots @ body.uv[body.faces] % 1, 2, 0)
        height, width, _ = body.texture.shape
        rows, columns = (down * height).astype(int) % height, (across * width).astype(int) % width
        texels = body.texture[rows, columns]
        colours = colours * texels[..., :3] / 255
        areas = areas * texels[..., 3].mean(axis=1)
    return colours.mean(axis=1), areas + 1e-12


def _clustered(body: Body, cells: int) -> Body:
    """Vertex clustering: those that share a cell become one, coloured like the faces round them."""
    # Vertices must also move alike, or legs that touch at rest would be webbed together.
    swing = body.moving.vertices[0] - body.moving.vertices[len(body.moving.vertices) // 2]
    features = np.hstack([body.resting.vertices[0], swing / 4])
    keys = np.floor(features * cells + 0.37).astype(np.int64)
    # Nor may a sheet's two sides join, whose normals would cancel.
    behind = np.arange(len(keys)) >= len(keys) - body.backs
    cell = keys @ (1021 ** np.arange(6))  # one number for the six
    _, cluster = np.unique(2 * cell + behind, return_inverse=True)
    corners = cluster[body.faces]
    # Faces that have collapsed are dropped, and so are those that now repeat another.
    faces = corners[(corners != np.roll(corners, 1, axis=1)).all(axis=1)]
    lowest_first = (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3
    faces = np.unique(np.take_along_axis(faces, lowest_first, axis=1), axis=0)

    face_colours, areas = _face_colours(body)
    to_faces = _means(corners.ravel(), np.arange(corners.size) // 3, np.repeat(areas, 3))
    to_vertices = _means(cluster, np.arange(len(cluster)), np.ones(len(cluster)))

    def merged(loop: Loop) -> Loop:
        vertices = np.array([to_vertices @ frame for frame in loop.vertices], "f4")
        normals = np.array([vertex_normals(frame, faces) for frame in vertices])
        return Loop(vertices, normals, loop.seconds)

    colours = (to_faces @ face_colours).astype("f4")
    return replace(
        body,
        faces=faces.astype("u4"),
        colours=colours,
        uv=np.zeros((len(colours), 2), "f4"),
        texture=None,
        backs=0,
        moving=merged(body.moving),
        resting=merged(body.resting),
    )


def _means(groups: np.ndarray, members: np.ndarray, weights: np.ndarray) -> "csr_array":
    """The matrix that takes the members' values to each group's weighted mean."""
    from scipy.sparse import csr_array

    return csr_array((weights / np.bincount(groups, weights)[groups], (groups, members)))
