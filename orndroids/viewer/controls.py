"""What the keys and the mouse do."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from orndroids.render.view import Array
from orndroids.viewer.cameras import MODES
from orndroids.viewer.cards import Card
from orndroids.viewer.flight import Flight
from orndroids.viewer.selection import pick
from orndroids.window import Button, Click, Drag, Event, Gestures, Key, Move, Wheel

if TYPE_CHECKING:
    from orndroids.viewer.loop import Viewer

PICKING_REACH = 28  # points
SKIP = 1.0  # seconds
REPEATING = ("period", "left", "right")

HELP = Card(
    (
        (
            ("Flock", ""),
            ("Click, R", "scatter"),
            ("Right click", "inspect an Orn"),
            ("Hold L, T", "lure, threaten"),
            ("O", "outline the tribes"),
            ("", ""),
            ("Time", ""),
            ("Space", "pause"),
            (". (full stop)", "one tick"),
            ("Left, Right", "rewind, forward"),
            ("Down, Up", "slower, faster"),
            ("", ""),
            ("Files", ""),
            ("S, F12", "screenshot"),
            ("V", "start or stop a clip"),
            ("Ctrl-S", "save the settings"),
        ),
        (
            ("Camera", ""),
            ("Drag", "orbit"),
            ("Right drag", "pan"),
            ("Wheel", "zoom"),
            ("1", "whole flock; again resets"),
            ("2", "follow a tribe; again, the next"),
            ("3, 4", "chase an Orn, see as it does"),
            ("5", "tour"),
            ("X", "swap the eyes, in stereo"),
            ("", ""),
            ("Window", ""),
            ("Tab", "hide the panel"),
            ("F11", "fullscreen"),
            ("H", "these keys"),
            ("Escape", "quit"),
        ),
    ),
)


def is_quit(event: Event) -> bool:
    """Escape, or Ctrl-C in the window."""
    if not isinstance(event, Key) or not event.pressed or event.repeat:
        return False
    return event.name == "escape" or (event.ctrl and event.name == "c")


class Controls:
    """Turns events into requests of the viewer's parts. The panel sees each event first."""

    def __init__(self, viewer: "Viewer") -> None:
        self._viewer = viewer
        self._gestures = Gestures()
        player = viewer.player
        self._flight = player if isinstance(player, Flight) else None
        self.cursor = Move(*np.divide(viewer.window.points, 2))
        self.hand: str | None = None  # "lure" or "threat", while its key is held
        self._actions: dict[str, Callable[[], None]] = {
            "space": player.toggle_pause,
            "period": player.step,
            "left": partial(player.skip, -SKIP),
            "right": partial(player.skip, SKIP),
            "down": partial(self._change_speed, 0.5),
            "up": partial(self._change_speed, 2.0),
            "r": self._scatter,
            "s": viewer.capture.request_screenshot,
            "f12": viewer.capture.request_screenshot,
            "v": viewer.capture.toggle_clip,
            "x": self._swap_eyes,
            "h": partial(self._toggle, viewer, "help_shown"),
            "f11": partial(self._toggle, viewer.window, "fullscreen"),
        }
        for number, mode in enumerate(MODES, 1):
            self._actions[str(number)] = partial(viewer.cameras.choose, mode)
        if self._flight:
            self._actions["ctrl+s"] = self._flight.save
        if viewer.panel:
            self._actions["tab"] = partial(self._toggle, viewer.panel, "shown")
            self._actions["o"] = partial(self._toggle, viewer.panel, "outlines")

    def handle(self, events: deque[Event]) -> None:
        """Act on waiting events. A press or a release on the panel gets a frame to itself.

        So keys go to a text box that was just clicked, and a slider sees where a flick ended.
        """
        panel, waiting = self._viewer.panel, len(events)
        while events:
            if panel and panel.pressed and isinstance(events[0], Button) and len(events) < waiting:
                return
            event = events.popleft()
            if isinstance(event, Move | Button):
                self.cursor = Move(event.x, event.y)
            if not (panel and panel.takes(event, self.cursor)):
                self._act(event)
            elif isinstance(event, Button):
                return

    def hold(self) -> None:
        """Keep the lure or the threat under the cursor while its key is down."""
        if self._flight:
            panel = self._viewer.panel
            held = () if panel and panel.typing else self._viewer.window.held
            self.hand = "threat" if "t" in held else "lure" if "l" in held else None
            self._flight.beckon(self._pointed_at() if self.hand else None, self.hand == "threat")

    def _act(self, event: Event) -> None:
        viewer = self._viewer
        if is_quit(event):
            viewer.window.close()
        elif isinstance(event, Wheel):
            viewer.cameras.steered.zoom(event.notches)
        elif isinstance(event, Key):
            action = self._actions.get("ctrl+" * event.ctrl + event.name)
            if action and event.pressed and (not event.repeat or event.name in REPEATING):
                action()
        elif gesture := self._gestures.read(event):
            self._follow(gesture)

    def _follow(self, gesture: Click | Drag) -> None:
        viewer = self._viewer
        match gesture:
            case Click("left"):
                self._scatter()
            case Click("right", x, y):
                player, pixel = viewer.player, viewer.picture.pixel_at(x, y)
                viewer.hint_seconds = 0.0
                reach = PICKING_REACH * viewer.window.scale
                player.picked = pick(player.frame, player.lag, viewer.picture.view, pixel, reach)
            case Drag(button, dx, dy):
                camera, height = viewer.cameras.steered, max(viewer.window.points[1], 1)
                (camera.orbit if button == "left" else camera.pan)(dx / height, dy / height)

    def _pointed_at(self) -> Array:
        """Where the cursor meets a flat world, or else the depth that the camera looks at."""
        viewer = self._viewer
        x, y = viewer.picture.pixel_at(self.cursor.x, self.cursor.y)
        eye, direction = viewer.picture.view.ray((x, y))
        axis = {"xz": 1, "xy": 2}.get(viewer.player.frame.stage.plane)
        sight = viewer.cameras.pose.target - eye
        if axis is not None and eye[axis] * direction[axis] < -1e-3 * abs(eye[axis]):
            return eye - direction * eye[axis] / direction[axis]
        return eye + direction * (sight @ sight) / (sight @ direction)

    def _scatter(self) -> None:
        if self._flight:
            self._flight.scatter()
            self._viewer.hint_seconds = 0.0

    def _change_speed(self, factor: float) -> None:
        self._viewer.player.change_speed(factor)
        self._viewer.notices.say(f"Speed ×{self._viewer.player.speed:.3g}", 1.5)

    def _swap_eyes(self) -> None:
        if stereo := self._viewer.picture.stereo:
            stereo.swap = not stereo.swap

    @staticmethod
    def _toggle(owner: object, switch: str) -> None:
        setattr(owner, switch, not getattr(owner, switch))
