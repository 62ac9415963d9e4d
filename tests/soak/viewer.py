"""The viewer under random clicks, keys, resizes, preset changes and file saves.

It is brought back to one scene and size now and then, and measured only there, since a larger
scene rightly needs more.
"""

import random
import tempfile
import time
from pathlib import Path

from orndroids.scene import preset_names
from tests.soak.memory import ROUNDS, early_and_late, growth, resident_megabytes
from tests.viewer.driver import ProbedViewer
from tests.viewer.window.desktop import Desktop

SIZE = (1000, 640)
KEYS = [*"rrsovhx12345", "space", "space", "period", "Left", "Right", "Up", "Down", "Tab", "ctrl+s"]
BROKEN = ["numB = -5", "numB = ", "numTribs = 3", "numB = 10000000000", "[look]\ntheme = 'x'", "\0"]


class Monkey:
    """Does something at random to the viewer each time that it is asked."""

    def __init__(self, viewer: ProbedViewer, folder: Path, seed: int) -> None:
        self.viewer, self.folder, self.rng = viewer, folder, random.Random(seed)
        self.actions = 0

    def act(self) -> None:
        acts = (self.click, self.drag, self.key, self.hold, self.control, self.resize, self.save)
        self.rng.choices((*acts, self.preset), (6, 3, 8, 1, 8, 1, 2, 1))[0]()
        self.actions += 1
        frames = self.viewer.state.frames
        self.viewer.until(lambda state: state.frames > frames and state.idle, "another frame")

    def place(self) -> list[int]:
        return [self.rng.randrange(side) for side in self.viewer.state.pixels]

    def click(self) -> None:
        self.viewer.click(*self.place(), self.rng.choice([1, 1, 3, 3, 4, 5]))

    def drag(self) -> None:
        self.viewer.drag(self.place(), self.place(), button=self.rng.choice([1, 2, 3]))

    def key(self) -> None:
        self.viewer.key(self.rng.choice(KEYS))

    def hold(self) -> None:
        with self.viewer.holding(self.rng.choice("lt")):
            self.viewer.move(*self.place())
            self.viewer.settle()

    def control(self) -> None:
        if boxes := list(self.viewer.state.controls.values()):
            left, top, right, bottom = self.rng.choice(boxes)
            self.viewer.click(self.rng.uniform(left, right), (top + bottom) / 2)

    def resize(self) -> None:
        self.viewer.resize(self.rng.randint(1, 1400), self.rng.randint(1, 900))

    def save(self) -> None:
        orns = round(10 ** self.rng.uniform(0, 3.5))
        good = f"numB = {orns}\nnumTribes = {self.rng.randint(1, min(orns, 20))}\n"
        text = self.rng.choice(BROKEN) if self.rng.random() < 0.3 else good
        (self.folder / "orndroids.toml").write_text(text)

    def preset(self, name: str | None = None) -> None:
        viewer = self.viewer
        viewer.resize(*SIZE)
        viewer.click(SIZE[0] / 2, 40)  # Out of any list or text box.
        if "preset" not in viewer.settle().controls:
            viewer.key("Tab")
        for _ in range(20):
            viewer.click(60, 30, 4)  # Scrolls the panel to its top.
        viewer.settle()
        viewer.press("preset")
        viewer.press(name or self.rng.choice(preset_names()))

    def look_near_and_far(self) -> None:
        """Each shape has a mesh and a shader for each distance, made when it is first seen."""
        for camera in "321":
            self.viewer.key(camera)
            time.sleep(0.7)
            self.viewer.settle()

    def come_home(self) -> tuple[float, int]:
        """The megabytes and the OpenGL objects in use in the default scene."""
        viewer = self.viewer
        self.preset("default")
        if viewer.state.clip is not None:
            viewer.key("v")
        for capture in self.folder.glob("orndroids-*"):
            capture.unlink()
        counts = []
        for _ in range(3):  # A notice has a texture for as long as it shows.
            time.sleep(2.1)
            counts.append(viewer.settle().gl_objects)
        return resident_megabytes(viewer.process.pid), min(counts)


def soak_viewer(seconds: float, seed: int) -> list[str]:
    """The faults found. A crash or a hang raises, with the viewer's output."""
    with Desktop() as desktop, tempfile.TemporaryDirectory() as folder:
        viewer = ProbedViewer(desktop, cwd=folder, env={"COUNT_GL_OBJECTS": "1"})
        monkey, readings = Monkey(viewer, Path(folder), seed), []
        for name in preset_names():  # What is compiled or cached once is no leak.
            monkey.preset(name)
            monkey.look_near_and_far()
        for _ in range(ROUNDS):
            end = time.monotonic() + seconds / ROUNDS
            while time.monotonic() < end:
                monkey.act()
            readings.append(monkey.come_home())
            print("viewer: {:.0f} MB, {} OpenGL objects".format(*readings[-1]), flush=True)
        frames = viewer.state.frames
        viewer.quit()
    print(f"viewer: {monkey.actions:,} actions over {frames:,} frames")
    early, late = early_and_late(readings)
    return [
        *growth("the viewer's megabytes", early[0], late[0], round(0.15 * early[0])),
        *growth("the viewer's OpenGL objects", early[1], late[1], 3),
    ]
