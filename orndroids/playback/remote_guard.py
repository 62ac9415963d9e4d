"""Keeping changes from a distance from slowing or stopping a simulation."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from time import thread_time
from typing import Any

from orndroids.core.errors import InputError
from orndroids.playback.source import FAILURES, message_of
from orndroids.scene import Scene
from orndroids.scene.references import walk
from orndroids.scene.workload import tick_cost

MOST_COST = 0.06  # Estimated seconds of a tick, unless twice the user's own scene's is more.
MOST_NEW_VALUES = 5000
SLOW_TICK, SLOW_TICKS = 0.25, 3  # Seconds, and how many in a row: the first ones may compile.


class RemoteGuard:
    """Refuses what it can foresee, and takes back the rest. `own` is the user's scene."""

    def __init__(self, own: Scene, tick_seconds: float) -> None:
        self._own = own
        self._most_cost = max(MOST_COST, 2 * tick_cost(own))
        self._most_values = len(list(walk(own))) + MOST_NEW_VALUES
        self._slow_tick, self._slow_ticks = max(SLOW_TICK, 4 * tick_seconds), 0
        self._earlier: list[Scene] = []  # To go back to, the last first.

    def changed(self, scene: Scene, changes: Mapping[str, Any]) -> Scene:
        """As `Scene.changed`, but stricter."""
        changed = scene.changed(changes)
        if tick_cost(changed, with_timeline=changed.timeline != scene.timeline) > self._most_cost:
            raise InputError("this would make ticks too slow. Only the scene file may ask for it.")
        values = [value for _, value in walk(changed)]
        if len(values) > self._most_values:
            raise InputError("the scene has grown too large.")
        # A plugin may declare a file as a Path, and not as a File.
        if (paths := _paths(values)) and paths - _paths([value for _, value in walk(scene)]):
            raise InputError("a file cannot be named from a distance.")
        return changed

    def remember(self, scene: Scene, undone: Callable[[str], None]) -> None:
        """Note the scene that a change has replaced, and who should hear if it comes back."""
        self._earlier, self._undone = [self._own, scene], undone

    @contextmanager
    def watching(self, is_tick: bool, apply: Callable[[Scene], None]) -> Iterator[None]:
        """If the block fails or ticks crawl, go back by one change, and next time by them all."""
        started = thread_time()
        try:
            yield
            if is_tick and self._earlier:
                is_slow = thread_time() - started > self._slow_tick
                self._slow_ticks = (self._slow_ticks + 1) * is_slow
                if self._slow_ticks >= SLOW_TICKS:
                    raise InputError("ticks became too slow.")
        except FAILURES as error:
            if not self._earlier:
                raise
            apply(self._earlier.pop())
            self._slow_ticks = 0
            self._undone(f"its change was taken back: {message_of(error)}")


def _paths(values: list[Any]) -> set[PathLike[str]]:
    return {value for value in values if isinstance(value, PathLike)}
