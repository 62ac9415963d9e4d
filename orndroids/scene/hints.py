"""The schema in words, for the comments of a starter file."""

import json
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from orndroids.core.settings import Settings
from orndroids.scene.schema import Scene

_SIGNS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def tables() -> dict[str, type[Settings]]:
    """The scene's plain tables, such as `[world]`."""
    fields = Scene.model_fields.items()
    return {name: type(f.default) for name, f in fields if isinstance(f.default, Settings)}


def unit_of(field: FieldInfo) -> str:
    extra = field.json_schema_extra
    return str(extra.get("unit", "")) if isinstance(extra, dict) else ""


def allowed(annotation: Any, limits: list[Any]) -> list[str]:
    if get_origin(annotation) is Literal:
        return [json.dumps(choice) for choice in get_args(annotation)]
    found = [
        f"{sign} {getattr(limit, name):,.15g}"
        for limit in limits
        for name, sign in _SIGNS.items()
        if getattr(limit, name, None) is not None
    ]
    if type(None) in get_args(annotation):
        found += allowed(get_args(annotation)[0], [])
    return found


def commented_keys(settings: Settings, prefix: str) -> str:
    """A commented-out line for each plain key that `settings` leaves at its default."""
    lines = []
    for name, field in type(settings).model_fields.items():
        if name in settings.model_fields_set | {"version", "numB", "numTribes"}:
            continue
        if isinstance(field.default, Settings) or field.default in (None, (), {}):
            continue
        choices = " | ".join(allowed(field.annotation, []))
        note = f" ({hint})" if (hint := unit_of(field) or choices) else ""
        assignment = f"# {prefix}{name} = {json.dumps(field.default)}"
        lines.append(f"{assignment:<38}# {field.description}{note}\n")
    return "".join(lines)
