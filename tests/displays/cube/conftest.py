from tests.ui.window.fixtures import desktop

__all__ = ["desktop"]
