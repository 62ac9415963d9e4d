"""A Player's flight at even times, with each Orn matched to the sample before."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from orndroids.core.frame import Floats, Frame
from orndroids.core.look import CameraMode
from orndroids.export.plan import PICTURE, Export
from orndroids.playback.player import Player
from orndroids.render import Camera, CameraRig
from orndroids.render.directed_camera import as_shown
from orndroids.render.ground_camera import GroundController
from orndroids.render.individuals import lengths_of
from orndroids.render.rows import id_order, rows_among, take


@dataclass(frozen=True, eq=False)
class Sample:
    """One instant of an export."""

    frame: Frame  # Its quaternions keep the signs that they had in the sample before.
    camera: Camera
    camera_mode: CameraMode
    before: NDArray[np.intp]  # (N,) each Orn's row in that sample, or -1 if it did not fly here


def samples(export: Export, player: Player, start: float) -> Iterator[Sample]:
    """The export's samples, from a simulated time on."""
    cameras, last = CameraRig(GroundController(PICTURE), export.camera), None
    for index in range(export.frames):
        player.run_to(start + index / export.fps)
        frame, lag = take(player.state.frame, id_order(player.state.frame.id)), player.state.lag
        cameras.update(frame, 1 / export.fps if index else 0, lag)
        position = frame.position
        if lag:  # A tick moves an Orn along the velocity that it ends with.
            position = frame.stage.wrapped(position - frame.velocity * np.float32(lag))
        frame = replace(as_shown(frame, lag), position=position, time=frame.time - lag)
        before = np.full(len(frame.id), -1)
        if last is not None and len(last.id):
            before = _rows_before(frame, last)
            frame = replace(frame, orientation=_orientations(frame, lag, last, before))
        yield Sample(last := frame, cameras.camera, cameras.mode, before)


def _rows_before(frame: Frame, last: Frame) -> NDArray[np.intp]:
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
    return mixed / np.linalg.norm(mixed, axis=1, keepdims=True)
