"""The workers that simulate a sweep's runs: local processes, or MPI ranks."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import chain
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import cast

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import digest
from orndroids.base.mpi import join_mpi, launched_ranks
from orndroids.lab.console import progress
from orndroids.lab.measures import mean_values
from orndroids.lab.running import last_frames
from orndroids.lab.sweep.columns import NotPortable, plugin_functions
from orndroids.lab.sweep.spec import Outcome, Run
from orndroids.scene import Scene, load_plugin
from orndroids.scene.plugins import files_read_by
from orndroids.simulation import Simulation

# Worker processes that start without running the user's script again.
#
# A worker imports this before numba, so it imports nothing of ours.


class _Process(SpawnProcess):
    def start(self) -> None:
        """Hide the main module, which a child would run, main guard or not."""
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = main


class _Context(SpawnContext):
    """Spawned, since a forked child dies if its parent has run a threaded kernel."""

    Process = _Process


def new_process() -> Executor:
    """One process, which starts when it is first given work."""
    return ProcessPoolExecutor(1, _Context(), _init_process)


def _init_process() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.environ.setdefault("NUMBA_NUM_THREADS", "1")  # The other cores have runs of their own.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


_DIED = Outcome({}, "its process died, perhaps for lack of memory.")


def simulate(run: Run) -> Outcome:
    """Fly one run."""
    try:
        for path in run.plugins:
            load_plugin(path)
        functions = run.code.measures() if run.code else plugin_functions(run.plugins)
        sim = Simulation(Scene(**run.scene, seed=run.seed))
        frames = last_frames(sim, run.steps, run.average)
        values = mean_values([run.measured.values(frame, functions) for frame in frames])
        in_flight = (path for path in files_read_by(run.plugins) if path not in run.inputs)
        return Outcome(values, read={path: digest(path) for path in in_flight})
    except NotPortable:
        raise
    except OrndroidsError as error:
        return Outcome({}, str(error))
    except Exception as error:  # A plugin may raise anything, and the other runs must go on.
        return Outcome({}, f"{type(error).__name__}: {error}")


@dataclass(frozen=True)
class Workers:
    """Each of `count` workers is an executor that is given one run at a time.

    With none, the runs are flown in this process.
    """

    count: int
    new_worker: Callable[[], Executor]

    def outcomes(self, runs: list[Run]) -> Iterator[tuple[Run, Outcome]]:
        """Each run's outcome as it ends, with a bar of progress. Those of no scene come first."""
        refused = ((run, Outcome({}, run.error)) for run in runs if run.error)
        with progress("Sweeping", len(runs)) as advance:
            for outcome in chain(refused, self._flown([run for run in runs if not run.error])):
                yield outcome
                advance(1)

    def _flown(self, runs: list[Run]) -> Iterator[tuple[Run, Outcome]]:
        """A worker that dies fails its own run alone."""
        waiting = runs[::-1]
        returned: list[Run] = []
        busy: dict[Future, tuple[Executor, Run]] = {}

        def start(worker: Executor) -> None:
            run = waiting.pop()
            # A point may hold a script's own objects, which its scene already has as keys.
            busy[worker.submit(simulate, replace(run, point={}))] = worker, run

        for _ in range(min(self.count, len(runs))):
            start(self.new_worker())
        while busy:
            # On Windows, Ctrl-C is noticed only between waits.
            for future in wait(busy, timeout=0.2, return_when=FIRST_COMPLETED).done:
                worker, run = busy.pop(future)
                if isinstance(problem := future.exception(), NotPortable):
                    if not returned:
                        message = "Your code cannot go to other processes, so it runs in this one."
                        logging.getLogger("orndroids").warning("%s %s", message, problem)
                    returned.append(run)
                    continue
                died = isinstance(problem, BrokenProcessPool)
                yield run, _DIED if died else future.result()
                if waiting:
                    start(self.new_worker() if died else worker)
        for run in (*returned, *waiting[::-1]):
            yield run, simulate(run)


@contextmanager
def start_workers(count: int | None, *, mpi: bool) -> Iterator[Workers | None]:
    """Yield the workers, or None on an MPI rank that has served as one."""
    with _ranks() if mpi or launched_ranks() > 1 else _processes(count) as workers:
        yield workers


def local_workers(count: int | None, runs: int) -> AbstractContextManager[Workers]:
    """Processes, or none where one would only keep this process waiting."""
    count = min(count or _cores(), runs)
    return _processes(count) if count > 1 else nullcontext(Workers(0, new_process))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _processes(count: int | None) -> Iterator[Workers]:
    others = set(multiprocessing.active_children())
    pools: list[Executor] = []

    def new_worker() -> Executor:
        pools.append(new_process())
        return pools[-1]

    try:
        yield Workers(count or _cores(), new_worker)
    finally:
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        for pool in pools:
            pool.shutdown()


@contextmanager
def _ranks() -> Iterator[Workers | None]:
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
            logging.getLogger("orndroids").info("Sweeping on %d MPI ranks.", ranks)
            yield Workers(ranks - 1, lambda: cast(Executor, pool))
