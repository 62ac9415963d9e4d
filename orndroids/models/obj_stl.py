"""Wavefront OBJ and STL, through trimesh."""

import io
import re
from typing import Any

import numpy as np

from orndroids.core.errors import InputError, import_extra
from orndroids.core.files import decode
from orndroids.models.asset import Asset, Part, join
from orndroids.models.folder import Folder
from orndroids.models.mtl import Libraries
from orndroids.models.obj_faces import tidied


def read_stl(data: bytes, folder: Folder) -> Asset:
    """An STL file, in binary or text."""
    stl = import_extra("trimesh.exchange.stl", "models", "Reading STL")
    count, start = int.from_bytes(data[80:84], "little"), decode(data[:200])
    if len(data) >= 84 + 50 * count:
        data = data[: 84 + 50 * count]  # Some writers pad the end.
    elif start.lstrip().lower().startswith("solid") and "\0" not in start:
        data = decode(data).lower().encode()
        count = data.count(b"endfacet")
    else:
        raise InputError("it is cut short, or is not STL. Copy it or export it again.")
    folder.limits.check(triangles=count)
    parts = []
    for mesh in _meshes(stl.load_stl(io.BytesIO(data))):
        corners = np.asarray(mesh["vertices"], "f4")[mesh["faces"]].reshape(-1, 3) + 0
        colours = _stl_colours(data[:80], mesh.get("face_attributes", {}).get("stl"))
        # Every triangle has corners of its own, and is smooth only once it shares them.
        rows = corners if colours is None else np.hstack([corners, colours.repeat(3, axis=0)])
        as_bytes = rows.view(f"V{rows[:1].nbytes}")[:, 0]
        _, kept, faces = np.unique(as_bytes, return_index=True, return_inverse=True)
        paint = None if colours is None else rows[kept, 3:]
        parts.append(Part(corners[kept], faces.reshape(-1, 3), colours=paint))
    return join(parts, {})


def _stl_colours(header: bytes, words: np.ndarray | None) -> np.ndarray | None:
    """(F, 3) from the two spare bytes of a binary STL's triangles, in either convention."""
    if words is None:
        return None
    channels, flagged = (
        (words[:, None] >> np.array([0, 5, 10]) & 31) / 31,
        words[:, None] >= 1 << 15,
    )
    if whole := re.search(b"COLOR=(...)", header, re.DOTALL):  # Materialise
        own = ~flagged & words.any()
        return np.where(own, channels, np.array(list(whole[1])) / 255).astype("f4")
    return np.where(flagged, channels[:, ::-1], 1).astype("f4") if flagged.any() else None


def read_obj(data: bytes, folder: Folder) -> Asset:
    """An OBJ file, with the colours and textures of its MTL files."""
    obj = import_extra("trimesh.exchange.obj", "models", "Reading OBJ")
    text = "\n" + decode(data)
    geometry, materials = tidied(text, folder.limits)
    libraries = Libraries(text, folder)

    # trimesh is shown only the materials' numbers, and so opens no file itself.
    names = {"names": "".join(f"newmtl {number}\n" for number in range(len(materials)))}
    parts = []
    for mesh in _meshes(obj.load_obj(io.StringIO("mtllib names\n" + geometry), resolver=names)):
        corners, visual = np.asarray(mesh["faces"]), mesh["visual"]
        fans = [corners[:, [0, i, i + 1]] for i in range(1, corners.shape[1] - 1)]
        part = Part(mesh["vertices"], np.vstack(fans), mesh.get("vertex_normals"))
        if visual.uv is not None and len(visual.uv) == len(part.vertices):
            part.uv = visual.uv[:, :2]
        libraries.paint(part, materials[int(visual.material.name)])
        if (colours := mesh.get("vertex_colors")) is not None:
            part.colours = colours[:, :3] / (255 if colours.max() > 1.5 else 1)
        parts.append(part)
    if not any(part.opaque for part in parts):  # Some programs write opacity the other way round.
        for part in parts:
            part.opaque = True
    return join(parts, {})


def _meshes(loaded: dict[str, Any]) -> list[dict[str, Any]]:
    meshes = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    return [mesh for mesh in meshes if len(mesh.get("faces", ()))]
