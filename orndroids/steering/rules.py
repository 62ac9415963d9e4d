"""The settings of a tribe's rules of flight, a table for each."""

from typing import Annotated, Any

from pydantic import Field

from orndroids.core.distribution import VariedSettings
from orndroids.core.settings import MAX_LENGTH, Length, Settings, setting
from orndroids.kernels.sums import MAX_NEAREST, Neighbourhood
from orndroids.steering.behaviour import MAX_WEIGHT

Speed = Annotated[float, Field(ge=0, le=1e4)]
Distance = Annotated[float, Field(ge=0, le=MAX_LENGTH)]
_BY_RADIUS = "neighbourhood", "radius"


def _weight(default: float, most: float, unit: str = "units/s²") -> Any:
    return setting(
        default, "How strongly.", unit=unit, slider=(0, most), ge=0, le=MAX_WEIGHT, varies=True
    )


def _radius(default: float, **more: Any) -> Any:
    return setting(
        default, "How far the neighbourhood reaches.", unit="units", slider=(0.1, 16), **more
    )


def _neighbourhood(default: str) -> Any:
    return setting(default, "Who counts: the whole tribe, those in a radius, or the nearest.")


class Rule(VariedSettings):
    enabled: bool = setting(True, "Whether the rule acts.")
    weight: float


class _Social(Rule):
    nearest: int = setting(
        7,
        "How many nearest count.",
        slider=(1, 20),
        ge=1,
        le=MAX_NEAREST,
        only_with=("neighbourhood", "nearest"),
    )
    field_of_view: float = setting(
        360.0,
        "Of a radius neighbourhood.",
        unit="°",
        slider=(10, 360),
        gt=0,
        le=360,
        only_with=_BY_RADIUS,
    )
    normalise: bool = setting(False, "Sum unit vectors and keep only their direction.")


class _Zoned(_Social):
    neighbourhood: Neighbourhood = _neighbourhood("tribe")
    radius: Length = _radius(4.0, only_with=_BY_RADIUS)
    inner_radius: Distance = setting(
        0.0,
        "Neighbours nearer than this do not count.",
        unit="units",
        slider=(0, 16),
        only_with=_BY_RADIUS,
    )


class Cohesion(_Zoned):
    """Rule one: steer toward the centre of the tribe."""

    weight: float = _weight(5.0, 20)
    spacing: Length = setting(
        1.3, "Room for each Orn in the ball where the pull rests.", unit="units", slider=(0.2, 4)
    )


class Separation(_Social):
    """Rule two: move away from tribe-mates that come too close."""

    weight: float = _weight(5.0, 30)
    neighbourhood: Neighbourhood = _neighbourhood("radius")
    radius: Length = _radius(2.0)
    exclusive: bool = setting(False, "Drop cohesion and alignment while anyone is too close.")


class Alignment(_Zoned):
    """Rule three: come to match the tribe's velocity."""

    weight: float = _weight(2.5, 8, "1/s")
    include_self: bool = setting(False, "Count its own velocity among its neighbours'.")


class Dodge(Rule):
    """Jump out of the way of other tribes' Orns."""

    weight: float = _weight(30.0, 100)
    radius: Length = setting(0.9, "How near a stranger may come.", unit="units", slider=(0.1, 4))


class Territory(Rule):
    """Steer gently away from other tribes' centres, so that big tribes do not mix."""

    weight: float = _weight(6.0, 15)
    margin: Distance = setting(5.0, "The gap at which it starts.", unit="units", slider=(0, 20))
    foresight: float = setting(
        1.5, "How far ahead; longer for big tribes.", unit="s", slider=(0, 5), ge=0, le=1e3
    )


class Cruise(Rule):
    """Settle at a comfortable speed."""

    weight: float = _weight(1.5, 5, "1/s")
    speed: Speed = setting(
        4.0,
        "That speed. Omitted, it grows with large tribes.",
        unit="units/s",
        slider=(0, 15),
        varies=True,
    )


class WanderCircle(Settings):
    distance: Distance = setting(1.4, "How far ahead the circle is.", unit="units", slider=(0, 8))
    radius: Distance = setting(1.0, "Of the circle, or sphere.", unit="units", slider=(0, 8))
    jitter: float = setting(
        70.0, "The target's spread after a second.", unit="°", slider=(0, 360), ge=0, le=3600
    )


class Wander(WanderCircle, Rule):
    """Each Orn follows a target that drifts round a circle held ahead of it."""

    weight: float = _weight(2.0, 10)


class Roving(Rule):
    """Each tribe makes for one random place after another, through slow currents."""

    weight: float = _weight(2.4, 10)
    interval: float = setting(
        5.0, "Between places; longer in a big world.", unit="s", slider=(1, 20), ge=0.01, le=1e6
    )
    range: float = setting(0.5, "How far out they lie, as a share of the world.", ge=0, le=1)
    stretch: float = setting(0.75, "How strong the currents are.", slider=(0, 2), ge=0, le=100)


class Boundary(Rule):
    """Turn back before the edge of a soft world."""

    weight: float = _weight(10.0, 40)
    margin: float = setting(0.35, "The outer share of the radius where it acts.", ge=0.01, le=1)
