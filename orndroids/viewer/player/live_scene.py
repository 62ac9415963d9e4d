"""The scene of a live simulation: watching and saving its file, and applying changes to it."""

import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import PRESETS, Stamp, file_stamp
from orndroids.base.outputs import unused_path
from orndroids.scene import Scene, load_scene, preset_names, save_scene
from orndroids.scene.plugins import PluginCode, plugin_error, reload_plugins
from orndroids.simulation import Simulation
from orndroids.viewer.player.edits import NewKeyframe, RemoteGuard, UnsavedWork, soloed
from orndroids.viewer.player.source import FAILURES, message_of

DEFAULT_FILE = Path("orndroids.toml")
POLL_INTERVAL = 0.12  # seconds

log = logging.getLogger("orndroids")


class SaveWatcher:
    """Notices saves by any editor. The file need not exist yet, and with None there is none."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._next_poll = 0.0
        self._seen = self._stamp()  # at the last poll
        self._reported = self._seen  # at the last save that `was_saved` reported

    def was_saved(self) -> bool:
        """True once after each save."""
        if self.path is None or time.monotonic() < self._next_poll:
            return False
        self._next_poll = time.monotonic() + POLL_INTERVAL
        before, self._seen = self._seen, self._stamp()
        # A file must look the same at two polls: editors empty or remove it while they save.
        if self._seen is None or self._seen != before or self._seen == self._reported:
            return False
        self._reported = self._seen
        return True

    def _stamp(self) -> Stamp:
        return file_stamp(self.path) if self.path else None


class SceneFile(SaveWatcher):
    """The file that a live source watches and saves to, or None.

    `scene` is what was loaded from it. With None, something else is playing, such as a preset.
    """

    destination: Path | None  # Where `save` writes, never a bundled preset. None is a new file.
    saved: Scene | None  # What it held when it was last read or written, if that is playing.
    is_playing: bool
    pending: bool  # It has been saved, and that save is not applied yet.

    def __init__(self, path: Path | None, scene: Scene | None = None) -> None:
        self.known: tuple[Path, ...] = ()  # Every file that has been played or saved.
        self._watch(path, scene)

    @classmethod
    def of(cls, source: str | Path, scene: Scene) -> "SceneFile":
        """The file that a user's SCENE argument names. A preset has none."""
        is_file = source not in preset_names() and Path(source).exists()
        return cls(Path(source), scene) if is_file else cls(None)

    def opened(self, source: str | Path, scene: Scene) -> None:
        """Note that a file is now playing, or a preset, which must not be saved over the file."""
        if isinstance(source, Path):
            self._watch(source, scene)
        else:
            self.mark_playing(None)

    def was_saved(self) -> bool:
        saved = super().was_saved()
        self.pending |= saved
        return saved

    def load(self) -> Scene:
        """The scene that it holds."""
        assert self.path
        return load_scene(self.path)

    def save(self, scene: Scene) -> Path:
        """Write the changes to the file that the scene came from, or all of it to a new file."""
        path = self.destination or unused_path(DEFAULT_FILE)
        has_unread_save = bool(self.destination) and self._stamp() not in (self._reported, None)
        try:
            save_scene(scene, path, since=self.saved if self.destination else None)
        except InputError as error:
            raise InputError(f"Nothing was saved. {error}") from None
        self._watch(path, scene)
        if has_unread_save:  # The editor's changes are still to be applied.
            self._reported = None
        log.info("Saved the settings to %s.", path)
        return path

    def save_aside(self, scene: Scene) -> None:
        """Write the whole scene to a new file, NAME.unsaved.toml, and leave this one as it is."""
        own = self.destination or DEFAULT_FILE
        for folder in (own.parent, Path(tempfile.gettempdir())):
            path = unused_path(folder / f"{own.stem}.unsaved.toml")
            try:
                save_scene(scene, path)
            except OrndroidsError as error:
                log.warning("%s", error)
            else:
                log.warning("Your keyframes were not saved, so they are kept in %s.", path)
                return

    def mark_playing(self, scene: Scene | None) -> None:
        """Note the file's scene that is playing, from which `save` counts changes."""
        self.saved = scene
        self.is_playing = scene is not None
        self.pending = False
        self.destination = None
        if scene is None or self.path is None:
            return
        if self.path not in self.known:
            self.known += (self.path,)
        if self.path.resolve().parent != PRESETS.resolve():
            self.destination = self.path

    def _watch(self, path: Path | None, scene: Scene | None) -> None:
        super().__init__(path)
        self.mark_playing(scene)


class LiveScene:
    """Applies changes from the panel, remote senders, the scene's file and its plugins.

    `scene` is the user's. While a rule is `solo`, the simulation flies a variant of it.
    """

    def __init__(self, sim: Simulation, file: SceneFile) -> None:
        self._file = file
        self._plugins = [SaveWatcher(path) for path in PluginCode.in_use().paths]
        self._plugins_pending = False  # They have been saved, and that save is not applied yet.
        self._earlier_code: list[PluginCode] = []  # What each reload replaced.
        self.start(sim)

    def start(self, sim: Simulation) -> None:
        """Go on with another simulation."""
        self._sim, self.scene = sim, sim.scene
        self.solo: str | None = None
        self.unsaved = UnsavedWork()
        self._guard: RemoteGuard | None = None  # Set while the last change was a remote one.

    def apply(self, scene: Scene, solo: str | None) -> None:
        """Have the simulation change to a scene, perhaps with one rule alone."""
        self._sim.apply(soloed(scene, solo) if solo else scene)
        self.scene, self.solo, self._guard = scene, solo, None

    def edit(self, changes: dict[str, Any]) -> None:
        """Make a change that the user asked for in the window."""
        self.apply(self.scene.changed(changes), self.solo)
        self.unsaved = replace(self.unsaved, settings=self.unsaved.settings | changes)

    def add_keyframe(self, keyframe: NewKeyframe) -> None:
        """Add a keyframe that the user made in the window."""
        self.apply(keyframe.added_to(self.scene), self.solo)
        self.unsaved = replace(self.unsaved, keyframes=(*self.unsaved.keyframes, keyframe))

    def leave(self) -> None:
        """Call before the scene is closed or replaced, so that no unsaved work is lost."""
        self._rescue(self.scene, self.unsaved)
        self.unsaved = UnsavedWork()

    def _rescue(self, scene: Scene, unsaved: UnsavedWork) -> None:
        if unsaved.keyframes:
            self._file.save_aside(scene)
        elif unsaved.settings:  # A file for every slider that was tried would only be litter.
            log.info("Not saved. These flags bring your changes back: %s", unsaved.flags)

    def try_edit(
        self, changes: dict[str, Any], undone: Callable[[str], None], tick_seconds: float
    ) -> None:
        """Make a remote change, under a `RemoteGuard`."""
        before = self.scene
        guard = self._guard or RemoteGuard(before, tick_seconds)
        self.apply(guard.changed(before, changes), self.solo)
        guard.remember(before, undone)
        self._guard = guard

    def guarded(self, is_tick: bool) -> AbstractContextManager[None]:
        """A block whose failure or slowness undoes the last remote change, if there was one."""
        return self._guard.watching(is_tick, self._go_back) if self._guard else nullcontext()

    def _go_back(self, scene: Scene) -> None:
        guard = self._guard
        self.apply(scene, self.solo)
        self._guard = guard

    def poll(self) -> bool:
        """Apply a save of the scene file or of a plugin, and return whether there was one.

        A broken save raises InputError and changes nothing. It is tried again with the next
        save of the other file, since a class must be renamed in both.
        """
        file_saved = self._file.was_saved()
        plugins_saved = [watcher for watcher in self._plugins if watcher.was_saved()]
        plugin_saved = bool(plugins_saved)
        if not (file_saved or plugin_saved):
            return False
        self._plugins_pending |= plugin_saved
        file_pending, plugins_pending = self._file.pending, self._plugins_pending
        try:
            self._reload(file_pending, plugins_pending)
        except InputError:
            if (file_pending, plugins_pending) != (file_saved, plugin_saved):
                self._reload(file_saved, plugin_saved)  # The new save may work by itself.
            raise
        return True

    def undo_reload(self) -> bool:
        """Go back to the plugins' code from before the last reload, if the scene can."""
        if not self._earlier_code:
            return False
        try:
            with self._all_or_nothing():
                self._earlier_code.pop().use()
                self.apply(self._rebuilt(), self.solo)
        except InputError:
            return False
        self._plugins_pending = True
        return True

    def _reload(self, file: bool, plugins: bool) -> None:
        """Read the scene file, the plugins or both again, and keep the window's unsaved work."""
        paths = [watcher.path for watcher in self._plugins if watcher.path] if plugins else []
        last_saved, old_scene, unsaved = self._file.saved, self.scene, self.unsaved
        with self._all_or_nothing() as old_code:
            if plugins:
                reload_plugins(paths)
            scene = loaded = self._file.load() if file else self._rebuilt()
            if file and last_saved:
                scene, unsaved = unsaved.laid_over(loaded, last_saved)
            self.apply(scene, None if file else self.solo)
            if plugins:
                self._try_a_tick()
        if plugins:
            self._plugins_pending = False
            self._earlier_code.append(old_code)
        applied = [str(path) for path in paths]
        if file:
            if not last_saved:  # The work was on a preset, which the file now takes over from.
                self._rescue(old_scene, unsaved)
                unsaved = UnsavedWork()
            self._file.mark_playing(loaded)
            applied.append(str(self._file.path))
        self.unsaved = unsaved
        log.info("Applied %s.", ", ".join(applied))
        if file and unsaved:
            log.info("Kept from the window, and not yet saved: %s.", unsaved)

    def _try_a_tick(self) -> None:
        """Run one tick and undo it, so that a paused flock shows a plugin's error too."""
        present = self._sim.snapshot()
        self._sim.step()
        self._sim.frame()
        self._sim.restore(present)

    def _rebuilt(self) -> Scene:
        """The scene, built again from the classes that the plugins now define."""
        try:
            return Scene(**self.scene.model_dump(exclude_unset=True))
        except InputError:
            if self._file.destination:
                load_scene(self._file.destination)  # Its error has the line too.
            raise

    @contextmanager
    def _all_or_nothing(self) -> Iterator[PluginCode]:
        """Yield the plugins' code. A failure restores it, with the scene and the simulation."""
        code, snapshot = PluginCode.in_use(), self._sim.snapshot()
        scene, solo = self.scene, self.solo
        try:
            yield code
        except FAILURES as error:
            was_reloaded = PluginCode.in_use() != code
            message = message_of(error)
            code.use()
            self._sim.restore(snapshot)
            self.scene, self.solo = scene, solo
            names_a_plugin = plugin_error(error) or any(str(path) in message for path in code.paths)
            if was_reloaded and not names_a_plugin:
                message = f"With {', '.join(map(str, code.paths))} as saved: {message}"
            raise InputError(message) from error
