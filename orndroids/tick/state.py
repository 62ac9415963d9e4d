"""The state of a simulation that belongs to no one Orn."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from orndroids.core.settings import Point
from orndroids.world.sounds import SILENCE

_Count = Annotated[int, Field(ge=0, lt=2**53)]
_Finite = Annotated[float, Field(ge=0, lt=1e15)]
_Speed = Annotated[float, Field(gt=-1e15, lt=1e15)]


class VisitorHead(NamedTuple):
    """The head of someone who stands among the Orns, and the radius that they keep clear."""

    position: Point
    radius: _Finite
    last_position: Point  # at the end of the last tick
    velocity: tuple[_Speed, _Speed, _Speed] = (0.0, 0.0, 0.0)  # smoothed


@dataclass
class GlobalState:
    """A snapshot stores these fields, and checks a file's against their types.

    Ticks share the values, so a field is replaced and never changed in place.
    """

    tick: _Count = 0
    time_base: tuple[_Count, _Finite] = (0, 0.0)  # The tick and time when the rate was last set.
    scatters: _Count = 0
    nearest_guess: Annotated[_Finite, Field(gt=0)] = 2.0  # How far off most k-th nearest lie.
    events: tuple[str, ...] = ()  # Delivered one to a tick.
    cursor: Point | None = None
    cursor_mode: Literal["idle", "lure", "threat"] = "idle"
    visitor: VisitorHead | None = None
    globals: dict[str, float] = field(default_factory=dict)  # Those changed since the start.
    sounds: np.ndarray = field(default_factory=lambda: SILENCE)
    calls: np.ndarray = field(default_factory=lambda: SILENCE)  # Heard from the next tick.
    ripe_at: np.ndarray = field(default_factory=lambda: np.zeros(0))  # A time for each morsel.
    scents: np.ndarray = field(default_factory=lambda: np.zeros(0))  # (scents, x, y, z) levels

    def time(self, dt: float) -> float:
        """Simulated seconds since the start, if ticks are now `dt` long."""
        return self.time_base[1] + (self.tick - self.time_base[0]) * dt

    def copy(self) -> "GlobalState":
        return GlobalState(**vars(self))
