"""Input: events, clicks and drags, and the gamepad. Places are in points from the top left."""

import math
from dataclasses import dataclass
from typing import Literal

import glfw

ButtonName = Literal["left", "right", "middle"]


@dataclass(frozen=True)
class Key:
    """`name` is GLFW's, in lower case: "r", "space", "period", "f11", "left_shift"."""

    name: str
    pressed: bool
    repeat: bool = False  # Sent again because the key is still down.
    modifier: Literal["", "ctrl", "cmd", "shift"] = ""  # the first of these that is held

    @property
    def chord(self) -> str:
        """The name with its modifier, such as "ctrl+s"."""
        return f"{self.modifier}+{self.name}" if self.modifier else self.name


@dataclass(frozen=True)
class Text:
    """A typed character."""

    character: str


@dataclass(frozen=True)
class CursorMove:
    """The cursor's new place."""

    x: float
    y: float


@dataclass(frozen=True)
class CursorLeave:
    """The cursor has left the window."""


@dataclass(frozen=True)
class Button:
    """A mouse button went down or up, at the place where that happened."""

    name: ButtonName
    pressed: bool
    x: float
    y: float


@dataclass(frozen=True)
class Wheel:
    """Notches turned, positive away from the user."""

    notches: float


@dataclass(frozen=True)
class Blur:
    """The window lost the keyboard, so nothing is held any more."""


Event = Key | Text | CursorMove | CursorLeave | Button | Wheel | Blur


# Telling clicks from drags.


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


# The first gamepad, as named inputs.


DEAD_ZONE = 0.15  # Sticks never quite centre, and a room that drifts makes people ill.

_STICKS = ("left x", "left y", "right x", "right y")
_TRIGGERS = ("left trigger", "right trigger")  # They rest at -1, or at 0 until first touched.
_BUTTONS = (  # in GLFW's order
    *("a", "b", "x", "y", "left bumper", "right bumper", "back", "start", "guide"),
    *("left stick", "right stick", "up", "right", "down", "left"),
)


def read_gamepad() -> dict[str, float]:
    """What is held, such as "pad a" or "pad left y-" (a stick pushed up), with strengths to 1."""
    pads = filter(glfw.joystick_is_gamepad, range(glfw.JOYSTICK_LAST + 1))
    if (state := next(map(glfw.get_gamepad_state, pads), None)) is None:
        return {}
    held = {f"pad {name}": 1.0 for name, down in zip(_BUTTONS, state.buttons, strict=False) if down}
    pulls = zip(_TRIGGERS, state.axes[len(_STICKS) :], strict=False)
    held |= {f"pad {name}": 1.0 for name, pull in pulls if pull > DEAD_ZONE}
    for name, push in zip(_STICKS, state.axes, strict=False):
        if strength := abs(beyond_dead_zone(push)):
            held[f"pad {name}{'-+'[push > 0]}"] = strength
    return held


def beyond_dead_zone(push: float) -> float:
    """A stick's axis, from -1 to 1, with no push at all near its centre."""
    return math.copysign(min(max(abs(push) - DEAD_ZONE, 0) / (1 - DEAD_ZONE), 1), push)
