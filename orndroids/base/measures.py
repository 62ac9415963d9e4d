"""The names of the built-in measures and their tables' columns. lab/measures.py has the formulas.

They are here so that a scene can be refused a measure of its own by one of these names.
"""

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
USUAL = ("count", *MEASURES)  # Every table of measures has these columns.
AXES = ("major", "middle", "minor")
SHAPE_SIZES = (*AXES, "axis_angle")  # Those that have a mean. A direction's sign is arbitrary.
SHAPE = SHAPE_SIZES + tuple(f"{name}_{axis}" for name in ("heading", *AXES) for axis in "xyz")
SWEEP_COLUMNS = ("seed", "error", "steps", "average", "command", "run", "read", "version", "format")
TAKEN = {*USUAL, *SHAPE, *SWEEP_COLUMNS, "turning_rate", "frame", "time", "tribe"}
