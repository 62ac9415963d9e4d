"""Sweeps from Python, with more keys, each tribe's columns and the user's own measures."""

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

from orndroids import InputError, OrndroidsError, Simulation, load_scene, measure, sweep
from orndroids.lab.sweep.columns import UserCode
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
