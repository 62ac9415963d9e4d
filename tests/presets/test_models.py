"""The presets behave as the published models do. docs/internals/models.md has the long version."""

import math

import numpy as np
import pytest

from orndroids import Simulation, load_scene
from tests.presets import experiments, leaders, murmuration
from tests.presets.experiments import STATES


def on_four_seeds_in_five(holds):
    """Flies on until four have held for each that has not. One seed in eight has no torus."""
    outcomes = []
    while outcomes.count(False) < 6:
        outcomes.append(holds(len(outcomes)))
        if outcomes.count(True) >= 4 * max(outcomes.count(False), 1):
            return True
    return False


@pytest.mark.parametrize("state", STATES)
def test_couzins_states(state):
    _, holds = STATES[state]
    assert on_four_seeds_in_five(lambda seed: holds(*experiments.couzin(state, seed)))


def test_couzins_group_remembers_where_it_came_from():
    def remembers(seed):
        rising, _, falling = experiments.hysteresis(seed, (2, 4, 2))
        return STATES["torus"][1](*rising) and STATES["parallel"][1](*falling)

    assert on_four_seeds_in_five(remembers)


def vicseks_limit(eta):
    """The polarization of a large flock in which everybody sees everybody."""
    return math.sin(eta / 2) / (eta / 2)


def test_vicseks_order_falls_with_noise_and_keeps_under_the_exact_limit():
    etas = 1, 2, 3, 4
    found = [experiments.vicsek(eta, 0, steps=800) for eta in etas]
    assert found == sorted(found, reverse=True)
    assert all(each < vicseks_limit(eta) for each, eta in zip(found, etas, strict=True))


def test_vicseks_order_outlasts_growth_below_the_transition_and_fades_above_it():
    def kept(eta, seeds, steps):
        """The share of the polarization of 100 Orns that 900 have."""
        large, small = ([experiments.vicsek(eta, s, n, steps) for s in seeds] for n in (900, 100))
        return sum(large) / sum(small)

    assert 0.85 < kept(1, [0], 1200) < 1
    # Disorder leaves a polarization of c / √N.
    assert kept(5.5, range(6), 200) == pytest.approx(1 / 3, rel=0.2)


def test_vicsek_with_nothing_but_noise_gives_the_exact_value():
    found = experiments.vicsek(2 * math.pi, 0, steps=400)
    assert found == pytest.approx(math.sqrt(math.pi / 4 / 400), rel=0.25)


@pytest.mark.parametrize("eta", [1, 3, 5])
def test_vicsek_with_everyone_in_range_gives_the_exact_value(eta):
    found = experiments.vicsek(eta, 0, steps=100, **{"alignment.radius": 8})
    assert found == pytest.approx(vicseks_limit(eta), abs=0.02)


def test_a_step_of_informed_leaders_follows_the_papers_three_equations():
    free = {"motion.noise": 0, "motion.turn_rate": 1e6, "world.start_spacing": 2}
    sim = Simulation(load_scene("informed-leaders", **free))
    sim.step(5)
    before, wanted, repelled = sim.frame(), [], 0
    for at, heading, tribe in zip(before.position, before.heading, before.tribe, strict=True):
        seen = [
            (p - at, math.dist(p, at), h)
            for p, h in zip(before.position, before.heading, strict=True)
        ]
        away = [-offset / distance for offset, distance, _ in seen if 0 < distance < 1]
        way = sum(away) if away else heading + sum(o / d + h for o, d, h in seen if 0 < d < 6)
        way = way / np.linalg.norm(way) + [0.5 * tribe, 0, 0]
        wanted.append(way / np.linalg.norm(way))
        repelled += bool(away)
    sim.step()
    assert 10 < repelled < 90 and sim.frame().heading == pytest.approx(np.array(wanted), abs=1e-3)


def test_a_few_informed_lead_the_whole_group():
    accuracy, whole = leaders.journeys(30, [8] * 5, 0, steps=600)
    assert np.median(accuracy) > 0.9 and whole.all()


def test_a_larger_group_needs_a_smaller_share_informed():
    small = leaders.journeys(20, [2] * 60, 0)[0]
    large = leaders.journeys(100, [10] * 10, 0)[0]
    assert large.mean() > small.mean() + 0.1


def test_starlings_that_ignore_each_other_have_a_correlation_length_too():
    assert 0.2 < murmuration.control(200, 0, stop=30) < 0.6


def test_starlings_fly_as_those_in_the_field_do():
    assert not murmuration.misses(murmuration.flight(2000, 0), 2000)


@pytest.mark.slow
@pytest.mark.parametrize("count", [2000, 30_000])
def test_they_do_on_other_seeds_and_in_a_large_flock(count):
    assert on_four_seeds_in_five(
        lambda seed: not murmuration.misses(murmuration.flight(count, seed), count)
    )


@pytest.mark.parametrize("speed", [12, 30])
def test_the_speed_of_a_front_is_measured_from_tracks(speed):
    random = np.random.default_rng(0)
    position = random.uniform(0, 1, (1000, 3)) * [40, 5, 20]
    since = np.arange(240)[:, None] / 30 - 2 - np.linalg.norm(position, axis=1) / speed
    signal = 8 * (1 - np.exp(-since.clip(0)[..., None])) + random.normal(0, 0.02, (240, 1000, 1))
    found = murmuration.front_speed(np.tile(position, (240, 1, 1)), signal, 1 / 30, 0.6, 2.5)
    assert found == pytest.approx(speed, rel=0.05)


def test_200_starlings_gather_again_from_a_cloud_while_the_falcon_stoops():
    sim, random = Simulation(load_scene("starlings", numB=200)), np.random.default_rng(0)
    assert sim.scene.counts == (199, 1)
    sim.place(position=random.normal(0, 25, (200, 3)), velocity=random.normal(0, 6, (200, 3)))
    sim.step(450)
    frames = []
    for _ in range(150):
        sim.step(6)
        frames.append(sim.frame())
    found = [murmuration.instant(frame) for frame in frames]
    assert np.mean([each["together"] for each in found]) > 0.8
    assert np.mean([each["polarization"] for each in found]) > 0.94
    assert max(np.abs(frame.position[frame.tribe == 0]).max() for frame in frames) < 120
    falcon = {frame.state_names[frame.state[frame.tribe == 1][0]] for frame in frames}
    assert falcon == {"climb", "stoop", "strike", "leave"}


def test_a_starling_that_no_turn_reaches_comes_back():
    sim = Simulation(load_scene("starlings", numB=200))
    sim.step(300)
    frame = sim.frame()
    position, lost = frame.position.copy(), np.flatnonzero(frame.tribe == 0)[0]
    position[lost] += 80 * frame.heading[lost]
    sim.place(position=position)
    sim.step(1200)
    frame = sim.frame()
    assert np.linalg.norm(frame.position[lost] - np.median(frame.position, axis=0)) < 30
