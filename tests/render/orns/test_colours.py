"""Palettes, measured as distances in CIELAB, and what colours show."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from orndroids.base.colours import srgb
from orndroids.render import tribe_colours
from orndroids.render.orns.colours import legend
from orndroids.render.themes import BEAK, ORIGIN, THEMES
from tests.render.frames import PLAIN, frame_of, stage_of

# Machado, Oliveira and Fernandes's matrices for eyes that wholly lack one kind of cone.
EYES = {
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def lab(colours, eye=None):
    linear = np.clip(np.array(colours) ** 2.2 @ np.transpose(eye or np.eye(3)), 0, 1)
    xyz = linear @ TO_XYZ.T / TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def palette(count, theme="default"):
    return tribe_colours(stage_of(count, look={"theme": theme}))


@pytest.mark.parametrize("theme", ["default", "deep-sea", "light"])
def test_ten_tribes_are_distinct(theme):
    assert pdist(lab(palette(10, theme))).min() > 28


def test_no_tribe_of_fifty_is_like_another_or_like_a_beak_or_the_sphere():
    assert pdist(lab(palette(50))).min() > 5
    assert cdist(lab(palette(50)), lab([srgb(BEAK), srgb(ORIGIN)])).min() > 35


@pytest.mark.parametrize("name", THEMES)
def test_every_speed_shows_against_the_sky(name):
    theme = THEMES[name]
    sky = lab([srgb(theme.horizon)])
    assert cdist(lab([srgb(colour) for colour in theme.slow_to_fast]), sky).min() > 40


@pytest.mark.parametrize("eye", EYES)
@pytest.mark.parametrize("theme", ["default", "light"])
def test_the_first_five_are_distinct_to_colour_blind_eyes(theme, eye):
    assert pdist(lab(palette(5, theme), EYES[eye])).min() > 20


@pytest.mark.parametrize(
    ("colour_by", "velocity", "label"),
    [
        ("tribe", (0, 6, 0), "tribe 1"),
        ("state", (0, 6, 0), "flee"),
        ("speed", (0, 2, 0), "2 /s"),
        ("speed", (0, 6, 0), "6 /s"),
        ("heading", (6, 0, 0), "+x"),
        ("heading", (-6, 0, 0), "−x"),
    ],
)
def test_a_body_has_the_colour_that_the_legend_gives_it(canvas, colour_by, velocity, label):
    stage = stage_of(3, look=PLAIN | {"colour_by": colour_by})
    columns = {"tribe": np.array([1]), "state": np.array([3])}
    frame = frame_of((0, 0, 0), velocity, stage, state_names=("a", "b", "c", "flee"), **columns)
    seen = canvas.draw(frame)[120, 120]
    labels, colours = zip(*legend(frame), strict=True)
    assert labels[cdist([seen], colours, "cosine").argmin()] == label
