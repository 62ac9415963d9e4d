"""The package's log messages, shown in the window as well as in the terminal."""

import logging
import time
from typing import Self

from orndroids.ui import style
from orndroids.ui.cards import Card

FADE = 0.4  # seconds
MOST_SHOWN = 3

log = logging.getLogger("orndroids")


class Notices(logging.Handler):
    """Collects messages while it is entered. Errors are left to whoever keeps them on screen."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self.compiling = ""  # What the engine last said about compiling.
        self._until: dict[Card, float] = {}

    def __enter__(self) -> Self:
        self._earlier_level = log.level
        # Python prints warnings by itself only while no handler at all is set.
        self._unheard = not log.hasHandlers()
        log.setLevel(min(log.getEffectiveLevel(), logging.INFO))
        log.addHandler(self)
        return self

    def __exit__(self, *_: object) -> None:
        log.removeHandler(self)
        log.setLevel(self._earlier_level)

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if self._unheard and logging.lastResort and record.levelno >= logging.WARNING:
            logging.lastResort.handle(record)
        if text.startswith("Compiling"):
            self.compiling = text
        elif record.levelno == logging.WARNING:
            self.say(text, 8.0, style.WARNING)
        elif record.levelno == logging.INFO:
            self.say(text)

    def say(self, text: str, seconds: float = 3.0, fill: style.Rgba = style.CARD) -> None:
        """Show a message for a while, in the window only. It replaces one that starts alike."""
        topic = text.partition(" ")[0]
        others = [
            item for item in self._until.items() if not str(item[0].content).startswith(topic)
        ]
        latest = Card(text, fill), time.monotonic() + seconds
        self._until = dict([*others, latest][-MOST_SHOWN:])

    def current(self) -> list[tuple[Card, float]]:
        """The messages to show now, each with its opacity."""
        now = time.monotonic()
        left = [(card, until - now) for card, until in self._until.items()]
        return [(card, min(1.0, seconds / FADE)) for card, seconds in left if seconds > 0]
