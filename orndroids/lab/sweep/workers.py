"""Flying a sweep's runs on an executor: the user's own, local processes or MPI's ranks."""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, cast

import loky

from orndroids.base import __version__
from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import digest
from orndroids.base.mpi import join_mpi, launched_ranks
from orndroids.jit.threads import one_thread
from orndroids.lab.console import progress
from orndroids.lab.measures import mean_values
from orndroids.lab.running import last_frames
from orndroids.lab.sweep.code import NotPortable
from orndroids.lab.sweep.columns import plugin_functions
from orndroids.lab.sweep.spec import Outcome, Run
from orndroids.scene import Scene, load_plugin
from orndroids.scene.plugins import files_read_by
from orndroids.simulation import Simulation

Outcomes = Iterator[tuple[Run, Outcome]]

# Runs are submitted this far ahead, since an executor may keep a copy of the user's code for each.
_MOST_RUNS_AHEAD = 10_000
_MOST_BYTES_AHEAD = 1_000_000_000
# Each worker's environment, unless the user has set these.
_WORKER_DEFAULTS = {
    "NUMBA_NUM_THREADS": "1",  # The other cores have runs of their own.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # A larger flock than the last is not a leak.
}


def outcomes(runs: list[Run], executor: Executor | None) -> Outcomes:
    """Each run with its outcome, as it ends. With no executor, they are flown in this thread.

    Raises NotPortable if the user's code cannot reach a worker, and BrokenExecutor.
    """
    valid = [run for run in runs if not run.error]
    yield from ((run, Outcome({}, run.error)) for run in runs if run.error)
    flown = _share_out(valid, executor) if executor else ((run, simulate(run)) for run in valid)
    with progress("Sweeping", len(valid)) as advance:
        for run, outcome in flown:
            yield run, outcome
            advance(1)


def _share_out(runs: list[Run], executor: Executor) -> Outcomes:
    in_threads = isinstance(executor, ThreadPoolExecutor)
    code = b"".join(run.code.pickled() for run in runs[:1] if run.code and not in_threads)
    ahead = min(_MOST_RUNS_AHEAD, 1 + _MOST_BYTES_AHEAD // (1 + len(code)))
    waiting = runs[::-1]
    submitted: dict[Future, Run] = {}
    ended: SimpleQueue[Future] = SimpleQueue()
    try:
        while waiting or submitted:
            while waiting and len(submitted) < ahead:
                run = waiting.pop()
                future = _submit(executor, run, in_threads)
                submitted[future] = run
                future.add_done_callback(ended.put)
            with suppress(Empty):  # On Windows, Ctrl-C is noticed only between waits.
                future = ended.get(timeout=0.2)
                yield submitted.pop(future), _outcome_of(future)
    except BrokenExecutor:
        submitted.clear()  # It is failing them itself, and Python 3.11's pool hangs if we do too.
        raise
    finally:
        for future in submitted:
            future.cancel()


@dataclass
class _Task:
    """Unpickling this flies its run, so an executor handles only bytes and `pickle.loads`.

    A worker that lacks this package then raises an error. Otherwise Dask's would exit.
    """

    run: Run

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_worker, (self.run, __version__)


def _submit(executor: Executor, run: Run, in_threads: bool) -> Future:
    try:
        if in_threads:
            return executor.submit(_on_worker, run, __version__)
        return executor.submit(pickle.loads, pickle.dumps(_Task(run)))
    except Exception as error:  # Such as a cluster that has closed. The runs so far are kept.
        failed: Future = Future()
        failed.set_exception(error)
        return failed


def _outcome_of(future: Future) -> Outcome:
    try:
        return future.result()
    except (NotPortable, BrokenExecutor):
        raise
    except OrndroidsError as error:
        return Outcome({}, str(error))
    except (ImportError, AttributeError) as error:
        return Outcome({}, f"its worker needs Orndroids {__version__}. Install that: {error}")
    except Exception as error:
        return Outcome({}, f"the executor did not fly it: {type(error).__name__}: {error}")


def _on_worker(run: Run, version: str) -> Outcome:
    """Fly a run on one core, unless this worker's package or files would give another result."""
    if version != __version__:
        raise OrndroidsError(f"its worker has Orndroids {__version__}. Install {version} there.")
    for path, checksum in run.inputs.items():
        if digest(path) != checksum:
            raise OrndroidsError(
                f"its worker lacks {path}, or has another version of it. Every worker needs that "
                "file at the same path, unchanged until the sweep ends."
            )
    with one_thread():
        return simulate(run)


def simulate(run: Run) -> Outcome:
    """Fly one run, and give its mean measures or its error."""
    try:
        for path in run.plugins:
            load_plugin(path)
        code = run.code.loaded() if run.code else nullcontext(plugin_functions(run.plugins))
        with code as functions:
            sim = Simulation(Scene(**run.scene, seed=run.seed))
            frames = last_frames(sim, run.steps, run.average)
            values = mean_values([run.measured.values(frame, functions) for frame in frames])
        read_in_flight = [path for path in files_read_by(run.plugins) if path not in run.inputs]
        return Outcome(values, read={path: digest(path) for path in read_in_flight})
    except NotPortable:
        raise
    except OrndroidsError as error:
        return Outcome({}, str(error))
    except Exception as error:  # A plugin may raise anything, and the other runs must go on.
        return Outcome({}, f"{type(error).__name__}: {error}")


def start_workers(count: int | None, *, mpi: bool) -> AbstractContextManager[Executor | None]:
    """The command's executor. An MPI rank other than the first is a worker, and then gets None."""
    if not mpi and launched_ranks() == 1:
        return Processes(count or loky.cpu_count())
    ranks = join_mpi("A sweep over MPI").COMM_WORLD
    if ranks.size < 2:
        raise InputError(
            "--mpi needs two ranks or more, since the first only hands out runs. "
            "Start it as: mpiexec -n 4 orndroids sweep …"
        )
    from mpi4py.futures import MPICommExecutor

    if ranks.rank == 0:
        logging.getLogger("orndroids").info("Sweeping on %d MPI ranks.", ranks.size)
    return cast(AbstractContextManager[Executor | None], MPICommExecutor())


class Processes(ThreadPoolExecutor):
    """Threads that each pass their calls to a process, so that a crash disturbs no other call.

    The processes are loky's, which start without running the user's script again.
    """

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._pools: dict[int, loky.ProcessPoolExecutor] = {}  # by thread
        self._lock = threading.Lock()
        # Nothing is sent. The workers see the pipe close when this process ends, however it ends.
        self._workers_end, self._our_end = multiprocessing.Pipe(duplex=False)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future:
        return super().submit(self._call, function, *arguments, **named)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """Kill the processes, since a run may have hours to go."""
        super().shutdown(wait=False, cancel_futures=cancel_futures)
        with self._lock, self._our_end, self._workers_end:
            for pool in self._pools.values():
                pool.shutdown(kill_workers=True)
        super().shutdown(wait)

    def _call(self, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        """A call whose process dies gets a second try, in a new one."""
        thread = threading.get_ident()
        for _ in range(2):
            try:
                with self._lock:
                    if thread not in self._pools:
                        self._pools[thread] = self._new_pool()
                    future = self._pools[thread].submit(function, *arguments, **named)
                return future.result()
            except BrokenExecutor:
                with self._lock:
                    self._pools.pop(thread).shutdown(kill_workers=True)
        raise OrndroidsError("its process died twice, perhaps for lack of memory.")

    def _new_pool(self) -> loky.ProcessPoolExecutor:
        # Nested, so that it is pickled by value and runs before the worker's slow imports.
        def set_up_worker(pipe: Any) -> None:
            def exit_with_parent() -> None:
                try:
                    pipe.poll(None)
                finally:
                    os._exit(1)

            signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
            threading.Thread(target=exit_with_parent, daemon=True).start()

        if self._our_end.closed:
            raise RuntimeError("The sweep has stopped.")
        env = {name: os.environ.get(name, value) for name, value in _WORKER_DEFAULTS.items()}
        # loky's resource tracker starts with the first pool, and takes this process's -W options.
        # With this one, it frees a killed sweep's semaphores without a warning.
        sys.warnoptions.append(quiet := "ignore:resource_tracker")
        try:
            return loky.ProcessPoolExecutor(
                max_workers=1, initializer=set_up_worker, initargs=(self._workers_end,), env=env
            )
        finally:
            sys.warnoptions.remove(quiet)
