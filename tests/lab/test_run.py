"""`orndroids run` and `orndroids measure`, in good times and bad."""

import csv
import json
import os
import re
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from orndroids import Scene, Simulation, load_scene
from orndroids.base.errors import InputError
from orndroids.formats.opening import load_trajectory
from orndroids.lab.measures import MEASURES, measure_frame
from orndroids.lab.running import fly, last_frames
from tests.formats.frames import FORMATS, flight, recorded
from tests.lab.processes import started, wait_until

each_format = pytest.mark.parametrize("ending", FORMATS)
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and devices")


def test_run_prints_only_json_and_loads_no_opengl(process):
    flags = ("--numB", 25, "--numTribes", 3, "--seed", 4, "--json")
    done = process("run", "default", "--steps", 30, *flags, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "numba" in done.stderr
    assert not any(name in done.stderr for name in ("moderngl", "glfw", "slimgui", "matplotlib"))
    sim = Simulation(load_scene("default", numB=25, numTribes=3, seed=4))
    sim.step(30)
    found = json.loads(done.stdout)
    assert (
        found.items()
        >= {"tick": 30, "time": 0.5, "seed": 4, **measure_frame(sim.frame())[0]}.items()
    )
    assert [tribe["count"] for tribe in found["tribes"]] == [9, 8, 8]


def test_run_counts_orns_by_state(orndroids, tmp_path):
    (tmp_path / "s.toml").write_text("""
        globals = { woken = 0 }
        tribes = [{ name = "a", count = 3, brain = "b" }, { name = "b", count = 2 }]
        [brains.b]
        start = "asleep"
        states.asleep.transitions = [{ to = "awake", after = 0.1 }]
        states.awake.on_enter = [{ kind = "add", variable = "woken", amount = 1 }]
    """)
    found = json.loads(orndroids("run", "s.toml", "--steps", 20, "--json").out)
    assert found["states"] == {"asleep": 0, "awake": 3, "flocking": 2}
    assert found["tribes"][1]["states"] == {"asleep": 0, "awake": 0, "flocking": 2}
    assert found["globals"] == {"woken": 3}
    assert orndroids("run", "s.toml", "--steps", 20).out.splitlines()[-4:] == [
        "States: asleep 0, awake 3, flocking 2",
        "  a: awake 3",
        "  b: flocking 2",
        "Globals: woken 3",
    ]
    assert "States" not in orndroids("run", "classic", "--steps", 1).out


@each_format
def test_measure_agrees_with_run_in_a_wrapping_world(orndroids, ending):
    name = f"a.{ending}"
    words = ("run", "crowd", "--numB", 300, "--steps", 60, "--every", 20, "-o", name, "--json")
    flown = json.loads(orndroids(*words).out)
    assert [frame.tick for frame in load_trajectory(name)] == [0, 20, 40, 60]
    read = json.loads(orndroids("measure", name, "--skip", 1, "--json").out)
    assert (flown["frames"], read["frames"], read["individuals"]) == (4, 1, 300)
    for ours, theirs in zip((flown, *flown["tribes"]), (read, *read["tribes"]), strict=True):
        assert [theirs[key] for key in MEASURES] == pytest.approx(
            [ours[key] for key in MEASURES], abs=1e-5
        )


def test_a_gsd_file_carries_what_flies_it_again(orndroids):
    orndroids(
        "run", "classic", "--seed", 9, "--set", "cohesion.weight=2", "--steps", 9, "-o", "a.gsd"
    )
    trajectory = load_trajectory("a.gsd")
    again = Simulation(Scene(**trajectory.metadata.scene))
    again.step(9)
    assert np.array_equal(again.frame().position, trajectory[-1].position)


def test_measure_writes_a_table_and_a_plot(orndroids, tmp_path):
    frames = flight()
    recorded(tmp_path / "a.gsd", frames)
    assert "=1+1" in orndroids("measure", "a.gsd", "-o", "m.csv", "--plot", "m.png").out
    rows = list(csv.DictReader(Path("m.csv").read_text().splitlines()))
    polarization = [np.linalg.norm(frame.heading.mean(axis=0)) for frame in frames]
    assert [float(row["polarization"]) for row in rows] == pytest.approx(polarization, abs=1e-6)
    assert (np.array(Image.open("m.png").convert("RGB")) == (0x3F, 0xA7, 0xFF)).all(axis=2).any()

    words = ("measure", "a.gsd", "--min-count", 8, "-o", "m.csv", "--by-tribe", "--json")
    found = json.loads(orndroids(*words).out)
    assert (found["frames"], found["individuals"]) == (2, 10)
    assert found["polarization"] == pytest.approx(np.mean(polarization[2:]), abs=1e-6)
    with Path("m.csv").open(encoding="utf-8", newline="") as file:
        assert [row["tribe"] for row in csv.DictReader(file)][:2] == ["'=1+1", 'a,"b"']


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --steps -1", "steps"),
        ("run --every 0", "every"),
        ("run -o a.json", ".gsd, .csv or .xyz"),
        ("run -o absent/a.gsd", "does not exist"),
        ("run scene.csv -o link.csv", "its own input"),
        ("run --numB 0 -o a.csv", "numB"),
        ("measure a.csv -o a.csv", "its own input"),
        ("measure a.csv --plot a.csv", ".png, .svg or .pdf"),
        ("measure a.csv --skip 60", "Lower --skip"),
        ("measure a.csv --up w", "no axis"),
        ("measure a.csv --rate nan", "--rate"),
        ("measure scene.toml", "this is a scene"),
    ],
)
def test_wrong_input_is_refused_and_nothing_changes(orndroids, tmp_path, words, message):
    recorded(tmp_path / "a.csv", flight())
    Path("scene.csv").write_text("numB = 5")
    os.link("scene.csv", "link.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    printed = orndroids(*words.split(), status=2)
    assert message in printed.err
    assert not printed.out
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_manuals_table_of_rooks(orndroids, caplog):
    page = (Path(__file__).parents[2] / "docs/guide/data.md").read_text("utf-8")
    shown = r"(?s)```text\n(.*?)```\s+```console\n\$ orndroids (.*?)\n(.*?)\n"
    table, words, said = re.search(shown, page).groups()
    Path("rooks.csv").write_text(table)
    caplog.set_level("INFO", "orndroids")
    found = json.loads(orndroids(*words.split(), "--json").out)
    assert said in caplog.messages
    assert (found["frames"], found["individuals"]) == (2, 2)
    assert found["speed"] == pytest.approx((11.09 + 10.3) / 2, abs=0.01)


def test_a_missing_extra_is_named_before_the_work(orndroids, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert '".[plot]"' in orndroids("measure", "absent.csv", "--plot", "a.png", status=1).err


def frames_in(path):
    try:
        return len(load_trajectory(path))
    except InputError:
        return 0


@linux
@pytest.mark.parametrize(
    ("ending", "blow"), [*((ending, "SIGKILL") for ending in FORMATS), ("gsd", "SIGINT")]
)
def test_a_killed_run_leaves_its_frames(tmp_path, ending, blow):
    path = tmp_path / f"a.{ending}"
    with started(tmp_path, "run", "classic", "--steps", 10**9, "--every", 50, "-o", path) as run:
        wait_until(lambda: frames_in(path) >= 3 or run.poll() is not None)
        run.send_signal(getattr(signal, blow))
        assert "Traceback" not in run.communicate(timeout=200)[1]
    frames = list(load_trajectory(path))
    assert len(frames) >= 3
    assert [(f.tick, len(f.id)) for f in frames] == [(50 * at, 25) for at in range(len(frames))]


@linux
@each_format
def test_a_full_disk_keeps_the_older_file_and_the_frames_that_fitted(orndroids, ending):
    import resource

    orndroids("run", "classic", "--steps", 2, "-o", f"a.{ending}")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))
    try:
        printed = orndroids("run", "classic", "--steps", 10**6, "-o", f"a.{ending}", status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"a.{ending}: cannot be written" in printed.err
    assert frames_in(f"a.{ending}") == 3
    assert {len(frame.id) for frame in load_trajectory(f"a.partial.{ending}")} == {25}


@linux
def test_a_closed_pipe_is_quiet(tmp_path):
    with started(tmp_path, "measure", recorded(tmp_path / "a.gsd", flight())) as process:
        process.stdout.close()
        assert process.stderr.read() == ""
        assert process.wait(200) == 1


def test_what_has_no_value_is_null_empty_and_plotted_as_such(orndroids):
    Path("a.csv").write_text("id,t,x,y\n1,0,0,0\n2,0,0,3\n3,1,5,5\n")
    found = json.loads(
        orndroids("measure", "a.csv", "--json", "-o", "m.csv", "--plot", "m.svg").out
    )
    rows = list(csv.DictReader(Path("m.csv").read_text().splitlines()))
    for name in ("polarization", "milling", "speed", "correlation_length"):
        assert [found[name], *(row[name] for row in rows)] == [None, "", ""]
    assert (found["nearest_neighbour_distance"], found["groups"]) == pytest.approx((3, 0.5))
    assert Path("m.svg").read_text().count("<!-- no value -->") == 4


def test_fly_yields_the_frames_at_the_ticks_asked_for_and_reports_every_step():
    sim, alone, steps = Simulation("classic"), Simulation("classic"), []
    frames = list(fly(sim, [0, 3, 3, 10], steps.append))
    alone.step(10)
    assert [frame.tick for frame in frames] == [0, 3, 3, 10] and steps == [1] * 10
    assert np.array_equal(frames[-1].position, alone.frame().position)
    assert [frame.tick for frame in last_frames(sim, 200, 101)] == list(range(114, 211, 3))
