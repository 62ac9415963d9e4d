"""Matching by least squared distance, against SciPy; and its use by followers and perchers."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist

from orndroids import Scene, Simulation, load_scene
from orndroids.steering.matching import match
from tests.brains.test_brains import goes, machine, names
from tests.simulation.flocks import bare, frames


def points_of(kind, count):
    number, random = np.arange(count), np.random.default_rng(count)
    cloud = random.normal(size=(count, 3))
    return {
        "cloud": 8 * cloud + 3,
        "grid": 2.0 * np.c_[number % 23, 0 * number, number // 23],
        "sphere": 15 * cloud[::-1] / np.linalg.norm(cloud[::-1], axis=1, keepdims=True),
        "line": np.outer(number, [0.0, 1, 0]),
        "point": np.ones((count, 3)),
    }[kind]


@pytest.mark.parametrize(
    ("start", "end"),
    [("cloud", "grid"), ("grid", "sphere"), ("line", "grid"), ("point", "line"), ("grid", "grid")],
)
@pytest.mark.parametrize(
    ("orns", "slots", "excess"),
    [(1, 1, 0), (500, 500, 0), (200, 300, 0), (300, 200, 0), (900, 900, 0.005), (900, 910, 0.03)],
)
def test_the_cost_is_the_least(start, end, orns, slots, excess):
    points, places = points_of(start, orns), points_of(end, slots)
    chosen = match(points, places)
    (rows,) = np.nonzero(chosen >= 0)
    assert len(set(chosen[rows])) == len(rows) == min(orns, slots)
    costs = cdist(points, places, "sqeuclidean")
    least = costs[linear_sum_assignment(costs)].sum()
    assert costs[rows, chosen[rows]].sum() <= least * (1 + excess + 1e-9)


def test_in_a_large_matching_no_two_gain_by_trading_and_it_repeats():
    points, places = points_of("grid", 3000), points_of("sphere", 3000)
    chosen = match(points, places)
    costs = cdist(points, places[chosen], "sqeuclidean")
    own = costs.diagonal()
    assert (costs + costs.T - own - own[:, None]).min() > -1e-5
    assert sorted(chosen) == list(range(3000))
    assert np.array_equal(chosen, match(points, places))


# Following.


def skein(count):
    """Followers in a V behind Orn 0, which flies along +x."""
    leader = {"name": "chief", "count": 1, "motion": {"mover": "constant", "max_speed": 4}}
    follow = {"kind": "follow", "leader": "chief", "formation": "v"}
    band = {"name": "band", "steering": [follow], "motion": {"max_speed": 9, "max_force": 40}}
    sim = bare(count + 1, 2, tribes=[leader, band], world={"plane": "xz"})
    sim.orn(0).position, sim.orn(0).heading = [10, 0, 0], [1, 0, 0]
    return sim


def slot_numbers(sim):
    """By id, each follower's place along its arm once it has settled: negative on the left."""
    frame = next(frames(sim, 1, 480))
    numbers = (frame.position[1:, 2] - frame.position[0, 2]) / (2 * np.sin(np.radians(40)))
    assert np.abs(numbers - numbers.round()).max() < 0.05
    return dict(zip(frame.id[1:].tolist(), numbers.round().astype(int).tolist(), strict=True))


def test_followers_take_the_slots_on_their_own_side():
    sim = skein(8)
    sides = np.array([3, -1, -4, 2, 4, -2, 1, -3])
    sim.place(position=np.vstack([[10, 0, 0], np.c_[-np.abs(sides), 0 * sides, 2 * sides]]))
    assert list(slot_numbers(sim).values()) == sides.tolist()


@pytest.mark.parametrize("leaver", [2, -2])
def test_when_one_leaves_a_v_its_own_arm_closes_up(leaver):
    sim = skein(9)
    before = slot_numbers(sim)
    sim.remove([id for id, number in before.items() if number == leaver])
    behind = [id for id, number in before.items() if number / leaver > 1]
    expected = {id: number - np.sign(leaver) * (id in behind) for id, number in before.items()}
    assert slot_numbers(sim) == {id: n for id, n in expected.items() if before[id] != leaver}


def test_one_crosses_to_an_arm_that_is_much_shorter_and_a_newcomer_joins_at_the_back():
    sim = skein(10)
    before = slot_numbers(sim)
    sim.remove([id for id, number in before.items() if number in (1, 2, 3)])
    after = slot_numbers(sim)
    assert sorted(after.values()) == [-4, -3, -2, -1, 1, 2, 3]
    assert sum(number * before[id] < 0 for id, number in after.items()) == 1
    (newcomer,) = sim.spawn("band", [sim.frame().position[0]]).tolist()
    assert slot_numbers(sim) == after | {newcomer: 4}


# Perching.


def perched(sim):
    return sim.frame().position[np.array(names(sim)) == "perched"]


@pytest.mark.parametrize("seed", [0, 1])
def test_no_pigeon_perches_within_half_a_length_of_another(seed):
    sim = Simulation(load_scene("pigeons", seed=seed))
    sim.step(1800)
    assert len(perched(sim)) > 210 and pdist(perched(sim)).min() > 0.55


def roost(count, tribes=1, **motion):
    """Birds, each tribe with a brain of its own, and a wire 10 long."""
    landing = {
        "steering": [{"kind": "land", "on": "obstacles"}],
        **goes("perched", when="grounded"),
    }
    brains = [
        machine(a=landing | {"min_dwell": own / 100}, perched={"on_update": ["perch"]})
        for own in range(tribes)
    ]
    wire = {"shape": "box", "centre": [0, -5, 0], "size": [10, 0.3, 0.3]}
    tribes = [{"brain": brain} for brain in brains]
    world = {"size": 40}
    return Simulation(
        Scene(numB=count, tribes=tribes, obstacles=[wire], world=world, motion=motion)
    )


def test_tribes_that_land_at_once_keep_off_each_others_perches():
    sim = roost(6, tribes=3)
    sim.step(600)
    assert len(perched(sim)) == 6 and pdist(perched(sim)).min() > 0.6


def is_full(sim):
    """Whether the wire has no stretch left where a bird 1 wide would fit with ease."""
    return np.diff(np.sort(np.r_[-5.5, perched(sim)[:, 0], 5.5])).max() < 2.5


def test_solid_birds_with_no_perch_wait_in_the_air_and_take_one_that_comes_free():
    sim = roost(24, radius=0.5)
    sim.step(900)
    first = sim.frame().id[np.array(names(sim)) == "perched"]
    assert is_full(sim) and pdist(perched(sim)).min() >= 0.9
    assert np.linalg.norm(sim.frame().position, axis=1).max() < 12
    sim.remove(first)
    sim.step(600)
    assert is_full(sim)
