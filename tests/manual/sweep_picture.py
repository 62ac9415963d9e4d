"""Remake the plot in docs/guide/sweeps.md: python -m tests.manual.sweep_picture"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

DOCS = Path(__file__).parents[2] / "docs"

if __name__ == "__main__":
    page = (DOCS / "guide" / "sweeps.md").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        for command in re.findall(r"(?m)^orndroids .* -o noise\.csv$", page):
            subprocess.run([sys.executable, "-m", *command.split()], cwd=folder, check=True)
        with Image.open(Path(folder, "noise.png")) as plot:
            plot.convert("RGB").save(DOCS / "images" / "sweep.webp", quality=90)
