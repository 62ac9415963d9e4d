"""Compiling the kernels that scenes need ahead of time, with the help of worker processes.

No list of kernels is kept: a worker finds them by flying the scene (see `orndroids.jit.workers`).
"""

import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from orndroids.jit import workers
from orndroids.jit.cache import digest, shared_folder, toolkit_digest
from orndroids.scene import Scene, load_scene, preset_names
from orndroids.simulation.rehearsal import rehearse
from orndroids.simulation.simulation import Simulation

_MOST_ORNS = 2000  # A larger flock needs no other kernels, so workers fly no more than this.

_has_begun = threading.Event()  # Whether `rehearse_in_background` has been called.


def rehearse_presets() -> None:
    """Compile all that any preset needs, on every core, and note in the cache that it is done."""
    workers.start(f"{__name__}:compile_presets", lambda: None)
    marker = _marker()
    _rehearse_each_preset()
    if marker:
        for old in marker.parent.glob(f"*{marker.suffix}"):
            old.unlink(missing_ok=True)
        marker.touch()


def rehearse_in_background(scene: Scene) -> None:
    """Have a worker of low priority compile all that a scene needs, and then every preset.

    It returns at once, and only a process's first call does anything. No worker starts if one has
    finished in an earlier launch, unless this process has had to compile.
    """
    if not _has_begun.is_set():
        _has_begun.set()
        threading.Thread(target=_start_if_needed, args=(scene,), daemon=True).start()


def _start_if_needed(scene: Scene) -> None:
    with suppress(Exception):
        marker = _marker()
        if marker and (workers.has_compiled() or not marker.exists()):
            workers.start_in_background(f"{__name__}:compile_everything", scene.as_given)


def _marker() -> Path | None:
    """The file which says that this code's presets are compiled. None if there is no cache."""
    folder = shared_folder()
    if folder is None:
        return None
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    changed_at = [path.stat().st_mtime_ns for path in sources]
    name = digest(changed_at, sys.version, toolkit_digest())
    return folder / f"{name}.rehearsed"


# The jobs that workers are given. `keys` are a scene's, as `Scene.as_given` returns them.


def compile_start(keys: dict[str, Any]) -> None:
    """Compile what a scene needs for its first ticks."""
    workers.compile_for(lambda: Simulation(_small_scene(keys)).step(2))


def compile_rehearsal(keys: dict[str, Any]) -> None:
    """Compile what `rehearse` needs."""
    workers.compile_for(lambda: rehearse(_small_scene(keys)))


def compile_presets(_: None) -> None:
    """Compile what `rehearse_presets` needs."""
    workers.compile_for(_rehearse_each_preset)


def compile_everything(keys: dict[str, Any]) -> None:
    """Rehearse a scene, and then every preset."""
    rehearse(_small_scene(keys))
    rehearse_presets()


def _small_scene(keys: dict[str, Any]) -> Scene:
    """A worker has none of the user's classes. For a scene that names any, the default will do."""
    try:
        return _reduced(Scene(**keys))
    except Exception:
        return load_scene("default")


def _reduced(scene: Scene) -> Scene:
    return scene if scene.numB <= _MOST_ORNS else scene.changed({"numB": _MOST_ORNS})


def _rehearse_each_preset() -> None:
    for name in preset_names():
        rehearse(_reduced(load_scene(name)))
