"""The workers that simulate a sweep's runs: local processes, or MPI ranks."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, cast

import loky

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import digest
from orndroids.base.mpi import join_mpi, launched_ranks
from orndroids.lab.console import progress
from orndroids.lab.measures import mean_values
from orndroids.lab.running import last_frames
from orndroids.lab.sweep.columns import NotPortable, UserCode, plugin_functions
from orndroids.lab.sweep.spec import Outcome, Run
from orndroids.scene import Scene, load_plugin
from orndroids.scene.plugins import files_read_by
from orndroids.simulation import Simulation

log = logging.getLogger("orndroids")

_DIED = Outcome({}, "its process died, perhaps for lack of memory.")
_NOT_PORTABLE = "Your code cannot go to other processes, so it runs in this one. %s"
# Each worker's environment, unless the user has set these.
_WORKER_DEFAULTS = {
    "NUMBA_NUM_THREADS": "1",  # The other cores have runs of their own.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # A larger flock than the last is not a leak.
}


def simulate(run: Run) -> Outcome:
    """Fly one run, and give its mean measures or its error."""
    try:
        for path in run.plugins:
            load_plugin(path)
        functions = run.code.measures() if run.code else plugin_functions(run.plugins)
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


@dataclass(frozen=True)
class Workers:
    """`count` executors, each given one run at a time, so that a crash fails only one run.

    With a count of 0, the runs are flown in this process.
    """

    count: int
    new_worker: Callable[[], Executor]

    def outcomes(self, runs: list[Run]) -> Iterator[tuple[Run, Outcome]]:
        """Each run with its outcome, as it ends. Those whose scene is invalid come first."""
        with progress("Sweeping", len(runs)) as advance:
            for run in runs:
                if run.error:
                    yield run, Outcome({}, run.error)
                    advance(1)
            for run, outcome in self._share_out([run for run in runs if not run.error]):
                yield run, outcome
                advance(1)

    def _share_out(self, runs: list[Run]) -> Iterator[tuple[Run, Outcome]]:
        waiting = deque(runs)
        refused: list[Run] = []  # by workers that could not load the user's code
        busy: dict[Future, tuple[Executor, Run]] = {}

        def start_next(worker: Executor) -> None:
            run = waiting.popleft()
            # The point may hold a script's own objects, and the worker needs only the scene.
            future = worker.submit(simulate, replace(run, point={}))
            busy[future] = (worker, run)

        for _ in range(min(self.count, len(runs))):
            start_next(self.new_worker())
        while busy:
            # On Windows, Ctrl-C is noticed only between waits.
            for future in wait(busy, timeout=0.2, return_when=FIRST_COMPLETED).done:
                worker, run = busy.pop(future)
                problem = future.exception()
                if isinstance(problem, NotPortable):
                    if not refused:
                        log.warning(_NOT_PORTABLE, problem)
                    refused.append(run)
                    continue
                died = isinstance(problem, BrokenExecutor)
                outcome = _DIED if died else future.result()
                yield run, outcome
                if waiting:
                    start_next(self.new_worker() if died else worker)
        for run in [*refused, *waiting]:
            yield run, simulate(run)


def start_workers(count: int | None, *, mpi: bool) -> AbstractContextManager[Workers | None]:
    """The command's workers. An MPI rank other than the first serves as one, and then gets None."""
    if mpi or launched_ranks() > 1:
        return _mpi_ranks()
    return _processes(count or loky.cpu_count())


def local_workers(count: int | None, runs: int, code: UserCode) -> AbstractContextManager[Workers]:
    """The workers of a sweep from Python. There are none if only one would be used."""
    count = min(count or loky.cpu_count(), runs)
    if count > 1:
        try:
            code.pickled()
            return _processes(count)
        except NotPortable as problem:
            log.warning(_NOT_PORTABLE, problem)
    return nullcontext(Workers(0, Executor))


@contextmanager
def _processes(count: int) -> Iterator[Workers]:
    """loky's processes, which start without running the user's script again."""
    pools: list[loky.ProcessPoolExecutor] = []
    # Nothing is sent. The workers see the pipe close when this process ends, however it ends.
    workers_end, our_end = multiprocessing.Pipe(duplex=False)

    # Nested, so that it is pickled by value and runs before the worker's slow imports.
    def set_up_worker(pipe: Any) -> None:
        def exit_with_parent() -> None:
            try:
                pipe.poll(None)
            finally:
                os._exit(1)

        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
        threading.Thread(target=exit_with_parent, daemon=True).start()

    def new_worker() -> Executor:
        env = {name: os.environ.get(name, value) for name, value in _WORKER_DEFAULTS.items()}
        with _quiet_resource_tracker():
            pool = loky.ProcessPoolExecutor(
                max_workers=1, initializer=set_up_worker, initargs=(workers_end,), env=env
            )
        pools.append(pool)
        return pool

    with workers_end, our_end:
        try:
            yield Workers(count, new_worker)
        finally:
            for pool in pools:
                pool.shutdown(kill_workers=True)


@contextmanager
def _quiet_resource_tracker() -> Iterator[None]:
    """Have a tracker that starts now free a killed sweep's semaphores without a warning.

    It is a process that loky starts with the first pool, and it takes this one's -W options.
    """
    option = "ignore:resource_tracker"
    sys.warnoptions.append(option)
    try:
        yield
    finally:
        sys.warnoptions.remove(option)


@contextmanager
def _mpi_ranks() -> Iterator[Workers | None]:
    ranks = join_mpi("A sweep over MPI").COMM_WORLD.size
    if ranks < 2:
        raise InputError(
            "--mpi needs two ranks or more, since the first only hands out runs. "
            "Start it as: mpiexec -n 4 orndroids sweep …"
        )
    from mpi4py.futures import MPICommExecutor

    with MPICommExecutor() as pool:
        if pool is None:
            yield None
        else:
            log.info("Sweeping on %d MPI ranks.", ranks)
            yield Workers(ranks - 1, lambda: cast(Executor, pool))
