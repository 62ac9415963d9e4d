"""The loop behind every display with a window: read the user, advance the Player, draw.

Start with `App.run` and `App.draw_frame`. What each key and click does is in window/bindings.py.
"""

import logging
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from PIL import Image

from orndroids.base.outputs import stopping_like_ctrl_c
from orndroids.render import Target
from orndroids.render.rows import row_of
from orndroids.viewer.player.player import Player, PlayerState, PlayerThread, sharing_the_gil
from orndroids.viewer.player.source import Send, command, commands_of
from orndroids.viewer.window import style
from orndroids.viewer.window.bindings import help_rows, is_quit
from orndroids.viewer.window.capture import Capture
from orndroids.viewer.window.cards import Cards, CardStack
from orndroids.viewer.window.controls import Controls
from orndroids.viewer.window.display import Display
from orndroids.viewer.window.messages import Messages, Notices, TitleBars, caption_stacks
from orndroids.viewer.window.window import FrameClock

if TYPE_CHECKING:
    from orndroids.viewer.panel import Panel

HEAD_START = 0.004  # Seconds in which a small flock ticks before the drawing competes for the GIL.
LONG_WAIT = 0.25  # Seconds between frames during a compile, which drawing would slow down.
EXIT_WAIT = 0.3  # Seconds that a command waits for the Player's thread before it exits anyway.

log = logging.getLogger("orndroids")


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
            finished = app.close(EXIT_WAIT if then_exit else None)
    if not finished:
        sys.stdout.flush()
        os._exit(0)


class App:
    """Each frame it draws the Player's last state, while the Player works on the next."""

    def __init__(self, display: Display, notices: Notices, thread: PlayerThread) -> None:
        self.display = display
        self.notices = notices
        self.thread = thread
        self.screen = display.screens[0]  # It has the panel and the messages.
        self.window = self.screen.window
        self.window.make_current()
        self.clock = FrameClock(self.window.refresh_rate)
        self.capture = Capture()
        self.panel = None if display.kiosk else _open_panel(display, self.send)
        self._messages = Messages(display, notices)
        self._titles = TitleBars(display, notices)
        self._cards = Cards(self.window.ctx)
        self._has_files_to_write = False
        self._is_closing_inspector = False  # The command is sent, but not yet applied.
        self._unshown_seconds = 0.0  # given to the Player since the state that is on the screen

    # The loop.

    def run(self) -> None:
        """Start up, and then draw frames until a window is closed."""
        if not self._wait_for_player():
            return
        self.state = self.thread.player.state
        self._connect_controls()
        if not self._compile_shaders():
            return
        self.display.leave_room(self._kept_clear)
        self._reset_cameras(self.state)
        seconds = 0.0
        while not self.closing:
            self.draw_frame(seconds)
            seconds = self.display.wait(self.clock)

    def draw_frame(self, seconds: float) -> None:
        """Read the user, advance the Player by `seconds`, and draw one frame in every window."""
        self.controls.update(self.state, seconds)
        self._messages.count_down_hint(self.state, seconds)
        seconds = self.capture.paced(seconds)
        played = self._advance_player(seconds)
        self._move_cameras(seconds)
        self.display.draw(self.state, self._kept_clear)

        visible = [screen for screen in self.display.screens if not screen.window.minimised]
        for screen in visible:
            if screen is self.screen:
                self._present_with_overlays(seconds, played)
            else:
                screen.present()
        for screen in visible:
            screen.window.swap()
        self._titles.update(self.state, self.clock.rate)

    def draw_overlays(self, stacks: list[CardStack]) -> None:
        """Draw the panel and some cards over the first window's picture."""
        if self.window.minimised:
            return
        back_buffer = self.window.back_buffer()
        if self.panel:
            self.panel.draw(back_buffer)
        self._cards.draw(stacks, back_buffer, self.window.scale)

    @property
    def closing(self) -> bool:
        """Whether any window has been closed."""
        return any(screen.window.closing for screen in self.display.screens)

    def close(self, timeout: float | None) -> bool:
        """Finish any clip and stop the Player. False if it is still busy after `timeout` seconds.

        A save is always waited for.
        """
        self.capture.stop_clip()
        if self.panel:
            self.panel.release()
        return self.thread.close(None if self._has_files_to_write else timeout)

    # Commands.

    def send(self, name: str, *arguments: Any) -> None:
        """Carry out one of the window's commands, or queue one of the Player's."""
        cameras = self.display.cameras
        match name:
            case "scatter" | "watch":
                self._messages.hide_hint()
            case "open":  # The camera goes to where the new scene starts it.
                self.commands["watch"](None)
                cameras.restart()
            case "add_keyframe":
                camera = cameras.camera
                arguments = camera.eye.tolist(), camera.target.tolist(), camera.fov
                self._has_files_to_write = True
            case "save":
                arguments = (cameras.free.settings(),)
                self._has_files_to_write = True
        self.commands[name](*arguments)

    @command
    def toggle_help(self) -> None:
        """Show or hide the keys."""
        self._messages.help_shown = not self._messages.help_shown

    @command
    def close_or_quit(self) -> None:
        """Close the keys, or else the inspector, or else the window."""
        is_inspecting = row_of(self.state.frame, self.state.watched) is not None
        if self._messages.help_shown:
            self._messages.help_shown = False
        elif is_inspecting and not self._is_closing_inspector:
            self.send("watch", None)
            self._is_closing_inspector = True
        else:
            self.send("quit")

    # Starting up.

    def _wait_for_player(self) -> bool:
        """Show a blank window until the Player has been made. False if the user quits first."""
        while not self.thread.idle(LONG_WAIT):
            if self._wants_to_quit():
                return False
            self.window.back_buffer().clear(*style.BLANK)
            self.draw_overlays([self._messages.waiting("Starting.")])
            self.window.swap()
            self._titles.show_starting()
        return True

    def _connect_controls(self) -> None:
        """Gather everyone's commands, and let the keys, the mouse and the gamepad send them."""
        self.commands = self.thread.player.commands | self.display.commands()
        self.commands |= commands_of(self, self.capture, self.panel)
        self.display.commands_in_use = self.commands
        self.controls = Controls(
            self.display, self.commands, self.send, panel=self.panel, kiosk=self.display.kiosk
        )
        if self.display.bare or "scatter" not in self.commands:
            self._messages.hide_hint()

    def _compile_shaders(self) -> bool:
        """Draw a black frame of each of a show's scenes. False if the user quits meanwhile."""
        for frame in self.thread.player.previews:
            preview = replace(self.state, frame=frame)
            self._reset_cameras(preview)
            self.display.draw(preview, 0.0)
            if self._wants_to_quit():
                return False
        return True

    def _wants_to_quit(self) -> bool:
        """Look for the keys that quit, and leave all events queued for the first frame."""
        for screen in self.display.screens:
            if any(is_quit(event, self.display.kiosk) for event in screen.window.poll(keep=True)):
                return True
        return self.closing

    # The steps of a frame.

    def _advance_player(self, seconds: float) -> float:
        """Take the Player's newest state, and ask for `seconds` more.

        Returns the real seconds by which that state is ahead of the last one.
        """
        # Drawing on would slow a compile, and leave repeated pictures in a clip.
        should_wait = bool(self.notices.compiling) or self.capture.clip_seconds is not None
        if self.thread.idle(LONG_WAIT if should_wait else 0):
            self.notices.compiling = ""
        elif should_wait:
            return 0.0

        before, self.state = self.state, self.thread.player.state
        played = 0.0
        if self.state is not before:
            played, self._unshown_seconds = self._unshown_seconds, 0.0
            self._messages.note_progress()
        self._unshown_seconds += seconds
        self.thread.advance(seconds)
        if self.state.tick_seconds < HEAD_START:
            self.thread.idle(HEAD_START)

        if self.state.watched != before.watched:
            self._is_closing_inspector = False
        if self.state.homes != before.homes:
            self._go_home()
        if self.state.speed != before.speed:
            self.notices.say(f"Speed ×{self.state.speed:.3g}", 1.5)
        return played

    def _move_cameras(self, seconds: float) -> None:
        if self.state.cuts != self._cuts:  # A show has gone on to another scene.
            self._reset_cameras(self.state)
        next_orn = self.display.follow(self.state, seconds)
        if next_orn is not None:
            self.send("watch", next_orn)

    def _go_home(self) -> None:
        """Glide to where the scene starts the camera, or to the one that its show names."""
        cameras, mode = self.display.cameras, self.state.camera
        if mode != "orbit":
            cameras.restart()
        if mode:
            cameras.choose(mode)

    def _reset_cameras(self, state: PlayerState) -> None:
        """Put the cameras where a scene starts them."""
        self._cuts = state.cuts
        self.display.follow(state, 0)
        if state.cuts:
            self.display.cameras.cut(state.frame, state.camera)

    def _present_with_overlays(self, seconds: float, played: float) -> None:
        """Fill the first window, and give its picture to any screenshot or clip."""
        self.window.make_current()
        if self.panel:
            self.panel.notice_boxes = self._cards.boxes
            self.panel.lay_out(self.state, self.controls, self.clock.rate, seconds)
        self.capture.take(self._read_picture, played)
        self.screen.present()

        keys = []
        if self._messages.help_shown:
            keys = help_rows(self.commands, self.controls.scene_keys)
        bottom = self.panel.covered_bottom if self.panel else 0
        self.draw_overlays(
            self._messages.stacks(
                self.state, keys, self.capture.clip_seconds, self._panel_widths, bottom
            )
        )

    def _read_picture(self) -> Image.Image:
        """The picture, with the panel, marks and captions if the look asks, but never notices."""
        picture, frame = self.screen.presenter.target, self.state.frame
        if not frame.stage.look.capture_overlays:
            return picture.read()
        copy, cards = self._capture_scratch
        copy.resize(picture.size)
        picture.present(lambda: copy.framebuffer)
        if self.panel:
            self.panel.draw(copy.framebuffer)
        captions = caption_stacks(frame.captions, [], self.screen, self._panel_widths)
        cards.draw(captions, copy.framebuffer, self.window.scale)
        return copy.read()

    @cached_property
    def _capture_scratch(self) -> tuple[Target, Cards]:
        return Target(self.window.ctx, (1, 1)), Cards(self.window.ctx)

    @property
    def _kept_clear(self) -> float:
        """The points that the picture leaves for the panel. A capture without it is centred."""
        is_alone = self.capture.wants_picture and not self.state.frame.stage.look.capture_overlays
        return 0.0 if is_alone and not self.display.has_column else self._panel_widths[0]

    @property
    def _panel_widths(self) -> tuple[float, float]:
        """The points that the panel covers at the left and at the right."""
        return (self.panel.covered_left, self.panel.covered_right) if self.panel else (0.0, 0.0)


def _open_panel(display: Display, send: Send) -> "Panel | None":
    try:
        from orndroids.viewer.panel import Panel
    except ImportError as error:
        if "slimgui" not in (error.name or ""):
            raise
        log.info("There is no panel, since slimgui is not installed. H shows the keys.")
        return None
    return Panel(display, send)
