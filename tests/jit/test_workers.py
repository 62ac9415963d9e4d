"""Worker processes fill the cache, never outlive their parent, and are never needed."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from orndroids.scene import preset_names
from tests.viewer.window.desktop import wait_for

LIBRARY = """
import pathlib, time
import numpy as np
from orndroids.jit import workers
from orndroids.jit.compiling import kernel

@kernel
def count(values) -> int:
    return len(values)

@kernel
def double(values) -> None:
    for i in range(len(values)):
        values[i] *= 2

def work(pause=lambda: None):
    values = np.ones(count(np.ones(3)))
    pause()
    double(values)
    return values.sum()

def job(_):
    workers.compile_for(work)

def endless(path):
    pathlib.Path(path).touch()
    time.sleep(600)
"""

# It has no main guard, and waits for its workers between its two kernels.
SCRIPT = """
import psutil, time, library
from orndroids.jit import workers

print("run", file=open("runs", "a"), flush=True)

def wait():
    while psutil.Process().children():
        time.sleep(0.05)

workers.expect("library:{job}", lambda: None)
print(library.work(wait), len(library.double.stats.cache_hits))
"""


@pytest.fixture
def start(tmp_path):
    """Start a script beside the library, with an empty cache and two cores."""
    (tmp_path / "library.py").write_text(LIBRARY)
    started = []

    def start(script, **variables):
        path = tmp_path / f"script{len(started)}.py"
        path.write_text(script)
        usual = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_NUM_THREADS": "2"}
        process = psutil.Popen(
            [sys.executable, path],
            cwd=tmp_path,
            env=os.environ | usual | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        if process.poll() is None:
            process.kill()


def output_of(process):
    output = process.communicate()[0]
    assert process.returncode == 0
    return output


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("job", "cores", "hits"), [("job", "2", "1"), ("job", "1", "0"), ("misspelt", "2", "0")]
)
def test_a_worker_compiles_the_later_kernel_if_it_can(start, tmp_path, job, cores, hits):
    assert output_of(start(SCRIPT.format(job=job), NUMBA_NUM_THREADS=cores)).split() == [
        "6.0",
        hits,
    ]
    assert (tmp_path / "runs").read_text() == "run\n"


def test_no_worker_starts_when_there_is_nothing_to_compile(start):
    output_of(start("import library; library.work()"))
    script = """if True:
        import psutil, library
        library.workers.expect("library:endless", lambda: "begun")
        print(library.work(), len(psutil.Process().children()))"""
    assert output_of(start(script)).split() == ["6.0", "0"]


def test_no_worker_starts_when_there_is_no_cache(start):
    script = """if True:
        import tempfile
        def refuse(*arguments, **named):  # It is how numba tries each folder.
            raise PermissionError
        tempfile.TemporaryFile = refuse
        import library
        print(library.workers.start("library:job", lambda: None), library.work())"""
    assert output_of(start(script)).split() == ["False", "6.0"]


def test_processes_that_start_together_compile_each_kernel_once(start):
    script = """if True:
        import library
        print(library.work(), len(library.count.stats.cache_misses))
        print(len(library.double.stats.cache_misses))"""
    outputs = [output_of(process).split() for process in (start(script), start(script))]
    assert [output[0] for output in outputs] == ["6.0", "6.0"]
    assert sum(int(misses) for output in outputs for misses in output[1:]) == 2


@pytest.mark.parametrize("ending", ["exit", "interrupt", "kill"])
def test_a_background_worker_is_single_has_low_priority_and_ends_with_its_parent(
    start, tmp_path, ending
):
    script = """if True:
        import signal
        from orndroids.jit.workers import start_in_background
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for _ in range(2):
            start_in_background("library:endless", lambda: "begun")
        input()"""
    parent = start(script)
    wait_for((tmp_path / "begun").exists)
    (worker,) = parent.children()
    assert worker.nice() > parent.nice() or parent.nice() == 19
    if ending == "exit":
        parent.communicate("\n")
    else:
        parent.send_signal(signal.SIGINT if ending == "interrupt" else signal.SIGKILL)
    wait_for(lambda: has_ended(worker), "the worker to end")


@pytest.mark.parametrize(("preset", "most_missed"), [("default", 0), ("predators", 2)])
def test_a_dry_run_finds_the_kernels_of_a_real_one(preset, most_missed):
    """In a dry run nobody sees anybody, so the two kernels that steer to a target are missed."""
    program = """if True:
        import sys
        from orndroids import Simulation
        from orndroids.jit import compiling, workers
        fly = lambda: Simulation(sys.argv[1]).step(2)
        found = set(workers.dry_run(fly))
        assert not any(kernel.signatures for kernel in compiling.kernels())
        fly()
        real = {(kernel, each) for kernel in compiling.kernels() for each in kernel.signatures}
        print(len(found), len(found - real), len(real - found))"""
    printed = subprocess.check_output([sys.executable, "-c", program, preset])
    found, needless, missed = map(int, printed.split())
    assert found > 3 and needless == 0 and missed <= most_missed


def test_the_presets_are_rehearsed_in_the_background_once(start, tmp_path):
    # Here the order goes to a stand-in, and the job is done with nothing to rehearse.
    script = """if True:
        import json, pkgutil, threading
        from orndroids import load_scene
        from orndroids.jit import workers
        from orndroids.simulation import precompile

        def stand_in(job, argument):
            pkgutil.resolve_name(job)(json.loads(json.dumps(argument())))

        workers.start_in_background, workers.start = stand_in, lambda *_: False
        precompile.rehearse = lambda scene: print(scene.numB)
        for _ in range(2):
            precompile.rehearse_in_background(load_scene("classic", numB=77))
        for thread in set(threading.enumerate()) - {threading.main_thread()}:
            thread.join()"""
    counts = output_of(start(script)).split()
    assert counts[0] == "77" and len(counts) == 1 + len(preset_names())
    assert output_of(start(script)) == ""
