"""The contract of a mover, and the `[motion]` table that chooses one."""

from typing import Annotated, Any, ClassVar

from numpy.typing import ArrayLike
from pydantic import field_validator

from orndroids.core.distribution import VariedSettings
from orndroids.core.errors import InputError
from orndroids.core.frame import Floats
from orndroids.core.registry import AnyOf, Registered
from orndroids.core.settings import setting
from orndroids.kernels.moving import Noise
from orndroids.tick.group import Group


class Mover(Registered):
    """How a body answers its steering. Subclass it, declare any settings, and write `velocity`.

    The engine then applies `motion.max_speed`, moves the Orns, and keeps them in the world.
    """

    start_speed: ClassVar[tuple[float, float]] = (0.4, 1.0)  # At a scatter, of `max_speed`.
    walks: ClassVar[bool] = False  # It keeps to a surface, so routes must go round, not over.
    limits_force: ClassVar[bool] = False  # It applies `max_force` itself, which saves a pass.

    def velocity(self, group: Group, force: Floats) -> ArrayLike:
        """The (n, 3) velocity for this tick, given the (n, 3) steering in units/s²."""
        name = type(self).__name__
        raise InputError(f"The mover {name} needs a velocity(self, group, force) method.")


_CONSTANT = "mover", "constant"


class Motion(VariedSettings):
    """The limits of flight."""

    mover: Annotated[Mover | str, AnyOf(Mover, names=True)] = setting(
        "force", "How a body answers its steering: one of the movers."
    )
    max_speed: float = setting(
        6.5,
        "Never exceeded. Omitted, it grows with large tribes.",
        unit="units/s",
        slider=(0.5, 20),
        ge=1e-4,
        le=1e4,
        varies=True,
    )
    max_force: float = setting(
        40.0,
        "The steering budget. Omitted, it grows with large tribes.",
        unit="units/s²",
        slider=(1, 100),
        gt=0,
        le=1e6,
        varies=True,
    )
    turn_rate: float = setting(
        180.0,
        "The constant mover's fastest turn.",
        unit="°/s",
        slider=(0, 720),
        ge=0,
        le=1e6,
        varies=True,
        only_with=_CONSTANT,
    )
    noise: float = setting(
        0.0,
        "The constant mover's error each tick, before turn_rate limits the turn.",
        unit="°",
        slider=(0, 180),
        ge=0,
        le=360,
        varies=True,
        only_with=_CONSTANT,
    )
    noise_shape: Noise = setting(
        "gaussian", "Whether noise is a standard deviation or a limit.", only_with=_CONSTANT
    )

    @field_validator("mover")
    @classmethod
    def _respell_mover(cls, given: Any) -> Any:
        return Mover.parse(given).kind if isinstance(given, str) else given
