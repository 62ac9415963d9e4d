"""The container of glTF 2.0 and GLB: its JSON, and the arrays that its accessors describe."""

import base64
import json
import struct
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar
from urllib.parse import unquote

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.files import decode
from orndroids.models.folder import Folder
from orndroids.models.limits import MAX_BYTES, MAX_VERTICES, check_count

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
    # The scene lights every model, so these two change nothing.
    "KHR_lights_punctual",
    "KHR_materials_unlit",
}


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
                raise compressed(name)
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
        return self._buffer(view["buffer"])[view.get("byteOffset", 0) :][: view["byteLength"]]

    def _read_buffer(self, index: int) -> memoryview:
        buffer = self["buffers"][index]
        if "uri" not in buffer:
            return memoryview(self._binary)
        return memoryview(fetch(buffer["uri"], self.folder.referred))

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
        if min(stride, start) < 0 or start + (count - 1) * stride + width * kind.itemsize > len(
            data
        ):
            raise InputError("its data is cut short. Copy it or export it again.")
        return np.ndarray((count, width), kind, data, start, (stride, kind.itemsize))


def fetch(uri: str, read: Callable[[str], _Read]) -> bytes | _Read:
    """The bytes that a URI holds, or what `read` makes of the file's name that it gives."""
    if uri.startswith("data:"):
        return base64.b64decode(unquote(uri.partition(",")[2]) + "==")
    return read(unquote(uri))


def compressed(extension: str) -> InputError:
    """The error for a kind of compression."""
    return InputError(
        f"it is compressed with {_COMPRESSIONS[extension]}, which Orndroids cannot read. "
        "Export it again without compression."
    )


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
