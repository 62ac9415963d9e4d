"""Matching Orns to slots by least squared distance.

Orns that are matched so, and that leave and arrive together along straight lines, never meet: two
that start and end d apart stay d / √2 apart (Turpin, Michael and Kumar 2014). That needs only that
no two would gain by trading slots, which holds here at every size.

Small matchings are exact. A large one is solved exactly in blocks, which are cut anew several
times, and then by trades.
"""

from collections.abc import Iterator

import numpy as np

from orndroids.base.frame import Integers
from orndroids.jit.compiling import kernel

_MOST_EXACT_STEPS = 700**3  # The square of the smaller count, times the larger.
_BLOCK = 160  # The most Orns in a block.
_SWEEPS = 5
_LEAST_GAIN = 1e-10  # Of a trade, in the flock's variance. Any less may be rounding.
_PARTNER_BITS = 2**24 - 1


def match(points: np.ndarray, slots: np.ndarray) -> Integers:
    """(n,) the slot for each of (n, 3) points, out of (m, 3), or -1 where there are too few.

    The same points in the same order always give the same result.
    """
    points, slots = np.asarray(points, float), np.asarray(slots, float)
    if len(points) > len(slots):
        chosen = np.full(len(points), -1)
        chosen[match(slots, points)] = np.arange(len(slots))
        return chosen
    if len(points) ** 2 * len(slots) <= _MOST_EXACT_STEPS:
        return _exactly(points, slots)
    if len(points) == len(slots):
        return _in_blocks(points, slots)
    from scipy.spatial import KDTree

    distance, _ = KDTree(points).query(slots, eps=0.1)
    nearest = np.argsort(distance, kind="stable")[: len(points)]
    return nearest[_in_blocks(points, slots[nearest])]


def _exactly(points: np.ndarray, slots: np.ndarray) -> Integers:
    if len(points) == len(slots) > 8:
        points, slots = _made_alike(points, slots)
    chosen = np.full(len(points), -1)
    numbers, links = np.zeros((3, len(slots))), np.full((3, len(slots)), -1)
    _assign(_by_axis(points), _by_axis(slots), numbers, links, chosen)
    return chosen


def _in_blocks(points: np.ndarray, slots: np.ndarray) -> Integers:
    points, slots = _made_alike(points, slots)
    chosen = np.empty(len(points), np.int64)
    everyone, random = np.arange(len(points)), np.random.default_rng(0)
    for rows, own in _blocks(points, slots, everyone, everyone, random):
        chosen[rows] = own[_exactly(points[rows], slots[own])]
    for _ in range(_SWEEPS):
        halfway = (points + slots[chosen]) / 2
        for rows, _ in _blocks(halfway, halfway, everyone, everyone, random):
            own = chosen[rows]
            chosen[rows] = own[_exactly(points[rows], slots[own])]
    _trade(_by_axis(points), _by_axis(slots[chosen]), np.ones(len(points), bool), chosen)
    return chosen


def _blocks(
    points: np.ndarray,
    slots: np.ndarray,
    rows: Integers,
    own: Integers,
    random: np.random.Generator,
) -> Iterator[tuple[Integers, Integers]]:
    """Cut some `rows` of points and their `own` slots into compact blocks, as many of each."""
    if len(rows) <= _BLOCK:
        yield rows, own
        return
    direction = random.normal(size=3) * points[rows].var(axis=0)
    rows = rows[np.argsort((points[rows] * direction).sum(axis=1), kind="stable")]
    own = own[np.argsort((slots[own] * direction).sum(axis=1), kind="stable")]
    cut = int(len(rows) * random.uniform(0.35, 0.65))
    yield from _blocks(points, slots, rows[:cut], own[:cut], random)
    yield from _blocks(points, slots, rows[cut:], own[cut:], random)


def _made_alike(points: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two sets of as many points, moved and stretched to one mean and one covariance.

    Each point is then near its slot, which shortens the search. The best matching is the same,
    since it depends only on the dot products of points with slots, and those are kept in ratio.
    """
    centred, roots = [], []
    for each in (points, slots):
        each = each - each.mean(axis=0)
        each /= np.sqrt(np.square(each).mean()) or 1
        centred.append(each)
        roots.append(np.linalg.cholesky(each.T @ each / len(each) + 1e-3 * np.eye(3)))
    left, scales, right = np.linalg.svd(roots[0].T @ roots[1])
    scales = np.sqrt(scales)
    return centred[0] @ (roots[1] @ right.T / scales), centred[1] @ (roots[0] @ left / scales)


def _by_axis(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points.T)


@kernel
def _assign(
    points: np.ndarray, slots: np.ndarray, numbers: np.ndarray, links: Integers, chosen: Integers
) -> None:
    """Add the (3, n) points one by one, each by the cheapest chain of moves to a free slot.

    This is Jonker and Volgenant's shortest augmenting path. `numbers` and `links` are scratch.
    """
    price, cost, paid = numbers[0], numbers[1], numbers[2]
    holder, reached_from, settled_for = links[0], links[1], links[2]
    for newcomer in range(points.shape[1]):
        for slot in range(len(cost)):
            cost[slot] = np.inf
        row, base, best = newcomer, 0.0, 0
        while row >= 0:
            x, y, z = points[0, row], points[1, row], points[2, row]
            least = np.inf
            for slot in range(len(cost)):
                if settled_for[slot] == newcomer:
                    continue
                squared = (slots[0, slot] - x) ** 2 + (slots[1, slot] - y) ** 2
                through_row = base + squared + (slots[2, slot] - z) ** 2 + price[slot]
                if through_row < cost[slot]:
                    cost[slot], reached_from[slot] = through_row, row
                if cost[slot] < least:
                    least, best = cost[slot], slot
            settled_for[best], row = newcomer, holder[best]
            base = least - paid[best] - price[best]

        for slot in range(len(cost)):
            if settled_for[slot] == newcomer:
                price[slot] += cost[best] - cost[slot]
        while row != newcomer:
            row = reached_from[best]
            holder[best], paid[best] = row, 0.0
            for axis in range(3):
                paid[best] += (slots[axis, best] - points[axis, row]) ** 2
            chosen[row], best = best, chosen[row]


@kernel
def _trade(points: np.ndarray, slots: np.ndarray, unchecked: np.ndarray, chosen: Integers) -> None:
    """Swap the (3, n) slots of pairs of points, and the `chosen`, until no pair gains by it."""
    count, has_traded = len(chosen), True
    while has_traded:
        has_traded = False
        for row in range(count):
            if not unchecked[row]:
                continue
            x, y, z = points[0, row], points[1, row], points[2, row]
            u, v, w = slots[0, row], slots[1, row], slots[2, row]
            # The gain and the partner share one integer, whose maximum the compiler vectorises.
            best = 0
            for other in range(count):
                gain = (points[0, other] - x) * (u - slots[0, other])
                gain += (points[1, other] - y) * (v - slots[1, other])
                gain += (points[2, other] - z) * (w - slots[2, other])
                bits = int(np.float64(gain - _LEAST_GAIN).view(np.int64))
                best = max(best, (bits & ~_PARTNER_BITS) | other)
            if best == 0:
                unchecked[row] = False
                continue
            other = best & _PARTNER_BITS
            for axis in range(3):
                slots[axis, row], slots[axis, other] = slots[axis, other], slots[axis, row]
            chosen[row], chosen[other] = chosen[other], chosen[row]
            unchecked[other] = has_traded = True
