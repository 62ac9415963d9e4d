"""Whole flocks over time."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from orndroids import Simulation, load_scene
from orndroids.scene import preset_names
from tests.simulation.flocks import SIZES, bare, frames, is_good, quality, settled_quality, speed


def default(**changes):
    return Simulation(load_scene(**changes))


def test_flocks_are_good_at_every_size():
    results = [settled_quality(default(numB=count, numTribes=tribes)) for count, tribes in SIZES]
    assert all(is_good(*result) for result in results), results
    medians = [result[3] for result in results]
    assert max(medians) < 2 * min(medians)


@pytest.mark.parametrize("seed", range(1, 4))
def test_a_scatter_mixes_the_tribes_and_they_sort_themselves_again(seed):
    sim = default(seed=seed)
    start = sim.frame()
    sim.step(600)
    assert quality(sim.frame())[1] > 0.9
    sim.scatter()
    assert quality(start)[1] < 0.3 and quality(sim.frame())[1] < 0.3
    assert not np.allclose(sim.frame().position, start.position)
    assert is_good(*settled_quality(sim))


def test_tribes_travel_turn_stretch_and_meet_without_hugging_the_wall():
    sim = default()
    sim.step(600)
    seen = list(frames(sim, 120, every=60))
    for tribe in range(5):
        bodies = np.array([frame.position[frame.tribe == tribe] for frame in seen])
        centres = bodies.mean(axis=1)
        shapes = np.array([np.linalg.eigvalsh(np.cov(body.T)) for body in bodies])
        spins = np.cross(centres[:-1], centres[1:])
        assert np.median(np.linalg.norm(np.diff(centres, axis=0), axis=1)) > 3
        assert np.sqrt(shapes[:, 2] / shapes[:, 0]).std() > 0.2
        assert np.linalg.norm(centres, axis=1).min() < 0.3 * seen[0].stage.size / 2
        assert np.linalg.norm(spins.mean(axis=0)) < 0.7 * np.linalg.norm(spins, axis=1).mean()
    gaps = [cdist(f.position[f.tribe == 0], f.position[f.tribe > 0]).min() for f in seen]
    assert np.mean(np.array(gaps) < 2) > 0.1


@pytest.mark.slow
def test_no_direction_is_preferred_across_seeds():
    ends = [next(frames(default(numB=6, numTribes=1, seed=seed), 1, 400)) for seed in range(120)]
    for name in ("position", "heading"):
        means = np.array([getattr(frame, name).mean(axis=0) for frame in ends])
        assert (np.abs(means.mean(axis=0)) < 3.5 * means.std(axis=0) / np.sqrt(120)).all()
        assert means.std(axis=0).max() < 1.35 * means.std(axis=0).min()


def nearest_in_head_on_flight(count, **changes):
    sim = default(numB=count, numTribes=2, **changes)
    side = np.where(sim.frame().tribe == 0, -1.0, 1.0)[:, None]
    ranks = np.repeat(np.random.default_rng(0).uniform(-2, 2, (count // 2, 3)), 2, axis=0)
    sim.place(position=ranks + side * [4, 0, 0], velocity=-side * [5, 0, 0])
    return min(cdist(f.position[::2], f.position[1::2]).min() for f in frames(sim, 120))


@pytest.mark.parametrize("count", [2, 40])
def test_tribes_flown_head_on_part_and_the_dodge_is_what_parts_them(count):
    only = {f"{rule}.enabled": False for rule in ("territory", "roving", "wander")}
    dodging = nearest_in_head_on_flight(count, **only)
    assert dodging > nearest_in_head_on_flight(count, **only, **{"dodge.enabled": False}) + 0.1
    assert nearest_in_head_on_flight(count) > 0.3


@pytest.mark.parametrize("preset", preset_names())
def test_every_preset_keeps_its_limits(preset):
    scene = load_scene(preset)
    sim = Simulation(scene.changed({"numB": min(scene.numB, 600)}))
    for frame in [sim.frame(), *frames(sim, 20, every=10)]:
        assert_within_limits(frame)


def assert_within_limits(frame):
    stage = frame.stage
    assert np.isfinite(frame.position).all()
    assert (speed(frame) <= np.array([t.max_speed for t in stage.tribes])[frame.tribe]).all()
    assert np.allclose(np.linalg.norm(frame.heading, axis=1), 1, atol=1e-4)
    if stage.edges != "open":
        reach = np.linalg.norm(frame.position, 2 if stage.edges == "soft" else np.inf, axis=1)
        assert (reach <= stage.size / 2 * (1 + 1e-6)).all()
    if stage.plane != "none":
        assert not frame.position[:, {"xz": 1, "xy": 2}[stage.plane]].any()


def test_the_backstop_holds_without_the_soft_boundary_and_nobody_sticks_to_it():
    sim = bare(200, world={"edges": "soft", "size": 10}, motion={"max_speed": 30})
    reach = np.array([np.linalg.norm(f.position, axis=1) for f in frames(sim, 300)])
    assert reach.max() <= 5 and (reach > 4.99).mean(axis=0).max() < 0.3


def test_orns_placed_outside_come_back_in_one_tick():
    sim = default(numB=25)
    sim.place(position=np.full((25, 3), 1e5), velocity=np.full((25, 3), 1e5))
    assert_within_limits(next(frames(sim, 1)))


@pytest.mark.parametrize("rule", ["separation", "dodge"])
@pytest.mark.parametrize("plane", ["none", "xz"])
def test_orns_on_one_spot_part(rule, plane):
    count = 60 if rule == "separation" else 2
    sim = bare(count, 1 + (rule == "dodge"), world={"plane": plane}, **{rule: {}})
    sim.place(position=np.ones((count, 3)), velocity=np.zeros((count, 3)))
    assert pdist(next(frames(sim, 1, 120)).position).min() > 0.3


def test_a_tribe_that_is_half_wrapped_flies_as_it_would_in_the_middle():
    ends = []
    for shift in (0, 20):
        sim = bare(
            60, cohesion={}, separation={}, alignment={}, world={"edges": "wrap", "size": 40}
        )
        sim.place(position=sim.frame().position * 2 + shift)
        ends.append(next(frames(sim, 1, 30)).position - shift)
    assert np.abs((ends[0] - ends[1] + 20) % 40 - 20).max() < 0.01


@pytest.mark.parametrize(("count", "tribes"), [(1, 1), (50, 50), (3, 2)])
def test_tribes_of_one_fly(count, tribes):
    frame = next(frames(default(numB=count, numTribes=tribes), 1, 300))
    assert_within_limits(frame)
    assert speed(frame).mean() > 2


def test_an_orn_at_rest_keeps_its_heading():
    sim = bare(5)
    heading = sim.frame().heading
    sim.place(velocity=np.zeros((5, 3)))
    assert np.array_equal(next(frames(sim, 1, 5)).heading, heading)


@pytest.mark.parametrize("count", [1000, 8000])
def test_crowd_has_twenty_neighbours_each_and_they_align(count):
    from scipy.spatial import cKDTree

    def pairs(frame):
        size = frame.stage.size
        found = cKDTree(frame.position.astype(float) % size, boxsize=size).query_pairs(1)
        return np.array(list(found)).T

    sim = Simulation(load_scene("crowd", numB=count))
    assert 2 * pairs(sim.frame()).shape[1] / count == pytest.approx(20, rel=0.05)
    frame = next(frames(sim, 1, 300))
    one, other = pairs(frame)
    agreement = np.sum(frame.heading[one] * frame.heading[other], axis=1)
    assert agreement[frame.tribe[one] == frame.tribe[other]].mean() > 0.8
