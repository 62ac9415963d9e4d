"""Tracks in the shapes that trackers write. Every table here holds the same two animals."""

import logging
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from orndroids.base.errors import InputError
from orndroids.formats.opening import load_trajectory
from orndroids.lab.series import Selection, series_of

FRAMES = range(12)


def table(header, *rows, frames=FRAMES):
    """Two animals 5 apart, that each move 0.2 a frame: a is at (x, 10), and b at (x, 15)."""
    lines = [
        row.format(f=f, t=f / 30, x=x, nose=x + 1, tail=x - 1, n=2 * f, m=2 * f + 1)
        for f in frames
        for x in [round(100 + 0.2 * f, 1)]
        for row in rows
    ]
    return "\n".join([header, *lines, ""])


DEEPLABCUT = table(
    "scorer" + ",DLC_resnet50" * 15 + "\nindividuals" + ",a" * 6 + ",b" * 6 + ",single" * 3
    + "\nbodyparts" + (",snout" * 3 + ",tailbase" * 3) * 2 + ",corner" * 3
    + "\ncoords" + ",x,y,likelihood" * 5,
    "{f},{nose},9,0.9,{tail},11,0.9,{nose},16,0.9,{tail},14,0.9,7,7,1",
)  # fmt: skip
MOTIVE = table(
    "Format Version,1.23,Take Name,two,Export Frame Rate,30\n\n"
    ",Type" + ",Rigid Body" * 12 + ",Rigid Body Marker" * 3 + ",Marker" * 3
    + "\n,Name" + ",a" * 6 + ",b" * 6 + ",a:Marker1" * 3 + ",Unlabeled 9" * 3
    + "\n," + (",Rotation" * 3 + ",Position" * 3) * 2 + ",Position" * 6
    + "\nFrame,Time (Seconds)" + ",X,Y,Z" * 6,
    "{f},{t},{f},0,9,{x},10,1,{n},0,9,{x},15,1,{nose},10,1,{m},3,3",
)  # fmt: skip
MARKERS = table(
    ",Type" + ",Marker" * 12
    + "\n,Name" + "".join(f",{name}" * 3 for name in ("a:M1", "a:M2", "b:M1", "Unlabeled 9"))
    + "\n," + ",Position" * 12
    + "\nFrame,Time (Seconds)" + ",X,Y,Z" * 4,
    "{f},{t},{nose},9,1,{tail},11,1,{x},15,1,{m},3,3",
)  # fmt: skip
SHAPES = {
    "idtracker.ai": table("seconds,x1,y1,x2,y2", "{t},{x},10,{x},15"),
    "idTracker": table("X1\tY1\tProbId1\tX2\tY2\tProbId2\t", "{x}\t10\tNaN\t{x}\t15\tNaN"),
    "AnimalTA": table(
        "Frame;Time;X_Arena0_Ind0;Y_Arena0_Ind0;X_Arena0_Ind1;Y_Arena0_Ind1",
        "{f};{t:.2f};{x};10;{x};15",
    ),
    "heads and tails": table(
        "Frame,"
        + ",".join(f"{a}_Ind{i}_{p}" for i in "01" for p in ("Head", "Tail") for a in "XY"),
        "{f},{nose},9,{tail},11,{nose},16,{tail},14",
    ),
    "named columns": table(
        "t,Ada_x,Ada_y,Ada_speed_x,Ada_speed_y,Nan_x,Nan_y", "{t},{x},10,6,0,{x},15"
    ),
    "names above": table(",Ada,,Bo,\nt,x,y,x,y", "{t},{x},10,{x},15"),
    "repeated by pandas": table("t,x,y,x.1,y.1", "{t},{x},10,{x},15"),
    "two units": table("t,x1_cm,y1_cm,x2_cm,y2_cm,x1_px,y1_px", "{t},{x},10,{x},15,0,{f}"),
    "DeepLabCut": DEEPLABCUT,
    "DeepLabCut without its index": re.sub(r"(?m)^\w+,", "", DEEPLABCUT),
    "DeepLabCut with spaces": DEEPLABCUT.replace(",", ", "),
    "SLEAP": table(
        "track,frame_idx,instance.score,head.x,head.y,head.score,rump.x,rump.y,rump.score",
        "track_0,{f},1,{nose},9,1,{tail},11,1",
        "track_1,{f},1,{nose},16,1,{tail},14,1",
    ),
    "SLEAP with any names": table(
        "track,frame_idx,instance.score,A.x,A.y,A.score,B.x,B.y,B.score",
        "track_0,{f},1,{nose},9,1,{tail},11,1",
        "track_1,{f},1,{nose},16,1,{tail},14,1",
    ),
    "Motive": MOTIVE,
    "Motive's markers": MARKERS,
    "Vicon's objects": table(
        "Objects\n30\n,,Global Angle a:a,,,,,,Global Angle b:b,,,,,\n"
        f"Frame,Sub Frame{',RX,RY,RZ,TX,TY,TZ' * 2}\n,{',rad,rad,rad,mm,mm,mm' * 2}",
        "{f},0,{t},0,0,{x},10,1,0,{t},0,{x},15,1",
    ),
    "Vicon's markers": table(
        "Trajectories\n30\n,,a:LFHD,,,a:C7,,,b:C7,,\nFrame,Sub Frame" + ",X,Y,Z" * 3,
        "{f},0,{nose},9,1,{tail},11,1,{x},15,1",
    ),
    "Bonsai": table(
        "Item1.RegionOfInterest.X,Item1.RegionOfInterest.Y,Item2.Centroid.X,Item2.Centroid.Y,"
        "Item3.Centroid.X,Item3.Centroid.Y,Item4.Timestamp",
        "0,{f},{x},10,{x},15,2024-05-31T12:00:0{t:.7f}+01:00",
    ),
    "CellProfiler": table(
        "ImageNumber,ObjectNumber,Location_Center_X,Location_Center_Y,TrackObjects_Label_50,"
        "TrackObjects_TrajectoryX_50,TrackObjects_TrajectoryY_50",
        "{f},{n},{x},10,1,0.2,0",
        "{f},{m},{x},15,2,0.2,0",
    ),
    "TRex with heads": table(
        "id,frame,X (cm),Y (cm),X#wcentroid (cm),Y#wcentroid (cm),VX (cm/s),VY (cm/s)",
        "0,{f},{nose},9,{x},10,2,19",
        "1,{f},{nose},16,{x},15,2,19",
    ),
    "a row for each part": table(
        "time,individual,keypoint,x,y",
        *(
            "{t},a,head,{nose},9",
            "{t},a,tail,{tail},11",
            "{t},b,head,{nose},16",
            "{t},b,tail,{tail},14",
        ),
    ),
    "FastTrack": table(
        "xHead\tyHead\txTail\tyTail\timageNumber\tid",
        *("{nose}\t9\t{tail}\t11\t{f}\t0", "{nose}\t16\t{tail}\t14\t{f}\t1"),
    ),
    "run-together names": table("t,posx1,posy1,posx2,posy2", "{t},{x},10,{x},15"),
    "TrackMate": table(
        "LABEL,ID,TRACK_ID,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME,MEAN_INTENSITY_CH1\n"
        "Label,Spot ID,Track ID,X,Y,Z,T,Frame,Mean intensity ch1\n"
        ",,,(micron),(micron),(micron),(frame),,(counts)",
        "ID{n},{n},0,{x},10,0,{f},{f},9",
        "ID{m},{m},1,{x},15,0,{f},{f},9",
    ),
    "PeTrack": table(
        "# project: hall 2.pet\n# framerate: 30 fps\n# z: height\n# id frame x/m y/m z/m",
        "1 {f} {x} 10 1.7",
        "2 {f} {x} 15 1.7",
    ),
    "JuPedSim": table("#ID\tFR\tX\tY", "1\t{f}\t{x}\t10", "2\t{f}\t{x}\t15"),
    "units after spaces": table("# id frame x [in cm] y [in cm]", "1 {f} {x} 10", "2 {f} {x} 15"),
    "TRex": table(
        "id,frame,X#wcentroid (cm),Y#wcentroid (cm),VX (cm/s),VY (cm/s)",
        "0,{f},{x},10,6,0",
        "1,{f},{x},15,6,0",
    ),
    "velocities a frame": table(
        "id,frame,x,y,vx (px/frame),vy (px/frame)", "0,{f},{x},10,0.2,0", "1,{f},{x},15,0.2,0"
    ),
    "id numbers rows": table("id,particle,frame,x,y", "{n},0,{f},{x},10", "{m},1,{f},{x},15"),
    "id numbers detections": table(
        "id,track,frame,x,y", "0,4,{f},{x},10", "1,5,{f},{x},15", frames=FRAMES[::2]
    )
    + table("", "1,4,{f},{x},10", "0,5,{f},{x},15", frames=FRAMES[1::2]),
    "animal is a species": table("id,animal,frame,x,y", "0,koi,{f},{x},10", "1,koi,{f},{x},15"),
    "ids like comments": table("fish,frame,x,y", "# 1,{f},{x},10", "#2,{f},{x},15"),
    "ids in two cases": table("name,frame,x,y", "a,{f},{x},10", "A,{f},{x},15"),
    "one id in two cases": table("name,frame,x,y", "Ada,{f},{x},10", "Bo,{f},{x},15").replace(
        "Ada,3", "ADA,3"
    ),
    "no times": table("id,frame,time,x,y", "0,{f},,{x},10", "1,{f},NA,{x},15"),
}


def figures(tracks):
    found = series_of(Selection(tracks)).means()
    names = ("individuals", "count", "speed", "polarization", "nearest_neighbour_distance")
    return [found[name] for name in names]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_animals(read, shape):
    tracks = read(SHAPES[shape])
    assert len(tracks) == len(FRAMES)
    assert figures(tracks) == approx([2, 2, 6, 1, 5], rel=0.01 if shape == "AnimalTA" else 1e-5)


def test_rounded_times_do_not_jitter_the_speed(read):
    assert np.ptp([frame.velocity[0, 0] for frame in read(SHAPES["AnimalTA"])]) < 1e-4


def test_what_deeplabcut_only_guessed_is_left_out(read, caplog):
    header = "scorer,n,n,n\nbodyparts,head,head,head\ncoords,x,y,likelihood\n"
    text = header + "0,0,5,0.99\n1,1,5,0.7\n2,500,300,0.01\n3,3,5,0.99\n"
    assert len(read(text)) == 3 and "under 0.6 are left out: 1 of 4" in caplog.text
    assert [len(read(text, columns=f"likelihood={at}")) for at in ("0", "", "0.9")] == [4, 4, 2]
    with pytest.raises(InputError, match=r"all its points .* likelihood=0 keeps"):
        read(text, columns="likelihood=1")
    with pytest.raises(InputError, match="from 0 to 1"):
        read(text, columns="likelihood=high")


def test_one_body_part_can_be_named(read, caplog):
    caplog.set_level(logging.INFO, "orndroids")
    read(DEEPLABCUT)
    assert "2 individuals, as the mean of snout, tailbase" in caplog.text
    for text, part in ((DEEPLABCUT, "Snout"), (SHAPES["a row for each part"], "head")):
        assert figures(read(text, columns=f"part={part}")) == approx([2, 2, 6, 1, 7], rel=1e-5)
    with pytest.raises(InputError, match='Did you mean "tailbase"'):
        read(DEEPLABCUT, columns="part=tail base 1")


@pytest.mark.parametrize(
    "header",
    [
        "scorer,n,n,n,n\nbodyparts,p1,p1,p2,p2\ncoords,x,y,x,y",
        "frame,nose_x,nose_y,spine2_x,spine2_y",
        "frame_idx,A.x,A.y,B.x,B.y,instance.score",
        "fnum,l-base_x,l-base_y,r-edge_x,r-edge_y,l-base_ncams",
    ],
)
def test_the_parts_of_one_animal_are_not_a_group(read, header):
    tracks = read(table(header, "{f},{nose},9,{tail},11"))
    assert figures(tracks)[:3] == approx([1, 1, 6], rel=1e-5)


def test_sleap_without_tracking_says_so(read):
    with pytest.raises(InputError, match="line 3: track is empty"):
        read(re.sub(r"track_\d", "", SHAPES["SLEAP"]))


def test_cellprofilers_steps_are_not_positions(read):
    with pytest.raises(InputError, match=r"are steps\. Export Location_Center_X"):
        read(SHAPES["CellProfiler"].replace("Location_Center_", "Intensity"))


@pytest.mark.parametrize(
    "header",
    [
        "TRACK_ID,FRAME,POSITION_X,POSITION_Y",
        "TrackObjects_Label_15,ImageNumber,AreaShape_Center_X,AreaShape_Center_Y",
    ],
)
def test_a_cell_that_divides_becomes_two_new_individuals(read, header):
    # Each branch's frames and y. One daughter is lost for a frame, and the other divides again.
    branches = [
        (range(4), 0),
        ([4, 5, 7, 8, 9], -2),
        ([4, 5, 6], 2),
        ([7, 8, 9], 1),
        ([7, 8, 9], 3),
    ]
    rows = [f"7,{f},{f},{y}" for frames, y in branches for f in frames]
    rows += [f"8,{f},{f},-20" for f in range(10)]
    tracks = read("\n".join([header, *rows[::-1], rows[5]]), rate=1)
    samples = tracks.to_dataframe().assign(y=lambda table: table.y - table.y.min() - 20)
    found = [(list(each.tick), *set(each.y)) for _, each in samples.groupby("id")]
    assert sorted(found) == sorted((list(f), y) for f, y in [*branches, (range(10), -20)])
    assert sorted(tracks.names.values()) == ["7", "7.1", "7.2", "7.3", "7.4", "8"]


def test_the_advice_on_several_points_with_an_id_leads_to_right_results(read):
    boxes = table("id,frame,x1,y1,x2,y2", "0,{f},{tail},9,{nose},11", "1,{f},{tail},13,{nose},17")
    assert figures(read(boxes, columns="part=all")) == approx([2, 2, 6, 1, 5], rel=1e-5)
    trial = table("id,frame,x1,y1,x2,y2", "3,{f},{x},10,{x},15")
    assert figures(read(trial, columns="id=")) == approx([2, 2, 6, 1, 5], rel=1e-5)


def test_an_empty_row_of_a_wide_table_is_still_a_frame(read):
    tracks = read("x1,y1\nNaN,NaN\n0,5\n,\n2,5\n", rate=1)
    assert tracks.times.tolist() == [1, 3]


@pytest.mark.parametrize(
    "comment",
    [
        "Trajectories,,,\n12.5,,,",
        "# framerate: 12.5 fps",
        "#Frame rate (Hz) = 12,5",
        "Camera 2, at 12.5 fps",
        "FPS,25/2,,",
    ],
)
def test_a_stated_rate_is_used_unless_one_is_given(read, comment):
    text = table(comment + "\nid,frame,x,y", "1,{f},{x},10")
    assert (read(text).times[1], read(text, rate=4).times[1]) == (0.08, 0.25)


def test_a_table_with_no_header_keeps_its_first_row(read):
    text = table("# frame rate: 10, as filmed, indoors", " {f:.7e}  1.0e+00 {x:.7e} -1.0e+01")
    tracks = read(text, columns="frame=1,id=2,x=3,y=4")
    assert (len(tracks), figures(tracks)[2]) == (12, approx(2, rel=1e-5))


@pytest.mark.parametrize("mark", [0, -1])
def test_a_mark_for_a_lost_animal_is_no_place(read, mark, caplog):
    text = SHAPES["idtracker.ai"].replace("100.6,15", f"{mark},{mark}")
    assert figures(read(text)) == approx([2, 23 / 12, 6, 1, 5], rel=1e-5)
    assert "lost" in caplog.text
    passing = "t,x,y\n" + "".join(f"{t},{t - 3},{t - 3}\n" for t in range(7))
    assert len(read(passing)) == 7


def test_one_sighting_gives_no_velocity_and_no_heading(read):
    tracks = read(SHAPES["JuPedSim"] + "".join(f"{9 + f}\t{f}\t50\t{f}\n" for f in FRAMES))
    assert figures(tracks)[:4] == approx([14, 3, 6, 1], rel=1e-5)
    frame = tracks.at(0.05)
    assert frame.unknown_velocity.tolist() == frame.unknown_heading.tolist() == [10]
    assert np.isfinite(frame.velocity).all() and np.isfinite(frame.orientation).all()
    assert figures(read("id,t,x,y\n1,0,0,0\n2,0,3,4\n")) == [2, 2, None, None, approx(5)]


def haversine(lon1, lat1, lon2, lat2):
    lon1, lat1, lon2, lat2 = np.radians([lon1, lat1, lon2, lat2])
    h = (
        np.sin((lat2 - lat1) / 2) ** 2
        + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    )
    return 2 * 6_371_008.8 * np.arcsin(np.sqrt(h))


@pytest.mark.parametrize(("lon", "lat"), [(8.5, 47.0), (179.999, -16.0), (-70.0, 84.0)])
def test_movebank_degrees_become_metres_with_height_up(read, lon, lat):
    rows = [
        f"{t},{t != 4},2021-08-0{1 + t // 6} {'23:59:5' if t < 6 else '00:00:0'}{(t + 4) % 10}.000,"
        f"{(lon + 0.0003 * t + 180) % 360 - 180},{lat + north + (t == 4)},{500 + 2 * t},90,"
        f'"Ciconia ciconia",{tag},"{name}"'
        for t in range(10)
        for north, tag, name in ((0, 71, "Wanda"), (0.0002, 72, "Otto"))
    ]
    header = "event-id,visible,timestamp,location-long,location-lat,height-above-ellipsoid,heading,"
    header += "individual-taxon-canonical-name,tag-local-identifier,individual-local-identifier"
    tracks = read("\n".join([header, *rows]))
    assert (len(tracks), tracks.stage.tribes[0].name) == (9, "Ciconia ciconia")
    otto, wanda = tracks[1].position
    assert_allclose(tracks[1].velocity[1], [haversine(0, lat, 0.0003, lat), 2, 0], atol=0.01)
    assert_allclose(otto - wanda, [0, 0, -haversine(0, lat, 0, lat + 0.0002)], atol=0.01)


def test_degrees_chosen_as_x_and_y_are_still_degrees(read, caplog):
    text = "t,Longitude,Latitude\n0,5,0\n1,5.001,0\n"
    assert figures(read(text, columns="x=longitude,y=latitude"))[2] == approx(111.195, rel=1e-4)
    wide = read("t,lon1,lat1,lon2,lat2\n0,5,0,5,0.001\n")
    assert figures(wide)[4] == approx(111.195, rel=1e-4)
    read("t,lon,lat\n0,5,55\n1,25,-25\n")
    assert "too long" in caplog.text


@pytest.mark.parametrize("axes", [2, 3])
def test_an_array_of_frames_by_individuals(tmp_path, axes):
    array = np.array([[[100 + 0.2 * f, y, 1][:axes] for y in (10, 15)] for f in FRAMES])
    array[3, 1] = np.nan
    np.save(tmp_path / "a.npy", np.asfortranarray(array))
    found = figures(load_trajectory(tmp_path / "a.npy", rate=10))
    assert found == approx([2, 23 / 12, 2, 1, 5], rel=1e-5)


class Bomb:
    def __reduce__(self):
        return pytest.fail, ("the pickle was loaded",)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array(Bomb()), "a pickle"),
        (np.zeros((9, 4)), r"shape \(9, 4\)"),
        (np.full((2, 2, 2), np.nan), "missing"),
    ],
)
def test_other_arrays_are_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=message):
        load_trajectory(tmp_path / "a.npy")
