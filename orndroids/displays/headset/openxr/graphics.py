"""Sharing a window's OpenGL context with the runtime, and handing it pictures."""

import ctypes
import sys
from typing import Any

import moderngl
import xr

from orndroids.core.errors import OrndroidsError
from orndroids.displays.headset.link import HeadsetError
from orndroids.render import Target

_SRGB_FORMATS = 0x8C43, 0x8C41  # GL_SRGB8_ALPHA8 and GL_SRGB8


def graphics_binding() -> Any:
    """The current OpenGL context, as OpenXR describes one."""
    if sys.platform == "win32":
        from OpenGL import WGL

        return xr.GraphicsBindingOpenGLWin32KHR(WGL.wglGetCurrentDC(), WGL.wglGetCurrentContext())

    from OpenGL import GLX

    display, context = GLX.glXGetCurrentDisplay(), GLX.glXGetCurrentContext()
    if not context:
        raise HeadsetError("a headset needs its window on X11 or XWayland. Set DISPLAY.")
    number, screen, visual, count = (ctypes.c_int() for _ in range(4))
    GLX.glXQueryContext(display, context, GLX.GLX_FBCONFIG_ID, number)
    GLX.glXQueryContext(display, context, GLX.GLX_SCREEN, screen)
    wanted = (ctypes.c_int * 3)(GLX.GLX_FBCONFIG_ID, number.value, 0)
    config = GLX.glXChooseFBConfig(display, screen.value, wanted, count)[0]
    GLX.glXGetFBConfigAttrib(display, config, GLX.GLX_VISUAL_ID, visual)
    drawable = GLX.glXGetCurrentDrawable()
    return xr.GraphicsBindingOpenGLXlibKHR(display, visual.value, config, drawable, context)


class Swapchain:
    """The images that one eye's pictures take turns in.

    Our pictures are in sRGB already, and OpenGL converts nothing unless asked. So the bytes are
    copied as they are, into a format that tells the runtime what they mean.
    """

    def __init__(self, ctx: moderngl.Context, session: xr.Session, size: tuple[int, int]) -> None:
        self._ctx = ctx
        offered = list(xr.enumerate_swapchain_formats(session))
        if not (formats := [each for each in _SRGB_FORMATS if each in offered]):
            raise HeadsetError("it takes no sRGB pictures")
        info = xr.SwapchainCreateInfo(
            usage_flags=xr.SwapchainUsageFlags.COLOR_ATTACHMENT_BIT
            | xr.SwapchainUsageFlags.SAMPLED_BIT,
            format=formats[0],
            sample_count=1,
            width=size[0],
            height=size[1],
            face_count=1,
            array_size=1,
            mip_count=1,
        )
        self._handle = xr.create_swapchain(session, info)
        self.whole = xr.SwapchainSubImage(self._handle, xr.Rect2Di(extent=xr.Extent2Di(*size)))
        images = xr.enumerate_swapchain_images(self._handle, xr.SwapchainImageOpenGLKHR)
        # The textures are the runtime's to free.
        self._images = [ctx.external_texture(each.image, size, 4, 0, "f1") for each in images]

    def fill(self, picture: Target) -> None:
        """Copy a picture into the next image."""
        index = xr.acquire_swapchain_image(self._handle, xr.SwapchainImageAcquireInfo())
        xr.wait_swapchain_image(self._handle, xr.SwapchainImageWaitInfo(xr.INFINITE_DURATION))
        # An image is ours only from here until its release. At other times it may have no storage.
        try:
            framebuffer = self._ctx.framebuffer([self._images[index]])
        except moderngl.Error as error:
            # No HeadsetError, since a new session would fail in the same way.
            raise OrndroidsError(
                f"OpenGL cannot draw into the headset's pictures ({error}). "
                "Run Orndroids on the graphics card that drives the headset."
            ) from error
        picture.present(lambda: framebuffer)
        picture.use()  # moderngl would go on binding the image, even once it is freed.
        framebuffer.release()
        xr.release_swapchain_image(self._handle, xr.SwapchainImageReleaseInfo())
