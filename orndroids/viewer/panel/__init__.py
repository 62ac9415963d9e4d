"""The panel, legend, timeline and inspector. Only this folder uses slimgui."""

from collections.abc import Iterator
from contextlib import contextmanager

import moderngl
import numpy as np
from slimgui import imgui

from orndroids.render.orns.colours import legend, legend_title
from orndroids.render.rows import row_of
from orndroids.viewer.panel import footer, marks, widgets
from orndroids.viewer.panel.backend import Backend
from orndroids.viewer.panel.inspector import Inspector
from orndroids.viewer.panel.main_card import MainCard
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import Send, command
from orndroids.viewer.window import Button, CursorMove, Event, Key, Text, Wheel, style
from orndroids.viewer.window.cards import Box
from orndroids.viewer.window.controls import Controls
from orndroids.viewer.window.display import Display

WIDTH, TIMELINE_WIDTH, NARROWEST_TIMELINE = 252.0, 620.0, 280.0  # points
SMALLEST_WINDOW = (560, 340)  # In less, the panel would cover the flock, and stands aside.


class Panel:
    """Shows a Player's state in a display's first window, and sends the user's changes to it."""

    def __init__(self, display: Display, send: Send) -> None:
        self._display, self._send = display, send
        self._screen = display.screens[0]
        self._backend = Backend(self._screen.window.ctx)
        heading = widgets.apply_theme()
        self.main, self._inspector = MainCard(send, heading), Inspector(send, heading)
        self.footer = 0  # The points that the timeline takes at the bottom.
        self.covered_right = 0.0  # And those that the inspector takes at the right.
        self._wanted, self._outlines = not display.bare, False
        self._has_cursor = self._screen.window.cursor  # A real wall has one only with the panel.
        self._boxes: list[Box] = []
        self.notice_boxes: list[Box] = []  # The window's other cards, which labels avoid too.
        self._list_open = False
        self._pressed: set[str] = set()  # The buttons that went down on the panel.

    @property
    def covered(self) -> float:
        """The points that the main card takes at the left of the window, or 0 while hidden."""
        fits = all(np.greater_equal(self._screen.window.points, SMALLEST_WINDOW))
        return WIDTH + style.MARGIN if self._wanted and fits else 0.0

    @command
    def toggle_panel(self) -> None:
        """Show or hide the panel."""
        self._wanted = not self._wanted
        self._boxes = []  # Or a hidden card would take a click in the same frame.
        self._screen.window.cursor = self._wanted or self._has_cursor

    @command
    def toggle_outlines(self) -> None:
        """Outline each tribe, or stop doing so."""
        self._outlines = not self._outlines

    def covers(self, place: CursorMove) -> bool:
        """Whether a place in the window belongs to the panel, as all do while it is in use."""
        return (
            self._list_open
            or bool(self._pressed)
            or any(
                left <= place.x <= right and top <= place.y <= bottom
                for left, top, right, bottom in self._boxes
            )
        )

    def takes(self, event: Event, cursor: CursorMove) -> bool:
        """Hear an event, and say whether it was meant for the panel alone."""
        typing, over = self._backend.typing, self.covers(cursor)
        match event:
            case Button(name, pressed):
                taken = over or typing if pressed else name in self._pressed
                (self._pressed.add if taken and pressed else self._pressed.discard)(name)
            case Wheel():
                taken = over
            case _:
                taken = typing and isinstance(event, Key | Text)
        # ImGui needs two layouts to act on a click or a key, and to say who has the keyboard then.
        # They are made now, so that the next event goes to the right place at any frame rate.
        if taken and isinstance(event, Button):
            self.lay_out(*self._last, 0)  # A slider must see where a flick ended.
        if taken or not isinstance(event, Button | Wheel):
            self._backend.feed(event)
        for _ in range(2 * (taken and not isinstance(event, Wheel))):
            self.lay_out(*self._last, 0)
        return taken

    def lay_out(self, state: PlayerState, controls: Controls, rate: float, seconds: float) -> None:
        """Build the panel for a frame, at `rate` frames a second and `seconds` after the last."""
        self._last = state, controls, rate
        (width, height), frame = self._screen.window.points, state.frame
        self.footer = style.TIMELINE_HEIGHT * bool(
            self.covered and (state.paused or not state.scene)
        )
        self._screen.window.make_current()
        self._backend.begin((width, height), self._screen.window.scale, seconds)
        self._boxes = []
        room = height - 2 * style.MARGIN
        if self.footer:
            beside_cards = width - 2 * (WIDTH + 2 * style.MARGIN)
            across = min(max(beside_cards, NARROWEST_TIMELINE), TIMELINE_WIDTH)
            with self._card("timeline", (0.5, 1), across):
                footer.timeline(state, self._send)
                if across > beside_cards:  # It runs under the side cards, so they stop short.
                    room -= imgui.get_window_height() + style.MARGIN
        row = row_of(frame, state.watched)
        # Where the picture leaves the panel a column, the inspector shares it.
        stacked = row is not None and bool(self.covered) and self._display.has_column
        self.covered_right = 0.0 if row is None or stacked else WIDTH + style.MARGIN
        above = used = 0.0
        if self.covered:
            with self._card("main", (0, 0), WIDTH, room):
                self.main.fill(state, self._display.cameras.mode, self._outlines, rate, stacked)
                above = (imgui.get_window_height() + style.MARGIN) * stacked
        self._inspector.rescale(state.inspection, seconds)
        if row is not None:
            with self._card("inspector", (not stacked, 0), WIDTH, room - above, above):
                self._inspector.card(state, row)
                used = (imgui.get_window_height() + style.MARGIN) * (not stacked)
        scale = self._screen.presenter.renderer.scale
        entries = legend(frame, scale) if self.covered and frame.stage.look.legend else []
        title = legend_title(frame)
        used += footer.legend_height(entries, title)
        if len(entries) > 1 and used <= height - 2 * style.MARGIN:
            with self._card("legend", (1, 1), None):
                footer.legend(entries, title)
        if not self._screen.split:
            self._mark(state, row, controls)
        self._list_open = imgui.is_popup_open("", imgui.PopupFlags.ANY_POPUP)
        self._backend.end()

    def draw(self, back_buffer: moderngl.Framebuffer) -> None:
        """Draw the last layout."""
        self._backend.draw(back_buffer)

    def release(self) -> None:
        """Free ImGui's memory."""
        self._backend.release()

    def _mark(self, state: PlayerState, row: int | None, controls: Controls) -> None:
        taken = [*self._boxes, *self.notice_boxes]
        for view in self._screen.views:
            with marks.Marks(view, taken) as over:
                if row is not None and self._display.cameras.mode != "eyes":
                    self._inspector.mark(over, state, row)
                if self._outlines:
                    marks.outline_tribes(over, state.frame, state.lag)
        if controls.pointing and controls.cursor_screen is self._screen:
            marks.lure(controls.cursor, *controls.pointing[1])

    @contextmanager
    def _card(
        self,
        name: str,
        corner: tuple[float, float],
        width: float | None,
        room: float | None = None,
        drop: float = 0,
    ) -> Iterator[None]:
        with widgets.card(name, corner, width, room, drop):
            (left, top), (across, down) = imgui.get_window_pos(), imgui.get_window_size()
            self._boxes.append((left, top, left + across, top + down))
            yield
