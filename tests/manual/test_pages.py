"""The generated pages are current and complete, and the guide's pages keep their shape."""

import re

import pytest
from PIL import Image

import orndroids
from orndroids import Scene, cli
from orndroids.rooms.walls.native import _WallFile
from orndroids.scene.show import Show
from tests.manual.reference import DOCS, GENERATED


def read(name):
    return (DOCS / name).read_text("utf-8")


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_page_is_current(name):
    is_current = read(name) == GENERATED[name]()  # pytest takes minutes over so long a difference.
    assert is_current, "run make reference"


@pytest.mark.parametrize("file", [Scene, Show, _WallFile])
def test_every_key_of_the_json_schema_is_in_the_reference(file):
    schema = file.model_json_schema()
    keys = {
        key for part in (schema, *schema["$defs"].values()) for key in part.get("properties", ())
    }
    listed = re.findall(r"(?m)^(?:\||###) `\[*(\w+)", read("reference/keys.md"))
    assert keys - {"kind"} <= set(listed)


def test_every_key_has_a_meaning():
    assert not re.findall(r"(?m)^.*\|  \|$", read("reference/keys.md"))


def test_every_flag_of_help_is_in_the_reference(command):
    listed = set(re.findall(r"(?m)(?:^\| |, )`(--[\w-]+)", read("reference/commands.md")))
    for name in cli.app:
        if not name.startswith("-"):
            shown = re.findall(r"(?m)^\W[ *]{1,4}(--[\w-]+)", command(name, "--help").stdout)
            assert set(shown) <= listed and f"## `{name}`" in read("reference/commands.md")


def test_every_public_name_is_in_the_reference():
    page = read("reference/python.md")
    assert [name for name in orndroids.__all__ if f"orndroids.{name}" not in page] == []


@pytest.mark.parametrize("page", sorted(DOCS.glob("guide/*.md")), ids=lambda page: page.stem)
def test_a_guide_page_opens_with_a_picture_and_an_example(page):
    opening = page.read_text("utf-8").partition("\n## ")[0]
    picture = re.match(r"# .+\n\n!\[.+\]\((.+)\)\n", opening)
    assert picture, "put a picture straight under the title"
    with Image.open(page.parent / picture[1]) as image:
        assert image.width >= 300
    assert re.search(r"(?m)^```(toml|python|sh|console)$", opening), "add an example that runs"
