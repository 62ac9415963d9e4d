"""A line of lattice pylons and their wires, as strokes, in metres from the ground."""

import numpy as np

from orndroids.render.plants import strokes_along
from orndroids.render.view import Array

# The tower's half width at each height, and the height and reach of its three pairs of arms.
_HEIGHTS = np.array([0, 8, 14.5, 20, 24, 27, 30.5, 34, 37.5, 41, 43.5, 47])
_HALF_WIDTHS = np.interp(_HEIGHTS, (0, 24, 43.5, 47), (4.6, 1.6, 0.8, 0.05))
_ARMS = (27, 7.5), (34, 9.5), (41, 6.5)
WIRE_RADIUS = 0.04  # of a bundle of them
_INSULATOR, _SAG = 3.2, 10.0


def power_line(start: Array, span: Array, towers: int) -> Array:
    """(N, 8) strokes of so many towers, the first at `start` and each a `span` from the last."""
    along = span / np.linalg.norm(span)
    turn = np.array([np.cross((0, 1, 0), along), (0, 1, 0), along])
    tower = _tower().reshape(-1, 4)
    tower[:, :3] = tower[:, :3] @ turn
    feet = start + span * np.arange(towers)[:, None]
    steel = (tower + np.insert(feet, 3, 0, axis=1)[:, None]).reshape(-1, 8)

    held = [(side * reach, height - _INSULATOR, 0) for height, reach in _ARMS for side in (-1, 1)]
    share = np.linspace(0, towers - 1, 14 * (towers - 1) + 1)[:, None]
    path = start + span * share - np.array([0, 4 * _SAG, 0]) * (share % 1) * (1 - share % 1)
    wires = path + (np.array([*held, (0, _HEIGHTS[-1], 0)]) @ turn)[:, None]
    return np.vstack([steel, strokes_along(wires, WIRE_RADIUS)])


def _tower() -> Array:
    """One tower, whose arms are along x."""
    square = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)])
    legs = square[:, None] * _HALF_WIDTHS[:, None] + np.outer(_HEIGHTS, (0, 1, 0))
    odd = (np.arange(len(_HEIGHTS)) % 2 == 1)[:, None]
    beside = np.roll(legs, 1, axis=0)
    zigzags = np.array([np.where(odd, legs, beside), np.where(odd, beside, legs)])
    parts = [strokes_along(legs, 0.13), strokes_along(zigzags, 0.055)]
    for height, reach in _ARMS:
        half = np.interp(height, _HEIGHTS, _HALF_WIDTHS)
        for side in -1, 1:
            tip = np.array([side * reach, height, 0])
            roots = [(side * half, height + rise, z) for rise in (0, 2.4) for z in (-half, half)]
            parts.append(strokes_along(np.array([(root, tip) for root in roots]), 0.08))
            parts.append(strokes_along(np.array([tip, tip - (0, _INSULATOR, 0)]), 0.13))
    return np.vstack(parts)
