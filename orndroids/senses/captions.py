"""Captions: text with live numbers, such as "{count(in_pen)} of {count(is_sheep)} penned"."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, ConfigDict, model_validator

from orndroids.base.prompts import Prompt
from orndroids.base.settings import Reference, Settings, setting
from orndroids.orns.group import Group
from orndroids.senses.expressions import Condition, ExpressionText, read_expression, value_of
from orndroids.senses.measures import overall

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class _Template(Reference):
    """Text with expressions in braces."""

    def names(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for expression in _PLACEHOLDER.findall(self):
            names |= ExpressionText(expression).names()
        return names


def _read_template(text: str) -> str:
    for expression in _PLACEHOLDER.findall(text):
        read_expression(expression)
    return _Template(text)


CaptionText = Annotated[str, AfterValidator(_read_template)]


class Caption(Settings):
    """A line of text over the picture. One that is always shown may be written as a string."""

    model_config = ConfigDict(json_schema_extra={"type": ["object", "string"]})

    text: CaptionText = setting(
        ...,
        "The words. An expression in { } is replaced by its value, or its mean over all Orns.",
        max_length=300,
    )
    when: Condition | None = setting(None, "Show it only while this is true of any Orn.")
    prompt: bool = setting(
        False,
        "Show it only on live displays, with the control for [lure], [threat], [scatter], "
        "[cursor] or an [EVENT] of `keys` filled in.",
    )

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"text": given} if isinstance(given, str) else given

    def shown(self, everyone: Group, keys: Mapping[str, str]) -> str:
        """The text as it now reads, or "" while it is hidden. `keys` are the scene's."""
        if self.when and not np.any(value_of(self.when, everyone)):
            return ""
        text = _filled(self.text, everyone)
        return Prompt.of(text, keys) if self.prompt else text


def _filled(text: str, everyone: Group) -> str:
    """The text with each expression in braces replaced by its value."""
    return _PLACEHOLDER.sub(lambda found: _format(overall(found[1], everyone)), text)


def _format(mean: float) -> str:
    if np.isnan(mean):
        return "–"
    return f"{mean:,.0f}" if mean.is_integer() or abs(mean) >= 100 else f"{mean:.3g}"
