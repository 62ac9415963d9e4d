"""The table of bindings, and a gamepad. None is plugged in, so GLFW's answers are stood in for."""

from types import SimpleNamespace

import glfw
import numpy as np
import pytest

from orndroids.base.look import Room
from orndroids.rooms.cube.navigator import Navigator
from orndroids.rooms.walls import load_layout
from orndroids.viewer.player.source import commands_of
from orndroids.viewer.window import Key
from orndroids.viewer.window.bindings import BINDINGS, bindings_for, help_rows, is_quit
from orndroids.viewer.window.controls import Controls
from tests.rooms.cube.flocks import flock

LIVE = {binding.command for section in BINDINGS.values() for binding in section}
STATE = SimpleNamespace(scene=None, reads_cursor=False)


@pytest.fixture
def pad(monkeypatch):
    pad = SimpleNamespace(axes=[0.1, -0.1, 0.1, 0.1, -1, -1], buttons=[0] * 15)
    monkeypatch.setattr(glfw, "joystick_is_gamepad", lambda number: number == 2)
    monkeypatch.setattr(glfw, "get_gamepad_state", {2: pad}.get)
    return pad


def controls_of(commands, send, events=()):
    screen = SimpleNamespace(window=SimpleNamespace(poll=lambda: events, points=(100, 100)))
    return Controls(
        SimpleNamespace(screens=[screen], focus=screen, has_hands=False), commands, send
    )


def test_no_input_has_two_meanings_in_one_window():
    inputs = [n for rows in BINDINGS.values() for b in rows if b.command in LIVE for n in b.inputs]
    assert {name for name in inputs if inputs.count(name) > 1} == {"r", "pad a"}
    for name in ("r", "pad a"):  # These restart a recording, which cannot be scattered.
        assert bindings_for(LIVE)[name][0].command == "scatter"
        assert bindings_for(LIVE - {"scatter"})[name][0].command == "restart"


def test_the_help_lists_what_a_window_can_do_and_no_more():
    assert help_rows({"restart", "skip", "quit", "next_panes"}) == [
        [("Flock", ""), ("R, Ctrl-R", "restart")],
        [("Time", ""), ("Left, Right", "rewind, forward")],
        [("Window", ""), ("Ctrl-C", "quit")],
        [("Room", ""), ("P", "walls, room or both")],
    ]
    keys = [keys for keys, _ in help_rows({"navigate"})[0]]
    assert {"W, Z", "−, +", "Shift-Up, Shift-Down", "Page down, Page up"} <= set(keys)


@pytest.mark.parametrize(
    ("name", "modifier", "expected"),
    [
        ("c", "ctrl", [("quit",)]),
        ("c", "cmd", []),
        ("s", "cmd", [("save",)]),
        ("s", "", [("screenshot",)]),
        ("r", "shift", [("scatter",)]),
        ("left", "", [("skip", -1)]),
        ("left", "shift", [("navigate", "head right", -1, 0.5)]),
        ("kp_add", "", [("navigate", "grow", 1, 0.5)]),
    ],
)
def test_what_a_key_sends(pad, name, modifier, expected):
    sent, key = [], Key(name, True, modifier=modifier)
    controls_of(LIVE, lambda *command: sent.append(command), [key]).update(STATE, 0.5)
    assert sent == expected
    assert is_quit(key) == (expected == [("quit",)])


def test_a_scenes_keys_come_first_and_follow_its_reloads(pad):
    sent = []
    controls = controls_of({*LIVE, "send_event"}, lambda *c: sent.append(c), [Key("r", True)])
    for keys in ({"r": "rest"}, {"r": "rise"}, {}):
        controls.update(SimpleNamespace(scene=SimpleNamespace(keys=keys), reads_cursor=False), 0)
    assert sent == [("send_event", "rest"), ("send_event", "rise"), ("scatter",)]
    assert help_rows({"send_event", "skip", "restart"}, {"left": "turn_about", "r": "rest"}) == [
        [("This scene", ""), ("Left", "turn about"), ("R", "rest")],
        [("Flock", ""), ("Ctrl-R", "restart")],
        [("Time", ""), ("Right", "forward")],
    ]


def test_letting_go_of_shift_first_does_not_rewind(pad):
    sent, keys = [], [Key("left", True, modifier="shift"), Key("left", True, repeat=True)]
    controls_of(LIVE, lambda name, *_: sent.append(name), keys).update(STATE, 0.5)
    assert sent == ["navigate"]


def test_shift_speeds_a_flight_up_gradually_however_long_it_has_been_down(pad):
    speeds, keys = [], [Key("left_shift", True)]
    controls = controls_of(LIVE, lambda *command: speeds.append(10 * command[-1]), keys)
    controls.update(STATE, 5)
    keys[:] = [Key("w", True, modifier="shift")]
    for _ in range(5):
        controls.update(STATE, 0.1)
    assert speeds == pytest.approx([1.75, 2.5, 3.25, 4, 4])


def test_a_gamepad_flies_turns_and_scatters(pad):
    navigator, scatters = Navigator(load_layout("cube"), Room(start=(0, 0, 0), fly_speed=3)), []
    navigator.follow(flock(30), 0)
    commands = commands_of(navigator) | {"scatter": lambda: scatters.append(1)}
    controls = controls_of(commands, lambda name, *arguments: commands[name](*arguments))

    controls.update(STATE, 1)
    assert navigator.settings() == {}, "a stick that is nearly centred must not drift"

    pad.axes[:4] = 0, -1, 1, -1  # The left stick is forward; the right is up and to the right.
    controls.update(STATE, 0.5)
    transform = navigator.transform
    flown = transform.to_world(navigator.head.position) * transform.scale
    np.testing.assert_allclose([*flown, transform.yaw], (0, 1.5, -1.5, 30), atol=1e-9)

    pad.buttons[glfw.GAMEPAD_BUTTON_A] = 1
    controls.update(STATE, 0)
    controls.update(STATE, 0)
    assert scatters == [1], "a button that is held acts once"
