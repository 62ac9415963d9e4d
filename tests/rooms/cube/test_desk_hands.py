"""The mouse and the gamepad as hands."""

from types import SimpleNamespace

import glfw
import numpy as np

from orndroids.rooms.cube.display import DeskHands
from orndroids.viewer.window import CursorMove
from orndroids.viewer.window.events import read_gamepad
from orndroids.viewer.window.pointing import DeskInputs
from tests.rooms.cube.test_hands import HEAD, ROOM


def mouse(desk, x, holding=None):
    inputs = DeskInputs(CursorMove(x, 0), lambda: np.array([6.0, 4, 2]), holding, {})
    return desk.hands(inputs, HEAD, ROOM, 1.5).get("mouse")


def test_the_mouses_wand_ends_on_its_point_and_is_put_away_when_still():
    desk = DeskHands(2.0, follows_cursor=True)
    assert not mouse(desk, 0)
    hand = mouse(desk, 1)
    np.testing.assert_allclose(hand.position + hand.reach * hand.direction, (1, 2, 2))
    assert np.linalg.norm(hand.position - HEAD.position) < 0.8
    assert [bool(mouse(desk, 1)) for _ in range(2)] == [True, False]
    assert mouse(desk, 1, "threat").held == {"threat"}


def test_on_real_walls_the_mouse_has_a_wand_only_while_it_lures():
    desk = DeskHands(2.0, follows_cursor=False)
    assert not mouse(desk, 0) and not mouse(desk, 1)
    assert mouse(desk, 2, "lure").held == {"lure"}


def test_a_gamepad_aims_lures_threatens_and_picks(monkeypatch):
    desk = DeskHands(2.0, follows_cursor=True)
    monkeypatch.setattr(glfw, "joystick_is_gamepad", lambda number: number == 0)

    def hand(button=None, trigger=None, seconds=0.0):
        axes = [0] * 4 + [1 if axis == trigger else -1 for axis in (4, 5)]
        state = SimpleNamespace(axes=axes, buttons=[number == button for number in range(15)])
        monkeypatch.setattr(glfw, "get_gamepad_state", lambda _: state)
        inputs = DeskInputs(CursorMove(0, 0), lambda: None, None, read_gamepad())
        return desk.hands(inputs, HEAD, ROOM, seconds).get("gamepad")

    assert not hand()
    assert hand(trigger=glfw.GAMEPAD_AXIS_RIGHT_TRIGGER).held == {"lure"}
    assert hand(glfw.GAMEPAD_BUTTON_X, glfw.GAMEPAD_AXIS_LEFT_TRIGGER).held == {"threat", "pick"}
    assert hand(glfw.GAMEPAD_BUTTON_DPAD_RIGHT, seconds=1.5).direction[0] > 0.95
    assert hand(glfw.GAMEPAD_BUTTON_DPAD_UP, seconds=9).direction[1] > 0.95
    assert hand(glfw.GAMEPAD_BUTTON_B).direction[2] < -0.95
    assert hand(seconds=9) and not hand(seconds=2)
