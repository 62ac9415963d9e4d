"""Measuring and drawing a line of text in any script. All text in pictures is set here.

Pillow draws what our own font has, which is Latin, Greek and Cyrillic. Any other line goes to
`base/shaping.py`, which brings in the system's fonts.
"""

from functools import cache, lru_cache
from pathlib import Path

from font_source_sans_pro import font_files_ttf
from PIL import Image, ImageDraw, ImageFont

from orndroids.base.text import printable

REGULAR = Path(font_files_ttf["SourceSansPro"])
SEMIBOLD = Path(font_files_ttf["SourceSansProSemibold"])

Ink = tuple[int, ...]  # red, green and blue bytes


class Font:
    """One of our fonts at `size` pixels to the em, with the system's for what it lacks."""

    def __init__(self, path: Path, size: float) -> None:
        self._path, self._size = path, size
        self._own = _truetype(path, size)

    def length(self, text: str) -> float:
        """The width of a line, in pixels."""
        text = printable(text)
        if in_own_font(text):
            return self._own.getlength(text)
        from orndroids.base.shaping import shape

        return shape(text, self._path).length * self._size

    def draw(
        self, image: Image.Image, place: tuple[float, float], text: str, ink: Ink, anchor: str
    ) -> None:
        """Write on an RGB or RGBA image. The anchor is one of Pillow's, such as "lm" or "mm"."""
        text = printable(text)
        if in_own_font(text):
            ImageDraw.Draw(image).text(place, text, ink, self._own, anchor)
            return
        picture, (left, baseline) = self.picture(text, ink)
        x = place[0] - self.length(text) * {"l": 0, "m": 0.5, "r": 1}[anchor[0]]
        # The foot of an x marks our font's baseline, which every script then shares.
        y = place[1] + self._own.getbbox("x", anchor="l" + anchor[1])[3]
        paste_over(image, picture, (round(x) - left, round(y) - baseline))

    def picture(self, text: str, ink: Ink) -> tuple[Image.Image, tuple[int, int]]:
        """A line as an RGBA picture, and where in it the baseline starts."""
        from orndroids.base.shaping import shape

        return shape(printable(text), self._path).picture(self._size, ink)


def in_own_font(text: str) -> bool:
    """Whether our font has all of a text. Its two weights have the same characters."""
    return text.isascii() or all(map(_has_glyph, text))


def paste_over(image: Image.Image, card: Image.Image, corner: tuple[int, int] = (0, 0)) -> None:
    """Blend an RGBA card over a picture, which may be transparent itself."""
    if image.has_transparency_data:
        image.alpha_composite(card, corner)
    else:
        image.paste(card, corner, card)


@cache
def _has_glyph(character: str) -> bool:
    """Pillow cannot list a font's characters, but it draws the same box for all that are absent."""
    font = _truetype(REGULAR, 20, ImageFont.Layout.BASIC)
    box = bytes(font.getmask("\U0010ffff"))
    return character.isascii() or bytes(font.getmask(character)) != box


@lru_cache(maxsize=64)
def _truetype(
    path: Path, size: float, layout: ImageFont.Layout | None = None
) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=layout)
