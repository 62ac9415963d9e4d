"""Saving a scene's own rule of flocking while it flies."""

import pytest

from orndroids import measure
from tests.viewer.player.players import fly, player_of


def test_saving_a_pair_rule_changes_the_flight_at_once(tmp_path):
    path = tmp_path / "rule.toml"
    scene = """numB = 40
        steering = [{{ kind = "pair", radius = 99, toward = "{}", match = 0.2 }}]
        brain = {{ start = "a", states.a = {{}} }}"""
    path.write_text(scene.format("0.2 * (distance - 1)"))
    player = fly(player_of(path), 3)
    tight = measure(player.state.frame)["extent"]
    path.write_text(scene.format("other.nothing"))
    assert 'no sensor "nothing"' in fly(player, 0.25).state.problem
    path.write_text(scene.format("0.2 * (distance - 6.0)"))
    assert measure(fly(player, 3).state.frame)["extent"] > 3 * tight
    assert not player.state.problem and player.state.frame.time == pytest.approx(6.25, abs=0.1)
