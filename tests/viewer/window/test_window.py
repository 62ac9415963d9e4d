"""The real window, its mouse and its keys, judged by its pixels."""

import os
import re
import shutil
import signal
import sys
import time

import numpy as np
import pytest

from tests.viewer.driver import ProbedViewer
from tests.viewer.window.desktop import Desktop, difference
from tests.viewer.window.fixtures import needs_x

MIDDLE = np.s_[60:440, 280:780]  # Of a 900x560 window, clear of the panel and the notices.
CENTRED = (
    "classic",
    "--set",
    "look.fixed_camera=true",
)  # The sphere is then in the middle of what the panel leaves.
SHIFT = 132  # points: half of what the panel covers


def orange(pixels):
    """Where the sphere is. The panel's amber is too yellow to count."""
    red, green, blue = np.moveaxis(pixels.astype(int), 2, 0)
    return np.argwhere((red > 170) & (green > 0.35 * red) & (green < 0.62 * red) & (blue < 50))


def alarm(pixels):
    """The share of the picture that an error's card covers."""
    return (np.abs(pixels.astype(int) - (122, 21, 30)).max(axis=2) < 10).mean()


def test_the_first_launch(desktop, tmp_path):
    viewer = desktop.launch(cwd=tmp_path)
    viewer.wait_for_title("fps")
    assert re.fullmatch(r"Orndroids - \d{3} Orns, 5 tribes - \d+ fps", viewer.title)
    assert "orndroids init" in viewer.output
    first = viewer.wait_for_picture(lambda pixels: len(orange(pixels)) > 50)
    assert first.shape == (720, 1280, 3)
    red, green, blue = np.moveaxis(first[:, 300:].astype(int), 2, 0)
    assert ((red > 200) & (green > 180) & (blue < 90)).sum() > 300, "no yellow beaks"
    viewer.wait_for_change(first, 0.02)
    assert not list(tmp_path.iterdir())

    (tmp_path / "orndroids.toml").write_text("numB = 25\nnumTribes = 3\n")
    viewer.wait_for_title("25 Orns, 3 tribes")
    viewer.quit()


def test_mouse_and_keys(open_viewer):
    viewer = open_viewer(*CENTRED)
    start, picture = viewer.state, viewer.still()[MIDDLE]
    assert difference(viewer.still()[MIDDLE], picture) == 0

    def after(action):
        """Whether the Orns moved, and whether the camera did. Either must show."""
        nonlocal start, picture
        action()
        state, seen = viewer.settle(), viewer.pixels()[MIDDLE]
        moved = state.position != start.position, state.eye != start.eye
        assert (difference(seen, picture) > 0.001) == any(moved)
        start, picture = state, seen
        return moved

    assert after(lambda: viewer.drag((500, 200), (503, 203))) == (True, False)
    assert after(lambda: viewer.key("r")) == (True, False)
    assert after(lambda: viewer.drag((500, 200), (560, 220))) == (False, True)
    assert after(lambda: viewer.drag((500, 200), (560, 220), (500, 200), (502, 200)))[0] is False
    assert after(lambda: viewer.click(100, 35)) == (False, False), "the panel's own click"
    assert after(lambda: viewer.click(100, 35, 4)) == (False, False), "the panel's own wheel"
    distance = np.linalg.norm(start.eye)
    assert after(lambda: viewer.click(500, 200, 4)) == (False, True)
    assert np.linalg.norm(start.eye) < distance
    assert after(lambda: viewer.drag((500, 200), (600, 200), button=3)) == (False, True)
    assert orange(viewer.pixels())[:, 1].mean() == pytest.approx(550 + SHIFT, abs=20)
    assert start.watched is None

    viewer.key("period", "period")
    viewer.wait_for_title("paused at tick 2")
    shown = viewer.still()
    viewer.key("Tab")
    assert difference(viewer.still()[:200, :250], shown[:200, :250]) > 0.5
    assert after(lambda: viewer.click(100, 35))[0], "a hidden panel takes no clicks"
    viewer.key("h")
    assert difference(viewer.still()[MIDDLE], picture) > 0.5
    viewer.key("h", "Up", "space")
    assert viewer.until(lambda state: state.tick > 30).speed == 2

    viewer.process.send_signal(signal.SIGSTOP)
    stalled = viewer.state
    time.sleep(1.5)  # The stall itself: three simulated seconds, at this speed.
    viewer.process.send_signal(signal.SIGCONT)
    resumed = viewer.until(lambda state: state.frames > stalled.frames + 2)
    assert resumed.time - stalled.time < 0.22 * (resumed.frames - stalled.frames)
    viewer.key("space")

    for size in ((300, 500), (1, 1), (1100, 400)):
        viewer.resize(*size)
        viewer.until(lambda state, size=size: tuple(state.pixels) == size)
    viewer.key("1")
    viewer.until(lambda state: state.target == [0, 0, 0])
    seen = viewer.still()
    assert orange(seen).mean(axis=0) == pytest.approx((200, 550), abs=8)
    assert seen[:, -1].min(axis=0).max() > 10, "a black edge"
    viewer.process.send_signal(signal.SIGINT)
    viewer.finish()


def test_saving_the_file_with_no_panel_library(open_viewer, tmp_path, without):
    path = tmp_path / "my flöck.toml"
    path.write_text("numB = 30\nnumTribes = 3\n")
    viewer = open_viewer(path.name, "--numB", 60, env=without("slimgui", "av"))
    assert "no panel" in viewer.output
    before = viewer.settle()
    assert (before.count, before.controls) == (60, {})

    (tmp_path / "draft").write_text("numB = 900\nnumTribes = 4\n")
    (tmp_path / "draft").replace(path)
    viewer.wait_for_title("900 Orns, 4 tribes")
    grown = viewer.settle()
    assert grown.position == before.position
    assert grown.size > before.size
    assert np.linalg.norm(grown.eye) > np.linalg.norm(before.eye)

    assert alarm(viewer.pixels()) == 0
    path.write_text("numB = 50\nnumTribs = 2\n")
    viewer.wait_for_picture(lambda pixels: alarm(pixels) > 0.01, "the error")
    assert "line 2" in viewer.output
    viewer.key("period")
    assert viewer.until(lambda state: state.tick == 1).count == 900
    path.write_text("numB = 50\nnumTribes = 2\n")
    viewer.wait_for_title("50 Orns, 2 tribes")
    assert alarm(viewer.still()) == 0

    viewer.key("v", "space")
    viewer.until(lambda state: state.clip and state.clip > 0.2)
    viewer.process.terminate()
    viewer.finish()
    assert next(tmp_path.glob("*.webp")).read_bytes().count(b"ANMF") > 2


@needs_x
@pytest.mark.skipif(not shutil.which("xprop"), reason="xprop sets the screen's density")
def test_hidpi_doubles_everything(tmp_path):
    with Desktop(dpi=192) as desktop:
        viewer = ProbedViewer(desktop, *CENTRED, "--paused", "--size", "640x400", cwd=tmp_path)
        seen, state = viewer.still(), viewer.state
        assert seen.shape == (800, 1280, 3)
        assert orange(seen).mean(axis=0) == pytest.approx((400, 640 + 2 * SHIFT), abs=16)
        x, y = map(round, viewer.spot("Scatter", 0.06))
        assert seen[y, x] == pytest.approx((236, 185, 68), abs=12)
        state = viewer.press("Scatter")
        x, y, _ = max(state.on_screen)
        viewer.click(2 * x, 2 * y, 3)
        assert viewer.settle().watched == state.on_screen.index(max(state.on_screen))


@pytest.mark.skipif(not shutil.which("openbox"), reason="only a window manager can minimise")
def test_fullscreen_and_minimising(desktop, open_viewer, tmp_path):
    ready = tmp_path / "ready"
    manager = desktop.start(["openbox", "--startup", f"touch {ready}"], env={"HOME": str(tmp_path)})
    manager.wait_for(ready.exists)
    viewer = open_viewer(*CENTRED, size="400x300")
    viewer.key("F11")
    viewer.until(lambda state: state.pixels == [1600, 1000])
    viewer.settle()
    assert orange(desktop.pixels()).mean(axis=0) == pytest.approx((500, 800 + SHIFT), abs=20)
    viewer.key("F11", "space")
    viewer.until(lambda state: state.pixels == [400, 300] and not state.paused)
    desktop.xdotool("windowminimize", viewer.window)
    hidden = viewer.until(lambda state: state.minimised)
    viewer.until(lambda state: state.tick > hidden.tick + 5)
    desktop.xdotool("windowactivate", viewer.window)
    viewer.wait_for(lambda: len(orange(desktop.pixels())) > 10, "the picture's return")
    desktop.xdotool("key", "alt+F4")
    viewer.finish()


def test_stereo_and_swapping_the_eyes(open_viewer):
    viewer = open_viewer(*CENTRED, "--stereo", "side-by-side", "--swap-eyes", size="800x300")
    right, left = np.hsplit(viewer.still(), 2)
    assert difference(left, right) > 0.002
    for eye in (left, right):  # The sphere is at the screen's own depth.
        assert orange(eye).mean(axis=0) == pytest.approx((150, 200), abs=6)
    viewer.key("x")
    assert difference(viewer.still(), np.hstack([left, right])) == 0
    viewer.key("ctrl+c")
    viewer.finish()


def test_a_cold_launch_says_so_and_answers_escape(desktop, tmp_path):
    viewer = desktop.launch(cwd=tmp_path, env={"NUMBA_CACHE_DIR": str(tmp_path / "empty")})
    viewer.wait_for_title("compiling")
    viewer.wait_for_picture(lambda pixels: pixels[350:370, 500:780].max() > 200, "the notice")
    viewer.quit()
    assert "Compiling" in viewer.output


def test_show_flies_a_simulation_on_and_gives_it_back(desktop, tmp_path):
    script = (
        "import orndroids\n"
        "sim = orndroids.Simulation(orndroids.load_scene('default', numB=7, numTribes=1))\n"
        "sim.step(5)\n"
        "orndroids.show(sim)\n"
        "print('tick', sim.tick, flush=True)\n"
        "orndroids.show('classic')\n"
    )
    program = desktop.start([sys.executable, "-c", script], tmp_path).attach("7 Orns, 1 tribe ")
    program.key("space")
    program.wait_for_title("paused")
    tick = int(program.title.split()[-1]) + 1
    program.key("period")
    program.wait_for_title(f"paused at tick {tick}")
    program.key("Escape")
    program.wait_for_output(f"tick {tick}{os.linesep}")
    assert tick > 5
    program.attach("25 Orns").quit()
