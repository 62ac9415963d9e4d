"""Turned and coloured obstacles, places and scents, against geometry worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from orndroids.base.frame import Volume
from orndroids.render import Renderer
from orndroids.render.gl.resources import GLResources
from orndroids.render.scenery.scents import exposed
from orndroids.render.themes import THEMES
from tests.render.canvas import azure, changed, middle, span
from tests.render.frames import PLAIN, frame_of, stage_of

EYES = {"xz": (0, 60, 1e-3), "xy": (0, 0, 60), "none": (0, 0, 60)}
PIXELS = 120 / np.tan(np.radians(20)) / 60  # to a unit, at the middle of the world
BARE = PLAIN | {"legend": False}
planes = pytest.mark.parametrize("plane", EYES)


def turn(plane, degrees):
    """Anticlockwise, as it is seen."""
    sin, cos = np.sin(np.radians(degrees) / 2), np.cos(np.radians(degrees) / 2)
    return (0, sin, 0, cos) if plane == "xz" else (0, 0, sin, cos)


def at(plane, right, up):
    return (right, 0, -up) if plane == "xz" else (right, up, 0)


def pixel(right, up):
    return round(120 - up * PIXELS), round(120 + right * PIXELS)


def drawn(canvas, plane, orns=(), look=BARE, levels=None, **stage):
    frame = frame_of(orns, stage=stage_of(plane=plane, look=look, **stage), scents=levels or {})
    return canvas.draw(frame, eye=EYES[plane])


def slope(mask):
    """Degrees anticlockwise of a mask's longest axis."""
    rows, columns = np.nonzero(mask)
    (xx, xy), (_, yy) = np.cov(columns, -rows)
    return np.degrees(np.arctan2(2 * xy, xx - yy)) / 2


@planes
@pytest.mark.parametrize("kind", ["obstacles", "places"])
def test_a_volume_takes_its_place_rotation_and_colour(canvas, plane, kind):
    rod = Volume("box", at(plane, 4, 3), (10, 1, 1), turn(plane, 30), "#ff0000")
    empty, picture = drawn(canvas, plane), drawn(canvas, plane, **{kind: (rod,)})
    mask = changed(picture, empty)
    assert slope(mask) == pytest.approx(30, abs=1.5)
    assert middle(mask) == pytest.approx(pixel(4, 3)[::-1], abs=2)
    red, _, blue = (picture - empty)[mask].mean(axis=0)
    assert red > 30 and blue < 0


def test_a_shadow_turns_with_its_obstacle_and_the_ground_takes_a_tint(canvas):
    ground, look = Volume("ground", (0, -9, 0), (1, 1, 1)), BARE | {"ground": True}
    rod = Volume("box", (0, 0, 0), (10, 0.5, 0.5), turn("xz", -40))
    lit = drawn(canvas, "xz", look=look | {"shadows": False}, obstacles=(ground, rod))
    shadow = changed(drawn(canvas, "xz", look=look, obstacles=(ground, rod)), lit)
    assert slope(shadow) == pytest.approx(-40, abs=3)
    lawn = drawn(canvas, "xz", look=look, obstacles=(replace(ground, colour="#20a020"),))
    assert (lawn[120, 120].argmax(), lawn[5, 5].argmax(), lit[5, 5].argmax()) == (1, 1, 2)


@planes
@pytest.mark.parametrize("theme", THEMES)
@pytest.mark.parametrize("shape", ["sphere", "box", "cylinder"])
def test_a_place_is_a_clear_zone_with_a_strong_outline(canvas, plane, theme, shape):
    look = BARE | {"theme": theme}
    empty = drawn(canvas, plane, look=look)
    picture = drawn(canvas, plane, look=look, places=(Volume(shape, (0, 0, 0), (5, 5, 5)),))
    change = np.abs(picture - empty).max(axis=-1)
    nearest = 60 / 55 if plane == "none" and shape != "sphere" else 1
    widest = nearest if shape == "box" else 1
    assert span(change > 3) == pytest.approx(10 * PIXELS * np.array([widest, nearest]), abs=4)
    assert 0 < 3 * change[112, 120] < change[112].max() > 50
    round_here = shape == "sphere" or (shape, plane) == ("cylinder", "xz")
    assert (change[pixel(4.4, 4.4)] == 0) == round_here


@planes
def test_neither_a_place_nor_a_scent_changes_an_orn(canvas, plane):
    look, shape = BARE | {"scale": 8}, [16 if a in plane or plane == "none" else 1 for a in "xyz"]
    plain = drawn(canvas, plane, [(0, 0, 0)], look)
    zone = Volume("sphere", (0, 0, 0), (12, 12, 12))
    picture = drawn(canvas, plane, [(0, 0, 0)], look, {"a": np.ones(shape, "f4")}, places=(zone,))
    body = azure(plain)
    assert body.sum() > 300 and not changed(picture, plain, 0)[body].any()
    assert changed(picture, plain)[pixel(0, 9)]


@planes
def test_a_name_is_clear_of_its_place_and_goes_with_the_legend(canvas, plane):
    def lettering(name):
        places = (Volume("sphere", (0, 0, 0), (5, 5, 5), name=name),)
        named = drawn(canvas, plane, look=PLAIN, places=places)
        return changed(named, drawn(canvas, plane, places=places))

    short, long = lettering("nest"), lettering("nest_of_the_ants")
    assert span(long)[0] > 3 * span(short)[0] > 30
    assert middle(long)[0] == pytest.approx(120, abs=3)
    assert np.abs(np.nonzero(long)[0] - 120).min() > 5 * PIXELS


def puff(plane, right, up, height=1.0):
    """Levels on the simulation's grid."""
    cells = 48 if plane == "none" else 128
    side = (np.arange(cells) + 0.5) * 36 / cells - 18
    axes = [side if plane == "none" or axis in plane else [0] for axis in "xyz"]
    offsets = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1) - at(plane, right, up)
    return np.float32(height * np.exp(-np.square(offsets).sum(axis=-1) / 3))


@planes
@pytest.mark.parametrize("theme", THEMES)
def test_a_scent_shows_where_it_is(canvas, plane, theme):
    look = BARE | {"theme": theme}
    picture = drawn(canvas, plane, look=look, levels={"a": puff(plane, 9, -4)})
    mask = changed(picture, drawn(canvas, plane, look=look), 12)
    assert middle(mask) == pytest.approx(pixel(9, -4)[::-1], abs=2.5)
    assert (span(mask) < 12 * PIXELS).all()


@planes
def test_each_scent_has_its_own_colour_and_its_own_exposure(canvas, plane):
    levels = {"a": puff(plane, -8, 0, 1e6), "b": puff(plane, 8, 0, 0.01)}
    picture = drawn(canvas, plane, levels=levels, scents=(("b", "#00ff00"), ("a", "#ff0000")))
    change = picture - drawn(canvas, plane)
    for channel, right in enumerate((-8, 8)):
        assert change[pixel(right, 0)].argmax() == channel and np.ptp(change[pixel(right, 0)]) > 100


def test_a_faint_trail_shows_beside_a_strong_one_whatever_was_drawn_before(canvas):
    levels = {"a": puff("xz", -10, 0, 100) + puff("xz", 0, 0, 10) + puff("xz", 10, 0, 1)}
    picture = drawn(canvas, "xz", levels=levels)
    change = (picture - drawn(canvas, "xz")).max(axis=-1)
    strong, middling, faint = (change[pixel(right, 0)] for right in (-10, 0, 10))
    assert strong > middling + 15 > faint + 30 > 45
    drawn(canvas, "none", levels={"a": puff("none", 0, 0, 1e9)})
    assert not changed(drawn(canvas, "xz", levels=levels), picture, 0).any()


def test_exposure_is_steady_and_survives_any_levels():
    levels = np.float32(np.random.default_rng(0).lognormal(0, 2, (64, 1, 64)))
    usual, spiked = exposed(levels, 1), levels.copy()
    assert exposed(1e6 * levels, 1) == pytest.approx(usual, abs=1e-4)
    spiked[0, 0, :4] = 10 * levels.max(), np.inf, np.nan, -1
    assert np.abs(exposed(spiked, 1) - usual)[1:].max() < 0.03
    assert not exposed(0 * levels, 1).any() and not exposed(1e-13 * levels, 1).any()


def test_a_plain_scene_compiles_nothing_for_them(canvas, ctx, monkeypatch):
    linked, link = [], GLResources.program

    def program(owner, *files, **defined):
        linked.extend(files)
        return link(owner, *files, **defined)

    def theirs():
        return [file for file in linked if "/place_" in file or "/scent_" in file]

    monkeypatch.setattr(GLResources, "program", program)
    canvas.renderer = canvas.own(Renderer(ctx))
    drawn(canvas, "xz", [(0, 0, 0)])
    assert linked and not theirs()
    furnished = {
        "places": (Volume("box", (0, 0, 0), (5, 5, 5)),),
        "levels": {"a": puff("xz", 0, 0)},
    }
    drawn(canvas, "xz", **furnished)
    assert {"scenery/place_outline.vert", "scenery/scent_glow.vert"} <= set(theirs())
    for maker in "program", "texture", "buffer":  # and later frames make nothing more
        monkeypatch.setattr(ctx, maker, None)
    drawn(canvas, "xz", **furnished)
