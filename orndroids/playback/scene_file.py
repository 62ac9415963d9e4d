"""The scene file that a live Player watches, and saves to."""

import logging
import tempfile
import time
from pathlib import Path

from orndroids.core.assets import PRESETS
from orndroids.core.errors import OrndroidsError
from orndroids.core.outputs import unused_path
from orndroids.scene import Scene, load_scene, preset_names, save_scene

DEFAULT_FILE = Path("orndroids.toml")
POLL_INTERVAL = 0.12  # seconds

log = logging.getLogger("orndroids")


def file_stamp(path: Path) -> tuple[int, ...] | None:
    """Something that changes when a file is saved. None if there is no such file."""
    try:
        status = path.stat() if path.is_file() else None
    except OSError:
        return None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class SaveWatcher:
    """Notices saves by any editor. The file need not exist yet, and with None there is none."""

    def __init__(self, path: Path | None) -> None:
        self.path, self._next_poll = path, 0.0
        self._reported = self._seen = self._stamp()  # Its stamps at the last save and last poll.

    def was_saved(self) -> bool:
        """True once after each save."""
        if self.path is None or time.monotonic() < self._next_poll:
            return False
        self._next_poll = time.monotonic() + POLL_INTERVAL
        before, self._seen = self._seen, self._stamp()
        # A file must look the same twice running: editors empty or remove it while they save.
        if self._seen is None or self._seen != before or self._seen == self._reported:
            return False
        self._reported = self._seen
        return True

    def _stamp(self) -> tuple[int, ...] | None:
        return file_stamp(self.path) if self.path else None


class SceneFile(SaveWatcher):
    """A scene's file, or None. `scene` is what was loaded from it, if that is what is playing."""

    destination: Path | None  # Where `save` writes, never a bundled preset. None is a new file.
    saved: Scene | None  # What it held when it was last read or written, if that is playing.
    is_playing: bool
    pending: bool  # It has been saved, and the save is not playing.

    def __init__(self, path: Path | None, scene: Scene | None = None) -> None:
        self.known: tuple[Path, ...] = ()  # Every file that has been played or saved.
        self._watch(path, scene)

    @classmethod
    def of(cls, source: str | Path, scene: Scene) -> "SceneFile":
        """The file of a SCENE argument, which for a preset's name is none."""
        is_file = source not in preset_names() and Path(source).exists()
        return cls(Path(source), scene) if is_file else cls(None)

    def opened(self, source: str | Path, scene: Scene) -> None:
        """Note that a file is playing, or else a preset, which must not be saved over the file."""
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
        unread_edit = self.destination and self._stamp() not in (self._reported, None)
        save_scene(scene, path, since=self.saved if self.destination else None)
        self._watch(path, scene)
        if unread_edit:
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
        self.saved, path = scene, self.path if scene else None
        self.is_playing, self.pending = bool(scene), False
        if path and path not in self.known:
            self.known += (path,)
        self.destination = None if path and path.resolve().parent == PRESETS.resolve() else path

    def _watch(self, path: Path | None, scene: Scene | None) -> None:
        super().__init__(path)
        self.mark_playing(scene)
