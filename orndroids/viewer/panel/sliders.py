"""Controls made from a table of settings' own schema."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from slimgui import imgui

from orndroids.settings import Settings
from orndroids.viewer.panel.widgets import choice, explain, label

Edit = Callable[[dict[str, Any]], None]

_SHORT_UNITS = {"degrees": "°"}


def title_of(key: str) -> str:
    """A key as a label."""
    return key.replace("_", " ").capitalize()


def rule(name: str, settings: Settings, edit: Edit) -> None:
    """A rule's switch, and its sliders folded under its name."""
    changed, enabled = imgui.checkbox(f"##{name}.enabled", getattr(settings, "enabled"))  # noqa: B009
    if changed:
        edit({f"{name}.enabled": enabled})
    imgui.same_line()
    unfolded = imgui.collapsing_header(title_of(name))[0]
    explain(" ".join((type(settings).__doc__ or "").split("\n\n")[0].split()))
    if unfolded:
        table(name, settings, edit)
        imgui.spacing()


def table(name: str, settings: Settings, edit: Edit) -> None:
    """A row for each switch, choice, and number that declares a slider."""
    for key, field in type(settings).model_fields.items():
        if key != "enabled":
            path = f"{name}.{key}"
            if (value := _control(path, field, getattr(settings, key))) is not None:
                edit({path: value})


def _control(path: str, field: FieldInfo, value: Any) -> Any:
    """Draw one setting, and return its new value if the user changed it."""
    title = title_of(path.rpartition(".")[2])
    extra: Any = field.json_schema_extra or {}
    sentence = f"{field.description}\nIn a scene file: {path}"
    if field.annotation is bool:
        label(title, sentence)
        changed, value = imgui.checkbox(f"##{path}", value)
    elif get_origin(field.annotation) is Literal:
        label(title, sentence)
        changed, value = True, choice(path, value, get_args(field.annotation))
    elif "slider" in extra:
        label(title, sentence)
        whole = int in (field.annotation, *get_args(field.annotation))
        changed, value = _slider(path, value, extra["slider"], extra.get("unit", ""), whole)
    else:
        return None
    explain(sentence)
    return value if changed else None


def _slider(
    path: str, value: float | None, span: tuple[float, float], unit: str, whole: bool
) -> tuple[bool, float]:
    number = "%d" if whole else "%.3g" if span[1] < 1000 else "%.0f"
    unit = _SHORT_UNITS.get(unit, f" {unit}".replace("%", "%%")).rstrip()
    shown = "automatic" if value is None else number + unit
    if whole:
        return imgui.slider_int(f"##{path}", int(value or span[0]), *map(int, span), shown)
    changed, moved = imgui.slider_float(f"##{path}", value or 0.0, *span, shown)
    # Sliders hold float32, whose stray digits must not reach the scene file.
    return changed, float(f"{moved:.4g}")
