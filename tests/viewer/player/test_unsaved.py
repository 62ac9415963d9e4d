"""Work done in the window is not dropped, and the panel is told which rules are in force."""

import logging
from pathlib import Path

import pytest

from orndroids import load_scene
from orndroids.base.distribution import Distribution
from orndroids.scene import parse_assignment
from tests.lab.processes import split_command
from tests.viewer.player.players import fly, player_of

TEXT = "# Mine.\nnumB = 12\nalignment.weight = 2\n"
VIEWS = [(0, 9, 30), (5, 4, 20)]


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.toml").write_text(TEXT)
    return tmp_path / "mine.toml"


def with_two_keyframes(player):
    for position in VIEWS:
        player.send("add_keyframe", position, [0, 0, 0], 40)
        fly(player, 0.25)
    return player


def views_in(path):
    return [cue.camera.position for cue in load_scene(path).timeline if cue.camera]


def test_keyframes_and_sliders_outlast_an_editors_saves_but_for_the_keys_it_changed(mine):
    player = with_two_keyframes(player_of(mine))
    player.send("edit", {"cohesion.weight": 7, "alignment.weight": 7, "numTribes": 2})
    player.advance(0)
    edited = TEXT.replace("= 2", "= 3") + "numTribes = 5\n[[timeline]]\nat = 9\nscatter = true\n"
    for text in (edited, edited.replace("12", "15")):
        mine.write_text(text)
        fly(player, 0.125)
    player.send("save")
    player.advance(0)
    player.close()
    saved = load_scene(mine)
    assert (saved.numB, saved.numTribes, saved.alignment.weight) == (15, 5, 3)
    assert saved.cohesion.weight == 7 and views_in(mine) == VIEWS and saved.timeline[0].scatter
    assert mine.read_text().startswith("# Mine.") and list(mine.parent.iterdir()) == [mine]


@pytest.mark.parametrize("leaving", ["close", "open"])
def test_keyframes_are_kept_beside_the_scene_when_it_is_left(leaving, mine, caplog):
    for name in ("mine.unsaved.toml", "mine.unsaved-2.toml"):
        player = with_two_keyframes(player_of(mine))
        if leaving == "open":
            player.send("open", "classic")
            player.advance(0)
        player.close()
        assert views_in(mine.with_name(name)) == VIEWS and name in caplog.text
        assert load_scene(mine.with_name(name)).numB == 12
    assert mine.read_text() == TEXT and len(list(mine.parent.iterdir())) == 3


def test_keyframes_on_a_preset_are_kept_when_the_watched_file_takes_over(mine):
    player = player_of(mine)
    player.send("open", "classic")
    with_two_keyframes(player)
    mine.write_text("numB = 9")
    assert not fly(player, 0.125).state.scene.timeline
    assert views_in(Path("orndroids.unsaved.toml")) == VIEWS


def test_sliders_alone_leave_no_file_but_flags_that_bring_them_back(mine, caplog):
    caplog.set_level(logging.INFO, "orndroids")
    player = player_of(mine)
    speeds = Distribution("uniform", 4.0, 8.0)
    player.send("edit", {"look.theme": "dusk", "dodge.enabled": False, "motion.max_speed": speeds})
    player.advance(0)
    player.close()
    flags = split_command(caplog.messages[-1].partition(": ")[2])
    assert load_scene(mine, **dict(map(parse_assignment, flags[1::2]))) == player.state.scene
    assert list(mine.parent.iterdir()) == [mine]


def test_the_rules_in_force_follow_states_tribes_and_the_timeline(mine):
    player = player_of(mine)
    player.send("open", "three-rules")
    assert fly(player, 0.1).state.rules == set()
    for event, rules in {"align": {"alignment"}, "cohere": {"cohesion"}}.items():
        player.send("send_event", event)
        assert fly(player, 0.1).state.rules == rules

    tribes = "dodge.enabled = false\ntribes = [{ dodge.enabled = true }, {}]\n"
    cue = '{ at = 0.2, set = { "cohesion.enabled" = false, "alignment.weight" = 0 } }'
    mine.write_text(f"{TEXT}{tribes}timeline = [{cue}]")
    player = player_of(mine)
    before = player.state.rules
    assert "dodge" in before and before - fly(player, 0.3).state.rules == {"cohesion", "alignment"}
