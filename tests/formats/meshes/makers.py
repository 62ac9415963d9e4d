"""Small model files, written by hand."""

import base64
import io
import json
import struct
import zlib

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
# A box from -1 to 1, and its faces seen from outside.
CORNERS = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
BOX = [corner for a, b, c, d in QUADS for corner in (a, b, c, a, c, d)]
_COMPONENTS = {"int8": 5120, "uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}


def png(pixels):
    return picture(Image.fromarray(np.array(pixels, np.uint8)))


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

    def swatch(self, x, material, uv=(0.5, 0.5), **attributes):
        """Add a triangle at some x. `uv` is one place in the texture, or three."""
        attributes["TEXCOORD_0"] = self.array(np.broadcast_to(uv, (3, 2)))
        self.shape(node={"translation": [x, 0, 0]}, attributes=attributes, material=material)

    def material(self, pixels=None, sampler=None, colour=None, **more):
        paint = {"baseColorFactor": [*colour, 1][:4]} if colour else {}
        if pixels is not None:
            data = pixels if isinstance(pixels, bytes) else png(pixels)
            image = self.add("images", bufferView=self.view(data))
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


def picture(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def deep_png(values):
    """(H, W, channels) numbers as a PNG of 16 bits, which Pillow cannot write."""
    height, width, channels = values.shape
    header = struct.pack(">IIBB3x", width, height, 16, {2: 4, 3: 2, 4: 6}[channels])
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    data = b"\x89PNG\r\n\x1a\n"
    for chunk in b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND":
        data += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return data


def tiff(values, no_data=None, deflated=False):
    """One band of numbers in their own type and byte order, as GDAL writes an elevation model."""
    order = ">" if values.dtype.byteorder == ">" else "<"
    pixels = zlib.compress(values.tobytes()) if deflated else values.tobytes()
    text = str(no_data).encode().ljust(31) + b"\0"
    height, width = values.shape
    numbers = {256: width, 257: height, 258: 8 * values.itemsize, 259: 8 if deflated else 1, 262: 1}
    numbers |= {273: 40, 278: height, 279: len(pixels), 339: "uif".index(values.dtype.kind) + 1}
    tags = [struct.pack(f"{order}HHII", tag, 4, 1, value) for tag, value in numbers.items()]
    if no_data is not None:
        tags.append(struct.pack(f"{order}HHII", 42113, 2, len(text), 8))
    start = (b"MM" if order == ">" else b"II") + struct.pack(f"{order}HI", 42, 40 + len(pixels))
    return start + text + pixels + struct.pack(f"{order}H", len(tags)) + b"".join(tags) + bytes(4)


def sampled(texture, uv):
    """(N, 3) from 0 to 255, as OpenGL samples a repeating texture with linear filtering."""
    where = (uv * np.shape(texture)[1::-1] - 0.5).T[::-1]
    channels = np.moveaxis(np.asarray(texture, float), 2, 0)[:3]
    return np.transpose([map_coordinates(c, where, order=1, mode="grid-wrap") for c in channels])


def painted(asset):
    """The colour at the middle of each face, in order of x."""
    colours = asset.colours[asset.faces].mean(axis=1) * 255
    if asset.texture is not None:
        colours *= sampled(asset.texture, asset.uv[asset.faces].mean(axis=1)) / 255
    order = asset.vertices[asset.faces][:, :, 0].min(axis=1).argsort()
    return list(map(tuple, np.rint(colours[order]).astype(int).tolist()))
