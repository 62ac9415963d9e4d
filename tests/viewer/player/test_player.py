"""Pacing, rewinding, measures and the scene file, with no window."""

import logging
import threading
import tomllib

import numpy as np
import pytest

from orndroids.base.errors import OrndroidsError
from orndroids.base.files import PRESETS
from orndroids.scene import load_scene
from orndroids.simulation import Simulation
from orndroids.viewer.player import live
from orndroids.viewer.player.live import History
from orndroids.viewer.player.player import Player, PlayerThread
from orndroids.viewer.player.readings import MOST_ORNS, Reading
from tests.viewer.player.players import fly, player_of


def unwatched(ticks, **keys):
    sim = Simulation(load_scene("classic", **keys))
    sim.step(ticks)
    return sim.frame().position


@pytest.mark.parametrize("frame_rate", [16, 64, 256])
def test_the_flight_is_the_same_at_any_frame_rate(frame_rate):
    player = player_of()
    player.send("watch", 3)
    fly(player, 2, frame_rate)
    assert player.state.frame.tick == 120
    assert np.array_equal(player.state.frame.position, unwatched(120))


def test_the_picture_moves_evenly_between_ticks_and_across_a_pause():
    player, shown = player_of(), []
    for _ in range(20):
        player.advance(1 / 144)
        shown.append(player.state.frame.time - player.state.lag)
    assert shown == pytest.approx(np.arange(1, 21) / 144)
    player.send("toggle_pause")
    player.advance(1 / 144)
    held = player.state.frame.time - player.state.lag
    player.send("toggle_pause")
    player.advance(1 / 144)
    assert player.state.frame.time - player.state.lag == pytest.approx(held + 1 / 144)


def test_flying_on_from_a_rewind_repeats_the_flight():
    player = fly(player_of(), 3)
    player.send("skip", -1)
    player.send("skip", -1)
    player.advance(0)
    assert (player.state.frame.tick, player.state.span, player.state.paused) == (60, (0, 3), True)
    player.send("seek", 3)
    player.advance(0)
    assert np.array_equal(player.state.frame.position, unwatched(180))
    player.send("seek", 1)
    for _ in range(30):
        player.send("step")
    player.advance(0)
    assert np.array_equal(player.state.frame.position, unwatched(90))
    assert player.state.span == (0, 1.5)


def test_a_rewind_keeps_the_settings_in_force():
    player = fly(player_of(), 2)
    player.send("edit", {"cohesion.weight": 11})
    player.send("seek", 1)
    player.advance(0)
    assert player.state.scene.cohesion.weight == 11
    assert np.array_equal(player.state.frame.position, unwatched(60))


def test_history_holds_thirty_seconds_or_what_memory_allows():
    sim = Simulation(load_scene("classic", tick_rate=10))
    cap = 20 * sim.snapshot().nbytes
    roomy, tight = History(), History(cap)
    for _ in range(400):
        roomy.follow(sim)
        tight.follow(sim)
        sim.step()
        assert tight.nbytes <= 1.01 * cap
    assert np.ptp(roomy.span(sim.time)) == pytest.approx(30, abs=0.3)
    assert 5 < np.ptp(tight.span(sim.time)) <= 10


def test_picking_while_paused_shows_the_coming_forces_and_moves_nobody():
    sim = Simulation("classic")
    player = fly(Player(live.LiveSource(sim)), 1)
    player.send("toggle_pause")
    player.send("watch", 4)
    player.advance(0)
    shown = player.state.inspection.forces
    assert np.array_equal(sim.frame().position, unwatched(60))
    before = player.state.frame.velocity[4]
    player.send("step")
    player.advance(0)
    assert sum(shown.values()) / 60 == pytest.approx(
        player.state.frame.velocity[4] - before, abs=1e-4
    )


def test_a_refused_edit_changes_nothing(caplog):
    player = player_of()
    player.send("edit", {"numB": "lots"})
    player.advance(0)
    assert len(player.state.frame.id) == 25
    assert "numB: must be a whole number" in caplog.text


def test_a_failing_behaviour_pauses_the_flight_and_says_why(monkeypatch):
    def fail():
        raise OrndroidsError("Mine returned NaN.")

    sim = Simulation("classic")
    player = fly(Player(live.LiveSource(sim)), 1)
    monkeypatch.setattr(sim, "step", fail)
    fly(player, 1)
    assert (player.state.paused, player.state.problem, player.state.frame.tick) == (
        True,
        "Mine returned NaN.",
        60,
    )


def test_regrouping_is_timed_from_the_scatter():
    player = fly(player_of(numB=200), 1)
    player.send("scatter")
    player.advance(0)
    assert player.state.measures.regrouping_seconds() is None
    seconds = None
    while seconds is None and player.state.frame.time < 60:
        seconds = fly(player, 0.25, 4).state.measures.regrouping_seconds()
    frame = player.state.frame
    assert seconds == pytest.approx(frame.time - 1)
    apart = np.linalg.norm(frame.position[:, None] - frame.position, axis=2) + 1e9 * np.eye(200)
    assert np.mean(frame.tribe[apart.argmin(axis=1)] == frame.tribe) >= 0.95
    lengths = [np.linalg.norm(frame.heading[frame.tribe == tribe].sum(0)) for tribe in range(3)]
    assert player.state.measures.recent[-1].polarization == pytest.approx(
        sum(lengths) / 200, abs=1e-5
    )


def test_a_huge_flock_is_measured_on_a_sample_of_every_tribe():
    reading = Reading(Simulation(load_scene("default", numB=4000, numTribes=5)).frame())
    assert reading.populations.tolist() == [800] * 5
    assert len(reading.sample.id) == MOST_ORNS
    assert reading.purity == pytest.approx(0.2, abs=0.07)


def test_a_file_caught_half_saved_is_not_applied(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text("numB = 30\n")
    player = player_of(path)
    for stage in (lambda: path.write_text(""), path.unlink, lambda: path.write_text("numB = 40")):
        stage()
        player.advance(0)
        assert len(player.state.frame.id) == 30
    player.advance(0)
    assert len(player.state.frame.id) == 40


def test_a_broken_save_is_reported_once(tmp_path, caplog):
    path = tmp_path / "mine.toml"
    path.write_text("numB = 30\n")
    player = player_of(path)
    path.write_text("\nnumB = -5\n")
    fly(player, 0.5)
    assert "line 2" in player.state.problem
    assert [record.levelno for record in caplog.records].count(logging.ERROR) == 1
    assert (len(player.state.frame.id), player.state.frame.tick) == (30, 30)


def test_save_never_writes_a_bundled_preset(tmp_path):
    preset = PRESETS / "classic.toml"
    before = preset.read_bytes()
    player = player_of(preset)
    player.send("edit", {"numB": 31})
    player.send("save")
    player.advance(0)
    assert preset.read_bytes() == before
    assert load_scene(tmp_path / "orndroids.toml").numB == 31


def test_a_failed_save_leaves_the_file_and_the_flight(tmp_path, caplog):
    (tmp_path / "orndroids.toml").write_text("numB = 25\n")
    player = player_of(tmp_path / "orndroids.toml")
    (tmp_path / "orndroids.toml").write_text("numB = = mine\n")
    player.send("save")
    fly(player, 0.5)
    assert (tmp_path / "orndroids.toml").read_text() == "numB = = mine\n"
    assert "line 1" in caplog.text
    assert player.state.frame.tick == 30


def test_scrubbing_back_and_forward_loses_no_measures():
    player = fly(player_of(), 20, 4)

    def plotted():
        return [reading.time for reading in player.state.measures.until(player.state.frame.time)]

    whole, regrouped = plotted(), player.state.measures.regrouping_seconds()
    assert regrouped is not None
    player.send("seek", 1)
    player.advance(0)
    assert plotted() == [time for time in whole if time <= player.state.frame.time]
    player.send("seek", 20)
    player.advance(0)
    assert (plotted(), player.state.measures.regrouping_seconds()) == (whole, regrouped)

    player.send("seek", 1)
    player.send("step")
    player.advance(0)
    assert player.state.measures.recent[-1].time < 1.2, "flying on forgets the old future"
    player.send("seek", 0)
    player.send("open", "flat")
    player.advance(0)
    assert plotted() == [0]


PERCH = """# Mine.
[[tribes]]
name = "pigeons"
count = 12

[[obstacles]]
shape = "sphere"
centre = [0, 0, 0]
radius = 2
"""


def act(player, *commands):
    for command in commands:
        player.send(*command)
    player.advance(0)
    return player.state


@pytest.fixture
def mine(tmp_path):
    (path := tmp_path / "orndroids.toml").write_text(PERCH)
    return path


def test_saving_after_a_preset_writes_a_new_file_and_the_menu_keeps_ones_own(mine, caplog):
    caplog.set_level(logging.INFO)
    player = player_of(mine)
    state = act(player, ("open", "classic"), ("edit", {"numB": 31}), ("save",))
    new = mine.with_name("orndroids-2.toml")
    assert mine.read_text() == PERCH
    assert load_scene(new).model_dump() == load_scene("classic", numB=31).model_dump()
    assert "orndroids-2.toml" in caplog.text
    assert [path.name for path in state.files] == [mine.name, new.name]

    act(player, ("edit", {"numB": 32}), ("save",))
    assert load_scene(new).numB == 32, "the new file is now the scene's own"
    state = act(player, ("open", state.files[0]), ("edit", {"seed": 5}), ("save",))
    assert len(state.frame.id) == 12
    assert tomllib.loads(mine.read_text()) == tomllib.loads(PERCH) | {"seed": 5}
    assert len(list(mine.parent.iterdir())) == 2


def test_save_writes_the_changes_and_the_camera_but_no_flags_and_loses_no_edit(mine):
    player = player_of(mine, seed=9)
    mine.write_text(edited := "tick_rate = 30\n" + PERCH)
    act(player, ("edit", {"cohesion.weight": 2.5}), ("save", {"look.azimuth": 40.0}))
    saved = {"cohesion": {"weight": 2.5}, "look": {"azimuth": 40}}
    assert tomllib.loads(mine.read_text()) == tomllib.loads(edited) | saved
    assert player.state.frame.stage.look.azimuth == 40
    assert fly(player, 0.25).state.scene.tick_rate == 30


def test_a_dragged_slider_is_applied_once_for_all_its_waiting_values(monkeypatch):
    player, counts, apply = player_of(), [], Simulation.apply
    monkeypatch.setattr(Simulation, "apply", lambda s, to: counts.append(to.numB) or apply(s, to))
    drag = [("edit", {"numB": count}) for count in (30, 40, 50)]
    drag.insert(1, ("visit", (0, 0, 0), 1))  # as the Cube sends in each frame
    assert act(player, *drag, ("edit", {"seed": 1})).scene.seed == 1
    assert counts == [50, 50]


@pytest.mark.parametrize(
    ("tick_seconds", "frame_seconds", "ticks"),
    [(0.001, 0.1, 6), (0.007, 1 / 30, 1), (0.007, 0.1, 4), (0.02, 0.1, 1)],
)
def test_ticks_that_would_make_a_frame_late_are_dropped_rather_than_owed(
    monkeypatch, tick_seconds, frame_seconds, ticks
):
    player = Player(live.LiveSource(sim := Simulation("classic")))
    monkeypatch.undo()
    monkeypatch.setattr(live, "thread_time", lambda: sim.tick * tick_seconds)
    player.advance(frame_seconds)
    assert (player.state.frame.tick, player.state.lag) == (ticks, pytest.approx(0))
    player.advance(0)
    assert player.state.frame.tick == ticks


def test_after_a_slow_tick_the_next_starts_unasked_with_the_frames_that_passed(monkeypatch):
    entered, gate, played = threading.Event(), threading.Event(), []
    monkeypatch.setattr(
        Player, "advance", lambda _, s: (played.append(s), entered.set(), gate.wait())
    )
    thread = PlayerThread(player_of)
    thread.idle(None)
    thread.advance(0.01)
    entered.wait()
    thread.advance(0.02)
    thread.advance(0.03)
    gate.set()
    assert thread.idle(None) and played == [0.01, 0.05]
    thread.close(None)


def test_during_a_tick_the_state_stands_still_and_commands_wait(monkeypatch):
    entered, gate, step = threading.Event(), threading.Event(), Simulation.step
    monkeypatch.setattr(Simulation, "step", lambda sim: (entered.set(), gate.wait(), step(sim)))
    thread = PlayerThread(player_of)
    assert thread.idle(None)
    before = thread.player.state
    thread.advance(1 / 60)
    entered.wait()
    thread.player.send("edit", {"numB": 40})
    assert not thread.idle(0)
    assert thread.player.state is before
    assert not thread.close(0)
    gate.set()
    assert thread.idle(None)
    assert (thread.player.state.frame.tick, len(thread.player.state.frame.id)) == (1, 40)
    assert np.array_equal(before.frame.position, Simulation("classic").frame().position)
