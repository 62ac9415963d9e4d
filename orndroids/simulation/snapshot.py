"""A simulation's whole state, and its file: a zip of NumPy arrays and JSON, with no pickle."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeInt, TypeAdapter
from pydantic.dataclasses import dataclass as checked_dataclass

from orndroids.core.errors import InputError, SceneError
from orndroids.core.files import check_output, replacing
from orndroids.core.orns import CORE_COLUMNS, MAX_ORNS, Orns
from orndroids.core.settings import Point
from orndroids.scene import Scene
from orndroids.sensors.surroundings import Circumstances
from orndroids.simulation.plan import Plan

FORMAT, VERSION = "orndroids snapshot", 1
_ARRAYS = ("sounds", "calls", "ripe_at")


@checked_dataclass(config={"allow_inf_nan": False})
class _Scalars:
    """The circumstances that are not arrays, as a file may state them."""

    time_base: tuple[NonNegativeInt, float]
    scatters: NonNegativeInt
    events: list[str]
    hand: tuple[Point, bool] | None
    tick: int = Field(ge=0, lt=2**53)
    nearest_guess: float = Field(gt=0, lt=1e15)


@dataclass(frozen=True)
class Snapshot:
    """All that a simulation needs to go on exactly as it would have."""

    scene: Scene
    next_id: int
    columns: dict[str, np.ndarray]
    now: Circumstances

    @property
    def tick(self) -> int:
        return self.now.tick

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.columns.values()) + self.now.ripe_at.nbytes

    def write(self, path: Path) -> None:
        check_output(path)
        header = {
            "format": FORMAT,
            "version": VERSION,
            "scene": self.scene.model_dump(mode="json"),
            "next_id": self.next_id,
            "columns": list(self.columns),
            "now": {key: value for key, value in vars(self.now).items() if key not in _ARRAYS},
        }
        arrays: dict[str, Any] = {name: getattr(self.now, name) for name in _ARRAYS}
        arrays |= {f"column{at}": column for at, column in enumerate(self.columns.values())}
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)

    @classmethod
    def read(cls, path: Path) -> "Snapshot":
        try:
            with path.open("rb") as file:
                # Ours are stored plain, so what is unpacked can never outgrow the file.
                entries = zipfile.ZipFile(file).infolist()
                _require(sum(entry.file_size for entry in entries) <= path.stat().st_size)
                file.seek(0)
                return cls._unpack(np.load(file, allow_pickle=False), path)
        except SceneError as error:
            raise InputError(f"{path}: its scene cannot be read. {error}") from None
        except InputError:
            raise
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
        except Exception as error:  # Damaged bytes can make zipfile and NumPy raise anything.
            raise InputError(f"{path}: not an Orndroids snapshot, or a damaged one.") from error

    @classmethod
    def _unpack(cls, archive: Any, path: Path) -> "Snapshot":
        header = json.loads(archive["header"].tobytes())
        _require(header["format"] == FORMAT)
        if header["version"] > VERSION:
            raise InputError(
                f"{path}: this is snapshot format {header['version']}, and we read up to "
                f"{VERSION}. Upgrade Orndroids."
            )
        scalars = vars(TypeAdapter(_Scalars).validate_python(header["now"]))
        now = Circumstances(**scalars, **{name: archive[name].astype(float) for name in _ARRAYS})
        names = enumerate(header["columns"])
        columns = {str(name): np.ascontiguousarray(archive[f"column{at}"]) for at, name in names}
        snapshot = cls(Scene(**header["scene"]), int(header["next_id"]), columns, now)
        snapshot._check()
        return snapshot

    def _check(self) -> None:
        """Kernels trust their arrays, so a file's must be whole and in range."""
        columns, now, count = self.columns, self.now, len(self.columns["id"])
        vectors = dict.fromkeys(columns.keys() & {"wander", "circle_wander"}, (np.float32, (3,)))
        for name, (dtype, shape) in (vectors | CORE_COLUMNS).items():
            _require(columns[name].dtype == dtype and columns[name].shape == (count, *shape))
            _require((np.abs(columns[name]) < 1e15).all())
        _require(all(len(c) == count and c.dtype.kind in "biuf" for c in columns.values()))
        _require(count <= MAX_ORNS and (columns["id"] < self.next_id).all())
        _require(now.ripe_at.shape == (self.scene.food.count,))
        _require(now.sounds.shape[1:] == now.calls.shape[1:] == (6,))
        plan = Plan(self.scene, Orns(columns), now)
        _require(((columns["tribe"] >= 0) & (columns["tribe"] < self.scene.numTribes)).all())
        for mind in plan.minds:
            states = columns["state"][plan.around.orns.rows_of(mind.tribes)]
            _require(np.isin(states, mind.wiring.span).all())


def _require(sound: object) -> None:
    if not sound:
        raise ValueError("the snapshot's parts do not agree")
