"""What every kind of tracker reports, and the base class of their sources."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

from orndroids.rooms.person import Head

LOST_AFTER = 0.5  # seconds of silence


class JunkPacket(ValueError):
    """Bytes that are not of the protocol."""


class Inputs(NamedTuple):
    """The numbers of a wand's buttons that are down, and the value of each of its axes."""

    buttons: frozenset[int] = frozenset()
    axes: tuple[float, ...] = ()


class Report(NamedTuple):
    """New poses, along the room's axes, and new inputs. A part that has not come is None."""

    head: Head | None = None
    wand: Head | None = None
    inputs: Inputs | None = None


class TrackerSource(ABC):
    """A link to a tracker. It counts the `junk` that it drops."""

    junk = 0

    @abstractmethod
    def read(self) -> Iterable[Report]:
        """All that has come since the last call, oldest first. It never waits."""

    @property
    @abstractmethod
    def waiting(self) -> str:
        """A few words on what it is waiting for, while there is no head to track."""

    @abstractmethod
    def close(self) -> None:
        """Give up the link."""


def require_within(values: Iterable[float], limit: float) -> None:
    """Raise JunkPacket for a number that is too large, or NaN."""
    if not all(abs(value) <= limit for value in values):
        raise JunkPacket
