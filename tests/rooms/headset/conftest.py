from tests.render.conftest import ctx
from tests.render.gl_errors import gl_errors_raise
from tests.viewer.window.fixtures import desktop

__all__ = ["ctx", "desktop", "gl_errors_raise"]
