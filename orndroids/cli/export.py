"""The command that takes a flight into 3D tools and browsers."""

import logging
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from orndroids.base.errors import InputError
from orndroids.base.look import CameraMode
from orndroids.cli.options import NO_FLAGS, NO_TRACK_FLAGS, Output, SceneFlags, TrackFlags
from orndroids.cli.pictures import flown


def export(
    scene: str = "default",
    /,
    *,
    output: Output,
    steps: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=10**12))] = 0,
    seconds: float | None = None,
    fps: float | None = None,
    camera: CameraMode | None = None,
    flags: SceneFlags = NO_FLAGS,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Write a flight for a 3D tool, or as a web page.

    Parameters
    ----------
    scene
        A preset's name, a TOML file, or a recorded flight or table of tracks.
    output
        A .glb, a .usdc or .usda for a large flock, or a .html page that plays by itself.
    steps
        Ticks to fly, or recorded frames to skip, before the first frame.
    seconds
        How long the flight is. Omitted: 5, or the rest of the recording or the timeline.
    fps
        Frames per second. Omitted: 30.
    camera
        As for render. Omitted: the timeline's keyframes if there are any, or the whole flock.
    """
    from orndroids.base.outputs import check_output, stopping_like_ctrl_c
    from orndroids.export import plan_export, write_export
    from orndroids.export.plan import DEFAULT_SECONDS
    from orndroids.formats.opening import is_trajectory
    from orndroids.lab.console import progress
    from orndroids.scene.inputs import scene_inputs
    from orndroids.viewer.player.player import Player

    check_output(output, scene, *flags.plugin)
    recording = None
    if is_trajectory(scene):
        recording = tracks.play(scene, flags.overrides())
        trajectory = recording.trajectory
        check_output(output, *recording.inputs())
        if steps >= len(trajectory):
            raise InputError(f"--steps: {scene} has only {len(trajectory):,} frames.")
        start, orns = float(trajectory.times[steps]), len(trajectory[steps].id)
        rest = float(trajectory.times[-1]) - start
        if seconds is not None and seconds > rest + 1e-6:
            logging.getLogger("orndroids").warning(f"{scene} ends after {rest:g} s.")
        seconds = rest if seconds is None else min(seconds, rest)
    else:
        loaded = flags.load(scene)
        check_output(output, *scene_inputs(loaded))
        start, orns = steps / loaded.tick_rate, loaded.numB
        if seconds is None:
            seconds = max(loaded.schedule.end - start, DEFAULT_SECONDS)
    plan = plan_export(output, orns, seconds, fps, camera)

    player = Player(recording or flown(loaded, start))
    with stopping_like_ctrl_c(), progress("Exporting", plan.frames) as advance:
        write_export(plan, player, start, Path(scene).stem, advance)
    size = output.stat().st_size / 1e6
    print(f"Wrote {output} ({plan.frames:,} frames at {plan.fps:g} a second, {size:,.2f} MB).")


def register(app: App) -> None:
    app.command(export)
