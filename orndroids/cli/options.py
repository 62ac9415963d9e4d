"""The flags that several commands share, and the `Opener` that they make."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from orndroids.base.errors import InputError

if TYPE_CHECKING:
    from orndroids.scene.opening import Opener
    from orndroids.viewer.player.recorded import RecordedSource

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
OptionalOutput = Annotated[Path | None, Parameter(name=["--output", "-o"])]
Count = Annotated[int, Parameter(validator=validators.Number(gte=1, lte=10**12))]
Steps = Annotated[int, Parameter(validator=validators.Number(gte=0, lte=10**12))]
Signed = Annotated[str | None, Parameter(allow_leading_hyphen=True)]  # It may start with a minus.

TWO_GROUPS = (
    "cannot tell which files belong together. Give each group as its folder, or as a pattern in "
    'double quotes, such as "fish/*.csv".'
)


@Parameter(name="*", group="Scene")
@dataclass(frozen=True, kw_only=True)
class SceneFlags:
    """Changes to the scene.

    Parameters
    ----------
    numB
        How many Orns.
    numTribes
        How many tribes.
    seed
        The seed of every random draw.
    set
        KEY=VALUE, such as cohesion.weight=2. Repeat it for more.
    plugin
        A Python file of your own behaviours and states, which is run. Repeat it for more.
    """

    numB: Annotated[Signed, Parameter(name="--numB")] = None
    numTribes: Annotated[Signed, Parameter(name="--numTribes")] = None
    seed: Signed = None
    set: tuple[str, ...] = ()
    plugin: tuple[Path, ...] = ()

    def assignments(self) -> tuple[str, ...]:
        """Every change, as KEY=VALUE."""
        named = {"numB": self.numB, "numTribes": self.numTribes, "seed": self.seed}
        given = [f"{key}={value}" for key, value in named.items() if value is not None]
        return (*self.set, *given)

    def changes(self) -> dict[str, Any]:
        """Every change, by its dotted key."""
        from orndroids.scene import parse_assignment

        return dict(map(parse_assignment, self.assignments()))


@Parameter(name="*", group="Tracks")
@dataclass(frozen=True, kw_only=True)
class TrackFlags:
    """How to read real animals' tracks, and other programs' files.

    Parameters
    ----------
    columns
        Which column is which, by name or number, such as id=bird,time=t,x=east,y=north.
        part=NAME takes one body part, and not their mean. trial=VALUE takes one trial, file or
        sheet.
    up
        The axis of the data that points up: x, y, z, -x, -y or -z. Omitted: y, but flat tracks
        are shown level, from above.
    rate
        Frames per second, for a file that numbers its frames. It replaces the file's times.
    """

    columns: str | None = None
    up: Signed = None
    rate: float | None = None

    def play(self, path: str | Path, changes: dict[str, Any]) -> "RecordedSource":
        """Open a recording or tracks for a Player, with changes to the look and the room."""
        from orndroids.viewer.player.recorded import RecordedSource

        opener = replace(opener_of(tracks=self), changes=changes)
        return RecordedSource.of(opener.recording(path), opener)


NO_FLAGS = SceneFlags()
NO_TRACK_FLAGS = TrackFlags()


def opener_of(flags: SceneFlags = NO_FLAGS, tracks: TrackFlags = NO_TRACK_FLAGS) -> "Opener":
    """What opens a command's scenes, recordings and shows, with these flags applied."""
    from orndroids.scene.opening import Opener

    return Opener(
        changes=flags.changes(),
        plugins=flags.plugin,
        columns=tracks.columns,
        up=tracks.up,
        rate=tracks.rate,
    )


def as_one(first: str, *more: str) -> str:
    """One name for a command's scene or file, or for the several files of one group."""
    if not more:
        return first
    from orndroids.formats.opening import SeveralFiles
    from orndroids.scene.opening import is_recording

    for name in first, *more:
        if not is_recording(name):
            raise InputError(
                f'"{name}" is not a file of tracks. Give one scene, or the files of one group.'
            )
    return SeveralFiles([first, *more])


def as_two(first: str, second: str | None, *more: str) -> tuple[str, str | None]:
    """Names for what stands side by side. Of three or more, the files of tracks are one group."""
    if second is None or not more:
        return first, second
    from orndroids.scene.opening import is_recording

    others, last = [first, second, *more[:-1]], more[-1]
    if not is_recording(first):
        return first, as_one(second, *more)
    if not is_recording(last):
        return as_one(*others), last
    if not all(map(os.path.isfile, (*others, last))):
        raise InputError(TWO_GROUPS)
    return as_one(*others, last), None


def refuse_existing(output: Path, force: bool) -> None:
    """Raise InputError if the output exists, unless --force was given."""
    if output.exists() and not force:
        raise InputError(f"{output}: this file exists. Name another with -o, or add --force.")
