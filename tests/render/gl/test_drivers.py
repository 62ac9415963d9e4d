"""Drawing on other drivers than this machine's, which Mesa can stand in for.

Mesa reads its variables once, so each of these starts a process.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from orndroids.render import headless_context
from tests.viewer.driver import ProbedViewer
from tests.viewer.window.fixtures import desktop  # noqa: F401

ROOT = Path(__file__).parents[3]

# Only OpenGL 3.3, with its stricter rules for framebuffers. Mesa prints each error with its cause.
STRICT = {
    "MESA_GL_VERSION_OVERRIDE": "3.3",
    "MESA_GLSL_VERSION_OVERRIDE": "330",
    "MESA_EXTENSION_OVERRIDE": "-GL_ARB_ES2_compatibility",
    "MESA_DEBUG": "1",
}
# Under another name, software runs the code that is kept for GPUs.
STRICT_GPU = STRICT | {"force_gl_renderer": "Pretend GPU"}

DRAWING_TESTS = (
    "tests/render",
    "tests/rooms/cube/test_pixels.py",
    "tests/rooms/cube/test_projectors.py",
    "tests/filming/test_compositing.py",
    "tests/rooms/headset/test_display.py",
    "tests/rooms/headset/test_swapchain.py",
)
# These draw nothing, or start processes like this one.
LEFT_OUT = (
    "gl/test_drivers.py",
    "gl/test_shaders.py",
    "camera/test_camera.py",
    "camera/test_camera_rig.py",
    "camera/test_keyframes.py",
)
# Between them, these reach all the code that only software runs.
SOFTWARE_TESTS = (
    "tests/render/scenery/test_marsh.py",
    "tests/render/scenery/test_mesh_obstacles.py",
    "tests/render/gl/test_targets.py",
    "tests/render/orns/test_orns.py::test_a_picture_is_presented_as_it_is_read",
)


@pytest.fixture(scope="module", autouse=True)
def needs_mesa():
    with headless_context() as ctx:
        if "llvmpipe" not in ctx.info["GL_RENDERER"]:
            pytest.skip("only Mesa's llvmpipe stands in for other drivers")


def test_mesa_does_stand_in(process):
    found = process("doctor", env=STRICT_GPU).stdout
    assert "3.3 (Core Profile)" in found
    assert "Pretend GPU: a GPU" in found


@pytest.mark.parametrize(
    ("driver", "tests"),
    [(STRICT_GPU, DRAWING_TESTS), (STRICT, SOFTWARE_TESTS)],
    ids=["gpu", "software"],
)
def test_the_drawing_tests_pass_on_a_strict_driver(driver, tests, tmp_path):
    options = "-q", "--tb=short", f"--basetemp={tmp_path}", "-p", "no:cacheprovider"
    ignored = [f"--ignore=tests/render/{name}" for name in LEFT_OUT]
    pytest_command = sys.executable, "-m", "pytest", "-p", "tests.render.gl_errors"
    done = subprocess.run(
        [*pytest_command, *options, *ignored, *tests],
        cwd=ROOT,
        env=os.environ | driver,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "arguments",
    ["classic --stereo anaglyph", "cube classic --walls dome"],
)
def test_a_window_makes_no_opengl_error(arguments, desktop, tmp_path):  # noqa: F811
    command = *arguments.split(), "--paused", "--size", "480x320"
    viewer = ProbedViewer(desktop, *command, cwd=tmp_path, env=STRICT_GPU)
    viewer.resize(400, 300)
    assert viewer.still().std() > 5
    viewer.quit()
    errors = {line for line in viewer.output.splitlines() if line.startswith("Mesa")}
    # That one is moderngl's own question, as a context starts.
    assert all("GL_MAX_FRAGMENT_UNIFORM_VECTORS" in line for line in errors), errors
