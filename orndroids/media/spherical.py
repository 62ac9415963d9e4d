"""Marking an MP4 as a 360° video, in both versions of Google's Spherical Video format.

FFmpeg, VLC and headsets read version 2's boxes, and older tools only version 1's XML.
"""

import shutil
import struct
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, Literal, get_args

import numpy as np

from orndroids.core.outputs import replacing

EyeLayout = Literal["mono", "top-bottom", "left-right"]  # in the order of version 2's numbers

_XML_ID = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
# The boxes that lead to the video's description, and the bytes that come before their children.
_PARENTS = {b"moov": 0, b"trak": 0, b"mdia": 0, b"minf": 0, b"stbl": 0, b"stsd": 8}
_OFFSETS = {b"stco": ">u4", b"co64": ">u8"}
_NO_FLAGS = bytes(4)


def mark_spherical(path: Path, layout: EyeLayout) -> None:
    """Mark an equirectangular H.264 file of one track, whose index comes before its frames."""
    added = {b"avc1": _version_2(layout), b"trak": _version_1(layout)}
    with replacing(path) as draft, path.open("rb") as old, draft.open("wb") as new:
        for kind, content in _boxes(old):
            new.write(_rebuilt(kind, content, added))
            if kind == b"moov":
                break
        shutil.copyfileobj(old, new)


def _boxes(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    while header := file.read(8):
        size, kind = struct.unpack(">I4s", header)
        yield kind, file.read(size - 8)


def _box(kind: bytes, *contents: bytes) -> bytes:
    return struct.pack(">I4s", 8 + sum(map(len, contents)), kind) + b"".join(contents)


def _rebuilt(kind: bytes, content: bytes, added: dict[bytes, bytes]) -> bytes:
    if kind in _PARENTS:
        children = _boxes(BytesIO(content[_PARENTS[kind] :]))
        content = content[: _PARENTS[kind]] + b"".join(_rebuilt(*box, added) for box in children)
    elif kind in _OFFSETS:  # The frames move along by as much as the index grows.
        offsets = np.frombuffer(content[8:], _OFFSETS[kind]) + sum(map(len, added.values()))
        content = content[:8] + offsets.astype(_OFFSETS[kind]).tobytes()
    return _box(kind, content, added.get(kind, b""))


def _version_2(layout: EyeLayout) -> bytes:
    pose, cropping = bytes(12), bytes(16)
    projection = _box(b"proj", _box(b"prhd", _NO_FLAGS, pose), _box(b"equi", _NO_FLAGS, cropping))
    stereo = _box(b"st3d", _NO_FLAGS, bytes([get_args(EyeLayout).index(layout)]))
    return stereo + _box(b"sv3d", _box(b"svhd", _NO_FLAGS, b"Orndroids\0"), projection)


def _version_1(layout: EyeLayout) -> bytes:
    tags = {
        "Spherical": "true",
        "Stitched": "true",
        "StitchingSoftware": "Orndroids",
        "ProjectionType": "equirectangular",
        "StereoMode": layout,
    }
    xml = (
        '<?xml version="1.0"?><rdf:SphericalVideo'
        ' xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
        ' xmlns:GSpherical="http://ns.google.com/videos/1.0/spherical/">'
        + "".join(f"<GSpherical:{tag}>{text}</GSpherical:{tag}>" for tag, text in tags.items())
        + "</rdf:SphericalVideo>"
    )
    return _box(b"uuid", _XML_ID, xml.encode())
