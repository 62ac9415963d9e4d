"""From a frame to a finished picture: upload, stereo and multisample resolve, for every display."""

from collections.abc import Callable
from typing import get_args

import moderngl

from orndroids.base.frame import Frame
from orndroids.base.look import StereoMode
from orndroids.render.gl.context import default_samples
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.gl.target import Target
from orndroids.render.renderer import Renderer

Paint = Callable[[int, Target], None]
"""Draws all that one eye sees. The side is -1 for the left eye, 1 for the right and 0 for mono."""


class Presenter(GLResources):
    """Call `upload`, then `draw`, and then `present` the picture or read it from `target`.

    With `samples` of None, the multisampling suits the driver, the picture's size and the flock's.
    The left eye is red, on the left, on top, or on the top row and every second one below.
    """

    def __init__(
        self,
        ctx: moderngl.Context,
        stereo: StereoMode | None = None,
        samples: int | None = None,
        live: bool = True,
        transparent: bool = False,
    ) -> None:
        super().__init__(ctx)
        self.stereo = stereo
        self._live, self._transparent = live, transparent
        self.renderer = self.another_renderer()
        self.target = self.own(Target(ctx, (1, 1), 0, transparent))
        self._samples = samples
        eye_samples = default_samples(ctx) if samples is None else samples
        self._eyes: list[Target] = []
        self._compose: moderngl.VertexArray | None = None
        if stereo:
            self._eyes = [self.own(Target(ctx, (1, 1), eye_samples, transparent)) for _ in range(2)]
            self._compose = self.whole_picture("post/stereo.frag")
        self._frame: Frame | None = None
        self._drawn: object = None

    def another_renderer(self) -> Renderer:
        """A new renderer with this presenter's settings, such as for a second flock."""
        return self.own(Renderer(self.ctx, self._live, self._transparent))

    @property
    def eye_size(self) -> tuple[int, int]:
        """One eye's part of the picture, in pixels."""
        width, height = self.target.size
        if self.stereo == "side-by-side":
            return (width + 1) // 2, height
        if self.stereo == "top-bottom":
            return width, (height + 1) // 2
        return width, height

    def upload(self, frame: Frame) -> None:
        """Send a frame to the GPU, unless it is there already."""
        if frame is not self._frame:
            self.renderer.upload(frame)
            self._frame = frame

    def resize(self, size: tuple[int, int]) -> None:
        """Make the picture this many pixels wide and high."""
        samples = 0 if self.stereo else self._samples
        if samples is None:
            samples = default_samples(self.ctx, size, len(self._frame.id) if self._frame else 0)
        self.target.resize(size, samples)

    def draw(self, paint: Paint, swap_eyes: bool = False, key: object = None) -> None:
        """Paint the picture, unless the frame and the views' `key` are as they last were."""
        wanted = self._frame, self.target.size, swap_eyes, key
        if key is not None and wanted == self._drawn:
            return
        self._drawn = wanted
        if not self._compose:
            paint(0, self.target)
            return
        sides = (1, -1) if swap_eyes else (-1, 1)
        for side, eye in zip(sides, self._eyes, strict=True):
            eye.resize(self.eye_size)
            paint(side, eye)
        for unit, eye in enumerate(self._eyes):
            eye.texture.use(unit)
        self.target.use()  # For quad-buffer it gets the left eye, which screenshots then show.
        self.ctx.enable_only(moderngl.NOTHING)
        layout, top = get_args(StereoMode).index(self.stereo), self.target.size[1] - 1
        set_uniforms(self._compose.program, u_right=1, u_layout=layout, u_top_row=top)
        self._compose.render()

    def present(self, back_buffer: Callable[..., moderngl.Framebuffer]) -> None:
        """Copy the picture to a window. What is drawn there afterwards goes to both eyes."""
        if self.stereo == "quad-buffer":
            self._eyes[0].present(lambda: back_buffer("left"))
            self._eyes[1].present(lambda: back_buffer("right"))
            back_buffer("both")
        else:
            self.target.present(back_buffer)
