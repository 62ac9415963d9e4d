"""The commands that open the viewer: `view`, `replay`, and the bare `orndroids`."""

import difflib
import gc
import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App, Parameter

from orndroids.base.errors import InputError
from orndroids.base.files import PRESETS
from orndroids.base.look import StereoMode
from orndroids.base.paths import followed
from orndroids.cli.options import NO_FLAGS, NO_TRACK_FLAGS, SceneFlags, TrackFlags

if TYPE_CHECKING:
    from orndroids.viewer.player.player import Player
    from orndroids.viewer.window.display import Display


SMALLEST_SIDE, LARGEST_SIDE = 64, 8192


@Parameter(name="*", group="Unattended use")
@dataclass(frozen=True, kw_only=True)
class InstallationFlags:
    """For a display that nobody sits at.

    Parameters
    ----------
    osc
        Obey OSC messages on this UDP PORT of loopback, or on ADDRESS:PORT.
    kiosk
        Hide the panel, the cursor and notices, and ignore stray keys. Ctrl-Q quits.
    """

    osc: str | None = None
    kiosk: bool = False

    def play(
        self, display: "Display", make_player: Callable[[], "Player"], then_exit: bool
    ) -> None:
        """Show a Player on a display until a window is closed."""
        from orndroids.viewer.app import play

        def make() -> "Player":
            player = make_player()
            player.inputs += inputs
            if inputs or player.previews:
                # An error's traceback keeps whole flocks alive until it is collected, and `main`
                # has made collections rare. Here errors may come all day.
                gc.freeze()
                gc.set_threshold(700)
            return player

        with ExitStack() as stack:
            inputs = []
            if self.osc is not None:
                from orndroids.rooms.osc import OscInput

                inputs.append(osc := stack.enter_context(closing(OscInput(self.osc))))
                logging.getLogger("orndroids").info("Listening for OSC on %s:%d.", *osc.address)
            if self.kiosk:
                display.become_kiosk()
            play(display, make, then_exit=then_exit)


ATTENDED = InstallationFlags()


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

    def show(self, make_player: Callable[[], "Player"], installation: InstallationFlags) -> None:
        """Open the viewer on a Player."""
        from orndroids.filming.shot import parse_size
        from orndroids.viewer.player.player import sharing_the_gil
        from orndroids.viewer.window import Window

        size = parse_size(self.size)
        if not SMALLEST_SIDE <= min(size) <= max(size) <= LARGEST_SIDE:
            raise InputError(f"--size: each side must be from {SMALLEST_SIDE} to {LARGEST_SIDE}.")
        with sharing_the_gil(), ThreadPoolExecutor(1) as meanwhile:  # The driver takes 0.1 s.
            for name in "viewer.desktop", "viewer.app", "viewer.panel":
                meanwhile.submit(import_module, f"orndroids.{name}")
            window = Window("Orndroids", size, fullscreen=self.fullscreen, stereo=self.stereo)
        from orndroids.viewer.desktop import DesktopDisplay

        with DesktopDisplay(window, self.stereo, self.swap_eyes) as display:
            installation.play(display, make_player, then_exit=True)


PLAIN_WINDOW = WindowFlags()


def view(
    scene: str | None = None,
    beside: str | None = None,
    /,
    *,
    tracks: TrackFlags = NO_TRACK_FLAGS,
    flags: SceneFlags = NO_FLAGS,
    window: WindowFlags = PLAIN_WINDOW,
    installation: InstallationFlags = ATTENDED,
) -> None:
    """Watch the flock. Click to scatter it; H shows the keys.

    Parameters
    ----------
    scene
        A preset's name, or a TOML file, which is applied again whenever it is saved, or a show.
        Omitted: ./orndroids.toml, or "default" until that file exists.
    beside
        A second scene, recording or table of tracks, to play side by side with the first.
    """
    if scene is None or beside is None:
        window.show(open_player(scene, flags, tracks, window.paused), installation)
        return
    from orndroids.cli.options import open_pair
    from orndroids.viewer.player.player import Player

    pair = open_pair(scene, beside, flags, tracks)
    window.show(lambda: Player(pair(), window.paused), installation)


def replay(
    file: str,
    /,
    *,
    tracks: TrackFlags = NO_TRACK_FLAGS,
    flags: SceneFlags = NO_FLAGS,
    window: WindowFlags = PLAIN_WINDOW,
    installation: InstallationFlags = ATTENDED,
) -> None:
    """Play a recorded flight, or real animals' tracks, with a timeline.

    Parameters
    ----------
    file
        A .gsd, .csv or .xyz file. Of the scene, only --set look.KEY=VALUE applies.
    """
    window.show(open_player(file, flags, tracks, window.paused, recorded=True), installation)


def open_player(
    argument: str | None,
    flags: SceneFlags,
    tracks: TrackFlags,
    paused: bool,
    recorded: bool = False,
) -> Callable[[], "Player"]:
    """Read a scene, a show or a trajectory now, and leave the slow start of flying for later."""
    from orndroids.formats.opening import is_trajectory
    from orndroids.scene.show import find_show, load_show
    from orndroids.simulation import Simulation
    from orndroids.viewer.player.live import LiveSource
    from orndroids.viewer.player.live_scene import DEFAULT_FILE, SceneFile
    from orndroids.viewer.player.player import Player
    from orndroids.viewer.player.show import ShowSource

    if argument is not None and (path := followed(Path(argument))) != Path(argument):
        argument = str(path)  # It comes from a sweep's table.
    if argument is not None and (recorded or is_trajectory(argument)):
        recording = tracks.play(argument, flags.overrides())
        return lambda: Player(recording, paused)
    if argument is not None and (show_file := find_show(argument)):
        show, changes = load_show(show_file), flags.overrides()
        flags.run_plugins()
        return lambda: Player(ShowSource(show, Path(argument).name, changes, tracks.play), paused)
    unsaved = argument is None and not DEFAULT_FILE.exists()
    source = "default" if unsaved else DEFAULT_FILE if argument is None else argument
    scene = flags.load(source)
    file = SceneFile(DEFAULT_FILE) if unsaved else SceneFile.of(source, scene)

    def make() -> Player:
        if unsaved:  # Said only once there is a window, so that an error stands alone.
            print(
                f"This is the default scene. `orndroids init` writes ./{DEFAULT_FILE}: "
                "edit it, and each save is applied at once.",
                flush=True,
            )
        return Player(LiveSource(Simulation(scene), Path(source).name, file), paused)

    return make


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
