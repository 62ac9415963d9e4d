"""Rough counts of the work in a tick, to warn of a scene that would seem to hang."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from orndroids.brains.planner import Planner
from orndroids.core.settings import KeyPath
from orndroids.scene.references import walk
from orndroids.scene.schema import Scene
from orndroids.steering import Patrol, Seek

# About a second's work on two cores, in each kind's own unit.
_PAIRS, _SIGHTINGS, _RAYS, _PLAN_STEPS = 1e9, 2e8, 1e8, 2e7
_THINGS = 2.5e6  # Orns and morsels, which are drawn as well
_SEARCHES = [
    *(
        (name, key)
        for name in ("cohesion", "separation", "alignment")
        for key in ("radius", "nearest")
    ),
    ("dodge", "radius"),
    ("senses", "sight"),
]
Cost = tuple[KeyPath, float, str]  # a key, the seconds that it adds to a tick, and advice


def slow_keys(scene: Scene) -> Iterator[tuple[KeyPath, str]]:
    """Each key that makes a tick take a second or more, and what to do about it."""
    slow: dict[KeyPath, str] = {}
    for key, seconds, advice in _costs(scene):
        if seconds > 1:
            slow.setdefault(key, f"a tick may take seconds, since {advice}.")
    yield from slow.items()


def tick_cost(scene: Scene, with_timeline: bool = False) -> float:
    """About how many seconds a tick takes, perhaps at the worst moment of the timeline."""
    schedule = scene.schedule
    ends = {c.at + c.over for track in schedule.others for c in track.changes if with_timeline}
    later = [tick_cost(schedule.plain.changed(schedule.values_at(time))) for time in ends]
    searching = max((seconds for _, seconds, _ in _costs(scene)), default=0.0)
    return max([(scene.numB + scene.food.count) / _THINGS + searching, *later])


def _costs(scene: Scene) -> list[Cost]:
    return [*_searches(scene), *_brains_and_obstacles(scene)]


def _within(scene: Scene, radius: float) -> float:
    """How many Orns lie within a radius of each, when they are as crowded as they start or get."""
    dimensions, size = 3 if scene.world.plane == "none" else 2, scene.stage.size
    densities = [] if scene.world.edges == "open" else [scene.numB / size**dimensions]
    if scene.world.start != "uniform":
        densities.append(scene.world.start_spacing**-dimensions)
    ball = math.pi * radius**dimensions * (4 / 3 if dimensions == 3 else 1)
    return min(ball * max(densities, default=scene.numB / size**dimensions), scene.numB)


def _searches(scene: Scene) -> Iterator[Cost]:
    tracks = [track for track, _ in scene.schedule.traits]
    for place, (tribe, count) in enumerate(zip(scene.all_tribes, scene.counts, strict=True)):
        states = filter(None, (state.overrides() for state in scene.states_of(tribe)))
        in_use = [scene.traits_of(tribe, overrides) for overrides in ({}, *states)]
        for traits, (name, key) in product(in_use, _SEARCHES):
            rule, own = getattr(traits, name), key in tribe.overrides().get(name, ())
            path: KeyPath = ("tribes", place, name, key) if own else (name, key)
            later: Any = (c.value for t in tracks if t.key == f"{name}.{key}" for c in t.changes)
            value = max([getattr(rule, key), *later])
            askers, kind = count if own else scene.numB, getattr(rule, "neighbourhood", "radius")
            if name == "senses":
                # One who faces out of the flock finds nobody, and so looks at all in range.
                met = _within(scene, value) * (rule.field_of_view <= 180)
                is_used = bool(scene.brain or tribe.brain or tribe.relations)
                seconds = askers ** (2 / 3) * met / _SIGHTINGS
            elif key == "nearest":
                met = min(4 * value * scene.numB / count, scene.numB)
                is_used = rule.enabled and kind == "nearest"
                seconds = count * scene.numTribes * met / _PAIRS
            else:
                met = _within(scene, value)
                has_radius = kind == "radius" or (kind, name) == ("tribe", "separation")
                is_used, seconds = rule.enabled and has_radius, askers * met / _PAIRS
            if is_used:
                advice = f"each Orn must look at about {met:,.0f} others. Lower this or numB"
                yield path, seconds, advice


def _brains_and_obstacles(scene: Scene) -> Iterator[Cost]:
    obstacles = len(scene.obstacles)
    rays = scene.numB * obstacles * (1 + len(scene.lights))
    yield ("obstacles",), rays / _RAYS, f"{scene.numB:,} Orns each test all {obstacles}. Use fewer"
    for path, value in walk(scene):
        if isinstance(value, Planner):
            advice = "each goal needs a search of every combination of facts. Use fewer"
            yield (*path, "goals"), value.search_size / _PLAN_STEPS, advice
        if isinstance(value, Patrol) or (isinstance(value, Seek) and value.routed):
            corners = 8 * obstacles
            advice = f"{scene.numB:,} Orns each find a way round {obstacles} obstacles. Use fewer"
            yield path, scene.numB * corners * (obstacles + corners / 20) / _RAYS, advice
