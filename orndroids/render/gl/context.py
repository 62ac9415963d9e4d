"""Creating an OpenGL context with no display, and asking what a context can do."""

import ctypes
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import moderngl

from orndroids.base.errors import OrndroidsError

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render", "gdi generic")


def no_opengl(cause: object) -> OrndroidsError:
    """The one message for a machine that cannot draw, with its fix."""
    fix = "Update the graphics driver."
    if sys.platform == "linux":
        fix = "On Debian or Ubuntu, run: sudo apt install libgl1 libegl1 libgl1-mesa-dri"
    return OrndroidsError(
        f"OpenGL 3.3 is not available ({cause}).\n{fix}\n`orndroids run` needs no OpenGL."
    )


@contextmanager
def driver_errors() -> Iterator[None]:
    """Raise a driver's refusal, of a shader or of memory, as an error with its fix."""
    try:
        yield
    except moderngl.Error as error:
        raise OrndroidsError(
            f"the graphics driver could not draw: {str(error).strip()}\n"
            "Update the driver. If the picture is large, try a smaller one."
        ) from error


@contextmanager
def headless_context() -> Iterator[moderngl.Context]:
    """An OpenGL 3.3 context with no window, current until the block ends."""
    ctx = _create()
    try:
        # It is unbound on the way out: a window opened later would die otherwise.
        with ctx, driver_errors():
            yield ctx
    finally:
        ctx.release()


def _create() -> moderngl.Context:
    """A context on the first GPU that EGL offers, else in its software, else the system's own."""
    failures: list[Exception] = []
    software = None
    for index in range(egl_device_count()):
        ctx = _try_to_create(failures, backend="egl", device_index=index)
        if ctx is None:
            continue
        if not is_software(ctx):
            if software:
                software.release()
            return ctx
        ctx.__exit__(None, None, None)  # Another vendor's context cannot always displace it.
        if software:
            ctx.release()
        else:
            software = ctx
    if software and failures:
        logging.getLogger("orndroids").warning(
            "A GPU would not start (%s), so drawing is in software. "
            "Check its driver, and that you may open /dev/dri.",
            failures[0],
        )
    ctx = software or _try_to_create(failures)
    if ctx is None:
        raise no_opengl(failures[0])
    return ctx


def _try_to_create(failures: list[Exception], **backend: Any) -> moderngl.Context | None:
    try:
        ctx = moderngl.create_context(require=330, standalone=True, **backend)
    except Exception as error:  # glcontext raises nothing narrower.
        failures.append(error)
        return None
    read_info(ctx)
    return ctx


def egl_device_count() -> int:
    """How many EGL devices to try. If none is listed it is 1, so that the try gives the reason."""
    if sys.platform != "linux":
        return 0
    if os.environ.get("GLCONTEXT_DEVICE_INDEX"):  # The user's choice overrides every index.
        return 1
    try:
        egl = ctypes.CDLL(os.environ.get("GLCONTEXT_LINUX_LIBEGL", "libEGL.so.1"))
    except OSError:
        return 1
    egl.eglGetProcAddress.restype = ctypes.c_void_p
    count = ctypes.c_int(0)
    if address := egl.eglGetProcAddress(b"eglQueryDevicesEXT"):
        signature = ctypes.CFUNCTYPE(ctypes.c_uint, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
        signature(address)(0, None, ctypes.byref(count))
    return max(count.value, 1)


def read_info(ctx: moderngl.Context) -> None:
    """Have a new context read `ctx.info`, which it keeps.

    moderngl asks for a limit that OpenGL 3.3 lacks. That error is cleared, so as not to hide ours.
    """
    _ = ctx.info, ctx.error


def is_software(ctx: moderngl.Context) -> bool:
    """Whether the processor, and not a GPU, does the drawing."""
    return any(name in ctx.info["GL_RENDERER"].lower() for name in _SOFTWARE)


def default_samples(
    ctx: moderngl.Context, size: tuple[int, int] | None = None, count: int = 0
) -> int:
    """Samples per pixel for a live picture of `count` Orns.

    Software can afford them only where it is known that both the picture and the flock are small.
    """
    small = size is not None and size[0] * size[1] <= 1280 * 800 and count <= 1000
    return min(8, ctx.max_samples) if small or not is_software(ctx) else 0


def largest_picture(ctx: moderngl.Context) -> int:
    """The most pixels along a side that this OpenGL can draw."""
    info = ctx.info
    sides = info["GL_MAX_TEXTURE_SIZE"], info["GL_MAX_RENDERBUFFER_SIZE"]
    return int(min(*sides, *info["GL_MAX_VIEWPORT_DIMS"]))
