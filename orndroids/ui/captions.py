"""Placing a scene's captions at the top of a window."""

from collections.abc import Sequence

from orndroids.ui import style
from orndroids.ui.cards import Card, CardStack
from orndroids.ui.screen import Screen

FILL = (*style.CARD[:3], 0.9)
# A caption has the usual size of type in a space of this many points, and grows with it.
UNIT_WIDTH, UNIT_HEIGHT = 400, 420
NARROWEST = 150  # Points between the side cards, in less than which captions stand aside.


def caption_stacks(
    captions: Sequence[str],
    below: list[Card],
    screen: Screen,
    clear: tuple[float, float],
    opacity: float = 1.0,
) -> list[CardStack]:
    """The captions and then other cards, `clear` of so many points at the left and the right.

    Where each eye has half of the window, each has a copy.
    """
    width, height = screen.window.points
    places = [(0.0, clear, 0.5)]
    if captions and screen.stereo == "side-by-side":
        places = [(0.0, (0, width / 2), 0.25), (0.0, (width / 2, 0), 0.75)]
    elif captions and screen.stereo == "top-bottom":
        height /= 2
        places.append((height, clear, 0.5))
    room = width - sum(places[0][1])
    if room < NARROWEST:
        return [CardStack([(card, 1.0) for card in below], style.MARGIN, 0.0)]
    # In steps, since each size is another font.
    size = max(round(8 * min(room / UNIT_WIDTH, height / UNIT_HEIGHT)) / 8, 1.0)
    cards = [Card("\n".join(captions), FILL, size, centred=True)] * bool(captions) + below
    return [
        CardStack(
            [(card, 1.0 if card in below else opacity) for card in cards],
            top + style.MARGIN,
            0.0,
            sides,
            middle,
        )
        for top, sides, middle in places
    ]
