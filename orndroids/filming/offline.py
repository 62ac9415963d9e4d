"""Offline rendering: a Player's frames, through a camera or a panorama, into a file."""

import importlib.util
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import moderngl
from PIL import Image

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.frame import Frame
from orndroids.base.prompts import without_prompts
from orndroids.filming.blur import SHUTTER, Exposure
from orndroids.filming.shot import Shot
from orndroids.formats.pictures.clips import open_clip, save_picture
from orndroids.render import CameraRig, Presenter, Target, headless_context
from orndroids.render.camera.cuts import is_cut
from orndroids.render.camera.ground import GroundController
from orndroids.render.camera.rig import as_shown
from orndroids.render.panorama import Panorama
from orndroids.rooms.cube.navigator import Navigator
from orndroids.rooms.cube.painter import WallPainter
from orndroids.rooms.cube.signs import Signwriter
from orndroids.rooms.cube.unfolding import Unfolded
from orndroids.viewer.annotations import add_labels, annotate
from orndroids.viewer.desktop import Panes
from orndroids.viewer.player.player import Player, PlayerState

if TYPE_CHECKING:
    from orndroids.viewer.panel.offscreen import OffscreenMarks


_RUN_UP = 60  # frames that are seen, but not drawn, before the first picture, for its trails
_SAMPLES = 8  # a pixel. A Target takes fewer where they would need too much memory.


class OfflineRenderer:
    """Draws one shot. The "cube" projection needs the `navigator` of the walls to unfold."""

    def __init__(
        self, ctx: moderngl.Context, shot: Shot, navigator: Navigator | None = None
    ) -> None:
        self._shot, self._navigator = shot, navigator
        self._presenter = Presenter(
            ctx, shot.stereo, _SAMPLES, live=False, transparent=shot.transparent
        )
        self._presenter.resize(shot.size)
        renderer = self._presenter.renderer
        self._orbit = GroundController(self._presenter.eye_size)
        self._cameras = CameraRig(navigator or self._orbit, shot.camera)
        self._shown = math.inf  # The time of the last frame. So none has passed at the first.
        self._panes: Panes | None = None
        self._unfolded = Unfolded(navigator.layout) if navigator else None
        self._painter = WallPainter(renderer, navigator.layout) if navigator else None
        self._signwriter = Signwriter(navigator.layout) if navigator else None
        kind = shot.projection
        self._panorama = None if kind in ("perspective", "cube") else Panorama(ctx, kind, shot.dome)
        self._marks = None if shot.inspect is None else _open_marks(ctx)
        if self._marks and shot.camera != "eyes":
            renderer.overlay = self._marks.draw

    def write(
        self, player: Player, start: float, advance: Callable[[int], None] = lambda _: None
    ) -> None:
        """Write the shot's file from a simulated time on, calling `advance(1)` for each frame."""
        shot = self._shot
        if shot.frames is None:
            save_picture(next(self.pictures(player, start)), shot.path)
            return
        with open_clip(shot.path, shot.size, shot.fps, shot.transparent, shot.spherical) as clip:
            for picture in self.pictures(player, start):
                clip.write(picture)
                advance(1)

    def pictures(self, player: Player, start: float) -> Iterator[Image.Image]:
        """The shot's pictures, one at a time."""
        shot, trails = self._shot, player.state.frame.stage.look.trails
        if player.state.panes:
            self._panes = Panes(self._presenter, self._orbit)
        if self._marks:
            player.watch(shot.inspect)
            player.advance(0)

        for step in range(-_RUN_UP if trails else 0, 0):
            self._run_to(player, start + step * trails / _RUN_UP)
        for index in range(shot.frames or 1):
            state = self._run_to(player, start + index / shot.fps)
            if index == 0 and self._marks:
                _check_inspected(state)
            picture = self._draw(state)
            if shot.motion_blur:
                later = [start + (index + part) / shot.fps for part in SHUTTER[1:]]
                picture = self._blurred(picture, player, later)
            self._annotate(picture, state)
            yield picture

    def release(self) -> None:
        """Free what does not go with the OpenGL context."""
        if self._marks:
            self._marks.release()

    def _run_to(self, player: Player, time: float) -> PlayerState:
        """Go on to a time, upload its frame, and move the cameras."""
        player.run_to(time)
        state, shot = player.state, self._shot
        shown = state.frame.time - state.lag
        seconds, self._shown = max(shown - self._shown, 0), shown
        self._presenter.upload(state.frame)
        if self._navigator:
            self._navigator.room = state.room
        if self._panes:
            self._panes.follow(state, seconds)
        self._cameras.update(
            state.frame, seconds, state.lag, shot.inspect if self._marks else shot.orn
        )
        if self._marks:
            self._marks.follow(state, seconds)
        if self._panorama:
            camera = None if self._cameras.mode == "orbit" else self._cameras.camera
            self._panorama.follow(as_shown(state.frame, state.lag), seconds, camera)
        return state

    def _draw(self, state: PlayerState) -> Image.Image:
        self._presenter.draw(partial(self._paint, state.frame, state.lag), self._shot.swap_eyes)
        return self._presenter.target.read()

    def _blurred(self, picture: Image.Image, player: Player, later: list[float]) -> Image.Image:
        """The mean of the present picture and those at some later times, up to any cut."""
        exposure = Exposure(picture)
        for time in later:
            frame, camera = player.state.frame, self._cameras.camera
            state = self._run_to(player, time)
            if is_cut(frame, state.frame, camera, self._cameras.camera):
                break
            exposure.add(self._draw(state))
        return exposure.picture()

    def _annotate(self, picture: Image.Image, state: PlayerState) -> None:
        shot = self._shot
        # On a dome or one eye's half, text would be out of place. Walls have their sign.
        if shot.projection == "perspective" and not shot.stereo:
            frame = replace(state.frame, captions=without_prompts(state.frame.captions))
            annotate(picture, frame, self._presenter.renderer)
            if self._panes:
                labels = ("\n".join(without_prompts(pane.lines)) for pane in state.panes)
                add_labels(picture, dict(zip(self._panes.viewports, labels, strict=True)))

    def _paint(self, frame: Frame, lag: float, side: int, target: Target) -> None:
        renderer, camera = self._presenter.renderer, self._cameras.camera
        if self._navigator and self._unfolded and self._painter and self._signwriter:
            packet = self._navigator.packet(frame, camera, lag)
            sign = self._signwriter.sign(without_prompts(frame.captions), {}, packet.head)
            self._unfolded.draw(self._painter, target, replace(packet, sign=sign), side)
        elif self._panes:
            self._panes.draw(camera, side, target)
        elif self._panorama:
            self._panorama.draw(renderer, target, side, lag)
        else:
            renderer.draw(camera.view(target.viewport, side), target, lag)


@contextmanager
def open_renderer(shot: Shot, navigator: Navigator | None = None) -> Iterator[OfflineRenderer]:
    """An offline renderer in an OpenGL context of its own, which is freed when the block ends."""
    with headless_context() as ctx:
        renderer = OfflineRenderer(ctx, shot, navigator)
        try:
            yield renderer
        finally:
            renderer.release()


def _open_marks(ctx: moderngl.Context) -> "OffscreenMarks":
    if not importlib.util.find_spec("slimgui"):
        raise OrndroidsError("--inspect needs the panel's library. Run: pip install slimgui")
    from orndroids.viewer.panel.offscreen import OffscreenMarks

    return OffscreenMarks(ctx)


def _check_inspected(state: PlayerState) -> None:
    ids = state.frame.id
    if state.watched not in ids:
        known = f"Ids then run from {ids.min()} to {ids.max()}." if len(ids) else "There are none."
        raise InputError(f"--inspect: the first picture has no Orn {state.watched}. {known}")
    if not state.scene:
        logging.getLogger("orndroids").warning(
            "A recording holds no forces or radii, so --inspect only rings the Orn."
        )
