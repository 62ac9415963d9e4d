"""Checks that need other people's tools. `make exports` installs them, and names their folder."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def tools():
    return Path(os.environ["ORNDROIDS_TOOLS"]).resolve()
