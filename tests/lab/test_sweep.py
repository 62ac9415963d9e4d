"""`orndroids sweep`: the same table however it is flown, stopped or resumed."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from orndroids.base.errors import InputError
from orndroids.lab.measures import MEASURES
from orndroids.lab.sweep import workers
from orndroids.lab.sweep.results import Results
from orndroids.lab.sweep.spec import SweepSpec, parse_axis
from tests.base.project import make_project
from tests.lab.processes import split_command, started, wait_until

SWEEP = ("sweep", "classic", "--vary", "alignment.weight=0:2:3", "--seeds", 2, "--steps", 120)
MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent)
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def rows(path="results.csv"):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def flown(monkeypatch):
    """Fly in a thread of this process, which is quick, and list what was flown."""
    runs, fly = [], workers.simulate
    monkeypatch.setattr(workers, "simulate", lambda run: runs.append(run) or fly(run))
    with ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(workers, "start_workers", lambda count, mpi: nullcontext(pool))
        yield runs


def test_each_row_holds_the_command_that_flies_it_again(orndroids, flown):
    Path("my scène.toml").write_text("numB = 30\nnumTribes = 1\nseed = 7\n", "utf-8")
    words = ("--vary", "alignment.weight=0:2:2", "--set", "cohesion.weight=3", "--numB", 20)
    orndroids("sweep", "my scène.toml", *words, "--seeds", 2, "--steps", 90, "--average", 1)
    table = rows()
    assert [row["alignment.weight"] + row["seed"] for row in table] == ["07", "08", "27", "28"]
    assert len({row["polarization"] for row in table}) == 4
    for row in table:
        program, view, *scene = split_command(row["command"])
        assert (program, view) == ("orndroids", "view")
        again = json.loads(orndroids("run", *scene, "--steps", row["steps"], "--json").out)
        assert [float(row[key]) for key in MEASURES] == pytest.approx([again[k] for k in MEASURES])
    assert len(Image.open("results.png").getcolors(10**6)) > 50


def test_a_failed_point_loses_no_other_and_two_keys_give_a_phase_diagram(orndroids, flown):
    words = ("--vary", "numB=0:20:4", "--vary", "cohesion.weight+alignment.weight=1,2")
    printed = orndroids("sweep", "classic", *words, "--seeds", 1, "--steps", 8, status=1)
    assert "2 of 8 runs failed" in printed.err
    assert [row["count"] for row in rows()] == ["", "", "7", "7", "13", "13", "20", "20"]
    assert all(("numB" in row["error"]) == (row["numB"] == "0") for row in rows())
    assert {(r.scene["cohesion"]["weight"], r.scene["alignment"]["weight"]) for r in flown} == {
        (1, 1),
        (2, 2),
    }
    red, green, blue = np.array(Image.open("results.png").convert("RGB"), int).T
    assert np.mean(np.abs(red - green) + np.abs(green - blue) > 20) > 0.3


def test_a_cut_table_resumes_and_more_seeds_extend_it(orndroids, flown):
    table = Path("results.csv")
    Path("results.png").write_text("somebody's picture")
    orndroids(*SWEEP)
    whole = table.read_bytes()
    table.write_bytes(b"".join(whole.splitlines(keepends=True)[:6])[:-9])
    flown.clear()
    orndroids(*SWEEP)
    assert (len(flown), table.read_bytes()) == (2, whole)
    orndroids(*SWEEP[:5], 3, *SWEEP[6:])
    assert (len(flown), len(rows())) == (5, 9)
    assert Path("results.png").read_text() == "somebody's picture"


def sweep_of(orndroids, grid, *more, output="results.csv", status=0):
    """A brief sweep with no plot, which is slow. `grid` is its --vary values, and other flags."""
    Path(output).with_suffix(".png").write_text("somebody's picture")
    words = [f"--vary={word}" if "=" in word else word for word in grid.split()]
    return orndroids("sweep", "classic", *words, "--steps", 4, "-o", output, *more, status=status)


@pytest.mark.parametrize(
    ("first", "second", "whole", "new_runs"),
    [
        ("cohesion.weight=0:1:4", "cohesion.weight=0:1:7", "cohesion.weight=0:1:7", 9),
        ("cohesion.weight=0,2,10", "cohesion.weight=1,2,3", "cohesion.weight=0,1,2,3,10", 6),
        ("dodge.weight=0:0.3:4", f"dodge.weight=0.10,{0.1 + 0.2},4e-1", "dodge.weight=0:0.4:5", 3),
        ("numB=5 --seeds 2 --seed 2", "numB=5 --seeds 3", "numB=5 --seeds 4", 2),
        ("numB=5,6 --seeds 3", "numB=6 --seeds 1", "numB=5,6 --seeds 3", 0),
        ("look.elevation=-20,5", "look.elevation=-5", "look.elevation=-20,-5,5", 3),
        (
            "numB=5,6 world.edges=wrap",
            "numB=5,6 world.edges=soft",
            "numB=5,6 world.edges=wrap,soft",
            6,
        ),
        ("numTribes=1,3 --by-tribe", "numTribes=2,4 --by-tribe", "numTribes=1:4:4 --by-tribe", 6),
    ],
    ids=["finer", "shifted", "spellings", "seeds", "fewer", "negative", "words", "columns"],
)
def test_an_extended_table_is_a_fresh_sweep_of_the_whole(
    orndroids, flown, first, second, whole, new_runs
):
    sweep_of(orndroids, first)
    flown.clear()
    for _ in range(2):
        sweep_of(orndroids, second)
    assert len(flown) == new_runs
    sweep_of(orndroids, whole, output="fresh.csv")
    assert Path("results.csv").read_bytes() == Path("fresh.csv").read_bytes()


def test_rows_outside_the_grid_are_kept_only_while_they_are_true(orndroids, flown):
    make_project(Path("project"))
    Path("out").mkdir()
    table, rock = Path("out/t.csv"), Path("project/parts/rock.obj")
    sweep_of(orndroids, f"look.model={rock} numB=0,5", output=table, status=1)
    held = rows(table)
    later = "look.model=project/later.obj numB=6"
    sweep_of(orndroids, later, output=table)  # The old failures are no fault of this sweep's.
    assert rows(table)[:6] == held and len(rows(table)) == 9

    before = table.read_bytes()
    for other in (("--set", "cohesion.weight=7"), ("--measure", "minor"), ("--vary", "growth=1")):
        assert "--force" in sweep_of(orndroids, later, *other, output=table, status=2).err
    rock.write_text(f"{rock.read_text()}# changed")
    assert "has changed" in sweep_of(orndroids, later, output=table, status=2).err
    assert table.read_bytes() == before


def test_a_column_that_the_sweep_would_drop_is_kept(orndroids, flown):
    sweep_of(orndroids, "numB=5 --measure minor")
    assert "--force" in sweep_of(orndroids, "numB=5,6", status=2).err
    assert all(row["minor"] for row in rows())


def test_somebody_elses_table_is_kept_until_forced(orndroids, flown):
    table = Path("results.csv")
    earlier = (Path(__file__).parents[1] / "formats" / "sweep-1.csv").read_text()
    for text, message in (
        ("my,data\n1,2\n", "--force"),
        (earlier, "its runs are from Orndroids '1.0.0'"),
        (earlier.replace(",1\n", ",3\n"), "sweep format 3, from Orndroids 1.0.0, is newer"),
    ):
        table.write_text(text)
        assert message in orndroids(*SWEEP, "--average", 7, status=2).err
        assert table.read_text() == text
    orndroids(*SWEEP, "--force")
    assert table.read_text().partition("\n")[0] == earlier.partition("\n")[0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--vary cohesion.weight=0:1", "START:STOP:COUNT"),
        ("--vary cohesion.weight=0:inf:3", "finite"),
        ("--vary cohesion.weight=0:1:10000000000", "COUNT from 1"),
        ("--vary cohesion.weight=0:1:5 --seeds 1000000", "5,000,000 runs"),
        ("--vary cohesion.wieght=0:1:2", 'Did you mean "weight"'),
        ("--vary seed=0:1:2", "--seeds"),
        ("--vary numB=5,6 --vary numb=7,8", "different keys"),
        ("--vary numB=5,6 --measure mill", 'Did you mean "milling"'),
        ("--vary numB=5,6 --steps 5 --average 6", "more than --steps"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_file_is_made(orndroids, tmp_path, words, message):
    assert message in orndroids("sweep", "classic", *words.split(), status=2).err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("values", [(r"C:\a.obj", r"C:\b.obj"), ("12:30", "13:00"), ("a:b",)])
def test_a_colon_alone_makes_no_range(values):
    assert parse_axis(f"key={','.join(values)}").values == values


@pytest.mark.parametrize("span", ["0:2", "0,5:2,5:5", "0:x:3", ":2:3"])
def test_a_range_with_a_slip_is_no_list(span):
    with pytest.raises(InputError, match="START:STOP:COUNT"):
        parse_axis(f"key={span}")


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    spec = SweepSpec("classic", (), (), (parse_axis("numB=5,6"),), range(2), 4, 1)
    return tmp_path_factory.mktemp("sweep") / "results.csv", spec, spec.runs()


@given(st.binary(max_size=80) | st.text(',"\n\r01aformt').map(str.encode), st.booleans())
def test_any_table_resumes_or_is_refused_untouched(planned, junk, headed):
    path, spec, runs = planned
    path.unlink(missing_ok=True)
    Results(path, spec, runs, [path.parent])
    content = path.read_bytes() * headed + junk
    path.write_bytes(content)
    try:
        assert Results(path, spec, runs, [path.parent]).pending() == runs
    except InputError:
        assert path.read_bytes() == content


@posix
def test_processes_stopped_by_ctrl_c_and_by_a_kill_resume_to_the_same_table(
    orndroids, flown, tmp_path
):
    # Each worker flies one run, and then holds its next until it is stopped.
    Path("hold.py").write_text(
        "import multiprocessing, time, orndroids\n"
        "begin, begun = orndroids.Simulation.__init__, []\n"
        "def hold(self, scene):\n"
        "    time.sleep(1000 * len(begun))\n"
        "    begun.append(begin(self, scene))\n"
        "if multiprocessing.parent_process():\n"
        "    orndroids.Simulation.__init__ = hold\n"
    )
    words = (*SWEEP, "--plugin", "hold.py")
    stops = (2, 2, signal.SIGINT), (1, 3, signal.SIGKILL), (1, 4, signal.SIGTERM)
    for count, done, blow in stops:
        with started(tmp_path, *words, "--workers", count) as sweep:
            wait_until(lambda done=done: Path("results.csv").exists() and len(rows()) == done)
            (os.killpg if blow == signal.SIGINT else os.kill)(sweep.pid, blow)
            said = sweep.communicate(timeout=200)[1]  # It returns once no worker holds the pipe.
        assert "Traceback" not in said and "leaked" not in said
        assert sweep.returncode == (-blow if blow == signal.SIGKILL else 130)
        assert ("The same command resumes" in said) == (blow != signal.SIGKILL)
    orndroids(*words)
    assert len(flown) == 2
    orndroids(*words, "-o", "straight.csv")
    assert rows() == rows("straight.csv")


def test_ctrl_c_stops_a_sweep_in_mid_run_where_it_interrupts_no_wait(process, tmp_path):
    # Like Ctrl-C on Windows, interrupt_main only sets a flag. The run would never end.
    (tmp_path / "hold.py").write_text(
        "import _thread, multiprocessing, os, threading, time\n"
        "def interrupt():\n"
        "    while not os.path.exists('begun'): time.sleep(0.02)\n"
        "    _thread.interrupt_main()\n"
        "if multiprocessing.parent_process():\n"
        "    open('begun', 'w').close(), time.sleep(1000)\n"
        "threading.Thread(target=interrupt, daemon=True).start()\n"
    )
    done = process(*SWEEP, "--plugin", "hold.py", "--workers", 1, status=130)
    assert "The same command resumes" in done.stderr


def test_a_run_that_always_kills_its_worker_fails_alone(orndroids):
    Path("crash.py").write_text(
        "import multiprocessing, os, orndroids\n"
        "begin = orndroids.Simulation.__init__\n"
        "if multiprocessing.parent_process():\n"
        "    orndroids.Simulation.__init__ = lambda self, scene: (\n"
        "        os._exit(9) if scene.numB == 5 else 1 / (scene.numB - 6) and begin(self, scene))\n"
    )
    words = ("--vary", "numB=5,6,7", "--seeds", 1, "--steps", 4, "--workers", 1)
    orndroids("sweep", "classic", *words, "--plugin", "crash.py", status=1)
    died, raised, flew = rows()
    assert "died" in died["error"]
    assert "ZeroDivisionError" in raised["error"]
    assert (flew["error"], flew["count"]) == ("", "7")


@pytest.mark.skipif(not MPIEXEC, reason="no mpiexec beside this Python")
def test_mpi_gives_the_same_table(orndroids, flown):
    words = [MPIEXEC, "-n", 3, sys.executable, "-m", "orndroids", *SWEEP, "-o", "mpi.csv"]
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "on 3 MPI ranks" in done.stderr
    orndroids(*SWEEP)
    assert Path("mpi.csv").read_bytes() == Path("results.csv").read_bytes()
