"""Sweeps from Python, with more keys, each tribe's columns and the user's own measures."""

import os
import pickle
import shutil
import subprocess
import sys
import threading
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from orndroids import Behaviour, InputError, OrndroidsError, Simulation, load_scene, measure, sweep
from orndroids.lab.sweep.code import UserCode
from tests.formats.frames import frame_of
from tests.lab.test_sweep import flown, rows  # noqa: F401

PLUGIN = "def top(frame):\n    return frame.position[:, 1].max()\n"
VARY = {"numB": np.array([6, 9]), "numTribes": range(1, 3), "world.edges": ["wrap", "soft"]}
WORDS = "--vary numB=6,9 --vary numTribes=1,2 --vary world.edges=wrap,soft --seeds 1 --steps 4"


def top(frame):
    return frame.position[:, 1].max()


def test_a_row_is_that_flight():
    scene = load_scene("classic", seed=4, numTribes=2)
    vary = {"cohesion.weight+alignment.weight": [0.5], "numB": [0, 12]}
    own = {"top": top, "tick": lambda frame: frame.tick, "nothing": lambda frame: None}
    table = sweep(scene, vary, seeds=2, steps=12, measures=own, by_tribe=True, workers=1)
    assert [*table.seed] == [4, 5, 4, 5] and [*table.error.astype(bool)] == [1, 1, 0, 0]
    sim = Simulation(scene.changed({"numB": 12, "seed": 5, "cohesion.weight": 0.5}))
    sim = Simulation(sim.scene.changed({"alignment.weight": 0.5}))
    sim.step(9)
    frames = [sim.step() or sim.frame() for _ in range(3)]
    row, tribes = table.iloc[3], measure(frames, by_tribe=True).groupby("tribe").speed.mean()
    assert (row.tick, row.top) == approx((11, np.mean([*map(top, frames)])))
    assert [row[f"{name}.speed"] for name in tribes.index] == approx([*tribes])
    assert np.isnan(row.nothing) and row.milling == approx(measure(frames).milling.mean())


def test_the_command_gives_the_same_over_three_keys_and_resumes(orndroids, flown):  # noqa: F811
    Path("mine.py").write_text(PLUGIN)
    words = "sweep", "classic", *WORDS.split(), "--by-tribe", "--plugin", "mine.py"
    Path("results.png").write_text("no plot, which is slow")
    for _ in range(2):
        orndroids(*words, "--measure", "top", "--measure", "minor")
    assert len(flown) == 8 and {row["format"] for row in rows()} == {"2"}
    table = sweep("classic", VARY, 1, 4, ["minor", top], by_tribe=True, workers=1)
    stored = pd.read_csv("results.csv")[table.columns].assign(error="")
    pd.testing.assert_frame_equal(table, stored, check_dtype=False)
    kept = Path(__file__).parents[1] / "formats" / "sweep-2.csv"
    assert list(pd.read_csv(kept)) == list(rows()[0])
    shutil.copy(kept, "results.csv")
    assert "--force" in orndroids(*words, status=2).err


def test_python_and_the_command_extend_one_table(orndroids, flown):  # noqa: F811
    Path("results.png").write_text("no plot, which is slow")
    options = {"steps": 4, "workers": 1, "output": "results.csv"}
    sweep("classic", {"cohesion.weight": [0.1 + 0.2], "world.edges": ["wrap"]}, 1, **options)
    words = "--vary cohesion.weight=0.3,1 --vary world.edges=wrap --seeds 1 --steps 4"
    orndroids("sweep", "classic", *words.split())
    assert len(flown) == 2 and rows()[0]["command"].startswith("orndroids view classic --set")
    table = sweep("classic", {"cohesion.weight": [1.0], "world.edges": ["wrap"]}, 2, **options)
    assert len(flown) == 3 and [*table.seed] == [0, 0, 1]
    stored = pd.read_csv("results.csv")[table.columns].assign(error="")
    pd.testing.assert_frame_equal(table, stored, check_dtype=False)
    with pytest.raises(InputError, match="--force"):
        sweep("flat", seeds=1, **options)
    assert len(sweep("flat", seeds=1, force=True, **options)) == len(rows()) == 1


def test_tables_and_lists_as_values_resume(tmp_path, flown):  # noqa: F811
    vary = {"steering": [[], ["wander", {"kind": "go_to", "target": [0, 1.5, 0]}]]}
    options = {"steps": 4, "workers": 1, "output": tmp_path / "a.csv"}
    scene = load_scene("classic")
    sweep(scene, {"steering": vary["steering"][1:]}, 1, **options)
    table = sweep(scene, {"steering": [[]]}, 1, **options)
    assert len(flown) == 2 and sorted(table.steering, key=len) == vary["steering"]
    assert not table.error.any()


SCRIPT = """
import numpy as np
from orndroids import Behaviour
LIMITS = np.array([1, 2])
class Rise(Behaviour):
    lift: float = 3
    def force(self, group):
        return 0 * group.position + self.lift * self.gain
    @property
    def gain(self):
        return 4
def high(y, more=5):
    return sum(each > LIMITS[0] + more for each in y if "a" in {"a", "b", "c"})
def along(axis):
    return lambda frame: high(frame.position[:, axis - 6])
own = {"high": along(7)}
"""


def test_a_table_is_refused_once_the_scripts_code_has_changed(tmp_path, monkeypatch, flown):  # noqa: F811
    monkeypatch.setattr(Behaviour, "kinds", dict(Behaviour.kinds))

    def run(text):
        exec(text, names := {"__name__": "__main__"})
        scene = load_scene("classic", steering=["rise"])
        return sweep(scene, {}, 1, 4, names["own"], workers=1, output=tmp_path / "a.csv")

    pd.testing.assert_frame_equal(run(SCRIPT), run("# It moves down a line." + SCRIPT))
    for old, new in [*((digit, "8") for digit in "134567"), (">", "<"), ("+ self", "- self")]:
        with pytest.raises(InputError, match="code that the sweep uses has changed"):
            run(SCRIPT.replace(old, new))
    assert len(flown) == 1


def test_a_script_resumes_in_another_process(tmp_path):
    ending = (
        "import orndroids, orndroids.lab.sweep.code as code\n"
        "print(code.checksum_of([own, Rise, orndroids.measure]))"
    )
    command = [sys.executable, "-c", SCRIPT + ending]
    printed = [
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": n}) for n in "12"
    ]
    assert printed[0] == printed[1]


def test_figures_of_three_keys_and_of_tribes(orndroids, flown):  # noqa: F811
    orndroids("sweep", "classic", *WORDS.split(), "--measure", "speed", "--plot", "a.svg")
    assert "world.edges = soft" in Path("a.svg").read_text()
    words = "--vary numB=6,9 --numTribes 2 --steps 4 --by-tribe --force --plot b.svg"
    orndroids("sweep", "classic", *words.split(), "--measure", "heading_x")
    assert load_scene("classic", numTribes=2).stage.tribes[1].name in Path("b.svg").read_text()


def test_a_closure_survives_the_journey_to_another_process():
    axis = 1
    code = UserCode({"low": lambda frame: frame.position[:, axis].min()}, "")
    with pickle.loads(pickle.dumps(code)).loaded() as measures:
        assert measures["low"](frame_of([[1, 2, 3]])) == 2


def test_a_script_with_no_main_guard_runs_its_closures_and_classes_in_parallel(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, sys, orndroids\n"
        "os.environ.pop('NUMBA_NUM_THREADS', None)\n"
        "print('once')\n"
        "class Rise(orndroids.Behaviour):\n"
        "    lift: float = 1\n"
        "    def force(self, group):\n"
        "        return 0 * group.position + (0, self.lift, 0)\n"
        "def along(axis):\n"
        "    return lambda frame: frame.heading[:, axis].mean()\n"
        "scene = orndroids.Scene(numB=9, numTribes=1, tribes=[{}])\n"
        "vary = {'tribes.0.steering': [[Rise(lift=900)], [Rise(lift=-900)]]}\n"
        "own = {'up': along(1), 'pid': lambda frame: os.getpid()}\n"
        "own['threads'] = lambda frame: sys.modules['numba'].config.NUMBA_NUM_THREADS\n"
        "table = orndroids.sweep(scene, vary, seeds=1, steps=60, measures=own, workers=2)\n"
        "print(*(table.up > 0), len({*table.pid, os.getpid()}), table.threads.max())\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == [b"once", b"True", b"False", b"3", b"1.0"], done.stderr.decode()
    assert b"Warning" not in done.stderr


def test_code_that_cannot_travel_runs_here(caplog, monkeypatch):
    lock = threading.Lock()
    monkeypatch.setitem(sys.modules, "only_here", module := type(sys)("only_here"))
    exec("def one(frame): return 1", vars(module))
    for function in (lambda frame: not lock.locked(), module.one):
        caplog.clear()
        assert [*sweep("classic", {}, 3, 4, {"one": function}, workers=2).one] == [1, 1, 1]
        assert "runs in this one" in caplog.text


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"vary": {"numB": 5}}, InputError, "a list of values"),
        ({"vary": {"numB": []}}, InputError, "0 runs"),
        ({"vary": {"cohesion.wieght": [1]}}, InputError, 'Did you mean "weight"'),
        ({"vary": ["numB"]}, InputError, "vary: write"),
        ({"scene": None}, InputError, "give a Scene"),
        ({"executor": "dask"}, InputError, "get_executor"),
        ({"executor": Executor(), "workers": 2}, InputError, "not both"),
        ({"steps": 0}, InputError, "steps"),
        ({"seeds": 2.5}, InputError, "seeds"),
        ({"measures": {"speed": top}}, InputError, "another name"),
        ({"measures": {"error": top}}, InputError, "another name"),
        ({"measures": [lambda frame: 1]}, InputError, '"name": function'),
        ({"measures": {"a": lambda frame: frame.id}}, OrndroidsError, "Give one number"),
        ({"measures": {"a": lambda frame: 1 / 0}}, OrndroidsError, '"a" failed: ZeroDivision'),
    ],
)
def test_mistakes_are_named(options, kind, message):
    with pytest.raises(kind, match=message):
        sweep(**{"scene": "classic", "steps": 4, "seeds": 1} | options)
