"""The viewer: one window with one perspective view."""

from orndroids.core.look import StereoMode
from orndroids.playback.player import PlayerState
from orndroids.render import CameraRig, Target
from orndroids.render.ground_camera import GroundController
from orndroids.ui.display import Display
from orndroids.ui.screen import Screen
from orndroids.ui.window import Window


class DesktopDisplay(Display):
    """One of the rig's cameras, filling a window. Use it in a `with` block."""

    def __init__(self, window: Window, stereo: StereoMode | None, swap_eyes: bool) -> None:
        self._orbit = GroundController(window.pixels)
        cameras = CameraRig(self._orbit)
        super().__init__([Screen(window, stereo, samples=None)], cameras, swap_eyes)

    def draw(self, state: PlayerState, covered: float) -> None:
        screen, camera = self.screens[0], self.cameras.camera

        def paint(side: int, target: Target) -> None:
            view = camera.view(target.viewport, side) if side else screen.views[0]
            screen.presenter.renderer.draw(view, target, state.lag)

        if screen.begin(state.frame):
            self._orbit.size = screen.presenter.eye_size
            screen.views = [camera.view((0, 0, *screen.presenter.eye_size))]
            key = state.lag, screen.views[0].matrix.tobytes()
            screen.presenter.draw(paint, self.eyes_swapped, key)
