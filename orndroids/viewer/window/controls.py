"""Turning the events of a display's windows into commands, by the table of bindings."""

from collections.abc import Callable, Container
from functools import partial
from typing import Any

import numpy as np

from orndroids.render.camera.view import Array, pick
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import Send
from orndroids.viewer.window.bindings import ALIASES, bindings_for
from orndroids.viewer.window.display import Display
from orndroids.viewer.window.events import (
    Button,
    CursorLeave,
    CursorMove,
    Event,
    Gestures,
    Key,
    Wheel,
    read_gamepad,
)
from orndroids.viewer.window.pointing import DeskInputs, point_under

PICKING_REACH = 28  # points
HURRY = 4.0  # How much faster held keys act with Shift.
HURRY_RATE = 7.5  # A second. A sudden dash would reach Orns before they had made way.


class Controls:
    """Call `update` once a frame.

    For a panel in the first window, `intercept` sees its events first, and `covers` says whether
    a place in it hides the picture.
    """

    def __init__(
        self,
        display: Display,
        commands: Container[str],
        send: Send,
        intercept: Callable[[Event, CursorMove], bool] = lambda *_: False,
        covers: Callable[[CursorMove], bool] = lambda _: False,
        gamepad: bool = True,
        kiosk: bool = False,
    ) -> None:
        self._display, self._send, self._intercept = display, send, intercept
        self._commands, self._covers, self._gamepad = commands, covers, gamepad
        self.scene_keys: dict[str, str] = {}
        self._kiosk, self._bindings = kiosk, bindings_for(commands, kiosk=kiosk)
        self.cursor_screen = display.focus  # The one that the cursor is in, or was in last.
        self._inside = False
        self._hovered: Array | None = None
        self._gestures = Gestures()
        self.cursor = self._pressed_at = CursorMove(*np.divide(display.focus.window.points, 2))
        self.pointing: tuple[str, tuple[Any, ...]] | None = None  # a held command and its arguments
        self._keys: dict[str, Key] = {}  # The keys that are down, other than for typing.
        self._pad: dict[str, float] = {}
        self._hurry = 1.0

    def update(self, state: PlayerState, seconds: float) -> None:
        """Send commands for all that has happened since the last call, and for what is held."""
        if (scene_keys := state.scene.keys if state.scene else {}) != self.scene_keys:
            self.scene_keys = scene_keys
            self._bindings = bindings_for(self._commands, self.scene_keys, self._kiosk)
        tapped: dict[str, Key] = {}  # A tap within one frame still counts as held.
        for screen in self._display.screens:
            for event in screen.window.poll():
                if isinstance(event, CursorLeave):
                    self._inside &= screen is not self.cursor_screen
                    continue
                self._display.focus = screen
                if isinstance(event, CursorMove | Button):
                    self.cursor = CursorMove(event.x, event.y)
                    self.cursor_screen, self._inside = screen, True
                if isinstance(event, Key) and not event.pressed:
                    self._keys.pop(event.name, None)
                if screen is self._display.screens[0] and self._intercept(event, self.cursor):
                    continue
                # A repeating key keeps the modifier that it went down with.
                if isinstance(event, Key) and event.pressed:
                    self._keys.setdefault(event.name, event)
                    if not event.repeat:
                        tapped[event.name] = event
                self._handle(event, state)
        before, self._pad = self._pad, read_gamepad() if self._gamepad else {}
        for name in self._pad.keys() - before.keys():
            self._press(name, state)
        keys = self._keys | tapped
        hurrying = len(keys) > 1 and keys.keys() & {"left_shift", "right_shift"}
        self._hurry = min(self._hurry + HURRY_RATE * seconds, HURRY) if hurrying else 1.0
        held = {n: 1.0 if "+" in n else self._hurry for n in map(self._name_of, keys.values())}
        self._hold(held | self._pad, state, seconds)
        self._hover(state)

    def _name_of(self, key: Key) -> str:
        """Shift counts only where the table has a use for it."""
        name = key.chord if key.chord in self._bindings else key.chord.removeprefix("shift+")
        return ALIASES.get(name, name)

    def _handle(self, event: Event, state: PlayerState) -> None:
        match self._gestures.read(event) or event:
            case Key(pressed=True) as key:
                self._press(self._name_of(self._keys[key.name]), state, repeat=key.repeat)
            case Button(pressed=True):
                self._pressed_at = self.cursor
            case Wheel(notches):
                self._press("wheel", state, notches, self.cursor)
            case (str(gesture), dx, dy):
                name = ALIASES.get(gesture, gesture).removeprefix("left ")
                height = max(self._display.focus.window.points[1], 1)
                drag = (dx / height, dy / height, self._pressed_at) if "drag" in name else ()
                self._press(name, state, *drag)

    def _press(self, name: str, state: PlayerState, *more: Any, repeat: bool = False) -> None:
        if name not in self._bindings:
            return
        binding, arguments = self._bindings[name]
        if binding.trigger == "pick":
            self._send(binding.command, self._orn_under_cursor(state))
        elif binding.trigger == "repeat" or (binding.trigger == "press" and not repeat):
            self._send(binding.command, *arguments, *more)

    def _hold(self, held: dict[str, float], state: PlayerState, seconds: float) -> None:
        before, self.pointing = self.pointing, None
        for name, (binding, arguments) in self._bindings.items():
            if name in held and binding.trigger == "hold":
                self._send(binding.command, *arguments, held[name] * seconds)
            elif name in held and binding.trigger == "point":
                self.pointing = binding.command, arguments
        if self._display.has_hands:
            holding = self.pointing and ("threat" if self.pointing[1][0] else "lure")
            point = partial(self._pointed_at, state)
            self._display.desk = DeskInputs(self.cursor, point, holding, self._pad)  # type: ignore[arg-type]
        elif self.pointing:
            self._send(self.pointing[0], self._pointed_at(state), *self.pointing[1])
        elif before:
            self._send(before[0], None)

    def _pointed_at(self, state: PlayerState) -> Array | None:
        """The point under the cursor. A lure has one even where the cursor is over no view."""
        if not self.pointing:
            return self._point_under_cursor(state) if self._is_over_picture() else None
        point = self._point_under_cursor(state)
        return self._display.cameras.camera.target if point is None else point

    def _hover(self, state: PlayerState) -> None:
        point = None
        if state.reads_cursor and self._is_over_picture():
            point = self._point_under_cursor(state)
        if point is not self._hovered and not np.array_equal(point, self._hovered):  # type: ignore[arg-type]
            self._hovered = point
            self._send("hover", point)

    def _is_over_picture(self) -> bool:
        screen, cursor = self.cursor_screen, self.cursor
        width, height = screen.window.points  # A drag goes on beyond the window's edge.
        inside = self._inside and 0 <= cursor.x < width and 0 <= cursor.y < height
        return inside and not (screen is self._display.screens[0] and self._covers(cursor))

    def _orn_under_cursor(self, state: PlayerState) -> int | None:
        screen = self.cursor_screen
        view, pixel = screen.view_at(self.cursor)
        reach = PICKING_REACH * screen.window.scale
        return pick(state.frame, state.lag, view, pixel, reach) if view else None

    def _point_under_cursor(self, state: PlayerState) -> Array | None:
        screen, camera = self.cursor_screen, self._display.cameras.camera
        view, pixel = screen.view_at(self.cursor)
        reach = PICKING_REACH * screen.window.scale
        depth = float(np.linalg.norm(camera.target - camera.eye))
        return point_under(state.frame, state.lag, view, pixel, reach, depth) if view else None
