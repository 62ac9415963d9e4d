"""Restarting a game in the real window, after it has lost every Orn."""

import pytest

from tests.viewer.driver import ProbedViewer

pytest.importorskip("slimgui")

GAME = """
keys = { d = "doom" }
captions = ["{count(true)} left"]
tribes = [{ name = "living", count = 12, brain = "b" }, { name = "ghosts", count = 0 }]
[brains.b]
start = "alive"
states.alive = { steering = ["flock"], transitions = [{ to = "gone", on = "doom" }] }
states.gone = { on_enter = ["remove"] }
"""


@pytest.mark.parametrize("display", ["view", "cube"])
def test_the_key_and_the_button_bring_everyone_back_but_a_scatter_does_not(
    desktop, tmp_path, display
):
    (tmp_path / "game.toml").write_text(GAME)
    viewer = ProbedViewer(desktop, display, "game.toml", "--size", "900x600", cwd=tmp_path)
    for restart in (lambda: viewer.key("ctrl+r"), lambda: viewer.press("Restart")):
        viewer.key("d")
        viewer.until(lambda state: state.captions == ["0 left"])
        viewer.key("r")
        assert viewer.settle().captions == ["0 left"]
        restart()
        viewer.until(lambda state: state.captions == ["12 left"])
    viewer.quit()


def test_a_scene_that_starts_with_nobody_can_be_filled_from_the_panel(open_viewer, tmp_path):
    (path := tmp_path / "empty.toml").write_text("tribes = [{ count = 0 }]")
    viewer = open_viewer("view", path, size="900x600")
    assert viewer.press("Measures").count == 0
    state = viewer.press("numB", 0.2)
    assert state.count == state.scene["numB"] > 1
