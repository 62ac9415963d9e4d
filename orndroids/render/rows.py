"""Finding Orns in a frame whose rows may be in any order, and reading their own traits.

A simulation keeps its ids and tribes in the very same arrays for many ticks. Results that depend
only on those are cached, so that they cost nothing in most frames.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orndroids.base.columns import FRAME_COLUMNS, SLOT_COLOUR, TRAVELLED, WING_FOLD
from orndroids.base.frame import (
    SOLID_GAP,
    STANDING_GAP,
    STANDING_SHARE,
    Floats,
    Frame,
    Integers,
    Stage,
)
from orndroids.base.look import GLOW, MAX_GLOW, Shape

Rows = NDArray[np.intp]
_Function = TypeVar("_Function", bound=Callable[..., Any])

SHAPES: tuple[Shape, ...] = get_args(Shape)
BIRDS = frozenset({"bird", "hawk"})
PERSON_HEIGHT = 3.4  # in body lengths. A person's `length` is the width of the shoulders.
LENGTH, TOP_SPEED = "body.length", "motion.max_speed"
# The least and the most that make sense. A recording may hold anything.
_TRAIT_RANGES = {LENGTH: (1e-9, 1e12), TOP_SPEED: (1e-9, 1e12), WING_FOLD.name: (0, 1)}


class _Identity:
    """Wraps an array as a cache key that is equal only to that very array."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    def __hash__(self) -> int:
        return id(self.array)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.array is self.array


def _cached_by_identity(function: _Function) -> _Function:
    """Cache the last few results of a function of numbers, and of arrays that never change."""

    @lru_cache(maxsize=4)
    def cached(*keys: Any) -> Any:
        return function(*(key.array if isinstance(key, _Identity) else key for key in keys))

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return cached(*(_Identity(a) if isinstance(a, np.ndarray) else a for a in arguments))

    return cast(_Function, call)


@_cached_by_identity
def _row_table(ids: Integers) -> Rows | None:
    """A table from id to row or -1, which beats sorting. None unless ids are small and unique."""
    if not len(ids) or ids.min() < 0:
        return None
    largest = int(ids.max())
    if largest > 2 * len(ids):
        return None
    table = np.full(largest + 1, -1)
    table[ids] = np.arange(len(ids))
    return table if np.count_nonzero(table >= 0) == len(ids) else None  # A file may repeat an id.


@_cached_by_identity
def id_order(ids: Integers) -> Rows:
    """The rows in order of id."""
    if (ids[1:] > ids[:-1]).all():
        return np.arange(len(ids))
    if (table := _row_table(ids)) is None:
        return np.argsort(ids)
    return table if len(table) == len(ids) else table[table >= 0]


@_cached_by_identity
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


@_cached_by_identity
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
    wanted = np.atleast_1d(np.asarray(ids, frame.id.dtype))
    order = id_order(frame.id)
    places = np.searchsorted(frame.id, wanted, sorter=order)
    in_range = places < len(order)
    rows = order[places[in_range]]
    return rows[frame.id[rows] == wanted[in_range]]


def row_of(frame: Frame, orn: int | None) -> int | None:
    """The row of one Orn, if it is there."""
    if orn is None:
        return None
    rows = rows_of(frame, orn)
    return int(rows[0]) if len(rows) else None


def rows_among(ids: Integers, among: Integers) -> Rows:
    """Each id's row in `among`, which must not be empty. A missing id gets an arbitrary row."""
    if (table := _row_table(among)) is not None:
        rows = table.take(ids, mode="clip")
        return np.maximum(rows, 0, out=rows)
    mine, theirs = id_order(ids), id_order(among)
    wanted, known = ids.take(mine), among.take(theirs)
    if not np.array_equal(wanted, known):
        theirs = theirs.take(np.searchsorted(known, wanted), mode="clip")
    rows = np.empty_like(mine)
    rows[mine] = theirs
    return rows


# Traits in a frame's `extra`, by which one Orn differs from its tribe.


def drawn_extra(frame: Frame) -> dict[str, np.ndarray]:
    """Those of a frame's `extra` arrays that its picture depends on."""
    look = frame.stage.look
    wanted = *_TRAIT_RANGES, TRAVELLED.name, SLOT_COLOUR.name, GLOW, look.glow, look.colour_by
    return {name: values for name, values in frame.extra.items() if name in wanted}


def individual(frame: Frame, name: str, usual: Floats) -> Floats:
    """(N,) each Orn's own value of a trait, or the usual one where the frame gives none."""
    values = frame.extra.get(name)
    if values is None or values.ndim != 1:
        return usual
    least, most = _TRAIT_RANGES[name]
    return np.where((values >= least) & (values <= most), values, usual).astype(np.float32)


def glow_of(frame: Frame) -> Floats:
    """(N,) how brightly each Orn shines. A recording that lacks the values shows no glow."""
    glow = frame.stage.look.glow
    if not isinstance(glow, str):
        return np.full(len(frame.id), glow, np.float32)
    values = frame.extra.get(glow, frame.extra.get(GLOW))
    if values is None or values.ndim != 1:
        return np.zeros(len(frame.id), np.float32)
    return np.where(values > 0, np.minimum(values, MAX_GLOW), 0).astype(np.float32)


def drawn_lengths(frame: Frame) -> Floats:
    """(N,) how long each Orn is drawn."""
    lengths = np.array([tribe.length for tribe in frame.stage.tribes] or [1], np.float32)
    scales = np.array(drawn_scales(frame.stage) or [1], np.float32).take(frame.tribe, mode="clip")
    return individual(frame, LENGTH, lengths.take(frame.tribe, mode="clip")) * scales


def clearances(stage: Stage) -> list[float]:
    """How much higher each tribe stands for being solid. It is drawn that much lower."""
    if stage.plane == "xz":
        return [0.0] * len(stage.tribes)
    return [
        max(tribe.radius + SOLID_GAP - (STANDING_SHARE * tribe.length + STANDING_GAP), 0)
        for tribe in stage.tribes
    ]


def drawn_scales(stage: Stage) -> list[float]:
    """Each tribe's drawn size, in its own lengths. A person's size is its height."""
    scales = []
    for tribe, model in zip(stage.tribes, stage.models, strict=True):
        if model:
            scales.append(model.model_scale or 1)
        else:
            scales.append(PERSON_HEIGHT if (tribe.shape or stage.look.shape) == "person" else 1)
    return [stage.look.scale * scale for scale in scales]


def lengths_of(vectors: Floats, origin: Floats | None = None) -> Floats:
    """(N,) the lengths of (N, 3) vectors, or their distances from an origin."""
    x, y, z = vectors.T if origin is None else map(np.subtract, vectors.T, origin)
    squares = x * x
    squares += y * y
    squares += z * z
    return np.sqrt(squares, out=squares)
