"""Putting a binary glTF 2.0 file together."""

import json
import struct
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.core.version import __version__
from orndroids.export.surfaces import Colour, Surface

_COMPONENTS = {"uint8": 5121, "int16": 5122, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 2: "VEC2"}
_VERTICES, _INDICES = 34962, 34963
_POINTER = "KHR_animation_pointer"


class Gltf:
    """The document's lists and its one buffer. Each method returns the index of what it adds."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = defaultdict(list)
        self._animation: dict[str, list[Any]] = {"channels": [], "samplers": []}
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
        holes = {"alphaMode": "MASK"} if surface.has_holes else {}
        sides = {"doubleSided": True} if surface.two_sided else {}
        name = f"paint_{len(self.lists['materials'])}"  # Blender needs one to animate it.
        return self.add("materials", name=name, pbrMetallicRoughness=paint, **holes, **sides)

    def mesh(self, name: str, surfaces: list[Surface], colour: int = 0, tinted: int = -1) -> int:
        """Surfaces on an Orn of a packed colour. Those that take it may be given a material."""
        materials = [
            tinted
            if each.tint and tinted >= 0
            else self._once(self.material, each, each.painted(colour))
            for each in surfaces
        ]
        return self._once(self._mesh, name, *zip(surfaces, materials, strict=True))

    def _once(self, make: Callable[..., Any], *arguments: Any) -> Any:
        if (key := (make.__name__, *arguments)) not in self._known:
            self._known[key] = make(*arguments)
        return self._known[key]

    def _mesh(self, name: str, *parts: tuple[Surface, int]) -> int:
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

        (points, *posed), (normals, *turned) = surface.points, surface.normals
        paint = {"COLOR_0": surface.shades, "TEXCOORD_0": surface.uv}
        targets = [
            attributes(POSITION=pose - points, NORMAL=turn - normals)
            for pose, turn in zip(posed, turned, strict=True)
        ]
        return {
            "attributes": attributes(POSITION=points, NORMAL=normals, **paint),
            "indices": self._array(surface.triangles.ravel(), _INDICES),
        } | ({"targets": targets} if targets else {})

    def _texture(self, surface: Surface) -> int:
        self._views.append((surface.png(), {}))
        image = self.add("images", bufferView=len(self._views), mimeType="image/png")
        return self.add("textures", source=image)

    def _times(self, times: bytes) -> int:
        return self._array(np.frombuffer(times, "f4"), bounded=True)

    def animate(
        self, target: tuple[int, str] | str, times: NDArray, values: NDArray, step: bool = False
    ) -> None:
        """Key a node's property, or what a JSON pointer names. Whole numbers are fractions."""
        keys = self._once(self._times, times.astype("f4").tobytes())
        sampler: dict[str, Any] = {"input": keys, "output": self._array(values)}
        if isinstance(target, str):
            aim = {"path": "pointer", "extensions": {_POINTER: {"pointer": target}}}
            self.lists["extensionsUsed"] = [_POINTER]
        else:
            aim = {"node": target[0], "path": target[1]}  # type: ignore[dict-item]
        channels, samplers = self._animation.values()
        channels.append({"sampler": len(samplers), "target": aim})
        samplers.append(sampler | ({"interpolation": "STEP"} if step else {}))

    def _array(self, values: NDArray, target: int | None = None, bounded: bool = False) -> int:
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
        if self._animation["channels"]:
            document["animations"] = [{"name": "flight", **self._animation}]
        text = _padded(json.dumps(document, separators=(",", ":")).encode(), b" ")
        with path.open("wb") as file:
            file.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + ends[-1]))
            file.write(struct.pack("<I4s", len(text), b"JSON") + text)
            file.write(struct.pack("<I4s", ends[-1], b"BIN"))
            file.writelines(_padded(data) for data, _ in views)


def _padded(data: bytes, filler: bytes = b"\0") -> bytes:
    return data + filler * (-len(data) % 4)
