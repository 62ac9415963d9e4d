"""Writing pictures one at a time into a clip, of the kind that its file's name asks for."""

import itertools
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from PIL import Image, ImageOps

from orndroids.core.errors import InputError, import_extra, suggest
from orndroids.core.files import check_output, replacing
from orndroids.media.animation import MAX_HELD_PIXELS, Animation
from orndroids.media.video import Video

VIDEOS = (".mp4", ".webm")
SUFFIXES = (".png", ".gif", ".webp", *VIDEOS)
MAX_FPS = 1000
_MAX_GIF_FPS = 50  # Browsers slow a faster one right down.
_MAX_SIDE = {".webp": 16383, ".mp4": 16384, ".webm": 16384, ".gif": 65535}

_log = logging.getLogger("orndroids")


class Recording(Protocol):
    """An open clip."""

    def write(self, image: Image.Image) -> None:
        """Add a frame."""

    def close(self) -> None:
        """Finish the file."""


def check_recording(path: Path, size: tuple[int, int], fps: float, frames: int = 1) -> None:
    """Refuse, before any work starts, a clip that could not be written."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(
            f"{path}: not a kind of picture that can be written. {suggest(suffix, SUFFIXES)}"
        )
    check_output(path)
    most = _MAX_GIF_FPS if suffix == ".gif" else MAX_FPS
    if not 0.1 <= fps <= most:
        raise InputError(f"{path}: --fps must be from 0.1 to {most}, not {fps:g}.")
    if max(size) > _MAX_SIDE.get(suffix, max(size)):
        raise InputError(f"{path}: {suffix} stops at {_MAX_SIDE[suffix]} pixels a side.")
    if suffix in (".gif", ".webp") and frames * size[0] * size[1] > MAX_HELD_PIXELS:
        raise InputError(
            f"{path}: {suffix} is held in memory, and at {size[0]}x{size[1]} the limit is "
            f"{MAX_HELD_PIXELS // (size[0] * size[1])} frames, not {frames}. "
            "Make it shorter or smaller, or write .mp4."
        )
    if suffix in VIDEOS:
        import_extra("av", "video", f"Writing {suffix}")


@contextmanager
def open_recording(path: Path, size: tuple[int, int], fps: float) -> Iterator[Recording]:
    """Open a .gif, .webp, .mp4 or .webm, or numbered pictures for a .png.

    Frames of another size are fitted to `size`. Ctrl-C keeps those written so far. A clip
    replaces an older file only once it is whole, and one with no frames leaves no file.
    """
    check_recording(path, size, fps)
    suffix = path.suffix.lower()
    if suffix == ".png":
        yield _Fitted(_Numbered(path), size)
        return
    interruption = None
    try:
        with replacing(path) as draft:
            if suffix in (".gif", ".webp"):
                clip = _Fitted(Animation(path, draft, fps), size)
            else:
                clip = _Fitted(Video(draft, size, fps), size)
            try:
                yield clip
            except KeyboardInterrupt as error:
                interruption = error
            finally:
                clip.close()
            if not clip.frames:
                raise _Empty
    except _Empty:
        pass
    if interruption:
        if clip.frames:
            _log.warning("%s keeps the %d frames drawn so far.", path, clip.frames)
        raise interruption


def numbered(path: Path, index: int) -> Path:
    """A sequence's names: flock-00007.png from flock.png, or f07.png from f%02d.png."""
    stem, fields = re.subn(r"%(0\d)?d", lambda field: field[0] % index, path.stem, count=1)
    return path.with_stem(stem if fields else f"{stem}-{index:05d}")


def save_picture(image: Image.Image, path: Path) -> None:
    """Write one picture, whole or not at all."""
    with replacing(path) as draft:
        image.save(draft, compress_level=3)


class _Empty(Exception):
    """No frame was written."""


class _Fitted:
    def __init__(self, inner: Recording, size: tuple[int, int]) -> None:
        self._inner, self._size = inner, size
        self.frames = 0

    def write(self, image: Image.Image) -> None:
        self._inner.write(image if image.size == self._size else ImageOps.pad(image, self._size))
        self.frames += 1

    def close(self) -> None:
        self._inner.close()


class _Numbered:
    def __init__(self, path: Path) -> None:
        self._paths = (numbered(path, index) for index in itertools.count())

    def write(self, image: Image.Image) -> None:
        save_picture(image, next(self._paths))

    def close(self) -> None:
        pass
