"""The Cube: twelve views of one tick, and what MPI adds to a frame."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from orndroids.base.look import Room
from orndroids.rooms.cube.cluster import Cluster
from orndroids.rooms.cube.navigator import Navigator
from orndroids.rooms.cube.packet import PacketCodec
from orndroids.rooms.cube.projection import wall_views
from orndroids.rooms.walls import load_layout
from tests.rooms.cube.flocks import flock
from tests.rooms.cube.launcher import MPIEXEC, mpiexec

SIDES = (360, 720)  # In software the walls' cost is mostly pixels, so the ratio grows with size.
INSTANTS = 8
COUNTS = (10_000, 100_000)
CUBE = load_layout("cube")


def rows() -> Iterator[tuple[str, str, str, bool | None]]:
    for side in SIDES:
        one, twelve = twelve_views((side, side))
        yield (
            f"The Cube's twelve views against one of the whole flock, 20,000 Orns, {side}x{side}",
            f"{twelve / one:.1f} times ({1e3 * twelve:.0f} ms and {1e3 * one:.0f} ms)",
            "at most 6 times",
            bool(twelve <= 6 * one),
        )
    each = bytes_per_orn(COUNTS[0])
    yield "A wall's packet", f"{each:.1f} bytes an Orn", "at most 30", bool(each <= 30)
    if MPIEXEC is None:
        return
    job = subprocess.run(mpiexec(7, "-m", __name__), capture_output=True, check=True, timeout=600)
    for count, seconds in zip(COUNTS, json.loads(job.stdout), strict=True):
        yield (
            f"Broadcast and barrier, {count:,} Orns, 7 ranks on one machine",
            f"{1e3 * seconds:.1f} ms for {count * each / 1e6:.1f} MB",
            "reported",
            None,
        )


def bytes_per_orn(count: int) -> float:
    """The mean over two seconds of the default scene, as a display is given them."""
    from orndroids import Simulation, load_scene
    from orndroids.viewer.player.live import LiveSource
    from orndroids.viewer.player.player import Player

    sim, codec, sent = Simulation(load_scene("default", numB=count)), PacketCodec(), 0
    player, navigator = Player(LiveSource(sim, "default", None)), Navigator(CUBE, Room())
    navigator.follow(player.state.frame, 0)
    for _ in range(128):
        player.advance(1 / 60)
        sent += sum(map(len, codec.pack(navigator.packet(player.state.frame, navigator.camera))))
    return sent / 128 / count


def twelve_views(size: tuple[int, int]) -> tuple[float, float]:
    """Mean seconds for a frame of one ordinary view, and of six walls in stereo.

    Both draw the same ticks and include the upload. The walls' cost depends on how near the tribes
    are, so it is taken at several times in a flight.
    """
    from orndroids import Simulation, load_scene
    from orndroids.render import (
        OrbitController,
        Renderer,
        Target,
        default_samples,
        headless_context,
    )

    sim = Simulation(load_scene("default", numB=20_000))
    orbit, navigator = OrbitController(), Navigator(CUBE, sim.scene.room)
    times = np.zeros((INSTANTS, 3, 2))
    with headless_context() as ctx:
        target = Target(ctx, size, default_samples(ctx))
        renderers = Renderer(ctx), Renderer(ctx)
        placed = [(wall, target.viewport) for wall in CUBE.walls]
        sim.step(900)
        for repeats in times:
            sim.step(300)
            for _ in range(12):  # Trails need a past.
                sim.step(4)
                for renderer in renderers:
                    renderer.upload(sim.frame())
            for pair in repeats:
                sim.step()
                frame = sim.frame()
                navigator.follow(frame, 1 / 60)
                packet = navigator.packet(frame, navigator.camera)
                walls = [
                    view for side in (-1, 1) for view in wall_views(CUBE, placed, packet, side)
                ]
                for at, views in enumerate(([_whole_flock(orbit, frame, size)], walls)):
                    began = time.perf_counter()
                    renderers[at].upload(frame)
                    for view in views:
                        renderers[at].draw(view, target)
                        ctx.finish()
                    pair[at] = time.perf_counter() - began
    one, twelve = np.median(times, axis=1).mean(axis=0)
    return one, twelve


def _whole_flock(orbit, frame, size):
    """The viewer's own view, drawn back until no Orn is outside it."""
    orbit.follow(frame, 1 / 60)
    while True:
        view = orbit.camera.view((0, 0, *size))
        pixels = view.project(frame.position)[:, :2]
        if ((pixels >= 0) & (pixels <= size)).all():
            return view
        orbit.zoom(-0.5)


def exchange_frames() -> None:
    """On each rank: all that a frame asks of MPI, packing included, with nothing drawn."""
    cluster, medians = Cluster(patience=60), []
    for count in COUNTS:
        frame, stamps = flock(count), []
        moving = {name: -getattr(frame, name) for name in ("position", "velocity", "orientation")}
        frames = frame, replace(frame, **moving)
        navigator = Navigator(CUBE, Room())
        navigator.follow(frame, 0)
        for tick in range(60):
            cluster.roll_call(leaving=False)
            stamps.append(time.perf_counter())
            if cluster.rank == 0:
                cluster.send(navigator.packet(frames[tick % 2], navigator.camera))
            else:
                cluster.receive()
                cluster.barrier()
        medians.append(np.median(np.diff(stamps)))
    if cluster.rank == 0:
        json.dump(medians, sys.stdout)


if __name__ == "__main__":
    exchange_frames()
