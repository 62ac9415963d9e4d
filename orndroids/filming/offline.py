"""Offline rendering: a Player's frames, through a camera or a panorama, into a file."""

import importlib.util
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import moderngl
from PIL import Image

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.frame import Frame
from orndroids.filming.shot import Shot
from orndroids.formats.pictures.clips import open_recording, save_picture
from orndroids.render import CameraRig, Presenter, Target, headless_context
from orndroids.render.camera.ground import GroundController
from orndroids.render.camera.rig import as_shown
from orndroids.render.panorama import Panorama
from orndroids.rooms.cube.navigator import Navigator
from orndroids.rooms.cube.painter import WallPainter
from orndroids.rooms.cube.unfolding import Unfolded
from orndroids.viewer.annotations import add_labels, annotate
from orndroids.viewer.desktop import Panes
from orndroids.viewer.player.player import Player, PlayerState

if TYPE_CHECKING:
    from orndroids.viewer.panel.offscreen import OffscreenMarks


_RUN_UP = 60  # frames seen before the first picture, so that it has trails
_MAX_SAMPLED_PIXELS = 4096 * 4096  # Larger pictures are smooth enough, and samples cost gigabytes.


class OfflineRenderer:
    """Draws one shot. For the "cube" projection, give the `room` whose walls are unfolded."""

    def __init__(self, ctx: moderngl.Context, shot: Shot, room: Navigator | None = None) -> None:
        self._shot, self._room = shot, room
        samples = 8 if shot.size[0] * shot.size[1] <= _MAX_SAMPLED_PIXELS else 0
        self._presenter = Presenter(
            ctx, shot.stereo, samples, live=False, transparent=shot.transparent
        )
        self._presenter.resize(shot.size)
        self._orbit = GroundController(self._presenter.eye_size)
        self._cameras = CameraRig(room or self._orbit, shot.camera)
        self._panes: Panes | None = None
        self._unfolded = Unfolded(room.layout) if room else None
        self._painter = WallPainter(self._presenter.renderer, room.layout) if room else None
        kind = shot.projection
        self._panorama = None if kind in ("perspective", "cube") else Panorama(ctx, kind, shot.dome)
        self.marks = None if shot.inspect is None else _open_marks(ctx)
        if self.marks and shot.camera != "eyes":
            self._presenter.renderer.overlay = self.marks.draw

    def write(
        self, player: Player, start: float, advance: Callable[[int], None] = lambda _: None
    ) -> None:
        """Write the shot's file from a simulated time on, calling `advance(1)` for each frame."""
        shot = self._shot
        if shot.frames is None:
            save_picture(next(self.pictures(player, start)), shot.path)
            return
        with open_recording(
            shot.path, shot.size, shot.fps, shot.transparent, shot.spherical
        ) as clip:
            for picture in self.pictures(player, start):
                clip.write(picture)
                advance(1)

    def pictures(self, player: Player, start: float) -> Iterator[Image.Image]:
        """The shot's pictures, one at a time."""
        shot, presenter, look = self._shot, self._presenter, player.state.frame.stage.look
        # On a dome, a wall or one eye's half, a card would be out of place.
        flat = shot.projection == "perspective" and not shot.stereo
        last = math.inf  # the time that the picture last showed
        if player.state.panes:
            self._panes = Panes(presenter, self._orbit)
        if self.marks:
            player.watch(shot.inspect)
            player.advance(0)
        for index in range(-_RUN_UP if look.trails else 0, shot.frames or 1):
            time = start + index * (look.trails / _RUN_UP if index < 0 else 1 / shot.fps)
            player.run_to(time)
            frame, lag = player.state.frame, player.state.lag
            shown = frame.time - lag
            presenter.upload(frame)
            if self._room:
                self._room.room = player.state.room
            if self._panes:
                self._panes.follow(player.state, max(shown - last, 0))
            self._cameras.update(frame, max(shown - last, 0), lag, shot.inspect)
            if self.marks:
                self.marks.follow(player.state, max(shown - last, 0))
                if index == 0:
                    _check_inspected(player.state)
            if self._panorama:
                camera = None if self._cameras.mode == "orbit" else self._cameras.camera
                self._panorama.follow(as_shown(frame, lag), max(shown - last, 0), camera)
            last = shown
            if index >= 0:
                presenter.draw(partial(self._paint, frame, lag), shot.swap_eyes)
                picture = presenter.target.read()
                if flat:
                    annotate(picture, frame, presenter.renderer)
                if flat and self._panes:
                    labels = (pane.label for pane in player.state.panes)
                    add_labels(picture, dict(zip(self._panes.viewports, labels, strict=True)))
                yield picture

    def _paint(self, frame: Frame, lag: float, side: int, target: Target) -> None:
        renderer, camera = self._presenter.renderer, self._cameras.camera
        if self._room and self._unfolded and self._painter:
            self._unfolded.draw(self._painter, target, self._room.packet(frame, camera, lag), side)
        elif self._panes:
            self._panes.draw(camera, side, target)
        elif self._panorama:
            self._panorama.draw(renderer, target, side, lag)
        else:
            renderer.draw(camera.view(target.viewport, side), target, lag)


@contextmanager
def open_renderer(shot: Shot, room: Navigator | None = None) -> Iterator[OfflineRenderer]:
    """An offline renderer in an OpenGL context of its own, which is freed when the block ends."""
    with headless_context() as ctx:
        renderer = OfflineRenderer(ctx, shot, room)
        try:
            yield renderer
        finally:
            if renderer.marks:
                renderer.marks.release()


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
