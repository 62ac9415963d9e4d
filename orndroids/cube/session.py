"""The loops that run a room: the leader's, which is all that one computer needs, and a wall's."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal

from orndroids.core.look import StereoMode
from orndroids.core.room import Room
from orndroids.cube.cluster import Cluster
from orndroids.cube.controls import Controls
from orndroids.cube.pilot import Pilot
from orndroids.cube.preview import Panes, Preview
from orndroids.cube.screens import Screen, WallScreen, arranged, wall_names, wall_window
from orndroids.cube.shows import Show
from orndroids.cube.trackers import Tracker
from orndroids.cube.walls.layout import Layout
from orndroids.window import FrameClock, Key, Window

_TITLE_SECONDS = 0.25


@dataclass(frozen=True)
class Display:
    """How the user wants the room shown. A stereo of None leaves it to the wall file."""

    view: Literal[Panes, "windows"]
    geometry: tuple[tuple[int, int], tuple[int, int] | None]  # the preview's size and position
    stereo: Literal["off", StereoMode] | None
    swap_eyes: bool
    fullscreen: bool
    paused: bool


class Leader:
    """Simulates, takes input, and draws this computer's windows."""

    def __init__(
        self,
        stack: ExitStack,
        layout: Layout,
        display: Display,
        show: Show,
        room: Room,
        tracker: Tracker | None,
        cluster: Cluster | None,
    ) -> None:
        if cluster or display.view == "windows":
            layout = arranged(layout, display.stereo, display.fullscreen)
        self._layout = layout
        self._tracker, self._cluster = tracker, cluster
        self._screens = _open_screens(stack, layout, display, console=cluster is not None)
        self._names = [screen.window.title for screen in self._screens]
        self._show = show
        self._show.paused = display.paused
        self._pilot = Pilot(layout, self._show.frame, room)
        self._pilot.swap_eyes = display.swap_eyes
        self._controls = Controls(self._screens, self._show, self._pilot)
        self._titled = 0.0

    def run(self) -> None:
        """Until a window closes, here or on a wall's computer."""
        show, pilot, cluster = self._show, self._pilot, self._cluster
        if cluster:
            cluster.announce(self._layout)
        clock = FrameClock(self._screens[0].window.refresh_rate)
        while True:
            seconds = clock.wait()
            self._controls.update(seconds)
            show.advance(seconds)
            leaving = any(screen.window.closing for screen in self._screens)
            if not (cluster.roll_call(leaving) if cluster else not leaving):
                return
            # The head is read last, since its lag is the one that people feel.
            if self._tracker:
                pilot.head = self._tracker.poll()
            moment = pilot.look(show.frame, show.blend)
            if cluster:
                cluster.send(moment)
            for screen in self._screens:
                screen.draw(moment)
            for screen in self._screens:
                screen.swap()
            self._retitle(clock.rate)

    def _retitle(self, rate: float) -> None:
        if time.monotonic() - self._titled < _TITLE_SECONDS:
            return
        self._titled = time.monotonic()
        frame = self._show.frame
        parts = [f"{len(frame.position):,} Orns", f"{rate:.0f} fps"]
        parts += [f"paused at tick {frame.tick}"] * self._show.paused
        parts += ["eyes swapped"] * self._pilot.swap_eyes
        parts += [self._tracker.status] if self._tracker else []
        for screen, name in zip(self._screens, self._names, strict=True):
            screen.window.title = " | ".join([name, *parts])


def follow(cluster: Cluster) -> None:
    """Draw one window of the room that the leader announces, until anyone leaves."""
    with cluster.ending_together("starting"):
        layout = cluster.hear_layout()
    if layout is None:
        return
    index = cluster.rank - 1
    with (
        cluster.ending_together(f'wall "{wall_names(layout, index)}"'),
        wall_window(layout, index) as window,
    ):
        screen = WallScreen(window, layout, index)
        while True:
            escape = any(isinstance(e, Key) and e.name == "escape" for e in window.poll())
            if not cluster.roll_call(escape or window.closing):
                return
            screen.draw(cluster.receive())
            window.ctx.finish()  # or the barrier would pass with the picture still unpainted
            cluster.barrier()
            screen.swap()


def _open_screens(
    stack: ExitStack, layout: Layout, display: Display, console: bool
) -> list[Screen]:
    if display.view == "windows" and not console:
        return [
            WallScreen(stack.enter_context(wall_window(layout, index, index)), layout, index)
            for index in range(len(layout.outputs))
        ]
    # Beside real walls, the preview is the operator's console, and stereo is for the walls.
    stereo = None if console or display.stereo == "off" else display.stereo
    size, position = display.geometry
    quad = stereo == "quad-buffer"
    window = Window("Orndroids", size, position=position, quad_buffer=quad, vsync=not console)
    stack.enter_context(window)
    if display.fullscreen and not console:
        window.fullscreen = True
    return [Preview(window, layout, "both" if display.view == "windows" else display.view, stereo)]
