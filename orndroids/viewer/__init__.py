"""The interactive viewer: a window on a live flock or a recorded one."""

import os
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from orndroids.core.look import StereoMode
from orndroids.scene import Scene, load_scene
from orndroids.simulation import Simulation
from orndroids.viewer.flight import Flight
from orndroids.viewer.loop import TITLE, Viewer
from orndroids.viewer.notices import Notices
from orndroids.viewer.player import Player
from orndroids.viewer.scene_file import SceneFile
from orndroids.window import Window

__all__ = ["Display", "play", "show"]


@dataclass(frozen=True)
class Display:
    """How the window shows what is played."""

    size: tuple[int, int] = (1280, 720)
    fullscreen: bool = False
    paused: bool = False
    stereo: StereoMode | None = None
    swap_eyes: bool = False


def show(
    subject: Simulation | Scene | str | Path = "default",
    *,
    stereo: StereoMode | None = None,
    swap_eyes: bool = False,
) -> None:
    """Open the viewer on a simulation, a scene, a preset's name or a scene file.

    It returns when the window is closed. A simulation flies on from where it is, and is left
    where the viewer stopped. A file is watched for changes.
    """
    name, file = "scene", SceneFile(None)
    if isinstance(subject, str | Path):
        name, file = str(subject), SceneFile.of(subject)
        subject = load_scene(subject)
    given = subject

    def start() -> Flight:
        return Flight(given if isinstance(given, Simulation) else Simulation(given), name, file)

    try:
        play(start, Display(stereo=stereo, swap_eyes=swap_eyes))
    finally:
        if isinstance(given, Simulation):
            given.beckon(None)
            given.watch(None)


def play(start: Callable[[], Player], display: Display, *, last_act: bool = False) -> None:
    """Open a window, and play what `start` makes there until it is closed.

    A tick or a compile cannot be interrupted. If one is under way then, this waits for it,
    unless it is the process's `last_act`, in which case the process ends at once.
    """
    quad_buffer = display.stereo == "quad-buffer"
    with Notices() as notices, Window(TITLE, display.size, quad_buffer=quad_buffer) as window:
        if last_act:  # So that `kill` leaves a finished clip.
            signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        if display.fullscreen:
            window.fullscreen = True
        viewer = Viewer(window, notices, display.stereo, display.swap_eyes)
        viewer.run(start, display.paused)
    if last_act and viewer.worker.busy:
        sys.stdout.flush()
        os._exit(0)
    viewer.worker.finish()
