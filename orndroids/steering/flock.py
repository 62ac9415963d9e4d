"""The behaviour that applies a tribe's rules, in one fused kernel."""

from functools import cached_property

import numpy as np

from orndroids.base.columns import Column
from orndroids.base.frame import Floats
from orndroids.base.settings import setting
from orndroids.flock.rules import RULES, RuleForces, RuleName, flock
from orndroids.flock.sums import NEAREST, WHOLE_TRIBE
from orndroids.flock.wander import Wandering
from orndroids.jit.threads import parallel_for
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Attention, Behaviour, blank_forces

WANDER = Column("wander", shape=(3,), resets="scatter")  # The target's offset, as a unit vector.

_BITS = {name: 1 << place for place, name in enumerate(RULES)}
_NEIGHBOURLY = sum(_BITS[name] for name in ("cohesion", "separation", "alignment", "dodge"))
_NO_SUMS = np.zeros((4, 0, 3), np.float32)
_NO_TARGETS = np.zeros((0, 3), np.float32)
_STILL = Wandering(_NO_TARGETS, np.uint64(0))
_UNWATCHED = RuleForces(-1, _NO_TARGETS)


class Flock(Behaviour):
    """The tribe's own rules. A rule's name alone, such as "separation", means just that rule."""

    rules: tuple[RuleName, ...] = setting(RULES, "Which of them.")

    @cached_property
    def _chosen(self) -> int:
        return sum(_BITS[name] for name in set(self.rules))

    def force(self, group: Group) -> Floats:
        chosen, forces, noted = self._chosen, blank_forces(group), _UNWATCHED
        if group.watched_row >= 0:
            noted = RuleForces(group.watched_row, np.full((len(RULES), 3), np.nan, np.float32))
        wandering = _STILL
        if chosen & _BITS["wander"] and group.traits.table["wander"]["enabled"].any():
            wandering = Wandering(group.writable(WANDER), group.stream("wander"))
        parallel_for(
            flock,
            len(group),
            *(group.rows, chosen, group.bodies, group.traits),
            group.neighbour_sums() if chosen & _NEIGHBOURLY else _NO_SUMS,
            group.tribe_summary(),
            *(wandering, group.world.record, noted, forces),
        )
        if noted is not _UNWATCHED:
            named = zip(RULES, noted.forces, strict=True)
            group.label_forces({name: part for name, part in named if not np.isnan(part[0])})
        return forces

    def add_attention(self, orn: Group, attention: Attention) -> None:
        table, index = orn.traits
        for name in self.rules:
            rule = table[index[orn.rows[0]]][name]
            if not rule["enabled"]:
                continue
            if name == "wander":
                attention.wander_target = wander_target(
                    orn, WANDER, rule["distance"], rule["radius"]
                )
            elif name == "dodge" and (strangers := orn.tribes_avoided()):
                attention.radii[name] = radius = float(rule["radius"])
                attention.neighbours.update(orn.neighbours(radius, tribes=strangers).id.tolist())
            elif _BITS[name] & _NEIGHBOURLY and name != "dodge":
                _describe_neighbourhood(name, rule, orn, attention)


def _describe_neighbourhood(name: str, rule: np.void, orn: Group, attention: Attention) -> None:
    if rule["neighbourhood"] == NEAREST:
        near, counted = orn.neighbours(None, int(rule["nearest"]), "mates"), np.True_
    elif rule["neighbourhood"] != WHOLE_TRIBE or name == "separation":
        attention.radii[name] = float(rule["radius"])
        attention.field_of_view = min(attention.field_of_view, float(rule["field_of_view"]))
        near, least = (
            orn.neighbours(attention.radii[name], tribes="mates"),
            np.cos(np.radians(rule["field_of_view"] / 2)),
        )
        counted = near.offset @ orn.heading[0] >= (least - 1e-6) * near.distance
    else:
        return
    inner = 0 if name == "separation" else rule["inner_radius"]
    attention.neighbours.update(near.id[counted & (near.distance >= inner)].tolist())


def wander_target(orn: Group, column: Column, distance: float, radius: float) -> Floats | None:
    """(3,) where one Orn's circle wander is leading it, once it has begun."""
    offset = orn.get(column)[0]
    return orn.position[0] + orn.heading[0] * distance + offset * radius if offset.any() else None
