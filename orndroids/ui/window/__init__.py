"""Windows, their events, and the clock that paces a loop."""

from orndroids.ui.window.clock import FrameClock
from orndroids.ui.window.events import Blur, Button, CursorMove, Event, Key, Text, Wheel
from orndroids.ui.window.gestures import Click, Drag, Gestures
from orndroids.ui.window.surface import Window

__all__ = [
    "Blur",
    "Button",
    "Click",
    "CursorMove",
    "Drag",
    "Event",
    "FrameClock",
    "Gestures",
    "Key",
    "Text",
    "Wheel",
    "Window",
]
