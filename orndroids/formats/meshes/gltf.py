"""The meshes of a glTF 2.0 or GLB file, posed by their nodes, skins and morph targets.

trimesh reads no animation, and a skin needs the file's own order of vertices.
"""

from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.orientation import rotate
from orndroids.formats.meshes.asset import Asset, Part, Pose, join
from orndroids.formats.meshes.folder import MAX_NODES, MAX_VERTICES, Folder, check_count
from orndroids.formats.meshes.gltf_file import GltfFile, Materials, compression_error

# Animated values by node and property: translation, rotation, scale or weights.
_Values = dict[tuple[int, str], np.ndarray]
_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_DRACO = "KHR_draco_mesh_compression"


def read_gltf(data: bytes, folder: Folder) -> Asset:
    """The file's default scene, with a clip for each animation."""
    file = GltfFile(data, folder)
    children = {child for node in file["nodes"] for child in node.get("children", [])}
    roots = [index for index in range(len(file["nodes"])) if index not in children]
    parents = _descend(file, roots)  # A skin's joints may be outside the scene.
    if file["scenes"]:
        roots = file["scenes"][file.json.get("scene", 0)].get("nodes", [])
    primitives = _primitives(file, _visible(file, _descend(file, roots)))

    def pose(values: _Values) -> Pose:
        world = _world_matrices(file, parents, values)
        return [_posed(file, primitive, world, values) for primitive in primitives]

    parts, materials, world = [], Materials(file), _world_matrices(file, parents, {})
    for primitive, (vertices, normals) in zip(primitives, pose({}), strict=True):
        part = Part(vertices, _copied_faces(file, primitive, world, len(vertices)), normals)
        materials.paint(part, primitive.json, len(primitive.instances))
        parts.append(part)

    def pose_at(keyframes: _Keyframes, seconds: float) -> Pose:
        return pose(keyframes.at(seconds))

    clips: dict[str, Any] = {}
    for number, each in enumerate(file["animations"], 1):
        keyframes, name = _Keyframes(file, each), str(each.get("name") or number)
        if name in clips:
            name = f"{name} {number}"
        if 0 < keyframes.seconds < np.inf:
            clips[name] = keyframes.seconds, partial(pose_at, keyframes)
    return join(parts, clips)


# Triangles, and their vertices in a pose


class _Primitive(NamedTuple):
    """One of a mesh's primitives that has triangles, as one node draws it."""

    node: int
    json: dict[str, Any]
    faces: np.ndarray  # (F, 3) of one copy
    instances: np.ndarray  # (copies, 4, 4)


def _primitives(file: GltfFile, nodes: list[int]) -> list[_Primitive]:
    found, triangles, vertices = [], 0, 0
    for index in nodes:
        node = file["nodes"][index]
        copies = _instance_count(file, node) if "mesh" in node else 0
        if not copies:
            continue
        for primitive in file["meshes"][node["mesh"]]["primitives"]:
            mode = primitive.get("mode", _TRIANGLES)
            position = primitive["attributes"].get("POSITION")
            if mode not in (_TRIANGLES, _STRIP, _FAN) or position is None:
                continue
            accessor = file["accessors"][position]
            if _DRACO in primitive.get("extensions", {}) and "bufferView" not in accessor:
                raise compression_error(_DRACO)
            vertices += copies * len(file.array(position))
            check_count(vertices, MAX_VERTICES, "vertices")
            corners = np.arange(accessor["count"])
            if "indices" in primitive:
                corners = file.array(primitive["indices"])[:, 0]
            faces = _faces(corners, mode)
            found.append((index, primitive, faces))
            triangles += copies * len(faces)
            file.folder.limits.check(triangles, parts=len(found))
    # The copies' matrices are made last, once the limits have been checked.
    return [
        _Primitive(index, primitive, faces, _instance_matrices(file, file["nodes"][index]))
        for index, primitive, faces in found
    ]


def _faces(corners: np.ndarray, mode: int) -> np.ndarray:
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    i = np.arange(len(corners) - 2)
    if mode == _FAN:
        return corners[np.column_stack([i + 1, i + 2, np.zeros_like(i)])]
    # In a strip, every other triangle is reversed, so that all face the same way.
    return corners[np.column_stack([i, i + 1 + i % 2, i + 2 - i % 2])]


def _copied_faces(
    file: GltfFile, primitive: _Primitive, world: np.ndarray, vertices: int
) -> np.ndarray:
    """The faces of all the copies, given how many vertices they have together."""
    node, _, faces, instances = primitive
    each = vertices // len(instances)
    mirrored = (np.linalg.det(world[node] @ instances) < 0) & ("skin" not in file["nodes"][node])
    copies = np.where(mirrored[:, None, None], faces[:, ::-1], faces)
    return (copies + each * np.arange(len(instances))[:, None, None]).reshape(-1, 3)


def _posed(
    file: GltfFile, primitive: _Primitive, world: np.ndarray, values: _Values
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
    normals = morphed("NORMAL") if "NORMAL" in attributes else np.zeros(0)
    if not normals.any():
        return vertices, None
    # The cofactors turn normals as the inverse transpose does, and exist at a scale of zero too.
    handed = np.copysign(1, np.sum(x * np.cross(y, z), axis=2, keepdims=True))
    normals = handed * _combined(normals, np.cross(y, z), np.cross(z, x), np.cross(x, y))
    return vertices, normals.reshape(-1, 3)


def _combined(amounts: np.ndarray, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """(V, 3) vectors in the axes x, y and z."""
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
        which = file.array(attributes[f"JOINTS_{group}"])
        weights = file.array(attributes[f"WEIGHTS_{group}"])
        for column in range(which.shape[1]):
            chosen = joints.take(which[:, column].astype(int), axis=0, mode="clip")
            blend = blend + weights[:, column, None, None] * chosen
    total = blend[:, 3:, 3:]  # of the weights, which files often leave short of 1
    return np.where(total > 0, blend / total, joints[0])


# Nodes, and their copies


def _descend(file: GltfFile, roots: list[int]) -> dict[int, int | None]:
    """The parent of each node under `roots`, with parents before their children."""
    check_count(len(file["nodes"]), MAX_NODES, "nodes")
    parents: dict[int, int | None] = dict.fromkeys(roots)
    queue = list(parents)
    for node in queue:
        for child in file["nodes"][node].get("children", []):
            if child in parents:
                raise InputError("its nodes form a loop, or share a child. Export it again.")
            parents[child] = node
            queue.append(child)
    return parents


def _visible(file: GltfFile, parents: dict[int, int | None]) -> list[int]:
    """The nodes that are not hidden, and have no hidden ancestor."""
    shown: dict[int | None, bool] = {None: True}
    for index, parent in parents.items():
        extension = file["nodes"][index].get("extensions", {}).get("KHR_node_visibility", {})
        shown[index] = shown[parent] and extension.get("visible", True)
    return [index for index in parents if shown[index]]


def _world_matrices(file: GltfFile, parents: dict[int, int | None], values: _Values) -> np.ndarray:
    """(nodes, 4, 4) matrices that take each node's column vectors to the file's axes."""
    nodes = file["nodes"]

    def of_every_node(name: str) -> np.ndarray:
        default = _AT_REST[name]
        found = [values.get((at, name), node.get(name, default)) for at, node in enumerate(nodes)]
        return np.reshape(found, (len(nodes), len(default)))

    world = _matrices(
        of_every_node("translation"), of_every_node("rotation"), of_every_node("scale")
    )
    for index, parent in parents.items():
        if "matrix" in nodes[index] and not any((index, name) in values for name in _AT_REST):
            world[index] = np.reshape(nodes[index]["matrix"], (4, 4)).T
        if parent is not None:
            world[index] = world[parent] @ world[index]
    return world


def _instancing(node: dict[str, Any]) -> dict[str, int]:
    return node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})


def _instance_count(file: GltfFile, node: dict[str, Any]) -> int:
    """How many copies of its mesh a node draws. Most draw one."""
    return max((len(file.array(each)) for each in _instancing(node).values()), default=1)


def _instance_matrices(file: GltfFile, node: dict[str, Any]) -> np.ndarray:
    """(copies, 4, 4) where a node's copies are, in its own axes."""
    given = _instancing(node)
    if not given:
        return np.eye(4)[None]

    def of_every_copy(name: str) -> np.ndarray:
        if name.upper() in given:
            return file.array(given[name.upper()])
        return np.tile(_AT_REST[name], (_instance_count(file, node), 1))

    return _matrices(
        of_every_copy("translation"), of_every_copy("rotation"), of_every_copy("scale")
    )


def _matrices(move: np.ndarray, turn: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """(N, 4, 4) from translations, quaternions and scales."""
    turn = turn.astype(float)[:, None]
    turn /= np.linalg.norm(turn, axis=2, keepdims=True).clip(1e-30)
    matrices = np.tile(np.eye(4), (len(move), 1, 1))
    matrices[:, :3, :3] = rotate(turn, np.eye(3)).mT * scale[:, None]
    matrices[:, :3, 3] = move
    return matrices


# Animations


@dataclass(frozen=True)
class _Channel:
    """The keyframes of one property."""

    times: np.ndarray  # (K,)
    values: np.ndarray  # (K, width), or (K, 3, width) between the tangents of a spline
    interpolation: str
    rotation: bool

    def at(self, time: float) -> np.ndarray:
        """The value at a time. Before the first key and after the last, it holds."""
        after = int(np.searchsorted(self.times, time, "right"))
        before, after = max(after - 1, 0), min(after, len(self.times) - 1)
        span = self.times[after] - self.times[before]
        t = (time - self.times[before]) / span if span > 0 and self.interpolation != "STEP" else 0
        a, b = self.values[before], self.values[after]
        if self.interpolation == "CUBICSPLINE":
            (_, start, leaving), (arriving, end, _) = a, b
            eased = t * t * (3 - 2 * t)
            bend = span * t * (1 - t) * ((1 - t) * leaving - t * arriving)
            return start + eased * (end - start) + bend
        if not self.rotation:
            return a + t * (b - a)
        # Spherical interpolation, the short way round. `_matrices` normalises the result.
        turns = np.arccos(min(abs(a @ b), 1)) / np.pi
        weight_of_a = (1 - t) * np.sinc((1 - t) * turns)
        weight_of_b = np.copysign(t, a @ b) * np.sinc(t * turns)
        return weight_of_a * a + weight_of_b * b


class _Keyframes:
    """The channels of one animation. Its time is counted from its first key."""

    def __init__(self, file: GltfFile, animation: dict[str, Any]) -> None:
        self._channels: dict[tuple[int, str], _Channel] = {}
        for channel in animation.get("channels", []):
            target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
            if "node" not in target:
                continue
            times = file.array(sampler["input"])[:, 0].astype(float)
            if not len(times):
                continue
            kind = sampler.get("interpolation", "LINEAR")
            shape = (len(times), 3, -1) if kind == "CUBICSPLINE" else (len(times), -1)
            values = file.array(sampler["output"]).astype(float).reshape(shape)
            node, name = target["node"], target["path"]
            self._channels[node, name] = _Channel(times, values, kind, name == "rotation")
        self._start = min((each.times[0] for each in self._channels.values()), default=0)
        end = max((each.times[-1] for each in self._channels.values()), default=0)
        self.seconds = float(end - self._start)

    def at(self, seconds: float) -> _Values:
        """Everything that it animates, some seconds after its start."""
        return {key: each.at(self._start + seconds) for key, each in self._channels.items()}
