"""The time of a whole `step()`, against its peers. Rivals take turns, and medians are compared."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, redirect_stdout
from functools import partial
from importlib.util import find_spec
from unittest.mock import patch

import numba
import numpy as np
from scipy.spatial import cKDTree

from orndroids import Simulation, load_scene
from orndroids.jit.threads import GRAIN, parallel_for
from tests.benchmarks import peers
from tests.simulation.flocks import NEAREST

ROUNDS = 7


def started(preset, count, ticks=0, **changes):
    sim = Simulation(load_scene(preset, numB=count, **changes))
    sim.step(ticks)
    return sim


def timed(work, calls=1):
    """Milliseconds a call."""
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls * 1e3


def ticks_of(sim, ticks=20):
    """A timer of the next ticks from now, which starts from the same state every time."""
    snapshot = sim.snapshot()

    def timer():
        sim.restore(snapshot)
        return timed(sim.step, ticks)

    return timer


def race(*timers, rounds=ROUNDS):
    for timer in timers:
        timer()
    return np.median([[timer() for timer in timers] for _ in range(rounds)], axis=0)


def faster(work, ours, theirs, target):
    ratio, shown = theirs / ours, f"{theirs:.3g}" if theirs < 100 else f"{theirs:,.0f}"
    measured = f"{ours:.3g} ms against {shown}: {ratio:,.{2 if ratio < 2 else 1}f}×"
    return work, measured, f"≥ {target:,}×", ratio >= target


def costlier(work, ours, base, target):
    measured = f"{ours:.3g} ms against {base:.3g}: {ours / base:.2f}× the time"
    return work, measured, f"≤ {target}×", ours / base <= target


def against(peer, sim):
    peers.check_agreement(peer, frame := sim.frame(), sim.scene)
    return partial(timed, partial(peer, frame, sim.scene), 3)


def on_threads(count, timer):
    most = numba.get_num_threads()
    numba.set_num_threads(count)
    try:
        return timer()
    finally:
        numba.set_num_threads(most)


def peak_megabytes():
    program = """if True:
        import orndroids, re
        orndroids.Simulation(orndroids.load_scene("crowd", numB=1_000_000)).step(70)
        print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""
    return int(subprocess.check_output([sys.executable, "-c", program])) * 1024 / 1e6


def serial_share(sim):
    """The share of 64 ticks on one thread that is outside the loops which threads would split."""
    split = []

    def noted(work, rows, *arguments, **named):
        start, results = time.perf_counter(), parallel_for(work, rows, *arguments, **named)
        split.append((time.perf_counter() - start) * (rows >= 2 * named.get("grain", GRAIN)))
        return results

    with ExitStack() as patches:
        for module in list(sys.modules.values()):
            if module.__name__.startswith("orndroids.") and "parallel_for" in vars(module):
                patches.enter_context(patch.object(module, "parallel_for", noted))
        whole = on_threads(1, partial(timed, partial(sim.step, 64))) / 1e3
    return 1 - sum(split) / whole


def yardstick_rows(crowd):
    """Against a C program that takes a count and neighbours, and prints two times."""
    if not (source := os.environ.get("ORNDROIDS_YARDSTICK")):
        return
    with tempfile.TemporaryDirectory() as folder:
        program = peers.compiled(source, f"{folder}/yardstick")
        run = partial(subprocess.check_output, [program, "100000", "20"])
        times = [[*map(float, run().split()), crowd()] for _ in range(ROUNDS)]
    plain, vectorised, ours = np.median(times, axis=0)
    yield faster("The same against the yardstick's plain C", ours, plain, 4)
    yield faster("The same against its hand-vectorised AVX2 C", ours, vectorised, 1)


def rows():
    sim = started("crowd", 100_000)
    c, scipy, crowd = (
        against(peers.c_cell_list, sim),
        against(peers.scipy_pairs, sim),
        ticks_of(sim),
    )
    theirs, slowest, ours = race(c, scipy, crowd)
    yield faster("`crowd`, 100,000 Orns, against a C cell list", ours, theirs, 2.5)
    yield faster("The same against SciPy's k-d tree", ours, slowest, 18)
    if find_spec("taichi"):
        os.environ["TI_ENABLE_PYBUF"] = "0"  # Or it takes the redirection for a notebook.
        with redirect_stdout(sys.stderr):  # It greets.
            from tests.benchmarks.taichi_cells import taichi_cell_list
        times = race(crowd, against(taichi_cell_list, started("crowd", 100_000)))
        yield faster("The same against a cell list in Taichi", *times, 1)
    yield from yardstick_rows(crowd)
    two, one = race(partial(on_threads, 2, crowd), partial(on_threads, 1, crowd))
    yield faster("The same on two threads against one", two, one, 1.7)
    share = np.median([serial_share(sim) for _ in range(3)])
    yield "The share of its tick that stays on one thread", f"{share:.1%}", "≤ 4%", share <= 0.04

    sim = started("crowd", 20_000)
    weights = {rule: getattr(sim.scene, rule).weight for rule in peers.THREE_RULES}
    brain = {"start": "s", "states": {"s": {"steering": [peers.ThreeRules(**weights)]}}}
    times = race(ticks_of(started("crowd", 20_000, brain=brain)), against(peers.scipy_pairs, sim))
    yield faster("The three rules on `group.neighbours`, 20,000 Orns, against SciPy", *times, 3)

    mesa = partial(timed, peers.mesa_boids(10_000).step)
    ours, theirs = race(ticks_of(started("crowd", 10_000)), mesa, rounds=3)
    yield faster("`crowd`, 10,000 Orns, against Mesa's 2D boids", ours, theirs, 1000)

    million = race(ticks_of(started("crowd", 1_000_000)), crowd, rounds=3)
    yield costlier("`crowd`, 1,000,000 Orns against 100,000", *million, 12)
    yield "Its peak memory", f"{(peak := peak_megabytes()):.0f} MB", "≤ 700 MB", peak <= 700

    sim = started("default", 100_000, ticks=1800)
    yield costlier(
        "`default`, 100,000 Orns settled, against `crowd`", *race(ticks_of(sim, 64), crowd), 1.25
    )
    sim.scatter()
    yield costlier("The same just scattered", *race(ticks_of(sim), crowd), 1.25)

    plain = ticks_of(started("default", 50_000, ticks=600, numTribes=1), 64)
    minded = ticks_of(started("predators", 50_000, ticks=600), 64)
    work = "`predators`, 50,000 Orns (four states, sight, sound, hawks), against a plain flock"
    yield costlier(work, *race(minded, plain), 2)

    for count, ticks in ((2000, 600), (30_000, 300)):  # Long enough to take in a stoop.
        timers = (
            ticks_of(started("starlings", count, 600), ticks),
            ticks_of(started("crowd", count)),
        )
        yield costlier(
            f"`starlings`, {count:,} Orns, against `crowd`", *race(*timers, rounds=3), 3.5
        )

    sim = started(NEAREST, 50_000, ticks=300)
    rules = {rule: getattr(sim.scene, rule) for rule in peers.THREE_RULES}
    flock = started(
        "default",
        np.count_nonzero(birds := sim.frame().tribe == 0),
        numTribes=1,
        **rules,
        **{"world.edges": "open"},
    )
    flock.place(position=sim.frame().position[birds], velocity=sim.frame().velocity[birds])
    times = race(ticks_of(sim), against(peers.scipy_nearest, flock))
    yield faster("The 7 nearest, with a falcon, 50,000 Orns, against SciPy's k nearest", *times, 5)

    sim = started("classic", 25, ticks=600)
    loop = against(peers.python_loop, sim)
    yield faster("`classic`, 25 Orns, against a Python loop", *race(ticks_of(sim, 500), loop), 1)

    sim = started("default", 20_000, ticks=1)
    sim.place(position=np.zeros((20_000, 3)), velocity=np.zeros((20_000, 3)))
    slowest = max(timed(sim.step) for _ in range(300))
    gap = np.median(cKDTree(points := sim.frame().position).query(points, 2)[0][:, 1])
    measured = f"slowest tick {slowest:.0f} ms; {gap:.2f} apart after 5 s"
    yield "20,000 Orns placed on one spot", measured, "they part", gap > 0.5
