"""Checking that a scene's model files can be used, before anything flies."""

from collections.abc import Iterator

from orndroids.core.errors import InputError, SceneError
from orndroids.core.frame import Stage
from orndroids.core.settings import KeyPath, dotted


def model_problems(stage: Stage, since: Stage | None = None) -> Iterator[tuple[KeyPath, str]]:
    """The key and the fault of each model that cannot be loaded, but for those in use `since`."""
    checked = {None, *(since.models if since else ())}
    for number, (tribe, settings) in enumerate(zip(stage.tribes, stage.models, strict=True)):
        if settings and settings not in checked:
            from orndroids.models import load_body

            checked.add(settings)
            try:
                load_body(settings)
            except InputError as error:
                key = getattr(error.__cause__, "key", "model")
                own = tribe.model and getattr(tribe.model, key) is not None
                yield (("tribes", number, key) if own else ("look", key)), str(error)


def check_models(stage: Stage, since: Stage | None = None) -> None:
    """Raise the first of `model_problems` as a SceneError."""
    for path, why in model_problems(stage, since):
        raise SceneError(f"{dotted(path)}: {why}")
