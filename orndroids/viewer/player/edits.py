"""Changes to a scene in flight: a solo, unsaved work, and guarding against remote ones."""

import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from time import thread_time
from typing import Any

from orndroids.base.distribution import Distribution
from orndroids.base.errors import InputError, SceneError, command_line
from orndroids.base.settings import normalise_key
from orndroids.brains.brain import Brain
from orndroids.brains.machine import Machine
from orndroids.brains.state import State
from orndroids.scene import Scene
from orndroids.scene.keys import found_at, walk
from orndroids.scene.timeline import with_keyframe
from orndroids.scene.warnings import tick_cost
from orndroids.steering import Flock
from orndroids.viewer.player.source import FAILURES, message_of

# A scene in which one rule alone steers.


KEPT = ("cruise", "boundary")  # Without them, Orns would come to rest or press against the edge.


def soloed(scene: Scene, rule: str) -> Scene:
    """The scene with that rule switched on, and in the place of all steering in every state."""
    steering = (Flock.model_validate({"rules": (rule, *KEPT)}),)

    def alone(brain: Any) -> Any:
        if not isinstance(brain, Brain):
            return brain
        states = {n: s.model_copy(update={"steering": steering}) for n, s in brain.states.items()}
        return brain.model_copy(update={"states": states})

    plain = Machine(start="flocking", states={"flocking": State()})
    tribes = [
        tribe.model_copy(update={"steering": (), "brain": alone(tribe.brain)})
        for tribe in scene.tribes
    ]
    replaced = re.compile(rf"(tribes\.[^.]+\.)?(steering|brains?|{rule}\.enabled)(\.|$)")
    timeline = [
        cue.model_copy(
            update={
                "set": {k: v for k, v in cue.set.items() if not replaced.match(normalise_key(k))}
            }
        )
        for cue in scene.timeline
    ]
    return scene.changed(
        {
            f"{rule}.enabled": True,
            "growth": scene.growth,  # Omitted, it would fall to 1 beside a brain.
            "steering": (),
            "brain": alone(scene.brain or plain),
            "brains": {name: alone(brain) for name, brain in scene.library.items()},
            "tribes": tribes,
            "timeline": timeline,
        }
    )


# Work that was done in the window, and that no file holds yet.


Keyframe = tuple[float, list[float], list[float], float]  # As `with_keyframe` takes them.

log = logging.getLogger("orndroids")


@dataclass(frozen=True)
class UnsavedWork:
    """The panel's changes by their dotted keys, and the keyframes in the order of adding."""

    settings: dict[str, Any] = field(default_factory=dict)
    keyframes: tuple[Keyframe, ...] = ()

    def laid_over(self, saved: Scene, earlier: Scene) -> tuple[Scene, "UnsavedWork"]:
        """The scene that an editor has saved, with this work in it, and what is still unsaved.

        A key whose value in the file differs from its `earlier` one is the file's.
        """
        scene, kept = saved, {}
        for key, value in self.settings.items():
            try:
                if _given(saved, key) == _given(earlier, key):
                    scene, kept[key] = scene.changed({key: value}), value
            except SceneError as error:
                log.warning("%s no longer fits, and is dropped. %s", _flags({key: value}), error)
        for keyframe in self.keyframes:
            scene = scene.changed({"timeline": with_keyframe(scene.timeline, *keyframe)})
        return scene, replace(self, settings=kept)

    def __bool__(self) -> bool:
        return bool(self.settings or self.keyframes)

    def __str__(self) -> str:
        keyframes = [f"the keyframe at {keyframe[0]:g} s" for keyframe in self.keyframes]
        return ", ".join([*self.settings, *keyframes])

    @property
    def flags(self) -> str:
        """The flags that make its changes of settings again."""
        return _flags(self.settings)


def _given(scene: Scene, key: str) -> Any:
    """A key's value, or None if it is omitted."""
    values: Any = scene.as_given()
    for step in found_at(scene, key)[0].split("."):
        if isinstance(values, list):
            values = {str(at): item for at, item in enumerate(values)}
        values = values.get(step) if isinstance(values, dict) else None
    return values


def _flags(settings: dict[str, Any]) -> str:
    words = []
    for key, value in settings.items():
        text = json.dumps(value, default=str)
        if isinstance(value, Distribution):
            text = f"{{ {value.shape} = {list(value.parameters)} }}"
        words += ["--set", f"{key}={text}"]
    return command_line(*words)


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
