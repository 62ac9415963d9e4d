import pytest

from orndroids.render import headless_context
from tests.render.easel import Easel


@pytest.fixture(scope="module")
def ctx():
    with headless_context() as context:
        context.simple_framebuffer((1, 1)).use()
        yield context


@pytest.fixture
def easel(ctx):
    outer, easel = ctx.fbo, Easel(ctx)
    yield easel
    outer.use()
    easel.release()
    assert ctx.error == "GL_NO_ERROR"
