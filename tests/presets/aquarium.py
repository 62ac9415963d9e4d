"""What a viewer in the middle of the aquarium sees: python -m tests.presets.aquarium"""

import numpy as np

from orndroids import Simulation, load_scene
from tests.simulation.flocks import frames


def on_each_wall(frame):
    """How many fish lie toward the right, left, top, bottom, rear and front of a cube."""
    axis = np.abs(frame.position).argmax(axis=1)
    return np.bincount(2 * axis + (frame.position[np.arange(len(axis)), axis] < 0), minlength=6)


if __name__ == "__main__":
    print("seed: the fewest fish on each wall in a minute, with a scatter halfway; the median")
    for seed in range(3):
        sim, counts = Simulation(load_scene("aquarium", seed=seed)), []
        for _ in range(2):
            counts += map(on_each_wall, frames(sim, 60, every=30))
            sim.scatter()
        print(f"{seed}: {np.min(counts, axis=0)}; {np.median(counts, axis=0)}", flush=True)
