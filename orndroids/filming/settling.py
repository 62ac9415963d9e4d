"""`--settle`: flying a scene for a while before its timeline starts."""

import math
from dataclasses import replace

from orndroids.base.errors import InputError
from orndroids.base.timeline import SLACK
from orndroids.scene import Scene
from orndroids.scene.timeline import Cue
from orndroids.simulation import Simulation
from orndroids.viewer.player.live import LiveSource

_LONGEST = 1e6  # seconds


def timeline_start(scene: Scene, settle: float) -> float:
    """The time at which a timeline starts after so many seconds of settling.

    One that loops can start only on a whole lap, so the clock will be put forward to the next.
    """
    if not 0 <= settle <= _LONGEST:
        raise InputError(f"--settle: must be from 0 to {_LONGEST:,.0f} seconds, not {settle:g}.")
    lap = scene.schedule.loop or 1 / scene.tick_rate
    return math.ceil(settle / lap - 1e-6) * lap


def delayed(scene: Scene, start: float) -> Scene:
    """The scene with one lap of its timeline, from `start`. Its opening values hold until then."""
    if not (start and scene.timeline):
        return scene
    opening = [Cue(at=0, set=cue.set) for cue in scene.timeline if cue.at + cue.over == 0]
    later = []
    for cue in scene.timeline:
        scatter = cue.scatter and cue.at > 0  # One at the very start would undo the settling.
        later.append(
            cue.model_copy(update={"at": cue.at + start, "scatter": scatter, "loop": False})
        )
    return scene.changed({"timeline": (*opening, *later)})


class LoopAfterSettling(LiveSource):
    """Plays a `delayed` simulation, and from the start of its timeline, the looping scene itself.

    It flies at once as much of the settling as comes before the `first` time that will be shown.
    """

    def __init__(self, sim: Simulation, scene: Scene, settle: float, first: float) -> None:
        self._looping, self._loop_start = scene, timeline_start(scene, settle)
        rate, ticks = scene.tick_rate, round(settle * scene.tick_rate)
        unflown = min(max(math.ceil((self._loop_start - first) * rate), 1), ticks)
        sim.step(ticks - unflown)
        now = sim.snapshot()
        clock = sim.tick, self._loop_start - unflown / rate
        sim.restore(replace(now, state=replace(now.state, time_base=clock)))
        super().__init__(sim)

    def run_to(self, time: float) -> None:
        if self._sim.scene is not self._looping and time >= self._loop_start - SLACK:
            super().run_to(self._loop_start)
            self._sim.restore(replace(self._sim.snapshot(), scene=self._looping))
            self.catch_up()
        super().run_to(time)
