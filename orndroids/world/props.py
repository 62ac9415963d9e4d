"""The things that a scene stands in its world: obstacles and lights."""

from typing import Literal, Self

from pydantic import model_validator

from orndroids.core.frame import ObstacleShape
from orndroids.core.settings import KeyProblem, Length, Point, Settings, setting


class Obstacle(Settings):
    """A solid that Orns steer round, cannot enter and cannot see through."""

    shape: Literal["sphere", "box", "cylinder", "ground"] = setting(
        "sphere", "Cylinders stand upright. The ground is all that lies below its centre."
    )
    centre: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    radius: Length = setting(2.0, "Of a sphere or cylinder.", unit="units")
    height: Length = setting(8.0, "Of a cylinder.", unit="units")
    size: tuple[Length, Length, Length] = setting((4.0, 4.0, 4.0), "Of a box.", unit="units")

    @model_validator(mode="after")
    def _check_keys_suit_shape(self) -> Self:
        used = {"sphere": ["radius"], "box": ["size"], "cylinder": ["radius", "height"]}
        for key in {"radius", "height", "size"}.difference(used.get(self.shape, ())):
            if getattr(self, key) != Obstacle.model_fields[key].default:
                takes = " and ".join(["centre", *used.get(self.shape, ())])
                raise KeyProblem((key,), f"a {self.shape} has only {takes}. Is `shape` right?")
        return self

    @property
    def geometry(self) -> ObstacleShape:
        x, y, z = {
            "box": self.size,
            "cylinder": (2 * self.radius, self.height, 2 * self.radius),
        }.get(self.shape, (2 * self.radius,) * 3)
        return ObstacleShape(self.shape, self.centre, (x / 2, y / 2, z / 2))


class Light(Settings):
    """A light for the `light` sensor. Obstacles shade it."""

    position: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    brightness: float = setting(1.0, "The reading at the light itself.", ge=0, le=1e6)
    carry: Length = setting(6.0, "The distance at which the reading halves.", unit="units")
