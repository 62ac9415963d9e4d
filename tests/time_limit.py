"""A pytest plugin that keeps tests from hanging.

A test that passes its time limit fails, and every process that it started is killed. If it is
stuck in compiled code, where no exception can reach it, pytest's own process ends too.
"""

import faulthandler
import os
import signal
import sys
import threading
from contextlib import contextmanager, suppress

import psutil
import pytest

SLOW_FACTOR = 6  # A test that is marked slow has this many times as long.
GRACE = 0.2  # The share of the limit in which a test that was told to stop must do so.
TERMINAL = pytest.StashKey[int]()


def pytest_addoption(parser):
    parser.addini("time_limit", "seconds for a test, its set-up or its clean-up", default="600")


def pytest_configure(config):
    config.stash[TERMINAL] = os.dup(sys.__stderr__.fileno())  # Later it is captured.
    # A shell starts background jobs with SIGINT ignored, and nohup ignores SIGHUP. A child
    # inherits a signal that is ignored, but gets the default for one that is handled.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("SIGHUP", "SIGQUIT", "SIGTERM"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    with _time_limit(item):
        return (yield)


pytest_runtest_call = pytest_runtest_teardown = pytest_runtest_setup


@contextmanager
def _time_limit(item):
    limit = float(item.config.getini("time_limit"))
    if item.get_closest_marker("slow"):
        limit *= SLOW_FACTOR

    def fail(*_):
        pytest.fail(f"It passed the time limit of {limit:g} s.")

    def stop():
        # Clean-up often waits for a child, so failing the test would not be enough.
        children = psutil.Process().children(recursive=True)
        if hasattr(signal, "SIGALRM"):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGALRM)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()

    if hasattr(signal, "SIGALRM"):
        signal.signal(signal.SIGALRM, fail)
    timer = threading.Timer(limit, stop)
    timer.start()
    last_moment = limit + max(GRACE * limit, 5)
    faulthandler.dump_traceback_later(last_moment, exit=True, file=item.config.stash[TERMINAL])
    try:
        yield
    finally:
        timer.cancel()
        faulthandler.cancel_dump_traceback_later()
