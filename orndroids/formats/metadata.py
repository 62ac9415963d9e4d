"""A trajectory's metadata: the format's version, the scene, the stage and the states' names."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from orndroids.base.errors import InputError
from orndroids.base.frame import Plane, Stage, TribeStyle, Vector
from orndroids.base.look import Look
from orndroids.base.paths import stored_in
from orndroids.base.settings import dotted, problems
from orndroids.base.timeline import Timeline, with_value

FORMAT = 3
MAX_NAMES = 1000  # of tribes, and of states

Rows = dict[str, NDArray]
"""Arrays by the names of a Frame's columns, with a row for each individual, or each sample."""


class Metadata(BaseModel):
    """Written once, with the first frame. Other programs' files get a fitted stage alone."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    format: int = FORMAT
    version: str | None = None
    seed: int | None = None
    scene: dict[str, Any] | None = None
    stage: Stage
    states: tuple[str, ...] = Field(min_length=1, max_length=MAX_NAMES)

    @model_validator(mode="after")
    def _drawable(self) -> "Metadata":
        tribes = self.stage.tribes
        if not 0 < len(tribes) <= MAX_NAMES:
            raise ValueError(f"there must be 1 to {MAX_NAMES} tribes.")
        if not all(1e-20 < size < 1e20 for size in (self.stage.size, *(t.length for t in tribes))):
            raise ValueError("sizes must be above zero.")
        colours = [tribe.colour for tribe in tribes] + [colour for _, colour in self.stage.scents]
        colours += [colour for tribe in tribes for _, colour in tribe.states]
        volumes = *self.stage.obstacles, *self.stage.places
        for colour in [*colours, *(volume.colour for volume in volumes)]:
            if colour and not re.fullmatch("#[0-9a-fA-F]{6}", colour):
                raise ValueError('colours must read "#rrggbb".')
        _check_volumes(self.stage)
        as_lattice(np.array(self.stage.lattice))
        _check_timeline(self.stage)
        return self

    @property
    def is_tracks(self) -> bool:
        """Whether no scene made the data, so that its stage was only fitted to it."""
        stage = self.stage
        bare = not (stage.obstacles or stage.places or stage.lights or stage.scents)
        return self.seed is None and bare and stage.look == Look(origin=False)

    def as_json(self, *, with_scene: bool) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude=None if with_scene else {"scene"})


def parse_metadata(path: Path, stored: object) -> Metadata:
    """Check a file's metadata, given as JSON values."""
    found = stored.get("format") if isinstance(stored, dict) else None
    if isinstance(stored, dict) and isinstance(found, int) and found > FORMAT:
        raise InputError(
            f"{path}: trajectory format {found}, from Orndroids {stored.get('version')}, is newer "
            f"than format {FORMAT}, which this version reads. Update Orndroids."
        )
    try:
        with stored_in(path.parent):
            return Metadata.model_validate(stored)
    except ValidationError as error:
        key, why = problems(error)[0]
        raise InputError(
            f"{path}: its description is damaged ({dotted(key)}: {why}) Record it again."
        ) from None


def fitted_metadata(
    path: Path, frames: Sequence[Rows], tribes: Sequence[str], states: Sequence[str]
) -> Metadata:
    """Metadata for other programs' data, with a stage at the scale of some of its frames."""
    positions = [frame["position"] for frame in frames]
    plane = _plane_of(positions)
    radius = max((np.linalg.norm(each, axis=1).max(initial=0) for each in positions), default=0)
    size = 2 * float(radius) if radius > 1e-12 else 1.0

    # A periodic box is drawn as a wrapping world only if it is a cube or, when flat, a square.
    box = frames[0]["lattice"] if frames and "lattice" in frames[0] else np.zeros((0, 3))
    sides = np.abs(box[box != 0])
    dimensions = 3 if plane == "none" else 2
    is_cube = len(sides) == len(box) >= dimensions and np.ptp(sides) == 0
    if is_cube:
        size = float(sides[0])

    spacings, speeds = [], [np.zeros(1)]
    for frame, position in zip(frames, positions, strict=True):
        speeds.append(np.linalg.norm(np.nan_to_num(frame["velocity"]), axis=1))
        if len(position) > 1:
            for probe in position[:: max(1, len(position) // 8)]:
                spacings.append(np.partition(np.linalg.norm(position - probe, axis=1), 1)[1])
    # Bodies are as long as can be without piling up, and never too small to see.
    length = float(np.clip(0.6 * np.median(spacings or [size]), size / 400, size / 25))
    top_speed = float(np.percentile(np.concatenate(speeds), 95)) or 1.0
    styles = tuple(TribeStyle(name, length=length, max_speed=top_speed) for name in tribes)
    look, lattice = Look(origin=False), as_lattice(box)
    stage = Stage(styles, size, "wrap" if is_cube else "open", plane, look=look, lattice=lattice)
    return parse_metadata(path, {"stage": stage, "states": states})


def sample_indices(count: int) -> list[int]:
    """Up to 24 evenly spaced indices of `count` frames, with the first and the last."""
    if not count:
        return []
    return sorted({round(fraction * (count - 1)) for fraction in np.linspace(0, 1, 24)})


def as_lattice(vectors: NDArray) -> tuple[Vector, ...]:
    """(K, 3) vectors of a periodic box as a Stage holds them. A box with no volume is refused."""
    spans = np.linalg.svd(vectors.reshape(-1, 3), compute_uv=False)
    if len(vectors) > 3 or not ((spans > 1e-15) & (spans < 1e15)).all():
        raise ValueError("the periodic box has no volume")
    return tuple(map(tuple, vectors.tolist()))


def _plane_of(positions: Sequence[NDArray]) -> Plane:
    """The plane through the origin that holds all of some (N, 3) positions, if one does."""
    filled = [each for each in positions if len(each)]
    if filled and not any(each[:, 2].any() for each in filled):
        return "xy"
    if filled and not any(each[:, 1].any() for each in filled):
        return "xz"
    return "none"


def _check_volumes(stage: Stage) -> None:
    volumes = *stage.obstacles, *stage.places
    if not all(abs(math.hypot(*volume.rotation) - 1) < 1e-3 for volume in volumes):
        raise ValueError("a rotation must be a quaternion of length 1.")
    if any(place.shape not in ("sphere", "box", "cylinder") for place in stage.places):
        raise ValueError("a place must be a sphere, a box or a cylinder.")
    for volume in volumes:
        if (volume.shape in ("mesh", "heightmap")) != bool(volume.file):
            raise ValueError("a mesh or a height map, and nothing else, must have a file.")
        sized = volume.shape == "ground" or all(0 < half < 1e20 for half in volume.half_size)
        if not sized or math.hypot(*volume.centre) > 1e20:
            raise ValueError("an obstacle or a place must have a size, and be within reach.")


def _check_timeline(stage: Stage) -> None:
    """Try each of the timeline's values, since nothing checks them when they are played."""
    timeline, bare = stage.timeline, replace(stage, timeline=Timeline())
    loops = {timeline.loop, *(track.loop for track in timeline.tracks)}
    times = [key.time for key in timeline.keyframes]
    if any(loop is not None and loop < 0.1 for loop in loops) or times != sorted(times):
        raise ValueError("its timeline's times are out of order.")
    if not all(0 < key.fov < 180 for key in timeline.keyframes):
        raise ValueError("a field of view must be from 0° to 180°.")
    for track in timeline.tracks:
        starts = (change.start for change in track.changes if change.start is not None)
        for value in {track.first, *starts, *(change.value for change in track.changes)}:
            try:
                tried = with_value(bare, track.key.split("."), value)
                stored = Metadata.model_construct(stage=tried).model_dump(warnings=False)
                Metadata(stage=stored["stage"], states=("",))
            except (AttributeError, LookupError, ValueError):
                raise ValueError(f"its timeline cannot set {track.key} to {value!r}.") from None
