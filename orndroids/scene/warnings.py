"""What is legal in a scene but is probably a slip: it does nothing, or takes very long."""

from collections.abc import Iterator

import numpy as np

from orndroids.brains.brain import Brain
from orndroids.brains.state import Transition
from orndroids.core.registry import Registered
from orndroids.core.settings import KeyPath, extra_of
from orndroids.movers import Motion, Mover
from orndroids.scene.references import references, walk
from orndroids.scene.schema import Scene
from orndroids.scene.workload import slow_keys
from orndroids.sensors.sensor import Sensor
from orndroids.steering import Flock, Patrol
from orndroids.steering.actions import Call
from orndroids.steering.landing import Land, Perch
from orndroids.world.sounds import INAUDIBLE
from orndroids.world.space import World


def scene_warnings(scene: Scene) -> Iterator[tuple[KeyPath, str]]:
    """Each key that deserves a warning, and why."""
    yield from slow_keys(scene)
    held = scene.brain_keys()
    brains = {key: brain for key, brain in held.items() if isinstance(brain, Brain)}
    for key, brain in brains.items():
        for state in brain.unreachable():
            yield (*key, "states", state), "this state is unreachable."
    used = {name for name in held.values() if isinstance(name, str)}
    used.update(value for cue in scene.timeline for value in map(str, cue.set.values()))
    used.update(*(brain.inner_brains() for brain in brains.values()))
    for name in (name for name in scene.brains if name not in used):
        yield (
            ("brains", name),
            f'nobody has this brain. Add brain = "{name}" to a tribe or the top.',
        )

    yield from _idle_rule_keys(scene)
    yield from _points_in_obstacles(scene)
    yield from _idle_model_keys(scene)
    yield from _misfit_meshes(scene)
    yield from _idle_pieces(scene)
    yield from _shared_names(scene)


def _idle_rule_keys(scene: Scene) -> Iterator[tuple[KeyPath, str]]:
    in_use = [
        scene.traits_of(tribe, overrides)
        for tribe in scene.all_tribes
        for overrides in (
            {},
            *filter(None, (state.overrides() for state in scene.states_of(tribe))),
        )
    ]
    for name in ("cohesion", "separation", "alignment"):
        rule = getattr(scene, name)
        for key, field in type(rule).model_fields.items():
            other, needed = extra_of(field).get("only_with", ("", ""))
            if (
                other
                and getattr(rule, key) != field.default
                and all(getattr(getattr(traits, name), other) != needed for traits in in_use)
            ):
                yield (name, key), f'this acts only with {name}.{other} = "{needed}".'


def _idle_model_keys(scene: Scene) -> Iterator[tuple[KeyPath, str]]:
    models = scene.stage.models
    unused = [(("tribes", at), tribe) for at, tribe in enumerate(scene.tribes) if not models[at]]
    for path, table in [*unused, *[(("look",), scene.look)] * (not any(models))]:
        for key in table.model_keys() if not scene.timeline else ():
            yield (*path, key), "no model is drawn here. Name one, or leave out the tribe's shape."


def _points_in_obstacles(scene: Scene) -> Iterator[tuple[KeyPath, str]]:
    world = World(scene.world, scene.stage, 1 / scene.tick_rate)
    for path, patrol in walk(scene) if world.shapes else ():
        if isinstance(patrol, Patrol):
            depths = world.clearance(np.array(patrol.waypoints, np.float32) * world.free)
            for place in np.flatnonzero(depths < 0).tolist():
                why = "this waypoint is inside an obstacle, where no Orn can go. Move it out."
                yield (*path, "waypoints", place), why


def _misfit_meshes(scene: Scene) -> Iterator[tuple[KeyPath, str]]:
    """Files come in all units, and one in millimetres may swallow the world."""
    world = scene.stage.size
    for place, volume in enumerate(scene.stage.obstacles):
        if (
            volume.shape == "mesh"
            and not world / 200 < (side := 2 * max(volume.half_size)) < 20 * world
        ):
            why = f"it is {side:.3g} units long, in a world {world:.3g} across. Set its size."
            yield ("obstacles", place, "file"), why


def _idle_pieces(scene: Scene) -> Iterator[tuple[KeyPath, str]]:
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
        if isinstance(part, Call) and part.loudness <= INAUDIBLE:
            yield (
                (*path, "loudness"),
                f"a sound of {INAUDIBLE} or less is not heard. Raise it.",
            )


def _shared_names(scene: Scene) -> Iterator[tuple[KeyPath, str]]:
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
