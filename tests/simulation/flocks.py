"""Small scenes for tests, and measures of a flock that owe nothing to the product's own."""

from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from orndroids import Scene, Simulation
from orndroids.scene import RULES

NEAREST = Path(__file__).with_name("nearest.toml")  # No preset heeds its k nearest.
SIZES = [(25, 3), (500, 5), (500, 10), (5000, 5), (20_000, 5)]


def bare(count, tribes=1, /, **keys):
    """An open world with no limits to speak of, where only the rules named in `keys` act."""
    tables = {rule: {"enabled": rule in keys, **keys.pop(rule, {})} for rule in RULES}
    tables["motion"] = {"max_speed": 1e4, "max_force": 1e6, **keys.pop("motion", {})}
    tables["world"] = {"edges": "open", **keys.pop("world", {})}
    return Simulation(Scene(numB=count, numTribes=tribes, **tables, **keys))


def accelerations(sim, position, velocity=None):
    """What one tick does to the velocities of Orns placed just so."""
    position = np.array(position, float)
    sim.place(position=position, velocity=0 * position if velocity is None else velocity)
    before = sim.frame().velocity
    sim.step()
    return (sim.frame().velocity - before.astype(float)) * sim.scene.tick_rate


def frames(sim, count, every=1):
    for _ in range(count):
        sim.step(every)
        yield sim.frame()


def speed(frame):
    return np.linalg.norm(frame.velocity.astype(float), axis=1)


def same(one, other):
    names = ("position", "velocity", "heading", "tribe", "id", "state", "food")
    return all(np.array_equal(getattr(one, name), getattr(other, name)) for name in names)


def quality(frame):
    """Polarization within tribes, purity, first percentile over median spacing, and the median."""
    distance, index = (part[:, 1] for part in cKDTree(frame.position).query(frame.position, 2))
    tribes = [frame.heading[frame.tribe == tribe] for tribe in np.unique(frame.tribe)]
    median = np.median(distance)
    return (
        np.mean([np.linalg.norm(headings.mean(axis=0)) for headings in tribes]),
        np.mean(frame.tribe[index] == frame.tribe),
        np.percentile(distance, 1) / median,
        median,
    )


def settled_quality(sim):
    """`quality` averaged over seconds 30 to 40 from now."""
    sim.step(1800)
    return np.mean([quality(frame) for frame in frames(sim, 10, every=60)], axis=0)


def is_good(polarization, purity, spacing, median):
    return polarization >= 0.9 and purity >= 0.95 and spacing >= 1 / 3
