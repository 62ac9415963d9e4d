"""Planning an export before any work is done, and sampling a flight at the planned times."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError, import_extra, suggest
from orndroids.base.frame import Floats, Frame
from orndroids.base.look import CameraMode
from orndroids.base.orientation import unit
from orndroids.base.outputs import check_output
from orndroids.export.bodies import with_people_upright
from orndroids.render import Camera, CameraRig
from orndroids.render.camera.cuts import is_cut
from orndroids.render.camera.ground import GroundController
from orndroids.render.camera.rig import as_shown
from orndroids.render.rows import id_order, lengths_of, rows_among, take
from orndroids.viewer.player.player import Player

DEFAULT_SECONDS, DEFAULT_FPS = 5.0, 30.0
PICTURE = 1280, 720  # The camera frames the flock for a picture of this shape.
MAX_FPS = 240
MAX_FRAMES = 50_000  # Beyond this, glTF's single-precision times could not place a jump.
_LARGE = 50e6  # bytes, from which a file's size is announced


class Capacity(NamedTuple):
    """What a format can hold, since it is built in memory. A pose is one Orn in one frame."""

    orns: int
    poses: int
    bytes_per_pose: int


_USD = Capacity(5_000_000, 100_000_000, 32)
CAPACITIES = {
    ".glb": Capacity(50_000, 20_000_000, 20),
    ".html": Capacity(100_000, 10_000_000, 8),
    ".usdc": _USD,
    ".usd": _USD,
    ".usda": Capacity(_USD.orns, 10_000_000, 130),
}


@dataclass(frozen=True)
class Export:
    """`frames` counts both ends, so a second at 30 a second has 31. Make one with `plan_export`."""

    path: Path
    fps: float
    frames: int
    camera: CameraMode | None = None


def is_export(path: Path) -> bool:
    """Whether a file's name asks for an export, and not for a picture."""
    return path.suffix.lower() in CAPACITIES


def plan_export(
    path: Path,
    orns: int,
    seconds: float | None = None,
    fps: float | None = None,
    camera: CameraMode | None = None,
) -> Export:
    """Fill in what was left out, and refuse what could not be written for so many Orns."""
    suffix = path.suffix.lower()
    if not is_export(path):
        advice = suggest(suffix, CAPACITIES)
        if suffix == ".gltf":
            advice = "Use .glb, which is glTF in one file."
        raise InputError(f"{path}: not a kind of file that can be exported. {advice}")
    check_output(path)
    fps = DEFAULT_FPS if fps is None else fps
    if not 0.1 <= fps <= MAX_FPS:
        raise InputError(f"--fps: must be from 0.1 to {MAX_FPS}, not {fps:g}.")
    seconds = DEFAULT_SECONDS if seconds is None else seconds
    if not 0 <= seconds <= MAX_FRAMES / fps:
        raise InputError(
            f"--seconds: must be from 0 to {MAX_FRAMES / fps:,.0f} at {fps:g} frames a second, "
            f"not {seconds:g}."
        )
    frames = int(seconds * fps + 1e-3) + 1
    check_size(path, orns, orns * frames)
    if suffix.startswith(".usd"):
        import_extra("pxr.Usd", "usd", f"Writing {suffix}")
    size = orns * frames * CAPACITIES[suffix].bytes_per_pose
    if size > _LARGE:
        logging.getLogger("orndroids").warning(
            f"{path} will be about {size / 1e6:,.0f} MB. "
            "Fewer --seconds, a lower --fps or fewer Orns would make it smaller."
        )
    return Export(path, fps, frames, camera)


def check_size(path: Path, orns: int, poses: int) -> None:
    """Refuse more Orns, or more poses in all, than the file's kind can hold."""
    suffix = path.suffix.lower()
    most = CAPACITIES[suffix]
    other = "" if most is _USD else " A .usdc holds more."
    if orns > most.orns:
        raise InputError(
            f"{path}: {suffix} holds up to {most.orns:,} Orns, not {orns:,}. Use fewer.{other}"
        )
    if poses > most.poses:
        raise InputError(
            f"{path}: {suffix} holds up to {most.poses:,} poses, which is "
            f"{most.poses // max(orns, 1):,} frames of {orns:,} Orns. "
            f"Give fewer --seconds or a lower --fps.{other}"
        )


@dataclass(frozen=True, eq=False)
class Sample:
    """One instant of an export, with each Orn matched to the sample before."""

    frame: Frame  # Its quaternions keep the signs that they had in the sample before.
    camera: Camera
    camera_mode: CameraMode
    before: NDArray[np.intp]  # (N,) each Orn's row in that sample, or -1 if it did not fly here
    cut: bool = False  # Whether it starts a new shot.


def samples(export: Export, player: Player, start: float) -> Iterator[Sample]:
    """The export's samples, from a simulated time on."""
    cameras = CameraRig(GroundController(PICTURE), export.camera)
    times = (start + index / export.fps for index in range(export.frames))
    last: Frame | None = None
    shot: tuple[Frame, Camera] | None = None  # the last tick's frame, and its camera
    for state in player.states_at(times):
        frame, lag = take(state.frame, id_order(state.frame.id)), state.lag
        cameras.update(frame, 0 if last is None else 1 / export.fps, lag)
        cut = shot is not None and is_cut(shot[0], frame, shot[1], cameras.camera)
        shot = frame, cameras.camera
        frame = with_people_upright(_moved_back(frame, lag))
        before = np.full(len(frame.id), -1)
        if last is not None and len(last.id):
            before = _rows_before(frame, last)
            frame = replace(frame, orientation=_orientations(frame, lag, last, before))
        last = frame
        yield Sample(frame, cameras.camera, cameras.mode, before, cut)


def _moved_back(frame: Frame, lag: float) -> Frame:
    """The frame with the positions, stage and time of `lag` seconds earlier."""
    position = frame.position
    if lag:  # A tick moves an Orn along the velocity that it ends with.
        position = frame.stage.wrapped(position - frame.velocity * np.float32(lag))
    return replace(as_shown(frame, lag), position=position, time=frame.time - lag)


def _rows_before(frame: Frame, last: Frame) -> NDArray[np.intp]:
    """(N,) each Orn's row in the last frame, or -1 if it has since been born, jumped or wrapped."""
    rows = rows_among(frame.id, last.id)
    step = frame.position - last.position[rows]
    top_speed = max((tribe.max_speed for tribe in frame.stage.tribes), default=0.0)
    speed = np.maximum(lengths_of(frame.velocity), lengths_of(last.velocity)[rows]).clip(top_speed)
    within_reach = lengths_of(step) <= 2 * speed * (frame.time - last.time)
    wrapped = (frame.stage.wrapped(step) != step).any(axis=1)
    return np.where((last.id[rows] == frame.id) & within_reach & ~wrapped, rows, -1)


def _orientations(frame: Frame, lag: float, last: Frame, before: NDArray[np.intp]) -> Floats:
    """(N, 4) quaternions `lag` seconds back, each with the sign that is nearer to its last."""
    now = frame.orientation
    then = np.where(before[:, None] < 0, now, last.orientation[before])
    now = now * np.copysign(1, np.einsum("ij,ij->i", now, then))[:, None]
    if not lag:
        return now
    mixed = now + (then - now) * np.float32(lag / (frame.time + lag - last.time))
    return unit(mixed)
