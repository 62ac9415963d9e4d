"""`orndroids.show`: the viewer in a window, or in a notebook's cell."""

import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from orndroids.base.errors import InputError, OrndroidsError, import_extra, suggest
from orndroids.base.look import CameraMode, StereoMode
from orndroids.lab.running import BeforeTick
from orndroids.render.camera.rig import MODES
from orndroids.scene import Scene
from orndroids.scene.opening import Opener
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
    camera: CameraMode | None = None,
    before_tick: BeforeTick | None = None,
) -> "LiveView | None":
    """Open the viewer, in a window or in a notebook's cell.

    Parameters
    ----------
    subject
        A simulation, a scene, a preset's name or a scene file. A simulation flies on from where it
        is, and is left where the viewer stopped. A file is applied again whenever it is saved.
    stereo
        How the two eyes' pictures are put together, such as "anaglyph" or "side-by-side".
    swap_eyes
        Give each eye the other's picture.
    window
        True for a window, and False for a notebook's cell. Omitted: the cell, if this is running
        in a notebook.
    camera
        The one to start with: "orbit", "follow", "chase", "eyes", "tour" or "timeline".
    before_tick
        A function that is called with the simulation before each tick, on the thread that flies
        it. It may call `restart`. If it raises an error, the viewer shows that and pauses.

    Returns
    -------
    LiveView or None
        In a notebook, the view in the cell, at once. Otherwise None, when the window is closed.

    Examples
    --------
    >>> orndroids.show("classic")  # doctest: +SKIP
    >>> orndroids.show(sim, stereo="anaglyph")  # doctest: +SKIP
    """
    check_camera(camera)
    check_before_tick(before_tick)
    name, file = "scene", None
    if isinstance(subject, str | Path):
        scene = Opener().scene(subject)
        name, file = Path(subject).name, SceneFile.of(subject, scene)
        subject = scene

    def player_of(sim: Simulation) -> Player:
        return Player(LiveSource(sim, name, file, before_tick=before_tick))

    if not window and _plays_in_cell(asked=window is False):
        from orndroids.viewer.notebook import LiveView

        if stereo == "quad-buffer":
            raise InputError("Quad-buffer stereo needs a window. Add window=True.")
        sim = _simulation_of(subject)
        view = LiveView(sim, player_of(sim), stereo, swap_eyes, camera)
        view._ipython_display_()
        return view

    player: Player | None = None

    def make_player() -> Player:  # It is called on the Player's thread, once the window is open.
        nonlocal player
        player = player_of(_simulation_of(subject))
        return player

    try:
        opened = Window("Orndroids", stereo=stereo)
        with DesktopDisplay(opened, stereo, swap_eyes, camera) as display:
            play(display, make_player)
    finally:
        if isinstance(subject, Simulation):
            _hand_back(subject, player)
    return None


def check_camera(camera: object) -> None:
    """Refuse what is neither a camera's name nor None."""
    if camera is not None and camera not in MODES:
        raise InputError(f'camera: there is no "{camera}". {suggest(str(camera), MODES)}')


def check_before_tick(function: object) -> None:
    """Refuse what is neither a function nor None."""
    if function is not None and not callable(function):
        raise InputError(f"before_tick: give a function of the simulation, not {function!r}.")


def _simulation_of(subject: Simulation | Scene) -> Simulation:
    return subject if isinstance(subject, Simulation) else Simulation(subject)


def _hand_back(sim: Simulation, player: Player | None) -> None:
    """Leave the caller's simulation without the viewer's solo, lure or inspection."""
    if player and player.state.solo and player.state.scene:
        sim.apply(player.state.scene)
    sim.beckon(None)
    sim.watch(None)


def _in_notebook() -> bool:
    if "IPython" not in sys.modules:
        return False
    shell = sys.modules["IPython"].get_ipython()
    # Spyder's console has a kernel too, but shows no widgets.
    return hasattr(shell, "kernel") and "Spyder" not in type(shell).__name__


def _has_display() -> bool:
    return sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ


def _plays_in_cell(asked: bool) -> bool:
    """Whether to play in a cell. Without the notebook extra, a window will do if one can open."""
    if not (asked or _in_notebook()):
        return False
    try:
        import_extra("jupyter_rfb", "notebook", "A live view in a notebook")
    except OrndroidsError as error:
        if asked or not _has_display():
            raise
        logging.getLogger("orndroids").warning("%s\nA window opens instead.", error)
        return False
    return True
