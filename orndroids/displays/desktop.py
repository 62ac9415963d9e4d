"""The viewer: one window with one perspective view, or two flocks side by side."""

from functools import cached_property

from orndroids.core.look import StereoMode
from orndroids.displays.panes import Panes
from orndroids.playback.player import PlayerState
from orndroids.render import CameraRig, Target, View
from orndroids.render.ground_camera import GroundController
from orndroids.ui import style
from orndroids.ui.cards import Card, CardStack
from orndroids.ui.display import Display
from orndroids.ui.screen import Screen
from orndroids.ui.window import Window


class DesktopDisplay(Display):
    """One of the rig's cameras, filling a window. Use it in a `with` block."""

    def __init__(self, window: Window, stereo: StereoMode | None, swap_eyes: bool) -> None:
        self._orbit = GroundController(window.pixels)
        cameras = CameraRig(self._orbit)
        super().__init__([Screen(window, stereo, samples=None)], cameras, swap_eyes)

    def follow(self, state: PlayerState, seconds: float) -> int | None:
        if state.panes:
            self.has_column = True  # At the right, the inspector would hide a flock.
            self._panes.follow(state, seconds)
        return super().follow(state, seconds)

    def draw(self, state: PlayerState, covered: float) -> None:
        screen, camera = self.screens[0], self.cameras.camera

        def paint(side: int, target: Target) -> None:
            if state.panes:
                self._panes.draw(camera, side, target)
            else:
                view = self._view(state, covered, side) if side else screen.views[0]
                screen.presenter.renderer.draw(view, target, state.lag)

        if screen.begin(state.frame):
            if state.panes:
                self._panes.lay_out(self._pixels(covered))
            screen.views = [
                self._panes.lead_view(camera) if state.panes else self._view(state, covered)
            ]
            key = state.lag, state.panes, screen.views[0].matrix.tobytes()
            screen.presenter.draw(paint, self.eyes_swapped, key)

    def labels(self, state: PlayerState) -> list[CardStack]:
        screen = self.screens[0]
        if not state.panes or screen.split:
            return []
        (across, down), scale, stacks = screen.window.pixels, screen.window.scale, []
        for pane, (x, y, width, height) in zip(state.panes, self._panes.viewports, strict=True):
            top, sides = (down - y - height) / scale, (x / scale, (across - x - width) / scale)
            cards = [(Card(pane.label, centred=True), 1.0)]
            stacks.append(
                CardStack(cards, top + style.MARGIN, 0.0, sides, (x + width / 2) / across)
            )
        return stacks

    @cached_property
    def _panes(self) -> Panes:
        return Panes(self.screens[0].presenter, self._orbit)

    def _view(self, state: PlayerState, covered: float, side: int = 0) -> View:
        """Real tracks fill the picture to its edges, and so keep clear of the panel."""
        left = below = 0
        if covered and state.frame.stage.outline:
            left, below = self._pixels(covered), self._pixels(style.TIMELINE_HEIGHT)
        width, height = self.screens[0].presenter.eye_size
        self._orbit.size = size = width - left, height - below
        view = self.cameras.camera.view((left, below, *size), side)
        return view.widened(left, below) if left else view

    def _pixels(self, points: float) -> int:
        """How many the panel takes from an eye's picture, with so many points."""
        return 0 if self.screens[0].split else round(points * self.screens[0].window.scale)
