"""A scene worked out for running: everything that follows from it, and nothing that changes."""

from collections import Counter

import numpy as np

from orndroids.brains.brain import Brain
from orndroids.brains.machine import Machine
from orndroids.brains.mind import Mind
from orndroids.brains.state import State
from orndroids.core.orns import Orns
from orndroids.ecology.life import Ecology
from orndroids.kernels.records import tabulate
from orndroids.scene import Scene, Tribe
from orndroids.scene.tribes import Traits
from orndroids.sensors.surroundings import Circumstances, Surroundings
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.goals import Evade, Pursue
from orndroids.steering.rules import Flock
from orndroids.world import World


def brain_of(scene: Scene, tribe: Tribe) -> Brain:
    """A tribe without a brain has one state, in which it flocks, chases and flees."""
    if brain := tribe.brain or scene.brain:
        return scene.library[brain] if isinstance(brain, str) else brain
    steering: list[Behaviour] = [Flock()]
    if "chase" in tribe.relations.values():
        steering.append(Pursue(weight=3))
    if "flee" in tribe.relations.values():
        steering.append(Evade(weight=4))
    return Machine(start="flocking", states={"flocking": State(steering=tuple(steering))})


class Plan:
    """The world, minds and ecology of a scene, bound to some Orns and their circumstances."""

    def __init__(self, scene: Scene, orns: Orns, now: Circumstances) -> None:
        self.scene, tribes, dt = scene, scene.all_tribes, 1 / scene.tick_rate
        self.world = World(scene.world, scene.stage.size, scene.obstacles, dt)
        self._table = tabulate(Traits, [scene.traits_of(tribe) for tribe in tribes])
        self.around = Surroundings(
            *(orns, now, self.world, scene.seed, dt),
            table=self._table.copy(),
            relations=np.array(
                [[a.relations.get(str(b.name), "avoid") for b in tribes] for a in tribes]
            ),
            homes=np.array([tribe.home for tribe in tribes], np.float32),
            lights=scene.lights,
            food=scene.food.sow(self.world, scene.seed),
        )
        self.ecology = Ecology(self.around, scene.food)
        self.minds = self._make_minds()
        self.slots = [slot for mind in self.minds for slot in mind.slots.values()]

        # A state goes by its own name, unless its mind has two of that name.
        names = []
        for mind in self.minds:
            uses = Counter(slot.path[-1] for slot in mind.slots.values())
            paths = (slot.path for slot in mind.slots.values())
            names += [path[-1] if uses[path[-1]] == 1 else ".".join(path) for path in paths]
        self.state_names = tuple(dict.fromkeys(names))
        self.name_of_slot = np.array([self.state_names.index(name) for name in names], np.int32)

    def _make_minds(self) -> list[Mind]:
        """Tribes that think alike share a mind, so that Python is called once for all of them."""
        scene, ways = self.scene, []
        for tribe in scene.all_tribes:
            ways.append((brain_of(scene, tribe), (*scene.steering, *tribe.steering)))
        firsts, minds, slots = [ways.index(way) for way in ways], [], 0
        for first in dict.fromkeys(firsts):
            sharing = tuple(tribe for tribe, like in enumerate(firsts) if like == first)
            minds.append(Mind(self.around, sharing, *ways[first], scene.library, slots))
            slots += len(minds[-1].slots)
        return minds

    def mind_of(self, tribe: int) -> Mind:
        return next(mind for mind in self.minds if tribe in mind.tribes)

    def follow_ramps(self) -> None:
        for ramp in self.scene.ramps:
            section, key = ramp.key.split(".")
            along = min(self.around.time / ramp.seconds, 1)
            final = self._table[section][key]
            self.around.table[section][key] = final * along + ramp.start * (1 - along)
        if self.scene.ramps:
            self.around.neighbours.refresh()
