"""How lively tribes are, by measures that do not depend on their size."""

from itertools import pairwise

import numpy as np

from orndroids import Simulation, load_scene
from tests.simulation.flocks import frames

NAMES = ("elongation", "reshaping", "turning", "travel")
_EVERY = 30  # ticks, which is half a second


def liveliness(sim, seconds=20):
    """Means over tribes and time, from now on.

    Elongation is the longest principal axis over the shortest. Reshaping is the change in the
    covariance of position, over its size, each second. Turning is in degrees a second. Travel is
    in the tribe's own widths a second, a width being twice its root mean square radius.
    """
    moments = [_moments(frame) for frame in frames(sim, seconds * 60 // _EVERY, _EVERY)]
    rows, rate = [], 60 / _EVERY
    for before, after in pairwise(moments):
        for (centre, heading, spread), (moved, turned, reshaped) in zip(before, after, strict=True):
            axes = np.sqrt(np.linalg.eigvalsh(spread))
            rows.append(
                (
                    axes[-1] / axes[0],
                    rate * np.linalg.norm(reshaped - spread) / np.linalg.norm(spread),
                    rate * np.degrees(np.arccos(np.clip(heading @ turned, -1, 1))),
                    rate * np.linalg.norm(moved - centre) / (2 * np.linalg.norm(axes)),
                )
            )
    return np.mean(rows, axis=0)


def at_count(count):
    """The default scene's liveliness over seconds 15 to 35."""
    sim = Simulation(load_scene(numB=count))
    sim.step(900)
    return liveliness(sim)


def _moments(frame):
    moments = []
    for tribe in np.unique(frame.tribe):
        position = frame.position[frame.tribe == tribe].astype(float)
        velocity = frame.velocity[frame.tribe == tribe].mean(axis=0, dtype=float)
        heading = velocity / np.linalg.norm(velocity)
        moments.append((position.mean(axis=0), heading, np.cov(position.T)))
    return moments
