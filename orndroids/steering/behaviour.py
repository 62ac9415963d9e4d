"""The contract of a behaviour, and the stacking of several within a force budget."""

from collections.abc import Iterable
from itertools import groupby
from typing import Annotated, Any

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.frame import Floats
from orndroids.core.registry import AnyOf, Registered
from orndroids.core.settings import setting
from orndroids.kernels import moving
from orndroids.kernels.flocking import RULES
from orndroids.kernels.threads import share
from orndroids.steering.group import Group

MAX_WEIGHT = 1e4


class Behaviour(Registered):
    """A way to steer. Subclass it, declare any settings as annotated fields, and write `force`."""

    weight: float = setting(1.0, "Multiplies its force.", ge=0, le=MAX_WEIGHT)
    priority: int = setting(
        0, "Higher priorities spend the force budget first. Equals add up.", ge=-100, le=100
    )

    def force(self, group: Group) -> np.ndarray:
        """An (n, 3) acceleration in units/s², before `weight`."""
        raise InputError(f"The behaviour {type(self).__name__} needs a force(self, group) method.")

    def parts(self, group: Group, force: Floats) -> dict[str, Floats]:
        """The watched Orn's `force`, split into what the inspector should label."""
        return {self.kind.replace("_", " "): force}

    @classmethod
    def shorthands(cls) -> dict[str, dict[str, Any]]:
        return {rule: {"kind": "flock", "rules": [rule]} for rule in RULES}


AnyBehaviour = Annotated[Behaviour, AnyOf(Behaviour)]


def blank_forces(group: Group) -> Floats:
    """Room for a kernel's result."""
    return np.empty((len(group), 3), np.float32)


def _force_of(behaviour: Behaviour, group: Group) -> Floats:
    force = behaviour.force(group)
    if behaviour.is_built_in():
        return force
    name = type(behaviour).__name__
    if np.shape(force) != (len(group), 3):
        got = "None" if force is None else f"shape {np.shape(force)}"
        raise InputError(f"The behaviour {name} returned {got}; it must be ({len(group)}, 3).")
    if not (np.abs(force) < 1e12).all():
        raise InputError(
            f"The behaviour {name} returned NaN or an infinite force at {group.time:.2f} s. "
            "Look for a division by a zero length."
        )
    return np.array(force, np.float32, order="C")


class Stack:
    """Behaviours that act together."""

    def __init__(self, behaviours: Iterable[Behaviour]) -> None:
        self.behaviours = sorted(behaviours, key=lambda each: -each.priority)
        self._tiers = [list(tier) for _, tier in groupby(self.behaviours, lambda b: b.priority)]

    def steer(self, group: Group, forces: Floats | None, trace: dict[str, Floats]) -> Floats:
        """Add the group's forces to its rows of `forces`, which None stands for while all zero.

        If the watched Orn is in the group, `trace` gets each force as it was really applied.
        """
        around, orns = group.around, group.orns
        watched: list[int] = []
        if around.watched_row >= 0:
            watched = np.flatnonzero(group.rows == around.watched_row).tolist()
        used = None
        for tier in self._tiers:
            wanted, parts = _sum_tier(tier, group, watched)
            if watched:
                spent = 0.0 if used is None else float(used[watched[0]])
                _note(trace, parts, group, spent)
            if len(self._tiers) == 1 and len(group) == len(orns):
                return wanted  # A plain flock: moving applies the limit, with no pass between.
            if forces is None:
                forces = np.zeros((len(orns), 3), np.float32)
            if used is None:
                used = np.zeros(len(group), np.float32)
            limits = orns.tribe, around.table, around.world.record
            share(moving.spend, len(group), group.rows, wanted, *limits, used, forces)
        return np.zeros((len(orns), 3), np.float32) if forces is None else forces


def _sum_tier(
    tier: list[Behaviour], group: Group, watched: list[int]
) -> tuple[Floats, list[tuple[str, Floats]]]:
    total, parts = None, []
    for behaviour in tier:
        force = _force_of(behaviour, group)
        for place in watched:
            labelled = behaviour.parts(group, force[place]).items()
            parts += [(label, part * behaviour.weight) for label, part in labelled]
        if behaviour.weight != 1:
            force *= behaviour.weight
        total = force if total is None else np.add(total, force, out=total)
    assert total is not None
    return total, parts


def _note(
    trace: dict[str, Floats], parts: list[tuple[str, Floats]], group: Group, spent: float
) -> None:
    around = group.around
    budget = around.table["motion"]["max_force"][group.orns.tribe[around.watched_row]] - spent
    wanted = float(np.linalg.norm(sum(force for _, force in parts) * around.world.free))
    granted = min(max(budget, 0) / wanted, 1) if wanted else 1
    for label, force in parts:
        trace[label] = trace.get(label, 0) + force * around.world.free * granted
