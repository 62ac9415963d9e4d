"""Each format holds what was flown, for our reader and for other people's."""

import csv
import gzip
import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import ase.io
import gsd.hoomd
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from orndroids import __version__
from orndroids.base.columns import FRAME_COLUMNS
from orndroids.base.errors import InputError
from orndroids.base.frame import Stage, TribeStyle
from orndroids.formats.opening import is_trajectory, load_trajectory
from orndroids.formats.recordings.writing import write_trajectory
from tests.formats.frames import AWKWARD_NAMES, FORMATS, flight, frame_of, recorded

KEPT = Path(__file__).parents[2] / "formats"
each_format = pytest.mark.parametrize("ending", FORMATS)


def assert_same_flight(path, frames):
    trajectory = load_trajectory(path)
    assert trajectory.stage == frames[0].stage
    assert trajectory.metadata.seed == 5
    for read, flown in zip(trajectory, frames, strict=True):
        for column in ("position", "velocity", "id", "tribe", "state"):
            assert_array_equal(getattr(read, column), getattr(flown, column))
        assert_allclose(read.heading, flown.heading, atol=1e-6)
        assert (read.tick, read.time) == (flown.tick, flown.time)
        assert read.state_names == flown.state_names


@each_format
@pytest.mark.parametrize("plane", ["none", "xz", "xy"])
def test_frames_come_back_as_they_were_written_and_when_compressed(tmp_path, ending, plane):
    frames = flight(plane=plane)
    path = recorded(tmp_path / f"vol d'été.{ending.upper()}", frames)
    (packed := tmp_path / f"a.{ending}.gz").write_bytes(gzip.compress(path.read_bytes()))
    for each in (path, packed):
        assert is_trajectory(each)
        assert_same_flight(each, frames)


@each_format
def test_names_that_differ_only_in_padding_or_case_stay_apart(tmp_path, ending):
    names = ("terns", "terns ", " terns", "Terns", "é", "e\u0301", "NA", "Total", "# 1")
    stage = Stage(tuple(map(TribeStyle, names)), 20.0)
    frame = frame_of(np.eye(9, 3), tribe=range(9), stage=stage)
    assert_same_flight(recorded(tmp_path / f"a.{ending}", [frame]), [frame])


@pytest.mark.parametrize("plane", ["none", "xz"])
def test_gsd_keeps_every_column_exactly(tmp_path, plane):
    frames = flight(plane=plane)
    rolled = (Rotation.from_quat(f.orientation) * Rotation.from_euler("x", 2) for f in frames)
    frames = [
        replace(frame, orientation=turn.as_quat().astype("f4"))
        for frame, turn in zip(frames, rolled, strict=True)
    ]
    trajectory = load_trajectory(recorded(tmp_path / "a.gsd", frames))
    for read, flown in zip(trajectory, frames, strict=True):
        for column in FRAME_COLUMNS:
            assert getattr(read, column.name).dtype == column.dtype
            assert_array_equal(getattr(read, column.name), getattr(flown, column.name))
    just_after = Rotation.from_quat(trajectory.at(1e-7).orientation)
    assert (just_after.inv() * Rotation.from_quat(frames[0].orientation)).magnitude().max() < 1e-3


@each_format
def test_a_file_of_each_format_reads(ending):
    assert_same_flight(KEPT / f"trajectory-1.{ending}", flight())
    assert_same_flight(KEPT / f"trajectory-2.{ending}", flight(plane="xz"))


def test_a_flat_gsd_of_format_1_keeps_its_axes():
    assert_same_flight(KEPT / "trajectory-1-flat.gsd", flight(plane="xz"))


@each_format
def test_a_newer_format_is_refused_by_name(tmp_path, ending, monkeypatch):
    path = recorded(tmp_path / f"a.{ending}", flight())
    monkeypatch.setattr("orndroids.formats.metadata.FORMAT", 0)
    with pytest.raises(InputError, match=f"format 3, from Orndroids {__version__}, is newer"):
        load_trajectory(path)


def test_gsd_opens_with_the_gsd_package(tmp_path):
    frames = flight("open")
    frames[2].position[0] = 500
    with gsd.hoomd.open(recorded(tmp_path / "a.gsd", frames)) as file:
        for read, flown in zip(file, frames, strict=True):
            particles = read.particles
            assert particles.types == list(AWKWARD_NAMES)
            assert read.configuration.step == flown.tick
            assert_array_equal(particles.position, flown.position)
            assert_array_equal(particles.velocity, flown.velocity)
            assert_array_equal(particles.typeid, flown.tribe)
            assert (np.abs(particles.position) < read.configuration.box[:3] / 2).all()
            turned = Rotation.from_quat(np.roll(particles.orientation, -1, axis=1)).apply([1, 0, 0])
            assert_allclose(turned, flown.heading, atol=1e-6)
        keys = ("scene", "seed", "version")
        about = [json.loads(bytes(file[-1].log[f"orndroids/{key}"])) for key in keys]
    assert about == [{"numB": 6, "seed": 5}, 5, __version__]


@pytest.mark.parametrize("edges", ["wrap", "soft"])
def test_xyz_opens_with_ase(tmp_path, edges):
    frames = flight(edges)
    read = ase.io.read(recorded(tmp_path / "a.xyz", frames), ":")
    for atoms, flown in zip(read, frames, strict=True):
        assert_allclose(atoms.positions, flown.position, rtol=1e-7)
        assert_allclose(atoms.arrays["velo"], flown.velocity, rtol=1e-7)
        assert_array_equal(atoms.arrays["id"], flown.id)
        assert_array_equal(atoms.arrays["tribe"], flown.tribe)
        assert atoms.info["Time"] == flown.time
        assert atoms.pbc.tolist() == [edges == "wrap"] * 3


def test_csv_opens_with_the_csv_module_and_names_stay_text(tmp_path):
    frames = flight()
    with recorded(tmp_path / "a.csv", frames).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    position = np.float32([[row[axis] for axis in "xyz"] for row in rows])
    assert_array_equal(position, np.concatenate([frame.position for frame in frames]))
    assert [row["tribe"] for row in rows[:4]] == ["'=1+1", 'a,"b"', AWKWARD_NAMES[2], "''quoted"]
    assert [row["state"] for row in rows[:2]] == ["flock", "'-flee"]


def test_gsd_keeps_food_banking_and_an_empty_world(tmp_path):
    first = replace(frame_of([1, 2, 3]), food=np.float32([[4, 5, 6]]))
    alive, extinct = load_trajectory(recorded(tmp_path / "a.gsd", [first, frame_of([], tick=1)]))
    assert alive.food.tolist() == [[4, 5, 6]]
    assert alive.acceleration.tolist() == [[0.5, 0, 0]]
    assert extinct.position.shape == extinct.food.shape == (0, 3)


@each_format
def test_memory_does_not_grow_with_the_length(tmp_path, ending):
    def peak(frames):
        frame = frame_of(np.ones((200, 3)))
        tracemalloc.start()
        with write_trajectory(tmp_path / f"{frames}.{ending}") as write:
            for tick in range(frames):
                write(replace(frame, tick=tick))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)  # Imports and schemas are paid for once.
    assert peak(60) < 1.5 * peak(3)


def test_between_frames_orns_are_matched_by_id_and_cross_wrapped_faces(tmp_path):
    stage = Stage((TribeStyle("a"),), 10.0, "wrap")
    before = frame_of([[0, 0, 0], [4, 1, 0]], [1, 0, 0], ids=[3, 4], stage=stage)
    after = frame_of([[-4, 3, 0], [2, 2, 2]], [0, 1, 0], ids=[4, 9], stage=stage, tick=60)
    trajectory = load_trajectory(recorded(tmp_path / "a.gsd", [before, after]))
    frame = trajectory.at(0.75)
    assert (frame.id.tolist(), frame.tick, frame.time) == ([3, 4], 45, 0.75)
    assert_allclose(frame.position, [[0, 0, 0], [-4.5, 2.5, 0]])
    assert_allclose(frame.heading[1], np.array([1, 3, 0]) / np.sqrt(10), atol=1e-6)
    assert (trajectory.at(-5).tick, trajectory.at(99).tick) == (0, 60)
