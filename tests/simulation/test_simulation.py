"""The Python interface: frames, live changes, inspection, and sameness of results."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

from orndroids import InputError, Simulation, load_scene
from tests.simulation.flocks import NEAREST, accelerations, bare, frames, same


def flown(preset="default", ticks=70, **changes):
    return next(frames(Simulation(load_scene(preset, **changes)), 1, ticks))


def test_orns_are_dealt_one_at_a_time():
    frame = Simulation("classic").frame()
    assert frame.tribe.tolist() == [0, 1, 2] * 8 + [0]
    assert frame.id.tolist() == list(range(25))
    assert frame.state_names[frame.state[0]] == "flocking"


def test_a_frame_owns_its_arrays_and_keeps_its_order_as_rows_are_sorted():
    sim = Simulation(load_scene(numB=3000))
    first, kept = sim.frame(), sim.frame()
    steps = np.diff([frame.position for frame in frames(sim, 70)], axis=0)
    assert np.linalg.norm(steps, axis=2).max() <= sim.scene.motion.max_speed / 60 + 1e-4
    assert same(first, kept)
    assert (sim.tick, sim.time) == (70, pytest.approx(70 / 60))
    sim.frame().position[:] = 0
    assert sim.frame().position.any()


def test_an_orn_is_a_live_view():
    sim = Simulation(load_scene(numB=3000))
    orn = sim.orn(7)
    sim.step(70)
    assert np.array_equal(orn.position, sim.frame().position[7])
    orn.position = [1, 2, 3]
    assert sim.frame().position[7].tolist() == [1, 2, 3]
    with pytest.raises(IndexError, match="3000"):
        sim.orn(3000)


@pytest.mark.parametrize("wrong", [np.zeros((24, 3)), np.full((25, 3), np.nan), [["a"] * 3] * 25])
def test_a_bad_placement_changes_nothing(wrong):
    sim = Simulation("classic")
    before = sim.frame()
    with pytest.raises(ValueError, match="velocity"):
        sim.place(position=np.zeros((25, 3)), velocity=wrong)
    assert same(sim.frame(), before)


def test_steps_are_whole_and_forward():
    for wrong in (-1, 0.5):
        with pytest.raises(InputError, match="whole number"):
            Simulation("classic").step(wrong)


def test_the_seed_decides_the_flight_however_it_is_stepped_or_watched():
    sim = Simulation(load_scene("predators", seed=5))
    sim.watch(3)
    for _ in frames(sim, 70):
        sim.inspect()
    assert same(sim.frame(), flown("predators", seed=5))
    assert not same(sim.frame(), flown("predators", seed=6))


def test_the_order_of_orns_does_not_matter():
    rules = {name: {} for name in ("cohesion", "separation", "alignment", "dodge", "territory")}
    frame = bare(300, 3, **rules).frame()
    order = np.arange(300).reshape(-1, 3)[::-1].ravel()
    one = accelerations(bare(300, 3, **rules), frame.position, frame.velocity)
    other = accelerations(bare(300, 3, **rules), frame.position[order], frame.velocity[order])
    assert_allclose(one[order], other, atol=2e-3)


def test_every_thread_count_gives_the_same_bits():
    program = f"""if True:
        import hashlib, orndroids
        for preset in ("default", "crowd", "starlings", "predators", {str(NEAREST)!r}):
            sim = orndroids.Simulation(orndroids.load_scene(preset, numB=13001))
            sim.step(8)
            print(hashlib.sha1(sim.frame().velocity).hexdigest())"""
    settings = [("1", "default"), ("2", "default"), ("3", "workqueue")]
    names = ("NUMBA_NUM_THREADS", "NUMBA_THREADING_LAYER")
    results = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | dict(zip(names, pair, strict=True))
        )
        for pair in settings
    }
    assert len(results) == 1 and len(results.pop().split()) == 5


def test_simulations_run_side_by_side_in_threads():
    def fly(seed):
        return flown(numB=9000, seed=seed, ticks=20)

    with ThreadPoolExecutor(3) as pool:
        assert all(map(same, pool.map(fly, range(3)), map(fly, range(3))))


@pytest.mark.parametrize(("count", "tribes"), [(601, 5), (100, 5), (400, 7), (25, 3), (1, 1)])
def test_new_counts_deal_evenly_and_keep_those_already_flying(count, tribes):
    sim = Simulation()
    before = next(frames(sim, 1, 30))
    sim.apply(sim.scene.changed({"numB": count, "numTribes": tribes}))
    after = sim.frame()
    assert np.bincount(after.tribe).tolist() == np.bincount(np.arange(count) % tribes).tolist()
    kept = after.id < 400
    assert kept.sum() == min(count, 400) and sim.tick == 30
    assert np.array_equal(after.velocity[kept], before.velocity[after.id[kept]])
    assert np.linalg.norm(after.position, axis=1).max() <= after.stage.size / 2


def test_any_preset_can_follow_any_other_in_mid_flight():
    from orndroids.scene import preset_names
    from tests.flock.test_flight import assert_within_limits

    sim, names = Simulation(), preset_names()
    for name in [*names, *names[::-3], *names[1::2]]:
        scene, time = load_scene(name), sim.time
        sim.apply(scene.changed({"numB": min(scene.numB, 200)}))
        assert sim.time == pytest.approx(time)
        assert_within_limits(sim.frame())
        assert_within_limits(next(frames(sim, 1, 3)))


@pytest.mark.parametrize("preset", ["default", "obstacles", "predators"])
def test_the_inspected_forces_are_the_ones_applied(preset):
    sim = Simulation(load_scene(preset, **{"motion.max_force": 6, "motion.max_speed": 50}))
    for number in range(0, 400, 20):
        sim.watch(number)
        before = sim.orn(number).velocity
        sim.step()
        change = (sim.orn(number).velocity - before) * 60
        if np.linalg.norm(change) < 7:  # More is a bounce.
            assert_allclose(sum(sim.inspect().forces.values()), change, atol=2e-3)
    assert {"cohesion", "separation", "alignment"} <= sim.inspect().forces.keys()


def test_inspected_neighbours_are_those_in_the_rules_reach():
    sim = bare(4, 2, separation={"radius": 2}, dodge={"radius": 1})
    sim.place(position=[[0, 0, 0], [0.9, 0, 0], [0, 1.9, 0], [0, 0, 1.5]])
    sim.watch(0)
    assert sim.inspect().neighbours.tolist() == [1, 2]


@pytest.mark.parametrize("threat", [False, True])
def test_the_hand_lures_or_scares(threat):
    sim = bare(30, motion={"max_speed": 5})
    sim.beckon([1, 0, 0], threat=threat)
    distance = np.linalg.norm(next(frames(sim, 1, 300)).position - [1, 0, 0], axis=1)
    assert distance.min() > 5 if threat else distance.mean() < 2
