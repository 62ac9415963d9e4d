"""The file that the viewer watches, and saves to."""

import logging
import time
from pathlib import Path

from orndroids.core.assets import PRESETS
from orndroids.scene import Scene, load_scene, preset_names, save_scene

DEFAULT_FILE = Path("orndroids.toml")
LOOK_EVERY = 0.12  # seconds

log = logging.getLogger("orndroids")


class SceneFile:
    """Notices saves by any editor. The file need not exist yet, and with None there is none."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._read = self._seen = self._stamp()
        self._next_look = 0.0

    @classmethod
    def of(cls, source: str | Path) -> "SceneFile":
        """The file of a SCENE argument, which for a preset's name is none."""
        return cls(None if source in preset_names() or not Path(source).exists() else Path(source))

    @property
    def destination(self) -> Path:
        """Where Save writes, which is never a bundled preset."""
        if self.path is None or self.path.resolve().parent == PRESETS.resolve():
            return DEFAULT_FILE
        return self.path

    def saved_scene(self) -> Scene | None:
        """The file's scene, once after each save. Raises SceneError once for a broken save."""
        if self.path is None or time.monotonic() < self._next_look:
            return None
        self._next_look = time.monotonic() + LOOK_EVERY
        before, self._seen = self._seen, self._stamp()
        # A file must look the same twice running: editors empty or remove it while they save.
        if self._seen is None or self._seen != before or self._seen == self._read:
            return None
        self._read = self._seen
        return load_scene(self.path)

    def save(self, scene: Scene) -> None:
        """Write the scene, and watch that file from now on."""
        path = self.destination
        save_scene(scene, path)
        self.path = path
        self._read = self._seen = self._stamp()
        log.info("Saved the settings to %s.", path)

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat() if self.path and self.path.is_file() else None
        except OSError:
            return None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
