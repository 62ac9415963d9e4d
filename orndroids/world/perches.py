"""The spots on top of a mesh that are fit to stand on."""

import numpy as np

from orndroids.core.frame import Floats, Volume
from orndroids.models.asset import face_normals
from orndroids.models.obstacle import obstacle_mesh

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
