"""The test of interaction, on walkers whose rules are known and on real animals."""

from dataclasses import replace

import numpy as np
import pytest

from orndroids import Simulation, load_scene, load_trajectory
from orndroids.lab.fit.interaction import find_interaction
from tests.formats.frames import frame_of
from tests.lab.walkers import CONTROLS, frames_of, walk


@pytest.mark.parametrize("kind", CONTROLS)
def test_the_same_walkers_show_it_only_when_they_push_apart(kind):
    apart, blind = (find_interaction(walk(kind, 2000, repulsion=push)) for push in (3, 0))
    assert (apart.verdict, blind.verdict) == ("shown", "not shown")
    assert abs(blind.t) < 4 and "may still interact" in blind.reason


def test_it_does_not_depend_on_the_unit_or_on_a_wrapping_edge():
    frames = walk("goal", 2000, repulsion=3)
    stage = replace(frames[0].stage, size=2000, edges="wrap")
    moved = [
        replace(f, position=stage.wrapped(100 * f.position + 1000), stage=stage) for f in frames
    ]
    assert find_interaction(moved).t == pytest.approx(find_interaction(frames).t, rel=0.02)


def test_our_own_tribes_show_it_from_a_scatter():
    sim, frames = Simulation(load_scene("flat", numB=150, numTribes=5)), []
    for _ in range(200):
        frames.append(sim.frame())
        sim.step(6)
    assert find_interaction(frames).shown


def test_too_little_data_is_the_reason():
    lone = np.random.default_rng(0).normal(size=(500, 1, 2)).cumsum(axis=0)
    brief = [frame for frame in walk("goal", 2000, repulsion=3) if frame.time < 2]
    for frames in brief, frames_of(lone, 10), frames_of(np.ones((50, 20, 2)), 10), [frame_of([])]:
        found = find_interaction(frames)
        assert (found.shown, found.t) == (False, None) and "too little data" in found.reason


@pytest.mark.parametrize("name", ["sunbleak_mill.csv", "sunbleak_later.csv.gz"])
def test_real_fish_show_it(samples, name):
    assert find_interaction(load_trajectory(samples / "tracks" / name)).shown


@pytest.mark.slow
@pytest.mark.parametrize("kind", CONTROLS)
def test_at_most_one_control_in_twenty_is_a_false_alarm(kind):
    found = [find_interaction(walk(kind, seed)) for seed in range(60)]
    tested = np.array([each.t for each in found if each.t is not None])
    alarms = [seed for seed, each in enumerate(found) if each.shown]
    print(f"{kind}: false alarms on seeds {alarms}, with t up to {tested.max():.1f}")
    assert len(tested) >= 50 and len(alarms) <= 3


@pytest.mark.slow
def test_most_groups_that_push_apart_are_found():
    shown = {}
    for kind in CONTROLS:
        groups = (walk(kind, seed, repulsion=6, alignment=1.5) for seed in range(100, 120))
        shown[kind] = sum(find_interaction(frames).shown for frames in groups)
    print(f"Shown, of 20: {shown}")
    assert sum(shown.values()) > 30
