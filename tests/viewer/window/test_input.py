"""Clicks, drags and the frame clock, with no window."""

import pytest

from orndroids.viewer.window import Button, CursorMove
from orndroids.viewer.window import window as timing
from orndroids.viewer.window.events import Gestures
from orndroids.viewer.window.window import FrameClock


class FakeTime:
    now = 100.0

    def perf_counter(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(timing, "time", fake := FakeTime())
    return fake


def gestures_along(*places, button="left"):
    reader = Gestures()
    moves = [CursorMove(*place) for place in places[1:]]
    events = [Button(button, True, *places[0]), *moves, Button(button, False, *places[-1])]
    return [gesture for event in events if (gesture := reader.read(event))]


def test_a_release_within_five_points_is_a_click():
    assert gestures_along((10, 10), (13, 14)) == [("left click", 0, 0)]


def test_a_drag_loses_none_of_its_movement():
    assert gestures_along((0, 0), (3, 0), (6, 0), (7, 2), button="right") == [
        ("right drag", 6, 0),
        ("right drag", 1, 2),
    ]


def test_a_drag_that_returns_is_no_click():
    assert gestures_along((0, 0), (40, 0), (0, 0)) == [("left drag", 40, 0), ("left drag", -40, 0)]


def test_a_release_without_its_press_is_nothing():
    assert Gestures().read(Button("left", False, 1, 1)) is None


def test_a_stall_is_left_out(clock):
    frames = FrameClock()
    clock.sleep(30)
    assert frames.wait() == timing.LONGEST_FRAME


def test_the_frame_rate_is_capped(clock):
    frames = FrameClock(60)
    for _ in range(300):
        frames.wait()
    assert clock.now - 100 == pytest.approx(5, rel=0.06)
    assert frames.rate == pytest.approx(60, rel=0.06)
