"""Playing a scene in the real window: the cursor, its keys and captions, solo and plugins."""

import tomllib

import numpy as np
import pytest

from orndroids.base.distribution import Distribution
from orndroids.scene import RULES
from tests.viewer.driver import ProbedViewer

pytest.importorskip("slimgui")

ROOST = """
numB = 12
numTribes = 1
brain = "b"
world.size = 60
obstacles = [{ shape = "ground", centre = [0, -9, 0] }]
places.roost = { shape = "box", centre = [6, -8.9, 19], size = [3, 0.1, 3] }
tribes = [{ spawn = "roost" }]
keys = { r = "rest" }
captions = ["{count(sees_cursor)}"]
[brains.b]
start = "resting"
states.resting = { on_update = ["stop"], transitions = [{ to = "up", when = "sees_threat" }] }
states.up = { transitions = [{ to = "resting", on = "rest" }] }
"""
VARIED = """numB = 20
numTribes = 1
cohesion.weight = { uniform = [4, 8] }
variables = { load = 1 }
"""


@pytest.mark.parametrize("display", ["view", "cube"])
def test_the_cursor_a_threat_and_a_scenes_key(desktop, tmp_path, display):
    (tmp_path / "s.toml").write_text(ROOST + "[room]\nstart = [0, 0, 50]\n")
    viewer = ProbedViewer(desktop, display, "s.toml", "--set", "look.zoom=0.7", cwd=tmp_path)
    bird = viewer.settle().on_screen[0][:2]
    for place, seen in ((bird, 12), ((60, 30), 0), (bird, 12), ((1590, 990), 0), (bird, 12)):
        viewer.move(*place)
        viewer.until(lambda state, seen=seen: state.captions == [str(seen)], f"{seen} to see it")
    assert set(viewer.state.states) == {"resting"}
    with viewer.holding("t"):
        viewer.until(lambda state: set(state.states) == {"up"})
    texts = viewer.settle().texts
    assert texts[texts.index("resting") :][:4] == ["resting", "0", "up", "12"]
    viewer.key("r")
    viewer.until(lambda state: set(state.states) == {"resting"})
    viewer.quit()


def test_solo_a_distribution_colourings_and_a_presets_camera(open_viewer, tmp_path):
    (path := tmp_path / "s.toml").write_text(VARIED)
    viewer = open_viewer("view", path, size="900x760")
    assert viewer.press("alignment.solo").solo == "alignment"
    viewer.press("Cohesion")
    viewer.press("cohesion.weight", 0.75)
    viewer.press("Save")
    saved = tomllib.loads(path.read_text())
    low, high = saved["cohesion"]["weight"]["uniform"]
    assert (low, high - low) == (pytest.approx(13, abs=0.5), pytest.approx(4))
    assert saved.keys() == tomllib.loads(VARIED).keys()
    assert viewer.press("alignment.solo").solo is None

    viewer.press("Cohesion")
    viewer.press("Look")
    assert "load" in viewer.press("look.colour_by").controls
    assert viewer.press("cohesion.weight").look["colour_by"] == "cohesion.weight"

    viewer.drag((500, 300), (700, 400))
    viewer.key("3")
    viewer.press("preset")
    viewer.press("classic")
    # The orbit starts due south of the flock, and below it.
    viewer.until(lambda s: abs(s.eye[0] - s.target[0]) < 1e-6 < s.target[1] - s.eye[1], "the reset")
    viewer.quit()


def test_a_broken_plugin_never_closes_the_window(open_viewer, tmp_path):
    code = "from orndroids import Behaviour\nclass Drift(Behaviour):\n"
    code += "    def force(self, group):\n        return group.position * {}\n"
    (plugin := tmp_path / "mine.py").write_text(code.format("oops"))
    viewer = open_viewer("classic", "--plugin", plugin, "--set", "steering=['drift']")
    viewer.key("space")
    assert viewer.until(lambda state: "mine.py, line 4" in state.problem).tick == 0
    plugin.write_text(code.format(0))
    viewer.until(lambda state: state.tick > 5 and not state.problem)
    plugin.write_text(code.format("("))
    tick = viewer.until(lambda state: "SyntaxError" in state.problem).tick
    viewer.until(lambda state: state.tick > tick + 5)
    viewer.quit()


def test_labels_keep_clear_of_cards_and_of_one_another():
    from orndroids.viewer.panel.marks import LABEL_REACH, free_place

    taken, half = [(0, 0, 260, 400)], np.array([35, 10])
    for _ in RULES:  # All their arrows end in a corner, under a card.
        middle = free_place(np.array([250.0, 5]), half, (0, 0, 800, 600), taken, LABEL_REACH)
        taken.append((*(middle - half), *(middle + half)))
    covered = np.zeros((800, 600), int)
    for left, top, right, bottom in np.array(taken, int):
        covered[left:right, top:bottom] += 1
    assert (covered.max(), covered.sum()) == (1, 260 * 400 + len(RULES) * 70 * 20)
    assert free_place(np.array([100.0, 100]), half, (0, 0, 800, 600), taken, 24) is None


def test_readings_and_distributions_in_words():
    from orndroids.viewer.panel.inspector import format_reading
    from orndroids.viewer.panel.sliders import format_value, shifted

    senses = {"sees_food": 1.0, "in_pen": 0.0, "food_distance": np.inf, "altitude": np.inf}
    senses |= {"age": 12345.6, "x": -0.0, "mine": np.nan, "hunger": 1.0}
    shown = ["yes", "no", "none", "∞", "12,346", "0", "–", "1"]
    assert [format_reading(*sense) for sense in senses.items()] == shown
    assert format_value(shifted(Distribution("uniform", 4, 8), -5, 0, 100)) == "0 to 4"
    assert format_value(shifted(Distribution("normal", 6, 1), 0.1, 0, 100)) == "6.1 ± 1"
