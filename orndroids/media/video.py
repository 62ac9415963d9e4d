"""MP4 and WebM, encoded as they are written so that memory stays flat."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

from PIL import Image

from orndroids.core.errors import import_extra

_CODECS = {
    ".mp4": ("libx264", {"crf": "18", "preset": "veryfast"}),
    ".webm": ("libvpx-vp9", {"crf": "28", "b": "0", "deadline": "realtime", "cpu-used": "6"}),
}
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
    """An open video file."""

    def __init__(self, path: Path, size: tuple[int, int], fps: float) -> None:
        self._av = import_extra("av", "video", f"Writing {path.suffix}")
        width, height = self._size = even_size(size)
        codec, options = _CODECS[path.suffix.lower()]
        # The index goes first, so that a browser can start playing before it has the whole file.
        layout = {"movflags": "faststart"} if codec == "libx264" else {}
        # An absolute path, because FFmpeg reads a colon in a relative one as a protocol.
        self._file = self._av.open(str(path.absolute()), "w", options=layout)
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = self._file.add_stream(codec, rate=rate, options=options)
        self._stream.width, self._stream.height, self._stream.pix_fmt = width, height, "yuv420p"
        context = self._stream.codec_context
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        self._frames = 0

    def write(self, image: Image.Image) -> None:
        """Add a frame."""
        frame = self._av.VideoFrame.from_image(image)
        frame = frame.reformat(*self._size, "yuv420p", dst_colorspace="ITU709")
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

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except self._av.FFmpegError as error:
            raise OSError(errno.EIO, error.strerror) from error
