"""Darkening a view to its frame's brightness."""

from functools import cached_property

import moderngl

from orndroids.core.frame import Frame
from orndroids.render.resources import OVER, GLResources, set_uniforms


class Fade(GLResources):
    """The brightness is interpolated between frames, as the Orns are."""

    _before = _now = 1.0

    @cached_property
    def _cover(self) -> moderngl.VertexArray:
        return self.whole_picture("fade.frag")

    def upload(self, frame: Frame) -> None:
        """Take the next frame's brightness."""
        self._before, self._now = self._now, frame.brightness

    def draw(self, lag: float) -> None:
        """Darken the viewport. `lag` is the share of the way back to the frame before."""
        if (brightness := self._now + (self._before - self._now) * lag) < 1:
            self.ctx.enable_only(moderngl.BLEND)
            self.ctx.blend_func = OVER
            set_uniforms(self._cover.program, u_brightness=brightness)
            self._cover.render()
