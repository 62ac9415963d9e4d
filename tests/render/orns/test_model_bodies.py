"""Users' models, found in the pixels."""

import re
from dataclasses import replace

import numpy as np
import pytest

from orndroids.base.columns import TRAVELLED, WING_FOLD
from orndroids.base.frame import Volume
from orndroids.base.look import BodyModelSettings
from orndroids.render.gl.resources import shader_source
from orndroids.render.orns import body_models
from orndroids.render.rows import SHAPES
from tests.formats.meshes.makers import Gltf, brick
from tests.render.canvas import azure, changed, middle, span
from tests.render.frames import PLAIN, frame_of, stage_of


def coloured(pixels, channel=0):
    others = np.delete(pixels, channel, axis=-1).max(axis=-1)
    return (pixels[..., channel] > 90) & (pixels[..., channel] > 2 * others)


def stage_with(path, look=None, **keys):
    return stage_of(length=1, look=PLAIN | {"model": path} | (look or {}), **keys)


def after(lengths, stage, position=(0, 0, 0), **more):
    return frame_of(position, stage=stage, extra={TRAVELLED.name: np.array([lengths])}, **more)


def pixel_of(canvas, point):
    x, y, _, w = np.array([*point, 1]) @ canvas.view.matrix
    return np.array([1 + x / w, 1 - y / w]) * 120


def test_shaders_number_models_after_the_shapes():
    assert float(re.search(r"MODEL = ([\d.]+)", shader_source("common/scene.glsl"))[1]) == len(
        SHAPES
    )


def test_the_clip_follows_the_distance_between_frames_too(canvas, tmp_path):
    stage = stage_with(brick(tmp_path / "a.glb"), {"model_stride": 4})
    for lengths, height in (0, 0), (1, 0.5), (2, 1), (4002.5, 0.75):
        drawn = coloured(canvas.draw(after(lengths, stage), eye=(0, height, 5), at=(0, height, 0)))
        assert middle(drawn) == pytest.approx((120, 120), abs=0.6)
    size = np.abs(pixel_of(canvas, (0.5, 0.75 + 0.3, 0.2)) - 120) * 2
    assert span(drawn) == pytest.approx(size, abs=1.1)

    halfway = canvas.draw(after(1, stage))
    between = canvas.draw(after(0.4, stage, time=1), after(1.6, stage, time=1.2), lag=0.1)
    assert not changed(halfway, between).any()


def test_an_orn_at_rest_stops_moving(canvas, tmp_path):
    stage = stage_with(brick(tmp_path / "a.glb"))
    for lengths in 0, 3:
        frame = after(lengths, stage, velocity=(0, 0, 0))
        drawn = coloured(canvas.draw(frame, eye=(0, 0.5, 5), at=(0, 0.5, 0)))
        assert middle(drawn) == pytest.approx((120, 120), abs=0.6)


def test_tribes_keep_their_own_colours_or_are_tinted(canvas, tmp_path):
    red, plain = brick(tmp_path / "red.glb"), brick(tmp_path / "plain.glb", None)
    for path, look, own in (
        (red, {}, True),
        (red, {"model_tint": 1}, False),
        (red, {"colour_by": "state"}, False),
        (plain, {}, False),
    ):
        pixels = canvas.draw(after(0, stage_with(path, look)))
        assert (coloured(pixels).sum() > 1000, azure(pixels).sum() > 1000) == (own, not own)

    stage = stage_with(red, tribes=3)
    first, second, third = stage.tribes
    green = BodyModelSettings(model=brick(tmp_path / "green.glb", (0, 1, 0)), model_clip="none")
    tribes = replace(first, shape="arrow"), second, replace(third, model=green)
    places = [(-2, 0, 0), (0, 0, 0), (2, 0, 0)]
    pixels = canvas.draw(frame_of(places, stage=replace(stage, tribes=tribes)), eye=(0, 0, 8))
    for mask, place in zip(
        (azure(pixels), coloured(pixels), coloured(pixels, 1)), places, strict=True
    ):
        assert middle(mask)[0] == pytest.approx(pixel_of(canvas, place)[0], abs=8)


def test_tribes_may_share_a_model_under_different_settings(canvas, tmp_path):
    stage = stage_with(brick(tmp_path / "red.glb"), tribes=2)
    tribes = replace(stage.tribes[0], model=BodyModelSettings(model_tint=1)), stage.tribes[1]
    places = [(-2, 0, 0), (2, 0, 0)]
    pixels = canvas.draw(frame_of(places, stage=replace(stage, tribes=tribes)), eye=(0, 0, 8))
    for mask, place in zip((azure(pixels), coloured(pixels)), places, strict=True):
        assert mask.sum() > 500
        assert middle(mask)[0] == pytest.approx(pixel_of(canvas, place)[0], abs=8)


def test_a_texture_is_upright_two_sided_and_has_holes(canvas, tmp_path):
    file, clear = Gltf(), (0, 0, 0, 0)
    quarters = np.kron([[(255, 0, 0, 255), clear], [clear, (0, 255, 0, 255)]], np.ones((8, 8, 1)))
    card = [(0, 1, 1), (0, 1, -1), (0, -1, -1), (0, -1, 1)]
    uv = {"TEXCOORD_0": file.array([(0, 0), (1, 0), (1, 1), (0, 1)])}
    material = file.material(quarters, alphaMode="MASK", doubleSided=True)
    file.shape(card, [0, 1, 2, 0, 2, 3], attributes=uv, material=material)
    frame = after(0, stage_with(file.write(tmp_path / "a.glb")))
    for side in 4, -4:
        pixels = canvas.draw(frame, eye=(0, 0, side))
        for channel, place in (0, (0.25, 0.25, 0)), (1, (-0.25, -0.25, 0)):
            assert middle(coloured(pixels, channel)) == pytest.approx(
                pixel_of(canvas, place), abs=1
            )
        x, y = pixel_of(canvas, (-0.25, 0.25, 0)).astype(int)
        sky = canvas.draw(frame_of([]), eye=(0, 0, side))
        assert not changed(pixels, sky)[y, x]


def test_each_material_shows_its_back_or_not(canvas, tmp_path):
    file, card = Gltf(), np.array([(0, 1, 1), (0, 1, -1), (0, -1, 0)])
    file.shape(card, material=file.material(colour=(1, 0, 0), doubleSided=True))
    file.shape(card - (0, 2, 0), material=file.material(colour=(0, 1, 0)))
    frame = after(0, stage_with(file.write(tmp_path / "a.glb")))
    front, back = (canvas.draw(frame, eye=(0, 0, side)) for side in (4, -4))
    assert min(coloured(side).sum() for side in (front, back)) > 1000
    assert (coloured(front, 1).sum() > 1000, coloured(back, 1).sum()) == (True, 0)


@pytest.mark.parametrize("obstacle", [False, True])
def test_a_palettes_colours_are_drawn_unmixed(canvas, tmp_path, obstacle):
    file, palette = Gltf(), np.tile(np.eye(3) * 255, (1, 85, 1))
    material = file.material(palette, {"wrapS": 33071})
    for x, texel in enumerate((0, 1, 254)):
        file.swatch(x, material, ((texel + 0.5) / 255, 0.5))
    path = file.write(tmp_path / "a.glb")
    if obstacle:
        volume = Volume("mesh", (0, 0, 0), (1.5, 0.5, 1e-6), file=str(path))
        frame = frame_of([], stage=stage_of(look=PLAIN, obstacles=(volume,)))
    else:
        frame = after(0, stage_with(path, {"model_forward": "+x", "model_scale": 3}))
    pixels = canvas.draw(frame)
    for channel in range(3):
        x, y = pixel_of(canvas, (channel - 1.2, -0.2, 0)).astype(int)
        assert pixels[y, x, channel] > 120
        assert np.delete(pixels[y, x], channel).max() < 25


def test_it_keeps_its_size_and_colour_from_near_to_far(canvas, tmp_path):
    frame = after(
        0, stage_with(brick(tmp_path / "a.glb"), {"model_scale": 2, "model_clip": "none"})
    )
    canvas.target.resize((240, 240), 4)
    red = (canvas.draw(frame, eye=(0, 0, 8)) - canvas.draw(frame_of([]), eye=(0, 0, 8)))[
        120, 120, 0
    ]
    for distance in np.geomspace(8, 150, 14):
        pixels = canvas.draw(frame, eye=(0, 0, distance))
        redness = (pixels - canvas.draw(frame_of([]), eye=(0, 0, distance)))[..., 0] / red
        area = np.prod(np.abs(pixel_of(canvas, (1, 0.6, 0.4)) - 120) * 2)
        assert 0.7 < redness.sum() / area < 1.2


@pytest.mark.parametrize("plane", ["xz", "none"])
@pytest.mark.parametrize(("scale", "model_scale"), [(1, 1), (0.5, 3)])
def test_it_stands_on_the_ground(canvas, tmp_path, plane, scale, model_scale):
    look = {"scale": scale, "model_scale": model_scale, "model_clip": "none"}
    grounds = (Volume("ground", (0, 0, 0), (1, 1, 1)),) * (plane == "none")
    stage = stage_with(brick(tmp_path / "a.glb"), look, plane=plane, obstacles=grounds)
    height, floor = (0, -0.6 * scale) if plane == "xz" else (0.16 + 0.03, 0)
    extra = {WING_FOLD.name: np.ones(1)} if grounds else {}
    frame = frame_of((0, height, 0), stage=stage, extra=extra)
    drawn = coloured(canvas.draw(frame, eye=(0, floor, 5), at=(0, floor, 0)))
    assert np.nonzero(drawn)[0].max() == pytest.approx(119, abs=1)


def test_its_shadow_has_its_shape(canvas, tmp_path):
    path = brick(tmp_path / "a.glb", half_size=(0.9, 0.2, 0.5))
    pictures = []
    for shadows in False, True:
        stage = stage_with(path, {"ground": True, "shadows": shadows}, plane="xz", size=4000)
        pictures.append(canvas.draw(after(2.5, stage), eye=(0, 6, 0.01)).sum(axis=-1))
    shadow = pictures[1] < 0.8 * pictures[0]
    along = np.abs(pixel_of(canvas, (0, -0.6, 0.9)) - pixel_of(canvas, (0, -0.6, -0.9)))[1]
    assert span(shadow)[1] == pytest.approx(along, rel=0.2)


def test_a_model_that_changes_or_goes(canvas, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(body_models, "POLL_SECONDS", -1)
    frame = after(0, stage_with(tmp_path / "a.glb"))
    assert azure(canvas.draw(frame, frame)).sum() > 300
    assert caplog.text.count("a.glb: there is no such model file") == 1
    assert "A plain shape is drawn" in caplog.text

    assert coloured(canvas.draw(after(0, stage_with(brick(tmp_path / "a.glb"))))).sum() > 1000
    brick(tmp_path / "a.glb", (0, 0.9, 0))
    assert coloured(canvas.draw(frame), 1).sum() > 1000
    (tmp_path / "a.glb").write_bytes(b"glTF")
    assert coloured(canvas.draw(frame), 1).sum() > 1000
    assert "drawn as it was" in caplog.text
