"""The `desktop` fixture. A conftest.py offers it by importing it."""

import pytest

from tests.viewer.window.desktop import MISSING, Desktop

needs_x = pytest.mark.skipif(bool(MISSING), reason=f"window tests need {' and '.join(MISSING)}")


@pytest.fixture
def desktop():
    """A display of the test's own, so that tests never share a keyboard."""
    if MISSING:
        pytest.skip(needs_x.kwargs["reason"])
    with Desktop() as opened:
        yield opened
