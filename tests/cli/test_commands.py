"""`init`, `presets`, `check` and `graph`, and what every command shares."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import orndroids
from orndroids import __version__, cli, load_scene
from orndroids.base.errors import command_line, suggest
from orndroids.base.files import PRESETS
from orndroids.scene import preset_names
from tests.lab.processes import split_command

PLUGIN = """
import numpy as np
from orndroids import Behaviour, State

class Sink(Behaviour):
    depth: float = 1
    def force(self, group):
        return np.tile([0, -1 / self.depth, 0], (len(group), 1))

class Sulk(State):
    def update(self, group):
        group.velocity = 0
        print("sulking")
"""


def test_init_writes_the_file_that_the_viewer_watches_and_never_overwrites(command, tmp_path):
    command("init", "--numB", "77")
    path = tmp_path / "orndroids.toml"
    assert load_scene(path).model_dump() == load_scene(numB=77).model_dump()
    assert "--force" in command("init", "classic", status=2).stderr
    assert load_scene(path).numB == 77
    assert len(path.read_text("utf-8").splitlines()) <= 12
    command("init", "classic", "--force", "--full")
    assert load_scene(path).numB == 25
    assert "# dodge.radius = " in path.read_text("utf-8")


@pytest.mark.parametrize("name", ["it's my & scène.toml", "classic", "-x.toml"])
def test_the_command_that_init_prints_opens_its_file(command, name):
    printed = command("init", f"--output={name}", "--numB", "33").stdout
    _, argument = split_command(printed.split("`")[1])
    assert json.loads(command("check", argument, "--json").stdout)["numB"] == 33


def test_commands_are_quoted_for_the_systems_shell(monkeypatch):
    words = ["run", "a b", 'name="x"', "C:\\my dir\\", 'a\\"b', "[1,2]", ""]
    assert split_command(command_line(*words)) == words
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line(r"C:\a.toml", *words[1:4]) == r'C:\a.toml "a b" "name=""x""" "C:\my dir\\"'


@pytest.mark.parametrize(
    "words",
    [
        "check loop.toml",
        "check default --plugin loop.py",
        "init -o loop.toml --force",
        "init -o loop.toml/a.toml",
        "view loop.toml",
        "replay loop.gsd",
        "measure loop.gsd",
        "measure loop.csv",
        "run classic --steps 1 -o loop.csv",
        "render classic -o loop.png",
        "render loop.gsd -o a.png",
        "sweep classic --vary numB=5,6 -o loop.csv",
        "sweep classic --vary numB=5,6 --plugin loop.py",
        "sweep classic --vary numB=5,6 --plot loop.png",
        "cube --describe --walls loop.pvx",
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="making links needs a privilege on Windows")
def test_a_loop_of_links_is_named(words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name = re.search(r"loop[.\w]*", words)[0]
    Path(name).symlink_to(name)
    assert cli.run(words.split()) == 2
    assert re.search(f"{name}.* symbolic links", capsys.readouterr().err)


def test_redirected_output_is_utf_8_in_any_locale(process, tmp_path):
    (tmp_path / "s.toml").write_text('tribes = [{ name = "鳥é" }]', "utf-8")
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
    assert "鳥é" in process("check", "s.toml", env=plain).stdout


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("background", "theme"),
        ("Background_Colour", "theme"),
        ("grund", "ground"),
        ("fgo", "fog"),
        ("elev", "elevation"),
        ("foreground", None),
        ("min_speed", None),
    ],
)
def test_only_a_likely_word_is_suggested(word, meant):
    known = ["theme", "ground", "fog", "elevation", "max_speed"]
    expected = f'Did you mean "{meant}"?' if meant else f"Choose from: {', '.join(known)}."
    assert suggest(word, known) == expected


def test_presets_are_a_line_each(command):
    listed = [line.split()[0] for line in command("presets").stdout.splitlines()]
    assert listed[0] == "default" and sorted(listed) == sorted(preset_names())


def test_check_prints_the_settings_in_force_as_a_scene(command, tmp_path):
    flags = "--numB", "25", "--numTribes=3", "--set", "dodge.weight=2", "--set", "world.edges=wrap"
    settings = json.loads(command("check", "default", "--json", *flags).stdout)
    assert [tribe["count"] for tribe in settings["tribes"]] == [9, 8, 8]
    assert (settings["dodge"]["weight"], settings["world"]["edges"]) == (2, "wrap")
    (tmp_path / "s.toml").write_text(text := command("check", "sentries").stdout, "utf-8")
    assert tomllib.loads(command("check", "s.toml").stdout) == tomllib.loads(text)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "default", "--numB", "-5"], "numB"),
        (["check", "default", "--set", "weight"], "KEY=VALUE"),
        (["check", "default", "--set", "\x1b[2J=1"], r"\x1b[2J"),
        (["check", "default", "--colour"], "--colour"),
        (["check", "default", "--plugin", "none.py"], "none.py"),
        (["init", "-o", "no/folder.toml"], "does not exist"),
        (["check", "default", "--set", "look.background=black"], '"theme"'),
        (["chek", "default"], '"check"'),
    ],
)
def test_wrong_input_exits_2_with_a_message(command, arguments, words):
    done = command(*arguments, status=2)
    assert words in done.stderr and not done.stdout


def test_ten_billion_orns_are_refused_under_a_memory_cap(process):
    resource = pytest.importorskip("resource")
    done = process(
        *("run", "default", "--steps", "1", "--numB", "10000000000"),
        status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
    )
    assert "numB" in done.stderr


def test_graphs_escape_users_names(command, tmp_path):
    name = 'a"] --> <b>\\'
    state = json.dumps(name)
    (tmp_path / "s.toml").write_text(
        f'brain = "b"\n[brains.b]\nstart = {state}\n'
        f'states.{state}.transitions = [{{ to = {state}, when = "hunger > 1" }}]'
    )
    mermaid = command("graph", "s.toml").stdout
    assert 'n0_0("a#34;#93; --#62; #60;b#62;#92;")' in mermaid
    assert 'n0_0 -->|"hunger #62; 1"| n0_0' in mermaid
    assert r'n0_0 [label="a\"] --> <b>\\"];' in command("graph", "s.toml", "--format", "dot").stdout


def test_a_plugin_runs_only_when_named_and_its_faults_are_placed(command, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "s.toml").write_text(
        'brain = "b"\n[brains.b]\nstart = "a"\nstates.a = { kind = "sulk", steering = ["sink"] }'
    )
    run = "run", "s.toml", "--steps", "2"
    assert "--plugin" in command(*run, status=2).stderr
    done = command(*run, "--plugin", "mine.py", "--json")
    assert json.loads(done.stdout)["tick"] == 2 and "sulking" in done.stderr
    broken = "--plugin", "mine.py", "--set", "brains.b.states.a.steering.0={kind='sink', depth=0}"
    assert "mine.py, line 8, in Sink.force: ZeroDiv" in command(*run, *broken, status=2).stderr


def test_help_version_and_import_load_neither_numba_nor_opengl(process):
    assert __version__ in process("--version").stdout
    imported = process("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "cyclopts" in imported
    assert not any(heavy in imported for heavy in ("numba", "moderngl", "glfw", "slimgui"))


@pytest.mark.parametrize("name", [name for name in cli.app if not name.startswith("-")])
def test_help_shows_no_empty_default_and_no_python_type(name, process):
    # A process of its own, since a command keeps the width at which it first printed.
    shown = process(name, "--help", env={"COLUMNS": "400"}).stdout
    assert not re.search(r"\b(STR|INT|FLOAT|PATH\.|CHOICE|None|False)\b|default: [(\"'\]]", shown)
    assert not re.search(r"(?m)^│ {12,}[a-z]", shown), "a sentence is broken before the margin"


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    arguments = [sys.executable, "-m", "orndroids", "check", "default"]
    done = subprocess.run(arguments, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_the_first_launch_compiles_later_ones_do_not_and_a_damaged_cache_is_rebuilt(
    process, tmp_path
):
    def compiles():
        cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return "Compiling" in process("run", "roam", "--steps", "1", env=cache).stderr

    assert compiles() and not compiles()
    for ending in ("nbc", "nbi"):
        for path in (tmp_path / "cache").rglob(f"*.{ending}"):
            path.write_bytes(path.read_bytes()[:50])
        assert compiles()
    assert not compiles()


def test_it_runs_with_nowhere_to_cache_and_no_home(process, tmp_path):
    # A file where each folder would go stops even root from writing there.
    shutil.copytree(PRESETS, tmp_path / "configs")
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(orndroids.__file__).parent, tmp_path / "orndroids", ignore=ignored)
    for package in (tmp_path / "orndroids").rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    blocked = tmp_path / "orndroids/__pycache__"
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked / "none"))
    assert "Compiling" in process("run", "roam", "--steps", "1", env=homeless).stderr
    assert not list(tmp_path.rglob("*.nbi"))
