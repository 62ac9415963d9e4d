"""What `render` and `export` are made from, and which stretch of it they show."""

import logging
from pathlib import Path

from orndroids.base.errors import InputError
from orndroids.base.look import Look, Room
from orndroids.filming.settling import LoopAfterSettling, delayed, timeline_start
from orndroids.filming.shot import DEFAULT_SECONDS
from orndroids.lab.console import progress
from orndroids.lab.running import fly_to
from orndroids.scene import Scene
from orndroids.scene.inputs import scene_inputs
from orndroids.scene.opening import Opener
from orndroids.simulation import Simulation
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.opening import prepare_pair
from orndroids.viewer.player.player import Player
from orndroids.viewer.player.recorded import RecordedSource
from orndroids.viewer.player.side_by_side import SideBySide

_SETTLING_TICKS = 600  # before a still, by which the tribes have formed


class Footage:
    """A scene, a recording, or two side by side. Times are simulated seconds.

    A scene is not flown until `player` is called, so that all else can be checked first. It
    flies for `settle` seconds before its timeline starts, and steps are counted from then.
    """

    def __init__(
        self, opener: Opener, name: str, beside: str | None = None, settle: float = 0
    ) -> None:
        self._name, self._settle = name, settle
        self._pair: SideBySide | None = None
        self._lead: Scene | RecordedSource  # Of a pair, the one that sets the time.
        if beside:
            self._pair = prepare_pair(name, beside, opener)()
            lead = self._pair.lead
            if isinstance(lead, RecordedSource):
                self._lead = lead
            else:
                assert lead.state.scene
                self._lead = lead.state.scene
        else:
            opened = opener.scene_or_recording(name)
            self._lead = opened if isinstance(opened, Scene) else RecordedSource.of(opened, opener)
        self._timeline_start = 0.0
        if settle:
            if beside or not isinstance(self._lead, Scene):
                raise InputError("--settle flies one scene before its timeline. Use --steps here.")
            self._timeline_start = timeline_start(self._lead, settle)

    @property
    def look(self) -> Look:
        return self._lead.look if isinstance(self._lead, Scene) else self._lead.frame.stage.look

    @property
    def room(self) -> Room:
        return self._lead.room if isinstance(self._lead, Scene) else self._lead.state.room

    def inputs(self) -> list[Path]:
        """The model files and pictures that it reads, which no output may replace."""
        if self._pair:
            return self._pair.inputs()
        return scene_inputs(self._lead) if isinstance(self._lead, Scene) else self._lead.inputs()

    def count_at(self, steps: int) -> int:
        """How many Orns a recording has after `steps` frames, or a scene has at its start."""
        lead = self._lead
        return lead.numB if isinstance(lead, Scene) else len(lead.trajectory[steps].id)

    def still_time(self, steps: int | None) -> float:
        """The time after `steps`, or else when a scene has settled or a recording is half over."""
        if steps is not None:
            return self._time_after(steps)
        lead = self._lead
        steps = _SETTLING_TICKS if isinstance(lead, Scene) else len(lead.trajectory) // 2
        time = self._time_after(steps)
        return self._pair.with_trails(time) if self._pair else time

    def clip_span(self, steps: int, seconds: float | None) -> tuple[float, float]:
        """A clip's start, and its length: `seconds`, or the rest of the recording or timeline."""
        start = self._time_after(steps)
        if seconds is not None:
            return start, seconds
        if isinstance(self._lead, Scene):
            rest = self._lead.schedule.end - steps / self._lead.tick_rate
            return start, max(rest, DEFAULT_SECONDS)
        rest = self._lead.span[1] - start
        return start, rest if rest > 0 else DEFAULT_SECONDS

    def export_span(self, steps: int, seconds: float | None) -> tuple[float, float]:
        """An export's start and length. Unlike a clip, it never runs past a recording's end."""
        if isinstance(self._lead, Scene):
            return self.clip_span(steps, seconds)
        start = self._time_after(steps, self._name)
        rest = self._lead.span[1] - start
        if seconds is not None and seconds > rest + 1e-6:
            logging.getLogger("orndroids").warning(f"{self._name} ends after {rest:g} s.")
        return start, rest if seconds is None else min(seconds, rest)

    def player(self, start: float, for_pictures: bool = False) -> Player:
        """A Player of it. A scene is first flown up to `start`, behind a progress bar.

        Pictures need the ticks just before that for trails and forces, so they are left unflown.
        """
        if self._pair:
            return Player(self._pair)
        if isinstance(self._lead, RecordedSource):
            return Player(self._lead)
        scene, rate = self._lead, self._lead.tick_rate
        if for_pictures:
            start = start - scene.look.trails - 2 / rate
        sim = Simulation(delayed(scene, self._timeline_start))
        if self._settle and scene.schedule.loop:
            return Player(LoopAfterSettling(sim, scene, self._settle, start))
        ticks = max(int(start * rate), 0)
        with progress("Flying", ticks) as advance:
            fly_to(sim, ticks, advance)
        return Player(LiveSource(sim))

    def _time_after(self, steps: int, name: str | None = None) -> float:
        """The time after so many ticks of a scene, or frames of the recording called `name`."""
        if isinstance(self._lead, Scene):
            return self._timeline_start + steps / self._lead.tick_rate
        times = self._lead.trajectory.times
        if steps >= len(times):
            name = name or self._lead.state.name
            raise InputError(f"--steps: {name} has only {len(times):,} frames.")
        return float(times[steps])
