"""The loop behind every display with a window: read the user, advance the Player, draw."""

import logging
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from PIL import Image

from orndroids.base.outputs import stopping_like_ctrl_c
from orndroids.render import Target
from orndroids.render.rows import row_of
from orndroids.viewer.player.player import Player, PlayerState, PlayerThread, sharing_the_gil
from orndroids.viewer.player.source import command, commands_of
from orndroids.viewer.window import style
from orndroids.viewer.window.bindings import help_rows, is_quit
from orndroids.viewer.window.capture import Capture
from orndroids.viewer.window.cards import Card, Cards, CardStack, table_card
from orndroids.viewer.window.controls import Controls
from orndroids.viewer.window.display import Display, Screen
from orndroids.viewer.window.window import FrameClock

if TYPE_CHECKING:
    from orndroids.viewer.panel import Panel


# The package's log messages, shown in the window as well as in the terminal.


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


# Placing a scene's captions at the top of a window.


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


HINT_SECONDS = 12.0
PATIENT_SECONDS = 1.5  # A longer wait is explained.
HEAD_START = 0.004  # Seconds in which a small flock ticks before the drawing competes for the GIL.
LONG_WAIT = 0.25  # Drawing oftener while the Player is busy slows a compile, and skips in a clip.


def play(display: Display, make_player: Callable[[], Player], *, then_exit: bool = False) -> None:
    """Show a Player on a display until a window is closed.

    A tick or a compile cannot be interrupted. If one is under way then, this waits for it, or
    with `then_exit` ends the process.
    """
    with stopping_like_ctrl_c(), Notices() as notices:
        app = App(display, notices, PlayerThread(make_player))
        try:
            with sharing_the_gil():
                app.run()
        finally:
            app.capture.stop_clip()
            if app.panel:
                app.panel.release()
            finished = app.thread.close(0.3 if then_exit and not app.has_work_to_write else None)
    if not finished:
        sys.stdout.flush()
        os._exit(0)


class App:
    """Each frame it draws the Player's last state, while the Player works on the next."""

    def __init__(self, display: Display, notices: Notices, thread: PlayerThread) -> None:
        self.display, self.notices, self.thread = display, notices, thread
        self.screen, self.window = display.screens[0], display.screens[0].window
        self.window.make_current()
        self.clock = FrameClock(self.window.refresh_rate)
        self.capture = Capture()
        self.panel = None if display.kiosk else _open_panel(display, self.send)
        self.has_work_to_write = self._help_shown = False
        self._is_closing_inspector = False  # The Player has yet to hear of it.
        self._cards = Cards(self.window.ctx)
        self._names = [screen.window.title for screen in display.screens]
        self._title, self._title_due = "", 0.0
        self._playing = 0.0  # real seconds that the Player was given since the state that is shown
        self._busy_since = time.monotonic()

    @property
    def closing(self) -> bool:
        """Whether any window has been closed."""
        return any(screen.window.closing for screen in self.display.screens)

    def run(self) -> None:
        """Until a window is closed."""
        while not self.thread.idle(LONG_WAIT):
            if self._is_leaving():
                return
            self.window.back_buffer().clear(*style.BLANK)
            self.draw_overlays([self._waiting("Starting.")])
            self.window.swap()
            self.window.title = self._names[0] + " - compiling" * bool(self.notices.compiling)
        self.state = self.thread.player.state
        self.commands = self.thread.player.commands | self.display.commands()
        self.commands |= commands_of(self, self.capture, self.panel)
        self.display.commands_in_use = self.commands
        panel: Any = (
            {"intercept": self.panel.takes, "covers": self.panel.covers} if self.panel else {}
        )
        self.controls = Controls(
            self.display, self.commands, self.send, kiosk=self.display.kiosk, **panel
        )
        self._hint_seconds = HINT_SECONDS * ("scatter" in self.commands and not self.display.bare)
        for frame in self.thread.player.previews:
            self._cut(preview := replace(self.state, frame=frame))
            self.display.draw(preview, 0.0)
            if self._is_leaving():
                return
        self._cut(self.state)
        seconds = 0.0
        while not self.closing:
            self.draw_frame(seconds)
            seconds = self.display.wait(self.clock)

    def send(self, name: str, *arguments: Any) -> None:
        """Carry out a command, or queue it for the Player."""
        if name in ("scatter", "watch"):
            self._hint_seconds = 0.0
        if name in ("add_keyframe", "save"):
            self.has_work_to_write = True
        if name == "open":  # The camera goes to where the new scene starts it.
            self.commands["watch"](None)
            self.display.cameras.restart()
        if name == "add_keyframe":
            camera = self.display.cameras.camera
            arguments = camera.eye.tolist(), camera.target.tolist(), camera.fov
        if name == "save":
            arguments = (self.display.cameras.free.settings(),)
        self.commands[name](*arguments)

    @command
    def toggle_help(self) -> None:
        """Show or hide the keys."""
        self._help_shown = not self._help_shown

    @command
    def close_or_quit(self) -> None:
        """Close the keys, or else the inspector, or else the window."""
        is_inspecting = row_of(self.state.frame, self.state.watched) is not None
        if self._help_shown:
            self._help_shown = False
        elif is_inspecting and not self._is_closing_inspector:
            self.send("watch", None)
            self._is_closing_inspector = True
        else:
            self.send("quit")

    def _is_leaving(self) -> bool:
        """Before there are controls, only the keys that quit are heard. The rest wait."""
        events = [e for screen in self.display.screens for e in screen.window.poll(keep=True)]
        return self.closing or any(is_quit(event, self.display.kiosk) for event in events)

    def _cut(self, state: PlayerState) -> None:
        """Put the cameras where a scene starts them."""
        self._cuts = state.cuts
        self.display.follow(state, 0)
        if state.cuts:
            self.display.cameras.cut(state.frame, state.camera)

    def draw_frame(self, seconds: float) -> None:
        """Read the user, advance the Player by `seconds`, and draw one frame in every window."""
        self.controls.update(self.state, seconds)
        self._hint_seconds = 0.0 if self.state.frame.captions else self._hint_seconds - seconds
        seconds = self.capture.paced(seconds)
        played = self._advance(seconds)
        if self.state.cuts != self._cuts:
            self._cut(self.state)
        if (next_orn := self.display.follow(self.state, seconds)) is not None:
            self.send("watch", next_orn)
        self.display.draw(self.state, self.panel.covered if self.panel else 0.0)
        visible = [screen for screen in self.display.screens if not screen.window.minimised]
        for screen in visible:
            if screen is self.screen:
                self.window.make_current()
                if self.panel:
                    self.panel.notice_boxes = self._cards.boxes
                    self.panel.lay_out(self.state, self.controls, self.clock.rate, seconds)
                self.capture.take(self._captured, played)
            screen.present()
            if screen is self.screen:
                self.draw_overlays(self._messages())
        for screen in visible:
            screen.window.swap()
        self._retitle()

    def _captured(self) -> Image.Image:
        """The picture, with the panel, marks and captions if the look asks, but never notices."""
        picture, frame = self.screen.presenter.target, self.state.frame
        if not frame.stage.look.capture_overlays:
            return picture.read()
        copy, cards = self._capture_tools
        copy.resize(picture.size)
        picture.present(lambda: copy.framebuffer)
        if self.panel:
            self.panel.draw(copy.framebuffer)
        captions = caption_stacks(frame.captions, [], self.screen, self._panel_widths)
        cards.draw(captions, copy.framebuffer, self.window.scale)
        return copy.read()

    @cached_property
    def _capture_tools(self) -> tuple[Target, Cards]:
        return Target(self.window.ctx, (1, 1)), Cards(self.window.ctx)

    @property
    def _panel_widths(self) -> tuple[float, float]:
        return (self.panel.covered, self.panel.covered_right) if self.panel else (0.0, 0.0)

    def _advance(self, seconds: float) -> float:
        """Take any new state, and set the Player going again. Returns the seconds that it adds."""
        patient = self.notices.compiling or self.capture.clip_seconds is not None
        if self.thread.idle(LONG_WAIT if patient else 0):
            self.notices.compiling = ""
        elif patient:
            return 0.0
        before, self.state, played = self.state, self.thread.player.state, 0.0
        if self.state is not before:
            played, self._playing, self._busy_since = self._playing, 0.0, time.monotonic()
        self._playing += seconds
        self.thread.advance(seconds)
        if self.state.tick_seconds < HEAD_START:
            self.thread.idle(HEAD_START)
        if self.state.watched != before.watched:
            self._is_closing_inspector = False
        if self.state.speed != before.speed:
            self.notices.say(f"Speed ×{self.state.speed:.3g}", 1.5)
        return played

    def draw_overlays(self, stacks: list[CardStack]) -> None:
        """Draw the panel and some cards over the first window's picture."""
        if not self.window.minimised:
            back_buffer = self.window.back_buffer()
            if self.panel:
                self.panel.draw(back_buffer)
            self._cards.draw(stacks, back_buffer, self.window.scale)

    def _waiting(self, doing: str) -> CardStack:
        waited, doing = time.monotonic() - self._busy_since, self.notices.compiling or doing
        card = Card(f"{doing}  {waited:.0f} s" if waited > PATIENT_SECONDS else doing)
        return CardStack([(card, 1.0)], self.window.points[1] / 2, 0.5)

    def _messages(self) -> list[CardStack]:
        low = self.notices.current()
        if self.state.problem:
            low.append((Card(self.state.problem, style.ALARM), 1.0))
        elif self._hint_seconds > 0:
            low.append((Card(self.display.hint), min(1.0, self._hint_seconds / FADE)))
        recording = self.capture.clip_seconds
        high = [] if recording is None else [Card(f"Recording  {recording:.0f} s", style.ALARM)]
        height, footer = self.window.points[1], self.panel.footer if self.panel else 0
        slow = self.notices.compiling or time.monotonic() - self._busy_since > PATIENT_SECONDS
        clear = self._panel_widths
        keys = []
        if self._help_shown:
            keys = [(table_card(help_rows(self.commands, self.controls.scene_keys)), 1.0)]
        captions = () if keys else self.state.frame.captions
        stacks = caption_stacks(captions, high, self.screen, clear, self.state.frame.brightness)
        if self.display.kiosk:
            return stacks
        return [
            *stacks,
            *self.display.labels(self.state),
            CardStack(low, height - style.MARGIN - footer, 1.0, (clear[0], 0)),
            CardStack(keys, height / 2, 0.5),
            *([self._waiting("Working.")] if slow else []),
        ]

    def _retitle(self) -> None:
        frame = self.state.frame
        counts = f"{_count(len(frame.id), 'Orn')}, {_count(len(frame.stage.tribes), 'tribe')}"
        after = [f"paused at tick {frame.tick}"] * self.state.paused + self.display.status()
        after += [*self.state.status] + ["compiling"] * bool(self.notices.compiling)
        # The frame rate alone changes twice a second; anything else at once.
        if self._title != repr((counts, after)) or time.monotonic() > self._title_due:
            self._title, self._title_due = repr((counts, after)), time.monotonic() + 0.5
            for screen, name in zip(self.display.screens, self._names, strict=True):
                parts = name, counts, f"{self.clock.rate:.0f} fps", *after
                screen.window.title = " - ".join(parts)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _open_panel(display: Display, send: Callable[..., None]) -> "Panel | None":
    try:
        from orndroids.viewer.panel import Panel
    except ImportError as error:
        if "slimgui" not in (error.name or ""):
            raise
        log.info("There is no panel, since slimgui is not installed. H shows the keys.")
        return None
    return Panel(display, send)
