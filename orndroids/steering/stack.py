"""Combining a state's behaviours, by weight and priority, within the force budget."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.frame import Floats
from orndroids.kernels import moving
from orndroids.kernels.threads import parallel_for
from orndroids.steering.behaviour import Behaviour
from orndroids.tick.context import Tick
from orndroids.tick.group import Group

_FLOAT = np.dtype(np.float32)
Owned = tuple[Behaviour, str]  # A behaviour, and the `owner` of the groups that it is handed.


def checked_vectors(result: Any, group: Group, role: str, source: object) -> Floats:
    """A behaviour's or a mover's result, in the form that kernels trust."""
    vectors = np.asarray(result)
    if vectors.shape != (len(group.rows), 3) or vectors.dtype.kind not in "biuf":
        got = "None" if result is None else f"shape {vectors.shape}"
        fault = f"{got}; it must be numbers of shape ({len(group)}, 3)."
    else:
        if vectors.dtype is not _FLOAT or not vectors.flags.carray:
            with np.errstate(over="ignore"):
                vectors = np.array(vectors, np.float32, order="C")
        if all(parallel_for(moving.is_bounded, len(vectors), vectors, grain=1 << 17)):
            return vectors
        fault = f"NaN or infinity at {group.time:.2f} s. Look for a division by a zero length."
    raise InputError(f"The {role} {type(source).__name__} returned {fault}")


class BehaviourStack:
    """Behaviours that act together, in tiers of equal priority."""

    def __init__(self, behaviours: Iterable[Owned]) -> None:
        self.behaviours = sorted(behaviours, key=lambda each: -each[0].priority)
        self._tiers = [list(tier) for _, tier in groupby(self.behaviours, lambda b: b[0].priority)]

    def wishes(self, tick: Tick, group: Group, applied: dict[str, Floats]) -> list[Floats]:
        """The (n, 3) force that each tier asks for, highest first.

        If the watched Orn is in the group, `applied` gets each force as the budget will leave it.
        """
        watched: Any = (
            np.flatnonzero(group.rows == tick.watched_row) if tick.watched_row >= 0 else ()
        )
        budget = group.take(watched).trait("motion", "max_force")[0] if len(watched) else 0
        wishes: list[Any] = []
        for tier in self._tiers:
            total: Any = None
            parts: list[tuple[str, Any]] = []
            for behaviour, owner in tier:
                if not behaviour.applies_to(own := group.owned_by(owner)):
                    continue
                tick.force_parts = {}
                force = checked_vectors(behaviour.force(own), group, "behaviour", behaviour)
                for place in watched:
                    named = tick.force_parts or {behaviour.kind.replace("_", " "): force[place]}
                    parts += [(label, part * behaviour.weight) for label, part in named.items()]
                weighted: Any = force if behaviour.weight == 1 else force * behaviour.weight
                total = weighted if total is None else total + weighted
            if total is not None:
                wishes.append(total)
            if parts:
                wanted = float(np.linalg.norm(sum(part for _, part in parts) * tick.world.free))
                granted = min(budget / wanted, 1) if wanted else 1
                budget = max(budget - wanted, 0)
                for label, part in parts:
                    applied[label] = applied.get(label, 0) + part * tick.world.free * granted
        return wishes


def spend(group: Group, wishes: list[Floats], forces: Floats) -> None:
    """Add each wish to the group's rows of the (N, 3) `forces`, until `max_force` is used up."""
    rows = group.rows
    limits = group.traits, group.world.record, np.zeros(len(rows), np.float32)
    for wish in wishes:
        parallel_for(moving.spend, len(rows), rows, wish, *limits, forces)
