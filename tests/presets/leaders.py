"""How well groups of `informed-leaders` find their way, with many groups in one flight."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from orndroids import Simulation, load_scene

STEPS, LAST = 1000, 50
SENSED = 6  # the preset's radius


def journeys(size, informed, seed, steps=STEPS):
    """Each group's accuracy, and whether it is still whole. `informed` has a count for each.

    Accuracy is the cosine between the preferred direction and its centre's last steps.
    """
    total, groups = size * len(informed), np.arange(len(informed))
    changes = {"numB": total, "tribes.1.count": int(np.sum(informed))}
    sim = Simulation(load_scene("informed-leaders", seed=seed, **changes))
    group = np.empty(total, int)
    group[sim.frame().tribe == 0] = np.repeat(groups, size - np.array(informed))
    group[sim.frame().tribe == 1] = np.repeat(groups, informed)

    # Each starts in a disc with a unit of area for each Orn, too far from the others ever to meet.
    random, side = np.random.default_rng(seed), int(len(informed) ** 0.5) + 1
    where, way = np.exp(2j * np.pi * random.random((2, total)))
    where *= np.sqrt(random.random(total) * size / np.pi)
    where += (group % side + 1j * (group // side)) * (0.4 * steps + 50)
    sim.place(*(np.column_stack([z.real, 0 * z.real, z.imag]) for z in (where, way)))
    sim.step(steps - LAST)
    before = sim.frame().position
    sim.step(LAST)
    after = sim.frame().position

    east, south = (np.bincount(group, (after - before)[:, axis]) for axis in (0, 2))
    tree = KDTree(after)
    links = tree.sparse_distance_matrix(tree, SENSED, output_type="coo_matrix")
    part = connected_components(links)[1]
    whole = np.array([len(set(part[group == each])) == 1 for each in groups])
    return east / np.hypot(east, south), whole


def curve(size, informed, seed):
    """(2, counts) the mean accuracy and the share still whole, with small groups repeated."""
    repeats = max(60 // size, 1)
    found = journeys(size, np.repeat(informed, repeats), seed)
    return np.reshape(found, (2, -1, repeats)).mean(axis=2)
