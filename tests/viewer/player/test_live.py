"""The cursor, events and solo, with no window."""

from dataclasses import replace

import numpy as np
import pytest

from orndroids import Behaviour
from orndroids.scene import Scene, load_scene, preset_names
from orndroids.simulation import Simulation
from orndroids.viewer.player.edits import soloed
from orndroids.viewer.player.live import LiveSource, reads_cursor
from orndroids.viewer.player.player import Player
from orndroids.viewer.player.readings import Reading
from tests.viewer.player.players import fly, player_of


def cursor_of(sim):
    state = sim.snapshot().state
    return state.cursor, state.cursor_mode


def test_the_cursor_outlasts_a_rewind_and_a_lure():
    player = Player(LiveSource(sim := Simulation("classic")))
    player.send("lure", (1, 1, 1), True)
    player.send("hover", (1, 1, 1))
    fly(player, 1)
    assert cursor_of(sim) == ((1, 1, 1), "threat")
    player.send("lure", None)
    for point in ((4, 5, 6), None):
        for command in (("hover", point), ("seek", 0.5), ("step",)):
            player.send(*command)
        player.advance(0)
        assert cursor_of(sim) == (point, "idle")


def test_hovering_leaves_a_programs_lure_alone():
    (sim := Simulation("classic")).beckon((1, 2, 3))
    player = Player(LiveSource(sim))
    for point in ((4, 5, 6), None):
        player.send("hover", point)
        fly(player, 0.1)
        assert cursor_of(sim) == ((1, 2, 3), "lure")


def test_only_a_scene_that_may_read_the_cursor_asks_for_it():
    class _Mine(Behaviour):
        pass

    assert not player_of().state.reads_cursor
    assert not reads_cursor(Scene(cursor={"threat": 1}))
    assert reads_cursor(Scene(steering=[{"kind": "seek", "target": "cursor"}]))
    assert reads_cursor(Scene(captions=["{Cursor_Distance}"]))
    assert reads_cursor(Scene(tribes=[{"steering": [_Mine()]}]))


def test_a_solo_flies_as_a_scene_of_that_rule_and_is_not_saved(tmp_path):
    (path := tmp_path / "s.toml").write_text("numB = 30\nsteering = ['wind']\n")
    player, before = player_of(path), load_scene(path)
    for command in (("set_solo", "cohesion"), ("edit", {"cohesion.weight": 3}), ("save",)):
        player.send(*command)
    others = "separation", "alignment", "dodge", "territory", "wander", "roving"
    off = {f"{rule}.enabled": False for rule in others} | {"steering": (), "cohesion.weight": 3}
    (alone := Simulation(before.changed(off))).step(60)
    np.testing.assert_allclose(
        fly(player, 1).state.frame.position, alone.frame().position, atol=1e-4
    )
    assert load_scene(path) == player.state.scene == before.changed({"cohesion.weight": 3})

    player.send("set_solo", None)
    player.send("watch", 0)
    assert {"alignment", "wind"} <= fly(player, 0.1).state.inspection.forces.keys()


@pytest.mark.parametrize("preset", preset_names())
def test_a_solo_silences_every_brain(preset):
    scene = soloed(load_scene(preset), "alignment")
    for tribe in scene.all_tribes:
        steering = [*scene.steering, *tribe.steering]
        steering += [behaviour for state in scene.states_of(tribe) for behaviour in state.steering]
        assert {behaviour.rules for behaviour in steering} == {("alignment", "cruise", "boundary")}


def test_a_tribe_with_no_polarization_is_left_out_of_the_plot():
    sim = Simulation(Scene(numB=6, numTribes=2))
    sim.place(velocity=np.tile([1.0, 0, 0], (6, 1)))
    frame = sim.frame()

    def without(ids):
        return Reading(replace(frame, unknown_velocity=ids, unknown_heading=ids)).polarization

    assert without(frame.id[frame.tribe == 1]) == pytest.approx(1)
    assert np.isnan(without(frame.id))
