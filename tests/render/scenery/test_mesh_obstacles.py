"""How meshes and height maps are drawn."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from orndroids import Scene
from orndroids.render.themes import THEMES
from orndroids.viewer.window.pointing import distance_to
from tests.render.canvas import changed
from tests.render.frames import frame_of, stage_of
from tests.world.solids import arch, in_arch, write_obj

pytest.importorskip("trimesh")


def frame_with(*obstacles, orn=(0, -90, 0), **look):
    volumes = Scene(obstacles=obstacles).stage.obstacles
    return frame_of([orn], stage=stage_of(obstacles=volumes, look=look | {"origin": False}))


def at(canvas, picture, point):
    x, y, _ = canvas.view.project(point)
    return picture[int(240 - y), int(x)]


@pytest.mark.parametrize("order", [1, -1])
def test_the_stone_is_drawn_where_it_is_and_the_cursor_finds_it(canvas, tmp_path, order):
    file = write_obj(tmp_path / "arch.obj", arch()[:, ::order])
    frame = frame_with({"shape": "mesh", "file": file, "colour": "red", "centre": [0, -6, 0]})
    picture = canvas.draw(frame, eye=(9, 4, 28))
    pixels = np.random.default_rng(0).integers(240, size=(200, 2))
    steps, wrong = np.linspace(15, 45, 1500), 0
    for x, y in pixels:
        eye, way = canvas.view.ray((x + 0.5, y + 0.5))
        inside = in_arch(eye + steps[:, None] * way + (0, 6, 0))
        red, green, _ = picture[239 - y, x]
        wrong += inside.any() != (red > 60 and green < 0.3 * red)
        true = steps[inside].min(initial=np.inf)
        wrong += distance_to(frame.stage.obstacles[0], eye, way) != pytest.approx(true, abs=0.03)
    assert wrong <= 1


def test_terrain_wears_its_texture_and_takes_shadows(canvas, tmp_path):
    Image.new("L", (4, 4), 255).save(tmp_path / "level.png")
    corners = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]])
    Image.fromarray(corners).resize((32, 32), Image.Resampling.NEAREST).save(tmp_path / "map.png")
    terrain = {"shape": "heightmap", "file": tmp_path / "level.png", "size": [20, 2, 20]}
    terrain |= {"texture": tmp_path / "map.png", "centre": [0, -1, 0]}
    eye = 0, 40, 0.1
    bare = canvas.draw(frame_with(terrain), eye=eye)
    found = [at(canvas, bare, point).argmax() for point in ((-5, 0, -5), (5, 0, -5), (-5, 0, 5))]
    assert found == [0, 1, 2]

    # What is toward the sun from the point (5, 0, 5) shades it.
    sun = 7 * np.array(THEMES["default"].sun)
    above, ball = np.add((5, 0, 5), sun).tolist(), {"shape": "sphere", "radius": 0.7}
    for frame in frame_with(terrain, orn=above), frame_with(terrain, ball | {"centre": above}):
        assert (
            at(canvas, canvas.draw(frame, eye=eye), (5, 0, 5))[0]
            < at(canvas, bare, (5, 0, 5))[0] - 25
        )
    for frame in (
        frame_with(terrain, orn=(5, 0, 5) - sun),
        frame_with(terrain, orn=above, shadows=False),
    ):
        assert not at(canvas, changed(canvas.draw(frame, eye=eye), bare), (5, 0, 5))


def test_importing_the_renderer_imports_no_reader_of_model_files():
    code = "import sys, orndroids.render; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "orndroids.render.scenery.props" in done.stdout
    assert "orndroids.formats.meshes" not in done.stdout
