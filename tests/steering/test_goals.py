"""Goals are reached: on surfaces, by short routes, one for each Orn, or as nearly as can be."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from orndroids import Scene, SceneError, Simulation, load_scene
from orndroids.jit import threads
from orndroids.steering import routing
from tests.simulation.flocks import frames, same, speed
from tests.steering.random_rooms import (
    GOAL,
    KINDS,
    Room,
    alone_with,
    arrivals,
    detours,
    with_goals,
)
from tests.world import solids

GROUND = {"shape": "ground"}
LEVEL = {"plane": "xz"}


def box(centre, size, **keys):
    return {"shape": "box", "centre": centre, "size": size, **keys}


def pen(half=5):
    """Four walls round the origin, 1 thick."""
    side = 2 * half + 1
    walls = [box([sign * half, 0, 0], [1, 9, side]) for sign in (-1, 1)]
    return walls + [box([0, 0, sign * half], [side, 9, 1]) for sign in (-1, 1)]


def go_to(target, **keys):
    return {"kind": "go_to", "target": target, **keys}


def flight(sim, starts, seconds):
    """(samples, n, 3) the paths of Orns that start at rest."""
    sim.place(position=starts, velocity=np.zeros(np.shape(starts)))
    return np.array([starts, *(frame.position for frame in frames(sim, 20 * seconds, every=3))])


def path_length(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=-1).sum(axis=0)


def assert_at_rest(sim):
    headings = np.array([frame.heading for frame in frames(sim, 60)])
    assert speed(sim.frame()).max() < 0.01
    assert np.degrees(path_length(headings)).max() < 5


def visited(path, waypoints, within):
    numbers = np.nonzero(np.linalg.norm(path[:, None] - waypoints, axis=2) < within)[1]
    return numbers[np.diff(numbers, prepend=-1) != 0].tolist()


# Random rooms.


@pytest.mark.parametrize("kind", KINDS)
def test_orns_reach_what_a_flood_fill_reaches_and_rest(kind):
    assert np.mean(arrivals(kind, 0, count=100)) >= 0.99


@pytest.mark.parametrize("kind", KINDS)
def test_a_flight_is_nearly_as_short_as_dijkstras_way(kind):
    assert detours(kind, 2).max() < 1.15


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_many_random_rooms(kind):
    assert np.mean([arrivals(kind, seed) for seed in range(30)]) >= 0.99
    solid = [arrivals(kind, seed, count=10, radius=0.3) for seed in range(30)]
    assert np.concatenate(solid).mean() >= 0.99
    assert np.max([detours(kind, seed) for seed in range(10)]) < 1.15


# Goals on and near surfaces.

SCATTERED = np.random.default_rng(0).uniform([-18, 1, -3], [-12, 7, 3], (10, 3))


@pytest.mark.parametrize("kind", ["arrive", "go_to"])
@pytest.mark.parametrize(
    ("obstacle", "goal", "end"),
    [
        ([], [15, 0, 0], [15, 0, 0]),
        ([], [15, -3, 0], [15, 0, 0]),
        ([box([0, 5, 0], [1, 10, 20])], [15, 0, 0], [15, 0, 0]),
        ([box([0, 5, 0], [1, 10, 20])], [-0.5, 0, 3], [-0.5, 0, 3]),
        ([box([0, 5, 0], [1, 10, 20])], [0.8, 4, 0], [0.8, 4, 0]),
        ([{"centre": [0, 5, 0], "radius": 3}], [3, 5, 0], [3, 5, 0]),
    ],
)
def test_orns_come_to_rest_at_a_goal_on_a_surface(kind, obstacle, goal, end):
    sim = alone_with([{"kind": kind, "target": goal}], 10, obstacles=[GROUND, *obstacle])
    assert_allclose(flight(sim, SCATTERED, 25)[-1], [end] * 10, atol=0.1)
    assert_at_rest(sim)


@pytest.mark.parametrize("kind", ["seek", "pursue", "patrol", "lure"])
def test_orns_touch_a_goal_on_the_ground(kind):
    goal = [15, 0, 0]
    keys = {"waypoints": [goal, [0, 5, 0]], "reach": 0.5} if kind == "patrol" else {"target": goal}
    sim = alone_with([] if kind == "lure" else [{"kind": kind, **keys}], 10, obstacles=[GROUND])
    if kind == "lure":
        sim.beckon(goal)
    assert np.linalg.norm(flight(sim, SCATTERED, 8) - goal, axis=2).min(axis=0).max() < 0.5


def test_a_follower_rests_in_a_slot_on_the_ground():
    follow = {"kind": "follow", "leader": [9, 0, 0], "formation": "abreast"}
    sim = alone_with([follow], obstacles=[GROUND])
    end = flight(sim, [[-9, 6, 0]], 12)[-1, 0]
    assert end[1] < 0.1 and np.linalg.norm(end - [9, 0, 0]) == pytest.approx(2, abs=0.1)
    assert speed(sim.frame()).max() < 0.1


def test_flyers_eat_food_that_lies_on_the_ground():
    places = {"lawn": {"shape": "box", "centre": [0, 0.12, 0], "size": [20, 0.01, 20]}}
    state = {"steering": [{"kind": "seek", "target": "food"}], "on_update": ["eat"]}
    scene = Scene(
        numB=5,
        numTribes=1,
        world={"edges": "open", "size": 40},
        obstacles=[GROUND],
        places=places,
        food={"count": 20, "places": ["lawn"], "regrow": 1e6},
        senses={"sight": 50, "field_of_view": 360},
        brain={"start": "graze", "states": {"graze": state}},
    )
    sim = Simulation(scene)
    flight(sim, SCATTERED[:5], 30)
    assert len(sim.frame().food) == 0


# Goals in a soft world's margin, which begins 19.5 from its middle.

SOFT = {"plane": "xz", "edges": "soft"}


@pytest.mark.parametrize("kind", ["arrive", "go_to"])
@pytest.mark.parametrize("steering", [[], ["boundary"]])
def test_the_boundary_keeps_nobody_from_a_goal(kind, steering):
    goals = [[10, 0, 0], [0, 0, 24], [-29.5, 0, 0], [0, 0, -50]]
    keys = {"variables": dict.fromkeys(GOAL, 0), "world": SOFT}
    sim = alone_with([*steering, {"kind": kind, "target": GOAL}], 4, **keys)
    for name, values in zip(GOAL, np.transpose(goals), strict=True):
        sim.set_variable(name, values)
    assert_allclose(flight(sim, np.zeros((4, 3)), 20)[-1], [*goals[:3], [0, 0, -30]], atol=0.1)
    assert_at_rest(sim)


def test_the_boundary_acts_again_when_the_goal_is_gone():
    sim = alone_with([go_to(["27 / (time < 15)", 0, 0])], world=SOFT)
    path = flight(sim, [[0, 0, 0]], 18)[:, 0, 0]
    assert path[299] == pytest.approx(27, abs=0.05) and path[-1] < 20


def test_a_stroller_takes_a_route_through_the_margin():
    keys = {"obstacles": [box([0, 0, -4], [1, 1, 60])], "motion": {"max_speed": 1.4}}
    sim = alone_with([go_to([3, 0, 17], slowing=1)], world=SOFT, **keys)
    assert_allclose(flight(sim, [[-3, 0, 17]], 25)[-1], [[3, 0, 17]], atol=0.05)


def test_a_patrol_visits_waypoints_in_the_margin():
    points = [[28, 0, 0], [20, 0, 20]]
    keys = {"world": SOFT, "motion": {"max_speed": 3}}
    sim = alone_with([{"kind": "patrol", "waypoints": points}], **keys)
    assert visited(flight(sim, [[15, 0, 0]], 25)[:, 0], points, 1.7)[:3] == [0, 1, 0]


# Routes.


def test_a_route_goes_over_a_long_low_wall():
    sim = alone_with(
        [go_to([5, 2, 30], slowing=2)], obstacles=[GROUND, box([0, 2, 0], [1, 4, 120])]
    )
    path = flight(sim, [[-5, 2, 30]], 8)
    assert_allclose(path[-1], [[5, 2, 30]], atol=0.05)
    assert path_length(path) < 1.15 * (1 + 2 * np.hypot(4.5, 2))


@pytest.mark.parametrize(("radius", "fits"), [(0, True), (0.5, True), (0.62, False)])
def test_a_route_takes_a_door_only_if_the_body_fits(radius, fits):
    walls = [box([0, 0, sign * 4.05], [0.3, 1, 6.9]) for sign in (-1, 1)]  # 1.2 apart
    sim = alone_with([go_to([5, 0, -2])], obstacles=walls, world=LEVEL, motion={"radius": radius})
    path = flight(sim, [[-5, 0, 3]], 15)[:, 0]
    assert_allclose(path[-1], [5, 0, -2], atol=0.05)
    assert (abs(path[abs(path[:, 0]).argmin(), 2]) < 0.6) == fits


@pytest.mark.parametrize("offset", [0, 0.1, 0.3])
def test_solid_bodies_get_past_each_other_at_a_corner(offset):
    starts = np.array([[-1, 0, 3], [1, 0, 3 + offset]])
    keys = {"obstacles": [box([0, 0, 10], [0.2, 1, 20])], "motion": {"radius": 0.3}}
    sim = with_goals(starts[::-1], go_to(GOAL), world=LEVEL, **keys)
    assert_allclose(flight(sim, starts, 12)[-1], starts[::-1], atol=0.05)


def test_a_route_goes_the_long_way_round_a_world_that_wraps():
    world = {"plane": "xz", "edges": "wrap", "size": 40}
    sim = alone_with([go_to([4, 0, 3])], obstacles=[box([0, 0, 0], [1, 1, 50])], world=world)
    assert_allclose(flight(sim, [[-4, 0, 3]], 15)[-1], [[4, 0, 3]], atol=0.05)


def test_a_weak_goal_still_leads_through_a_narrow_door():
    walls = [box([0, 0, sign * 50.5], [0.3, 1, 100]) for sign in (-1, 1)]
    sim = alone_with([go_to([15, 0, -4], weight=0.5)], 10, obstacles=walls, world=LEVEL)
    assert_allclose(flight(sim, SCATTERED * [1, 0, 4], 40)[-1], [[15, 0, -4]] * 10, atol=0.1)


def test_a_flock_with_a_weak_goal_keeps_off_what_it_passes():
    sim = Simulation("obstacles")
    points = np.vstack([frame.position for frame in frames(sim, 100, every=12)][10:])
    from_wall = np.linalg.norm(np.maximum(abs(points - [4, -4.5, -9]) - [4.5, 4.5, 0.3], 0), axis=1)
    from_pillar = np.hypot(points[:, 0] + 9, points[:, 2] + 4) - 1.4
    assert np.mean((from_wall < 0.1) | ((from_pillar < 0.1) & (points[:, 1] < 7))) < 0.003


def test_a_route_winds_through_a_maze():
    walls = [box([3 * at - 12, 0, (-1) ** at], [0.2, 1, 10]) for at in range(9)]
    walls += [box([0, 0, sign * 6], [200, 1, 0.2]) for sign in (-1, 1)]
    sim = alone_with([go_to([15, 0, 0])], obstacles=walls, world=LEVEL)
    path = flight(sim, [[-15, 0, 0]], 30)
    assert_allclose(path[-1], [[15, 0, 0]], atol=0.05)
    assert path_length(path) < 1.15 * (8 * np.hypot(2.8, 8) + 2 * np.hypot(2.9, 4) + 9 * 0.2)


def test_an_orn_waits_at_a_gate_until_it_opens_and_seldom_plans(monkeypatch):
    plans, plan = [], routing.roadmap_of
    monkeypatch.setattr(routing, "roadmap_of", lambda *given: plans.append(1) or plan(*given))
    opening = [{"at": 0, "over": 10, "ease": "linear", "set": {"obstacles.1.centre": [5, 0, -1]}}]
    opening += [{"at": 10, "over": 1, "set": {"obstacles.1.centre": [5, 0, -6]}}]
    walls = pen()
    walls[1] = box([5, 0, 1], [1, 9, 13])
    sim = alone_with([go_to([0, 0, 0])], obstacles=walls, world=LEVEL, timeline=opening)
    path = flight(sim, [[15, 0, 0]], 22)
    assert_allclose(path[200], [[5.55, 0, 0]], atol=0.1)
    assert_allclose(path[-1], [[0, 0, 0]], atol=0.05)
    assert len(plans) < 30  # The gate moved in 660 ticks.


def as_mesh(tmp_path, boxes):
    """Boxes, as one obstacle in an OBJ file."""
    parts = [solids.box(each["centre"], np.divide(each["size"], 2)) for each in boxes]
    return {"shape": "mesh", "file": solids.write_obj(tmp_path / "boxes.obj", parts)}


@pytest.mark.parametrize("plane", ["xz", "none"])
def test_routes_round_a_mesh_are_as_short_and_end_as_near(tmp_path, plane):
    boxes = [*pen(), box([0, 4, 0], [11, 1, 11]), box([0, -4, 0], [11, 1, 11])]
    goals = [[9, 0, 1], [5.5, 0, -1], [2, 0, 1]]  # beyond it, on it and in it
    mesh, plain = (
        flight(
            with_goals(goals, go_to(GOAL), obstacles=obstacles, world={"plane": plane}),
            [[-12, 0, 2]] * 3,
            15,
        )
        for obstacles in ([as_mesh(tmp_path, boxes)], boxes)
    )
    assert_allclose(mesh[-1], [[9, 0, 1], [5.5, 0, -1], [5.5, 0, 1]], atol=0.15)
    assert (path_length(mesh) < 1.08 * path_length(plain)).all()


@pytest.mark.parametrize("kind", ["arrive", "go_to"])
def test_orns_rest_on_a_hill_over_a_goal_that_is_under_it(tmp_path, kind):
    x, z = np.meshgrid(*[np.linspace(-2, 2, 65)] * 2)
    Image.fromarray((255 * np.exp(-(x**2) - z**2)).astype(np.uint8)).save(tmp_path / "hill.png")
    hill = {"shape": "heightmap", "file": str(tmp_path / "hill.png"), "size": [40, 8, 40]}
    hill["centre"] = [0, 4, 0]
    sim = alone_with([{"kind": kind, "target": [8, 0, 0]}], 10, obstacles=[hill])
    ends = flight(sim, SCATTERED + np.array([0, 2, 0]), 25)[-1]
    assert_allclose(ends, [[8, 8 * np.exp(-0.64), 0]] * 10, atol=0.3)
    assert_at_rest(sim)


# Goals that cannot be reached.


@pytest.mark.parametrize("kind", ["arrive", "go_to"])
@pytest.mark.parametrize("radius", [0, 0.4])
@pytest.mark.parametrize(
    ("start", "goal", "wall", "outward"),
    [
        ([-20, 0, 2], [2, 0, 1], [5.5, 0, 1], [1, 0, 0]),
        ([-20, 0, 2], [1, 0, -4.7], [1, 0, -5.5], [0, 0, -1]),
        ([1, 0, 2], [-3, 0, -20], [-3, 0, -4.5], [0, 0, 1]),
    ],
)
def test_an_orn_rests_as_near_as_it_can_get(start, goal, wall, outward, radius, kind):
    steering = [{"kind": kind, "target": goal}]
    sim = alone_with(steering, obstacles=pen(), world=LEVEL, motion={"radius": radius})
    assert_allclose(flight(sim, [start], 20)[-1, 0], wall + np.multiply(outward, radius), atol=0.1)
    assert_at_rest(sim)


@pytest.mark.parametrize("kind", ["arrive", "go_to"])
def test_orns_rest_on_the_lid_of_a_closed_box(kind):
    obstacles = [GROUND, *pen(), box([0, 4, 0], [11, 1, 11])]
    sim = alone_with([{"kind": kind, "target": [1, 2.5, 0]}], 10, obstacles=obstacles)
    assert_allclose(flight(sim, SCATTERED, 20)[-1], [[1, 4.5, 0]] * 10, atol=0.1)
    assert_at_rest(sim)


# Patrols.


def test_a_patrol_skips_a_waypoint_that_is_walled_in_and_warns_once(caplog):
    points = [[-15, 0, 0], [0, 0, 0], [15, 0, 15]]
    sim = alone_with([{"kind": "patrol", "waypoints": points}], obstacles=pen(), world=LEVEL)
    assert visited(flight(sim, [[-20, 0, 2]], 30)[:, 0], points, 1.7)[:4] == [0, 2, 0, 2]
    assert caplog.text.count("skips its waypoint [0, 0, 0]") == 1


def test_a_patrol_that_can_reach_no_waypoint_comes_to_rest():
    patrol = {"kind": "patrol", "waypoints": [[1, 0, 0], [0, 0, 1]]}
    sim = alone_with([patrol], obstacles=pen(), world=LEVEL)
    flight(sim, [[-20, 0, 2]], 15)
    assert_at_rest(sim)


@pytest.mark.parametrize("turn_rate", [30, 60, 90, 180])
def test_a_slow_turner_comes_round_to_every_waypoint(turn_rate):
    points = [[0, 0, 0], [0, 0, 6], [20, 0, 6]]
    motion = {"mover": "constant", "turn_rate": turn_rate}
    sim = alone_with([{"kind": "patrol", "waypoints": points}], world=LEVEL, motion=motion)
    order = iter(visited(flight(sim, [[-15, 0, 0]], 20 + 2400 // turn_rate)[:, 0], points, 1.7))
    assert all(number in order for number in [0, 1, 2, 0, 1, 2])


def test_a_walker_visits_waypoints_that_are_over_its_head():
    points = np.array([[-8, 3, 0], [8, 3, 0]])
    patrol = {"kind": "patrol", "waypoints": points.tolist()}
    sim = alone_with([patrol], obstacles=[GROUND], motion={"mover": "walk"})
    assert visited(flight(sim, [[0, 0.2, 0]], 9)[:, 0], points * [1, 0, 1], 1.7) == [0, 1, 0]


SQUARE = [[15, 0, 15], [-15, 0, 15], [-15, 0, -15], [15, 0, -15]]


@pytest.mark.parametrize("plane", ["xz", "none"])
def test_a_flock_patrols_as_one(plane):
    world = {"plane": plane, "edges": "open", "size": 60}
    patrol = {"kind": "patrol", "waypoints": SQUARE}
    keys = {"roving": {"enabled": False}, "steering": [patrol]}
    seen = list(frames(Simulation(Scene(numB=100, numTribes=1, world=world, **keys)), 300, 12))
    corners = visited(np.array([frame.position.mean(axis=0) for frame in seen]), SQUARE, 5)
    assert corners[:10] == [0, 1, 2, 3, 0, 1, 2, 3, 0, 1]
    assert np.mean([np.linalg.norm(frame.heading.mean(axis=0)) for frame in seen]) > 0.9


def test_orns_without_cohesion_each_visit_every_waypoint():
    sim = alone_with([{"kind": "patrol", "waypoints": SQUARE}], 10, world=LEVEL)
    paths = flight(sim, SCATTERED * [3, 0, 5], 35)
    assert (np.linalg.norm(paths[:, :, None] - SQUARE, axis=3).min(axis=0) < 1.7).all()


# Corners.


@pytest.mark.parametrize("turn", [0, 25])
@pytest.mark.parametrize("kind", ["flee", "evade", "threat"])
def test_a_hunted_orn_gets_out_of_a_corner(kind, turn):
    angle = np.radians(turn)
    east, south = np.array([[np.cos(angle), 0, -np.sin(angle)], [np.sin(angle), 0, np.cos(angle)]])
    walls = [box((15 * east).tolist(), [31, 9, 1], rotation=turn)]
    walls += [box((15 * south).tolist(), [1, 9, 31], rotation=turn)]
    hunter = 4 * (east + south)
    steering = [] if kind == "threat" else [{"kind": kind, "target": hunter.tolist()}]
    sim = alone_with(steering, 5, obstacles=walls, world=LEVEL)
    if kind == "threat":
        sim.beckon(hunter, threat=True)
    starts = np.random.default_rng(0).uniform(0.6, 2, (5, 2)) @ [east, south]
    distances = np.linalg.norm(flight(sim, starts, 4) - hunter, axis=2)
    assert distances[-1].min() > 10 and distances.min() > 2


def test_an_orn_with_no_goal_is_not_held_in_a_corner():
    sim = alone_with(["cruise"], obstacles=pen(), world=LEVEL, motion={"max_force": 10})
    sim.place(position=[[4.4, 0, 4.4]], velocity=[[0.01, 0, 0.011]])
    assert np.linalg.norm(next(frames(sim, 1, 120)).position - [4.4, 0, 4.4]) > 2


# A goal for each Orn.


def test_thousands_of_orns_each_go_to_their_own_goal():
    assert arrivals("plane", 3, count=2000, seconds=15).mean() >= 0.99


def test_each_orn_patrols_its_own_waypoints_and_passes_over_one_with_no_value():
    points = [[0, 0, 0], ["10 * id - 10", 0, 12], ["9 / id", 0, -12]]
    keys = {"world": LEVEL, "obstacles": [box([0, 0, 6], [3, 1, 1])]}
    sim = alone_with([{"kind": "patrol", "waypoints": points}], 3, **keys)
    paths = flight(sim, [[-3, 0, 0]] * 3, 20)
    assert visited(paths[:, 0], [[0, 0, 0], [-10, 0, 12]], 1.7)[:4] == [0, 1, 0, 1]
    for orn in 1, 2:
        own = [[0, 0, 0], [10 * orn - 10, 0, 12], [9 / orn, 0, -12]]
        assert [each for each in visited(paths[:, orn], own, 1.7) if each][:3] == [1, 2, 1]
    with pytest.raises(SceneError, match=r"waypoints\.0\.2.*gaol"):
        alone_with([{"kind": "patrol", "waypoints": [[0, 0, "gaol"]]}])


def test_a_target_follows_its_expressions():
    orbit = {"kind": "orbit", "target": ["10 * id", 0, "-5"], "radius": 2, "thickness": 0.1}
    paths = flight(alone_with([orbit], 3, world=LEVEL), np.ones((3, 3)), 15)
    assert_allclose(
        np.linalg.norm(paths[-1] - [[0, 0, -5], [10, 0, -5], [20, 0, -5]], axis=1), 2, atol=0.3
    )
    seek = {"kind": "arrive", "target": ["min(time, 8)", 1, 2]}
    assert_allclose(
        flight(alone_with([seek], 3), np.ones((3, 3)), 20)[-1], [[8, 1, 2]] * 3, atol=0.01
    )


@pytest.mark.parametrize("part", ["1 / goal_x", "goal_x / goal_x", "1e30 * (1 - goal_x) + 1"])
def test_an_orn_whose_expression_has_no_value_has_no_target(part):
    sim = with_goals(
        [[0, 0, 0], [1, 0, 0]], go_to([part, 0, 0]), obstacles=[box([3, 0, 0], [1, 1, 1])]
    )
    assert_allclose(flight(sim, [[9, 0, 0]] * 2, 12)[-1], [[9, 0, 0], [1, 0, 0]], atol=0.05)


def test_the_names_in_a_target_are_checked_when_it_is_read(tmp_path):
    text = 'variables.goal_x = 0\nsteering = [{ kind = "go_to", target = [0, 0, "gaol_x"] }]'
    (path := tmp_path / "s.toml").write_text(text)
    with pytest.raises(SceneError, match=r'line 2: steering\.0\.target\.2.*mean "goal_x"'):
        load_scene(path)


def test_routes_are_the_same_after_a_snapshot_and_on_any_number_of_threads(tmp_path, monkeypatch):
    room = Room("space", 4)
    sim = room.simulation(*np.split(room.points(room.joined_cells(600, 0.5)), 2))
    sim.save(tmp_path / "start")
    monkeypatch.setattr(threads, "thread_count", lambda: 1)
    sim.step(50)
    sim.save(tmp_path / "midway")
    sim.step(150)
    monkeypatch.setattr(threads, "thread_count", lambda: 2)
    for name, ticks in (("start", 200), ("midway", 150)):
        again = Simulation.load(tmp_path / name)
        again.step(ticks)
        assert same(again.frame(), sim.frame())
