"""A simulation's whole state, and its file: a zip of NumPy arrays and JSON, with no pickle."""

import json
import logging
import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from orndroids.base.columns import FRAME_COLUMNS, ORIENTATION, Column
from orndroids.base.errors import InputError, SceneError
from orndroids.base.files import digest
from orndroids.base.orientation import banked
from orndroids.base.outputs import check_output, replacing
from orndroids.base.paths import stored_in
from orndroids.brains import actions
from orndroids.brains.planner import FACTS
from orndroids.brains.state import TIMER_DRAW
from orndroids.brains.table import PERCEPTS
from orndroids.orns import requests
from orndroids.orns.data import GlobalState
from orndroids.orns.group import COASTING, VARIABLE
from orndroids.orns.table import MAX_ORNS, Orns
from orndroids.scene import Scene
from orndroids.scene.inputs import scene_inputs
from orndroids.senses.sensors import ATE, BORN, ENTERED, HUNGER, HURT, WOUNDS
from orndroids.simulation.model import Model, compile_scene, model_at
from orndroids.simulation.runner import REASON
from orndroids.steering import CircleWander, Patrol, TimedWander, wanders
from orndroids.steering.flock import WANDER

FORMAT, VERSION = "orndroids snapshot", 2
_ARRAYS = [field.name for field in fields(GlobalState) if field.type is np.ndarray]
_DECLARED = "name", "initial", "resets", "exported", "half_life"  # The array gives the rest.

# The columns of format 1 had only names.
_UNCHANGED = *FRAME_COLUMNS, ATE, BORN, ENTERED, HUNGER, HURT, REASON, WANDER, WOUNDS
_RENAMED = {
    "luck": TIMER_DRAW,
    "standing": COASTING,
    "intent to eat": actions.EATING,
    "intent to attack": actions.ATTACKING,
    "intent to breed": actions.BREEDING,
    "intent to suffer": actions.DAMAGED,
}


class _TooNew(InputError):
    """A snapshot of a later format."""


@dataclass(frozen=True)
class Snapshot:
    """All that a simulation needs to go on exactly as it would have.

    `Simulation.snapshot` gives one, and `Simulation.restore` takes it. It shares the simulation's
    frozen arrays, so it is quick to take.

    Attributes
    ----------
    scene : Scene
        As it was given.
    orns, state
        The engine's table of Orns, and the rest of its data. Only read them.

    Examples
    --------
    >>> kept = sim.snapshot()
    >>> sim.step(100)
    >>> sim.restore(kept)
    >>> sim.time == kept.time
    True
    """

    scene: Scene
    orns: Orns
    state: GlobalState

    @property
    def tick(self) -> int:
        """Ticks from the start until it was taken."""
        return self.state.tick

    @property
    def time(self) -> float:
        """Simulated seconds from the start until it was taken."""
        return self.state.time(1 / self.scene.tick_rate)

    @property
    def nbytes(self) -> int:
        """The size of its arrays, in bytes."""
        arrays = list(self.orns.arrays.values())
        arrays += [getattr(self.state, name) for name in _ARRAYS]
        return sum(array.nbytes for array in arrays)

    def write(self, path: Path) -> None:
        """Store it in the file at `path`, as `Simulation.save` does."""
        inputs = scene_inputs(self.scene)
        check_output(path, *inputs, kind="snapshot")
        columns = self.orns.columns.values()
        with stored_in(path.parent):
            scene = self.scene.as_given()
        header = {
            "format": FORMAT,
            "version": VERSION,
            "scene": scene,
            "checksums": [digest(file) for file in inputs],
            "next_id": self.orns.next_id,
            "columns": [_declaration(column) for column in columns],
            "state": {key: value for key, value in vars(self.state).items() if key not in _ARRAYS},
        }
        arrays: dict[str, Any] = {name: getattr(self.state, name) for name in _ARRAYS}
        arrays |= {f"column{at}": self.orns[column] for at, column in enumerate(columns)}
        text = json.dumps(header, default=lambda value: np.asarray(value).tolist())
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)

    @classmethod
    def read(cls, path: Path) -> "Snapshot":
        """The snapshot in the file at `path`. A damaged one raises an InputError."""
        try:
            with path.open("rb") as file:
                # Ours are stored plain, so what is unpacked can never outgrow the file.
                entries = zipfile.ZipFile(file).infolist()
                _require(sum(entry.file_size for entry in entries) <= path.stat().st_size)
                file.seek(0)
                return cls._unpack(np.load(file, allow_pickle=False), path)
        except SceneError as error:
            raise InputError(f"{path}: its scene cannot be read. {error}") from None
        except _TooNew:
            raise
        except Exception as error:  # Damaged bytes can make zipfile and NumPy raise anything.
            if isinstance(error, OSError) and error.filename:
                fault = f"cannot be read: {error.strerror}. Check the path."
                raise InputError(f"{path}: {fault}") from None
            raise InputError(f"{path}: not an Orndroids snapshot, or a damaged one.") from error

    @classmethod
    def _unpack(cls, archive: Any, path: Path) -> "Snapshot":
        header = json.loads(archive["header"].tobytes())
        _require(header["format"] == FORMAT)
        if header["version"] > VERSION:
            raise _TooNew(
                f"{path}: this is snapshot format {header['version']}, and we read up to "
                f"{VERSION}. Upgrade Orndroids."
            )
        with stored_in(path.parent):
            scene = Scene(**header["scene"])
            model = compile_scene(scene)
        if "checksums" in header:
            _warn_of_other_files(path, scene, header["checksums"])
        stored = [
            (entry, np.ascontiguousarray(archive[f"column{at}"]))
            for at, entry in enumerate(header["columns"])
        ]
        if header["version"] == 1:
            arrays, scalars = _from_version_1(model, dict(stored), header["now"])
        else:
            arrays = {_declared(entry, array): array for entry, array in stored}
            scalars = header["state"]
        types: dict[str, Any] = {field.name: field.type for field in fields(GlobalState)}
        state = {key: TypeAdapter(types[key]).validate_python(scalars[key]) for key in scalars}
        state |= {name: archive[name] for name in _ARRAYS if name in archive}
        snapshot = cls(scene, Orns(arrays, int(header["next_id"])), GlobalState(**state))
        snapshot._check(model_at(model, snapshot.time))
        return snapshot

    def _check(self, model: Model) -> None:
        """Kernels trust their arrays, so a file's must be whole and in range."""
        orns, state, count = self.orns, self.state, len(self.orns)
        for column in (*FRAME_COLUMNS, *orns.columns.values()):
            array = orns.arrays[column.name]
            _require(array.dtype == column.dtype and array.shape == (count, *column.shape))
            _require(column.blank(1).size and float(column.half_life) >= 0)
        _require(all((np.abs(orns[column]) < 1e15).all() for column in FRAME_COLUMNS))
        _require(count <= MAX_ORNS and (orns.id < orns.next_id).all())
        finite = (name for name in _ARRAYS if name != "newcomers")  # Their values may be NaN.
        _require(all(np.isfinite(getattr(state, name)).all() for name in finite))
        if len(state.newcomers):
            given = state.newcomers[:, : requests.VALUES.start]
            values = len(requests.VITALS) + len(model.variables)
            _require(state.newcomers.shape[1:] == (given.shape[1] + values,))
            _require((np.abs(given) < 1e15).all())
            _require(np.isin(given[:, requests.TRIBE], range(model.scene.numTribes)).all())
        _require((orns[requests.CONVERTED_TO] < model.scene.numTribes).all())
        _require(state.ripe_at.shape == (model.scene.food.count,))
        _require(len(state.scents) == len(model.scents.names))
        if model.scents.names:
            _require(state.scents.shape == model.scents.shape and state.scents.dtype == np.float32)
        _require(state.sounds.shape[1:] == state.calls.shape[1:] == (6,))
        _require(((orns.tribe >= 0) & (orns.tribe < model.scene.numTribes)).all())
        for runner in model.runners:
            _require(np.isin(orns.state[orns.rows_of(runner.tribes)], runner.index.span).all())


def _declaration(column: Column) -> dict[str, Any]:
    return {key: getattr(column, key) for key in _DECLARED}


def _declared(declaration: dict[str, Any], array: np.ndarray) -> Column:
    for column in FRAME_COLUMNS:
        if column.name == declaration["name"]:
            return column
    return Column(**declaration, dtype=array.dtype, shape=array.shape[1:])


def _warn_of_other_files(path: Path, scene: Scene, checksums: list[str]) -> None:
    """A model file may have been edited since, or be another of the same name that lies nearby."""
    for file in scene_inputs(scene):
        if digest(file) not in checksums:
            message = "Warning: %s was saved with another %s, so the flight may go on differently."
            logging.getLogger("orndroids").warning(message, path, file)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("the snapshot's parts do not agree")


def _from_version_1(
    model: Model, stored: dict[str, np.ndarray], now: dict[str, Any]
) -> tuple[dict[Column, np.ndarray], dict[str, Any]]:
    """The declared columns and the global state's plain fields, from a file of format 1."""
    pairs = [(column.name, column) for column in _UNCHANGED]
    pairs += _RENAMED.items()
    # All uses of a behaviour shared one column, so each gets a copy.
    uses = [use for bound in model.states for use in bound.stack.behaviours]
    for behaviour, owner in uses:
        if isinstance(behaviour, CircleWander):
            pairs.append(("circle_wander", wanders.CIRCLE_TARGET.of(owner)))
        if isinstance(behaviour, TimedWander):
            pairs.append(("wander decision", wanders.DECISION_DUE.of(owner)))
            pairs.append(("wander course", wanders.COURSE.of(owner)))
        if isinstance(behaviour, Patrol):
            pairs.append((f"visits {hash(behaviour.waypoints):x}", behaviour.visits))
    for name, array in stored.items():
        kind, _, owner = name.partition(" ")
        if kind in ("facts", "percepts"):
            pairs.append((name, (FACTS if kind == "facts" else PERCEPTS).of(owner)))
        if kind == "memory":
            pairs.append((name, Column(f"{VARIABLE.name}/{owner}", array.dtype, array.shape[1:])))
    arrays = {column: stored[name] for name, column in pairs if name in stored}

    top = model.traits.scenes_records["motion"]["max_speed"].take(stored["tribe"])
    lean = stored["acceleration"] / top[:, None]
    arrays[ORIENTATION] = banked(stored["heading"], lean, model.scene.world.plane)
    if hand := now.pop("hand"):
        point, is_threat = hand
        now |= {"cursor": point, "cursor_mode": "threat" if is_threat else "lure"}
    return arrays, now
