"""Pacing, rewinding, gauges and the watched file, with no window."""

import logging

import numpy as np
import pytest

from orndroids.core.assets import PRESETS
from orndroids.core.errors import OrndroidsError
from orndroids.scene import load_scene
from orndroids.simulation import Simulation
from orndroids.ui import gauges, scene_file
from orndroids.ui.flight import Flight
from orndroids.playback.history import History
from orndroids.playback.scene_file import SceneFile
from orndroids.ui.window import pacing


@pytest.fixture(autouse=True)
def unhurried(monkeypatch, tmp_path):
    monkeypatch.setattr(pacing, "TICK_BUDGET", 1e9)
    monkeypatch.setattr(scene_file, "LOOK_EVERY", 0)
    monkeypatch.chdir(tmp_path)


def flight_of(path=None, **keys):
    return Flight(Simulation(load_scene(path or "classic", **keys)), "classic", SceneFile(path))


def fly(flight, seconds, frame_rate=32):
    for _ in range(round(seconds * frame_rate)):
        flight.advance(1 / frame_rate)
    return flight


def unwatched(ticks, **keys):
    sim = Simulation(load_scene("classic", **keys))
    sim.step(ticks)
    return sim.frame().position


@pytest.mark.parametrize("frame_rate", [16, 64, 256])
def test_the_flight_is_the_same_at_any_frame_rate(frame_rate):
    flight = flight_of()
    flight.picked = 3
    fly(flight, 2, frame_rate)
    assert flight.frame.tick == 120
    assert np.array_equal(flight.frame.position, unwatched(120))


def test_the_picture_moves_evenly_between_ticks_and_across_a_pause():
    flight, shown = flight_of(), []
    for _ in range(20):
        flight.advance(1 / 144)
        shown.append(flight.frame.time - flight.lag)
    assert np.diff(shown) == pytest.approx(1 / 144)
    flight.toggle_pause()
    flight.advance(1 / 144)
    held = flight.frame.time - flight.lag
    flight.toggle_pause()
    flight.advance(1 / 144)
    assert flight.frame.time - flight.lag == pytest.approx(held + 1 / 144)


def test_flying_on_from_a_rewind_repeats_the_flight():
    flight = fly(flight_of(), 3)
    flight.skip(-1)
    flight.skip(-1)
    flight.advance(0)
    assert (flight.frame.tick, flight.span, flight.paused) == (60, (0, 3), True)
    flight.seek(3)
    flight.advance(0)
    assert np.array_equal(flight.frame.position, unwatched(180))
    flight.seek(1)
    for _ in range(30):
        flight.step()
    flight.advance(0)
    assert np.array_equal(flight.frame.position, unwatched(90))
    assert flight.span == (0, 1.5)


def test_a_rewind_keeps_the_settings_in_force():
    flight = fly(flight_of(), 2)
    flight.edit({"cohesion.weight": 11})
    flight.seek(1)
    flight.advance(0)
    assert flight.sim.scene.cohesion.weight == 11
    assert np.array_equal(flight.frame.position, unwatched(60))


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
    flight = fly(flight_of(), 1)
    flight.paused, flight.picked = True, 4
    flight.advance(0)
    shown = flight.inspection.forces
    assert np.array_equal(flight.sim.frame().position, unwatched(60))
    before = flight.frame.velocity[4]
    flight.step()
    flight.advance(0)
    assert sum(shown.values()) / 60 == pytest.approx(flight.frame.velocity[4] - before, abs=1e-4)


def test_a_refused_edit_changes_nothing(caplog):
    flight = flight_of()
    flight.edit({"numB": "lots"})
    flight.advance(0)
    assert len(flight.frame.id) == 25
    assert "numB: must be a whole number" in caplog.text


def test_a_failing_behaviour_pauses_the_flight_and_says_why(monkeypatch):
    def fail():
        raise OrndroidsError("Mine returned NaN.")

    flight = fly(flight_of(), 1)
    monkeypatch.setattr(flight.sim, "step", fail)
    fly(flight, 1)
    assert (flight.paused, flight.problem, flight.frame.tick) == (True, "Mine returned NaN.", 60)


def test_regrouping_is_timed_from_the_scatter():
    flight = fly(flight_of(numB=200), 1)
    flight.scatter()
    flight.advance(0)
    assert flight.gauges.regrouping_seconds() is None
    seconds = None
    while seconds is None and flight.frame.time < 60:
        seconds = fly(flight, 0.25, 4).gauges.regrouping_seconds()
    frame = flight.frame
    assert seconds == pytest.approx(frame.time - 1)
    apart = np.linalg.norm(frame.position[:, None] - frame.position, axis=2) + 1e9 * np.eye(200)
    assert np.mean(frame.tribe[apart.argmin(axis=1)] == frame.tribe) >= 0.95
    lengths = [np.linalg.norm(frame.heading[frame.tribe == tribe].sum(0)) for tribe in range(3)]
    assert flight.gauges.recent[-1].polarization == pytest.approx(sum(lengths) / 200, abs=1e-5)


def test_a_huge_flock_is_measured_on_a_sample_of_every_tribe():
    reading = gauges.Reading(Simulation(load_scene("default", numB=4000, numTribes=5)).frame())
    assert reading.populations.tolist() == [800] * 5
    assert len(reading._sample.id) == gauges.MOST_ORNS
    assert reading.separation == pytest.approx(0.2, abs=0.07)


def test_a_file_caught_half_saved_is_not_applied(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text("numB = 30\n")
    flight = flight_of(path)
    for packet in (lambda: path.write_text(""), path.unlink, lambda: path.write_text("numB = 40")):
        packet()
        flight.advance(0)
        assert len(flight.frame.id) == 30
    flight.advance(0)
    assert len(flight.frame.id) == 40


def test_a_broken_save_is_reported_once(tmp_path, caplog):
    path = tmp_path / "mine.toml"
    path.write_text("numB = 30\n")
    flight = flight_of(path)
    path.write_text("\nnumB = -5\n")
    fly(flight, 0.5)
    assert "line 2" in flight.problem
    assert [record.levelno for record in caplog.records].count(logging.ERROR) == 1
    assert (len(flight.frame.id), flight.frame.tick) == (30, 30)


def test_save_never_writes_a_bundled_preset(tmp_path):
    preset = PRESETS / "classic.toml"
    before = preset.read_bytes()
    flight = flight_of(preset)
    flight.edit({"numB": 31})
    flight.save()
    flight.advance(0)
    assert preset.read_bytes() == before
    assert load_scene(tmp_path / "orndroids.toml").numB == 31


def test_a_failed_save_leaves_the_file_and_the_flight(tmp_path, caplog):
    (tmp_path / "orndroids.toml").write_text("numB = = mine\n")
    flight = flight_of()
    flight.save()
    fly(flight, 0.5)
    assert (tmp_path / "orndroids.toml").read_text() == "numB = = mine\n"
    assert "line 1" in caplog.text
    assert flight.frame.tick == 30


def test_scrubbing_back_and_forward_loses_no_measures():
    flight = fly(flight_of(), 20, 4)

    def plotted():
        return [reading.time for reading in flight.gauges.until(flight.frame.time)]

    whole, regrouped = plotted(), flight.gauges.regrouping_seconds()
    assert regrouped is not None
    flight.seek(1)
    flight.advance(0)
    assert plotted() == [time for time in whole if time <= flight.frame.time]
    flight.seek(20)
    flight.advance(0)
    assert (plotted(), flight.gauges.regrouping_seconds()) == (whole, regrouped)

    flight.seek(1)
    flight.step()
    flight.advance(0)
    assert flight.gauges.recent[-1].time < 1.2, "flying on forgets the old future"
    flight.seek(0)
    flight.open_preset("flat")
    flight.advance(0)
    assert plotted() == [0]
