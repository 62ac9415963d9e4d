"""This tree against release 1.1.0: launches, ticks, frames, memory and pauses, taken in turn.

The programs use only public names, which both have. Each version has a kernel cache of its own.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.viewer.window.desktop import MISSING, Desktop

RELEASE = "241506d"  # 1.1.0
ROOT = Path(__file__).parents[2]
NO_WORSE = 1.05  # The same code differs by this much from run to run.
LURE_AT, CHANGE_AT, NEXT_PRESET = 5, 20, "predators"  # Seconds after the flock first flies.

# The real command, which reports when a tick has reached the screen. With "visit" it goes on to
# hold the lure and to change the preset, and reports the longest time between ticks after each.
VIEWER = f"""
import json, os, resource, sys, time
import glfw, orndroids
from orndroids.cli import main

visits = [
    ("lure", {LURE_AT}, lambda sim: sim.beckon((0, 0, 0))),
    ("change", {CHANGE_AT}, lambda sim: (sim.beckon(None), sim.apply("{NEXT_PRESET}"))),
] if sys.argv.pop() == "visit" else []
step, swap_buffers = orndroids.Simulation.step, glfw.swap_buffers
report, tick_ends, begun = {{}}, [], {{}}

def timed_step(sim, *ticks):
    if visits and "flying" in report and time.time() > report["flying"] + visits[0][1]:
        name, _, visit = visits.pop(0)
        begun[name] = len(tick_ends) - 1
        visit(sim)
    step(sim, *ticks)
    tick_ends.append(time.time())

def timed_swap(window):
    swap_buffers(window)
    if not tick_ends:
        return
    report.setdefault("flying", time.time())
    report.setdefault("memory", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    for name, first in list(begun.items()):
        ends = tick_ends[first : first + 120]
        if len(ends) == 120:
            report[name] = max(b - a for a, b in zip(ends, ends[1:]))
            del begun[name]
    if not visits and not begun:
        print(json.dumps(report), flush=True)
        os._exit(0)

orndroids.Simulation.step, glfw.swap_buffers = timed_step, timed_swap
main()
"""

# For each line of input, the milliseconds of a tick, always from the same state, and peak memory.
TICKER = """
import resource, sys, time, orndroids
preset, count, settle, ticks = sys.argv[1], *map(int, sys.argv[2:])
sim = orndroids.Simulation(orndroids.load_scene(preset, **({"numB": count} if count else {})))
sim.step(settle)
snapshot = sim.snapshot()
for _ in sys.stdin:
    sim.restore(snapshot)
    start = time.perf_counter()
    sim.step(ticks)
    milliseconds = (time.perf_counter() - start) / ticks * 1e3
    print(milliseconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, flush=True)
"""

# The real command, which reports its frames a second from the 5th second of flight to the 20th.
FRAME_RATE = """
import os, time, glfw, orndroids
from orndroids.cli import main
step, swap_buffers, times, shown = orndroids.Simulation.step, glfw.swap_buffers, [0], []

def timed_step(sim, *ticks):
    step(sim, *ticks)
    times[0] = sim.time

def timed_swap(window):
    swap_buffers(window)
    if times[0] >= 5:
        shown.append(time.perf_counter())
    if times[0] >= 20:
        print((len(shown) - 1) / (shown[-1] - shown[0]), flush=True)
        os._exit(0)

orndroids.Simulation.step, glfw.swap_buffers = timed_step, timed_swap
main()
"""

# For each line of input, the processor's milliseconds to draw a new tick as a window does.
DRAWER = """
import sys, time, orndroids
from orndroids import render
preset, count, seconds = sys.argv[1], *map(int, sys.argv[2:])
counted = {"numB": count} if count else {}
sim = orndroids.Simulation(orndroids.load_scene(preset, seed=1, **counted))
sim.step(60 * seconds)
with render.headless_context() as ctx:
    presenter, orbit = render.Presenter(ctx), render.OrbitController()
    for _ in sys.stdin:
        sim.step(4 if count > 1000 else 30)
        frame = sim.frame()
        orbit.follow(frame, 0.5)
        start = time.process_time()
        presenter.upload(frame)
        presenter.resize((1280, 720))
        presenter.renderer.draw(orbit.camera.view(presenter.target.viewport), presenter.target)
        ctx.finish()
        print((time.process_time() - start) * 1e3, flush=True)
"""
# A preset, its count (0 for its own), and seconds to settle.
FRAMES = ("default", 50_000, 15), ("crowd", 100_000, 0), ("aquarium", 0, 5)

# A preset, its count (0 for its own), ticks to settle, ticks to time, and the speed-up wanted.
TICKS = (
    ("classic", 0, 600, 2000, 3),
    ("sentries", 0, 600, 300, 1.25),
    ("foragers", 0, 600, 300, 1.25),
    ("ecosystem", 0, 600, 300, 1.25),
    ("crowd", 100_000, 10, 16, None),
    ("default", 100_000, 10, 16, None),
    ("crowd", 1_000_000, 2, 3, None),
    ("default", 1_000_000, 2, 3, None),
)


class Version:
    """A tree of the source, and the folder in which its programs run and keep their caches."""

    def __init__(self, tree, folder):
        self.tree, self.folder = tree, Path(tempfile.mkdtemp(dir=folder))
        self.empty_the_cache()
        # An installed copy has its bytecode.
        subprocess.run([sys.executable, "-m", "compileall", "-q", tree / "orndroids"], check=True)

    def empty_the_cache(self):
        self.variables = {
            "PYTHONPATH": str(self.tree),
            "PYTHONDONTWRITEBYTECODE": "",
            "NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=self.folder),
        }

    def start(self, *arguments):
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            bufsize=1,
        )

    def launch(self, desktop, then="leave"):
        """What the viewer reports, with "flying" in seconds from the start of its process."""
        start = time.time()
        command = [sys.executable, "-c", VIEWER, "default", then]
        program = desktop.start(command, self.folder, self.variables)
        program.finish()
        report = json.loads(program.output.splitlines()[-1])
        return report | {"flying": report["flying"] - start}


def ratio_row(work, ours, theirs, unit, most=NO_WORSE):
    measured = f"{ours:.3g} {unit} against {theirs:.3g}: {ours / theirs:.2f}×"
    target = "no worse" if most == NO_WORSE else f"≤ {most}×"
    return work, measured, target, ours / theirs <= most


def memory_row(work, ours, theirs):
    megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # In the units of `ru_maxrss`.
    return ratio_row(work, ours / megabyte, theirs / megabyte, "MB")


def cold_rows(desktop, versions):
    runs = [[] for _ in versions]
    for then in ("leave", "visit"):
        for version, its_runs in zip(versions, runs, strict=True):
            version.empty_the_cache()
            its_runs.append(version.launch(desktop, then))
    flying = [min(run["flying"] for run in its_runs) for its_runs in runs]
    yield ratio_row("From a cold start to a flying flock", *flying, "s", 0.6)
    ours, theirs = (its_runs[-1] for its_runs in runs)
    yield memory_row("The viewer's peak memory by then", ours["memory"], theirs["memory"])
    for name, work in (
        ("lure", f"The longest pause at the first lure, {LURE_AT} s later"),
        ("change", f"The same at a change to `{NEXT_PRESET}`, {CHANGE_AT} s later"),
    ):
        yield work, f"{ours[name]:.2f} s against {theirs[name]:.2f}", "under 5 s", ours[name] < 5


def warm_rows(desktop, versions):
    runs = [[version.launch(desktop) for version in versions] for _ in range(5)]
    flying = [min(run["flying"] for run in its_runs) for its_runs in zip(*runs, strict=True)]
    yield ratio_row("From a warm launch to a flying flock", *flying, "s")
    yield memory_row("The viewer's peak memory by then", *(run["memory"] for run in runs[-1]))


def frame_rate_row(desktop, versions):
    def rate(version):
        command = [sys.executable, "-c", FRAME_RATE, "default", "--seed", 1]
        program = desktop.start(command, version.folder, version.variables)
        program.finish()
        return float(program.output.splitlines()[-1])

    runs = [[rate(version) for version in versions] for _ in range(3)]
    ours, theirs = map(statistics.median, zip(*runs, strict=True))
    measured = f"{ours:.1f} frames a second against {theirs:.1f}: {ours / theirs:.2f}×"
    return "The default window, in software", measured, "≥ 0.9×", ours / theirs >= 0.9


def in_turn(versions, *arguments):
    """Twenty rounds of the numbers that each version's program gives for a line of input."""

    def ask(program):
        program.stdin.write("\n")
        return [float(word) for word in program.stdout.readline().split()]

    with ExitStack() as stack:
        programs = [stack.enter_context(version.start("-c", *arguments)) for version in versions]
        return [[ask(program) for program in programs] for _ in range(21)][1:]  # One compiles.


def frame_row(versions, preset, count, seconds):
    rounds = in_turn(versions, DRAWER, preset, count, seconds)
    ours, theirs = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
    orns = f", {count:,} Orns" if count else ""
    return ratio_row(f"The processor's time for a frame of `{preset}`{orns}", ours, theirs, "ms")


def tick_rows(versions, preset, count, settle, ticks, speed_up):
    rounds = in_turn(versions, TICKER, preset, count, settle, ticks)
    ours, theirs = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
    if speed_up:
        measured = f"{1e3 * ours:.0f} µs against {1e3 * theirs:.0f}: {theirs / ours:.2f}× as fast"
        yield f"A tick of `{preset}`", measured, f"≥ {speed_up}×", theirs / ours >= speed_up
    else:
        yield ratio_row(f"A tick of `{preset}`, {count:,} Orns", ours, theirs, "ms")
    if count == 1_000_000:
        yield memory_row("Its peak memory", *(memory for _, memory in rounds[-1]))


def compile_the_rest(ours, theirs):
    """Finish what our viewer began in the background, while 1.1.0 compiles its small scenes."""
    small = [preset for preset, count, *_ in TICKS if not count]
    fly = f"import orndroids\nfor name in {small}: orndroids.Simulation(name).step(600)"
    with ours.start("-m", "tests.warm_up") as first, theirs.start("-c", fly) as second:
        assert first.wait() == second.wait() == 0


def rows():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as stack:
        released = Path(folder, "released")
        released.mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", released], input=archive, check=True)
        versions = Version(ROOT, folder), Version(released, folder)
        if MISSING:
            yield "The viewer", f"not run: it needs {' and '.join(MISSING)}", "", None
        else:
            desktop = stack.enter_context(Desktop())
            yield from cold_rows(desktop, versions)
        compile_the_rest(*versions)
        if not MISSING:
            yield from warm_rows(desktop, versions)
            yield frame_rate_row(desktop, versions)
        for case in FRAMES:
            yield frame_row(versions, *case)
        for case in TICKS:
            yield from tick_rows(versions, *case)
