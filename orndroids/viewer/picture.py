"""The flock's picture, plain or in stereo, with nothing written over it."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from orndroids.core.frame import Frame
from orndroids.core.look import StereoMode
from orndroids.render import Pose, Renderer, Target, default_samples
from orndroids.render.stereo import Stereo, eye_size
from orndroids.render.view import Array
from orndroids.window import Window


class Picture:
    """Draws into a framebuffer of its own, which can be shown again or saved."""

    def __init__(self, window: Window, stereo: StereoMode | None, swap_eyes: bool) -> None:
        ctx = window.ctx
        self._window = window
        self.renderer = Renderer(ctx)
        self.stereo = Stereo(ctx, stereo, swap_eyes, default_samples(ctx)) if stereo else None
        self._mode = stereo
        self._target = Target(ctx, (1, 1))
        self._uploaded: Frame | None = None
        self._drawn: tuple[object, ...] = ()
        self._gap = 0.0  # Simulated seconds between the last two uploads.
        self.view = Pose(np.ones(3), np.zeros(3)).view(self._target.viewport)

    @property
    def split(self) -> bool:
        """Whether each eye has its own half of the window."""
        return self._mode in ("side-by-side", "top-bottom")

    @property
    def points_per_radian(self) -> float:
        """How large things look."""
        return self.view.pixels_per_radian / self._window.scale

    def draw(self, frame: Frame, lag: float, pose: Pose) -> None:
        """Draw the flock as it was `lag` seconds before the frame."""
        if frame is not self._uploaded:
            self._gap = frame.time - self._uploaded.time if self._uploaded else 0.0
            self.renderer.upload(frame)
            self._uploaded = frame
        blend = max(0.0, 1 - lag / self._gap) if self._gap > 0 else 1.0
        size = self._window.pixels
        samples = default_samples(self._window.ctx, size, len(frame.id))
        self._target.resize(size, 0 if self.stereo else samples)
        self.view = pose.view((0, 0, *eye_size(self._mode, self._target.size)))
        # A paused flock under a still camera need not be drawn again.
        wanted = frame, blend, size, self.view.matrix.tobytes(), self.stereo and self.stereo.swap
        if wanted == self._drawn:
            return
        self._drawn = wanted
        if self.stereo:
            self.stereo.draw(
                self._target,
                lambda side, eye: self.renderer.draw(pose.view(eye.viewport, side), eye, blend),
            )
        else:
            self.renderer.draw(self.view, self._target, blend)

    def present(self) -> None:
        """Show the last picture. What is drawn on the screen afterwards goes to both eyes."""
        if self.stereo and self._mode == "quad-buffer":
            self.stereo.left.present(self._window.screen("left"))
            self.stereo.right.present(self._window.screen("right"))
            self._window.screen("both")
        else:
            self._target.present(self._window.screen())

    def read(self) -> Image.Image:
        """The last picture, as an image."""
        return self._target.read()

    def pixel_at(self, x: float, y: float) -> Array:
        """The pixel of `view` under a place in the window, whichever eye's half that is in."""
        width, height = self.view.viewport[2:]
        scale = self._window.scale
        return np.array([x * scale % width, height - y * scale % height])

    def project(self, points: ArrayLike) -> Array:
        """Places in the window, and depths, of (..., 3) points in the world."""
        scale = self._window.scale
        flipped = self.view.project(points) * (1 / scale, -1 / scale, 1)
        flipped[..., 1] += self.view.viewport[3] / scale
        return flipped
