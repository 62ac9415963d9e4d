"""What `init` writes: a preset with the three rules, or with every other key as a comment."""

import json
import re
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from orndroids.core.settings import Settings
from orndroids.scene.reading import scene_from_text, scene_text
from orndroids.scene.schema import Scene

_SIGNS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
THREE_RULES = {
    "cohesion": "Gather: steer toward the middle of the tribe.",
    "separation": "Keep apart: steer away from any that come too close.",
    "alignment": "Fly together: match the speed and direction of the tribe.",
}


def short_text(preset: str) -> str:
    """A preset's text, with the weight of each of the three rules that it does not mention."""
    text = scene_text(preset)
    scene = scene_from_text(text, preset)
    rules = "".join(
        f"{f'{name}.weight = {getattr(scene, name).weight:g}':<24}# {meaning}\n"
        for name, meaning in THREE_RULES.items()
        if name not in scene.model_fields_set
    )
    heading = "# How strongly each rule acts. 0 switches it off.\n" * bool(rules)
    more = "# `orndroids init --full -o full.toml` writes a file with every key.\n"
    return _above_tables(text, f"{heading}{rules}\n{more}".lstrip())


def template_text(preset: str) -> str:
    """A preset's text, with every key that it leaves out shown as a comment."""
    text = scene_text(preset).rstrip() + "\n"
    scene = scene_from_text(text, preset)
    dotted = commented_keys(scene, "")
    for name in tables():
        top, bracket, rest = text.partition("\n[")
        text = re.sub(rf"(?m)^{name} *= *\{{.*\}}$", _as_dotted_keys, top) + bracket + rest
        header = re.search(rf"(?m)^\[{name}\].*\n(.+\n)*", text)
        if header:
            comments = commented_keys(getattr(scene, name), "")
            text = text[: header.end()] + comments + text[header.end() :]
        else:
            table = getattr(scene, name)
            dotted += f"\n## {table.__doc__.splitlines()[0]}\n{commented_keys(table, name + '.')}"
    guide = "## Take the # from the start of a line below to change that key.\n"
    return _above_tables(text, guide + dotted)


def _as_dotted_keys(inline_table: re.Match[str]) -> str:
    """TOML lets no key be added to a table in braces, so its comments could not be switched on."""
    import tomlkit

    ((name, table),) = tomlkit.parse(inline_table[0]).items()
    return "\n".join(f"{name}.{key} = {table.item(key).as_string().strip()}" for key in table)


def _above_tables(text: str, lines: str) -> str:
    """Dotted keys must stand above the first table, and above the comment that introduces it."""
    first_table = re.search(r"(?m)(^#.*\n)*^\[", text)
    at = first_table.start() if first_table else len(text)
    return f"{text[:at].rstrip()}\n\n{lines}\n{text[at:]}".rstrip() + "\n"


def tables() -> dict[str, type[Settings]]:
    """The scene's plain tables, such as `[world]`."""
    fields = Scene.model_fields.items()
    return {name: type(f.default) for name, f in fields if isinstance(f.default, Settings)}


def unit_of(field: FieldInfo) -> str:
    """A setting's unit, or "" if it has none."""
    extra = field.json_schema_extra
    return str(extra.get("unit", "")) if isinstance(extra, dict) else ""


def allowed(annotation: Any, limits: list[Any]) -> list[str]:
    """A setting's choices, or its bounds such as "≥ 0"."""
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
        note = f" ({detail})" if (detail := unit_of(field) or choices) else ""
        assignment = f"# {prefix}{name} = {json.dumps(field.default)}"
        lines.append(f"{assignment:<38}# {field.description}{note}\n")
    return "".join(lines)
