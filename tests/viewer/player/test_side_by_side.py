"""Two flocks side by side: one clock, one scale and one camera."""

import numpy as np
import pytest

from orndroids.base.errors import InputError
from orndroids.cli.options import SceneFlags, TrackFlags
from orndroids.cli.viewing import open_player
from orndroids.filming.offline import open_renderer
from orndroids.filming.shot import plan_shot
from orndroids.render import Camera
from orndroids.render.camera.framing import body_length
from tests.formats.tracks.test_presentation import mill, table
from tests.viewer.player.players import fly


def pair(first, second, *changes, **flags):
    flags = SceneFlags(set=changes, **flags)
    return open_player(str(first), flags, TrackFlags(), paused=False, beside=str(second))()


def times(player):
    return [pane.frame.time - pane.lag for pane in player.state.panes]


def after(player, *command):
    player.send(*command)
    player.advance(0)
    return player.state.panes


@pytest.fixture
def tracks(tmp_path):
    """2.9 seconds of a mill that is 20 across."""
    return table(tmp_path / "real.csv", mill())


def test_tracks_go_round_while_a_scene_flies_on_and_a_click_scatters_only_that(tracks):
    player = fly(pair(tracks, "flat", numB="20"), 4)
    assert times(player) == pytest.approx([4 - 2.9, 4], abs=1e-3)
    real, live = after(player, "toggle_pause")
    assert (real.label, live.label) == ("real.csv", "flat") and player.state.frame is live.frame
    assert fly(player, 0.25).state.panes == (real, live)
    same, scattered = after(player, "scatter")
    assert same.frame is real.frame
    assert np.abs(scattered.frame.position - live.frame.position).max() > 1
    after(player, "seek", 2.0)
    assert times(player) == pytest.approx([2, 2], abs=0.06) and np.ptp(times(player)) < 1e-6


def test_a_scene_is_drawn_like_the_tracks_and_looks_change_together(tracks):
    player = pair("flat", tracks, "look.theme=light", numB="20")
    live, real = (pane.frame.stage for pane in after(player, "edit", {"look.fog": 0.7, "numB": 9}))
    assert live.look == real.look and (real.look.theme, real.look.fog) == ("light", 0.7)
    assert body_length(live) == body_length(real) and len(player.state.frame.id) == 9
    with pytest.raises(InputError, match="already flown"):
        pair(tracks, tracks, numB="20")


def test_two_scenes_keep_time_at_different_tick_rates():
    player = fly(pair("couzin-swarm", "classic"), 1.5)
    assert times(player) == pytest.approx([1.5, 1.5])
    after(player, "step")
    assert times(player) == pytest.approx([1.6, 1.6])
    before = after(player, "skip", -1.0)
    assert times(player) == pytest.approx([0.6, 0.6], abs=0.051)
    for old, new in zip(before, after(player, "scatter"), strict=True):
        assert not np.array_equal(old.frame.position, new.frame.position)
    after(player, "open", "classic")
    after(player, "toggle_pause")
    assert times(fly(player, 0.5)) == pytest.approx([0.5, 1.1], abs=0.051)


def test_the_longer_recording_leads_whenever_each_starts(tracks, tmp_path):
    late = tmp_path / "late.csv"
    late.write_text("id,time,x,y\n1,50,0,0\n1,51,1,0\n1,52,1,1\n")
    player = fly(pair(late, tracks), 2.5)
    assert player.state.span == (0, 2.9) and times(player) == pytest.approx([50.5, 2.5])


def drawn_sizes(first, second, size=(400, 200)):
    """(2, 2) the height and width in pixels of each flock."""
    player = pair(first, second, "look.scale=0.5", "look.trails=0", "look.legend=false")
    shot = plan_shot(first.with_suffix(".png"), size=size, transparent=True)
    with open_renderer(shot) as renderer:
        colours = np.array(next(renderer.pictures(player, 1.0))).astype(int)
    bodies = np.ptp(colours[..., :3], axis=2) * (colours[..., 3] > 128) > 60  # Labels are grey.
    halves = np.split(bodies, 2, axis=int(size[0] > size[1]))
    return np.array([np.ptp(np.nonzero(half), axis=1) for half in halves])


@pytest.mark.parametrize("size", [(400, 200), (200, 400)], ids=str)
def test_a_mill_of_half_the_size_is_drawn_half_as_wide(tracks, tmp_path, size):
    half = table(tmp_path / "half.csv", mill() / 2 + 1000)
    spans = drawn_sizes(half, tracks, size)[:, 1]
    assert spans[1] > 165 and spans[0] / spans[1] == pytest.approx(0.5, abs=0.04)


def test_a_ball_in_other_units_fills_its_half_and_the_mill_stays_round(tracks, tmp_path):
    points = np.random.default_rng(0).normal(size=(30, 40, 3))
    points /= 100 * np.linalg.norm(points, axis=2, keepdims=True)
    ball = table(tmp_path / "ball.csv", points, "x,y,z", "{},{},{}")
    assert drawn_sizes(ball, tracks).min() > 130 and drawn_sizes(tracks, ball).min() > 130
    assert pair(ball, tracks).state.panes[0].label == "ball.csv, at its own scale"


def test_a_widened_view_keeps_every_point_on_its_pixel():
    view = Camera(np.array([3.0, 4, 20]), np.zeros(3)).view((100, 30, 400, 300))
    points, wide = np.random.default_rng(0).normal(0, 5, (20, 3)), view.widened(100, 30)
    assert wide.viewport == (0, 0, 500, 330)
    assert wide.project(points) == pytest.approx(view.project(points))
    assert wide.pixels_per_radian == pytest.approx(view.pixels_per_radian)


def test_a_restart_begins_both_again(tracks):
    for other in ("couzin-swarm", tracks):
        player = pair("classic", other)
        first = player.state.panes
        for old, new in zip(first, after(fly(player, 0.5), "restart"), strict=True):
            assert np.array_equal(old.frame.position, new.frame.position)
        assert times(fly(player, 0.5)) == pytest.approx([0.5, 0.5], abs=1e-3)
