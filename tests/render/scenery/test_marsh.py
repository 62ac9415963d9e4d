"""The marsh: its sky, water and things of true size."""

import numpy as np
import pytest

from orndroids.render import Camera, Renderer, Target, View
from orndroids.render.camera.view import frustum
from orndroids.render.scenery.marsh_layout import MarshLayout
from tests.render.canvas import changed, middle
from tests.render.frames import frame_of, stage_of

LOOK = {"theme": "marsh", "shape": "bird", "trails": 0, "origin": False, "shadows": False}
STAGE = stage_of(size=400, edges="open", length=0.22, look=LOOK)
WATER = -60.0
EYE = np.array([0, WATER + 2.6, 200])  # out on the lake, beyond the nearest reeds


@pytest.fixture(scope="module")
def picture(ctx):
    outer, renderer, target = ctx.fbo, Renderer(ctx), Target(ctx, (240, 240))

    def draw(*views, birds=()):
        renderer.upload(frame_of(birds, stage=STAGE))
        for view in views:
            renderer.draw(view, target)
        return np.asarray(target.read(), int)

    yield draw
    outer.use()
    renderer.release()
    target.release()


def looking(way, fov=40, eye=EYE):
    return Camera(eye, eye + way, fov=fov).view((0, 0, 240, 240))


def test_the_water_takes_the_colours_of_the_sky_and_trees_stand_between(picture):
    rows = picture(looking((0, 0, -100))).mean(axis=1)
    sky, water = rows[:90], rows[:-91:-1]
    warmth = [part[:, 0] / part[:, 2] for part in (sky, water)]
    assert warmth[0][-1] > 1.3 > 1 > warmth[0][0]
    assert np.corrcoef(*warmth)[0, 1] > 0.9
    assert 0.5 < water.mean() / sky.mean() < 0.9
    assert rows[118:122].max() < 90


def test_the_sky_has_no_bands(picture):
    rows = picture(looking((0, 100, -30), fov=6)).mean(axis=1)[:, 0]
    assert 1 < np.ptp(rows) < 20
    assert np.abs(np.diff(rows)).max() < 0.3  # A band's edge would be a whole level.


def test_a_pylon_is_of_true_height(picture):
    strokes = MarshLayout(360).pylons()
    tips = strokes[(strokes[:, 5] == 47) & (strokes[:, 3] > 0.1), 4:7]
    tip = tips[np.linalg.norm(tips - (0, 0, -400), axis=1).argmin()] + (0, WATER, 0)
    # It is in the middle of the picture, with nothing so dark above it.
    dark = picture(looking(tip - EYE, fov=3))[..., 0] < 140
    assert dark[:, 119:122].any(axis=1).argmax() == pytest.approx(120, abs=2)


def test_a_flock_is_reflected_where_a_mirror_would_put_it(picture):
    birds = np.random.default_rng(0).normal((10, WATER + 25, 80), 1.5, (1500, 3))
    view = looking((0, -20, -100), fov=20)  # The birds themselves are out of view.
    x, y = middle(changed(picture(view, birds=birds), picture(view)))
    assert (x, 240 - y) == pytest.approx(view.project((10, WATER - 25, 80))[:2], abs=2)


@pytest.mark.parametrize("height", [0, 60])
def test_two_walls_join_without_a_seam(picture, height):
    view = looking((20, -height, -100), eye=np.add(EYE, (0, height, 160)))
    edge, per_radian = np.tan(np.radians(20)), view.pixels_per_radian
    halves = [
        View(view.view, frustum(left, right, -edge, edge, 1, 9), (x, 0, 120, 240), per_radian)
        for left, right, x in ((-edge, 0, 0), (0, edge, 120))
    ]
    assert changed(picture(view), picture(*halves), by=12).mean() < 0.002
