"""Scenes that between them use all that an export has to carry."""

import os
from pathlib import Path

import pytest

import orndroids
from tests.world import solids

SCENES = {
    "default": "default",
    "wrapping": 'numB = 150\nworld = { edges = "wrap", size = 14 }\nlook.colour_by = "heading"',
    "births": "ecosystem",
    "perching": "pigeons",
    "walkers": 'numB = 60\nworld = { plane = "xz", size = 14 }\nlook.shape = "walker"',
    "sea": 'numB = 150\nlook = { theme = "deep-sea", shape = "fish" }',
    "marsh": 'look = { theme = "marsh", shape = "bird", from_ground = true }\nworld.size = 80',
    "glowing": 'numB = 150\nlook = { theme = "night", shape = "dot", scale = 0.4, glow = "x / 4" }',
    "foxes": """
        numB = 60
        world = { plane = "xz", size = 20 }
        look = { theme = "meadow", model = "SAMPLES/models/Fox.glb", zoom = 1.5 }
        tribes = [{ name = "wild" }, { name = "dyed", model_tint = 1, model_clip = "walk" }]
    """,
    "terrain": """
        numB = 100
        look.theme = "meadow"
        obstacles = [
            { shape = "mesh", file = "arch.obj", colour = "#c08060" },
            { shape = "heightmap", file = "hills.png", size = [40, 6, 40], centre = [0, -10, 0] },
        ]
    """,
    "directed": """
        numB = 150
        [[timeline]]
        at = 0
        camera = { position = [0, 5, 40], look_at = [0, 0, 0], fov = 50 }
        [[timeline]]
        at = 1
        set = { "look.theme" = "light", "look.shape" = "insect" }
        caption = "<b>Not</b> bold"
        [[timeline]]
        at = 2
        camera = { position = [40, 10, 0], look_at = [0, 0, 0], fov = 30 }
    """,
}
# A glow that follows states is for the page alone.
PAGE_SCENES = SCENES | {"states": "outbreak"}


def source_of(name, folder):
    """A preset's name, or a file in the folder."""
    if "=" not in (text := PAGE_SCENES[name]):
        return text
    if "SAMPLES" in text and "ORNDROIDS_SAMPLES" not in os.environ:
        pytest.skip("ORNDROIDS_SAMPLES does not name a folder of real files")
    solids.write_obj(folder / "arch.obj", solids.arch())
    solids.write_hills(folder / "hills.png")
    samples = Path(os.environ.get("ORNDROIDS_SAMPLES", "")).resolve().as_posix()
    (path := folder / f"{name}.toml").write_text(text.replace("SAMPLES", samples))
    return path


def scene_named(name, folder):
    return orndroids.load_scene(source_of(name, folder))
