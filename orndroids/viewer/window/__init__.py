"""Windows and their events."""

from orndroids.viewer.window.events import (
    Blur,
    Button,
    CursorLeave,
    CursorMove,
    Event,
    Key,
    Text,
    Wheel,
)
from orndroids.viewer.window.window import Window

__all__ = ["Blur", "Button", "CursorLeave", "CursorMove", "Event", "Key", "Text", "Wheel", "Window"]
