"""The panel's controls for settings, made from their schema."""

import math
from collections.abc import Sequence
from typing import Any, get_args

from pydantic.fields import FieldInfo
from slimgui import imgui

from orndroids.base.distribution import Distribution, limits_of
from orndroids.base.registry import choices_of
from orndroids.base.settings import Settings, extra_of
from orndroids.scene.saving import THREE_RULES
from orndroids.viewer.panel.widgets import align_right, button, choice, fold, label, slider, tooltip
from orndroids.viewer.player.edits import KEPT_IN_SOLO
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import Send
from orndroids.viewer.window import style

SOLO_WIDTH = 48.0
_FIRST_KEYS = ("weight", "neighbourhood", "radius")


def rule(name: str, state: PlayerState, send: Send, unfolded: set[str]) -> None:
    """A rule's switch, and its sliders folded under its name. The three have a solo button."""
    settings, is_solo = getattr(state.scene, name), state.solo == name
    silenced = state.solo not in (None, name) and name not in KEPT_IN_SOLO
    enabled = settings.enabled or is_solo
    # A brain, a tribe or the timeline may override the switch, which then shows what is in force.
    is_overridden = not state.solo and (name in state.rules) != (enabled and settings.weight > 0)
    imgui.push_style_var(imgui.StyleVar.ALPHA, 0.45 if silenced else 1.0)
    imgui.begin_disabled(is_overridden)
    ticked = name in state.rules if is_overridden else enabled
    changed, enabled = imgui.checkbox(f"##{name}.enabled", ticked)
    imgui.end_disabled()
    if changed:
        send("edit", {f"{name}.enabled": enabled})
        if state.solo and name not in KEPT_IN_SOLO:  # Or the switch would seem to do nothing.
            send("set_solo", None)
    imgui.same_line()
    width = imgui.get_content_region_avail()[0] - SOLO_WIDTH - 8 if name in THREE_RULES else 0
    is_open = fold(_title_of(name), unfolded, style.INK if enabled else style.FAINT, width)
    imgui.pop_style_var()
    meaning = THREE_RULES.get(name) or (type(settings).__doc__ or "").partition("\n")[0]
    if is_overridden:
        meaning += f"\nA brain, a tribe or the timeline has it {'on' if ticked else 'off'} for now."
    tooltip(meaning)
    if name in THREE_RULES:
        align_right(SOLO_WIDTH)
        if button(f"Solo###{name}.solo", (SOLO_WIDTH, 0), lit=is_solo):
            send("set_solo", None if is_solo else name)
        tooltip(
            "Bring the other rules back."
            if is_solo
            else f"Let {name} alone steer, until you press this again. Orns still keep up their "
            "speed and avoid edges and obstacles. A solo is never saved."
        )
    if is_open:
        table(name, settings, send)
        imgui.spacing()


def row(settings: Settings, key: str, send: Send) -> None:
    """The control of one of the scene's top-level keys."""
    value = _control(key, type(settings).model_fields[key], getattr(settings, key), ())
    if value is not None:
        send("edit", {key: value})


def table(name: str, settings: Settings, send: Send, **choices: Sequence[str]) -> None:
    """A row for each switch, choice, and number that declares a slider.

    `choices` gives those of keys that are free text.
    """
    fields = type(settings).model_fields
    first = [key for key in _FIRST_KEYS if key in fields]
    rest = [key for key in fields if key not in (*first, "enabled")]
    rest.sort(key=lambda key: fields[key].annotation is bool)  # Switches go last.
    for key in first + rest:
        path, field = f"{name}.{key}", fields[key]
        if condition := extra_of(field).get("only_with"):
            other_key, needed = condition
            if getattr(settings, other_key, needed) != needed:
                continue
        value = _control(path, field, getattr(settings, key), choices.get(key) or choices_of(field))
        if value is not None:
            send("edit", {path: value})


def _title_of(key: str) -> str:
    """A key as a label."""
    return key.replace("_", " ").capitalize()


def _control(path: str, field: FieldInfo, value: Any, choices: Sequence[str]) -> Any:
    """Draw one setting, and return its new value if the user changed it."""
    title = _title_of(path.rpartition(".")[2])
    extra: Any = field.json_schema_extra or {}
    sentence = f"{field.description}\nIn a scene file: {path}"
    if field.annotation is bool:
        label(title, sentence)
        changed, value = imgui.checkbox(f"##{path}", value)
    elif choices and isinstance(value, str):
        label(title, sentence)
        value = choice(path, value, choices)
        changed = value is not None
    elif "slider" in extra:
        label(title, sentence)
        moved = _slider(path, field, value, extra["slider"], extra.get("unit", ""))
        changed, value = moved != value, moved
    else:
        return None
    tooltip(sentence)
    return value if changed else None


def _slider(path: str, field: FieldInfo, value: float | None, span: list[float], unit: str) -> Any:
    shown = "automatic" if value is None else format_value(value)
    with_unit = shown + unit if unit in ("", "°") else f"{shown} {unit}"
    if value is not None and imgui.calc_text_size(with_unit)[0] < imgui.calc_item_width() - 6:
        shown = with_unit
    if (moved := slider(path, span[0] if value is None else value, span, shown)) is None:
        return None
    if int in (field.annotation, *get_args(field.annotation)):
        return round(moved)
    # As many decimals as a pixel of the bar can tell apart, so that the scene file stays tidy.
    decimals = 2 - math.floor(math.log10(span[1] - span[0]))
    if isinstance(value, Distribution):
        return shifted(value, round(moved - value, decimals), *limits_of(field))
    return round(moved, decimals)


def format_value(value: float) -> str:
    """A number, or a distribution as "4 to 8" or "6 ± 1"."""
    if not isinstance(value, Distribution):
        return f"{value:.5g}"
    first, second = value.parameters
    return f"{first:.4g} {'to' if value.shape == 'uniform' else '±'} {second:.4g}"


def shifted(value: Distribution, by: float, least: float, most: float) -> Distribution:
    """The distribution moved as a whole, as far as a setting's limits allow."""
    first, second = value.parameters
    is_range = value.shape == "uniform"  # Otherwise they are a mean and a spread.
    highest = second if is_range else first
    by = min(max(by, least - first), most - highest)
    if is_range:
        second += by
    return Distribution(value.shape, round(first + by, 9), round(second, 9))
