"""Every example in the manual runs, and its generated pages and links are current."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import pytest

from orndroids import Simulation, load_scene
from orndroids.cli import app
from tests.scenes.reference import reference_page
from tests.ui.window.fixtures import desktop  # noqa: F401

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def opens_a_window(arguments):
    name = arguments[0] if arguments and arguments[0] in app else "view"
    return name in ("view", "replay", "cube") and "--describe" not in arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, command, request):
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text("utf-8"))
    for language, text in blocks:
        if language == "python":
            subprocess.run([sys.executable, "-c", text], cwd=tmp_path, check=True)
            if named := re.match(r"# (\S+\.py)\n", text):
                (tmp_path / named[1]).write_text(text, "utf-8")
        if language == "toml":
            named = re.match(r"# (\S+\.toml)\n", text)
            path = tmp_path / (named[1] if named else "example.toml")
            path.write_text(text, "utf-8")
            if not named:
                Simulation(load_scene(path)).step(30)
        for line in text.replace("\\\n", " ").splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True) or [""]
            if "--headset" in arguments:  # `make headset` runs it, since it needs a runtime.
                continue
            if program == "orndroids" and opens_a_window(arguments):
                shown = request.getfixturevalue("desktop").launch(*arguments, cwd=tmp_path)
                shown.wait_for_picture()
                shown.quit()
            elif program == "orndroids":
                command(*arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists() and path.stat().st_size, target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text("utf-8") == reference_page(), "run make reference"


def test_the_json_schema_takes_every_preset_and_refuses_a_wrong_one():
    schema = json.loads((ROOT / "docs/scene.schema.json").read_text("utf-8"))
    jsonschema.validate({}, schema)  # This checks the schema too, which is slow.
    validator = jsonschema.validators.validator_for(schema)(schema)
    for path in (ROOT / "configs").glob("*.toml"):
        validator.validate(tomllib.loads(path.read_text("utf-8")))
        validator.validate(load_scene(path).model_dump(mode="json"))
    for wrong in ({"numB": 0}, {"cohesion": {"wieght": 1}}):
        with pytest.raises(jsonschema.ValidationError):
            validator.validate(wrong)
