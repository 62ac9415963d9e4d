"""Windows, their events, and the clocks that pace a loop."""

from orndroids.window.events import Blur, Button, Event, Key, Move, Text, Wheel
from orndroids.window.gestures import Click, Drag, Gestures
from orndroids.window.pacing import FrameClock, Pacer
from orndroids.window.surface import Window

__all__ = [
    "Blur",
    "Button",
    "Click",
    "Drag",
    "Event",
    "FrameClock",
    "Gestures",
    "Key",
    "Move",
    "Pacer",
    "Text",
    "Wheel",
    "Window",
]
