"""What a tribe can have of its own, and how Orns are dealt among tribes."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import model_serializer

from orndroids.brains.brain import Brain
from orndroids.core.look import Shape
from orndroids.core.orns import MAX_ORNS
from orndroids.core.registry import AnyOf
from orndroids.core.settings import Colour, KeyProblem, Length, Point, Settings, setting
from orndroids.ecology.life import Life
from orndroids.movers import Motion
from orndroids.steering import rules
from orndroids.steering.behaviour import AnyBehaviour
from orndroids.tick.context import Relation
from orndroids.tick.targets import Cursor
from orndroids.world.sight import Senses

BrainOrName = Annotated[Brain | str, AnyOf(Brain, names=True)]


class Traits(Settings):
    """The tables that a scene sets for everyone, and that a tribe may change key by key."""

    motion: Motion = Motion()
    cohesion: rules.Cohesion = rules.Cohesion()
    separation: rules.Separation = rules.Separation()
    alignment: rules.Alignment = rules.Alignment()
    dodge: rules.Dodge = rules.Dodge()
    territory: rules.Territory = rules.Territory()
    cruise: rules.Cruise = rules.Cruise()
    wander: rules.Wander = rules.Wander()
    roving: rules.Roving = rules.Roving()
    boundary: rules.Boundary = rules.Boundary()
    senses: Senses = Senses()
    cursor: Cursor = Cursor()
    life: Life = Life()


class _Identity(Settings):
    name: str | None = setting(None, "Omitted: its number.", min_length=1, max_length=100)
    count: int | None = setting(None, "Omitted: an even share of the rest.", ge=1, le=MAX_ORNS)
    colour: Colour | None = setting(None, 'Such as "#3fa7ff" or "teal". Omitted: the theme\'s.')
    shape: Shape | None = setting(None, "Its body. Omitted: the look's.")
    length: Length = setting(1.2, "Of a body, as drawn.", unit="units")
    home: Point = setting((0.0, 0.0, 0.0), 'The place that "home" means.', unit="units")
    relations: dict[str, Relation] = setting(
        {}, "For other tribes, by name: avoid (the default), chase, flee or ignore."
    )
    brain: BrainOrName | None = setting(None, "The name of its brain. Omitted: the scene's.")
    steering: tuple[AnyBehaviour, ...] = setting((), "Behaviours on top of the scene's.")


class Tribe(Traits, _Identity):
    """One tribe. It may also have any of the scene's tables from `motion` to `life`."""

    def own_traits(self, section: str) -> dict[str, Any]:
        """The keys of one table that this tribe sets for itself."""
        return getattr(self, section).model_dump(exclude_unset=True)

    @model_serializer(mode="wrap")
    def _without_inherited(self, write: Any) -> Any:
        written = {k: v for k, v in write(self).items() if k not in Traits.model_fields}
        return written | {
            name: own for name in Traits.model_fields if (own := self.own_traits(name))
        }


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
