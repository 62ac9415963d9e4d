"""`look.glow`, from a scene's text to the pixels, and the shape `dot`."""

import numpy as np
import pytest

from orndroids import Scene, SceneError, Simulation, load_trajectory
from orndroids.base.frame import Volume
from orndroids.render import Camera, Renderer, Target
from orndroids.render.rows import drawn_extra, glow_of
from tests.render.canvas import changed, middle, span
from tests.render.frames import PLAIN, frame_of, stage_of

NIGHT = PLAIN | {"theme": "night", "shape": "dot"}


def light_added(canvas, glow, eye=(0, 0, 20), at=(0, 0, 0), look=NIGHT, **stage):
    """What a glow adds to the picture of one Orn."""
    stages = (stage_of(look=look | {"glow": each}, **stage) for each in (glow, 0))
    lit, dark = (canvas.draw(frame_of((0, 0, 0), stage=each), eye=eye, at=at) for each in stages)
    return lit - dark


def test_an_expression_reaches_frames_recordings_and_walls(command, tmp_path):
    scene = tmp_path / "scene.toml"
    scene.write_text('numB = 30\nlook = { glow = "x / 2 if y > 0 else 0 / (x - x)" }')
    command("run", scene, "--steps", 12, "-o", tmp_path / "flight.gsd")
    for frame in Simulation(scene).frame(), load_trajectory(tmp_path / "flight.gsd")[-1]:
        x, y, _ = frame.position.T
        assert glow_of(frame) == pytest.approx(np.where(y > 0, x / 2, 0).clip(0, 4))
        assert glow_of(frame).any() and "look.glow" in drawn_extra(frame)


@pytest.mark.parametrize(
    ("glow", "said"),
    [("is_lot", 'no sensor "is_lot"'), ("1 +", "cannot be read"), (5, "0 to 4"), ([1], "0 to 4")],
)
def test_a_bad_glow_is_refused_by_its_key(glow, said):
    with pytest.raises(SceneError, match=f"look.glow: .*{said}"):
        Scene(look={"glow": glow})


def test_glow_changes_no_flight_even_if_it_draws_on_chance():
    flights = [Simulation(Scene(numB=30, seed=1, look={"glow": glow})) for glow in (0, "chance")]
    for sim in flights * 5:
        sim.step(3)
        sim.frame()
    assert np.array_equal(*(sim.frame().position for sim in flights))


@pytest.mark.parametrize("shape", ["dot", "arrow"])
@pytest.mark.parametrize("distance", [12, 100, 1500])
def test_a_glow_shows_round_its_orn_from_near_and_far(canvas, shape, distance):
    half, full, wide = (
        light_added(canvas, glow, (0, 0, distance), look=NIGHT | {"shape": shape})[..., 2]
        for glow in (0.5, 1, 3)
    )
    assert 0 < half.sum() < full.sum() < wide.sum() and full.max() > 25
    assert middle(wide > 8) == pytest.approx((120, 120), abs=1.5)
    assert span(full > 3).min() > 2.5 * 1.2 * canvas.view.pixels_per_radian / distance


def test_each_orn_has_its_own_glow(canvas):
    stage, places = stage_of(look=NIGHT | {"glow": "anything"}), [(-5, 0, 0), (0, 0, 0), (5, 0, 0)]
    dark = canvas.draw(frame_of(places, stage=stage), eye=(0, 0, 25))
    glows = {"look.glow": np.float32([np.nan, -2, 1])}
    lit = canvas.draw(frame_of(places, stage=stage, extra=glows), eye=(0, 0, 25))
    assert middle(changed(lit, dark)) == pytest.approx(canvas.view.project(places[2])[:2], abs=2)


def test_an_obstacle_hides_a_halo(canvas):
    wall = Volume("box", (-4, 0, 3), (4, 9, 0.1))
    added = light_added(canvas, 1, obstacles=(wall,))
    assert not added[:, :118].any() and added[:, 122:].sum() > 1e4


def test_a_halo_is_the_same_size_in_whatever_direction_the_view_faces(canvas):
    def solid_angle(at):
        rows, columns = np.nonzero(light_added(canvas, 1, (0, 0, 40), at)[..., 2] > 20)
        focal = canvas.view.pixels_per_radian
        return (focal / ((rows - 119.5) ** 2 + (columns - 119.5) ** 2 + focal**2) ** 1.5).sum()

    assert solid_angle((9, 9, 0)) == pytest.approx(solid_angle((0, 0, 0)), rel=0.04)


def test_the_lake_reflects_a_light_where_a_mirror_would(canvas):
    added = light_added(canvas, 2, (0, -8, 90), (0, -15, 0), NIGHT | {"ground": True})[..., 2]
    x, y, _ = canvas.view.project((0, -2 * 0.85 * 18, 0))
    assert middle(added[120:] > 8) == pytest.approx((x, 120 - y), abs=3)


@pytest.mark.parametrize("theme", ["night", "light"])
def test_a_cut_out_keeps_a_halo_in_its_opacity(canvas, ctx, theme):
    renderer = canvas.own(Renderer(ctx, transparent=True))
    target = canvas.own(Target(ctx, (120, 120), transparent=True))
    renderer.upload(frame_of((0, 0, 0), stage=stage_of(look=NIGHT | {"glow": 1, "theme": theme})))
    renderer.draw(Camera((0, 0, 14), (0, 0, 0)).view(target.viewport), target)
    red, _, blue, opacity = np.asarray(target.read(), int)[60, 60:].T
    assert opacity[0] == 255 and opacity[-1] == 0 and (np.diff(opacity) <= 0).all()
    fringe = (opacity > 10) & (opacity < 100)
    assert fringe.sum() > 8 and (blue[fringe] > 240).all() and (red[fringe] < 90).all()


@pytest.mark.parametrize("distance", [8, 50])
def test_a_dot_is_round_as_a_body_and_as_a_point(canvas, distance):
    stage = stage_of(look=PLAIN | {"shape": "dot"})
    frames = frame_of((0, 0, 0), (1, 2, 3), stage), frame_of([], stage=stage)
    covered = changed(*(canvas.draw(frame, eye=(0, 0, distance)) for frame in frames), by=45)
    radius = 0.6 * canvas.view.pixels_per_radian / distance
    assert covered.sum() == pytest.approx(np.pi * radius**2, rel=0.15)
