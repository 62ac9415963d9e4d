"""A* over situations, each a set of facts held as the bits of a number."""

import heapq
import math
from functools import lru_cache
from typing import NamedTuple


class Facts(NamedTuple):
    """A value for some facts: which ones, and which of those are true."""

    which: int
    true: int

    def unmet(self, situation: int) -> int:
        return ((situation ^ self.true) & self.which).bit_count()

    def applied(self, situation: int) -> int:
        return situation & ~self.which | self.true


class Operator(NamedTuple):
    needs: Facts
    gives: Facts
    cost: float


@lru_cache(maxsize=1 << 16)
def cheapest_plan(
    start: int, goal: Facts, operators: tuple[Operator, ...]
) -> tuple[int, ...] | None:
    """The places in `operators` of the cheapest way to the goal, if there is one."""
    # No step mends more facts than the best does or costs less than the cheapest, so the
    # estimate is never too high.
    most = max([(each.gives.which & goal.which).bit_count() for each in operators] + [1])
    least = min((each.cost for each in operators), default=0)
    cheapest = {start: 0.0}
    frontier: list[tuple[float, float, tuple[int, ...], int]] = [(0, 0, (), start)]
    while frontier:
        _, cost, plan, situation = heapq.heappop(frontier)
        if not goal.unmet(situation):
            return plan
        if cost > cheapest[situation]:
            continue
        for place, (needs, gives, price) in enumerate(operators):
            after, paid = gives.applied(situation), cost + price
            if not needs.unmet(situation) and paid < cheapest.get(after, math.inf):
                cheapest[after] = paid
                estimate = paid + math.ceil(goal.unmet(after) / most) * least
                heapq.heappush(frontier, (estimate, paid, (*plan, place), after))
    return None
