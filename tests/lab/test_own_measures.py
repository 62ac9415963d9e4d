"""A scene's own measures, globals and states: in frames, recordings, tables and sweeps."""

import csv
import json
from pathlib import Path

import gsd.hoomd
import numpy as np
import pytest
from pytest import approx

from orndroids import Scene, SceneError, Simulation, load_trajectory, measure, record, sweep
from tests.formats.frames import FORMATS, flight, recorded

# Orn 0 falls sick in the first tick, Orn 1 in the second, and so on. Each adds 0.1 to `cost`.
SCENE = """
numB = 8
brain = "b"
tribes = [{ name = "ayes" }, { name = "noes" }]
variables.rank = 0
globals = { cost = 0, speed_limit = 3, groups = 7 }
measures = { ill = "count(is_milling)", Share = "is_milling", never = "1 / 0", x = "mean(x)" }
[brains.b]
start = "well"
states.well.transitions = [{ to = "milling", when = "id < time / dt + 0.5" }]
states.milling.on_enter = [{ kind = "add", variable = "cost", amount = 0.1 }]
"""


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "s.toml").write_text(SCENE)
    return tmp_path / "s.toml"


def test_a_frame_has_them_and_one_for_each_orn_gives_its_mean(scene):
    sim = Simulation(scene)
    sim.step(3)
    for frame in sim.frame(), sim.shared_frame():
        expected = {"ill": 3, "Share": 3 / 8, "never": np.nan, "x": frame.position[:, 0].mean()}
        assert frame.measures == approx(expected, nan_ok=True, abs=1e-5)
        assert frame.globals == approx({"cost": 0.3, "speed_limit": 3, "groups": 7})
    sim.remove(sim.frame().id)
    found = measure(sim.frame())["measures"]
    assert (found["ill"], found["Share"], found["x"], found["well"]) == (0, None, None, 0)


@pytest.mark.parametrize(
    ("measures", "why"),
    [
        ({"speed": "mean(speed)"}, "measures.speed.*my_speed"),
        ({"seed": "1"}, "measures.seed.*my_seed"),
        ({"a": "count(is_sikc)"}, "measures.a.*no sensor"),
        ({"=a": "1"}, "one word"),
    ],
)
def test_bad_ones_are_refused(measures, why):
    with pytest.raises(SceneError, match=why):
        Scene().changed({"measures": measures})


def test_run_prints_them(scene, orndroids):
    found = json.loads(orndroids("run", scene, "--steps", 2, "--json").out)
    assert list(found["measures"]) == ["ill", "Share", "never", "x"]
    assert [found["measures"][name] for name in ("ill", "Share", "never")] == [2, 0.25, None]
    assert found["states"] == {"well": 6, "milling": 2} and found["milling"] <= 1
    assert "Measures: ill 2, Share 0.25, never -" in orndroids("run", scene, "--steps", 2).out


@pytest.mark.parametrize("ending", FORMATS)
def test_recordings_keep_them_and_measure_tabulates_them(ending, scene, orndroids):
    orndroids("run", scene, "--steps", 4, "-o", f"a.{ending}")
    sim, tracks = Simulation(scene), load_trajectory(f"a.{ending}")
    for frame in tracks:
        np.testing.assert_equal(frame.measures, sim.frame().measures)
        assert (frame.globals, list(frame.extra)) == (sim.frame().globals, ["rank"])
        sim.step()

    printed = orndroids("measure", f"a.{ending}", "--json", "-o", "m.csv", "--plot", "m.svg").out
    assert json.loads(printed)["measures"]["ill"] == 2
    last = list(csv.DictReader(Path("m.csv").read_text().splitlines()))[-1]
    names = "ill", "well", "states.milling", "cost", "globals.groups"
    assert [float(last[name]) for name in names] == approx([4, 4, 4, 0.4, 7])
    assert last["never"] == "" and float(last["milling"]) < 1
    assert "Share" in Path("m.svg").read_text()
    by_tribe = measure(tracks, by_tribe=True)
    assert by_tribe.well.tolist()[-2:] == [2, 2] and "ill" not in by_tribe
    assert measure(tracks, "means").set_index("measure")["mean"]["ill"] == 2


def test_a_states_name_stays_text_and_its_table_is_known_as_ours(orndroids):
    recorded(Path("a.gsd"), flight())
    for _ in range(2):
        orndroids("measure", "a.gsd", "-o", "m.csv")
    assert ",flock,'-flee,version" in Path("m.csv").read_text()


def test_other_programs_find_them(scene, tmp_path):
    ase = pytest.importorskip("ase.io")
    for ending in "gsd", "xyz":
        record(Simulation(scene), tmp_path / f"a.{ending}", seconds=2 / 60)
    assert gsd.hoomd.read_log(tmp_path / "a.gsd")["log/measures.ill"].tolist() == [0, 1, 2]
    assert "measures.ill=2.0" in ase.read(tmp_path / "a.xyz").info["Measures"]


def test_a_dataframe_saved_as_csv_keeps_them(scene, tmp_path):
    record(Simulation(scene), tmp_path / "a.gsd", seconds=2 / 60)
    load_trajectory(tmp_path / "a.gsd").to_dataframe().to_csv(tmp_path / "b.csv", index=False)
    assert measure(tmp_path / "b.csv").ill.tolist() == [0, 1, 2]


@pytest.mark.parametrize("ending", FORMATS)
def test_a_flock_that_starts_empty_and_a_measure_that_comes_later(ending, tmp_path):
    def grow(sim):
        sim.spawn(0, (sim.tick, 0, 0))
        if sim.tick == 1:
            sim.apply(sim.scene.changed({"measures.late": "7"}))

    def clear(sim):
        sim.remove(sim.frame().id)

    sim = Simulation(Scene(numB=1, numTribes=1, measures={"n": "count(true)"}))
    sim.remove([0])
    record(sim, tmp_path / f"a.{ending}", seconds=3 / 60, before_tick=grow)
    tracks = load_trajectory(tmp_path / f"a.{ending}")
    table = measure(tracks)
    assert not tracks.metadata.is_tracks
    assert table.n.tolist() == table["count"].tolist() == [0, 1, 2, 3]
    np.testing.assert_equal(table.late.tolist(), [np.nan, np.nan, 7, 7])

    record(sim, tmp_path / f"b.{ending}", seconds=2 / 60, before_tick=clear)
    record(sim, tmp_path / f"c.{ending}", seconds=1 / 60)
    ended, nobody = (load_trajectory(tmp_path / f"{name}.{ending}") for name in "bc")
    assert [(frame.tick, frame.measures["n"]) for frame in ended] == [(3, 3), (4, 0), (5, 0)]
    assert [(frame.tick, frame.measures["late"]) for frame in nobody] == [(5, 7), (6, 7)]


def test_sweeps_take_them(scene, orndroids):
    flags = "--vary", "numB=4,10", "--seeds", 1, "--steps", 3, "--average", 1, "--workers", 1
    orndroids("sweep", scene, *flags, "--plot", "a.svg", "-o", "a.csv")
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert [float(row["Share"]) for row in rows] == [0.75, 0.3]
    assert "Share" in Path("a.svg").read_text()
    assert '"well"' in orndroids("sweep", scene, *flags, "--measure", "wel", status=2).err

    names = ["well", "states.milling", "cost", "noes", "ill"]
    table = sweep(scene, {"numB": [10]}, 1, 3, names, average=1, workers=1)
    assert table[names].iloc[0].tolist() == approx([7, 3, 0.3, 5, 3])
