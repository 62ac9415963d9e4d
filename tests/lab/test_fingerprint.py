"""A sweep resumes only while all that it reads is as it was."""

import pytest

from tests.base.project import make_project

SWEEP = "sweep", "land.toml", "--vary", "numB=4", "--steps", 2, "--workers", 1
PLUGIN = """from pathlib import Path
import eager
import package.part

HERE = Path(__file__).parent
(HERE / ".hidden/at_start.txt").open("r+").read()


def level(frame):
    import lazy

    with (HERE / "log.txt").open("a") as log:
        log.write("measured")
    return eager.read(HERE / f"in_flight{len(frame.id)}.txt")
"""
OWN_FILES = {
    "code/mine.py": PLUGIN,
    "code/eager.py": "def read(path):\n    return len(path.read_text())\n",
    "code/package/part.py": "",
    "code/lazy.py": "",
    "code/.hidden/at_start.txt": "",
    "code/in_flight4.txt": "",
}


def add_a_line(path):
    with path.open("ab") as file:
        file.write(b"\n# changed\n")


@pytest.mark.parametrize(
    "name", ["hills.png", "parts/rock.obj", "parts/rock.mtl", "parts/moss.png", "later.obj"]
)
def test_a_changed_model_or_picture_is_never_resumed(name, command, tmp_path):
    make_project(tmp_path)
    command(*SWEEP, "--seeds", 1)
    table = (tmp_path / "results.csv").read_text()
    add_a_line(tmp_path / name)
    complaint = command(*SWEEP, "--seeds", 1, status=2).stderr
    assert "has changed" in complaint and "--force" in complaint
    assert (tmp_path / "results.csv").read_text() == table


def test_whatever_a_plugin_reads_counts_but_not_what_it_writes_nor_where_it_is(command, tmp_path):
    home = make_project(tmp_path / "first").parent
    for name, text in OWN_FILES.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)

    def sweep(seeds, status=0):
        files = home / "land.toml", "--plugin", home / "code/mine.py", "-o", home / "t.csv"
        flags = *SWEEP[2:], "--measure", "level", "--seeds", seeds
        return command("sweep", *files, *flags, status=status).stderr

    sweep(1)
    home = home.rename(tmp_path / "moved")
    assert "Resuming: 1 of 2 runs" in sweep(2)
    for name, text in OWN_FILES.items():
        add_a_line(home / name)
        assert "has changed" in sweep(2, status=2), name
        (home / name).write_text(text)
    assert "Resuming: 2 of 2 runs" in sweep(2)
