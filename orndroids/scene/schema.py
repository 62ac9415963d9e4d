"""The scene: a complete, frozen description of a simulation."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import ValidationError, field_validator, model_validator

from orndroids.brains.brain import Brain
from orndroids.brains.library import check_brains
from orndroids.brains.machine import ROAM
from orndroids.core.errors import SceneError, suggest
from orndroids.core.frame import Stage, TribeStyle
from orndroids.core.look import Look
from orndroids.core.orns import MAX_ORNS, MAX_TRIBES
from orndroids.core.registry import AnyOf
from orndroids.core.room import Room
from orndroids.core.settings import (
    KeyPath,
    KeyProblem,
    Settings,
    dotted,
    normalise_key,
    problems,
    setting,
)
from orndroids.ecology.food import Food
from orndroids.scene.keys import spelling_in, with_changes
from orndroids.scene.references import check_references
from orndroids.scene.tribes import BrainOrName, Traits, Tribe, deal, scale_counts
from orndroids.sensors.names import SensorNames
from orndroids.steering.behaviour import AnyBehaviour
from orndroids.world.props import Light, Obstacle
from orndroids.world.space import WorldSettings

VERSION = 1
MAX_OBSTACLES = 100
_COUNT_KEY = r"tribes(\.\d+(\.count)?)?"
_TRAIT_NUMBERS = [
    f"{section}.{key}"
    for section, table in Traits()
    for key, value in table
    if isinstance(value, float) and section != "cursor"
]


class Ramp(Settings):
    """Brings one of the tribes' numbers from a starting value to the scene's, at an even rate."""

    key: str = setting(..., 'Such as "alignment.radius".')
    start: float = setting(..., "Its value at time 0.")
    seconds: float = setting(..., "When it reaches the scene's value.", unit="s", gt=0, le=1e9)

    @field_validator("key")
    @classmethod
    def _respell_key(cls, key: str) -> str:
        if (known := spelling_in(dict.fromkeys(_TRAIT_NUMBERS), key)) not in _TRAIT_NUMBERS:
            raise ValueError(f"cannot be ramped. {suggest(key, _TRAIT_NUMBERS)}")
        return known

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        try:
            Traits.model_validate(with_changes({}, {self.key: self.start}))
        except ValidationError as error:
            raise KeyProblem(("start",), problems(error)[0][1]) from None
        return self


class _Basics(Settings):
    numB: int = setting(400, "How many Orns.", ge=1, le=MAX_ORNS)
    numTribes: int = setting(5, "How many tribes they are dealt into.", ge=1, le=MAX_TRIBES)
    seed: int = setting(0, "The same seed gives the same flight.", ge=0)
    tick_rate: float = setting(60.0, "Ticks in a simulated second.", unit="1/s", ge=0.1, le=10_000)
    version: int = setting(VERSION, "Of the scene format.", ge=1)
    world: WorldSettings = WorldSettings()


class Scene(Traits, _Basics):
    """Everything about a simulation but its state. Omitted keys equal the `default` preset's."""

    food: Food = Food()
    look: Look = Look()
    room: Room = Room()
    brain: BrainOrName | None = setting(None, "The name of everyone's brain. Omitted: just flock.")
    steering: tuple[AnyBehaviour, ...] = setting((), "Behaviours that every tribe has.")
    tribes: tuple[Tribe, ...] = setting((), "Tribes with keys of their own.", max_length=MAX_TRIBES)
    brains: dict[str, Annotated[Brain, AnyOf(Brain)]] = setting({}, "By name.", max_length=256)
    obstacles: tuple[Obstacle, ...] = setting((), "Solid shapes.", max_length=MAX_OBSTACLES)
    lights: tuple[Light, ...] = setting((), "For the `light` sensor.", max_length=64)
    ramps: tuple[Ramp, ...] = setting((), "Numbers that change with time.", max_length=64)

    @model_validator(mode="before")
    @classmethod
    def _refuse_newer(cls, given: Any) -> Any:
        """Checked first, since a newer file's unknown keys are not its author's mistakes."""
        for key, value in given.items() if isinstance(given, Mapping) else ():
            number = (
                re.fullmatch(r"\s*\d+\.?\d*\s*", str(value))
                if normalise_key(str(key)) == "version"
                else None
            )
            if number and float(value) > VERSION:
                message = f"this is scene format {value}, and we read up to {VERSION}."
                raise KeyProblem((key,), f"{message} Upgrade Orndroids.")
        return given

    @model_validator(mode="after")
    def _resolve(self) -> Self:
        # Counts that follow from the tribes stay unset, so that they go on following them.
        if self.tribes and "numTribes" not in self.model_fields_set:
            self.__dict__["numTribes"] = len(self.tribes)
        if self.numTribes < len(self.tribes):
            message = f"{len(self.tribes)} tribes are listed, which is more than {self.numTribes}."
            raise KeyProblem(("numTribes",), f"{message} Leave out numTribes, or remove a tribe.")
        own_counts = [tribe.count or 0 for tribe in self.all_tribes]
        if all(own_counts) and "numB" not in self.model_fields_set:
            self.__dict__["numB"] = sum(own_counts)
        if self.numB > MAX_ORNS:
            raise KeyProblem(("tribes",), f"the counts add up to more than {MAX_ORNS:,} Orns.")
        deal(self.numB, self.all_tribes)
        if self.world.size is not None and self.world.neighbours is not None:
            raise KeyProblem(("world", "size"), "neighbours sets the size too. Keep one of them.")
        for place, obstacle in enumerate(self.obstacles):
            if (obstacle.shape, self.world.edges) == ("ground", "wrap"):
                message = "the top of a wrapping world would lead underground. Use a box."
                raise KeyProblem(("obstacles", place, "shape"), message)
        self._check_relations()
        check_brains(self.library, self.brain_keys())
        check_references(self, {"sensor": SensorNames()})
        return self

    def brain_keys(self) -> dict[KeyPath, Brain | str | None]:
        """Every key that holds or names a brain."""
        keys: dict[KeyPath, Brain | str | None] = {("brain",): self.brain}
        keys |= {("tribes", at, "brain"): tribe.brain for at, tribe in enumerate(self.tribes)}
        return keys | {("brains", name): brain for name, brain in self.brains.items()}

    def _check_relations(self) -> None:
        names = [str(tribe.name) for tribe in self.all_tribes]
        for place, tribe in enumerate(self.tribes):
            if names.count(names[place]) > 1:
                raise KeyProblem(("tribes", place, "name"), "another tribe has it. Rename one.")
            others = [name for name in names if name != names[place]]
            for other in tribe.relations.keys() - others:
                message = f"no other tribe has this name. {suggest(other, others)}"
                raise KeyProblem(("tribes", place, "relations", other), message)

    @cached_property
    def all_tribes(self) -> tuple[Tribe, ...]:
        """The listed tribes, then plain ones up to numTribes, all with names."""
        tribes = (*self.tribes, *[Tribe()] * (self.numTribes - len(self.tribes)))
        return tuple(
            tribe.model_copy(update={"name": tribe.name or f"tribe {number}"})
            for number, tribe in enumerate(tribes, 1)
        )

    @property
    def counts(self) -> tuple[int, ...]:
        """How many Orns each tribe starts with."""
        return deal(self.numB, self.all_tribes)

    @property
    def library(self) -> dict[str, Brain]:
        """Every brain that can be named."""
        return {"roam": ROAM, **self.brains}

    def traits_of(self, tribe: Tribe) -> Traits:
        """The scene's tables with the tribe's own keys laid over them."""
        tables = {name: getattr(self, name) for name in Traits.model_fields}
        for name in tribe.model_fields_set & tables.keys():
            tables[name] = tables[name].model_copy(update=tribe.own_traits(name))
        return Traits.model_construct(**tables)

    @cached_property
    def stage(self) -> Stage:
        """What pictures need of it."""
        return Stage(
            tribes=tuple(
                TribeStyle(
                    str(t.name), t.colour, t.shape, t.length, self.traits_of(t).motion.max_speed
                )
                for t in self.all_tribes
            ),
            size=self.world.width(self.numB, self.numTribes),
            edges=self.world.edges,
            plane=self.world.plane,
            obstacles=tuple(obstacle.geometry for obstacle in self.obstacles),
            lights=tuple(light.position for light in self.lights),
            look=self.look,
        )

    def changed(self, changes: Mapping[str, Any]) -> "Scene":
        """A checked copy with new values for some dotted keys, such as "cohesion.weight".

        If every tribe has its own count, a new numB scales them.
        """
        try:
            return Scene.with_changes(self, changes)
        except ValidationError as error:
            lines = (f"{dotted(path)}: {why}" for path, why in problems(error))
            raise SceneError("\n".join(lines)) from None

    @classmethod
    def with_changes(cls, data: Any, changes: Mapping[str, Any]) -> Self:
        """As `changed`, from a scene or a file's tables, but raising ValidationError."""
        others = dict(changes)
        total = others.pop(spelling_in(others, "numB"), None)
        try:
            return cls.model_validate(with_changes(data, changes))
        except ValidationError as error:
            if total is None or any(re.fullmatch(_COUNT_KEY, normalise_key(k)) for k in others):
                raise
            try:
                scene = cls.model_validate(with_changes(data, others))
            except ValidationError:
                raise error from None
            if not all(tribe.count for tribe in scene.all_tribes):
                raise
        total = _Basics.model_validate({"numB": total}).numB
        counts = scale_counts(scene.counts, max(total, scene.numTribes))
        scaled = {f"tribes.{index}.count": count for index, count in enumerate(counts)}
        if "numB" in scene.model_fields_set or total < scene.numTribes:
            scaled["numB"] = total
        return cls.model_validate(with_changes(scene, scaled))
