"""Files that people publish name none of their folders, and still find their models."""

import csv
import json
import re
import shutil
from urllib.parse import unquote

import numpy as np
import pytest

import orndroids
from orndroids import InputError, SceneError, Simulation, load_scene
from orndroids.cli.options import NO_TRACK_FLAGS, SceneFlags
from orndroids.cli.viewing import open_player
from tests.base.project import TETRAHEDRON, make_project
from tests.lab.processes import split_command

PRIVATE = "alice smith/secret-grant"
BRIEF = "--seeds", 1, "--steps", 6, "--workers", 1


def names_a_folder(path, tmp_path):
    text = unquote(path.read_bytes().decode("latin-1"))
    return [name for name in ("alice", "secret", "parts", tmp_path.name) if name in text]


def files_of(stage):
    files = [file for each in stage.obstacles for file in (each.file, each.texture) if file]
    return [*files, *filter(None, [stage.look.model])]


def written(scene, path):
    """Fly past the timeline's change of files, and write a snapshot or a recording."""
    sim = Simulation(scene)
    if path.suffix == ".npz":
        sim.save(path)
    else:
        orndroids.record(sim, path, seconds=0.1)
    return path


def read_back(path):
    """The files that its first and its last frames use."""
    if path.suffix == ".npz":
        frames = [(sim := Simulation.load(path)).frame()]
        sim.step(6)
        frames.append(sim.frame())
    else:
        frames = orndroids.load_trajectory(path)
    return files_of(frames[0].stage), files_of(frames[-1].stage)


@pytest.mark.parametrize("ending", ["gsd", "csv", "xyz", "npz"])
@pytest.mark.parametrize("place", [PRIVATE, ".", "elsewhere/deep", f"{PRIVATE}/out"])
def test_no_folder_is_named_and_the_files_are_found(ending, place, tmp_path):
    home = make_project(tmp_path / PRIVATE).parent
    (tmp_path / place).mkdir(parents=True, exist_ok=True)
    (tmp_path / "rock.obj").write_text(TETRAHEDRON)  # It has the name, but is not the one.
    path = written(home / "land.toml", tmp_path / place / f"flight.{ending}")
    assert not names_a_folder(path, tmp_path)
    first, last = read_back(path)
    assert first == [str(home / name) for name in ("hills.png", "grass.png", "parts/rock.obj")]
    if ending in ("gsd", "npz"):
        assert last == [str(home / "later.obj"), str(home / "parts/rock.obj")]


@pytest.mark.parametrize("ending", ["gsd", "csv", "npz"])
@pytest.mark.parametrize("flat", [False, True])
def test_a_reader_puts_the_files_beside_it(ending, flat, tmp_path):
    home, theirs = make_project(tmp_path / PRIVATE).parent, tmp_path / "theirs"
    (tmp_path / "out").mkdir()
    path = written(home / "land.toml", tmp_path / "out" / f"flight.{ending}")
    shutil.move(home, theirs)
    for file in list((theirs / "parts").iterdir()) if flat else ():
        shutil.move(file, theirs)
    first, _ = read_back(path.rename(theirs / path.name))
    rock = "rock.obj" if flat else "parts/rock.obj"
    assert first == [str(theirs / name) for name in ("hills.png", "grass.png", rock)]


def test_not_even_a_checksum_of_the_home_folder_is_stored(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "alice"))
    table = written(make_project(tmp_path / "alice"), tmp_path / "flight.csv")
    assert '"~/hills.png"' in table.read_text()
    assert read_back(table)[0][0] == str(tmp_path / "alice/hills.png")


def test_files_with_full_paths_as_1_1_wrote_them_still_find_theirs(tmp_path):
    home = make_project(tmp_path / "old").parent
    table = written(home / "land.toml", home / "flight.csv")
    table.write_text(re.sub(r'[^"]*hills.png', "C:/Users/bo/hills.png", table.read_text()))
    assert "Users" in table.read_text() and read_back(table)[0][0] == str(home / "hills.png")

    arrays = dict(np.load(written(home / "land.toml", home / "a.npz")))
    header = json.loads(arrays["header"].tobytes())
    header["scene"] = load_scene(home / "land.toml").model_dump(mode="json", exclude={"growth"})
    np.savez(
        home / "a.npz", **arrays | {"header": np.frombuffer(json.dumps(header).encode(), "u1")}
    )
    moved = home.rename(tmp_path / "new")
    assert read_back(moved / "a.npz")[1] == [
        str(moved / "later.obj"),
        str(moved / "parts/rock.obj"),
    ]
    (moved / "later.obj").unlink()
    with pytest.raises(InputError, match=r"later\.obj"):
        Simulation.load(moved / "a.npz")


@pytest.mark.parametrize(
    "name", ["/no/such/folder/later.obj", "C:/nowhere/later.obj", "x/later.obj"]
)
def test_a_scene_file_means_the_very_path_that_it_gives(name, tmp_path):
    scene = make_project(tmp_path)
    scene.write_text(f'obstacles = [{{ shape = "mesh", file = "{name}" }}]')
    with pytest.raises(SceneError, match="no such model file"):
        load_scene(scene)


def test_a_sweeps_table_names_no_folder_and_its_commands_work(command, tmp_path, monkeypatch):
    home = make_project(tmp_path / PRIVATE).parent
    (home / "mine.py").write_text("def fussy(frame):\n    return 1 / (len(frame.id) - 5)\n")
    (home / "land.toml").write_text(
        'numB = 6\nobstacles = [{ shape = "mesh", file = "later.obj" }]'
    )
    files = f"obstacles.0.file={home}/parts/rock.obj,{PRIVATE}/later.obj,parts/gone.obj"
    flags = (
        "--plugin",
        home / "mine.py",
        "--measure",
        "fussy",
        "--vary",
        "numB=5,6",
        "--vary",
        files,
    )
    command("sweep", home / "land.toml", *flags, *BRIEF, "--plot", "a.svg", status=1)
    assert not names_a_folder(tmp_path / "results.csv", tmp_path)
    assert not names_a_folder(tmp_path / "a.svg", tmp_path)

    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert "failed: mine.py, line 2" in rows[0]["error"] and "gone.obj" in rows[2]["error"]
    monkeypatch.chdir(tmp_path)
    _, _, scene, _, plugin, _, count, _, file, _, seed = split_command(rows[3]["command"])
    flags = SceneFlags(set=(count, file), plugin=(type(home)(plugin),), seed=seed)
    opened = open_player(scene, flags, NO_TRACK_FLAGS, paused=True)().state.scene
    assert (opened.numB, opened.obstacles[0].file) == (6, str(home / "parts/rock.obj"))


def test_a_figure_of_two_files_of_one_name_names_no_folder(command, tmp_path):
    for folder in ("alice", "secret"):
        (tmp_path / folder).mkdir()
        command("run", "classic", "--steps", 30, "-o", f"{folder}/a.gsd")
    command("compare", "alice/a.gsd", "secret/a.gsd", "--plot", "a.svg")
    assert not names_a_folder(tmp_path / "a.svg", tmp_path)


def test_a_snapshot_says_when_a_model_nearby_is_not_its_own(tmp_path, caplog):
    home = make_project(tmp_path / PRIVATE).parent
    path = written(home / "land.toml", tmp_path / "a.npz")
    (home / "later.obj").rename(tmp_path / "later.obj")
    Simulation.load(path)
    assert not caplog.text
    (tmp_path / "later.obj").write_text(TETRAHEDRON.replace("v 3", "v 5"))
    Simulation.load(path)
    assert f"saved with another {tmp_path / 'later.obj'}" in caplog.text


def test_a_sweeps_errors_name_no_folder_and_its_commands_lead_to_typed_files(command, tmp_path):
    make_project(tmp_path)
    (tmp_path / "out").mkdir()
    places = ["/srv/alice smith/wind.txt", "secret grant/parts/wind.txt"]
    (tmp_path / "p.py").write_text(f"def wind(frame):\n    open({places}[len(frame.id) % 2])")
    flags = "--plugin", "p.py", "--measure", "wind", "--set", "look.model=later.obj"
    command("sweep", "classic", *flags, "--vary", "numB=4,5", *BRIEF, "-o", "out/t.csv", status=1)
    assert not names_a_folder(tmp_path / "out/t.csv", tmp_path)
    for row in csv.DictReader((tmp_path / "out/t.csv").read_text().splitlines()):
        assert row["error"].endswith("'wind.txt'") and "look.model=../later.obj" in row["command"]
