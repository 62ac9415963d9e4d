"""Orns that differ from their tribe: in length, top speed, folded wings and colour."""

import numpy as np
import pytest

from orndroids.render.camera.view import pick
from orndroids.render.orns.colours import NumberScale, legend, legend_title, orn_colours
from orndroids.render.rows import take
from tests.render.canvas import azure, changed, span, yellow
from tests.render.frames import PLAIN, frame_of, stage_of

ABOVE = {"eye": (0, 4, 1e-3)}


def one(extra=None, time=0.0, velocity=(6, 0, 0), at=(0, 0, 0), stage=None, **look):
    extra = {name: np.float32([value]) for name, value in (extra or {}).items()}
    stage = stage_of(look=PLAIN | look, **stage or {})
    return frame_of([at], velocity, stage, time, extra=extra)


@pytest.mark.parametrize("distance", [12, 90, 400])
@pytest.mark.parametrize("length", [0.3, 6.0])
def test_an_orn_of_its_own_length_is_drawn_as_a_tribe_of_that_length_is(canvas, distance, length):
    """With its shadow and its trail, as a body and as a point."""
    look, eye = {"ground": True, "trails": 1, "scale": 1.5}, (0, distance, distance / 2)

    def flown(extra, **stage):
        steps = (one(extra, t, at=(6 * t, 0, 0), stage=stage, **look) for t in (0, 0.2, 0.4))
        return canvas.draw(*steps, eye=eye)

    own = flown({"body.length": length})
    assert not changed(own, flown({}, length=length), 1).any()
    assert changed(own, flown({}), 1).any()


def test_a_long_orn_is_picked_from_further_off(canvas):
    canvas.draw(one(), eye=(0, 0, 20))
    pixel = canvas.view.project([2.0, 0, 0])[:2]
    picked = [pick(one({"body.length": length}), 0, canvas.view, pixel, 4) for length in (1, 5)]
    assert picked == [None, 0]


def test_a_click_on_a_long_orns_wing_does_not_go_to_a_short_one_beside_it(canvas):
    lengths = {"body.length": np.float32([6, 1])}
    frame = frame_of([(0, 0, 0), (2, 0, 0)], extra=lengths)
    canvas.draw(frame, eye=(0, 0, 20))
    picked = [pick(frame, 0, canvas.view, canvas.view.project([x, 0, 0])[:2], 4) for x in (1.5, 2)]
    assert picked == [0, 1]


def test_a_sample_keeps_its_own_extra():
    frame = frame_of(np.eye(3), extra={"load": np.array([5, 6, 7])})
    assert take(frame, np.array([0, 2])).extra["load"].tolist() == [5, 7]


def test_the_beak_grows_to_an_orns_own_top_speed(canvas):
    def beak(speed, extra):
        return span(yellow(canvas.draw(one(extra, velocity=(speed, 0, 0)))))[0]

    assert beak(2, {"motion.max_speed": 2}) == beak(6, {}) > beak(2, {}) + 10


@pytest.mark.parametrize("value", [np.nan, np.inf, -1])
def test_values_that_make_no_sense_are_the_tribes(canvas, value):
    extra = dict.fromkeys(("body.length", "motion.max_speed", "wing_fold"), value)
    assert not changed(canvas.draw(one(extra)), canvas.draw(one())).any()


@pytest.mark.parametrize("shape", ["arrow", "bird", "fish"])
def test_folded_wings_are_narrow_and_still_and_spread_ones_are_as_ever(canvas, shape):
    def drawn(extra, time=0.0):
        return canvas.draw(one(extra, time, (0, 0, 0), shape=shape), **ABOVE)

    folded = drawn({"wing_fold": 1})
    assert not changed(folded, drawn({"wing_fold": 1}, 0.1), 0).any()
    assert changed(drawn({"wing_fold": 0}), drawn({})).sum() < 5
    assert span(azure(folded))[1] < 0.4 * 1.2 * canvas.view.pixels_per_radian / 4


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("plane", ["none", "xy"])
def test_a_standing_birds_feet_touch_the_surface_and_its_head_is_up(canvas, scale, plane):
    standing = {"at": (0, 0.16 * 1.2 + 0.03, 0), "stage": {"plane": plane}, "scale": scale}
    empty = canvas.draw(frame_of([]))
    picture = canvas.draw(one({"wing_fold": 1}, velocity=(0, 0, 0), shape="bird", **standing))
    assert np.nonzero(changed(picture, empty))[0].max() == pytest.approx(119, abs=3)
    assert np.nonzero(yellow(picture))[0].mean() < np.nonzero(azure(picture))[0].mean() - 10 * scale


def coloured(values, name="load", time=0.0):
    stage = stage_of(look=PLAIN | {"colour_by": name})
    return frame_of(
        np.zeros((len(values), 3)), stage=stage, time=time, extra={name: np.asarray(values)}
    )


def labels_worn(frame):
    """For each Orn, the label of the legend's colour that it has."""
    labels = {tuple(round(255 * c) for c in colour): label for label, colour in legend(frame)}
    colours = orn_colours(frame, NumberScale())[:, None].view(np.uint8)[:, :3]
    return [labels[tuple(colour)] for colour in colours.tolist()]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0, 4, 10], ["0", "4", "10"]),
        ([-0.2, 0, 0.1], ["−0.2", "0", "0.1"]),
        ([True, False], ["true", "false"]),
        ([np.inf, -np.inf, np.nan, 3, 5, 0], ["5", "0", "unknown", "3", "5", "0"]),
        ([np.nan, np.inf], ["unknown", "1"]),
        ([4.0, 4.0], ["4", "4"]),
        ([0, 0], ["0", "0"]),
        ([290, 294, 300], ["290", "294", "300"]),
        ([[3, 4], [0, 1]], ["5", "1"]),
        ([0] * 999 + [2], ["0"] * 999 + ["2"]),
        ([], []),
    ],
)
def test_an_orn_has_the_colour_that_the_legend_gives_its_number(values, labels):
    assert labels_worn(coloured(values)) == labels


def test_a_trait_fills_its_scale_which_has_its_name():
    frame = coloured(np.random.default_rng(0).uniform(4, 8, 300), "motion.max_speed")
    assert [label for label, _ in legend(frame)] == ["4", "5", "6", "7", "8"]
    assert (legend_title(frame), legend_title(one())) == ("motion.max_speed", "")


def test_the_scale_widens_at_once_and_narrows_slowly_and_bodies_agree_with_it(canvas):
    def top(time, most):
        frame = coloured([0, most], time=time)
        canvas.renderer.upload(frame)
        return legend(frame, canvas.renderer.scale)[-1][0]

    wavering = [top(time / 2, 4.9 + 0.2 * (time % 2)) for time in range(100)]
    assert wavering == ["5"] + ["10"] * 99
    assert [top(time, 0.9) for time in (50, 64, 80)] == ["10", "10", "1"]
    assert [top(81, 70), top(3, 2)] == ["100", "2"]  # after a rewind
    dim = canvas.draw(*(one({"load": n}, t, colour_by="load") for t, n in ((0, 100), (0, 1))))
    assert dim[120, 120].argmax() == 2


def test_a_body_is_drawn_in_its_numbers_colour(canvas):
    low, high = (canvas.draw(one({"load": load}, colour_by="load")) for load in (0, 1))
    body = changed(low, high, 30)
    assert [picture[body].mean(axis=0).argmax() for picture in (low, high)] == [2, 0]


def test_a_frame_that_lacks_the_number_shows_tribes_and_says_so_once(canvas, caplog):
    frames = [one({"age": 1}, time, colour_by="load") for time in (0, 1)]
    assert azure(canvas.draw(*frames)).sum() > 500
    assert [label for label, _ in legend(frames[0])] == ["tribe 0"]
    assert caplog.text.count('no "load", so colours show tribes. It has age.') == 1
