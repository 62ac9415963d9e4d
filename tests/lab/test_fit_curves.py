"""Fits that come out as curves, and what their reports claim."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

from orndroids import Scene, Simulation, compare, fit, load_scene, load_trajectory
from orndroids.lab.fit import flights
from orndroids.lab.fit.result import _forecast_note
from tests.lab.noisy import RULES, write

HALF = np.array([9, 6])  # of the tank


def swimmers(seed, push=0.0, match=0.0, tank=True, count=60, steps=300):
    """(steps, count, 2) swimmers that only turn for their 6 nearest, written without the engine.

    The push from a neighbour fades to nothing at 1.5. With no tank, they drift in a current.
    """
    rng = np.random.default_rng(seed)
    position, velocity = rng.uniform(-HALF, HALF, (count, 2)), rng.normal(size=(count, 2))
    frames = []
    for _ in range(steps):
        speed = np.linalg.norm(velocity, axis=1, keepdims=True)
        ahead = velocity / speed
        side = ahead[:, ::-1] * [1, -1]
        distance, others = KDTree(position).query(position, range(2, 8))
        away = (position[:, None] - position[others]) / distance[..., None]
        social = push * (away * (1 - distance / 1.5).clip(0)[..., None]).sum(axis=1)
        social += match * (velocity[others] - velocity[:, None]).sum(axis=1)
        if tank:
            social -= 10 * np.sign(position) * (np.abs(position) - HALF + 1).clip(0)
        turning = (social * side).sum(axis=1, keepdims=True) + rng.normal(0, 1.5, (count, 1))
        speeding = 1.5 * (2 - speed) + rng.normal(0, 1.5, (count, 1))
        velocity = velocity + 0.1 * (speeding * ahead + turning * side)
        moved = position + 0.1 * velocity
        if tank:
            moved = moved.clip(-HALF, HALF)
            velocity = (moved - position) / 0.1
        position = moved if tank else moved + np.array([0.3, 0])
        frames.append(position)
    return np.array(frames)


def saved(path, frames):
    step, who = np.indices(frames.shape[:2]).reshape(2, -1)
    return write(path, np.c_[who, step / 10, frames.reshape(len(who), -1)], "id,time,x,y")


@pytest.fixture(scope="module")
def tank(tmp_path_factory):
    path = saved(tmp_path_factory.mktemp("fit") / "tank.csv", swimmers(1, push=6, match=0.1))
    return load_trajectory(path), fit(path, effort=0.15)


def test_hidden_curves_are_recovered(tank):
    _, result = tank
    (curves,) = result.scene.steering
    assert (result.report["model"], result.report["interaction"]) == ("curves", "shown")
    at = np.array([0.5, 1, 2])
    assert curves.toward.read("turning", at) == pytest.approx([-4, -2, 0], abs=0.5)
    assert curves.toward.read("speeding", at) == pytest.approx([0, 0, 0], abs=0.5)
    assert curves.match.read("turning", at) == pytest.approx([0.1] * 3, abs=0.06)
    slope = np.diff(curves.pace.read("speeding", np.array([1.5, 2.5])))
    assert slope == pytest.approx(-1.5, rel=0.2)
    assert curves.noise.read("turning", np.array([2])) == pytest.approx(1.5, rel=0.15)


def test_the_wall_is_the_tanks_own_and_the_flight_is_like_the_animals(tank):
    tracks, result = tank
    corners = np.abs(result.report["arena"])[:, [0, 2]]
    assert corners.max(axis=0) == pytest.approx(HALF, abs=0.1)
    assert result.scene.world.edges == "open"
    sim = Simulation(result.scene, start=tracks[0])
    assert min(compare(tracks, sim, settle=5).overlap.values()) > 0.85
    assert np.all(np.abs(sim.frame().position[:, [0, 2]]) < HALF + 0.1)


def test_curves_that_already_fly_like_the_animals_get_no_gains(tmp_path):
    frames = swimmers(1, push=6, steps=200)
    frames += np.random.default_rng(1).normal(0, 0.04, frames.shape)
    report = fit(saved(tmp_path / "t.csv", frames), effort=0.5).report
    assert (report["model"], report["gains"]) == ("curves", {})


@pytest.mark.parametrize("given, used", [(2, 10), (24, 20), (31, 31)])
def test_a_decision_lasts_a_step_whatever_clock_is_given(given, used, tmp_path):
    path = saved(tmp_path / "t.csv", swimmers(2, push=6, count=40, steps=120))
    result = fit(path, Scene(tick_rate=given), effort=0.01)
    assert (result.scene.steering[0].interval, result.scene.tick_rate) == (0.1, used)
    assert ("`tick_rate` was changed" in str(result)) == (used != given)


@pytest.fixture
def spreading(tmp_path):
    """Strangers who spread out from one point. Their curves need a gain to keep them as near."""
    moves = np.diff(swimmers(2, count=30, steps=200, tank=False), axis=0) - [0.3, 0]
    return saved(tmp_path / "t.csv", moves.cumsum(axis=0))


def test_the_baseline_is_tuned_like_the_scene(spreading):
    report = fit(spreading, effort=0.5).report
    assert report["gains"].keys() - {"pace"} == {"homing"}  # Nothing social is claimed.
    assert report["forecast"]["fitted"] == report["forecast"]["baseline"]


def test_an_interrupt_keeps_the_best_gains_so_far(spreading, monkeypatch):
    tuning = flights.better_gains

    def interrupted(*arguments):
        yield from tuning(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(flights, "better_gains", interrupted)
    report = fit(spreading, effort=0.5).report
    assert report["interrupted"] and report["gains"]["homing"] > 1


def test_the_report_gives_compares_own_verdict(tank):
    tracks, result = tank
    differing = compare(tracks, result.scene).differing
    assert (result.report["missed"], result.report["fits"]) == (differing, not differing)
    assert ("differs from the animals" in str(result)) == bool(differing)


def test_the_file_is_the_scene_and_can_start_another_fit(tank, tmp_path):
    _, result = tank
    result.save(path := tmp_path / "tank.toml")
    assert load_scene(path).model_dump() == result.scene.model_dump()
    assert "it is a push. (units/s²)\n[steering.toward]" in path.read_text("utf-8")
    again = fit(saved(tmp_path / "t.csv", swimmers(2, push=6, steps=150)), path, effort=0.01)
    again.save(tmp_path / "again.toml")
    assert load_scene(tmp_path / "again.toml").steering == again.scene.steering
    assert again.scene.steering != result.scene.steering


def test_strangers_in_a_current_get_no_social_rule_and_no_wall(orndroids, tmp_path):
    saved(tmp_path / "t.csv", swimmers(3, tank=False, steps=120))
    report = json.loads(
        orndroids("fit", "t.csv", "--json", "--plot", "c.png", "--effort", 0.05).out
    )
    scene = load_scene("fitted.toml")
    given = scene.steering[0].model_fields_set
    assert (report["interaction"], report["arena"], scene.world.edges) == (
        "not shown",
        None,
        "open",
    )
    assert given == {"interval", "pace", "memory", "noise", "noise_shape"}
    assert [getattr(scene, rule).weight for rule in RULES] == [0, 0, 0]
    colours = {colour[:3] for _, colour in Image.open("c.png").getcolors(10**6)}
    assert {(0, 0x72, 0xB2), (0xD5, 0x5E, 0)} <= colours


@pytest.mark.parametrize("kind", ["swarm", "passing a camera"])
def test_neither_a_swarms_edge_nor_a_cameras_is_a_wall(kind, tmp_path):
    rng = np.random.default_rng(4)
    time = np.arange(150)[:, None, None] / 10
    phase, rate = rng.uniform(0, 99, (2, 100, 2))
    if kind == "swarm":
        frames = rng.normal(0, 3, (100, 2)) * np.sin(phase + (1 + rate / 99) * time)
    else:
        frames = (phase + (rate / 30 + 1) * time) % 30
        frames[(frames > 20).any(axis=2)] = np.nan
    frames += rng.normal(0, 0.005, frames.shape)
    report = fit(saved(tmp_path / "t.csv", frames), effort=0.01).report
    assert (report["arena"], report["edges"]) == (None, "open")


@pytest.mark.parametrize(
    "error, words",
    [(10, "10.0 times worse"), (1.1, "10.0% worse"), (1, "no better"), (0.9, "10.0% better")],
)
def test_a_forecast_is_called_what_it_is(error, words):
    assert words in _forecast_note({"fitted": error, "baseline": 1})
