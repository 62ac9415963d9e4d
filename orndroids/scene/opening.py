"""Opening what a user names: a scene, a recording or a show.

Commands, Python functions and a show's entries all ask an `Opener`, so a name means the same to
each. "Recording" here includes real animals' tracks, and any other file that holds frames.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orndroids.base.errors import InputError
from orndroids.base.files import SHOWS
from orndroids.base.paths import followed
from orndroids.base.settings import normalise_key
from orndroids.formats.opening import is_trajectory, load_trajectory
from orndroids.scene.plugins import load_plugin
from orndroids.scene.reading import load_scene, preset_names
from orndroids.scene.schema import Scene
from orndroids.scene.show import Show, ShowEntry, find_show, load_show

if TYPE_CHECKING:
    from orndroids.formats.trajectory import Trajectory


@dataclass(frozen=True, kw_only=True)
class Opener:
    """How to open files and presets. Each method is named for the kinds that it accepts.

    A name of another kind raises the reader's InputError, which says what the file is.
    """

    # For scenes. A recording is opened unchanged, and its player applies the changes.
    changes: Mapping[str, Any] = field(default_factory=dict)  # new values, by dotted key
    plugins: tuple[Path, ...] = ()

    # For recordings, as in `load_trajectory`.
    columns: str | None = None
    up: str | None = None  # None is y, and also lets a player lay flat tracks level.
    rate: float | None = None

    def anything(self, name: str | Path) -> "Scene | Trajectory | Show":
        """A scene, a recording or a show."""
        return self.recording(name) if is_recording(name) else self.scene_or_show(name)

    def scene_or_recording(self, name: str | Path) -> "Scene | Trajectory":
        """One flight, still to be flown or already recorded."""
        return self.recording(name) if is_recording(name) else self.scene(name)

    def scene_or_show(self, name: str | Path) -> Scene | Show:
        """A bundled name or a TOML file. A show's entries are not opened yet: see `for_entry`."""
        path = find_show(name)
        if path is None:
            return self.scene(name)
        show = load_show(path)
        self.run_plugins()
        return show

    def scene(self, name: str | Path) -> Scene:
        """A preset or a scene file, with the plugins run first and the changes applied."""
        self.run_plugins()
        return load_scene(name, **self.changes)

    def recording(self, name: str | Path) -> "Trajectory":
        """A recording, or real animals' tracks."""
        return load_trajectory(name, self.columns, "y" if self.up is None else self.up, self.rate)

    def recordings_to_compare(self, *names: str) -> "list[Trajectory]":
        """Recordings of which some may be ours, and some other people's tracks.

        `columns`, `up` and `rate` are then meant for the tracks, so ours are read without them.
        """
        if (self.columns, self.up, self.rate) == (None, None, None):
            return [self.recording(name) for name in names]
        ours = {name: _own_recording(name) for name in names}
        if all(ours.values()):
            return [self.recording(name) for name in names]
        return [ours[name] or self.recording(name) for name in names]

    def for_entry(self, entry: ShowEntry) -> "Opener":
        """The opener of one entry of a show. Our changes override the entry's own."""
        changes = dict(self.changes)
        if is_recording(entry.scene):  # The other keys are for the show's scenes.
            changes = changes_within(changes, "look", "room")
        return replace(self, changes=entry.set | changes, plugins=())

    def run_plugins(self) -> None:
        """Run each plugin that has not been run yet. Opening a scene or a show does this."""
        for path in self.plugins:
            load_plugin(followed(path))


def is_recording(name: str | Path) -> bool:
    """Whether a name is a recording's. A bundled name wins over a folder that has it too."""
    bundled = [*preset_names(), *(path.stem for path in SHOWS.glob("*.toml"))]
    if isinstance(name, str) and normalise_key(name) in map(normalise_key, bundled):
        return False
    return is_trajectory(name)


def changes_within(changes: Mapping[str, Any], *tables: str) -> dict[str, Any]:
    """The changes whose dotted keys are in one of these tables, such as "look"."""
    prefixes = tuple(f"{table}." for table in tables)
    return {key: new for key, new in changes.items() if normalise_key(key).startswith(prefixes)}


def _own_recording(name: str) -> "Trajectory | None":
    """The file, if Orndroids recorded it."""
    logging.disable()  # Any notices would be about a reading that is thrown away.
    try:
        trajectory = load_trajectory(name)
    except InputError:
        return None
    finally:
        logging.disable(logging.NOTSET)
    return trajectory if trajectory.metadata.version else None
