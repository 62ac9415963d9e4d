"""What is legal in a scene but is probably a slip: it does nothing, or takes very long."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from orndroids.base.look import BodyModelSettings
from orndroids.base.registry import Registered
from orndroids.base.settings import KeyPath, extra_of
from orndroids.brains.actions import Call, Perch
from orndroids.brains.brain import Brain
from orndroids.brains.planner import Planner
from orndroids.brains.state import Transition
from orndroids.scene.keys import references, walk
from orndroids.scene.schema import Scene
from orndroids.scene.tribes import Traits, Tribe
from orndroids.senses.expressions import ExpressionText
from orndroids.senses.grammar import parse
from orndroids.senses.sensors import Sensor
from orndroids.steering import Arrive, Flock, Patrol
from orndroids.steering.landing import Land
from orndroids.steering.movers import Motion, Mover
from orndroids.steering.pair import Pair
from orndroids.world.sounds import INAUDIBLE
from orndroids.world.space import World

# How many of each take about a second on two cores.
_PAIRS, _SIGHTINGS, _RAYS, _PLAN_STEPS = 1e9, 2e8, 1e8, 2e7
_THINGS = 2.5e6  # Orns and morsels, which are drawn as well
_SOCIAL_RULES = "cohesion", "separation", "alignment"
# The keys that say how far a search for neighbours goes.
_SEARCH_KEYS = [
    *product(_SOCIAL_RULES, ("radius", "nearest")),
    ("dodge", "radius"),
    ("senses", "sight"),
]

Problem = tuple[KeyPath, str]  # a key, and what is wrong with it
Cost = tuple[KeyPath, float, str]  # a key, the seconds that it adds to a tick, and advice


def scene_warnings(scene: Scene) -> Iterator[Problem]:
    """Each key that deserves a warning, and why."""
    yield from slow_keys(scene)
    yield from _unused_brains(scene)
    yield from _idle_rule_keys(scene)
    yield from _points_in_obstacles(scene)
    yield from _idle_model_keys(scene)
    yield from _misfit_meshes(scene)
    yield from _idle_pieces(scene)
    yield from _absent_targets(scene)
    yield from _shared_names(scene)


def _unused_brains(scene: Scene) -> Iterator[Problem]:
    """States that no transition leads to, and brains that nobody has."""
    used = {str(value) for cue in scene.timeline for value in cue.set.values()}
    for key, brain in scene.brain_keys().items():
        if isinstance(brain, str):
            used.add(brain)
        elif isinstance(brain, Brain):
            used.update(brain.inner_brains())
            for state in brain.unreachable():
                yield (*key, "states", state), "this state is unreachable."
    for name in scene.brains:
        if name not in used:
            why = f'nobody has this brain. Add brain = "{name}" to a tribe or the top.'
            yield ("brains", name), why


def _traits_in_use(scene: Scene, tribe: Tribe) -> list[Traits]:
    """A tribe's own traits, and those of each of its states that overrides any."""
    overrides = [state.overrides() for state in scene.states_of(tribe)]
    return [scene.traits_of(tribe), *(scene.traits_of(tribe, each) for each in overrides if each)]


def _idle_rule_keys(scene: Scene) -> Iterator[Problem]:
    """Keys such as a radius, which act only with a choice that no tribe or state has made."""
    in_use = [traits for tribe in scene.all_tribes for traits in _traits_in_use(scene, tribe)]
    for name in _SOCIAL_RULES:
        rule = getattr(scene, name)
        for key, field in type(rule).model_fields.items():
            other, needed = extra_of(field).get("only_with", ("", ""))
            if (
                other
                and getattr(rule, key) != field.default
                and all(getattr(getattr(traits, name), other) != needed for traits in in_use)
            ):
                yield (name, key), f'this acts only with {name}.{other} = "{needed}".'


def _idle_model_keys(scene: Scene) -> Iterator[Problem]:
    """Keys such as `model_scale`, where there is no model file."""
    if scene.timeline:  # It may name one later.
        return
    files = scene.stage.models
    unused: dict[KeyPath, BodyModelSettings] = {
        ("tribes", number): tribe for number, tribe in enumerate(scene.tribes) if not files[number]
    }
    if not any(files):
        unused[("look",)] = scene.look
    for path, table in unused.items():
        for key in table.model_keys():
            yield (*path, key), "no model is drawn here. Name one, or leave out the tribe's shape."


def _points_in_obstacles(scene: Scene) -> Iterator[Problem]:
    world = World(scene.world, scene.stage, 1 / scene.tick_rate)
    if not world.shapes:
        return
    for path, patrol in walk(scene):
        if isinstance(patrol, Patrol):
            for index, point in enumerate(patrol.waypoints):
                if any(isinstance(part, str) for part in point):
                    continue
                if world.clearance(np.array([point], np.float32) * world.free)[0] < 0:
                    why = "this waypoint is inside an obstacle, where no Orn can go. Move it out."
                    yield (*path, "waypoints", index), why


def _misfit_meshes(scene: Scene) -> Iterator[Problem]:
    """Files come in all units, and one in millimetres may swallow the world."""
    world = scene.stage.size
    for place, volume in enumerate(scene.stage.obstacles):
        side = 2 * max(volume.half_size)
        if volume.shape == "mesh" and not world / 200 < side < 20 * world:
            why = f"it is {side:.3g} units long, in a world {world:.3g} across. Set its size."
            yield ("obstacles", place, "file"), why


def _idle_pieces(scene: Scene) -> Iterator[Problem]:
    """Events that nothing hears, and behaviours and actions that cannot work where they are."""
    parts = list(walk(scene))
    heard = {part.on for _, part in parts if isinstance(part, Transition)}
    if all(part.is_built_in() for _, part in parts if isinstance(part, Registered)):
        sent: dict[KeyPath, str | None] = {("keys", key): to for key, to in scene.keys.items()}
        sent |= {("timeline", at, "send"): cue.send for at, cue in enumerate(scene.timeline)}
        for path, event in sent.items():
            if event is not None and event not in heard:
                yield path, f'no transition has on = "{event}".'
    for path, part in parts:
        walks = isinstance(part, Motion) and Mover.parse(part.mover).walks
        if (walks or isinstance(part, Land)) and not (scene.obstacles or scene.world.plane == "xz"):
            yield path, 'there is nothing to stand on. Add obstacles = [{ shape = "ground" }].'
        if isinstance(part, Perch) and "on_update" not in path:
            yield path, "this lasts for one tick. Put it in on_update."
        for value, _ in part.searches() if isinstance(part, ExpressionText) else ():
            if value.kind == "sensor":
                yield path, f"this reads the Orn's own {value.value}. Write other.{value.value}."
        if isinstance(part, Call) and part.loudness <= INAUDIBLE:
            yield (
                (*path, "loudness"),
                f"a sound of {INAUDIBLE} or less is not heard. Raise it.",
            )


def _absent_targets(scene: Scene) -> Iterator[Problem]:
    """Each search for prey, food or light that the scene lacks, and no timeline may bring."""
    chases = any("chase" in tribe.relations.values() for tribe in scene.tribes)
    uses = [(path, getattr(part, "target", None)) for path, part in walk(scene)]
    uses += [(path, name) for path, name, role in references(scene) if role == "sensor"]
    for target, exists, fix in (
        ("prey", chases, 'Give the hunters relations.TRIBE = "chase".'),
        ("food", scene.food.count, "Set food.count."),
        ("light", scene.lights, "Add to lights."),
    ):
        names = target, f"sees_{target}", f"{target}_distance"
        if not (exists or scene.timeline or Sensor.namesake_note(target)):
            yield from ((at, f"there is no {target}. {fix}") for at, name in uses if name in names)


def _shared_names(scene: Scene) -> Iterator[Problem]:
    """Each use of a built-in whose name one of the user's classes has too."""
    uses: list[tuple[KeyPath, type[Registered], str]] = []
    for path, part in walk(scene):
        if type(part) is Flock and len(part.rules) == 1:  # A rule's name stands for this.
            uses.append((path, Flock, part.rules[0]))
        elif isinstance(part, Registered) and part.is_built_in():
            uses.append((path, type(part), part.kind))
        elif path[-2:] == ("motion", "mover") and isinstance(part, str):
            uses.append((path, Mover, part))
    uses += [(path, Sensor, name) for path, name, role in references(scene) if role == "sensor"]
    for path, family, name in uses:
        if note := family.namesake_note(name):
            yield path, note


# Rough counts of the work in a tick, to warn of a scene that would seem to hang.


def slow_keys(scene: Scene) -> Iterator[Problem]:
    """Each key that makes a tick take a second or more, and what to do about it."""
    slow: dict[KeyPath, str] = {}
    for key, seconds, advice in _costs(scene):
        if seconds > 1:
            slow.setdefault(key, f"a tick may take seconds, since {advice}.")
    yield from slow.items()


def tick_cost(scene: Scene, with_timeline: bool = False) -> float:
    """About how many seconds a tick takes, perhaps at the worst moment of the timeline."""
    schedule = scene.schedule
    times = schedule.key_times() if with_timeline else []
    later = [tick_cost(schedule.scene_at(time)) for time in times]
    searching = max((seconds for _, seconds, _ in _costs(scene)), default=0.0)
    return max([(scene.numB + scene.food.count) / _THINGS + searching, *later])


def _costs(scene: Scene) -> list[Cost]:
    return [*_searches(scene), *_own_searches(scene), *_brains_and_obstacles(scene)]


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
        for traits, (name, key) in product(_traits_in_use(scene, tribe), _SEARCH_KEYS):
            rule, own = getattr(traits, name), key in tribe.overrides().get(name, ())
            path: KeyPath = ("tribes", place, name, key) if own else (name, key)
            later: Any = (c.value for t in tracks if t.key == f"{name}.{key}" for c in t.changes)
            value = max([getattr(rule, key), *later])
            askers, kind = count if own else scene.numB, getattr(rule, "neighbourhood", "radius")
            if name == "senses":
                # One who faces out of the flock finds nobody, and so looks at all in range.
                met = _within(scene, value) if rule.field_of_view <= 180 else 0
                is_used = bool(scene.brain or tribe.brain or tribe.relations)
                seconds = askers ** (2 / 3) * met / _SIGHTINGS
            elif key == "nearest":
                met = min(4 * value * scene.numB / max(count, 1), scene.numB)
                is_used = rule.enabled and kind == "nearest"
                seconds = count * scene.numTribes * met / _PAIRS
            else:
                met = _within(scene, value)
                has_radius = kind == "radius" or (kind, name) == ("tribe", "separation")
                is_used, seconds = rule.enabled and has_radius, askers * met / _PAIRS
            if is_used:
                advice = f"each Orn must look at about {met:,.0f} others. Lower this or numB"
                yield path, seconds, advice


def _own_searches(scene: Scene) -> Iterator[Cost]:
    """Of `pair`, and of `sum_near` and its like, where the radius is a number or a global."""
    for path, value in walk(scene):
        radii = [each for _, each in value.searches()] if isinstance(value, ExpressionText) else []
        if isinstance(value, Pair):
            radii = [parse(value.radius, False)]
        for kind, _, given in radii:
            radius = given if kind == "number" else scene.globals.get(given, 0)
            met = _within(scene, min(radius, 1e9))
            advice = f"each Orn must look at about {met:,.0f} others. Lower its radius or numB"
            yield path, scene.numB * met / _PAIRS, advice


def _brains_and_obstacles(scene: Scene) -> Iterator[Cost]:
    obstacles = len(scene.obstacles)
    rays = scene.numB * obstacles * (1 + len(scene.lights))
    yield ("obstacles",), rays / _RAYS, f"{scene.numB:,} Orns each test all {obstacles}. Use fewer"
    for path, value in walk(scene):
        if isinstance(value, Planner):
            advice = "each goal needs a search of every combination of facts. Use fewer"
            yield (*path, "goals"), value.search_size / _PLAN_STEPS, advice
        if isinstance(value, Patrol | Arrive):
            corners = 8 * obstacles  # The first tick is the slow one, when everyone plans.
            advice = f"{scene.numB:,} Orns each find a way round {obstacles} obstacles. Use fewer"
            yield path, scene.numB * corners * obstacles / _RAYS, advice
