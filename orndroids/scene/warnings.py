"""What is legal in a scene but is probably a slip: it does nothing, or takes very long."""

from collections.abc import Iterator

from orndroids.brains.brain import Brain
from orndroids.core.settings import KeyPath
from orndroids.scene.schema import Scene
from orndroids.scene.workload import slow_keys

_NEEDS_NEIGHBOURHOOD = {"radius": "radius", "field_of_view": "radius", "nearest": "nearest"}


def scene_warnings(scene: Scene) -> Iterator[tuple[KeyPath, str]]:
    """Each key that deserves a warning, and why."""
    yield from slow_keys(scene)
    held = scene.brain_keys()
    brains = {key: brain for key, brain in held.items() if isinstance(brain, Brain)}
    for key, brain in brains.items():
        for state in brain.unreachable():
            yield (*key, "states", state), "this state is unreachable."
    used = {name for name in held.values() if isinstance(name, str)}
    used.update(*(brain.inner_brains() for brain in brains.values()))
    for name in (name for name in scene.brains if name not in used):
        yield (
            ("brains", name),
            f'nobody has this brain. Add brain = "{name}" to a tribe or the top.',
        )

    tribes = [scene.traits_of(tribe) for tribe in scene.all_tribes]
    for name in ("cohesion", "separation", "alignment"):
        rule, kinds = getattr(scene, name), {getattr(t, name).neighbourhood for t in tribes}
        for setting, kind in _NEEDS_NEIGHBOURHOOD.items():
            changed = getattr(rule, setting) != type(rule).model_fields[setting].default
            if changed and kind not in kinds and (name, setting) != ("separation", "radius"):
                yield (name, setting), f'this acts only with {name}.neighbourhood = "{kind}".'
