"""Cheapest plans over situations, each a set of facts held as the bits of a number.

One search runs backward from a goal, and serves every situation at once. So a tick costs the
same however many different situations the Orns are in.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np


class Facts(NamedTuple):
    """A value for some facts: which ones, and which of those are true."""

    which: int
    true: int

    def met(self, situation: Any) -> Any:
        return situation & self.which == self.true

    def applied(self, situation: Any) -> Any:
        return situation & ~self.which | self.true


class Operator(NamedTuple):
    needs: Facts
    gives: Facts
    cost: float


@lru_cache(maxsize=256)
def first_steps(goal: Facts, operators: tuple[Operator, ...], facts: int) -> np.ndarray:
    """For each of the 2^facts situations, the place in `operators` that starts its cheapest plan.

    Of equals, it is the earliest. It is -1 where the goal is met or out of reach.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    situations = np.arange(1 << facts, dtype=np.int32)
    after = np.tile(situations[:, None], len(operators))
    for place, (needs, gives, _) in enumerate(operators):
        after[:, place] = np.where(needs.met(situations), gives.applied(situations), situations)
    useful, prices = (
        after != situations[:, None],
        np.array([each.cost for each in operators], float),
    )
    starts = np.concatenate([[0], useful.sum(axis=1).cumsum()]).astype(np.int32)
    edges = np.broadcast_to(prices, after.shape)[useful], after[useful], starts
    backward = csr_array(edges, shape=(len(situations),) * 2).T.tocsr()
    to_go = dijkstra(backward, indices=situations[goal.met(situations)], min_only=True)

    first = np.full(len(situations), -1, np.int8)
    if operators:
        is_best = useful & (prices + to_go[after] <= to_go[:, None] + 1e-6)
        planned = (to_go > 0) & np.isfinite(to_go)
        first[planned] = is_best.argmax(axis=1)[planned]
    return first


def cheapest_plan(
    start: int, goal: Facts, operators: tuple[Operator, ...], facts: int
) -> list[int]:
    """The places in `operators` of the cheapest way to the goal. Empty if met or out of reach."""
    first, plan = first_steps(goal, operators, facts), []
    while (place := int(first[start])) >= 0:
        plan.append(place)
        start = operators[place].gives.applied(start)
    return plan
