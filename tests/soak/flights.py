"""A preset flown for a long time with no window."""

import os
import time

import numpy as np

from orndroids import Simulation, load_scene
from tests.soak.memory import growth, resident_megabytes

CHECKS = 100


def soak_flight(preset: str, ticks: int, seed: int) -> list[str]:
    """The faults found: a leak, or an Orn that is not finite, too fast or out of the world."""
    sim, memory, start = Simulation(load_scene(preset, seed=seed)), [], time.perf_counter()
    for check in range(1, CHECKS + 1):
        sim.step(ticks * check // CHECKS - sim.tick)
        frame = sim.frame()
        limits = np.array([tribe.max_speed for tribe in frame.stage.tribes])[frame.tribe]
        # A NaN fails both comparisons.
        if not (np.linalg.norm(frame.velocity, axis=1) <= limits * (1 + 1e-5)).all():
            return [f"{preset}: an Orn is over its speed limit at tick {sim.tick}"]
        if not (np.linalg.norm(frame.position, axis=1) <= frame.stage.size / 2 * (1 + 1e-5)).all():
            return [f"{preset}: an Orn is out of the world at tick {sim.tick}"]
        memory.append(resident_megabytes(os.getpid()))
    sizes = np.bincount(frame.tribe, minlength=len(frame.stage.tribes)).tolist()
    print(f"{preset}: {sim.tick:,} ticks in {time.perf_counter() - start:.0f} s; tribes of {sizes}")
    return growth(f"{preset}'s megabytes", memory[CHECKS // 5], memory[-1], 5)
