"""Reading a model file's buffers and pictures, from its own folder and within limits."""

import io
import logging
import os
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from orndroids.base.errors import InputError
from orndroids.base.files import Stamp, file_stamp

MAX_BYTES = 200_000_000  # of a model file and the files that it refers to
MAX_VERTICES = 3_000_000
MAX_BAKED = 2_400_000  # vertices in all the frames of a clip
MAX_CORNERS = 2000  # of a polygon
MAX_NODES = 10_000
MAX_TEXTURE = 8192  # pixels along a side, in the file
_MAX_PIXELS = 4 * MAX_TEXTURE**2  # of all the textures
MAX_TILE = 2048  # pixels along a side of a texture, as drawn
MAX_ATLAS = 2304  # and of the picture that holds them all, with their margins

_UNSIGNED = (1,)  # TIFF's sample format
_NATIVE_ORDER = {"I;16BS": "I;16NS", "I;32BS": "I;32NS", "F;32BF": "F;32NF"}

_PICTURES = ("PNG", "JPEG", "WEBP", "BMP", "TGA", "TIFF", "GIF", "PPM", "DDS")


@dataclass(frozen=True)
class MeshLimits:
    """The limits that depend on what a mesh is for. They are checked before the slow work."""

    triangles: int
    parts: int
    use: str = ""

    def check(self, triangles: int = 0, parts: int = 0) -> None:
        check_count(triangles, self.triangles, f"triangles{self.use}")
        check_count(parts, self.parts, f"parts or materials{self.use}")


ASSET_LIMITS = MeshLimits(triangles=1_000_000, parts=10_000)
BODY_LIMITS = MeshLimits(triangles=200_000, parts=1_000, use=" for a body")


class Folder:
    """Reads a model file and the files that it names, from its own folder and those within it."""

    def __init__(self, file: Path, limits: MeshLimits = ASSET_LIMITS) -> None:
        self.file, self.limits = file, limits
        self.stamps: dict[Path, Stamp] = {file: file_stamp(file)}  # of the files that were wanted
        self._bytes = self._pixels = 0

    def read(self, path: Path) -> bytes:
        """The bytes of the model file, or of one that is known to be in the folder."""
        self.stamps[path] = file_stamp(path)
        self._bytes += path.stat().st_size
        if self._bytes > MAX_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_BYTES / 1e6:g} MB.")
        return path.read_bytes()

    def find(self, name: str) -> Path | None:
        """A file that the model file names.

        Exporters leave their author's paths behind, so the name's shorter endings are tried too.
        """
        root = self.file.parent
        steps = [step for step in name.replace("\\", "/").split("/") if step not in ("", ".")]
        for start in range(max(len(steps) - 8, 0), len(steps)):
            if path := _inside(root, steps[start:]):
                return path
        if steps:
            self.stamps[root / steps[-1]] = file_stamp(root / steps[-1])
        return None

    def referred(self, name: str) -> bytes:
        """The bytes of a file that the model file names."""
        if path := self.find(name):
            return self.read(path)
        raise FileNotFoundError(
            f'it refers to "{name[:200]}", which is not in its folder. '
            "Nothing is read from elsewhere, so put that file beside it."
        )

    def optional(self, name: str) -> bytes | None:
        """The bytes of a file that the mesh can do without. None, with a notice, if it is gone."""
        try:
            return self.referred(name)
        except OSError as error:
            self.warn(error)
            return None

    def warn(self, problem: object) -> None:
        """Give a notice that names the model file."""
        logging.getLogger("orndroids").warning("%s: %s", self.file, problem)

    def picture(self, data: bytes) -> Image.Image | None:
        """A texture, no larger than it is drawn. None, with a notice, if it is no picture."""
        too_large = InputError(
            f"its textures are past the limit of {MAX_TEXTURE:,} pixels a side, "
            f"or {_MAX_PIXELS // 10**6} megapixels in all. Scale them down."
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(io.BytesIO(data), formats=_PICTURES)
            self._pixels += image.width * image.height
            if max(image.size) <= MAX_TEXTURE and self._pixels <= _MAX_PIXELS:
                return as_rgba(image, MAX_TILE)
        except Image.DecompressionBombError:
            pass
        except (OSError, ValueError, SyntaxError, NotImplementedError):
            self.warn("a texture cannot be read, and is left out. Save it as PNG or JPEG.")
            return None
        raise too_large


def check_count(count: int, limit: int, things: str) -> None:
    """Refuse more `things` than the limit."""
    if count > limit:
        raise InputError(
            f"it has more than the limit of {limit:,} {things}. "
            "Simplify it, as with Blender's Decimate modifier."
        )


def _inside(root: Path, steps: list[str]) -> Path | None:
    """The file that `steps` lead to from `root`, in any case, if it is within `root`."""
    path = root
    for step in steps:
        # Only names that the folder lists are followed, which rules out "..", drives and hosts.
        names = sorted(each.name for each in path.iterdir()) if path.is_dir() else []
        alike = [name for name in names if name.lower() == step.lower()]
        if not alike:
            return None
        path = Path(os.path.realpath(path / (step if step in alike else alike[0])))
        if not path.is_relative_to(root):
            return None
    return path if path.is_file() else None


# The pixels of textures and height maps, from pictures of any mode


def as_rgba(image: Image.Image, longest: int) -> Image.Image:
    """A picture in 8 bits with alpha, scaled down along any side that is over `longest`."""
    size = min(image.width, longest), min(image.height, longest)
    image.draft(None, size)
    values = grey_values(image)
    if values is None:
        return resized(image.convert("RGBA"), size)
    # Pillow would clip these at 255. Only 16 bits have an agreed white.
    levels = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0).clip(0)
    white = 65535
    if values.dtype != np.uint16:
        top = levels.max()
        white = next((each for each in (1, 255, 65535) if top <= 2 * each), top)
    grey = Image.fromarray(np.rint(levels.clip(max=white) * (255 / white)).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return resized(grey.convert("RGBA"), size)


def grey_values(image: Image.Image) -> np.ndarray | None:
    """The numbers in a grey picture of more than 8 bits, in their own type. None for any other."""
    from PIL.TiffImagePlugin import SAMPLEFORMAT, TiffImageFile

    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        return np.asarray(image).astype(np.uint16, copy=False)
    if image.mode not in ("I", "F"):
        return None
    if not isinstance(image, TiffImageFile):
        return np.asarray(image)
    for index, tile in enumerate(image.tile):
        # libtiff has already swapped the bytes of a big-endian file, and Pillow would swap again.
        if tile.codec_name == "libtiff" and isinstance(tile.args, tuple):
            layout, *rest = tile.args
            image.tile[index] = tile._replace(args=(_NATIVE_ORDER.get(layout, layout), *rest))
    # Pillow reads all 32-bit integers as signed.
    unsigned = image.tag_v2.get(SAMPLEFORMAT, _UNSIGNED) == _UNSIGNED
    return np.asarray(image).view(np.uint32) if unsigned else np.asarray(image)


def resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """A picture at another size, with each channel scaled by itself.

    Pillow would otherwise blacken clear pixels, which opaque materials show.
    """
    if image.size == size:
        return image
    channels = [each.resize(size, Image.Resampling.HAMMING) for each in image.split()]
    return Image.merge(image.mode, channels)


def with_holes(image: Image.Image, alpha: Image.Image, cutoff: float) -> Image.Image:
    """A copy that is clear wherever a grey picture is under a fraction, and solid elsewhere."""
    image = image.copy()
    alpha = resized(alpha, image.size)
    image.putalpha(alpha.point(lambda level: 255 if level >= 255 * cutoff else 0))
    return image
