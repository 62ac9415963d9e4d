"""A frame's brightness, in pixels."""

from dataclasses import replace

import moderngl
import numpy as np
import pytest

from orndroids import Simulation
from orndroids.render import Camera


@pytest.mark.parametrize("samples", [0, 4])
def test_brightness_scales_every_pixel(canvas, samples):
    frame = Simulation("classic").frame()
    whole = canvas.framed(frame, (96, 64), samples)
    half, none = (canvas.framed(replace(frame, brightness=b), (96, 64), samples) for b in (0.5, 0))
    assert whole.std() > 10 and not none.any()
    assert np.abs(half - whole / 2).max() <= 1.5


def test_it_is_interpolated_between_frames_and_keeps_to_its_view(canvas):
    first = Simulation("classic").frame()
    later = replace(first, time=1.0)
    whole = canvas.draw(first, later, lag=0.25)
    quarter = canvas.draw(first, replace(later, brightness=0.0), lag=0.25)
    assert np.abs(quarter - whole / 4).max() <= 1.5
    left = Camera(np.array([0.0, 0, 4]), np.zeros(3)).view((0, 0, 120, 240))
    canvas.renderer.draw(left, canvas.target)
    assert not canvas.pixels()[:, :120].any()
    assert np.array_equal(canvas.pixels()[:, 120:], quarter[:, 120:])


def test_a_black_frame_compiles_the_bodies_for_every_distance(canvas, monkeypatch):
    frame = Simulation("classic").frame()
    canvas.draw(replace(frame, brightness=0.0), eye=(0, 0, 3000))
    monkeypatch.delattr(moderngl.Context, "program")
    canvas.renderer.upload(frame)
    for distance in (3, 20, 60):
        assert canvas.look(frame.position[0] + (0, 0, distance), frame.position[0]).std() > 2
