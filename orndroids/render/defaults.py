"""What is drawn for a setting that a scene leaves to the theme."""

from orndroids.base.frame import Stage
from orndroids.base.timeline import with_value
from orndroids.render.camera.framing import field_of_view, starting_elevation
from orndroids.render.orns.colours import tribe_colours


def default_of(key: str, stage: Stage) -> float | str | None:
    """The angle or the tribe's colour that stands in for a key of the stage, if it is one."""
    steps = key.split(".")
    stage = with_value(stage, steps, None)
    if steps[::2] == ["tribes", "colour"]:
        return "#" + bytes(round(255 * part) for part in tribe_colours(stage)[int(steps[1])]).hex()
    if key == "look.field_of_view":
        return field_of_view(stage)
    return starting_elevation(stage, None) if key == "look.elevation" else None
