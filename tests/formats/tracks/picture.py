"""Remake docs/images/tracks.webp from made-up tracks: python -m tests.formats.tracks.picture"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from orndroids.cli import run
from tests.render.gallery import save_still


def mill(count=170, frames=120):
    """(frames, count, 2) fish that circle at one speed, and weave a little."""
    rng = np.random.default_rng(1)
    time, number = np.arange(frames)[:, None] / 30, np.arange(count)
    radius = np.sqrt(12 + 88 * number / count)
    angle = number * np.pi * (3 - np.sqrt(5)) + rng.normal(0, 0.04, count) + 3 * time / radius
    radius = radius + 0.25 * np.sin(2 * time + rng.uniform(0, 7, count))
    return np.stack([1.6 * radius * np.cos(angle), radius * np.sin(angle)], axis=2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/mill.npy", mill())
        look = ["--size", "960x540", "--set", "look.shape=fish", "--set", "look.trails=0.6"]
        assert not run(["render", f"{folder}/mill.npy", "-o", f"{folder}/mill.png", *look])
        print(save_still(Image.open(Path(folder, "mill.png")).convert("RGB"), "tracks"))
