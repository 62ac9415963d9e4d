"""MP4 and WebM, encoded as they are written so that memory stays flat."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

from orndroids.core.errors import import_extra
from orndroids.media.spherical import EyeLayout, mark_spherical

_CODECS = {
    ".mp4": ("libx264", {"crf": "18", "preset": "veryfast"}),
    ".webm": ("libvpx-vp9", {"crf": "28", "b": "0", "deadline": "realtime", "cpu-used": "6"}),
}
_CRF_WITH_ALPHA = "14"  # Any coarser, and the clear part is speckled round each Orn.
_BT709 = 1


def even_size(size: tuple[int, int]) -> tuple[int, int]:
    """The size that a video can have, with a notice if that is not the one asked for."""
    even = size[0] + size[0] % 2, size[1] + size[1] % 2
    if even != size:
        logging.getLogger("orndroids").warning(
            "Video needs an even size, so %dx%d is rounded up to %dx%d.", *size, *even
        )
    return even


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
        self._path, self._spherical = path, spherical if codec == "libx264" else None
        self._format = "yuva420p" if transparent else "yuv420p"
        options = options | {"crf": _CRF_WITH_ALPHA} if transparent else options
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
            frame = self._av.VideoFrame.from_ndarray(_bled(image), "rgba")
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
            mark_spherical(self._path, self._spherical)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except self._av.FFmpegError as error:
            raise OSError(errno.EIO, error.strerror) from error


def _bled(image: Image.Image) -> np.ndarray:
    """RGBA in which each clear pixel has the nearest visible colour.

    Video shares colour between neighbouring pixels, so black ones would leave dark fringes.
    """
    from scipy.ndimage import distance_transform_cdt

    pixels = np.array(image)
    if (alpha := pixels[..., 3]).any():
        nearest = distance_transform_cdt(alpha == 0, return_distances=False, return_indices=True)
        pixels[..., :3] = pixels[*nearest, :3]
    return pixels
