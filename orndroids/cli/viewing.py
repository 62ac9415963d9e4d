"""The commands that open the viewer: `view`, `replay`, and the bare `orndroids`."""

import difflib
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import App, Parameter

from orndroids.cli.lab import NO_TRACK_FLAGS, TrackFlags
from orndroids.cli.options import NO_FLAGS, SceneFlags
from orndroids.core.assets import PRESETS
from orndroids.core.errors import InputError
from orndroids.core.look import StereoMode

if TYPE_CHECKING:
    from orndroids.viewer import Display

SMALLEST_SIDE, LARGEST_SIDE = 64, 8192


@Parameter(name="*", group="Window")
@dataclass(frozen=True, kw_only=True)
class WindowFlags:
    """How the window opens.

    Parameters
    ----------
    size
        WIDTHxHEIGHT. A HiDPI screen multiplies it by its scale.
    fullscreen
        Fill the screen.
    paused
        Start paused.
    stereo
        How the two eyes' pictures are put together.
    swap_eyes
        Give each eye the other's picture.
    """

    size: str = "1280x720"
    fullscreen: bool = False
    paused: bool = False
    stereo: StereoMode | None = None
    swap_eyes: bool = False

    def display(self) -> "Display":
        """The flags, checked."""
        from orndroids.recording.shot import parse_size
        from orndroids.viewer import Display

        size = parse_size(self.size)
        if not SMALLEST_SIDE <= min(size) <= max(size) <= LARGEST_SIDE:
            raise InputError(f"--size: each side must be from {SMALLEST_SIDE} to {LARGEST_SIDE}.")
        return Display(size, self.fullscreen, self.paused, self.stereo, self.swap_eyes)


PLAIN_WINDOW = WindowFlags()


def view(
    scene: str | None = None,
    /,
    *,
    flags: SceneFlags = NO_FLAGS,
    window: WindowFlags = PLAIN_WINDOW,
) -> None:
    """Watch the flock. Click to scatter it; H shows the keys.

    Parameters
    ----------
    scene
        A preset's name, or a TOML file, which is applied again whenever it is saved.
        Omitted: ./orndroids.toml, or "default" until that file exists.
    """
    from orndroids.simulation import Simulation
    from orndroids.trajectory import is_trajectory
    from orndroids.viewer import play
    from orndroids.viewer.flight import Flight
    from orndroids.viewer.scene_file import DEFAULT_FILE, SceneFile

    if scene and is_trajectory(scene):
        return replay(scene, flags=flags, window=window)
    file = SceneFile(DEFAULT_FILE) if scene is None else SceneFile.of(scene)
    unsaved = scene is None and not DEFAULT_FILE.exists()
    source = "default" if unsaved else DEFAULT_FILE if scene is None else scene
    loaded, display = flags.load(source), window.display()

    def start() -> Flight:
        if unsaved:  # Said only once there is a window, so that an error stands alone.
            print(
                f"This is the default scene. `orndroids init` writes ./{DEFAULT_FILE}: "
                "edit it, and each save is applied at once.",
                flush=True,
            )
        return Flight(Simulation(loaded), source, file)

    return play(start, display, last_act=True)


def replay(
    file: str,
    /,
    *,
    tracks: TrackFlags = NO_TRACK_FLAGS,
    flags: SceneFlags = NO_FLAGS,
    window: WindowFlags = PLAIN_WINDOW,
) -> None:
    """Play a recorded flight, or real animals' tracks, with a timeline.

    Parameters
    ----------
    file
        A .gsd, .csv or .xyz file. Of the scene, only --set look.KEY=VALUE applies.
    """
    from orndroids.viewer import play
    from orndroids.viewer.replay import Replay

    display = window.display()
    trajectory = tracks.open(file)
    player = Replay(trajectory, trajectory.stage.look.changed(flags.overrides()))
    play(lambda: player, display, last_act=True)


def refuse_mistyped_command(app: App, arguments: list[str]) -> None:
    """A first word is a scene unless it is a command, so a slip would be taken for a scene."""
    word = arguments[0] if arguments else "-"
    if word.startswith("-") or word in app or os.path.lexists(word):
        return
    commands = [name for name in app if not name.startswith("-")]
    presets = [path.stem for path in PRESETS.glob("*.toml")]
    close = difflib.get_close_matches(word.lower(), commands + presets, n=1)
    if close and close[0] in commands and "." not in word:
        raise InputError(f'"{word}" is not a command, preset or file. Did you mean "{close[0]}"?')


def register(app: App) -> None:
    app.default(view)
    for command in (view, replay):
        app.command(command)
