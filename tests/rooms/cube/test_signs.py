"""Captions on the walls, found as the pixels that they change."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from orndroids import Simulation, load_scene
from orndroids.base.files import PRESETS
from orndroids.base.prompts import Prompt
from orndroids.render import Renderer, Target, headless_context
from orndroids.render.scenery.props import origin_radius
from orndroids.rooms.cube import signs
from orndroids.rooms.cube.packet import FramePacket, PacketCodec
from orndroids.rooms.cube.painter import WallPainter
from orndroids.rooms.cube.room_transform import RoomTransform
from orndroids.rooms.cube.signs import Signwriter
from orndroids.rooms.person import Hand, Head, yaw_pitch_roll
from orndroids.rooms.walls import load_layout
from orndroids.rooms.walls.layout import Output, Wall, checked_layout
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from tests.render.canvas import changed, orange, span
from tests.rooms.cube.flocks import flock
from tests.rooms.cube.launcher import MPIEXEC, mpiexec
from tests.rooms.cube.visiting import Walls

CUBE = load_layout("cube")
REST = Head(np.array(CUBE.head))
SKY = flock(0, theme="light", ground=False)
FAR_OFF = RoomTransform(np.array([0, 0, -900.0]), 0.0, 1.0)
LONG = "Each Orn steers by the few that are nearest to it. " * 6
WAND = {"lure": "the trigger", "threat": "button 1", "scatter": "button 2", "cursor": "the wand"}


def room(*walls, size=None):
    return checked_layout(walls, [Output(size)], (0, 1.6, 0))


def flat(left, right):
    return Wall("flat", (left, 0, -2), (right, 0, -2), (left, 2.4, -2))


ROOMS = {name: load_layout(name) for name in ("cube", "cave", "desk", "dome")} | {
    "one wall": room(flat(-2, 2)),
    "a corner": room(
        Wall("left", (-2, 0, 0), (0, 0, -2), (-2, 2.5, 0)),
        Wall("right", (0, 0, -2), (2, 0, 0), (0, 2.5, -2)),
    ),
    "a floor": room(Wall("floor", (-1, 0, 0), (1, 0, 0), (-1, 0, -2))),
}


@pytest.fixture(scope="module")
def paint():
    with headless_context() as ctx:
        renderer, target = Renderer(ctx), Target(ctx, (1, 1))
        painters = {}

        def paint(layout, wall, packet, side=0, size=(300, 300)):
            if layout not in painters:
                painters[layout] = WallPainter(renderer, layout)
            for painter in painters.values():  # They share a renderer, so take the others' down.
                painter.draw([], target, replace(packet, sign=b""))
            target.resize(size)
            target.framebuffer.clear()
            renderer.upload(packet.frame)
            painters[layout].draw([(wall, target.viewport)], target, packet, side)
            return np.asarray(target.read(), int)

        yield paint


def signed(layout, *captions, head=None):
    head = head or Head(np.array(layout.head))
    sign = Signwriter(layout).sign(captions, WAND, head)
    return FramePacket(SKY, 0.0, FAR_OFF, head, sign=sign)


def card_on(paint, layout, wall, packet, **how):
    bare = replace(packet, sign=b"")
    return changed(paint(layout, wall, packet, **how), paint(layout, wall, bare, **how))


@pytest.mark.parametrize("name", ROOMS)
def test_the_longest_caption_is_whole_on_one_wall_of_any_room(paint, name):
    layout = ROOMS[name]
    packet = signed(layout, LONG, "12 of 40 penned")
    cards = [card_on(paint, layout, wall, packet) for wall in layout.walls]
    (card,) = [card for card in cards if card.any()]
    assert card.mean() > 0.05
    assert not (card[[0, -1]].any() or card[:, [0, -1]].any())


@pytest.mark.parametrize("pixels", [240, 480, 1600])
def test_letters_are_upright_and_large_enough_at_a_wall_s_resolution(paint, pixels):
    size = pixels, pixels * 6 // 10
    layout = room(flat(-2, 2), size=size)
    packet, (wall,) = signed(layout, "L"), layout.walls
    rows, columns = np.nonzero(card_on(paint, layout, wall, packet, size=size))
    inside = np.s_[rows.min() + 3 : rows.max() - 2, columns.min() + 6 : columns.max() - 5]
    letter = paint(layout, wall, packet, size=size)[inside].min(axis=2) > 100
    rows, columns = np.nonzero(letter)
    assert np.ptp(rows) + 1 >= max(6, pixels / 70)
    assert rows.mean() > rows.min() + np.ptp(rows) / 2
    assert columns.mean() < columns.min() + np.ptp(columns) / 2


def test_it_runs_across_a_seam_as_across_one_wall(paint):
    tiles = room(flat(-2, 0), flat(0, 2))
    packet = signed(tiles, "Mitten über die Naht · через шов · 継ぎ目")
    halves = [paint(tiles, wall, packet, size=(200, 240)) for wall in tiles.walls]
    assert all((half.max(axis=2) < 60).sum() > 1000 for half in halves)
    whole = paint(tiles, flat(-2, 2), packet, size=(400, 240))
    assert np.abs(np.hstack(halves) - whole).max() <= 4


def test_both_eyes_see_it_on_the_wall_wherever_the_head_is(paint):
    packet = signed(CUBE, "On the wall")
    aside = replace(packet, head=Head(np.array([0.9, 1.1, -0.6])))
    first, *others = (
        card_on(paint, CUBE, CUBE.walls[0], each, side=side)
        for each in (packet, aside)
        for side in (-1, 1)
    )
    assert first.sum() > 1000
    assert all((first != other).sum() < 20 for other in others)


@pytest.mark.parametrize(
    ("distance", "side", "in_front"), [(1, 1, True), (2, 1, False), (1, 0, False)]
)
def test_what_is_nearer_passes_in_front_in_stereo(paint, distance, side, in_front):
    place = REST.position + distance * np.array([0, 0.37, -1])
    scale = 0.04 * distance / origin_radius(SKY.stage)
    packet = replace(
        signed(CUBE, "A wide enough caption"), transform=RoomTransform(-place / scale, 0.0, scale)
    )
    ball = orange(paint(CUBE, CUBE.walls[0], replace(packet, sign=b""), side))
    assert min(span(ball)) > 8
    red, _, blue = paint(CUBE, CUBE.walls[0], packet, side)[ball].T
    assert (np.median(red - blue) > 50) == in_front
    assert np.median(red) < 150, "the dark card shows, even through the ball"


def test_it_fades_with_a_show(paint):
    packet = replace(signed(CUBE, "Gone"), frame=replace(SKY, brightness=0.0))
    assert not paint(CUBE, CUBE.walls[0], packet).any()


def test_it_goes_to_the_wall_that_the_visitor_turns_to(paint):
    writer, walls = Signwriter(CUBE), []
    for yaw in 0, 50, 70, 40, 180:
        head = Head(REST.position, yaw_pitch_roll(yaw))
        packet = FramePacket(SKY, 0.0, FAR_OFF, head, sign=writer.sign(["Here"], {}, head))
        for wall in CUBE.walls:
            if card_on(paint, CUBE, wall, packet, size=(40, 40)).any():
                walls.append(wall.name)
    assert walls == ["front", "front", "right", "right", "rear"]


def test_prompts_are_worded_for_the_room_or_left_out():
    lines = Prompt.of("[scatter] starts again", {}), Prompt.of("[clap] claps", {"c": "clap"})
    assert signed(CUBE, *lines).sign == signed(CUBE, "Button 2 starts again").sign
    assert Signwriter(CUBE).sign(lines, {}, REST) == b""


@pytest.mark.parametrize("name", ["pigeons", "sheepdog", "outbreak"])
def test_a_wand_can_play_each_game(name):
    scene = load_scene(PRESETS / f"{name}.toml")
    prompts = [Prompt.of(each.text, scene.keys) for each in scene.captions if each.prompt]
    assert any(prompt.worded(WAND) for prompt in prompts)
    for prompt in prompts:  # What needs a key must not take the wand's words away with it.
        assert prompt.worded(WAND) or not WAND.keys() & prompt.controls


def test_a_prompt_names_the_button_for_a_scene_s_only_event():
    player = Player(LiveSource(Simulation(load_scene("pigeons", numB=5))))
    walls = Walls("cube")
    walls.button_names = {"event": "button 5"}
    walls.frame(player.state, 0.1)
    lines = "0 of 5 perched", "The wand startles them", "Button 5 claps"
    assert walls.packet.sign == signed(CUBE, *lines).sign


def test_of_several_events_a_prompt_shows_the_one_that_the_button_sends_next():
    player = Player(LiveSource(Simulation(load_scene("three-rules", numB=5))))
    walls = Walls("cube", dict(player.commands))
    walls.button_names = {"event": "button 5"}
    for choice in "no rules", "separation", "alignment", "cohesion", "all three", "no rules":
        state = replace(player.state, paused=True)  # so that the sign does not wait to change
        walls.hand = None
        walls.frame(state, 0.1)
        lesson, _ = filter(None, state.frame.captions)
        assert walls.packet.sign == signed(CUBE, lesson, f"Button 5: {choice}").sign
        walls.hand = Hand(np.zeros(3), held=frozenset(["event"]))
        walls.frame(state, 0.1)
        player.advance(0.1)
        assert next(filter(None, player.state.frame.captions)).lower().startswith(choice)


def test_a_live_score_is_steady_enough_to_read_and_ends_right(monkeypatch):
    writer, shown = Signwriter(CUBE), []
    for frame in range(80):
        monkeypatch.setattr(signs.time, "monotonic", lambda frame=frame: frame / 60)
        shown.append(writer.sign([str(min(frame, 60))], {}, REST, live=True))
    assert 4 <= len(set(shown)) <= 5
    assert shown[-1] == signed(CUBE, "60").sign


def test_a_sign_is_sent_only_when_it_changes():
    packer, unpacker, sizes = PacketCodec(), PacketCodec(), []
    for captions in ["One"], ["One"], ["Two"], [], []:
        packet = signed(CUBE, *captions)
        header, body = packer.pack(packet)
        assert unpacker.unpack(header, body).sign == packet.sign
        sizes.append(len(body))
    assert [size > 0 for size in sizes] == [True, False, True, False, False]


# Each colour has one source: red a state, blue the slots' picture, and green the newborn.
FESTIVAL = """
world = { size = 30, start = "uniform" }
room = { start = [0, 0, 24], orn_length = 0.12 }
look = { theme = "night", shape = "dot", origin = false, trails = 0.3, glow = "1 + x / 30" }
captions = ["{count(true)} lights · 光 · أضواء"]
formations.flag = { file = "blue.png", colours = true, spacing = 2 }
tribes = [
  { name = "parents", count = 12, brain = "parent", colour = "white" },
  { name = "young", count = 0, colour = "#00ff00" },
  { name = "flag", count = 30, steering = [{ kind = "form", formation = "flag" }] },
]
[brains.parent]
start = "waiting"
states.waiting.transitions = [{ to = "bearing", after = 0.02 }]
states.bearing.colour = "#ff0000"
states.bearing.on_update = [{ kind = "spawn", tribe = "young", ahead = 3 }]
"""
# The real command, on a cluster in which only the leader has any fonts. A busy machine must not
# put a card that says so over the first wall.
NO_FONTS = """
import os
from orndroids.cli import main
from orndroids.render import lettering
from orndroids.viewer.window import messages
messages.Messages.waiting = lambda *_: messages.CardStack([], 0, 0)
if os.environ.get("PMI_RANK", "0") != "0":
    lettering.Font.draw = lettering.Font.length = None
main()
"""


@pytest.mark.skipif(MPIEXEC is None, reason="the mpich wheel is not installed")
def test_walls_match_one_process_with_glow_captions_births_and_colours(desktop, tmp_path):
    walls = [
        {"name": name, "window": f"400x240+{400 * at}+0"}
        | {"lower_left": [x, 0, -2], "lower_right": [x + 2, 0, -2], "upper_left": [x, 2.4, -2]}
        for at, (name, x) in enumerate([("west", -2), ("east", 0)])
    ]
    (tmp_path / "room.json").write_text(json.dumps({"walls": walls, "head": [0, 1.2, 0]}))
    (tmp_path / "festival.toml").write_text(FESTIVAL, "utf-8")
    Image.new("RGB", (8, 8), "blue").save(tmp_path / "blue.png")
    flags = "--walls", "room.json", "--stereo", "side-by-side", "--size", "300x200+1290+790"
    command = "-c", NO_FONTS, "cube", "festival.toml", "--paused", "--seed", "1", *flags

    def steps(app):
        app.wait_for_title("paused at tick 0")
        for tick in range(1, 6):
            app.key("period")
            app.wait_for_title(f"paused at tick {tick}")
            yield

    def both_walls():
        return desktop.pixels((0, 0, 800, 240))

    alone = desktop.start([sys.executable, *command, "--view", "windows"], tmp_path)
    expected = [both_walls() for _ in steps(alone.attach("west"))]
    alone.quit()
    first, last = expected[0].astype(int), expected[-1].astype(int)

    def count_of(channel, picture):
        return (2 * picture[..., channel] - picture.sum(axis=2) > 100).sum()

    assert count_of(0, first) == count_of(1, first) == 0
    assert all(count_of(channel, last) > 20 for channel in range(3))
    for eye in np.hsplit(last[50:72], 4)[:2]:  # The caption starts on the west wall.
        assert 30 < (eye[:, 140:].min(axis=2) > 150).sum() < 300

    job = desktop.start(mpiexec(3, *command), tmp_path).attach("fps")
    for _, picture in zip(steps(job), expected, strict=True):
        job.wait_for(lambda picture=picture: np.array_equal(both_walls(), picture), "a match")
    job.quit()
