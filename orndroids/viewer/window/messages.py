"""What a window says to the user: notices, captions, the hint, the keys and its title bar."""

import logging
import time
from collections.abc import Sequence
from typing import Self

from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.window import style
from orndroids.viewer.window.cards import Card, CardStack, table_card
from orndroids.viewer.window.display import Display, Screen

HINT_SECONDS = 12.0
FADE_SECONDS = 0.4
LONG_WAIT_SECONDS = 1.5  # A longer wait for the Player gets a card, with a count of the seconds.
TITLE_SECONDS = 0.5  # between updates of the frame rate in the title bar
MOST_NOTICES = 3

CAPTION_FILL = (*style.CARD[:3], 0.9)
# A caption has the usual size of type in a space of this many points, and grows with it.
CAPTION_WIDTH, CAPTION_HEIGHT = 400, 420
NARROWEST_CAPTION = 150  # Points between the panel's cards. With less, captions are hidden.

log = logging.getLogger("orndroids")


class Notices(logging.Handler):
    """Collects the package's log messages for the window, within a `with` block.

    Errors are left out: the Player keeps them in `PlayerState.problem` until they are fixed.
    """

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self.compiling = ""  # What the engine last said about compiling.
        self._expiries: dict[Card, float] = {}

    def __enter__(self) -> Self:
        self._earlier_level = log.level
        # Python prints warnings by itself only while no handler at all is set.
        self._must_print = not log.hasHandlers()
        log.setLevel(min(log.getEffectiveLevel(), logging.INFO))
        log.addHandler(self)
        return self

    def __exit__(self, *_: object) -> None:
        log.removeHandler(self)
        log.setLevel(self._earlier_level)

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if self._must_print and logging.lastResort and record.levelno >= logging.WARNING:
            logging.lastResort.handle(record)
        if text.startswith("Compiling"):
            self.compiling = text
        elif record.levelno == logging.WARNING:
            self.say(text, 8.0, style.WARNING)
        elif record.levelno == logging.INFO:
            self.say(text)

    def say(self, text: str, seconds: float = 3.0, fill: style.Rgba = style.CARD) -> None:
        """Show a message in the window only. It replaces any that starts with the same word."""
        first_word = text.partition(" ")[0]
        kept = [
            (card, expiry)
            for card, expiry in self._expiries.items()
            if not str(card.content).startswith(first_word)
        ]
        kept.append((Card(text, fill), time.monotonic() + seconds))
        self._expiries = dict(kept[-MOST_NOTICES:])

    def current(self) -> list[tuple[Card, float]]:
        """The messages to show now, each with its opacity."""
        now = time.monotonic()
        return [
            (card, _opacity(expiry - now))
            for card, expiry in self._expiries.items()
            if expiry > now
        ]


class Messages:
    """Decides which cards a display's first window shows in each frame, and where."""

    def __init__(self, display: Display, notices: Notices) -> None:
        self.help_shown = False
        self._display = display
        self._screen = display.screens[0]
        self._notices = notices
        self._hint_seconds = HINT_SECONDS
        self._waiting_since = time.monotonic()

    def hide_hint(self) -> None:
        """Stop telling the user how to begin."""
        self._hint_seconds = 0.0

    def count_down_hint(self, state: PlayerState, seconds: float) -> None:
        """Let time pass. A scene with captions has its own instructions, and gets no hint."""
        self._hint_seconds -= seconds
        if state.frame.captions:
            self.hide_hint()

    def note_progress(self) -> None:
        """Call when the Player has published a new state."""
        self._waiting_since = time.monotonic()

    def waiting(self, doing: str) -> CardStack:
        """A card in the middle of the window that says what the Player is busy with."""
        text = self._notices.compiling or doing
        waited = time.monotonic() - self._waiting_since
        if waited > LONG_WAIT_SECONDS:
            text += f"  {waited:.0f} s"
        return CardStack([(Card(text), 1.0)], self._screen.window.points[1] / 2, 0.5)

    def stacks(
        self,
        state: PlayerState,
        keys: list[list[tuple[str, str]]],
        clip_seconds: float | None,
        panel_widths: tuple[float, float],
        panel_bottom: float,
    ) -> list[CardStack]:
        """All of a frame's cards, clear of the points that the panel covers.

        `keys` is the help's rows, if it is shown, and `clip_seconds` the length of a running clip.
        """
        recording = []
        if clip_seconds is not None:
            recording.append(Card(f"Recording  {clip_seconds:.0f} s", style.ALARM))
        captions = () if keys else state.frame.captions
        stacks = caption_stacks(
            captions, recording, self._screen, panel_widths, state.frame.brightness
        )
        if self._display.kiosk:
            return stacks

        stacks += self._display.labels(state)
        height = self._screen.window.points[1]
        bottom = height - style.MARGIN - panel_bottom
        stacks.append(CardStack(self._bottom_cards(state), bottom, 1.0, (panel_widths[0], 0)))
        if keys:
            stacks.append(CardStack([(table_card(keys), 1.0)], height / 2, 0.5))
        if self._notices.compiling or time.monotonic() - self._waiting_since > LONG_WAIT_SECONDS:
            stacks.append(self.waiting("Working."))
        return stacks

    def _bottom_cards(self, state: PlayerState) -> list[tuple[Card, float]]:
        cards = self._notices.current()
        if state.problem:
            cards.append((Card(state.problem, style.ALARM), 1.0))
        elif self._hint_seconds > 0:
            cards.append((Card(self._display.hint), _opacity(self._hint_seconds)))
        return cards


class TitleBars:
    """Writes the counts, the frame rate and any status after the name of each window."""

    def __init__(self, display: Display, notices: Notices) -> None:
        self._display = display
        self._notices = notices
        self._names = [screen.window.title for screen in display.screens]
        self._shown: list[str] = []
        self._due = 0.0

    def show_starting(self) -> None:
        """Set the first window's title while there is no Player yet."""
        name = self._names[0]
        window = self._display.screens[0].window
        window.title = f"{name} - compiling" if self._notices.compiling else name

    def update(self, state: PlayerState, frame_rate: float) -> None:
        """Show a new frame rate twice a second, and any other change at once."""
        frame = state.frame
        counts = f"{_count(len(frame.id), 'Orn')}, {_count(len(frame.stage.tribes), 'tribe')}"
        status = [*self._display.status(), *state.status]
        if state.paused:
            status.insert(0, f"paused at tick {frame.tick}")
        if self._notices.compiling:
            status.append("compiling")
        if [counts, *status] == self._shown and time.monotonic() <= self._due:
            return
        self._shown = [counts, *status]
        self._due = time.monotonic() + TITLE_SECONDS
        for screen, name in zip(self._display.screens, self._names, strict=True):
            screen.window.title = " - ".join([name, counts, f"{frame_rate:.0f} fps", *status])


def caption_stacks(
    captions: Sequence[str],
    below: list[Card],
    screen: Screen,
    clear: tuple[float, float],
    opacity: float = 1.0,
) -> list[CardStack]:
    """The captions and then other cards, at the top and `clear` of so many points at each side.

    Where each eye has half of the window, each has a copy.
    """
    if screen.has_sign:
        captions = ()
    width, height = screen.window.points
    places = [(0.0, clear, 0.5)]  # the top, the points to keep clear, and the middle
    if captions and screen.stereo == "side-by-side":
        places = [(0.0, (0, width / 2), 0.25), (0.0, (width / 2, 0), 0.75)]
    elif captions and screen.stereo == "top-bottom":
        height /= 2
        places.append((height, clear, 0.5))

    cards = [(card, 1.0) for card in below]
    free_width = width - sum(places[0][1])
    if free_width < NARROWEST_CAPTION:
        return [CardStack(cards, style.MARGIN, 0.0)]
    if captions:
        size = min(free_width / CAPTION_WIDTH, height / CAPTION_HEIGHT)
        size = max(round(8 * size) / 8, 1.0)  # In steps, since each size is another font.
        cards.insert(0, (Card("\n".join(captions), CAPTION_FILL, size, centred=True), opacity))
    return [
        CardStack(cards, top + style.MARGIN, 0.0, sides, middle) for top, sides, middle in places
    ]


def _opacity(seconds_left: float) -> float:
    return min(1.0, seconds_left / FADE_SECONDS)


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
