"""The commands that give numbers: run, measure and sweep."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter, validators

from orndroids.cli.options import NO_FLAGS, OptionalOutput, Output, SceneFlags

if TYPE_CHECKING:
    from orndroids.trajectory import Trajectory

Count = Annotated[int, Parameter(validator=validators.Number(gte=1, lte=10**12))]
Steps = Annotated[int, Parameter(validator=validators.Number(gte=0, lte=10**12))]


@Parameter(name="*", group="Tracks")
@dataclass(frozen=True, kw_only=True)
class TrackFlags:
    """How to read a table of real animals' tracks.

    Parameters
    ----------
    columns
        Which column is which, by name or number, such as id=bird,time=t,x=east,y=north.
    up
        The axis of the data that points up: x, y, z, -x, -y or -z.
    rate
        Frames per second, for a table that only numbers its frames.
    """

    columns: str | None = None
    up: Annotated[str, Parameter(allow_leading_hyphen=True)] = "y"
    rate: float | None = None

    def open(self, path: str | Path) -> "Trajectory":
        """Open a recording or a table of tracks."""
        from orndroids.trajectory import open_trajectory

        return open_trajectory(path, self.columns, self.up, self.rate)


NO_TRACK_FLAGS = TrackFlags()


def register(app: App) -> None:
    pass
