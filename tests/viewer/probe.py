"""The real command line, which also reports on itself after every frame of its window.

    python -m tests.viewer.probe REPORT.json [ARGUMENTS…]

Tests learn from it where the panel's controls are, and when their input has been acted on.
"""

import ctypes
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import glfw
import numpy as np

from orndroids.cli import main
from orndroids.viewer.app import App
from orndroids.viewer.player.player import EVERY_FRAME, Player

CONTROLS = (
    "button",
    "checkbox",
    "slider_float",
    "input_text",
    "selectable",
    "begin_combo",
)
GL_KINDS = ("Buffer", "Texture", "Framebuffer", "Renderbuffer", "VertexArray", "Program")
COUNT_EVERY = 2.0  # seconds

boxes = {}
texts = []
census = {"due": 0.0, "objects": None}
sent = []


def watch_panel():
    from slimgui import imgui

    def locating(control):
        def wrapped(label, *arguments):
            result = control(label, *arguments)
            if result is not True:  # An open list has moved on to its own window.
                boxes[label.split("#")[-1]] = imgui.get_item_rect_min() + imgui.get_item_rect_max()
            return result

        return wrapped

    def reading(write):
        return lambda text: texts.append(text) or write(text)

    def starting(new_frame=imgui.new_frame):
        boxes.clear()
        texts.clear()
        new_frame()

    imgui.new_frame = starting
    for name in CONTROLS:
        setattr(imgui, name, locating(getattr(imgui, name)))
    for name in ("text", "text_disabled", "text_wrapped"):
        setattr(imgui, name, reading(getattr(imgui, name)))


def count_commands():
    """Have each state say how many of the commands sent it has taken up."""
    send, advance = Player.send, Player.advance

    def sending(player, name, *arguments):
        send(player, name, *arguments)
        if name not in EVERY_FRAME:
            sent.append(name)

    def advancing(player, seconds):
        count = len(sent)
        advance(player, seconds)
        vars(player.state)["commands"] = count

    Player.send, Player.advance = sending, advancing


def on_screen(app, points):
    """Points from the window's top left, and depths, in the first view that shows each."""
    seen = np.full(points.shape, -1.0)
    for view in app.screen.views[::-1]:
        here = view.project(points)
        inside = np.abs((here[:, :2] - view.viewport[:2]) / view.viewport[2:] - 0.5).max(1) < 0.5
        shown = inside & (here[:, 2] > 0) | (len(app.screen.views) == 1)
        seen[shown] = (here * (1, -1, 1) + (0, app.screen.presenter.eye_size[1], 0))[shown]
    return (seen / (app.window.scale, app.window.scale, 1)).tolist()


def count_gl_objects(ctx):
    """Ask OpenGL itself about every name that it can have handed out so far."""
    newest = ctx.buffer(reserve=1), ctx.texture((1, 1), 1), ctx.renderbuffer((1, 1))
    names = range(1, max(thing.glo for thing in newest) + 500)
    for thing in newest:
        thing.release()
    question = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_uint)
    return sum(sum(map(question(glfw.get_proc_address(f"glIs{kind}")), names)) for kind in GL_KINDS)


def describe(app):
    player, camera = app.state, app.display.cameras.camera
    frame = player.frame
    if "COUNT_GL_OBJECTS" in os.environ and time.monotonic() > census["due"]:
        census.update(due=time.monotonic() + COUNT_EVERY, objects=count_gl_objects(app.window.ctx))
    state = {
        "idle": vars(player).get("commands") == len(sent),
        "tick": frame.tick,
        "time": frame.time,
        "span": player.span,
        "paused": player.paused,
        "solo": player.solo,
        "speed": player.speed,
        "watched": player.watched,
        "problem": player.problem,
        "states": [frame.state_names[state] for state in frame.state[:50]],
        "captions": frame.captions,
        "count": len(frame.id),
        "position": frame.position[:50].tolist(),
        "on_screen": on_screen(app, frame.position[:50]),
        "size": frame.stage.size,
        "look": frame.stage.look.model_dump(),
        "eye": camera.eye.tolist(),
        "target": camera.target.tolist(),
        "pixels": app.window.pixels,
        "scale": app.window.scale,
        "minimised": app.window.minimised,
        "clip": app.capture.clip_seconds,
        "controls": boxes,
        "texts": texts,
        "gl_objects": census["objects"],
    }
    if player.scene:
        state["scene"] = player.scene.model_dump(mode="json")
    return state


def report_frames(report):
    draw_frame, draft, frames = App.draw_frame, report.with_suffix(".draft"), 0

    def frame(app, seconds):
        nonlocal frames
        draw_frame(app, seconds)
        frames += 1
        draft.write_text(json.dumps(describe(app) | {"frames": frames}))
        draft.replace(report)

    App.draw_frame = frame


if __name__ == "__main__":
    report_frames(Path(sys.argv.pop(1)))
    count_commands()
    with suppress(ImportError):
        watch_panel()
    main()
