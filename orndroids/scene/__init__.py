"""Scenes: what they hold, and reading and writing them as TOML."""

from orndroids.kernels.flocking import RULES
from orndroids.scene.plugins import load_plugin
from orndroids.scene.reading import load_scene, parse_assignment, preset_names
from orndroids.scene.schema import Scene
from orndroids.scene.tribes import Tribe
from orndroids.scene.writing import save_scene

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
