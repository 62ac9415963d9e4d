"""The container of glTF 2.0 and GLB: its JSON, its accessors' arrays, and its materials."""

import base64
import json
import struct
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar
from urllib.parse import unquote

import numpy as np
from PIL import Image

from orndroids.base.colours import to_srgb
from orndroids.base.errors import InputError
from orndroids.base.files import decode
from orndroids.formats.meshes.asset import CLEAR, Part
from orndroids.formats.meshes.atlas import Texture, Wrap
from orndroids.formats.meshes.folder import MAX_BYTES, MAX_VERTICES, Folder, check_count, with_holes

_Read = TypeVar("_Read")
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_COMPRESSIONS = {
    "KHR_draco_mesh_compression": "Draco",
    "EXT_meshopt_compression": "meshopt",
    "KHR_meshopt_compression": "meshopt",
    "KHR_texture_basisu": "Basis Universal (KTX2)",
}
_EXTENSIONS = {
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    # The scene lights every mesh, so these two change nothing.
    "KHR_lights_punctual",
    "KHR_materials_unlit",
}

_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
_NEAREST = 9728
_BLACK = 0.02  # in linear light


class GltfFile:
    """`file["nodes"]` is a list from the JSON, and `file.array(index)` an accessor's values."""

    def __init__(self, data: bytes, folder: Folder) -> None:
        self.folder = folder
        self._binary = b""
        if data.startswith(b"glTF"):
            version, _, length = struct.unpack_from("<3I", data, 4)
            data, self._binary = data[20 : 20 + length], data[28 + length :]
            _check_version(version)
        self.json: dict[str, Any] = _parsed(decode(data).rstrip("\0"))
        _check_version(self.json.get("asset", {}).get("version", 1))
        for name in self["extensionsRequired"]:
            if name in _COMPRESSIONS:
                raise compression_error(name)
            if name not in _EXTENSIONS:
                raise InputError(
                    f"it requires the extension {name[:80]}, which Orndroids cannot read. "
                    "Export it again without that."
                )
        self._numbers = 0
        self.array = cache(self._array)
        self._buffer = cache(self._read_buffer)

    def __getitem__(self, kind: str) -> list[Any]:
        return self.json.get(kind, [])

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view."""
        view = self["bufferViews"][index]
        start = view.get("byteOffset", 0)
        return self._buffer(view["buffer"])[start : start + view["byteLength"]]

    def _read_buffer(self, index: int) -> memoryview:
        buffer = self["buffers"][index]
        if "uri" not in buffer:
            return memoryview(self._binary)
        return memoryview(_fetch(buffer["uri"], self.folder.referred))

    def _array(self, index: int) -> np.ndarray:
        """(count, width) values. Normalized integers become fractions."""
        accessor = self["accessors"][index]
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        check_count(count, MAX_VERTICES, "vertices")
        # Accessors can share their bytes or have none, so the file's size does not bound them.
        self._numbers += max(count, 0) * width
        check_count(self._numbers, MAX_BYTES // 2, "numbers")
        kind = np.dtype(_TYPES[accessor["componentType"]])
        values = np.zeros((count, width), kind)
        if "bufferView" in accessor:
            values[:] = self._strided(accessor, kind, count, width)
        if sparse := accessor.get("sparse"):
            indices, changed = sparse["indices"], sparse["count"]
            rows = self._strided(indices, np.dtype(_TYPES[indices["componentType"]]), changed, 1)
            values[rows[:, 0]] = self._strided(sparse["values"], kind, changed, width)
        if accessor.get("normalized") and kind.kind != "f":
            return np.maximum(values / np.float32(np.iinfo(kind).max), -1)
        return values

    def _strided(self, where: dict[str, Any], kind: np.dtype, count: int, width: int) -> np.ndarray:
        index = where["bufferView"]
        stride = self["bufferViews"][index].get("byteStride") or width * kind.itemsize
        start, data = where.get("byteOffset", 0), self.view(index)
        end = start + (count - 1) * stride + width * kind.itemsize
        if min(stride, start) < 0 or end > len(data):
            raise InputError("its data is cut short. Copy it or export it again.")
        return np.ndarray((count, width), kind, data, start, (stride, kind.itemsize))


def compression_error(extension: str) -> InputError:
    return InputError(
        f"it is compressed with {_COMPRESSIONS[extension]}, which Orndroids cannot read. "
        "Export it again without compression."
    )


def _fetch(uri: str, read: Callable[[str], _Read]) -> bytes | _Read:
    """The bytes that a URI holds, or what `read` makes of the file's name that it gives."""
    if uri.startswith("data:"):
        return base64.b64decode(unquote(uri.partition(",")[2]) + "==")
    return read(unquote(uri))


def _parsed(text: str) -> Any:
    def number(digits: str) -> float:
        """glTF lets an index or a count be written as 3.0."""
        value = float(digits)
        return int(value) if value.is_integer() and abs(value) < 2**31 else value

    try:
        return json.loads(text, parse_float=number)
    except json.JSONDecodeError as error:
        raise InputError(
            f"it is damaged, or is not glTF: its JSON goes wrong at line {error.lineno}, "
            f"column {error.colno}. Export it again."
        ) from None


def _check_version(version: object) -> None:
    if not str(version).startswith("2"):
        raise InputError("only glTF 2.0 can be read, and this is not. Export it again as 2.0.")


class Materials:
    """Gives parts their materials. Each picture is decoded once."""

    def __init__(self, file: GltfFile) -> None:
        self._file = file
        self._picture = cache(self._read_picture)
        self._texture = cache(self._make_texture)

    def paint(self, part: Part, primitive: dict[str, Any], copies: int) -> None:
        """Give a part its primitive's colours, texture and transparency, for each copy."""
        file, attributes = self._file, primitive["attributes"]
        material = file["materials"][primitive["material"]] if "material" in primitive else {}
        glossy = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
        metallic = material.get("pbrMetallicRoughness", {})
        factor = metallic.get("baseColorFactor") or glossy.get("diffuseFactor")
        base = metallic.get("baseColorTexture") or glossy.get("diffuseTexture")
        part.two_sided = bool(material.get("doubleSided"))

        def column(name: str) -> np.ndarray:
            return np.tile(file.array(attributes[name]), (copies, 1))

        rgba = np.ones((len(part.vertices), 4))
        if factor:
            rgba[:, : len(factor)] = factor
        if "COLOR_0" in attributes:
            colours = column("COLOR_0")
            rgba[:, : colours.shape[1]] *= colours
        light, alpha = rgba[:, :3], rgba[:, 3]
        use = base  # the texture that is drawn

        # Scans and cartoons are often black, with all their colour in what they give off.
        glow, glow_map = _emission(material), material.get("emissiveTexture")
        if glow.any() and light.max(initial=0) < _BLACK:
            light, use = light + glow, glow_map or base
        elif not base and not glow_map:
            light = light + glow
        if factor or "COLOR_0" in attributes:
            part.colours = to_srgb(light)

        mode, cutoff = material.get("alphaMode"), 0.0
        if mode in ("MASK", "BLEND"):
            least = material.get("alphaCutoff", 0.5) if mode == "MASK" else CLEAR
            part.opaque = alpha >= least
            cutoff = least / alpha.max(initial=1e-9) if mode == "MASK" else 0.5

        if use and np.any(part.opaque):
            transform = use.get("extensions", {}).get("KHR_texture_transform", {})
            name = f"TEXCOORD_{transform.get('texCoord', use.get('texCoord', 0))}"
            if name in attributes:
                part.uv = _transformed(column(name), transform)
                holes = self._source(base) if base and cutoff else None
                wrap, sharp = self._sampling(use)
                part.texture = self._texture(
                    self._source(use), wrap, sharp, holes, round(cutoff, 2)
                )

    def _source(self, use: dict[str, Any]) -> int | None:
        """The number of a texture's picture."""
        texture = self._file["textures"][use["index"]]
        return texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")

    def _sampling(self, use: dict[str, Any]) -> tuple[tuple[Wrap, Wrap], bool]:
        """How a texture wraps, and whether it is sharp."""
        texture = self._file["textures"][use["index"]]
        sampler = self._file["samplers"][texture["sampler"]] if "sampler" in texture else {}
        along_u, along_v = (_WRAPS.get(sampler.get(key, 0), "repeat") for key in ("wrapS", "wrapT"))
        return (along_u, along_v), sampler.get("magFilter") == _NEAREST

    def _make_texture(
        self,
        source: int | None,
        wrap: tuple[Wrap, Wrap],
        sharp: bool,
        holes: int | None,
        cutoff: float,
    ) -> Texture | None:
        """The colours of one picture, and the alpha of another or the same."""
        if not (image := self._picture(source)):
            return None
        mask = self._picture(holes)
        if not mask:  # A cutoff of 0 makes it solid.
            mask, cutoff = image, 0
        return Texture(with_holes(image, mask.getchannel("A"), cutoff), wrap, sharp)

    def _read_picture(self, index: int | None) -> Image.Image | None:
        if index is None:
            return None
        file, image = self._file, self._file["images"][index]
        if "uri" not in image:
            return file.folder.picture(bytes(file.view(image["bufferView"])))
        data = _fetch(image["uri"], file.folder.optional)
        return None if data is None else file.folder.picture(data)


def _emission(material: dict[str, Any]) -> np.ndarray:
    """(3,) in linear light. One that is brighter than white keeps its hue."""
    extension = material.get("extensions", {}).get("KHR_materials_emissive_strength", {})
    glow = np.array(material.get("emissiveFactor", (0, 0, 0)), float)
    glow *= extension.get("emissiveStrength", 1)
    return glow / max(glow.max(), 1)


def _transformed(uv: np.ndarray, transform: dict[str, Any]) -> np.ndarray:
    sine, cosine = np.sin(transform.get("rotation", 0)), np.cos(transform.get("rotation", 0))
    turned = (uv * transform.get("scale", (1, 1))) @ [[cosine, -sine], [sine, cosine]]
    return turned + transform.get("offset", (0, 0))
