"""The keys, mouse, gamepad and OSC addresses that the manual of 1.1 showed, in real windows.

Like those of test_compatibility.py, these may be added to, and never taken away.
"""

import json
import re
import tomllib
from contextlib import contextmanager

import numpy as np
import pytest
from pytest import approx
from pythonosc.udp_client import SimpleUDPClient

from tests.viewer.driver import ProbedViewer
from tests.viewer.window.desktop import difference
from tests.viewer.window.fixtures import desktop  # noqa: F401

pytest.importorskip("slimgui")

SCENE = """
numB = 12
numTribes = 2
brain = "listening"
look = { ground = false, shadows = false, trails = 0 }
room = { start = [0, 6, 0], orn_length = 0.5 }
timeline = [{ at = 0, camera = { position = [30, 20, 10] } }]
captions = [{ text = "lure", when = "sees_lure" }, { text = "threat", when = "sees_threat" }]
world.size = 12
senses.sight = 100

[brains.listening]
start = "calm"
states.calm = { steering = ["flock"], transitions = [{ to = "startled", on = "clap" }] }
states.startled = { steering = ["flock"], transitions = [{ to = "calm", on = "clap" }] }
"""
# This has GLFW read a gamepad from a file.
GAMEPAD = """
import json, pathlib, types, glfw
glfw.joystick_is_gamepad = lambda number: number == 0
glfw.get_gamepad_state = lambda number: types.SimpleNamespace(
    **json.loads(pathlib.Path("gamepad.json").read_text())
)
"""
# In GLFW's order.
BUTTONS = "A B X Y LB RB Back Start Guide L3 R3 Up Right Down Left".split()  # noqa: SIM905
AXES = ["left x", "left y", "right x", "right y", "left trigger", "right trigger"]


class Viewer(ProbedViewer):
    """A small, paused window on SCENE, with a gamepad."""

    def __init__(self, display, folder, *arguments):
        (folder / "scene.toml").write_text(SCENE)
        self.folder = folder
        self._set_gamepad({})
        flags = "--paused", "--size", "640x360"
        super().__init__(display, *arguments, *flags, cwd=folder, first=GAMEPAD)

    def _set_gamepad(self, held):
        buttons = [held.get(name, 0) for name in BUTTONS]
        axes = [held.get(name, 0) for name in AXES]
        (self.folder / "draft").write_text(json.dumps({"buttons": buttons, "axes": axes}))
        (self.folder / "draft").replace(self.folder / "gamepad.json")

    @contextmanager
    def using(self, control):
        """Hold a key, or a gamepad's control such as "pad A" or "pad -left y"."""
        if control.startswith("pad "):
            self._set_gamepad({control[4:].lstrip("-"): -1 if control[4] == "-" else 1})
            self.settle()
            yield
            self._set_gamepad({})
        else:
            with self.holding(control):
                self.settle()
                yield
        self.settle()

    def after(self, *controls):
        """The state after pressing each of these once."""
        for control in controls:
            if control.startswith("pad "):
                with self.using(control):
                    pass
            else:
                self.key(control)
        return self.settle()

    def captions_with(self, control):
        with self.using(control):
            return self.after("period", "period").captions


@pytest.fixture
def opened(desktop, tmp_path):  # noqa: F811
    return lambda *arguments: Viewer(desktop, tmp_path, *arguments)


def test_the_keys_for_the_flock_and_for_time(opened):
    viewer = opened("scene.toml")
    for control in ("r", "pad A"):
        assert viewer.state.position != viewer.after(control).position
    before = viewer.state
    viewer.click(500, 300)
    assert viewer.settle().position != before.position
    assert viewer.after("period").tick == before.tick + 1
    assert (viewer.captions_with("l"), viewer.captions_with("t")) == (["lure"], ["threat"])
    assert (viewer.after("Up").speed, viewer.after("Down", "Down").speed) == (2, 0.5)

    assert not viewer.after("Up", "space").paused
    viewer.until(lambda state: state.time > 1.5)
    paused = viewer.after("pad Start")
    assert paused.paused
    assert viewer.after("Left").time == approx(paused.time - 1, abs=0.11)
    assert viewer.after("Right").time == approx(paused.time, abs=0.11)
    viewer.key("Escape")
    viewer.finish()


def test_the_keys_and_the_mouse_for_the_camera(opened):
    viewer = opened("scene.toml")

    def arrives(control, eye):
        viewer.after(control)
        return viewer.until(lambda state: state.eye == approx(eye, abs=0.01), control)

    def distance(state):
        return np.linalg.norm(np.subtract(state.eye, state.target))

    viewer.after("Tab", "1", "1")
    home = viewer.until(lambda state: state.eye == viewer.settle().eye and abs(state.eye[0]) < 0.01)
    viewer.drag((400, 300), (500, 300))
    turned = viewer.settle()
    assert abs(turned.eye[0]) > 1 and turned.target == approx(home.target, abs=0.01)
    arrives("1", home.eye)
    viewer.drag((400, 300), (500, 300), button=3)
    assert viewer.settle().target[0] < home.target[0] - 1
    arrives("Home", home.eye)
    viewer.click(400, 300, 4)
    viewer.until(lambda state: distance(state) < 0.95 * distance(home))
    home = arrives("pad Y", home.eye)

    viewer.click(*home.on_screen[0][:2], 3)
    watched = viewer.until(lambda state: state.watched is not None).watched
    orn, tribe = np.array(home.position[watched]), home.position[watched % 2 :: 2]
    for key, test in {
        "2": lambda state: state.target == approx(np.mean(tribe, axis=0), abs=0.3),
        "3": lambda state: 2 < np.linalg.norm(state.eye - orn) < distance(home) / 2,
        "4": lambda state: np.linalg.norm(state.eye - orn) == approx(1.24, abs=0.02),  # its beak
        "5": lambda state: np.linalg.norm(state.eye) > 0.9 * distance(home),
        "6": lambda state: state.eye == approx([30, 20, 10], abs=0.01),
    }.items():
        viewer.after(key)
        viewer.until(test, f"camera {key}")
    viewer.key("ctrl+c")
    viewer.finish()


def test_the_keys_for_files_and_the_window(opened, tmp_path):
    viewer = opened("scene.toml", "--stereo", "anaglyph")
    for key in ("o", "h"):
        plain = viewer.still()
        viewer.key(key)
        viewer.wait_for_change(plain, 0.0005)
        viewer.key(key)
    assert viewer.settle().controls and not viewer.after("Tab").controls
    viewer.key("x")
    viewer.wait_for_title("eyes swapped")
    viewer.key("i")
    viewer.wait_for(lambda: "eyes swapped" not in viewer.title)

    viewer.key("s", "F12", "v")
    viewer.until(lambda state: state.clip)
    viewer.key("v")
    for count, save in enumerate(("ctrl+s", "super+s"), 2):
        viewer.after("period", "period", "period")
        viewer.after("k")
        viewer.key(save)
        viewer.wait_for(
            lambda count=count: (
                len(tomllib.loads((tmp_path / "scene.toml").read_text())["timeline"]) == count
            ),
            f"a keyframe saved by {save}",
        )
    viewer.key("F11")
    viewer.until(lambda state: state.pixels == [1600, 1000], "the whole screen")
    viewer.quit()
    assert sorted(path.suffix for path in tmp_path.glob("orndroids-*")) == [".mp4", ".png", ".png"]


# For each control of the Cube, the way in which it moves the eye, or else what it looks at.
FLYING = {
    (0, 0, -1): ["w", "pad -left y"],
    (0, 0, 1): ["z", "pad left y"],
    (-1, 0, 0): ["a", "pad -left x"],
    (1, 0, 0): ["d", "pad left x"],
    (0, -1, 0): ["c", "pad right y"],
    (0, 1, 0): ["f", "pad -right y"],
}
TURNING = {-1: ["q", "pad -right x"], 1: ["e", "pad right x"]}
ENLARGING = {-1: ["minus", "pad LB"], 1: ["equal", "pad RB"]}
HEAD = {
    (-1, 0, 0): "shift+Left",
    (1, 0, 0): "shift+Right",
    (0, 0, -1): "shift+Up",
    (0, 0, 1): "shift+Down",
    (0, -1, 0): "Page_Down",
    (0, 1, 0): "Page_Up",
}
NOTING_THE_HEAD = """
import json, pathlib, orndroids

class Note(orndroids.Behaviour):
    def force(self, group):
        if group.visitor:
            pathlib.Path("head").write_text(json.dumps([*map(float, group.visitor.position)]))
        return group.velocity * 0
"""


def test_the_controls_of_the_cube(opened, tmp_path):
    (tmp_path / "head.py").write_text(NOTING_THE_HEAD)
    changes = "--plugin", "head.py", "--set", "steering=['note']", "--set", "timeline=[]"
    cube = opened("cube", "scene.toml", *changes)
    home = cube.settle()

    def way(offset):
        return tuple(np.round(offset / np.linalg.norm(offset)))

    def ahead(state):
        return np.subtract(state.target, state.eye)

    for direction, controls in FLYING.items():
        for control in controls:
            before = cube.state
            assert way(np.subtract(cube.after(control).eye, before.eye)) == direction, control
    for sign, controls in ENLARGING.items():
        for control in controls:
            before, after = (np.linalg.norm(ahead(s)) for s in (cube.state, cube.after(control)))
            assert np.sign(before - after) == sign, control
    for sign, controls in TURNING.items():
        for control in controls:
            before = ahead(cube.state)
            assert np.sign(np.cross(ahead(cube.after(control)), before)[1]) == sign, control

    def goes_home(control):
        cube.after(control)
        cube.until(
            lambda state: state.eye + state.target == approx(home.eye + home.target, abs=1e-3)
        )

    goes_home("1")
    cube.after("Tab")
    cube.click(60, 60, 4)
    assert way(np.subtract(cube.settle().eye, home.eye)) == (0, 0, -1)
    goes_home("Home")
    cube.drag((60, 60), (90, 60), button=3)
    assert way(np.subtract(cube.settle().eye, home.eye)) == (-1, 0, 0)
    cube.drag((60, 60), (90, 60))
    assert ahead(cube.settle())[0] < 0
    goes_home("pad Y")

    def head():
        cube.after("period")
        return np.array(json.loads((tmp_path / "head").read_text()))

    for direction, key in HEAD.items():
        before = head()
        cube.after(key)
        assert way(head() - before) == direction, key

    assert cube.captions_with("pad right trigger") == ["lure"]
    assert cube.captions_with("pad left trigger") == ["threat"]
    cube.click(*max(cube.state.on_screen, key=lambda seen: seen[2])[:2], 3)
    assert cube.settle().watched is not None
    assert cube.after("pad X").watched is None  # The wand points ahead, over the flock.
    for control in ("pad Up", "pad Right", "pad Down", "pad Left", "pad B", "g", "p"):
        before = cube.still()
        cube.after(control)
        assert difference(cube.still(), before) > 0, control
    cube.quit()


def test_the_addresses_of_osc_and_the_keys_of_shows_and_kiosks(opened, tmp_path):
    (tmp_path / "show.toml").write_text('fade = 0\nscenes = ["classic", "scene.toml"]')
    viewer = opened("show.toml", "--osc", "127.0.0.1:0")
    viewer.key("n")
    viewer.until(lambda state: state.count == 12)
    port = int(re.search(r"OSC on 127\.0\.0\.1:(\d+)", viewer.output)[1])
    tablet = SimpleUDPClient("127.0.0.1", port)

    def obeys(address, arguments, test):
        tablet.send_message(f"/orndroids/{address}", arguments)
        viewer.wait_for(lambda: test(viewer.after("period")), address)

    obeys("set", ["look.theme", "dusk"], lambda state: state.look["theme"] == "dusk")
    obeys("set/look/fog", 0.5, lambda state: state.look["fog"] == 0.5)
    obeys("send", "clap", lambda state: state.states[0] == "startled")
    obeys("send/clap", 1, lambda state: state.states[0] == "calm")
    obeys("lure", [1, 2, 0], lambda state: state.captions == ["lure"])
    obeys("lure", [], lambda state: state.captions == [])
    obeys("threat", [1, 2, 0], lambda state: state.captions == ["threat"])
    obeys("threat", [], lambda state: state.captions == [])
    before = viewer.state
    tablet.send_message("/orndroids/scatter", [])
    assert viewer.until(lambda state: state.position != before.position).tick == before.tick
    assert "dropped" not in viewer.title
    viewer.quit()

    kiosk = viewer.desktop.launch("scene.toml", "--kiosk", "--size", "320x200", cwd=tmp_path)
    kiosk.wait_for_picture()
    kiosk.key("ctrl+q")
    kiosk.finish()
