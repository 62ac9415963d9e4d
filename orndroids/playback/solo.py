"""A scene in which one rule alone steers."""

import re
from typing import Any

from orndroids.brains.brain import Brain
from orndroids.brains.machine import Machine
from orndroids.brains.state import State
from orndroids.core.settings import normalise_key
from orndroids.scene import Scene
from orndroids.steering import Flock

KEPT = ("cruise", "boundary")  # Without them, Orns would come to rest or press against the edge.


def soloed(scene: Scene, rule: str) -> Scene:
    """The scene with that rule switched on, and in the place of all steering in every state."""
    steering = (Flock.model_validate({"rules": (rule, *KEPT)}),)

    def alone(brain: Any) -> Any:
        if not isinstance(brain, Brain):
            return brain
        states = {n: s.model_copy(update={"steering": steering}) for n, s in brain.states.items()}
        return brain.model_copy(update={"states": states})

    plain = Machine(start="flocking", states={"flocking": State()})
    tribes = [
        tribe.model_copy(update={"steering": (), "brain": alone(tribe.brain)})
        for tribe in scene.tribes
    ]
    replaced = re.compile(rf"(tribes\.[^.]+\.)?(steering|brains?|{rule}\.enabled)(\.|$)")
    timeline = [
        cue.model_copy(
            update={
                "set": {k: v for k, v in cue.set.items() if not replaced.match(normalise_key(k))}
            }
        )
        for cue in scene.timeline
    ]
    return scene.changed(
        {
            f"{rule}.enabled": True,
            "growth": scene.growth,  # Omitted, it would fall to 1 beside a brain.
            "steering": (),
            "brain": alone(scene.brain or plain),
            "brains": {name: alone(brain) for name, brain in scene.library.items()},
            "tribes": tribes,
            "timeline": timeline,
        }
    )
