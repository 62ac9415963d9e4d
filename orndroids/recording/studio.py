"""Filming with no display: footage through a lens into a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

import moderngl
import numpy as np
from PIL import Image

from orndroids.core.errors import InputError
from orndroids.core.frame import Frame
from orndroids.recording.footage import Footage
from orndroids.recording.legend import add_legend
from orndroids.recording.shot import Shot
from orndroids.recording.writers import open_recording, save_picture
from orndroids.render import Camera, Renderer, Target, headless_context
from orndroids.render.panorama import Panorama
from orndroids.render.programs import Owner
from orndroids.render.stereo import Stereo

_RUN_UP = 64  # frames seen before the first picture, so that it has trails
_MAX_SAMPLED_PIXELS = 4096 * 4096  # Larger pictures are smooth enough, and samples cost gigabytes.


class Lens(Protocol):
    """A projection, and where it is seen from."""

    def follow(self, frame: Frame, seconds: float) -> None:
        """Move with a new frame, `seconds` after the last."""

    def draw(self, renderer: Renderer, target: Target, side: int = 0, blend: float = 1.0) -> None:
        """Fill `target` as one eye sees it."""


class Perspective(Camera):
    """The viewer's own camera, as a lens."""

    def draw(self, renderer: Renderer, target: Target, side: int = 0, blend: float = 1.0) -> None:
        """Fill `target` as one eye sees it."""
        renderer.draw(self.pose.view(target.viewport, side), target, blend)


class Studio(Owner):
    """Everything that one shot needs from OpenGL. The unfolded walls bring their own `lens`."""

    def __init__(self, ctx: moderngl.Context, shot: Shot, lens: Lens | None = None) -> None:
        super().__init__(ctx)
        self._shot = shot
        samples = 8 if shot.size[0] * shot.size[1] <= _MAX_SAMPLED_PIXELS else 0
        self._target = self.own(Target(ctx, shot.size, 0 if shot.stereo else samples))
        self._stereo = shot.stereo and self.own(Stereo(ctx, shot.stereo, shot.swap_eyes, samples))
        self._renderer = self.own(Renderer(ctx, live=False))
        if lens is not None or shot.projection == "perspective":
            self._lens = lens or Perspective()
        elif shot.projection == "cube":
            raise InputError("the unfolded walls are drawn by: orndroids render --projection cube")
        else:
            self._lens = self.own(Panorama(ctx, shot.projection))
        self._times: list[float] = []  # of the last two frames

    def film(self, footage: Footage, advance: Callable[[int], None] = lambda _: None) -> None:
        """Write the shot's file, calling `advance(1)` after each frame."""
        shot = self._shot
        if shot.frames is None:
            save_picture(next(self.pictures(footage)), shot.path)
            return
        with open_recording(shot.path, shot.size, shot.fps) as clip:
            for picture in self.pictures(footage):
                clip.write(picture)
                advance(1)

    def pictures(self, footage: Footage) -> Iterator[Image.Image]:
        """The shot's pictures, one at a time."""
        shot, look = self._shot, footage.look
        # On a dome, a wall or one eye's half, a card would be out of place.
        flat = shot.projection == "perspective" and not shot.stereo
        labelled = flat and look.legend and look.colour_by != "tribe"
        if lifetime := look.trails:
            for time in np.linspace(footage.start - lifetime, footage.start, _RUN_UP):
                self._show(footage.at(time))
        for index in range(shot.frames or 1):
            time = footage.start + index / shot.fps
            self._show(footage.at(time))
            before, now = self._times[0], self._times[-1]
            picture = self._picture(1 - (now - time) / (now - before) if now > before else 1.0)
            if labelled:
                add_legend(picture, self._renderer.legend())
            yield picture

    def _show(self, frame: Frame) -> None:
        if self._times and frame.time == self._times[-1]:
            return
        self._times = [*self._times[-1:], frame.time]
        self._renderer.upload(frame)
        self._lens.follow(frame, frame.time - self._times[0])

    def _picture(self, blend: float) -> Image.Image:
        def paint(side: int, target: Target) -> None:
            self._lens.draw(self._renderer, target, side, min(max(blend, 0), 1))

        if self._stereo:
            self._stereo.draw(self._target, paint)
        else:
            paint(0, self._target)
        return self._target.read()


@contextmanager
def open_studio(shot: Shot, lens: Lens | None = None) -> Iterator[Studio]:
    """A studio in an OpenGL context of its own, which takes everything with it when it ends."""
    with headless_context() as ctx:
        yield Studio(ctx, shot, lens)
