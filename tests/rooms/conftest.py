from tests.viewer.window.fixtures import desktop

__all__ = ["desktop"]
