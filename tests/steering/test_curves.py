"""The `curves` behaviour, against values worked by hand, and the engine's promises."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from orndroids import SceneError, Simulation
from orndroids.jit import threads
from orndroids.steering import Curves
from tests.simulation.flocks import accelerations, bare, same

SLOW = {"max_speed": 6}
BOTH = {"at": [0, 10], "speeding": [0, 10], "turning": [0, 20]}  # 5 and 10 at a distance of 5.
SQUARE = [[-4, 0, -4], [4, 0, -4], [4, 0, 4], [-4, 0, 4]]
CUBE = [[x, y, z] for x in (-4, 4) for y in (-4, 4) for z in (-4, 4)]
SCHOOL = {
    "pace": {"at": [0, 6], "speeding": [4, -4]},
    "memory": {"at": [1, 3], "turning": [0.3, 0.1]},
    "noise": {"speeding": [2], "turning": [3]},
    "toward": {"at": [0, 1, 3], "speeding": [-2, 0, 0.2], "turning": [-4, 0, 0.5]},
    "match": {"turning": [0.4]},
    "to_tribe": {"turning": [0.2]},
    "match_tribe": {"speeding": [0.1]},
}


@pytest.mark.parametrize(
    "keys, expected",
    [
        ({"pace": BOTH}, [2, 0, 0]),
        ({"pace": {"at": [5, 9], "speeding": [7, 0]}}, [7, 0, 0]),
        ({"toward": BOTH}, [3, 0, 8]),
        ({"toward": BOTH, "social": 0.5, "weight": 4}, [6, 0, 16]),
        ({"toward": BOTH, "pace": BOTH, "social": 0}, [2, 0, 0]),
        ({"toward_ahead": BOTH}, [1.8, 0, 4.8]),
        ({"match": BOTH}, [-10, 10, 0]),
        ({"match_ahead": BOTH}, [-6, 6, 0]),
        ({"match_radial": BOTH}, [2.8, -10, -19.2]),
        ({"crowding": BOTH}, [5, 0, 0]),
        ({"to_tribe": BOTH}, [1.5, 0, 4]),
        ({"match_tribe": BOTH}, [-2.5, 2.5, 0]),
        ({"to_centre": BOTH, "centre": [-3, 4, 0]}, [-3, 8, 0]),
    ],
)
def test_forces_worked_by_hand(keys, expected):
    """It flies along x at 2. Its neighbour is at (3, 0, 4), and climbs at 1."""
    sim = bare(2, steering=[Curves(**keys)], tick_rate=10)
    found = accelerations(sim, [[0, 0, 0], [3, 0, 4]], [[2, 0, 0], [0, 1, 0]])
    assert_allclose(found[0], expected, atol=1e-4)


@pytest.mark.parametrize(
    "name, climb, expected",
    [("wall", 0, -2), ("wall_nearing", 3, -6), ("wall_nearing", -3, 0), ("wall_leaving", -3, -6)],
)
def test_the_wall_pushes_along_its_normal(name, climb, expected):
    curve = {"at": [0, 4], "speeding": [4, 0], "turning": [4, 0]}
    sim = bare(1, steering=[Curves(outline=CUBE, **{name: curve})], tick_rate=10)
    assert_allclose(
        accelerations(sim, [[0, 2, 0]], [[1, climb, 0]])[0], [0, expected, 0], atol=1e-4
    )


@pytest.mark.parametrize("tick_rate", [10, 60])
def test_a_decision_holds_for_its_interval_and_is_remembered(tick_rate):
    curves = Curves(pace={"speeding": [1]}, memory={"at": [1, 2, 3], "speeding": [0.5, 0, 0.25]})
    sim, speeds = bare(1, steering=[curves], tick_rate=tick_rate), [1]
    sim.place(velocity=[[1, 0, 0]])
    for _ in range(4):
        sim.step(tick_rate // 10)
        speeds.append(sim.frame().velocity[0, 0])
    assert_allclose(np.diff(speeds) * 10, [1, 1.5, 1.75, 2.125], rtol=1e-4)


@pytest.mark.parametrize("plane", ["none", "xz", "xy"])
def test_noise_has_its_sizes_and_goes_to_any_side(plane):
    curves = Curves(noise={"speeding": [2], "turning": [3]})
    sim = bare(4000, steering=[curves], world={"plane": plane})
    found = accelerations(sim, np.zeros((4000, 3)), np.tile([5, 0, 0], (4000, 1)))
    assert np.abs(found.mean(axis=0)).max() < 0.15
    sizes = found[:, 0].std(), np.linalg.norm(found[:, 1:]) / 4000**0.5
    assert sizes == pytest.approx((2, 3), rel=0.05)
    assert np.count_nonzero(found.std(axis=0)) == (3 if plane == "none" else 2)


@pytest.mark.parametrize(
    "corners, plane, axes", [(SQUARE, "xz", [0, 2]), (CUBE, "none", [0, 1, 2])]
)
def test_nobody_passes_the_outline(corners, plane, axes):
    steering = [Curves(outline=corners, **SCHOOL)]
    sim = bare(60, steering=steering, world={"plane": plane}, motion=SLOW, tick_rate=10)
    sim.step(30)  # Some start outside.
    furthest = []
    for _ in range(100):
        sim.step()
        furthest.append(np.abs(sim.frame().position[:, axes]).max())
    assert 3.999 < max(furthest) < 4.001


@pytest.mark.parametrize("world", [{"plane": "xz"}, {"edges": "wrap", "size": 30}])
def test_snapshots_threads_and_the_order_of_rows_change_no_bit(world, tmp_path, monkeypatch):
    sim = bare(2100, steering=[Curves(**SCHOOL)], world=world, motion=SLOW, tick_rate=30)
    monkeypatch.setattr(threads, "thread_count", lambda: 1)
    sim.step(58)  # Between two decisions, and before the rows are sorted again.
    sim.save(tmp_path / "midway")
    sim.step(12)
    monkeypatch.setattr(threads, "thread_count", lambda: 2)
    monkeypatch.setattr("orndroids.simulation.step.sort_rows", lambda data: None)
    again = Simulation.load(tmp_path / "midway")
    again.step(12)
    assert same(again.frame(), sim.frame())


def test_a_memory_that_grows_without_end_stays_finite():
    curves = Curves(noise={"turning": [1]}, memory={"turning": [1e9], "speeding": [1e9]})
    sim = bare(5, steering=[curves], tick_rate=10)
    sim.step(40)
    assert np.isfinite(sim.frame().position).all()


@pytest.mark.parametrize(
    "keys, message",
    [
        ({"pace": {"at": [2, 1], "speeding": [0, 1]}}, "pace.at: each point must be above"),
        (
            {"match": {"at": [1, 2], "turning": [0]}},
            "match.turning: this has 1 values, and `at` has 2",
        ),
        ({"outline": [[0, 0, 0], [1, 0, 1], [2, 0, 2]]}, "outline: these corners must enclose"),
    ],
)
def test_faulty_curves_are_refused(keys, message):
    with pytest.raises(SceneError, match=message):
        Curves(**keys)
