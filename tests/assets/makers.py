"""Small model files, written by hand."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
# A box from -1 to 1, and its faces seen from outside.
CORNERS = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
BOX = [corner for a, b, c, d in QUADS for corner in (a, b, c, a, c, d)]
_COMPONENTS = {"int8": 5120, "uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}


def png(pixels):
    Image.fromarray(np.array(pixels, np.uint8)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class Gltf(dict):
    """glTF's JSON, with its buffer beside it."""

    def __init__(self):
        super().__init__(asset={"version": "2.0"})
        self.binary = b""

    def add(self, kind, **entry):
        self.setdefault(kind, []).append(entry)
        return len(self[kind]) - 1

    def view(self, data, **more):
        start, self.binary = len(self.binary), self.binary + data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def array(self, values, dtype="f4", **more):
        values = np.array(values, dtype).reshape(len(values), -1)
        kind = {1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}")
        view, component = self.view(values.tobytes()), _COMPONENTS[values.dtype.name]
        more = {"count": len(values), "type": kind, "componentType": component} | more
        return self.add("accessors", bufferView=view, **more)

    def shape(self, vertices=TRIANGLE, indices=None, node=None, attributes=None, **primitive):
        """Add a node with a mesh of one primitive, and return that."""
        primitive["attributes"] = {"POSITION": self.array(vertices)} | (attributes or {})
        if indices is not None:
            primitive["indices"] = self.array(indices, "u2")
        self.add("nodes", mesh=self.add("meshes", primitives=[primitive]), **node or {})
        return primitive

    def material(self, pixels=None, sampler=None, colour=None, **more):
        paint = {"baseColorFactor": [*colour, 1]} if colour else {}
        if pixels is not None:
            image = self.add("images", bufferView=self.view(png(pixels)))
            wraps = {"sampler": self.add("samplers", **sampler)} if sampler else {}
            paint["baseColorTexture"] = {"index": self.add("textures", source=image, **wraps)}
        return self.add("materials", pbrMetallicRoughness=paint, **more)

    def clip(self, name, node, path, times, values, interpolation="LINEAR"):
        keys = {"input": self.array(times), "output": self.array(values)}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        sampler = keys | {"interpolation": interpolation}
        self.add("animations", name=name, samplers=[sampler], channels=[channel])

    def write(self, path, uri=None):
        buffer = {"byteLength": len(self.binary)}
        if path.suffix == ".gltf":
            buffer["uri"] = uri or data_uri(self.binary)
        data = json.dumps(self | {"buffers": [buffer]}).encode()
        if path.suffix == ".glb":
            data += b" " * (-len(data) % 4)
            chunks = struct.pack("<I4s", len(data), b"JSON") + data
            chunks += struct.pack("<I4s", len(self.binary), b"BIN") + self.binary
            data = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path


def brick(path, colour=(1, 0, 0), half_size=(0.2, 0.3, 0.5)):
    """A box of one colour. Its clip "bob" takes two seconds to rise by 1 and come down again."""
    file = Gltf()
    paint = {"material": file.material(colour=colour)} if colour else {}
    file.shape(np.multiply(CORNERS, half_size), BOX, **paint)
    file.clip("bob", 0, "translation", [0, 1, 2], [(0, 0, 0), (0, 1, 0), (0, 0, 0)])
    return file.write(path)


def binary_stl(triangles, words=0, header=b""):
    rows = np.zeros(len(triangles), [("normal", "<f4", 3), ("at", "<f4", (3, 3)), ("word", "<u2")])
    rows["at"], rows["word"] = triangles, words
    return header.ljust(80) + struct.pack("<I", len(rows)) + rows.tobytes()
