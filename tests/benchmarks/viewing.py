"""The viewer in a real window on a private Xvfb: frame rate, launches, and answering Escape."""

import statistics
import sys
import time
from collections.abc import Iterator

from tests.viewer.window.desktop import MISSING, Desktop

BARE_WINDOW = """
import time, numba, moderngl, moderngl_window
from moderngl_window.context.glfw import Window
window = Window(size=(1280, 720))
window.clear()
window.swap_buffers()
print("at", time.time())
"""

# The real command, which leaves once it has shown a flock in flight. It imports in its own order.
UNTIL_FLYING = """
import time
from orndroids.cli import main, viewing
play = viewing.InstallationFlags.play
def timed(*arguments, **named):
    from orndroids.viewer.app import App
    draw_frame = App.draw_frame
    def frame(viewer, seconds):
        draw_frame(viewer, seconds)
        print("at", time.time())
        if viewer.state.frame.tick:
            viewer.window.close()
    App.draw_frame = frame
    play(*arguments, **named)
viewing.InstallationFlags.play = timed
main()
"""

# The same, timing all of a frame but the tick and the drawing, with the plots open.
OWN_TIME = """
import statistics, time
from orndroids.cli import main
from orndroids.viewer.app import App
from orndroids.render import Presenter
from orndroids.viewer.window import Window
draw_frame, spent = App.draw_frame, []
def frame(viewer, seconds):
    viewer.panel.main.unfolded.add("Measures")
    start = time.thread_time()
    draw_frame(viewer, seconds)
    spent.append(time.thread_time() - start)
    if len(spent) == 150:
        print("at", statistics.median(spent))
        viewer.window.close()
App.draw_frame, App.draw_overlays = frame, lambda *_: None
Presenter.upload = Presenter.draw = Presenter.present = Window.swap = lambda *_: None
main()
"""

# The same ticks with no window and with one, in turn. 64 of them hold one sorting of the rows.
KEEPING_UP = """
import sys, time, orndroids
from orndroids.viewer.app import App
sim = orndroids.Simulation(orndroids.load_scene("default", numB=int(sys.argv[1])))
sim.step(64)
start, ticks, shown = sim.snapshot(), int(sys.argv[2]), []
def bare_rate():
    sim.restore(start)
    sim.step(8)
    began = time.perf_counter()
    sim.step(ticks)
    rate = ticks / (time.perf_counter() - began)
    sim.restore(start)
    return rate
draw_frame = App.draw_frame
def frame(viewer, seconds):
    draw_frame(viewer, seconds)
    if viewer.state.frame.tick >= 72:
        shown.append((time.perf_counter(), viewer.state.frame.tick))
    if viewer.state.frame.tick >= 72 + ticks:
        viewer.window.close()
App.draw_frame = frame
before = bare_rate()
orndroids.show(sim)
print("at", (before + bare_rate()) / 2)
seconds = shown[-1][0] - shown[0][0]
print("at", (len({tick for _, tick in shown}) - 1) / seconds)
print("at", (len(shown) - 1) / seconds)
"""

# The time between frames while the camera is dragged round a flock with slow ticks.
DRAGGING = """
import time, numpy as np, orndroids
from orndroids.viewer.app import App
draw_frame, times = App.draw_frame, []
def frame(viewer, seconds):
    viewer.send("orbit", 0.2 * seconds, 0)
    draw_frame(viewer, seconds)
    if viewer.state.frame.tick >= 8:
        times.append(time.perf_counter())
    if viewer.state.frame.tick >= 72:
        viewer.window.close()
App.draw_frame = frame
orndroids.show(orndroids.load_scene("default", numB=1_000_000))
print("at", (len(times) - 1) / (times[-1] - times[0]))
print("at", 64 / (times[-1] - times[0]))
print("at", np.diff(times).max())
"""

ONE_SPOT = """
import numpy as np, orndroids
sim = orndroids.Simulation(orndroids.load_scene("default", numB=20_000))
sim.step()
sim.place(position=np.zeros((20_000, 3)))
orndroids.show(sim)
"""


def reported(program) -> list[float]:
    """The numbers that a script printed."""
    program.finish()
    return [float(line[3:]) for line in program.output.splitlines() if line.startswith("at ")]


def launch_seconds(desktop, script) -> tuple[float, float]:
    """From the start of a process to its first frame, and to its last."""
    start = time.time()
    with_bytecode = {"PYTHONDONTWRITEBYTECODE": ""}  # As an installed copy has.
    times = reported(desktop.start([sys.executable, "-c", script, "default"], env=with_bytecode))
    return times[0] - start, times[-1] - start


def warm_launch(desktop):
    runs = [
        (*launch_seconds(desktop, UNTIL_FLYING), launch_seconds(desktop, BARE_WINDOW)[0])
        for _ in range(5)
    ]
    first, flying, bare = map(min, zip(*runs, strict=True))
    measured = f"{first / bare:.2f}× a bare window ({first:.2f} s; flying by {flying:.2f} s)"
    return "launch to first frame, warm", measured, "≤ 2×", first <= 2 * bare


def frame_rate(desktop):
    viewer = desktop.launch("default")
    viewer.wait_for(lambda: viewer.title.endswith("fps"))
    rates = []
    for _ in range(12):
        time.sleep(1)
        rates.append(float(viewer.title.split()[-2]))
    viewer.quit()
    rate = statistics.median(rates[3:])
    work = "the viewer: `default` with its panel, 1280×720"
    return work, f"{rate:.0f} frames a second", "about 30", rate >= 30


def keeping_up(desktop, count, ticks):
    """With a driver that draws nothing, which no GPU could beat."""
    command = [sys.executable, "-c", KEEPING_UP, count, ticks]
    bare, new, frames = reported(desktop.start(command, env={"GALLIUM_NOOP": "1"}))
    share = new / min(bare, 60)
    work = f"new ticks on the screen under `GALLIUM_NOOP=1` over bare ticks, {count:,} Orns"
    measured = (
        f"{new:.1f} a second against {bare:.1f}: {share:.2f}, in {frames:.0f} frames a second"
    )
    return work, measured, "≥ 0.8 (of 60 at most)", share >= 0.8


def dragging(desktop):
    program = desktop.start([sys.executable, "-c", DRAGGING], env={"GALLIUM_NOOP": "1"})
    frames, ticks, longest = reported(program)
    work = "dragging the camera under `GALLIUM_NOOP=1`, 1,000,000 Orns"
    measured = (
        f"{frames:.0f} frames a second at {ticks:.0f} ticks; the longest {1e3 * longest:.0f} ms"
    )
    return work, measured, "≥ 0.8 of 60", frames >= 48


def own_time(desktop):
    small, large = (
        1e3
        * reported(desktop.start([sys.executable, "-c", OWN_TIME, "default", "--numB", count]))[0]
        for count in (400, 100_000)
    )
    measured = f"{small:.1f} ms at 400 Orns, {large:.1f} ms at 100,000"
    work = "the viewer's own Python per frame, plots open"
    return work, measured, "does not grow (≤ 1.5×)", large <= 1.5 * small


def escape(desktop):
    viewer = desktop.start([sys.executable, "-c", ONE_SPOT]).attach("20000 Orns")
    start = time.perf_counter()
    viewer.quit()
    seconds = time.perf_counter() - start
    return "Escape, with 20,000 Orns on one spot", f"{seconds:.2f} s to exit", "≤ 2 s", seconds <= 2


def rows() -> Iterator[tuple[str, str, str, bool | None]]:
    if MISSING:
        yield "the viewer", f"not run: it needs {' and '.join(MISSING)}", "", None
        return
    with Desktop() as desktop:
        for measure in (warm_launch, frame_rate, own_time, escape):
            yield measure(desktop)
        yield keeping_up(desktop, 100_000, 256)
        yield keeping_up(desktop, 1_000_000, 64)
        yield dragging(desktop)
