"""A scene's own measures, such as `sick = "count(is_sick)"`: their names and their values."""

import numpy as np

from orndroids.base.measures import TAKEN
from orndroids.orns.group import Group
from orndroids.senses.expressions import value_of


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
