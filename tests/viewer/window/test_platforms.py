"""Windows on Wayland, and quad-buffer stereo."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.viewer.window.desktop import PATIENCE

# Each run of the loop reports the picture in each of its windows, and ends, after a few frames.
BRIEF = """
import numpy as np, orndroids, orndroids.cli
from orndroids.viewer.app import App
frame = App.draw_frame
def brief(app, seconds):
    frame(app, seconds)
    for screen in app.display.screens if app.state.frame.tick > 3 else ():
        screen.present()
        pixels = np.frombuffer(screen.window.ctx.screen.read((0, 0, *screen.window.pixels)), "u1")
        print("drawn" if pixels.std() > 5 else "blank", flush=True)
        app.display.quit()
App.draw_frame = brief
"""

# No driver here has a right buffer, so the front buffer stands in for it.
QUAD_BUFFER = """
import ctypes, glfw
from orndroids.render import Presenter
from orndroids.viewer.window import Window, window as surface
surface.BACK_BUFFERS["right"] = 0x0400
with Window("stereo", (64, 64)) as window:
    presenter = Presenter(window.ctx, "quad-buffer", samples=4)
    presenter.resize(window.pixels)
    presenter.draw(lambda side, eye: eye.framebuffer.clear(side < 0, side > 0, 0))
    presenter.present(window.back_buffer)
    def gl(name, *types):
        return ctypes.CFUNCTYPE(None, *types)(glfw.get_proc_address(name))
    for buffer in surface.BACK_BUFFERS["left"], surface.BACK_BUFFERS["right"]:
        pixel = (ctypes.c_ubyte * 4)()
        gl("glReadBuffer", ctypes.c_uint)(buffer)
        gl("glReadPixels", *[ctypes.c_uint] * 6, ctypes.c_void_p)(9, 9, 1, 1, 0x1908, 0x1401, pixel)
        print(*pixel[:3])
"""


@pytest.fixture
def on_wayland(desktop, tmp_path):
    """Run a script under a weston of the test's own. A headless one has no seat, as GLFW needs."""
    if not shutil.which("weston"):
        pytest.skip("the Wayland tests need weston")
    with tempfile.TemporaryDirectory() as runtime:  # A socket's path must be short.
        options = "--backend=x11-backend.so", "--use-pixman", "--socket=wayland-0", "--no-config"
        weston = desktop.start(["weston", *options], env={"XDG_RUNTIME_DIR": runtime})
        weston.wait_for(Path(runtime, "wayland-0").exists, "weston")
        env = {key: value for key, value in os.environ.items() if key != "DISPLAY"}
        env |= {"XDG_RUNTIME_DIR": runtime, "XDG_SESSION_TYPE": "wayland"}
        yield lambda script, **more: subprocess.run(
            [sys.executable, "-c", BRIEF + script],
            env=env | {"WAYLAND_DISPLAY": "wayland-0"} | more,
            **{"cwd": tmp_path, "capture_output": True, "text": True, "timeout": PATIENCE},
        )
        weston.process.terminate()
        weston.process.wait()


def test_a_second_show_opens_on_wayland_and_so_does_one_after_a_render(on_wayland):
    done = on_wayland(
        "orndroids.show('classic')\n"
        "orndroids.record(orndroids.Simulation('classic'), 'a.png', size=(64, 64))\n"
        "orndroids.show('classic')"
    )
    assert done.stdout.split() == ["drawn"] * 2, done.stderr


def test_each_wall_has_its_window_on_wayland(on_wayland):
    done = on_wayland("orndroids.cli.run('cube --view windows --walls desk'.split())")
    assert done.stdout.split() == ["drawn"] * 3, done.stderr
    assert done.stderr.count("Wayland lets no program place") == 1


def test_the_advice_on_wayland_is_for_wayland(on_wayland):
    old = on_wayland("orndroids.cli.run([])", MESA_GL_VERSION_OVERRIDE="2.1")
    assert "libwayland-egl1" in old.stderr
    gone = on_wayland("orndroids.cli.run([])", WAYLAND_DISPLAY="wayland-9")
    assert "there is no display" in gone.stderr


def test_quad_buffer_stereo_keeps_each_eye_in_its_buffer_when_multisampling(desktop):
    program = desktop.start([sys.executable, "-c", QUAD_BUFFER])
    program.finish()
    assert program.output.splitlines() == ["255 0 0", "0 255 0"]
