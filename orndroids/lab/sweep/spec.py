"""A sweep's specification, and the list of runs that follows from it."""

import hashlib
import itertools
import json
import logging
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orndroids.base import __version__
from orndroids.base.errors import InputError, SceneError, command_line
from orndroids.base.files import digest
from orndroids.base.paths import followed, located, map_files, relative_to, without_folders
from orndroids.base.settings import normalise_key
from orndroids.lab.measures import Values
from orndroids.lab.sweep.code import UserCode, checksum_of, user_classes
from orndroids.lab.sweep.columns import Measured
from orndroids.scene import Scene, load_scene, parse_assignment, preset_names
from orndroids.scene.inputs import files_named_in
from orndroids.scene.plugins import files_read_by
from orndroids.scene.reading import OVERRULED
from orndroids.scene.toml import as_toml

_MAX_RUNS = 100_000
_WHOLE_NUMBER_KEYS = {normalise_key(key) for key in ("numB", "numTribes", "count", "neighbours")}
_SYNTAX = "Write KEY=START:STOP:COUNT, such as cohesion.weight=0:2:5, or KEY=A,B,C."


@dataclass(frozen=True)
class Axis:
    """A key, or several joined by + that move together, and its values as `--set` takes them."""

    key: str
    values: tuple[str, ...]
    objects: Mapping[str, Any] = field(default_factory=dict)  # a script's values that are no TOML

    @property
    def keys(self) -> list[str]:
        return [key.strip() for key in self.key.split("+")]

    def value_of(self, text: str) -> Any:
        return self.objects.get(text, parse_assignment(f"value={text}")[1])

    def changes(self, value: str) -> dict[str, Any]:
        return dict.fromkeys(self.keys, self.value_of(value))

    def assignments(self, value: str) -> list[str]:
        """KEY=VALUE for each of its keys."""
        return [f"{key}={value}" for key in self.keys]


@dataclass(frozen=True)
class Run:
    """One point with one seed: all that a worker on another machine needs."""

    point: dict[str, str]  # the value on each axis
    seed: int
    steps: int
    average: int
    scene: dict[str, Any]  # as given, without the seed; empty if the point is no valid scene
    plugins: tuple[Path, ...]
    inputs: dict[Path, str]  # the checksum of each file that the fingerprint covers
    command: str  # opens this run in the viewer, from the table's folder
    fingerprint: str  # a hash of all that decides its result
    error: str  # why the point is no valid scene
    measured: Measured
    tribes: tuple[str, ...]
    code: UserCode | None = None  # in a sweep from a script


class Outcome(NamedTuple):
    """A run's measures, or its error."""

    values: Values
    error: str = ""
    read: Mapping[Path, str] = {}  # the checksum of each file that a plugin read in flight


def columns_of(runs: Sequence[Run]) -> tuple[str, ...]:
    """The columns of measures in a table of these runs."""
    return runs[0].measured.columns(tribe for run in runs for tribe in run.tribes)


def parse_axis(text: str) -> Axis:
    """Read KEY=START:STOP:COUNT or KEY=A,B,C."""
    key, _, span = (part.strip() for part in text.partition("="))
    if not key or not span:
        raise InputError(f"--vary {text}: {_SYNTAX}")
    # A drive, a table and a list of times have colons too. 0,5:2,5:5 is a range with a slip in it.
    is_range = re.match(r"[-+]?(\.?\d|inf|nan)[^:]*:|:", span)
    if not is_range or re.fullmatch(r"\d+(:\d\d)+(, *\d+(:\d\d)+)+", span):
        listed = [_one_spelling(value.strip()) for value in span.split(",") if value.strip()]
        return Axis(key, tuple(dict.fromkeys(listed)))
    try:
        start, stop, count = map(float, span.split(":"))
    except ValueError:
        raise InputError(f"--vary {text}: {_SYNTAX}") from None
    if not math.isfinite(stop - start) or not count.is_integer() or not 1 <= count <= _MAX_RUNS:
        raise InputError(
            f"--vary {text}: START and STOP must be finite, and COUNT from 1 to {_MAX_RUNS:,}."
        )
    values = np.linspace(start, stop, int(count))
    values[np.abs(values) < 1e-12 * abs(stop - start)] = 0  # Or rounding would leave 1e-17.
    if normalise_key(key.rpartition(".")[2]) in _WHOLE_NUMBER_KEYS:
        values = values.round()
    return Axis(key, tuple(dict.fromkeys(f"{value:.12g}" for value in values)))


def axis_of(key: str, values: Iterable[Any]) -> Axis:
    """A script's values, written as the command's are, so that either can extend a table."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f'vary: give "{key}" a list of values, not {values!r}.')
    texts, objects = [], {}
    for value in values:
        plain = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
        text = repr(plain)
        with suppress(TypeError):
            text = str(plain) if isinstance(plain, str | Path) else as_toml(plain, inline=True)
        if isinstance(plain, Path) or parse_assignment(f"value={text}")[1] == plain:
            text = _one_spelling(text)
        else:
            objects[text] = plain
        texts.append(text)
    return Axis(key, tuple(dict.fromkeys(texts)), objects)


def _one_spelling(text: str) -> str:
    """A decimal as a range writes it, so that 0.30 and 0.30000000000000004 are the point 0.3."""
    _, value = parse_assignment(f"value={text}")
    return f"{value:z.12g}" if isinstance(value, float) else text


def _files_in(changes: Mapping[str, Any]) -> list[str]:
    """The files that some keys name, as they are written."""
    names: list[str] = []
    map_files(changes, names.append)
    return list(dict.fromkeys(names))


@dataclass(frozen=True)
class SweepSpec:
    """What to sweep. `steps` and `average` are in ticks."""

    source: str | Scene
    assignments: tuple[str, ...]  # KEY=VALUE for every run
    plugins: tuple[Path, ...]
    axes: tuple[Axis, ...]
    seeds: Sequence[int]
    steps: int
    average: int
    measured: Measured = field(default_factory=Measured)
    folder: Path | None = None  # the table's, to which the paths in its rows are relative
    functions: str = ""  # a checksum of a script's measures

    def runs(self) -> list[Run]:
        """Every run, in the table's order. A point that is no valid scene carries its error."""
        keys = [normalise_key(key) for key in self._varied_keys()]
        if "seed" in keys:
            raise InputError("--vary seed: use --seeds for how many, and --seed for the first.")
        if len(set(keys)) < len(keys):
            raise InputError(f"Give each --vary different keys. {_SYNTAX}")
        total = math.prod(len(axis.values) for axis in self.axes) * len(self.seeds)
        if not 0 < total <= _MAX_RUNS:
            raise InputError(f"{total:,} runs: a sweep has 1 to {_MAX_RUNS:,}. Change the counts.")
        if self.average > self.steps:
            raise InputError(f"--average {self.average} is more than --steps {self.steps}.")
        self._check_timeline()
        grid = itertools.product(*(axis.values for axis in self.axes))
        runs = [run for values in grid for run in self._runs_at(values)]
        valid = next((run for run in runs if not run.error), None)
        if valid is None:
            raise SceneError(runs[0].error)
        measured = self.measured.in_scene(Scene(**valid.scene))
        for name in measured.of_scene:
            if name in valid.point:
                raise InputError(f'--vary {name}: a measure is called "{name}" too. Rename it.')
        return [replace(run, measured=measured) for run in runs]

    def runs_in_table(self, cells: Sequence[str], seeds: Sequence[int]) -> list[Run]:
        """The runs at a point that a table holds, given its cell for each axis."""
        values = []
        for axis, cell in zip(self.axes, cells, strict=True):
            for name in _files_in(axis.changes(cell)):  # Undo `_without_folders`.
                if self.folder and (path := followed(self.folder / name)).is_file():
                    cell = cell.replace(name, path.as_posix())
            values.append(_one_spelling(cell))
        return replace(self, seeds=seeds)._runs_at(tuple(values))

    def _varied_keys(self) -> list[str]:
        return [key for axis in self.axes for key in axis.keys]

    def _check_timeline(self) -> None:
        """A key that the timeline sets at once would give the same row for every value."""
        try:
            scene = self._scene_with({})
        except SceneError:  # Each run will say so, unless its own values mend it.
            return
        for key in self._varied_keys():
            if scene.schedule.overrules(key):
                raise InputError(f"--vary {key}: {OVERRULED}")
            cues = scene.schedule.cues_setting(key)
            if cues and cues[0].at < self.steps / scene.tick_rate:
                message = "Warning: --vary %s: the timeline takes this key over at %g s."
                logging.getLogger("orndroids").warning(message, key, cues[0].at)

    def _runs_at(self, values: tuple[str, ...]) -> list[Run]:
        """A run for each seed, at the point that has one value on each axis."""
        point = {}
        changes: dict[str, Any] = {}
        assignments = [self._without_folders(assignment) for assignment in self.assignments]
        for axis, value in zip(self.axes, values, strict=True):
            changes |= axis.changes(value)
            if self.folder:
                assignment = self._without_folders(axis.assignments(value)[0])
                _, _, value = assignment.partition("=")
            point[axis.key] = value
            assignments += axis.assignments(value)

        scene, error = {}, ""
        inputs = files_read_by(self.plugins)
        tribes: tuple[str, ...] = ()
        try:
            loaded = self._scene_with(changes)
            scene = {key: value for key, value in loaded.as_given().items() if key != "seed"}
            tribes = tuple(tribe.name for tribe in loaded.stage.tribes)
            inputs += files_named_in(scene)
        except SceneError as problem:
            error = str(problem)

        # Files count by their contents, so that a sweep resumes after its folder has moved.
        checksums = {path: digest(path) for path in inputs}
        contents = [checksums[path] for path in inputs]
        if self.folder and (classes := user_classes(str(scene))):
            contents.append(checksum_of(classes))
        if self.functions:
            contents.append(self.functions)
        settings = map_files(scene, lambda name: digest(Path(name)) or name)
        facts = [__version__, point, settings, contents, self.steps, self.average]
        identity = json.dumps(facts, default=repr)
        words = self._view_command(assignments)
        return [
            Run(
                point=point,
                seed=seed,
                steps=self.steps,
                average=self.average,
                scene=scene,
                plugins=self.plugins,
                inputs=checksums,
                command=command_line(*words, "--seed", str(seed)) if words else "",
                # The letter keeps a spreadsheet from reading 12e45 as a number.
                fingerprint="r" + hashlib.sha256(f"{identity}{seed}".encode()).hexdigest()[:15],
                error=error,
                measured=self.measured,
                tribes=tribes,
            )
            for seed in self.seeds
        ]

    def _scene_with(self, varied: dict[str, Any]) -> Scene:
        changes = dict(map(parse_assignment, self.assignments)) | varied
        if isinstance(self.source, Scene):
            return self.source.changed(changes)
        return load_scene(self.source, **changes)

    def _without_folders(self, assignment: str) -> str:
        """KEY=VALUE with no folder's name in any file that it names."""
        if not self.folder:
            return assignment
        key, _, text = assignment.partition("=")
        names = _files_in(dict([parse_assignment(assignment)]))
        start = Path(self.source).parent if isinstance(self.source, str) else Path()
        with relative_to(start, typed=names), suppress(ValueError):
            for name in names:
                if re.search(r"[/\\]", name) or Path(located(name)).is_file():
                    text = text.replace(name, without_folders(located(name), self.folder))
        return f"{key}={text}"

    def _view_command(self, assignments: list[str]) -> list[str | Path]:
        """The words of a command that opens the scene from the table's folder."""
        if not (self.folder and isinstance(self.source, str)) or any(a.objects for a in self.axes):
            return []
        words: list[str | Path] = ["orndroids", "view", self.source]
        if self.source not in preset_names() and Path(self.source).is_file():
            words[-1] = Path(without_folders(Path(self.source).absolute(), self.folder))
        for plugin in self.plugins:
            words += ["--plugin", without_folders(plugin, self.folder)]
        for assignment in assignments:
            words += ["--set", assignment]
        return words
