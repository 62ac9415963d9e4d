"""Escape closes one thing at a time, and no way of leaving the window loses work."""

import signal

import av
import pytest

from orndroids import load_scene
from tests.viewer.window.desktop import difference


def test_escape_closes_the_keys_then_the_inspector_then_quits_keeping_keyframes(
    open_viewer, tmp_path
):
    (tmp_path / "mine.toml").write_text("numB = 25\n")
    viewer = open_viewer("mine.toml")
    viewer.click(*max(viewer.state.on_screen)[:2], button=3)
    viewer.until(lambda state: state.watched is not None)
    viewer.key("k")
    viewer.wait_for_output("Added a keyframe")
    middle = slice(120, 400), slice(330, 570)
    inspecting = viewer.still()[middle]
    viewer.key("h")
    with_keys = viewer.still()[middle]
    viewer.key("Escape")
    assert viewer.settle().watched is not None
    closed = viewer.pixels()[middle]
    assert difference(closed, inspecting) < difference(closed, with_keys) / 3
    viewer.key("Escape")
    assert viewer.settle().watched is None
    viewer.quit()
    assert len(load_scene(tmp_path / "mine.unsaved.toml").timeline) == 1


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGTERM])
def test_a_closed_terminal_or_a_kill_leaves_a_playable_clip(stop, open_viewer, tmp_path):
    viewer = open_viewer("classic", size="320x200")
    viewer.key("space", "v")
    started = viewer.settle().frames
    viewer.until(lambda state: state.frames > started + 5)
    viewer.process.send_signal(stop)
    viewer.finish()
    (clip,) = tmp_path.iterdir()
    with av.open(clip) as video:
        assert not clip.name.startswith(".") and len(list(video.decode(video=0))) > 1
