"""The whole picture: sphere, sky, ground, fog, props, and what it costs."""

import tracemalloc
from dataclasses import replace

import moderngl
import numpy as np
import pytest
from scipy import ndimage

from orndroids.base.errors import InputError
from orndroids.base.frame import Volume
from orndroids.render import Target, View
from orndroids.render.camera.view import frustum
from tests.render.canvas import azure, changed, middle, orange, span, yellow
from tests.render.frames import PLAIN, frame_of, stage_of, tribes_circling


def test_an_orange_sphere_marks_the_origin(canvas):
    sphere = orange(canvas.framed(frame_of([], stage=stage_of())))
    assert middle(sphere) == pytest.approx((320, 180), abs=1)
    assert sphere.sum() > 0.7 * span(sphere).prod() > 200


@pytest.mark.parametrize("eye", [(0, 0, 40), (40, 9, 0), (0, -30, -9), (0, 40, 0)])
def test_only_beaks_are_yellow_and_only_the_sphere_orange(canvas, eye):
    pixels = canvas.draw(frame_of([], stage=stage_of(look={"origin": False})), eye=eye)
    assert not (yellow(pixels) | orange(pixels)).any()
    assert (pixels[..., 2] > pixels[..., 0]).mean() > 0.8  # all but the afterglow


@pytest.mark.parametrize("count", [1, 2, 3, 25, 65])
def test_every_orn_is_drawn_once(canvas, count):
    places = [(2 * (n % 9) - 8, 2 * (n // 9) - 8, 0) for n in range(count)]
    canvas.target.resize((640, 640))
    beaks = yellow(canvas.draw(frame_of(places, (0, 1, 0)), eye=(0, 0, 28)))
    assert ndimage.label(ndimage.binary_dilation(beaks, iterations=3))[1] == count


def test_multisampling_softens_edges(canvas):
    frame = frame_of((0, 0, 0), (4, 1, 0), stage_of(look=PLAIN))
    hard, soft = (canvas.framed(frame, samples=samples) for samples in (0, 4))
    assert 20 < changed(hard, soft, by=20).sum() < 200


def test_fog_fades_a_far_body_but_not_its_beak(canvas):
    def seen(fog, scale):
        stage = stage_of(look=PLAIN | {"fog": fog, "scale": scale})
        return canvas.draw(frame_of((0, 0, -15), stage=stage), eye=(0, 0, 30))

    # At 35 pixels it is a far body on every driver, and its beak is evenly bright.
    clear, foggy = seen(0, 4), seen(1, 4)
    assert foggy[azure(clear)].mean() < 0.8 * clear[azure(clear)].mean()
    assert yellow(foggy).sum() == yellow(clear).sum() > 0
    # At 70 its beak is shaded.
    clear, foggy = seen(0, 8), seen(1, 8)
    assert foggy[azure(clear)].mean() < 0.8 * clear[azure(clear)].mean()
    assert foggy[yellow(clear)].mean() > 0.95 * clear[yellow(clear)].mean()


def test_fog_is_mixed_in_linear_light(canvas):
    stage = stage_of(look=PLAIN | {"scale": 3})

    def brightest(colour, fog):
        tribes = (replace(stage.tribes[0], colour=colour),)
        look = stage.look.model_copy(update={"fog": fog, "theme": "light"})
        frame = frame_of((0, 0, -8), (0, 6, 0), replace(stage, tribes=tribes, look=look))
        return canvas.draw(frame, eye=(0, 0, 18))[122, 120, 2]

    fog = 1 - np.exp(-(26 - 7.2) * 0.2 / 18)  # from the eye's distance, the fog's start and density
    expected = (brightest("#000000", 0) / 255) ** 2.2 * (1 - fog) + fog
    assert brightest("#000000", 1) == pytest.approx(255 * expected ** (1 / 2.2), abs=3)


def test_a_shadow_spreads_and_pales_with_height(canvas):
    def shadow(height):
        pictures = []
        for shadows in (True, False):
            stage = stage_of(look={"origin": False, "shadows": shadows, "theme": "light"})
            frame = frame_of((-8, height, 9), stage=stage)
            pictures.append(canvas.draw(frame, eye=(0, 40, 1), at=(0, -15, 0)))
        return (pictures[1] - pictures[0]).max(axis=-1)

    low, high = shadow(-11), shadow(5)
    assert low.max() > 1.5 * high.max() > 0
    assert (high > high.max() / 2).sum() > 1.5 * (low > low.max() / 2).sum()


@pytest.mark.parametrize(
    ("shape", "from_front", "from_above"),
    [("sphere", np.pi, np.pi), ("box", 4, 4), ("cylinder", 4, np.pi)],
)
def test_obstacles_have_their_true_outlines(canvas, shape, from_front, from_above):
    stage = stage_of(look=PLAIN, obstacles=(Volume(shape, (0, 0, 0), (3, 3, 3)),))
    for eye, area in ((0, 0, 60), from_front), ((0, 60, 0), from_above):
        covered = changed(*(canvas.draw(frame_of([], stage=s), eye=eye) for s in (stage, None)))
        assert covered.sum() / (span(covered).prod() / 4) == pytest.approx(area, rel=0.06)
        assert span(covered) == pytest.approx(6 / 60 * 120 / np.tan(np.radians(20)), abs=3)


def test_an_obstacle_hides_orns_behind_it(canvas):
    stage = stage_of(look=PLAIN, obstacles=(Volume("box", (0, 0, 0), (2, 2, 0.1)),))
    behind, before = (frame_of((0, 0, z), stage=stage) for z in (-2, 2))
    assert not yellow(canvas.draw(behind, eye=(0, 0, 9))).any()
    assert yellow(canvas.draw(before, eye=(0, 0, 9))).any()


def test_food_and_lights_are_drawn_where_they_are(canvas):
    bare = canvas.draw(frame_of([]), eye=(0, 0, 20))
    fed = frame_of([], food=np.float32([[3, 1, 0]]))
    lit = frame_of([], stage=stage_of(look=PLAIN, lights=((3, 1, 0),)))
    for frame in fed, lit:
        x, y = middle(changed(canvas.draw(frame, eye=(0, 0, 20)), bare, by=90))
        assert (x, 240 - y) == pytest.approx(canvas.view.project([3, 1, 0])[:2], abs=1)


def test_the_near_tribe_hides_the_far_one_even_as_points(canvas):
    rng = np.random.default_rng(0)
    position = rng.uniform(-4, 4, (3000, 3))
    position[::2, 2] += 20
    canvas.draw(frame_of(position, stage=stage_of(2, look=PLAIN)))
    for z, first_tribe_in_front in (200, True), (-200, False):
        assert (
            azure(canvas.look(eye=(0, 0, z))[117:123, 117:123].mean((0, 1))) == first_tribe_in_front
        )


@pytest.mark.parametrize("samples", [0, 4])
@pytest.mark.parametrize("eye", [(0, 0, 60), (2, 3, 9)], ids=["outside", "inside"])
def test_two_half_views_join_into_the_whole_without_a_seam(canvas, eye, samples):
    canvas.target.resize((240, 240), samples)
    whole = canvas.draw(tribes_circling(3000), eye=eye)
    matrix, per_radian = canvas.view.view, canvas.view.pixels_per_radian
    edge = np.tan(np.radians(20))
    for left, right, x in (-edge, 0, 0), (0, edge, 120):
        projection = frustum(left, right, -edge, edge, 1, 1000)
        canvas.renderer.draw(View(matrix, projection, (x, 0, 120, 240), per_radian), canvas.target)
    wrong = changed(canvas.pixels(), whole, by=30)
    assert wrong.mean() < 0.002
    assert wrong[:, 118:122].mean() < 0.02


def test_a_view_leaves_the_rest_of_the_target_alone(canvas):
    canvas.draw(tribes_circling(3000), eye=(0, 0, 30))
    canvas.target.framebuffer.clear()
    canvas.renderer.draw(replace(canvas.view, viewport=(60, 60, 120, 120)), canvas.target)
    drawn = canvas.pixels().any(axis=-1)
    assert drawn[60:180, 60:180].all()
    assert drawn.sum() == 120 * 120


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_the_picture_is_the_same_in_any_units(canvas, scale):
    def picture(unit):
        frame = tribes_circling(60)
        tribes = tuple(
            replace(t, length=1.2 * unit, max_speed=6 * unit) for t in frame.stage.tribes
        )
        stage = replace(frame.stage, size=frame.stage.size * unit, tribes=tribes)
        columns = {n: getattr(frame, n) * unit for n in ("position", "velocity", "acceleration")}
        return canvas.framed(replace(frame, stage=stage, **columns))

    assert changed(picture(1.0), picture(scale), by=12).mean() < 0.001


def spy(monkeypatch, owner, *names):
    """A list that gets the name and the result of each call to these methods."""
    calls = []

    def watch(name, real):
        def watched(*args, **keys):
            calls.append((name, result := real(*args, **keys)))
            return result

        monkeypatch.setattr(owner, name, watched)

    for name in names:
        watch(name, getattr(owner, name))
    return calls


def test_draw_calls_do_not_grow_with_the_flock(canvas, monkeypatch):
    canvas.framed(tribes_circling(1), size=(64, 64))  # The first frame paints the sky.
    draws, counts = spy(monkeypatch, moderngl.VertexArray, "render"), []
    for count in 25, 5000:
        draws.clear()
        canvas.framed(tribes_circling(count), size=(64, 64))
        counts.append(len(draws))
    assert counts[1] <= counts[0] < 15  # On a GPU, the few are near enough to have bodies too.


def test_drawing_does_no_work_for_each_orn_in_python(canvas):
    canvas.draw(tribes_circling(50_000), eye=(0, 0, 400))
    tracemalloc.start()
    canvas.renderer.draw(canvas.view, canvas.target, 0.5)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50_000  # less than a byte for each


def test_changing_flocks_and_sizes_leak_no_opengl_objects(canvas, ctx, monkeypatch):
    # A shape is made when it is first drawn.
    canvas.draw(tribes_circling(1, theme="dusk", shape="bird"))
    kinds = "buffer", "texture", "depth_renderbuffer", "framebuffer", "vertex_array"
    made = spy(monkeypatch, ctx, *kinds)
    for count in 3000, 0, 1, 700:
        canvas.framed(tribes_circling(count, theme="dusk", shape="bird"), size=(count % 90 + 9, 40))
    alive = [kind for kind, thing in made if not isinstance(thing.mglo, moderngl.InvalidObject)]
    assert alive == 2 * [
        "texture",
        "depth_renderbuffer",
        "framebuffer",
    ]  # the last size and its layer


def test_a_picture_beyond_the_drivers_limit_is_refused(ctx):
    with pytest.raises(InputError, match=r"stops at \d+ pixels"):
        Target(ctx, (ctx.info["GL_MAX_TEXTURE_SIZE"] + 1, 8))
