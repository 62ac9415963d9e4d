"""Reading a model's files, from its own folder and nowhere else."""

import io
import logging
import os
import warnings
from pathlib import Path

from PIL import Image

from orndroids.core.errors import InputError
from orndroids.models.limits import ANY_MODEL, MAX_BYTES, MAX_PIXELS, MAX_TEXTURE, MAX_TILE, Limits
from orndroids.models.pictures import as_rgba

Stamp = tuple[int, ...] | None
_PICTURES = ("PNG", "JPEG", "WEBP", "BMP", "TGA", "TIFF", "GIF", "PPM", "DDS")


def stamp(path: Path) -> Stamp:
    """What changes when a file does. None if it is not there."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Folder:
    """The folder that holds a model, and those within it."""

    def __init__(self, model: Path, limits: Limits = ANY_MODEL) -> None:
        self.model, self.limits = model, limits
        self.stamps: dict[Path, Stamp] = {model: stamp(model)}  # of the files that were wanted
        self._bytes = self._pixels = 0

    def read(self, path: Path) -> bytes:
        """The bytes of the model itself, or of a file known to be in the folder."""
        self.stamps[path] = stamp(path)
        self._bytes += path.stat().st_size
        if self._bytes > MAX_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_BYTES / 1e6:g} MB.")
        return path.read_bytes()

    def find(self, name: str) -> Path | None:
        """A file that the model names.

        Exporters leave their author's paths behind, so the name's shorter endings are tried too.
        """
        root = self.model.parent
        steps = [step for step in name.replace("\\", "/").split("/") if step not in ("", ".")]
        for start in range(len(steps))[-8:]:
            if path := _inside(root, steps[start:]):
                return path
        if steps:
            self.stamps[root / steps[-1]] = stamp(root / steps[-1])
        return None

    def referred(self, name: str) -> bytes:
        """The bytes of a file that the model names."""
        if path := self.find(name):
            return self.read(path)
        raise FileNotFoundError(
            f'it refers to "{name[:200]}", which is not in its folder. '
            "Nothing is read from elsewhere, so put that file beside it."
        )

    def optional(self, name: str) -> bytes | None:
        """The same for a file that the model can do without: None, with a notice, if it is gone."""
        try:
            return self.referred(name)
        except OSError as error:
            self.warn(error)
            return None

    def warn(self, problem: object) -> None:
        """Give a notice that names the model."""
        logging.getLogger("orndroids").warning("%s: %s", self.model, problem)

    def picture(self, data: bytes) -> Image.Image | None:
        """A texture, no larger than it is drawn. None, with a notice, if it is no picture."""
        too_large = InputError(
            f"its textures are past the limit of {MAX_TEXTURE:,} pixels a side, "
            f"or {MAX_PIXELS // 10**6} megapixels in all. Scale them down."
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(io.BytesIO(data), formats=_PICTURES)
            self._pixels += image.width * image.height
            if max(image.size) <= MAX_TEXTURE and self._pixels <= MAX_PIXELS:
                return as_rgba(image, MAX_TILE)
        except Image.DecompressionBombError:
            pass
        except (OSError, ValueError, SyntaxError, NotImplementedError):
            self.warn("a texture cannot be read, and is left out. Save it as PNG or JPEG.")
            return None
        raise too_large


def _inside(root: Path, steps: list[str]) -> Path | None:
    """The file that `steps` lead to from `root`, in any case, if it is within `root`."""
    path = root
    for step in steps:
        # Only names that the folder lists are followed, which rules out "..", drives and hosts.
        names = sorted(each.name for each in path.iterdir()) if path.is_dir() else []
        found = [step] if step in names else [n for n in names if n.lower() == step.lower()]
        if not found:
            return None
        path = Path(os.path.realpath(path / found[0]))
        if not path.is_relative_to(root):
            return None
    return path if path.is_file() else None
