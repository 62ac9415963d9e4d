"""The scene file that a live Player watches, and saves to."""

import logging
import time
from pathlib import Path

from orndroids.core.assets import PRESETS
from orndroids.core.files import unused_path
from orndroids.scene import Scene, load_scene, preset_names, save_scene

DEFAULT_FILE = Path("orndroids.toml")
POLL_INTERVAL = 0.12  # seconds

log = logging.getLogger("orndroids")


class SceneFile:
    """Notices saves by any editor. The file need not exist yet, and with None there is none.

    `scene` is what was loaded from it, if that is what is playing.
    """

    destination: Path | None  # Where `save` writes, never a bundled preset. None is a new file.
    _read: tuple[int, ...] | None  # The file's stamp when it was last read or written,
    _seen: tuple[int, ...] | None  # and when it was last polled.

    def __init__(self, path: Path | None, scene: Scene | None = None) -> None:
        self.known: tuple[Path, ...] = ()  # Every file that has been played or saved.
        self._next_poll = 0.0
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
            self.destination = None

    def saved_scene(self) -> Scene | None:
        """The file's scene, once after each save. Raises SceneError once for a broken save."""
        if self.path is None or time.monotonic() < self._next_poll:
            return None
        self._next_poll = time.monotonic() + POLL_INTERVAL
        before, self._seen = self._seen, self._stamp()
        # A file must look the same twice running: editors empty or remove it while they save.
        if self._seen is None or self._seen != before or self._seen == self._read:
            return None
        self._read = self._seen
        self._mark_playing(scene := load_scene(self.path))
        return scene

    def save(self, scene: Scene) -> Path:
        """Write the changes to the file that the scene came from, or all of it to a new file."""
        path = self.destination or unused_path(DEFAULT_FILE)
        unread_edit = self.destination and self._stamp() not in (self._read, None)
        save_scene(scene, path, since=self._saved if self.destination else None)
        self._watch(path, scene)
        if unread_edit:
            self._read = None
        log.info("Saved the settings to %s.", path)
        return path

    def _watch(self, path: Path | None, scene: Scene | None) -> None:
        self.path = path
        self._read = self._seen = self._stamp()
        self._mark_playing(scene)

    def _mark_playing(self, scene: Scene | None) -> None:
        self._saved, path = scene, self.path if scene else None
        if path and path not in self.known:
            self.known += (path,)
        self.destination = None if path and path.resolve().parent == PRESETS.resolve() else path

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat() if self.path and self.path.is_file() else None
        except OSError:
            return None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
