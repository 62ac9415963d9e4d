"""Reading snapshots of format 1, whose columns had only names."""

from typing import Any

import numpy as np

from orndroids.brains.planner import FACTS
from orndroids.brains.runner import REASON
from orndroids.brains.state import TIMER_DRAW
from orndroids.brains.table import PERCEPTS
from orndroids.core.columns import FRAME_COLUMNS, ORIENTATION, Column
from orndroids.core.orientation import banked
from orndroids.sensors.readings import ATE, BORN, ENTERED, HUNGER, HURT, WOUNDS
from orndroids.simulation.model import Model
from orndroids.steering import CircleWander, Patrol, TimedWander, actions, wanders
from orndroids.steering.flock import WANDER
from orndroids.tick.group import COASTING
from orndroids.tick.view import VARIABLE

_UNCHANGED = *FRAME_COLUMNS, ATE, BORN, ENTERED, HUNGER, HURT, REASON, WANDER, WOUNDS
_RENAMED = {
    "luck": TIMER_DRAW,
    "standing": COASTING,
    "intent to eat": actions.EATING,
    "intent to attack": actions.ATTACKING,
    "intent to breed": actions.BREEDING,
    "intent to suffer": actions.DAMAGED,
}


def from_version_1(
    model: Model, stored: dict[str, np.ndarray], now: dict[str, Any]
) -> tuple[dict[Column, np.ndarray], dict[str, Any]]:
    """The declared columns and the global state's plain fields."""
    pairs = [*((column.name, column) for column in _UNCHANGED), *_RENAMED.items()]
    # All uses of a behaviour shared one column, so each gets a copy.
    for behaviour, owner in (each for bound in model.states for each in bound.stack.behaviours):
        if isinstance(behaviour, CircleWander):
            pairs.append(("circle_wander", wanders.CIRCLE_TARGET.of(owner)))
        if isinstance(behaviour, TimedWander):
            pairs.append(("wander decision", wanders.DECISION_DUE.of(owner)))
            pairs.append(("wander course", wanders.COURSE.of(owner)))
        if isinstance(behaviour, Patrol):
            pairs.append((f"visits {hash(behaviour.waypoints):x}", behaviour.visits))
    for name, array in stored.items():
        kind, _, owner = name.partition(" ")
        if kind in ("facts", "percepts"):
            pairs.append((name, (FACTS if kind == "facts" else PERCEPTS).of(owner)))
        if kind == "memory":
            pairs.append((name, Column(f"{VARIABLE.name}/{owner}", array.dtype, array.shape[1:])))
    arrays = {column: stored[name] for name, column in pairs if name in stored}

    top = model.constants.traits.records["motion"]["max_speed"].take(stored["tribe"])
    lean = stored["acceleration"] / top[:, None]
    arrays[ORIENTATION] = banked(stored["heading"], lean, model.scene.world.plane)
    if hand := now.pop("hand"):
        now |= {"cursor": hand[0], "cursor_mode": "threat" if hand[1] else "lure"}
    return arrays, now
