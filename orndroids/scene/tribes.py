"""What a tribe can have of its own, and how Orns are dealt among tribes."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from orndroids.brains.brain import Brain
from orndroids.core.distribution import VariedSettings
from orndroids.core.look import Shape
from orndroids.core.model_settings import ModelSettings
from orndroids.core.orns import MAX_ORNS
from orndroids.core.registry import AnyOf
from orndroids.core.settings import Colour, KeyProblem, Length, Point, setting
from orndroids.ecology.life import Life
from orndroids.steering.behaviour import AnyBehaviour
from orndroids.steering.overrides import FlightTables, Overrides
from orndroids.tick.context import Relation
from orndroids.tick.targets import Cursor
from orndroids.world.props import PlaceName
from orndroids.world.sight import Senses

BrainOrName = Annotated[Brain | str, AnyOf(Brain, names=True)]


class Traits(FlightTables):
    """The tables that a scene sets for everyone, and that a tribe may change key by key."""

    senses: Senses = Senses()
    cursor: Cursor = Cursor()
    life: Life = Life()


TRAIT_NUMBERS = [
    f"{section}.{key}"
    for section, table in Traits()
    for key, value in table
    if isinstance(value, float) and section != "cursor"
]


class _Identity(VariedSettings):
    name: str | None = setting(None, "Omitted: its number.", min_length=1, max_length=100)
    count: int | None = setting(None, "Omitted: an even share of the rest.", ge=1, le=MAX_ORNS)
    colour: Colour | None = setting(None, 'Such as "#3fa7ff" or "teal". Omitted: the theme\'s.')
    shape: Shape | None = setting(None, "Its body. Omitted: the look's.")
    length: Length = setting(1.2, "Of a body, as drawn.", unit="units", varies=True)
    home: Point = setting((0.0, 0.0, 0.0), 'The place that "home" means.', unit="units")
    spawn: PlaceName | None = setting(
        None, "The place where it starts. Omitted: as the world says."
    )
    relations: dict[str, Relation] = setting(
        {}, "For other tribes, by name: avoid (the default), chase, flee, ignore or join."
    )
    brain: BrainOrName | None = setting(None, "The name of its brain. Omitted: the scene's.")
    steering: tuple[AnyBehaviour, ...] = setting((), "Behaviours on top of the scene's.")


class Tribe(Traits, Overrides, ModelSettings, _Identity):
    """One tribe. It may also have any of the scene's tables from `motion` to `life`."""

    inherited: ClassVar[tuple[str, ...]] = tuple(Traits.model_fields)


def deal(total: int, tribes: Sequence[Tribe]) -> tuple[int, ...]:
    """Each tribe's count. Those without their own share the rest, one Orn at a time."""
    fixed = sum(tribe.count or 0 for tribe in tribes)
    sharing = sum(tribe.count is None for tribe in tribes)
    if not sharing and total < len(tribes):
        raise KeyProblem(("numB",), f"{total} is too few: {len(tribes)} tribes need one Orn each.")
    if not sharing and total != fixed:
        raise KeyProblem(
            ("numB",),
            f"the tribes' own counts add up to {fixed}, not {total}. "
            "Leave out numB, or one tribe's count so that it takes the rest.",
        )
    if total < fixed + sharing and fixed:
        message = (
            f"the tribes' own counts and one Orn for each other need at least {fixed + sharing}."
        )
        raise KeyProblem(("numB",), f"{total} is too few: {message}")
    if total < sharing:
        message = f"{sharing} tribes need {sharing} Orns, and numB is {total}."
        raise KeyProblem(("numTribes",), f"{message} Lower numTribes or raise numB.")
    each, spare = divmod(total - fixed, max(sharing, 1))
    shares = iter([each + (place < spare) for place in range(sharing)])
    return tuple(tribe.count or next(shares) for tribe in tribes)


def scale_counts(counts: Sequence[int], total: int) -> list[int]:
    """Counts of at least 1 that add up to `total`, as nearly in the same ratio as can be."""
    exact = [count * total / sum(counts) for count in counts]
    scaled = [max(int(share), 1) for share in exact]
    while missing := total - sum(scaled):
        step = 1 if missing > 0 else -1
        movable = (index for index, count in enumerate(scaled) if count + step > 0)
        scaled[max(movable, key=lambda index: step * (exact[index] - scaled[index]))] += step
    return scaled
