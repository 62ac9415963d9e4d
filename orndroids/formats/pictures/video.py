"""MP4 and WebM, encoded as they are written so that memory stays flat."""

import errno
import logging
import shutil
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, Literal, get_args

import numpy as np
from PIL import Image

from orndroids.base.errors import import_extra
from orndroids.base.outputs import replacing

EyeLayout = Literal["mono", "top-bottom", "left-right"]  # in the order of version 2's numbers

_XML_ID = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
# The boxes that lead to the video's description, and the bytes that come before their children.
_PARENTS = {b"moov": 0, b"trak": 0, b"mdia": 0, b"minf": 0, b"stbl": 0, b"stsd": 8}
_OFFSETS = {b"stco": ">u4", b"co64": ">u8"}
_NO_FLAGS = bytes(4)

_CODECS = {
    ".mp4": ("libx264", {"crf": "18", "preset": "veryfast"}),
    ".webm": ("libvpx-vp9", {"crf": "28", "b": "0", "deadline": "realtime", "cpu-used": "6"}),
}
_CRF_WITH_ALPHA = "14"  # Any coarser, and the clear part is speckled round each Orn.
_BT709 = 1


class Video:
    """An open video file. An MP4 with a `spherical` layout is marked as a 360° video."""

    def __init__(
        self,
        path: Path,
        size: tuple[int, int],
        fps: float,
        transparent: bool = False,
        spherical: EyeLayout | None = None,
    ) -> None:
        self._av = import_extra("av", "video", f"Writing {path.suffix}")
        width, height = self._size = even_size(size)
        codec, options = _CODECS[path.suffix.lower()]
        self._path = path
        self._spherical = spherical if codec == "libx264" else None
        self._format = "yuva420p" if transparent else "yuv420p"
        if transparent:
            options = options | {"crf": _CRF_WITH_ALPHA}
        # The index goes first, so that a browser can start playing before it has the whole file.
        layout = {"movflags": "faststart"} if codec == "libx264" else {}
        # An absolute path, because FFmpeg reads a colon in a relative one as a protocol.
        self._file = self._av.open(str(path.absolute()), "w", options=layout)
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = self._file.add_stream(codec, rate=rate, options=options)
        self._stream.width, self._stream.height, self._stream.pix_fmt = width, height, self._format
        context = self._stream.codec_context
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        self._frames = 0

    def write(self, image: Image.Image) -> None:
        """Add a frame."""
        if image.has_transparency_data:
            frame = self._av.VideoFrame.from_ndarray(_with_colours_spread(image), "rgba")
        else:
            frame = self._av.VideoFrame.from_image(image)
        frame = frame.reformat(*self._size, self._format, dst_colorspace="ITU709")
        frame.pts = self._frames
        self._frames += 1
        with self._plain_errors():
            self._file.mux(self._stream.encode(frame))

    def close(self) -> None:
        """Write the frames that the encoder still holds, and finish the file."""
        with self._plain_errors():
            try:
                if self._frames:
                    self._file.mux(self._stream.encode())
            finally:
                self._file.close()
        if self._spherical and self._frames:
            _mark_spherical(self._path, self._spherical)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except self._av.FFmpegError as error:
            raise OSError(errno.EIO, error.strerror) from error


def even_size(size: tuple[int, int]) -> tuple[int, int]:
    """The size that a video can have, with a notice if that is not the one asked for."""
    even = size[0] + size[0] % 2, size[1] + size[1] % 2
    if even != size:
        logging.getLogger("orndroids").warning(
            "Video needs an even size, so %dx%d is rounded up to %dx%d.", *size, *even
        )
    return even


def _with_colours_spread(image: Image.Image) -> np.ndarray:
    """RGBA in which each clear pixel has the nearest visible colour.

    Video shares colour between neighbouring pixels, so black ones would leave dark fringes.
    """
    from scipy.ndimage import distance_transform_cdt

    pixels = np.array(image)
    clear = pixels[..., 3] == 0
    if not clear.all():
        rows, columns = distance_transform_cdt(clear, return_distances=False, return_indices=True)
        pixels[..., :3] = pixels[rows, columns, :3]
    return pixels


# Marking an MP4 as a 360° video, in both versions of Google's Spherical Video format.
# FFmpeg, VLC and headsets read version 2's boxes, and older tools only version 1's XML.


def _mark_spherical(path: Path, layout: EyeLayout) -> None:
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
    """A box and all those inside it, each with whatever is to be `added` to its kind."""
    if kind in _PARENTS:
        start = _PARENTS[kind]
        children = _boxes(BytesIO(content[start:]))
        content = content[:start] + b"".join(_rebuilt(*box, added) for box in children)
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
