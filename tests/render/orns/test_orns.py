"""One Orn at a time: its body, beak, pose and motion, in real pixels."""

from dataclasses import replace

import numpy as np
import pytest

from orndroids.render import Camera, Target
from tests.render.canvas import azure, changed, middle, span, yellow
from tests.render.frames import PLAIN, frame_of, stage_of

ORIGIN = (0, 0, 0)


def plain(**look):
    return stage_of(look=PLAIN | look)


@pytest.mark.parametrize("way", [(1, 0), (-1, 0), (0, 1), (0, -1), (0.6, -0.8)])
@pytest.mark.parametrize("shape", ["arrow", "bird", "fish"])
def test_the_beak_points_along_the_velocity(canvas, way, shape):
    pixels = canvas.draw(frame_of(ORIGIN, (6 * way[0], 6 * way[1], 0), plain(shape=shape)))
    pointing = (middle(yellow(pixels)) - 120) * (1, -1)
    assert pointing @ way / np.linalg.norm(pointing) > 0.99
    assert azure(pixels).sum() > yellow(pixels).sum()


def test_the_beak_grows_with_speed_and_is_there_at_rest(canvas):
    lengths = [span(yellow(canvas.draw(frame_of(ORIGIN, (v, 0, 0)))))[0] for v in (0, 2, 4, 6)]
    assert lengths[0] > 10
    assert np.all(np.diff(lengths) > 6)
    assert lengths[-1] > 2 * lengths[0]


def test_looping_through_the_vertical_never_flips_the_body(canvas):
    pictures = []
    for tick, angle in enumerate(np.radians(np.arange(30, 330, 2))):
        velocity = 6 * np.array([np.cos(angle), np.sin(angle), 0])
        # A loop about z. Either sign of a quaternion is the same turn.
        turn = (-1) ** tick * np.float32([[0, 0, np.sin(angle / 2), np.cos(angle / 2)]])
        frame = frame_of(ORIGIN, velocity, time=tick / 60, orientation=turn)
        pictures.append(azure(canvas.draw(frame, lag=1 / 120)))
    pictures = np.array(pictures)
    assert pictures.sum(axis=(1, 2)).min() > 600
    kept = (pictures[1:] & pictures[:-1]).sum((1, 2)) / (pictures[1:] | pictures[:-1]).sum((1, 2))
    assert kept.min() > 0.72


@pytest.mark.parametrize("side", [-1, 1])
def test_bodies_bank_into_turns(canvas, side):
    turning = frame_of(ORIGIN, (0, 0, -6), acceleration=np.float32([[4 * side, 0, 0]]))
    rows, columns = np.nonzero(changed(canvas.draw(turning), canvas.draw(frame_of([]))))
    inner, outer = (columns * side).argmax(), (columns * side).argmin()
    assert rows[inner] > rows[outer] + 20  # The wing on the inside of the turn is the lower.


@pytest.mark.parametrize(("shape", "degrees"), [("arrow", 50), ("bird", 50), ("fish", 14.5)])
def test_a_body_rolls_as_its_orientation_says_and_a_fish_less(canvas, shape, degrees):
    def seen(roll, up):
        turn = np.float32([[np.sin(roll / 2), 0, 0, np.cos(roll / 2)]])
        canvas.renderer.upload(frame_of(ORIGIN, stage=plain(shape=shape), orientation=turn))
        view = Camera(np.array([-3.0, 0, 0]), np.zeros(3), up).view(canvas.target.viewport)
        canvas.renderer.draw(view, canvas.target)
        body = canvas.pixels()
        canvas.renderer.upload(frame_of([]))
        canvas.renderer.draw(view, canvas.target)
        return changed(body, canvas.pixels())

    angle = np.radians(degrees)
    level, rolled = seen(0, (0, 1, 0)), seen(np.radians(50), (0, np.cos(angle), np.sin(angle)))
    assert (level & rolled).sum() > 0.88 * (level | rolled).sum()


@pytest.mark.parametrize("way", [-1, 1])
def test_in_an_upright_plane_a_fish_shows_its_side_with_its_fin_up(canvas, way):
    def fish(plane):
        stage = stage_of(look=PLAIN | {"shape": "fish"}, plane=plane)
        return azure(canvas.draw(frame_of(ORIGIN, (6 * way, 0, 0), stage)))

    assert (fish("xy") != fish("none")).sum() < 10


@pytest.mark.parametrize(("shape", "moves"), [("arrow", False), ("bird", True), ("fish", True)])
def test_wings_beat_and_tails_sway(canvas, shape, moves):
    one, other = (
        canvas.draw(frame_of(ORIGIN, stage=plain(shape=shape), time=time), eye=(0, 3, 3))
        for time in (0.1, 0.3)
    )
    assert (changed(one, other, by=40).sum() > 100) == moves


def test_tribes_may_differ_in_shape_and_length(canvas):
    stage = stage_of(2, look=PLAIN)
    falcon = replace(stage.tribes[1], shape="bird", length=2.4, colour="#2aa8ff")
    stage = replace(stage, tribes=(stage.tribes[0], falcon))
    bodies = azure(canvas.draw(frame_of([(-2, 0, 0), (2, 0, 0)], (0, 6, 0), stage), eye=(0, 0, 12)))
    assert span(bodies[:, 120:])[1] > 1.7 * span(bodies[:, :120])[1]


@pytest.mark.parametrize("shape", ["arrow", "bird", "fish", "walker", "insect"])
@pytest.mark.parametrize("samples", [0, 4])
def test_a_body_hides_the_one_behind_it(canvas, shape, samples):
    stage = stage_of(2, look=PLAIN | {"shape": shape})
    canvas.target.resize((240, 240), samples)
    aside, behind = (
        canvas.draw(frame_of([ORIGIN, other], stage=stage), eye=(0, 4, 4))
        for other in ((50, 0, 0), (0, -0.5, -0.5))
    )
    body = azure(aside)
    assert (body & changed(aside, behind, by=40)).sum() < 0.05 * body.sum()


def test_motion_is_interpolated_between_ticks(canvas):
    canvas.draw(frame_of((-0.5, 0, 0)), frame_of((0.5, 0, 0), time=1 / 6))
    start, between, end = (middle(azure(canvas.look(lag=lag)))[0] for lag in (1 / 6, 1 / 8, 0))
    assert end - start == pytest.approx(120 / np.tan(np.radians(20)) / 4, abs=2)
    assert between == pytest.approx(0.75 * start + 0.25 * end, abs=1)


def test_interpolation_follows_ids_through_a_death_and_a_birth(canvas):
    before = frame_of([(0, 1, 0), (0, 0, 0)], id=np.array([3, 5]))
    after = frame_of([(0.1, 0, 0), (0, -1, 0)], id=np.array([5, 9]), time=1)
    blended = canvas.draw(before, after, lag=1)
    assert not changed(
        blended, canvas.draw(frame_of([(0, 0, 0), (0, -1, 0)], time=-9, id=after.id))
    ).any()


@pytest.mark.parametrize(
    ("then", "edges"), [(1 / 60, "soft"), (0, "soft"), (-1, "soft"), (1, "wrap")]
)
def test_a_scatter_rewind_or_wrap_leaves_no_streak(canvas, then, edges):
    stage = stage_of(size=6.5, edges=edges, look=PLAIN | {"trails": 2})
    flight = [frame_of((2 + t, 0, 0), stage=stage, time=t / 6) for t in np.linspace(0, 1, 9)]
    jumped = frame_of((-3, 0, 0), stage=stage, time=1 / 6 + then)
    seen = canvas.draw(*flight, jumped, eye=(0, 0, 12), lag=max(then, 0) / 2)
    assert not changed(seen, canvas.draw(jumped, eye=(0, 0, 12))).any()
    assert middle(azure(seen))[0] < 50


@pytest.mark.parametrize("fps", [60, 1, 0.5])
def test_a_trail_lies_behind_and_fades_within_its_lifetime(canvas, fps):
    def flown(trails):
        times = np.arange(-2, 2.001, 1 / fps)
        frames = (frame_of((6 * t - 9, 0, 0), stage=plain(trails=trails), time=t) for t in times)
        return canvas.draw(*frames, eye=(0, 0, 15))

    strength = np.abs(flown(1.0) - flown(0)).sum(axis=(0, 2))
    at = lambda x: strength[int(canvas.view.project([x, 0, 0])[0])]  # noqa: E731
    assert at(2) > at(0) > at(-2) > 0
    assert at(-4.6) == at(4) == 0


@pytest.mark.parametrize("shape", ["arrow", "bird", "fish"])
def test_a_receding_orn_turns_into_a_point_without_popping(canvas, shape):
    canvas.target.resize((240, 240), 4)
    stage = stage_of(look=PLAIN | {"theme": "light", "shape": shape})
    canvas.draw(frame_of(ORIGIN, (4, 4, 0), stage))
    distances = np.geomspace(25, 60, 60)
    ink = np.array([(255 - canvas.look(eye=(0, 0, d))).sum() for d in distances]) * distances**2
    assert np.abs(np.diff(np.log(ink))).max() < 0.2
    assert 0.6 < ink[-10:].mean() / ink[:10].mean() < 1.7


def test_a_far_orn_does_not_shimmer_as_it_crosses_pixels(canvas):
    stage = stage_of(look=PLAIN | {"theme": "light"})
    sky = canvas.draw(frame_of([], stage=stage), eye=(0, 0, 150))
    ink = [
        (sky - canvas.draw(frame_of((x, 0.7 * x, 0), stage=stage), eye=(0, 0, 150))).sum()
        for x in np.linspace(0, 1, 25)
    ]
    assert min(ink) > 0.75 * max(ink) > 0


def test_an_orn_at_the_eye_does_not_blind_it(canvas):
    empty = canvas.draw(frame_of([]))
    assert not changed(canvas.draw(frame_of((0, 0, 3.9))), empty).any()


@pytest.mark.parametrize("samples", [0, 4])
def test_a_picture_is_presented_as_it_is_read(canvas, samples):
    canvas.target.resize((97, 61), samples)
    read, screen = canvas.draw(frame_of(ORIGIN)), canvas.own(Target(canvas.ctx, (110, 70)))
    screen.use((5, 3, 97, 61))
    canvas.target.present(lambda: screen.framebuffer)
    assert np.abs(np.asarray(screen.read())[6:67, 5:102] - read).max() <= 1
