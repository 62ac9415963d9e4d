"""Mesh obstacles and height maps, against exact shapes and brute force."""

import numpy as np
import pytest

from orndroids import Scene, Simulation
from orndroids.world.space import World
from tests.world.solids import DEPTH, INNER, arch, box, hills, in_arch, write_hills, write_obj

pytest.importorskip("trimesh")

STANDING = 0.16 * 1.2 + 0.03  # the height of a standing Orn's middle
GROUND = {"shape": "ground"}
RECKLESS = {  # At full speed, and with no attempt to avoid anything.
    "brain": "blind",
    "brains": {"blind": {"start": "on", "states": {"on": {"reflexes": False, "steering": []}}}},
}
HILLS = {"shape": "heightmap", "size": [40, 6, 40], "centre": [0, -3, 0]}


def untidy(quads):
    """With faces flipped at random, and one collapsed to a line."""
    flipped = np.random.default_rng(1).random(len(quads)) < 0.3
    return [*np.where(flipped[:, None, None], quads[:, ::-1], quads), quads[0][[0, 1, 1, 0]]]


ARCHES = {
    "tidy": arch(),
    "no feet": arch(feet=False),
    "inside out": arch()[:, ::-1],
    "doubled": np.concatenate([arch(), arch()]),
    "overlapping": np.concatenate([arch(), box((6.2, 3, 0), (1, 2, 1.5))]),
    "flipped": untidy(arch()),
}


@pytest.fixture
def mesh(tmp_path):
    def make(quads, **keys):
        return {"shape": "mesh", "file": write_obj(tmp_path / "mesh.obj", quads), **keys}

    return make


def world_of(*obstacles, **world):
    scene = Scene(obstacles=obstacles, world={"size": 60} | world)
    return World(scene.world, scene.stage, 1 / 60)


def flight(sim, ticks):
    """(ticks + 1, N, 3) everyone's positions."""
    return np.array(
        [sim.frame().position, *(sim.step() or sim.frame().position for _ in range(ticks))]
    )


def scattered(count, low=(-9, 0.01, -4), high=(9, 15, 4)):
    return np.random.default_rng(0).uniform(low, high, (count, 3)).astype("f4")


def ground_under(points):
    return 6 * hills(points[..., 0] / 20, points[..., 2] / 20) - 6


def test_distances_and_rays_are_those_of_a_box(mesh):
    keys = {"centre": [1, 2, -1], "rotation": [20, 40, 10], "size": [9, 3, 5]}
    exact, meshed = world_of({"shape": "box", **keys}), world_of(mesh(box(0, (1, 1, 1)), **keys))
    points, ways = scattered(3000, -9, 9), np.random.default_rng(1).normal(size=(3000, 3))
    true, found = exact.clearance(points), meshed.clearance(points)
    assert found[abs(true) < 2] == pytest.approx(true[abs(true) < 2], abs=1e-4)
    assert (found[true > 2] <= true[true > 2] + 1e-4).all()
    assert (found[true > 2] >= 2).all()
    points, ways = points[true > 0.01], ways[true > 0.01]
    assert meshed.cast(points, ways) == pytest.approx(exact.cast(points, ways), abs=0.02)


def test_no_ray_slips_between_faces(mesh):
    quads = arch()
    aims = np.vstack(
        [*quads, *(quads + quads[:, [1, 2, 3, 0]]) / 2, *(quads + quads[:, [2, 3, 0, 1]]) / 2]
    )
    origins = np.broadcast_to(np.float32([6.2, 3, 0.3]), aims.shape)
    assert np.isfinite(world_of(mesh(quads)).cast(origins, aims - origins)).all()


@pytest.mark.parametrize("name", ARCHES)
def test_inside_is_the_stone_however_the_mesh_was_saved(mesh, name):
    points = scattered(4000)
    inside = world_of(mesh(ARCHES[name])).clearance(points) < 0
    assert inside[in_arch(points)].all()
    assert inside[~in_arch(points)].mean() <= (0.005 if name == "flipped" else 0)


@pytest.mark.parametrize(("name", "speed"), [("tidy", 300), ("no feet", 40), ("flipped", 8)])
def test_no_orn_is_ever_in_the_stone(mesh, name, speed):
    sim = Simulation(
        Scene(
            numB=300,
            obstacles=[mesh(ARCHES[name]), GROUND],
            world={"size": 30},
            motion={"max_speed": speed},
            **RECKLESS,
        )
    )
    tracks = flight(sim, 120)
    halfway = (tracks[1:] + tracks[:-1]) / 2
    assert not in_arch(np.vstack([*tracks, *halfway])).any()
    assert tracks[..., 1].min() >= 0
    assert np.linalg.norm(tracks[-1] - tracks[-2], axis=1).mean() > 0.3 * speed / 60


@pytest.mark.parametrize(
    "world", [{}, {"plane": "xz"}, {"plane": "xy"}, {"edges": "wrap"}], ids=str
)
def test_a_wall_of_no_thickness_stops_the_fastest(mesh, world):
    walls = [[(x, -20, -20), (x, 20, -20), (x, 20, 20), (x, -20, 20)] for x in (-3, 3)]
    keys = {"numB": 200, "motion": {"max_speed": 400}, "world": {"size": 30} | world}
    x = flight(Simulation(Scene(obstacles=[mesh(walls)], **keys, **RECKLESS)), 60)[..., 0]
    assert 0.1 < (abs(x[0]) < 3).mean() < 0.9
    assert ((abs(x) < 3) == (abs(x[0]) < 3)).all()


def test_missing_faces_are_no_way_in_unless_the_mesh_is_hollow(mesh):
    room = box((0, 0, 0), (5, 5, 5))
    room[0] = (-5, -5, -5), (-5, -5, 5), (-5, 1, 5), (-5, 1, -5)  # open along the top of one side
    keys = {"numB": 200, "world": {"size": 24}, "motion": {"max_speed": 30}, **RECKLESS}
    solid, hollow = (
        flight(Simulation(Scene(obstacles=[mesh(room, hollow=each)], **keys)), 90)
        for each in (False, True)
    )
    deep = [((abs(t) < 5).all(axis=2) & (t[..., 0] > 0)).sum(axis=1) for t in (solid, hollow)]
    assert deep[0].max() == 0
    assert deep[1].min() > 10


def test_a_mesh_that_arrives_or_moves_pushes_orns_aside(mesh):
    sim = Simulation(Scene(numB=300, world={"size": 30}, **RECKLESS))
    assert in_arch(sim.frame().position).any()
    sim.apply(sim.scene.changed({"obstacles": [mesh(arch())]}))
    assert not in_arch(sim.frame().position).any()
    sim.apply(
        sim.scene.changed(
            {"timeline": [{"at": 0, "over": 0.2, "set": {"obstacles.0.centre": [0, 0, 4]}}]}
        )
    )
    sim.step(15)
    assert not in_arch(sim.frame().position - (0, 0, 4)).any()


@pytest.mark.parametrize("mover", ["force", "walk"])
def test_orns_go_through_the_arch_and_round_its_legs(mesh, mover):
    patrol = {"kind": "patrol", "waypoints": [[0, 1, 9], [6, 1, -6], [6, 1, 6], [0, 1, -9]]}
    sim = Simulation(
        Scene(
            numB=12,
            numTribes=1,
            obstacles=[mesh(arch()), GROUND],
            world={"size": 40},
            motion={"mover": mover},
            brain="round",
            brains={"round": {"start": "on", "states": {"on": {"steering": [patrol]}}}},
        )
    )
    tracks = flight(sim, 600)
    assert not in_arch(np.vstack(tracks)).any()
    crossed = np.diff(np.sign(tracks[..., 2]), axis=0) != 0
    assert (crossed.sum(axis=0) >= 2).mean() > 0.8
    assert (crossed & (abs(tracks[1:, :, 0]) < INNER) & (tracks[1:, :, 1] < 10)).sum() >= 12


def test_a_route_finds_a_window_in_a_wall(mesh):
    frame = [((0, 16, 0), (30, 8, 0.2)), ((0, -10, 0), (30, 14, 0.2))]
    frame += [((-11, 6, 0), (19, 2, 0.2)), ((21, 6, 0), (9, 2, 0.2))]
    go = {"kind": "go_to", "target": [-6, -4, -6]}
    sim = Simulation(
        Scene(
            numB=1,
            numTribes=1,
            obstacles=[mesh(np.concatenate([box(*part) for part in frame]))],
            world={"size": 40},
            brain="go",
            brains={"go": {"start": "on", "states": {"on": {"steering": [go]}}}},
        )
    )
    sim.place([[-6, -4, 6]], [[0, 0, 0]])
    sim.step(720)
    assert sim.frame().position[0] == pytest.approx((-6, -4, -6), abs=1)


def test_orns_perch_on_top_of_the_arch(mesh):
    states = {
        "landing": {
            "steering": [{"kind": "land", "on": "obstacles"}],
            "transitions": [{"to": "perched", "when": "grounded and y > 9"}],
        },
        "perched": {"on_update": ["perch"]},
    }
    brains = {"percher": {"start": "landing", "states": states}}
    keys = {"numB": 30, "world": {"size": 44}, "brain": "percher", "brains": brains}
    sim = Simulation(Scene(obstacles=[mesh(arch()), GROUND], **keys))
    sim.step(720)
    frame = sim.frame()
    perched = frame.position[~frame.velocity.any(axis=1)]
    assert len(perched) >= 27
    assert (abs(perched[:, 2]) < DEPTH).all()
    assert not in_arch(perched - (0, STANDING - 0.01, 0)).any()
    assert in_arch(perched - (0, STANDING + 0.01, 0)).all(), (
        "they stand on the stone, and not above it"
    )


def test_stone_hides_a_light_and_the_opening_does_not(mesh):
    lights = [{"position": [0, 3, -9]}]
    sim = Simulation(
        Scene(numB=2, numTribes=1, obstacles=[mesh(arch())], lights=lights, world={"size": 60})
    )
    sim.place([[0, 3, 9], [12.5, 3, 9]], np.zeros((2, 3)))
    readings = [sim.watch(orn) or sim.inspect().senses["light"] for orn in (0, 1)]
    assert readings == pytest.approx([36 / (36 + 18**2), 0])


@pytest.mark.parametrize(("dtype", "steps"), [(np.uint8, 255), (np.uint16, 65535)])
def test_a_height_map_has_its_pictures_heights(tmp_path, dtype, steps):
    world = world_of(HILLS | {"file": write_hills(tmp_path / "hills.png", 33, dtype)})
    z, x = np.meshgrid(*[np.linspace(-20, 20, 33)[1:-1]] * 2)
    points = np.column_stack([x.ravel(), np.ones(x.size), z.ravel()]).astype("f4")
    assert 1 - world.altitude(points) == pytest.approx(ground_under(points), abs=3.1 / steps + 1e-5)
    assert world.altitude(np.float32([[25, 0, 0]])) == pytest.approx(6), "ground lies at its foot"


@pytest.mark.parametrize("speed", [3, 15])
def test_walkers_keep_to_the_terrain(tmp_path, speed):
    terrain = HILLS | {"file": write_hills(tmp_path / "hills.png")}
    motion = {"mover": "walk", "max_speed": speed}
    sim = Simulation(Scene(numB=40, obstacles=[terrain], world={"size": 36}, motion=motion))
    sim.step(90)
    tracks = flight(sim, 120)
    standing = tracks[..., 1] - ground_under(tracks)
    assert standing.min() > 0
    assert (abs(standing - STANDING) < 0.02).mean() > 0.98
    assert np.ptp(tracks[..., 1], axis=0).mean() > 0.3


def test_a_flat_world_tells_a_fence_from_a_block(mesh):
    quads, points = box((0, 2, 0), (5, 2, 5)), np.float32([[4, 0, 0], [6, 0, 0]])
    assert world_of(mesh(quads), plane="xz").clearance(points) == pytest.approx([-1, 1])
    assert world_of(mesh(quads[[0, 1, 4, 5]]), plane="xz").clearance(points) == pytest.approx(
        [1, 1]
    )


@pytest.mark.parametrize("plane", ["none", "xy"])
def test_orns_that_wrap_do_not_come_out_inside_a_hill(tmp_path, plane):
    terrain = HILLS | {"file": write_hills(tmp_path / "hills.png")}
    world, motion = (
        {"size": 24, "edges": "wrap", "start": "uniform", "plane": plane},
        {"max_speed": 30},
    )
    scene = Scene(numB=300, obstacles=[terrain], world=world, motion=motion, **RECKLESS)
    tracks = flight(Simulation(scene), 90)
    assert not ((tracks[..., 1] < ground_under(tracks) - 0.02) & (tracks[..., 1] > -6)).any()
