"""The panel: the main card, the inspector, the scene's measures, the timeline and the legend.

Only this folder imports slimgui.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import moderngl
from slimgui import imgui

from orndroids.base.text import shorten
from orndroids.render.orns.colours import Rgb, legend_title
from orndroids.render.rows import row_of
from orndroids.viewer.panel import marks, plots, widgets, words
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
SMALLEST_WINDOW = (560, 340)  # In less, the panel would cover the flock, so it is hidden.
MOST_LEGEND_ENTRIES = 12


class Panel:
    """Shows a Player's state in a display's first window, and sends the user's changes to it."""

    def __init__(self, display: Display, send: Send) -> None:
        self._display = display
        self._send = send
        self._screen = display.screens[0]
        self._backend = Backend(self._screen.window.ctx)
        heading = widgets.apply_theme()
        self.main = MainCard(send, heading)
        self._inspector = Inspector(send, heading)
        self.covered_right = 0.0  # points, by the inspector
        self.covered_bottom = 0.0  # points, by the timeline
        self.notice_boxes: list[Box] = []  # The window's other cards, which labels avoid too.
        self._shown = not display.bare
        self._outlines = False
        self._has_cursor = self._screen.window.cursor  # A real wall has one only with the panel.
        self._boxes: list[Box] = []
        self._list_open = False
        self._pressed: set[str] = set()  # The mouse buttons that went down on the panel.

    @property
    def covered_left(self) -> float:
        """The points that the main card takes at the left of the window, or 0 while hidden."""
        width, height = self._screen.window.points
        fits = width >= SMALLEST_WINDOW[0] and height >= SMALLEST_WINDOW[1]
        return WIDTH + style.MARGIN if self._shown and fits else 0.0

    @command
    def toggle_panel(self) -> None:
        """Show or hide the panel."""
        self._shown = not self._shown
        self._boxes = []  # Or a hidden card would take a click in the same frame.
        self._screen.window.cursor = self._shown or self._has_cursor

    @command
    def toggle_outlines(self) -> None:
        """Outline each tribe, or stop doing so."""
        self._outlines = not self._outlines

    def covers(self, place: CursorMove) -> bool:
        """Whether a place belongs to the panel. All do during a drag, or while a list is open."""
        if self._list_open or self._pressed:
            return True
        return any(
            left <= place.x <= right and top <= place.y <= bottom
            for left, top, right, bottom in self._boxes
        )

    def takes(self, event: Event, cursor: CursorMove) -> bool:
        """Handle an event, and say whether it was meant for the panel alone."""
        match event:
            case Button(name, pressed):
                if pressed:
                    taken = self.covers(cursor) or self._backend.typing
                else:
                    taken = name in self._pressed
                self._pressed.discard(name)
                if not taken:
                    return False
                if pressed:
                    self._pressed.add(name)
                self._lay_out_again()  # A slider must see where a quick drag ended.
            case Wheel():
                if taken := self.covers(cursor):
                    self._backend.feed(event)
                return taken
            case _:
                taken = self._backend.typing and isinstance(event, Key | Text)
        self._backend.feed(event)
        if taken:
            # ImGui needs two layouts to act on a click or a key, and to say who has the keyboard.
            # They are made now, so that the next event goes to the right place at any frame rate.
            self._lay_out_again()
            self._lay_out_again()
        return taken

    def lay_out(self, state: PlayerState, controls: Controls, rate: float, seconds: float) -> None:
        """Build the panel for a frame, at `rate` frames a second and `seconds` after the last."""
        self._last_layout = state, controls, rate
        window = self._screen.window
        window.make_current()
        self._backend.begin(window.points, window.scale, seconds)
        self._boxes = []
        self._inspector.rescale(state.inspection, seconds)
        row = row_of(state.frame, state.watched)

        timeline_height = self._lay_out_timeline(state)
        side_height = window.points[1] - 2 * style.MARGIN - timeline_height
        inspector_height = self._lay_out_side_cards(state, row, rate, side_height)
        self._lay_out_legend(state, inspector_height)
        if not self._screen.split:
            self._draw_marks(state, row, controls)
        self._list_open = imgui.is_popup_open("", imgui.PopupFlags.ANY_POPUP)
        self._backend.end()

    def draw(self, back_buffer: moderngl.Framebuffer) -> None:
        """Draw the last layout."""
        self._backend.draw(back_buffer)

    def release(self) -> None:
        """Free ImGui's memory."""
        self._backend.release()

    def _lay_out_again(self) -> None:
        state, controls, rate = self._last_layout
        self.lay_out(state, controls, rate, 0)

    def _lay_out_timeline(self, state: PlayerState) -> float:
        """Show it when paused, or for a recording. Returns the points that the side cards lose."""
        if not (self.covered_left and (state.paused or not state.scene)):
            self.covered_bottom = 0.0
            return 0.0
        self.covered_bottom = style.TIMELINE_HEIGHT
        between_cards = self._screen.window.points[0] - 2 * (WIDTH + 2 * style.MARGIN)
        width = min(max(between_cards, NARROWEST_TIMELINE), TIMELINE_WIDTH)
        with self._card("timeline", (0.5, 1), width):
            _fill_timeline(state, self._send)
            return imgui.get_window_height() + style.MARGIN if width > between_cards else 0.0

    def _lay_out_side_cards(
        self, state: PlayerState, row: int | None, rate: float, height: float
    ) -> float:
        """The main card and the inspector. Returns the points of height taken at the right."""
        # Where the picture leaves the panel a column, the inspector goes below the main card.
        stacked = row is not None and self.covered_left > 0 and self._display.has_column
        self.covered_right = 0.0 if row is None or stacked else WIDTH + style.MARGIN
        has_measures = row is None and self.covered_left > 0 and not self._display.has_column
        plotted = state.frame.measures if has_measures else {}
        drop = 0.0
        if self.covered_left:
            with self._card("main", (0, 0), WIDTH, height):
                camera = self._display.cameras.mode
                self.main.fill(state, camera, self._outlines, rate, stacked, plotted)
                if stacked:
                    drop = imgui.get_window_height() + style.MARGIN
        if row is None:
            return self._lay_out_measures(state, height) if plotted else 0.0
        corner = (0, 0) if stacked else (1, 0)
        with self._card("inspector", corner, WIDTH, height - drop, drop):
            self._inspector.fill(state, row)
            return 0.0 if stacked else imgui.get_window_height() + style.MARGIN

    def _lay_out_measures(self, state: PlayerState, height: float) -> float:
        """The scene's own measures, where the inspector would be. Returns their card's height."""
        self.covered_right = WIDTH + style.MARGIN
        with self._card("measures", (1, 0), WIDTH, height):
            plots.own_measure_rows(state)
            return imgui.get_window_height() + style.MARGIN

    def _lay_out_legend(self, state: PlayerState, inspector_height: float) -> None:
        """Show it at the bottom right, if it fits under the inspector."""
        frame = state.frame
        if not (self.covered_left and frame.stage.look.legend):
            return
        entries = self._screen.presenter.renderer.legend(frame)
        title = legend_title(frame)
        needed = inspector_height + _legend_height(entries, title)
        if len(entries) > 1 and needed <= self._screen.window.points[1] - 2 * style.MARGIN:
            with self._card("legend", (1, 1), None):
                _fill_legend(entries, title)

    def _draw_marks(self, state: PlayerState, row: int | None, controls: Controls) -> None:
        taken = [*self._boxes, *self.notice_boxes]
        for view in self._screen.views:
            with marks.Marks(view, taken) as view_marks:
                if row is not None and self._display.cameras.mode != "eyes":
                    self._inspector.mark(view_marks, state, row)
                if self._outlines:
                    marks.outline_tribes(view_marks, state.frame, state.lag)
        if controls.pointing and controls.cursor_screen is self._screen:
            _, (is_threat,) = controls.pointing
            marks.draw_lure(controls.cursor, is_threat)

    @contextmanager
    def _card(
        self,
        name: str,
        corner: tuple[float, float],
        width: float | None,
        tallest: float | None = None,
        drop: float = 0,
    ) -> Iterator[None]:
        """A `widgets.card` whose box is noted for `covers`."""
        with widgets.card(name, corner, width, tallest, drop):
            left, top = imgui.get_window_pos()
            across, down = imgui.get_window_size()
            self._boxes.append((left, top, left + across, top + down))
            yield


def _fill_timeline(state: PlayerState, send: Send) -> None:
    """Play or pause, and a bar to scrub along."""
    if imgui.button("Play###Play" if state.paused else "Pause###Play", (60, 0)):
        send("toggle_pause")
    first, last = state.span
    now = state.frame.time
    imgui.same_line()
    imgui.set_next_item_width(-116)
    if (time := widgets.slider("timeline", now, (first, last))) is not None:
        send("seek", time)
    clock = f"{now:.1f} of {last:.1f} s" if last < 1e5 else f"{now - first:.1f} s"
    widgets.align_right(imgui.calc_text_size(clock)[0])
    imgui.text_disabled(clock)


def _legend_height(entries: list[tuple[str, Rgb]], title: str) -> float:
    rows = min(len(entries), MOST_LEGEND_ENTRIES)
    if title:
        rows += 1
    return rows * (imgui.get_text_line_height() + 1) + 2 * imgui.get_style().window_padding[1]


def _fill_legend(entries: list[tuple[str, Rgb]], title: str) -> None:
    imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, 1)
    if title:
        words.write(shorten(title, 24))
    shown = entries if len(entries) <= MOST_LEGEND_ENTRIES else entries[: MOST_LEGEND_ENTRIES - 1]
    for name, colour in shown:
        widgets.swatch(colour)
        words.write(shorten(name, 20))
    if hidden := len(entries) - len(shown):
        imgui.text_disabled(f"and {hidden} more")
    imgui.pop_style_var()
