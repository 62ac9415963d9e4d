"""The manual's loop round a job, with a rank that is really killed."""

import os
import re
import shlex
import signal
import time
from pathlib import Path

import pytest

from tests.rooms.cube.launcher import MPIEXEC, mpiexec
from tests.soak.show import WALLS

MANUAL = Path(__file__).parents[3] / "docs/guide/shows.md"


@pytest.mark.skipif(MPIEXEC is None, reason="the mpich wheel is not installed")
def test_a_killed_rank_comes_back_and_a_deliberate_quit_does_not(desktop, tmp_path):
    (tmp_path / "walls.toml").write_text(WALLS)
    (tmp_path / "show.toml").write_text("scenes = ['classic']")
    flags = "--walls", "walls.toml", "--kiosk", "--paused", "--size", "200x120+0+300"
    command = shlex.join(mpiexec(3, "-m", "orndroids", "cube", "show.toml", *flags))
    after = re.search(r"(?m)^until mpiexec .*?(; do .*)", MANUAL.read_text("utf-8"))[1]
    loop = desktop.start(["sh", "-c", f"until {command}{after}"], tmp_path)

    def wall():
        """The process that draws the east wall, once it shows the flock."""
        windows = desktop.windows("east")
        shown = windows and desktop.pixels((200, 0, 360, 160)).std() > 5
        return desktop.xdotool("getwindowpid", windows[0]) if shown else ""

    first = loop.wait_for(wall, "the show")
    os.kill(int(first), signal.SIGKILL)
    loop.wait_for(lambda: wall() not in (first, ""), "the show to come back")
    loop.attach("east").key("Escape")
    time.sleep(1)
    assert wall(), "a kiosk's walls ignore Escape"
    loop.key("ctrl+q")
    loop.finish(0)
    assert not desktop.windows()
