"""Counting the calls that make Python wait for the GPU."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import moderngl

_READABLE = moderngl.Buffer, moderngl.Framebuffer, moderngl.Texture, moderngl.Texture3D
WAITS = (
    *((kind, name) for kind in _READABLE for name in ("read", "read_into")),
    (moderngl.Query, "__enter__"),
    (moderngl.Context, "finish"),
)


@contextmanager
def counted(calls=WAITS):
    """A list that gets the name of each query, read-back or finish within the block."""
    made = []

    def noting(kind, name, real):
        def call(*arguments, **named):
            made.append(f"{kind.__name__}.{name}")
            return real(*arguments, **named)

        return patch.object(kind, name, call)

    with ExitStack() as stack:
        for kind, name in calls:
            stack.enter_context(noting(kind, name, getattr(kind, name)))
        yield made
