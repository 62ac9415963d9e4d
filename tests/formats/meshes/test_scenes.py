"""Finding a scene's model again, wherever the scene goes, and keeping its clip in step."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from orndroids import Scene, Simulation, load_scene
from orndroids.base.errors import SceneError
from orndroids.formats.meshes.body import load_body, phases
from orndroids.formats.opening import load_trajectory
from orndroids.formats.recordings.writing import write_trajectory
from orndroids.rooms.cube.packet import PacketCodec
from orndroids.scene import save_scene
from orndroids.viewer.player.recorded import RecordedSource
from tests.formats.meshes.makers import brick
from tests.rooms.cube.test_packet import packet_of

SCENE = 'numB = 6\nnumTribes = 2\nlook.model = "art/brick.glb"  # mine\nlook.model_stride = 3\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    brick(tmp_path / "project/art/brick.glb")
    (tmp_path / "project/out").mkdir()
    (tmp_path / "project/scene.toml").write_text(SCENE)
    return tmp_path / "project"


def files(stage):
    return [model and Path(model.model) for model in stage.models]


def phases_of(frame):
    settings = frame.stage.models[0]
    return phases(frame, np.arange(len(frame.id)), load_body(settings), settings)


def gained(before, after):
    return (after - before + 0.5) % 1 - 0.5


def test_paths_are_from_the_scene_but_typed_ones_from_here(project):
    own, here = project / "art/brick.glb", brick(project.parent / "here.glb")
    for name, found in ("art\\brick.glb", own), ("here.glb", here), (here, here):
        assert files(load_scene("project/scene.toml", **{"look.model": name}).stage)[0] == found
    assert files(load_scene("default", tribes=[{"model": "here.glb"}]).stage)[0] == here
    (project / "scene.toml").write_text('look.model = "here.glb"')
    with pytest.raises(SceneError, match=r"line 1: look\.model: .*here\.glb: there is no such"):
        load_scene(project / "scene.toml")


def test_tribes_have_the_look_s_model_or_their_own(project):
    own = brick(project / "own.glb")
    tribes = [{}, {"shape": "fish"}, {"model": own}, {"model_stride": 2}]
    stage = load_scene(project / "scene.toml", numTribes=4, tribes=tribes).stage
    assert files(stage) == [project / "art/brick.glb", None, own, project / "art/brick.glb"]
    assert [model and model.model_stride for model in stage.models] == [3, None, None, 2]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('look.model_clip = "bbo"', 'line 5: look.model_clip: .*Did you mean "bob"'),
        ('tribes = [{}, { model = "no.obj" }]', "line 5: tribes.1.model: .*no such model"),
        ('tribes = [{ model = "https://x.invalid/a.glb" }]', "a file on this computer"),
        ('look.model_up = "top"', "look.model_up: must be an axis"),
        ('look.model_up = "x"\nlook.model_forward = "-x"', "along this axis too"),
    ],
)
def test_errors_name_the_line_and_the_key(project, line, words):
    (project / "scene.toml").write_text(SCENE + line)
    with pytest.raises(SceneError, match=words):
        load_scene(project / "scene.toml")


def test_only_a_new_model_must_be_there(project):
    with pytest.raises(SceneError, match="no such model"):
        Simulation(Scene(look={"model": "no.glb"}))
    sim = Simulation(project / "scene.toml")
    with pytest.raises(SceneError, match="no such model"):
        sim.apply(sim.scene.changed({"look.model": "no.glb"}))
    (project / "art/brick.glb").unlink()
    sim.apply(sim.scene.changed({"look.fog": 0}))


def test_keys_with_no_model_get_a_warning(caplog):
    load_scene("classic", **{"look.model_tint": 1})
    assert "look.model_tint: no model is drawn" in caplog.text


def test_saving_keeps_paths_relative(project):
    scene = load_scene(project / "scene.toml").changed({"look.fog": 0.5})
    save_scene(scene, project / "scene.toml")
    assert (project / "scene.toml").read_text().startswith(SCENE)
    save_scene(scene, copy := project / "out/copy.toml")
    assert tomllib.loads(copy.read_text())["look"]["model"] == "../art/brick.glb"
    assert load_scene(copy).stage == scene.stage


def test_the_phase_follows_the_distance_travelled(project):
    keys = {"look.scale": 2, "look.model_scale": 1.5, "world.edges": "open"}
    sim = Simulation(load_scene(project / "scene.toml", **keys))
    assert np.diff(np.sort(phases_of(sim.frame()))).min() > 0.08
    for top_speed in 6, 1, 20:
        before = sim.frame()
        sim.apply(sim.scene.changed({"motion.max_speed": top_speed}))
        assert np.array_equal(phases_of(before), phases_of(sim.frame()))
        sim.step()
        turns = np.linalg.norm(sim.frame().position - before.position, axis=1) / (1.2 * 2 * 1.5 * 3)
        assert gained(phases_of(before), phases_of(sim.frame())) == pytest.approx(turns, abs=1e-6)
    assert not Simulation("classic").frame().extra


@pytest.mark.parametrize("name", ["a.gsd", "a.csv", "a.xyz"])
def test_a_recording_moves_alone_or_with_its_model(project, name):
    sim = Simulation(project / "scene.toml")
    with write_trajectory(project / "out" / name) as append:
        for _ in range(7):
            append(last := sim.frame())
            sim.step()
    (alone := project.parent / name).write_bytes((project / "out" / name).read_bytes())
    assert files(load_trajectory(alone).stage)[0] == project / "art/brick.glb"

    moved = project.rename(project.with_name("moved"))
    tracks = load_trajectory(moved / "out" / name)
    assert files(tracks.stage)[0] == moved / "art/brick.glb"
    travelled = last.extra["lengths_travelled"]
    assert tracks[-1].extra["lengths_travelled"] == pytest.approx(travelled)
    first, between, second = (phases_of(tracks.at(ticks / 60)) for ticks in (3, 3.5, 4))
    assert gained(first, between) == pytest.approx(gained(first, second) / 2, abs=1e-6)

    (moved / "art/brick.glb").unlink()
    (source := RecordedSource(load_trajectory(alone))).edit({"look.fog": 0})
    with pytest.raises(SceneError, match="no such model"):
        source.edit({"look.model": "no.glb"})


def test_snapshots_and_walls_find_the_model_and_the_phase(project, monkeypatch):
    sim = Simulation(project / "scene.toml")
    sim.step(5)
    sim.save(project / "out/a.npz")
    sim.step(5)
    expected, sent = phases_of(sim.frame()), PacketCodec().pack(packet_of(sim.frame()))
    moved = project.rename(project.with_name("moved"))
    (resumed := Simulation.load(moved / "out/a.npz")).step(5)
    monkeypatch.chdir(moved)
    for frame in resumed.frame(), PacketCodec().unpack(*sent).frame:
        assert files(frame.stage)[0] == moved / "art/brick.glb"
        assert np.array_equal(phases_of(frame), expected)
    (moved / "art/brick.glb").unlink()
    Simulation.load(moved / "out/a.npz").step()
