"""A window with the picture that is drawn for it."""

import numpy as np

from orndroids.core.frame import Frame
from orndroids.core.look import StereoMode
from orndroids.render import Presenter, View
from orndroids.render.view import Array
from orndroids.ui.window import CursorMove, Window


class Screen:
    """A window and its presenter. Closing the window frees all that was made for it."""

    def __init__(self, window: Window, stereo: StereoMode | None, samples: int | None) -> None:
        self.window, self.stereo = window, stereo
        self.presenter = Presenter(window.ctx, stereo, samples)
        self.split = stereo in ("side-by-side", "top-bottom")  # Each eye has half of the window.
        self.views: list[View] = []  # Of the last picture, from between the eyes.

    def begin(self, frame: Frame) -> bool:
        """Get ready to draw a frame. False if the window is minimised."""
        self.window.make_current()
        self.presenter.upload(frame)  # Even when minimised, so that trails match between walls.
        if not self.window.minimised:
            self.presenter.resize(self.window.pixels)
        return not self.window.minimised

    def present(self) -> None:
        """Put the last picture in the window's back buffer."""
        self.window.make_current()
        self.presenter.present(self.window.back_buffer)

    def view_at(self, place: CursorMove) -> tuple[View | None, Array]:
        """The view under a place in the window, in either eye's half, and the pixel there."""
        (width, height), scale = self.presenter.eye_size, self.window.scale
        pixel = np.array([place.x * scale % width, height - place.y * scale % height])
        for view in self.views:
            inside = pixel - view.viewport[:2]
            if (inside >= 0).all() and (inside <= view.viewport[2:]).all():
                return view, pixel
        return None, pixel
