"""A group's heading, and the principal axes of its shape."""

import math

import numpy as np

from orndroids.lab.measures import Values
from orndroids.lab.members import Members

AXES = ("major", "middle", "minor")
SHAPE_SIZES = (*AXES, "axis_angle")  # Those that have a mean. A direction's sign is arbitrary.
SHAPE = (*SHAPE_SIZES, *(f"{name}_{axis}" for name in ("heading", *AXES) for axis in "xyz"))


def shape(members: Members) -> Values:
    """The values that SHAPE names.

    `major`, `middle` and `minor` are the standard deviations of position along the principal axes,
    whose unit vectors point forwards. `axis_angle` is the degrees from the heading to the major
    axis: 0 in single file, and 90 in line abreast.
    """
    values: Values = dict.fromkeys(SHAPE)
    heading = members.mean_heading
    directions = {} if heading is None else {"heading": heading}
    if members.count > 1:
        variances, axes = np.linalg.eigh(members.offsets.T @ members.offsets / members.count)
        variances[variances < 1e-13 * variances[-1]] = 0
        for name, variance, axis in zip(AXES, variances[::-1], axes.T[::-1], strict=True):
            values[name] = float(np.sqrt(variance))
            # Where two are equally long, as in a ring, any pair of directions would do.
            if np.count_nonzero(np.abs(variances - variance) <= 1e-6 * variances[-1]) == 1:
                forwards = 0 if heading is None else round(axis @ heading, 9)
                directions[name] = axis * np.sign(forwards or axis[np.abs(axis).argmax()])
    if heading is not None and "major" in directions:
        values["axis_angle"] = math.degrees(
            math.acos(min(1.0, float(heading @ directions["major"])))
        )
    for name, vector in directions.items():
        values |= {f"{name}_{x}": float(part) + 0.0 for x, part in zip("xyz", vector, strict=True)}
    return values
