"""Windows, their input, and what is written over their pictures.

Input runs from window.py (GLFW) through events.py and controls.py to the table in bindings.py.
"""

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
