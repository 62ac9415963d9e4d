"""Solid bodies: the swap against RVO2, a pile, a door, and what contacts add to a tick."""

from importlib.util import find_spec

import numpy as np

from tests.benchmarks.ticks import costlier, race, started, ticks_of
from tests.simulation import crowds

COUNT = 20_000


def rvo2_swap(starts):
    """The same swap by RVO2, whose agents head for their goals and slow over the last unit."""
    from pyrvo import RVOSimulator

    sim, agents = RVOSimulator(), range(len(starts))
    sim.set_time_step(1 / 60)
    sim.set_agent_defaults(10, 10, 1, 1, 0.5, crowds.SPEED)
    for x, _, z in starts:
        sim.add_agent((x, z))
    position = starts.copy()

    def step():
        offsets = (-starts - position)[:, ::2]
        distance = np.linalg.norm(offsets, axis=1, keepdims=True)
        wishes = offsets * crowds.SPEED / np.maximum(distance, 1)
        for agent, wish in enumerate(wishes):
            sim.set_agent_pref_velocity(agent, tuple(wish))
        sim.do_step()
        position[:, ::2] = [sim.get_agent_position(agent).to_tuple() for agent in agents]
        return position

    return crowds.time_to_swap(step, starts, 120)


def swap_rows():
    for count in (100, 250) if find_spec("pyrvo") else ():
        starts = crowds.circle(count)
        (ours, our_gap), (theirs, their_gap) = crowds.swap(starts), rvo2_swap(starts)
        yield (
            f"The circle swap with {count}, against RVO2",
            f"{ours:.1f} s against {theirs:.1f}; least gap {our_gap:.2f} against {their_gap:.2f}",
            "No later, and wider",
            ours <= theirs and our_gap > their_gap,
        )
    seconds, gap = crowds.swap(crowds.sphere(800))
    measured, met = f"{seconds:.1f} s; least gap {gap:.2f}", seconds < np.inf and gap >= 0.9
    yield "The same on a sphere, with 800", measured, "All home, ≥ 0.9", met


def pile_rows():
    wall = {"shape": "box", "centre": [2, 0, 0], "size": [1, 2, 8]}
    beside_a_wall = {"kind": "seek", "obstacles": [wall], "brain.states.s.reflexes": False}
    cases = {"in a plane": {}, "in 3D": {"world.plane": "none"}, "beside a wall": beside_a_wall}
    for name, keys in cases.items():
        piles = [crowds.pile(seed, **keys) for seed in (1, 2, 3)]
        seconds, gap = max(each[0] for each in piles), min(each[1] for each in piles)
        measured = f"at rest {seconds:.1f} s after arriving; least gap {gap:.2f}"
        work = f"200 pressing on one goal {name}, the worst of 3 seeds"
        yield work, measured, "≤ 10 s", seconds <= 10 and gap >= 0.9


def door_rows():
    seconds, flows, gaps = np.transpose([crowds.leave(crowds.room(seed)) for seed in range(20)])
    is_out = np.isfinite(seconds)
    flow = f"{np.median(flows):.1f} a second through 1.2 units"
    measured = f"all out on {is_out.sum()} seeds of 20; {flow}; least gap {gaps.min():.2f}"
    yield "200 leaving by a door 2.4 bodies wide", measured, "≥ 19", is_out.sum() >= 19


def tick_rows():
    for plane, dimensions in (("none", 3), ("xz", 2)):
        for filled, target in ((0.1, 2), ({3: 0.55, 2: 0.8}[dimensions], 3)):
            # `crowd` has 20 Orns in a ball of radius 1, which fixes the radius that fills a share.
            radius, keys = (filled / 20) ** (1 / dimensions), {"world.plane": plane}
            plain = started("crowd", COUNT, 128, **keys)
            solid = started("crowd", COUNT, 128, **keys, **{"motion.radius": radius})
            work = f"`crowd`, {COUNT:,} solid Orns that fill {filled:.0%} in {dimensions}D"
            yield costlier(work, *race(ticks_of(solid), ticks_of(plain)), target)


def rows():
    for part in swap_rows, pile_rows, door_rows, tick_rows:
        yield from part()
