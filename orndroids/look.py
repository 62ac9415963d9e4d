"""How a scene is drawn: the `[look]` table."""

from typing import Literal

from orndroids.settings import Settings, setting

Shape = Literal["arrow", "bird", "fish"]


class Look(Settings):
    """How the scene is drawn. None of it changes the flight."""

    theme: Literal["default", "dusk", "deep-sea", "light"] = setting(
        "default", "The sky, light and palette."
    )
    shape: Shape = setting("arrow", "The body of an Orn.")
    colour_by: Literal["tribe", "state", "speed", "heading"] = setting(
        "tribe", "What an Orn's colour shows."
    )
