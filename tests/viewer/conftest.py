"""A viewer in an empty folder on a display of its own."""

import pytest

from tests.viewer.driver import ProbedViewer
from tests.viewer.window.fixtures import desktop

__all__ = ["desktop"]


@pytest.fixture
def open_viewer(desktop, tmp_path):
    """Small and paused, so that it is quick and holds still."""

    def launch(*arguments, size="900x560", **options):
        return ProbedViewer(
            desktop, *arguments, "--paused", "--size", size, cwd=tmp_path, **options
        )

    return launch


@pytest.fixture
def without(tmp_path_factory):
    """An environment in which some libraries cannot be found."""

    def environment(*modules):
        folder = tmp_path_factory.mktemp("without")
        hiding = f"import sys\nsys.modules.update(dict.fromkeys({modules!r}))\n"
        (folder / "sitecustomize.py").write_text(hiding)
        return {"PYTHONPATH": str(folder)}

    return environment
