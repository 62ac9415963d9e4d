"""A flight as glTF: a node for each Orn under one for its tribe, the scenery and the camera."""

import json
import struct
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orndroids.base import __version__
from orndroids.export.bodies import LOOK, POSES, BodyCatalogue, Colour, Surface
from orndroids.export.plan import Export, Sample, check_size
from orndroids.export.scenery import ABSENT, ASPECT, Lens, Placements, Scenery, lens

_COMPONENTS = {"uint8": 5121, "int16": 5122, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 2: "VEC2"}
_VERTICES, _INDICES = 34962, 34963
_POINTER = "KHR_animation_pointer"

_POSE = np.dtype(
    [
        ("frame", "i4"),
        ("id", "i8"),
        ("tribe", "i4"),
        *LOOK.descr,
        ("flew", "?"),
        ("position", "f4", 3),
        ("velocity", "f4", 3),
        ("rotation", "i2", 4),
    ]
)
_INT16_ONE = 32767  # A rotation's numbers are stored as fractions of this.

# An Orn that wraps, dies or is scattered flies on for the first of these shares of a frame. By the
# second it is in its new place, and so is one that is born. Common frame rates fall in no such gap.
_LEAVES, _ARRIVES = 0.92, 0.94


class _Document:
    """A glTF document's lists and its one buffer. Methods return the index of what they add."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = defaultdict(list)
        self._channels: list[dict[str, Any]] = []
        self._samplers: list[dict[str, Any]] = []
        self._keys: list[bytes] = []  # Those of all animations share the first view.
        self._key_bytes = 0
        self._views: list[tuple[bytes, dict[str, int]]] = []
        self._known: dict[Any, Any] = {}

    def add(self, kind: str, **entry: Any) -> int:
        """Append to one of the lists, such as "nodes"."""
        self.lists[kind].append(entry)
        return len(self.lists[kind]) - 1

    def material(self, surface: Surface, colour: Colour) -> int:
        """A new matt material for a surface."""
        paint = {"baseColorFactor": [*colour, 1], "metallicFactor": 0, "roughnessFactor": 0.6}
        if surface.texture is not None:
            paint["baseColorTexture"] = {"index": self._once(self._texture, surface)}
        name = f"paint_{len(self.lists['materials'])}"  # Blender needs one to animate it.
        entry: dict[str, Any] = {"name": name, "pbrMetallicRoughness": paint}
        if surface.has_holes:
            entry["alphaMode"] = "MASK"
        if surface.two_sided:
            entry["doubleSided"] = True
        return self.add("materials", **entry)

    def mesh(
        self, name: str, surfaces: list[Surface], colour: int = 0, tinted: int | None = None
    ) -> int:
        """A mesh for an Orn of a packed colour. `tinted` overrides the tinted parts' material."""
        parts = []
        for surface in surfaces:
            if surface.tint and tinted is not None:
                material = tinted
            else:
                material = self._once(self.material, surface, surface.painted(colour))
            parts.append((surface, material))
        return self._once(self._mesh, name, tuple(parts))

    def _once(self, make: Callable[..., Any], *arguments: Any) -> Any:
        """Call a method only the first time that it gets these arguments."""
        key = make.__name__, arguments
        if key not in self._known:
            self._known[key] = make(*arguments)
        return self._known[key]

    def _mesh(self, name: str, parts: tuple[tuple[Surface, int], ...]) -> int:
        primitives = [self._once(self._primitive, each) | {"material": n} for each, n in parts]
        return self.add("meshes", name=name, primitives=primitives)

    def _primitive(self, surface: Surface) -> dict[str, Any]:
        """Each pose but the first is a morph target."""

        def attributes(**columns: NDArray | None) -> dict[str, int]:
            return {
                name: self._array(values.astype("f4"), _VERTICES, bounded=name == "POSITION")
                for name, values in columns.items()
                if values is not None
            }

        points, normals = surface.points[0], surface.normals[0]
        paint = {"COLOR_0": surface.shades, "TEXCOORD_0": surface.uv}
        targets = [
            attributes(POSITION=pose - points, NORMAL=turn - normals)
            for pose, turn in zip(surface.points[1:], surface.normals[1:], strict=True)
        ]
        primitive: dict[str, Any] = {
            "attributes": attributes(POSITION=points, NORMAL=normals, **paint),
            "indices": self._array(surface.triangles.ravel(), _INDICES),
        }
        if targets:
            primitive["targets"] = targets
        return primitive

    def _texture(self, surface: Surface) -> int:
        self._views.append((surface.png(), {}))
        image = self.add("images", bufferView=len(self._views), mimeType="image/png")
        return self.add("textures", source=image)

    def _times(self, times: bytes) -> int:
        return self._array(np.frombuffer(times, "f4"), bounded=True)

    def animate(
        self, target: tuple[int, str] | str, times: NDArray, values: NDArray, step: bool = False
    ) -> None:
        """Key a node's property, or what a JSON pointer names. Integer values are normalised."""
        keys = self._once(self._times, times.astype("f4").tobytes())
        sampler: dict[str, Any] = {"input": keys, "output": self._array(values)}
        if isinstance(target, str):
            aim = {"path": "pointer", "extensions": {_POINTER: {"pointer": target}}}
            self.lists["extensionsUsed"] = [_POINTER]
        else:
            aim = {"node": target[0], "path": target[1]}  # type: ignore[dict-item]
        if step:
            sampler["interpolation"] = "STEP"
        self._channels.append({"sampler": len(self._samplers), "target": aim})
        self._samplers.append(sampler)

    def _array(self, values: NDArray, target: int | None = None, bounded: bool = False) -> int:
        """Add an accessor. With no `target` its values are an animation's keys."""
        columns = values.reshape(len(values), -1)
        entry: dict[str, Any] = {"bufferView": 0}
        if target:
            self._views.append((values.tobytes(), {"target": target}))
            entry["bufferView"] = len(self._views)
        else:
            entry["byteOffset"] = self._key_bytes
            self._keys.append(_padded(values.tobytes()))
            self._key_bytes += len(self._keys[-1])
        if values.dtype.itemsize < 4:
            entry["normalized"] = True
        if bounded:
            entry |= {"min": columns.min(axis=0).tolist(), "max": columns.max(axis=0).tolist()}
        kind = {"componentType": _COMPONENTS[values.dtype.name], "type": _TYPES[columns.shape[1]]}
        return self.add("accessors", **entry, **kind, count=len(values))

    def save(self, path: Path, name: str, roots: list[int]) -> None:
        """Write the file, with one scene and one animation."""
        views = [(b"".join(self._keys) or bytes(4), {}), *self._views]
        ends = np.cumsum([len(_padded(data)) for data, _ in views]).tolist()
        document = {
            "asset": {"version": "2.0", "generator": f"Orndroids {__version__}"},
            "scene": 0,
            "scenes": [{"name": name, "nodes": roots}],
            "buffers": [{"byteLength": ends[-1]}],
            "bufferViews": [
                {"buffer": 0, "byteOffset": start, "byteLength": len(data), **more}
                for (data, more), start in zip(views, [0, *ends], strict=False)
            ],
            **self.lists,
        }
        if self._channels:
            animation = {"name": "flight", "channels": self._channels, "samplers": self._samplers}
            document["animations"] = [animation]
        text = _padded(json.dumps(document, separators=(",", ":")).encode(), b" ")
        with path.open("wb") as file:
            file.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + ends[-1]))
            file.write(struct.pack("<I4s", len(text), b"JSON") + text)
            file.write(struct.pack("<I4s", ends[-1], b"BIN"))
            file.writelines(_padded(data) for data, _ in views)


class GlbWriter:
    """Collects samples, and saves them as a .glb file.

    An Orn has a scale of 0 before its birth, after its death, and for the instant of a jump.
    """

    def __init__(self, export: Export, name: str) -> None:
        self._export, self._name = export, name
        self._bodies = BodyCatalogue()
        self._poses: list[NDArray] = []
        self._lenses: list[Lens] = []
        self._scenery = Scenery()
        self._placements: list[Placements] = []
        self._tribes: dict[int, str] = {}

    def add(self, sample: Sample) -> None:
        frame = sample.frame
        self._placements.append(self._scenery.placements(frame.stage))
        self._tribes |= {index: tribe.name for index, tribe in enumerate(frame.stage.tribes)}
        poses = np.zeros(len(frame.id), _POSE)
        for name in ("id", "tribe", "position", "velocity"):
            poses[name] = getattr(frame, name)
        poses["frame"], poses["flew"] = len(self._poses), sample.before >= 0
        poses[list(LOOK.names or ())] = self._bodies.looks(frame)
        poses["rotation"] = np.rint(frame.orientation.clip(-1, 1) * _INT16_ONE)
        self._poses.append(poses)
        self._lenses.append(lens(sample.camera))

    def save(self, path: Path, frames: int) -> None:
        gltf, poses = _Document(), np.concatenate(self._poses[:frames])
        # An Orn has a node for each body and each tribe that it has had.
        node_keys = np.stack([poses["body"], poses["tribe"], poses["id"]])
        order = np.lexsort(node_keys)
        starts = np.flatnonzero(np.diff(node_keys[:, order]).any(axis=0)) + 1
        check_size(self._export.path, len(starts) + 1, 0)
        members = defaultdict(list)
        if len(order):
            for track in np.split(order, starts):
                members[poses["tribe"][track[0]]].append(self._orn(gltf, poses[track], frames))
        roots = [
            gltf.add("nodes", name=name, children=members[tribe])
            for tribe, name in self._tribes.items()
            if members[tribe]
        ]
        props = [self._prop(gltf, name, frames) for name in self._scenery.surfaces]
        if props:
            roots.append(gltf.add("nodes", name="Scenery", children=props))
        roots.append(_camera(gltf, self._lenses[:frames], self._export.fps))
        gltf.save(path, self._name, roots)

    def _orn(self, gltf: _Document, track: NDArray, frames: int) -> int:
        """Add a node for one Orn's poses in one body, and animate it."""
        fps, first, colours = self._export.fps, track[0], track["colour"]
        recoloured = np.flatnonzero(np.append(True, colours[1:] != colours[:-1]))
        name, surfaces = self._bodies.made[first["body"]]
        material = None
        tinted = next((each for each in surfaces if each.tint), None)
        if tinted and len(recoloured) > 1:
            paints = [tinted.painted(each) for each in colours[recoloured]]
            # Blender's importer fails on a changing colour over a texture or vertex colours.
            surfaces = [each.plain if each is tinted else each for each in surfaces]
            material = gltf.material(tinted.plain, paints[0])
            pointer = f"/materials/{material}/pbrMetallicRoughness/baseColorFactor"
            opaque = np.insert(np.array(paints, "f4"), 3, 1, axis=1)
            gltf.animate(pointer, track["frame"][recoloured] / fps, opaque, step=True)
        node = gltf.add(
            "nodes",
            name=f"Orn {first['id']}",
            mesh=gltf.mesh(name, surfaces, first["colour"], material),
            translation=_rounded(first["position"]),
            rotation=_rounded(first["rotation"] / _INT16_ONE),
            scale=_rounded(np.full(3, 0 if first["frame"] else first["length"])),
        )
        if frames == 1:
            return node
        rows, shifts, shown = _keys(track, frames)
        keys, times = track[rows], (track["frame"][rows] + shifts) / fps
        positions = keys["position"] + keys["velocity"] * (shifts[:, None] / fps)
        gltf.animate((node, "translation"), times, positions.astype("f4"))
        gltf.animate((node, "rotation"), times, keys["rotation"])
        if len(surfaces[0].points) > 1:
            gltf.animate((node, "weights"), times, _weights(keys).ravel())
        sizes = np.where(shown, keys["length"], 0)
        if first["frame"]:
            times, sizes = np.append(0, times), np.append(0, sizes)
        resized = np.flatnonzero(np.diff(sizes, prepend=-1))
        if len(resized) > 1:
            scales = sizes[resized, None].repeat(3, 1).astype("f4")
            gltf.animate((node, "scale"), times[resized], scales, step=True)
        return node

    def _prop(self, gltf: _Document, name: str, frames: int) -> int:
        track = [placements.get(name, ABSENT) for placements in self._placements[:frames]]
        centres, rotations, scales = zip(*track, strict=True)
        node = gltf.add("nodes", name=name, mesh=gltf.mesh(name, [self._scenery.surfaces[name]]))
        _move(gltf, node, self._export.fps, translation=centres, rotation=rotations, scale=scales)
        return node


def _padded(data: bytes, filler: bytes = b"\0") -> bytes:
    return data + filler * (-len(data) % 4)


def _keys(track: NDArray, frames: int) -> tuple[NDArray, NDArray, NDArray]:
    """For each key: its row of the track, how many frames later it is, and whether the Orn shows.

    Each unbroken stretch of flight gets one more key at either end, but for the export's own ends.
    """
    joined = np.append(False, track["flew"][1:] & (np.diff(track["frame"]) == 1))
    arrives = ~joined & (track["frame"] > 0)
    leaves = ~np.roll(joined, -1) & (track["frame"] < frames - 1)
    rows, kinds = np.nonzero(np.column_stack([arrives, np.ones_like(joined), leaves]))
    return rows, np.array([_ARRIVES - 1, 0, _LEAVES])[kinds], kinds < 2


def _weights(keys: NDArray) -> NDArray[np.uint8]:
    """(K, POSES) how much of each morph target shows: the two on either side of the phase."""
    apart = (keys["phase"][:, None] * POSES - np.arange(POSES) + 1) % POSES - 1
    return np.rint(255 * keys["moving"][:, None] * (1 - abs(apart)).clip(0)).astype(np.uint8)


def _camera(gltf: _Document, lenses: list[Lens], fps: float) -> int:
    eyes, rotations, fovs, nears, fars = (np.array(each) for each in zip(*lenses, strict=True))
    view = {"yfov": fovs[0], "aspectRatio": ASPECT, "znear": nears.min(), "zfar": fars.max()}
    camera = gltf.add("cameras", type="perspective", perspective=view)
    node = gltf.add("nodes", name="Camera", camera=camera)
    _move(gltf, node, fps, translation=eyes, rotation=rotations)
    _key_if_changing(gltf, f"/cameras/{camera}/perspective/yfov", fovs, fps)
    return node


def _move(gltf: _Document, node: int, fps: float, **tracks: ArrayLike) -> None:
    """Give a node the value of each property for each frame."""
    for name, track in tracks.items():
        values = np.array(track, float)
        if name == "rotation":  # Of q and -q, take the nearer to the last, for the short way round.
            flips = np.copysign(1, np.einsum("ij,ij->i", values[1:], values[:-1]))
            values[1:] *= flips.cumprod()[:, None]
        gltf.lists["nodes"][node][name] = values[0].tolist()
        _key_if_changing(gltf, (node, name), values, fps)


def _key_if_changing(
    gltf: _Document, target: tuple[int, str] | str, values: NDArray, fps: float
) -> None:
    if np.ptp(values, axis=0).max() > 1e-6:
        gltf.animate(target, np.arange(len(values)) / fps, values.astype("f4"))


def _rounded(values: NDArray) -> list[float]:
    """Six digits do for a node's place at rest, since its keys give it exactly."""
    return [float(f"{value:.6g}") for value in values]
