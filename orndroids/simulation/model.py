"""The Model: all that follows from a scene. It never changes; what does is in the Data.

`compile_scene` makes one. A timeline acts only through `model_at`, which gives another.
"""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from orndroids.base import rng
from orndroids.base.distribution import Distribution, limits_of
from orndroids.base.frame import Floats, Stage, TribeStyle
from orndroids.base.settings import (
    MAX_LENGTH,
    MIN_LENGTH,
    Length,
    Settings,
    extra_of,
    normalise_key,
    setting,
)
from orndroids.base.timeline import Timeline, Track
from orndroids.brains.brain import Brain
from orndroids.brains.machine import Machine
from orndroids.brains.state import State
from orndroids.jit import workers
from orndroids.jit.records import tabulate
from orndroids.orns.group import VARIABLE
from orndroids.orns.targets import THREAT_REACH
from orndroids.orns.traits import TraitTable, Varying
from orndroids.scene import Scene, Tribe
from orndroids.scene.timeline import Moment
from orndroids.scene.tribes import TRAIT_NUMBERS, Traits
from orndroids.simulation.runner import BrainRunner, RunnerSettings
from orndroids.steering import Evade, Flee, Flock, Pursue, Seek
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.movers import Mover
from orndroids.steering.visitor import AvoidVisitor
from orndroids.world.scent import ScentGrid
from orndroids.world.space import World


class Source(NamedTuple):
    """A scene as it was given, and what all the models along its timeline share."""

    scene: Scene
    tribes: tuple[TribeStyle, ...]  # All that there will ever be, as a recording needs.
    picture: Timeline  # What frames carry, so that recordings play as they were directed.


class Model:
    """A scene, compiled: its world, its table of traits, its brains and its movers.

    `scene` is the one in force, without its timeline. The `reserved_states` are named whether they
    are used or not. A model `like` this one lends its traits, if their states are the same.
    """

    world: World
    homes: Floats  # (tribes, 3)
    lights: np.ndarray  # rows of x, y, z, brightness and carry
    traits: TraitTable
    movers: dict[int, Mover]  # By their numbers in the traits.

    def __init__(
        self,
        scene: Scene,
        source: Source,
        reserved_states: tuple[str, ...] = (),
        like: "Model | None" = None,
    ) -> None:
        self.scene, self.source = scene, source
        self.schedule = source.scene.schedule
        self.time, self.moment = 0.0, Moment({}, (), ())  # Where in the timeline it stands.
        self.seed, self.dt = scene.seed, 1 / scene.tick_rate

        self.world = World(scene.world, scene.stage, self.dt, growth=scene.growth)
        # numba takes longer to recognise a record or a named tuple than a small flock takes to
        # fly. So the kernels of every tick take plain arrays, such as this for the world.
        self.worlds = np.array([self.world.record])
        self.food = scene.food.sow(self.world, scene.seed)  # (morsels, 3)
        self.scents = ScentGrid(scene.scents, self.world)
        lights = [(*light.position, light.brightness, light.carry) for light in scene.lights]
        self.lights = np.reshape(lights, (-1, 5))

        self.tribe_names = tuple(str(tribe.name) for tribe in scene.all_tribes)
        self.homes = np.array([tribe.home for tribe in scene.all_tribes], np.float32)
        self.sensors = scene.sensor_names()
        self.globals = scene.globals  # As they start.
        self.variables = {
            name: replace(VARIABLE.of(name), initial=float(first))
            for name, first in scene.variables.items()
        }
        self.counts_travel = any(scene.stage.models)  # It paces a body model's clip.

        # The state column numbers `states`. Several of them may have one of the `state_names`.
        self.runners = _make_runners(scene, self.world, self.dt)
        self.deciding_runners = [runner for runner in self.runners if runner.decides]
        self.states = [bound for runner in self.runners for bound in runner.states.values()]
        self.numbering = [(runner.tribes, runner.paths) for runner in self.runners]
        names = _state_names(self.runners)
        self.state_names = tuple(dict.fromkeys([*reserved_states, *names]))
        self.name_of_state = np.array([self.state_names.index(name) for name in names], np.int32)
        self._states_named: dict[str, np.ndarray] = {}

        if like and like.numbering == self.numbering:
            self.traits, self.movers = like.traits, like.movers
        else:
            self.traits, self.movers = _compile_traits(scene, self.runners, self.schedule.traits)
        self.movers_limit_force = all(mover.limits_force for mover in self.movers.values())
        self.walking_movers = tuple(number for number, mover in self.movers.items() if mover.walks)

    @cached_property
    def stage(self) -> Stage:
        """What pictures need. It is made only when a frame asks, since ticks do not use it."""
        stage = self._with_state_colours(self.scene.stage)
        if not self.schedule.cues:
            return stage
        tribes = stage.tribes + self.source.tribes[len(stage.tribes) :]
        return replace(stage, tribes=tribes, timeline=self.source.picture).at(self.time)

    def _with_state_colours(self, stage: Stage) -> Stage:
        if not any(bound.state.colour for bound in self.states):
            return stage
        tribes = list(stage.tribes)
        for runner in self.runners:
            colours = {
                self.state_names[self.name_of_state[number]]: bound.state.colour
                for number, bound in runner.states.items()
            }
            if any(colours.values()):
                for tribe in runner.tribes:
                    tribes[tribe] = replace(tribes[tribe], states=tuple(colours.items()))
        return replace(stage, tribes=tuple(tribes))

    def runner_of(self, tribe: int) -> BrainRunner:
        return next(runner for runner in self.runners if tribe in runner.tribes)

    def states_named(self, name: str) -> np.ndarray:
        """(states + 1,) whether each state has a name. The last, for no state, is False."""
        if name not in self._states_named:
            named = np.array([name in (each, each.rpartition(".")[2]) for each in self.state_names])
            self._states_named[name] = np.append(named.take(self.name_of_state), False)
        return self._states_named[name]


def compile_scene(scene: Scene, time: float = 0.0) -> Model:
    """The model of a scene, as its timeline has it at a time."""
    workers.expect("orndroids.simulation.precompile:compile_start", scene.as_given)
    schedule = scene.schedule
    stage = schedule.plain.stage
    source = Source(scene, stage.tribes, _with_theme_starts(stage, schedule.picture))
    model = Model(schedule.plain, source)

    # Every frame lists all the states and tribes that there will be, so visit each time when
    # some may appear. Models pass their states' names on.
    tribes = stage.tribes
    for later in schedule.times_of_new_names():
        model = model_at(model, later)
        tribes += model.scene.stage.tribes[len(tribes) :]
    model.source = source._replace(tribes=tribes)
    return model_at(model, time)


def model_at(model: Model, time: float) -> Model:
    """The model with its timeline's values for a time. Only what those keys touch is rebuilt.

    It follows from the scene and the time alone, so a snapshot stores nothing of the timeline.
    """
    schedule, before = model.schedule, model.moment
    moment = schedule.moment_at(time)
    if moment == before:
        return model

    if moment.values == before.values:
        new = copy(model)
        if moment.picture != before.picture:
            vars(new).pop("stage", None)
    else:
        scene = Scene.with_changes(schedule.plain, moment.values, names_checked=True)
        like = model if schedule.keeps_traits(before, moment) else None
        new = Model(scene, model.source, model.state_names, like)
    if moment.traits and (moment.traits != before.traits or new.traits is not model.traits):
        new.traits = new.traits.at(time)
    new.time, new.moment = time, moment
    return new


def _with_theme_starts(stage: Stage, picture: Timeline) -> Timeline:
    """The timeline, in which a setting that is left to the theme eases from the theme's value."""
    stage, tracks = replace(stage, timeline=picture), []
    for track in picture.tracks:
        first, *later = track.changes
        if track.first is None and first.over:
            from orndroids.render.renderer import default_of

            first = replace(first, start=default_of(track.key, stage.at(first.at)))
        tracks.append(replace(track, changes=(first, *later)))
    return replace(picture, tracks=tuple(tracks))


# Brains.


def brain_of(scene: Scene, tribe: Tribe) -> Brain:
    """A tribe's brain. One that names none has a single state, which flocks, chases and flees."""
    if brain := tribe.brain or scene.brain:
        return scene.library[brain] if isinstance(brain, str) else brain
    return _plain_brain("chase" in tribe.relations.values(), "flee" in tribe.relations.values())


@cache
def _plain_brain(chases: bool, flees: bool) -> Brain:
    steering: list[Behaviour] = [Flock()]
    if chases:
        steering.append(Pursue(weight=3))
    if flees:
        steering.append(Evade(weight=4))
    return Machine(start="flocking", states={"flocking": State(steering=tuple(steering))})


@lru_cache(maxsize=16)
def _user_steering(reach: float, lure: float, threat: float, scale: float) -> tuple[Behaviour, ...]:
    return (
        Seek(target="lure", weight=lure),
        Flee(target="cursor_threat", within=reach, weight=threat),
        AvoidVisitor(scale=scale),
    )


def _make_runners(scene: Scene, world: World, dt: float) -> list[BrainRunner]:
    """Tribes that think alike share a runner, so that Python is called once for them all."""
    reach = min(max(THREAT_REACH * world.radius, MIN_LENGTH), MAX_LENGTH)
    settings = []
    for tribe in scene.all_tribes:
        cursor = scene.cursor.model_copy(update=tribe.overrides().get("cursor"))
        user = _user_steering(reach, cursor.lure, cursor.threat, scene.look.scale)
        steering = *scene.steering, *tribe.steering
        settings.append(RunnerSettings(brain_of(scene, tribe), steering, user))

    sharing: dict[int, list[int]] = {}  # By the first tribe that has the same settings.
    for tribe_number, each in enumerate(settings):
        sharing.setdefault(settings.index(each), []).append(tribe_number)
    runners, states = [], 0
    for first, tribes in sharing.items():
        runner = BrainRunner(world, dt, tuple(tribes), settings[first], scene.library, states)
        runners.append(runner)
        states += len(runner.states)
    return runners


def _state_names(runners: Sequence[BrainRunner]) -> list[str]:
    """A state goes by its own name, or by its whole path if its runner has two of that name."""
    names = []
    for runner in runners:
        uses = Counter(path[-1] for path in runner.paths)
        names += [path[-1] if uses[path[-1]] == 1 else ".".join(path) for path in runner.paths]
    return names


# Traits.


class _Body(Settings):
    length: Length = setting(1.0, "A tribe's `length`.", varies=True)


class _Record(Traits):
    body: _Body = _Body()


class _Row(NamedTuple):
    """A row of the table of traits."""

    tribe: int
    overrides: dict[str, dict[str, Any]]  # Its state's, by table. A tribe's own row has none.


# The least and the most of each number that may differ from Orn to Orn, by its dotted key.
VARYING = {
    f"{section}.{key}": limits_of(field)
    for section, table in _Record.model_fields.items()
    for key, field in type(table.default).model_fields.items()
    if extra_of(field).get("varies")
}

_BY_SPELLING = {normalise_key(key): key for key in (*TRAIT_NUMBERS, "body.length")}


def trait_key(name: str) -> str | None:
    """The dotted key of a trait in any spelling. A tribe's `length` is "body.length"."""
    spelling = normalise_key(name)
    return "body.length" if spelling.rpartition(".")[2] == "length" else _BY_SPELLING.get(spelling)


def _compile_traits(
    scene: Scene, runners: Sequence[BrainRunner], tracks: Sequence[tuple[Track, int | None]]
) -> tuple[TraitTable, dict[int, Mover]]:
    """The table of the scene's, its tribes' and their states' settings, and the movers in it."""
    tribes = scene.all_tribes
    states = sum(len(runner.states) for runner in runners)
    rows = [_Row(tribe, {}) for tribe in range(len(tribes))]
    row_of_state = np.tile(np.arange(len(tribes), dtype=np.int32)[:, None], states + 1)
    for runner in runners:
        for number, bound in runner.states.items():
            if overrides := bound.state.overrides():
                for tribe in runner.tribes:
                    row_of_state[tribe, number] = len(rows)
                    rows.append(_Row(tribe, overrides))

    settings = []
    for tribe, overrides in rows:
        tables = dict(scene.traits_of(tribes[tribe], overrides))
        body = _Body.model_construct(length=tribes[tribe].length)
        settings.append(_Record.model_construct(**tables, body=body))
    movers: list[Any] = ["force", "constant"]  # `tabulate` adds any others.
    records = tabulate(_Record, settings, movers)

    table = TraitTable(
        records,
        row_of_state if len(rows) > len(tribes) else None,
        {key: _varying(key, scene.seed, rows, settings) for key in VARYING},
        _relations(scene),
        [(track, _rows_changed_by(track, owner, scene, rows)) for track, owner in tracks],
    )
    in_use = records["motion"]["mover"].tolist()
    return table, {number: Mover.parse(movers[number]) for number in in_use}


def _varying(dotted: str, seed: int, rows: list[_Row], settings: list[_Record]) -> Varying:
    section, key = dotted.split(".")
    values = (getattr(getattr(each, section), key) for each in settings)
    return Varying(
        VARYING[dotted],
        rng.key(seed, f"trait {dotted}", 0),
        {row: value for row, value in enumerate(values) if isinstance(value, Distribution)},
        [number for number, row in enumerate(rows) if key in row.overrides.get(section, ())],
    )


def _rows_changed_by(track: Track, owner: int | None, scene: Scene, rows: list[_Row]) -> np.ndarray:
    """A mask of the rows that do not override a track's key. A ramp changes them all.

    `owner` is the tribe whose key it is, or None for the scene's.
    """
    if track.changes[0].is_ramp:
        return np.ones(len(rows), bool)
    section, key = track.key.split(".")
    if owner is None:
        follows = [key not in tribe.overrides().get(section, ()) for tribe in scene.all_tribes]
    else:
        follows = [number == owner for number in range(scene.numTribes)]
    return np.array([follows[tribe] and key not in own.get(section, ()) for tribe, own in rows])


def _relations(scene: Scene) -> np.ndarray:
    """(tribes, tribes). Tribes avoid one another, unless told otherwise, or joined by the other."""
    names = [str(tribe.name) for tribe in scene.all_tribes]
    given = np.zeros((len(names), len(names)), "U6")
    for number, tribe in enumerate(scene.all_tribes):
        given[number] = [tribe.relations.get(name, "") for name in names]
    unspoken = np.where(given.T == "join", "ignore", "avoid")
    relations = np.where(given != "", given, unspoken)
    np.fill_diagonal(relations, "own")
    return relations
