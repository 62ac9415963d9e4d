"""The behaviour with which a scene writes its own rules of flocking."""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from orndroids.base.frame import Floats
from orndroids.base.settings import setting
from orndroids.orns.group import Group
from orndroids.senses.expressions import Amount, PairAmount, evaluate, pair_force
from orndroids.senses.grammar import parse
from orndroids.steering.behaviour import Attention, Behaviour


def _above_zero(radius: str) -> str:
    term = parse(radius, False)
    if term.kind == "number" and term.value <= 0:
        raise ValueError("must be above 0.")
    return radius


class Pair(Behaviour):
    """Sum a force of your own over every other Orn within a radius, of any tribe.

    In `toward` and `match`, `other.NAME` is the neighbour's sensor or variable, and `distance` is
    how far it is. A pair for which one of them is infinite or undefined adds nothing of it.

    Examples
    --------
    Keep 2 apart, and fly along with tribe-mates:

    >>> rule = Pair(radius=4, toward="1 - 2 / distance", match="other.tribe == tribe")
    >>> rule.force(group).shape
    (25, 3)
    """

    radius: Annotated[Amount, AfterValidator(_above_zero)] = setting(
        "3", "How far it senses the others: a number or an expression.", unit="units"
    )
    toward: PairAmount = setting(
        "0", "The pull toward each neighbour. Below 0 it is a push.", unit="units/s²"
    )
    match: PairAmount = setting("0", "How fast it takes up each neighbour's velocity.", unit="1/s")

    def force(self, group: Group) -> Floats:
        return pair_force(self.toward, self.match, self.radius, group).astype(np.float32)

    def add_attention(self, orn: Group, attention: Attention) -> None:
        radius = float(evaluate(self.radius, orn)[0])
        if 0 < radius < np.inf:
            attention.radii["pair"] = radius
            attention.neighbours.update(orn.neighbours(radius, tribes="all").id.tolist())
