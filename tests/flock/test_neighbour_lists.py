"""`group.neighbours` against brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from orndroids import Behaviour, InputError, State
from tests.benchmarks.peers import ThreeRules
from tests.flock.test_neighbours import LOCAL
from tests.simulation.flocks import accelerations, bare


def asked(question, count, places=None, tribes=3, **keys):
    """The frame, and what a question gives for a group of every other Orn."""
    answers = []

    class Ask(State):
        def update(self, group):
            some = group.where(group.id % 2 == 0)
            answers.append((some.id, question(some)))

    sim = bare(count, tribes, brain={"start": "a", "states": {"a": Ask()}}, **keys)
    if places is not None:
        sim.place(position=places)
    frame = sim.frame()
    sim.step()
    return frame, *answers[0]


def check(query, count, places=None, **keys):
    frame, ids, near = asked(lambda group: group.neighbours(**query), count, places, **keys)
    offset = frame.position[None].astype(float) - frame.position[ids, None]
    if frame.stage.edges == "wrap":
        offset -= frame.stage.size * np.rint(offset / frame.stage.size)
    mine, theirs, who = frame.tribe[ids, None], frame.tribe[None], query.get("tribes", "own")
    sets = {"own": mine == theirs, "others": mine != theirs, "all": True}
    counted = (sets[who] if isinstance(who, str) else theirs == 1) & (ids[:, None] != frame.id)
    distance = np.where(counted, np.linalg.norm(offset, axis=2), np.inf)
    rank = distance.argsort(axis=1).argsort(axis=1)
    expected = (distance <= query.get("radius", 1e30)) & (rank < query.get("nearest", count))

    found = np.zeros_like(expected)
    found[near.owner, near.id] = True
    assert expected.any() and np.array_equal(found, expected)
    assert np.array_equal(near.count, expected.sum(axis=1)) and (np.diff(near.owner) >= 0).all()
    assert_allclose(near.offset, offset[near.owner, near.id], rtol=1e-5, atol=1e-5)
    assert_allclose(near.distance, distance[near.owner, near.id], rtol=1e-5, atol=1e-5)
    assert np.array_equal(near.velocity, frame.velocity[near.id])
    assert np.array_equal(near.tribe, frame.tribe[near.id])
    sums = (frame.velocity[None] * expected[..., None]).sum(axis=1, dtype=float)
    assert_allclose(near.mean(near.velocity), sums / np.maximum(near.count, 1)[:, None], atol=0.01)
    assert np.array_equal(near.sum(near.tribe == 1), (expected & (theirs == 1)).sum(axis=1))


@pytest.mark.parametrize("query", [{"radius": 1}, {"nearest": 7}, {"radius": 0.8, "nearest": 3}])
@pytest.mark.parametrize("tribes", ["own", "others", "all", ["tribe 2"]])
@pytest.mark.parametrize("plane", ["none", "xz"])
@pytest.mark.parametrize("edges", ["open", "wrap"])
@pytest.mark.parametrize(("count", "size"), [(20, 2.1), (200, 1.3), (500, 7)])
def test_lists_are_what_brute_force_finds(query, tribes, plane, edges, count, size):
    places = np.random.default_rng(count).uniform(-size / 2, size / 2, (count, 3))
    check(
        query | {"tribes": tribes},
        count,
        places,
        world={"edges": edges, "plane": plane, "size": size},
    )


@pytest.mark.parametrize("query", [{"radius": 2.5}, {"nearest": 100}])
def test_a_flock_large_enough_for_threads(query):
    check(query | {"tribes": "all"}, 2400, world={"edges": "wrap", "size": 30, "start": "uniform"})


def test_the_nearest_are_found_however_far_they_are():
    draw = np.random.default_rng(2)
    check({"nearest": 4}, 300, draw.normal(size=(300, 3)) * 10 ** draw.uniform(-1, 3, (300, 1)))


def test_nobody_near_gives_zeros():
    _, _, near = asked(lambda group: group.neighbours(nearest=3), 3)
    assert near.count.tolist() == [0, 0] and near.offset.shape == (0, 3)
    assert near.mean(near.velocity).tolist() == [[0, 0, 0]] * 2


def test_orns_on_one_spot_are_neighbours():
    _, _, near = asked(lambda group: group.neighbours(nearest=5), 90, np.ones((90, 3)))
    assert set(near.count) == {5} and not near.distance.any()


def test_the_three_rules_in_numpy_agree_with_the_fused_kernel():
    world, forces = {"edges": "wrap", "size": 6, "start": "uniform"}, []
    rules = {"cohesion": 2, "separation": 0.5, "alignment": 3}
    fused = {name: LOCAL | {"weight": weight} for name, weight in rules.items()}
    for keys in (fused, {"steering": [ThreeRules(**rules)]}):
        sim = bare(1500, 2, world=world, **keys)
        forces.append(accelerations(sim, sim.frame().position, sim.frame().heading))
    assert_allclose(*forces, rtol=2e-3, atol=5e-3)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({}, "radius=, nearest= or both"),
        ({"radius": -1}, "above 0"),
        ({"radius": np.nan}, "above 0"),
        ({"nearest": 2.5}, "whole"),
        ({"radius": 1, "tribes": ["trib 1"]}, 'Did you mean "tribe 1"'),
        ({"radius": np.inf, "tribes": "all"}, "more than 50,000,000 pairs"),
        ({"nearest": 9000}, "more than 50,000,000 pairs"),
    ],
)
def test_a_bad_or_enormous_query_is_refused(query, message):
    class Nosy(Behaviour):
        def force(self, group):
            group.neighbours(**query)

    with pytest.raises(InputError, match=message):
        bare(30_000, steering=[Nosy()]).step()
