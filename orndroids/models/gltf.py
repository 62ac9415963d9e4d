"""The meshes of a glTF 2.0 or GLB file, posed by their nodes, skins and morph targets.

trimesh reads no animation, and a skin needs the file's own order of vertices.
"""

from functools import partial
from itertools import count
from typing import Any

import numpy as np

from orndroids.models.asset import Asset, Part, Pose, join
from orndroids.models.folder import Folder
from orndroids.models.gltf_animation import Animation, Values, descend, world_matrices
from orndroids.models.gltf_file import GltfFile, compressed
from orndroids.models.gltf_materials import Materials
from orndroids.models.limits import MAX_VERTICES, check_count

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_DRACO = "KHR_draco_mesh_compression"


def read_gltf(data: bytes, folder: Folder) -> Asset:
    """The file's default scene, with a clip for each animation."""
    file = GltfFile(data, folder)
    children = {child for node in file["nodes"] for child in node.get("children", [])}
    roots = [index for index in range(len(file["nodes"])) if index not in children]
    parents = descend(file, roots)  # A skin's joints may be outside the scene.
    if file["scenes"]:
        roots = file["scenes"][file.json.get("scene", 0)].get("nodes", [])
    primitives = _primitives(file, list(descend(file, roots)))

    def pose(values: Values) -> Pose:
        world = world_matrices(file, parents, values)
        return [_posed(file, node, primitive, world, values) for node, primitive, _ in primitives]

    parts, materials, world = [], Materials(file), world_matrices(file, parents, {})
    for (node, primitive, faces), (vertices, normals) in zip(primitives, pose({}), strict=True):
        mirrored = "skin" not in file["nodes"][node] and np.linalg.det(world[node]) < 0
        parts.append(Part(vertices, faces[:, ::-1] if mirrored else faces, normals))
        materials.paint(parts[-1], primitive)

    clips: dict[str, Any] = {}
    for number, each in enumerate(file["animations"], 1):
        animation, name = Animation(file, each), str(each.get("name") or number)
        if 0 < animation.seconds < np.inf:
            posing = partial(lambda animation, seconds: pose(animation.at(seconds)), animation)
            clips[f"{name} {number}" if name in clips else name] = animation.seconds, posing
    return join(parts, clips)


def _primitives(file: GltfFile, nodes: list[int]) -> list[tuple[int, dict[str, Any], np.ndarray]]:
    """The node, JSON and (F, 3) faces of each primitive that has triangles."""
    found, triangles, vertices = [], 0, 0
    for index in nodes:
        node = file["nodes"][index]
        for primitive in file["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []:
            mode, position = (
                primitive.get("mode", _TRIANGLES),
                primitive["attributes"].get("POSITION"),
            )
            if mode not in (_TRIANGLES, _STRIP, _FAN) or position is None:
                continue
            accessor = file["accessors"][position]
            if _DRACO in primitive.get("extensions", {}) and "bufferView" not in accessor:
                raise compressed(_DRACO)
            check_count(vertices := vertices + len(file.array(position)), MAX_VERTICES, "vertices")
            corners = np.arange(accessor["count"])
            if "indices" in primitive:
                corners = file.array(primitive["indices"])[:, 0]
            found.append((index, primitive, _faces(corners, mode)))
            file.folder.limits.check(triangles := triangles + len(found[-1][2]), parts=len(found))
    return found


def _faces(corners: np.ndarray, mode: int) -> np.ndarray:
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    i = np.arange(len(corners) - 2)
    rows = (i, i + 1 + i % 2, i + 2 - i % 2) if mode == _STRIP else (i + 1, i + 2, 0 * i)
    return corners[np.stack(rows, axis=1)]


def _posed(
    file: GltfFile, index: int, primitive: dict[str, Any], world: np.ndarray, values: Values
) -> tuple[np.ndarray, np.ndarray | None]:
    """A primitive's vertices and normals: morphed, and then skinned or carried by its node."""
    node, attributes = file["nodes"][index], primitive["attributes"]
    at_rest = node.get("weights") or file["meshes"][node["mesh"]].get("weights", [])
    weights = values.get((index, "weights"), at_rest)

    def morphed(name: str) -> np.ndarray:
        result = file.array(attributes[name]).astype(float)
        for weight, target in zip(weights, primitive.get("targets", []), strict=False):
            if weight and name in target:
                result += weight * file.array(target[name])
        return result

    matrix = world[index][None, :3]
    if "skin" in node and "JOINTS_0" in attributes:
        matrix = _skinning(file, file["skins"][node["skin"]], attributes, world)
    x, y, z, move = matrix.transpose(2, 0, 1)
    vertices = _combined(morphed("POSITION"), x, y, z) + move
    if "NORMAL" not in attributes or not (normals := morphed("NORMAL")).any():
        return vertices, None
    # The cofactors turn normals as the inverse transpose does, and exist at a scale of zero too.
    handed = np.copysign(1, np.sum(x * np.cross(y, z), axis=1, keepdims=True))
    return vertices, handed * _combined(normals, np.cross(y, z), np.cross(z, x), np.cross(x, y))


def _combined(amounts: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    return amounts[:, [0]] * x + amounts[:, [1]] * y + amounts[:, [2]] * z


def _skinning(
    file: GltfFile, skin: dict[str, Any], attributes: dict[str, int], world: np.ndarray
) -> np.ndarray:
    """(V, 3, 4) each vertex's blend of its joints' matrices."""
    joints = world[skin["joints"]]
    if "inverseBindMatrices" in skin:
        unbind = file.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        joints = joints @ unbind[: len(joints)]
    blend: Any = 0
    for group in count():
        if f"JOINTS_{group}" not in attributes:
            break
        which, weights = (
            file.array(attributes[f"{name}_{group}"]) for name in ("JOINTS", "WEIGHTS")
        )
        for column in range(which.shape[1]):
            chosen = joints.take(which[:, column].astype(int), axis=0, mode="clip")
            blend = blend + weights[:, column, None, None] * chosen
    total = blend[:, 3:, 3:]  # of the weights, which files often leave short of 1
    return np.where(total > 0, blend / total, joints[0])[:, :3]
