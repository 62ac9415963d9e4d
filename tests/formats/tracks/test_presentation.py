"""Real tracks are shown level, unmirrored, filling the picture and large enough to see."""

import numpy as np
import pytest

from orndroids.base.orientation import rotate
from orndroids.cli.options import TrackFlags
from orndroids.formats.opening import load_trajectory
from orndroids.formats.recordings.writing import write_trajectory
from orndroids.render import OrbitController
from orndroids.render.camera.framing import body_length
from orndroids.viewer.player.recorded import RecordedSource

SIZE = 1280, 720


def mill(count=40, frames=30, stretch=1.0):
    """(frames, count, 2) points that circle anticlockwise on a plot."""
    angle = np.arange(count) * 2.4 + np.arange(frames)[:, None] * 0.1
    radius = 10 * np.sqrt(np.arange(1, count + 1) / count)
    return np.stack([stretch * radius * np.cos(angle), radius * np.sin(angle)], axis=2)


def table(path, points, header="x,y", row="{},{}"):
    lines = [
        f"{who},{tick / 10},{row.format(*point)}"
        for tick, frame in enumerate(points)
        for who, point in enumerate(frame)
    ]
    path.write_text("\n".join([f"id,time,{header}", *lines]))
    return path


def shown(source, time=1.0, size=SIZE):
    """Everybody's pixel, y up; which way they circle there; and a body's length in pixels."""
    source.run_to(source.span[0] + time)
    frame, orbit = source.frame, OrbitController(size)
    orbit.follow(frame, 0)
    view, length = orbit.camera.view((0, 0, *size)), body_length(frame.stage)
    at = view.project(frame.position)[:, :2]
    nose = view.project(frame.position + length * rotate(frame.orientation, (1, 0, 0)))[:, :2] - at
    (x, y), (dx, dy) = (at - at.mean(axis=0)).T, nose.T
    return at, np.sign((x * dy - y * dx).sum()), np.median(np.hypot(dx, dy))


def fills(at, size=SIZE, share=0.8):
    return ((at > 0) & (at < size)).all(axis=1).mean() > 0.99 and max(np.ptp(at, 0) / size) > share


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("x,y", "{},{}"),
        ("x,z", "{},{}"),
        ("y,z", "{},{}"),
        ("x,y,z", "{},{},7.5"),
        ("x,y,z", "-3,{},{}"),
        ("x,z,y", "{},{},2"),
    ],
)
@pytest.mark.parametrize("origin", [0, 5e6])
def test_flat_tracks_look_from_above_as_they_do_on_a_plot(tmp_path, header, row, origin):
    points = mill()
    source = TrackFlags().play(table(tmp_path / "a.csv", points + origin, header, row), {})
    at, sense, length = shown(source)
    assert source.frame.stage.plane == "xz" and not source.frame.position[:, 1].any()
    assert fills(at) and length > 20
    flip = -1 if header == "x,z,y" else 1  # These lie level as they are, with z toward us.
    assert sense == flip
    assert np.corrcoef(at[:, 0], points[10, :, 0])[0, 1] > 0.999
    assert np.corrcoef(at[:, 1], points[10, :, 1])[0, 1] * flip > 0.999


@pytest.mark.parametrize(
    ("up", "plane", "sense"), [("y", "xy", 1), ("-y", "xy", -1), ("z", "xz", 1), ("-z", "xz", -1)]
)
def test_an_axis_that_is_said_to_point_up_does(tmp_path, up, plane, sense):
    source = TrackFlags(up=up).play(table(tmp_path / "a.csv", mill()), {})
    at, found, _ = shown(source)
    assert (source.frame.stage.plane, found) == (plane, sense) and fills(at)


@pytest.mark.parametrize("size", [SIZE, (600, 900)], ids=str)
def test_an_oblong_tank_fills_a_picture_of_any_shape(tmp_path, size):
    source = RecordedSource(load_trajectory(table(tmp_path / "a.csv", mill(stretch=4))))
    assert fills(shown(source, size=size)[0], size)


def test_the_camera_goes_along_with_a_travelling_group(tmp_path):
    points = mill() + np.arange(30)[:, None, None] * [100, 0]
    source = RecordedSource(load_trajectory(table(tmp_path / "a.csv", points)))
    at, _, length = shown(source, 2.5)
    assert fills(at, share=0.6) and 20 < length < 70


@pytest.mark.parametrize("points", [mill(1), mill(3, 1), 0 * mill(2), 0 * mill(1, 1)], ids=np.shape)
def test_one_animal_one_frame_and_no_movement_can_be_shown(tmp_path, points):
    at, _, length = shown(RecordedSource(load_trajectory(table(tmp_path / "a.csv", points))))
    assert ((at > 0) & (at < SIZE)).all() and 10 < length < 100


def test_another_programs_plane_may_lie_anywhere(tmp_path):
    frames = ["40\n\n" + "".join(f"H {x + 90} {y} 4\n" for x, y in frame) for frame in mill()]
    (tmp_path / "a.xyz").write_text("".join(frames))
    source = RecordedSource(load_trajectory(tmp_path / "a.xyz"))
    at, sense, _ = shown(source, 0.5)
    assert source.frame.stage.plane == "xz" and fills(at) and sense == 1


def test_the_data_keeps_its_axes_and_a_converted_file_is_shown_alike(tmp_path):
    points = mill()
    tracks = load_trajectory(table(tmp_path / "a.csv", points))
    before = shown(RecordedSource(tracks))[0]
    centred = points - (points.min(axis=(0, 1)) + points.max(axis=(0, 1))) / 2
    assert tracks[3].position == pytest.approx(np.pad(centred[3], ((0, 0), (0, 1))), abs=1e-5)
    with write_trajectory(tmp_path / "a.gsd") as append:
        for frame in tracks:
            append(frame)
    assert shown(RecordedSource(load_trajectory(tmp_path / "a.gsd")))[0] == pytest.approx(before)


def test_the_real_mill_turns_clockwise_as_in_its_file(samples):
    at, sense, length = shown(TrackFlags().play(samples / "tracks" / "sunbleak_mill.csv", {}), 5)
    assert fills(at, share=0.88) and sense == -1 and length > 15
