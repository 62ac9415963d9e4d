"""The things that a scene stands in its world: obstacles, places and lights."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from orndroids.core.frame import Volume
from orndroids.core.settings import Colour, KeyProblem, Length, Point, Reference, Settings, setting

_Degrees = Annotated[float, Field(ge=-360, le=360)]
Rotation = Annotated[
    tuple[_Degrees, _Degrees, _Degrees],
    BeforeValidator(
        lambda given: (0, given, 0) if isinstance(given, int | float | str) else given,
        float | list[float],
    ),
]


class _Shaped(Settings):
    shape: Any
    centre: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    radius: Length = setting(2.0, "Of a sphere or cylinder.", unit="units")
    height: Length = setting(8.0, "Of a cylinder.", unit="units")
    size: tuple[Length, Length, Length] = setting((4.0, 4.0, 4.0), "Of a box.", unit="units")
    rotation: Rotation = setting(
        (0.0, 0.0, 0.0), "About x, then y, then z. One number turns it about y.", unit="°"
    )
    colour: Colour | None = setting(None, 'Such as "#3fa7ff" or "teal". Omitted: the theme\'s.')

    @model_validator(mode="after")
    def _check_keys_suit_shape(self) -> Self:
        used = {
            "sphere": ["radius", "rotation"],
            "box": ["size", "rotation"],
            "cylinder": ["radius", "height", "rotation"],
        }.get(self.shape, [])
        for key in {"radius", "height", "size", "rotation"}.difference(used):
            if getattr(self, key) != _Shaped.model_fields[key].default:
                takes = ", ".join(["centre", *used])
                raise KeyProblem(
                    (key,), f"a {self.shape} has only {takes} and colour. Is `shape` right?"
                )
        return self

    def volume(self, plane: str, name: str = "") -> Volume:
        """Its geometry. In a flat world it turns only within the plane."""
        size = {
            "box": self.size,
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


class Obstacle(_Shaped):
    """A shape that Orns steer round, cannot enter, cannot see through and can land on."""

    shape: Literal["sphere", "box", "cylinder", "ground"] = setting(
        "sphere", "Cylinders stand upright. The ground is all that lies below its centre."
    )


class Place(_Shaped):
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
