"""The display between a real Player and a stand-in for the runtime."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from orndroids import Simulation, load_scene
from orndroids.cli import run
from orndroids.rooms.headset.display import HeadsetDisplay
from orndroids.rooms.headset.link import Link
from orndroids.rooms.headset.profiles import control_names
from orndroids.rooms.person import Hand, yaw_pitch_roll
from orndroids.rooms.walls import load_layout
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from orndroids.viewer.window.window import FrameClock
from tests.render.canvas import changed, middle, orange
from tests.rooms.headset.stand_in import PUT_ON, TAKEN_OFF, StandIn, wearer

# A unit is 0.1 m, so the sphere is 1 m ahead. The Orns are too small to hide it.
PLACED = {"world.size": 40, "look.scale": 0.1, "room.orn_length": 0.012, "room.start": [0, 0, 10]}


class Wearing:
    """The application's loop, without its window."""

    def __init__(self, ctx, **settings):
        self.session, self.clock, self.sent = StandIn(*PUT_ON), FrameClock(1000), []
        window = SimpleNamespace(ctx=ctx, pixels=(120, 80), minimised=False, make_current=list)
        self.display = HeadsetDisplay(window, load_layout("cube"), Link(self.session, None))
        self.display.commands_in_use = {"lure": lambda *given: self.sent.append(given)}
        scene = load_scene("classic").changed(PLACED | settings)
        self.player = Player(LiveSource(Simulation(scene)))

    def frame(self):
        seconds = self.display.wait(self.clock)
        self.player.advance(seconds)
        self.display.follow(self.player.state, seconds)
        self.display.draw(self.player.state, 0)
        return self.session.pictures

    def mirror(self):
        return np.asarray(self.display.screens[0].presenter.target.read(), int)


@pytest.fixture
def wearing(ctx):
    return Wearing(ctx)


def test_both_eyes_the_mirror_and_taking_it_off(wearing):
    left, right = wearing.frame()
    # 60 pixels to the radian, and each eye is 0.032 m aside.
    np.testing.assert_allclose(middle(orange(left)), (61.9, 60), atol=0.4)
    np.testing.assert_allclose(middle(orange(right)), (58.1, 60), atol=0.4)
    assert np.array_equal(wearing.mirror(), left[20:100])

    wearing.session.wearer = wearer(right=Hand(np.array([0.2, 1.4, -0.3]), held={"lure"}))
    wearing.frame()
    assert wearing.sent[-1][0] is not None
    wearing.session.due += TAKEN_OFF
    wearing.frame()
    assert wearing.sent[-1][0] is None  # The lure is let go.
    np.testing.assert_allclose(middle(orange(wearing.mirror())), (60, 40), atol=0.4)


def test_captions_stay_in_the_room_and_a_prompt_waits_for_a_controller(ctx, monkeypatch):
    monkeypatch.setattr("orndroids.rooms.cube.signs._STEADY_SECONDS", 0)
    plain, prompted = Wearing(ctx), Wearing(ctx, captions=[{"text": "[lure]", "prompt": True}])

    def signs(tracking):
        plain.session.wearer = prompted.session.wearer = tracking
        return list(map(changed, plain.frame(), prompted.frame()))

    assert not np.any(signs(wearer()))
    controls = control_names("valve/index_controller", "right")
    left, right = map(middle, signs(replace(wearer(), controls=controls)))
    apart = 60 * 0.032 / 1.524  # It is as far off as the Cube's wall.
    np.testing.assert_allclose([left[0], right[0]], [60 + apart, 60 - apart], atol=0.6)
    turned, _ = signs(replace(wearer(rotation=yaw_pitch_roll(20)), controls=controls))
    assert middle(turned)[0] == pytest.approx(60 + apart - 60 * np.tan(np.radians(20)), abs=1.5)


def test_prompts_name_the_controller_s_own_buttons():
    touch = control_names("oculus/touch_controller", "left")
    assert (touch["threat"], touch["scatter"]) == ("the grip", "button X")
    assert control_names("oculus/touch_controller", "right")["event"] == "button Y on the left"
    simple = control_names("khr/simple_controller", "right")
    assert simple["scatter"] == "the menu button" and not {"threat", "event"} & simple.keys()


@pytest.mark.parametrize(
    ("keys", "hand", "sent"),
    [({"c": "clap"}, "left", "clap"), ({"c": "clap"}, "right", "pick"), ({}, "left", "pick")],
)
def test_the_left_pick_button_sends_a_scene_s_event_if_it_has_one(ctx, keys, hand, sent):
    wearing = Wearing(ctx, keys=keys)
    wearing.display.commands_in_use = {
        "send_event": wearing.sent.append,
        "watch": lambda _: wearing.sent.append("pick"),
    }
    wearing.session.wearer = wearer(**{f"{hand} hand": Hand(np.zeros(3), held={"pick"})})
    for _ in range(2):
        wearing.frame()
    assert wearing.sent == [sent]


def test_the_flock_keeps_the_display_time_between_its_ticks(wearing):
    wearing.session.wearer, wearing.display.screens[0].window.minimised = None, True
    shown = []
    for _ in range(10):
        wearing.frame()
        shown.append(wearing.player.state.frame.time - wearing.player.state.lag)
    np.testing.assert_allclose(shown, np.arange(10) / 90, atol=1e-6)
    assert wearing.player.state.frame.tick == 6


def test_every_turn_is_a_step_about_the_head_and_the_horizon_stays_level(wearing):
    navigator, head = wearing.display.navigator, (0.5, 1.2, 0.3)
    wearing.display.screens[0].window.minimised = True
    show = wearing.session.show
    wearing.session.show = lambda eyes, paint: show((), paint)
    wearing.frame()
    place, yaws = navigator.transform.to_world(np.array(head)), []
    for push in 1, 1, 0, 1, 0, -1:
        hand = Hand(np.zeros(3), stick=(push, 0))
        wearing.session.wearer = wearer(head, yaw_pitch_roll(10, 40, 25), left=hand)
        wearing.frame()
        yaws.append(navigator.transform.yaw)
    for _ in range(4):  # A held key turns 12° in this time.
        navigator.navigate("turn", 1, 0.2)
        yaws.append(navigator.transform.yaw)
    assert yaws == [30, 30, 30, 60, 60, 30, 30, 60, 60, 90]
    np.testing.assert_allclose(navigator.transform.to_world(np.array(head)), place, atol=1e-9)
    np.testing.assert_allclose(navigator.transform.to_room()[1, :3], (0, 0.1, 0), atol=1e-9)


def test_without_the_extra_it_says_how_to_get_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "xr", None)
    monkeypatch.setattr("os.environ", {})
    assert run(["cube", "--headset"]) == 1
    wanted = "no OpenXR" if sys.platform == "darwin" else 'pip install ".[headset]"'
    assert wanted in capsys.readouterr().err


@pytest.mark.parametrize("flag", ["--walls=desk", "--stereo=anaglyph", "--tracker=dtrack"])
def test_flags_for_walls_are_refused(flag, capsys):
    assert run(["cube", "--headset", flag]) == 2
    assert f"{flag.partition('=')[0]} is for walls" in capsys.readouterr().err
