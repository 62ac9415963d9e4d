"""The commands that draw with no window: render and doctor."""

import signal
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter, validators

from orndroids.cli.lab import NO_TRACK_FLAGS, TrackFlags
from orndroids.cli.options import NO_FLAGS, Output, SceneFlags
from orndroids.core.errors import InputError
from orndroids.core.look import Look, Projection, StereoMode

if TYPE_CHECKING:
    from orndroids.core.frame import Frame
    from orndroids.core.room import Room
    from orndroids.render import Renderer, Target

_SETTLED = 600  # ticks before a still, by which the tribes have formed


def render(
    scene: str = "default",
    /,
    *,
    output: Output,
    steps: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=10**12))] = None,
    seconds: float | None = None,
    fps: float | None = None,
    size: str | None = None,
    projection: Projection = "perspective",
    walls: str | None = None,
    stereo: StereoMode | None = None,
    swap_eyes: bool = False,
    flags: SceneFlags = NO_FLAGS,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Draw a picture or a clip, with no display.

    Parameters
    ----------
    scene
        A preset's name, a TOML file, or a recorded flight or table of tracks.
    output
        A .png, .gif, .webp, .mp4 or .webm file. With --seconds, a .png is numbered.
    steps
        Ticks to fly, or recorded frames to skip, before the first picture. Omitted: none for a
        clip; for a still, 600 ticks or half the recording.
    seconds
        How long the clip is. Omitted: 5, or the rest of the recording.
    fps
        Frames per second. Omitted: 30, or 25 for a GIF.
    size
        WIDTHxHEIGHT in pixels. Omitted: 1280x720, or to suit the format and the projection.
    projection
        A view from outside, a panorama from inside the flock, or a room's walls unfolded.
    walls
        The room for --projection cube: cube, cave, desk, or a wall file.
    stereo
        How the two eyes' pictures are put together.
    swap_eyes
        Give each eye the other's picture.
    """
    from orndroids.core.files import check_output
    from orndroids.lab.console import progress
    from orndroids.recording.footage import Flight, Footage, Replay
    from orndroids.recording.shot import is_clip, plan_shot
    from orndroids.recording.studio import open_studio
    from orndroids.recording.writers import numbered
    from orndroids.trajectory import is_trajectory

    check_output(output, scene, walls, *flags.plugin)
    if walls and projection != "cube":
        raise InputError("--walls is for the unfolded walls. Add --projection cube.")
    clip = is_clip(output, seconds)
    footage: Footage | None = None
    if is_trajectory(scene):
        trajectory = tracks.open(scene)
        look, room = restyled(trajectory.stage.look, flags)
        first = (0 if clip else len(trajectory) // 2) if steps is None else steps
        if first >= len(trajectory):
            raise InputError(f"--steps: {scene} has only {len(trajectory):,} frames.")
        footage, ticks = Replay(trajectory, first, look), 0
        if clip and seconds is None:
            seconds = float(trajectory.times[-1] - footage.start) or None
    else:
        loaded = flags.load(scene)
        room, ticks = loaded.room, (0 if clip else _SETTLED) if steps is None else steps
    shot = plan_shot(output, seconds, fps, size, projection, stereo, swap_eyes)
    lens = _UnfoldedLens(walls or "cube", room) if projection == "cube" else None

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # It too leaves a playable clip.
    with open_studio(shot, lens) as studio:
        if footage is None:
            from orndroids.simulation import Simulation

            with progress("Flying", ticks) as advance:
                footage = Flight(Simulation(loaded), ticks, advance)
        with progress("Drawing", shot.frames or 1) as advance:
            studio.film(footage, advance)
    written = str(output)
    if shot.frames and output.suffix.lower() == ".png":
        written = f"{numbered(output, 0)} to {numbered(output, shot.frames - 1)}"
    length = f", {shot.frames:,} frames" if shot.frames else ""
    print(f"Wrote {written} ({shot.size[0]}x{shot.size[1]}{length}).")


def restyled(look: Look, flags: SceneFlags) -> tuple[Look, "Room"]:
    """A recording's look, and the room that it is shown in, with --set applied."""
    from orndroids.core.room import Room
    from orndroids.core.settings import normalise_key

    changes = flags.overrides()
    of_room = [key for key in changes if normalise_key(key).startswith("room.")]
    room = Room(**{key.partition(".")[2]: changes.pop(key) for key in of_room})
    return look.changed(changes), room


class _UnfoldedLens:
    """A room's walls laid flat, as the one who stands in it sees them."""

    def __init__(self, walls: str, room: "Room") -> None:
        from orndroids.cube.pilot import Pilot
        from orndroids.cube.unfolded import Unfolded
        from orndroids.cube.walls import load_layout

        self._net, self._room = Unfolded(load_layout(walls)), room
        self._pilot: Pilot | None = None

    def follow(self, frame: "Frame", seconds: float) -> None:
        from orndroids.cube.pilot import Pilot

        self._pilot = self._pilot or Pilot(self._net.layout, frame, self._room)
        self._frame = frame

    def draw(self, renderer: "Renderer", target: "Target", side: int = 0, blend: float = 1) -> None:
        assert self._pilot is not None
        self._net.draw(renderer, target, self._pilot.look(self._frame, blend), side)


def doctor() -> None:
    """Check this machine: OpenGL, the display and the extras."""
    from orndroids.cli.doctor import findings

    for heading, line in findings():
        print(f"{heading:<12}{line}", flush=True)


def register(app: App) -> None:
    for command in (render, doctor):
        app.command(command)
