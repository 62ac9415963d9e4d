"""Writing pictures one at a time into a clip, of the kind that its file's name asks for."""

import itertools
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageOps

from orndroids.core.errors import InputError, import_extra, suggest
from orndroids.core.files import check_output, replacing
from orndroids.media.animation import MAX_HELD_PIXELS, Animation
from orndroids.media.spherical import EyeLayout
from orndroids.media.video import Video

VIDEOS = (".mp4", ".webm")
SUFFIXES = (".png", ".gif", ".webp", *VIDEOS)
WITH_ALPHA = (".png", ".webp", ".webm")
MAX_FPS = 1000
_MAX_GIF_FPS = 50  # Browsers slow a faster one right down.
_MAX_SIDE = {".webp": 16383, ".mp4": 16384, ".webm": 16384, ".gif": 65535}

_log = logging.getLogger("orndroids")


class Recording:
    """An open clip, which counts its frames and fits them to its size."""

    def __init__(self, add: Callable[[Image.Image], None], size: tuple[int, int]) -> None:
        self._add, self._size = add, size
        self.frames = 0

    def write(self, image: Image.Image) -> None:
        """Add a frame."""
        self._add(image if image.size == self._size else ImageOps.pad(image, self._size))
        self.frames += 1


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
def open_recording(
    path: Path,
    size: tuple[int, int],
    fps: float,
    transparent: bool = False,
    spherical: EyeLayout | None = None,
) -> Iterator[Recording]:
    """Open a .gif, .webp, .mp4 or .webm, or numbered pictures for a .png.

    Frames of another size are fitted to `size`. Ctrl-C keeps those written so far. A clip
    replaces an older file only once it is whole, and one with no frames leaves no file.
    A `transparent` clip takes RGBA frames.
    """
    check_recording(path, size, fps)
    suffix = path.suffix.lower()
    if suffix == ".png":
        paths = (numbered(path, index) for index in itertools.count())
        yield Recording(lambda image: save_picture(image, next(paths)), size)
        return
    interruption = None
    try:
        with replacing(path) as draft:
            encoder = (
                Video(draft, size, fps, transparent, spherical)
                if suffix in VIDEOS
                else Animation(path, draft, fps)
            )
            clip = Recording(encoder.write, size)
            try:
                yield clip
            except KeyboardInterrupt as error:
                interruption = error
            finally:
                encoder.close()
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
