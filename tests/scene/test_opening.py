"""The one opener of scenes, recordings and shows."""

from pathlib import Path

import pytest

from orndroids import InputError, Scene, Simulation
from orndroids.formats.trajectory import Trajectory
from orndroids.scene.opening import Opener
from orndroids.scene.show import Show, ShowEntry

FORMATS = Path(__file__).parents[1] / "formats"
SCENE, RECORDING, SHOW = (
    FORMATS / name for name in ("scene-v2.toml", "trajectory-2.gsd", "show-v1.toml")
)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("classic", Scene), (SCENE, Scene), (RECORDING, Trajectory), (SHOW, Show), ("showcase", Show)],
)
def test_a_name_opens_as_what_it_is(name, kind):
    assert isinstance(Opener().anything(name), kind)


def test_a_name_of_the_wrong_kind_is_told_what_it_is():
    with pytest.raises(InputError, match="this is a show"):
        Opener().scene_or_recording(SHOW)
    with pytest.raises(InputError, match="this is a scene"):
        Opener().recording(SCENE)


def test_our_changes_override_an_entrys_and_a_recording_takes_only_those_it_can():
    opener, own = Opener(changes={"numB": 6, "look.fog": 1}), {"look.fog": 0, "look.trails": 2}
    for_scene = opener.for_entry(ShowEntry(scene="classic", set=own))
    scene = for_scene.scene("classic")
    assert (scene.numB, scene.look.fog, scene.look.trails) == (6, 1, 2)
    for_recording = opener.for_entry(ShowEntry(scene=str(RECORDING), set=own))
    assert for_recording.changes == {"look.fog": 1, "look.trails": 2}


def test_a_snapshot_given_as_a_scene_is_called_one(command, tmp_path):
    Simulation("classic").save(tmp_path / "flock.npz")
    done = command("run", "flock.npz", "--steps", 1, status=2)
    assert "flock.npz" in done.stderr and "Simulation.load" in done.stderr
