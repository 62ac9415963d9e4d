"""The user's cursor in a simulation's world."""

from numpy.typing import ArrayLike

from orndroids.core.registry import Registered
from orndroids.core.settings import normalise_key
from orndroids.movers import Mover
from orndroids.playback.commands import command
from orndroids.scene import Scene
from orndroids.scene.references import walk
from orndroids.sensors.sensor import Sensor
from orndroids.simulation import Simulation


class WorldCursor:
    """Where the user last pointed. It is placed before each tick, since a rewind moves it."""

    def __init__(self) -> None:
        self._point: ArrayLike | None = None
        self._lure: tuple[ArrayLike, bool] | None = None
        self._has_hovered = self._has_lured = False

    @command
    def hover(self, point: ArrayLike | None) -> None:
        """Put the cursor at a point of the world, or with None take it away."""
        self._point, self._has_hovered = point, True

    @command
    def lure(self, point: ArrayLike | None, threat: bool = False) -> None:
        """Put the lure or the threat at a point of the world, or with None take it away."""
        self._lure, self._has_lured = None if point is None else (point, threat), True

    def place(self, sim: Simulation) -> None:
        """Hovering alone leaves a program's own lure or threat where it is."""
        if self._lure:
            sim.beckon(*self._lure)
        elif self._has_lured or (self._has_hovered and sim.snapshot().state.cursor_mode == "idle"):
            sim.hover(self._point)


def reads_cursor(scene: Scene) -> bool:
    """Whether a scene names the cursor, or uses a class of the user's, which might look for it."""
    named = Sensor.kinds | Mover.kinds
    words = ["cursor", *(normalise_key(kind) for kind in named if not named[kind].is_built_in())]
    return any(
        any(word in normalise_key(value) for word in words)
        if isinstance(value, str)
        else isinstance(value, Registered) and not value.is_built_in()
        for _, value in walk(scene)
    )
