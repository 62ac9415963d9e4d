"""Scenes that name a mesh or a height map: where it goes, its errors, and files that keep it."""

import numpy as np
import pytest
from PIL import Image

from orndroids import Scene, SceneError, Simulation, load_scene
from orndroids.cli import run
from orndroids.formats.meshes.height_map import load_heights
from orndroids.formats.meshes.obstacle import obstacle_mesh
from orndroids.scene.saving import save_scene
from tests.world.solids import arch, write_hills, write_obj

pytest.importorskip("trimesh")

SCENE = """numB = 20
obstacles = [
  { shape = "mesh", file = "things/arch.obj", colour = "red" },
  { shape = "heightmap", file = "things/hills.png", centre = [0, -6, 0] },
]
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A scene and its files, which are not in the current folder."""
    (things := tmp_path / "mine" / "things").mkdir(parents=True)
    write_obj(things / "arch.obj", arch())
    write_hills(things / "hills.png", 17)
    (things.parent / "scene.toml").write_text(SCENE)
    monkeypatch.chdir(tmp_path)
    return things.parent


@pytest.mark.parametrize(
    ("keys", "low", "high"),
    [
        ({}, (-7.5, 0, -2), (7.5, 13.5, 2)),
        ({"centre": [1, 2, 3], "scale": 2}, (-14, 2, -1), (16, 29, 7)),
        ({"size": 5}, (-2.5, 0, -2 / 3), (2.5, 4.5, 2 / 3)),
        ({"size": [2, 3, 4], "rotation": [-90, 0, 0]}, (-1, -2, -3), (1, 2, 0)),
    ],
)
def test_a_mesh_is_scaled_and_turned_about_its_files_origin(folder, keys, low, high):
    scene = Scene(obstacles=[{"shape": "mesh", "file": folder / "things/arch.obj", **keys}])
    vertices = obstacle_mesh(scene.stage.obstacles[0]).vertices
    assert vertices.min(axis=0) == pytest.approx(low, abs=1e-4)
    assert vertices.max(axis=0) == pytest.approx(high, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", "RGB"), ("a.png", "LA"), ("a.bmp", "P"), ("a.tif", "F"), ("a.pgm", "L")],
)
def test_a_height_map_may_be_any_kind_of_picture(tmp_path, name, mode):
    Image.fromarray(np.uint8([[0, 51, 102], [153, 204, 255]])).convert(mode).save(tmp_path / name)
    expected = np.linspace(-1, 1, 6).reshape(2, 3)
    assert load_heights(str(tmp_path / name)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('shape = "mesh"', "shape: a mesh needs a file"),
        ('file = "things/arch.obj"', "file: a sphere has only"),
        ('shape = "mesh", file = "gone.obj"', r"file: .*gone.obj: there is no such"),
        ('shape = "mesh", file = "empty.obj"', "file: .*empty"),
        ('shape = "mesh", file = "things/arch.obj", scale = 1e9', "units long"),
        ('shape = "heightmap", file = "gone.png"', "file: .*no such picture"),
        ('shape = "heightmap", file = "empty.obj"', "file: .*empty"),
        ('shape = "heightmap", file = "things/arch.obj"', "file: .*not a picture"),
        ('shape = "heightmap", file = "wide.png"', "file: .*8,193 pixels"),
        ('shape = "heightmap", file = "cut.png"', "file: .*cut.png: "),
        (
            'shape = "heightmap", file = "things/hills.png", texture = "no.png"',
            "texture: .*no such",
        ),
        ('shape = "heightmap", file = "things/hills.png", rotation = [9, 0, 0]', "only about y"),
    ],
)
def test_a_bad_file_is_blamed_by_line_and_key(folder, keys, message):
    (folder / "empty.obj").touch()
    Image.new("1", (8194, 2)).save(folder / "wide.png")
    (folder / "cut.png").write_bytes((folder / "things/hills.png").read_bytes()[:200])
    (folder / "bad.toml").write_text(f"\nobstacles = [{{ {keys} }}]")
    with pytest.raises(SceneError, match=f"bad.toml.*2.*obstacles.0.*{message}"):
        load_scene(folder / "bad.toml")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('steering = [{ kind = "patrol", waypoints = [[0, 3, 0], [6, 3, 0]] }]', "waypoints.1: "),
        ("world.size = 0.5", "obstacles.0.file: it is 15 units long"),
    ],
)
def test_likely_slips_are_warned_of(folder, caplog, text, warning):
    (folder / "scene.toml").write_text(SCENE + text)
    load_scene(folder / "scene.toml")
    assert warning in caplog.text
    assert "waypoints.0" not in caplog.text


def test_saved_scenes_and_snapshots_move_with_their_folder(folder, tmp_path):
    sim = Simulation(folder / "scene.toml")
    sim.step(5)
    sim.save(folder / "now.npz")
    save_scene(sim.scene.changed({"obstacles.0.scale": 2}), folder / "copy.toml")
    save_scene(sim.scene.changed({"numB": 9}), folder / "scene.toml", since=sim.scene)
    assert (folder / "scene.toml").read_text() == SCENE.replace("20", "9")
    sim.step(20)
    moved = folder.rename(tmp_path / "moved")
    assert 'file = "things/arch.obj"' in (moved / "copy.toml").read_text()
    assert load_scene(moved / "copy.toml").stage.obstacles[0].half_size[0] == 15
    twin = Simulation.load(moved / "now.npz")
    twin.step(20)
    assert (twin.frame().position == sim.frame().position).all()


def test_a_recording_shows_its_meshes_and_plays_without_them(folder, caplog):
    assert run(["run", "mine/scene.toml", "--steps", "2", "-o", "flight.gsd"]) == 0

    def red_pixels():
        assert run(["render", "flight.gsd", "-o", "a.png", "--size", "96x64"]) == 0
        red, green, blue = np.asarray(Image.open("a.png"), int).T
        return (red > 4 * np.maximum(green, blue)).sum()

    assert red_pixels() > 100
    (folder / "things/arch.obj").unlink()
    assert red_pixels() < 20
    assert "An obstacle is left out" in caplog.text
