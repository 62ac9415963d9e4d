"""Every example in the manual runs.

The notebook runs in lab/test_notebook.py. manual/ checks the links and the generated pages.
"""

import json
import re
import shlex
import tomllib
from functools import partial
from pathlib import Path

import jsonschema
import pytest
import trimesh
from PIL import Image

from orndroids import Simulation, load_scene, record
from orndroids.cli import app
from tests.in_process import run_function
from tests.viewer.window.fixtures import desktop  # noqa: F401

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/[!_]*/*.md"))]
EXAMPLE = r"```(python|toml|sh|bash|console)\n"
WITH_EXAMPLES = [page for page in PAGES if re.search(EXAMPLE, page.read_text("utf-8"))]
SHELLS = "sh", "bash", "console"


def blocks_of(page):
    """Each block's language and text, and the file that it is said to be, if any."""
    pattern = r"(?ms)(?:`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```"
    for introduced, language, text in re.findall(pattern, page.read_text("utf-8")):
        headed = re.match(r"# (\S+\.(?:py|toml))\n", text)
        yield language, text, headed[1] if headed else introduced * (language == "text")


def commands_in(text):
    """The arguments of each `orndroids` command. Other programs' lines are left out."""
    for line in text.replace("\\\n", " ").splitlines():
        if line.startswith(("orndroids ", "$ orndroids ")) or line == "orndroids":
            yield shlex.split(line.removeprefix("$ "), comments=True)[1:]


def opens_a_window(arguments):
    name = arguments[0] if arguments and arguments[0] in app else "view"
    return name in ("view", "replay", "cube") and "--describe" not in arguments


def open_and_quit(arguments, display, folder):
    if "--osc" in arguments:  # The page's own port may be in use.
        arguments[arguments.index("--osc") + 1] = "0"
    shown = display.launch(*arguments, cwd=folder)
    shown.wait_for_picture()
    shown.key("ctrl+q" if "--kiosk" in arguments else "Escape")
    shown.finish()


def write_readers_files(page, folder):
    """Stand-ins for the models, pictures and tracks that the reader is taken to have."""
    for language, text, _ in blocks_of(page):
        if language == "toml":
            for name in re.findall(r'"([\w/]+\.(?:glb|obj))"', text):
                (folder / name).parent.mkdir(exist_ok=True)
                trimesh.creation.box().export(folder / name)
            for name in re.findall(r'"(\w+\.png)"', text):
                Image.linear_gradient("L").resize((8, 8)).save(folder / name)
        if "orndroids fit fish.csv" in text:
            few = Simulation(load_scene("flat", numB=6, numTribes=1))
            record(few, folder / "fish.csv", fps=10)


def open_toml(path, command):
    keys = tomllib.loads(path.read_text("utf-8")).keys()
    if keys & {"walls", "domes"}:
        command("cube", "--walls", path, "--describe")
    elif "scenes" in keys:
        command("check", path)
    else:
        Simulation(load_scene(path)).step(30)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run(page, tmp_path, command, process, request):
    write_readers_files(page, tmp_path)
    for _, text, name in blocks_of(page):  # A command may come before the file that it names.
        if name:
            (tmp_path / name).write_text(text, "utf-8")
    for language, text, name in blocks_of(page):
        if language == "python":
            done = run_function(partial(exec, text, {"__name__": "__main__"}), [""], tmp_path)
            assert done.returncode == 0, done.stderr
        if language == "toml":
            path = tmp_path / (name or "example.toml")
            path.write_text(text, "utf-8")
            open_toml(path, command)
        printed = ""
        for arguments in commands_in(text) if language in SHELLS else ():
            if "--headset" in arguments:
                # With no display it gets past its flags, and stops. `make headset` goes further.
                process(*arguments, status=1)
            elif opens_a_window(arguments):
                open_and_quit(arguments, request.getfixturevalue("desktop"), tmp_path)
            else:
                hurry = ["--effort", "0.05"] if arguments[0] == "fit" else []
                done = command(*arguments, *hurry)
                printed += done.stdout + done.stderr
        if language == "console":
            for line in text.splitlines():
                assert line.startswith("$ ") or line in printed


def test_the_json_schema_takes_every_preset_and_refuses_a_wrong_one():
    schema = json.loads((ROOT / "docs/scene.schema.json").read_text("utf-8"))
    jsonschema.validate({}, schema)  # This checks the schema too, which is slow.
    validator = jsonschema.validators.validator_for(schema)(schema)
    for path in (ROOT / "configs").glob("*.toml"):
        validator.validate(tomllib.loads(path.read_text("utf-8")))
        validator.validate(load_scene(path).model_dump(mode="json"))
    for wrong in ({"numB": -1}, {"cohesion": {"wieght": 1}}):
        with pytest.raises(jsonschema.ValidationError):
            validator.validate(wrong)
