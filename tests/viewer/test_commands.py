"""What the viewer's commands say when they cannot open a window."""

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
