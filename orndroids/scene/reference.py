"""The schema in words: the comments of a starter file, and the reference page."""

import json
import sys
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from orndroids.brains.brain import Brain
from orndroids.brains.planner import Step
from orndroids.brains.state import State, Transition
from orndroids.brains.tree import Question
from orndroids.scene.schema import Ramp, Scene
from orndroids.scene.tribes import Tribe
from orndroids.sensors.readings import SENSORS
from orndroids.settings import Settings
from orndroids.steering.actions import Action
from orndroids.steering.behaviour import Behaviour
from orndroids.world import Light, Obstacle

_SIGNS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def tables() -> dict[str, type[Settings]]:
    """The scene's plain tables, such as `[world]`."""
    fields = Scene.model_fields.items()
    return {name: type(f.default) for name, f in fields if isinstance(f.default, Settings)}


def _unit(field: FieldInfo) -> str:
    extra = field.json_schema_extra
    return str(extra.get("unit", "")) if isinstance(extra, dict) else ""


def _allowed(annotation: Any, limits: list[Any]) -> list[str]:
    if get_origin(annotation) is Literal:
        return [json.dumps(choice) for choice in get_args(annotation)]
    found = [
        f"{sign} {getattr(limit, name):,.10g}"
        for limit in limits
        for name, sign in _SIGNS.items()
        if getattr(limit, name, None) is not None
    ]
    if type(None) in get_args(annotation):
        found += _allowed(get_args(annotation)[0], [])
    return found


def commented_keys(settings: Settings, prefix: str) -> str:
    """A commented-out line for each plain key that `settings` leaves at its default."""
    lines = []
    for name, field in type(settings).model_fields.items():
        if name in settings.model_fields_set | {"version", "numB", "numTribes"}:
            continue
        if isinstance(field.default, Settings) or field.default in (None, (), {}):
            continue
        choices = " | ".join(_allowed(field.annotation, []))
        note = f" ({hint})" if (hint := _unit(field) or choices) else ""
        assignment = f"# {prefix}{name} = {json.dumps(field.default)}"
        lines.append(f"{assignment:<38}# {field.description}{note}\n")
    return "".join(lines)


def _section(title: str, settings: type[Settings], skip: Any = ()) -> list[str]:
    rows = []
    for name, field in settings.model_fields.items():
        if name in skip or isinstance(field.default, Settings):
            continue
        default = "required" if field.is_required() else f"`{json.dumps(field.default)}`"
        allowed = ", ".join(_allowed(field.annotation, field.metadata))
        cells = f"`{name}`", default.replace("`null`", ""), _unit(field), allowed, field.description
        rows.append(f"| {' | '.join(map(str, cells))} |")
    head = ["| Key | Default | Unit | Allowed | Meaning |", "|---|---|---|---|---|"]
    sentence = (settings.__doc__ or "").splitlines()[0]
    return [f"### {title}", "", sentence, "", *([*head, *rows, ""] if rows else [])]


def reference_page() -> str:
    """docs/reference.md."""
    lines = ["# Scene reference", ""]
    lines += ["Every key, written from the schema by `make reference`. [scenes.md](scenes.md) says"]
    lines += ["how files are read.", "", "## Tables", "", *_section("Top level", Scene)]
    for name, table in tables().items():
        lines += _section(f"`[{name}]`", table)
    lists = {"tribes": Tribe, "obstacles": Obstacle, "lights": Light, "ramps": Ramp}
    for name, entry in lists.items():
        lines += _section(f"`[[{name}]]`", entry)
    for title, family in (("Behaviours", Behaviour), ("Actions", Action), ("Brains", Brain)):
        lines += [f"## {title}", ""]
        for kind, member in family.kinds.items():
            lines += _section(f"`{kind}`", member) if member.is_built_in() else []
    parts = {"A state": State, "A transition": Transition, "A question": Question, "A step": Step}
    for title, part in parts.items():
        lines += _section(title, part)
    lines += ["## Sensors", "", "| Name | Reading |", "|---|---|"]
    lines += [f"| `{name}` | {sensor.sentence} |" for name, sensor in SENSORS.items()]
    return "\n".join(lines) + "\n"


def json_schema() -> str:
    """docs/scene.schema.json, for editors."""
    return json.dumps(Scene.model_json_schema(), indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    (Path(sys.argv[1]) / "reference.md").write_text(reference_page(), "utf-8")
    (Path(sys.argv[1]) / "scene.schema.json").write_text(json_schema(), "utf-8")
