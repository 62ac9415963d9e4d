"""Captions and titled legends in pictures, and a furnished scene's replay."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from orndroids import Scene, Simulation, record
from orndroids.cli import run
from orndroids.render import Renderer, headless_context
from orndroids.render.lettering import Font
from orndroids.viewer.annotations import add_captions, add_legend
from tests.render.canvas import changed, span

FURNISHED = """
numB = 40
world = { plane = "xz", size = 30 }
motion.max_speed = { uniform = [4, 8] }
look = { colour_by = "motion.max_speed", trails = 0 }
captions = ["{count(in_pen)} penned"]
obstacles = [{ shape = "box", centre = [5, 0, 0], size = [1, 2, 6], rotation = 30, colour = "red" }]
places.pen = { centre = [-5, 0, 0], radius = 3 }
scents.musk = {}
brain = "hen"
brains.hen.start = "a"
brains.hen.states.a = { steering = ["flock"], on_update = [{ kind = "lay", scent = "musk" }] }
"""


def pixels(path):
    return np.asarray(Image.open(path), int)


def test_a_recorded_picture_has_its_caption_at_the_top_centre_and_large(tmp_path):
    for name, captions in ("with", ["12 of 30 penned"]), ("without", []):
        record(Simulation(Scene(numB=5, captions=captions)), tmp_path / f"{name}.png")
    picture = pixels(tmp_path / "with.png")
    card = changed(picture, pixels(tmp_path / "without.png"))
    letters = card & (picture.min(axis=-1) > 200)
    assert np.nonzero(letters)[1].min() + span(letters)[0] / 2 == pytest.approx(640, abs=4)
    assert np.nonzero(card)[0].max() < 720 / 6 and span(letters)[1] > 720 / 30


@pytest.mark.parametrize("size", [(1280, 720), (320, 180), (200, 900), (40, 30)])
@pytest.mark.parametrize("text", ["<b>{x}</b> $\\frac$ \0", "word " * 300, "m" * 2000, "a\n" * 40])
def test_any_caption_stays_clear_of_the_legend(size, text):
    captioned, labelled = (Image.new("RGB", size, "white") for _ in range(2))
    below = add_captions(captioned, (text,))
    add_legend(labelled, [(f"state {n}", (1, 0, 0)) for n in range(20)], "title", below)
    caption, legend = (np.asarray(each).min(axis=-1) < 255 for each in (captioned, labelled))
    assert caption.any() and not (caption & legend).any()
    assert min(size) < 200 or (legend.any() and not caption[:, [0, -1]].any())


@pytest.mark.parametrize(("height", "shown"), [(720, 15), (120, 5)])
def test_a_legend_that_does_not_fit_says_how_many_more_there_are(monkeypatch, height, shown):
    written = []
    monkeypatch.setattr(Font, "draw", lambda _, card, at, text, *how: written.append(text))
    add_legend(Image.new("RGB", (640, height)), [(str(n), (1, 0, 0)) for n in range(20)])
    assert written == [*map(str, range(shown)), f"and {20 - shown} more"]


def test_food_keeps_its_place_in_the_legend_until_the_scene_changes():
    fed = Simulation("foragers").frame()
    eaten, other = replace(fed, food=fed.food[:0]), Simulation("classic").frame()
    with headless_context() as ctx:
        renderer = Renderer(ctx)
        for frame, listed in (fed, True), (eaten, True), (other, False):
            renderer.upload(frame)
            assert ("food" in dict(renderer.legend(frame))) == listed


def test_a_recording_replays_as_it_flew(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hens.toml").write_text(FURNISHED)
    for line in (
        "run hens.toml --steps 60 -o hens.gsd",
        "render hens.toml --steps 60 -o flown.png --size 400x300",
        "render hens.gsd --steps 60 -o replayed.png --size 400x300",
    ):
        assert run(line.split()) == 0
    assert changed(pixels("flown.png"), pixels("replayed.png"), 4).sum() < 20
