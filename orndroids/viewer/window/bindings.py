"""The one table of what keys, the mouse and the gamepad do. The help is made from it.

Each row names a command, which is the `@command` method of that name. So for a click:

1. `BINDINGS` maps "click" to the command "scatter", and controls.py sends it to the Player.
2. Between two ticks the Player calls `scatter` in viewer/player/live.py.
3. That calls `Simulation.scatter`, whose new positions and velocities come from flock/scatter.py.
"""

from collections.abc import Container, Mapping
from typing import Any, Literal, NamedTuple

from orndroids.viewer.window.events import Event, Key


class Binding(NamedTuple):
    """A command, its words in the help, and the inputs that send it, each with its arguments.

    The `trigger` says when it is sent:

    - "press": once.
    - "repeat": again as the key repeats.
    - "hold": in each frame, with seconds × strength as a last argument.
    - "point": in each frame, with the world's point under the cursor first; None on release.
    - "pick": once, with the id of the Orn under the cursor.
    """

    command: str
    meaning: str
    inputs: dict[str, tuple[Any, ...]]
    trigger: Literal["press", "repeat", "hold", "point", "pick"] = "press"


def _any_of(*inputs: str) -> dict[str, tuple[Any, ...]]:
    return dict.fromkeys(inputs, ())


def _axis(axis: str, meaning: str, less: str, more: str) -> Binding:
    """Held inputs that move a room each way along one axis. Slashes separate alternatives."""
    inputs = dict.fromkeys(less.split("/"), (axis, -1)) | dict.fromkeys(more.split("/"), (axis, 1))
    return Binding("navigate", meaning, inputs, "hold")


# A window has the bindings whose commands it knows: a recording has no "scatter".
# Of two bindings of one input, the first has it.
BINDINGS = {
    "Flock": (
        Binding("scatter", "scatter", _any_of("click", "r", "pad a")),
        Binding("restart", "restart", _any_of("r", "pad a", "ctrl+r", "cmd+r")),
        Binding("watch", "inspect an Orn", _any_of("right click"), "pick"),
        Binding("lure", "lure (hold), threaten (hold)", {"l": (False,), "t": (True,)}, "point"),
        Binding("toggle_outlines", "outline the tribes", _any_of("o")),
    ),
    "Time": (
        Binding("toggle_pause", "pause", _any_of("space", "pad start")),
        Binding("step", "one tick", _any_of("period"), "repeat"),
        Binding("skip", "rewind, forward", {"left": (-1.0,), "right": (1.0,)}, "repeat"),
        Binding("change_speed", "slower, faster", {"down": (0.5,), "up": (2.0,)}),
        Binding("next_scene", "the show's next scene", _any_of("n")),
    ),
    "Files": (
        Binding("screenshot", "screenshot", _any_of("s", "f12")),
        Binding("toggle_clip", "start or stop a clip", _any_of("v")),
        Binding("save", "save the settings", _any_of("ctrl+s", "cmd+s")),
    ),
    "Camera": (
        Binding("orbit", "turn", _any_of("drag")),
        Binding("pan", "pan", _any_of("right drag")),
        Binding("zoom", "zoom", _any_of("wheel")),
        Binding(
            "camera", "whole flock; again resets", dict.fromkeys(("1", "home", "pad y"), ("orbit",))
        ),
        Binding("camera", "follow a tribe; again, the next", {"2": ("follow",)}),
        Binding("camera", "chase an Orn, see as it does", {"3": ("chase",), "4": ("eyes",)}),
        Binding("camera", "tour", {"5": ("tour",)}),
        Binding("camera", "the timeline's camera", {"6": ("timeline",)}),
        Binding("add_keyframe", "add this view to the timeline", _any_of("k")),
        Binding("swap_eyes", "swap the eyes, in stereo", _any_of("x", "i")),
    ),
    "Window": (
        Binding("toggle_panel", "hide the panel", _any_of("tab")),
        Binding("toggle_fullscreen", "fullscreen", _any_of("f11")),
        Binding("toggle_help", "these keys", _any_of("h")),
        Binding("close_or_quit", "close this or the inspector, or quit", _any_of("escape")),
        Binding("quit", "quit", _any_of("ctrl+c")),
    ),
    "Room": (
        _axis("back", "fly forward, back", "w/pad left y-", "z/pad left y+"),
        _axis("right", "fly left, right", "a/pad left x-", "d/pad left x+"),
        _axis("up", "sink, rise", "c/pad right y+", "f/pad right y-"),
        _axis("turn", "turn left, right", "q/pad right x-", "e/pad right x+"),
        _axis("grow", "shrink, enlarge", "minus/pad left bumper", "equal/pad right bumper"),
        _axis("head right", "head left, right", "shift+left", "shift+right"),
        _axis("head back", "head forward, back", "shift+up", "shift+down"),
        _axis("head up", "head down, up", "page_down", "page_up"),
        Binding("next_panes", "walls, room or both", _any_of("p")),
        Binding("toggle_test_pattern", "test pattern", _any_of("g")),
    ),
}
# A kiosk obeys only inputs that start like these, and a scene's own keys. It never pauses.
_KIOSK_INPUTS = "click", "pad "
_KIOSK_QUIT = Binding("quit", "quit", _any_of("ctrl+q"))
ALIASES = {
    "kp_enter": "enter",
    **{f"kp_{digit}": str(digit) for digit in range(10)},
    "kp_subtract": "minus",
    "kp_add": "equal",
    "middle drag": "right drag",
}
_LABELS = {"period": ". (full stop)", "minus": "−", "equal": "+"}


def bindings_for(
    commands: Container[str], keys: Mapping[str, str] = {}, kiosk: bool = False
) -> dict[str, tuple[Binding, tuple[Any, ...]]]:
    """Each input's binding and arguments, for a window that has these commands.

    `keys` maps a scene's own keys to their events. They override the table's.
    """
    table = [binding for section in BINDINGS.values() for binding in section]
    if kiosk:
        table = [_for_kiosk(binding) for binding in table if binding.command != "toggle_pause"]
        table.append(_KIOSK_QUIT)
    by_input: dict[str, tuple[Binding, tuple[Any, ...]]] = {}
    for binding in _scene_bindings(keys) + table:
        if binding.command in commands:
            for name, arguments in binding.inputs.items():
                by_input.setdefault(name, (binding, arguments))
    return by_input


def help_rows(
    commands: Container[str], keys: Mapping[str, str] = {}
) -> list[list[tuple[str, str]]]:
    """For each section, its title and then a (keys, meaning) row for each binding that applies."""
    sections, in_force = [], bindings_for(commands, keys)
    for title, section in {"This scene": _scene_bindings(keys), **BINDINGS}.items():
        rows = [_help_row(each, in_force) for each in section if each.command in commands]
        rows = [(inputs, meaning) for inputs, meaning in rows if inputs]
        if rows:
            sections.append([(title, ""), *rows])
    return sections


def is_quit(event: Event, kiosk: bool = False) -> bool:
    """Whether an event is a key that quits, for a window with no other controls."""
    return (
        isinstance(event, Key)
        and event.pressed
        and event.chord in bindings_for({"quit", "close_or_quit"}, {}, kiosk)
    )


def _for_kiosk(binding: Binding) -> Binding:
    kept = {name: sent for name, sent in binding.inputs.items() if name.startswith(_KIOSK_INPUTS)}
    return binding._replace(inputs=kept)


def _scene_bindings(keys: Mapping[str, str]) -> list[Binding]:
    bindings = []
    for key, event in keys.items():
        meaning = " ".join(event.replace("_", " ").split())[:40]
        bindings.append(Binding("send_event", meaning or "–", {key: (event,)}))
    return bindings


def _help_row(binding: Binding, in_force: Mapping[str, tuple[Binding, Any]]) -> tuple[str, str]:
    """A binding's inputs and meaning, without the keys that another binding has."""
    overridden = [name for name in binding.inputs if in_force[name][0] != binding]
    names = [name for name in binding.inputs if not name.startswith(("pad ", "cmd+"))]
    meanings = binding.meaning.split(", ")
    if len(meanings) == len(names):  # Each key has a meaning of its own.
        pairs = zip(names, meanings, strict=True)
        meanings = [meaning for name, meaning in pairs if name not in overridden]
    labels = [_label(name) for name in names if name not in overridden]
    return ", ".join(labels), ", ".join(meanings)


def _label(name: str) -> str:
    """An input as the help shows it, such as "Ctrl-S" or "Page up"."""
    label = _LABELS.get(name) or name.replace("_", " ").replace("+", "-")
    return label.title() if "-" in label else label.capitalize()
