"""What is drawn for a setting that a scene leaves to the theme."""

import math
from typing import Any

from orndroids.core.columns import FRAME_COLUMNS
from orndroids.core.frame import Frame, Stage
from orndroids.core.timeline import with_value
from orndroids.render.colours import tribe_colours
from orndroids.render.controllers import OrbitController
from orndroids.render.view import unit


def default_of(key: str, stage: Stage) -> float | str | None:
    """The elevation or the tribe's colour that stands in for a key of the stage, if it is one."""
    steps = key.split(".")
    stage = with_value(stage, steps, None)
    if steps[::2] == ["tribes", "colour"]:
        return "#" + bytes(round(255 * part) for part in tribe_colours(stage)[int(steps[1])]).hex()
    if key != "look.elevation":
        return None
    columns: dict[str, Any] = {column.name: column.blank(0) for column in FRAME_COLUMNS}
    orbit = OrbitController()
    orbit.follow(Frame(**columns, state_names=(), tick=0, time=0.0, stage=stage), 0)
    return round(math.degrees(math.asin(unit(orbit.camera.eye - orbit.camera.target)[1])), 9)
