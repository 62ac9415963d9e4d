"""What stands in for a window in a notebook: a hidden OpenGL context, and the browser's events."""

from collections import deque
from contextlib import ExitStack
from typing import Any

from orndroids.render import headless_context, is_software
from orndroids.render.context import largest_picture
from orndroids.ui.window import Button, CursorLeave, CursorMove, Event, Key, Wheel
from orndroids.ui.window.events import ButtonName

_BUTTONS: dict[int, ButtonName] = {1: "left", 2: "right", 3: "middle"}
_KEYS = {" ": "space", ".": "period"}
_NOTCH = 100  # of a browser's wheel, in points


class CellWindow:
    """It has as much of a Window as a Screen and the Controls use. `resources` will close it."""

    minimised = False

    def __init__(self, points: tuple[int, int], resources: ExitStack) -> None:
        self.ctx = resources.enter_context(headless_context())
        self._largest, self._sharp = largest_picture(self.ctx), not is_software(self.ctx)
        self.points = self.pixels = points
        self.scale = 1.0
        self._events: deque[Event] = deque()
        self._held: set[str] = set()

    def make_current(self) -> None:
        """Its user does that, since other cells draw too."""

    def poll(self) -> list[Event]:
        """The events since the last call."""
        return [self._events.popleft() for _ in range(len(self._events))]

    def take(self, event: dict[str, Any]) -> None:
        """Queue one of jupyter_rfb's events. Any thread may call this."""
        match kind := event.get("type") or event["event_type"]:
            case "resize":
                self.points = width, height = max(event["width"], 1), max(event["height"], 1)
                ratio = event.get("ratio", 1.0) if self._sharp else 1.0
                self.scale = min(ratio, self._largest / max(self.points))
                self.pixels = max(round(width * self.scale), 1), max(round(height * self.scale), 1)
            case "pointer_down" | "pointer_up" if event["button"] in _BUTTONS:
                button = _BUTTONS[event["button"]]
                self._events.append(Button(button, kind == "pointer_down", event["x"], event["y"]))
            case "pointer_move":
                self._events.append(CursorMove(event["x"], event["y"]))
            case "pointer_leave":
                # A key that comes up after the cell has lost the keyboard is never heard of.
                self._events.extend([CursorLeave(), *(Key(name, False) for name in self._held)])
                self._held.clear()
            case "wheel":
                self._events.append(Wheel(-event["dy"] / _NOTCH))
            case "key_down" if not {"Control", "Meta"} & {*event.get("modifiers", ())}:
                self._events.append(Key(name := _key_name(event), True, name in self._held))
                self._held.add(name)
            case "key_up":
                self._events.append(Key(_key_name(event), False))
                self._held.discard(_key_name(event))


def _key_name(event: dict[str, Any]) -> str:
    return _KEYS.get(event["key"], event["key"].lower().removeprefix("arrow"))
