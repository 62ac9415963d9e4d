"""What to write: a file, its length, size, projection and stereo, checked before any work."""

import logging
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.look import CameraMode, ProjectionName, StereoMode
from orndroids.base.outputs import check_output
from orndroids.formats.pictures.clips import VIDEOS, WITH_ALPHA, check_clip, check_sequence
from orndroids.formats.pictures.video import EyeLayout, even_size
from orndroids.render.panorama import Dome

MAX_SIDE = 32768  # pixels; no OpenGL draws more
MAX_FRAMES = 10_000_000
DEFAULT_SECONDS = 5.0

# One eye's picture, where no size is given.
_SIZES = {
    "perspective": (1280, 720),
    "cubemap": (1536, 1024),
    "equirect": (2048, 1024),
    "fisheye": (1024, 1024),
    "cube": (1280, 960),
}
# Formats that are held in memory, and are mostly put on web pages. They start at half that size.
_ANIMATIONS = ".gif", ".webp"

log = logging.getLogger("orndroids")


@dataclass(frozen=True)
class Shot:
    """A still if `frames` is None. Make one with `plan_shot`."""

    path: Path
    size: tuple[int, int]
    fps: float
    frames: int | None
    projection: ProjectionName = "perspective"
    stereo: StereoMode | None = None
    swap_eyes: bool = False
    camera: CameraMode | None = None
    transparent: bool = False
    inspect: int | None = None  # the id of an Orn to mark
    dome: Dome | None = None
    motion_blur: bool = False
    orn: int | None = None  # the id of an Orn for the camera to go with

    @property
    def is_numbered(self) -> bool:
        """Whether it is a clip that is written as numbered pictures."""
        return self.frames is not None and self.path.suffix.lower() == ".png"

    @property
    def spherical(self) -> EyeLayout | None:
        """Where the eyes are in an equirectangular video, for its metadata. Otherwise None."""
        if self.projection != "equirect":
            return None
        if self.stereo == "side-by-side":
            return "left-right"
        return "top-bottom" if self.stereo == "top-bottom" else "mono"


def is_clip(path: Path, seconds: float | None) -> bool:
    """Whether more than one picture is wanted."""
    return seconds is not None or path.suffix.lower() in (*_ANIMATIONS, *VIDEOS)


def plan_shot(
    path: Path,
    seconds: float | None = None,
    fps: float | None = None,
    size: str | tuple[int, int] | None = None,
    projection: ProjectionName = "perspective",
    stereo: StereoMode | None = None,
    swap_eyes: bool = False,
    **options: Any,
) -> Shot:
    """Fill in what was left out, and refuse what could not be written.

    `options` are any of a Shot's other fields.
    """
    suffix = path.suffix.lower()
    if stereo == "quad-buffer":
        raise InputError(
            "--stereo quad-buffer needs a window, and a file holds one picture. "
            "Use side-by-side or top-bottom."
        )
    if options.get("dome") not in (None, Dome()) and projection != "fisheye":
        raise InputError("--tilt and --aperture are for a dome. Add --projection fisheye.")
    if stereo == "interlaced" and suffix != ".png":
        log.warning(
            "%s blurs neighbouring rows together. Interlaced stereo is exact in .png.", suffix
        )
    pixels = _default_size(suffix, projection, stereo) if size is None else parse_size(size)
    if suffix in VIDEOS:
        pixels = even_size(pixels)
    _warn_of_stretching(projection, stereo, pixels)
    if fps is not None and suffix == ".png" and seconds is None and not options.get("motion_blur"):
        log.warning("--fps does nothing for one picture. Add --seconds for numbered pictures.")
    if swap_eyes and not stereo:
        log.warning("--swap-eyes does nothing without --stereo.")
    if fps is None:
        fps = 25 if suffix == ".gif" else 30
    check_clip(path, pixels, fps)
    if options.get("transparent"):
        _check_alpha(path, stereo)
    frames = None
    if is_clip(path, seconds):
        frames = _count_frames(DEFAULT_SECONDS if seconds is None else seconds, fps)
        check_clip(path, pixels, fps, frames)
    return Shot(path, pixels, fps, frames, projection, stereo, swap_eyes, **options)


def check_shot(shot: Shot, *inputs: Path | str | None) -> None:
    """Refuse a shot that would replace one of the files that it is made from."""
    if shot.is_numbered:
        check_sequence(shot.path, *inputs)
    else:
        check_output(shot.path, *inputs)


def parse_size(size: str | tuple[int, int]) -> tuple[int, int]:
    """A width and height from "1280x720", or from a pair, within the limits."""
    text = str(size) if np.isscalar(size) else "x".join(map(str, size))
    match = re.fullmatch(r"\s*(\d{1,18})\s*[xX×*,]\s*(\d{1,18})\s*", text)
    if not match:
        raise InputError(f'--size: "{text}" is not a size. Write it as 1280x720.')
    width, height = map(int, match.groups())
    if not 0 < min(width, height) <= max(width, height) <= MAX_SIDE:
        raise InputError(f"--size: each side must be from 1 to {MAX_SIDE} pixels, not {text}.")
    return width, height


def _check_alpha(path: Path, stereo: StereoMode | None) -> None:
    if path.suffix.lower() not in WITH_ALPHA:
        raise InputError(
            f"{path}: {path.suffix} has no alpha channel for --transparent. "
            "Write .png, .webp or .webm."
        )
    if stereo == "anaglyph":
        raise InputError(
            "--transparent: an anaglyph has one alpha channel for two eyes. "
            "Use --stereo side-by-side or top-bottom."
        )


def _count_frames(seconds: float, fps: float) -> int:
    if not 0 < seconds <= MAX_FRAMES / fps:
        raise InputError(
            f"--seconds: must be above 0, and make at most {MAX_FRAMES:,} frames, not {seconds:g}."
        )
    frames = max(round(seconds * fps), 1)
    if not math.isclose(frames, seconds * fps):
        log.warning(f"{seconds:g} s at {fps:g} frames a second is rounded to {frames:,} frames.")
    return frames


def _default_size(
    suffix: str, projection: ProjectionName, stereo: StereoMode | None
) -> tuple[int, int]:
    width, height = _SIZES[projection]
    if suffix in _ANIMATIONS:
        width, height = width // 2, height // 2
    if projection == "perspective":  # Its two eyes share the one picture.
        return width, height
    return _both_eyes(stereo, width, height)


def _both_eyes(stereo: StereoMode | None, width: int, height: int) -> tuple[int, int]:
    """The size of a picture in which each eye has this size."""
    if stereo == "side-by-side":
        return 2 * width, height
    if stereo == "top-bottom":
        return width, 2 * height
    return width, height


def _warn_of_stretching(
    projection: ProjectionName, stereo: StereoMode | None, size: tuple[int, int]
) -> None:
    width, height = _both_eyes(stereo, *_SIZES[projection])
    if projection in ("cubemap", "equirect") and size[0] * height != size[1] * width:
        log.warning(
            f"This {projection} picture is stretched to fill {size[0]}x{size[1]}. "
            f"Players expect the shape of {width}x{height}."
        )
