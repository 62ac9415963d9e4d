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
import venv
import zipfile
from importlib.metadata import Distribution, distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
SCRIPTS = "env/Scripts" if sys.platform == "win32" else "env/bin"
OUR_OWN = "PYTHONPATH", "NUMBA_CACHE_DIR"  # They would lend it the checkout's code or kernels.
DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """`build` makes the sdist, and then the wheel from that."""
    folder = tmp_path_factory.mktemp("built")
    build = [sys.executable, "-m", "build", "--no-isolation", "-o", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def needed_by(requirements, extras=()):
    """The installed distributions that these requirements bring in, by name."""
    found = {}
    for needed in map(Requirement, requirements):
        if not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in ("", *extras)):
            installed = distribution(needed.name)
            found[installed.name] = installed
            found |= needed_by(installed.requires or [], needed.extras)
    return found


def install_beside_links(folder, wheel):
    """Install the wheel with links to what it declares, which is quicker than fetching all that."""
    venv.create(folder / "env", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / SCRIPTS / "python", "install"]
    subprocess.run([*pip, "--no-deps", "--no-index", "--no-compile", wheel], check=True)
    packages = next((folder / "env").rglob("site-packages"))
    declared = Distribution.at(next(packages.glob("orndroids-*.dist-info"))).requires
    for installed in needed_by(declared).values():
        for name in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(installed.locate_file(name))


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
        environment = {k: v for k, v in os.environ.items() if k not in OUR_OWN}
        done = subprocess.run(
            [folder / SCRIPTS / "orndroids", *arguments],
            **{"cwd": folder, "env": environment, "capture_output": True, "text": True},
            check=False,
        )
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    orndroids("init", "classic")
    first_launch = orndroids("render", "orndroids.toml", "-o", "flock.png", "--size", "320x180")
    assert "Compiling" in first_launch
    assert (folder / "flock.png").stat().st_size > 10_000
    assert "Compiling" not in orndroids("run", "classic", "--steps", "5", "-o", "run.gsd")
    assert '"individuals": 25' in orndroids("measure", "run.gsd", "--json")
    assert "front" in orndroids("cube", "--describe", "--json")
    sweep = "sweep", "classic", "--vary", "cohesion.weight=1:2:2", "--steps", "2", "-o", "s.csv"
    assert '".[video]"' in orndroids("render", "classic", "-o", "clip.mp4", status=1)
    assert '".[plot]"' in orndroids(*sweep, "--plot", "s.png", status=1)
    assert '".[mpi]"' in orndroids("doctor")
    assert '".[usd]"' in orndroids("export", "classic", "-o", "x.usdc", status=1)
    orndroids("export", "classic", "--seconds", "0", "-o", "x.html")
    assert "webgl2" in (folder / "x.html").read_text("utf-8")


def test_the_wheel_holds_what_is_read_at_run_time(wheel):
    held = set(zipfile.ZipFile(wheel).namelist())
    wanted = "py.typed _data/shaders/orns/body.vert _data/configs/film.toml export/page/web/main.js"
    assert {f"orndroids/{name}" for name in wanted.split()} <= held


def test_the_wheel_runs_from_another_folder_and_names_each_missing_extra(wheel, tmp_path):
    install_beside_links(tmp_path, wheel)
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
