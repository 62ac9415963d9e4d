"""Tables of tracks, as people really have them."""

import gzip
import logging

import numpy as np
import pytest
from numpy.testing import assert_allclose

from orndroids.base.errors import InputError
from orndroids.formats.opening import load_trajectory
from orndroids.lab.measures import Measures
from orndroids.lab.series import Selection, series_of

CLEAN = """id,time,x,y,z
7,0.0,-1.5,0.0,1000.25
7,0.5,-0.5,0.0,1000.25
9,0.0,1.5,-1.0,1002.25
9,0.5,1.5,1.0,1002.25
"""
BODY = CLEAN.partition("\n")[2]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
R_TABLE = '"id","time","x","y","z"\n' + "".join(
    f'"{name}",{row}\n' for name, row in zip((1, 2, 5, 11), BODY.split(), strict=True)
)
SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "a space after commas": CLEAN.replace(",", ", "),
    "empty rows": CLEAN.replace("z\n", "z,species\n,,,,,\n").replace("25\n", "25,rook\n,,,,,\n"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": "# " + CLEAN.replace(",", "   "),
    "decimal commas": EUROPEAN,
    "grouped thousands": EUROPEAN.replace(";100", ";1.00"),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": ("Données\n" + CLEAN).encode("cp1252"),
    "title rows": "Flight 3: x and y over time, by id, 2024\nsep=,\n\n,,,,\n" + CLEAN,
    "units row": "id,time,x,y,z\n,s,m,m,m\n" + BODY,
    "R's row names": R_TABLE.replace(",", " "),
    "R's row names, with commas": R_TABLE,
    "R's row names, with tabs and decimal commas": R_TABLE.replace(",", "\t").replace(".", ","),
    "rows of statistics": CLEAN + "Avg,0.25,0,0,1001\nStd dev,0.3,1,1,1\nMax,0.5,1.5,1,1002\n",
    "untracked detections": CLEAN + "-1,0.0,90,5,1000\n-1,0.5,-70,8,1000\n",
    "footer": CLEAN + "\nExported by a tracker\n",
    "total row": CLEAN + "Total,,1,0,4005\n",
    "no last newline": CLEAN.strip(),
    "header again": CLEAN + CLEAN,
    "other names": "Track ID,T [s],POSITION_X,pos.y (m),ZSplined\n" + BODY,
    "other order": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.upper().split()),
    "rows reversed": "id,time,x,y,z\n" + "\n".join(BODY.split()[::-1]),
    "real minus": CLEAN.replace("-", "−"),
    "float ids": CLEAN.replace("\n7,", "\n7.0,"),
    "milliseconds": CLEAN.replace("time", "time_ms")
    .replace("7,0.5", "7,500")
    .replace("9,0.5", "9,500"),
    "dates": CLEAN.replace("7,0.", "7,2024-05-31T12:00:00.").replace(
        "9,0.", "9,2024-05-31T12:00:00."
    ),
    "one day": CLEAN.replace("7,0.", "7,1/2/24 9:00:00.").replace("9,0.", "9,1/2/24 9:00:00."),
    "total with a time": CLEAN + "Total,1.0,1,0,4005\n",
    "a hundred titles": "note\n" * 100 + CLEAN,
    "rows commented out": CLEAN + "# 7,1.0,5,5,5\n#9,1.0,6,6,6\n# checked, 2024\n",
    "a note over two lines": CLEAN.replace(",z", ",z,note").replace("25\n9", '25,"a,\nb"\n9', 1),
    "a column twice": "\n".join(f"{row},{row.split(',')[1]}" for row in CLEAN.split()),
    "an empty column of times": CLEAN.replace("time", "t,timestamp")
    .replace(",0.0,", ",0.0,,", 1)
    .replace("7,0.5,", "7,0.5,,")
    .replace("9,0.0,", "9,0.0,,")
    .replace("9,0.5,", "9,0.5,,"),
    "date and time apart": "date,"
    + CLEAN.replace("\n7,0.", "\n2024-05-31,7,9:00:00.").replace(
        "\n9,0.", "\n2024-05-31,9,9:00:00."
    ),
    "z in another unit": CLEAN.replace("x,y,z", "x (m),y (m),z (cm)").replace(".25", "25"),
    "gzip": gzip.compress(CLEAN.encode()),
    "lost for a while": CLEAN + "7,1.0,NA,NA,NA\n9,1.0,,,\n",
}


def assert_clean(tracks):
    first, second = tracks
    assert tracks.times.tolist() == [0, 0.5]
    assert (first.id.tolist(), len(tracks.stage.tribes)) == ([7, 9], 1)
    assert first.position.tolist() == [[-1.5, 0, -1], [1.5, -1, 1]]
    assert second.velocity.tolist() == [[2, 0, 0], [0, 4, 0]]


@pytest.mark.parametrize("style", SAME)
def test_every_way_of_saving_gives_the_same_tracks(read, style):
    assert_clean(read(SAME[style]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no table of text"),
        ("id,time,x,y\n", "no rows follow"),
        ("who,when,east,north\n1,0,2,3\n", "cannot tell which column is x or y or time.*--columns"),
        ("id,t,pos_x,x_smooth,y\n1,0,2,3,4\n", 'x could be "pos_x" .* or "x_smooth"'),
        (CLEAN.replace("-0.5", "about 1"), 'line 3: x is "about 1", which is not a number'),
        (CLEAN.replace("-0.5", "-0,5"), "line 3: 6 cells under a header of 5"),
        (CLEAN.replace("-0.5", "1e300"), "line 3: .* too large"),
        (EUROPEAN.replace("-0,5", "-0.5"), "line 3: .* Use one mark"),
        ('id,t,x,y\n1,0,"1,234",5\n', "line 2: .* decimals or thousands"),
        (CLEAN.replace("9,0.5", "7,0.5"), "line 5: one individual is in two places .* line 3"),
        ("id,t,x,y\n1,1/2/24 9:00:00,0,0\n1,2/2/24 9:00:00,0,0\n", "line 2: .* not a time"),
        ("id,t,x,y\n1,0,,\n", "no row has"),
        ('id,t,x,y,note\n1,0,0,0,\n1,1,1,0,"dim\n1,2,2,0,\n', "line 3: a quote opens"),
        ('id,t,x,y,n\n1,0,0,0,"a\n1,1,1,0,\n1,2,2,0,b"\n1,3,3,0,\n', "line 2: a quote opens"),
        ('id,t,x,y,note\n1,0,0,0,"dim\n1,1,2,0\n', "line 2: a quote opens"),
        ("id t x y z\n1 0 0 0 0\n1 1 0 0\n1 2 0 0 0\n", "line 3: 4 cells"),
        ("id,t,lon,lat\n1,0,500000,6400000\n", "line 2: this is no longitude"),
        ("id,when,head_x,head_y\n1,0,0,0\n2,0,1,1\n", "cannot tell which column is time"),
        ("t,x_raw,y_raw,x_fit,y_fit\n0,1,1,1,1\n", "cannot tell which column is x or y"),
        ("id,t,x1,y1,x2,y2\n1,0,0,0,2,2\n", "part=all .* id="),
        ("ITEM: TIMESTEP\n0\n", "a LAMMPS dump, a format that Orndroids does not read"),
        (b"\x89HDF\r\n\x1a\n", "damaged, or no HDF5"),
        pytest.param(gzip.compress(CLEAN.encode())[:-9], "gzip data is damaged", id="cut gzip"),
    ],
)
def test_what_is_doubtful_is_refused_with_its_line(read, content, message):
    with pytest.raises(InputError, match=f"tracks.csv.*{message}"):
        read(content)


def test_columns_are_settled_by_name_or_number_and_announced(read, caplog):
    caplog.set_level(logging.INFO, "orndroids")
    choice = "id=Who,t=when,x=east (m),y=4,z=up"
    assert_clean(read("who,when,East (m),north,up\n" + BODY, columns=choice))
    assert "id=who, time=when, x=East (m), y=north, z=up" in caplog.text
    assert_clean(read(BODY, columns="id=1,time=2,x=3,y=4,z=5"))
    assert read(CLEAN, columns="z=").stage.plane == "xy"
    with pytest.raises(InputError, match=r'no column "tmie"\. Did you mean "time"'):
        read(CLEAN, columns="time=tmie")


def test_up_turns_without_mirroring(read):
    text = "id,t,x,y,z,vx,vy,vz\n1,0,0,0,0,1,0,0\n2,0,0,0,0,0,1,0\n3,0,0,0,0,0,0,1\n"
    for up in ("x", "y", "z", "-x", "-y", "-Z"):
        axes = read(text, up=up)[0].velocity
        assert axes["xyz".index(up[-1].lower()), 1] == (-1 if "-" in up else 1)
        assert np.linalg.det(axes) == pytest.approx(1)
    assert read("id,t,x,y\n1,0,0,0\n2,0,3,4\n", up="z").stage.plane == "xz"


def test_frame_numbers_names_and_species(read):
    text = "frame,name,species,x,y\n10,Zoé,rook,0,0\n11,Zoé,rook,1,0\n11,Al,crow,0,1\n"
    tracks = read(text, rate=50)
    assert tracks.times.tolist() == [0.2, 0.22]
    last = tracks[-1]
    assert [last.stage.tribes[at].name for at in last.tribe] == ["crow", "rook"]
    assert (last.tick, last.velocity[1, 0]) == (11, pytest.approx(50))


@pytest.mark.parametrize("scale", [1e-6, 1, 1e5])
def test_the_stage_fits_the_data_far_from_the_origin(read, scale):
    rows = [f"{at},0,{5e6 + at * scale!r},{at % 2 * scale!r}\n" for at in range(11)]
    tracks = read("id,t,x,y\n" + "".join(rows))
    assert_allclose(tracks[0].position[:, 0] / scale, np.arange(-5, 6), atol=1e-2)
    assert tracks.stage.size == pytest.approx(10 * scale, rel=0.02)
    assert 0.1 * scale < tracks.stage.tribes[0].length < scale


def test_jittered_clocks_give_whole_frames_at_the_right_places(read):
    random = np.random.default_rng(3)
    rows = []
    for bird in range(6):
        for beat in range(200):
            if bird or not 50 <= beat < 80:
                time = 0.02 * beat + 0.006 * (bird % 2) + random.uniform(-0.002, 0.002)
                rows.append(f"{bird},{time},{3 * time},{bird}\n")
    tracks = read("id,t,x,y\n" + "".join(rows))
    assert [len(frame.id) for frame in tracks] == [6] * 50 + [5] * 30 + [6] * 120
    for frame in map(tracks.__getitem__, (1, 60, 150)):
        assert np.ptp(frame.position[:, 0]) < 1e-5
        assert_allclose(frame.velocity, [[3, 0, 0]] * len(frame.id), atol=1e-4)


def test_a_resting_animal_keeps_its_heading(read):
    places = (0, 0, 0, 1, 1, 1, 1)
    tracks = read("id,t,x,y\n" + "".join(f"1,{t},0,{y}\n" for t, y in enumerate(places)))
    assert [frame.heading.tolist() for frame in tracks] == [[[0, 1, 0]]] * len(places)
    assert [Measures(frame).polarization for frame in tracks] == [None, None, 1, 1, 1, 1, 1]


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(500_000_001)
    with pytest.raises(InputError, match="limit of 500 MB"):
        load_trajectory(tmp_path / "huge.csv")


def test_real_mosquitoes(samples):
    tracks = load_trajectory(samples / "tracks" / "mosquito_swarm.csv")
    frames = list(tracks)
    assert_allclose(np.diff(tracks.times), 0.02, rtol=1e-3)
    assert len(np.unique(np.concatenate([frame.id for frame in frames]))) == 36
    crowded = [Measures(frame).polarization for frame in frames if len(frame.id) >= 10]
    assert np.mean(crowded) == pytest.approx(0.27, abs=0.01)
    assert 0 not in {Measures(frame).correlation_length for frame in frames[::10]}


def test_real_sunbleak(samples):
    found = series_of(Selection(load_trajectory(samples / "tracks" / "sunbleak_mill.csv"))).means()
    assert (found["milling"], found["polarization"]) == pytest.approx((0.81, 0.08), abs=0.01)
    assert (found["speed"], found["nearest_neighbour_distance"]) == pytest.approx(
        (8, 2.3), abs=0.05
    )


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Time (μs)", 0, 500_000),
        ("Time (µs)", 0, 500_000),
        ("Time (millisecond)", 0, 500),
        ("Time (hr)", 0, 0.5 / 3600),
        ("Time (frames)", 0, 15),
        ("time", "23:59:59.75", "00:00:00.25"),
    ],
)
def test_half_a_second_in_any_unit(tmp_path, header, first, second):
    (path := tmp_path / "t.csv").write_text(f"{header},x,y\n{first},0,0\n{second},1,0\n", "utf-8")
    assert_allclose(load_trajectory(path)[0].velocity, [[2, 0, 0]], rtol=1e-5)


def test_an_epoch_in_an_unnamed_unit_is_refused(tmp_path):
    (path := tmp_path / "t.csv").write_text("timestamp,x,y\n1717156800000,0,0\n1717156800500,1,0\n")
    with pytest.raises(InputError, match=r"line 2.*timestamp \(ms\)"):
        load_trajectory(path)


def test_rows_whose_id_is_missing_are_nobody(tmp_path, caplog):
    (path := tmp_path / "t.csv").write_text(CLEAN + "NA,0,5,5,5\nNA,0,6,6,6\nNaN,0.5,3,3,3\n")
    assert [frame.id.tolist() for frame in load_trajectory(path)] == [[7, 9], [7, 9]]
    assert "left out: 3" in caplog.text


@pytest.mark.parametrize(
    ("first", "second", "hours"),
    [
        ("2024-05-31 9:00", "2024-05-31 10:30", 1.5),
        ("31/05/2024 23:00", "01/06/2024 01:00", 2),
        ("5/31/24 11:30:00 PM", "6/1/24 12:30:00 AM", 1),
        ("31 May 2024 06:00:00", "1 Jun 2024 06:00:00", 24),
        ("2024-05-31T12:00:00+02:00", "2024-05-31T12:00:00Z", 2),
        ("00:30", "03:30", 0.05),
    ],
)
def test_dates_that_can_mean_one_thing(read, first, second, hours):
    assert read(f"timestamp,x,y\n{first},0,0\n{second},1,0\n").times.tolist() == [0, 3600 * hours]


@pytest.mark.parametrize(
    ("header", "row", "interval"),
    [
        ("time", "{day:.10f}", 1),
        ("timestamp", "{day:.10f}", 0.2),
        ("time", "{day:.10f}", 300),
        ("datetime", "{day:.10f}", 3600),
        ("date", "{day:.10f}", 86400),
        ("date,time", "{date},{fraction:.10f}", 1800),
        ("time", "{fraction:.10f}", 0.04),
        ("time", "{fraction:.10f}", 1),
        ("time", "{fraction:.10f}", 60),
    ],
)
def test_a_spreadsheets_day_numbers(read, header, row, interval):
    days = 45443.51 + np.arange(400) * interval / 86400
    rows = [row.format(day=d, date=int(d), fraction=d % 1) + f",{n},0" for n, d in enumerate(days)]
    tracks = read("\n".join([f"{header},x,y", *rows, ""]))
    assert_allclose(tracks.times, np.arange(400) * interval)


@pytest.mark.parametrize("rate", [1, 24, 30, 240, 500, 1000])
def test_seconds_since_midnight_stay_seconds(read, rate):
    rows = "".join(f"{45443 + n / rate:.6f},{n},0\n" for n in range(50))
    assert np.ptp(read("time,x,y\n" + rows).times) == pytest.approx(49 / rate, abs=1e-5)


@pytest.mark.parametrize(("start", "rate"), [(0, 20_000), (0.2, 500), (0.2, 3000), (0.2, 5000)])
def test_a_fast_cameras_first_second_stays_seconds(read, start, rate):
    rows = "".join(f"{start + n / rate:.9f},{n},0\n" for n in range(50))
    assert np.ptp(read("time,x,y\n" + rows).times) == pytest.approx(49 / rate)


def test_a_total_may_follow_the_time_but_an_animal_may_be_max_or_minus_one(read):
    rows = "".join(f"{t},{name},{t},{y}\n" for t in (0, 1) for y, name in enumerate(["Max", "-1"]))
    assert [len(frame.id) for frame in read(f"t,id,x,y\n{rows}2,Total,2,2\n")] == [2, 2]
    assert len(read("id,t,x,y\nMax,0,0,0\nMax,1,1,0\n")) == 2


def test_a_rate_stated_in_hertz(read):
    assert read("# Filmed at 8 Hz\nframe,x,y\n0,0,0\n4,1,0\n").times.tolist() == [0, 0.5]


def test_an_unheaded_last_column_is_not_taken_for_row_names(read):
    with pytest.raises(InputError, match="4 cells under a header of 3"):
        read("frame x y\n1 0 0 0.9\n2 1 0 0.8\n")


def test_times_that_may_be_days_or_seconds_get_a_warning(read, caplog):
    read("timestamp,x,y\n45443.25,0,0\n45443.5,1,0\n")
    assert "timestamp (days)" in caplog.text


def test_spellings_of_one_species_are_one_tribe(read):
    spellings = ["Épervier", "ÉPERVIER", "E\u0301pervier ", "épervier.", "Épervier", "kite"]
    rows = [f"{at},0,{at},0,{name}\n" for at, name in enumerate(spellings)]
    tracks = read("id,t,x,y,species\n" + "".join(rows) + "9,0,,,lost owl\n")
    names = [tracks.stage.tribes[at].name for at in tracks[0].tribe]
    assert (names, len(tracks.stage.tribes)) == (["Épervier"] * 5 + ["kite"], 2)
