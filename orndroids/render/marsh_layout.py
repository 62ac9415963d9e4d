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
    habits = (0.3, 0.55, 0.2), (0.2, 0.6, 0.2), (0.25, 0.5, 0.3), (0.15, 0.6, 0.25)
    habits_of_poplars = (0.25, 0.4, 0.5), (0.2, 0.36, 0.9)
    return [
        *(plants.tree(rng, *habit) for habit in (*habits, *habits_of_poplars)),
        *(plants.thicket(rng) for _ in THICKETS),
        *(plants.reeds(rng, stems) for stems in (14, 40, 90, 420)),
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
        self.land = tiling_noise(_MAP_PIXELS, 1.05, 3) - 1.35 + bank - 2 * open_water

    def cards(self) -> Array:
        """(N, 5) the x, z, width, height and picture of each plant. A width below 0 mirrors it."""
        rng, shore = np.random.default_rng(2), self._shore
        rows = [self._reed_beds(rng), self._foreground(rng)]
        for radius, gap, wooded in (shore + 45, 7, 0.15), (shore + 330, 9, 0.0):
            rows.append(_cards(rng, _belt(rng, radius, 30, gap, wooded), TREES, 11, 24))
            rows.append(_cards(rng, _belt(rng, radius, 25, 10, wooded - 1), THICKETS, 16, 30))
        for radius, height in (shore + 1000, 60), (shore + 2400, 105):
            places = _belt(rng, radius, 90, 0.4 * height, -0.9)
            rows.append(_cards(rng, places, THICKETS, 0.6 * height, height, stretch=1.8))
        return np.vstack(rows)

    def pylons(self) -> Array:
        """(N, 8) strokes of a power line that crosses the far shore and runs to the horizon."""
        span = np.array([235.0, 0, -150])
        return power_line(np.array([-0.3, 0, -1.08]) * self._shore - 2 * span, span, 10)

    def _reed_beds(self, rng: Generator) -> Array:
        places = rng.uniform(-1, 1, (int(self.map_reach**2 / 6), 2))
        column, row = np.rint((places.T + 1) / 2 * (_MAP_PIXELS - 1)).astype(int)
        land = self.land[row, column]
        # Thickest at the water's edge, which is all that shows from the ground.
        kept = (land > 0) & (rng.random(len(land)) < np.exp(-5 * np.abs(land)))
        return _cards(rng, places[kept][:2500] * self.map_reach, REED_BEDS, 2, 3, stretch=5)

    def _foreground(self, rng: Generator) -> Array:
        """Clumps just in front of the spectator, wherever round the lake that is."""
        near = _belt(rng, self._standing - 21, 3.5, 0.6, 0.35, patch=5)
        further = _belt(rng, self._standing - 48, 8, 0.7, 0.9, patch=9)
        return _cards(rng, np.vstack([near, further]), REEDS, 1.9, 3.1)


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


def _cards(
    rng: Generator, places: Array, pictures: range, low: float, high: float, stretch: float = 1
) -> Array:
    height = rng.uniform(low, high, len(places))
    width = height * stretch * rng.uniform(0.9, 1.15, len(places))
    if pictures != REEDS:  # which all lean with the wind
        width *= rng.choice((-1, 1), len(places))
    return np.column_stack([places, width, height, rng.choice(pictures, len(places))])
