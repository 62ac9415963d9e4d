"""Finding Orns in a frame whose rows may be in any order.

A simulation keeps its ids and tribes in the very same arrays for many ticks. What follows from
them is remembered, so that it costs nothing in most frames.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orndroids.base.columns import FRAME_COLUMNS, TRAVELLED, WING_FOLD
from orndroids.base.frame import Floats, Frame, Integers, Stage
from orndroids.base.look import Shape

Rows = NDArray[np.intp]
_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Identity:
    """An array as a key, equal only to itself."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    def __hash__(self) -> int:
        return id(self.array)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.array is self.array


def _remembered(function: _Function) -> _Function:
    """Keeps the last few results of a function of numbers and of arrays that never change."""

    @lru_cache(maxsize=4)
    def cached(*keys: Any) -> Any:
        return function(*(key.array if isinstance(key, _Identity) else key for key in keys))

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return cached(*(_Identity(a) if isinstance(a, np.ndarray) else a for a in arguments))

    return cast(_Function, call)


@_remembered
def _row_table(ids: Integers) -> Rows | None:
    """Each id's row, or -1, which is quicker than sorting. None unless the ids are small."""
    if not len(ids) or ids.min() < 0 or (most := int(ids.max())) > 2 * len(ids):
        return None
    table = np.full(most + 1, -1)
    table[ids] = np.arange(len(ids))
    return table if np.count_nonzero(table >= 0) == len(ids) else None  # A file may repeat an id.


@_remembered
def id_order(ids: Integers) -> Rows:
    """The rows in order of id."""
    if (ids[1:] > ids[:-1]).all():
        return np.arange(len(ids))
    if (table := _row_table(ids)) is None:
        return np.argsort(ids)
    return table if len(table) == len(ids) else table[table >= 0]


@_remembered
def counts(labels: Integers, kinds: int) -> Integers:
    """How many Orns are in each tribe, or each state."""
    return np.bincount(labels, minlength=kinds)


def same(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two arrays are equal, which is quick to tell if they are one array."""
    return one is other or np.array_equal(one, other)


def take(frame: Frame, rows: Rows) -> Frame:
    """A frame of only these Orns."""
    columns = {c.name: getattr(frame, c.name).take(rows, axis=0) for c in FRAME_COLUMNS}
    return replace(frame, **columns, extra={name: each[rows] for name, each in frame.extra.items()})


def sample_of(frame: Frame, most: int, tribe: int | None = None) -> Rows:
    """The rows of at most `most` Orns of a tribe or of all: the same Orns in every frame."""
    rows = id_order(frame.id) if tribe is None else _members(frame.id, frame.tribe, tribe)
    return rows[_sample(len(rows), most)]


@_remembered
def _members(ids: Integers, tribes: Integers, tribe: int) -> Rows:
    order = id_order(ids)
    return order[tribes[order] == tribe]


@lru_cache(maxsize=16)
def _sample(count: int, most: int) -> Rows:
    """At most `most` rows, the same each time. A stride would not do: tribes are dealt in turn."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def rows_of(frame: Frame, ids: ArrayLike) -> Rows:
    """The rows of those ids that are in the frame."""
    wanted, order = np.atleast_1d(np.asarray(ids, frame.id.dtype)), id_order(frame.id)
    places = np.searchsorted(frame.id, wanted, sorter=order)
    rows = order[places[places < len(order)]]
    return rows[frame.id[rows] == wanted[places < len(order)]]


def row_of(frame: Frame, orn: int | None) -> int | None:
    """The row of one Orn, if it is there."""
    return int(rows[0]) if orn is not None and len(rows := rows_of(frame, orn)) else None


def rows_among(ids: Integers, among: Integers) -> Rows:
    """For each id, its row among others of which there are some, or any row if it is not there."""
    if (table := _row_table(among)) is not None:
        return np.maximum(rows := table.take(ids, mode="clip"), 0, out=rows)
    mine, theirs = id_order(ids), id_order(among)
    wanted, known = ids.take(mine), among.take(theirs)
    if not np.array_equal(wanted, known):
        theirs = theirs.take(np.searchsorted(known, wanted), mode="clip")
    rows = np.empty_like(mine)
    rows[mine] = theirs
    return rows


# What drawing reads from a frame's `extra`: the ways in which one Orn differs from its tribe.


SHAPES: tuple[Shape, ...] = get_args(Shape)
LENGTH, TOP_SPEED = "body.length", "motion.max_speed"
# The least and the most that make sense. A recording may hold anything.
_LIMITS = {LENGTH: (1e-9, 1e12), TOP_SPEED: (1e-9, 1e12), WING_FOLD.name: (0, 1)}


def drawn_extra(frame: Frame) -> dict[str, np.ndarray]:
    """Those of a frame's `extra` arrays that its picture depends on."""
    wanted = *_LIMITS, TRAVELLED.name, frame.stage.look.colour_by
    return {name: values for name, values in frame.extra.items() if name in wanted}


def individual(frame: Frame, name: str, usual: Floats) -> Floats:
    """(N,) each Orn's own value of a trait, or the usual one where the frame gives none."""
    values = frame.extra.get(name)
    if values is None or values.ndim != 1:
        return usual
    least, most = _LIMITS[name]
    return np.where((values >= least) & (values <= most), values, usual).astype(np.float32)


def drawn_lengths(frame: Frame) -> Floats:
    """(N,) how long each Orn is drawn."""
    lengths = np.array([tribe.length for tribe in frame.stage.tribes] or [1], np.float32)
    scales = np.array(drawn_scales(frame.stage) or [1], np.float32).take(frame.tribe, mode="clip")
    return individual(frame, LENGTH, lengths.take(frame.tribe, mode="clip")) * scales


def drawn_scales(stage: Stage) -> list[float]:
    """How much larger than life each tribe is drawn."""
    return [stage.look.scale * ((model and model.model_scale) or 1) for model in stage.models]


def lengths_of(vectors: Floats, origin: Floats | None = None) -> Floats:
    """(N,) the lengths of (N, 3) vectors, or their distances from an origin."""
    x, y, z = vectors.T if origin is None else map(np.subtract, vectors.T, origin)
    squares = x * x
    squares += y * y
    squares += z * z
    return np.sqrt(squares, out=squares)
