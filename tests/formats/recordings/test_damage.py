"""Any bytes give frames or our own error, and a failed recording loses nothing."""

import gzip
import re
import sys

import ase.io
import gsd.hoomd
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from orndroids.base.columns import FRAME_COLUMNS
from orndroids.base.errors import InputError, OrndroidsError
from orndroids.formats.opening import load_trajectory
from orndroids.formats.recordings.writing import write_trajectory
from orndroids.lab.measures import measure_frame
from tests.formats.frames import FORMATS, flight, frame_of, hoomd_file, recorded

each_format = pytest.mark.parametrize("ending", FORMATS)
NASTY = [
    b"nan",
    b"inf",
    b"-",
    b"1e400",
    b"9" * 20,
    b'"',
    b"\n",
    b",",
    b" ",
    b"\0",
    b"\xff" * 8,
    b":",
]
CELLS = ["0", "1", "2", "-1.5", "0,5", "1,234", "1e-320", "9e13", "1e18", "", "NA", "inf", "a", '"']
CELLS += ["12:00:01", "2024-05-31 12:00:01", "0001-01-01T00:00+23:00", "{", "{}", "#"]
NAMES = [
    "id",
    "t",
    "time (ns)",
    "frame",
    "x",
    "y",
    "z",
    "vx",
    "vy",
    "hx",
    "hy",
    "tribe",
    "orndroids",
]
NAMES += ["track", "date", "visible"]
PLACES = [
    "id t x y",
    "x1 y1 x2 y2",
    "id t lon lat",
    "t x y x y",
    "id frame head.x head.y tail.x tail.y",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage")
    for ending in FORMATS:
        recorded(folder / f"whole.{ending}", flight())
    (folder / "whole.csv.gz").write_bytes(gzip.compress((folder / "whole.csv").read_bytes()))
    position = np.random.default_rng(0).random((3, 4, 3))
    np.save(folder / "whole.npy", position)
    hoomd_file(folder / "whole.hoomd.gsd", position, box=[2, 3, 4, 0.5, 0, 0])
    ase.io.write(
        folder / "whole.ase.xyz", [ase.Atoms("H4", p, cell=[2, 3, 4], pbc=True) for p in position]
    )
    return folder


def plays_or_is_refused(path, data):
    path.write_bytes(data)
    try:
        trajectory = load_trajectory(path)
        frames = [*trajectory, trajectory.at(trajectory.times.mean())]
    except InputError as error:
        assert path.name in str(error)
        return
    for frame in frames:
        assert all(np.isfinite(getattr(frame, column.name)).all() for column in FRAME_COLUMNS)
        assert np.allclose(np.linalg.norm(frame.heading, axis=1), 1, atol=1e-5)
    assert all(
        value is None or np.isfinite(value) for value in measure_frame(frames[0])[0].values()
    )


@each_format
@given(data=st.binary(max_size=300))
def test_any_bytes(folder, ending, data):
    plays_or_is_refused(folder / f"any.{ending}", data)


@pytest.mark.parametrize("ending", [*FORMATS, "csv.gz", "npy", "hoomd.gsd", "ase.xyz"])
@settings(max_examples=150)
@given(data=st.data())
def test_any_damage_to_a_real_file(folder, ending, data):
    content = bytearray((folder / f"whole.{ending}").read_bytes())
    used = np.flatnonzero(np.frombuffer(bytes(content), np.uint8))  # GSD is mostly padding.
    for _ in range(data.draw(st.integers(1, 3))):
        at = used[data.draw(st.integers(0, len(used) - 1))]
        patch = data.draw(st.sampled_from(NASTY) | st.binary(min_size=1, max_size=4))
        content[at : at + len(patch)] = patch
    plays_or_is_refused(folder / f"damaged.{ending}", content)


@settings(max_examples=400)
@given(
    extra=st.lists(st.sampled_from(NAMES), max_size=3),
    cells=st.lists(st.sampled_from(CELLS[:4]) | st.sampled_from(CELLS), max_size=30),
    places=st.sampled_from(PLACES),
    separator=st.sampled_from(",;\t "),
)
def test_any_table(folder, extra, cells, places, separator):
    header = [*extra, *places.split()]
    rows = [cells[at : at + len(header)] for at in range(0, len(cells), len(header))]
    text = "\n".join(separator.join(row) for row in (header, *rows))
    plays_or_is_refused(folder / "table.csv", text.encode())


@each_format
def test_a_truncated_file_gives_its_whole_frames(tmp_path, ending, caplog):
    frames = flight()
    path = recorded(tmp_path / f"a.{ending}", frames)
    path.write_bytes(path.read_bytes()[:-30])
    for read, flown in zip(load_trajectory(path), frames[:-1], strict=True):
        assert_array_equal(read.position, flown.position)
    assert "cut short" in caplog.text


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("lost_rows", [1, 3])
def test_our_csv_cut_at_the_end_of_a_row_loses_that_frame(tmp_path, version, lost_rows, caplog):
    frames = [frame_of(np.eye(5, 3), tick=tick) for tick in range(3)]
    text = recorded(path := tmp_path / "a.csv", frames).read_text()
    if version == 1:
        text = re.sub(r'"\{""count"":5\}"|,""count"":5', "", text.replace('t"":3', 't"":1'))
    path.write_text("".join(text.splitlines(keepends=True)[:-lost_rows]))
    assert [len(frame.id) for frame in load_trajectory(path)] == [5, 5]
    assert "cut short" in caplog.text


def test_a_death_or_a_filter_is_no_cut(tmp_path, caplog):
    frames = [frame_of(np.eye(count, 3), tick=tick) for tick, count in enumerate((5, 5, 4))]
    rows = recorded(path := tmp_path / "a.csv", frames).read_text().splitlines(keepends=True)
    assert [len(frame.id) for frame in load_trajectory(path)] == [5, 5, 4]
    path.write_text("".join(row for row in rows if row.split(",")[2] != "2"))
    assert [len(frame.id) for frame in load_trajectory(path)] == [4, 4, 3]
    assert not caplog.text


@each_format
def test_an_older_file_is_replaced_only_by_a_finished_recording(tmp_path, ending, caplog):
    path = tmp_path / f"a.{ending}"
    path.write_text("older")
    for draft in ("a.partial", "a.partial1"):
        with pytest.raises(KeyboardInterrupt), write_trajectory(path) as write:
            write(flight()[0])
            raise KeyboardInterrupt
        assert path.read_text() == "older"
        assert len(load_trajectory(path.with_stem(draft))) == 1
        assert f"{draft}.{ending}" in caplog.text
    assert len(load_trajectory(recorded(path, flight()))) == 4
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("name", ["absent.gsd", "absent.xyz", "absent.csv"])
def test_a_missing_file_is_named(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}: cannot be read"):
        load_trajectory(tmp_path / name)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the size of files")
def test_a_disk_that_fills_at_any_moment_leaves_gsd_readable(tmp_path, monkeypatch):
    import resource

    monkeypatch.setattr("orndroids.formats.recordings.writing.FLUSH_SECONDS", 0)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    frames = [frame_of([1, 2, 3], tick=tick) for tick in range(200)]
    # The index of a GSD file moves as it grows, and some of these sizes run out just then.
    for room in range(12_000, 36_000, 3000):
        path = tmp_path / f"{room}.gsd"
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(OrndroidsError, match="cannot be written"):
                recorded(path, frames)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        with gsd.hoomd.open(path) as file:
            assert [frame.configuration.step for frame in file] == list(range(max(len(file), 1)))
