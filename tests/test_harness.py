"""The suite's own safeguards: no test hangs, and a command leaves nothing behind for the next."""

import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import orndroids
from orndroids.render import headless_context

ROOT = Path(__file__).parents[1]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

HANGING = """
import subprocess

def test_waits_for_a_child():
    with subprocess.Popen(["sh", "-c", "sleep 900 & echo $! > grandchild; wait"]) as child:
        child.wait()

def test_comes_next():
    assert subprocess.call(["sh", "-c", "kill -INT $$; exit 0"]) == -2
    assert subprocess.call(["sh", "-c", "kill -HUP $$; exit 0"]) == -1
"""
STUCK = """
def test_stays_in_compiled_code():
    sum(range(10**18))
"""
PLUGIN = """
import orndroids
from beside import NAME

print("beside says", NAME)

class Plummet(orndroids.Behaviour):
    def force(self, group):
        return group.velocity * 0
"""


def in_the_background(folder, tests):
    """Run some tests with a short time limit, and with the signals that `nohup … &` ignores."""

    def ignore_signals():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    (folder / "test_some.py").write_text(tests)
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.time_limit", "-o", "time_limit=3"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        preexec_fn=ignore_signals,
    )


@posix
def test_a_hanging_test_fails_with_its_children_and_the_next_can_signal_its_own(tmp_path):
    printed = in_the_background(tmp_path, HANGING).stdout
    assert "passed the time limit of 3 s" in printed
    assert "1 failed, 1 passed" in printed
    grandchild = int((tmp_path / "grandchild").read_text())
    assert not psutil.pid_exists(grandchild) or psutil.Process(grandchild).status() == "zombie"


@posix
def test_a_test_that_is_stuck_in_compiled_code_ends_and_is_named(tmp_path):
    done = in_the_background(tmp_path, STUCK)
    assert done.returncode == 1
    assert "in test_stays_in_compiled_code" in done.stderr


def test_a_command_forgets_the_last_ones_plugins_and_what_they_imported(command, tmp_path):
    (tmp_path / "s.toml").write_text('steering = ["plummet"]')
    (tmp_path / "mine.py").write_text(PLUGIN)
    for name in ("first", "the second"):
        (tmp_path / "beside.py").write_text(f"NAME = {name!r}")
        done = command("check", "s.toml", "--plugin", "mine.py")
        assert done.stderr == f"beside says {name}\n"
    assert "--plugin" in command("check", "s.toml", status=2).stderr
    with pytest.raises(orndroids.SceneError, match="plummet"):
        orndroids.load_scene(tmp_path / "s.toml")


def test_a_command_leaves_this_process_as_it_was(command, tmp_path):
    def state():
        logger = logging.getLogger("orndroids")
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        settings = dict(os.environ), list(sys.path), np.geterr(), Path.cwd()
        return list(logger.handlers), logger.level, handlers, settings

    with headless_context() as ctx:
        target = ctx.simple_framebuffer((1, 1))
        target.clear(1, 0, 1)
        before = state()
        command("render", "classic", "-o", "a.png", "--steps", 0, "--size", "64x64", env={"A": "b"})
        assert state() == before
        assert target.read() == b"\xff\x00\xff"
    assert (tmp_path / "a.png").exists()


def test_a_command_refuses_a_variable_that_only_a_new_process_would_read(command):
    with pytest.raises(AssertionError, match="`process` fixture"):
        command("doctor", env={"MESA_GL_VERSION_OVERRIDE": "2.1"})
