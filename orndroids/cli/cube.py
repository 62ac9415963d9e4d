"""The command `cube`, for rooms of screens and headsets."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from json import dumps
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from orndroids.base.errors import InputError
from orndroids.base.look import StereoMode
from orndroids.cli.options import NO_FLAGS, NO_TRACK_FLAGS, SceneFlags, Signed, TrackFlags, as_one
from orndroids.cli.viewing import ATTENDED, InstallationFlags, open_player

if TYPE_CHECKING:
    from orndroids.rooms.cube.preview import Preview
    from orndroids.rooms.trackers import Tracker
    from orndroids.rooms.walls.layout import Layout
    from orndroids.viewer.player.player import Player

_View = Literal["both", "unfolded", "outside", "windows"]
_Stereo = Literal["off", StereoMode] | None
_PreparePlayer = Callable[[], Callable[[], "Player"]]  # `open_player`, with its arguments given


@Parameter(name="*", group="Tracking")
@dataclass(frozen=True, kw_only=True)
class TrackerFlags:
    """Where the head and the wand are.

    Parameters
    ----------
    tracker
        The kind of tracker. VRPN needs --connect, and the others send to --listen.
    listen
        PORT, ADDRESS or ADDRESS:PORT to listen on. The default is loopback, on 4242 or 5000.
    connect
        The head's VRPN device and its server, as NAME@HOST:PORT. The default port is 3883.
    tracker_axes
        The tracker's axes along the room's x, y and z. opentrack: -x,y,z. The others: x,z,-y.
    tracker_offset
        The tracker's origin in the room, in metres, such as 0,1.2,0.
    tracker_body
        The glasses' DTrack id or VRPN sensor, from 0.
    wand
        The Flystick's id (0), VRPN's sensor (1) or DEVICE:SENSOR, or none.
    wand_axis
        The wand's own axis along which it points, such as -z. By default, the room's forward.
    wand_buttons
        Which button does what: lure=0,threat=1,scatter=2,pick=3,home=4,event=5. For VRPN,
        DEVICE: may come first.
    wand_stick
        The channels for right and forward: 0,1. A minus reverses one. DEVICE: may come first.
    """

    tracker: Literal["opentrack", "dtrack", "vrpn"] | None = None
    listen: str = ""
    connect: str = ""
    tracker_axes: Signed = None
    tracker_offset: Signed = None
    tracker_body: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0
    wand: str | None = None
    wand_axis: Signed = None
    wand_buttons: str | None = None
    wand_stick: Signed = None

    def open(self, layout: "Layout") -> "Tracker | None":
        """Start tracking, if asked to."""
        from orndroids.rooms.trackers import Tracker, TrackerOptions

        if self.tracker is None:
            if self != NO_TRACKER:
                raise InputError(
                    "say which tracker it is: add --tracker opentrack, dtrack or vrpn."
                )
            return None
        options = {name: value for name, value in vars(self).items() if name != "tracker"}
        return Tracker(self.tracker, layout.head, TrackerOptions(**options))


NO_TRACKER = TrackerFlags()


def cube(
    scene: str = "default",
    *more: str,
    headset: bool = False,
    walls: str = "cube",
    describe: bool = False,
    json: bool = False,
    view: _View = "both",
    size: str = "1400x760",
    stereo: _Stereo = None,
    swap_eyes: bool = False,
    fullscreen: bool = False,
    paused: bool = False,
    test_pattern: bool = False,
    patience: Annotated[float, Parameter(validator=validators.Number(gte=1))] = 60,
    flags: SceneFlags = NO_FLAGS,
    tracking: TrackerFlags = NO_TRACKER,
    tracks: TrackFlags = NO_TRACK_FLAGS,
    installation: InstallationFlags = ATTENDED,
) -> None:
    """Stand inside the flock, in a room of screens, a model of one, or a headset.

    To give each wall its own computer, start one MPI rank more than there are walls, as in
    `mpiexec -n 7 orndroids cube`.

    Parameters
    ----------
    scene
        A preset, a trajectory, a show, or a scene file, which is applied again when it is saved.
    more
        The other files of a group that has one for each animal.
    headset
        Show it in an OpenXR headset, and mirror that in the window.
    walls
        cube, cave, desk or dome, or a wall file: ours, Syzygy's, ParaView's or SGCT's.
    describe
        Print the walls' corners and the domes in metres, and open no window.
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
    test_pattern
        Start with the pattern for lining projectors up, which G switches off and on.
    patience
        Seconds to wait for a silent MPI rank before ending the job.
    """
    from orndroids.rooms.walls import load_layout

    windows = _Windows(view, size, stereo, fullscreen, swap_eyes, test_pattern)
    prepare_player = partial(open_player, as_one(scene, *more), flags, tracks, paused)
    if headset:
        _refuse_with_headset(walls, describe or json, windows, tracking)
        _play_in_headset(windows, prepare_player, installation)
    elif describe or json:
        describe_room(load_layout(walls), json)
    else:
        _play_on_walls(walls, windows, patience, tracking, prepare_player, installation)


@dataclass(frozen=True)
class _Windows:
    """The flags that say how the windows open."""

    view: _View
    size: str
    stereo: _Stereo
    fullscreen: bool
    swap_eyes: bool
    test_pattern: bool


def _play_on_walls(
    walls: str,
    windows: _Windows,
    patience: float,
    tracking: TrackerFlags,
    prepare_player: _PreparePlayer,
    installation: InstallationFlags,
) -> None:
    from orndroids.base.mpi import launched_ranks
    from orndroids.rooms.cube.cluster import Cluster
    from orndroids.rooms.cube.screens import WallScreen, arranged, run_wall

    cluster = Cluster(patience) if launched_ranks() > 1 else None
    if cluster and cluster.rank:  # This process draws one wall, and needs none of the rest.
        run_wall(cluster, installation.kiosk)
        return

    from orndroids.rooms.cube.display import CubeDisplay
    from orndroids.rooms.walls import load_layout
    from orndroids.rooms.walls.layout import parse_geometry, warn_if_uncorrected

    with ExitStack() as stack:
        if cluster:
            stack.enter_context(cluster.leading())
        layout = load_layout(walls)
        points, position = parse_geometry(windows.size, "--size")
        if cluster:
            cluster.assign(layout)
        if cluster or windows.view == "windows":
            layout = arranged(layout, windows.stereo, windows.fullscreen)
        else:
            warn_if_uncorrected(layout)
        if tracker := tracking.open(layout):
            stack.enter_context(closing(tracker))
        make_player = prepare_player()

        screens: list[Preview] | list[WallScreen]
        if windows.view == "windows" and not cluster:
            screens = [WallScreen(layout, index, index) for index in range(len(layout.outputs))]
        else:
            screens = [_open_preview(layout, windows, points, position, cluster is not None)]
        display = CubeDisplay(layout, screens, windows.swap_eyes, tracker, cluster)
        stack.enter_context(display)
        display.test_pattern = windows.test_pattern
        installation.play(display, make_player, then_exit=cluster is None)


def _open_preview(
    layout: "Layout",
    windows: _Windows,
    points: tuple[int, int],
    position: tuple[int, int] | None,
    is_console: bool,
) -> "Preview":
    """One window that shows the whole room.

    Beside a cluster's walls it is the operator's console, and the flags are meant for the walls.
    """
    from orndroids.rooms.cube.preview import Preview
    from orndroids.viewer.window import Window

    stereo = None if is_console or windows.stereo == "off" else windows.stereo
    window = Window(
        "Orndroids",
        points,
        position=position,
        fullscreen=windows.fullscreen and not is_console,
        stereo=stereo,
        vsync=not is_console,
    )
    return Preview(window, layout, "both" if windows.view == "windows" else windows.view, stereo)


def _play_in_headset(
    windows: _Windows, prepare_player: _PreparePlayer, installation: InstallationFlags
) -> None:
    from orndroids.rooms.headset.display import open_headset
    from orndroids.rooms.walls.layout import parse_geometry

    make_player = prepare_player()
    points, position = parse_geometry(windows.size, "--size")
    with open_headset(points, position, windows.fullscreen) as display:
        installation.play(display, make_player, then_exit=True)


def _refuse_with_headset(
    walls: str, describe: bool, windows: _Windows, tracking: TrackerFlags
) -> None:
    from orndroids.base.mpi import launched_ranks

    only_for_walls = {
        "--walls": walls != "cube",
        "--describe": describe,
        "--view": windows.view != "both",
        "--stereo": windows.stereo not in (None, "off"),
        "--swap-eyes": windows.swap_eyes,
        "--test-pattern": windows.test_pattern,
        "--tracker": tracking != NO_TRACKER,
        "mpiexec": launched_ranks() > 1,
    }
    for flag, is_given in only_for_walls.items():
        if is_given:
            raise InputError(f"{flag} is for walls, and a headset has none. Leave one of them out.")


def describe_room(layout: "Layout", as_json: bool) -> None:
    """Print the walls' corners, the domes, and what each projector gets."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from orndroids.rooms.walls.native import describe

    if as_json:
        print(dumps(describe(layout)))
        return

    def point(coordinates: tuple[float, ...]) -> str:
        return " ".join(f"{value:6.3f}" for value in coordinates)

    table = Table("wall", "lower left", "lower right", "upper left", box=None, pad_edge=False)
    for wall in layout.walls:
        if not wall.dome:
            corners = map(point, (wall.lower_left, wall.lower_right, wall.upper_left))
            table.add_row(Text(wall.name), *corners)
    if table.rows:
        Console(width=200).print(table)
    for wall in layout.walls:
        if dome := wall.dome:
            print(
                f"{wall.name}: a dome of {dome.aperture:g}°, tilted {dome.tilt:g}°, with a radius "
                f"of {dome.radius:.3f} and its centre at {point(dome.centre)}"
            )
        if corrections := wall.projector.corrections:
            print(f"{wall.name}: {', '.join(corrections)}; gamma {wall.projector.gamma:g}")
        if any(layout.outputs[wall.output].mirror):
            print(f"{wall.name}: mirrored")
    head = ", ".join(f"{value:.3f}" for value in layout.head)
    print(f"\nIn metres. The head rests at ({head}), its eyes {layout.eye_separation:g} apart.")
    print(f"For a computer to each window: mpiexec -n {len(layout.outputs) + 1} orndroids cube …")
