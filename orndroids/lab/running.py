"""Flying a simulation with no window, and sampling its frames.

`fly` is the loop behind runs, sweeps, comparisons and fits. Pictures and exports fall between
ticks, so they ask `Player.run_to`, which flies a simulation with the same `fly_to`.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from orndroids.base import __version__
from orndroids.base.errors import InputError
from orndroids.base.frame import Frame, Integers
from orndroids.base.measures import USUAL
from orndroids.base.outputs import stopping_like_ctrl_c
from orndroids.lab.measures import Values, count_each, measure_frame
from orndroids.scene import Scene
from orndroids.scene.saving import settings_in_force
from orndroids.simulation import Simulation

MOST_SAMPLES = 50  # frames that `last_frames` yields

Advance = Callable[[int], None]  # Moves a progress bar on by so many steps.
BeforeTick = Callable[[Simulation], object]  # The user's own function, which drives the Orns.


def fly(sim: Simulation, ticks: Iterable[int], advance: Advance | None = None) -> Iterator[Frame]:
    """Fly to each tick in turn, and yield the frame there. Ticks count as `sim.tick` does."""
    for tick in ticks:
        fly_to(sim, tick, advance)
        yield sim.frame()


def fly_to(
    sim: Simulation,
    tick: int,
    advance: Advance | None = None,
    before_tick: BeforeTick | None = None,
) -> None:
    """Step until `sim.tick` reaches `tick`, and call `advance(1)` after each step."""
    while (present := sim.tick) < tick:
        if before_tick:
            before_tick(sim)
            if sim.tick != present:
                raise InputError(
                    "before_tick: a recording's clock runs evenly, so this cannot step, restart "
                    "or restore. Use sim.scatter(), or draw your own loop with orndroids.picture."
                )
        sim.step()
        if advance:
            advance(1)


def last_frames(sim: Simulation, steps: int, average: int) -> Iterator[Frame]:
    """Fly on for `steps` ticks, and yield up to 50 evenly spaced frames of the last `average`."""
    stride = math.ceil(average / MOST_SAMPLES)
    last = sim.tick + steps
    first = last - (average // stride - 1) * stride
    return fly(sim, range(first, last + 1, stride))


def run(scene: Scene, steps: int, output: Path | None, every: int) -> dict[str, Any]:
    """Fly a scene, recording it if there is an `output`, and describe its last frame."""
    from orndroids.lab.console import progress
    from orndroids.lab.series import flock_summary

    sim = Simulation(scene)
    if output:
        _record(sim, output, steps, every)
    else:
        with stopping_like_ctrl_c(), progress("Flying", steps) as advance:
            fly_to(sim, steps, advance)

    last = sim.frame()
    facts: dict[str, Any] = {
        "version": __version__,
        "seed": scene.seed,
        "numB": scene.numB,
        "numTribes": scene.numTribes,
        "steps": steps,
        "tick": last.tick,
        "time": last.time,
    }
    if output:
        facts |= {"output": str(output), "frames": steps // every + 1}
    facts["globals"] = last.globals
    whole, tribes = measure_frame(last)

    def described(values: Values, states: Integers) -> dict[str, Any]:
        built_in = {name: values[name] for name in USUAL}
        return {"states": count_each(last.state_names, states)} | built_in

    facts["measures"] = {name: whole[name] for name in last.measures}
    by_tribe = [described(each, last.state[last.tribe == at]) for at, each in enumerate(tribes)]
    return facts | flock_summary(last.stage, described(whole, last.state), by_tribe)


def record_trajectory(
    sim: Simulation,
    path: Path,
    seconds: float,
    fps: float | None,
    before_tick: BeforeTick | None = None,
) -> None:
    """Fly on, and record every tick, or as many as come nearest to `fps` frames a second."""
    rate = sim.scene.tick_rate
    if not 0 <= seconds < math.inf:
        raise InputError(f"seconds: must be 0 or more, not {seconds}.")
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"fps: must be above 0, not {fps}.")
    every = 1 if fps is None else max(1, round(rate / fps))
    _record(sim, path, round(seconds * rate), every, before_tick)


def _record(
    sim: Simulation, path: Path, steps: int, every: int, before_tick: BeforeTick | None = None
) -> None:
    """Fly on for `steps` ticks, and write the present frame and every `every`-th after it."""
    from orndroids.formats.recordings.writing import write_trajectory
    from orndroids.lab.console import progress

    first, flown = sim.tick, 0
    with (
        stopping_like_ctrl_c(),
        write_trajectory(path, settings_in_force(sim.scene)) as write,
        progress("Flying", steps) as advance,
    ):
        while flown <= steps:
            fly_to(sim, first + flown, advance, before_tick)
            frame = sim.frame()
            write(frame, skip=flown % every > 0)
            to_next_frame = every - flown % every
            to_next_look = _seconds_between_looks(frame) * sim.scene.tick_rate
            flown += math.ceil(min(to_next_frame, to_next_look))
        fly_to(sim, first + steps, advance, before_tick)


def _seconds_between_looks(frame: Frame) -> float:
    """How often the writer must see a wrapping world to count laps: every tenth of a crossing."""
    if frame.stage.edges != "wrap":
        return math.inf
    limits = [tribe.max_speed for tribe in frame.stage.tribes]
    fastest = max(1e-9, *limits, float(np.abs(frame.velocity).max(initial=0)))
    return 0.1 * frame.stage.size / fastest
