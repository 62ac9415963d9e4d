from tests.render.conftest import ctx
from tests.ui.window.fixtures import desktop

__all__ = ["ctx", "desktop"]
