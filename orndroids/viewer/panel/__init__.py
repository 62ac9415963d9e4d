"""The panel, legend, timeline and inspector. Only this folder uses slimgui."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import moderngl
import numpy as np
from slimgui import imgui

from orndroids.viewer import style
from orndroids.viewer.flat import Box
from orndroids.viewer.flight import Flight
from orndroids.viewer.panel import footer, marks, sections, widgets
from orndroids.viewer.panel.backend import Backend
from orndroids.viewer.panel.inspector import Inspector
from orndroids.viewer.selection import row_of
from orndroids.window import Button, Event, Key, Move, Text, Wheel

if TYPE_CHECKING:
    from orndroids.viewer.loop import Viewer

WIDTH, TIMELINE_WIDTH, NARROWEST_TIMELINE = 252.0, 620.0, 280.0  # points
SMALLEST_WINDOW = (560, 340)  # In less, the panel would cover the flock, and stands aside.


class Panel:
    """Lay it out once a frame; it asks the viewer's parts for whatever the user changes."""

    def __init__(self, viewer: "Viewer") -> None:
        self._viewer = viewer
        self._backend = Backend(viewer.window)
        self.heading = widgets.apply_theme()
        self._inspector = Inspector(self.heading)
        self.shown = not viewer.picture.split
        self.outlines = False
        self.unfolded: set[str] = set()  # The headings that are open.
        self.timeline_shown = False
        self._boxes: list[Box] = []
        self._list_open = False
        self.pressed: set[str] = set()  # The buttons that went down on the panel.

    @property
    def typing(self) -> bool:
        """Whether a text box has the keyboard."""
        return self._backend.typing

    def takes(self, event: Event, cursor: Move) -> bool:
        """Hear an event, and say whether it was meant for the panel alone."""
        self._backend.feed(event)
        # ImGui's own answer is a frame old, which a quick click would slip past.
        over = self._list_open or any(
            left <= cursor.x <= right and top <= cursor.y <= bottom
            for left, top, right, bottom in self._boxes
        )
        match event:
            case Button(name, pressed=True) if over or self.typing:
                self.pressed.add(name)
                return True
            case Button(name, pressed=False) if name in self.pressed:
                self.pressed.remove(name)
                return True
            case Wheel():
                return over
        return isinstance(event, Key | Text) and self.typing

    def lay_out(self, seconds: float) -> None:
        """Build this frame's panel, and act on the user's changes to it."""
        viewer = self._viewer
        player, (width, height) = viewer.player, viewer.window.points
        shown = self.shown and width >= SMALLEST_WINDOW[0] and height >= SMALLEST_WINDOW[1]
        self.timeline_shown = shown and (player.paused or not isinstance(player, Flight))
        self._backend.begin(seconds)
        self._boxes = []
        room = height - 2 * style.MARGIN
        if shown:
            if self.timeline_shown:
                beside_cards = width - 2 * (WIDTH + 2 * style.MARGIN)
                across = min(max(beside_cards, NARROWEST_TIMELINE), TIMELINE_WIDTH)
                with self._card("timeline", (0.5, 1), across):
                    footer.timeline(player)
                    if across > beside_cards:  # It runs under the side cards, so they stop short.
                        room -= imgui.get_window_height() + style.MARGIN
            with self._card("main", (0, 0), WIDTH, room):
                sections.main_card(viewer, self)
            entries = viewer.picture.renderer.legend()
            if len(entries) > 1 and player.frame.stage.look.legend:
                with self._card("legend", (1, 1), None):
                    footer.legend(entries)
                    room = min(room, height - 3 * style.MARGIN - imgui.get_window_height())
        self._annotate(seconds, room)
        self._list_open = imgui.is_popup_open("", imgui.PopupFlags.ANY_POPUP)
        self._backend.end()

    def draw(self, screen: moderngl.Framebuffer) -> None:
        """Draw the last layout."""
        self._backend.draw(screen)

    def release(self) -> None:
        """Free ImGui's memory."""
        self._backend.release()

    def _annotate(self, seconds: float, room: float) -> None:
        viewer = self._viewer
        player, frame = viewer.player, viewer.player.frame
        inspection = player.inspection if isinstance(player, Flight) else None
        if inspection:
            self._inspector.rescale(inspection, seconds)
        if (row := row_of(frame, player.picked)) is not None:
            with self._card("inspector", (1, 0), WIDTH, room):
                self._inspector.card(player, row, inspection)
        if viewer.picture.split:
            return
        over = marks.Marks(viewer.picture)
        if self.outlines:
            sizes = np.bincount(frame.tribe).tolist()
            marks.outline_tribes(over, frame, player.lag, sizes)
        if row is not None and viewer.cameras.mode != "eyes":
            self._inspector.mark(over, player, row, inspection)
        if kind := viewer.controls.hand:
            cursor = viewer.controls.cursor
            marks.hand(over, np.array([cursor.x, cursor.y]), kind)
        over.write_labels()

    @contextmanager
    def _card(
        self, name: str, corner: tuple[float, float], width: float | None, room: float | None = None
    ) -> Iterator[None]:
        with widgets.card(name, corner, width, room):
            (left, top), (across, down) = imgui.get_window_pos(), imgui.get_window_size()
            self._boxes.append((left, top, left + across, top + down))
            yield
