"""A scene's own measures, such as `sick = "count(is_sick)"`, and the names that they cannot take.

The built-in measures are only named here. Their formulas are in lab/measures.py.
"""

import numpy as np

from orndroids.orns.group import Group
from orndroids.senses.expressions import value_of

MEASURES = (
    "polarization",
    "milling",
    "speed",
    "nearest_neighbour_distance",
    "groups",
    "purity",
    "correlation_length",
    "extent",
)
AXES = ("major", "middle", "minor")
SHAPE_SIZES = (*AXES, "axis_angle")  # Those that have a mean. A direction's sign is arbitrary.
SHAPE = SHAPE_SIZES + tuple(f"{name}_{axis}" for name in ("heading", *AXES) for axis in "xyz")
SWEEP_COLUMNS = ("seed", "error", "steps", "average", "command", "run", "read", "version", "format")
TAKEN = {"count", *MEASURES, *SHAPE, *SWEEP_COLUMNS, "turning_rate", "frame", "time", "tribe"}


def free_name(name: str) -> str:
    """The name of a scene's measure, unless a table of measures has a column of that name."""
    if name in TAKEN:
        raise ValueError(f"tables of measures have this name already. Use another, like my_{name}.")
    return name


def overall(expression: str, everyone: Group) -> float:
    """An expression's one value, or the mean of the Orns' values. NaN if that is not finite."""
    values = value_of(expression, everyone)
    with np.errstate(all="ignore"):
        mean = np.sum(values, dtype=np.float64) / np.size(values)
    return float(mean) if np.isfinite(mean) else np.nan
