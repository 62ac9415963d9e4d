"""Remake the pictures of rooms in the docs: python -m tests.rooms.cube.screenshot"""

import sys
import time
from pathlib import Path

from PIL import Image

from tests.viewer.window.desktop import Desktop

IMAGES = Path(__file__).parents[3] / "docs" / "images"


def main(room):
    with Desktop() as desktop:
        app = desktop.launch("cube", "--paused", "--seed", "2", "--walls", room)
        app.wait_for_title("paused at tick 0")
        desktop.xdotool("key", "--repeat", 900, "--delay", 4, "period")
        app.wait_for_title("paused at tick 900")
        time.sleep(15)  # for the hint to go
        Image.fromarray(app.pixels()).save(IMAGES / f"{room}-laptop.webp", quality=92)
        app.quit()


if __name__ == "__main__":
    for room in sys.argv[1:] or ("cube", "dome"):
        main(room)
