"""The commands that open the viewer: `view`, `replay`, and the bare `orndroids`."""

import gc
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from orndroids.base.errors import InputError
from orndroids.base.look import StereoMode
from orndroids.base.paths import followed
from orndroids.cli.options import (
    NO_FLAGS,
    NO_TRACK_FLAGS,
    SceneFlags,
    TrackFlags,
    as_one,
    as_two,
    opener_of,
)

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

                osc = stack.enter_context(closing(OscInput(self.osc)))
                inputs.append(osc)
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
        # The driver takes 0.1 s to open a window, which is time enough for these imports.
        with sharing_the_gil(), ThreadPoolExecutor(1) as meanwhile:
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
    *more: str,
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
    more
        With three or more names, the files of tracks are one group, with one for each animal.
    """
    if scene:
        scene, beside = as_two(scene, beside, *more)
    window.show(open_player(scene, flags, tracks, window.paused, beside), installation)


def replay(
    file: str,
    /,
    *more: str,
    tracks: TrackFlags = NO_TRACK_FLAGS,
    flags: SceneFlags = NO_FLAGS,
    window: WindowFlags = PLAIN_WINDOW,
    installation: InstallationFlags = ATTENDED,
) -> None:
    """Play a recorded flight, or real animals' tracks, with a timeline.

    Parameters
    ----------
    file
        A recording or tracks, as for `measure`. Only --set look.KEY=VALUE changes it.
    more
        The other files of a group that has one for each animal.
    """
    from orndroids.viewer.player.player import Player

    source = tracks.play(_found_again(as_one(file, *more)), flags.changes())
    window.show(lambda: Player(source, window.paused), installation)


def open_player(
    name: str | None,
    flags: SceneFlags,
    tracks: TrackFlags,
    paused: bool,
    beside: str | None = None,
) -> Callable[[], "Player"]:
    """Read what a command names now, and return the slow part: a function that makes its Player."""
    from orndroids.viewer.player.opening import prepare_default, prepare_pair, prepare_source
    from orndroids.viewer.player.player import Player

    opener = opener_of(flags, tracks)
    if name is None:
        start = prepare_default(opener)
    elif beside is None:
        start = prepare_source(_found_again(name), opener)
    else:
        start = prepare_pair(name, beside, opener)
    return lambda: Player(start(), paused)


def _found_again(name: str) -> str:
    """A command from a sweep's table has checksums for its folders' names. Put the names back."""
    path = followed(Path(name))
    return name if path == Path(name) else str(path)
