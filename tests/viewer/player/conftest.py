"""Players that never drop a tick or wait to poll, in an empty folder."""

import pytest

from orndroids.viewer.player import live
from orndroids.viewer.player import live_scene as scene_file


@pytest.fixture(autouse=True)
def unhurried(monkeypatch, tmp_path):
    monkeypatch.setattr(live, "TICK_BUDGET", (1e9, 1e9))
    monkeypatch.setattr(scene_file, "POLL_INTERVAL", 0)
    monkeypatch.chdir(tmp_path)
