"""The finer bodies near the eye, which are lit at each pixel."""

import numpy as np
import pytest

from orndroids.render.gl.meshes import blade
from orndroids.render.orns.shapes import orn_mesh, standing_bird
from tests.render.canvas import changed, yellow
from tests.render.frames import PLAIN, frame_of, stage_of


def test_a_near_beak_is_shaded_and_a_far_one_is_evenly_bright(canvas):
    canvas.renderer.upload(frame_of((0, 0, 0)))
    near, far = (canvas.look(eye=(0.5, 0, away), at=(0.5, 0, 0)) for away in (2.2, 11))
    assert np.percentile(near[yellow(near)][:, 0], 10) < 210 < np.median(far[yellow(far)][:, 0])


@pytest.mark.parametrize("shape", ["arrow", "bird"])
def test_a_body_keeps_its_size_and_colour_as_it_comes_near(canvas, shape):
    stage = stage_of(look=PLAIN | {"shape": shape})
    canvas.target.resize((240, 240), 4)
    sky = canvas.draw(frame_of((0, 0, 100), stage=stage), eye=(0, 1, 1))
    canvas.renderer.upload(frame_of((0, 0, 0), stage=stage))
    light = []
    for away in np.geomspace(3, 8, 16):  # from 93 pixels long to 35
        pixels = canvas.look(eye=(0, away, away))
        light.append((pixels - sky)[changed(pixels, sky)].sum() * away**2)
    assert np.abs(np.diff(np.log(light))).max() < 0.12


def test_the_near_arrow_fills_the_far_ones_box():
    near, far = (orn_mesh("arrow", near).vertices[:, :3] for near in (True, False))
    np.testing.assert_allclose([near.min(0), near.max(0)], [far.min(0), far.max(0)], atol=0.02)


def test_a_near_bird_stands_vertex_for_vertex():
    flying, standing = standing_bird("bird", near=True)
    assert np.array_equal(flying.triangles, standing.triangles)


@pytest.mark.parametrize("tip", [(1, 0, 0), (-1, 0, 0), (0, 1, 0)])
def test_a_blade_faces_outward(tip):
    mesh = blade((0, 0, 0.5), (0, 0, -0.5), tip, 0.1)
    assert np.linalg.det(mesh.vertices[mesh.triangles, :3]).sum() > 0  # six times its volume
