"""Named places, and the plain shapes that they share with obstacles."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from orndroids.base.frame import Plane, Volume
from orndroids.base.settings import Colour, KeyProblem, Length, Point, Reference, Settings, setting

_BOX_SIZE = 4.0, 4.0, 4.0
# The keys that each shape uses, besides centre and colour.
_KEYS = {
    "sphere": ["radius", "rotation"],
    "box": ["size", "rotation"],
    "cylinder": ["radius", "height", "rotation"],
    "mesh": ["file", "size", "scale", "rotation", "hollow"],
    "heightmap": ["file", "texture", "size", "scale", "rotation"],
}


def _one_number_about_y(given: Any) -> Any:
    return (0, given, 0) if isinstance(given, int | float | str) else given


_Degrees = Annotated[float, Field(ge=-360, le=360)]
Angles = Annotated[
    tuple[_Degrees, _Degrees, _Degrees], BeforeValidator(_one_number_about_y, float | list[float])
]


class Shaped(Settings):
    """What obstacles and places have in common."""

    shape: Any
    centre: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    radius: Length = setting(2.0, "A sphere's or a cylinder's radius.", unit="units")
    height: Length = setting(8.0, "A cylinder's height.", unit="units")
    size: tuple[Length, Length, Length] = setting(
        _BOX_SIZE, "A box's sides, along x, y and z.", unit="units"
    )
    rotation: Angles = setting(
        (0.0, 0.0, 0.0), "About x, then y, then z. One number turns it about y.", unit="°"
    )
    colour: Colour | None = setting(None, 'Such as "#3fa7ff" or "teal". Omitted: the theme\'s.')

    @model_validator(mode="after")
    def _check_keys_suit_shape(self) -> Self:
        used = _KEYS.get(self.shape, [])
        for key, field in type(self).model_fields.items():
            value = getattr(self, key)
            if key == "size" and value == _BOX_SIZE:
                continue  # Stored scenes give every shape a box's size.
            if value != field.default and key not in ("shape", "centre", "colour", *used):
                takes = ", ".join(["centre", *used])
                raise KeyProblem(
                    (key,), f"a {self.shape} has only {takes} and colour. Is `shape` right?"
                )
        return self

    def volume(self, plane: Plane, name: str = "") -> Volume:
        """Its geometry. In a flat world it turns only within the plane."""
        if self.shape == "box":
            x, y, z = np.broadcast_to(self.size or _BOX_SIZE, 3).tolist()
            half_size = x / 2, y / 2, z / 2
        elif self.shape == "cylinder":
            half_size = self.radius, self.height / 2, self.radius
        else:
            half_size = self.radius, self.radius, self.radius
        rotation = quaternion_of(self.rotation, plane)
        return Volume(self.shape, self.centre, half_size, rotation, self.colour, name)


def quaternion_of(degrees: Angles, plane: Plane) -> tuple[float, float, float, float]:
    """Of turns about x, then y, then z, within a plane. SciPy's would slow a launch."""
    turning_axes = {"none": (1, 1, 1), "xz": (0, 1, 0), "xy": (0, 0, 1)}[plane]
    angles = np.radians(degrees) * turning_axes
    sin_x, sin_y, sin_z = np.sin(angles / 2).tolist()
    cos_x, cos_y, cos_z = np.cos(angles / 2).tolist()
    return (
        sin_x * cos_y * cos_z - cos_x * sin_y * sin_z,
        cos_x * sin_y * cos_z + sin_x * cos_y * sin_z,
        cos_x * cos_y * sin_z - sin_x * sin_y * cos_z,
        cos_x * cos_y * cos_z + sin_x * sin_y * sin_z,
    )


class Place(Shaped):
    """A named zone. It is drawn, and can be a target, a spawn point, a food patch or sensed."""

    shape: Literal["sphere", "box", "cylinder"] = setting("sphere", "Cylinders stand upright.")


class PlaceReference(Reference):
    role = "place"


PlaceName = Annotated[str, AfterValidator(lambda name: PlaceReference(name))]
