"""The light on the flock: its own shade, the lamp, and colours that stay apart."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import pdist

from orndroids import Simulation, load_scene
from orndroids.base.frame import Volume
from orndroids.render.rows import take
from orndroids.render.themes import THEMES
from tests.render.canvas import changed, orange, yellow
from tests.render.frames import PLAIN, frame_of, stage_of
from tests.render.orns.test_colours import EYES, lab

SUN = np.array(THEMES["default"].sun)


def ball(count, radius):
    rng = np.random.default_rng(0)
    ways = rng.normal(size=(count, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    return ways * radius * rng.random((count, 1)) ** (1 / 3)


def around(canvas, picture, point, reach=8):
    x, y, _ = canvas.view.project(point).astype(int)
    return picture[240 - y - reach : 240 - y + reach, x - reach : x + reach]


@pytest.mark.parametrize(("count", "radius", "size"), [(80, 4, 36), (10_000, 28, 180)])
def test_a_flock_is_bright_toward_the_sun_and_dark_away_from_it(canvas, count, radius, size):
    def picture(shadows):
        stage = stage_of(size=size, look=PLAIN | {"shadows": shadows})
        return canvas.draw(frame_of(ball(count, radius), stage=stage), eye=eye)[..., 1]

    side = np.cross(SUN, (0, 1, 0))
    eye = 4 * radius * side / np.linalg.norm(side)
    shaded, lit = picture(True), picture(False)
    shaded, lit = shaded * (lit > 100), lit * (lit > 100)  # bodies alone
    sunny, dark = (
        around(canvas, shaded, way * radius).mean() / around(canvas, lit, way * radius).mean()
        for way in (0.85 * SUN, -0.6 * SUN)
    )
    assert sunny > 0.85 and dark < 0.8


def test_the_shade_changes_smoothly_as_a_flock_moves(canvas):
    means = []
    for step in np.arange(0, 2, 0.1):
        frame = frame_of(np.add(ball(80, 4), (step, 0, 0)))
        means.append(canvas.draw(frame, eye=(step, 0, 14), at=(step, 0, 0)))
    jumps = [changed(one, other, by=12).mean() for one, other in pairwise(means)]
    assert max(jumps) < 0.002


def test_neighbours_differ_a_little_in_shade(canvas):
    stage = stage_of(look=PLAIN | {"shape": "dot"})
    frames = (frame_of((0, 0, 0), stage=stage, id=np.array([n])) for n in range(0, 100, 5))
    greens = np.array([canvas.draw(frame)[145, 150, 1] for frame in frames])
    assert np.abs(np.diff(greens)).mean() > 5 and greens.min() > 0.65 * greens.max()


def test_the_sphere_lights_the_near_side_of_what_is_near_it(canvas):
    def warming(x):
        """How much redder the lamp makes a ball's two sides."""
        pictures = [
            canvas.draw(frame_of((x, 0, 0), stage=stage), eye=(x, 0, 3), at=(x, 0, 0))
            for stage in (stage_of(look=PLAIN | {"shape": "dot", "origin": on}) for on in (1, 0))
        ]
        return (pictures[0] - pictures[1])[120, [70, 170], 0]

    (near_side, far_side), (further_off, _) = warming(4), warming(17)
    assert near_side > 100 and near_side > 1.5 * far_side and further_off < near_side / 4


def test_a_bright_surface_keeps_its_hue_and_its_shading(canvas):
    stage = stage_of(
        look=PLAIN, obstacles=(Volume("sphere", (0, 0, 0), (1, 1, 1), colour="#ff8040"),)
    )
    red, green, blue = canvas.draw(frame_of([], stage=stage), eye=5 * SUN)[120, 60:181].T
    assert green / red == pytest.approx(0.48, abs=0.06)
    assert blue / red == pytest.approx(0.24, abs=0.06)
    assert 235 < red.max() < 255 and len(set(red)) > 8


def test_an_obstacles_shadow_has_no_steps(canvas):
    turn = 0, np.sin(0.04), 0, np.cos(0.04)
    slab = Volume("box", (0, -6, 0), (9, 0.05, 3), turn)
    stage = stage_of(look={"theme": "meadow", "origin": False, "fog": 0}, obstacles=(slab,))
    sun = np.array(THEMES["meadow"].sun)
    edge = np.array([0, -15.3, -3]) - sun * (1, 0, 1) * 9.3 / sun[1]
    where = {"eye": np.add(edge, (0, 5, 1e-3)), "at": edge}
    bare = canvas.draw(frame_of([], stage=replace(stage, obstacles=())), **where)
    light = canvas.draw(frame_of([], stage=stage), **where)[..., 1] / bare[..., 1]
    # The shadow's depth in each column of pixels, which a straight edge changes at an even rate.
    depths = ((1 - light) / (1 - light[-9:].mean())).sum(axis=0)
    columns = np.arange(240)
    line = np.polyval(np.polyfit(columns, depths, 1), columns)
    assert np.ptp(line) > 10
    assert np.ptp(ndimage.uniform_filter1d(depths - line, 5)) < 3  # A texel is 8 pixels.


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_tribes_as_drawn_differ_from_each_other_and_the_sky_to_every_eye(canvas, seed):
    sim = Simulation(load_scene("default", seed=seed))
    canvas.target.resize((480, 480))
    bodies, skies = [[] for _ in range(5)], [[] for _ in range(5)]
    for _ in range(4):
        sim.step(360)
        frame = sim.frame()
        frame = replace(
            frame, stage=replace(frame.stage, look=frame.stage.look.changed({"look.trails": 0}))
        )
        parts = [take(frame, np.flatnonzero(frame.tribe == tribe)) for tribe in (*range(5), None)]
        *alone, empty = (canvas.draw(part, eye=(0, -8, 45)) for part in parts)
        whole = canvas.draw(frame, eye=(0, -8, 45))
        masks = np.array([changed(picture, empty, by=30) for picture in alone])
        for tribe, mask in enumerate(masks):
            own = mask & (masks.sum(axis=0) == 1) & ~yellow(alone[tribe]) & ~orange(whole)
            bodies[tribe].append(whole[own])
            skies[tribe].append(empty[own])
    drawn, behind = (
        np.array([np.median(np.vstack(each), axis=0) for each in pixels]) / 255
        for pixels in (bodies, skies)
    )
    for eye in None, *EYES.values():
        assert pdist(lab(drawn, eye)).min() > 15
        assert np.linalg.norm(lab(drawn, eye) - lab(behind, eye), axis=1).min() > 25
