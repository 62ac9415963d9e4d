"""A sweep gives the same table on any executor, and says what a worker lacks."""

import multiprocessing
import os
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numba
import psutil
import pytest
from pandas.testing import assert_frame_equal

from orndroids import Behaviour, InputError, OrndroidsError, load_scene, sweep
from tests.base.project import make_project
from tests.lab.processes import wait_until

VARY = {"numB": [0, 8, 12], "cohesion.weight": [0.5, 2]}
OWN = {"top": lambda frame: frame.position[:, 1].max()}


def table(measures=OWN, **options):
    return sweep("classic", VARY, seeds=2, steps=20, measures=measures, **options)


@pytest.fixture(scope="module")
def expected():
    return table(workers=1)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A real cluster on loopback: two processes of two threads, on free ports."""
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=2,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path_factory.mktemp("dask"),
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@contextmanager
def killing_a_worker(folder):
    """Yield measures that hold one run in mid-flight, until its process is killed from here."""
    note = folder / "pid"

    def top(frame):
        with suppress(FileExistsError):
            with note.open("x") as file:
                file.write(str(os.getpid()))
            time.sleep(300)
        return frame.position[:, 1].max()

    def kill():
        wait_until(lambda: note.exists() and note.read_text())
        ours = {child.pid: child for child in psutil.Process().children(recursive=True)}
        ours[int(note.read_text())].kill()

    with ThreadPoolExecutor(1) as thread:
        killed = thread.submit(kill)
        yield {"top": top}
        killed.result()


def test_threads_give_the_same_table_on_one_core_each_and_are_left_as_found(expected, monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    lock = threading.Lock()  # Nothing needs to be pickled.
    cores = {"cores": lambda frame: lock.locked() + numba.get_num_threads()}
    with ThreadPoolExecutor(3) as pool:
        found = table(OWN | cores, executor=pool)
        assert pool.submit(numba.get_num_threads).result() == numba.config.NUMBA_NUM_THREADS
    assert_frame_equal(found.drop(columns="cores"), expected, check_exact=True)
    assert found.cores.max() == 1
    with pytest.raises(OrndroidsError, match="after shutdown"):
        sweep("classic", steps=4, executor=pool)


def test_an_interrupted_sweep_leaves_no_runs_waiting():
    begun, go_on = [], threading.Event()

    def interrupt(frame):
        begun.append(frame)
        if len(begun) == 1:
            raise KeyboardInterrupt
        go_on.wait(60)

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            sweep("classic", seeds=9, steps=1, measures=[interrupt], executor=pool)
        go_on.set()
    assert len(begun) <= 2


def test_a_killed_local_worker_loses_nothing(expected, tmp_path):
    with killing_a_worker(tmp_path) as measures:
        assert_frame_equal(table(measures, workers=2), expected, check_exact=True)


def test_a_process_pool_loses_nothing_even_if_it_breaks(expected, tmp_path, caplog):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_frame_equal(table(executor=pool), expected, check_exact=True)
        with killing_a_worker(tmp_path) as measures:
            assert_frame_equal(table(measures, executor=pool), expected, check_exact=True)
    assert "The executor broke" in caplog.text


def test_dask_gives_the_same_table_and_a_killed_worker_loses_nothing(dask, expected, tmp_path):
    executor = dask.get_executor()
    assert_frame_equal(table(executor=executor), expected, check_exact=True)
    with killing_a_worker(tmp_path) as measures:
        assert_frame_equal(table(measures, executor=executor), expected, check_exact=True)
    assert executor.submit(abs, -1).result() == 1
    dask.wait_for_workers(2)


def test_dask_extends_a_table(dask, expected, tmp_path, caplog):
    caplog.set_level("INFO", "orndroids")
    options = {"executor": dask.get_executor(), "output": tmp_path / "a.csv"}
    sweep("classic", VARY | {"numB": [12]}, seeds=1, steps=20, measures=OWN, **options)
    assert_frame_equal(table(**options), expected, rtol=1e-8)
    assert "2 of 12 runs are done" in caplog.text


def test_a_scripts_class_serves_many_runs_on_each_worker(dask, monkeypatch):
    monkeypatch.setattr(Behaviour, "kinds", dict(Behaviour.kinds))
    for lift in (90, -90):  # It is defined again, as in a notebook.

        class Rise(Behaviour):
            push: float = lift

            def force(self, group):
                return 0 * group.position + (0, self.push, 0)

        scene = load_scene("classic", numTribes=1, tribes=[{"steering": ["rise"]}])
        options = {"seeds": 12, "steps": 20, "measures": ["heading_y"]}
        found = sweep(scene, **options, executor=dask.get_executor())
        assert_frame_equal(found, sweep(scene, **options, workers=1), check_exact=True)
        assert (found.heading_y * lift > 0).all()


def test_a_worker_in_another_folder_finds_the_scenes_files(dask, tmp_path, monkeypatch):
    make_project(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert Path.cwd() not in dask.run(Path.cwd).values()
    found = sweep("land.toml", steps=8, executor=dask.get_executor())
    assert_frame_equal(found, sweep("land.toml", steps=8, workers=1), check_exact=True)


def test_a_worker_without_the_same_file_is_refused(tmp_path):
    scene = make_project(tmp_path)
    for spoil in (lambda path: path.write_text("newmtl other"), Path.unlink):
        pool = ThreadPoolExecutor(1, initializer=spoil, initargs=[tmp_path / "parts/rock.mtl"])
        with pool, pytest.raises(OrndroidsError, match=r"lacks .*rock\.mtl"):
            sweep(scene, steps=8, executor=pool)


def test_a_worker_without_the_same_package_is_refused_and_lives(dask, monkeypatch):
    name, pids = "orndroids.lab.sweep.workers", dask.run(os.getpid)
    with monkeypatch.context() as patch:
        patch.setattr(f"{name}.__version__", "7.0.0")
        with pytest.raises(OrndroidsError, match=r"its worker has Orndroids 1.*Install 7\.0\.0"):
            sweep("classic", steps=4, executor=dask.get_executor())
    dask.run(lambda: sys.modules.update({name: None}))
    try:
        with pytest.raises(OrndroidsError, match="its worker needs Orndroids"):
            sweep("classic", steps=4, executor=dask.get_executor())
    finally:
        dask.run(lambda: sys.modules.pop(name))
    assert dask.run(os.getpid) == pids


def test_code_that_cannot_reach_the_workers_is_refused(dask, monkeypatch):
    lock = threading.Lock()
    monkeypatch.setitem(sys.modules, "only_here", module := type(sys)("only_here"))
    exec("def one(frame): return 1", vars(module))
    for function, why in ((lambda frame: lock.locked(), "lock"), (module.one, "only_here")):
        with pytest.raises(InputError, match=f"cannot reach the executor's workers: .*{why}"):
            table({"one": function}, executor=dask.get_executor())
