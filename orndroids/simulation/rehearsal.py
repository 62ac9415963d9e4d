"""Flying a little of everything in a scene, to compile its kernels before they are needed."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from orndroids.base.frame import Frame
from orndroids.brains.actions import Call
from orndroids.brains.brain import StateChange
from orndroids.jit import workers
from orndroids.orns.data import Data, Scratch
from orndroids.orns.group import Group, everyone
from orndroids.scene import Scene
from orndroids.scene.keys import references, walk
from orndroids.simulation.model import compile_scene
from orndroids.simulation.runner import BrainRunner
from orndroids.simulation.simulation import Simulation
from orndroids.simulation.step import sort_rows
from orndroids.world import sounds


def rehearse(scene: Scene) -> list[Frame]:
    """Try each state and sensor, all that a visitor can do, and each entry of the timeline.

    Returns a frame of each setting that the timeline switches to, for drawing to prepare with.
    """
    frames = []
    cues = [cue for cue in scene.timeline if cue.set]
    times = sorted({0.0, *(cue.at for cue in cues)})
    with suppress(Exception, SystemExit):  # What fails in this odd flight may not in a real one.
        one_a_tick = [{"at": times.index(cue.at) / scene.tick_rate, "set": cue.set} for cue in cues]
        sim = Simulation(scene.changed({"timeline": one_a_tick}))
        for tribe, count in enumerate(scene.counts):
            if not count:  # It may be spawned into at any moment.
                sim.spawn(tribe, np.eye(3))
        for time in times:
            values = [value for cue in cues if cue.at == time for value in cue.set.values()]
            only_numbers_change = all(type(value) in (int, float) for value in values)
            if time == 0 or not only_numbers_change:
                frames.append(sim.frame())
                _try_everything(sim)
            sim.step()
    return frames


def _try_everything(sim: Simulation) -> None:
    present = sim.snapshot()
    model = compile_scene(present.scene, present.time)
    workers.expect("orndroids.simulation.precompile:compile_rehearsal", sim.scene.as_given)
    data = Data(model, present.orns, present.state, Scratch())
    sensors = {name for _, name, role in references(sim.scene) if role == "sensor"}
    trials: list[Callable[[Data], None]] = [sort_rows]
    trials += [partial(_sense, name) for name in sensors]
    if any(isinstance(part, Call) for _, part in walk(sim.scene)):
        trials.append(_hear_many_sounds)
    for runner in model.runners:
        trials += [partial(_act, runner, number) for number in runner.states]
    for trial in trials:
        with suppress(Exception):
            trial(data.copy())
    for threat in (False, True):
        sim.beckon((0, 0, 0), threat)
        sim.visit(sim.frame().position[0])
        sim.watch(int(sim.frame().id[0]))
        sim.step()
        sim.inspect()
        sim.scatter()
        sim.restore(present)


def _sense(sensor: str, data: Data) -> None:
    everyone(data).sense(sensor)


def _hear_many_sounds(data: Data) -> None:
    many = sounds.make_sounds(np.zeros((sounds.FEW_SOUNDS + 1, 3), np.float32), 1, 1, 1)
    sounds.loudest(data.orns.position, data.model.world, many)


def _act(runner: BrainRunner, number: int, data: Data) -> None:
    """Have all of a brain's Orns enter a state, act and steer in it, and try its ways out."""
    group, bound = Group(data, data.orns.rows_of(runner.tribes)), runner.states[number]
    runner.change_state(data, StateChange(group, number, 0))
    bound.state.update(group)
    bound.stack.wishes(data, group, {})
    list(runner.brain.choose(group, runner.index))
