"""The animals with legs, and the fish."""

from dataclasses import replace

import numpy as np
import pytest

from orndroids.render.orns.instances import STRIDES
from orndroids.render.orns.shapes import orn_mesh, standing_bird
from orndroids.render.rows import BIRDS, SHAPES
from tests.render.canvas import azure, changed, span, yellow
from tests.render.frames import PLAIN, frame_of, stage_of

ANIMALS = "walker", "dog", "insect"


def stage(shape, plane="xz", **look):
    return stage_of(look=PLAIN | {"shape": shape, "theme": "light"} | look, plane=plane)


def walked(canvas, shape, speed, seconds, steps=4, lag=0.0):
    """An Orn on a treadmill, seen from the side."""
    canvas.renderer.upload(frame_of([]))
    times = np.linspace(0, seconds, steps + 1)
    frames = (frame_of((0, 0, 0), (speed, 0, 0), stage(shape), time) for time in times)
    return canvas.draw(*frames, eye=(0, -0.3, 3), at=(0, -0.3, 0), lag=lag)


@pytest.mark.parametrize("shape", ANIMALS)
def test_legs_go_by_the_ground_covered_and_not_by_the_clock(canvas, shape):
    stride = STRIDES[shape] * 1.2
    slowly = walked(canvas, shape, 1, 0.3 * stride)
    assert changed(slowly, walked(canvas, shape, 5, 0.3 * stride / 5, steps=1)).sum() < 5
    assert changed(slowly, walked(canvas, shape, 1, 1.3 * stride)).sum() < 5
    assert changed(slowly, walked(canvas, shape, 1, 0.4 * stride, 2, 0.1 * stride)).sum() < 5
    assert changed(slowly, walked(canvas, shape, 1, 0.55 * stride)).sum() > 200
    assert not changed(walked(canvas, shape, 0, 0.1), walked(canvas, shape, 0, 0.3)).any()


@pytest.mark.parametrize("shape", ANIMALS)
def test_feet_stand_on_the_floor_of_a_level_world_even_in_a_turn(canvas, shape):
    floor = -0.6 * 1.2
    turning = frame_of((0, 0, 0), (0, 0, 0), stage(shape), acceleration=np.float32([[0, 0, 9]]))
    body = canvas.draw(turning, eye=(6, floor, 0), at=(0, floor, 0)).min(axis=-1) < 200
    assert np.flatnonzero(body.any(axis=1)).max() == pytest.approx(119.5, abs=1.5)
    assert (body != body[:, ::-1]).sum() < 0.05 * body.sum()


def test_hunters_have_outlines_of_their_own(canvas):
    def outline(shape, plane, eye):
        frame = frame_of((0, 0, 0), (0, 0, 0), stage(shape, plane))
        return canvas.draw(frame, eye=eye).min(axis=-1) < 235

    sheep, dog = (outline(shape, "xz", (0, 4, 0.01)) for shape in ("walker", "dog"))
    assert dog.sum() < 0.65 * sheep.sum() and span(dog)[0] > span(sheep)[0]
    dove, hawk = (outline(shape, "none", (0, 6, 0.01)) for shape in ("bird", "hawk"))
    assert hawk.sum() > 1.5 * dove.sum()


@pytest.mark.parametrize("shape", SHAPES)
def test_every_mesh_is_finite(shape):
    meshes = [orn_mesh(shape), orn_mesh(shape, near=True)]
    if shape in BIRDS:
        meshes += standing_bird(shape)
    assert all(np.isfinite(mesh.vertices).all() for mesh in meshes)


def test_an_insect_has_wings_only_in_the_air(canvas):
    def width(plane):
        frame = frame_of((0, 0, 0), (0, 0, 0), stage("insect", plane, theme="default"))
        pale = canvas.draw(frame, eye=(0, 5, 0.01)).min(axis=-1) > 170
        return span(pale).max() if pale.any() else 0

    assert width("xz") == 0 and width("none") > 60


def test_a_fish_is_dark_above_and_pale_below_with_an_eye(canvas):
    picture = canvas.draw(frame_of((0, 0, 0), stage=stage("fish", "none", theme="default")))
    back, flank, belly = picture[[108, 118, 131], 125]
    assert back.sum() < flank.sum() and azure(flank) and belly.min() > 2 * flank.min()
    assert picture[114:122, 150:162].max(axis=-1).min() < 60


def test_under_water_a_fish_has_no_beak_and_flashes_as_it_turns(canvas):
    sea = stage("fish", "none", theme="deep-sea")
    sea = replace(sea, tribes=(replace(sea.tribes[0], colour="#406080"),))
    flanks = []
    for angle in np.radians(range(-60, 61, 10)):
        picture = canvas.draw(frame_of((0, 0, 0), (np.cos(angle), 0, np.sin(angle)), sea))
        assert not yellow(picture).any()
        flanks.append(picture[118:122, 119:122, 0].mean())
    assert max(flanks) > 2 * min(flanks)
