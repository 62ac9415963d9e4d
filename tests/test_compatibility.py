"""What users' programs and files may rely on. A name may be added here, and never taken away."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

import orndroids
from orndroids.cli import run
from orndroids.scene import preset_names
from tests.scenes.reference import reference_page

FORMATS = Path(__file__).with_name("formats")
EXPORTS = {
    "orndroids": "Behaviour Frame Group InputError OrndroidsError Scene SceneError Simulation State"
    " Tribe __version__ load_scene record show Action Column Mover Sensor"
    " fit load_trajectory measure sweep compare",
    "orndroids.brains": "Machine Planner Table Tree",
    "orndroids.steering": "Arrive AvoidObstacles CircleWander Evade Flee Flock GoTo Patrol Pursue"
    " Roost Seek TimedWander Wind Flow Follow FollowScent Land Orbit RollWave Sheet TurnWave"
    " School",
}
METHODS = {
    "Simulation": "step(ticks) frame() orn(id) scatter() place(position,velocity) send(event)"
    " beckon(point,threat) apply(scene) watch(id) inspect() snapshot() restore(snapshot)"
    " save(path) load(path) trait(section,key) set_trait(section,key,values) variable(name)"
    " visit(point,radius)",
    "Scene": "changed(changes)",
    "Behaviour": "force(group)",
    "State": "accepts(group) enter(group) update(group) exit(group) next(group)",
    "Group": "sense(sensor) offset_to(what) trait(section,key) random(purpose) where(mask)"
    " random_directions(purpose) recall(name,width) remember(name,values)"
    " neighbours(radius,nearest,tribes) get(column) set(column,values) coast() send(event)",
    "Action": "act(group)",
    "Sensor": "read(group)",
    "Mover": "velocity(group,force)",
}
SCENE = "numB numTribes seed set plugin"
TRACKS = "columns up rate"
STEREO = "size stereo swap-eyes"
FLAGS = {
    "view": f"{SCENE} {TRACKS} {STEREO} fullscreen paused osc kiosk",
    "replay": f"{TRACKS} {STEREO} set fullscreen paused osc kiosk",
    "init": f"{SCENE} output force",
    "presets": "",
    "doctor": "",
    "check": f"{SCENE} json",
    "graph": f"{SCENE} format",
    "run": f"{SCENE} steps output every json",
    "render": f"{SCENE} {TRACKS} {STEREO} output steps seconds fps projection walls",
    "export": f"{SCENE} {TRACKS} output steps seconds fps camera",
    "measure": f"{TRACKS} json output plot by-tribe skip every min-count table max-delay",
    "compare": f"{SCENE} {TRACKS} json plot names settle seconds interval skip min-count",
    "sweep": f"{SCENE} vary seeds steps average measure output plot workers mpi force by-tribe",
    "fit": f"{TRACKS} output scene effort plugin force json",
    "cube": f"{SCENE} {TRACKS} {STEREO} walls describe json view fullscreen paused patience headset"
    " osc kiosk test-pattern tracker listen tracker-axes tracker-body tracker-offset"
    " connect wand wand-axis wand-buttons wand-stick",
}
PRESETS = (
    "default classic ten-tribes flat crowd wanders roam herbivores predators obstacles sentries"
    " foragers ecosystem couzin-swarm couzin-torus couzin-parallel vicsek starlings"
    " sheepdog bees pigeons geese ants three-rules film informed-leaders"
)


@pytest.mark.parametrize("name", EXPORTS)
def test_exported_names(name):
    module = import_module(name)
    assert sorted(module.__all__) == sorted(EXPORTS[name].split())
    assert all(getattr(module, exported) for exported in module.__all__)


@pytest.mark.parametrize("name", METHODS)
def test_methods_and_their_arguments(name):
    for method, arguments in re.findall(r"(\w+)\((.*?)\)", METHODS[name]):
        taken = inspect.signature(getattr(getattr(orndroids, name), method)).parameters
        promised = re.findall(r"\w+", arguments)
        assert [each for each in taken if each != "self"][: len(promised)] == promised


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert run([command, "--help"]) == 0
    shown = capsys.readouterr().out
    assert f"orndroids {command}" in shown
    assert set(FLAGS[command].split()) <= set(re.findall(r"--([\w-]+)", shown))


def test_presets():
    assert set(PRESETS.split()) <= set(preset_names())


def scene_keys():
    """`table: key key …` for every table, kind and sensor of the reference."""
    for section in re.split(r"(?m)^#+ ", reference_page())[1:]:
        keys = re.findall(r"(?m)^\| `(\w+)`", section)
        yield section.splitlines()[0].strip("`"), keys


def test_scene_keys():
    today = dict(scene_keys())
    for line in (FORMATS / "scene-v1-keys.txt").read_text().splitlines():
        table, _, keys = line.partition(":")
        assert set(keys.split()) <= set(today[table]), table


def test_a_file_of_each_format_is_kept():
    """The tests of each format check that these open with the right values."""
    kept = "scene-v1.toml snapshot-v1.npz walls-v1.toml sweep-1.csv trajectory-1.csv"
    kept += " scene-v2.toml snapshot-v2.npz show-v1.toml walls-v2.toml sweep-2.csv"
    kept += " trajectory-1.gsd trajectory-1.xyz trajectory-2.csv trajectory-2.gsd trajectory-2.xyz"
    assert set(kept.split()) <= {path.name for path in FORMATS.iterdir()}
