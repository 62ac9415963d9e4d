"""Remake the figures of the guide to measuring: python -m tests.lab.figures"""

import tempfile
from pathlib import Path

from PIL import Image

from orndroids import Simulation, compare, measure, record
from tests.render.gallery import save_still


def save(plot: Path, width: int) -> None:
    with Image.open(plot) as image:
        image.thumbnail((width, width), Image.Resampling.LANCZOS)
        save_still(image.convert("RGB"), plot.stem)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare("couzin-torus", "couzin-parallel", plot=folder / "compare.png")
        save(folder / "compare.png", 1400)
        record(Simulation("flat"), folder / "flat.gsd", seconds=30, fps=10)
        measure(folder / "flat.gsd", "forces", skip=5, plot=folder / "forces.png")
        save(folder / "forces.png", 1000)
