"""Failing a test on any OpenGL error, which drivers otherwise only note.

A conftest.py applies this by importing the fixture, and so does `-p tests.render.gl_errors`.
"""

import moderngl
import pytest

# Errors are looked for after these, so a traceback ends at the faulty call or soon after it.
CHECKED = (
    (moderngl.VertexArray, "render"),
    (moderngl.Framebuffer, "clear"),
    (moderngl.Framebuffer, "read"),
    (moderngl.Context, "copy_framebuffer"),
)


def _checked(call):
    def checked(owner, *arguments, **named):
        result = call(owner, *arguments, **named)
        ctx = owner if isinstance(owner, moderngl.Context) else owner.ctx
        error = ctx.error
        assert error == "GL_NO_ERROR", f"OpenGL reported {error}"
        return result

    return checked


@pytest.fixture(autouse=True)
def gl_errors_raise(monkeypatch):
    for kind, name in CHECKED:
        monkeypatch.setattr(kind, name, _checked(getattr(kind, name)))
