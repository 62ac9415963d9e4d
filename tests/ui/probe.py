"""The real command line, which also reports on itself after every frame of the viewer.

    python -m tests.ui.probe REPORT.json [ARGUMENTS…]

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

from orndroids.cli import main
from orndroids.ui.flight import Flight
from orndroids.ui.loop import Viewer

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

    for name in CONTROLS:
        setattr(imgui, name, locating(getattr(imgui, name)))
    for name in ("text", "text_disabled", "text_wrapped"):
        setattr(imgui, name, reading(getattr(imgui, name)))


def count_gl_objects(ctx):
    """Ask OpenGL itself about every name that it can have handed out so far."""
    newest = ctx.buffer(reserve=1), ctx.texture((1, 1), 1), ctx.renderbuffer((1, 1))
    names = range(1, max(thing.glo for thing in newest) + 500)
    for thing in newest:
        thing.release()
    question = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_uint)
    return sum(sum(map(question(glfw.get_proc_address(f"glIs{kind}")), names)) for kind in GL_KINDS)


def describe(viewer):
    player, pose = viewer.player, viewer.cameras.pose
    frame = player.frame
    if "COUNT_GL_OBJECTS" in os.environ and time.monotonic() > census["due"]:
        census.update(
            due=time.monotonic() + COUNT_EVERY, objects=count_gl_objects(viewer.window.ctx)
        )
    state = {
        "idle": not viewer._events,
        "tick": frame.tick,
        "time": frame.time,
        "span": player.span,
        "paused": player.paused,
        "speed": player.speed,
        "picked": player.picked,
        "problem": player.problem,
        "count": len(frame.id),
        "position": frame.position[:50].tolist(),
        "on_screen": viewer.picture.project(frame.position[:50]).tolist(),
        "size": frame.stage.size,
        "look": frame.stage.look.model_dump(),
        "eye": pose.eye.tolist(),
        "target": pose.target.tolist(),
        "pixels": viewer.window.pixels,
        "scale": viewer.window.scale,
        "minimised": viewer.window.minimised,
        "clip": viewer.capture.clip_seconds,
        "controls": boxes,
        "texts": texts,
        "gl_objects": census["objects"],
    }
    if isinstance(player, Flight):
        state["scene"] = player.sim.scene.model_dump(mode="json")
    return state


def report_frames(report):
    draw_frame, draft, frames = Viewer._frame, report.with_suffix(".draft"), 0

    def frame(viewer, seconds):
        nonlocal frames
        boxes.clear()
        texts.clear()
        draw_frame(viewer, seconds)
        frames += 1
        draft.write_text(json.dumps(describe(viewer) | {"frames": frames}))
        draft.replace(report)

    Viewer._frame = frame


if __name__ == "__main__":
    report_frames(Path(sys.argv.pop(1)))
    with suppress(ImportError):
        watch_panel()
    main()
