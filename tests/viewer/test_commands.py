"""Launching the viewer: what it imports, and what it says when no window can open."""

import sys

import pytest

from tests.viewer.window.desktop import Desktop
from tests.viewer.window.fixtures import needs_x


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_is_one_plain_message(command):
    done = command("--fullscreen", status=1)
    assert done.stderr.startswith("orndroids: there is no display")
    assert "orndroids render" in done.stderr
    assert len(done.stderr.splitlines()) == 2
    assert not done.stdout


@needs_x
def test_no_opengl_names_the_packages(tmp_path):
    with Desktop(options=["-extension", "GLX"]) as desktop:
        program = desktop.start([sys.executable, "-m", "orndroids"], tmp_path)
        program.finish(1)
        assert "apt install libgl1" in program.output


def test_no_quad_buffer_offers_the_other_modes(desktop, tmp_path):
    command = [sys.executable, "-m", "orndroids", "view", "--stereo", "quad-buffer"]
    program = desktop.start(command, tmp_path)
    program.finish(1)
    assert "no quad-buffer stereo" in program.output
    assert "anaglyph" in program.output


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("rendr default -o x.png", 'Did you mean "render"?'),
        ("preset", 'Did you mean "presets"?'),
        ("clasic", 'Did you mean "classic"?'),
        ("--size 10x10", "--size"),
        ("replay missing.gsd", "missing.gsd"),
    ],
)
def test_slips_are_refused_before_any_window(command, arguments, said):
    assert said in command(*arguments.split(), status=2).stderr


UNTIL_FLYING = """
import sys
from orndroids.cli import main
from orndroids.viewer.app import App
draw_frame = App.draw_frame
def listing_modules(app, seconds):
    draw_frame(app, seconds)
    if app.state.frame.tick:
        print(*sys.modules, flush=True)
        app.window.close()
App.draw_frame = listing_modules
main()
"""


def test_a_plain_launch_imports_neither_the_rooms_nor_scipys_packages(desktop, tmp_path):
    program = desktop.start([sys.executable, "-c", UNTIL_FLYING], tmp_path)
    program.finish()
    modules = set(program.output.split())
    assert "orndroids.viewer.app" in modules
    # numba itself imports SciPy's top level, which is quick.
    assert not modules & {"orndroids.rooms", "scipy.spatial", "scipy.sparse", "scipy.ndimage"}
