"""The files that a scene or a recording needs, and whether its models can be used."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orndroids.base.errors import InputError, SceneError
from orndroids.base.frame import Stage
from orndroids.base.paths import located, map_files, stored_in
from orndroids.base.settings import KeyPath, dotted

if TYPE_CHECKING:
    from orndroids.formats.trajectory import Trajectory
    from orndroids.scene.schema import Scene


def scene_inputs(scene: "Scene") -> list[Path]:
    """Every file that a scene reads: models, what they refer to, height maps and textures."""
    return files_named_in(scene.as_given())


def recording_inputs(trajectory: "Trajectory") -> list[Path]:
    """The same for the scene that a recording was made from."""
    stored = trajectory.metadata.as_json(with_scene=True)
    with stored_in(trajectory.path.parent):
        return files_named_in(stored)


def files_named_in(tables: Mapping[str, Any]) -> list[Path]:
    """The same for the plain values of a scene, or of a recording's description."""
    named: list[Path] = []
    map_files(tables, lambda name: named.append(Path(located(name))))
    if not named:
        return []
    from orndroids.formats.meshes.loading import files_of_model

    return [file for path in dict.fromkeys(named) for file in files_of_model(path)]


def model_problems(stage: Stage, since: Stage | None = None) -> Iterator[tuple[KeyPath, str]]:
    """The key and the fault of each model file that cannot be loaded, unless `since` has it too."""
    checked = set(since.models) if since else set()
    for number, (tribe, settings) in enumerate(zip(stage.tribes, stage.models, strict=True)):
        if settings and settings not in checked:
            from orndroids.formats.meshes.body import load_body

            checked.add(settings)
            try:
                load_body(settings)
            except InputError as error:
                key = getattr(error.__cause__, "key", "model")
                own = tribe.model and getattr(tribe.model, key) is not None
                yield (("tribes", number, key) if own else ("look", key)), str(error)


def check_models(stage: Stage, since: Stage | None = None) -> None:
    """Raise the first of `model_problems` as a SceneError."""
    if problem := next(model_problems(stage, since), None):
        path, why = problem
        raise SceneError(f"{dotted(path)}: {why}")
