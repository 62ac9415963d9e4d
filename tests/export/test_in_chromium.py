"""The page in Chromium, with a mouse and with fingers."""

import base64
import io
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image, ImageFilter
from playwright.sync_api import expect, sync_playwright

import orndroids
from orndroids.formats.meshes.obstacle import terrain_height
from tests.export.outside.scenes import PAGE_SCENES, source_of

FLAGS = [
    *("--disable-gpu", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"),
    *("--no-first-run", "--disable-background-networking", "--disable-component-update"),
    *("--disable-sync", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"),
]
DESK = {"viewport": {"width": 640, "height": 360}}
PHONE = {"viewport": {"width": 320, "height": 568}, "has_touch": True, "is_mobile": True}
NAME = "<img src=x onerror=alert(1)></script>"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def opened():
    """Opens a file, and on closing it asserts that it asked for nothing and met no error."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)

        @contextmanager
        def open_page(path, fragment="", device=DESK, script="", inner=()):
            page, requests, faults = browser.new_page(**device), [], []
            page.set_default_timeout(120_000)
            page.add_init_script(script)
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", faults.append)
            page.goto(path.as_uri() + fragment)
            expect(page.locator("#notice")).to_be_hidden()
            yield page
            page.close()
            assert requests == [each.as_uri() for each in (path, *inner)]
            # Drawing in software, Chromium remarks on its own copying of the canvas.
            assert not [each for each in faults if "GPU stall" not in str(each)]

        yield open_page


@pytest.fixture(scope="module")
def flock(tmp_path_factory):
    """Its camera looks at the orange sphere, by which the tests measure the view's moves."""
    tribes, camera = [{"name": NAME}, {"name": "b"}], {"position": [0, 8, 40]}
    scene = orndroids.load_scene(
        "default", numB=100, numTribes=2, tribes=tribes, timeline=[{"at": 0, "camera": camera}]
    )
    path = tmp_path_factory.mktemp("page") / "flock.html"
    return orndroids.record(orndroids.Simulation(scene), path, seconds=4).path


def picture(page):
    """The canvas alone, once what was just done has been drawn."""
    read = """async () => {
        for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
        return document.querySelector("canvas").toDataURL().split(",")[1];
    }"""
    return Image.open(io.BytesIO(base64.b64decode(page.evaluate(read)))).convert("RGB")


def difference(first, second):
    """The mean in levels, and the share of pixels far out, past differences of antialiasing."""
    blurred = (np.array(each.filter(ImageFilter.BoxBlur(1)), int) for each in (first, second))
    gaps = np.abs(np.subtract(*blurred))
    return gaps.mean(), (gaps.max(axis=2) > 32).mean()


def sphere(page):
    """Where the orange sphere is, and how wide."""
    red, green, blue = np.array(picture(page), int).transpose(2, 0, 1)
    y, x = np.nonzero((red > 190) & (abs(green - 0.52 * red) < 25) & (blue < 60))
    return np.median(x), np.median(y), len(x) ** 0.5


def swipe(page, *fingers):
    """Each finger goes from one place to another."""
    session = page.context.new_cdp_session(page)
    for kind, share in ("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1):
        places = [np.add(start, share * np.subtract(end, start)) for start, end in fingers]
        points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(np.array(places).tolist())]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def time_of(page):
    picture(page)
    return float(page.locator("#scrubber").input_value())


@pytest.mark.parametrize("name", PAGE_SCENES)
def test_its_picture_is_that_of_render(name, opened, command, tmp_path):
    # Both take one rate, since strides are counted from the frames that are drawn.
    scene = [source_of(name, tmp_path), "--seconds=1.6", "--fps=10", "--set=look.legend=false"]
    command("export", *scene, "-o", "page.html")
    command("render", *scene, "-o", "%d.png", "--size=640x360")
    with opened(tmp_path / "page.html", "#t=1.5") as page:
        (shown := picture(page)).save(tmp_path / "page.png")
        caption = page.locator("#captions").inner_text()
    assert name != "directed" or caption == "<b>Not</b> bold"
    box = 0, 70 * bool(caption), 640, 360
    right, early = (Image.open(tmp_path / f"{n}.png").crop(box) for n in (15, 14))
    mean, far_out = difference(shown.crop(box), right)
    print(f"\n{name}: {mean:.2f} levels from render's picture, and {far_out:.2%} of pixels far out")
    assert mean < 1.5 and far_out < 0.003
    assert mean < difference(shown.crop(box), early)[0]


def test_a_chase_shows_its_subject_as_render_does(opened, command, tmp_path):
    scene = ["obstacles", "--steps=240", "--seconds=0.2", "--fps=10", "--camera=chase"]
    scene += ["--set=look.legend=false", "--set=look.trails=0"]
    command("export", *scene, "-o", "page.html")
    command("render", *scene, "-o", "%d.png", "--size=640x360")
    with opened(tmp_path / "page.html", "#t=0.1") as page:
        mean, far_out = difference(picture(page), Image.open(tmp_path / "1.png"))
    assert mean < 1.5 and far_out < 0.003


def test_between_two_frames_it_shows_the_tick_between(opened, command, tmp_path):
    scene = [source_of("wrapping", tmp_path), "--set=look.legend=false", "--set=look.trails=0"]
    command("export", *scene, "--seconds=2", "-o", "page.html")
    with opened(tmp_path / "page.html", f"#t={91 / 60}") as page:
        shown, gaps = picture(page), []
    for tick in 90, 91, 92:
        path = tmp_path / f"{tick}.png"
        command("render", *scene, f"--steps={tick}", "--size=640x360", "-o", path)
        gaps.append(difference(shown, Image.open(path))[1])
    assert gaps[1] < 0.5 * min(gaps[0], gaps[2])


def test_400_orns_for_20_seconds_fit_in_5_mb(opened, command, tmp_path):
    path = tmp_path / "x.html"
    command("export", "default", "--seconds", "20", "-o", path)
    assert path.stat().st_size < 5e6
    with opened(path, "#t=20") as page:
        assert time_of(page) == 20


def test_it_plays_pauses_and_scrubs(opened, flock):
    with opened(flock) as page:
        assert time_of(page) != time_of(page)
        page.get_by_label("Pause").click()
        assert time_of(page) == time_of(page)
        for _ in range(4):
            page.keyboard.press("ArrowLeft")
        assert time_of(page) == 0
        box = page.locator("#scrubber").bounding_box()
        pictures = []
        for share in 0.5, 0.9, 0.5:
            page.mouse.click(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
            assert time_of(page) == pytest.approx(4 * share, abs=0.15)
            pictures.append(picture(page))
        assert pictures[0] == pictures[2] != pictures[1]
        page.keyboard.press("ArrowLeft")
        assert time_of(page) == pytest.approx(1, abs=0.15)
        page.keyboard.press("Space")
        expect(page.get_by_label("Pause")).to_be_visible()


def test_a_mouse_orbits_pans_and_zooms(opened, flock):
    def drag(button):
        page.mouse.move(100, 100)
        page.mouse.down(button=button)
        page.mouse.move(180, 130, steps=2)
        page.mouse.up(button=button)

    with opened(flock, "#t=3.5") as page:
        first, (x, y, width) = picture(page), sphere(page)
        drag("left")
        assert difference(first, picture(page))[0] > 3
        assert sphere(page)[:2] == pytest.approx((x, y), abs=4)
        drag("right")
        assert sphere(page)[:2] == pytest.approx((x + 80, y + 30), abs=4)
        page.get_by_label("Reset the view").click()
        assert picture(page) == first
        page.mouse.move(100, 100)
        page.mouse.wheel(0, -600)
        assert sphere(page)[2] == pytest.approx(width * 1.12**6, rel=0.2)


def test_keys_zoom_reset_and_step(opened, flock):
    with opened(flock, "#t=3.5") as page:
        first, width = picture(page), sphere(page)[2]
        page.keyboard.press("+")
        assert sphere(page)[2] > width
        page.keyboard.press("r")
        assert picture(page) == first
        page.keyboard.press("-")
        assert sphere(page)[2] < width
        page.mouse.dblclick(100, 100)
        assert picture(page) == first
        for key, time in (",", 3.5 - 1 / 30), (".", 3.5), ("ArrowLeft", 2.5), ("ArrowRight", 3.5):
            page.keyboard.press(key)
            assert time_of(page) == pytest.approx(time, abs=0.01)


def test_fingers_orbit_and_pinch_on_a_small_screen(opened, flock):
    with opened(flock, "#t=3.5", PHONE | {"device_scale_factor": 2}) as page:
        first, (x, y, width) = picture(page), sphere(page)
        assert first.size == (640, 1136)
        swipe(page, [(130, 284), (100, 284)], [(190, 284), (220, 284)])
        assert sphere(page) == pytest.approx((x, y, 2 * width), abs=12)
        assert page.evaluate("visualViewport.scale") == 1
        zoomed = picture(page)
        swipe(page, [(100, 200), (180, 240)])
        assert difference(zoomed, picture(page))[0] > 3
        for control in page.locator("button:visible, input").all():
            box = control.bounding_box()
            assert min(box["width"], box["height"]) >= 44
            assert box["x"] >= 0 and box["x"] + box["width"] <= 320
        expect(page.locator("#clock")).to_be_in_viewport(ratio=1)
        page.screenshot(path=flock.with_name("phone.png"))
        page.locator("#scrubber").tap()
        assert time_of(page) == pytest.approx(2, abs=0.3)
        page.get_by_label("Play").tap()
        assert time_of(page) != time_of(page)


def test_keys_orbit_and_pan_and_space_presses_the_focused_button(opened, flock):
    with opened(flock, "#t=3.5") as page:
        first, (x, y, _) = picture(page), sphere(page)
        page.keyboard.press("Tab")
        assert "W A S D" in page.locator("#hint").text_content()
        for key in "ddw":
            page.keyboard.press(key)
        assert difference(first, picture(page))[0] > 3
        page.get_by_label("Reset the view").focus()
        page.keyboard.press("Space")
        assert picture(page) == first and page.get_by_label("Play").is_visible()
        for key in "DDW":
            page.keyboard.press(f"Shift+{key}")
        assert sphere(page)[:2] == pytest.approx((x - 29, y + 14), abs=4)


@pytest.mark.parametrize("device", [DESK, PHONE], ids=["wheel", "fingers"])
def test_in_an_iframe_the_page_around_it_still_scrolls(device, opened, flock):
    outer = flock.with_name("outer.html")
    outer.write_text(
        '<meta name="viewport" content="width=device-width"><body style="height: 3000px">'
        '<iframe src="flock.html#t=3.5" width="300" height="330"></iframe>'
    )
    with opened(outer, device=device, inner=[flock]) as page:
        inner = page.frames[1]
        expect(inner.locator("#notice")).to_be_hidden()
        first = picture(inner)
        if device is DESK:
            page.mouse.move(150, 120)
            page.keyboard.down("Control")
            page.mouse.wheel(0, -300)
            page.keyboard.up("Control")
        else:
            swipe(page, [(130, 150), (110, 100)], [(170, 150), (190, 100)])
        moved = picture(inner)
        assert difference(first, moved)[0] > 1 and page.evaluate("scrollY") == 0
        if device is DESK:
            page.mouse.wheel(0, 40)
        else:
            swipe(page, [(150, 150), (150, 110)])
        page.wait_for_function("scrollY > 0")
        page.evaluate("scrollTo(0, 0)")
        assert picture(inner) == moved


def test_cards_keep_off_the_flock_and_say_when_there_is_more(opened, tmp_path):
    scene = orndroids.load_scene(
        "classic", numB=30, numTribes=30, captions=["Long text. " * 27] * 3
    )
    path = orndroids.record(orndroids.Simulation(scene), tmp_path / "many.html", seconds=0).path
    sign = "card => getComputedStyle(card, '::after').content"
    with opened(path) as page:
        assert page.locator("#legend li").count() == 30
        for width, height in (750, 342), (375, 667):
            page.set_viewport_size({"width": width, "height": height})
            picture(page)
            # A flock fills the square in the middle.
            side = min(width, height)
            for card in page.locator("#legend, #clock, button:visible").all():
                box = card.bounding_box()
                left, top = box["x"] - width / 2, box["y"] - height / 2
                assert max(left, top, -left - box["width"]) > 0.4 * side
            for card in page.locator("#legend, #captions").all():
                assert "more" in card.evaluate(sign)
                card.evaluate("card => card.scrollTo(0, 1e4)")
                picture(page)
                assert card.evaluate(sign) == "none"
                card.evaluate("card => card.scrollTo(0, 0)")


CUT = """
numB = 20
motion.max_speed = 0.001
look = { trails = 0, legend = false }
timeline = [
  { at = 1, camera = { position = [0, 5, 40] } },
  { at = 1, camera = { position = [25, 9, 0] }, set.look.theme = "light" },
]
"""


@pytest.mark.parametrize("fps", [10, 10.05])  # The second has a frame within a tick of the cut.
def test_no_picture_mixes_the_two_sides_of_a_cut(fps, opened, command, tmp_path):
    (tmp_path / "cut.toml").write_text(CUT)
    command("export", "cut.toml", "--seconds=1.3", f"--fps={fps}", "-o", "cut.html")
    with opened(tmp_path / "cut.html", "#t=0", {"viewport": {"width": 240, "height": 160}}) as page:
        pictures = []
        for time in 0.8, 0.91, 0.98, 1.0, 1.05, 1.2:
            page.locator("#scrubber").fill(f"{time:g}")
            pictures.append(picture(page))
    old, new = pictures[0], pictures[-1]
    assert difference(old, new)[0] > 30
    assert all(difference(each, old)[0] < 0.3 for each in pictures[:3])
    assert all(difference(each, new)[0] < 0.3 for each in pictures[3:])


@pytest.mark.parametrize("name", ["perching", "terrain"])
def test_the_eye_stays_above_the_ground(name, opened, command, tmp_path):
    source = source_of(name, tmp_path)
    command("export", source, "--seconds=0", "-o", "page.html")
    ground = orndroids.load_scene(source).stage.obstacles[0 if name == "perching" else 1]
    note_eyes = """() => {
        window.eyes = [];
        Replay.prototype.draw = (moment, view) => eyes.push(view.eye);
    }"""
    with opened(tmp_path / "page.html") as page:
        page.evaluate(note_eyes)
        for keys in "s" * 20, "+" * 12, ["Shift+S"] * 40, "d" * 10:
            for key in keys:
                page.keyboard.press(key)
            picture(page)
        eyes = np.array(page.evaluate("eyes"))
    level = ground.centre[1] if name == "perching" else terrain_height(ground, eyes)
    assert 0 < (eyes[:, 1] - level).min() < 2


def test_names_are_shown_as_text(opened, flock):
    with opened(flock, "#t=0") as page:
        assert page.locator("#legend li").all_text_contents() == [NAME, "b"]
        assert page.locator("img").count() == 0


def test_it_recovers_when_webgl_is_taken_away(opened, flock):
    with opened(flock, "#t=2") as page:
        first = picture(page)
        page.evaluate("""async () => {
            const canvas = document.querySelector("canvas");
            const loser = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
            const event = (type) => new Promise((done) => canvas.addEventListener(type, done));
            loser.loseContext();
            await event("webglcontextlost");
            setTimeout(() => loser.restoreContext(), 100);
            await event("webglcontextrestored");
        }""")
        assert picture(page) == first


def test_a_phone_with_only_half_floats_shows_the_marsh(opened, command, tmp_path):
    path = tmp_path / "marsh.html"
    command("export", source_of("marsh", tmp_path), "--seconds=0", "-o", path)
    fewer = """{
        const { prototype } = WebGL2RenderingContext, real = prototype.getExtension;
        prototype.getExtension = function (name) {
            return /float_(blend|linear)|buffer_float/.test(name) ? null : real.call(this, name);
        };
    }"""
    with opened(path) as page, opened(path, script=fewer) as phone:
        assert difference(picture(page), picture(phone))[0] < 0.3
