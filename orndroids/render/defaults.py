"""What is drawn for a setting that a scene leaves to the theme."""

from orndroids.base.frame import Stage
from orndroids.base.timeline import with_value
from orndroids.render.camera.framing import field_of_view, starting_elevation
from orndroids.render.orns.colours import tribe_colours


def default_of(key: str, stage: Stage) -> float | str | None:
    """The angle or tribe's colour that is drawn when a key is unset. None for any other key."""
    steps = key.split(".")
    stage = with_value(stage, steps, None)
    match steps:
        case ["tribes", index, "colour"]:
            colour = tribe_colours(stage)[int(index)]
            return "#" + bytes(round(255 * channel) for channel in colour).hex()
        case ["look", "field_of_view"]:
            return field_of_view(stage)
        case ["look", "elevation"]:
            return starting_elevation(stage, None)
    return None
