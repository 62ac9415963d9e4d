"""Textures for the backdrop, which tile and are the same on every machine."""

import numpy as np

from orndroids.render.camera.view import Array

PIXELS = 256
_CAUSTIC_CELLS = 9  # along each side


def detail_texture() -> bytes:
    """RGBA: caustics, a smooth swell, a rough grain, and scattered dots."""
    swell, grain = 0.5 + 0.17 * noise(1, 7, 2.2), 0.5 + 0.17 * noise(2, 12, 0.5)
    dots = 2 * (noise(3, 70, 2) - 2.5)
    return as_texels(_caustics(), swell, grain, dots)


def as_texels(*channels: Array) -> bytes:
    """A byte for each channel's values, which run from 0 to 1."""
    return (255 * np.dstack(channels).clip(0, 1)).astype(np.uint8).tobytes()


def noise(seed: int, longest: float, slope: float) -> Array:
    """Tiling noise with a deviation of 1. Above `longest` waves to a side, it falls by `slope`."""
    waves = np.fft.fftfreq(PIXELS, 1 / PIXELS)
    weight = (longest**2 + waves[:, None] ** 2 + waves**2) ** -slope
    phases = np.random.default_rng(seed).random(weight.shape)
    noise = np.fft.ifft2(weight * np.exp(2j * np.pi * phases)).real
    return (noise - noise.mean()) / noise.std()


def _caustics() -> Array:
    """A net of bright lines: the borders of Voronoi cells, bent by noise."""
    bend = np.stack([noise(seed, 9, 3) for seed in (4, 5)], axis=-1)
    place = np.moveaxis(np.mgrid[:PIXELS, :PIXELS], 0, -1) * (_CAUSTIC_CELLS / PIXELS) + 0.11 * bend
    around = np.mgrid[-1:2, -1:2].reshape(2, 9).T
    cells = np.floor(place).astype(int)[:, :, None] + around
    centres = np.random.default_rng(6).uniform(0.1, 0.9, (_CAUSTIC_CELLS, _CAUSTIC_CELLS, 2))
    offsets = (
        cells
        + centres[cells[..., 0] % _CAUSTIC_CELLS, cells[..., 1] % _CAUSTIC_CELLS]
        - place[:, :, None]
    )
    distances = np.sort(np.linalg.norm(offsets, axis=-1))
    nearest, second = distances[..., 0], distances[..., 1]
    return 1 / (1 + 11 * (second - nearest)) * (0.45 + 0.8 * nearest)
