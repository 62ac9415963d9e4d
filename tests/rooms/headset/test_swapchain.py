"""Handing pictures to a stand-in for pyopenxr, which holds us to the specification's order."""

import importlib.util
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import moderngl
import pytest

from orndroids.base.errors import OrndroidsError
from orndroids.render import Target
from orndroids.rooms.headset.link import HeadsetError

SIZE = 8, 6
GL_SRGB8_ALPHA8 = 0x8C43


class Images:
    """A runtime's swapchain. OpenGL may touch an image only between its wait and its release."""

    def __init__(self, ctx):
        self.textures = [ctx.texture(SIZE, 4) for _ in range(3)]
        self.shown = []  # the first pixel of each picture
        self._index, self._state = 1, "released"  # A runtime need not start at 0.

    def _advance(self, before, after):
        assert self._state == before, f"an image was {after} while it was {self._state}"
        self._state = after

    def enumerate(self, *_):
        return [SimpleNamespace(image=each.glo) for each in self.textures]

    def acquire(self, *_):
        self._advance("released", "acquired")
        self._index = (self._index + 1) % len(self.textures)
        return self._index

    def wait(self, *_):
        self._advance("acquired", "waited for")

    def release(self, *_):
        self._advance("waited for", "released")
        self.shown.append(tuple(self.textures[self._index].read()[:4]))

    def check(self, attachments):
        names = [each.glo for each in self.textures]
        for each in attachments or ():
            if isinstance(each, moderngl.Texture) and each.glo in names:
                assert self._state == "waited for", f"an image was used while {self._state}"
                assert names.index(each.glo) == self._index, "another image was used"


@pytest.fixture
def images(ctx, monkeypatch):
    images, attach, draw = Images(ctx), ctx.framebuffer, moderngl.VertexArray.render

    def checked_attach(colours, *others):
        images.check(colours)
        return attach(colours, *others)

    def checked_draw(*arguments):
        images.check(ctx.fbo.color_attachments)
        draw(*arguments)

    monkeypatch.setattr(ctx, "framebuffer", checked_attach)
    monkeypatch.setattr(moderngl.VertexArray, "render", checked_draw)
    return images


@pytest.fixture
def swapchain_of(ctx, monkeypatch):
    def make(images):
        xr = MagicMock(
            enumerate_swapchain_formats=lambda _: [GL_SRGB8_ALPHA8],
            enumerate_swapchain_images=images.enumerate,
            acquire_swapchain_image=images.acquire,
            wait_swapchain_image=images.wait,
            release_swapchain_image=images.release,
        )
        monkeypatch.setitem(sys.modules, "xr", xr)
        # A copy of the module, so that no other test gets the stand-in.
        spec = importlib.util.find_spec("orndroids.rooms.headset.openxr")
        graphics = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(graphics)
        return graphics.Swapchain(ctx, None, SIZE)

    return make


@pytest.mark.parametrize("samples", [0, 4])
def test_an_image_is_touched_only_while_it_is_ours(ctx, images, swapchain_of, samples):
    swapchain, picture = swapchain_of(images), Target(ctx, SIZE, samples)
    for red in 10, 20, 30, 40:
        picture.framebuffer.clear(red / 255, 0, 0)
        swapchain.fill(picture)
        images.check(ctx.fbo.color_attachments)
    assert images.shown == [(red, 0, 0, 255) for red in (10, 20, 30, 40)]


def test_an_image_that_opengl_refuses_ends_the_program_with_the_fix(ctx, images, swapchain_of):
    images.textures = [ctx.depth_texture(SIZE)]  # No driver draws colours into this.
    with pytest.raises(OrndroidsError, match=r"not complete.*card that drives the headset") as info:
        swapchain_of(images).fill(Target(ctx, SIZE))
    assert not isinstance(info.value, HeadsetError)  # That would be tried again for ever.
