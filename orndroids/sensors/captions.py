"""Captions: text with live numbers, such as "{count(in_pen)} of {count(is_sheep)} penned"."""

import re
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, ConfigDict, model_validator

from orndroids.core.settings import Reference, Settings, setting
from orndroids.sensors.expressions import Condition, parse, value_of
from orndroids.tick.group import Group

_FIELD = re.compile(r"\{([^{}]*)\}")


class Template(Reference):
    """Text with expressions in braces."""

    def names(self) -> dict[str, str]:
        return {name: "sensor" for part in _FIELD.findall(self) for name in parse(part).sensors}


def filled(text: str, everyone: Group) -> str:
    """The text with each expression replaced by its value."""
    return _FIELD.sub(lambda field: _spelt(value_of(field[1], everyone)), text)


def _checked(text: str) -> str:
    (template := Template(text)).names()
    return template


CaptionText = Annotated[str, AfterValidator(_checked)]


class Caption(Settings):
    """A line of text over the picture. Text alone will do for one that is always shown."""

    model_config = ConfigDict(json_schema_extra={"type": ["object", "string"]})

    text: CaptionText = setting(
        ...,
        "An expression in { } is replaced by its value, or its mean over all Orns.",
        max_length=300,
    )
    when: Condition | None = setting(None, "Show it only while this holds of some Orn.")

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"text": given} if isinstance(given, str) else given

    def shown(self, everyone: Group) -> str:
        """The text as it now reads, or "" while it is hidden."""
        if self.when and not np.any(value_of(self.when, everyone)):
            return ""
        return filled(self.text, everyone)


def _spelt(values: Any) -> str:
    with np.errstate(all="ignore"):
        number = float(np.sum(values) / np.size(values)) if np.size(values) else np.nan
    if not np.isfinite(number):
        return "–"
    return f"{number:,.0f}" if number.is_integer() or abs(number) >= 100 else f"{number:.3g}"
