"""The lab from Python gives what the commands give."""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from orndroids import OrndroidsError, load_trajectory, measure
from tests.formats.frames import flight, recorded

ROOKS = "bird,n,E,N\na,0,0,0\na,1,1,0\na,2,2,0\nb,1,0,4\nc,1,5,5\nc,2,5,7\n"


@pytest.fixture
def rooks(tmp_path):
    (tmp_path / "rooks.csv").write_text(ROOKS)
    return load_trajectory(tmp_path / "rooks.csv", {"frame": "n", "x": "E", "y": 4}, rate=2)


def test_a_dataframe_is_our_csv(tmp_path):
    frames = [
        replace(frame, extra={"x": frame.id * 0.5} | ({"late": frame.id * 2.0} if at else {}))
        for at, frame in enumerate(flight())
    ]
    tracks = load_trajectory(recorded(tmp_path / "flight.csv", frames))
    table, stored = tracks.to_dataframe(), pd.read_csv(tmp_path / "flight.csv")
    assert list(table) == list(stored) == list(frames[1].to_dataframe())
    numbers = stored.select_dtypes("number")
    assert len(numbers.columns) == 14
    np.testing.assert_allclose(table[numbers.columns], numbers, rtol=1e-6)
    assert list(table.tribe[:2]) == ["=1+1", 'a,"b"']
    table.to_csv(tmp_path / "again.csv", index=False)
    again = load_trajectory(tmp_path / "again.csv")
    assert again.stage == tracks.stage
    assert np.array_equal(again[-1].position, frames[-1].position)


def test_tracks_are_a_sequence_and_what_is_unknown_is_nan(rooks):
    assert isinstance(rooks, Sequence) and list(rooks.times) == [0, 0.5, 1]
    assert [frame.time for frame in rooks[::-1]] == [1, 0.5, 0]
    assert (list(rooks[1:].times), rooks[5:]) == ([0.5, 1], [])
    table = rooks[1:2].to_dataframe()
    np.testing.assert_array_equal(table[["vx", "hy"]], [[2, 0], [np.nan, np.nan], [0, 1]])


def test_measure_gives_the_commands_keys_and_rows(orndroids):
    tracks = load_trajectory(recorded(Path("flight.gsd"), flight(frames=6)))
    printed = json.loads(orndroids("measure", "flight.gsd", "-o", "a.csv", "--json").out)
    table, one = measure(tracks), measure(tracks[2])
    stored = pd.read_csv("a.csv").drop(columns="version")
    stored = stored.rename(columns={"'-flee": "-flee"})  # In a file, no name is a formula.
    pd.testing.assert_frame_equal(table, stored, check_dtype=False)
    assert list(one) == list(printed) and list(one["tribes"][0]) == list(printed["tribes"][0])
    assert one["milling"] == table.milling[2]
    assert printed["milling"] == pytest.approx(table.milling.mean())
    assert 0 < printed["uncertainty"]["milling"]["standard_error"] < table.milling.std()
    assert len(measure(list(tracks), by_tribe=True, every=2)) == 3 * 5


def test_without_pandas_the_extra_is_named(rooks, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert measure(rooks[1])["count"] == 3
    for needs_it in (rooks.to_dataframe, rooks[0].to_dataframe, lambda: measure(rooks)):
        with pytest.raises(OrndroidsError, match=r'pip install "\.\[pandas\]"'):
            needs_it()
