"""Turning the events of a display's windows into commands, by the table of bindings."""

from collections.abc import Container
from functools import partial
from typing import Any, Literal, Protocol

import numpy as np

from orndroids.render.camera.view import Array, pick
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import Send
from orndroids.viewer.window.bindings import ALIASES, bindings_for
from orndroids.viewer.window.display import Display, Screen
from orndroids.viewer.window.events import (
    Button,
    CursorLeave,
    CursorMove,
    Event,
    Gesture,
    Gestures,
    Key,
    Wheel,
    read_gamepad,
)
from orndroids.viewer.window.pointing import DeskInputs, point_under

PICKING_REACH = 28  # points
HURRY = 4.0  # How much faster held keys act with Shift.
HURRY_RATE = 7.5  # Its rise per second. A sudden dash would reach Orns before they made way.


class InputPanel(Protocol):
    """A panel in the first window, which gets that window's events before the bindings do."""

    def takes(self, event: Event, cursor: CursorMove) -> bool:
        """Handle an event, and say whether it was meant for the panel alone."""

    def covers(self, place: CursorMove) -> bool:
        """Whether the panel hides the picture at a place."""


class Controls:
    """Reads the keyboard, the mouse and the gamepad. Call `update` once a frame."""

    def __init__(
        self,
        display: Display,
        commands: Container[str],
        send: Send,
        panel: InputPanel | None = None,
        gamepad: bool = True,
        kiosk: bool = False,
    ) -> None:
        self._display = display
        self._commands = commands
        self._send = send
        self._panel = panel
        self._uses_gamepad = gamepad
        self._kiosk = kiosk
        self._bindings = bindings_for(commands, kiosk=kiosk)
        self.scene_keys: dict[str, str] = {}

        width, height = display.focus.window.points
        self.cursor = CursorMove(width / 2, height / 2)
        self.cursor_screen = display.focus  # The one that the cursor is in, or was in last.
        self.pointing: tuple[str, tuple[Any, ...]] | None = None  # a held "point" command
        self._cursor_inside = False
        self._pressed_at = self.cursor
        self._hovered: Array | None = None
        self._gestures = Gestures()
        self._keys_down: dict[str, Key] = {}  # other than for typing in the panel
        self._keys_tapped: dict[str, Key] = {}  # A tap within one frame still counts as held.
        self._pad: dict[str, float] = {}
        self._hurry = 1.0

    def update(self, state: PlayerState, seconds: float) -> None:
        """Send commands for all that has happened since the last call, and for what is held."""
        scene_keys = state.scene.keys if state.scene else {}
        if scene_keys != self.scene_keys:
            self.scene_keys = scene_keys
            self._bindings = bindings_for(self._commands, scene_keys, self._kiosk)
        self._keys_tapped = {}
        for screen in self._display.screens:
            for event in screen.window.poll():
                self._read_event(event, screen, state)
        self._read_gamepad(state)
        self._send_held(self._held_keys(seconds) | self._pad, state, seconds)
        self._send_hover(state)

    def _read_event(self, event: Event, screen: Screen, state: PlayerState) -> None:
        if isinstance(event, CursorLeave):
            if screen is self.cursor_screen:
                self._cursor_inside = False
            return
        self._display.focus = screen
        if isinstance(event, CursorMove | Button):
            self.cursor = CursorMove(event.x, event.y)
            self.cursor_screen = screen
            self._cursor_inside = True
        if isinstance(event, Key) and not event.pressed:
            self._keys_down.pop(event.name, None)
        panel = self._panel_in(screen)
        if panel and panel.takes(event, self.cursor):
            return

        match self._gestures.read(event) or event:
            case Key(pressed=True) as key:
                # A repeating key keeps the modifier that it went down with.
                first_press = self._keys_down.setdefault(key.name, key)
                if not key.repeat:
                    self._keys_tapped[key.name] = key
                self._press(self._input_name(first_press), state, repeat=key.repeat)
            case Button(pressed=True):
                self._pressed_at = self.cursor
            case Wheel(notches):
                self._press("wheel", state, notches, self.cursor)
            case Gesture(gesture, dx, dy):
                name = ALIASES.get(gesture, gesture).removeprefix("left ")
                if name.endswith("click"):
                    self._press(name, state)
                else:
                    height = max(screen.window.points[1], 1)
                    self._press(name, state, dx / height, dy / height, self._pressed_at)

    def _read_gamepad(self, state: PlayerState) -> None:
        before = self._pad
        self._pad = read_gamepad() if self._uses_gamepad else {}
        for name in self._pad.keys() - before.keys():
            self._press(name, state)

    def _press(self, name: str, state: PlayerState, *more: Any, repeat: bool = False) -> None:
        """Send the command that an input such as "click" or "ctrl+s" is bound to, if any."""
        if name not in self._bindings:
            return
        binding, arguments = self._bindings[name]
        if binding.trigger == "pick":
            self._send(binding.command, self._orn_under_cursor(state))
        elif binding.trigger == "repeat" or (binding.trigger == "press" and not repeat):
            self._send(binding.command, *arguments, *more)

    def _held_keys(self, seconds: float) -> dict[str, float]:
        """The strength of each key that is down. Shift raises it gradually."""
        keys = self._keys_down | self._keys_tapped
        if len(keys) > 1 and ("left_shift" in keys or "right_shift" in keys):
            self._hurry = min(self._hurry + HURRY_RATE * seconds, HURRY)
        else:
            self._hurry = 1.0
        names = [self._input_name(key) for key in keys.values()]
        return {name: 1.0 if "+" in name else self._hurry for name in names}

    def _send_held(self, held: dict[str, float], state: PlayerState, seconds: float) -> None:
        before, self.pointing = self.pointing, None
        for name, (binding, arguments) in self._bindings.items():
            if name in held and binding.trigger == "hold":
                self._send(binding.command, *arguments, held[name] * seconds)
            elif name in held and binding.trigger == "point":
                self.pointing = binding.command, arguments
        if self._display.has_hands:
            self._display.desk = self._desk_inputs(state)
        elif self.pointing:
            command, arguments = self.pointing
            self._send(command, self._pointed_at(state), *arguments)
        elif before:
            self._send(before[0], None)

    def _send_hover(self, state: PlayerState) -> None:
        """Tell a scene that senses the cursor where it is, when that changes."""
        point = None
        if state.reads_cursor and self._is_over_picture():
            point = self._point_under_cursor(state)
        if point is None or self._hovered is None:
            changed = point is not self._hovered
        else:
            changed = not np.array_equal(point, self._hovered)
        if changed:
            self._hovered = point
            self._send("hover", point)

    def _desk_inputs(self, state: PlayerState) -> DeskInputs:
        holding: Literal["lure", "threat"] | None = None
        if self.pointing:
            _, (is_threat,) = self.pointing
            holding = "threat" if is_threat else "lure"
        return DeskInputs(self.cursor, partial(self._pointed_at, state), holding, self._pad)

    def _input_name(self, key: Key) -> str:
        """A key's name in the table. Shift counts only where the table has a use for it."""
        name = key.chord if key.chord in self._bindings else key.chord.removeprefix("shift+")
        return ALIASES.get(name, name)

    def _panel_in(self, screen: Screen) -> InputPanel | None:
        return self._panel if screen is self._display.screens[0] else None

    def _is_over_picture(self) -> bool:
        width, height = self.cursor_screen.window.points  # A drag goes on beyond the edge.
        if not (self._cursor_inside and 0 <= self.cursor.x < width and 0 <= self.cursor.y < height):
            return False
        panel = self._panel_in(self.cursor_screen)
        return not (panel and panel.covers(self.cursor))

    def _pointed_at(self, state: PlayerState) -> Array | None:
        """The point under the cursor. A lure has one even where the cursor is over no view."""
        if not self.pointing:
            return self._point_under_cursor(state) if self._is_over_picture() else None
        point = self._point_under_cursor(state)
        return self._display.cameras.camera.target if point is None else point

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
