"""The user's cursor and head in a simulation's world."""

from typing import Any

from numpy.typing import ArrayLike

from orndroids.core.registry import Registered
from orndroids.core.settings import MAX_LENGTH, normalise_key
from orndroids.movers import Mover
from orndroids.playback.commands import command
from orndroids.scene import Scene
from orndroids.scene.references import walk
from orndroids.sensors.sensor import Sensor
from orndroids.simulation import Simulation


class WorldCursor:
    """Where the user's devices point. It is placed before each tick, since a rewind moves it.

    Each device gives a name for itself as the `holder`, and lets go only of what it holds. The
    world has one cursor: of several, the one that was pressed last has it.
    """

    def __init__(self) -> None:
        self._points: dict[str, ArrayLike] = {}
        self._lures: dict[str, tuple[ArrayLike, bool]] = {}
        self._head: tuple[ArrayLike | None, float] | None = None
        self._has_hovered = self._has_lured = False

    @command
    def hover(self, point: ArrayLike | None, holder: str = "cursor") -> None:
        """Put the cursor at a point of the world, or with None take it away."""
        _hold(self._points, holder, point)
        self._has_hovered = True

    @command
    def lure(self, point: ArrayLike | None, threat: bool = False, holder: str = "cursor") -> None:
        """Put the lure or the threat at a point of the world, or with None let go."""
        _hold(self._lures, holder, None if point is None else (point, threat))
        self._has_lured = True

    @command
    def visit(self, point: ArrayLike | None, radius: float) -> None:
        """Put the visitor's head at a point of the world, or with None take it away."""
        self._head = point, min(radius, MAX_LENGTH)

    def place(self, sim: Simulation) -> None:
        """Hovering alone leaves a program's own lure or threat where it is."""
        if self._head:
            sim.visit(*self._head)
        if self._lures:
            sim.beckon(*next(reversed(self._lures.values())))
        elif self._has_lured or (self._has_hovered and sim.snapshot().state.cursor_mode == "idle"):
            sim.hover(next(reversed(self._points.values()), None))


def _hold(held: dict[str, Any], holder: str, value: object) -> None:
    if value is None:
        held.pop(holder, None)
    else:
        held[holder] = value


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
