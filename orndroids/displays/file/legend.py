"""A legend in the corner of a picture."""

from PIL import Image, ImageDraw

from orndroids.core.text import truncate
from orndroids.render.colours import Rgb
from orndroids.render.lettering import REGULAR, Font, paste_over

_MOST_LINES, _MOST_CHARACTERS = 16, 30
_INK = (232, 236, 244)  # It also edges each swatch, or a dark one would vanish on the card.


def add_legend(
    image: Image.Image, entries: list[tuple[str, Rgb]], title: str = "", below: int = 0
) -> None:
    """Write labels and their colours on a card at the bottom right, below a row of pixels."""
    size = max(min(image.size) // 42, 11)
    font, line = Font(REGULAR, size), 1.4 * size
    room = int((image.height - below - 2.5 * size) / line) if below else _MOST_LINES
    rows = ([(title, None)] * bool(title) + [*entries])[: max(min(room, _MOST_LINES), 0)]
    if not rows:
        return
    labels = [truncate(" ".join(label.split()), _MOST_CHARACTERS) for label, _ in rows]
    indents = [1.2 * size if colour else 0 for _, colour in rows]
    width = max(font.length(text) + x for text, x in zip(labels, indents, strict=True))
    right, bottom = image.width - size, image.height - size
    left, top = right - width - 1.6 * size, bottom - len(labels) * line - size

    card = Image.new("RGBA", image.size)
    pen = ImageDraw.Draw(card)
    pen.rounded_rectangle((left, top, right, bottom), size / 2, (14, 18, 30, 190))
    for row, (_, colour) in enumerate(rows):
        x, y = left + 0.8 * size, top + size / 2 + (row + 0.5) * line
        if colour:
            swatch = x, y - 0.35 * size, x + 0.7 * size, y + 0.35 * size
            pen.rectangle(swatch, tuple(round(255 * channel) for channel in colour), _INK)
        font.draw(card, (x + indents[row], y), labels[row], _INK, "lm")
    paste_over(image, card)
