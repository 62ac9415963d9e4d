"""Two frame sources as one, on one clock."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from orndroids.base.frame import Frame, Stage
from orndroids.base.settings import normalise_key
from orndroids.viewer.player.player import DESCRIBED
from orndroids.viewer.player.source import Commands, FrameSource, Pane, command, commands_of

_FOR_BOTH = "scatter", "send_event"
_COMPARABLE = 8  # Worlds that differ in size by more are likely to be in different units.


class SideBySide(FrameSource):
    """Publishes both as `panes`, and is otherwise its `lead`, whose time the other keeps.

    That is the first simulation, or else the longer recording. A shorter one goes round again.
    """

    def __init__(self, first: FrameSource, second: FrameSource) -> None:
        self._sources = first, second
        for source in self._sources:
            source.refresh(None, True)
        self.lead, self._other = sorted(self._sources, key=lambda s: (not s.scene, -_length(s)))
        self._ahead = self._other.time - self.lead.time  # seconds from one's clock to the other's
        self._at_work = self.lead  # whose fault an error is
        self._panes: dict[FrameSource, tuple[Frame, Stage, Frame]] = {}
        super().__init__(self.lead.name, self.lead.frame, self.lead.room)

    def commands(self) -> Commands:
        ours, theirs = self.lead.commands(), self._other.commands()
        both = {name: partial(self._tell_both, name) for name in _FOR_BOTH if name in theirs}
        return ours | both | {n: call for n, call in commands_of(self).items() if n in ours}

    def inputs(self) -> list[Path]:
        return [path for source in self._sources for path in source.inputs()]

    @property
    def time(self) -> float:
        return self.lead.time

    @property
    def span(self) -> tuple[float, float]:
        return self.lead.span

    def run_to(self, time: float) -> None:
        self.lead.run_to(time)
        if self._other.scene:
            self._other.run_to(self._other_time)

    def play(self, seconds: float) -> None:
        if self._other.scene:  # The slower simulation sets the pace.
            self._play_other(self._other_time + seconds)
            seconds = min(max(self._other.time - self._other_time, 0), seconds)
        self.lead.play(seconds)

    def step(self) -> None:
        self.lead.step()
        time = self._other_time + self.lead.lag  # A paused picture does not trail its frame.
        while self._other.scene and self._other.time < time - 1e-6:
            self._play_other(time)

    def seek(self, time: float) -> None:
        self.lead.seek(time)
        if self._other.scene:
            self._other.seek(self._other_time)

    def refresh(self, watched: int | None, paused: bool) -> None:
        lead, other = self.lead, self._other
        lead.refresh(watched, paused)
        self._at_work = other
        if not other.scene:
            first, laps = other.span[0], _length(other) + 1e-9
            other.run_to(first + max(self._other_time - first, 0) % laps)
        other.refresh(None, paused)
        self._at_work = lead
        vars(self).update({name: getattr(lead, name) for name in DESCRIBED})
        self.panes = tuple(map(self._pane, self._sources))
        self.frame = self.panes[self._sources.index(lead)].frame
        self.problem = lead.problem or other.problem

    def with_trails(self, time: float) -> float:
        """That time, or a little later if a recording has only just gone round again then."""
        trails, length = self._pane(self._other).frame.stage.look.trails, _length(self._other)
        played = time + self._ahead - self._other.span[0]
        return time + max(trails - played % length, 0) if length > trails else time

    def poll_files(self) -> bool:
        return any([source.poll_files() for source in self._sources])  # noqa: C419

    def close(self) -> None:
        self.lead.close()

    def recover(self) -> bool:
        source, self._at_work = self._at_work, self.lead
        return source.recover()

    def report(self, error: BaseException) -> None:
        self._at_work.report(error)
        self.problem = self._at_work.problem

    @command
    def edit(self, changes: dict[str, Any]) -> None:
        """Change the lead's settings, and the look of both."""
        self._edit_both("edit", changes)

    @command
    def try_edit(self, changes: dict[str, Any], undone: Callable[[str], None]) -> None:
        self._edit_both("try_edit", changes, undone)

    def _edit_both(self, name: str, changes: dict[str, Any], *more: Any) -> None:
        self.lead.commands()[name](changes, *more)
        if look := look_changes(changes):
            self._other.commands()[name](look, *more)

    @command
    def open(self, source: Any) -> None:
        """Start another scene in the lead's place."""
        self.lead.commands()["open"](source)
        self._ahead = self._other.time - self.lead.time

    @property
    def _other_time(self) -> float:
        return self.lead.time + self._ahead

    def _play_other(self, time: float) -> None:
        self._at_work = self._other
        self._other.play(max(time - self._other.time, 0))
        self._at_work = self.lead

    def _tell_both(self, name: str, *arguments: Any) -> None:
        for source in self._sources:
            source.commands()[name](*arguments)

    def _pane(self, source: FrameSource) -> Pane:
        """Its frame stays the same object for as long as nothing changes."""
        frame = source.frame
        model = next((s for s in self._sources if s.is_tracks), source).frame.stage
        before = self._panes.get(source)
        if not before or before[0] is not frame or before[1].look != model.look:
            shown = replace(frame, captions=(), stage=_drawn_like(frame.stage, model))
            self._panes[source] = frame, model, shown
        shared = share_a_scale(*(each.frame.stage for each in self._sources))
        name = source.name if shared else f"{source.name}, at its own scale"
        return Pane("\n".join([name, *frame.captions]), self._panes[source][2], source.lag)


def share_a_scale(first: Stage, second: Stage) -> bool:
    """Whether both can be drawn at one scale, with neither a speck."""
    return 1 / _COMPARABLE <= first.size / second.size <= _COMPARABLE


def look_changes(changes: dict[str, Any]) -> dict[str, Any]:
    """Those of the `look.*` keys, which are for both."""
    return {key: value for key, value in changes.items() if normalise_key(key).startswith("look.")}


def _length(source: FrameSource) -> float:
    return 0.0 if source.scene else source.span[1] - source.span[0]


def _drawn_like(stage: Stage, tracks: Stage) -> Stage:
    """With the look and the bodies of real tracks, so that the two differ only in how they move."""
    if stage is tracks or stage.plane != tracks.plane or not share_a_scale(stage, tracks):
        return stage
    body = tracks.tribes[0]
    tribes = (replace(t, length=body.length, max_speed=body.max_speed) for t in stage.tribes)
    timeline = replace(stage.timeline, tracks=(), keyframes=())
    return replace(stage, tribes=tuple(tribes), look=tracks.look, timeline=timeline)
