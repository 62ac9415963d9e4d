"""Telling clicks from drags."""

import math

from orndroids.ui.window.events import Button, CursorMove, Event

CLICK_SLACK = 5.0  # points


class Gestures:
    """Reads events in order. A drag that comes back to its start is still a drag."""

    def __init__(self) -> None:
        self._press: Button | None = None
        self._dragged_to: CursorMove | None = None

    def read(self, event: Event) -> tuple[str, float, float] | None:
        """A gesture such as "right click" or "left drag", and its points to the right and down."""
        press = self._press
        if isinstance(event, Button):
            if event.pressed:
                self._press, self._dragged_to = event, None
            elif press and press.name == event.name:
                self._press = None
                return None if self._dragged_to else (f"{press.name} click", 0, 0)
        elif isinstance(event, CursorMove) and press:
            last = self._dragged_to or press
            dx, dy = event.x - last.x, event.y - last.y
            if self._dragged_to or math.hypot(dx, dy) > CLICK_SLACK:
                self._dragged_to = event
                return f"{press.name} drag", dx, dy
        return None
