"""Remake the manual's picture of the viewer's window: python -m tests.viewer.screenshot"""

import math
import tempfile

from PIL import Image

from tests.render.gallery import save_still
from tests.viewer.driver import ProbedViewer
from tests.viewer.window.desktop import Desktop

TICKS = 600
INSPECT_NEAR = 830, 230  # pixels


def main():
    with Desktop() as desktop, tempfile.TemporaryDirectory() as folder:
        viewer = ProbedViewer(desktop, "--paused", cwd=folder)
        desktop.xdotool("key", "--repeat", TICKS, "--delay", 4, "period")
        viewer.wait_for_title(f"paused at tick {TICKS}")
        viewer.press("Cohesion")
        places = [seen[:2] for seen in viewer.settle().on_screen]
        viewer.click(*min(places, key=lambda place: math.dist(place, INSPECT_NEAR)), button=3)
        viewer.until(lambda state: state.watched is not None)
        save_still(Image.fromarray(viewer.still()), "viewer")


if __name__ == "__main__":
    main()
