"""The compiled model: everything that follows from a scene. It never changes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from orndroids.base import rng
from orndroids.base.distribution import Distribution, limits_of
from orndroids.base.frame import Stage
from orndroids.base.settings import Length, Settings, extra_of, normalise_key, setting
from orndroids.base.timeline import Timeline, Track
from orndroids.brains.brain import Brain
from orndroids.brains.machine import Machine
from orndroids.brains.state import State
from orndroids.jit.records import tabulate
from orndroids.orns.data import Constants
from orndroids.orns.group import VARIABLE
from orndroids.orns.targets import THREAT_REACH
from orndroids.orns.traits import TraitTable, Varying
from orndroids.scene import Scene, Tribe
from orndroids.scene.tribes import TRAIT_NUMBERS, Traits
from orndroids.simulation.runner import BrainRunner, RunnerSettings
from orndroids.steering import Evade, Flee, Flock, Pursue, Seek
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.movers import Mover
from orndroids.steering.visitor import AvoidVisitor
from orndroids.world.scent import ScentGrid
from orndroids.world.space import World

# Compiling a scene's, its tribes' and their states' settings into one table of traits.


Tracks = Sequence[tuple[Track, int | None]]  # Each with its tribe, or None for the scene's key.


class _Body(Settings):
    length: Length = setting(1.0, "A tribe's `length`.", varies=True)


class _Record(Traits):
    body: _Body = _Body()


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


def compile_traits(
    scene: Scene, world: World, runners: Sequence[BrainRunner], movers: list[Any], tracks: Tracks
) -> TraitTable:
    """`movers` gets those that the records number."""
    tribes = scene.all_tribes
    states = sum(len(runner.states) for runner in runners)
    row_of_state = np.tile(np.arange(len(tribes), dtype=np.int32)[:, None], states + 1)
    rows: list[tuple[int, dict[str, dict[str, Any]]]] = [
        (tribe, {}) for tribe in range(len(tribes))
    ]
    for runner in runners:
        for number, bound in runner.states.items():
            for tribe in runner.tribes if (overrides := bound.state.overrides()) else ():
                row_of_state[tribe, number] = len(rows)
                rows.append((tribe, overrides))

    settings = [
        _Record.model_construct(
            **dict(scene.traits_of(tribes[tribe], overrides)),
            body=_Body.model_construct(length=tribes[tribe].length),
        )
        for tribe, overrides in rows
    ]
    varying = {}
    for dotted, limits in VARYING.items():
        section, key = dotted.split(".")
        values = (getattr(getattr(each, section), key) for each in settings)
        varying[dotted] = Varying(
            limits,
            rng.key(scene.seed, f"trait {dotted}", 0),
            {row: value for row, value in enumerate(values) if isinstance(value, Distribution)},
            [row for row, (_, overrides) in enumerate(rows) if key in overrides.get(section, ())],
        )
    records, by_state = tabulate(_Record, settings, movers), len(rows) > len(tribes)
    masked = [(track, _changed_by(track, tribe, scene, rows)) for track, tribe in tracks]
    return TraitTable(
        records, row_of_state if by_state else None, varying, _relations(scene), world, masked
    )


def _changed_by(
    track: Track, owner: int | None, scene: Scene, rows: list[tuple[int, dict[str, Any]]]
) -> np.ndarray:
    """A mask of the rows that do not override a track's key. A ramp changes them all."""
    if track.changes[0].is_ramp:
        return np.ones(len(rows), bool)
    section, key = track.key.split(".")
    tribes = [
        key not in tribe.overrides().get(section, ()) if owner is None else number == owner
        for number, tribe in enumerate(scene.all_tribes)
    ]
    return np.array([tribes[tribe] and key not in state.get(section, ()) for tribe, state in rows])


def _relations(scene: Scene) -> np.ndarray:
    """Tribes avoid one another, unless told otherwise, or joined by the other."""
    tribes = scene.all_tribes
    given = np.array([[a.relations.get(str(b.name), "") for b in tribes] for a in tribes], "U6")
    relations = np.where(given != "", given, np.where(given.T == "join", "ignore", "avoid"))
    np.fill_diagonal(relations, "own")
    return relations


def brain_of(scene: Scene, tribe: Tribe) -> Brain:
    """A tribe without a brain has one state, in which it flocks, chases and flees."""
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


class Model:
    """A scene's constants, brain runners and movers.

    `states` are named whether used or not. A model `like` it, with the same traits, saves work.
    """

    constants: Constants
    movers: dict[int, Mover]

    def __init__(
        self,
        scene: Scene,
        tracks: Tracks = (),
        states: tuple[str, ...] = (),
        like: "Model | None" = None,
    ) -> None:
        self.scene, tribes, dt = scene, scene.all_tribes, 1 / scene.tick_rate
        world = World(scene.world, scene.stage, dt, growth=scene.growth)
        self.runners = self._make_runners(world, dt)
        self.states = [bound for runner in self.runners for bound in runner.states.values()]

        # A state goes by its own name, unless its runner has two of that name.
        names = []
        for runner in self.runners:
            paths = [bound.path for bound in runner.states.values()]
            uses = Counter(path[-1] for path in paths)
            names += [path[-1] if uses[path[-1]] == 1 else ".".join(path) for path in paths]
        self.state_names = tuple(dict.fromkeys([*states, *names]))
        self.name_of_state = np.array([self.state_names.index(name) for name in names], np.int32)

        self.numbering = [(r.tribes, [s.path for s in r.states.values()]) for r in self.runners]
        if like and like.numbering == self.numbering:
            traits, self.movers = like.constants.traits.within(world), like.movers
        else:
            movers: list[Any] = ["force", "constant"]
            traits = compile_traits(scene, world, self.runners, movers, tracks)
            numbers = traits.records["motion"]["mover"].tolist()
            self.movers = {number: Mover.parse(movers[number]) for number in numbers}
        self.movers_limit_force = all(mover.limits_force for mover in self.movers.values())
        self.constants = Constants(
            world,
            scene.seed,
            dt,
            traits,
            tribe_names=tuple(str(tribe.name) for tribe in tribes),
            state_names=self.state_names,
            name_of_state=self.name_of_state,
            homes=np.array([tribe.home for tribe in tribes], np.float32),
            lights=np.reshape(
                [(*a.position, a.brightness, a.carry) for a in scene.lights], (-1, 5)
            ),
            food=scene.food.sow(world, scene.seed),
            walking_movers=tuple(n for n, mover in self.movers.items() if mover.walks),
            scents=ScentGrid(scene.scents, world),
            variables={
                name: replace(VARIABLE.of(name), initial=first)
                for name, first in scene.variables.items()
            },
            globals=scene.globals,
            sensors=scene.sensor_names(),
        )

    def _make_runners(self, world: World, dt: float) -> list[BrainRunner]:
        """Tribes that think alike share a runner, so that Python is called once for them all."""
        scene, reach = self.scene, min(max(THREAT_REACH * world.radius, 1e-4), 1e6)
        setups = []
        for tribe in scene.all_tribes:
            cursor = scene.cursor.model_copy(update=tribe.overrides().get("cursor"))
            always = _user_steering(reach, cursor.lure, cursor.threat, scene.look.scale)
            steering = *scene.steering, *tribe.steering
            setups.append(RunnerSettings(brain_of(scene, tribe), steering, always))
        firsts, runners, states = [setups.index(setup) for setup in setups], [], 0
        for first in dict.fromkeys(firsts):
            sharing = tuple(tribe for tribe, like in enumerate(firsts) if like == first)
            runners.append(BrainRunner(world, dt, sharing, setups[first], scene.library, states))
            states += len(runners[-1].states)
        return runners

    def runner_of(self, tribe: int) -> BrainRunner:
        return next(runner for runner in self.runners if tribe in runner.tribes)


# A scene's timeline at work: the model, the stage and the caption at any time.


class Director:
    """All that it gives follows from the scene and the time, so a snapshot needs nothing of it."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.schedule = scene, (schedule := scene.schedule)
        self._model = Model(schedule.plain, schedule.traits)
        self._values: dict[str, Any] = {}
        # Every frame lists all the states and tribes that there will be, as a recording needs.
        self._states, self._tribes = self._model.state_names, schedule.plain.stage.tribes
        for track in schedule.others:
            for change in track.changes if "brain" in track.key or track.key == "numTribes" else ():
                model = self.model_at(change.at + change.over * (track.key == "numTribes"))
                self._states = model.state_names
                self._tribes += model.scene.stage.tribes[len(self._tribes) :]
        if self._values:
            self._model, self._values = Model(schedule.plain, schedule.traits, self._states), {}
        self._timeline = _with_starts(replace(schedule.plain.stage, timeline=schedule.picture))

    def model_at(self, time: float) -> Model:
        """It is the same object until a key changes that is neither a trait nor of the picture."""
        if (values := self.schedule.values_at(time)) != self._values:
            scene = Scene.with_changes(self.schedule.plain, values, names_checked=True)
            moved = (k for k in values | self._values if values.get(k) != self._values.get(k))
            like = self._model if self.schedule.leaving_traits.issuperset(moved) else None
            self._model = Model(scene, self.schedule.traits, self._states, like)
            self._values = values
        return self._model

    def stage_at(self, time: float) -> Stage:
        stage = self.model_at(time).scene.stage
        if not self.schedule.cues:
            return stage
        tribes = stage.tribes + self._tribes[len(stage.tribes) :]
        return replace(stage, tribes=tribes, timeline=self._timeline).at(time)


def _with_starts(stage: Stage) -> Timeline:
    """The stage's timeline, in which a setting that is left to the theme eases from the theme's."""

    def started(track: Track) -> Track:
        if track.first is not None or not (change := track.changes[0]).over:
            return track
        from orndroids.render.defaults import default_of

        start = default_of(track.key, stage.at(change.at))
        return replace(track, changes=(replace(change, start=start), *track.changes[1:]))

    return replace(stage.timeline, tracks=tuple(map(started, stage.timeline.tracks)))
