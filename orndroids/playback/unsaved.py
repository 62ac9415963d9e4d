"""Work that was done in the window, and that no file holds yet."""

import json
import logging
from dataclasses import dataclass, field, replace
from typing import Any

from orndroids.core.distribution import Distribution
from orndroids.core.errors import SceneError, command_line
from orndroids.scene import Scene
from orndroids.scene.cues import with_keyframe
from orndroids.scene.keys import found_at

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
