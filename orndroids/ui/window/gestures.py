"""Telling clicks from drags."""

import math
from dataclasses import dataclass

from orndroids.ui.window.events import Button, ButtonName, CursorMove, Event

CLICK_SLACK = 5.0  # points


@dataclass(frozen=True)
class Click:
    """A button released without having strayed from where it was pressed."""

    button: ButtonName
    x: float
    y: float


@dataclass(frozen=True)
class Drag:
    """A movement with a button held, in points, right and down."""

    button: ButtonName
    dx: float
    dy: float


class Gestures:
    """Reads events in order. A drag that comes back to its start is still a drag."""

    def __init__(self) -> None:
        self._press: Button | None = None
        self._dragged_to: CursorMove | None = None

    def read(self, event: Event) -> Click | Drag | None:
        """The gesture that this event completes or continues, if any."""
        press = self._press
        if isinstance(event, Button):
            if event.pressed:
                self._press, self._dragged_to = event, None
            elif press and press.name == event.name:
                self._press = None
                return None if self._dragged_to else Click(press.name, press.x, press.y)
        elif isinstance(event, CursorMove) and press:
            last = self._dragged_to or press
            dx, dy = event.x - last.x, event.y - last.y
            if self._dragged_to or math.hypot(dx, dy) > CLICK_SLACK:
                self._dragged_to = event
                return Drag(press.name, dx, dy)
        return None
