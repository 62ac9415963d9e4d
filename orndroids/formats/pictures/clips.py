"""Writing pictures one at a time into a clip, of the kind that its file's name asks for."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageOps, ImageStat

from orndroids.base.errors import InputError, import_extra, suggest
from orndroids.base.outputs import (
    check_output,
    drafting,
    locked,
    put_in_place,
    replacing,
    unfinished_path,
)
from orndroids.formats.pictures.video import EyeLayout, Video

log = logging.getLogger("orndroids")


MAX_HELD_PIXELS = 250_000_000  # in all the frames together

_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], np.uint8)

VIDEOS = (".mp4", ".webm")
_SUFFIXES = (".png", ".gif", ".webp", *VIDEOS)
WITH_ALPHA = (".png", ".webp", ".webm")
_MAX_FPS = 1000
_MAX_GIF_FPS = 50  # Browsers slow a faster one right down.
_PLACEHOLDER = 987_654_321  # A frame's number that fills any field.
_MAX_SIDE = {".webp": 16383, ".mp4": 16384, ".webm": 16384, ".gif": 65535}


class ClipWriter:
    """An open clip, which counts its frames and fits them to its size."""

    def __init__(self, add: Callable[[Image.Image], None], size: tuple[int, int]) -> None:
        self._add, self._size = add, size
        self.frames = 0

    def write(self, image: Image.Image) -> None:
        """Add a frame."""
        self._add(image if image.size == self._size else ImageOps.pad(image, self._size))
        self.frames += 1


@contextmanager
def open_clip(
    path: Path,
    size: tuple[int, int],
    fps: float,
    transparent: bool = False,
    spherical: EyeLayout | None = None,
) -> Iterator[ClipWriter]:
    """Open a .gif, .webp, .mp4 or .webm, or numbered pictures for a .png.

    Frames of another size are fitted to `size`. A clip replaces an older one only once it is
    whole. Ctrl-C keeps the frames so far, as name.partial.ext if the name is taken. A clip with no
    frames leaves no file. A `transparent` clip takes RGBA frames.
    """
    check_clip(path, size, fps)
    suffix = path.suffix.lower()
    if suffix == ".png":
        with _open_sequence(path, size) as clip:
            yield clip
        return
    with drafting(path) as draft:
        encoder: Video | _AnimatedPicture
        if suffix in VIDEOS:
            encoder = Video(draft, size, fps, transparent, spherical)
        else:
            encoder = _AnimatedPicture(path, draft, fps)
        clip = ClipWriter(encoder.write, size)
        interruption = None
        try:
            yield clip
        except KeyboardInterrupt as error:
            interruption, path = error, unfinished_path(path)
        finally:
            encoder.close()
        if clip.frames:
            put_in_place(draft, path)
    if interruption:
        if clip.frames:
            log.warning("%s keeps the %d frames drawn so far.", path, clip.frames)
        raise interruption


def check_clip(path: Path, size: tuple[int, int], fps: float, frames: int = 1) -> None:
    """Refuse, before any work starts, a clip that could not be written."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(
            f"{path}: not a kind of picture that can be written. {suggest(suffix, _SUFFIXES)}"
        )
    check_output(path)
    most = _MAX_GIF_FPS if suffix == ".gif" else _MAX_FPS
    if not 0.1 <= fps <= most:
        raise InputError(f"{path}: --fps must be from 0.1 to {most}, not {fps:g}.")
    if suffix in _MAX_SIDE and max(size) > _MAX_SIDE[suffix]:
        raise InputError(f"{path}: {suffix} stops at {_MAX_SIDE[suffix]} pixels a side.")
    if suffix in (".gif", ".webp") and frames * size[0] * size[1] > MAX_HELD_PIXELS:
        raise InputError(
            f"{path}: {suffix} is held in memory, and at {size[0]}x{size[1]} the limit is "
            f"{MAX_HELD_PIXELS // (size[0] * size[1])} frames, not {frames}. "
            "Make it shorter or smaller, or write .mp4."
        )
    if suffix in VIDEOS:
        import_extra("av", "video", f"Writing {suffix}")


def save_picture(image: Image.Image, path: Path) -> None:
    """Write one picture, whole or not at all."""
    with replacing(path) as draft:
        image.save(draft, compress_level=3)


# Numbered pictures


def numbered(path: Path, index: int) -> Path:
    """A sequence's names: flock-00007.png from flock.png, or f07.png from f%02d.png."""
    stem, fields = re.subn(r"%(0\d)?d", lambda field: field[0] % index, path.stem, count=1)
    return path.with_stem(stem if fields else f"{stem}-{index:05d}")


def check_sequence(path: Path, *inputs: Path | str | None) -> None:
    """Refuse numbered pictures that would replace an input, or be mixed with other pictures."""
    older = _sequence_files(path)
    for index, file in enumerate(older.values()):
        check_output(file, *inputs)
        if index not in older:
            raise InputError(
                f"{file}: this picture is numbered like the new ones, but is not part of a whole "
                "sequence from 0. Move it away, or choose another name."
            )


@contextmanager
def _open_sequence(path: Path, size: tuple[int, int]) -> Iterator[ClipWriter]:
    """Numbered pictures are one output, so they replace all of an older sequence or none."""
    with locked(path):
        older = _sequence_files(path)
        draft = unfinished_path(path, is_taken=lambda name: bool(_sequence_files(name)))
        clip = ClipWriter(lambda image: save_picture(image, numbered(draft, clip.frames)), size)
        try:
            yield clip
        except BaseException:
            if clip.frames:
                first = numbered(draft, 0)
                log.warning("The %d frames drawn so far begin with %s.", clip.frames, first)
            raise
        if older and clip.frames:
            for index in range(clip.frames):
                put_in_place(numbered(draft, index), numbered(path, index))
            for index in older.keys() - range(clip.frames):
                older[index].unlink()


def _sequence_files(path: Path) -> dict[int, Path]:
    """The pictures that `numbered` would name and that exist, by their numbers, in order."""
    before, _, after = numbered(path, _PLACEHOLDER).name.rpartition(str(_PLACEHOLDER))
    pattern = re.compile(rf"{re.escape(before)}([0-9]+){re.escape(after)}")
    matches = filter(None, (pattern.fullmatch(file.name) for file in path.parent.iterdir()))
    numbers = sorted({int(match[1]) for match in matches})
    return {number: numbered(path, number) for number in numbers if numbered(path, number).exists()}


# GIF and WebP, which Pillow holds in memory until they end


class _AnimatedPicture:
    """An open GIF or WebP, which is written to `draft` and called `name` in notices."""

    def __init__(self, name: Path, draft: Path, fps: float) -> None:
        self._name, self._draft, self._fps = name, draft, fps
        self._palette = _Palette() if draft.suffix.lower() == ".gif" else None
        self._frames: list[Image.Image] = []
        self._full = False

    def write(self, image: Image.Image) -> None:
        """Add a frame, if there is still room."""
        if (len(self._frames) + 1) * image.width * image.height <= MAX_HELD_PIXELS:
            self._frames.append(self._palette.apply(image) if self._palette else image)
        elif not self._full:
            self._full = True
            log.warning("%s is full, and ends at %d frames.", self._name, len(self._frames))

    def close(self) -> None:
        """Encode the frames."""
        if not self._frames:
            return
        # Each format counts in whole units; rounding the running time keeps the length exact.
        unit = 10 if self._palette else 1
        times = [round(n * 1000 / self._fps / unit) * unit for n in range(len(self._frames) + 1)]
        durations = [end - start for start, end in pairwise(times)]
        first, *rest = self._frames
        first.save(
            self._draft,
            save_all=True,
            append_images=rest,
            duration=durations if rest else durations[0],
            loop=0,
            quality=80,
            lossless=first.has_transparency_data,  # Lossy colours would stain the soft edges.
        )


class _Palette:
    """A GIF's colours. They are kept for as long as they fit, or the sky would flicker."""

    def __init__(self) -> None:
        self._colours: Image.Image | None = None
        self._tolerance = 0.0

    def apply(self, image: Image.Image) -> Image.Image:
        if self._colours is not None:
            indexed = _dithered(image, self._colours)
            if _error(indexed, image) <= self._tolerance:
                return indexed
        # The commonest colours give a smooth sky, and the most varied ones keep small bright beaks.
        size = min(image.width, 480), min(image.height, 270)
        sample = image.resize(size, Image.Resampling.NEAREST)
        # k-means refines the first, until fewer than 1,000 pixels change their colour.
        common = sample.quantize(140, Image.Quantize.MEDIANCUT, kmeans=1000).getpalette() or []
        varied = sample.quantize(115, Image.Quantize.MAXCOVERAGE).getpalette() or []
        self._colours = Image.new("P", (1, 1))
        self._colours.putpalette(common + varied)
        indexed = _dithered(image, self._colours)
        self._tolerance = 1.5 * _error(indexed, image) + 1
        return indexed


def _dithered(image: Image.Image, colours: Image.Image) -> Image.Image:
    # A fixed pattern, unlike diffusion, does not flicker where nothing moves.
    pattern = np.tile(_BAYER // 2, (image.height // 4 + 1, image.width // 4 + 1))
    grain = Image.fromarray(pattern[: image.height, : image.width]).convert("RGB")
    grainy = ImageChops.add(image, grain, offset=-2)
    return grainy.quantize(palette=colours, dither=Image.Dither.NONE)


def _error(indexed: Image.Image, image: Image.Image) -> float:
    """The root mean square difference, in the worst channel."""
    return max(ImageStat.Stat(ImageChops.difference(indexed.convert("RGB"), image)).rms)
