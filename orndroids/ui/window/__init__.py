"""Windows and their events."""

from orndroids.ui.window.events import (
    Blur,
    Button,
    CursorLeave,
    CursorMove,
    Event,
    Key,
    Text,
    Wheel,
)
from orndroids.ui.window.surface import Window

__all__ = ["Blur", "Button", "CursorLeave", "CursorMove", "Event", "Key", "Text", "Wheel", "Window"]
