"""The three wanders, by their statistics."""

from itertools import groupby

import numpy as np
import pytest
from scipy import stats

from orndroids import Simulation, load_scene
from tests.simulation.flocks import bare, frames, speed


def degrees_between(one, other):
    one, other = one.astype(float), other.astype(float)
    sine = np.linalg.norm(np.cross(one, other), axis=-1)
    return np.degrees(np.arctan2(sine, np.sum(one * other, axis=-1)))


def eastbound(count, behaviour, **keys):
    sim = bare(count, steering=[behaviour], cruise={"weight": 0, "speed": 4}, **keys)
    sim.place(velocity=[[4, 0, 0]] * count)
    return sim


def assert_even(headings):
    for axis in np.flatnonzero(headings.any(axis=0)):
        assert abs(headings[:, axis].mean()) < 4 * headings[:, axis].std() / len(headings) ** 0.5
    assert stats.kstest(np.arctan2(*headings.T[::2]), "uniform", (-np.pi, 2 * np.pi)).pvalue > 1e-3


@pytest.mark.parametrize("plane", ["none", "xz"])
def test_circle_wander_spreads_alike_at_any_tick_rate(plane):
    spreads = []
    for rate in (30, 60, 240):
        sim = eastbound(2000, "circle_wander", tick_rate=rate, world={"plane": plane})
        spreads.append(degrees_between(next(frames(sim, 1, 2 * rate)).heading, np.eye(3)[0]).mean())
    assert spreads[0] > 10 and max(spreads) < 1.08 * min(spreads)


def test_the_circle_target_lies_on_its_circle_and_drifts_by_its_jitter():
    wander = {"kind": "circle_wander", "distance": 6, "radius": 2, "jitter": 30}
    sim, spokes = eastbound(1, wander, world={"plane": "xz"}), []
    sim.watch(0)
    for _ in frames(sim, 1500):
        seen = sim.inspect()
        spokes.append(seen.wander_target - seen.position - 6 * seen.heading)
    spokes = np.array(spokes)
    assert np.allclose(np.linalg.norm(spokes, axis=1), 2, atol=1e-3)
    shifts = degrees_between(spokes[1:], spokes[:-1])
    assert np.sqrt(np.mean(shifts**2) * 60) == pytest.approx(30, rel=0.06)


def test_circle_wander_is_smooth_and_ends_up_going_every_way():
    sim = eastbound(1500, {"kind": "circle_wander", "jitter": 150}, motion={"max_speed": 4})
    headings = np.array([frame.heading for frame in frames(sim, 60)])
    turns = np.diff(headings[30:], axis=0)
    assert np.sum(turns[1:] * turns[:-1]) / np.sum(turns[1:] ** 2) > 0.8
    assert_even(next(frames(sim, 1, 4000)).heading)


def test_circle_wander_stacks_on_seek():
    seek = {"kind": "seek", "target": [1000, 0, 0]}
    sim = bare(200, steering=[seek, "circle_wander"], motion={"max_speed": 4})
    off_course = degrees_between(next(frames(sim, 1, 600)).heading, np.eye(3)[0])
    assert 3 < off_course.mean() < 40


TIMED = {"kind": "timed_wander", "interval": [0.5, 1.5], "angle": [20, 60], "smoothing": 0}


@pytest.mark.parametrize("plane", ["none", "xz"])
def test_timed_wander_turns_by_even_angles_at_even_intervals(plane):
    sim = eastbound(400, TIMED | {"steady": 0}, world={"plane": plane})
    headings = np.array([frame.heading for frame in frames(sim, 900)])
    turns = degrees_between(headings[1:], headings[:-1])
    angles = turns[turns > 1]
    waits = np.concatenate([np.diff(np.flatnonzero(orn > 1))[:5] for orn in turns.T]) / 60
    assert stats.kstest(angles, "uniform", (20, 40)).pvalue > 1e-3
    assert (waits.min(), waits.mean(), waits.max()) == pytest.approx((0.5, 1, 1.5), abs=0.03)
    left = np.cross(headings[:-1], headings[1:])[turns > 1][:, 1] > 0
    assert left.mean() == pytest.approx(0.5, abs=0.03)
    assert_even(next(frames(sim, 1, 1500)).heading)


def test_timed_wander_holds_steady_as_often_as_it_is_told():
    heading = next(frames(eastbound(4000, TIMED | {"steady": 0.3}), 1)).heading
    assert np.mean(degrees_between(heading, np.eye(3)[0]) < 0.1) == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize(
    ("plane", "still"), [("xy", [2]), ("xz", [1]), ("none", []), ("automatic", [])]
)
def test_timed_wander_keeps_to_its_plane(plane, still):
    frame = next(frames(eastbound(50, TIMED | {"plane": plane}), 1, 300))
    assert np.flatnonzero(np.abs(frame.velocity).max(axis=0) < 1e-4).tolist() == still


def test_a_preset_velocity_gives_a_resting_orn_its_forward():
    sim = eastbound(100, TIMED | {"preset_velocity": [0, 0, -2], "steady": 0})
    sim.place(velocity=np.zeros((100, 3)))
    angles = degrees_between(next(frames(sim, 1)).heading, -np.eye(3)[2])
    assert 19.9 < angles.min() < angles.max() < 60.1


def test_smoothing_spreads_a_turn_over_time():
    sim = eastbound(100, TIMED | {"smoothing": 0.3, "steady": 0})
    first, *_, last = (degrees_between(f.heading, np.eye(3)[0]) for f in frames(sim, 29))
    assert first.max() < 4 and last.min() > 14


@pytest.mark.parametrize("plane", ["none", "xz"])
def test_roam(plane):
    sim = Simulation(load_scene("roam", numB=400, **{"world.edges": "open", "world.plane": plane}))
    seen = list(frames(sim, 1600))
    states = np.array([np.array(frame.state_names)[frame.state] for frame in seen])
    speeds, headings = np.array([speed(f) for f in seen]), np.array([f.heading for f in seen])
    spells = {"idle": [], "moving": [], "rotating": []}
    for history in states.T:
        runs = [(name, len(list(run))) for name, run in groupby(history)]
        assert [name for name, _ in runs[:6]] == ["idle", "moving", "rotating"] * 2
        for name, ticks in runs[:6]:
            spells[name].append(ticks)
    assert set(spells["rotating"]) == {1}
    for name in ("idle", "moving"):
        assert (min(spells[name]), max(spells[name])) == (150, 250)
        assert np.mean(spells[name]) == pytest.approx(200, abs=4)
        assert abs(np.corrcoef(spells[name][::2], spells[name][1::2])[0, 1]) < 0.2
    assert not speeds[states == "idle"].any()
    assert np.allclose(speeds[states == "moving"], 3, atol=1e-4)
    turned = degrees_between(headings[1:], headings[:-1]) > 0.01
    assert not turned[states[1:] != "rotating"].any()
    assert_even(headings[states == "rotating"])
