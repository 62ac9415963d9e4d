"""The meshes of a glTF 2.0 or GLB file, posed by their nodes, skins and morph targets.

trimesh reads no animation, and a skin needs the file's own order of vertices.
"""

from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from orndroids.models.asset import Asset, Part, Pose, join
from orndroids.models.folder import Folder
from orndroids.models.gltf_animation import (
    Animation,
    Values,
    descend,
    instance_count,
    instance_matrices,
    world_matrices,
)
from orndroids.models.gltf_file import GltfFile, compressed
from orndroids.models.gltf_materials import Materials
from orndroids.models.limits import MAX_VERTICES, check_count

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_DRACO = "KHR_draco_mesh_compression"


class _Primitive(NamedTuple):
    """One that has triangles, as one node draws it."""

    node: int
    json: dict[str, Any]
    faces: np.ndarray  # (F, 3) of one copy
    instances: np.ndarray  # (copies, 4, 4)


def read_gltf(data: bytes, folder: Folder) -> Asset:
    """The file's default scene, with a clip for each animation."""
    file = GltfFile(data, folder)
    children = {child for node in file["nodes"] for child in node.get("children", [])}
    roots = [index for index in range(len(file["nodes"])) if index not in children]
    parents = descend(file, roots)  # A skin's joints may be outside the scene.
    if file["scenes"]:
        roots = file["scenes"][file.json.get("scene", 0)].get("nodes", [])
    primitives = _primitives(file, _visible(file, descend(file, roots)))

    def pose(values: Values) -> Pose:
        world = world_matrices(file, parents, values)
        return [_posed(file, primitive, world, values) for primitive in primitives]

    parts, materials, world = [], Materials(file), world_matrices(file, parents, {})
    for primitive, (vertices, normals) in zip(primitives, pose({}), strict=True):
        parts.append(Part(vertices, _copied_faces(file, primitive, world, len(vertices)), normals))
        materials.paint(parts[-1], primitive.json, len(primitive.instances))

    clips: dict[str, Any] = {}
    for number, each in enumerate(file["animations"], 1):
        animation, name = Animation(file, each), str(each.get("name") or number)
        if 0 < animation.seconds < np.inf:
            posing = partial(lambda animation, seconds: pose(animation.at(seconds)), animation)
            clips[f"{name} {number}" if name in clips else name] = animation.seconds, posing
    return join(parts, clips)


def _visible(file: GltfFile, parents: dict[int, int | None]) -> list[int]:
    """The nodes that are not hidden, and have no hidden ancestor."""
    shown: dict[int | None, bool] = {None: True}
    for index, parent in parents.items():
        extension = file["nodes"][index].get("extensions", {}).get("KHR_node_visibility", {})
        shown[index] = shown[parent] and extension.get("visible", True)
    return [index for index in parents if shown[index]]


def _primitives(file: GltfFile, nodes: list[int]) -> list[_Primitive]:
    found, triangles, vertices = [], 0, 0
    for index in nodes:
        node = file["nodes"][index]
        if "mesh" not in node or not (copies := instance_count(file, node)):
            continue
        for primitive in file["meshes"][node["mesh"]]["primitives"]:
            mode, position = (
                primitive.get("mode", _TRIANGLES),
                primitive["attributes"].get("POSITION"),
            )
            if mode not in (_TRIANGLES, _STRIP, _FAN) or position is None:
                continue
            accessor = file["accessors"][position]
            if _DRACO in primitive.get("extensions", {}) and "bufferView" not in accessor:
                raise compressed(_DRACO)
            vertices += copies * len(file.array(position))
            check_count(vertices, MAX_VERTICES, "vertices")
            corners = np.arange(accessor["count"])
            if "indices" in primitive:
                corners = file.array(primitive["indices"])[:, 0]
            faces = _faces(corners, mode)
            found.append((index, primitive, faces))
            triangles += copies * len(faces)
            file.folder.limits.check(triangles, parts=len(found))
    return [_Primitive(*each, instance_matrices(file, file["nodes"][each[0]])) for each in found]


def _faces(corners: np.ndarray, mode: int) -> np.ndarray:
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    i = np.arange(len(corners) - 2)
    rows = (i, i + 1 + i % 2, i + 2 - i % 2) if mode == _STRIP else (i + 1, i + 2, 0 * i)
    return corners[np.stack(rows, axis=1)]


def _copied_faces(
    file: GltfFile, primitive: _Primitive, world: np.ndarray, vertices: int
) -> np.ndarray:
    """The faces of all the copies, among which so many vertices are shared out evenly."""
    node, _, faces, instances = primitive
    each = vertices // len(instances)
    mirrored = (np.linalg.det(world[node] @ instances) < 0) & ("skin" not in file["nodes"][node])
    copies = np.where(mirrored[:, None, None], faces[:, ::-1], faces)
    return (copies + each * np.arange(len(instances))[:, None, None]).reshape(-1, 3)


def _posed(
    file: GltfFile, primitive: _Primitive, world: np.ndarray, values: Values
) -> tuple[np.ndarray, np.ndarray | None]:
    """The vertices and normals of each copy: morphed, and then skinned or carried by its node."""
    index, attributes = primitive.node, primitive.json["attributes"]
    node = file["nodes"][index]
    at_rest = node.get("weights") or file["meshes"][node["mesh"]].get("weights", [])
    weights = values.get((index, "weights"), at_rest)

    def morphed(name: str) -> np.ndarray:
        result = file.array(attributes[name]).astype(float)
        for weight, target in zip(weights, primitive.json.get("targets", []), strict=False):
            if weight and name in target:
                result += weight * file.array(target[name])
        return result

    # (copies, 1 or V, 3, 4)
    matrix = (world[index] @ primitive.instances)[:, None, :3]
    if "skin" in node and "JOINTS_0" in attributes:
        skinning = _skinning(file, file["skins"][node["skin"]], attributes, world)
        matrix = primitive.instances[:, None, :3] @ skinning
    x, y, z, move = np.moveaxis(matrix, 3, 0)
    vertices = (_combined(morphed("POSITION"), x, y, z) + move).reshape(-1, 3)
    if "NORMAL" not in attributes or not (normals := morphed("NORMAL")).any():
        return vertices, None
    # The cofactors turn normals as the inverse transpose does, and exist at a scale of zero too.
    handed = np.copysign(1, np.sum(x * np.cross(y, z), axis=2, keepdims=True))
    normals = handed * _combined(normals, np.cross(y, z), np.cross(z, x), np.cross(x, y))
    return vertices, normals.reshape(-1, 3)


def _combined(amounts: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    return amounts[:, [0]] * x + amounts[:, [1]] * y + amounts[:, [2]] * z


def _skinning(
    file: GltfFile, skin: dict[str, Any], attributes: dict[str, int], world: np.ndarray
) -> np.ndarray:
    """(V, 4, 4) each vertex's blend of its joints' matrices."""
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
    return np.where(total > 0, blend / total, joints[0])
