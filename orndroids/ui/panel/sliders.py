"""Controls made from a table of settings' own schema."""

import math
from collections.abc import Callable
from typing import Any, get_args

from pydantic.fields import FieldInfo
from slimgui import imgui

from orndroids.core.registry import choices_of
from orndroids.core.settings import Settings, extra_of
from orndroids.ui import style
from orndroids.ui.panel.widgets import choice, explain, fold, label, slider

Edit = Callable[[dict[str, Any]], None]

_FIRST = ("weight", "neighbourhood", "radius")


def title_of(key: str) -> str:
    """A key as a label."""
    return key.replace("_", " ").capitalize()


def rule(name: str, settings: Any, edit: Edit, unfolded: set[str]) -> None:
    """A rule's switch, and its sliders folded under its name."""
    changed, enabled = imgui.checkbox(f"##{name}.enabled", settings.enabled)
    if changed:
        edit({f"{name}.enabled": enabled})
    imgui.same_line()
    is_open = fold(title_of(name), unfolded, style.INK if enabled else style.FAINT)
    explain(" ".join((type(settings).__doc__ or "").split("\n\n")[0].split()))
    if is_open:
        table(name, settings, edit)
        imgui.spacing()


def table(name: str, settings: Settings, edit: Edit) -> None:
    """A row for each switch, choice, and number that declares a slider."""
    fields = type(settings).model_fields
    first = [key for key in _FIRST if key in fields]
    rest = [key for key in fields if key not in (*first, "enabled")]
    for key in first + sorted(rest, key=lambda key: fields[key].annotation is bool):
        path = f"{name}.{key}"
        other, needed = extra_of(fields[key]).get("only_with", ("", None))
        if getattr(settings, other, needed) != needed:
            continue
        if (value := _control(path, fields[key], getattr(settings, key))) is not None:
            edit({path: value})


def _control(path: str, field: FieldInfo, value: Any) -> Any:
    """Draw one setting, and return its new value if the user changed it."""
    title = title_of(path.rpartition(".")[2])
    extra: Any = field.json_schema_extra or {}
    sentence = f"{field.description}\nIn a scene file: {path}"
    if field.annotation is bool:
        label(title, sentence)
        changed, value = imgui.checkbox(f"##{path}", value)
    elif choices_of(field) and isinstance(value, str):
        label(title, sentence)
        changed, value = True, choice(path, value, choices_of(field))
    elif "slider" in extra:
        label(title, sentence)
        whole = int in (field.annotation, *get_args(field.annotation))
        moved = _slider(path, value, extra["slider"], extra.get("unit", ""), whole)
        changed, value = moved != value, moved
    else:
        return None
    explain(sentence)
    return value if changed else None


def _slider(
    path: str, value: float | None, span: list[float], unit: str, whole: bool
) -> float | None:
    shown = "automatic" if value is None else f"{value:.5g}{' ' * (unit != '°')}{unit}".rstrip()
    if (moved := slider(path, span[0] if value is None else value, span, shown)) is None:
        return None
    # As many decimals as a pixel of the bar can tell apart, so that the scene file stays tidy.
    return round(moved) if whole else round(moved, 2 - math.floor(math.log10(span[1] - span[0])))
