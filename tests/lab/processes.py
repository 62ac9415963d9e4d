"""Commands left running, to be interrupted, and printed commands read back."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager


def split_command(text):
    """The arguments that a program gets from this system's own shell."""
    echo = f'"{sys.executable}" -c "import json, sys; print(json.dumps(sys.argv[1:]))" {text}'
    return json.loads(subprocess.check_output(echo, shell=True))


def wait_until(condition, seconds=200):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


@contextmanager
def started(folder, *arguments):
    """The command line, leading a process group of its own as it would in a shell."""
    words = [sys.executable, "-m", "orndroids", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(words, cwd=folder, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
