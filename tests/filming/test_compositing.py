"""Transparent pictures, the inspector's marks in them, and 360° videos."""

import re

import numpy as np
import pytest
from PIL import Image

from orndroids import Simulation, load_scene
from orndroids.base.look import Look
from orndroids.render import CameraRig, Presenter, headless_context
from orndroids.render.camera.ground import GroundController
from orndroids.render.themes import THEMES
from tests.formats.pictures.test_writers import read_back

SMALL = "--size 192x108 --steps 40"
RED = """
numB = 60
numTribes = 1
look = { origin = false, fog = 0, zoom = 0.25, trails = 2 }
tribes = [{ name = "red", colour = "#ff2000", shape = "fish" }]
"""


def over(rgba, background):
    rgba = np.asarray(rgba, float)
    alpha = rgba[..., 3:] / 255
    return rgba[..., :3] * alpha + np.asarray(background) * (1 - alpha)


@pytest.mark.parametrize("theme", THEMES)
def test_over_the_empty_sky_it_is_the_opaque_picture(theme):
    look = Look(theme=theme, shadows=False, origin=False, zoom=0.8)
    sim = Simulation(load_scene("classic").changed({"look": look.model_dump()}))
    cameras, pictures = CameraRig(), []
    frames = [sim.step(4) or sim.frame() for _ in range(10)]
    cameras.update(frames[-1], 0)
    with headless_context() as ctx:
        for transparent in False, True:
            presenter = Presenter(ctx, samples=4, live=False, transparent=transparent)
            presenter.resize((192, 108))
            view = cameras.camera.view(presenter.target.viewport)
            for frame in frames:
                presenter.upload(frame)
            presenter.renderer.draw(view, presenter.target)
            pictures.append(np.asarray(presenter.target.read(), float))
    opaque, clear = pictures
    alpha = clear[..., 3]
    assert (alpha == 0).mean() > 0.6
    assert ((alpha > 0) & (alpha < 255)).sum() > 200
    # What is left, once the transparent picture is taken away, is a sky and not an Orn's fringe.
    faint = (alpha > 20) & (alpha < 128)
    behind = (opaque - over(clear, 0))[faint] / (1 - alpha[faint, None] / 255)
    sky = opaque[alpha == 0]
    assert (behind > sky.min(axis=0) - 12).all()
    assert (behind < sky.max(axis=0) + 12).all()


@pytest.mark.parametrize("edges", ["soft", "wrap"])
@pytest.mark.parametrize("plane", ["none", "xz"])
def test_a_cut_out_has_no_boundary_and_no_halo_round_the_sphere(render, edges, plane):
    world = f"--set world.edges={edges} --set world.plane={plane}"
    unseen = "--set look.scale=0.001 --set look.fixed_camera=true --set look.trails=0"
    render(f"classic -o a.png --transparent --size 192x108 --steps 0 {world} {unseen}")
    rows, columns = np.nonzero(np.asarray(Image.open("a.png"))[..., 3] > 4)
    assert np.ptp(rows) < 9 and np.ptp(columns) < 9  # the sphere alone


@pytest.mark.parametrize(
    "flags", ["", "--stereo side-by-side", "--projection fisheye", "--projection cube"]
)
def test_trails_and_far_points_keep_their_colour_however_faint(render, tmp_path, flags):
    (tmp_path / "red.toml").write_text(RED)
    render(f"red.toml -o a.png --transparent {SMALL} {flags}")
    picture = np.asarray(Image.open("a.png"), int)
    assert not picture[0, 0].any()
    red, green, blue, _ = picture[(picture[..., 3] > 8) & (picture[..., 3] < 100)].T
    assert len(red) > 30
    assert np.percentile(red, 5) > 150
    assert (np.maximum(green, blue) < 0.4 * red).mean() > 0.9


def test_webp_and_webm_hold_the_same_picture_over_black_and_white(render, tmp_path):
    av = pytest.importorskip("av")
    (tmp_path / "red.toml").write_text(RED)
    for suffix in "png", "webp", "webm":
        render(f"red.toml -o a.{suffix} --transparent --seconds 0.1 {SMALL} --set look.zoom=1")
    true = np.asarray(Image.open("a-00002.png"))
    with Image.open("a.webp") as webp:
        webp.seek(2)
        assert (over(webp.convert("RGBA"), 255) == over(true, 255)).all()
    with av.open("a.webm") as file:
        decoder = av.CodecContext.create("libvpx-vp9", "r")  # FFmpeg's own ignores alpha.
        frames = [frame for packet in file.demux() for frame in decoder.decode(packet)]
    video = frames[2].to_ndarray(format="rgba", src_colorspace="ITU709")
    edge = (true[..., 3] > 0) & (true[..., 3] < 255)
    for background in 0, 255:
        error = over(video, background) - over(true, background)
        assert np.abs(error[edge].mean(axis=0)).max() < 2
        assert np.abs(error).mean() < 1


@pytest.mark.parametrize(
    ("flags", "advice"),
    [("-o a.mp4", ".webm"), ("-o a.gif", ".webp"), ("-o a.png --stereo anaglyph", "top-bottom")],
)
def test_what_cannot_hold_alpha_is_refused(render, tmp_path, flags, advice):
    assert re.search(f"alpha.*{advice}", render(f"--transparent {flags}", 2), re.DOTALL)
    assert not list(tmp_path.iterdir())


def test_the_marks_ring_the_orn_at_its_true_radius_and_change_no_flight(render, tmp_path):
    pytest.importorskip("slimgui")
    scene = "classic --size 320x240 --steps 30 --transparent --set look.trails=0"
    render(f"{scene} -o plain.png")
    render(f"{scene} -o marked.png --inspect 7")
    plain, marked = (np.asarray(Image.open(f"{name}.png"), int) for name in ("plain", "marked"))
    sim, cameras = Simulation(load_scene("classic")), CameraRig(GroundController((320, 240)))
    sim.step(30)
    sim.watch(7)
    cameras.update(sim.frame(), 0)
    view, orn = cameras.camera.view((0, 0, 320, 240)), sim.inspect()
    x, y, depth = view.project(orn.position)
    down, across = np.indices((240, 320)) + 0.5
    away = np.hypot(across - x, 240 - down - y)
    radius = max(orn.radii.values()) * view.pixels_per_radian / depth
    changed = (plain != marked).any(axis=2)
    assert changed[abs(away - radius) < 0.5].mean() > 0.8
    assert (marked[..., 3] >= plain[..., 3]).all()
    assert changed[away > radius + 5].sum() > 500  # arrows and their labels
    assert changed.mean() < 0.2


def test_an_unknown_orn_is_refused(render, tmp_path):
    pytest.importorskip("slimgui")
    assert "0 to 9" in render(f"classic --numB 10 -o a.webp --inspect 10 {SMALL}", 2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "mode"), [("", 0), ("--stereo side-by-side", 1), ("--stereo top-bottom", 2)]
)
def test_an_equirectangular_mp4_says_so_and_still_plays(render, tmp_path, flags, mode):
    av = pytest.importorskip("av")
    render(f"classic -o a.mp4 --projection equirect --seconds 0.1 --size 64x64 {flags}")
    with av.open("a.mp4") as file:
        sides = {kind.name: bytes(s) for kind, s in next(file.decode(video=0)).side_data.items()}
    # The first field of FFmpeg's structs: 0 is equirectangular; then 2D, side by side, top-bottom.
    assert sides["SPHERICAL"][:4] == bytes(4)
    assert np.frombuffer(sides["STEREO3D"][:4], "i4")[0] == mode
    assert len(read_back(tmp_path / "a.mp4")[0]) == 3


def test_a_flat_mp4_does_not(render, tmp_path):
    pytest.importorskip("av")
    render("classic -o a.mp4 --seconds 0.1 --size 64x64")
    assert b"sv3d" not in (tmp_path / "a.mp4").read_bytes()
