"""Each rule alone, against values worked by hand."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.simulation.flocks import accelerations, bare, frames


def close(actual, expected):
    assert_allclose(actual, expected, atol=2e-3)


def test_cohesion_pulls_toward_the_centre_of_the_own_tribe_and_saturates():
    sim = bare(4, 2, cohesion={"weight": 3})
    places = [[-50, 0, 0], [0, 90, 0], [50, 0, 0], [0, 90, 40]]
    close(accelerations(sim, places), [[3, 0, 0], [0, 0, 3], [-3, 0, 0], [0, 0, -3]])


def test_cohesion_rests_inside_a_radius_that_grows_as_the_cube_root():
    comfort = (0.75 * 2 / math.pi) ** (1 / 3)
    sim = bare(2, cohesion={"weight": 4, "spacing": 1})
    close(accelerations(sim, [[0.7, 0, 0], [-0.7, 0, 0]]), np.zeros((2, 3)))
    close(accelerations(sim, [[comfort + 1, 0, 0], [-comfort - 1, 0, 0]])[0], [-2, 0, 0])


def test_separation_pushes_tribe_mates_only():
    sim = bare(3, 2, separation={"weight": 2, "radius": 2})
    places = [[0, 0, 0], [0, 0.1, 0], [0.5, 0, 0]]
    close(accelerations(sim, places), [[-6, 0, 0], [0, 0, 0], [6, 0, 0]])  # 2 × (2 / 0.5 − 1)


def test_alignment_closes_on_the_tribes_mean_velocity():
    sim = bare(3, 2, alignment={"weight": 2})
    moving = [[4, 0, 0], [0, 0, 9], [0, 2, 0]]
    close(accelerations(sim, np.eye(3) * 99, moving), [[-4, 2, 0], [0, 0, 0], [4, -2, 0]])


def test_dodge_pushes_strangers_only_and_within_its_radius():
    sim = bare(4, 2, dodge={"weight": 30, "radius": 1})
    places = [[0, 0, 0], [0, 0.5, 0], [0, -0.6, 0], [0, 0, 1.01]]
    got = accelerations(sim, places, [[1, 0, 0]] * 4)
    close(got, [[0, -30, 0], [0, 30, 0], [0, 0, 0], [0, 0, 0]])


def test_territory_parts_overlapping_tribes_and_lets_distant_ones_be():
    sim = bare(2, 2, territory={"weight": 6, "margin": 5}, cohesion={"weight": 0, "spacing": 1})
    clear = 2 * (0.75 / math.pi) ** (1 / 3) + 5
    close(accelerations(sim, [[0, 0, 0], [0.75 * clear, 0, 0]]), [[-3, 0, 0], [3, 0, 0]])
    close(accelerations(sim, [[0, 0, 0], [clear + 0.1, 0, 0]]), np.zeros((2, 3)))


def test_cruise_restores_speed():
    sim = bare(2, cruise={"weight": 2, "speed": 4})
    close(accelerations(sim, np.eye(3)[:2], [[1, 0, 0], [0, 6, 0]]), [[6, 0, 0], [0, -4, 0]])


def test_boundary_grows_across_its_margin():
    sim = bare(2, boundary={"weight": 8, "margin": 0.4}, world={"edges": "soft", "size": 20})
    close(accelerations(sim, [[5, 0, 0], [0, 0, -8]]), [[0, 0, 0], [0, 0, 4]])


def test_roving_pulls_a_whole_tribe_one_way_at_its_weight():
    got = accelerations(bare(3, roving={"weight": 2, "stretch": 0}), np.eye(3))
    close(np.linalg.norm(got, axis=1), [2, 2, 2])
    close(got[0], got[2])


def test_wander_only_turns():
    got = accelerations(bare(50, wander={}), np.zeros((50, 3)), [[3, 0, 0]] * 50)
    close(got[:, 0], 0)
    assert got[:, 1:].std() > 0.01


def test_the_force_limit_keeps_the_direction():
    sim = bare(2, cohesion={"weight": 100}, motion={"max_force": 5})
    close(accelerations(sim, [[0, 0, 0], [30, 40, 0]])[0], [3, 4, 0])


def test_a_tribe_has_its_own_weights():
    sim = bare(4, 2, cohesion={"weight": 3}, tribes=[{"cohesion": {"weight": 1}}])
    got = accelerations(sim, [[-50, 0, 0], [-50, 9, 0], [50, 0, 0], [50, 9, 0]])
    close(got[:, 0], [1, 3, -1, -3])


def test_the_constant_mover_turns_at_its_limit():
    motion = {"mover": "constant", "max_speed": 3, "turn_rate": 40}
    sim = bare(2, cohesion={}, motion=motion, tick_rate=10)
    sim.place(position=[[0, 0, 0], [0, 50, 0]], velocity=[[3, 0, 0]] * 2)
    sim.step()
    turned = math.radians(4)
    close(sim.frame().velocity[0], [3 * math.cos(turned), 3 * math.sin(turned), 0])


@pytest.mark.parametrize(("shape", "spread"), [("gaussian", 10), ("uniform", 10 / math.sqrt(3))])
def test_noise_has_its_stated_spread(shape, spread):
    motion = {"mover": "constant", "noise": 10, "noise_shape": shape, "turn_rate": 1e5}
    sim = bare(5000, motion=motion, world={"plane": "xy"})
    sim.place(velocity=[[1, 0, 0]] * 5000)
    heading = next(frames(sim, 1)).heading
    angles = np.degrees(np.arctan2(heading[:, 1], heading[:, 0]))
    assert angles.std() == pytest.approx(spread, rel=0.05)
    assert abs(angles.mean()) < 0.5


def test_a_ramp_reaches_the_scenes_value():
    ramp = {"key": "cohesion.weight", "start": 1, "seconds": 1}
    sim, pulls = bare(2, cohesion={"weight": 5}, ramps=[ramp]), []
    for _ in range(4):
        pulls.append(accelerations(sim, [[0, 0, 0], [99, 0, 0]])[0, 0])
        sim.step(29)
    close(pulls, [1, 3, 5, 5])
