"""Flock: the behaviour that applies a tribe's rules. Their formulas are in flock/rules.py."""

from functools import cached_property

import numpy as np

from orndroids.base.columns import Column
from orndroids.base.frame import Floats
from orndroids.base.settings import setting
from orndroids.flock.rules import NEAREST, RULES, WHOLE_TRIBE, RuleName, apply_rules
from orndroids.jit.threads import parallel_for
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Attention, Behaviour

WANDER = Column("wander", shape=(3,), resets="scatter")  # The target's offset, as a unit vector.
IN_FORMATION = Column("in_formation", bool, resets="tick")  # The rules leave these Orns alone.
# From the world's middle to a point that the Orn must get to. The boundary acts only beyond it.
GOAL_RADIUS = Column("goal_radius", resets="tick")

_BITS: dict[str, int] = {name: 1 << place for place, name in enumerate(RULES)}
_SOCIAL = "cohesion", "separation", "alignment"
_NEED_NEIGHBOURS = sum(_BITS[name] for name in (*_SOCIAL, "dodge"))
_NO_SUMS = np.zeros((4, 0, 3), np.float32)
_NO_VECTORS = np.zeros((0, 3), np.float32)
_NO_RADII = np.zeros(0, np.float32)
_NO_STREAM = np.uint64(0)


class Flock(Behaviour):
    """The tribe's own rules. A rule's name alone, such as "separation", means just that rule.

    Each rule's weight and other settings are in the scene's table of that name, which a tribe or a
    state may override. A tribe with no brain of its own has this behaviour.

    Examples
    --------
    >>> keeping_clear = Flock(rules=("separation", "dodge"), weight=2)
    >>> keeping_clear.force(group).shape
    (25, 3)
    """

    rules: tuple[RuleName, ...] = setting(RULES, "Which of them.")

    @cached_property
    def _chosen(self) -> int:
        return sum(_BITS[name] for name in set(self.rules))

    def force(self, group: Group) -> Floats:
        """(n, 3) the sum of its rules' forces on a group, each times its weight, in units/s²."""
        chosen, rows, watched_row = self._chosen, group.rows, group.watched_row
        parts = _NO_VECTORS if watched_row < 0 else np.full((len(RULES), 3), np.nan, np.float32)
        targets, stream = _NO_VECTORS, _NO_STREAM
        if chosen & _BITS["wander"] and group.trait_table.wanders:
            targets, stream = group.writable(WANDER), group.stream("wander")
        table, index = group.traits
        forces = np.empty((len(rows), 3), np.float32)
        parallel_for(
            apply_rules,
            len(rows),
            rows,
            chosen,
            group.bodies[:],  # As a plain tuple.
            table,
            index,
            group.neighbour_sums() if chosen & _NEED_NEIGHBOURS else _NO_SUMS,
            group.tribe_summary(),
            targets,
            stream,
            group.writable(GOAL_RADIUS) if group.has(GOAL_RADIUS) else _NO_RADII,
            group.worlds,
            watched_row,
            parts,
            forces,
        )
        if group.has(IN_FORMATION):
            is_held = group.get(IN_FORMATION)
            forces[is_held] = 0
            if watched_row in rows[is_held]:
                parts[:] = np.nan
        if watched_row >= 0:
            named = zip(RULES, parts, strict=True)
            group.label_forces({name: part for name, part in named if not np.isnan(part[0])})
        return forces

    def add_attention(self, orn: Group, attention: Attention) -> None:
        """Add the neighbours, radii and wander target that its rules give a group of one Orn."""
        table, index = orn.traits
        traits = table[index[orn.rows[0]]]
        for name in self.rules:
            rule = traits[name]
            if not rule["enabled"]:
                continue
            if name in _SOCIAL:
                _add_neighbourhood(name, rule, orn, attention)
            elif name == "dodge":
                _add_strangers(float(rule["radius"]), orn, attention)
            elif name == "wander":
                target = wander_target(orn, WANDER, rule["distance"], rule["radius"])
                attention.wander_target = target


def _add_neighbourhood(name: str, rule: np.void, orn: Group, attention: Attention) -> None:
    if rule["neighbourhood"] == WHOLE_TRIBE and name != "separation":
        return
    if rule["neighbourhood"] == NEAREST:
        near = orn.neighbours(nearest=int(rule["nearest"]), tribes="mates")
        counted = np.ones(len(near.id), bool)
    else:
        attention.radii[name] = float(rule["radius"])
        attention.field_of_view = min(attention.field_of_view, float(rule["field_of_view"]))
        near = orn.neighbours(attention.radii[name], tribes="mates")
        least_cosine = np.cos(np.radians(rule["field_of_view"] / 2))
        counted = near.offset @ orn.heading[0] >= (least_cosine - 1e-6) * near.distance
    if name != "separation":
        counted &= near.distance >= rule["inner_radius"]
    attention.neighbours.update(near.id[counted].tolist())


def _add_strangers(radius: float, orn: Group, attention: Attention) -> None:
    avoided = np.flatnonzero(orn.trait_table.avoids[orn.tribe[0]])
    if len(avoided):
        names = [orn.tribe_names[tribe] for tribe in avoided]
        attention.radii["dodge"] = radius
        attention.neighbours.update(orn.neighbours(radius, tribes=names).id.tolist())


def wander_target(orn: Group, column: Column, distance: float, radius: float) -> Floats | None:
    """(3,) where one Orn's circle wander is leading it, once it has begun."""
    offset = orn.get(column)[0]
    return orn.position[0] + orn.heading[0] * distance + offset * radius if offset.any() else None
