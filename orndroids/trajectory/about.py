"""What a trajectory says of itself: who wrote it, from which scene, and on what stage."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from orndroids.core.errors import InputError
from orndroids.core.frame import Plane, Stage, TribeStyle
from orndroids.core.look import Look
from orndroids.core.settings import dotted, problems

FORMAT = 1
MAX_KINDS = 1000  # of tribe, and of state


class About(BaseModel):
    """Written once, with a trajectory's first frame. Others' files get a fitted stage alone."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    format: int = FORMAT
    version: str | None = None
    seed: int | None = None
    scene: dict[str, Any] | None = None
    stage: Stage
    states: tuple[str, ...] = Field(min_length=1, max_length=MAX_KINDS)

    @model_validator(mode="after")
    def _drawable(self) -> "About":
        tribes = self.stage.tribes
        if not 0 < len(tribes) <= MAX_KINDS:
            raise ValueError(f"there must be 1 to {MAX_KINDS} tribes.")
        if not all(1e-20 < size < 1e20 for size in (self.stage.size, *(t.length for t in tribes))):
            raise ValueError("sizes must be above zero.")
        if not all(re.fullmatch("#[0-9a-fA-F]{6}", tribe.colour or "#000000") for tribe in tribes):
            raise ValueError('colours must read "#rrggbb".')
        return self

    def written(self, *, with_scene: bool) -> dict[str, Any]:
        """As plain JSON values."""
        return self.model_dump(mode="json", exclude=None if with_scene else {"scene"})


def read_about(path: Path, written: object) -> About:
    """Check what a file says of itself."""
    found = written.get("format") if isinstance(written, dict) else None
    if isinstance(written, dict) and isinstance(found, int) and found > FORMAT:
        raise InputError(
            f"{path}: trajectory format {found}, from Orndroids {written.get('version')}, is newer "
            f"than format {FORMAT}, which this version reads. Update Orndroids."
        )
    try:
        return About.model_validate(written)
    except ValidationError as error:
        key, why = problems(error)[0]
        raise InputError(
            f"{path}: its description is damaged ({dotted(key)}: {why}) Record it again."
        ) from None


def fitted_about(
    path: Path,
    samples: Iterable[tuple[NDArray, NDArray]],
    tribes: Sequence[str],
    states: Sequence[str] = ("moving",),
    plane: Plane = "none",
) -> About:
    """A stage at the scale of others' data, from some frames' positions and velocities."""
    reach, spacings, speeds = 0.0, [], [np.zeros(1)]
    for position, velocity in samples:
        reach = max(reach, np.linalg.norm(position, axis=1).max(initial=0))
        speeds.append(np.linalg.norm(velocity, axis=1))
        if len(position) > 1:
            probes = position[:: max(1, len(position) // 8)]
            spacings += [np.partition(np.linalg.norm(position - p, axis=1), 1)[1] for p in probes]
    size = 2 * reach if reach > 1e-12 else 1.0
    # Bodies are as long as can be without piling up, and never too small to see.
    length = np.clip(0.6 * np.median(spacings or [size]), size / 400, size / 25)
    top_speed = np.percentile(np.concatenate(speeds), 95) or 1.0
    styles = tuple(TribeStyle(n, length=float(length), max_speed=float(top_speed)) for n in tribes)
    stage = Stage(styles, float(size), plane=plane, look=Look(origin=False))
    return read_about(path, {"stage": stage, "states": states})


def spread(count: int) -> list[int]:
    """A few frames' indices, from first to last."""
    return sorted({round(share * (count - 1)) for share in np.linspace(0, 1, 24)}) if count else []
