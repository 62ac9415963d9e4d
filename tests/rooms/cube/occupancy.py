"""How often each of the Cube's walls has Orns on it: python -m tests.rooms.cube.occupancy"""

import numpy as np

from orndroids import Simulation, load_scene
from orndroids.base.look import Room
from orndroids.rooms.cube.navigator import Navigator
from orndroids.rooms.cube.projection import wall_views
from orndroids.rooms.walls import load_layout
from tests.simulation.flocks import frames

CUBE = load_layout("cube")


def occupancy(count, seed, seconds=120):
    """Each wall's share of the default scene's time, seen twice a second, scattered halfway."""
    sim, navigator = (
        Simulation(load_scene("default", seed=seed, numB=count)),
        Navigator(CUBE, Room()),
    )
    placed, seen = [(wall, (0, 0, 1, 1)) for wall in CUBE.walls], []
    navigator.follow(sim.frame(), 0)
    sim.visit(navigator.camera.eye, Room().head_radius / navigator.transform.scale)
    for _ in range(2):
        for frame in frames(sim, seconds, every=30):
            views = wall_views(CUBE, placed, navigator.packet(frame, navigator.camera))
            x, y, depth = np.transpose([view.project(frame.position) for view in views])
            seen.append(((depth > 0) & (abs(x - 0.5) < 0.5) & (abs(y - 0.5) < 0.5)).any(axis=0))
        sim.scatter()
    return np.mean(seen, axis=0)


if __name__ == "__main__":
    print("Orns:", *(wall.name for wall in CUBE.walls), "; the front wall's worst seed")
    for count, seeds in (25, 6), (400, 6), (5000, 2):
        shares = 100 * np.array([occupancy(count, seed) for seed in range(seeds)])
        print(
            f"{count}:", *shares.mean(axis=0).round(), ";", shares[:, 0].min().round(), flush=True
        )
