"""Input events. Places are in points from the top left: pixels over the screen's scale."""

from dataclasses import dataclass
from typing import Literal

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
