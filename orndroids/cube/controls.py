"""Keys, the mouse and a gamepad, turned into flying, walking and scattering."""

from collections.abc import Iterable, Sequence

import glfw
import numpy as np

from orndroids.cube.pilot import Pilot
from orndroids.cube.preview import Preview
from orndroids.cube.screens import Screen
from orndroids.cube.shows import Show
from orndroids.cube.walls.layout import Array
from orndroids.window import Button, Click, Drag, Gestures, Key, Move, Wheel

TURN_SPEED = 60.0  # degrees a second
HURRY = 4.0  # with Shift
DEAD_ZONE = 0.15  # Sticks never quite centre, and a room that drifts makes people ill.

# The held keys for less and more of: fly right, up and back; turn; grow; walk right, up and back.
_AXES = (
    *(("a", "d"), ("z", "x"), ("w", "s"), ("q", "e"), ("minus", "equal")),
    *(("left", "right"), ("page_down", "page_up"), ("up", "down")),
)
_SAME_AS = {"kp_subtract": "minus", "kp_add": "equal"}
# A gamepad's buttons stand for keys.
_BUTTONS = {
    glfw.GAMEPAD_BUTTON_A: "r",
    glfw.GAMEPAD_BUTTON_Y: "h",
    glfw.GAMEPAD_BUTTON_START: "space",
    glfw.GAMEPAD_BUTTON_LEFT_BUMPER: "minus",
    glfw.GAMEPAD_BUTTON_RIGHT_BUMPER: "equal",
}


class Controls:
    """Reads every window of this computer, so it does not matter which has the keyboard."""

    def __init__(self, screens: Sequence[Screen], show: Show, pilot: Pilot) -> None:
        self._screens, self._show, self._pilot = screens, show, pilot
        self._gestures = Gestures()
        self._pressed_at = self._cursor_at = (0.0, 0.0)
        self._buttons: set[str] = set()

    def update(self, seconds: float) -> None:
        """Act on what has happened since the last call, and on what is still held."""
        held: set[str] = set()
        for screen in self._screens:
            for event in screen.window.poll():
                if isinstance(event, Key) and event.pressed:
                    held.add(event.name)  # A tap within one frame still counts.
                    if not event.repeat or event.name == "period":
                        self._press(event.name, screen)
                elif isinstance(event, Wheel):
                    self._turn_wheel(event.notches, screen)
                elif isinstance(event, Button):
                    self._pressed_at = event.x, event.y
                elif isinstance(event, Move):
                    self._cursor_at = event.x, event.y
                if gesture := self._gestures.read(event):
                    self._gesture(gesture, screen)
            held |= screen.window.held
        sticks, buttons = read_gamepad()
        for name in buttons - self._buttons:
            self._press(name, self._screens[0])
        self._buttons = buttons
        self._move({_SAME_AS.get(name, name) for name in held} | buttons, sticks, seconds)

    def _move(self, held: set[str], sticks: Array, seconds: float) -> None:
        push = np.array([(more in held) - (less in held) for less, more in _AXES], float)
        push[:4] += sticks
        if push.any():
            push *= seconds * (HURRY if held & {"left_shift", "right_shift"} else 1)
            pilot = self._pilot
            pilot.fly(push[:3] * pilot.room.fly_speed, push[3] * TURN_SPEED, 2 ** push[4])
            pilot.walk(push[5:] * pilot.layout.reach / 2)

    def _press(self, name: str, screen: Screen) -> None:
        show, pilot = self._show, self._pilot
        match name:
            case "escape":
                screen.window.close()
            case "space":
                show.paused = not show.paused
            case "period":
                show.paused = True
                show.step()
            case "r":
                show.scatter()
            case "h" | "home":
                pilot.go_home()
            case "i":
                pilot.swap_eyes = not pilot.swap_eyes
            case "f11":
                screen.window.fullscreen = not screen.window.fullscreen
            case "tab" if isinstance(screen, Preview):
                screen.next_panes()

    def _gesture(self, gesture: Click | Drag, screen: Screen) -> None:
        if isinstance(gesture, Click):
            if gesture.button == "left":
                self._show.scatter()
            return
        pilot = self._pilot
        dx, dy = np.array([gesture.dx, gesture.dy]) / max(screen.window.points[1], 1)
        if isinstance(screen, Preview) and screen.is_outside(self._pressed_at):
            if gesture.button == "left":
                screen.outside.orbit(dx, dy)
            else:
                pilot.walk(screen.outside.along_floor(dx, dy))
        elif gesture.button == "left":  # The world follows the hand.
            pilot.fly(turn=-180 * dx)
        else:
            pilot.fly(np.array([-dx, dy, 0]) * 3 * pilot.room.fly_speed)

    def _turn_wheel(self, notches: float, screen: Screen) -> None:
        if isinstance(screen, Preview) and screen.is_outside(self._cursor_at):
            screen.outside.zoom(notches)
        else:
            self._pilot.fly((0, 0, -notches * self._pilot.room.fly_speed / 8))


def read_gamepad() -> tuple[Array, set[str]]:
    """The first gamepad's push right, up, back and round, and the keys that its buttons mean."""
    pads: Iterable[int] = filter(glfw.joystick_is_gamepad, range(glfw.JOYSTICK_LAST + 1))
    state = next(map(glfw.get_gamepad_state, pads), None)
    if state is None:
        return np.zeros(4), set()
    left_x, left_y, right_x, right_y = state.axes[:4]
    sticks = np.array([left_x, -right_y, left_y, right_x])
    sticks = np.sign(sticks) * np.maximum(np.abs(sticks) - DEAD_ZONE, 0) / (1 - DEAD_ZONE)
    return sticks, {name for button, name in _BUTTONS.items() if state.buttons[button]}
