"""What can be checked of the page with no browser. `make exports` drives it in one."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import orndroids
from orndroids.base.files import SHADERS
from orndroids.export import page
from orndroids.export.page.recorder import Recorder
from orndroids.export.page.steps import web_sources
from orndroids.render import Camera, Renderer, Target, View
from tests.export.flights import FPS, LENGTH, export, frame_at
from tests.export.readers import Page
from tests.export.scenes import everything
from tests.render.conftest import ctx  # noqa: F401

WEB = Path(page.__file__).with_name("web")


class _Replayed(View):
    replayed = True


def keys_of(table, script):
    """The keys of one of the page's tables."""
    text = re.search(rf"const {table} = \{{(.*?)\}};", (WEB / script).read_text("utf-8"), re.S)[1]
    return set(re.findall(r"(\w+):", text))


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """Pairs of the renderer's calls, from two views, for every theme, shape and kind of scenery."""
    recorder, pairs = Recorder(), []
    renderer = Renderer(recorder, live=False)
    targets = Target(recorder, (643, 359)), Target(recorder, (301, 503))
    cameras = Camera((5, 30, 90), (0, 0, 0)), Camera((-70, 20, -60), (1, 0, 2), fov=50)
    for frame in everything(tmp_path_factory.mktemp("everything")):
        both = []
        for camera, target in zip(cameras, targets, strict=True):
            renderer.upload(frame)
            view = camera.view(target.viewport)
            renderer.draw(_Replayed(view.view, view.projection, view.viewport), target)
            taken = recorder.take()
            both.append({call.program: call for call in reversed(taken) if call.program})
        pairs += [(call, both[1].get(program, call)) for program, call in both[0].items()]
    return pairs


def test_every_shader_that_the_page_uses_is_valid_in_webgl(calls, ctx):  # noqa: F811
    if "GL_ARB_ES3_compatibility" not in ctx.extensions:
        pytest.skip("this OpenGL cannot compile GLSL ES")
    programs = {web_sources(call.program) for call, _ in calls}
    assert len(programs) > 25
    for vertex, fragment in programs:
        assert vertex.startswith("#version 300 es\n")
        ctx.program(vertex_shader=vertex, fragment_shader=fragment).release()


def test_the_page_sets_every_uniform_that_follows_the_view(calls):
    moving = {
        name
        for first, second in calls
        for name, value in first.uniforms.items()
        if value != second.uniforms.get(name)
    }
    assert "u_matrix" in moving
    assert moving <= keys_of("FOLLOWING", "replay.js")


def test_the_page_knows_every_format(calls):
    textures = {each.dtype for call, _ in calls for each in call.textures.values()}
    numbers = {at.dtype for call, _ in calls for at, _ in call.attributes.values()}
    assert textures <= keys_of("TEXELS", "resources.js")
    assert numbers <= keys_of("NUMBERS", "replay.js")


def test_the_flight_comes_back_and_only_those_that_flew_are_joined(tmp_path):
    read = Page(export(tmp_path / "flight.html"))
    both = zip(read.frames("in_position"), read.frames("in_orientation"), strict=True)
    joined = []
    for index, ((position, before), (orientation, _)) in enumerate(both):
        frame = frame_at(index / FPS)
        assert np.abs(position - frame.position).max() <= LENGTH / 256
        assert np.abs(np.einsum("ij,ij->i", orientation, frame.orientation)).min() > 0.999
        joined.append(before.tolist())
    wrap, birth, scatter = [-1, 1, 2, 3], [0, 1, -1, 3], [0, 1, 2, -1]
    same = [0, 1, 2, 3]
    assert joined == [[-1] * 4, same, same, wrap, same, birth, same, same, scatter, same, same]


def test_a_flock_may_gain_and_lose_its_legs(tmp_path):
    def frames(time):
        return frame_at(time, shape="walker" if 0.15 < time < 0.35 or time > 0.65 else "arrow")

    read = Page(export(tmp_path / "legs.html", frames))
    striding = [index for index, (gait, _) in enumerate(read.frames("in_gait")) if gait.any()]
    assert striding == [2, 3, 7, 8, 9, 10]


def test_scenery_keeps_its_own_colours(tmp_path):
    steps = Page(export(tmp_path / "sphere.html", seconds=0)).flight["steps"]
    props = [step["attributes"] for step in steps if "in_half_size" in step.get("attributes", ())]
    assert props and all(each["in_colour"][0] != "flock" for each in props)


def test_names_stay_text_and_the_page_has_all_that_it_needs(tmp_path):
    name = "</title></script><b onclick='x'>$title \"é🐦"

    def frames(time):
        frame = frame_at(time, colour_by="tribe")
        tribes = tuple(replace(tribe, name=name) for tribe in frame.stage.tribes)
        return replace(frame, stage=replace(frame.stage, tribes=tribes), captions=(name,))

    read = Page(export(tmp_path / "names.html", frames, seconds=0, name=name))
    texts = {tag: "".join(text) for tag, _, text in read.tags}
    assert "b" not in texts and texts["title"].startswith(name)
    first = read.flight["frames"][0]
    assert first["captions"] == [name] and first["legend"][1][0][0] == name
    assert "innerHTML" not in texts["script"]
    links = [given[key] for _, given, _ in read.tags for key in ("src", "href") if key in given]
    assert all(link.startswith("data:") for link in links)
    main = (SHADERS / "orns/point.frag").read_text("utf-8").partition("\n")[2]
    assert any(main in "".join(text) for _, _, text in read.tags)


def test_food_has_an_entry_in_the_legend_even_once_it_is_eaten(tmp_path):
    def frames(time):
        return replace(frame_at(time), food=np.ones((int(time == 0), 3), np.float32))

    first, *later = Page(export(tmp_path / "food.html", frames)).flight["frames"]
    assert first["legend"][1][-1][0] == "food"
    assert all(each["legend"][1][-1][0] == "food" for each in later if "legend" in each)


@pytest.mark.parametrize(("half_width", "least", "most"), [(2, 1, 1), (40, 1.5, 1.8)])
def test_a_narrow_page_is_told_how_broad_the_flock_is(half_width, least, most, tmp_path):
    look = {"azimuth": 0, "elevation": 0}
    sim = orndroids.Simulation(orndroids.Scene(numB=100, world={"edges": "open"}, look=look))
    for id_, place in enumerate(np.linspace((-half_width, -9, 0), (half_width, 9, 0), 100)):
        sim.orn(id_).position = place
    page = Page(orndroids.record(sim, tmp_path / "line.html", seconds=0).path)
    assert least <= page.flight["aspect"] <= most


def test_400_orns_take_under_a_megabyte_for_four_seconds(tmp_path):
    sim = orndroids.Simulation(orndroids.load_scene("default", numB=400))
    clip = orndroids.record(sim, tmp_path / "flock.html", seconds=4)
    assert clip.path.stat().st_size < 1e6
    assert len(Page(clip.path).flight["frames"]) == 121
    assert clip._repr_html_().startswith('<iframe srcdoc="&lt;!DOCTYPE')
