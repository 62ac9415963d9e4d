"""Whichever rank of a real mpiexec job hangs or dies, the job names that one and no other."""

import os
import re
import signal

import pytest

from tests.rooms.cube.launcher import MPIEXEC, mpiexec
from tests.soak.show import WALLS
from tests.viewer.window.desktop import PATIENCE

pytestmark = pytest.mark.skipif(MPIEXEC is None, reason="the mpich wheel is not installed")

NAMES = "rank 0 (the leader)", 'rank 1 (wall "north")', 'rank 2 (wall "east")'
# The real command, in which one rank does something wrong on entering one of Cluster's methods.
FAULTY = """
import os, time
from orndroids.cli import main
from orndroids.rooms.cube import cluster
cluster.START_UP = {start_up}
def fault(*_, **__):
    {fault}
if os.environ["PMI_RANK"] == "{rank}":
    cluster.Cluster.{method} = fault
main()
"""
HANG, CRASH = "time.sleep(600)", "os._exit(3)"


@pytest.fixture
def start(desktop, tmp_path):
    def start(*program, patience):
        (tmp_path / "walls.toml").write_text(WALLS)
        flags = "--walls", "walls.toml", "--size", "200x120+0+300", "--patience", patience
        return desktop.start(mpiexec(3, *program, "cube", "classic", "--paused", *flags), tmp_path)

    return start


def assert_names_only(job, rank, words, status=None):
    ended = job.process.wait(PATIENCE)
    assert ended != 0 if status is None else ended == status
    assert job.output.count(f"{NAMES[rank]} {words}") == 1, job.output
    assert len(re.findall(r"\(the leader\)|\(wall ", job.output)) == 1, job.output


@pytest.mark.parametrize(
    ("rank", "method", "fault", "words"),
    [
        (0, "lead", HANG, "has not answered"),
        (1, "hear_layout", HANG, "has not answered"),
        (2, "receive", CRASH, "was killed, or has crashed"),
        (0, "send", "1 / 0", "ends the job: division by zero"),
    ],
)
def test_a_fault_at_the_start_names_its_rank(start, rank, method, fault, words):
    start_up = 1 if method == "lead" else 600  # Otherwise, the leader must have time to compile.
    program = FAULTY.format(rank=rank, method=method, fault=fault, start_up=start_up)
    assert_names_only(start("-c", program, patience=5 if fault == HANG else 60), rank, words)


@pytest.mark.parametrize(
    ("rank", "fault", "words"),
    [
        (0, "SIGSTOP", "has not answered"),
        (2, "SIGSTOP", "has not answered"),
        (0, "SIGKILL", "was killed"),
        (1, "SIGKILL", "was killed"),
        (0, "SIGTERM", "ends the job: it was closed, or told to stop"),
        (2, "Escape", "ends the job: it was closed"),
    ],
)
def test_a_fault_in_mid_show_names_its_rank(start, rank, fault, words):
    job = start("-m", "orndroids", patience=8 if fault == "SIGSTOP" else 60)
    job.attach("fps").attach(("fps", "north", "east")[rank])
    if fault == "Escape":
        job.key(fault)
    else:
        os.kill(int(job.desktop.xdotool("getwindowpid", job.window)), getattr(signal, fault))
    assert_names_only(job, rank, words, 0 if "closed" in words else None)
