"""`orndroids render` and `doctor`, and recording from Python, all with no display."""

import base64
import io
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from orndroids import Simulation, load_scene, record
from orndroids.cli import run
from tests.formats.pictures.test_writers import read_back
from tests.render.canvas import azure, changed, middle, orange, yellow

OPENGL_33 = {"MESA_GL_VERSION_OVERRIDE": "3.3", "MESA_GLSL_VERSION_OVERRIDE": "330"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it steers Mesa's drivers")

HELD = "--set look.fixed_camera=true"


def pixels(path):
    return np.asarray(Image.open(path), int)


def test_the_first_picture_has_tribes_beaks_and_the_sphere_on_opengl_33(process, tmp_path):
    done = process("render", "-o", "flock.png", env=OPENGL_33)
    assert "flock.png (1280x720)" in done.stdout
    picture = pixels(tmp_path / "flock.png")
    assert picture.shape == (720, 1280, 3)
    assert yellow(picture).sum() > 2000
    assert orange(picture[320:400, 600:680]).sum() > 300


def test_a_picture_depends_on_its_seed_and_steps_alone(render):
    for name, flags in ("a", ""), ("b", ""), ("c", "--seed 1"), ("d", "--steps 9"):
        render(f"classic -o {name}.png --size 160x90 {flags}")
    assert [changed(pixels("a.png"), pixels(f"{n}.png")).any() for n in "bcd"] == [0, 1, 1]


@pytest.mark.parametrize(("suffix", "fps"), [(".mp4", 24), (".gif", 20), (".webm", 120)])
def test_a_clip_has_seconds_times_fps_frames_and_all_move(render, tmp_path, suffix, fps):
    render(f"classic -o a{suffix} --seconds 0.5 --fps {fps} --size 160x90")
    frames, seconds = read_back(tmp_path / f"a{suffix}")
    assert len(frames) == fps / 2
    assert seconds == pytest.approx(0.5, abs=0.01)
    assert np.diff(np.array(frames, int), axis=0).any(axis=(1, 2, 3)).all()


def test_colours_that_are_not_tribes_get_a_legend(render):
    for name in "true", "false":
        render(f"roam -o {name}.png --steps 0 --size 320x180 --set look.legend={name}")
    rows, columns = np.nonzero(changed(pixels("true.png"), pixels("false.png")))
    assert len(rows) > 1000
    assert rows.min() > 90 < columns.min() / 2


def test_a_gif_is_close_to_the_true_pictures_and_its_sky_is_still(render, tmp_path):
    for suffix in "gif", "png":
        render(f"-o a.{suffix} --seconds 0.2 --fps 25 --size 320x180 {HELD}")
    frames, _ = read_back(tmp_path / "a.gif")
    assert np.abs(frames[4] - pixels("a-00004.png")).mean() < 3
    still = (pixels("a-00000.png") == pixels("a-00004.png")).all(axis=2)
    assert still.mean() > 0.2 and np.array_equal(frames[0][still], frames[4][still])


def test_a_clip_keeps_simulated_time(render):
    flat = f"--size 160x90 --set look.trails=0 {HELD}"
    render(f"classic -o f.png --steps 30 --seconds 0.6 --fps 10 {flat}")
    errors = []
    for steps in 59, 60, 61:
        render(f"classic -o still.png --steps {steps} {flat}")
        errors.append(np.abs(pixels("f-00005.png") - pixels("still.png")).sum())
    assert errors[1] < min(errors[0], errors[2]) / 2


@pytest.mark.parametrize(
    ("flags", "size", "sphere"),
    [
        ("--projection equirect", (256, 128), (128, 64)),
        ("--projection equirect --stereo top-bottom", (256, 256), (128, 128)),
        ("--projection cubemap", (192, 128), (96, 96)),
        ("--projection fisheye", (128, 128), (64, 99)),
        (f"--stereo side-by-side --swap-eyes {HELD}", (301, 151), (151, 75.5)),
    ],
)
def test_projections_face_the_origin(render, flags, size, sphere):
    render(f"--numB 1 --numTribes 1 --steps 0 -o a.png --size {size[0]}x{size[1]} {flags}")
    assert Image.open("a.png").size == size
    assert middle(orange(pixels("a.png"))) == pytest.approx(sphere, abs=2)


def test_the_unfolded_walls_are_a_cross_and_other_rooms_are_not(render):
    render("classic -o cube.png --projection cube --size 160x120 --stereo anaglyph")
    render("classic -o desk.png --projection cube --size 160x120 --walls desk")
    walls = [changed(p, p[0, 0], by=3).mean() for p in map(pixels, ("cube.png", "desk.png"))]
    assert walls[0] == pytest.approx(6 / 12, abs=0.02)
    assert 0.05 < walls[1] < 0.4


def test_a_recorded_flight_looks_like_the_flight_itself(render, tmp_path):
    assert run(["run", "classic", "--steps", "60", "-o", "a.gsd"]) == 0
    style = f"--size 320x180 --steps 45 --set look.theme=light {HELD}"
    render(f"classic -o flown.png {style}")
    render(f"a.gsd -o replayed.png {style}")
    assert changed(pixels("flown.png"), pixels("replayed.png"), by=20).mean() < 0.002
    assert "20 frames" in render("a.gsd -o a.gif --fps 20 --size 64x64")
    assert "only 61 frames" in render("a.gsd -o a.png --steps 61", status=2)
    assert "Only look.*" in render("a.gsd -o a.png --numB 5", status=2)


def test_real_mosquitoes_fill_the_picture(render, samples):
    render(f"{samples}/tracks/mosquito_swarm.csv -o a.png --up z")
    rows, _ = np.nonzero(yellow(pixels("a.png")))
    assert np.ptp(rows) > 100


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("-o nowhere/a.png", "folder nowhere does not exist"),
        ("-o a.mp3", 'Did you mean ".mp4"'),
        ("-o a", "Choose from: .png"),
        ("-o a.png --size 720p", "Write it as 1280x720"),
        ("-o a.png --size 0x9", "from 1 to 32768"),
        ("-o a.png --size 99999999999x9", "from 1 to 32768"),
        ("-o a.png --steps -1", "steps"),
        ("-o a.mp4 --seconds 0", "must be above 0"),
        ("-o a.mp4 --seconds nan", "must be above 0"),
        ("-o a.mp4 --seconds 1e12", "at most 10,000,000 frames"),
        ("-o a.mp4 --fps 0", "--fps must be from"),
        ("-o a.mp4 --fps inf", "--fps must be from"),
        ("-o a.gif --fps 60", "to 50"),
        ("-o a.gif --seconds 600", "the limit is 1085 frames, not 15000"),
        ("-o a.webp --size 16384x8", "stops at 16383"),
        ("-o a.png --stereo quad-buffer", "needs a window"),
        ("-o a.png --tilt 20", "Add --projection fisheye"),
        ("-o a.png --projection fisheye --aperture 400", "from 10 to 360"),
        ("-o a.png --walls cave", "Add --projection cube"),
        ("-o a.png --projection cube --walls cavee", 'Did you mean "cave"'),
    ],
)
def test_what_cannot_be_written_is_refused_before_any_flight(
    render, tmp_path, monkeypatch, flags, complaint
):
    monkeypatch.setattr(Simulation, "__init__", None)
    assert complaint in render(flags, status=2)
    assert not list(tmp_path.iterdir())


@linux_only
@pytest.mark.parametrize("arguments", [("doctor",), ("render", "-o", "a.png")])
def test_with_too_old_an_opengl_one_plain_message_gives_the_fix(process, arguments):
    done = process(*arguments, status=1, env={"MESA_GL_VERSION_OVERRIDE": "2.1"})
    assert "OpenGL 3.3 is not available" in done.stderr
    assert "apt install libgl1 libegl1 libgl1-mesa-dri" in done.stderr


def test_doctor_names_the_renderer_and_the_extras(command):
    found = dict(re.findall(r"^(\w+) +(.+)$", command("doctor").stdout, flags=re.MULTILINE))
    assert found["Video"].startswith("av ")
    assert ("software" in found["Renderer"]) == ("llvmpipe" in found["Renderer"])
    assert "shaders compile" in found["Pictures"]


@linux_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_video_plays(tmp_path, stop):
    line = ["render", "classic", "-o", "a.mp4", "--seconds", "9999", "--size", "320x180"]
    with subprocess.Popen(
        [sys.executable, "-m", "orndroids", *line],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
    ) as process:
        try:
            deadline = time.monotonic() + 240
            while not any(tmp_path.iterdir()) and process.poll() is None:
                assert time.monotonic() < deadline
                time.sleep(0.05)
            process.send_signal(stop)
            complaint = process.communicate(timeout=120)[1].decode()
        finally:
            process.kill()
    kept = re.search(r"a\.mp4 keeps the (\d+) frames", complaint)
    assert len(read_back(tmp_path / "a.mp4")[0]) - int(kept[1]) in (0, 1)
    assert list(tmp_path.iterdir()) == [tmp_path / "a.mp4"]


@linux_only
@pytest.mark.parametrize("name", ["a.png", "a.mp4"])
def test_a_full_disk_is_a_plain_error_and_spares_the_old_file(process, tmp_path, name):
    import resource

    (tmp_path / name).write_text("precious")
    (tmp_path / "one.csv").write_text("time,id,x,y\n0,1,0,0\n1,1,1,0\n")
    done = process(
        *("render", "one.csv", "-o", name, "--size", "320x180"),
        status=1,
        env={"MESA_SHADER_CACHE_DISABLE": "true", "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert f"{name}: cannot be written" in done.stderr
    assert (tmp_path / name).read_text() == "precious"
    assert len(list(tmp_path.iterdir())) == 2


def test_in_a_notebook_a_simulation_is_a_picture_and_a_recording_plays(tmp_path):
    sim = Simulation(load_scene("classic"))
    assert yellow(np.asarray(Image.open(io.BytesIO(sim._repr_png_())), int)).any()

    inline = record(sim, seconds=0.2, size=(96, 54))._repr_html_()
    data = base64.b64decode(re.search(r'<img src="data:image/webp;base64,(.+?)"', inline)[1])
    assert Image.open(io.BytesIO(data)).n_frames == 6
    assert sim.tick == 10

    clip = record(sim, tmp_path / "a.mp4", seconds=0.2, size=(96, 54))
    assert clip._repr_html_().startswith('<video src="data:video/mp4;base64,')
    assert len(read_back(clip.path)[0]) == 6


def test_an_odd_video_is_reported_at_the_size_that_it_has(render, tmp_path, caplog):
    pytest.importorskip("av")
    said = render("classic -o a.mp4 --size 65x47 --seconds 0.1")
    assert "Wrote a.mp4 (66x48, 3 frames)" in said
    assert (caplog.text or said).count("rounded up") == 1
    assert read_back(tmp_path / "a.mp4")[0][0].shape == (48, 66, 3)


@pytest.mark.parametrize(
    ("flag", "fix"),
    [
        ("--projection cube --set look.azimuth=9", "ignores look.azimuth. Place"),
        ("--fps 30", "Add --seconds"),
        ("--swap-eyes", "without --stereo"),
    ],
)
def test_a_flag_that_does_nothing_says_so(render, caplog, flag, fix):
    assert fix in render(f"classic -o a.png --size 32x32 --steps 0 {flag}") + caplog.text


def test_render_has_the_viewers_cameras(render):
    def drawn(camera, more=""):
        render(f"classic -o a.png --size 320x180 --set look.trails=0 --camera {camera} {more}")
        return pixels("a.png")

    seen = {camera: drawn(camera) for camera in ("orbit", "follow", "chase", "eyes", "tour")}
    assert len({picture.tobytes() for picture in seen.values()}) == 4
    assert np.array_equal(seen["orbit"], seen["tour"]), "a tour starts from the orbit"
    assert middle(azure(seen["follow"])) == pytest.approx((160, 90), abs=10)
    assert azure(seen["chase"][80:130, 140:180]).mean() > 0.1, "its Orn is below the middle"
    assert changed(drawn("chase", "--projection cube"), drawn("orbit", "--projection cube")).any()
    render("classic -o t.png --size 160x90 --camera tour --seconds 20 --fps 0.1 --steps 600")
    render("classic -o o.png --size 160x90 --seconds 20 --fps 0.1 --steps 600")
    assert changed(pixels("t-00001.png"), pixels("o-00001.png")).mean() > 0.02


@pytest.mark.parametrize("name", ["a.png", "a.gif", "a.mp4"])
def test_a_target_that_is_open_elsewhere_costs_no_render(render, tmp_path, monkeypatch, name):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    (tmp_path / name).write_text("in use")
    monkeypatch.setattr(type(tmp_path), "replace", refuse)
    length = "" if name == "a.png" else "--seconds 0.2 --fps 10"
    kept = tmp_path / name.replace("a.", "a-2.")
    assert kept.name in render(f"classic -o {name} --size 64x48 --steps 0 {length}", status=1)
    assert (tmp_path / name).read_text() == "in use"
    assert len(read_back(kept)[0]) == 2 if length else pixels(kept).shape == (48, 64, 3)
