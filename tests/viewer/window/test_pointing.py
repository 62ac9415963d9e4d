"""Where the cursor is in the world."""

import numpy as np
import pytest

from orndroids.render import Camera
from orndroids.scene import Scene
from orndroids.simulation import Simulation
from orndroids.viewer.window.pointing import distance_to, point_under
from orndroids.world.space import World

VIEW = Camera(np.array([0.0, 0, 40]), np.zeros(3)).view((0, 0, 800, 600))


@pytest.mark.parametrize(
    "shape",
    [
        {"shape": "sphere", "radius": 3},
        {"shape": "box", "size": (6, 2, 4), "rotation": (20, 50, -30)},
        {"shape": "cylinder", "radius": 2, "height": 5, "rotation": (60, 0, 20)},
        {"shape": "ground"},
    ],
)
def test_rays_meet_obstacles_where_the_flock_would(shape):
    scene, rng = Scene(obstacles=[shape | {"centre": (1, -1, 0)}]), np.random.default_rng(0)
    world, eye, steps = (
        World(scene.world, scene.stage, 1),
        np.array([3.0, 5, 9]),
        np.arange(0, 30, 0.005),
    )
    hits = 0
    for way in [*(rng.normal(0, 2, (60, 3)) - eye), np.array([0.0, 0, -1])]:
        way = way / np.linalg.norm(way)
        inside = world.clearance((eye + steps[:, None] * way).astype("f4")) <= 0
        expected = steps[inside.argmax()] if inside.any() else 30
        assert min(distance_to(*scene.stage.obstacles, eye, way), 30) == pytest.approx(
            expected, abs=0.01
        )
        hits += inside.any()
    assert 10 < hits < 61


@pytest.mark.parametrize(
    ("aim", "expected"),
    [
        ((5, 2, 15), (5, 2, 15)),  # an Orn
        ((-9, 0, 12), (-9, 0, 12)),  # a box, which hides an Orn
        ((3, -8, -15), (3, -8, -15)),  # the ground
        ((0, -8, -120), (0, -2, 0)),  # the ground far outside the world
        ((9, 9, 0), (9, 9, 0)),  # the sky
    ],
)
def test_the_cursor_is_on_what_is_under_it(aim, expected):
    obstacles = [{"shape": "ground", "centre": (0, -8, 0)}, {"shape": "box", "centre": (-9, 0, 10)}]
    sim = Simulation(Scene(numB=2, numTribes=1, world={"size": 50}, obstacles=obstacles))
    sim.place([(5, 2, 15), (-18, 0, -16)])
    point = point_under(sim.frame(), 0, VIEW, VIEW.project(aim)[:2], 20, 40)
    np.testing.assert_allclose(point, expected, atol=1e-3)
