"""A framebuffer of our own, which follows resizes and can always be read back."""

from collections.abc import Callable
from typing import Any

import moderngl
import numpy as np
from PIL import Image

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.frame import Viewport
from orndroids.render.gl.context import is_software, largest_picture
from orndroids.render.gl.resources import GLResources

SAMPLE_MEMORY = 512 * 2**20  # bytes for one picture's samples: enough for 8 at 3840x2160
_FEWEST_SAMPLES = 4  # Many drivers round any fewer up to this.


def samples_that_fit(size: tuple[int, int], wanted: int, transparent: bool = False) -> int:
    """The `wanted` samples per pixel, halved until they fit in SAMPLE_MEMORY, or else none."""
    colour_bytes = 8 if transparent else 4
    depth_bytes = 4
    most = SAMPLE_MEMORY // (size[0] * size[1] * (colour_bytes + depth_bytes))
    samples = wanted
    while samples > most:
        samples //= 2
    return samples if samples >= _FEWEST_SAMPLES else 0


class Target(GLResources):
    """A picture being drawn. Draw into `framebuffer`; then `present` or `read` it.

    A `transparent` one holds premultiplied colours, in 16 bits so that faint ones stay true.
    It has fewer `samples` than its `wanted_samples` where the driver or the memory allows no more.
    """

    def __init__(
        self,
        ctx: moderngl.Context,
        size: tuple[int, int],
        samples: int = 0,
        transparent: bool = False,
    ) -> None:
        super().__init__(ctx)
        self.size = 0, 0
        self.samples = 0
        self.transparent = transparent
        self.dtype = "nu2" if transparent else "f1"  # of a channel, as moderngl names it
        self.wanted_samples = samples
        self._storage = self.own(GLResources(ctx))
        self._defined = {"TRANSPARENT": 1} if transparent else {}
        self._copy = self.whole_picture("post/copy.frag", **self._defined)
        self.resize(size, samples)

    @property
    def viewport(self) -> Viewport:
        """The whole picture."""
        return (0, 0, *self.size)

    def resize(self, size: tuple[int, int], samples: int | None = None) -> None:
        """Take a new size or number of samples, losing the picture. The same ones cost nothing."""
        if samples is not None:
            self.wanted_samples = samples
        size = (max(size[0], 1), max(size[1], 1))
        offered = min(self.wanted_samples, self.ctx.max_samples)
        samples = samples_that_fit(size, offered, self.transparent)
        if (size, samples) == (self.size, self.samples):
            return
        limit = largest_picture(self.ctx)
        if max(size) > limit:
            raise InputError(
                f"a picture of {size[0]}x{size[1]} is too large: "
                f"this OpenGL stops at {limit} pixels a side."
            )
        old, self._storage = self._storage, self.own(GLResources(self.ctx))
        self.size, self.samples = (0, 0), samples
        try:
            self._allocate(size)
            self.framebuffer.use()  # moderngl would go on binding the old one, if it was in use.
        except moderngl.Error as error:
            raise OrndroidsError(
                f"OpenGL has no room for a picture of {size[0]}x{size[1]}. Try a smaller one."
            ) from error
        finally:
            self.free(old)
        self.size = size

    def _allocate(self, size: tuple[int, int]) -> None:
        ctx, own, dtype = self.ctx, self._storage.own, self.dtype
        self._texture = own(ctx.texture(size, 4, dtype=dtype))
        self._texture.repeat_x = self._texture.repeat_y = False
        depth = own(ctx.depth_renderbuffer(size, samples=self.samples))
        self._direct_resolve: tuple[moderngl.Texture, moderngl.VertexArray] | None = None
        if self.samples:
            software = is_software(ctx)  # There `present` saves a pass by reading the samples.
            make: Any = ctx.texture if software else ctx.renderbuffer
            colour = own(make(size, 4, samples=self.samples, dtype=dtype))
            if software:
                defined = self._defined | {"SAMPLES": self.samples}
                self._direct_resolve = (
                    colour,
                    self._storage.whole_picture("post/resolve.frag", **defined),
                )
            self.framebuffer = own(ctx.framebuffer([colour], depth))
            self._resolved = own(ctx.framebuffer([self._texture]))
        else:
            self.framebuffer = self._resolved = own(ctx.framebuffer([self._texture], depth))

    def use(self, viewport: Viewport | None = None) -> None:
        """Send what is drawn next to this picture, or to a part of it."""
        self.framebuffer.use()
        self.framebuffer.viewport = viewport or self.viewport

    def clear_depths(self, viewport: Viewport) -> None:
        """Clear the depth buffer in a part of the picture, and keep its colours."""
        x, y, width, height = viewport
        self.framebuffer.color_mask = (False,) * 4
        # A pixel more all round: Mesa's scissor is half a pixel out when multisampling.
        self.framebuffer.clear(viewport=(x - 1, y - 1, width + 2, height + 2))
        self.framebuffer.color_mask = (True,) * 4
        self.use(viewport)  # moderngl applies a colour mask only here.

    def _resolve(self) -> None:
        if self.samples:
            self.ctx.copy_framebuffer(self._resolved, self.framebuffer)

    @property
    def texture(self) -> moderngl.Texture:
        """The picture so far, with its samples resolved."""
        self._resolve()
        return self._texture

    def read(self) -> Image.Image:
        """The picture so far, in RGB, or if transparent in RGBA that is not premultiplied."""
        self._resolve()
        if self.transparent:
            deep = np.frombuffer(self._resolved.read(components=4, dtype="nu2"), np.uint16)
            straight = _unpremultiplied(deep.reshape(-1, 4))
            return Image.frombytes("RGBA", self.size, straight.tobytes(), "raw", "RGBA", 0, -1)
        pixels = self._resolved.read(components=4)
        return Image.frombytes("RGB", self.size, pixels, "raw", "RGBX", 0, -1)

    def present(self, destination: Callable[[], moderngl.Framebuffer]) -> None:
        """Stretch the picture over another framebuffer's viewport, such as a window's.

        `destination` is called again after the samples are resolved, which resets the draw buffer.
        """
        exact = destination().viewport[2:] == self.size
        if self._direct_resolve and exact:
            source, copy = self._direct_resolve
        else:
            source, copy = self.texture, self._copy
        source.use(0)
        destination().use()
        self.ctx.enable_only(moderngl.NOTHING)
        # Pixel for pixel there is nothing to blend, and in software blending takes 2 ms.
        if exact:
            self._texture.filter = moderngl.NEAREST, moderngl.NEAREST
        copy.render()
        self._texture.filter = moderngl.LINEAR, moderngl.LINEAR


def _unpremultiplied(pixels: np.ndarray) -> np.ndarray:
    """(N, 4) bytes from (N, 4) premultiplied 16-bit values."""
    straight = np.zeros(pixels.shape, np.uint8)
    shown = np.flatnonzero(pixels[:, 3] > 128)
    colours = pixels[shown] / np.float32(65535)
    colours[:, :3] /= colours[:, 3:]
    straight[shown] = 255 * colours.clip(0, 1) + 0.5
    return straight
