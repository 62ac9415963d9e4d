"""A large table takes at most five times its size in memory."""

import subprocess
import sys

import numpy as np
import pytest

# Linux's peak is a process's own, while getrusage's would start at its parent's.
PEAKS = """
import re, sys
from orndroids.formats.opening import load_trajectory
for path in sys.argv[1:]:
    last = load_trajectory(path)[-1]
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], len(last.id))
"""
COUNT = 500
SIZE = 58e6  # bytes
SHAPES = {
    "long": ("id,frame,x,y", "".join(f"{at},{{0}},%.1f,%.1f\n" for at in range(COUNT))),
    "wide": (
        "frame" + "".join(f",x{at},y{at}" for at in range(COUNT)),
        "{0}" + ",%.1f,%.1f" * COUNT + "\n",
    ),
}


def write(path, shape, size):
    header, rows = SHAPES[shape]
    with path.open("w") as file:
        written, frame = file.write(header + "\n"), 0
        while written < size:
            places = 500 + 400 * np.sin(1.37 * np.arange(2 * COUNT) + frame / 300)
            written += file.write(rows.format(frame) % tuple(places.tolist()))
            frame += 1
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("shape", SHAPES)
def test_the_peak_over_that_of_a_small_table(tmp_path, shape):
    paths = [write(tmp_path / f"{each}.csv", shape, each) for each in (1e5, SIZE)]
    output = subprocess.check_output([sys.executable, "-c", PEAKS, *paths], text=True)
    small, _, large, count = map(int, output.split())
    assert count == COUNT
    assert SIZE < 1024 * (large - small) <= 5 * SIZE


def test_running_out_of_memory_names_the_table(tmp_path, command, monkeypatch):
    def exhausted(*arguments, **options):
        raise MemoryError

    (tmp_path / "rooks.csv").write_text("t,x,y\n0,0,0\n1,1,1\n")
    monkeypatch.setattr(np, "fromiter", exhausted)
    said = command("measure", "rooks.csv", status=1).stderr
    assert "rooks.csv: there is not enough memory" in said and "numB" not in said
