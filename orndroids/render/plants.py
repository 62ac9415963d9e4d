"""Outlines of winter trees and of reeds, as strokes in a square from (-0.5, 0) to (0.5, 1).

A stroke is a row of two ends, each an x, y, z and a radius.
"""

import numpy as np
from numpy.random import Generator

from orndroids.render.view import Array


def strokes_along(points: Array, radius: Array | float) -> Array:
    """(N, 8) strokes that join (…, K, 3) points into lines, with a radius at each point."""
    ends = np.concatenate(
        [points, np.zeros_like(points[..., :1]) + np.asarray(radius)[..., None]], -1
    )
    return np.concatenate([ends[..., :-1, :], ends[..., 1:, :]], axis=-1).reshape(-1, 8)


def tree(rng: Generator, trunk: float, spread: float, lift: float, levels: int = 9) -> Array:
    """A bare tree. Boughs fork by about `spread` radians, and `lift` bends them to the sky."""
    tips, heading = np.zeros((1, 3)), np.array([[0.0, 1.0, 0.0]])
    length, radius, strokes = np.array([[trunk]]), 0.019, []
    leader = rng.uniform(1, 1.6)  # how much the middle outgrows the sides
    for level, forks in enumerate((5, 3, 3, 3, 2, 2, 3, 2, 0)[:levels]):
        ends = tips + heading * length
        thinner = max(0.6 * radius, 0.0004)
        strokes.append(strokes_along(np.stack([tips, ends], 1), np.array([radius, 1.2 * thinner])))
        # One fork carries on from the end, and the others leave on the way there.
        turn = np.arange(forks)
        share = np.where(turn > 0, rng.uniform(0.45, 1, (len(tips), forks)), 1)
        tips = (tips[:, None] + (ends - tips)[:, None] * share[..., None]).reshape(-1, 3)
        bend = rng.normal(size=tips.shape)
        if not level:  # The main boughs go to all sides, or the tree would be lopsided.
            bend = 0.3 * bend + np.outer((0, -2.4, 2.4, -0.9, 0.9), (1, 0, 0))
        heading = heading.repeat(forks, axis=0) + spread * bend + (0, lift, 0)
        heading /= np.linalg.norm(heading, axis=1, keepdims=True)
        length = 0.3 * 0.74**level * rng.uniform(0.65, 1.25, (len(tips), 1))
        length[:: max(forks, 1)] *= leader if level < 3 else 1
        radius = thinner
    return _fitted(np.vstack(strokes))


def thicket(rng: Generator) -> Array:
    """Scrub and young trees, too dense to see through near the ground."""
    bushes = []
    for x in rng.uniform(-0.4, 0.4, 18):
        bush = tree(rng, 0.02, 0.7, 0.2, levels=7) * rng.uniform(0.08, 0.3) * (1 - 3 * x**2)
        bushes.append(bush + np.tile([x, 0, 0, 0.0004], 2))
    return _fitted(np.vstack(bushes))


def reed_bed(rng: Generator) -> Array:
    """Many clumps of reeds side by side."""
    clumps = [
        reeds(rng, 30) * 0.2 * (1 - 2 * x**2) + np.tile([x, 0, 0, 0.0002], 2)
        for x in np.linspace(-0.42, 0.42, 20)
    ]
    return _fitted(np.vstack(clumps))


def reeds(rng: Generator, stems: int) -> Array:
    """A clump of reeds, with their leaves and plumes blown to one side."""
    foot = rng.triangular(-0.42, 0, 0.34, (stems, 1))
    height = 0.9 * (1 - 0.55 * rng.random((stems, 1)) ** 0.6) * (1 - foot**2)
    lean = rng.normal(0.04, 0.045, (stems, 1))

    def stem(share: Array) -> Array:
        x = foot + lean * height * share * (0.5 + share)
        return np.stack([x, height * share, 0 * x], axis=-1)

    def blades(roots: Array, angle: float, droop: float, length: float, radius: float) -> Array:
        angles = rng.normal(angle, 0.3, (len(roots), 1)) + droop * np.arange(4)
        steps = np.stack([np.sin(angles), np.cos(angles), 0 * angles], axis=-1)
        steps *= length / 3 * rng.uniform(0.6, 1.2, (len(roots), 1, 1))
        steps[:, 0] = roots
        return strokes_along(steps.cumsum(axis=1), radius * np.array([0.5, 1, 0.7, 0.1]))

    stalks = strokes_along(stem(np.linspace(0, 1, 6)), np.linspace(0.0019, 0.0007, 6))
    leaves = blades(
        stem(rng.uniform(0.15, 0.85, (stems, 3))).reshape(-1, 3), 0.3, 0.2, 0.09, 0.0016
    )
    plumes = blades(stem(rng.uniform(0.95, 1, (stems, 7))).reshape(-1, 3), 0.1, 0.3, 0.05, 0.0013)
    return _fitted(np.vstack([stalks, leaves, plumes]))


def _fitted(strokes: Array) -> Array:
    """Flattened, and scaled about the foot to fit the square with a margin."""
    reach = max(2 * np.abs(strokes[:, 4]).max(), strokes[:, 5].max())
    return strokes * np.tile([1, 1, 0, 1], 2) * 0.94 / reach
