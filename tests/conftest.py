"""Fixtures that every part of the suite shares."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from tests.in_process import run_command, without_display

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever of our modules are loaded, which varies with the
# tests that a worker has run. It has no setting to stop that.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(autouse=True)
def floating_point_faults_raise():
    with np.errstate(divide="raise", over="raise", invalid="raise"):
        yield


def _checked(done, status):
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture
def command(tmp_path):
    """Run the command line in this process, in an empty folder and with no display."""

    def run(*arguments, status=0, env=None):
        return _checked(run_command(arguments, tmp_path, env), status)

    return run


@pytest.fixture
def process(tmp_path):
    """The same in a new process, for tests of limits, streams and variables read at its start."""

    def run(*arguments, status=0, env=None, **options):
        done = subprocess.run(
            [sys.executable, "-m", "orndroids", *map(str, arguments)],
            cwd=tmp_path,
            env=without_display() | (env or {}),
            capture_output=True,
            encoding="utf-8",
            **options,
        )
        return _checked(done, status)

    return run


@pytest.fixture
def samples():
    """The folder of other projects' real files, which this project does not carry."""
    if "ORNDROIDS_SAMPLES" not in os.environ:
        pytest.skip("ORNDROIDS_SAMPLES does not name a folder of real files")
    return Path(os.environ["ORNDROIDS_SAMPLES"]).resolve()
