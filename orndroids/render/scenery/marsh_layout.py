"""Where things are in the marsh, in metres: a lake round the origin, reeds, woods and pylons.

Plants and pylons are made of strokes. A stroke is a row of two ends, each an x, y, z and a radius.
"""

import numpy as np
from numpy.random import Generator

from orndroids.render.camera.view import Array

# The tower's half width at each height, and the height and reach of its three pairs of arms.
_HEIGHTS = np.array([0, 8, 14.5, 20, 24, 27, 30.5, 34, 37.5, 41, 43.5, 47])
_HALF_WIDTHS = np.interp(_HEIGHTS, (0, 24, 43.5, 47), (4.6, 1.6, 0.8, 0.05))
_ARMS = (27, 7.5), (34, 9.5), (41, 6.5)
WIRE_RADIUS = 0.04  # of a bundle of them
_INSULATOR, _SAG = 3.2, 10.0  # how far a wire hangs under its arm, and lower still at mid-span

# The numbers of the plants' pictures, which lie side by side in one texture.
_TREES, _THICKETS, _REEDS, _REED_BEDS = range(6), range(6, 8), range(8, 11), range(11, 12)
_MAP_PIXELS = 256


class MarshLayout:
    """The lake is wide enough to hold a spectator who stands `standing` from the origin."""

    def __init__(self, standing: float) -> None:
        self._standing, self._shore = standing, standing + 150
        self.map_reach = 1.3 * self._shore
        steps = np.linspace(-1, 1, _MAP_PIXELS) * self.map_reach
        out = np.hypot(steps[:, None], steps)
        bank = np.maximum(out - self._shore + 45, 0) / 22
        open_water = np.exp(-(((out - standing) / 60) ** 2))
        # By z and x, and above 0 on land.
        self.land = tiling_noise(_MAP_PIXELS, 1.05, 3) - 2.2 + 1.3 * bank - 2 * open_water

    def cards(self) -> Array:
        """(N, 5) x, z, stretch, height and picture of each plant. A stretch may be negative."""
        rng, shore = np.random.default_rng(2), self._shore
        rows = [self._reed_beds(rng), self._foreground(rng)]
        for radius, gap in (shore + 45, 8), (shore + 380, 12):
            rows.append(_cards(rng, _belt(rng, radius, 30, gap, -0.15), _TREES, 7, 23))
            rows.append(_cards(rng, _belt(rng, radius, 25, 14, -0.8), _THICKETS, 5, 11))
        for radius, height in (shore + 1200, 24), (shore + 3000, 42):  # woods on rising ground
            places = _belt(rng, radius, 90, 1.3 * height, -0.7, patch=400)
            rows.append(_cards(rng, places, _THICKETS, 0.7 * height, height))
        return np.vstack(rows)

    def pylons(self) -> Array:
        """(N, 8) strokes of a power line that crosses the far shore and runs to the horizon."""
        span = np.array([190.0, 0, -230])
        return _power_line(np.array([-0.42, 0, -1.0]) * self._shore - 2 * span, span, 10)

    def _reed_beds(self, rng: Generator) -> Array:
        places = rng.uniform(-1, 1, (int(self.map_reach**2 / 6), 2))
        column, row = np.rint((places.T + 1) / 2 * (_MAP_PIXELS - 1)).astype(int)
        land = self.land[row, column]
        # Only the water's edge shows from the ground.
        edge = places[np.abs(land - 0.15) < 0.15][: int(self._shore * 1.4)] * self.map_reach
        return _cards(rng, edge, _REED_BEDS, 1.8, 2.8)

    def _foreground(self, rng: Generator) -> Array:
        """Clumps just in front of the spectator, wherever round the lake that is."""
        near = _belt(rng, self._standing - 21, 3.5, 1.2, 0.45, patch=2.5)
        further = _belt(rng, self._standing - 48, 8, 0.9, 1.0, patch=7)
        return _cards(rng, np.vstack([near, further]), _REEDS, 1.6, 2.8)


def _belt(
    rng: Generator, radius: float, depth: float, gap: float, bare: float, patch: float = 45
) -> Array:
    """(N, 2) places round a circle, about `gap` apart where a noise is above `bare`."""
    count = max(int(2 * np.pi * radius / gap), 1)
    angles = (np.arange(count) + rng.random(count)) / count * 2 * np.pi
    knots = rng.normal(size=int(count * gap / patch) + 2)
    kept = np.interp(angles, np.linspace(0, 2 * np.pi, len(knots)), knots) > bare
    out = radius + depth * rng.uniform(-1, 1, (count, 1))
    return (np.column_stack([np.sin(angles), np.cos(angles)]) * out)[kept]


def _cards(rng: Generator, places: Array, pictures: range, low: float, high: float) -> Array:
    """(N, 5) a plant at each place, with one of some pictures and a height from `low` to `high`."""
    count = len(places)
    mirrored = rng.choice((1, 1) if pictures == _REEDS else (-1, 1), count)  # Reeds lean downwind.
    stretch = mirrored * rng.uniform(0.8, 1.1, count)
    return np.column_stack(
        [places, stretch, rng.uniform(low, high, count), rng.choice(pictures, count)]
    )


def tiling_noise(pixels: int, smoothness: float, seed: int) -> Array:
    """A square of noise with a mean of 0 and a deviation of 1, whose short waves are weak."""
    waves = np.fft.fftfreq(pixels, 1 / pixels)
    weight = (9 + waves[:, None] ** 2 + waves[: pixels // 2 + 1] ** 2) ** -smoothness
    phases = np.random.default_rng(seed).random(weight.shape)
    noise = np.fft.irfft2(weight * np.exp(2j * np.pi * phases))
    return (noise - noise.mean()) / noise.std()


def _strokes_along(points: Array, radius: Array | float) -> Array:
    """(N, 8) strokes that join (…, K, 3) points into lines, with a radius at each point."""
    radii = np.broadcast_to(radius, points.shape[:-1])
    ends = np.concatenate([points, radii[..., None]], axis=-1)
    return np.concatenate([ends[..., :-1, :], ends[..., 1:, :]], axis=-1).reshape(-1, 8)


def at_both_ends(x: float, y: float, z: float, radius: float) -> Array:
    """(8,) an offset or a factor for both ends of a stroke."""
    return np.tile([x, y, z, radius], 2)


# Winter trees and reeds, as strokes in a square from (-0.5, 0) to (0.5, 1).


def plant_pictures() -> list[Array]:
    """The strokes of each picture."""
    rng = np.random.default_rng(4)
    pictures = []
    for _ in _TREES:
        trunk, spread, lift = rng.uniform((0.18, 0.45, 0.1), (0.36, 0.62, 0.28))
        pictures.append(_tree(rng, trunk, spread, lift))
    pictures += [_thicket(rng) for _ in _THICKETS]
    pictures += [_reeds(rng, stems) for stems in (14, 36, 80)]
    pictures.append(_reed_bed(rng))
    return pictures


def _tree(rng: Generator, trunk: float, spread: float, lift: float, levels: int = 9) -> Array:
    """A bare tree. Boughs fork by about `spread` radians, and `lift` bends them to the sky."""
    tips, heading = np.zeros((1, 3)), np.array([[0.0, 1.0, 0.0]])
    length, radius, strokes = np.array([[trunk]]), 0.019, []
    leader = rng.uniform(1, 1.6)  # how much the middle outgrows the sides
    for level, forks in enumerate((5, 3, 3, 3, 2, 2, 3, 2, 0)[:levels]):
        ends = tips + heading * length
        thinner = max(0.6 * radius, 0.0004)
        strokes.append(_strokes_along(np.stack([tips, ends], 1), np.array([radius, 1.2 * thinner])))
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
        if level < 3:
            length[::forks] *= leader
        radius = thinner
    return _fitted(np.vstack(strokes))


def _thicket(rng: Generator) -> Array:
    """Scrub and young trees, too dense to see through near the ground."""
    bushes = []
    for x in rng.uniform(-0.4, 0.4, 18):
        bush = _tree(rng, 0.02, 0.7, 0.2, levels=7) * rng.uniform(0.08, 0.3) * (1 - 3 * x**2)
        bushes.append(bush + at_both_ends(x, 0, 0, 0.0004))
    return _fitted(np.vstack(bushes))


def _reed_bed(rng: Generator) -> Array:
    """Many clumps of reeds side by side."""
    clumps = [
        _reeds(rng, 30) * 0.2 * (1 - 2 * x**2) + at_both_ends(x, 0, 0, 0.0002)
        for x in np.linspace(-0.42, 0.42, 20)
    ]
    return _fitted(np.vstack(clumps))


def _reeds(rng: Generator, stems: int) -> Array:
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
        return _strokes_along(steps.cumsum(axis=1), radius * np.array([0.5, 1, 0.7, 0.1]))

    stalks = _strokes_along(stem(np.linspace(0, 1, 6)), np.linspace(0.0019, 0.0007, 6))
    leaf_roots = stem(rng.uniform(0.15, 0.85, (stems, 3))).reshape(-1, 3)
    leaves = blades(leaf_roots, angle=0.3, droop=0.2, length=0.09, radius=0.0016)
    plume_roots = stem(rng.uniform(0.95, 1, (stems, 7))).reshape(-1, 3)
    plumes = blades(plume_roots, angle=0.1, droop=0.3, length=0.05, radius=0.0013)
    return _fitted(np.vstack([stalks, leaves, plumes]))


def _fitted(strokes: Array) -> Array:
    """Flattened, and scaled about the foot to fit the square with a margin."""
    reach = max(2 * np.abs(strokes[:, 4]).max(), strokes[:, 5].max())
    return strokes * at_both_ends(1, 1, 0, 1) * 0.94 / reach


# A line of lattice pylons and their wires, as strokes in metres from the ground.


def _power_line(start: Array, span: Array, towers: int) -> Array:
    """(N, 8) strokes of so many towers, the first at `start` and each a `span` from the last."""
    along = span / np.linalg.norm(span)
    turn = np.array([np.cross((0, 1, 0), along), (0, 1, 0), along])
    tower = _tower().reshape(-1, 4)
    tower[:, :3] = tower[:, :3] @ turn
    feet = start + span * np.arange(towers)[:, None]
    steel = (tower + np.insert(feet, 3, 0, axis=1)[:, None]).reshape(-1, 8)

    held = [(side * reach, height - _INSULATOR, 0) for height, reach in _ARMS for side in (-1, 1)]
    share = np.linspace(0, towers - 1, 14 * (towers - 1) + 1)[:, None]
    sag = np.array([0, 4 * _SAG, 0]) * (share % 1) * (1 - share % 1)
    path = start + span * share - sag
    wires = path + (np.array([*held, (0, _HEIGHTS[-1], 0)]) @ turn)[:, None]
    return np.vstack([steel, _strokes_along(wires, WIRE_RADIUS)])


def _tower() -> Array:
    """One tower, whose arms are along x."""
    square = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)])
    legs = square[:, None] * _HALF_WIDTHS[:, None] + np.outer(_HEIGHTS, (0, 1, 0))
    odd = (np.arange(len(_HEIGHTS)) % 2 == 1)[:, None]
    beside = np.roll(legs, 1, axis=0)
    zigzags = np.array([np.where(odd, legs, beside), np.where(odd, beside, legs)])
    parts = [_strokes_along(legs, 0.13), _strokes_along(zigzags, 0.055)]
    for height, reach in _ARMS:
        half = np.interp(height, _HEIGHTS, _HALF_WIDTHS)
        for side in -1, 1:
            tip = np.array([side * reach, height, 0])
            roots = [(side * half, height + rise, z) for rise in (0, 2.4) for z in (-half, half)]
            parts.append(_strokes_along(np.array([(root, tip) for root in roots]), 0.08))
            parts.append(_strokes_along(np.array([tip, tip - (0, _INSULATOR, 0)]), 0.13))
    return np.vstack(parts)
