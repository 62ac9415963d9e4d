"""Hands as commands, as flight and as wands."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from orndroids import Scene, Simulation
from orndroids.base.frame import Volume
from orndroids.base.look import Room
from orndroids.rooms.cube.room_transform import RoomTransform
from orndroids.rooms.cube.visitor import Visitor
from orndroids.rooms.person import STYLES, Hand, Head, yaw_pitch_roll
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from tests.rooms.cube.flocks import flock

# The room faces the world's +x, and a metre is two units.
ROOM = RoomTransform(np.array([10.0, 0, 0]), 90.0, 0.5)
HEAD = Head(np.array([0, 1.5, 0]))
HAND = Hand(np.array([0.25, 1, 0]))  # at (10, 2, 0.5) in the world


class Visit:
    """A visitor whose commands and flights are noted."""

    def __init__(self, **options):
        self.sent, self.flown, self.head = [], [], HEAD
        self.state = SimpleNamespace(
            frame=flock(3), lag=0.0, room=Room(), watched=None, reads_cursor=False
        )
        vars(self.state).update(scene=SimpleNamespace(tick_rate=4), speed=1, tick_seconds=0)
        send, fly = lambda *call: self.sent.append(call), lambda *by: self.flown.append(by)
        self._visitor = Visitor(send, fly, reach=2.0, **options)

    def frame(self, *held, **hand):
        """The commands of one frame, but for the head's."""
        self.sent.clear()
        hands = {"wand": replace(HAND, held=frozenset(held), **hand)} if held != (None,) else {}
        self.wands = self._visitor.update(self.state, ROOM, self.head, hands, 0.5)
        return self.sent[1:]


def test_the_head_is_sent_in_the_world_with_its_radius():
    visit = Visit()
    visit.frame()
    name, point, radius = visit.sent[0]
    assert (name, *point, radius) == ("visit", 10, 3, 0, 0.6)
    visit.head = Head(np.array([0, 1.5, -0.1]))
    visit.frame()  # It has walked 0.2 units, and the next three such steps are kept clear too.
    np.testing.assert_allclose([*visit.sent[0][1], visit.sent[0][2]], (10.2, 3, 0, 1.2), atol=1e-9)


@pytest.mark.parametrize("action", ["lure", "threat"])
def test_a_held_button_keeps_its_point_at_the_tip_until_it_is_let_go(action):
    visit = Visit()
    assert visit.frame() == []
    ((name, point, *rest),) = visit.frame(action)
    assert (name, *rest) == ("lure", action == "threat", "wand")
    np.testing.assert_allclose(point, (14, 2, 0.5), atol=1e-6)
    np.testing.assert_allclose(visit.wands[0].tip, (0.25, 1, -2), atol=1e-6)
    assert STYLES[visit.wands[0].style] == action
    assert visit.frame() == [("lure", None, False, "wand")]
    visit.frame(action)
    assert ("lure", None, False, "wand") in visit.frame(None)  # The hand is lost.
    assert visit.frame(None) == []


def test_one_button_sends_the_scene_s_events_in_turn():
    visit = Visit()
    visit.state.scene.keys = {"1": "rise", "2": "fall", "r": "rise"}
    for event in "rise", "fall", "rise":
        assert visit.frame("event") == [("send_event", event)]
        assert visit.frame("event") == visit.frame() == []
    visit.state.scene = None  # as in a recording
    assert visit.frame("event") == []


def test_a_ray_ends_at_an_obstacle_and_on_a_flat_world():
    visit = Visit()
    frame = visit.state.frame
    wall = Volume("box", (13, 0, 0), (1, 5, 5))
    visit.state.frame = replace(frame, stage=replace(frame.stage, obstacles=(wall,)))
    np.testing.assert_allclose(visit.frame("lure")[0][1], (12, 2, 0.5), atol=1e-6)
    visit.state.frame = replace(frame, stage=replace(frame.stage, plane="xz"))
    sent = visit.frame("lure", rotation=yaw_pitch_roll(0, -45))
    np.testing.assert_allclose(sent[0][1], (12, 0, 0.5), atol=1e-6)


def test_scatter_and_pick_act_once_for_each_press():
    visit = Visit()
    places = np.array([(5, 2, 0.5), (30, 2.5, 0.5), (20, 9, 0.5)], "f4")  # behind, ahead, above
    visit.state.frame = replace(visit.state.frame, position=places)
    assert visit.frame("scatter") == [("scatter",)]
    assert visit.frame("scatter", "pick") == [("watch", 1)]
    assert visit.frame("scatter", "pick") == visit.frame() == []
    assert visit.frame("pick", rotation=yaw_pitch_roll(90)) == [("watch", None)]
    visit.state.watched = 1
    visit.frame()
    assert STYLES[visit.wands[1].style] == "picked"
    np.testing.assert_allclose(visit.wands[1].tip, (0.25, 1.25, -10), atol=1e-6)


def test_the_stick_flies_where_the_hand_points_and_turns():
    visit = Visit()
    visit.frame(stick=(0.1, -0.1))
    assert not visit.flown
    visit.frame(stick=(-1, 1), rotation=yaw_pitch_roll(90))
    ((metres, turn),) = visit.flown
    np.testing.assert_allclose((*metres, turn), (1, 0, 0, -30), atol=1e-9)


def test_snap_turns_come_one_for_each_push():
    visit = Visit(snap_turn=45)
    for push in (0.5, 1, 1, 0.7, 1, 0, -1, -1):
        visit.frame(stick=(push, 0))
    assert [turn for _, turn in visit.flown] == [45, -45]


def test_each_device_lets_go_of_only_its_own_lure():
    player = Player(LiveSource(sim := Simulation(Scene(numB=5))))

    def after(*arguments):
        player.send("lure", *arguments)
        player.send("step")
        player.advance(0)
        return sim.snapshot().state.cursor, sim.snapshot().state.cursor_mode

    assert after((1, 0, 0), False, "tablet") == ((1, 0, 0), "lure")
    assert after((2, 0, 0), True, "wand") == ((2, 0, 0), "threat")
    assert after((3, 0, 0), False, "tablet") == after(None) == ((2, 0, 0), "threat")
    assert after(None, False, "wand") == ((3, 0, 0), "lure")
    assert after(None, False, "tablet") == (None, "idle")
