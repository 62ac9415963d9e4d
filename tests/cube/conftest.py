from tests.window.fixtures import desktop

__all__ = ["desktop"]
