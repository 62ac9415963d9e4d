"""Remake the picture in docs/cube.md: python -m tests.displays.cube.screenshot"""

from pathlib import Path

from PIL import Image

from tests.ui.window.desktop import Desktop

PICTURE = Path(__file__).parents[3] / "docs" / "images" / "cube-laptop.webp"


def main():
    with Desktop() as desktop:
        app = desktop.launch("cube", "--paused", "--seed", "2")
        app.wait_for_title("paused at tick 0")
        desktop.xdotool("key", "--repeat", 900, "--delay", 4, "period")
        app.wait_for_title("paused at tick 900")
        Image.fromarray(app.pixels()).save(PICTURE, quality=92)
        app.quit()


if __name__ == "__main__":
    main()
