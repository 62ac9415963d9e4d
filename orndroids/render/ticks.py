"""Round numbers that span a set of values, for a scale of colours."""

import math

import numpy as np
from numpy.typing import NDArray

_SAMPLE = 2048


def round_ticks(values: NDArray[np.float64], fixed: bool = False) -> NDArray[np.float64]:
    """Evenly spaced round numbers that span the finite values, but for a fiftieth at each end.

    Values that change are given a generous range, from 0 or about 0, so that it seldom moves.
    `fixed` values, and those that lie close together far from 0, are given a close one.
    """
    values = values[np.isfinite(values)].clip(-1e300, 1e300)
    if not len(values):
        return np.linspace(0, 1, 6)
    sample = np.sort(values[:: (len(values) // _SAMPLE) | 1])
    low, high = sample[len(sample) // 50], sample[-1 - len(sample) // 50]
    if low == high:  # The few that differ are what there is to see.
        low, high = values.min(), values.max()
    largest = max(-low, high)
    if high - low > 1e-6 * largest and (fixed or high - low < largest / 3):
        step = _round_up((high - low) / 5)
        return step * np.arange(math.floor(low / step + 1e-4), math.ceil(high / step - 1e-4) + 1)
    top = _round_up(largest or 1)
    if low < 0 < high:
        return np.linspace(-top, top, 5)
    return np.linspace(0, top, 5 if f"{top:e}"[0] == "2" else 6) - top * (low < 0)


def _round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on, allowing for float32's rounding."""
    power = 10.0 ** math.floor(math.log10(max(value, 1e-300)))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= value * (1 - 1e-6))
