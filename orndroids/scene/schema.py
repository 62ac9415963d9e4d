"""The scene: a complete, frozen description of a simulation."""

import keyword
import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from orndroids.base.distribution import Varied, largest
from orndroids.base.errors import SceneError, suggest
from orndroids.base.frame import Stage, TribeStyle
from orndroids.base.look import COLOURINGS, BodyModelSettings, Look, Room
from orndroids.base.registry import AnyOf
from orndroids.base.settings import (
    KeyPath,
    KeyProblem,
    Settings,
    dotted,
    normalise_key,
    problems,
    refuse_newer,
    setting,
)
from orndroids.brains.brain import Brain, check_brains
from orndroids.brains.ecology import Food
from orndroids.brains.machine import ROAM
from orndroids.brains.state import State
from orndroids.flock.tribes import deal, scale_counts
from orndroids.orns.requests import VITALS
from orndroids.orns.table import MAX_ORNS, MAX_TRIBES
from orndroids.orns.targets import FINDERS, VISITOR
from orndroids.scene.growth import MAX_GROWTH, grown_tables, usual_growth
from orndroids.scene.keys import check_references, spelling_in, with_changes
from orndroids.scene.timeline import MAX_CUES, Cue, Ramp, Schedule
from orndroids.scene.tribes import TRAIT_NUMBERS, BrainOrName, Traits, Tribe
from orndroids.senses.captions import Caption
from orndroids.senses.expressions import Condition, read_expression
from orndroids.senses.measures import free_name
from orndroids.senses.sensors import AnySensor, SensorNames
from orndroids.steering.behaviour import AnyBehaviour
from orndroids.world.formations import Formation
from orndroids.world.light import Light
from orndroids.world.obstacles import Obstacle, check_triangles, obstacle_volumes
from orndroids.world.places import Place
from orndroids.world.scent import Scent
from orndroids.world.space import WorldSettings

VERSION = 3
MAX_OBSTACLES = 100
_NAMES_CHECKED = "names checked"
_COUNT_KEY = r"tribes(\.\d+(\.count)?)?"
_BINDABLE_KEY = re.compile(r"[a-gi-z0-9]|f[1-9]|f10|enter|space|up|down|left|right")


def _sensor_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w{0,59}", name, re.ASCII) or keyword.iskeyword(name.lower()):
        raise ValueError("conditions cannot read this name. Use one word, such as pollen_load.")
    return name


def _key_name(name: str) -> str:
    name = name.strip().lower()
    if not _BINDABLE_KEY.fullmatch(name):
        raise ValueError(
            "this key cannot be bound. Use a letter other than H, a digit, F1 to F10, "
            "enter, space, up, down, left or right."
        )
    return name


SensorName = Annotated[str, AfterValidator(_sensor_name)]
MeasureName = Annotated[SensorName, AfterValidator(free_name)]
KeyName = Annotated[str, AfterValidator(_key_name)]


class _Basics(Settings):
    numB: int = setting(400, "How many Orns.", ge=0, le=MAX_ORNS)
    numTribes: int = setting(5, "How many tribes they are dealt into.", ge=1, le=MAX_TRIBES)
    seed: int = setting(0, "The same seed gives the same flight.", ge=0)
    tick_rate: float = setting(60.0, "Ticks in a simulated second.", unit="1/s", ge=0.1, le=10_000)
    growth: float = setting(
        1.0,
        "Enlarges the flight, to keep large tribes lively. Omitted: it follows the counts in a "
        "plain flock, and is 1 in any other.",
        ge=1,
        le=MAX_GROWTH,
        slider=(1, 7),
    )
    version: int = setting(VERSION, "The version of the scene format.", ge=1)
    world: WorldSettings = WorldSettings()


class Scene(Traits, _Basics):
    """Everything about a simulation but its state. Omitted keys equal the `default` preset's.

    Its keyword arguments are the keys of a scene file, with dicts for tables and lists for lists.
    A scene is frozen: `changed` makes another.

    Examples
    --------
    >>> scene = Scene(numB=25, numTribes=3, cohesion={"weight": 2}, world={"plane": "xz"})
    >>> scene.counts, scene.cohesion.weight
    ((9, 8, 8), 2.0)
    """

    food: Food = Food()
    look: Look = Look()
    room: Room = Room()
    brain: BrainOrName | None = setting(None, "The name of everyone's brain. Omitted: just flock.")
    steering: tuple[AnyBehaviour, ...] = setting((), "Behaviours that every tribe has.")
    tribes: tuple[Tribe, ...] = setting((), "Tribes with keys of their own.", max_length=MAX_TRIBES)
    brains: dict[str, Annotated[Brain, AnyOf(Brain)]] = setting({}, "By name.", max_length=256)
    obstacles: tuple[Obstacle, ...] = setting((), "Things in the way.", max_length=MAX_OBSTACLES)
    lights: tuple[Light, ...] = setting((), "What the `light` sensor sees.", max_length=64)
    places: dict[str, Place] = setting({}, "Zones, by name.", max_length=MAX_OBSTACLES)
    formations: dict[str, Formation] = setting({}, "Figures for `form`.", max_length=64)
    variables: dict[SensorName, Varied] = setting(
        {}, "A number for each Orn, by name, with its first value or a distribution.", max_length=64
    )
    globals: dict[SensorName, float] = setting(
        {}, "A number for the whole scene, by name, with its first value.", max_length=256
    )
    measures: dict[MeasureName, Condition] = setting(
        {},
        'Expressions to plot and record, by name: { sick = "count(is_sick)" }. One that differs '
        "from Orn to Orn gives its mean.",
        max_length=32,
    )
    scents: dict[SensorName, Scent] = setting({}, "Up to 4 scents, by name.", max_length=4)
    sensors: dict[SensorName, AnySensor] = setting(
        {}, "Sensors with settings, each under a name of its own.", max_length=256
    )
    keys: dict[KeyName, str] = setting({}, 'The event that each key sends: { c = "clap" }.')
    captions: tuple[Caption, ...] = setting((), "Lines of text over the picture.", max_length=32)
    ramps: tuple[Ramp, ...] = setting((), "Keys that ease in at the start.", max_length=64)
    timeline: tuple[Cue, ...] = setting((), "What happens when.", max_length=MAX_CUES)

    @model_validator(mode="before")
    @classmethod
    def _refuse_newer(cls, given: Any) -> Any:
        refuse_newer(given, "scene", VERSION)
        return given

    @field_validator("look")
    @classmethod
    def _read_glow(cls, look: Look) -> Look:
        if not isinstance(look.glow, str):
            return look
        try:
            return look.model_copy(update={"glow": read_expression(look.glow)})
        except ValueError as error:
            raise KeyProblem(("glow",), str(error)) from None

    @model_validator(mode="after")
    def _resolve(self, info: ValidationInfo) -> Self:
        """Work out the keys that follow from others, and check the keys against each other.

        Those are put in `__dict__` and stay unset, so that a changed copy works them out again.
        """
        self._fill_in_counts()
        if "growth" not in self.model_fields_set:
            self.__dict__["growth"] = usual_growth(self)
        self.__dict__.update(grown_tables(self))
        self._check_world()
        if info.context == _NAMES_CHECKED:
            return self
        check_triangles(self.obstacles)
        self._check_relations()
        check_brains(self.library, self.brain_keys())
        self._check_names()
        if self.timeline:
            self.__dict__["schedule"] = Schedule(self)
        return self

    def _fill_in_counts(self) -> None:
        if self.tribes and "numTribes" not in self.model_fields_set:
            self.__dict__["numTribes"] = len(self.tribes)
        if self.numTribes < len(self.tribes):
            message = f"{len(self.tribes)} tribes are listed, which is more than {self.numTribes}."
            raise KeyProblem(("numTribes",), f"{message} Leave out numTribes, or remove a tribe.")
        own_counts = [tribe.count for tribe in self.all_tribes]
        if self.counts_are_own and "numB" not in self.model_fields_set:
            self.__dict__["numB"] = sum(filter(None, own_counts))
        if self.numB > MAX_ORNS:
            raise KeyProblem(("tribes",), f"the counts add up to more than {MAX_ORNS:,} Orns.")
        deal(self.numB, own_counts)  # It refuses counts that do not add up.

    def _check_world(self) -> None:
        if self.world.size is not None and self.world.neighbours is not None:
            raise KeyProblem(("world", "size"), "neighbours sets the size too. Keep one of them.")
        for index, obstacle in enumerate(self.obstacles):
            if obstacle.shape == "ground" and self.world.edges == "wrap":
                message = "the top of a wrapping world would lead underground. Use a box."
                raise KeyProblem(("obstacles", index, "shape"), message)

    def _check_names(self) -> None:
        """Each name means one thing, and each that is used means something."""
        tribes, sensors = [str(tribe.name) for tribe in self.all_tribes], self.sensor_names()
        targets = {*tribes, *FINDERS, "anything", "ground", "obstacles"}
        for name in self.places:
            if name in targets:
                message = "this name already means a target. Choose another."
                raise KeyProblem(("places", name), message)
        tables = "variables", "globals", "scents", "sensors"
        own_sensors = [(table, name) for table in tables for name in getattr(self, table)]
        if own_sensors:
            uses = Counter(normalise_key(name) for name, _, _ in sensors.entries())
            for table, name in own_sensors:
                if uses[normalise_key(name)] > 1 or normalise_key(name) in ("true", "false"):
                    raise KeyProblem((table, name), "another sensor has this name. Choose another.")
        known = {
            "sensor": lambda: sensors,
            "colouring": lambda: [*COLOURINGS, *sensors, *TRAIT_NUMBERS, "length", "body.length"],
            "target": lambda: [*FINDERS, *self.places, *tribes, VISITOR],
            "variable": lambda: [*self.variables, *self.globals, *VITALS],
            "variable of an Orn": lambda: [*self.variables, *VITALS],
            "tribe": lambda: tribes,
            "place": self.places.keys,
            "formation": self.formations.keys,
            "place/start": lambda: [*self.places, *self.formations],
            "scent": self.scents.keys,
        }
        check_references(self, known)

    def sensor_names(self) -> SensorNames:
        """Every sensor that its expressions may name."""
        tribes = [str(tribe.name) for tribe in self.all_tribes]
        brains = [brain for brain in self.brain_keys().values() if isinstance(brain, Brain)]
        states = [name for brain in (*brains, ROAM) for name in brain.states]
        named = self.variables, self.globals, self.scents, self.places
        return SensorNames(self.sensors, *named, tribes, [*states, "flocking"])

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

    @cached_property
    def schedule(self) -> Schedule:
        """Its timeline and ramps, as tracks."""
        return Schedule(self)

    @property
    def counts(self) -> tuple[int, ...]:
        """How many Orns each tribe starts with.

        Examples
        --------
        >>> Scene(numB=25, numTribes=3).counts
        (9, 8, 8)
        """
        return deal(self.numB, [tribe.count for tribe in self.all_tribes])

    @property
    def counts_are_own(self) -> bool:
        """Whether every tribe has a count of its own, so that numB follows from them."""
        return all(tribe.count is not None for tribe in self.all_tribes)

    @property
    def library(self) -> dict[str, Brain]:
        """Every brain that can be named."""
        return {"roam": ROAM, **self.brains}

    def traits_of(self, tribe: Tribe, state: Mapping[str, Mapping[str, Any]] = {}) -> Traits:
        """The scene's tables with the tribe's own keys laid over them, and then a state's."""
        tables = {name: getattr(self, name) for name in Traits.model_fields}
        for name, keys in (*tribe.overrides().items(), *state.items()):
            tables[name] = tables[name].model_copy(update=keys)
        return Traits.model_construct(**tables)

    def states_of(self, tribe: Tribe) -> list[State]:
        """Those of the tribe's brain and its inner brains."""
        chosen = tribe.brain or self.brain
        if not chosen:
            return []
        brains = [self.library[chosen] if isinstance(chosen, str) else chosen]
        for brain in brains:  # The list grows as inner brains are found.
            brains += [self.library[name] for name in brain.inner_brains()]
        return [state for brain in brains for state in brain.states.values()]

    def _style(self, tribe: Tribe) -> TribeStyle:
        speeds = [
            state.overrides().get("motion", {}).get("max_speed", 0)
            for state in self.states_of(tribe)
        ]
        top = max(map(largest, [self.traits_of(tribe).motion.max_speed, *speeds]))
        keys = tribe.model_keys()
        body = BodyModelSettings(**keys) if keys else None
        name, length = str(tribe.name), float(tribe.length)
        radius = float(self.traits_of(tribe).motion.radius)
        return TribeStyle(name, tribe.colour, tribe.shape, length, top, body, radius=radius)

    def _world_size(self) -> float:
        """A world that is given no size grows to hold the formations and the solid bodies."""
        world = self.world
        sizes = [world.width(self.numB, self.numTribes)]
        if world.size is None and world.neighbours is None:
            sizes += [each.world_size(self.numB, world.plane) for each in self.formations.values()]
            sizes.append(self._size_for_bodies())
        return max(sizes)

    def _size_for_bodies(self) -> float:
        """The width of a ball, or a disc, that the solid bodies fill a quarter of."""
        power, bulk = (3 if self.world.plane == "none" else 2), 0.0
        for tribe, count in zip(self.all_tribes, self.counts, strict=True):
            motions = [state.overrides().get("motion", {}) for state in self.states_of(tribe)]
            radii = [self.traits_of(tribe).motion.radius, *(m.get("radius", 0) for m in motions)]
            bulk += count * max(map(largest, radii)) ** power
        return 2 * (4 * bulk) ** (1 / power)

    @cached_property
    def stage(self) -> Stage:
        """What drawing needs of it: the world, the tribes' styles, the scenery and the look."""
        plane = self.world.plane
        return Stage(
            tribes=tuple(map(self._style, self.all_tribes)),
            size=self._world_size(),
            edges=self.world.edges,
            plane=plane,
            obstacles=obstacle_volumes(self.obstacles, plane, self.world.edges == "wrap"),
            lights=tuple(light.position for light in self.lights),
            look=self.look,
            places=tuple(place.volume(plane, name) for name, place in self.places.items()),
            scents=tuple((name, scent.colour) for name, scent in self.scents.items()),
        )

    def as_given(self) -> dict[str, Any]:
        """The keys that were given, as plain values. `Scene(**keys)` is this very scene again.

        A full `model_dump` is not, since it fixes the keys that follow from others.
        """
        return self.model_dump(mode="json", exclude_unset=True)

    def changed(self, changes: Mapping[str, Any]) -> "Scene":
        """A checked copy with some new values.

        Parameters
        ----------
        changes
            New values by dotted key, such as "cohesion.weight" or "tribes.0.count". If every tribe
            has its own count, a new numB scales them.

        Returns
        -------
        The new scene. A wrong key or value raises SceneError.

        Examples
        --------
        >>> Scene().changed({"numB": 50, "cohesion.weight": 2}).cohesion.weight
        2.0
        """
        try:
            return Scene.with_changes(self, changes)
        except ValidationError as error:
            lines = (f"{dotted(path)}: {why}" for path, why in problems(error))
            raise SceneError("\n".join(lines)) from None

    @classmethod
    def with_changes(
        cls, data: Any, changes: Mapping[str, Any], names_checked: bool = False
    ) -> Self:
        """A scene from another, or from a file's tables, with changes. It raises ValidationError.

        `names_checked` skips the slow checks, for a timeline's values, which were tried already.
        """
        validate = partial(cls.model_validate, context=_NAMES_CHECKED if names_checked else None)
        others = dict(changes)
        total = others.pop(spelling_in(others, "numB"), None)
        try:
            return validate(with_changes(data, changes))
        except ValidationError as error:
            # A new numB does not fit tribes that all have their own counts. Those are scaled.
            sets_counts = any(re.fullmatch(_COUNT_KEY, normalise_key(key)) for key in others)
            if total is None or sets_counts:
                raise
            try:
                scene = validate(with_changes(data, others))
            except ValidationError:
                raise error from None
            if not scene.counts_are_own:
                raise
        return validate(with_changes(scene, _scaled_counts(scene, total)))


def _scaled_counts(scene: Scene, given_total: Any) -> dict[str, int]:
    """The changes that share a new numB among the tribes in their present proportions."""
    total = _Basics.model_validate({"numB": given_total}).numB
    shares = scene.counts if scene.numB else [1] * scene.numTribes
    least = sum(share > 0 for share in shares)
    counts = scale_counts(shares, max(total, least))
    changes = {f"tribes.{index}.count": count for index, count in enumerate(counts)}
    if "numB" in scene.model_fields_set or total < least:
        changes["numB"] = total
    return changes
