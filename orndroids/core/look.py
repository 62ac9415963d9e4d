"""How a scene is drawn: the `[look]` table."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import field_validator

from orndroids.core.errors import InputError
from orndroids.core.model_settings import ModelSettings
from orndroids.core.settings import Point, Reference, normalise_key, setting

Shape = Literal["arrow", "bird", "fish", "walker", "insect"]
CameraMode = Literal["orbit", "follow", "chase", "eyes", "tour", "timeline"]
ProjectionName = Literal["perspective", "cubemap", "equirect", "fisheye", "cube"]
StereoMode = Literal["anaglyph", "side-by-side", "top-bottom", "interlaced", "quad-buffer"]
COLOURINGS = "tribe", "state", "speed", "heading"


class _Colouring(Reference):
    role = "colouring"


class Look(ModelSettings):
    """How the scene is drawn. None of it changes the flight."""

    theme: Literal["default", "dusk", "marsh", "deep-sea", "meadow", "light"] = setting(
        "default", "The sky, light and palette."
    )
    shape: Shape = setting("arrow", "The body of an Orn.")
    colour_by: str = setting(
        "tribe",
        'What an Orn\'s colour shows: "tribe", "state", "speed", "heading", a variable, a sensor, '
        'or a trait such as "motion.max_speed".',
        max_length=100,
    )
    legend: bool = setting(True, "Say what the colours mean. Only a window lists tribes.")
    scale: float = setting(
        1.0, "How much larger than life Orns are drawn.", gt=0, le=100, slider=(0.25, 4)
    )
    trails: float = setting(
        0.6, "How long a trail lasts. 0 is none.", unit="s", ge=0, le=600, slider=(0, 5)
    )
    fog: float = setting(0.4, "How far distant Orns fade. 0 is none.", ge=0, le=1, slider=(0, 1))
    contrast: float = setting(
        1.0,
        "Darkens far birds at dusk, by raising the light that they let by to this power.",
        ge=0.25,
        le=20,
        slider=(1, 12),
    )
    ground: bool = setting(True, "Draw the ground.")
    shadows: bool = setting(True, "Cast shadows on the ground.")
    origin: bool = setting(True, "Mark the origin with an orange sphere.")
    full_detail: bool = setting(False, "Draw whole bodies however far away they are. Slower.")
    capture_overlays: bool = setting(
        False, "Keep the panel, marks, outlines and captions in the viewer's screenshots and clips."
    )
    from_ground: bool = setting(
        False, "Stand the camera on the ground, from where it pans and zooms after the flock."
    )
    azimuth: float = setting(
        0.0, "Where the camera starts, to the right of +z.", unit="degrees", ge=-360, le=360
    )
    elevation: float | None = setting(
        None,
        "Where the camera starts, above the level. Omitted: to suit the world.",
        unit="degrees",
        ge=-90,
        le=90,
    )
    zoom: float = setting(1.0, "How close the camera starts. 1 frames the flock.", ge=0.01, le=100)
    field_of_view: float | None = setting(
        None,
        "Of the orbit camera, across the picture's shorter side. Omitted: to suit the world.",
        unit="degrees",
        ge=1,
        le=150,
    )
    pan: Point = setting(
        (0.0, 0.0, 0.0), "Where the camera aims, from the flock's middle, in the flock's radii."
    )

    @field_validator("colour_by")
    @classmethod
    def _respell_colouring(cls, name: str) -> str:
        return normalise_key(name) if normalise_key(name) in COLOURINGS else _Colouring(name)

    @property
    def colours_by_number(self) -> bool:
        """Whether `colour_by` names one of a frame's `extra` arrays."""
        return self.colour_by not in COLOURINGS

    def changed(self, changes: Mapping[str, Any]) -> "Look":
        """A copy with keys such as `look.theme` set: all that can change in a recorded flight."""
        values = {normalise_key(key): value for key, value in self.model_dump().items()}
        for key, value in changes.items():
            table, _, name = key.partition(".")
            if normalise_key(table) != "look" or not name:
                raise InputError(f"{key}: a recording has already flown. Only look.* can be set.")
            values[normalise_key(name)] = value
        return Look(**values)
