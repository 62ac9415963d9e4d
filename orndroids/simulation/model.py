"""The compiled model: everything that follows from a scene. It never changes."""

from collections import Counter
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from orndroids.brains.brain import Brain
from orndroids.brains.machine import Machine
from orndroids.brains.runner import BrainRunner, RunnerSettings
from orndroids.brains.state import State
from orndroids.movers import Mover
from orndroids.scene import Scene, Tribe
from orndroids.simulation.trait_table import Tracks, compile_traits
from orndroids.steering import Evade, Flee, Flock, Pursue, Seek
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.visitor import AvoidVisitor
from orndroids.tick.context import Constants
from orndroids.tick.targets import THREAT_REACH
from orndroids.tick.view import VARIABLE
from orndroids.world.scent import ScentGrid
from orndroids.world.space import World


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
