"""Flying a scene with no window."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from orndroids.base import __version__
from orndroids.base.errors import InputError
from orndroids.base.frame import Frame, Integers
from orndroids.base.outputs import stopping_like_ctrl_c
from orndroids.formats.recordings.writing import write_trajectory
from orndroids.lab.console import progress
from orndroids.lab.measures import MEASURES, Measures, Values, mean_values, measure
from orndroids.lab.series import summary
from orndroids.scene import Scene
from orndroids.scene.saving import settings_in_force
from orndroids.simulation import Simulation

SAMPLES = 50


def run(scene: Scene, steps: int, output: Path | None, every: int) -> dict[str, Any]:
    """Fly, writing the start and each `every`-th tick, and describe the last instant."""
    sim = Simulation(scene)
    fly(sim, steps, output, every)
    last = sim.frame()
    facts: dict[str, Any] = {"version": __version__, "seed": scene.seed}
    facts |= {"numB": scene.numB, "numTribes": scene.numTribes}
    facts |= {"steps": steps, "tick": last.tick, "time": last.time}
    if output:
        facts |= {"output": str(output), "frames": steps // every + 1}
    found = summary(last.stage, *measure(last))
    for index, tribe in enumerate(found["tribes"]):
        tribe["states"] = _state_counts(last, last.state[last.tribe == index])
    facts["globals"] = {name: float(sim.variable(name)) for name in scene.globals}
    return facts | {"states": _state_counts(last, last.state)} | found


def fly(sim: Simulation, steps: int, output: Path | None, every: int) -> None:
    """Fly on for `steps` ticks, writing this instant and each `every`-th tick."""
    scene = sim.scene
    writing = write_trajectory(output, settings_in_force(scene)) if output else nullcontext()
    with stopping_like_ctrl_c(), writing as write, progress("Flying", steps) as advance:
        next_look = 0.0
        for tick in range(steps + 1):
            if write and (tick % every == 0 or tick >= next_look):
                write(frame := sim.frame(), skip=tick % every > 0)
                next_look = tick + _seconds_between_looks(frame) * scene.tick_rate
            if tick < steps:
                sim.step()
                advance(1)


def record_trajectory(sim: Simulation, path: Path, seconds: float, fps: float | None) -> None:
    """Fly on, writing every tick, or else one in as many as comes nearest to `fps`."""
    rate = sim.scene.tick_rate
    if not 0 <= seconds < np.inf:
        raise InputError(f"seconds: must be 0 or more, not {seconds}.")
    if fps is not None and not 0 < fps < np.inf:
        raise InputError(f"fps: must be above 0, not {fps}.")
    fly(sim, round(seconds * rate), path, max(1, round(rate / (fps or rate))))


def _state_counts(frame: Frame, states: Integers) -> dict[str, int]:
    """How many Orns are in each of the scene's states, the empty ones too."""
    counts = np.bincount(states, minlength=len(frame.state_names))
    return dict(zip(frame.state_names, counts.tolist(), strict=True))


def _seconds_between_looks(frame: Frame) -> float:
    """How often a recording must see a wrapping world to count laps: for a tenth of a crossing."""
    if frame.stage.edges != "wrap":
        return np.inf
    limits = (tribe.max_speed for tribe in frame.stage.tribes)
    return 0.1 * frame.stage.size / max(1e-9, *limits, float(np.abs(frame.velocity).max(initial=0)))


def settled_means(
    sim: Simulation, steps: int, average: int, names: Sequence[str] = MEASURES
) -> Values:
    """Fly on for `steps` ticks, and give the flock's mean measures over the last `average`."""
    return mean_values([Measures(at).values(names) for at in last_frames(sim, steps, average)])


def last_frames(sim: Simulation, steps: int, average: int) -> Iterator[Frame]:
    """Fly on for `steps` ticks, and yield up to 50 even instants of the last `average`."""
    stride = -(-average // SAMPLES)
    samples = average // stride
    sim.step(steps - samples * stride)
    for _ in range(samples):
        sim.step(stride)
        yield sim.frame()
