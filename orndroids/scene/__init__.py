"""Scenes: what they hold, and reading and writing them as TOML."""

from orndroids.flock.rules import RULES
from orndroids.scene.plugins import load_plugin
from orndroids.scene.reading import load_scene, parse_assignment, preset_names
from orndroids.scene.saving import save_scene
from orndroids.scene.schema import Scene
from orndroids.scene.tribes import Tribe

__all__ = [
    "RULES",
    "Scene",
    "Tribe",
    "load_plugin",
    "load_scene",
    "parse_assignment",
    "preset_names",
    "save_scene",
]
