"""No output replaces an input, somebody else's table, a finished file, or another job's rows."""

import csv
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from PIL import Image

import orndroids
from orndroids import Action, InputError, Scene, Simulation
from orndroids.lab.tables import TABLES
from tests.base.project import make_project
from tests.lab.processes import started, wait_until

FORMATS = Path(__file__).parents[1] / "formats"
TRACKS = "time,id,x,y,version\n0,1,0,0,1.1.0\n1,1,1,0,1.1.0\n"
SMALL = "--size", "64x48", "--steps", 0
BRIEF = "--seeds", 1, "--steps", 2, "--workers", 1
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["hills.png", "grass.png", "parts/moss.png", "link.png"])
def test_no_picture_replaces_one_that_the_scene_reads(name, command, tmp_path):
    scene = make_project(tmp_path)
    (tmp_path / "link.png").hardlink_to(tmp_path / "hills.png")
    command("run", scene, "--steps", 1, "-o", "flight.gsd")
    before = contents(tmp_path)
    for arguments in (
        ("render", scene, "-o", name),
        ("render", "classic", scene, "-o", name),
        ("render", "flight.gsd", "-o", name),
        ("compare", "classic", scene, "--plot", name),
        ("sweep", scene, "--vary", "numB=4", "--plot", name, "--force"),
    ):
        assert "would replace its own input" in command(*arguments, status=2).stderr
    with pytest.raises(InputError, match="its own input"):
        orndroids.record(Simulation(scene), tmp_path / name)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "text", ['look.model = "b.glb"', 'timeline = [{ at = 9, set = { "look.model" = "b.glb" } }]']
)
def test_no_export_replaces_the_scenes_own_model(text, command, tmp_path):
    command("export", "classic", "--seconds", 0, "-o", "b.glb")
    (tmp_path / "s.toml").write_text(f"numB = 5\n{text}\n")
    command("run", "s.toml", "--steps", 1, "-o", "flight.gsd")
    before = contents(tmp_path)
    for source in ("s.toml", "flight.gsd"):
        assert "its own input" in command("export", source, "-o", "b.glb", status=2).stderr
    with pytest.raises(InputError, match="its own input"):
        orndroids.record(Simulation(tmp_path / "s.toml"), tmp_path / "b.glb")
    assert contents(tmp_path) == before


def test_no_picture_replaces_a_projectors_mask(command, tmp_path):
    Image.new("L", (4, 4), 255).save(tmp_path / "mask.png")
    corners = "lower_left = [-1, 0, -1]\nlower_right = [1, 0, -1]\nupper_left = [-1, 2, -1]\n"
    (tmp_path / "w.toml").write_text(f'[[walls]]\nname = "front"\n{corners}mask = "mask.png"\n')
    arguments = "render", "classic", "--projection", "cube", "--walls", "w.toml", "-o", "mask.png"
    assert "its own input" in command(*arguments, status=2).stderr


@pytest.mark.parametrize(("reads_at", "status"), [("", 2), ("def read(self, group): ", 1)])
def test_no_picture_replaces_one_that_a_plugin_reads(reads_at, status, command, tmp_path):
    Image.new("L", (4, 4), 7).save(tmp_path / "map.png")
    reading = f"{reads_at}size = len(open('map.png', 'rb').read())"
    plugin = "from orndroids import Sensor\nclass Map(Sensor):\n"
    plugin += (
        f"    {reading}; return size\n"
        if reads_at
        else f"    def read(self, _): return 1\n{reading}\n"
    )
    (tmp_path / "p.py").write_text(plugin)
    arguments = "--plugin", "p.py", "--set", "look.colour_by=map", "-o", "map.png"
    assert "its own input" in command("render", "classic", *SMALL, *arguments, status=status).stderr
    assert Image.open(tmp_path / "map.png").size == (4, 4)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", TRACKS.encode()),
        ("a.csv", TRACKS.encode("utf-16")),
        ("a.csv", (FORMATS / "sweep-2.csv").read_bytes()),
        ("a.xyz", b"1\nProperties=species:S:1:pos:R:3\nAr 0 0 0\n"),
        (
            "a.gsd",
            (FORMATS / "trajectory-2.gsd").read_bytes().replace(b"orndroids 1", b"HOOMD-blu 1", 1),
        ),
    ],
    ids=["tracks", "utf-16", "sweep", "xyz", "gsd"],
)
def test_somebody_elses_table_needs_force(name, data, command, tmp_path):
    jobs = [("run", "classic", "--steps", 1), ("measure", FORMATS / "trajectory-2.gsd")]
    for job in jobs[: 1 + (name == "a.csv")]:
        (tmp_path / name).write_bytes(data)
        complaint = command(*job, "-o", name, status=2).stderr
        assert name in complaint and "--force" in complaint
        assert (tmp_path / name).read_bytes() == data
        command(*job, "-o", name, "--force")
        assert (tmp_path / name).read_bytes() != data
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match="force"):
        orndroids.record(Simulation("classic"), tmp_path / name, seconds=0)
    orndroids.record(Simulation("classic"), tmp_path / name, seconds=0, force=True)
    assert len(orndroids.load_trajectory(tmp_path / name)[0].id) == 25


@pytest.mark.parametrize("file", sorted(FORMATS.glob("trajectory-*")), ids=lambda path: path.name)
def test_our_own_recording_of_any_version_is_replaced_unasked(file, command, tmp_path):
    shutil.copy(file, tmp_path)
    for _ in range(2):
        command("run", "classic", "--steps", 1, "-o", file.name)
    assert [path.name for path in tmp_path.iterdir()] == [file.name]
    assert len(orndroids.load_trajectory(tmp_path / file.name)[0].id) == 25


def test_each_table_of_measures_replaces_the_last_unasked_but_never_a_recording(command):
    command("run", "classic", "--numB", 9, "--steps", 90, "--every", 3, "-o", "a.csv")
    command("run", "classic", "--steps", 1, "-o", "b.csv")
    for flags in ((), ("--by-tribe",)):
        for table in TABLES:
            command("measure", "a.csv", "--table", table, *flags, "-o", "m.csv")
    assert "--force" in command("measure", "a.csv", "-o", "b.csv", status=2).stderr
    assert "its own input" in command("measure", "a.csv", "-o", "a.csv", "--force", status=2).stderr


def test_a_snapshot_replaces_only_a_snapshot(tmp_path):
    sim = Simulation(scene := make_project(tmp_path))
    before = contents(tmp_path)
    for path in (scene, tmp_path / "parts/rock.mtl"):
        with pytest.raises(InputError, match="Name another file"):
            sim.save(path)
    assert contents(tmp_path) == before
    shutil.copy(FORMATS / "snapshot-v1.npz", tmp_path / "a.npz")
    for _ in range(2):
        sim.step()
        sim.save(tmp_path / "a.npz")
    assert Simulation.load(tmp_path / "a.npz").tick == 2


def interrupted_flight():
    """A flight in which the user presses Ctrl-C after a third of a second."""

    class PressCtrlC(Action):
        listed = False

        def act(self, group):
            if group.tick == 20:
                raise KeyboardInterrupt

    states = {"a": {"steering": ["flock"], "on_update": [PressCtrlC()]}}
    return Simulation(Scene(numB=5, brain={"start": "a", "states": states}))


@pytest.mark.parametrize("ending", ["mp4", "webm", "gif", "webp", "glb", "html"])
def test_an_interrupted_clip_or_export_goes_beside_a_finished_one(ending, tmp_path):
    path = tmp_path / f"a.{ending}"
    orndroids.record(Simulation("classic"), path, seconds=0.1, size=(64, 48))
    finished = path.read_bytes()
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            orndroids.record(interrupted_flight(), path, seconds=9, size=(64, 48))
    assert path.read_bytes() == finished
    names = {f"a{part}.{ending}" for part in ("", ".partial", ".partial1")}
    assert {path.name for path in tmp_path.iterdir()} == names
    assert (tmp_path / f"a.partial.{ending}").stat().st_size > 200


@pytest.mark.parametrize(("name", "first"), [("f.png", "f-00000.png"), ("f%02d.png", "f00.png")])
def test_a_sequence_replaces_all_of_an_older_one_or_none(name, first, tmp_path):
    def sizes():
        return [Image.open(path).width for path in sorted(tmp_path.iterdir())]

    orndroids.record(Simulation("classic"), tmp_path / name, seconds=1, fps=6, size=(32, 32))
    orndroids.record(Simulation("classic"), tmp_path / name, seconds=1, fps=3, size=(40, 32))
    assert sizes() == [40] * 3
    finished = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        orndroids.record(interrupted_flight(), tmp_path / name, seconds=9, fps=6, size=(48, 32))
    assert contents(tmp_path).items() >= finished.items()
    assert sorted(sizes()) == [40] * 3 + [48] * 3

    (tmp_path / first).unlink()
    with pytest.raises(InputError, match="not part of a whole sequence"):
        orndroids.record(Simulation("classic"), tmp_path / name, seconds=1, fps=1, size=(32, 32))


def test_a_sequence_never_replaces_an_input_that_is_numbered_like_it(command, tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "h0.png")
    (tmp_path / "s.toml").write_text('obstacles = [{ shape = "heightmap", file = "h0.png" }]')
    done = command("render", "s.toml", "--seconds", 1, "-o", "h%d.png", status=2)
    assert "h0.png: the output would replace its own input" in done.stderr


ENDLESS = "classic", "--vary", "numB=5,6", "--steps", 10**9, "--workers", 1, "-o", "t.csv"


@posix_only
def test_a_second_writer_is_refused_until_the_first_has_gone(command, tmp_path):
    with started(tmp_path, "sweep", *ENDLESS) as first:
        wait_until((tmp_path / "t.csv").exists)
        for second in (
            ("sweep", *ENDLESS, "--seed", 3),
            ("sweep", *ENDLESS, "--force"),
            ("run", "classic", "-o", "t.csv", "--force"),
            ("measure", FORMATS / "trajectory-2.gsd", "-o", "t.csv", "--force"),
        ):
            assert "another job is writing" in command(*second, status=2).stderr
        os.killpg(first.pid, signal.SIGKILL)
    command("sweep", "classic", "--vary", "numB=5,6", *BRIEF, "-o", "t.csv")
    assert {path.name for path in tmp_path.iterdir()} == {"t.csv", "t.png"}


@posix_only
def test_a_forced_sweep_replaces_a_finished_table_only_when_it_ends(command, tmp_path):
    command("sweep", "classic", "--vary", "numB=7", *BRIEF, "-o", "t.csv")
    finished = (tmp_path / "t.csv").read_text()
    with started(tmp_path, "sweep", *ENDLESS, "--force") as forced:
        wait_until((tmp_path / "t.partial.csv").exists)
        os.killpg(forced.pid, signal.SIGKILL)
    assert (tmp_path / "t.csv").read_text() == finished
    command("sweep", "classic", "--vary", "numB=8", *BRIEF, "-o", "t.csv", "--force")
    (row,) = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert (row["numB"], row["format"]) == ("8", "2")


def test_no_plot_replaces_a_picture_that_a_recording_needs(command, tmp_path):
    command("run", make_project(tmp_path), "--steps", 9, "-o", "a.gsd")
    for job in (("measure", "a.gsd"), ("compare", "a.gsd", "a.gsd")):
        assert "its own input" in command(*job, "--plot", "hills.png", status=2).stderr


def test_a_sweep_spares_what_its_workers_read_and_a_good_table_when_all_fail(command, tmp_path):
    (tmp_path / "p.py").write_text("def size(frame):\n    return len(open('map.png', 'rb').read())")
    (tmp_path / "map.png").write_bytes(b"precious")
    sweep = "sweep", "classic", "--vary", "numB=5", "--plugin", "p.py", "--measure", "size", *BRIEF
    assert "its own input" in command(*sweep, "--plot", "map.png", status=1).stderr
    assert (tmp_path / "map.png").read_bytes() == b"precious"

    finished = (tmp_path / "results.csv").read_text()
    (tmp_path / "map.png").unlink()
    assert "results.partial.csv has the errors" in command(*sweep, "--force", status=1).stderr
    assert (tmp_path / "results.csv").read_text() == finished


@posix_only
@pytest.mark.parametrize("name", ["a.webp", "a.glb", "a.gsd"])
def test_a_kill_leaves_what_record_had_made_and_nothing_else(name, tmp_path):
    class Kill(Action):
        listed = False

        def act(self, group):
            if group.tick == 9:
                assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
                signal.raise_signal(signal.SIGTERM)

    sim = Simulation(Scene(numB=5, brain={"start": "a", "states": {"a": {"on_update": [Kill()]}}}))
    earlier = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        with pytest.raises(KeyboardInterrupt):
            orndroids.record(sim, tmp_path / name, seconds=9, size=(64, 48))
    finally:
        signal.signal(signal.SIGTERM, earlier)
    assert [path.name for path in tmp_path.iterdir()] == [name]
