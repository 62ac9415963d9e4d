"""The gallery shows every preset, and a script remakes each of its pictures."""

import re

from orndroids.base.files import presets_by_audience
from tests.render.gallery import FOLDER, STILLS

PAGE = FOLDER.parent / "guide" / "gallery.md"


def test_presets_are_grouped_as_the_command_groups_them():
    sections = PAGE.read_text("utf-8").split("\n## For ")[1:]
    shown = {text.splitlines()[0]: set(re.findall(r"([\w-]+)\.webp", text)) for text in sections}
    assert shown == {audience: set(names) for audience, names in presets_by_audience().items()}


def test_each_preset_has_a_recipe():
    presets = {name for names in presets_by_audience().values() for name in names}
    assert presets - set(STILLS) == {"starlings", "film"}  # These two are sheets of moments.
