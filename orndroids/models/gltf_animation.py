"""The nodes of a glTF file: where they are at rest, and at any time in an animation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.orientation import rotate
from orndroids.models.gltf_file import GltfFile
from orndroids.models.limits import MAX_NODES, check_count

# Animated values by node and property: translation, rotation, scale or weights.
Values = dict[tuple[int, str], np.ndarray]
_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


@dataclass(frozen=True)
class Channel:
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
            eased = t * t * (3 - 2 * t)
            return a[1] + eased * (b[1] - a[1]) + span * t * (1 - t) * ((1 - t) * a[2] - t * b[0])
        if not self.rotation:
            return a + t * (b - a)
        # Spherical, the short way round. The length is put right where it is used.
        turns = np.arccos(min(abs(a @ b), 1)) / np.pi
        return (1 - t) * np.sinc((1 - t) * turns) * a + np.copysign(t, a @ b) * np.sinc(
            t * turns
        ) * b


class Animation:
    """The channels of one animation. Its time is counted from its first key."""

    def __init__(self, file: GltfFile, animation: dict[str, Any]) -> None:
        self._channels: dict[tuple[int, str], Channel] = {}
        for channel in animation.get("channels", []):
            target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
            if "node" in target and len(times := file.array(sampler["input"])[:, 0].astype(float)):
                kind = sampler.get("interpolation", "LINEAR")
                shape = (len(times), 3, -1) if kind == "CUBICSPLINE" else (len(times), -1)
                values = file.array(sampler["output"]).astype(float).reshape(shape)
                key = target["node"], target["path"]
                self._channels[key] = Channel(times, values, kind, key[1] == "rotation")
        self._start = min((each.times[0] for each in self._channels.values()), default=0)
        end = max((each.times[-1] for each in self._channels.values()), default=0)
        self.seconds = float(end - self._start)

    def at(self, seconds: float) -> Values:
        """Everything that it animates, so long after its start."""
        return {key: each.at(self._start + seconds) for key, each in self._channels.items()}


def descend(file: GltfFile, roots: list[int]) -> dict[int, int | None]:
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


def world_matrices(file: GltfFile, parents: dict[int, int | None], values: Values) -> np.ndarray:
    """(nodes, 4, 4) matrices that take each node's column vectors to the model's axes."""
    nodes = file["nodes"]
    move, turn, scale = (
        np.reshape(
            [values.get((index, name), node.get(name, rest)) for index, node in enumerate(nodes)],
            (len(nodes), len(rest)),
        )
        for name, rest in _AT_REST.items()
    )
    world = _matrices(move, turn, scale)
    for index, parent in parents.items():
        if "matrix" in nodes[index] and not any((index, name) in values for name in _AT_REST):
            world[index] = np.reshape(nodes[index]["matrix"], (4, 4)).T
        if parent is not None:
            world[index] = world[parent] @ world[index]
    return world


def _instancing(node: dict[str, Any]) -> dict[str, int]:
    return node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})


def instance_count(file: GltfFile, node: dict[str, Any]) -> int:
    """How many copies of its mesh a node draws. Most draw one."""
    return max((len(file.array(each)) for each in _instancing(node).values()), default=1)


def instance_matrices(file: GltfFile, node: dict[str, Any]) -> np.ndarray:
    """(copies, 4, 4) where they are, in the node's own axes."""
    if not (given := _instancing(node)):
        return np.eye(4)[None]
    copies = instance_count(file, node)
    move, turn, scale = (
        file.array(given[name.upper()]) if name.upper() in given else np.tile(rest, (copies, 1))
        for name, rest in _AT_REST.items()
    )
    return _matrices(move, turn, scale)


def _matrices(move: np.ndarray, turn: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """(N, 4, 4) from translations, quaternions and scales."""
    turn = turn.astype(float)[:, None]
    turn /= np.linalg.norm(turn, axis=2, keepdims=True).clip(1e-30)
    matrices = np.tile(np.eye(4), (len(move), 1, 1))
    matrices[:, :3, :3] = rotate(turn, np.eye(3)).mT * scale[:, None]
    matrices[:, :3, 3] = move
    return matrices
