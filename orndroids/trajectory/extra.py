"""A frame's `extra` arrays on their way to and from files."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from orndroids.core.frame import Frame
from orndroids.trajectory.metadata import Rows

# Among a reader's rows, these start the names of a frame's `extra` and `scents`.
EXTRA, SCENTS = "extra/", "scents/"
_ESCAPE = "extra."


def named(rows: Rows, prefix: str) -> Rows:
    """The arrays whose names start with a prefix, without it."""
    return {n.removeprefix(prefix): each for n, each in rows.items() if n.startswith(prefix)}


def scalar_extra(frame: Frame) -> Rows:
    """The `extra` that have one number or truth value for each Orn."""
    return {n: each for n, each in frame.extra.items() if each.ndim == 1 and is_numeric(each)}


def is_numeric(values: NDArray) -> bool:
    """Whether an array holds real numbers or truth values."""
    return values.dtype.kind in "biuf"


def number_format(values: NDArray) -> str:
    """The % format that writes every digit of an array's values."""
    return "%.9g" if values.dtype == np.float32 else "%.17g"


def from_text_file(values: NDArray[np.float64]) -> NDArray:
    """Numbers as float32, like the simulation's own, unless they are whole and would not fit."""
    single = values.astype(np.float32)
    return values if (values % 1 == 0).all() and (single != values).any() else single


def escaped(name: str, is_taken: Callable[[str], bool]) -> str:
    """The heading of an array's column: its name, unless the format would take that for another."""
    return _ESCAPE + name if is_taken(name) or name.startswith(_ESCAPE) else name


def unescaped(heading: str) -> str:
    """The name that `escaped` was given."""
    return heading.removeprefix(_ESCAPE)
