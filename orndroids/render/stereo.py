"""Two eyes' pictures, put together in the way that a display wants them."""

from collections.abc import Callable
from typing import get_args

import moderngl

from orndroids.core.look import StereoMode
from orndroids.render.resources import GLResources, set_uniforms
from orndroids.render.target import Target


def eye_size(mode: StereoMode | None, size: tuple[int, int]) -> tuple[int, int]:
    """How much of a picture each eye has."""
    width, height = size
    return (
        (width + 1) // 2 if mode == "side-by-side" else width,
        (height + 1) // 2 if mode == "top-bottom" else height,
    )


class Stereo(GLResources):
    """The left eye is red, on the left, on top, or on the top row and every second one below."""

    def __init__(self, ctx: moderngl.Context, mode: StereoMode, samples: int = 0) -> None:
        super().__init__(ctx)
        self.mode = mode
        self.left, self.right = (self.own(Target(ctx, (1, 1), samples)) for _ in range(2))
        self._compose = self.whole_picture("stereo.frag")

    def draw(self, target: Target, paint: Callable[[int, Target], None], swap: bool) -> None:
        """Fill `target`. `paint(side, picture)` draws the eye on side -1 or 1.

        For quad-buffer `target` gets the left eye alone: present `left` and `right` to the window.
        """
        eyes = self.left, self.right
        for side, eye in zip((1, -1) if swap else (-1, 1), eyes, strict=True):
            eye.resize(eye_size(self.mode, target.size))
            paint(side, eye)
        for unit, eye in enumerate(eyes):
            eye.texture.use(unit)
        target.use()
        self.ctx.enable_only(moderngl.NOTHING)
        layout = get_args(StereoMode).index(self.mode)
        set_uniforms(
            self._compose.program, u_right=1, u_layout=layout, u_top_row=target.size[1] - 1
        )
        self._compose.render()
