"""The commands that write a flight to a file with no window: `render` and `export`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from orndroids.base.errors import InputError
from orndroids.base.look import CameraMode, Look, ProjectionName, StereoMode
from orndroids.base.outputs import check_output, stopping_like_ctrl_c
from orndroids.cli.options import (
    NO_FLAGS,
    NO_TRACK_FLAGS,
    Output,
    SceneFlags,
    Steps,
    TrackFlags,
    as_one,
    as_two,
    opener_of,
)

if TYPE_CHECKING:
    from orndroids.filming.footage import Footage
    from orndroids.filming.shot import Shot
    from orndroids.rooms.cube.navigator import Navigator


def render(
    scene: str = "default",
    beside: str | None = None,
    /,
    *more: str,
    output: Output,
    steps: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=10**12))] = None,
    settle: float = 0,
    seconds: float | None = None,
    fps: float | None = None,
    size: str | None = None,
    camera: CameraMode | None = None,
    projection: ProjectionName = "perspective",
    tilt: float = 0.0,
    aperture: float = 180.0,
    walls: str | None = None,
    stereo: StereoMode | None = None,
    swap_eyes: bool = False,
    transparent: bool = False,
    motion_blur: bool = False,
    inspect: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lt=2**31))] = None,
    flags: SceneFlags = NO_FLAGS,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Draw a picture or a clip, with no display.

    Parameters
    ----------
    scene
        A preset's name, a TOML file, or a recorded flight or table of tracks.
    beside
        A second one, to draw side by side with the first.
    more
        With three or more names, the files of tracks are one group, with one for each animal.
    output
        A .png, .gif, .webp, .mp4 or .webm file. With --seconds, a .png is numbered.
    steps
        Ticks to fly, or recorded frames to skip, before the first picture. Omitted: none for a
        clip; for a still, 600 ticks or half the recording.
    settle
        Seconds to fly before the scene's timeline starts, and before any --steps.
    seconds
        How long the clip is. Omitted: 5, or the rest of the recording or the timeline.
    fps
        Frames per second. Omitted: 30, or 25 for a GIF.
    size
        WIDTHxHEIGHT in pixels. Omitted: 1280x720, or to suit the format and the projection.
    camera
        The whole flock, one tribe, behind an Orn, through its eyes, a slow tour, or the timeline's
        keyframes. Omitted: those keyframes if there are any, and otherwise the whole flock.
    projection
        A view from outside, a panorama from inside the flock, or a room's walls unfolded.
    tilt
        Degrees by which the dome of --projection fisheye leans forward.
    aperture
        Degrees that the dome takes in from rim to rim, up to 360.
    walls
        The room for --projection cube: cube, cave, desk, or a wall file.
    stereo
        How the two eyes' pictures are put together.
    swap_eyes
        Give each eye the other's picture.
    transparent
        Leave out the sky and the ground, in a .png, .webp or .webm.
    motion_blur
        Blur what moves, as a film camera does. Each picture is then drawn 12 times.
    inspect
        Draw the forces, radii and neighbours of the Orn with this id.
    """
    from orndroids.filming.footage import Footage
    from orndroids.filming.offline import open_renderer
    from orndroids.filming.shot import check_shot, is_clip, plan_shot
    from orndroids.lab.console import progress
    from orndroids.render.panorama import Dome

    scene, beside = as_two(scene, beside, *more)
    check_output(output, scene, beside, walls, *flags.plugin)
    _check_projection(projection, walls, beside)
    footage = Footage(opener_of(flags, tracks), scene, beside, settle)
    if is_clip(output, seconds):
        start, seconds = footage.clip_span(steps or 0, seconds)
    else:
        start = footage.still_time(steps)
    shot = plan_shot(
        output,
        seconds=seconds,
        fps=fps,
        size=size,
        projection=projection,
        stereo=stereo,
        swap_eyes=swap_eyes,
        camera=camera,
        transparent=transparent,
        inspect=inspect,
        dome=Dome(tilt, aperture),
        motion_blur=motion_blur,
    )
    navigator = _navigator(walls or "cube", footage) if projection == "cube" else None
    check_shot(shot, scene, beside, walls, *footage.inputs())

    with stopping_like_ctrl_c(), open_renderer(shot, navigator) as renderer:
        player = footage.player(start, for_pictures=True)
        with progress("Drawing", shot.frames or 1) as advance:
            renderer.write(player, start, advance)
    _print_written(shot)


def export(
    scene: str = "default",
    /,
    *more: str,
    output: Output,
    steps: Steps = 0,
    settle: float = 0,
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
    more
        The other files of a group that has one for each animal.
    output
        A .glb, a .usdc or .usda for a large flock, or a .html page that plays by itself.
    steps
        Ticks to fly, or recorded frames to skip, before the first frame.
    settle
        Seconds to fly before the scene's timeline starts, and before any --steps.
    seconds
        How long the flight is. Omitted: 5, or the rest of the recording or the timeline.
    fps
        Frames per second. Omitted: 30.
    camera
        As for render. Omitted: the timeline's keyframes if there are any, or the whole flock.
    """
    from orndroids.export import plan_export, write_export
    from orndroids.filming.footage import Footage
    from orndroids.lab.console import progress

    scene = as_one(scene, *more)
    check_output(output, scene, *flags.plugin)
    footage = Footage(opener_of(flags, tracks), scene, settle=settle)
    check_output(output, *footage.inputs())
    start, seconds = footage.export_span(steps, seconds)
    plan = plan_export(output, footage.count_at(steps), seconds, fps, camera)

    player = footage.player(start)
    with stopping_like_ctrl_c(), progress("Exporting", plan.frames) as advance:
        write_export(plan, player, start, Path(scene).stem, advance)
    size = output.stat().st_size / 1e6
    print(f"Wrote {output} ({plan.frames:,} frames at {plan.fps:g} a second, {size:,.2f} MB).")


def _check_projection(projection: ProjectionName, walls: str | None, beside: str | None) -> None:
    if walls and projection != "cube":
        raise InputError("--walls is for the unfolded walls. Add --projection cube.")
    if beside and projection != "perspective":
        raise InputError(f"--projection {projection} shows one flock. Leave out {beside}.")


def _navigator(walls: str, footage: "Footage") -> "Navigator":
    """What places the walls in the flock, for --projection cube."""
    from orndroids.rooms.cube.navigator import Navigator
    from orndroids.rooms.walls import load_layout
    from orndroids.rooms.walls.layout import warn_if_uncorrected

    navigator = Navigator(load_layout(walls), footage.room)
    warn_if_uncorrected(navigator.layout)
    look, usual = footage.look, Look()
    keys = "azimuth", "elevation", "zoom", "pan"
    ignored = [f"look.{key}" for key in keys if getattr(look, key) != getattr(usual, key)]
    if ignored:
        logging.getLogger("orndroids").warning(
            "--projection cube ignores %s. Place the room with room.start, room.yaw and "
            "room.orn_length.",
            ", ".join(ignored),
        )
    return navigator


def _print_written(shot: "Shot") -> None:
    from orndroids.formats.pictures.clips import numbered

    files, facts = str(shot.path), f"{shot.size[0]}x{shot.size[1]}"
    if shot.frames:
        facts += f", {shot.frames:,} frames"
        if shot.is_numbered:
            files = f"{numbered(shot.path, 0)} to {numbered(shot.path, shot.frames - 1)}"
    print(f"Wrote {files} ({facts}).")
