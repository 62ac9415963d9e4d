"""`orndroids.show`: the viewer in a window, or in a notebook's cell."""

import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from orndroids.base.errors import InputError, OrndroidsError, import_extra
from orndroids.base.look import StereoMode
from orndroids.scene import Scene, load_scene
from orndroids.simulation import Simulation
from orndroids.viewer.app import play
from orndroids.viewer.desktop import DesktopDisplay
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.live_scene import SceneFile
from orndroids.viewer.player.player import Player
from orndroids.viewer.window import Window

if TYPE_CHECKING:
    from orndroids.viewer.notebook import LiveView


def show(
    subject: Simulation | Scene | str | Path = "default",
    *,
    stereo: StereoMode | None = None,
    swap_eyes: bool = False,
    window: bool | None = None,
) -> "LiveView | None":
    """Open the viewer on a simulation, a scene, a preset's name or a scene file.

    It returns when the window is closed. In a notebook, unless `window` is true, it plays in the
    cell and returns that view at once. A simulation flies on from where it is, and is left where
    the viewer stopped. A file is watched for changes.
    """
    name, file = "scene", None
    if isinstance(subject, str | Path):
        source, subject = subject, load_scene(subject)
        name, file = Path(source).name, SceneFile.of(source, subject)
    given = subject

    def simulation() -> Simulation:
        return given if isinstance(given, Simulation) else Simulation(given)

    if not window and _plays_in_cell(asked=window is False):
        from orndroids.viewer.notebook import LiveView

        if stereo == "quad-buffer":
            raise InputError("Quad-buffer stereo needs a window. Add window=True.")
        sim = simulation()
        view = LiveView(sim, Player(LiveSource(sim, name, file)), stereo, swap_eyes)
        view._ipython_display_()
        return view

    players: list[Player] = []

    def make_player() -> Player:
        players.append(Player(LiveSource(simulation(), name, file)))
        return players[0]

    try:
        with DesktopDisplay(Window("Orndroids", stereo=stereo), stereo, swap_eyes) as display:
            play(display, make_player)
    finally:
        if isinstance(given, Simulation):
            if players and players[0].state.solo and players[0].state.scene:
                given.apply(players[0].state.scene)
            given.beckon(None)
            given.watch(None)
    return None


def _plays_in_cell(asked: bool) -> bool:
    """Whether this is a notebook that can. Without the extra, a window will do if one can open."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    # Spyder's console has a kernel too, but shows no widgets.
    if not (asked or (hasattr(shell, "kernel") and "Spyder" not in type(shell).__name__)):
        return False
    try:
        import_extra("jupyter_rfb", "notebook", "A live view in a notebook")
    except OrndroidsError as error:
        has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        if asked or not has_display:
            raise
        logging.getLogger("orndroids").warning("%s\nA window opens instead.", error)
        return False
    return True
