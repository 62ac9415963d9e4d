"""OpenGL with no display, and what kind of OpenGL it is."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import moderngl

from orndroids.core.errors import OrndroidsError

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
def headless_context() -> Iterator[moderngl.Context]:
    """An OpenGL 3.3 context with no window, current until the block ends."""
    ctx = _create()
    try:
        with ctx:  # Unbinds on the way out: a window opened later would die otherwise.
            yield ctx
    finally:
        ctx.release()


def _create() -> moderngl.Context:
    backends: list[dict[str, Any]] = [{"backend": "egl"}, {}] if sys.platform == "linux" else [{}]
    causes = []
    for backend in backends:
        try:
            return moderngl.create_context(require=330, standalone=True, **backend)
        except Exception as error:  # glcontext raises nothing narrower.
            causes.append(error)
    raise no_opengl(causes[0])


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
