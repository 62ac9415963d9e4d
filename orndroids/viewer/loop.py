"""The viewer's loop: read the user, let time pass, draw."""

import logging
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from orndroids.core.look import StereoMode
from orndroids.viewer import style
from orndroids.viewer.cameras import Cameras
from orndroids.viewer.capture import Capture
from orndroids.viewer.cards import Card, Cards, Stack
from orndroids.viewer.controls import HELP, Controls, is_quit
from orndroids.viewer.flight import Flight
from orndroids.viewer.notices import FADE, Notices
from orndroids.viewer.picture import Picture
from orndroids.viewer.player import Player
from orndroids.viewer.worker import Abandoned, Worker
from orndroids.window import Event, FrameClock, Window

if TYPE_CHECKING:
    from orndroids.viewer.panel import Panel

TITLE = "Orndroids"
HINT, HINT_SECONDS = Card("Click to scatter  ·  drag to orbit  ·  H for keys"), 12.0
PATIENT_SECONDS = 1.5  # A longer wait is explained.
TIMELINE_HEIGHT = 52  # points

log = logging.getLogger("orndroids")


class Viewer:
    """A window's parts, and the order in which they work."""

    def __init__(
        self, window: Window, notices: Notices, stereo: StereoMode | None, swap_eyes: bool
    ) -> None:
        self.window, self.notices = window, notices
        self.worker = Worker(self._keep_alive)
        self.clock = FrameClock(window.refresh_rate)
        self.picture = Picture(window, stereo, swap_eyes)
        self.cameras = Cameras()
        self.capture = Capture()
        self.panel = _open_panel(self)
        self.help_shown = False
        self.hint_seconds = 0.0
        self._cards = Cards(window.ctx)
        self._events: deque[Event] = deque()
        self._drawn = False
        self._waiting: tuple[Card, tuple[int, int]] | None = None
        self._title_due = 0.0

    def run(self, start: Callable[[], Player], paused: bool) -> None:
        """Play what `start` makes, until the window is closed."""
        try:
            self.player = self.worker.run(start)
            self.player.paused = paused
            self.controls = Controls(self)
            self.hint_seconds = HINT_SECONDS * isinstance(self.player, Flight)
            seconds = 0.0
            while not self.window.closing:
                self._frame(seconds)
                seconds = self.clock.wait()
        except Abandoned:
            pass
        finally:
            self.capture.stop_clip()
            if self.panel:
                self.panel.release()

    def _frame(self, seconds: float) -> None:
        self._events.extend(self.window.poll())
        self.controls.handle(self._events)
        self.controls.hold()
        if self.window.closing:
            return
        self.hint_seconds -= seconds
        seconds = self.capture.paced(seconds)
        self.worker.run(partial(self.player.advance, seconds))
        self.notices.compiling, self._waiting = "", None
        self.cameras.update(self.player, seconds)
        if not self.window.minimised:
            self.picture.draw(self.player.frame, self.player.lag, self.cameras.pose)
            self._drawn = True
            self.capture.take(self.picture, seconds)
            if self.panel:
                self.panel.lay_out(seconds)
            self._show(self._messages())
        self._retitle()

    def _keep_alive(self, waited: float) -> None:
        """While a slow job runs: keep events for later, but quit at once, and say what is up."""
        events = self.window.poll()
        self._events.extend(events)
        typing = self.panel and self.panel.typing
        if self.window.closing or (not typing and any(map(is_quit, events))):
            raise Abandoned
        if self._drawn and waited < PATIENT_SECONDS and not self.notices.compiling:
            return
        doing = self.notices.compiling or ("Working." if self._drawn else "Starting.")
        card = Card(f"{doing}  {waited:.0f} s" if waited > PATIENT_SECONDS else doing)
        # Drawn only when it changes, since drawing in software would slow the job down.
        if self._waiting != (card, self.window.pixels) and not self.window.minimised:
            self._waiting = card, self.window.pixels
            if self.notices.compiling:
                self.window.title = f"{TITLE} - compiling"
            self._show([Stack([(card, 1.0)], self.window.points[1] / 2, 0.5)])

    def _show(self, stacks: list[Stack]) -> None:
        screen = self.window.screen()
        if self._drawn:
            self.picture.present()
        else:
            screen.clear(*style.BLANK)
        if self.panel:
            self.panel.draw(screen)
        self._cards.draw(stacks, screen, self.window.scale)
        self.window.swap()

    def _messages(self) -> list[Stack]:
        low = self.notices.current()
        if self.player.problem:
            low.append((Card(self.player.problem, style.ALARM), 1.0))
        elif self.hint_seconds > 0 and not self.picture.split:
            low.append((HINT, min(1.0, self.hint_seconds / FADE)))
        recording = self.capture.clip_seconds
        high = [] if recording is None else [Card(f"Recording  {recording:.0f} s", style.ALARM)]
        height = self.window.points[1]
        footer = TIMELINE_HEIGHT if self.panel and self.panel.timeline_shown else 0
        return [
            Stack([(card, 1.0) for card in high], style.MARGIN, 0.0),
            Stack(low, height - style.MARGIN - footer, 1.0),
            Stack([(HELP, 1.0)] * self.help_shown, height / 2, 0.5),
        ]

    def _retitle(self) -> None:
        frame = self.player.frame
        counts = f"{_count(len(frame.id), 'Orn')}, {_count(len(frame.stage.tribes), 'tribe')}"
        title = f"{TITLE} - {counts} - "
        state = f" - paused at tick {frame.tick}" if self.player.paused else ""
        shown = self.window.title
        # The frame rate alone changes twice a second; anything else at once.
        stale = not shown.startswith(title) or not shown.endswith(f"fps{state}")
        if stale or time.monotonic() > self._title_due:
            self.window.title = f"{title}{self.clock.rate:.0f} fps{state}"
            self._title_due = time.monotonic() + 0.5


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _open_panel(viewer: Viewer) -> "Panel | None":
    try:
        from orndroids.viewer.panel import Panel
    except ImportError as error:
        if "slimgui" not in (error.name or ""):
            raise
        log.info("There is no panel, since slimgui is not installed. H shows the keys.")
        return None
    return Panel(viewer)
