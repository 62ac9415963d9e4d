"""The desktop's display: one window with one perspective view, or two flocks side by side."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from orndroids.base.frame import Frame, Viewport
from orndroids.base.look import CameraMode, StereoMode
from orndroids.base.orientation import unit
from orndroids.render import Camera, CameraRig, OrbitController, Presenter, Target, View
from orndroids.render.camera.framing import grid_cell
from orndroids.render.camera.ground import GroundController
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.side_by_side import share_a_scale
from orndroids.viewer.window import Window, style
from orndroids.viewer.window.cards import Card, CardStack
from orndroids.viewer.window.display import Display, Screen

_GAP = 3  # pixels between two panes


class DesktopDisplay(Display):
    """One of the rig's cameras, filling a window. Use it in a `with` block."""

    def __init__(
        self,
        window: Window,
        stereo: StereoMode | None,
        swap_eyes: bool,
        camera: CameraMode | None = None,
    ) -> None:
        self._orbit = GroundController(window.pixels)
        cameras = CameraRig(self._orbit, camera)
        super().__init__([Screen(window, stereo, samples=None)], cameras, swap_eyes)

    def leave_room(self, covered: float) -> None:
        width, height = self.screens[0].window.pixels
        self._orbit.size = width - self._pixels(covered), height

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

        if not screen.begin(state.frame):
            return
        if state.panes:
            self._panes.lay_out(self._pixels(covered))
            screen.views = [self._panes.lead_view(camera)]
        else:
            screen.views = [self._view(state, covered)]
        key = state.lag, state.panes, screen.views[0].matrix.tobytes()
        screen.presenter.draw(paint, self.eyes_swapped, key)

    def labels(self, state: PlayerState) -> list[CardStack]:
        screen = self.screens[0]
        if not state.panes or screen.split:
            return []
        across, down = screen.window.pixels
        scale = screen.window.scale
        stacks = []
        for pane, (x, y, width, height) in zip(state.panes, self._panes.viewports, strict=True):
            top = (down - y - height) / scale
            sides = x / scale, (across - x - width) / scale
            cards = [(Card(pane.label, centred=True), 1.0)]
            stacks.append(
                CardStack(cards, top + style.MARGIN, 0.0, sides, (x + width / 2) / across)
            )
        return stacks

    @cached_property
    def _panes(self) -> "Panes":
        return Panes(self.screens[0].presenter, self._orbit)

    def _view(self, state: PlayerState, covered: float, side: int = 0) -> View:
        """One eye's view. The camera frames the part of the picture that the panel leaves."""
        left, below = self._pixels(covered), 0
        if covered and state.frame.stage.outline:  # Real tracks fill it to its edges.
            below = self._pixels(style.TIMELINE_HEIGHT)
        width, height = self.screens[0].presenter.eye_size
        self._orbit.size = size = width - left, height - below
        view = self.cameras.camera.view((left, below, *size), side)
        return view.widened(left, below) if left else view

    def _pixels(self, points: float) -> int:
        """The pixels of an eye's picture that so many points of the panel cover."""
        return 0 if self.screens[0].split else round(points * self.screens[0].window.scale)


class Panes:
    """Two flocks side by side in one picture, through one camera.

    Call `lay_out` for the picture's size, `follow` before the cameras move, and then `draw`.
    The lead pane holds the state's own frame: the presenter's renderer draws it, and `orbit`
    frames it.
    """

    def __init__(self, presenter: Presenter, orbit: OrbitController) -> None:
        self._presenter, self._orbit = presenter, orbit
        self._other = presenter.another_renderer()
        self._uploaded: Frame | None = None
        self._framings = OrbitController(), OrbitController()  # of each flock, were it alone
        self.lay_out()

    def lay_out(self, covered: int = 0) -> None:
        """Divide the picture between the panes, except for `covered` pixels at its left."""
        right, top = self._presenter.eye_size
        self._covered = left = min(covered, right // 2)
        width, height = right - left, top
        if width >= height:
            width = max((width - _GAP) // 2, 1)
            corners = (left, 0), (right - width, 0)
        else:
            height = max((height - _GAP) // 2, 1)
            corners = (left, top - height), (left, 0)
        self.viewports: list[Viewport] = [(*corner, width, height) for corner in corners]
        for controller in self._orbit, *self._framings:
            controller.size = width, height

    def follow(self, state: PlayerState, seconds: float) -> None:
        """Take a new state, and move the camera far enough back to hold either flock."""
        self._state = state
        frames = [pane.frame for pane in state.panes]
        self._lead = frames.index(state.frame)
        other = frames[1 - self._lead]
        same_scale = share_a_scale(frames[0].stage, frames[1].stage)
        if other is not self._uploaded:
            grid_stage = state.frame.stage if same_scale else other.stage
            self._other.overrides["u_cell"] = grid_cell(grid_stage)
            self._other.upload(other)
            self._uploaded = other
        for framing, frame in zip(self._framings, frames, strict=True):
            framing.follow(frame, seconds)
        sizes = [framing.camera.height_at_target for framing in self._framings]
        lead_size, other_size = sizes[self._lead], sizes[1 - self._lead]
        self._orbit.stand_back = max(sizes) / lead_size if same_scale else 1.0
        self._other_scale = 1.0 if same_scale else other_size / lead_size

    def lead_view(self, camera: Camera) -> View:
        """The view of the state's own frame."""
        return self._view(self._lead, camera, 0)

    def draw(self, camera: Camera, side: int, target: Target) -> None:
        """Paint all that one eye sees."""
        target.use()
        target.framebuffer.clear(alpha=0.0 if target.transparent else 1.0)
        for index, pane in enumerate(self._state.panes):
            renderer = self._presenter.renderer if index == self._lead else self._other
            renderer.draw(self._view(index, camera, side), target, pane.lag)

    def _view(self, index: int, camera: Camera, side: int) -> View:
        if index != self._lead:
            camera = self._other_camera(camera)
        view = camera.view(self.viewports[index], side)
        return view.widened(self._covered) if view.viewport[0] == self._covered else view

    def _other_camera(self, camera: Camera) -> Camera:
        """The lead's camera, moved to the other flock. One in another plane keeps its own angle."""
        ours = self._framings[self._lead].camera
        theirs = self._framings[1 - self._lead].camera
        target = theirs.target + (camera.target - ours.target) * self._other_scale
        back = (camera.eye - camera.target) * self._other_scale
        up = np.array(camera.up, float)
        if len({pane.frame.stage.plane for pane in self._state.panes}) > 1:
            tilt = _elevation(theirs) - _elevation(ours)
            tilt = min(tilt, math.pi / 2 - _elevation(camera))
            axis = unit(np.cross(back, up))  # at right angles to both
            back = back * math.cos(tilt) + np.cross(axis, back) * math.sin(tilt)
            up = up * math.cos(tilt) + np.cross(axis, up) * math.sin(tilt)
        return replace(camera, eye=target + back, target=target, up=up)


def _elevation(camera: Camera) -> float:
    x, y, z = camera.eye - camera.target
    return math.atan2(y, math.hypot(x, z))
