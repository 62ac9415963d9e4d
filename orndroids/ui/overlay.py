"""Flat, textured triangles over the picture, for the panel and the notices alike."""

import moderngl
import numpy as np

from orndroids.core.assets import SHADERS
from orndroids.render.resources import OVER

VERTEX = np.dtype([("place", "f4", 2), ("texel", "f4", 2), ("tint", "u1", 4)])
Box = tuple[float, float, float, float]  # left, top, right, bottom, in points


class Overlay:
    """`begin` on a framebuffer, `load` and `draw` any number of times, then `end`."""

    def __init__(self, ctx: moderngl.Context, index_bytes: int = 4) -> None:
        self.ctx = ctx
        self._program = ctx.program(
            vertex_shader=(SHADERS / "overlay.vert").read_text(encoding="utf-8"),
            fragment_shader=(SHADERS / "overlay.frag").read_text(encoding="utf-8"),
        )
        self._vertices = ctx.buffer(reserve=VERTEX.itemsize, dynamic=True)
        self._indices = ctx.buffer(reserve=index_bytes, dynamic=True)
        self._mesh = ctx.vertex_array(
            self._program,
            [(self._vertices, "2f 2f 4f1", "place", "texel", "tint")],
            self._indices,
            index_bytes,
        )

    def begin(self, screen: moderngl.Framebuffer, scale: float) -> None:
        """Get ready to draw over the whole of the screen's viewport."""
        self._screen, self._scale = screen, scale
        _, _, width, self._height = screen.viewport
        self._program["window_size"] = (width / scale, self._height / scale)
        self.ctx.enable_only(moderngl.BLEND)
        self.ctx.blend_func = OVER

    def load(self, vertices: bytes, indices: bytes) -> None:
        """Replace the triangles."""
        for buffer, data in ((self._vertices, vertices), (self._indices, indices)):
            buffer.orphan(len(data))
            buffer.write(data)

    def draw(self, texture: moderngl.Texture, first: int, count: int, clip: Box) -> None:
        """Draw `count` of the loaded indices."""
        left, top, right, bottom = (round(edge * self._scale) for edge in clip)
        if right > left and bottom > top:
            self._screen.scissor = (left, self._height - bottom, right - left, bottom - top)
            texture.use(0)
            self._mesh.render(moderngl.TRIANGLES, count, first)

    def end(self) -> None:
        """Undo what `begin` and `draw` changed."""
        self._screen.scissor = self._screen.viewport
        self.ctx.disable(moderngl.BLEND)
