"""Text as Pillow sets it, with FreeType and raqm in the one right font, to compare ours with."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont, features

FONTS = Path("/usr/share/fonts")
CJK = "opentype/noto/NotoSansCJK-Regular.ttc"
EMOJI = FONTS / "truetype/noto/NotoColorEmoji.ttf"
# The words, and the file and index of their font.
SAMPLES = {
    "Arabic": ("سرب الطيور", "truetype/noto/NotoSansArabic-Regular.ttf", 0),
    "Persian": ("پرنده\u200cها", "truetype/noto/NotoSansArabic-Regular.ttf", 0),  # noqa: RUF001
    "Hebrew": ("לַהֲקָה", "truetype/noto/NotoSansHebrew-Regular.ttf", 0),
    "Hindi": ("पक्षियों का झुंड", "truetype/noto/NotoSansDevanagari-Regular.ttf", 0),
    "Thai": ("ฝูงนกที่น้ำ", "truetype/noto/NotoSansThai-Regular.ttf", 0),
    "Japanese": ("直す", CJK, 0),  # Its first character is written otherwise in Chinese.
    "Korean": ("새 떼", CJK, 1),
    "Chinese": ("直鸟", CJK, 2),
}

needs_fonts = pytest.mark.skipif(
    not (features.check("raqm") and EMOJI.exists())
    or not all((FONTS / file).exists() for _, file, _ in SAMPLES.values()),
    reason="needs libfribidi0, fonts-noto-core, fonts-noto-cjk and fonts-noto-color-emoji",
)


def reference(language, size=64, layout=ImageFont.Layout.RAQM):
    """A sample in white on black."""
    words, file, index = SAMPLES[language]
    font = ImageFont.truetype(FONTS / file, size, index, layout_engine=layout)
    image = Image.new("L", (12 * size, 3 * size))
    ImageDraw.Draw(image).text((size, 2 * size), words, 255, font, "ls")
    return image


def inked(image):
    """The part of a picture that is plainly not black, in grey."""
    grey = image.convert("L")
    return grey.crop(grey.point(lambda value: 255 * (value > 60)).getbbox())


def likeness(first, second):
    """The correlation of two pictures of white words, whatever their sizes and places."""
    first, second = inked(first), inked(second)
    blur = ImageFilter.GaussianBlur(second.height / 40)
    pair = [np.ravel(each.resize(second.size).filter(blur)) for each in (first, second)]
    return np.corrcoef(*pair)[0, 1]


def blue_share(image):
    """The share of pixels that have the colour of the bird emoji."""
    red, _, blue = np.moveaxis(np.asarray(image.convert("RGB"), int), 2, 0)
    return np.mean(blue - red > 100)
