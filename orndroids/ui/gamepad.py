"""The first gamepad, as named inputs."""

import math

import glfw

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
