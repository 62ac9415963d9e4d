"""A behaviour is added to the package by touching one file."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import orndroids.steering

CHECK = """
import orndroids.steering
from orndroids import Scene
from orndroids.steering import Brake, Sink

assert {"Brake", "Seek", "Sink"} <= set(orndroids.steering.__all__)
scene = Scene(steering=[{"kind": "brake", "drag": 2}, "sink"])
assert scene.steering == (Brake(drag=2), Sink())
assert ">>> Brake(" in Brake.__doc__
"""


def test_a_class_in_a_new_file_or_an_old_one_is_exported_and_can_be_named(tmp_path):
    package = Path(orndroids.__file__).parent
    shutil.copytree(package, tmp_path / "orndroids", ignore=shutil.ignore_patterns("__pycache__"))
    folder = tmp_path / "orndroids" / "steering"
    lines = orndroids.steering.__doc__.splitlines()
    example = [line for line in lines if line.startswith("    ")]
    (folder / "brake.py").write_text(textwrap.dedent("\n".join(example)), "utf-8")
    with (folder / "goals.py").open("a", encoding="utf-8") as file:
        file.write("\n\nclass Sink(Seek):\n    pass\n")

    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", CHECK], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_a_new_built_in_cannot_take_an_old_one_s_name():
    with pytest.raises(TypeError, match='breeze: another built-in is "wind"'):

        class Wind(orndroids.Behaviour):
            __module__ = "orndroids.steering.breeze"

    assert orndroids.Behaviour.kinds["wind"] is orndroids.steering.Wind
