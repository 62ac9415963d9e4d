"""Two frame sources played side by side, on one clock."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from orndroids.base.frame import Frame, Stage
from orndroids.base.look import Look
from orndroids.scene.opening import changes_within
from orndroids.viewer.player.source import Commands, FrameSource, Pane, command, commands_of

_SENT_TO_BOTH = "scatter", "send_event"
_COMPARABLE = 8  # Worlds that differ in size by more are likely to be in different units.


class _Restyled(NamedTuple):
    """A pane's frame, with the source's frame and the look that it was made from."""

    original: Frame
    look: Look
    frame: Frame


class SideBySide(FrameSource):
    """Its state is that of its `lead`, with both sources as `panes`. The other keeps its time.

    The lead is the first simulation, or else the longer recording. A shorter one loops.
    """

    def __init__(self, first: FrameSource, second: FrameSource) -> None:
        self._sources = first, second
        for source in self._sources:
            source.refresh(None, True)
        self.lead, self._other = (second, first) if _leads(second, first) else (first, second)
        self._offset = self._other.time - self.lead.time  # from the lead's clock to the other's
        self._running = self.lead  # The one that an error is blamed on.
        self._restyled: dict[FrameSource, _Restyled] = {}
        self.state = self.lead.state

    def commands(self) -> Commands:
        commands = self.lead.commands()
        for name, own in commands_of(self).items():
            if name in commands:
                commands[name] = own
        for name in _SENT_TO_BOTH:
            if name in self._other.commands():
                commands[name] = partial(self._send_to_both, name)
        return commands

    def inputs(self) -> list[Path]:
        return [path for source in self._sources for path in source.inputs()]

    @property
    def time(self) -> float:
        return self.lead.time

    def run_to(self, time: float) -> None:
        self.lead.run_to(time)
        if _is_live(self._other):
            self._other.run_to(self._other_time)

    def play(self, seconds: float) -> None:
        if _is_live(self._other):  # The slower simulation sets the pace.
            self._play_other(self._other_time + seconds)
            seconds = min(max(self._other.time - self._other_time, 0), seconds)
        self.lead.play(seconds)

    def step(self) -> None:
        self.lead.step()
        time = self._other_time + self.lead.state.lag  # A paused picture does not trail its frame.
        while _is_live(self._other) and self._other.time < time - 1e-6:
            self._play_other(time)

    def seek(self, time: float) -> None:
        self.lead.seek(time)
        if _is_live(self._other):
            self._other.seek(self._other_time)

    def refresh(self, watched: int | None, paused: bool) -> None:
        lead, other = self.lead, self._other
        lead.refresh(watched, paused)
        self._running = other
        if not _is_live(other):
            first, lap = other.state.span[0], _length(other) + 1e-9
            other.run_to(first + max(self._other_time - first, 0) % lap)
        other.refresh(None, paused)
        self._running = lead
        panes = tuple(self._pane(source) for source in self._sources)
        self.state = replace(
            lead.state,
            panes=panes,
            frame=panes[self._sources.index(lead)].frame,
            problem=lead.state.problem or other.state.problem,
        )

    def with_trails(self, time: float) -> float:
        """That time, or a later one if a recording has just looped then, and has no trails yet."""
        trails, length = self._pane(self._other).frame.stage.look.trails, _length(self._other)
        if length <= trails:
            return time
        into_lap = (time + self._offset - self._other.state.span[0]) % length
        return time + max(trails - into_lap, 0)

    def poll_files(self) -> bool:
        applied = [source.poll_files() for source in self._sources]
        return any(applied)

    def close(self) -> None:
        self.lead.close()

    def recover(self) -> bool:
        failed, self._running = self._running, self.lead
        return failed.recover()

    def report(self, error: BaseException) -> None:
        self._running.report(error)
        self.update_state(problem=self._running.state.problem)

    @command
    def edit(self, changes: dict[str, Any]) -> None:
        """Change the lead's settings, and the look of both."""
        self._edit_both("edit", changes)

    @command
    def try_edit(self, changes: dict[str, Any], undone: Callable[[str], None]) -> None:
        self._edit_both("try_edit", changes, undone)

    @command
    def open(self, source: str | Path) -> None:
        """Start another scene in the lead's place."""
        self.lead.commands()["open"](source)
        self._offset = self._other.time - self.lead.time

    @command
    def restart(self) -> None:
        """Begin both again."""
        self._send_to_both("restart")
        self._offset = self._other.time - self.lead.time

    def _edit_both(self, name: str, changes: dict[str, Any], *arguments: Any) -> None:
        self.lead.commands()[name](changes, *arguments)
        if look := changes_within(changes, "look"):
            self._other.commands()[name](look, *arguments)

    def _send_to_both(self, name: str, *arguments: Any) -> None:
        for source in self._sources:
            source.commands()[name](*arguments)

    @property
    def _other_time(self) -> float:
        """The time that the other source should show."""
        return self.lead.time + self._offset

    def _play_other(self, time: float) -> None:
        self._running = self._other
        self._other.play(max(time - self._other.time, 0))
        self._running = self.lead

    def _pane(self, source: FrameSource) -> Pane:
        first, second = self._sources
        name = source.state.name
        if not share_a_scale(first.frame.stage, second.frame.stage):
            name += ", at its own scale"
        return Pane((name, *source.frame.captions), self._restyled_frame(source), source.state.lag)

    def _restyled_frame(self, source: FrameSource) -> Frame:
        """The frame without captions, drawn like any real tracks. It is kept until it changes."""
        frame = source.frame
        tracks = [each for each in self._sources if each.is_tracks]
        style = tracks[0].frame.stage if tracks else frame.stage
        kept = self._restyled.get(source)
        if kept is None or kept.original is not frame or kept.look != style.look:
            restyled = replace(frame, captions=(), stage=_drawn_like(frame.stage, style))
            kept = self._restyled[source] = _Restyled(frame, style.look, restyled)
        return kept.frame


def share_a_scale(first: Stage, second: Stage) -> bool:
    """Whether both can be drawn at one scale, with neither too small to see."""
    return 1 / _COMPARABLE <= first.size / second.size <= _COMPARABLE


def _is_live(source: FrameSource) -> bool:
    return source.state.scene is not None


def _leads(source: FrameSource, other: FrameSource) -> bool:
    """Whether `source` has the better claim to set the time."""
    if _is_live(other):
        return False
    return _is_live(source) or _length(source) > _length(other)


def _length(source: FrameSource) -> float:
    """A recording's seconds, or 0 for a simulation."""
    first, last = source.state.span
    return 0.0 if _is_live(source) else last - first


def _drawn_like(stage: Stage, tracks: Stage) -> Stage:
    """With the look and the bodies of real tracks, so that the two differ only in how they move."""
    if stage is tracks or stage.plane != tracks.plane or not share_a_scale(stage, tracks):
        return stage
    body = tracks.tribes[0]
    tribes = (replace(t, length=body.length, max_speed=body.max_speed) for t in stage.tribes)
    timeline = replace(stage.timeline, tracks=(), keyframes=())
    return replace(stage, tribes=tuple(tribes), look=tracks.look, timeline=timeline)
