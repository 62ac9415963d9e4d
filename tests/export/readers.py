"""Reading exports back, by the formats' own rules and with none of the writers' code."""

import base64
import json
import struct
import zlib
from html.parser import HTMLParser

import numpy as np

WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
TYPES = {5121: "u1", 5122: "i2", 5125: "u4", 5126: "f4"}


class Glb(dict):
    """The document, and its animation as the specification plays it."""

    def __init__(self, path):
        data = path.read_bytes()
        magic, version, total, length, _ = struct.unpack_from("<4sIIII", data)
        assert (magic, version, total) == (b"glTF", 2, len(data))
        super().__init__(json.loads(data[20 : 20 + length]))
        self.binary = data[28 + length :]
        self.orns = {
            int(node["name"][4:]): index
            for index, node in enumerate(self["nodes"])
            if node["name"].startswith("Orn ")
        }
        self.tracks = {}
        for animation in self.get("animations", ()):
            for channel in animation["channels"]:
                target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
                pointer = target.get("extensions", {}).get("KHR_animation_pointer")
                key = pointer["pointer"] if pointer else (target["node"], target["path"])
                times = self.array(sampler["input"])[:, 0]
                assert (np.diff(times) > 0).all()
                values = self.array(sampler["output"]).reshape(len(times), -1)
                self.tracks[key] = times, values, sampler.get("interpolation") == "STEP"

    def array(self, index):
        entry = self["accessors"][index]
        start = self["bufferViews"][entry["bufferView"]]["byteOffset"] + entry.get("byteOffset", 0)
        dtype, width = TYPES[entry["componentType"]], WIDTHS[entry["type"]]
        values = np.frombuffer(self.binary, dtype, entry["count"] * width, start).reshape(-1, width)
        return values / np.iinfo(dtype).max if entry.get("normalized") else values

    def at(self, key, time):
        if key not in self.tracks:
            return np.array(self["nodes"][key[0]][key[1]])
        times, values, step = self.tracks[key]
        if step:
            return values[max(np.searchsorted(times, time + 1e-6) - 1, 0)]
        return np.array([np.interp(time, times, column) for column in values.T])

    def shown(self, time, what="translation"):
        nodes = self.orns.items()
        return {
            orn: self.at((n, what), time) for orn, n in nodes if self.at((n, "scale"), time).all()
        }


class Page(HTMLParser):
    """Its tags, the text in each, and the flight."""

    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.feed(path.read_text("utf-8"))
        (packed,) = (text for _, given, text in self.tags if given.get("id") == "flight")
        data = zlib.decompress(base64.b64decode("".join(packed)))
        length = int.from_bytes(data[:4], "little")
        self.flight, self.blobs = json.loads(data[4 : 4 + length]), []
        start = 4 + length
        for size in self.flight["blobs"]:
            start += -start % 4
            self.blobs.append(data[start : (start := start + size)])

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes), []))

    def handle_data(self, data):
        if self.tags:
            self.tags[-1][2].append(data)

    def numbers(self, small, large):
        escaped = iter(np.frombuffer(self.blobs[large], "<i4").tolist())
        return [
            next(escaped) if n == -128 else n
            for n in np.frombuffer(self.blobs[small], "i1").tolist()
        ]

    def frames(self, column):
        """Each frame's values of a column that is stored in steps, and its rows in the last."""
        width, whole, changes = self.flight["widths"][column], [], []
        for frame in self.flight["frames"]:
            if "before" in frame:
                before = np.cumsum(self.numbers(*frame["before"]))
            if packed := frame["columns"][column]:
                step, errors = packed[0], np.reshape(self.numbers(*packed[1:]), (-1, width))
                pairs = list(zip(before, errors, strict=True))
                changes = [0 * error if row < 0 else changes[row] + error for row, error in pairs]
                whole = [e if r < 0 else whole[r] + changes[n] for n, (r, e) in enumerate(pairs)]
            else:
                changes = [0 * each for each in changes]
            yield step * np.array(whole), before
