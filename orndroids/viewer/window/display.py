"""`Display`, the base of the desktop, the Cube and the headset, and its `Screen`s."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from orndroids.base.frame import Frame
from orndroids.base.look import StereoMode
from orndroids.render import CameraRig, Presenter, View
from orndroids.render.camera.controllers import Controller
from orndroids.render.camera.view import Array
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import Commands, command, commands_of
from orndroids.viewer.window.cards import CardStack
from orndroids.viewer.window.events import CursorMove
from orndroids.viewer.window.pointing import DeskInputs
from orndroids.viewer.window.window import FrameClock, Window


class Screen:
    """A window and its presenter. Closing the window frees all that was made for it."""

    has_sign = False  # Whether its picture holds the captions, so that they need no card over it.

    def __init__(self, window: Window, stereo: StereoMode | None, samples: int | None) -> None:
        self.window, self.stereo = window, stereo
        self.presenter = Presenter(window.ctx, stereo, samples)
        self.split = stereo in ("side-by-side", "top-bottom")  # Each eye has half of the window.
        self.views: list[View] = []  # Of the last picture, from between the eyes.

    def begin(self, frame: Frame) -> bool:
        """Get ready to draw a frame. False if the window is minimised."""
        self.window.make_current()
        self.presenter.upload(frame)  # Even when minimised, so that trails match between walls.
        if not self.window.minimised:
            self.presenter.resize(self.window.pixels)
        return not self.window.minimised

    def present(self) -> None:
        """Put the last picture in the window's back buffer."""
        self.window.make_current()
        self.presenter.present(self.window.back_buffer)

    def view_at(self, place: CursorMove) -> tuple[View | None, Array]:
        """The view under a place in the window, in either eye's half, and the pixel there."""
        width, height = self.presenter.eye_size
        scale = self.window.scale
        pixel = np.array([place.x * scale % width, height - place.y * scale % height])
        for view in self.views:
            inside = pixel - view.viewport[:2]
            if (inside >= 0).all() and (inside <= view.viewport[2:]).all():
                return view, pixel
        return None, pixel


class Display(ABC):
    """Turns a Player's state into views in its screens. The first screen has the panel."""

    hint = "Click to scatter  ·  drag to orbit  ·  H for keys"
    has_column = False  # Whether the picture leaves the panel a column of its own.
    kiosk = False  # Whether it shows only the scene, and obeys only what visitors may do.
    has_hands = False  # Whether it turns `desk` into wands, and so places the lure itself.
    desk: DeskInputs | None = None

    def __init__(self, screens: list[Screen], cameras: CameraRig, eyes_swapped: bool) -> None:
        self.screens, self.cameras, self.eyes_swapped = screens, cameras, eyes_swapped
        self.focus = screens[0]  # where the last event came from
        self.bare = screens[0].split  # Whether to start with no panel and no hint.
        self.commands_in_use: Commands = {}  # All of the application's, once it has started.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for screen in self.screens:
            screen.window.destroy()

    @abstractmethod
    def draw(self, state: PlayerState, covered: float) -> None:
        """Draw each screen's picture. The panel covers so many points at the first one's left."""

    def leave_room(self, covered: float) -> None:  # noqa: B027
        """Say what the panel will cover, before the cameras first frame the flock."""

    def wait(self, clock: FrameClock) -> float:
        """Sleep until the next frame is due, and return the seconds since the last."""
        return clock.wait()

    def follow(self, state: PlayerState, seconds: float) -> int | None:
        """Move the cameras, as `CameraRig.update` does."""
        return self.cameras.update(state.frame, seconds, state.lag, state.watched)

    def commands(self) -> Commands:
        """The display's own commands, which act at once."""
        return commands_of(self) | {
            "orbit": lambda dx, dy, place=None: self.controller_at(place).orbit(dx, dy),
            "pan": lambda dx, dy, place=None: self.controller_at(place).pan(dx, dy),
            "zoom": lambda notches, place=None: self.controller_at(place).zoom(notches),
            "camera": self.cameras.choose,
        }

    def send(self, name: str, *arguments: object) -> None:
        """Send a command from one of the display's own devices, if what is playing has it."""
        if name in self.commands_in_use:
            self.commands_in_use[name](*arguments)

    def labels(self, state: PlayerState) -> list[CardStack]:
        """Cards that name the parts of the first screen's picture."""
        return []

    def become_kiosk(self) -> None:
        """Hide the cursor and limit the controls. Call it before `play`."""
        self.kiosk = True
        for screen in self.screens:
            screen.window.cursor = False

    def status(self) -> list[str]:
        """Words for the title bar."""
        return ["eyes swapped"] if self.eyes_swapped else []

    def controller_at(self, place: CursorMove | None) -> Controller:
        """What a drag or the wheel moves, at a place in the window."""
        return self.cameras.controller

    @command
    def swap_eyes(self) -> None:
        """Give each eye the other's picture."""
        self.eyes_swapped = not self.eyes_swapped

    @command
    def toggle_fullscreen(self) -> None:
        """Fill the monitor with the window in use, or stop doing so."""
        self.focus.window.make_current()
        self.focus.window.fullscreen = not self.focus.window.fullscreen

    @command
    def quit(self) -> None:
        """Close the display."""
        self.focus.window.close()
