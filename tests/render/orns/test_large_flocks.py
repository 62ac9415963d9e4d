"""From a tick to the GPU: rows in any order, nothing sent twice, and no waiting."""

from dataclasses import replace

import moderngl
import numpy as np
import pytest

from orndroids import Simulation, load_scene
from orndroids.base.columns import FRAME_COLUMNS
from orndroids.base.files import SHADERS
from orndroids.render import Camera, CameraRig, Renderer, Target
from orndroids.render.camera.ground import GroundController
from orndroids.render.orns.level_of_detail import DepthOrder
from orndroids.render.rows import id_order, row_of, rows_among, rows_of, take
from tests.export.scenes import everything
from tests.render.canvas import azure, changed
from tests.render.frames import PLAIN, frame_of, stage_of, tribes_circling
from tests.render.waits import WAITS, counted


def shuffled(frame, seed):
    return take(frame, np.random.default_rng(seed).permutation(len(frame.id)))


@pytest.mark.parametrize(("least", "spread"), [(0, 50), (0, 80), (-9, 80), (0, 10**12)])
def test_rows_are_found_whether_ids_are_dense_or_sparse(least, spread):
    random = np.random.default_rng(2)
    among = least + random.choice(spread, 50, replace=False)
    ids = np.append(random.permutation(among)[:40], [least - 1, least + spread])
    assert among[id_order(among)].tolist() == sorted(among)
    rows = rows_among(ids, among)
    assert rows[:40].tolist() == [among.tolist().index(each) for each in ids[:40]]
    assert set(rows) <= set(range(50))


def test_a_shared_frame_is_the_public_one_in_another_order_and_outlasts_the_next_tick():
    (sim := Simulation(load_scene("predators", numB=2100))).step(64)
    shared, public, state = sim.shared_frame(), sim.frame(), sim.snapshot().orns
    assert np.array_equal(public.id, np.sort(shared.id)) and (public.id != shared.id).any()
    assert shared.position is state.position
    assert not np.shares_memory(public.position, state.position)
    sim.step()
    sim.scatter()
    ordered = take(shared, rows_of(shared, public.id))
    for column in FRAME_COLUMNS:
        assert np.array_equal(getattr(ordered, column.name), getattr(public, column.name))
    np.testing.assert_equal(ordered.extra, public.extra)
    assert row_of(shared, 10**6) is row_of(shared, -1) is None


@pytest.mark.parametrize(
    ("count", "camera", "look"),
    [
        (1500, "follow", {"colour_by": "speed"}),
        (3000, "chase", {"shape": "walker"}),
        (9000, "orbit", {"theme": "marsh", "shape": "bird", "from_ground": True}),
    ],
)
def test_the_order_of_rows_changes_no_pixel(canvas, ctx, count, camera, look):
    """So a flight draws as its recording does, with its trails, strides, shadows and camera."""
    pictures = []
    for reorder in (lambda frame, _: frame), shuffled:
        canvas.renderer = canvas.own(Renderer(ctx, live=False))
        rig = CameraRig(GroundController((96, 96)), camera)
        canvas.target.resize((96, 96))
        for step in range(4):
            frame = tribes_circling(count, step / 10, **look)
            frame = take(frame, np.arange(3 * step, count - 9 + 3 * step))  # deaths and births
            frame = reorder(replace(frame, stage=replace(frame.stage, edges="open")), step)
            canvas.renderer.upload(frame)
            rig.update(frame, 0.1, 0.03)
        canvas.renderer.draw(rig.camera.view(canvas.target.viewport), canvas.target, 0.03)
        pictures.append(canvas.pixels())
    assert np.array_equal(*pictures)


def test_a_tick_sends_only_what_moves(canvas, monkeypatch):
    first, second = (tribes_circling(1000, time) for time in (0, 1 / 60))
    canvas.renderer.upload(first)
    sent = []
    monkeypatch.setattr(moderngl.Buffer, "write", lambda _, data: sent.append(data))
    canvas.renderer.upload(second)
    assert set(map(id, sent)) == set(
        map(id, (second.position, second.velocity, second.orientation))
    )


def test_an_order_that_is_kept_draws_nearly_as_a_new_one(canvas, ctx):
    frames = [tribes_circling(9000, tick / 60, **PLAIN) for tick in (0, 25)]
    canvas.draw(frames[0], eye=(0, 0, 110))
    with counted([(DepthOrder, "sort")]) as sorts:
        kept = canvas.draw(frames[1], eye=(12, 0, 110))
    canvas.renderer = canvas.own(Renderer(ctx))
    assert not sorts
    assert changed(kept, canvas.draw(frames[1], eye=(12, 0, 110)), by=32).mean() < 0.002


def test_one_orn_that_jumps_from_afar_has_its_body_at_once(canvas):
    position = np.random.default_rng(0).uniform(-9, 9, (9000, 3)) + np.array([0, 0, 500])
    assert not azure(canvas.draw(frame_of(position))).any()
    position[4321] = 0
    assert azure(canvas.draw(frame_of(position, time=1 / 60))).sum() > 600


def test_no_view_waits_for_the_gpu_or_needs_more_than_vertex_and_fragment_shaders(canvas, tmp_path):
    canvas.target.resize((32, 32))
    with counted([*WAITS, (moderngl.VertexArray, "transform")]) as waits:
        for frame in everything(tmp_path):
            canvas.draw(frame, eye=(0, 1, 9))
            assert waits == ["Framebuffer.read"]  # the test's own
            waits.clear()
    assert {path.suffix for path in SHADERS.glob("*/*")} == {".vert", ".frag", ".glsl"}


@pytest.mark.parametrize("eye", [(0, 0, 260), (200, -150, 0), (0, 0, 50)])
def test_only_orns_that_are_mostly_hidden_are_left_out_of_a_dense_ball(canvas, eye):
    random = np.random.default_rng(3)
    ball = random.normal(size=(24_000, 3))
    ball *= 30 * random.random((24_000, 1)) ** (1 / 3) / np.linalg.norm(ball, axis=1)[:, None]
    headings = random.normal(size=ball.shape)
    renderer = canvas.own(Renderer(canvas.ctx, transparent=True))
    target = canvas.own(Target(canvas.ctx, (240, 240), transparent=True))
    view = Camera(np.array(eye, float), np.zeros(3)).view(target.viewport)
    covers = []
    for shadows in True, False:
        stage = stage_of(size=180, look=PLAIN | {"shadows": shadows})
        renderer.upload(frame_of(ball, headings, stage))
        renderer.draw(view, target)
        covers.append(np.asarray(target.read())[..., 3] / 255)
    thinned, whole = covers
    assert thinned.sum() > 0.92 * whole.sum()
    assert thinned.sum() < whole.sum() or np.linalg.norm(eye) < 90
    # There is no hole: each block of 8 by 8 pixels keeps most of its cover.
    assert (whole - thinned).reshape(30, 8, 30, 8).mean(axis=(1, 3)).max() < 0.25
