import pytest

from orndroids.render import headless_context
from tests.render.canvas import Canvas
from tests.render.gl_errors import gl_errors_raise

__all__ = ["gl_errors_raise"]


@pytest.fixture(scope="module")
def ctx():
    with headless_context() as context:
        context.simple_framebuffer((1, 1)).use()
        yield context


@pytest.fixture
def canvas(ctx):
    outer, canvas = ctx.fbo, Canvas(ctx)
    yield canvas
    outer.use()
    canvas.release()
    assert ctx.error == "GL_NO_ERROR"
