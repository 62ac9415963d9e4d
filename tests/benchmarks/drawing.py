"""How fast frames are drawn, at 1280x720 with no multisampling, as ratios within one run."""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import moderngl
import numpy as np

from orndroids import Simulation, load_scene
from orndroids.render import Camera, OrbitController, Renderer, Target, headless_context
from orndroids.render.orns.shapes import orn_mesh
from orndroids.viewer.player.live import LiveSource
from tests.export.scenes import everything
from tests.render.waits import WAITS, counted

SIZE = (1280, 720)
EFFECTS_OFF = {"trails": 0, "fog": 0, "shadows": False, "ground": False}

# The least that draws a flock: each copy turned to its heading, in one colour, lit by one light.
BARE_VERTEX = """#version 330 core
uniform mat4 matrix;
in vec3 vertex, normal, position, heading;
out float light;
void main() {
    vec3 side = normalize(cross(vec3(0, 1, 0), heading));
    mat3 turn = mat3(side, cross(heading, side), heading);
    light = 0.6 + 0.4 * (turn * normal).y;
    gl_Position = matrix * vec4(position + turn * vertex * 1.2, 1);
}"""
BARE_FRAGMENT = """#version 330 core
in float light;
out vec4 colour;
void main() { colour = vec4(light); }"""


def fastest(ctx, *works: Callable[[], None], rounds=7, clock=time.perf_counter) -> list[float]:
    """The best milliseconds of each piece of work, taken in turn so that all meet the same load."""
    times = np.zeros((rounds, len(works)))
    for row in times:
        for index, work in enumerate(works):
            start = clock()
            work()
            ctx.finish()
            row[index] = clock() - start
    return list(1e3 * times.min(axis=0))


@cache
def settled(count):
    """Two ticks in a row of the default scene, once its tribes have formed."""
    sim = Simulation(load_scene("default", numB=count))
    sim.step(900)
    first = sim.frame()
    sim.step()
    return first, sim.frame()


def framed(frame, target):
    orbit = OrbitController()
    orbit.follow(frame, 0)
    return orbit.camera.view(target.viewport)


def whole_frame(ctx, target, count, **look):
    """Upload and draw, with two instants in turn so that there is always motion to blend."""
    renderer = Renderer(ctx)
    stage = settled(count)[0].stage
    stage = replace(stage, look=stage.look.model_copy(update=look))
    frames = [replace(frame, stage=stage) for frame in settled(count)]
    view = framed(frames[0], target)

    def work():
        frames.reverse()
        renderer.upload(frames[0])
        renderer.draw(view, target)

    return work


def bare_frame(ctx, target, count):
    frame, mesh = settled(count)[0], orn_mesh("arrow")
    vertices = mesh.vertices.copy()
    vertices[:, 2] += 0.3 * vertices[:, 8]  # the beak, as long as the renderer makes it
    program = ctx.program(BARE_VERTEX, BARE_FRAGMENT)
    program["matrix"].write(framed(frame, target).matrix.astype("f4").tobytes())
    content = [
        (ctx.buffer(vertices), "3f 3f 12x", "vertex", "normal"),
        (ctx.buffer(np.hstack([frame.position, frame.heading])), "3f 3f/i", "position", "heading"),
    ]
    array = ctx.vertex_array(program, content, ctx.buffer(mesh.triangles))

    def work():
        target.use()
        target.framebuffer.clear()
        ctx.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        array.render(instances=count)

    return work


def python_time(ctx, count):
    """Milliseconds to move the camera and draw, with the driver's drawing calls taken out."""
    target, renderer, orbit = Target(ctx, SIZE), Renderer(ctx), OrbitController()
    frame = settled(count)[0]
    for each in settled(count):
        renderer.upload(each)

    def work():
        orbit.follow(frame, 1 / 60)
        renderer.draw(orbit.camera.view(target.viewport), target, time.perf_counter() % 1 / 60)

    work()
    with _no_drawing():
        return fastest(ctx, work, rounds=50, clock=time.thread_time)[0]


def _no_drawing():
    return patch.object(moderngl.VertexArray, "render", lambda *_, **__: None)


def tick_and_handover(ctx, count):
    """Mean milliseconds of a tick, and of all that a new tick then adds to a frame.

    That is the Player's publishing, the upload, and whatever more the first draw of a tick takes
    than a second. 64 ticks hold one sorting of the rows.
    """
    sim = Simulation(load_scene("default", numB=count))
    sim.step(64)
    source, target, renderer = LiveSource(sim), Target(ctx, SIZE), Renderer(ctx)
    view, times = framed(source.frame, target), np.zeros((66, 5))
    with _no_drawing():
        for row in times:
            works = (
                source.step,
                lambda: source.refresh(None, False),
                lambda: renderer.upload(source.frame),
                *(lambda lag=lag: renderer.draw(view, target, lag) for lag in (0.01, 0.005)),
            )
            for index, work in enumerate(works):
                clock = time.thread_time if index else time.perf_counter
                start = clock()
                work()
                row[index] = clock() - start
            ctx.finish()
    renderer.release()
    tick, publishing, upload, first, second = 1e3 * times[2:].mean(axis=0)
    return tick, publishing + upload + first - second


def waits(ctx, target):
    """Queries, read-backs and transform feedback from inside a flock, in each theme and shape."""
    calls = *WAITS, (moderngl.VertexArray, "transform")
    renderer, view = Renderer(ctx), Camera((0, 5, 30), (0, 0, 0)).view(target.viewport)
    with tempfile.TemporaryDirectory() as folder, counted(calls) as made, _no_drawing():
        for frame in (*settled(10_000), *everything(Path(folder))):
            renderer.upload(frame)
            renderer.draw(view, target)
    return len(made)


def rows() -> Iterator[tuple[str, str, str, bool | None]]:
    with headless_context() as ctx:
        target = Target(ctx, SIZE)
        ours = whole_frame(ctx, target, 10_000, full_detail=True, **EFFECTS_OFF)
        whole, bare = fastest(ctx, ours, bare_frame(ctx, target, 10_000), rounds=15)
        yield (
            "a whole frame of 10,000 Orns, whole bodies, no trails, fog, ground or shadows",
            f"{whole:.1f} ms, {whole / bare:.2f}× a bare instanced draw",
            "≤ 1.3×",
            bool(whole <= 1.3 * bare),
        )
        works = (whole_frame(ctx, target, 100_000, full_detail=full) for full in (False, True))
        light, full = fastest(ctx, *works, rounds=4)
        yield (
            "a frame of 100,000 Orns with levels of detail",
            f"{light:.0f} ms, {full / light:.1f}× as fast as whole bodies",
            "≥ 4×",
            bool(full >= 4 * light),
        )
        few, many = python_time(ctx, 100), python_time(ctx, 100_000)
        yield (
            "Python's time to draw, apart from the upload",
            f"{few:.2f} ms at 100 Orns, {many:.2f} ms at 100,000",
            "does not grow",
            bool(many <= 1.25 * few),
        )
        for count in 100_000, 1_000_000:
            tick, handover = tick_and_handover(ctx, count)
            yield (
                f"processor time from a finished tick to the GPU, {count:,} Orns",
                f"{handover:.1f} ms against {tick:.0f}: {handover / tick:.2f} of a tick",
                "≤ 0.2",
                bool(handover <= 0.2 * tick),
            )
        made = waits(ctx, target)
        yield (
            "queries, read-backs and transform feedback, over all themes and shapes",
            f"{made}",
            "0",
            not made,
        )
