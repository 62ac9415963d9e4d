"""Saving a plugin while its scene flies."""

from pathlib import Path

import numpy as np
import pytest

from orndroids import Behaviour
from orndroids.scene import load_plugin
from orndroids.scene.plugins import PluginCode
from tests.viewer.player.players import fly, player_of

PLUGIN = """import numpy as np
from orndroids import Behaviour, State
from orndroids.steering.movers import Mover
from orndroids.senses.sensors import Sensor
from orndroids.brains.actions import Action
N = 1
class Shove(Behaviour):
    def force(self, group):
        return np.tile([N, 0, 0], (len(group), 1))
class Glide(Mover):
    def velocity(self, group, force):
        return force + (0, N, 0)
class Dial(Sensor):
    def read(self, group):
        return np.full(len(group), N)
class Stamp(Action):
    def act(self, group):
        group.remember("stamp", N)
class Busy(State):
    def update(self, group):
        super().update(group)
        group.remember("busy", N)
"""
SCENE = """numB = 4
numTribes = 1
world.edges = "open"
motion.mover = "glide"
variables = { stamp = 0, busy = 0 }
captions = ["{dial}"]
brain = "b"
[brains.b]
start = "a"
states.a = { kind = "busy", steering = ["shove"], on_update = ["stamp"] }
"""


@pytest.fixture
def player(tmp_path):
    before = PluginCode.in_use()
    PluginCode({}, {}).use()
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "s.toml").write_text(SCENE)
    load_plugin(tmp_path / "mine.py")
    yield fly(player_of(tmp_path / "s.toml"), 0.25)
    before.use()


def save(player, text, name="mine.py"):
    Path(name).write_text(text)
    player.advance(0)
    player.advance(0)
    return player.state


def versions(player):
    """The N that each of the five classes has, as the flock flies on."""
    tick, frame = player.state.frame.tick, fly(player, 0.25).state.frame
    assert frame.tick == tick + 15
    stored = frame.extra["stamp"][0], frame.extra["busy"][0], float(frame.captions[0])
    return {*frame.velocity[0, :2].round(3), *stored}


def test_every_kind_of_class_is_taken_up_with_the_orns_where_they_are(player):
    assert versions(player) == {1}
    for version in (2, 3):  # Saves of one size, within one second.
        before = player.state.frame
        after = save(player, PLUGIN.replace("N = 1", f"N = {version}")).frame
        assert np.array_equal(after.position, before.position)
        assert versions(player) == {version}


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("class Dial(Sensor):", "class Dial(Sensor)", "mine.py, line 13: SyntaxError"),
        ("class Dial(Sensor):", "class Dial(Senser):", "mine.py, line 13, in <module>: NameError"),
        ("class Dial", "raise SystemExit(3)\nclass Dial", "mine.py, line 13"),
        ("class Shove", "class Push", "s.toml, line 10"),
        ("class Glide", "class Slide", "s.toml, line 4"),
        ("[N, 0, 0]", "[N / 0, 0, 0]", "mine.py, line 9, in Shove.force: ZeroDivisionError"),
        ("len(group), N)", "len(group), M)", "mine.py, line 15, in Dial.read: NameError"),
        ("[N, 0, 0]", "[N, 0]", "mine.py as saved: The behaviour Shove returned shape"),
    ],
)
def test_a_broken_save_is_shown_and_the_last_good_code_flies_on(player, old, new, told):
    good = PLUGIN.replace("N = 1", "N = 2")
    assert told in save(player, good.replace(old, new)).problem
    player.send("edit", {"numB": 5})
    assert versions(player) == {1}
    assert told in player.state.problem
    assert save(player, good).problem == ""
    assert versions(player) == {2}


def test_new_code_that_fails_later_gives_way_to_the_old(player):
    late = PLUGIN.replace("N = 1", "N = 2").replace(
        '"busy", N', '"busy", N + 0 // (25 - group.tick)'
    )
    assert save(player, late).problem == ""
    assert "mine.py, line 22" in fly(player, 0.5).state.problem
    assert versions(player) == {1}


def test_a_failure_with_no_earlier_code_pauses_until_it_is_fixed(player, caplog):
    (module,) = PluginCode.in_use().modules.values()
    del module.N
    state = fly(player, 0.25).state
    assert (state.paused, state.frame.tick) == (True, 15)
    assert "mine.py, line 18, in Stamp.act: NameError" in caplog.text
    assert "mine.py, line 15, in Dial.read: NameError" in state.problem, "the caption fails too"
    player.send("watch", 0)
    player.send("scatter")
    player.advance(0)
    assert not save(player, PLUGIN.replace("N = 1", "N = 4")).paused
    assert versions(player) == {4}


@pytest.mark.parametrize("order", [1, -1])
def test_a_class_is_renamed_in_both_files_in_either_order(player, order):
    first, second = [
        (PLUGIN.replace("Shove", "Push").replace("N = 1", "N = 2"), "mine.py"),
        (SCENE.replace("shove", "push"), "s.toml"),
    ][::order]
    assert save(player, *first).problem
    assert save(player, *second).problem == ""
    assert versions(player) == {2}


def test_the_scene_can_be_saved_while_the_plugin_is_broken(player):
    save(player, "def")
    state = save(player, SCENE.replace("numB = 4", "numB = 9"), "s.toml")
    assert len(state.frame.id) == 9
    assert "SyntaxError" in state.problem


def test_a_plugin_that_takes_a_built_in_name_and_gives_it_up_leaves_the_built_in(player):
    save(player, PLUGIN + "class Follow(Shove): pass")
    assert Behaviour.kinds["follow"].is_built_in() and "my_follow" in Behaviour.kinds
    save(player, PLUGIN)
    assert "my_follow" not in Behaviour.kinds
    assert Behaviour.kinds["follow"].is_built_in()
