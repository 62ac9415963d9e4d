"""The inspector's marks in a picture that has no window."""

import moderngl

from orndroids.render import Target, View
from orndroids.render.rows import row_of
from orndroids.viewer.panel import widgets
from orndroids.viewer.panel.backend import Backend
from orndroids.viewer.panel.inspector import Inspector
from orndroids.viewer.panel.marks import Marks
from orndroids.viewer.player.player import PlayerState

_HEIGHT = 720  # Points. A taller view has larger type and thicker lines.


class OffscreenMarks:
    """Draws over the watched Orn, as the viewer does. `follow` each state, and `draw` each view."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self._backend = Backend(ctx)
        self._inspector = Inspector(lambda *_: None, widgets.apply_theme())

    def follow(self, state: PlayerState, seconds: float) -> None:
        """Take the state to draw, `seconds` after the last."""
        self._state = state
        self._inspector.rescale(state.inspection, seconds)

    def draw(self, view: View, target: Target) -> None:
        """Mark the Orn in one view, if it is still alive."""
        if (row := row_of(self._state.frame, self._state.watched)) is None:
            return
        scale = max(min(view.viewport[2:]) / _HEIGHT, 1.0)
        self._backend.begin((target.size[0] / scale, target.size[1] / scale), scale, 0)
        with Marks(view, []) as marks:
            self._inspector.mark(marks, self._state, row)
        self._backend.end()
        target.use()
        self._backend.draw(target.framebuffer)
        target.use(view.viewport)

    def release(self) -> None:
        """Free ImGui's memory."""
        self._backend.release()
