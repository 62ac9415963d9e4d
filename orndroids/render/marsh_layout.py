"""Where things are in the marsh, in metres: a lake round the origin, in reeds and woods."""

import numpy as np
from numpy.random import Generator

from orndroids.render import plants
from orndroids.render.pylons import power_line
from orndroids.render.view import Array

# The pictures of plants, side by side in one texture.
TREES, THICKETS, REEDS, REED_BEDS = range(6), range(6, 8), range(8, 11), range(11, 12)
_MAP_PIXELS = 256


def plant_pictures() -> list[Array]:
    """The strokes of each picture."""
    rng = np.random.default_rng(4)
    return [
        *(plants.tree(rng, *rng.uniform((0.18, 0.45, 0.1), (0.36, 0.62, 0.28))) for _ in TREES),
        *(plants.thicket(rng) for _ in THICKETS),
        *(plants.reeds(rng, stems) for stems in (14, 36, 80)),
        plants.reed_bed(rng),
    ]


def tiling_noise(pixels: int, smoothness: float, seed: int) -> Array:
    """A square of noise with a mean of 0 and a deviation of 1, whose short waves are weak."""
    waves = np.fft.fftfreq(pixels, 1 / pixels)
    weight = (9 + waves[:, None] ** 2 + waves[: pixels // 2 + 1] ** 2) ** -smoothness
    phases = np.random.default_rng(seed).random(weight.shape)
    noise = np.fft.irfft2(weight * np.exp(2j * np.pi * phases))
    return (noise - noise.mean()) / noise.std()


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
            rows.append(_cards(rng, _belt(rng, radius, 30, gap, -0.15), TREES, 7, 23))
            rows.append(_cards(rng, _belt(rng, radius, 25, 14, -0.8), THICKETS, 5, 11))
        for radius, height in (shore + 1200, 24), (shore + 3000, 42):  # woods on rising ground
            places = _belt(rng, radius, 90, 1.3 * height, -0.7, patch=400)
            rows.append(_cards(rng, places, THICKETS, 0.7 * height, height))
        return np.vstack(rows)

    def pylons(self) -> Array:
        """(N, 8) strokes of a power line that crosses the far shore and runs to the horizon."""
        span = np.array([190.0, 0, -230])
        return power_line(np.array([-0.42, 0, -1.0]) * self._shore - 2 * span, span, 10)

    def _reed_beds(self, rng: Generator) -> Array:
        places = rng.uniform(-1, 1, (int(self.map_reach**2 / 6), 2))
        column, row = np.rint((places.T + 1) / 2 * (_MAP_PIXELS - 1)).astype(int)
        land = self.land[row, column]
        # Only the water's edge shows from the ground.
        edge = places[np.abs(land - 0.15) < 0.15][: int(self._shore * 1.4)] * self.map_reach
        return _cards(rng, edge, REED_BEDS, 1.8, 2.8)

    def _foreground(self, rng: Generator) -> Array:
        """Clumps just in front of the spectator, wherever round the lake that is."""
        near = _belt(rng, self._standing - 21, 3.5, 1.2, 0.45, patch=2.5)
        further = _belt(rng, self._standing - 48, 8, 0.9, 1.0, patch=7)
        return _cards(rng, np.vstack([near, further]), REEDS, 1.6, 2.8)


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
    count = len(places)
    mirrored = rng.choice((1, 1) if pictures == REEDS else (-1, 1), count)  # Reeds lean downwind.
    stretch = mirrored * rng.uniform(0.8, 1.1, count)
    return np.column_stack(
        [places, stretch, rng.uniform(low, high, count), rng.choice(pictures, count)]
    )
