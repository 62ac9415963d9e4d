"""Every format at real sizes and with its rows in any order, in a process that may crash alone."""

import csv
import json
import random
import subprocess
import sys
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from orndroids.base.columns import FRAME_COLUMNS
from orndroids.base.frame import Stage, TribeStyle
from orndroids.formats.opening import load_trajectory
from tests.formats.frames import FORMATS, frame_of, recorded

COUNTS = (1, 2, 60, 1000, 20_000)


def shuffle(path, count):
    """Reorder the rows: all of a CSV's, and those within each frame of XYZ and GSD."""
    generator = random.Random(count)
    if path.suffix == ".csv":
        with path.open(newline="") as file:
            header, *rows = csv.reader(file)
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header, *generator.sample(rows, len(rows))])
    elif path.suffix == ".xyz":
        lines = path.read_text().splitlines(keepends=True)
        for at in range(2, len(lines), count + 2):
            lines[at : at + count] = generator.sample(lines[at : at + count], count)
        path.write_text("".join(lines))
    else:
        frames = []
        for frame in load_trajectory(path):
            rows = generator.sample(range(count), count)
            columns = {c.name: getattr(frame, c.name)[rows] for c in FRAME_COLUMNS}
            frames.append(replace(frame, **columns))
        recorded(path, frames)


def round_trips(folder, ending):
    stage = Stage(tuple(TribeStyle(f"a tribe with a long name, {at}") for at in range(7)), 100.0)
    for count in COUNTS:
        draw, rows = np.random.default_rng(count).normal, np.arange(count)
        columns = {"tribe": rows % 7, "state": rows % 2, "ids": 3 * rows, "stage": stage}
        frames = [frame_of(*draw(size=(2, count, 3)), tick=tick, **columns) for tick in range(2)]
        path = recorded(Path(folder, f"{count}.{ending}"), frames)
        for _ in range(2):
            for read, flown in zip(load_trajectory(path), frames, strict=True):
                for name in ("position", "velocity", "id", "tribe", "state"):
                    assert_array_equal(getattr(read, name), getattr(flown, name))
            shuffle(path, count)


def named_birds(folder):
    for count in COUNTS:
        rows = [f"bird{at:05},{t},{at},{t}\n" for t in range(2) for at in range(count)]
        for order in (rows, rows[::-1], random.Random(0).sample(rows, len(rows))):
            (path := Path(folder, "birds.csv")).write_text("id,t,x,y\n" + "".join(order))
            for frame in load_trajectory(path):
                assert_array_equal(frame.position[:, 0], np.arange(count) - (count - 1) / 2)


def call(function, *arguments):
    code = f"from {__name__} import *; {function.__name__}(*{arguments!r})"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[3], check=True)


@pytest.mark.parametrize("ending", FORMATS)
def test_our_formats(tmp_path, ending):
    call(round_trips, str(tmp_path), ending)


def test_a_dropped_trajectory_lets_go_of_its_file_at_once(tmp_path):
    frames = [frame_of(np.eye(3), np.eye(3), tick=tick) for tick in range(2)]
    trajectory = load_trajectory(recorded(tmp_path / "a.gsd", frames))
    trajectory.at(0.01)
    reference = weakref.ref(trajectory)
    del trajectory
    assert reference() is None


def test_tables_of_named_birds(tmp_path):
    call(named_birds, str(tmp_path))


def test_measure_reads_what_run_wrote(command):
    flags = ("--numB", 1000, "--steps", 1, "-o", "own.csv", "--json")
    flown = json.loads(command("run", "default", *flags).stdout)
    read = json.loads(command("measure", "own.csv", "--skip", 0.01, "--json").stdout)
    assert (read["individuals"], read["speed"]) == (1000, pytest.approx(flown["speed"]))
