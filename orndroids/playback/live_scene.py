"""The scene of a live simulation, as the panel, its file and its plugins change it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from orndroids.core.errors import InputError
from orndroids.playback.remote_guard import RemoteGuard
from orndroids.playback.scene_file import SaveWatcher, SceneFile
from orndroids.playback.solo import soloed
from orndroids.playback.source import FAILURES, message_of
from orndroids.playback.unsaved import Keyframe, UnsavedWork
from orndroids.scene import Scene, load_scene
from orndroids.scene.cues import with_keyframe
from orndroids.scene.plugins import PluginCode, plugin_error, reload_plugins
from orndroids.simulation import Simulation

log = logging.getLogger("orndroids")


class LiveScene:
    """`scene` is the user's. While a rule is `solo`, the simulation flies a variant of it."""

    def __init__(self, sim: Simulation, file: SceneFile) -> None:
        self._file = file
        self._plugins = [SaveWatcher(path) for path in PluginCode.in_use().paths]
        self._plugins_pending = False  # They have been saved, and the save is not in use.
        self._earlier: list[PluginCode] = []  # What each reload replaced.
        self.start(sim)

    def start(self, sim: Simulation) -> None:
        """Go on with another simulation."""
        self._sim, self.scene = sim, sim.scene
        self.solo: str | None = None
        self.unsaved = UnsavedWork()
        self._guard: RemoteGuard | None = None  # While the last change came from a distance.

    def apply(self, scene: Scene, solo: str | None) -> None:
        """Have the simulation change to a scene, perhaps with one rule alone."""
        self._sim.apply(soloed(scene, solo) if solo else scene)
        self.scene, self.solo, self._guard = scene, solo, None

    def edit(self, changes: dict[str, Any]) -> None:
        """Make a change that the user asked for in the window."""
        self.apply(self.scene.changed(changes), self.solo)
        self.unsaved = replace(self.unsaved, settings=self.unsaved.settings | changes)

    def add_keyframe(self, keyframe: Keyframe) -> None:
        """Add one that the user made in the window."""
        timeline = with_keyframe(self.scene.timeline, *keyframe)
        self.apply(self.scene.changed({"timeline": timeline}), self.solo)
        self.unsaved = replace(self.unsaved, keyframes=(*self.unsaved.keyframes, keyframe))

    def leave(self) -> None:
        """Call before the scene is closed or replaced, so that no unsaved work is lost."""
        self._keep(self.scene, self.unsaved)
        self.unsaved = UnsavedWork()

    def _keep(self, scene: Scene, unsaved: UnsavedWork) -> None:
        if unsaved.keyframes:
            self._file.save_aside(scene)
        elif unsaved.settings:  # A file for every slider that was tried would only be litter.
            log.info("Not saved. These flags bring your changes back: %s", unsaved.flags)

    def try_edit(
        self, changes: dict[str, Any], undone: Callable[[str], None], tick_seconds: float
    ) -> None:
        """Make a change that came from a distance, under a `RemoteGuard`."""
        guard, before = self._guard or RemoteGuard(self.scene, tick_seconds), self.scene
        self.apply(guard.changed(before, changes), self.solo)
        guard.remember(before, undone)
        self._guard = guard

    def guarded(self, is_tick: bool) -> AbstractContextManager[None]:
        """A block of work that may show such a change to have been a bad one."""
        return self._guard.watching(is_tick, self._go_back) if self._guard else nullcontext()

    def _go_back(self, scene: Scene) -> None:
        guard = self._guard
        self.apply(scene, self.solo)
        self._guard = guard

    def poll(self) -> bool:
        """Take up a save of the scene file or of a plugin, and say whether there was one.

        A broken save raises InputError and changes nothing. It is tried again with the next
        save of the other file, since a class must be renamed in both.
        """
        file_saved = self._file.was_saved()
        plugin_saved = any([watcher.was_saved() for watcher in self._plugins])  # noqa: C419
        if not (file_saved or plugin_saved):
            return False
        self._plugins_pending |= plugin_saved
        pending = self._file.pending, self._plugins_pending
        try:
            self._take_up(*pending)
        except InputError:
            if pending != (file_saved, plugin_saved):
                self._take_up(file_saved, plugin_saved)
            raise
        return True

    def undo_reload(self) -> bool:
        """Go back to the plugins' code from before the last reload, if the scene can."""
        if not self._earlier:
            return False
        try:
            with self._all_or_nothing():
                self._earlier.pop().use()
                self.apply(self._rebuilt(), self.solo)
        except InputError:
            return False
        self._plugins_pending = True
        return True

    def _take_up(self, file: bool, plugins: bool) -> None:
        paths = [watcher.path for watcher in self._plugins if watcher.path and plugins]
        earlier, old, unsaved = self._file.saved, self.scene, self.unsaved
        with self._all_or_nothing() as before:
            if plugins:
                reload_plugins(paths)
            scene = saved = self._file.load() if file else self._rebuilt()
            if file and earlier:
                scene, unsaved = unsaved.laid_over(saved, earlier)
            self.apply(scene, None if file else self.solo)
            if plugins:  # One tick on trial, so that a paused flock shows the error too.
                present = self._sim.snapshot()
                self._sim.step()
                self._sim.frame()
                self._sim.restore(present)
        if plugins:
            self._plugins_pending = False
            self._earlier.append(before)
        if file:
            if not earlier:  # The work was on a preset, which the file now takes over from.
                self._keep(old, unsaved)
                unsaved = UnsavedWork()
            self._file.mark_playing(saved)
        self.unsaved = unsaved
        log.info("Applied %s.", ", ".join(map(str, [*paths, *[self._file.path] * file])))
        if file and unsaved:
            log.info("Kept from the window, and not yet saved: %s.", unsaved)

    def _rebuilt(self) -> Scene:
        """The scene, made of the classes that its kinds now name."""
        try:
            return Scene(**self.scene.model_dump(exclude_unset=True))
        except InputError:
            if self._file.destination:
                load_scene(self._file.destination)  # Its error has the line too.
            raise

    @contextmanager
    def _all_or_nothing(self) -> Iterator[PluginCode]:
        code, snapshot, own = PluginCode.in_use(), self._sim.snapshot(), (self.scene, self.solo)
        try:
            yield code
        except FAILURES as error:
            reloaded, message = PluginCode.in_use() != code, message_of(error)
            code.use()
            self._sim.restore(snapshot)
            self.scene, self.solo = own
            placed = plugin_error(error) or any(str(path) in message for path in code.paths)
            if reloaded and not placed:
                message = f"With {', '.join(map(str, code.paths))} as saved: {message}"
            raise InputError(message) from error
