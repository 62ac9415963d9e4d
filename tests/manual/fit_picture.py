"""`python -m tests.manual.fit_picture` remakes docs/images/fit-curves.webp.

It needs ORNDROIDS_SAMPLES to name the folder of real files.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from orndroids import fit

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "fit-curves.webp"

if __name__ == "__main__":
    result = fit(Path(os.environ["ORNDROIDS_SAMPLES"]) / "tracks" / "sunbleak_mill.csv")
    with TemporaryDirectory() as folder:
        result.plot(path := Path(folder) / "curves.png")
        with Image.open(path) as plot:
            plot.convert("RGB").save(PICTURE, quality=88)
