"""The backdrop's textures, which tile and are the same on every machine."""

import numpy as np
from numpy.typing import NDArray

PIXELS = 256
_CELLS = 9  # of the caustics, along each side

Image = NDArray[np.float64]


def clouds() -> bytes:
    """How overcast the sky is."""
    cover = np.clip(_noise(7, longest=2, slope=0.9) * 0.35 + 0.3, 0, 1)
    return (255 * cover**2 * (3 - 2 * cover)).astype(np.uint8).tobytes()


def detail() -> bytes:
    """RGBA: caustics, a smooth swell, a rough grain, and scattered dots."""
    swell, grain = 0.5 + 0.17 * _noise(1, 7, 2.2), 0.5 + 0.17 * _noise(2, 12, 0.5)
    dots = 2 * (_noise(3, 70, 2) - 2.5)
    channels = np.stack([_caustics(), swell, grain, dots], axis=-1)
    return (255 * channels.clip(0, 1)).astype(np.uint8).tobytes()


def _noise(seed: int, longest: float, slope: float) -> Image:
    """Random waves with a deviation of 1. Past `longest` to a side, the shorter weigh less."""
    waves = np.fft.fftfreq(PIXELS, 1 / PIXELS)
    weight = (longest**2 + waves[:, None] ** 2 + waves**2) ** -slope
    phases = np.random.default_rng(seed).random(weight.shape)
    noise = np.fft.ifft2(weight * np.exp(2j * np.pi * phases)).real
    return (noise - noise.mean()) / noise.std()


def _caustics() -> Image:
    """A net of bright lines: the borders of Voronoi cells, bent by noise."""
    bend = np.stack([_noise(seed, 9, 3) for seed in (4, 5)], axis=-1)
    place = np.moveaxis(np.mgrid[:PIXELS, :PIXELS], 0, -1) * (_CELLS / PIXELS) + 0.11 * bend
    around = np.mgrid[-1:2, -1:2].reshape(2, 9).T
    cells = np.floor(place).astype(int)[:, :, None] + around
    centres = np.random.default_rng(6).uniform(0.1, 0.9, (_CELLS, _CELLS, 2))
    offsets = cells + centres[cells[..., 0] % _CELLS, cells[..., 1] % _CELLS] - place[:, :, None]
    distances = np.sort(np.linalg.norm(offsets, axis=-1))
    return 1 / (1 + 11 * (distances[..., 1] - distances[..., 0])) * (0.45 + 0.8 * distances[..., 0])
