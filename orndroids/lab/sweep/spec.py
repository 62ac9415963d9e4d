"""A sweep's specification, and the list of runs that follows from it."""

import hashlib
import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from orndroids.core.errors import InputError, SceneError, command_line
from orndroids.core.settings import normalise_key
from orndroids.core.version import __version__
from orndroids.lab.sweep.columns import Measured
from orndroids.lab.sweep.own_code import OwnCode
from orndroids.scene import Scene, load_scene, parse_assignment

MAX_RUNS = 100_000
_SYNTAX = "Write KEY=START:STOP:COUNT, such as cohesion.weight=0:2:5, or KEY=A,B,C."


@dataclass(frozen=True)
class Axis:
    """A key, or several joined by + that move together, and its values.

    With `is_text`, they are as `--set` takes them.
    """

    key: str
    values: tuple[Any, ...]
    is_text: bool = True

    def changes(self, value: Any) -> dict[str, Any]:
        """The value of each of its keys."""
        if self.is_text:
            return dict(map(parse_assignment, self.assignments(value)))
        return {key.strip(): value for key in self.key.split("+")}

    def assignments(self, value: str) -> list[str]:
        """KEY=VALUE for each of its keys."""
        return [f"{key.strip()}={value}" for key in self.key.split("+")]


@dataclass(frozen=True)
class Run:
    """One point with one seed: all that a worker on another machine needs."""

    point: dict[str, Any]
    seed: int
    steps: int
    average: int
    scene: dict[str, Any]  # without the seed; empty if the point is no valid scene
    plugins: tuple[Path, ...]
    command: str  # opens this run in the viewer
    fingerprint: str
    error: str
    measured: Measured
    tribes: tuple[str, ...]
    columns: tuple[str, ...] = ()  # of measures, in the whole sweep's table
    code: OwnCode | None = None  # in a sweep from Python


def parse_axis(text: str) -> Axis:
    """Read KEY=START:STOP:COUNT or KEY=A,B,C."""
    key, _, span = (part.strip() for part in text.partition("="))
    if not key or not span:
        raise InputError(f"--vary {text}: {_SYNTAX}")
    if ":" not in span:
        return Axis(key, tuple(dict.fromkeys(filter(None, map(str.strip, span.split(","))))))
    try:
        start, stop, count = map(float, span.split(":"))
    except ValueError:
        raise InputError(f"--vary {text}: {_SYNTAX}") from None
    if not math.isfinite(stop - start) or not count.is_integer() or not 1 <= count <= MAX_RUNS:
        raise InputError(
            f"--vary {text}: START and STOP must be finite, and COUNT from 1 to {MAX_RUNS:,}."
        )
    values = np.linspace(start, stop, int(count))
    values[np.abs(values) < 1e-12 * abs(stop - start)] = 0
    if normalise_key(key.rpartition(".")[2]) in map(
        normalise_key, ("numB", "numTribes", "count", "neighbours")
    ):
        values = values.round()
    return Axis(key, tuple(dict.fromkeys(f"{value:.12g}" for value in values)))


@dataclass(frozen=True)
class SweepSpec:
    """What to sweep. `steps` and `average` are in ticks."""

    source: str | Path | Scene
    assignments: tuple[str, ...]  # KEY=VALUE for every run
    plugins: tuple[Path, ...]
    axes: tuple[Axis, ...]
    seeds: Sequence[int]
    steps: int
    average: int
    measured: Measured = field(default_factory=Measured)

    def runs(self) -> list[Run]:
        """Every run, in the table's order. A point that is no valid scene carries its error."""
        keys = [normalise_key(key.strip()) for axis in self.axes for key in axis.key.split("+")]
        if "seed" in keys:
            raise InputError("--vary seed: use --seeds for how many, and --seed for the first.")
        if len(set(keys)) < len(keys):
            raise InputError(f"Give each --vary different keys. {_SYNTAX}")
        total = math.prod(len(axis.values) for axis in self.axes) * len(self.seeds)
        if not 0 < total <= MAX_RUNS:
            raise InputError(f"{total:,} runs: a sweep has 1 to {MAX_RUNS:,}. Change the counts.")
        if self.average > self.steps:
            raise InputError(f"--average {self.average} is more than --steps {self.steps}.")
        grid = itertools.product(*(axis.values for axis in self.axes))
        runs = [run for values in grid for run in self._runs_at(values)]
        if all(run.error for run in runs):
            raise SceneError(runs[0].error)
        columns = self.measured.columns(tribe for run in runs for tribe in run.tribes)
        return [replace(run, columns=columns) for run in runs]

    def _runs_at(self, values: tuple[Any, ...]) -> list[Run]:
        point, assignments = {}, list(self.assignments)
        for axis, value in zip(self.axes, values, strict=True):
            point[axis.key] = value
            assignments += axis.assignments(value)
        scene, error = {}, ""
        tribes: tuple[str, ...] = ()
        try:
            loaded = self._scene_at(values)
            scene = loaded.model_dump(mode="json", exclude={"seed"})
            tribes = tuple(tribe.name for tribe in loaded.stage.tribes)
        except SceneError as problem:
            error = str(problem)
        code = [hashlib.sha256(path.read_bytes()).hexdigest() for path in self.plugins]
        facts = [__version__, point, scene, code, self.steps, self.average]
        identity, words = json.dumps(facts, default=repr), self._viewing(assignments)
        return [
            Run(
                point=point,
                seed=seed,
                steps=self.steps,
                average=self.average,
                scene=scene,
                plugins=self.plugins,
                command=command_line(*words, "--seed", str(seed)) if words else "",
                # The letter keeps a spreadsheet from reading 12e45 as a number.
                fingerprint="r" + hashlib.sha256(f"{identity}{seed}".encode()).hexdigest()[:15],
                error=error,
                measured=self.measured,
                tribes=tribes,
            )
            for seed in self.seeds
        ]

    def _scene_at(self, values: tuple[Any, ...]) -> Scene:
        changes = dict(map(parse_assignment, self.assignments))
        for axis, value in zip(self.axes, values, strict=True):
            changes |= axis.changes(value)
        if isinstance(self.source, Scene):
            return self.source.changed(changes)
        return load_scene(self.source, **changes)

    def _viewing(self, assignments: list[str]) -> list[str]:
        """The words of a command that opens the scene, if it has a name."""
        if not isinstance(self.source, str):
            return []
        source = str(Path(self.source).resolve()) if Path(self.source).is_file() else self.source
        words = ["orndroids", "view", source]
        words += [word for path in self.plugins for word in ("--plugin", str(path))]
        return words + [word for assignment in assignments for word in ("--set", assignment)]
