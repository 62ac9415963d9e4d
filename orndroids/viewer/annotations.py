"""Captions, labels and a legend, written on a finished picture."""

from functools import lru_cache

from PIL import Image, ImageDraw

from orndroids.base.frame import Frame, Viewport
from orndroids.base.text import truncate
from orndroids.render import Renderer
from orndroids.render.lettering import REGULAR, Font, paste_over
from orndroids.render.orns.colours import Rgb, colouring, legend_title
from orndroids.viewer.window import style
from orndroids.viewer.window.cards import Card, typeset

_LEAST_WIDTH, _LEAST_HEIGHT = 400, 360  # Type is scaled so that a picture has this many points.
_LEAST_SCALE = 0.75  # pixels to the point, below which type cannot be read

_MOST_LINES, _MOST_CHARACTERS = 16, 30
_INK = (232, 236, 244)  # It also edges each swatch, or a dark one would vanish on the card.


def annotate(picture: Image.Image, frame: Frame, renderer: Renderer) -> None:
    """Write the frame's captions and any legend on its picture."""
    below = add_captions(picture, frame.captions)
    if frame.stage.look.legend and colouring(frame) != "tribe":
        add_legend(picture, renderer.legend(frame), legend_title(frame), below)


def add_captions(image: Image.Image, captions: tuple[str, ...]) -> int:
    """Write the captions on a card at the top centre. Returns the first row of pixels below it."""
    if not captions:
        return 0
    card, top = _card("\n".join(captions), image.size)
    paste_over(image, card, ((image.width - card.width) // 2, top))
    return top + card.height


def add_labels(image: Image.Image, labels: dict[Viewport, str]) -> None:
    """Write each label on a card at the top of its part of the picture."""
    for (x, y, width, height), label in labels.items():
        card, top = _card(label, (width * 2 // 3, height))
        paste_over(image, card, (x + (width - card.width) // 2, image.height - y - height + top))


def add_legend(
    image: Image.Image, entries: list[tuple[str, Rgb]], title: str = "", below: int = 0
) -> None:
    """Write labels and their colours on a card at the bottom right, below a row of pixels."""
    size = max(min(image.size) // 42, 11)
    font, line = Font(REGULAR, size), 1.4 * size
    most_rows = min(int((image.height - below - 2.5 * size) / line), _MOST_LINES)
    rows: list[tuple[str, Rgb | None]] = list(entries)
    if title:
        rows.insert(0, (title, None))
    if len(rows) > most_rows >= 2:
        rows[most_rows - 1 :] = [(f"and {len(rows) - most_rows + 1} more", None)]
    if not 0 < len(rows) <= most_rows:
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


@lru_cache(maxsize=2)
def _card(text: str, size: tuple[int, int]) -> tuple[Image.Image, int]:
    """The card and its top. A long text is set smaller, to keep within a third of the height."""
    width, height = size
    scale = max(min(width / _LEAST_WIDTH, height / _LEAST_HEIGHT), _LEAST_SCALE)
    while True:
        widest = max(width / scale - 2 * style.MARGIN, 60)
        card = typeset(Card(text, (*style.CARD[:3], 0.8), centred=True), scale, widest)
        if card.height <= height / 3 or scale == _LEAST_SCALE:
            return card, round(style.MARGIN * scale)
        scale = max(0.85 * scale, _LEAST_SCALE)
