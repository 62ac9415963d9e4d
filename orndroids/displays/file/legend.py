"""A legend in the corner of a picture."""

from font_source_sans_pro import font_files_ttf
from PIL import Image, ImageDraw, ImageFont

from orndroids.render.colours import Rgb

_MOST_LINES, _MOST_CHARACTERS = 16, 30
_INK = "#e8ecf4"  # It also edges each swatch, or a dark one would vanish on the card.


def add_legend(image: Image.Image, entries: list[tuple[str, Rgb]]) -> None:
    """Write labels and their colours on a card at the bottom right."""
    size = max(min(image.size) // 42, 11)
    font, line = ImageFont.truetype(font_files_ttf["SourceSansPro"], size), 1.4 * size
    entries = entries[:_MOST_LINES]
    labels = [" ".join(label.split())[:_MOST_CHARACTERS] for label, _ in entries]
    right, bottom = image.width - size, image.height - size
    left = right - max(map(font.getlength, labels)) - 2.8 * size
    top = bottom - len(labels) * line - size

    pen = ImageDraw.Draw(image, "RGBA")
    pen.rounded_rectangle((left, top, right, bottom), size / 2, (14, 18, 30, 190))
    for row, (label, (_, colour)) in enumerate(zip(labels, entries, strict=True)):
        x, y = left + 0.8 * size, top + size / 2 + (row + 0.5) * line
        swatch = x, y - 0.35 * size, x + 0.7 * size, y + 0.35 * size
        pen.rectangle(swatch, tuple(round(255 * channel) for channel in colour), _INK)
        pen.text((x + 1.2 * size, y), label, _INK, font, "lm")
