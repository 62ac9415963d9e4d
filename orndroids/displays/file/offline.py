"""Offline rendering: a Player, through a projection, into a file."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

import moderngl
from PIL import Image

from orndroids.core.frame import Frame
from orndroids.core.look import CameraMode
from orndroids.displays.file.legend import add_legend
from orndroids.displays.file.shot import Shot
from orndroids.media import open_recording, save_picture
from orndroids.playback.player import Player
from orndroids.render import CameraRig, Presenter, Renderer, Target, headless_context
from orndroids.render.colours import legend
from orndroids.render.panorama import Panorama

_RUN_UP = 64  # frames seen before the first picture, so that it has trails
_MAX_SAMPLED_PIXELS = 4096 * 4096  # Larger pictures are smooth enough, and samples cost gigabytes.


class Projection(Protocol):
    """How the world is laid on a picture, and where it is seen from."""

    def follow(self, frame: Frame, seconds: float, lag: float = 0.0) -> None:
        """Move with the flock, `seconds` after the last call."""

    def draw(self, renderer: Renderer, target: Target, side: int = 0, lag: float = 0.0) -> None:
        """Fill `target` as one eye sees it."""


class Perspective(Projection):
    """One of the viewer's cameras."""

    def __init__(self, mode: CameraMode) -> None:
        self._cameras = CameraRig(mode=mode)

    def follow(self, frame: Frame, seconds: float, lag: float = 0.0) -> None:
        self._cameras.update(frame, seconds, lag)

    def draw(self, renderer: Renderer, target: Target, side: int = 0, lag: float = 0.0) -> None:
        renderer.draw(self._cameras.camera.view(target.viewport, side), target, lag)


class OfflineRenderer:
    """Draws one shot. For the "cube" projection, give the room's unfolded `walls`."""

    def __init__(self, ctx: moderngl.Context, shot: Shot, walls: Projection | None = None) -> None:
        self._shot = shot
        samples = 8 if shot.size[0] * shot.size[1] <= _MAX_SAMPLED_PIXELS else 0
        self._presenter = Presenter(ctx, shot.stereo, samples, live=False)
        self._presenter.resize(shot.size)
        self._projection = walls or Perspective(shot.camera)
        if shot.projection != "perspective" and shot.projection != "cube":
            self._projection = Panorama(ctx, shot.projection)

    def write(
        self, player: Player, start: float, advance: Callable[[int], None] = lambda _: None
    ) -> None:
        """Write the shot's file from a simulated time on, calling `advance(1)` for each frame."""
        shot = self._shot
        if shot.frames is None:
            save_picture(next(self.pictures(player, start)), shot.path)
            return
        with open_recording(shot.path, shot.size, shot.fps) as clip:
            for picture in self.pictures(player, start):
                clip.write(picture)
                advance(1)

    def pictures(self, player: Player, start: float) -> Iterator[Image.Image]:
        """The shot's pictures, one at a time."""
        shot, presenter, look = self._shot, self._presenter, player.state.frame.stage.look
        # On a dome, a wall or one eye's half, a card would be out of place.
        flat = shot.projection == "perspective" and not shot.stereo
        labelled = flat and look.legend and look.colour_by != "tribe"

        def paint(side: int, target: Target) -> None:
            self._projection.draw(presenter.renderer, target, side, player.state.lag)

        last = math.inf  # the time that the picture last showed
        for index in range(-_RUN_UP if look.trails else 0, shot.frames or 1):
            time = start + index * (look.trails / _RUN_UP if index < 0 else 1 / shot.fps)
            player.run_to(time)
            frame, lag = player.state.frame, player.state.lag
            shown = frame.time - lag
            presenter.upload(frame)
            self._projection.follow(frame, max(shown - last, 0), lag)
            last = shown
            if index >= 0:
                presenter.draw(paint, shot.swap_eyes)
                picture = presenter.target.read()
                if labelled:
                    add_legend(picture, legend(frame))
                yield picture


@contextmanager
def open_renderer(shot: Shot, walls: Projection | None = None) -> Iterator[OfflineRenderer]:
    """An offline renderer in an OpenGL context of its own, which is freed when the block ends."""
    with headless_context() as ctx:
        yield OfflineRenderer(ctx, shot, walls)
