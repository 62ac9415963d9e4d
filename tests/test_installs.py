"""The built package, away from the checkout and without its extras.

`make installs` runs this file, which also tries a git URL, the lowest declared versions, and
every Python from 3.11 on that is on the PATH.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
SCRIPTS = "env/Scripts" if sys.platform == "win32" else "env/bin"
DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]


def build_wheel(folder):
    """`build` makes the sdist, and then the wheel from that."""
    subprocess.run(
        [sys.executable, "-m", "build", "-o", folder, ROOT], check=True, capture_output=True
    )
    return next(folder.glob("*.whl"))


def install(folder, *requirements, python=sys.executable):
    subprocess.run([python, "-m", "venv", folder / "env"], check=True)
    pip = [
        folder / SCRIPTS / "pip",
        "install",
        "--quiet",
        "--no-compile",
        "--disable-pip-version-check",
    ]
    subprocess.run([*pip, *requirements], check=True)


def use(folder):
    def orndroids(*arguments, status=0):
        environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        done = subprocess.run(
            [folder / SCRIPTS / "orndroids", *arguments],
            **{"cwd": folder, "env": environment, "capture_output": True, "text": True},
            check=False,
        )
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    orndroids("init", "classic")
    orndroids("render", "orndroids.toml", "-o", "flock.png", "--size", "320x180")
    assert (folder / "flock.png").stat().st_size > 10_000
    orndroids("run", "classic", "--steps", "5", "-o", "run.gsd")
    assert '"individuals": 25' in orndroids("measure", "run.gsd", "--json")
    assert "front" in orndroids("cube", "--describe", "--json")
    sweep = "sweep", "classic", "--vary", "cohesion.weight=1:2:2", "--steps", "2", "-o", "s.csv"
    assert '".[video]"' in orndroids("render", "classic", "-o", "clip.mp4", status=1)
    assert '".[plot]"' in orndroids(*sweep, "--plot", "s.png", status=1)
    assert '".[mpi]"' in orndroids("doctor")
    assert '".[usd]"' in orndroids("export", "classic", "-o", "x.usdc", status=1)
    orndroids("export", "classic", "--seconds", "0", "-o", "x.html")
    assert "webgl2" in (folder / "x.html").read_text("utf-8")


def test_the_wheel_holds_what_is_read_at_run_time(tmp_path):
    held = set(zipfile.ZipFile(build_wheel(tmp_path)).namelist())
    wanted = "py.typed _data/shaders/body.vert _data/configs/film.toml export/page/web/main.js"
    assert {f"orndroids/{name}" for name in wanted.split()} <= held


def test_the_wheel_runs_from_another_folder_and_names_each_missing_extra(tmp_path):
    install(tmp_path, build_wheel(tmp_path))
    use(tmp_path)


@pytest.mark.parametrize(
    ("system", "machine", "panel", "moderngl", "new_numba"),
    [
        ("linux", "x86_64", True, "5.13", True),
        ("linux", "aarch64", True, "5.13", True),
        ("darwin", "arm64", True, "5.13", True),
        ("darwin", "x86_64", False, "5.12", False),
        ("win32", "AMD64", True, "5.13", True),
        ("win32", "ARM64", False, "5.13", True),
    ],
)
def test_each_computer_gets_versions_made_for_it(system, machine, panel, moderngl, new_numba):
    computer = {"sys_platform": system, "platform_machine": machine, "python_version": "3.15"}
    needed = [r for r in map(Requirement, DECLARED) if not r.marker or r.marker.evaluate(computer)]

    def allowed(name, version):
        return all(version in r.specifier for r in needed if r.name == name)

    assert any(r.name == "slimgui" for r in needed) == panel
    assert [version for version in ("5.12", "5.13") if allowed("moderngl", version)] == [moderngl]
    assert (allowed("numba", "0.62.1"), allowed("numba", "0.63")) == (True, new_numba)


def main():
    lowest = [re.sub(">=", "==", requirement, count=1) for requirement in DECLARED]
    trials = {"git URL": (sys.executable, f"git+{ROOT.as_uri()}")}
    trials["lowest versions"] = (sys.executable, ROOT, *lowest)
    for name in (f"python3.{minor}" for minor in range(12, 15)):
        if (python := shutil.which(name)) and not subprocess.call(
            [python, "-V"], stderr=subprocess.DEVNULL
        ):
            trials[name] = (python, ROOT)
    for name, (python, *requirements) in trials.items():
        with tempfile.TemporaryDirectory() as folder:
            install(Path(folder), *requirements, python=python)
            use(Path(folder))
        print(f"{name}: works", flush=True)


if __name__ == "__main__":
    main()
