"""Pacing, and a gamepad. No gamepad is plugged in, so GLFW's answers are stood in for."""

from types import SimpleNamespace

import glfw
import numpy as np
import pytest

import orndroids
from orndroids.core.room import Room
from orndroids.displays.cube.controls import Controls
from orndroids.displays.cube.navigator import Navigator
from orndroids.displays.cube.shows import LiveShow
from orndroids.displays.cube.walls import load_layout
from orndroids.ui.window import pacing


@pytest.fixture
def show(monkeypatch):
    monkeypatch.setattr(pacing, "TICK_BUDGET", 600)
    return LiveShow(orndroids.Simulation(orndroids.load_scene("default", numB=30)))


def test_the_picture_keeps_to_real_time_at_any_frame_rate(show):
    assert show.frame.tick == 0
    before, real = show.frame, 0.0
    for seconds in (0.02, 0.005, 0.05, 0.001, 0.09):
        last = show.frame
        show.advance(seconds)
        before, real = (before if show.frame is last else last), real + seconds
        shown = before.time + show.blend * (show.frame.time - before.time)
        assert shown == pytest.approx(real - 1 / 60)


def test_a_gamepad_flies_turns_and_scatters(show, monkeypatch):
    pad = SimpleNamespace(axes=[0.1, -0.1, 0.1, 0.1, -1, -1], buttons=[0] * 15)
    monkeypatch.setattr(glfw, "joystick_is_gamepad", lambda number: number == 2)
    monkeypatch.setattr(glfw, "get_gamepad_state", {2: pad}.get)
    navigator = Navigator(load_layout("cube"), show.frame, Room(start=(0, 0, 0), fly_speed=3))
    screen = SimpleNamespace(window=SimpleNamespace(poll=list, held=set()))
    controls, home = Controls([screen], show, navigator), navigator.transform

    controls.update(1)
    assert navigator.transform is home, "a stick that is nearly centred must not drift"

    pad.axes[:4] = 0, -1, 1, -1  # The left stick is forward; the right is up and to the right.
    controls.update(0.5)
    flown = navigator.transform.to_world(navigator.head.position) * home.scale
    np.testing.assert_allclose([*flown, navigator.transform.yaw], (0, 1.5, -1.5, 30), atol=1e-9)

    pad.buttons[glfw.GAMEPAD_BUTTON_A] = 1
    start = show.frame
    controls.update(0)
    scattered = show.frame
    controls.update(0)
    assert (scattered.position != start.position).any()
    assert show.frame is scattered, "a button that is held acts once"
