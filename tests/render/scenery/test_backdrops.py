"""The sea, the meadow and the lake."""

import numpy as np
import pytest
from scipy import ndimage

from orndroids.base.frame import Volume
from orndroids.render import Camera
from tests.render.canvas import changed
from tests.render.frames import frame_of, stage_of

EYE = np.array([2.0, 1.0, 3.0])


def seen(canvas, theme, towards, time=0.0, eye=EYE, fov=90, **look):
    stage = stage_of(look={"theme": theme, "origin": False} | look)
    canvas.renderer.upload(frame_of([], stage=stage, time=time))
    canvas.view = Camera(eye, eye + towards, fov=fov).view(canvas.target.viewport)
    canvas.renderer.draw(canvas.view, canvas.target)
    return canvas.pixels()


@pytest.mark.parametrize("theme", ["default", "night", "dusk", "deep-sea", "meadow"])
@pytest.mark.parametrize("turned", [(1, 0, -1), (0, 1, -1), (0, -1, -1)])
def test_views_that_face_different_ways_agree_where_they_overlap(canvas, theme, turned):
    ahead, first = seen(canvas, theme, (0, 0, -1)), canvas.view
    other = seen(canvas, theme, turned)
    pixels = np.random.default_rng(0).uniform(2, 238, (400, 2))
    there = canvas.view.project([np.add(*first.ray(pixel)) for pixel in pixels])[:, :2]
    shared = ((there > 2) & (there < 238)).all(axis=1)

    def green(picture, at):
        return ndimage.map_coordinates(picture[::-1, :, 1], at[shared, ::-1].T - 0.5, order=1)

    one, two = green(ahead, pixels), green(other, there)
    assert shared.sum() > 100 and np.corrcoef(one, two)[0, 1] > 0.9
    assert np.quantile(np.abs(one - two), 0.9) < 6


def test_the_sea_has_a_bright_surface_a_bed_and_no_horizon(canvas):
    up, level, down = (seen(canvas, "deep-sea", (0, y, -1)) for y in (9, 0, -9))
    assert up.mean() > 1.3 * level.mean()
    assert np.abs(np.diff(level[105:135].mean(axis=(1, 2)))).max() < 2
    bedless = seen(canvas, "deep-sea", (0, -9, -1), ground=False)
    assert np.abs(np.diff(down, axis=0)).mean() > 4 * np.abs(np.diff(bedless, axis=0)).mean()


def test_caustics_move_and_do_not_jump_when_the_clock_starts_again(canvas):
    start, later, before = (seen(canvas, "deep-sea", (0, -1, -1), t) for t in (0, 2, 3599.999))
    assert changed(start, later).mean() > 0.2
    assert changed(start, before).mean() < 0.002


def test_shafts_and_specks_are_in_the_water_and_not_at_infinity(canvas):
    here, there = (
        seen(canvas, "deep-sea", (0, 0, -1), eye=EYE + np.array([x, 0, 0]), ground=False)[
            100:140, :, 1
        ]
        for x in (0, 3)
    )
    shafts = [ndimage.median_filter(picture, 5) for picture in (here, there)]
    assert np.ptp(shafts[0][20]) > 12 and np.abs(shafts[0] - shafts[1]).max() > 8
    specks = [picture - plain > 12 for picture, plain in zip((here, there), shafts, strict=True)]
    assert specks[0].sum() > 5 and (specks[0] & specks[1]).sum() < 0.3 * specks[0].sum()


def test_the_meadow_is_green_under_a_blue_sky(canvas):
    picture = seen(canvas, "meadow", (0, 0, -1))
    assert picture[:60].mean(axis=(0, 1)).argmax() == 2
    assert (picture[160:].argmax(axis=-1) == 1).mean() > 0.99


def test_the_lake_mirrors_the_sky_unless_orns_may_stand_on_it(canvas):
    def warmth(picture, rows):
        return (picture[rows, :, 0] - picture[rows, :, 2]).mean(axis=0)

    lake = seen(canvas, "default", (0, 0, -1), fov=100)
    sky, water = warmth(lake, np.s_[108:112]), warmth(lake, np.s_[128:132])
    assert np.corrcoef(sky, water)[0, 1] > 0.9 and np.ptp(water) > 0.4 * np.ptp(sky) > 30
    ground = Volume("ground", (0, -15, 0), (0, 0, 0))
    canvas.renderer.upload(
        frame_of([], stage=stage_of(look={"origin": False}, obstacles=(ground,)))
    )
    canvas.renderer.draw(canvas.view, canvas.target)
    assert np.ptp(warmth(canvas.pixels(), np.s_[128:132])) < 0.5 * np.ptp(water)
