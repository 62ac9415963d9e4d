"""The command for rooms of screens: cube."""

import json as json_module
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter, validators

from orndroids.cli.lab import NO_TRACK_FLAGS, TrackFlags
from orndroids.cli.options import NO_FLAGS, SceneFlags
from orndroids.cli.pictures import restyled
from orndroids.core.errors import InputError
from orndroids.core.look import StereoMode

if TYPE_CHECKING:
    from orndroids.core.room import Room
    from orndroids.cube.shows import Show
    from orndroids.cube.trackers import Tracker
    from orndroids.cube.walls.layout import Layout

Signed = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


@Parameter(name="*", group="Head tracking")
@dataclass(frozen=True, kw_only=True)
class TrackerFlags:
    """Where the head is.

    Parameters
    ----------
    tracker
        Listen for this tracker's UDP packets.
    listen
        PORT, ADDRESS or ADDRESS:PORT to listen on. The default is loopback, on 4242 or 5000.
    tracker_axes
        The tracker's axes along the room's x, y and z. opentrack: -x,y,z. dtrack: x,z,-y.
    tracker_offset
        The tracker's origin in the room, in metres, such as 0,1.2,0.
    tracker_body
        The id that DTrack sends for the glasses, from 0.
    """

    tracker: Literal["opentrack", "dtrack"] | None = None
    listen: str = ""
    tracker_axes: Signed = None
    tracker_offset: Signed = None
    tracker_body: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0

    def open(self, layout: "Layout") -> "Tracker | None":
        """Start listening, if asked to."""
        from orndroids.cube.trackers import Tracker

        if self.tracker is None:
            if self != NO_TRACKER:
                raise InputError("say which tracker it is: add --tracker opentrack or dtrack.")
            return None
        settings = self.listen, self.tracker_axes, self.tracker_offset, self.tracker_body
        return Tracker(self.tracker, layout.head, *settings)


NO_TRACKER = TrackerFlags()


def cube(
    scene: str = "default",
    *,
    walls: str = "cube",
    describe: bool = False,
    json: bool = False,
    view: Literal["both", "unfolded", "outside", "windows"] = "both",
    size: str = "1400x760",
    stereo: Literal["off", StereoMode] | None = None,
    swap_eyes: bool = False,
    fullscreen: bool = False,
    paused: bool = False,
    patience: Annotated[float, Parameter(validator=validators.Number(gte=1))] = 60,
    flags: SceneFlags = NO_FLAGS,
    tracking: TrackerFlags = NO_TRACKER,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Stand inside the flock, in a room of screens or a model of one.

    For a computer to each wall, start one rank more than there are walls:
    mpiexec -n 7 orndroids cube

    Parameters
    ----------
    scene
        A preset, a scene file or a trajectory.
    walls
        cube, cave or desk, or a wall file: ours, Syzygy's, ParaView's or SGCT's.
    describe
        Print the walls' corners in metres, and open no window.
    json
        Describe them in JSON.
    view
        The walls unfolded, the room from outside, both, or each wall in its own window.
    size
        The window of the unfolded and outside views, as WIDTHxHEIGHT or WIDTHxHEIGHT+X+Y.
    stereo
        How two eyes are shown. The walls' own windows follow their file unless this is given.
    swap_eyes
        Exchange the eyes' pictures.
    fullscreen
        Fill a monitor with each window.
    paused
        Start paused.
    patience
        Seconds to wait for a silent MPI rank before ending the job.
    """
    from orndroids.cube.walls import load_layout

    if describe or json:
        return _describe(load_layout(walls), json)

    from orndroids.cube.cluster import Cluster
    from orndroids.cube.session import Display, Leader, follow
    from orndroids.cube.walls.layout import geometry
    from orndroids.lab.ranks import launched_ranks

    cluster = Cluster(patience) if launched_ranks() > 1 else None
    if cluster and cluster.rank:
        return follow(cluster)
    with ExitStack() as stack:
        try:
            layout = load_layout(walls)
            if cluster:
                cluster.check_size(layout)
            display = Display(view, geometry(size, "--size"), stereo, swap_eyes, fullscreen, paused)
            if tracker := tracking.open(layout):
                stack.enter_context(closing(tracker))
            show, room = _show(scene, flags, tracks)
            leader = Leader(stack, layout, display, show, room, tracker, cluster)
        except BaseException:
            if cluster:  # The walls leave quietly, and this rank alone says why.
                cluster.announce(None)
            raise
        with cluster.ending_together("the leader") if cluster else nullcontext():
            return leader.run()


def _show(source: str, flags: SceneFlags, tracks: TrackFlags) -> tuple["Show", "Room"]:
    from orndroids.cube.shows import LiveShow, RecordedShow
    from orndroids.trajectory import is_trajectory

    if is_trajectory(source):
        trajectory = tracks.open(source)
        look, room = restyled(trajectory.stage.look, flags)
        return RecordedShow(trajectory, look), room

    from orndroids.simulation import Simulation
    from orndroids.window.platform import PLATFORM

    scene = flags.load(source)
    # Find out that there is no display before compiling, and not after.
    PLATFORM.acquire()
    PLATFORM.release()
    return LiveShow(Simulation(scene)), scene.room


def _describe(layout: "Layout", as_json: bool) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from orndroids.cube.walls.native import describe

    if as_json:
        print(json_module.dumps(describe(layout)))
        return

    def point(coordinates: tuple[float, ...]) -> str:
        return " ".join(f"{value:6.3f}" for value in coordinates)

    table = Table("wall", "lower left", "lower right", "upper left", box=None, pad_edge=False)
    for wall in layout.walls:
        corners = map(point, (wall.lower_left, wall.lower_right, wall.upper_left))
        table.add_row(Text(wall.name), *corners)
    Console(width=200).print(table)
    head = ", ".join(f"{value:.3f}" for value in layout.head)
    print(f"\nIn metres. The head rests at ({head}), its eyes {layout.eye_separation:g} apart.")
    print(f"For a computer to each window: mpiexec -n {len(layout.outputs) + 1} orndroids cube …")


def register(app: App) -> None:
    app.command(cube)
