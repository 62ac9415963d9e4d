"""Solid bodies and moving obstacles, against brute force and hand-worked values."""

import numba
import numpy as np
import pytest

from orndroids import InputError, Scene, Simulation
from orndroids.orns.data import Data
from orndroids.simulation import step
from tests.simulation import crowds
from tests.simulation.crowds import least_gap, only
from tests.simulation.flocks import frames, same, speed
from tests.world.solids import box, write_obj

FLAT, GROUND = {"plane": "xz", "size": 30}, {"shape": "ground", "centre": [0, -2, 0]}
PRESS = only({"kind": "seek", "target": [0, 0, 0], "weight": 8}, reflexes=False)
IDLE = only(reflexes=False)


def solid(count, radius=0.5, motion=(), **keys):
    motion = {"radius": radius, **dict(motion)}
    return Simulation(Scene(numB=count, numTribes=1, motion=motion, **keys))


def gap_of(sim):
    scene = sim.scene
    period = scene.world.size if scene.world.edges == "wrap" else None
    return least_gap(sim.frame().position, sim.trait("motion", "radius"), period)


def from_box(points, centre, size):
    """Each point's distance from a box, or 0 inside it."""
    return np.linalg.norm(np.maximum(abs(points - centre) - np.divide(size, 2), 0), axis=1)


@pytest.fixture(params=["box", "mesh"])
def block(request, tmp_path):
    """Makes an obstacle of a size: a box, or the same as a mesh."""

    def make(size, **keys):
        if request.param == "box":
            return {"shape": "box", "size": size, **keys}
        file = write_obj(tmp_path / "block.obj", box((0, 0, 0), (1, 1, 1)))
        return {"shape": "mesh", "file": file, "size": size, **keys}

    return make


# Contacts.

CRUSHES = {
    "plane": {"world": FLAT},
    "upright": {"world": {"plane": "xy", "size": 30}},
    "space": {},
    "slow ticks": {"world": FLAT, "tick_rate": 4},
    "fast": {"world": FLAT, "motion": {"max_speed": 200, "max_force": 1e4}},
    "unequal": {"world": FLAT, "radius": {"uniform": [0.05, 1.2]}},
    "constant": {"world": FLAT, "motion": {"mover": "constant"}},
    "ground": {"obstacles": [GROUND], "motion": {"mover": "walk"}},
    "seam": {"world": {"edges": "wrap", "size": 8}, **only({"kind": "seek", "target": [4, 4, 4]})},
}


@pytest.mark.parametrize("name", CRUSHES)
def test_the_gap_holds_in_a_crush(name):
    sim = solid(120, **PRESS | CRUSHES[name])
    ticks = min(round(5 * sim.scene.tick_rate), 60 if name == "fast" else 240)
    gaps = [gap_of(sim), *(gap_of(sim) for _ in frames(sim, ticks))]
    assert 0.9 <= min(gaps) < 1
    assert speed(sim.frame()).max() <= sim.scene.motion.max_speed
    if name == "ground":  # Nobody is squeezed up onto the others.
        assert sim.frame().position[:, 1] == pytest.approx(-1.49, abs=0.01)


@pytest.mark.parametrize(("pace", "tick_rate"), [(3, 60), (300, 60), (5, 2)])
def test_two_that_meet_head_on_neither_pass_nor_bounce_much(pace, tick_rate):
    sim = solid(2, 0.5, {"max_speed": 400}, world={"edges": "open"}, tick_rate=tick_rate, **IDLE)
    sim.place(position=[[-3, 0, 0], [3, 0, 0]], velocity=[[pace, 0, 0], [-pace, 0, 0]])
    apart = [np.diff(frame.position[:, 0])[0] for frame in frames(sim, 90)]
    assert 0.9 <= min(apart) < 1.05 and speed(sim.frame()).max() < 0.15 * pace


def test_a_radius_goes_by_tribe_and_state_and_those_with_none_pass_through():
    small = {"steering": [{"kind": "seek"}], "transitions": [{"to": "big", "on": "grow"}]}
    states = {"small": small, "big": {"steering": [{"kind": "seek"}], "motion": {"radius": 0.8}}}
    tribes = [
        {"count": 60, "motion": {"radius": 0.3}, "brain": {"start": "small", "states": states}},
        {"count": 20, **only({"kind": "arrive"})},
    ]
    sim = Simulation(Scene(tribes=tribes, world=FLAT))
    frame = next(frames(sim, 1, 400))
    assert 0.9 <= least_gap(frame.position[frame.tribe == 0], 0.3) < 1
    assert np.linalg.norm(frame.position[frame.tribe == 1], axis=1).max() < 0.2
    sim.send("grow")
    for frame in frames(sim, 10):
        assert least_gap(frame.position[frame.tribe == 0], 0.8) >= 0.9


def test_a_radius_from_set_trait_or_the_timeline_is_solid():
    cue = {"at": 0.5, "over": 1, "set": {"motion.radius": 0.5}}
    ramped, given = solid(50, 0, timeline=[cue], **PRESS), solid(50, 0, **PRESS)
    given.set_trait("motion", "radius", np.linspace(0.2, 0.6, 50))
    for sim in ramped, given:
        sim.step(150)
        assert 0.9 <= gap_of(sim) < 1


def test_the_perched_are_not_shoved():
    sitters = {"count": 9, **only(on_update=["perch"])}
    pushers = {"count": 80, **PRESS}
    sim = Simulation(Scene(tribes=[sitters, pushers], world=FLAT, motion={"radius": 0.5}))
    start = sim.frame()
    assert min(gap_of(sim) for _ in frames(sim, 200)) >= 0.9
    moved = np.linalg.norm(sim.frame().position - start.position, axis=1)
    assert moved[start.tribe == 0].max() < 0.04 and np.median(moved) > 1


@pytest.mark.parametrize("tick_rate", [60, 5])
def test_bodies_keep_their_radius_from_an_obstacle(block, tick_rate):
    sim = solid(100, obstacles=[block([3, 3, 3])], tick_rate=tick_rate, **PRESS)
    for frame in [sim.frame(), *frames(sim, 2 * tick_rate)]:
        nearest = from_box(frame.position, 0, [3, 3, 3]).min()
        assert nearest > 0.495 and gap_of(sim) >= 0.9
    assert nearest < 0.505


@pytest.mark.parametrize(("width", "passes"), [(0.9, False), (1.1, True)])
def test_a_body_goes_only_through_a_gap_that_is_wider(width, passes):
    walls = [
        {"shape": "box", "centre": [0, 0, side * (5 + width / 2)], "size": [0.1, 1, 10]}
        for side in (-1, 1)
    ]
    seek = only({"kind": "seek", "target": [5, 0, 0]}, reflexes=False)
    sim = solid(1, obstacles=walls, world=FLAT, **seek)
    sim.place(position=[[-3, 0, 0.2]], velocity=[[0, 0, 0]])
    assert (next(frames(sim, 1, 120)).position[0, 0] > 0) == passes


def test_the_bits_are_the_same_on_any_threads_in_any_order_and_after_a_snapshot(tmp_path):
    keys = only({"kind": "seek"}, "avoid_collisions")
    sim = solid(9000, {"uniform": [0.6, 0.9]}, world={"plane": "xz", "edges": "open"}, **keys)
    sim.step(5)
    sim.save(tmp_path / "crowd.npz")
    shuffled, loaded = (Simulation.load(tmp_path / "crowd.npz") for _ in range(2))
    order = np.random.default_rng(0).permutation(9000)
    shuffled._change(lambda model, data: data.orns.keep(order))
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        loaded.step(10)
    finally:
        numba.set_num_threads(threads)
    sim.step(10)
    shuffled.step(10)
    assert gap_of(sim) < 1
    assert same(sim.frame(), loaded.frame()) and same(sim.frame(), shuffled.frame())


def test_a_scene_with_no_radius_looks_for_no_contacts(monkeypatch):
    def refuse(data: Data, before):
        raise AssertionError

    monkeypatch.setattr(step, "keep_apart", refuse)
    Simulation("default").step(2)
    with pytest.raises(AssertionError):
        solid(2).step()


# Placing.


@pytest.mark.parametrize("world", [{}, {"plane": "xz"}, {"edges": "wrap", "size": 20}], ids=str)
def test_starts_clicks_and_placings_leave_room(world):
    sim = solid(2000, world=world)
    assert gap_of(sim) >= 0.9
    sim.scatter()
    assert gap_of(sim) >= 0.9
    sim.place(position=np.zeros((2000, 3)))
    assert gap_of(sim) >= 0.9


def test_bodies_that_are_placed_apart_stay_where_they_are_put():
    points = np.indices((4, 4, 4)).reshape(3, -1).T.astype(np.float32)
    sim = solid(64)
    sim.place(position=points)
    assert np.array_equal(sim.frame().position, points)


def test_too_many_for_a_spawn_place_spill_out_of_it():
    tribes = [{"count": 300, "spawn": "nest", "motion": {"radius": 0.5}}]
    sim = Simulation(Scene(tribes=tribes, places={"nest": {"radius": 2}}, world=FLAT))
    assert gap_of(sim) >= 0.9 and np.linalg.norm(sim.frame().position, axis=1).max() < 15


@pytest.mark.parametrize("world", [{}, {"plane": "xz"}, {"edges": "wrap"}], ids=str)
@pytest.mark.parametrize(("count", "radius"), [(4, 31), (300, 4)])
def test_a_world_with_no_size_grows_to_hold_its_bodies(world, count, radius):
    sim = solid(count, radius, world=world)
    frame = next(frames(sim, 1, 5))
    period = sim.scene.stage.size if world.get("edges") else None
    assert least_gap(frame.position, radius, period) >= 0.9


@pytest.mark.parametrize("radius", [1e-45, 1e-38, 1e-20])
def test_a_vanishing_radius_does_no_harm(radius):
    sim = solid(60, radius, world=FLAT, obstacles=[{"shape": "box"}], **only("avoid_collisions"))
    sim.place(position=np.full((60, 3), 5), velocity=np.zeros((60, 3)))
    assert np.isfinite(next(frames(sim, 1, 3)).position).all()


def test_bodies_that_cannot_fit_are_refused():
    with pytest.raises(InputError, match=r"motion.radius: there is no room for 100,000 .* 0.5"):
        solid(100_000, world=FLAT)
    with pytest.raises(InputError, match="no room for 200 "):
        Simulation(crowds.room().changed({"motion.radius": 0.7}))


def test_a_newcomer_finds_room_and_moves_nobody():
    sim = solid(3, world=FLAT, **IDLE)
    points = np.array([[-2, 0, 0], [0, 0, 0], [2, 0, 0]], np.float32)
    sim.place(position=points)
    sim.spawn(sim.scene.all_tribes[0].name, position=points)
    assert gap_of(sim) >= 0.9 and np.array_equal(sim.frame().position[:3], points)


def test_births_leave_room_and_stop_when_the_world_is_full(caplog):
    life = {"birth_rate": 3, "maturity": 0, "birth_cost": 0}
    world = {"plane": "xz", "edges": "wrap", "size": 5}
    sim = solid(2, world=world, life=life, **only(on_update=["breed"]))
    assert min(gap_of(sim) for _ in frames(sim, 90)) >= 0.9
    assert 22 <= len(sim.frame().id) <= 35 and "no room" in caplog.text


def test_of_too_many_newcomers_those_that_fit_are_kept():
    world = {"plane": "xz", "edges": "wrap", "size": 8}
    litter = {"kind": "spawn", "tribe": "young", "count": 300}
    tribes = [{"count": 1, **only(on_enter=[litter])}, {"name": "young", "count": 0}]
    sim = Simulation(Scene(tribes=tribes, world=world, motion={"radius": 0.5}))
    sim.step(2)
    assert 30 <= len(sim.frame().id) <= 90 and gap_of(sim) >= 0.9


@pytest.mark.parametrize("radius", [0, 0.4])
def test_nobody_starts_in_overlapping_solids_or_under_a_sunken_one(radius):
    boxes = [((0, 0, 0), (10, 5, 10)), ((4, 1, 3), (7, 9, 3)), ((-6.2, 0, 0), (2, 9, 9))]
    obstacles = [GROUND, *({"shape": "box", "centre": at, "size": size} for at, size in boxes)]
    sim = solid(400, radius, obstacles=obstacles)
    for _ in range(4):
        position = sim.frame().position
        assert position[:, 1].min() > -2 + 0.95 * radius
        assert min(from_box(position, *each).min() for each in boxes) > 0.95 * radius
        sim.scatter()


# Moving obstacles.


def moving(key, to, at=0, over=2):
    return [{"at": at, "over": over, "ease": "linear", "set": {f"obstacles.{key}": to}}]


@pytest.mark.parametrize(("radius", "tick_rate"), [(0, 30), (0, 1), (0.3, 30)])
def test_a_thin_wall_sweeps_everyone_before_it(block, radius, tick_rate):
    sim = solid(
        100,
        radius,
        world={"plane": "xz", "size": 40, "edges": "open"},
        tick_rate=tick_rate,
        obstacles=[block([0.2, 9, 100], centre=[-15, 0, 0])],
        timeline=moving("0.centre", [15, 0, 0]),
    )
    for frame in frames(sim, 2 * tick_rate):
        assert frame.position[:, 0].min() > -15 + 15 * frame.time + 0.1 + 0.95 * radius
        assert not radius or gap_of(sim) >= 0.9


def test_a_turning_paddle_drives_orns_round(block):
    paddle = block([0.2, 4, 20])
    sim = solid(
        2,
        0,
        world=FLAT,
        obstacles=[paddle],
        timeline=moving("0.rotation", 80, over=0.2),
        motion={"max_speed": 0.01},
        **IDLE,
    )
    sim.place(position=[[1, 0, 5], [-1, 0, 5]])
    sim.step(12)
    (x, _, z), behind = sim.frame().position
    assert np.degrees(np.arctan2(x, z)) == pytest.approx(81, abs=1)
    assert behind == pytest.approx([-1, 0, 5], abs=0.01)


def test_a_growing_ball_pushes_orns_straight_out():
    sim = solid(
        50,
        0,
        {"max_speed": 0.01},
        obstacles=[{"radius": 0.1}],
        timeline=moving("0.radius", 7, over=0.1),
        **IDLE,
    )
    before = sim.frame().position
    distance = np.linalg.norm(before, axis=1, keepdims=True)
    expected = before / distance * np.maximum(distance, 7.02)
    assert next(frames(sim, 1, 6)).position == pytest.approx(expected, abs=0.1)


def test_an_obstacle_that_jumps_sweeps_nobody():
    wall = {"shape": "box", "size": [0.2, 9, 60], "centre": [-12, 0, 0]}
    cue = moving("0.centre", [12, 0, 0], at=0.1, over=0)
    sim = solid(20, 0, {"max_speed": 0.01}, world=FLAT, obstacles=[wall], timeline=cue, **IDLE)
    before = sim.frame().position
    assert next(frames(sim, 1, 12)).position == pytest.approx(before, abs=0.01)


@pytest.mark.parametrize("how", ["perch", "walk"])
def test_a_platform_carries_and_turns_those_who_stand_on_it(block, how):
    keys = only(on_update=["perch"]) if how == "perch" else IDLE
    sim = solid(
        3,
        0.3,
        {"mover": "walk" if how == "walk" else "force"},
        world={"size": 60},
        obstacles=[GROUND, block([8, 0.5, 8], centre=[0, 2, 0])],
        timeline=moving("1.centre", [10, -1, 0], 0.2, 0.5) + moving("1.rotation", 90, 0.2, 0.5),
        **keys,
    )
    sim.place(position=[[3, 2.56, 0], [0, 2.56, 2], [-3, -1.69, 0]], velocity=np.zeros((3, 3)))
    before = next(frames(sim, 1, 10))
    after = next(frames(sim, 1, 40))
    expected = [[10, -0.44, -3], [12, -0.44, 0], [-3, -1.69, 0]]
    assert after.position == pytest.approx(np.array(expected), abs=0.02)
    x, _, z = before.heading[0]
    assert after.heading[0, ::2] == pytest.approx([z, -x], abs=0.01)


# Crowds.


def test_two_step_aside_in_good_time_each_to_its_right():
    sim = solid(2, world={"edges": "open", "plane": "xz"}, **only("avoid_collisions"))
    sim.place(position=[[-8, 0, 0], [8, 0, 0]], velocity=[[4, 0, 0], [-4, 0, 0]])
    assert min(gap_of(sim) for _ in frames(sim, 240)) > 1
    (east, _, south), (west, _, north) = sim.frame().position
    assert east > 2 and west < -2 and south > 0.5 and north < -0.5


def test_a_hundred_swap_across_a_circle_sooner_than_rvo2_does():
    seconds, gap = crowds.swap(crowds.circle(100))
    assert seconds < 20 and gap >= 0.9


def test_a_swap_across_a_sphere():
    seconds, gap = crowds.swap(crowds.sphere(200))
    assert seconds < 20 and gap >= 0.9


@pytest.mark.parametrize("plane", ["xz", "none"])
def test_a_pile_comes_to_rest(plane):
    seconds, gap = crowds.pile(seconds=18, **{"world.plane": plane})
    assert seconds < 10 and gap >= 0.9


def test_everyone_leaves_by_a_narrow_door():
    seconds, flow, gap = crowds.leave(crowds.room(count=80), 60)
    assert seconds < 60 and 1.5 < flow < 5 and gap >= 0.9


@pytest.mark.slow
def test_the_door_clogs_on_at_most_one_seed_of_twenty():
    seconds, _, gaps = np.transpose([crowds.leave(crowds.room(seed)) for seed in range(20)])
    assert np.isfinite(seconds).sum() >= 19 and gaps.min() >= 0.9
