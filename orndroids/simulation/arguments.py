"""Checking the arguments that users give to a Simulation's methods."""

from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.errors import InputError
from orndroids.base.frame import Frame, Integers, Vector
from orndroids.base.settings import MAX_LENGTH
from orndroids.scene import Scene, load_scene
from orndroids.scene.inputs import check_models
from orndroids.simulation.inspection import NoSuchOrn


def as_scene(scene: Scene | str | Path, previous: Scene | None = None) -> Scene:
    """The scene. Its model files are checked, but for those that the `previous` one had."""
    if isinstance(scene, str | PathLike):
        return load_scene(scene)
    if not isinstance(scene, Scene):
        raise InputError(
            f"Give a Scene, a preset's name or a path, not {type(scene).__name__}. "
            "Scene(**keys) makes a scene, and sim.scene.changed({key: value}) changes one."
        )
    check_models(scene.stage, previous.stage if previous else None)
    return scene


def with_count_of(frame: Frame, scene: Scene) -> Scene:
    if not isinstance(frame, Frame):
        raise InputError(f"start must be one frame, such as tracks[0], not {type(frame).__name__}.")
    count = len(frame.id)
    if not count:
        raise InputError("Nobody is in this frame. Start from another.")
    for name in ("position", "velocity"):
        as_numbers(f"The frame's {name}", getattr(frame, name), (count, 3))
    return scene if count == scene.numB else scene.changed({"numB": count})


def as_point(given: ArrayLike) -> Vector:
    with suppress(ValueError, TypeError):  # A ray that misses gives no finite point.
        given = np.clip(np.nan_to_num(given), -MAX_LENGTH, MAX_LENGTH)
    return tuple(as_numbers("The point", given, (3,)).tolist())


def as_vectors(name: str, given: ArrayLike) -> np.ndarray:
    """(n, 3) from any number of vectors, or from one."""
    try:
        shape = np.shape(given)
    except ValueError:  # Its rows differ in length.
        shape = ()
    if shape != (0,) and (len(shape) > 2 or shape[-1:] != (3,)):
        raise InputError(f"{name} must have shape (n, 3) or (3,).")
    return as_numbers(name, given, shape).reshape(-1, 3)


def as_numbers(
    name: str,
    given: ArrayLike,
    shape: tuple[int, ...],
    least: float = -MAX_LENGTH,
    most: float = MAX_LENGTH,
) -> np.ndarray:
    """An array of the given shape and range, or an InputError about `name`."""
    try:
        array = np.asarray(given)
    except ValueError:  # Its rows differ in length.
        array = np.zeros(0)
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}.")
    if array.dtype.kind not in "biuf" or not ((array >= least) & (array <= most)).all():
        raise InputError(f"{name} must be numbers from {least:,.10g} to {most:,.10g}.")
    return array


def rows_of_ids(ids: ArrayLike, living: Integers) -> Integers:
    """The rows of the Orns with these ids, each once."""
    wanted = np.ravel(list(ids) if isinstance(ids, set | frozenset) else ids)
    if wanted.size and wanted.dtype.kind not in "iu":
        raise InputError("ids must be whole numbers. For a mask, give sim.frame().id[mask].")
    if len(missing := np.setdiff1d(wanted, living)):
        raise NoSuchOrn(f"No living Orn has the id {missing[0]}. See frame().id.")
    return np.flatnonzero(np.isin(living, wanted))
