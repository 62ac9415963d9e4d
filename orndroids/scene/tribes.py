"""What a tribe can have of its own."""

from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator

from orndroids.base.distribution import VariedSettings
from orndroids.base.look import BodyModelSettings, Shape
from orndroids.base.registry import AnyOf
from orndroids.base.settings import Colour, Length, Point, Reference, setting
from orndroids.brains.brain import Brain
from orndroids.brains.ecology import Life
from orndroids.orns.sight import Senses
from orndroids.orns.table import MAX_ORNS
from orndroids.orns.targets import Cursor
from orndroids.steering.behaviour import AnyBehaviour
from orndroids.steering.overrides import FlightTables, Overrides

BrainOrName = Annotated[Brain | str, AnyOf(Brain, names=True)]
Relation = Literal["avoid", "chase", "flee", "ignore", "join"]


class _Start(Reference):
    role = "place/start"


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
    name: str | None = setting(
        None, 'What other keys call it. Omitted: "tribe N".', min_length=1, max_length=100
    )
    count: int | None = setting(
        None, "How many Orns. Omitted: an even share of the rest.", ge=0, le=MAX_ORNS
    )
    colour: Colour | None = setting(None, 'Such as "#3fa7ff" or "teal". Omitted: the theme\'s.')
    shape: Shape | None = setting(None, "Its body. Omitted: the look's.")
    length: Length = setting(1.2, "The length of a body, as drawn.", unit="units", varies=True)
    home: Point = setting((0.0, 0.0, 0.0), 'The place that "home" means.', unit="units")
    spawn: Annotated[str, AfterValidator(lambda name: _Start(name))] | None = setting(
        None, "The place or formation where it starts. Omitted: as the world says."
    )
    relations: dict[str, Relation] = setting(
        {}, "For other tribes, by name: avoid (the default), chase, flee, ignore or join."
    )
    brain: BrainOrName | None = setting(None, "The name of its brain. Omitted: the scene's.")
    steering: tuple[AnyBehaviour, ...] = setting((), "Behaviours on top of the scene's.")


class Tribe(Traits, Overrides, BodyModelSettings, _Identity):
    """One tribe. It may also have any of the scene's tables from `motion` to `life`.

    Its keys are those of an entry of `[[tribes]]` in a scene file. What it omits is the scene's.

    Examples
    --------
    >>> gulls = Tribe(name="gulls", count=40, colour="teal", cohesion={"weight": 2})
    >>> Scene(tribes=[gulls, Tribe(count=5)]).numB
    45
    """

    inherited: ClassVar[tuple[str, ...]] = tuple(Traits.model_fields)
