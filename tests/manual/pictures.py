"""Remake the guide's pictures from its examples: python -m tests.manual.pictures [NAME…]

The first TOML example of docs/guide/NAME.md becomes docs/images/guide-NAME.webp. With no names,
it remakes every such picture that a page shows.
"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from tests.render.gallery import FOLDER, pictures, save_still
from tests.world.solids import arch, write_obj

GUIDE = FOLDER.parent / "guide"
SIZE = 960, 540
USUAL_SECONDS = 15

# How long a page's example flies before its picture is taken, where that is not the usual time.
SECONDS = {
    "brains": 11,
    "creatures": 6,
    "crowds": 18,
    "looks": 32,
    "programs": 1.2,
    "tutorial": 10,
}

# Which TOML example a page's picture shows, counting from 0, where that is not the first.
EXAMPLE = {"tutorial": 1}


def valley(side=257):
    """Ridged noise that rises from a level middle, and sinks again to the picture's edge."""
    noise = np.random.default_rng(3).normal(size=(5, side, side))
    layers = [gaussian_filter(layer, 18 / 2**n) for n, layer in enumerate(noise)]
    ridges = 1.6 - sum(abs(layer / layer.std()) * 0.5 ** (n + 1) for n, layer in enumerate(layers))
    z, x = np.meshgrid(*[np.linspace(-1, 1, side)] * 2, indexing="ij")
    rise = np.sin(np.pi * np.hypot(x, z).clip(0, 1) ** 1.4) ** 2
    heights = (ridges.clip(0) * rise * (0.6 - 0.5 * z)) + 0.05 * (np.hypot(x, z) < 0.5)
    return Image.fromarray((65535 * gaussian_filter(heights / heights.max(), 0.8)).astype("u2"))


def write_terrain(folder: Path) -> None:
    """Beside the scene, and among the manual's pictures for its readers."""
    for each in folder, FOLDER:
        valley().save(each / "hills.png", optimize=True)
        write_obj(each / "arch.obj", arch())


# What writes the files that a page's example takes the reader to have.
READERS_FILES = {"terrain": write_terrain}


def remake(name: str) -> Path:
    page = GUIDE / f"{name}.md"
    examples = re.findall(r"(?ms)^```toml\n(.*?)^```", page.read_text("utf-8"))
    if not examples:
        sys.exit(f"{page} has no TOML example.")
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, f"{name}.toml")
        scene.write_text(examples[EXAMPLE.get(name, 0)], "utf-8")
        if name in READERS_FILES:
            READERS_FILES[name](scene.parent)
        (image,) = pictures(scene, SECONDS.get(name, USUAL_SECONDS), {}, SIZE)
    return save_still(image, f"guide-{name}")


def illustrated_pages() -> list[str]:
    pages = sorted(GUIDE.glob("*.md"))
    return [page.stem for page in pages if f"/guide-{page.stem}.webp" in page.read_text("utf-8")]


if __name__ == "__main__":
    for wanted in sys.argv[1:] or illustrated_pages():
        print(remake(wanted))
