"""A scene's captions at the top of a picture."""

from functools import lru_cache

from PIL import Image

from orndroids.render.lettering import paste_over
from orndroids.render.view import Viewport
from orndroids.ui import style
from orndroids.ui.cards import Card, typeset

_WIDTH, _HEIGHT = 400, 360  # points; the picture is at least this large, whatever its pixels
_SMALLEST = 0.75  # pixels to the point, below which type cannot be read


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


@lru_cache(maxsize=2)
def _card(text: str, size: tuple[int, int]) -> tuple[Image.Image, int]:
    """The card and its top. A long text is set smaller, to keep within a third of the height."""
    width, height = size
    scale = max(min(width / _WIDTH, height / _HEIGHT), _SMALLEST)
    while True:
        widest = max(width / scale - 2 * style.MARGIN, 60)
        card = typeset(Card(text, (*style.CARD[:3], 0.8), centred=True), scale, widest)
        if card.height <= height / 3 or scale == _SMALLEST:
            return card, round(style.MARGIN * scale)
        scale = max(0.85 * scale, _SMALLEST)
