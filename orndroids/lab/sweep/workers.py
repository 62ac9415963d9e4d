"""Where a sweep's runs are flown: this machine's cores, or MPI's ranks."""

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
from functools import cache
from pathlib import Path
from typing import cast

from orndroids.core.errors import InputError, OrndroidsError
from orndroids.lab.measures import Values
from orndroids.lab.ranks import join_mpi, launched_ranks
from orndroids.lab.running import settled_means
from orndroids.lab.sweep.plan import Run
from orndroids.scene import Scene, load_plugin
from orndroids.simulation import Simulation


def fly(run: Run) -> Values | str:
    """A run's measures, or the sentence that says why it failed."""
    try:
        _load_plugins(run.plugins)
        sim = Simulation(Scene(**run.scene, seed=run.seed))
        return settled_means(sim, run.steps, run.average)
    except OrndroidsError as error:
        return str(error)
    except Exception as error:  # A plugin may raise anything, and the other runs must go on.
        return f"{type(error).__name__}: {error}"


@cache
def _load_plugins(paths: tuple[Path, ...]) -> None:
    for path in paths:
        load_plugin(path)


@dataclass(frozen=True)
class Workers:
    """Each of `count` workers is an executor that is given one run at a time."""

    count: int
    hire: Callable[[], Executor]

    def outcomes(self, runs: list[Run]) -> Iterator[tuple[Run, Values | str]]:
        """Each run's outcome, as it ends. A worker that dies fails its own run alone."""
        waiting = runs[::-1]
        busy: dict[Future, tuple[Executor, Run]] = {}

        def start(worker: Executor) -> None:
            run = waiting.pop()
            busy[worker.submit(fly, run)] = worker, run

        for _ in range(min(self.count, len(runs))):
            start(self.hire())
        while busy:
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                worker, run = busy.pop(future)
                died = isinstance(future.exception(), BrokenProcessPool)
                yield (
                    run,
                    "its process died, perhaps for want of memory." if died else future.result(),
                )
                if waiting:
                    start(self.hire() if died else worker)


@contextmanager
def hired(count: int | None, *, mpi: bool) -> Iterator[Workers | None]:
    """Yield the workers, or None on an MPI rank that has served as one."""
    with _ranks() if mpi or launched_ranks() > 1 else _processes(count) as workers:
        yield workers


@contextmanager
def _processes(count: int | None) -> Iterator[Workers]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    others = set(multiprocessing.active_children())
    pools: list[Executor] = []

    def hire() -> Executor:
        # Forking is no option: it kills a child whose parent has run a threaded kernel.
        pools.append(ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin_process))
        return pools[-1]

    try:
        yield Workers(count or cores or 1, hire)
    finally:
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        for pool in pools:
            pool.shutdown()


def _begin_process() -> None:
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
