"""The things that a scene stands in its world: places, lights, and obstacles' plain shapes."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from orndroids.base.frame import Plane, Volume
from orndroids.base.settings import Colour, KeyProblem, Length, Point, Reference, Settings, setting

_Degrees = Annotated[float, Field(ge=-360, le=360)]
Rotation = Annotated[
    tuple[_Degrees, _Degrees, _Degrees],
    BeforeValidator(
        lambda given: (0, given, 0) if isinstance(given, int | float | str) else given,
        float | list[float],
    ),
]


_BOX = 4.0, 4.0, 4.0
_KEYS = {
    "sphere": ["radius", "rotation"],
    "box": ["size", "rotation"],
    "cylinder": ["radius", "height", "rotation"],
    "mesh": ["file", "size", "scale", "rotation", "hollow"],
    "heightmap": ["file", "texture", "size", "scale", "rotation"],
}


class Shaped(Settings):
    """What obstacles and places have in common."""

    shape: Any
    centre: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    radius: Length = setting(2.0, "Of a sphere or cylinder.", unit="units")
    height: Length = setting(8.0, "Of a cylinder.", unit="units")
    size: tuple[Length, Length, Length] = setting(_BOX, "Of a box.", unit="units")
    rotation: Rotation = setting(
        (0.0, 0.0, 0.0), "About x, then y, then z. One number turns it about y.", unit="°"
    )
    colour: Colour | None = setting(None, 'Such as "#3fa7ff" or "teal". Omitted: the theme\'s.')

    @model_validator(mode="after")
    def _check_keys_suit_shape(self) -> Self:
        used = _KEYS.get(self.shape, [])
        for key, field in type(self).model_fields.items():
            # Stored scenes give every shape a box's size.
            given = getattr(self, key) not in (field.default, *[_BOX] * (key == "size"))
            if given and key not in ("shape", "centre", "colour", *used):
                takes = ", ".join(["centre", *used])
                raise KeyProblem(
                    (key,), f"a {self.shape} has only {takes} and colour. Is `shape` right?"
                )
        return self

    def volume(self, plane: Plane, name: str = "") -> Volume:
        """Its geometry. In a flat world it turns only within the plane."""
        size = {
            "box": np.broadcast_to(self.size or _BOX, 3).tolist(),
            "cylinder": (2 * self.radius, self.height, 2 * self.radius),
        }.get(self.shape, (2 * self.radius,) * 3)
        kept = {"xz": (0, 1, 0), "xy": (0, 0, 1)}.get(plane, 1)
        half = np.radians(self.rotation) * kept / 2
        (a, b, c), (d, e, f) = np.sin(half).tolist(), np.cos(half).tolist()
        turn = (
            a * e * f - d * b * c,
            d * b * f + a * e * c,
            d * e * c - a * b * f,
            d * e * f + a * b * c,
        )
        half_size = size[0] / 2, size[1] / 2, size[2] / 2
        return Volume(self.shape, self.centre, half_size, turn, self.colour, name)


class Place(Shaped):
    """A named zone. It is drawn, and can be a target, a spawn point, a food patch or sensed."""

    shape: Literal["sphere", "box", "cylinder"] = setting("sphere", "Cylinders stand upright.")


class PlaceReference(Reference):
    role = "place"


PlaceName = Annotated[str, AfterValidator(lambda name: PlaceReference(name))]


class Light(Settings):
    """A light for the `light` sensor. Obstacles shade it."""

    position: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    brightness: float = setting(1.0, "The reading at the light itself.", ge=0, le=1e6)
    carry: Length = setting(6.0, "The distance at which the reading halves.", unit="units")
