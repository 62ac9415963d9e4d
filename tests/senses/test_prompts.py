"""Prompts: worded for each display, and left out of every file."""

import pickle

import numpy as np
import pytest
from PIL import Image

import orndroids
from orndroids import Scene, SceneError, Simulation, load_scene, record
from orndroids.base.files import PRESETS
from orndroids.base.prompts import Prompt, without_prompts
from tests.export.readers import Page

PROMPTED = """
numB = 5
captions = ["Plain", { prompt = true, text = "Hold [lure]" }]
timeline = [{ at = 0, prompt = true, caption = "[scatter] scatters {count(true)}" }]
"""


@pytest.fixture
def scenes(tmp_path):
    (tmp_path / "prompted.toml").write_text(PROMPTED)
    (tmp_path / "plain.toml").write_text('numB = 5\ncaptions = ["Plain"]')
    return tmp_path / "prompted.toml", tmp_path / "plain.toml"


def test_a_live_frame_has_them_in_a_window_s_words(scenes):
    frame = pickle.loads(pickle.dumps(Simulation(load_scene(scenes[0])).frame()))
    assert frame.captions == ("A click scatters 5", "Plain", "Hold L")
    assert without_prompts(frame.captions) == ("Plain",)
    assert frame.captions[0].worded({"scatter": "button 2"}) == "Button 2 scatters 5"


def test_another_display_names_its_own_controls():
    prompt = Prompt.of("Go! [clap] claps [sic], and [cursor] startles", {"f1": "clap"})
    assert prompt == "Go! F1 claps [sic], and the cursor startles"
    assert prompt.controls == ("clap", "cursor")
    wand = {"clap": "button 4", "cursor": "the wand", "sic": "no"}
    assert prompt.worded(wand) == "Go! Button 4 claps [sic], and the wand startles"
    assert prompt.worded({"cursor": "the wand"}) == ""


def test_a_prompt_in_the_timeline_needs_a_caption():
    with pytest.raises(SceneError, match=r"timeline\.0\.prompt: .*Add the caption"):
        Scene().changed({"timeline": [{"at": 0, "prompt": True}]})


def test_pictures_pages_and_recordings_leave_them_out(scenes, command, tmp_path):
    prompted, plain = (
        record(Simulation(load_scene(scene)), scene.with_suffix(".png")).path for scene in scenes
    )
    assert np.array_equal(Image.open(prompted), Image.open(plain))
    command("export", scenes[0], "--seconds=0", "-o", "page.html")
    assert Page(tmp_path / "page.html").flight["frames"][0]["captions"] == ["Plain"]
    command("run", scenes[0], "--steps=2", "-o", "flight.gsd")
    played = orndroids.load_trajectory(tmp_path / "flight.gsd")
    assert {frame.captions for frame in played} == {("Plain",)}


@pytest.mark.parametrize("path", sorted(PRESETS.glob("*.toml")), ids=lambda path: path.stem)
def test_no_preset_names_a_control_but_in_a_prompt_s_brackets(path):
    scene = load_scene(path)
    lines = [(each.text, each.prompt) for each in scene.captions]
    lines += [(cue.caption, cue.prompt) for cue in scene.timeline if cue.caption]
    for text, is_prompt in lines:
        if is_prompt:
            prompt = Prompt.of(text, scene.keys)
            assert prompt.controls and "[" not in prompt
            text = prompt.worded(dict.fromkeys(prompt.controls, "it"))
        assert not any(word in text.lower() for word in ("click", "cursor", "press"))


def lesson(sim, seconds):
    """The first word of each caption that it shows, in turn."""
    words = []
    for _ in range(seconds):
        sim.step(60)
        words.append(sim.frame().captions[0].split()[0])
    return list(dict.fromkeys(words))


def test_three_rules_teaches_by_itself_until_a_key_is_pressed():
    sim = Simulation(load_scene("three-rules"))
    assert lesson(sim, 32) == ["No", "Separation:", "Alignment:", "Cohesion:", "All"]
    sim = Simulation(load_scene("three-rules"))
    assert lesson(sim, 4)[-1] == "Separation:"
    assert sim.frame().captions[1].startswith("1: separation · 2: alignment")
    sim.send(sim.scene.keys["1"])  # Even the key of the rule that is showing takes over.
    sim.step()
    sim.scatter()
    assert lesson(sim, 12) == ["Separation:"]
