"""Three kinds of change to a scene in flight: a solo rule, unsaved work, and remote edits."""

import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from time import thread_time
from typing import Any, NamedTuple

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

KEPT_IN_SOLO = ("cruise", "boundary")  # Without them, Orns would stop or press on the edge.

# Limits on remote edits.
MOST_COST = 0.06  # Estimated seconds of a tick, or twice the user's own scene's if that is more.
MOST_NEW_VALUES = 5000
SLOW_TICK = 0.25  # seconds
SLOW_TICKS = 3  # in a row, since the first ones may have had to compile

log = logging.getLogger("orndroids")


def soloed(scene: Scene, rule: str) -> Scene:
    """The scene in which that rule is switched on, and replaces all steering in every state."""
    steering = (Flock.model_validate({"rules": (rule, *KEPT_IN_SOLO)}),)

    def with_solo(brain: Any) -> Any:
        if not isinstance(brain, Brain):  # It is a brain's name, or None.
            return brain
        states = {
            name: state.model_copy(update={"steering": steering})
            for name, state in brain.states.items()
        }
        return brain.model_copy(update={"states": states})

    plain_brain = Machine(start="flocking", states={"flocking": State()})
    tribes = [
        tribe.model_copy(update={"steering": (), "brain": with_solo(tribe.brain)})
        for tribe in scene.tribes
    ]
    # The timeline must not bring back what the solo has replaced.
    replaced = re.compile(rf"(tribes\.[^.]+\.)?(steering|brains?|{rule}\.enabled)(\.|$)")
    timeline = []
    for cue in scene.timeline:
        kept = {key: new for key, new in cue.set.items() if not replaced.match(normalise_key(key))}
        timeline.append(cue.model_copy(update={"set": kept}))
    return scene.changed(
        {
            f"{rule}.enabled": True,
            "growth": scene.growth,  # Omitted, it would fall to 1 beside a brain.
            "steering": (),
            "brain": with_solo(scene.brain or plain_brain),
            "brains": {name: with_solo(brain) for name, brain in scene.library.items()},
            "tribes": tribes,
            "timeline": timeline,
        }
    )


class NewKeyframe(NamedTuple):
    """A place for the timeline's camera, in the order of `with_keyframe`'s arguments."""

    at: float
    position: list[float]
    look_at: list[float]
    fov: float

    def added_to(self, scene: Scene) -> Scene:
        return scene.changed({"timeline": with_keyframe(scene.timeline, *self)})


@dataclass(frozen=True)
class UnsavedWork:
    """Work done in the window that no file holds yet: settings by dotted key, and keyframes."""

    settings: dict[str, Any] = field(default_factory=dict)
    keyframes: tuple[NewKeyframe, ...] = ()

    def laid_over(self, saved: Scene, earlier: Scene) -> tuple[Scene, "UnsavedWork"]:
        """Merge this work into a scene that an editor has saved. Also returns what was merged.

        Where the file has changed a key since its `earlier` save, the file wins.
        """
        scene, kept = saved, {}
        for key, value in self.settings.items():
            try:
                if _given(saved, key) == _given(earlier, key):
                    scene = scene.changed({key: value})
                    kept[key] = value
            except SceneError as error:
                log.warning("%s no longer fits, and is dropped. %s", _flags({key: value}), error)
        for keyframe in self.keyframes:
            scene = keyframe.added_to(scene)
        return scene, replace(self, settings=kept)

    def __bool__(self) -> bool:
        return bool(self.settings or self.keyframes)

    def __str__(self) -> str:
        keyframes = [f"the keyframe at {keyframe.at:g} s" for keyframe in self.keyframes]
        return ", ".join([*self.settings, *keyframes])

    @property
    def flags(self) -> str:
        """The command-line flags that would repeat its changes of settings."""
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


class RemoteGuard:
    """Keeps remote edits, such as those sent by OSC, from stopping the flight.

    It refuses an edit that looks too costly or names a file, and undoes one after which ticks fail
    or crawl. `own` is the scene as the local user last had it.
    """

    def __init__(self, own: Scene, tick_seconds: float) -> None:
        self._own = own
        self._most_cost = max(MOST_COST, 2 * tick_cost(own))
        self._most_values = len(_values(own)) + MOST_NEW_VALUES
        self._slow_tick = max(SLOW_TICK, 4 * tick_seconds)
        self._slow_ticks = 0  # in a row
        self._fallbacks: list[Scene] = []  # Scenes to go back to, the last one first.

    def changed(self, scene: Scene, changes: Mapping[str, Any]) -> Scene:
        """`scene.changed(changes)`, or an InputError if a remote sender may not ask for that."""
        changed = scene.changed(changes)
        if tick_cost(changed, with_timeline=changed.timeline != scene.timeline) > self._most_cost:
            raise InputError("this would make ticks too slow. Only the scene file may ask for it.")
        values = _values(changed)
        if len(values) > self._most_values:
            raise InputError("the scene has grown too large.")
        # `File` settings refuse remote names themselves, but a plugin may declare a plain Path.
        paths = _paths(values)
        if paths and not paths <= _paths(_values(scene)):
            raise InputError("files cannot be set over OSC.")
        return changed

    def remember(self, scene: Scene, undone: Callable[[str], None]) -> None:
        """Note the scene that an edit has replaced, and what to call if the edit is undone."""
        self._fallbacks = [self._own, scene]
        self._undone = undone

    @contextmanager
    def watching(self, is_tick: bool, apply: Callable[[Scene], None]) -> Iterator[None]:
        """If the block fails or ticks crawl, undo the last edit, and the next time all of them."""
        started = thread_time()
        try:
            yield
            if is_tick and self._fallbacks:
                self._check_pace(thread_time() - started)
        except FAILURES as error:
            if not self._fallbacks:
                raise
            apply(self._fallbacks.pop())
            self._slow_ticks = 0
            self._undone(f"its change was taken back: {message_of(error)}")

    def _check_pace(self, tick_seconds: float) -> None:
        self._slow_ticks = self._slow_ticks + 1 if tick_seconds > self._slow_tick else 0
        if self._slow_ticks >= SLOW_TICKS:
            raise InputError("ticks became too slow.")


def _values(scene: Scene) -> list[Any]:
    return [value for _, value in walk(scene)]


def _paths(values: list[Any]) -> set[PathLike[str]]:
    return {value for value in values if isinstance(value, PathLike)}
