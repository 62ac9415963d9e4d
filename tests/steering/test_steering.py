"""Goals, stacking, obstacles, relations and users' own behaviours."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from orndroids import Behaviour, InputError, Scene, Simulation, Tribe
from tests.simulation.flocks import accelerations, bare, frames, speed

SLOW = {"max_speed": 5, "max_force": 40}


def force_of(*steering, at=(0, 0, 0), moving=(0, 1, 0), **keys):
    keys = {"motion": {"max_speed": 5}, **keys}
    return accelerations(bare(1, steering=steering, **keys), [at], [moving])[0]


@pytest.mark.parametrize(
    ("behaviour", "expected"),
    [
        ({"kind": "seek", "target": [9, 0, 0]}, [5, -1, 0]),
        ({"kind": "seek", "target": [9, 0, 0], "pace": 0.4, "weight": 3}, [6, -3, 0]),
        ({"kind": "flee", "target": [0, 0, 9]}, [0, -1, -5]),
        ({"kind": "flee", "target": [0, 0, 9], "within": 8}, [0, 0, 0]),
        ({"kind": "arrive", "target": [2, 0, 0], "slowing": 10}, [1, -1, 0]),
        ({"kind": "seek", "target": "food"}, [0, 0, 0]),
        ({"kind": "wind", "push": [1, 2, 3]}, [1, 2, 3]),
    ],
)
def test_forces_worked_by_hand(behaviour, expected):
    assert_allclose(force_of({"weight": 1, **behaviour}), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("kind", "relation", "expected"),
    [("pursue", "chase", [4, 3, 0]), ("evade", "flee", [-4, -3, 0])],
)
def test_pursuit_and_evasion_aim_at_where_the_other_will_be(kind, relation, expected):
    brain = {"start": "go", "states": {"go": {"steering": [{"kind": kind, "weight": 1}]}}}
    tribes = [{"relations": {"b": relation}, "brain": brain}, {"name": "b"}]
    sim = bare(2, 2, tribes=tribes, motion={"max_speed": 5}, senses={"field_of_view": 360})
    got = accelerations(sim, [[0, 0, 0], [8, 4, 0]], [[0, 0, 0], [0, 2, 0]])
    assert_allclose(got[0], expected, atol=1e-3)


def test_equal_priorities_add_and_higher_ones_spend_the_budget_first():
    east, up = {"kind": "wind", "push": [8, 0, 0]}, {"kind": "wind", "push": [0, 0, 6]}
    motion = {"max_force": 10}
    assert_allclose(force_of(east, up, motion=motion), [8, 0, 6], atol=1e-3)
    assert_allclose(force_of(up, east | {"priority": 1}, motion=motion), [8, 0, 2], atol=1e-3)


def test_arrive_stops_on_the_target():
    sim = bare(20, steering=[{"kind": "arrive", "target": [20, 5, 0]}], motion=SLOW)
    frame = next(frames(sim, 1, 1200))
    assert_allclose(frame.position, [[20, 5, 0]] * 20, atol=0.01)
    assert speed(frame).max() < 0.01


@pytest.mark.parametrize(
    "keys", [{}, {"kind": "go_to"}, {"slowing": 0.5}, {"weight": 0.5}, {"weight": 20, "pace": 0.5}]
)
@pytest.mark.parametrize("motion", [{"max_speed": 6.5}, {"max_speed": 12, "max_force": 9}])
def test_arrive_never_passes_its_target_or_turns_round(keys, motion):
    arrive = {"kind": "arrive", "target": [20, 0, 0], **keys}
    sim = bare(1, steering=[arrive], motion={"max_force": 40, **motion})
    sim.place(position=[[0, 0, 0]], velocity=[[1, 0, 0]])
    for frame in frames(sim, 200, every=12):
        assert frame.position[0, 0] < 20.001 and frame.heading[0, 0] > 0.999
    assert frame.position[0, 0] == pytest.approx(20, abs=0.01) and speed(frame) < 0.01


def test_a_patrol_visits_its_waypoints_in_order_and_starts_again():
    points = np.array([[10, 0, 0], [0, 10, 0], [0, 0, 10]])
    sim = bare(1, steering=[{"kind": "patrol", "waypoints": points.tolist()}], motion=SLOW)
    path = np.array([frame.position[0] for frame in frames(sim, 1300)])
    visits = np.nonzero(np.linalg.norm(path[:, None] - points, axis=2) < 1.5)[1]
    assert visits[np.diff(visits, prepend=-1) != 0][:5].tolist() == [0, 1, 2, 0, 1]


OBSTACLES = {
    "sphere": ({"radius": 3}, lambda p: np.linalg.norm(p, axis=1) < 3),
    "box": ({"size": [1, 8, 8]}, lambda p: (np.abs(p) < [0.5, 4, 4]).all(axis=1)),
    "cylinder": (
        {"radius": 3, "height": 8},
        lambda p: (np.hypot(*p.T[::2]) < 3) & (abs(p[:, 1]) < 4),
    ),
}


@pytest.mark.parametrize("shape", OBSTACLES)
@pytest.mark.parametrize("plane", ["none", "xz", "xy"])
def test_seekers_get_round_an_obstacle_that_stands_squarely_in_their_way(shape, plane):
    keys, inside = OBSTACLES[shape]
    sim = bare(
        30,
        steering=[{"kind": "arrive", "target": [12, 0, 0]}],
        obstacles=[{"shape": shape, **keys}],
        motion=SLOW,
        world={"plane": plane},
    )
    start = np.random.default_rng(0).uniform(-1, 1, (30, 3)) * np.arange(30)[:, None] / 15
    sim.place(position=start - [12, 0, 0], velocity=[[5, 0, 0]] * 30)
    for frame in frames(sim, 400, every=3):
        assert not inside(frame.position).any()
    assert_allclose(frame.position, [[12, 0, 0]] * 30, atol=0.5)


def test_nobody_tunnels_through_a_sheet_far_thinner_than_a_ticks_travel():
    blind = {"start": "s", "states": {"s": {"reflexes": False, "steering": ["wind"]}}}
    sheet = {"shape": "box", "size": [0.001, 1e5, 1e5]}
    sim = bare(100, brain=blind, obstacles=[sheet])
    rng = np.random.default_rng(1)
    sim.place(position=rng.uniform(-30, -0.1, (100, 3)), velocity=rng.uniform(1, 600, (100, 3)))
    assert all((frame.position[:, 0] < 0).all() for frame in frames(sim, 120))


def test_nobody_starts_in_or_sinks_into_the_ground_or_an_obstacle():
    obstacles = [{"shape": "ground", "centre": [0, -2, 0]}, {"radius": 3, "centre": [0, 2, 0]}]
    sim = Simulation(Scene(obstacles=obstacles, steering=[{"kind": "wind", "push": [0, -6, 0]}]))
    for frame in [sim.frame(), *frames(sim, 100, every=6)]:
        assert frame.position[:, 1].min() > -2
        assert np.linalg.norm(frame.position - [0, 2, 0], axis=1).min() > 3
    assert np.percentile(speed(frame), 5) > 1


@pytest.mark.parametrize("plane", ["none", "xz"])
@pytest.mark.parametrize("pebbles", [0, 20])
def test_go_to_finds_the_way_out_of_a_trap(plane, pebbles):
    trap = [
        {"shape": "box", "centre": [4, 0, 0], "size": [1, 30, 13]},
        {"shape": "box", "centre": [-1, 0, 6], "size": [10, 30, 1]},
        {"shape": "box", "centre": [-1, 0, -6], "size": [10, 30, 1]},
    ]
    trap += [{"centre": [50, 0, 5 * place]} for place in range(pebbles)]
    goal = {"kind": "go_to", "target": [12, 0, 0]}
    sim = bare(12, steering=[goal], obstacles=trap, motion=SLOW, world={"plane": plane})
    assert_allclose(next(frames(sim, 1, 1100)).position, [[12, 0, 0]] * 12, atol=0.5)


@pytest.mark.parametrize(
    ("relation", "sign"), [("chase", 1), ("flee", -1), ("avoid", -1), ("ignore", 0)]
)
def test_relations(relation, sign):
    tribes = [{"relations": {"b": relation}}, {"name": "b"}]
    sim = bare(2, 2, tribes=tribes, dodge={}, territory={}, motion=SLOW)
    got = accelerations(sim, [[0, 0, 0], [0.5, 0, 0]], [[0, 1e-3, 0], [0, 1e-3, 0]])
    assert np.sign(got[0, 0].round(3)) == sign
    assert got[1, 0] > 0


class Rise(Behaviour):
    lift: float = 1.0

    def force(self, group):
        group.remember("ticks", group.recall("ticks") + 1)
        return np.outer(group.recall("ticks"), [0, self.lift, 0])


def test_a_users_behaviour_has_settings_and_memory_and_can_be_named_in_a_scene(tmp_path):
    sim = bare(2, 2, tribes=[Tribe(steering=[Rise(lift=2, weight=3)]), {"steering": ["rise"]}])
    assert_allclose(accelerations(sim, np.eye(3)[:2])[:, 1], [6, 1], atol=1e-3)
    sim.save(tmp_path / "s")
    again = Simulation.load(tmp_path / "s")
    assert_allclose(accelerations(again, np.eye(3)[:2])[:, 1], [12, 2], atol=1e-3)


@pytest.mark.parametrize(
    ("result", "fault"),
    [(np.zeros(3), r"shape \(3,\)"), (None, "None"), (np.full((4, 3), np.nan), "NaN")],
)
def test_a_faulty_behaviour_is_named(result, fault):
    class Wobble(Behaviour):
        def force(self, group):
            return result

    sim = bare(4, steering=[Wobble()])
    with pytest.raises(InputError, match=f"Wobble returned {fault}"):
        sim.step()
    assert np.isfinite(sim.frame().position).all()


def test_a_users_class_does_not_displace_a_built_in_of_the_same_name(caplog, monkeypatch):
    monkeypatch.setattr(Behaviour, "kinds", dict(Behaviour.kinds))

    class Seek(Behaviour):
        def force(self, group):
            return 0 * group.position

    assert '"my_seek"' in caplog.text and not force_of("my_seek").any()
    assert force_of({"kind": "seek", "target": [9, 0, 0]})[0] > 0
