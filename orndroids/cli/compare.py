"""The command that sets two flocks side by side."""

import logging
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import App

from orndroids.base.errors import InputError
from orndroids.cli.options import NO_FLAGS, NO_TRACK_FLAGS, SceneFlags, Steps, TrackFlags

if TYPE_CHECKING:
    from orndroids.formats.trajectory import Trajectory


def compare(
    a: str,
    b: str,
    /,
    *,
    json: bool = False,
    plot: Path | None = None,
    names: tuple[str, str] | None = None,
    settle: float = 30,
    seconds: float | None = None,
    interval: float | None = None,
    skip: float = 0,
    min_count: Steps = 0,
    flags: SceneFlags = NO_FLAGS,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Set two scenes, recordings or tracks side by side, in a table and a figure.

    Parameters
    ----------
    a
        A preset's name, a TOML file, a recording or tracks.
    b
        Another.
    json
        Print the table as JSON.
    plot
        Draw the figure in a .png, .svg or .pdf file.
    names
        Two names for the figure. Omitted: the files'.
    settle
        How many seconds a scene flies before it is measured.
    seconds
        For how many it is then measured. Omitted: 20.
    interval
        Seconds between the frames that are measured. Omitted: about 0.1.
    skip
        Leave out this many seconds at the start of a file.
    min_count
        Leave out a file's frames with fewer individuals than this.
    """
    from orndroids.formats.opening import is_trajectory
    from orndroids.lab import compare as comparing
    from orndroids.lab.plots import check_plot

    if plot:
        check_plot(plot, a, b)
    if is_trajectory(a) and is_trajectory(b):
        if flags != NO_FLAGS:
            raise InputError(f"{a} and {b} are not scenes, so leave out the flags that change one.")
        sources: list[Any] = _both_opened((a, b), tracks)
    else:
        sources = [
            tracks.open(each) if is_trajectory(each) else flags.load(each) for each in (a, b)
        ]
    found = comparing.compare(
        *sources,
        plot=plot,
        names=names or (Path(a).name, Path(b).name),
        settle=settle,
        seconds=seconds,
        interval=interval,
        skip=skip,
        min_count=min_count,
    )
    print(dumps(found.to_dict(), indent=2) if json else found)


def _both_opened(paths: tuple[str, str], tracks: TrackFlags) -> list["Trajectory"]:
    """Beside other people's tracks, our own recording is read without the flags meant for them."""
    ours = {} if tracks == NO_TRACK_FLAGS else {path: _own_recording(path) for path in paths}
    if all(ours.values()):
        return [tracks.open(path) for path in paths]
    return [ours[path] or tracks.open(path) for path in paths]


def _own_recording(path: str) -> "Trajectory | None":
    logging.disable()  # Any notices would be of a reading that is not used.
    try:
        found = NO_TRACK_FLAGS.open(path)
    except InputError:
        return None
    finally:
        logging.disable(logging.NOTSET)
    return found if found.metadata.version else None


def register(app: App) -> None:
    app.command(compare)
