"""Input: events, clicks and drags, and the gamepad. Places are in points from the top left."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import glfw

ButtonName = Literal["left", "right", "middle"]

CLICK_SLACK = 5.0  # Points that the cursor may move during a click.

DEAD_ZONE = 0.15  # Sticks never quite centre, and a room that drifts makes people ill.

_STICKS = ("left x", "left y", "right x", "right y")
_TRIGGERS = ("left trigger", "right trigger")  # They rest at -1, or at 0 until first touched.
_BUTTONS = (  # in GLFW's order
    *("a", "b", "x", "y", "left bumper", "right bumper", "back", "start", "guide"),
    *("left stick", "right stick", "up", "right", "down", "left"),
)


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


class Gesture(NamedTuple):
    """A "left click" or a "right drag", say, and its movement to the right and down."""

    name: str
    dx: float = 0
    dy: float = 0


class Gestures:
    """Tells clicks from drags. A drag that comes back to its start is still a drag."""

    def __init__(self) -> None:
        self._press: Button | None = None
        self._dragged_to: CursorMove | None = None

    def read(self, event: Event) -> Gesture | None:
        """The gesture, if any, that the next event makes."""
        press = self._press
        if isinstance(event, Button):
            if event.pressed:
                self._press, self._dragged_to = event, None
            elif press and press.name == event.name:
                self._press = None
                return None if self._dragged_to else Gesture(f"{press.name} click")
        elif isinstance(event, CursorMove) and press:
            last = self._dragged_to or press
            dx, dy = event.x - last.x, event.y - last.y
            if self._dragged_to or math.hypot(dx, dy) > CLICK_SLACK:
                self._dragged_to = event
                return Gesture(f"{press.name} drag", dx, dy)
        return None


def read_gamepad() -> dict[str, float]:
    """What the first gamepad holds, such as "pad a" or "pad left y-", with strengths up to 1."""
    pads = [number for number in range(glfw.JOYSTICK_LAST + 1) if glfw.joystick_is_gamepad(number)]
    state = glfw.get_gamepad_state(pads[0]) if pads else None
    if state is None:
        return {}
    held = {}
    for name, is_down in zip(_BUTTONS, state.buttons, strict=False):
        if is_down:
            held[f"pad {name}"] = 1.0
    for name, pull in zip(_TRIGGERS, state.axes[len(_STICKS) :], strict=False):
        if pull > DEAD_ZONE:
            held[f"pad {name}"] = 1.0
    for name, push in zip(_STICKS, state.axes, strict=False):
        if strength := abs(beyond_dead_zone(push)):
            sign = "+" if push > 0 else "-"  # A stick's y is negative when it is pushed up.
            held[f"pad {name}{sign}"] = strength
    return held


def beyond_dead_zone(push: float) -> float:
    """A stick's axis, from -1 to 1, rescaled so that it is 0 near the centre."""
    strength = max(abs(push) - DEAD_ZONE, 0) / (1 - DEAD_ZONE)
    return math.copysign(min(strength, 1), push)
