"""The viewer: one window with one perspective view."""

from pathlib import Path

from orndroids.core.look import StereoMode
from orndroids.playback.live import LiveSource
from orndroids.playback.player import Player, PlayerState
from orndroids.playback.scene_file import SceneFile
from orndroids.render import CameraRig, Target
from orndroids.render.ground_camera import GroundController
from orndroids.scene import Scene, load_scene
from orndroids.simulation import Simulation
from orndroids.ui.app import play
from orndroids.ui.display import Display
from orndroids.ui.screen import Screen
from orndroids.ui.window import Window


class DesktopDisplay(Display):
    """One of the rig's cameras, filling a window. Use it in a `with` block."""

    def __init__(self, window: Window, stereo: StereoMode | None, swap_eyes: bool) -> None:
        cameras = CameraRig(GroundController())
        super().__init__([Screen(window, stereo, samples=None)], cameras, swap_eyes)

    def draw(self, state: PlayerState, covered: float) -> None:
        screen, camera = self.screens[0], self.cameras.camera

        def paint(side: int, target: Target) -> None:
            view = camera.view(target.viewport, side) if side else screen.views[0]
            screen.presenter.renderer.draw(view, target, state.lag)

        if screen.begin(state.frame):
            screen.views = [camera.view((0, 0, *screen.presenter.eye_size))]
            key = state.lag, screen.views[0].matrix.tobytes()
            screen.presenter.draw(paint, self.eyes_swapped, key)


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
    name, file = "scene", None
    if isinstance(subject, str | Path):
        source, subject = subject, load_scene(subject)
        name, file = Path(source).name, SceneFile.of(source, subject)
    given = subject

    players: list[Player] = []

    def make_player() -> Player:
        sim = given if isinstance(given, Simulation) else Simulation(given)
        players.append(Player(LiveSource(sim, name, file)))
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
