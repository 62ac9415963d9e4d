"""Our own flights as a tracker would give them: positions only, with noise."""

import numpy as np
from scipy.spatial import KDTree

from orndroids import Simulation

RULES = "separation", "alignment", "cohesion"


def weights(*values):
    return {f"{rule}.weight": value for rule, value in zip(RULES, values, strict=True)}


def noisy_rows(scene, seconds, every, skip=0):
    """Rows of time, id, tribe, x, y and z. The noise on each axis is 1% of the spacing."""
    sim, frames = Simulation(scene), []
    sim.step(round(skip * scene.tick_rate))
    for _ in range(round(seconds * scene.tick_rate / every)):
        frames.append(sim.frame())
        sim.step(every)
    last = frames[-1].position
    spacing = KDTree(last).query(last, 2)[0][:, 1].mean() if len(last) > 1 else 1
    rows = np.vstack([np.c_[np.full(len(f.id), f.time), f.id, f.tribe, f.position] for f in frames])
    rows[:, 3:] += np.random.default_rng(scene.seed).normal(0, spacing / 100, (len(rows), 3))
    return rows


def write(path, rows, header="time,id,tribe,x,y,z"):
    np.savetxt(path, rows, fmt="%.8g", delimiter=",", header=header, comments="")
    return path


def weight_errors(found, true):
    return [getattr(found, rule).weight / getattr(true, rule).weight - 1 for rule in RULES]
