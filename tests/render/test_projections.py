"""Stereo and panoramas, proved with a marker whose place is worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from orndroids.render import Camera, Presenter
from orndroids.render.panorama import Panorama
from tests.render.canvas import middle
from tests.render.frames import PLAIN, frame_of, stage_of

STAGE = stage_of(size=60, look=PLAIN)


def light_at(point):
    return frame_of([], stage=replace(STAGE, lights=(tuple(point),)))


def light(pixels):
    return middle(pixels.min(axis=-1) > 200)


def in_stereo(canvas, mode, swap=False, paint=None):
    pose = Camera(np.array([0, 0, 30.0]), np.zeros(3))
    paint = paint or (lambda side, eye: canvas.renderer.draw(pose.view(eye.viewport, side), eye))
    presenter = canvas.own(Presenter(canvas.ctx, mode, samples=0))
    presenter.resize(canvas.target.size)
    presenter.draw(paint, swap)
    return np.asarray(presenter.target.read(), int)


@pytest.mark.parametrize(("z", "sign"), [(0, 0), (-40, 1), (15, -1)])
@pytest.mark.parametrize("swap", [False, True])
def test_parallax_is_none_at_the_target_uncrossed_behind_and_crossed_before(canvas, z, sign, swap):
    canvas.target.resize((480, 240))
    canvas.renderer.upload(light_at((1, 2, z)))
    left, right = map(light, np.hsplit(in_stereo(canvas, "side-by-side", swap), 2))
    expected = 120 / np.tan(np.radians(20)) * (1 / 30 - 1 / (30 - z)) * (-1 if swap else 1)
    assert np.sign(expected) == sign * (-1 if swap else 1)
    assert right - left == pytest.approx((expected, 0), abs=0.5)


@pytest.mark.parametrize("size", [(8, 6), (7, 5)])
def test_each_mode_puts_each_eye_in_its_place(canvas, size):
    def left_is_white(mode):
        paint = lambda side, eye: eye.framebuffer.clear(*[float(side < 0)] * 3)  # noqa: E731
        return in_stereo(canvas, mode, paint=paint)

    canvas.target.resize(size)
    rows, columns = np.indices(size[::-1])
    assert (left_is_white("anaglyph") == (255, 0, 0)).all()
    assert (left_is_white("side-by-side").all(-1) == (columns < size[0] / 2)).all()
    assert (left_is_white("top-bottom").all(-1) == (rows < size[1] // 2)).all()
    assert (left_is_white("interlaced").all(-1) == (rows % 2 == 0)).all()


def panorama(canvas, kind, size, longitude, latitude, side=0, distance=25):
    """Where a light lands that lies so many degrees to the right of forward, and up."""
    projection = canvas.own(Panorama(canvas.ctx, kind))
    projection.follow(light_at((0, 0, 0)), 0)
    right, up = np.radians([longitude, latitude])
    way = np.array([np.sin(right) * np.cos(up), np.sin(up), -np.cos(right) * np.cos(up)])
    canvas.renderer.upload(light_at(projection.eye + distance * way))
    canvas.target.resize(size)
    projection.draw(canvas.renderer, canvas.target, side)
    return canvas.pixels()


@pytest.mark.parametrize(
    ("longitude", "latitude"),
    [(0, 0), (90, 10), (-100, -20), (160, 0), (20, 65), (-130, -60), (45, 35.26)],
)
def test_equirect_has_forward_at_the_centre_and_up_at_the_top(canvas, longitude, latitude):
    found = light(panorama(canvas, "equirect", (360, 180), longitude, latitude))
    assert found == pytest.approx((180 + longitude, 90 - latitude), abs=0.6)


@pytest.mark.parametrize(
    ("longitude", "latitude", "place"),
    [(0, 90, (0, 0)), (0, 20, (0, 70)), (90, 45, (45, 0)), (180, 30, (0, -60))],
)
def test_a_dome_master_has_the_zenith_at_the_centre_and_front_at_the_bottom(
    canvas, longitude, latitude, place
):
    pixels = panorama(canvas, "fisheye", (180, 180), longitude, latitude)
    assert light(pixels) - 90 == pytest.approx(place, abs=0.6)
    assert not pixels[:20, :20].any()
    assert pixels[90, 0].any()


@pytest.mark.parametrize(
    ("longitude", "latitude", "place"),
    [
        (90, 0, (50, 50)),
        (-90, 0, (150, 50)),
        (0, 63.435, (250, 75)),  # Looking up, forward is towards the bottom.
        (0, -63.435, (50, 125)),
        (26.565, 0, (175, 150)),
        (180, 26.565, (250, 125)),
    ],
)
def test_a_cube_map_is_right_left_up_over_down_front_back(canvas, longitude, latitude, place):
    found = light(panorama(canvas, "cubemap", (300, 200), longitude, latitude))
    assert found == pytest.approx(place, abs=0.7)


@pytest.mark.parametrize("longitude", [0, 45, 90, -150])
def test_a_stereo_panorama_has_the_same_parallax_all_round(canvas, longitude):
    left, right = (
        light(panorama(canvas, "equirect", (720, 360), longitude, 0, side, distance=4))
        for side in (-1, 1)
    )
    assert left - right == pytest.approx((2 * np.degrees(0.2 / 4), 0), abs=0.6)


def test_a_panorama_is_placed_and_turned_by_the_camera_settings(canvas):
    look = PLAIN | {"azimuth": 90, "elevation": 30, "zoom": 0.5}
    frame = frame_of([], stage=stage_of(size=60, look=look, lights=((0, 0, 0),)))
    projection = canvas.own(Panorama(canvas.ctx, "equirect"))
    projection.follow(frame, 0)
    assert projection.eye == pytest.approx(21 * np.array([np.sqrt(3) / 2, 0.5, 0]))
    canvas.renderer.upload(frame)
    canvas.target.resize((360, 180))
    projection.draw(canvas.renderer, canvas.target)
    assert light(canvas.pixels()) == pytest.approx((180, 120), abs=0.6)
