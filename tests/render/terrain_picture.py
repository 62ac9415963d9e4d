"""Remake the picture in docs/guide/terrain.md from its scene: python -m tests.render.terrain_picture"""

import re
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from orndroids.cli import run
from tests.world.solids import arch, write_obj

DOCS = Path(__file__).parents[2] / "docs"


def valley(side=257):
    """Ridged noise that rises from a level middle, and sinks again to the picture's edge."""
    noise = np.random.default_rng(3).normal(size=(5, side, side))
    layers = [gaussian_filter(layer, 18 / 2**n) for n, layer in enumerate(noise)]
    ridges = 1.6 - sum(abs(layer / layer.std()) * 0.5 ** (n + 1) for n, layer in enumerate(layers))
    z, x = np.meshgrid(*[np.linspace(-1, 1, side)] * 2, indexing="ij")
    rise = np.sin(np.pi * np.hypot(x, z).clip(0, 1) ** 1.4) ** 2
    heights = (ridges.clip(0) * rise * (0.6 - 0.5 * z)) + 0.05 * (np.hypot(x, z) < 0.5)
    return Image.fromarray((65535 * gaussian_filter(heights / heights.max(), 0.8)).astype("u2"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        valley().save(folder / "hills.png")
        write_obj(folder / "arch.obj", arch())
        scene = re.search(r"(?s)```toml\n(.*?)```", (DOCS / "terrain.md").read_text("utf-8"))[1]
        (folder / "valley.toml").write_text(scene)
        run(["render", f"{folder}/valley.toml", "-o", f"{folder}/a.png", "--steps", "900"])
        Image.open(folder / "a.png").save(DOCS / "images/terrain.webp", quality=82)
