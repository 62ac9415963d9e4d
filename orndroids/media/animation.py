"""GIF and WebP, which Pillow holds in memory until they end."""

import logging
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageStat

MAX_HELD_PIXELS = 250_000_000  # in all the frames together

_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], np.uint8)


class Animation:
    """An open animation, which is written to `draft` and called `name` in notices."""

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
            logging.getLogger("orndroids").warning(
                "%s is full, and ends at %d frames.", self._name, len(self._frames)
            )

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
        sample = image.resize(
            (min(image.width, 480), min(image.height, 270)), Image.Resampling.NEAREST
        )
        common = sample.quantize(140, Image.Quantize.MEDIANCUT).getpalette() or []
        varied = sample.quantize(115, Image.Quantize.MAXCOVERAGE).getpalette() or []
        self._colours = Image.new("P", (1, 1))
        self._colours.putpalette(common + varied)
        indexed = _dithered(image, self._colours)
        self._tolerance = 1.5 * _error(indexed, image) + 1
        return indexed


def _dithered(image: Image.Image, colours: Image.Image) -> Image.Image:
    # A fixed pattern, unlike diffusion, leaves what is still the same from frame to frame.
    pattern = np.tile(_BAYER // 2, (image.height // 4 + 1, image.width // 4 + 1))
    grain = Image.fromarray(pattern[: image.height, : image.width]).convert("RGB")
    return ImageChops.add(image, grain, offset=-2).quantize(
        palette=colours, dither=Image.Dither.NONE
    )


def _error(indexed: Image.Image, image: Image.Image) -> float:
    return max(ImageStat.Stat(ImageChops.difference(indexed.convert("RGB"), image)).rms)
