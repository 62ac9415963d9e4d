"""The workers that simulate a sweep's runs: local processes, or MPI ranks."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

from orndroids.core.errors import InputError, OrndroidsError
from orndroids.lab.measures import Values
from orndroids.lab.ranks import join_mpi, launched_ranks
from orndroids.lab.running import settled_means
from orndroids.lab.sweep.spec import Run
from orndroids.scene import Scene, load_plugin
from orndroids.simulation import Simulation


def simulate(run: Run) -> Values | str:
    """A run's measures, or its error message."""
    try:
        for path in run.plugins:
            load_plugin(path)
        sim = Simulation(Scene(**run.scene, seed=run.seed))
        return settled_means(sim, run.steps, run.average)
    except OrndroidsError as error:
        return str(error)
    except Exception as error:  # A plugin may raise anything, and the other runs must go on.
        return f"{type(error).__name__}: {error}"


@dataclass(frozen=True)
class Workers:
    """Each of `count` workers is an executor that is given one run at a time."""

    count: int
    new_worker: Callable[[], Executor]

    def outcomes(self, runs: list[Run]) -> Iterator[tuple[Run, Values | str]]:
        """Each run's outcome, as it ends. A worker that dies fails its own run alone."""
        waiting = runs[::-1]
        busy: dict[Future, tuple[Executor, Run]] = {}

        def start(worker: Executor) -> None:
            run = waiting.pop()
            busy[worker.submit(simulate, run)] = worker, run

        for _ in range(min(self.count, len(runs))):
            start(self.new_worker())
        while busy:
            # On Windows, Ctrl-C is noticed only between waits.
            for future in wait(busy, timeout=0.2, return_when=FIRST_COMPLETED).done:
                worker, run = busy.pop(future)
                died = isinstance(future.exception(), BrokenProcessPool)
                yield (
                    run,
                    "its process died, perhaps for lack of memory." if died else future.result(),
                )
                if waiting:
                    start(self.new_worker() if died else worker)


@contextmanager
def start_workers(count: int | None, *, mpi: bool) -> Iterator[Workers | None]:
    """Yield the workers, or None on an MPI rank that has served as one."""
    with _ranks() if mpi or launched_ranks() > 1 else _processes(count) as workers:
        yield workers


@contextmanager
def _processes(count: int | None) -> Iterator[Workers]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    others = set(multiprocessing.active_children())
    pools: list[Executor] = []

    def new_worker() -> Executor:
        # Spawned, since a forked child dies if its parent has run a threaded kernel.
        pools.append(ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _init_process))
        return pools[-1]

    try:
        yield Workers(count or cores or 1, new_worker)
    finally:
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        for pool in pools:
            pool.shutdown()


def _init_process() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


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
