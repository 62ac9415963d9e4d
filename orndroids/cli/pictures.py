"""The commands that draw with no window: render and doctor."""

import logging
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter, validators

from orndroids.base.errors import InputError
from orndroids.base.look import CameraMode, Look, ProjectionName, StereoMode
from orndroids.cli.options import NO_FLAGS, NO_TRACK_FLAGS, Output, SceneFlags, TrackFlags

if TYPE_CHECKING:
    from orndroids.scene import Scene
    from orndroids.viewer.player.live import LiveSource


_SETTLED = 600  # ticks before a still, by which the tribes have formed
_TICKS_AT_ONCE = 30  # between reports of progress


def render(
    scene: str = "default",
    beside: str | None = None,
    /,
    *,
    output: Output,
    steps: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=10**12))] = None,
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
    output
        A .png, .gif, .webp, .mp4 or .webm file. With --seconds, a .png is numbered.
    steps
        Ticks to fly, or recorded frames to skip, before the first picture. Omitted: none for a
        clip; for a still, 600 ticks or half the recording.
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
    inspect
        Draw the forces, radii and neighbours of the Orn with this id.
    """
    from orndroids.base.outputs import check_output, stopping_like_ctrl_c
    from orndroids.cli.options import open_pair
    from orndroids.filming.offline import open_renderer
    from orndroids.filming.shot import DEFAULT_SECONDS, check_shot, is_clip, plan_shot
    from orndroids.formats.opening import is_trajectory
    from orndroids.formats.pictures.clips import numbered
    from orndroids.lab.console import progress
    from orndroids.render.panorama import Dome
    from orndroids.rooms.cube.navigator import Navigator
    from orndroids.rooms.walls import load_layout
    from orndroids.rooms.walls.layout import warn_if_uncorrected
    from orndroids.scene.inputs import scene_inputs
    from orndroids.viewer.player.player import Player
    from orndroids.viewer.player.recorded import RecordedSource

    check_output(output, scene, beside, walls, *flags.plugin)
    if walls and projection != "cube":
        raise InputError("--walls is for the unfolded walls. Add --projection cube.")
    clip = is_clip(output, seconds)
    if beside and projection != "perspective":
        raise InputError(f"--projection {projection} shows one flock. Leave out {beside}.")
    pair = open_pair(scene, beside, flags, tracks)() if beside else None
    source = pair.lead if pair else None
    if not pair and is_trajectory(scene):
        source = tracks.play(scene, flags.overrides())
    if isinstance(source, RecordedSource):
        trajectory = source.trajectory
        first = (0 if clip else len(trajectory) // 2) if steps is None else steps
        if first >= len(trajectory):
            raise InputError(f"--steps: {source.name} has only {len(trajectory):,} frames.")
        look, room = source.frame.stage.look, source.room
        start = float(trajectory.times[first])
        if clip and seconds is None:
            seconds = float(trajectory.times[-1] - start) or None
    else:
        loaded = (source and source.scene) or flags.load(scene)
        ticks = (0 if clip else _SETTLED) if steps is None else steps
        look, room, start = loaded.look, loaded.room, ticks / loaded.tick_rate
        if clip and seconds is None and loaded.schedule.end > start + DEFAULT_SECONDS:
            seconds = loaded.schedule.end - start
    if pair and steps is None and not clip:
        start = pair.with_trails(start)
    dome = Dome(tilt, aperture)
    shot = plan_shot(
        output,
        seconds,
        fps,
        size,
        projection,
        stereo,
        swap_eyes,
        camera,
        transparent,
        inspect,
        dome,
    )
    navigator = None
    if projection == "cube":
        navigator = Navigator(load_layout(walls or "cube"), room)
        warn_if_uncorrected(navigator.layout)
        _warn_of_camera_settings(look)

    opened = pair or source
    inputs = scene, beside, walls, *(opened.inputs() if opened else scene_inputs(loaded))
    check_shot(shot, *inputs)

    with stopping_like_ctrl_c(), open_renderer(shot, navigator) as renderer:
        # The last ticks are left to the renderer, for trails and for the forces that it marks.
        player = Player(opened or flown(loaded, start - look.trails - 2 / loaded.tick_rate))
        with progress("Drawing", shot.frames or 1) as advance:
            renderer.write(player, start, advance)
    written = str(output)
    if shot.frames and output.suffix.lower() == ".png":
        written = f"{numbered(output, 0)} to {numbered(output, shot.frames - 1)}"
    length = f", {shot.frames:,} frames" if shot.frames else ""
    print(f"Wrote {written} ({shot.size[0]}x{shot.size[1]}{length}).")


def flown(scene: "Scene", time: float) -> "LiveSource":
    """A simulation of the scene, flown up to a time behind a progress bar."""
    from orndroids.lab.console import progress
    from orndroids.simulation import Simulation
    from orndroids.viewer.player.live import LiveSource

    sim, ticks = Simulation(scene), max(int(time * scene.tick_rate), 0)
    with progress("Flying", ticks) as advance:
        while chunk := min(ticks - sim.tick, _TICKS_AT_ONCE):
            sim.step(chunk)
            advance(chunk)
    return LiveSource(sim)


def _warn_of_camera_settings(look: Look) -> None:
    keys = "azimuth", "elevation", "zoom", "pan"
    if ignored := [f"look.{key}" for key in keys if getattr(look, key) != getattr(Look(), key)]:
        logging.getLogger("orndroids").warning(
            "--projection cube ignores %s. Place the room with room.start, room.yaw and "
            "room.orn_length.",
            ", ".join(ignored),
        )


def doctor() -> None:
    """Check this machine: OpenGL, the display and the extras."""
    from orndroids.cli.doctor import findings

    for heading, line in findings():
        print(f"{heading:<12}{line}", flush=True)


def register(app: App) -> None:
    for command in (render, doctor):
        app.command(command)
